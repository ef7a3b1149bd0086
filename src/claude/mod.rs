//! Readers of Claude Code's files, shared by the host and project engines. They are as lenient as
//! Claude Code itself: what it loads is no fault, and what is in doubt is a note.

mod extensions;
mod front_matter;
mod hooks;
mod imports;
mod inventory;
mod links;
mod mcp;
mod plugins;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use self::extensions::Extensions;
pub use self::extensions::{Extension, Kind};
pub use self::hooks::{Depth, Hook, Session};
use self::inventory::Inventory;
pub use self::inventory::{AUTHORED, FRAMEWORK, SYNCED_SKILLS};
pub use self::links::{absorb_missing_hooks, is_provided, under_this_home};
use self::settings::Settings;
pub use self::settings::lost_by as settings_lost_by;
use crate::model::finding::Finding;
use crate::system::context::Context;
use crate::system::read::FileError;

/// What a check found, and what it could not read.
#[derive(Debug, Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub errors: Vec<FileError>,
}

impl Checked {
    fn add(&mut self, result: Result<Vec<Finding>, FileError>) {
        match result {
            Ok(findings) => self.findings.extend(findings),
            Err(error) => self.errors.push(error),
        }
    }
}

impl FromIterator<Checked> for Checked {
    fn from_iter<I: IntoIterator<Item = Checked>>(parts: I) -> Self {
        let mut all = Self::default();
        for Checked { findings, errors } in parts {
            all.findings.extend(findings);
            all.errors.extend(errors);
        }
        all
    }
}

/// One folder of Claude Code configuration: the home, or a project's `.claude/`. Each part is read
/// when it is first needed, and once.
pub struct Setup {
    folder: PathBuf,
    /// The root of the project that the folder belongs to; `None` for the home.
    project: Option<PathBuf>,
    settings: OnceLock<Settings>,
    inventory: OnceLock<Inventory>,
    extensions: OnceLock<Extensions>,
}

impl Setup {
    pub fn of_home(context: &Context) -> Self {
        Self::new(context.home.clone(), None)
    }

    pub fn of_project(root: &Path) -> Self {
        Self::new(root.join(".claude"), Some(root.to_owned()))
    }

    fn new(folder: PathBuf, project: Option<PathBuf>) -> Self {
        let (settings, inventory, extensions) = Default::default();
        Self { folder, project, settings, inventory, extensions }
    }

    pub fn check_settings(&self) -> Checked {
        let mut checked = self.settings().check();
        checked.findings.extend(mcp::misplaced(&self.folder));
        checked
    }

    pub fn check_hooks(&self, session: &Session<'_>) -> Checked {
        let mut checked: Checked = self.hooks().iter().map(|hook| hook.check(session)).collect();
        checked.findings = hooks::fold_absent_folders(checked.findings);
        checked.errors.extend(self.settings().unreadable().cloned());
        checked
    }

    pub fn check_links(&self, context: &Context) -> Checked {
        let inventory = self.inventory();
        Checked { findings: links::check(context, self), errors: inventory.errors.clone() }
    }

    pub fn check_extensions(&self, context: &Context) -> Checked {
        let mut checked = self.loaded_extensions().check();
        checked.errors.extend(self.inventory().errors.iter().cloned());
        checked.add(mcp::check(&self.mcp_file()));
        checked.add(imports::check(context, &self.folder.join("CLAUDE.md")));
        match &self.project {
            Some(root) => checked.add(imports::check(context, &root.join("CLAUDE.md"))),
            None => checked.add(plugins::check(&self.folder, self.settings())),
        }
        checked
    }

    /// Every command that Claude Code would run from this folder's settings and front matter.
    pub fn hooks(&self) -> Vec<Hook> {
        let in_front_matter = self.extensions().iter().flat_map(Extension::hooks);
        self.settings().hooks().into_iter().chain(in_front_matter).collect()
    }

    /// The scripts that its hooks run whatever the project, each with its hook.
    pub fn scripts(&self, context: &Context) -> Vec<(PathBuf, Hook)> {
        let session =
            Session { context, project: None, setups: vec![self], depth: Depth::FilesOnly };
        let of_hook = |hook: Hook| {
            hook.scripts(&session).into_iter().map(move |script| (script, hook.clone()))
        };
        self.hooks().into_iter().flat_map(of_hook).collect()
    }

    /// The skills, agents and commands, whether or not they load.
    pub fn extensions(&self) -> &[Extension] {
        &self.loaded_extensions().found
    }

    /// Every link among the authored entries.
    pub fn links(&self) -> impl Iterator<Item = &Path> {
        self.inventory().links.iter().map(|link| link.path.as_path())
    }

    pub fn mcp_file(&self) -> PathBuf {
        self.project.as_ref().unwrap_or(&self.folder).join(".mcp.json")
    }

    fn settings(&self) -> &Settings {
        self.settings.get_or_init(|| Settings::read(&self.folder))
    }

    fn inventory(&self) -> &Inventory {
        self.inventory.get_or_init(|| Inventory::of(&self.folder, self.project.as_deref()))
    }

    fn loaded_extensions(&self) -> &Extensions {
        self.extensions.get_or_init(|| Extensions::read(&self.folder, self.inventory()))
    }
}
