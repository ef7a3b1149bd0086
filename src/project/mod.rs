//! Where things are: manifests, this machine's projects, and what is running.

mod checked;
pub mod dashboards;
pub mod dev;
pub mod facts;
pub mod manifests;
pub mod provisions;
pub mod roots;
pub mod vision;
pub mod warp;

use std::path::PathBuf;
use std::sync::OnceLock;

pub use self::checked::{Checked, Checks, Invocation};
use self::dashboards::Dashboard;
use self::manifests::Manifests;
use crate::claude::any_clone::AnyClone;
use anyhow::Context as _;

use crate::claude::Home;
use crate::dotfiles::source::{self, BadSource, Source, Tree};
use crate::system::context::Context;

/// This machine during one round of grading. Each thing is looked for once, when it is first needed.
pub struct Machine<'a> {
    pub context: &'a Context,
    pub home: Home<'a>,
    pub checks: Checks,

    source: OnceLock<Result<Option<Source>, BadSource>>,
    root_here: OnceLock<Option<PathBuf>>,
    manifests: OnceLock<Manifests>,
    dashboards: OnceLock<Vec<Dashboard>>,
}

impl<'a> Machine<'a> {
    pub fn new(context: &'a Context) -> Self {
        let (source, root_here, manifests, dashboards) = Default::default();
        let mut home = Home::new(context);
        home.find_source = |context| Some(source::find(context).ok()??.root);
        Self { context, home, checks: Checks::default(), source, root_here, manifests, dashboards }
    }

    pub fn of_clone(context: &'a Context, clone: &'a AnyClone<'a>) -> Self {
        let mut machine = Self { source: Ok(None).into(), ..Self::new(context) };
        machine.home.any_clone = Some(clone);
        machine
    }

    /// The source, or why the one that the user named is none.
    pub fn checked_source(&self) -> Result<Option<&Source>, BadSource> {
        let found = self.source.get_or_init(|| source::find(self.context));
        found.as_ref().map(Option::as_ref).map_err(BadSource::clone)
    }

    /// The source. Only the host engine reports a bad one; the others go on without.
    pub fn source(&self) -> Option<&Source> {
        self.checked_source().ok().flatten()
    }

    /// The source and its tree, for a command that cannot do without.
    pub fn required_tree(&self) -> anyhow::Result<(&Source, &Tree)> {
        let source = self.required_source()?;
        let tree = source.tree.as_ref().with_context(|| {
            format!(
                "{} holds no set-up yet\nbob keep --all copies this machine's into it.",
                source.root.display()
            )
        })?;
        Ok((source, tree))
    }

    pub fn required_source(&self) -> anyhow::Result<&Source> {
        self.checked_source()?.with_context(|| {
            format!(
                "no dotfiles repository was found\nName yours in {}, as in: source = \"~/dotfiles\"\nOr start with: bob sync REPOSITORY",
                self.context.config_file.display()
            )
        })
    }

    /// BoB's own `bin/bob`, in a source that the user chose, unless that is this very program.
    pub fn harness(&self) -> Option<PathBuf> {
        let harness = self.source().filter(|source| source.is_named)?.root.join("bin/bob");
        let is_this_program = std::env::current_exe()
            .is_ok_and(|this| self.context.files.is_same_file(&this, &harness));
        (self.context.files.is_executable(&harness) && !is_this_program).then_some(harness)
    }

    pub fn manifests(&self) -> &Manifests {
        self.manifests.get_or_init(|| Manifests::read(self.context, self.source()))
    }

    pub fn dashboards(&self) -> &[Dashboard] {
        self.dashboards.get_or_init(|| dashboards::find(self))
    }
}
