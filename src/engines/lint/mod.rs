//! `bob lint`: the one check, on a repository's files alone.

mod deployed;
mod set_ups;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use self::set_ups::FoundSetUps;
pub use self::set_ups::{SetUp, SetUpKind};
use crate::claude::settings::SETTINGS;
use crate::claude::{Place, Session};
use crate::diagnostic::{Diagnostic, Finding, settle};
use crate::model::path::DocPath;
use crate::model::verdict::Verdict;
use crate::project::{AnyClone, Checked, PersonalHomes, Renamed, Site};
use crate::rules::team::TeamIgnores;
use crate::rules::{self, extensions, marketplace, mcp};
use crate::system::context::Context;
use crate::system::git::Repo;
use crate::system::shared::SharedFiles;

pub const SCHEMA: &str = "bob-lint/1";

/// What is wrong with a repository's Claude Code files on any machine.
#[derive(Debug, Serialize, JsonSchema)]
pub struct LintReport {
    schema: &'static str,
    /// The top of the repository.
    pub root: DocPath,
    pub verdict: Verdict,
    pub checked: Vec<SetUp>,
    /// Folders whose set-up was passed over, since it lies below `tests`, `examples` or the like.
    pub skipped: Vec<DocPath>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// What could not be read.
    pub errors: Vec<String>,
    /// The findings again, with each declaration by itself.
    #[serde(skip)]
    pub ungrouped: Vec<Finding>,
}

/// Checks what lies in the real `folder`, or else the whole repository around the working directory.
pub fn lint(context: &Context, folder: Option<&Path>) -> Result<LintReport> {
    let start = folder.unwrap_or(&context.cwd);
    let repo = Repo::around(context, start)?.with_context(|| {
        format!(
            "{} is not in a git repository\nbob lint checks what git tracks; bob doctor --project checks any folder.",
            start.display()
        )
    })?;
    let folder = folder.unwrap_or(&repo.root);
    let files = Arc::new(repo.shared_files(context)?);
    files.alone(|| {
        let ignores = TeamIgnores::read(&repo.root)?;
        let set_ups = set_ups::find(&files, folder);
        let checked = &set_ups.in_use;
        ensure!(
            !checked.is_empty(),
            "nothing to check in {}\n{}",
            folder.display(),
            match set_ups.skipped.first() {
                Some(sample) =>
                    format!("{} looks like a sample; name it to check it.", sample.display()),
                None => "git has no .claude/, .mcp.json, CLAUDE.md, dotfiles tree or plugin there."
                    .into(),
            }
        );
        let homes = PersonalHomes::new(&context.user_home);
        let mut found = Checked::default();
        let mut known = HashSet::new();
        for set_up in checked {
            let mut more = check(context, &repo, &files, &homes, set_up)?;
            more.diagnostics.retain(|diagnostic| {
                !known.contains(&place(diagnostic)) && !is_inherited(diagnostic, set_up, checked)
            });
            known.extend(more.diagnostics.iter().map(place));
            found.append(more);
        }
        let Checked { mut diagnostics, errors } = found;
        diagnostics
            .retain(|found| found.declared_in().is_some_and(|file| file.starts_with(folder)));
        let unused = ignores.apply(&mut diagnostics);
        diagnostics.extend(unused.into_iter().filter(|_| folder == repo.root));
        let mut errors: Vec<_> = errors.iter().map(|(_, error)| error.to_string()).collect();
        errors.sort();
        errors.dedup();
        Ok(LintReport::new(context, &repo.root, set_ups, diagnostics, errors))
    })
}

/// A project inside another one loads that one's servers and memory too. Those are written for the
/// outer folder and are judged there; all that is news is that the inner one hides a server.
fn is_inherited(diagnostic: &Diagnostic, inner: &SetUp, all: &[SetUp]) -> bool {
    let is_handed_down = |file| all.iter().any(|outer| outer.hands_down(file, inner));
    *diagnostic.rule != mcp::SHADOWED && diagnostic.declared_in().is_some_and(is_handed_down)
}

fn place(diagnostic: &Diagnostic) -> impl std::hash::Hash + Eq + use<> {
    (diagnostic.rule.id, diagnostic.location.clone(), diagnostic.subject.clone())
}

fn check(
    context: &Context,
    repo: &Repo,
    files: &SharedFiles,
    homes: &PersonalHomes,
    set_up: &SetUp,
) -> Result<Checked> {
    let folder = &*set_up.path;
    let tree = (set_up.kind == SetUpKind::Dotfiles).then_some(folder);
    let clone = AnyClone { repo, files, tree, renamed: set_up.renamed(files), homes };
    let context = context.on_any_machine(tree)?;
    let site = Site::of_clone(&context, &clone);
    if let Some(Renamed::Stored { file, .. }) = clone.renamed.get(Path::new(SETTINGS)) {
        site.home.read_settings_from(file);
    }
    let session = match set_up.kind {
        SetUpKind::Marketplace => return Ok(marketplace::check(files, folder)),
        SetUpKind::Dotfiles => Session::new(&site.home, None),
        SetUpKind::Plugin => Session::of_plugin(&site.home, folder),
        SetUpKind::Project => {
            let [start, root, main] = [folder; 3].map(Path::to_owned);
            Session::new(&site.home, Some(Place { start, root, main }))
        }
    };
    let mut found = rules::check_clone(&site, &clone, &session);
    // A skill's files have their right names only once chezmoi has deployed them.
    found
        .diagnostics
        .retain(|found| !set_up.is_chezmois() || *found.rule != extensions::SKILL_NOT_LOADED);
    Ok(found)
}

impl LintReport {
    fn new(
        context: &Context,
        root: &Path,
        FoundSetUps { in_use: checked, skipped }: FoundSetUps,
        diagnostics: Vec<Diagnostic>,
        errors: Vec<String>,
    ) -> Self {
        let preferences = context.preferences();
        let alone = |diagnostic: &Diagnostic| settle(vec![diagnostic.clone()], &preferences);
        let mut ungrouped: Vec<_> = diagnostics.iter().flat_map(alone).collect();
        ungrouped.sort_by_key(Finding::rank);
        let findings = settle(diagnostics, &preferences);
        let verdict = match errors.is_empty() {
            true => Verdict::drift_if(findings.iter().any(Finding::is_drift)),
            false => Verdict::Error,
        };
        Self {
            schema: SCHEMA,
            root: root.into(),
            verdict,
            checked,
            skipped,
            findings,
            errors,
            ungrouped,
        }
    }
}
