//! `bob keep`: brings live edits, and files that are only in the home, into the source's work tree.

mod commit;
mod next_machine;
mod objection;
mod plan;
mod settings;
pub(super) mod uncommitted;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use schemars::JsonSchema;
use serde::Serialize;

use self::commit::commit_line;
pub use self::objection::LeftOutReason;
use self::plan::KeepPlanner;
use super::apply::NewBase;
use super::apply::Transaction;
use super::journal;
use super::journal::WritingCommand;
use super::report::Changes;
use crate::claude::facts::files::RUNTIME;
use crate::claude::facts::files::SETTINGS;
use crate::claude::facts::servers::SERVERS_KEY;
use crate::claude::modules;
use crate::claude::scripts;
use crate::dotfiles::base::{Bases, linking_marker};
use crate::dotfiles::chezmoi;
use crate::dotfiles::drift;
use crate::dotfiles::drift::{Change, Comparison};
use crate::dotfiles::source::Tree;
use crate::engines::diff::DiffReport;
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::FileError;
use crate::model::path::DocPath;
use crate::model::redacted::Redacted;
use crate::model::shell::ShellLine;
use crate::model::text::count;
use crate::model::text::joined;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::syntax::source::Location;
use crate::system::context::Context;
use crate::system::write;

pub const SCHEMA: &str = "bob-keep/1";

/// Where a new set-up goes in an empty repository. GNU stow can deploy it as it is.
pub(super) const NEW_TREE: &str = "claude/.claude";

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
    /// The deny rules, ask rules and blocking hooks that the source loses, because they were removed here.
    pub lifted_rules: Vec<Redacted>,
    /// The MCP servers in `~/.claude.json`, which is never kept.
    pub servers_left: Vec<Redacted>,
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
    /// It is an edit of something that the source has.
    pub is_edit: bool,
    /// How many single values of those `keys` are left out, such as rules or variables.
    pub values: usize,
    /// Where the secret is.
    pub secret: Option<Location>,
    /// What would follow on a new machine.
    pub harm: Option<Redacted>,
}

impl LeftOut {
    fn new(path: &Path, reason: LeftOutReason, is_drift: bool) -> Self {
        let (keys, values, secret, harm) = Default::default();
        Self { path: path.into(), keys, reason, is_drift, is_edit: is_drift, values, secret, harm }
    }

    fn harmful(path: &Path, harm: Redacted) -> Self {
        Self { harm: Some(harm), ..Self::new(path, LeftOutReason::Harmful, true) }
    }

    /// `1 value in permissions`; empty where the whole file is left out.
    pub fn part(&self) -> String {
        if self.keys.is_empty() {
            String::new()
        } else {
            format!("{} in {}", count(self.values, "value"), joined(&self.keys))
        }
    }

    pub fn cause(&self) -> String {
        match (&self.secret, &self.harm) {
            (Some(secret), _) => {
                let place = match secret.line.filter(|_| secret.path == self.path) {
                    Some(line) => format!("line {line}"),
                    None => secret.to_string(),
                };
                format!("{place} seems to hold a secret; remove it, or read it from a variable")
            }
            (_, Some(harm)) => format!("{}: {}", self.reason, harm.trim_start_matches("then ")),
            _ => self.reason.to_string(),
        }
    }
}

pub fn keep(machine: &Machine<'_>, request: &KeepRequest) -> Result<Keeping> {
    machine.required_source()?;
    let begin = || Transaction::begin(machine.context, WritingCommand::Keep);
    let mut transaction = (!request.dry_run).then(begin).transpose()?;
    let keeping = keep_in(machine, request, transaction.as_mut());
    let saved_in = transaction.and_then(Transaction::finish);
    let mut keeping = keeping?;
    keeping.changes.saved_in = saved_in;
    Ok(keeping)
}

/// A dry run has no `transaction`.
pub(super) fn keep_in(
    machine: &Machine<'_>,
    request: &KeepRequest,
    mut transaction: Option<&mut Transaction<'_>>,
) -> Result<Keeping> {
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

    let comparison = drift::compare(&machine.home, source, tree, None);
    let mut changes = Changes::new(request.dry_run);
    comparison.errors.iter().for_each(|error| changes.fail(error));
    let scripts = scripts_of_settings(machine);
    let mut planner = KeepPlanner::new(&machine.home, source, tree, &comparison, request)?;
    let mut chosen = chosen(context, &comparison, &request.paths)?;
    let settings = chosen.take(Path::new(SETTINGS));
    // Settings bring along the scripts that they run.
    let is_only_here = |script: &&PathBuf| {
        let is_local = |part| {
            comparison
                .at(part)
                .iter()
                .any(|found| matches!(found.change, Change::Local | Change::Orphan))
        };
        script.ancestors().any(is_local) && !script.ancestors().any(|part| chosen.contains(part))
    };
    let needed = scripts.iter().filter(|_| settings.is_some()).filter(is_only_here);
    for relative in chosen.iter().chain(needed).chain(&settings) {
        planner.add(relative).unwrap_or_else(|error| changes.fail(format!("{error:#}")));
    }
    let (files, left_out) = planner.finish()?;

    let (marker, will_link) =
        (linking_marker(context), files.iter().any(|file| file.in_home.is_some()));
    if will_link && transaction.is_some() {
        write::cache(&context.files, &marker, b"")?;
    }
    let to_source: Vec<_> = files.iter().flat_map(|file| file.in_source.clone()).collect();
    let mut made = changes.make(transaction.as_deref_mut(), &to_source).into_iter();
    let is_kept = |count: usize, made: &mut dyn Iterator<Item = bool>| {
        made.take(count).filter(|is_made| *is_made).count() == count
    };
    let kept: Vec<_> =
        files.into_iter().filter(|file| is_kept(file.in_source.len(), &mut made)).collect();
    changes.make(
        transaction.as_deref_mut(),
        &kept.iter().filter_map(|file| file.in_home.clone()).collect::<Vec<_>>(),
    );
    let lifted_rules = kept.iter().flat_map(|file| file.lifted.clone()).collect();
    let needs_deploy = kept.iter().any(|file| file.lags);
    if let Some(transaction) = transaction {
        let commit = source.repo().and_then(|repo| repo.head(context).commit);
        let bases: Vec<_> = kept.into_iter().filter_map(|file| file.base).collect();
        if !bases.is_empty() {
            transaction
                .set_bases(&tree.folder, commit, bases, &[])
                .unwrap_or_else(|error| changes.fail(error));
        }
        if changes.errors.is_empty() {
            let _ = write::remove(&context.files, &marker);
        }
        remember_withheld(context, tree, &left_out).unwrap_or_else(|error| changes.fail(error));
    }
    Ok(Keeping {
        schema: SCHEMA,
        generated_at: context.now,
        home: context.home.as_path().into(),
        source: source.root.as_path().into(),
        verdict: changes.verdict(left_out.iter().any(|left| left.is_drift || left.is_edit)),
        commit: commit_line(context, source, tree, &changes),
        changes,
        left_out,
        lifted_rules,
        servers_left: if request.paths.is_empty() { own_servers(machine) } else { Vec::new() },
        needs_deploy,
    })
}

/// So that `bob doctor` knows which of the files that are only here to search.
fn remember_withheld(
    context: &Context,
    tree: &Tree,
    left_out: &[LeftOut],
) -> Result<(), FileError> {
    let secrets =
        left_out.iter().filter(|left| left.keys.is_empty()).filter_map(|left| left.secret.as_ref());
    let files = secrets.filter_map(|secret| secret.path.strip_prefix(&context.home).ok()?.to_str());
    let mut bases = Bases::of(context, &tree.folder)?;
    let known = bases.withheld.clone();
    bases.withheld.retain(|file| {
        !bases.files.contains_key(file) && context.files.is_present(&context.home.join(file))
    });
    bases.withheld.extend(files.map(String::from));
    if bases.withheld == known {
        Ok(())
    } else {
        journal::store_json(&context.files, &Bases::path(context), &bases)
    }
}

fn own_servers(machine: &Machine<'_>) -> Vec<Redacted> {
    let servers = machine.home.state().ok().and_then(|state| state.value(SERVERS_KEY));
    servers
        .iter()
        .flat_map(|file| file.root().members())
        .map(|server| server.key().into())
        .collect()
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
        left.reason != LeftOutReason::Conflict
            && (left.is_drift || left.reason != LeftOutReason::Private)
    };
    for left in keeping.left_out.iter().filter(is_told) {
        let Some(file) = report.files.iter_mut().find(|file| left.path.starts_with(&*file.path))
        else {
            continue;
        };
        let below = left.path.strip_prefix(&*file.path)?.display().to_string();
        let part = if below.is_empty() { left.part() } else { below };
        let separator = if part.is_empty() { "" } else { ": " };
        file.not_kept.push(format!("{part}{separator}{}", left.cause()));
    }
    if keeping.changes.changes.is_empty() {
        report.next = report.next_without_keep();
    }
    Ok(())
}

/// By their path in the home.
pub(super) fn scripts_of_settings(machine: &Machine<'_>) -> BTreeSet<PathBuf> {
    let mut used = scripts::in_home(&machine.home);
    used.retain(|used| used.settings_key.is_some());
    let files = &machine.context.files;
    let imported = used.iter().flat_map(|used| modules::loaded(files, &used.script));
    let all = imported.chain(used.iter().map(|used| used.script.clone()));
    all.filter_map(|script| Some(script.strip_prefix(&machine.context.home).ok()?.into())).collect()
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
    // A run that was killed has left copies where links belong.
    let unlinked = comparison
        .differences
        .iter()
        .filter(|found| found.change == Change::Unlinked && found.is_deployable());
    let unfinished = unlinked.filter(|_| context.files.is_present(&linking_marker(context)));
    let mut chosen: BTreeSet<_> = unfinished.map(|found| found.relative.clone()).collect();
    // Settings that differ only in what stays here are no difference, but --with-env can take from them.
    let outgoing: BTreeSet<_> =
        outgoing.map(|found| &found.relative).chain(comparison.merges.keys()).collect();
    if named.is_empty() {
        chosen.extend(outgoing.into_iter().cloned());
        return Ok(chosen);
    }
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
    // Either name of a renamed file stands for both.
    for found in &comparison.differences {
        let Some(new) = &found.renamed_to else { continue };
        if new.ancestors().any(|part| chosen.contains(part)) {
            chosen.insert(found.relative.clone());
        } else if chosen.contains(&found.relative) {
            chosen.insert(new.clone());
        }
    }
    Ok(chosen)
}

struct KeptFile {
    relative: PathBuf,
    /// What the next machine gets.
    content: FileState,
    in_source: Vec<FileChange>,
    /// The link that takes the file's place.
    in_home: Option<FileChange>,
    base: Option<NewBase>,
    /// The source has changes to it that the home lacks.
    lags: bool,
    /// The deny rules, ask rules and blocking hooks that it takes out of the source.
    lifted: Vec<Redacted>,
}

impl KeptFile {
    fn new(relative: &Path, content: FileState) -> Self {
        let (in_source, in_home, base, lags, lifted) = Default::default();
        Self { relative: relative.to_owned(), content, in_source, in_home, base, lags, lifted }
    }
}
