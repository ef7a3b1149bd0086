//! `bob keep`: brings live edits, and files that are only in the home, into the source's work tree.

mod objection;
mod plan;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::objection::LeftOutReason;
use self::plan::KeepPlanner;
use super::apply::Transaction;
use super::journal::WritingCommand;
use super::report::Changes;
use crate::claude::facts::files::RUNTIME;
use crate::claude::facts::files::SETTINGS;
use crate::claude::scripts;
use crate::dotfiles::chezmoi;
use crate::dotfiles::drift::{Change, Comparison};
use crate::dotfiles::source::{Source, Tree};
use crate::engines::diff::DiffReport;
use crate::model::path::DocPath;
use crate::model::path::PathSet;
use crate::model::shell::ShellLine;
use crate::model::text::joined;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::system::context::Context;
use crate::system::files::{FileKind, Files, Visited};

pub const SCHEMA: &str = "bob-keep/1";

/// Where a new set-up goes in an empty repository. GNU stow can deploy it as it is.
const NEW_TREE: &str = "claude/.claude";

#[derive(Debug, Default)]
pub struct KeepRequest {
    /// Without any, all that differs.
    pub paths: Vec<PathBuf>,
    pub dry_run: bool,
    pub with_env: bool,
    /// In a conflict, the home wins.
    pub overwrite: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Keeping {
    schema: &'static str,
    generated_at: Stamp,
    pub home: DocPath,
    pub source: DocPath,
    /// Drift when an edit could not be kept.
    pub verdict: Verdict,
    #[serde(flatten)]
    pub changes: Changes,
    pub left_out: Vec<LeftOut>,
    /// The line that commits the changes.
    pub commit: Option<ShellLine>,
    /// The source has changes that the home still lacks.
    pub needs_deploy: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LeftOut {
    pub path: DocPath,
    /// The settings concerned; empty where the whole file is.
    pub keys: Vec<String>,
    pub reason: LeftOutReason,
    /// `bob doctor` goes on reporting it.
    pub is_drift: bool,
}

pub fn keep(machine: &Machine<'_>, request: &KeepRequest) -> Result<Keeping> {
    let context = machine.context;
    let source = machine.required_source()?;
    if let Some(operation) = source.repo().and_then(|repo| repo.unfinished()) {
        bail!(
            "{} is in the middle of a {operation}\nFinish or abort that first.",
            source.root.display()
        );
    }
    let new_tree = Tree::plain(source.root.join(NEW_TREE));
    let tree = match &source.tree {
        None if context.files.is_same_file(&source.root, &chezmoi::source_folder(context)) => {
            bail!(
                "chezmoi does not manage {} yet\nStart with: chezmoi add ~/.claude/settings.json",
                context.home.display()
            )
        }
        None if source.is_named => &new_tree,
        _ => machine.required_tree()?.1,
    };
    let mut transaction = (!request.dry_run)
        .then(|| Transaction::begin(context, WritingCommand::Keep))
        .transpose()?;
    let comparison = machine.compare(source, tree, None);
    let mut changes = Changes::new(request.dry_run);
    comparison.errors.iter().for_each(|error| changes.fail(error));
    let scripts = scripts_of_settings(machine);
    let mut planner = KeepPlanner::new(context, source, tree, &comparison, request, &scripts)?;
    let mut chosen = chosen(context, &comparison, &request.paths)?;
    let settings = chosen.take(Path::new(SETTINGS));
    // Settings bring along the scripts that they run.
    let is_only_here = |script: &&PathBuf| {
        let is_local = |part| comparison.at(part).iter().any(|found| found.change == Change::Local);
        script.ancestors().any(is_local) && !script.ancestors().any(|part| chosen.contains(part))
    };
    let needed = scripts.iter().filter(|_| settings.is_some()).filter(is_only_here);
    for relative in chosen.iter().chain(needed).chain(&settings) {
        planner.add(relative).unwrap_or_else(|error| changes.fail(format!("{error:#}")));
    }
    let (files, left_out) = planner.finish()?;

    let to_source: Vec<_> = files.iter().flat_map(|file| file.in_source.clone()).collect();
    let mut made = changes.make(transaction.as_mut(), &to_source).into_iter();
    let is_kept = |count: usize, made: &mut dyn Iterator<Item = bool>| {
        made.take(count).filter(|is_made| *is_made).count() == count
    };
    let kept: Vec<_> =
        files.into_iter().filter(|file| is_kept(file.in_source.len(), &mut made)).collect();
    changes.make(
        transaction.as_mut(),
        &kept.iter().filter_map(|file| file.in_home.clone()).collect::<Vec<_>>(),
    );
    let needs_deploy = kept.iter().any(|file| file.lags);
    if let Some(mut transaction) = transaction {
        let commit = source.repo().and_then(|repo| repo.head(context).commit);
        let bases: Vec<_> = kept.into_iter().filter_map(|file| file.base).collect();
        if !bases.is_empty() {
            transaction
                .set_bases(&tree.folder, commit, bases, &[])
                .unwrap_or_else(|error| changes.fail(error));
        }
        changes.saved_in = transaction.finish();
    }
    Ok(Keeping {
        schema: SCHEMA,
        generated_at: context.now,
        home: context.home.as_path().into(),
        source: source.root.as_path().into(),
        verdict: changes.verdict(left_out.iter().any(|left| left.is_drift)),
        commit: commit_line(&context.files, source, tree, &changes),
        changes,
        left_out,
        needs_deploy,
    })
}

/// Says in `report` what `keep` would leave out, and suggests it only where it would do something.
pub fn foresee(machine: &Machine<'_>, paths: &[PathBuf], report: &mut DiffReport) -> Result<()> {
    if !report.has_something_to_keep() {
        return Ok(());
    }
    let request = KeepRequest { paths: paths.to_vec(), dry_run: true, ..KeepRequest::default() };
    // It refuses as a whole in the middle of a merge.
    let Ok(keeping) = keep(machine, &request) else {
        report.next = report.next_without_keep();
        return Ok(());
    };
    // The diff itself shows conflicts, and the variables that stay here.
    let is_told = |left: &&LeftOut| {
        left.reason != LeftOutReason::Conflict && (left.is_drift || left.keys != ["env"])
    };
    for left in keeping.left_out.iter().filter(is_told) {
        let Some(file) = report.files.iter_mut().find(|file| left.path.starts_with(&*file.path))
        else {
            continue;
        };
        let below = left.path.strip_prefix(&*file.path)?.display().to_string();
        let part = if below.is_empty() { joined(&left.keys) } else { below };
        let separator = if part.is_empty() { "" } else { ": " };
        file.not_kept.push(format!("{part}{separator}{}", left.reason));
    }
    if keeping.changes.changes.is_empty() {
        report.next = report.next_without_keep();
    }
    Ok(())
}

/// By their path in the home.
fn scripts_of_settings(machine: &Machine<'_>) -> BTreeSet<PathBuf> {
    let used =
        scripts::in_home(&machine.home).into_iter().filter(|used| used.settings_key.is_some());
    used.filter_map(|used| Some(used.script.strip_prefix(&machine.context.home).ok()?.into()))
        .collect()
}

/// The paths in the home to keep. A deletion, and an entry that is not compared, have to be named.
fn chosen(
    context: &Context,
    comparison: &Comparison,
    named: &[PathBuf],
) -> Result<BTreeSet<PathBuf>> {
    let outgoing = comparison
        .differences
        .iter()
        .filter(|found| matches!(found.change, Change::Edited | Change::Local));
    // Settings that differ only in what stays here are no difference, but --with-env can take from them.
    let outgoing: BTreeSet<_> =
        outgoing.map(|found| &found.relative).chain(comparison.merges.keys()).collect();
    if named.is_empty() {
        return Ok(outgoing.into_iter().cloned().collect());
    }
    let mut chosen = BTreeSet::new();
    for path in named {
        let relative = comparison
            .resolve(context, path)
            .with_context(|| format!("{} is not in {}", path.display(), context.home.display()))?;
        let entry = relative.iter().next().unwrap_or_default().to_string_lossy();
        if RUNTIME.contains(&&*entry) || entry.starts_with('.') {
            bail!(
                "{} belongs to this machine: it may hold your login or your conversations",
                path.display()
            );
        }
        let mut in_source = comparison
            .files()
            .map(|(file, _)| file)
            .filter(|file| file.starts_with(&relative))
            .peekable();
        let is_new = in_source.peek().is_none() && !entry.is_empty();
        let is_deleted = context.files.own_metadata(&context.home.join(&relative))?.is_none();
        chosen.extend(in_source.filter(|_| is_deleted).map(Path::to_owned));
        chosen.extend(
            outgoing
                .iter()
                .filter(|other| !is_new && other.starts_with(&relative))
                .map(|other| other.to_path_buf()),
        );
        chosen.extend(is_new.then_some(relative));
    }
    Ok(chosen)
}

/// The `written` paths. Where they are many, a folder stands for its files, unless it would take
/// along anything else, such as a `.env` that was never kept.
fn shortest_cover<'a>(files: &Files, top: &'a Path, written: &[&'a Path]) -> BTreeSet<&'a Path> {
    const MOST_NAMED: usize = 8;
    let named = BTreeSet::from_iter(written.iter().copied());
    if named.len() <= MOST_NAMED {
        return named;
    }
    let mut others = Vec::new();
    let errors = files.walk(top, |Visited { path, kind, .. }| {
        let is_folder = kind == FileKind::Folder && !path.ends_with(".git");
        if !is_folder && !named.contains(path) {
            others.push(path.to_owned());
        }
        is_folder
    });
    others.extend(errors.into_iter().map(|error| error.path.join("unread")));
    let others = PathSet::of(others.iter().map(PathBuf::as_path));
    let is_whole = |folder: &&Path| folder.starts_with(top) && !others.has_folder(folder);
    written
        .iter()
        .map(|path| path.ancestors().take_while(is_whole).last().unwrap_or(path))
        .collect()
}

fn commit_line(
    files: &Files,
    source: &Source,
    tree: &Tree,
    changes: &Changes,
) -> Option<ShellLine> {
    let root = &source.repo()?.root;
    let inside = |path: &Path| Some(Path::new(".").join(path.strip_prefix(root).ok()?));
    let written: Vec<_> = changes
        .changes
        .iter()
        .map(|change| &*change.path)
        .filter(|path| path.starts_with(&tree.folder))
        .collect();
    let paths: Vec<_> =
        shortest_cover(files, &tree.folder, &written).into_iter().filter_map(inside).collect();

    let git = || ShellLine::new("git -C").path(root);
    let add = paths.iter().fold(git().syntax("add"), ShellLine::arg);
    // Whatever else is staged stays out of it.
    let commit = git().syntax("commit -m 'Update the Claude Code set-up' --");
    let commit = paths.iter().fold(commit, ShellLine::arg);
    (!paths.is_empty()).then(|| ShellLine::all([add, commit]))
}
