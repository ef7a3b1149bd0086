//! `bob lint`: the one check, on a repository's files alone.

mod deployed;
mod targets;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use self::targets::FoundTargets;
pub use self::targets::{LintTarget, TargetKind};
use crate::claude::Session;
use crate::claude::any_clone::{AnyClone, PersonalHomes, Renamed};
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::SETTINGS;
use crate::claude::plugins::Marketplace;
use crate::claude::{Place, Setup};
use crate::diagnose;
use crate::diagnostic::{Diagnostic, Finding, group_findings};
use crate::model::path::DocPath;
use crate::model::verdict::Verdict;
use crate::project::{Checked, Machine};
use crate::rules::team::TeamFile;
use crate::rules::{extensions, marketplace, mcp};
use crate::system::context::Context;
use crate::system::files::GitTree;
use crate::system::git::Repo;

pub const SCHEMA: &str = "bob-lint/1";

/// What is wrong with a repository's Claude Code files on any machine.
#[derive(Debug, Serialize, JsonSchema)]
pub struct LintReport {
    schema: &'static str,
    /// The top of the repository.
    pub root: DocPath,
    pub verdict: Verdict,
    pub checked: Vec<LintTarget>,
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
    let files = repo.git_tree(context)?;
    let team = diagnose::team_file(&files.files, &repo.root)?;
    let mut targets = targets::find(&context.on_any_machine(&files.files, None)?, &files, folder);
    // Deleting the settings must not get round what is expected of them.
    if folder == repo.root
        && team.has_expectations()
        && targets::with_the_repositorys_rules(&targets.in_use, &files.files, folder).is_none()
    {
        targets.in_use.insert(0, LintTarget::new(TargetKind::Project, folder));
    }
    let checked = &targets.in_use;
    ensure!(
        !checked.is_empty(),
        "nothing to check in {}\n{}",
        folder.display(),
        match targets.skipped.first() {
            Some(sample) =>
                format!("{} looks like a sample; name it to check it.", sample.display()),
            None =>
                "git has no .claude/, .mcp.json, CLAUDE.md, dotfiles tree or plugin there.".into(),
        }
    );
    let homes = PersonalHomes::new(&context.user_home);
    let mut found = Checked::default();
    let mut known = HashSet::new();
    let expected_of = targets::with_the_repositorys_rules(checked, &files.files, &repo.root);
    for target in checked {
        let expecting = expected_of.is_some_and(|it| std::ptr::eq(it, target)).then_some(&team);
        let mut more = check(context, &repo, &files, &homes, target, expecting)?;
        more.diagnostics.retain(|diagnostic| {
            !known.contains(&place(diagnostic)) && !is_inherited(diagnostic, target, checked)
        });
        known.extend(more.diagnostics.iter().map(place));
        found.append(more);
    }
    let Checked { mut diagnostics, errors } = found;
    diagnostics.retain(|found| found.declared_in().is_some_and(|file| file.starts_with(folder)));
    let unused = team.apply(&mut diagnostics);
    diagnostics.extend(unused.into_iter().filter(|_| folder == repo.root));
    let mut errors: Vec<_> = errors.iter().map(|(_, error)| error.to_string()).collect();
    errors.sort();
    errors.dedup();
    Ok(LintReport::new(context, &repo.root, targets, diagnostics, errors))
}

/// A project inside another one loads that one's servers and memory too. Those are written for the
/// outer folder and are judged there; all that is news is that the inner one hides a server.
fn is_inherited(diagnostic: &Diagnostic, inner: &LintTarget, all: &[LintTarget]) -> bool {
    let is_handed_down = |file| all.iter().any(|outer| outer.hands_down(file, inner));
    // A `CLAUDE.md` beside a home's `.claude` makes a project, but not of that folder.
    let is_a_homes = |file: &Path| {
        inner.kind == TargetKind::Project
            && all.iter().any(|it| {
                it.kind == TargetKind::Dotfiles
                    && *it.path == *inner.path.join(CLAUDE_FOLDER)
                    && file.starts_with(&*it.path)
            })
    };
    *diagnostic.rule != mcp::SHADOWED
        && diagnostic.declared_in().is_some_and(|file| is_handed_down(file) || is_a_homes(file))
}

fn place(diagnostic: &Diagnostic) -> impl std::hash::Hash + Eq + use<> {
    (diagnostic.rule.id, diagnostic.location.clone(), diagnostic.subject.clone())
}

fn check(
    context: &Context,
    repo: &Repo,
    files: &GitTree,
    homes: &PersonalHomes,
    target: &LintTarget,
    team: Option<&TeamFile>,
) -> Result<Checked> {
    let folder = &*target.path;
    let tree = (target.kind == TargetKind::Dotfiles).then_some(folder);
    let clone = AnyClone::new(repo, files, tree, target.renamed(files), homes);
    let context = context.on_any_machine(&files.files, tree)?;
    let machine = Machine::of_clone(&context, &clone);
    if let Some(Renamed::Stored { file, .. }) = clone.renamed.get(Path::new(SETTINGS)) {
        machine.home.read_settings_from(file);
    }
    let setup = match target.kind {
        TargetKind::Marketplace => {
            return Ok(marketplace::check(&Marketplace::read(&context, folder), &clone));
        }
        TargetKind::Dotfiles => Setup::new(&machine.home, None),
        TargetKind::Plugin => Session::of_plugin(&machine.home, folder).into(),
        TargetKind::Project => {
            let [start, root, main] = [folder; 3].map(Path::to_owned);
            Setup::new(&machine.home, Some(Place { start, root, main }))
        }
    };
    let mut found = diagnose::any_clone(
        &machine,
        &clone,
        &setup,
        (target.kind == TargetKind::Project).then_some(folder),
    );
    team.iter().for_each(|team| found.append(team.check_expectations(&setup)));
    // A skill's files have their right names only once chezmoi has deployed them.
    found
        .diagnostics
        .retain(|found| !target.is_chezmois() || *found.rule != extensions::SKILL_NOT_LOADED);
    Ok(found)
}

impl LintReport {
    fn new(
        context: &Context,
        root: &Path,
        FoundTargets { in_use: checked, skipped }: FoundTargets,
        diagnostics: Vec<Diagnostic>,
        errors: Vec<String>,
    ) -> Self {
        let preferences = context.preferences();
        let alone =
            |diagnostic: &Diagnostic| group_findings(vec![diagnostic.clone()], &preferences);
        let mut ungrouped: Vec<_> = diagnostics.iter().flat_map(alone).collect();
        ungrouped.sort_by_key(Finding::rank);
        let findings = group_findings(diagnostics, &preferences);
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
