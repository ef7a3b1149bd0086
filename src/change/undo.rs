//! `bob undo`: takes back the newest entry of the journal.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::apply::Transaction;
use super::journal::{self, ChangeRecord, Fingerprint, JournalEntry, WritingCommand};
use super::report::Changes;
use crate::claude::Home;
use crate::claude::scripts;
use crate::dotfiles::base::{Bases, journal_folder};
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::FileError;
use crate::model::path::DocPath;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::system::context::Context;
use crate::system::files::Files;

pub const SCHEMA: &str = "bob-undo/1";
pub const LIST_SCHEMA: &str = "bob-undo-list/1";

/// One run that changed files.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PastRun {
    pub at: Stamp,
    pub command: WritingCommand,
    pub paths: Vec<DocPath>,
    /// The folder that holds what it replaced or removed.
    pub saved_in: DocPath,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct UndoList {
    schema: &'static str,
    pub generated_at: Stamp,
    /// Newest first.
    pub entries: Vec<PastRun>,
    /// The runs whose record cannot be read.
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Undoing {
    schema: &'static str,
    pub generated_at: Stamp,
    /// Drift when a file was left alone.
    pub verdict: Verdict,
    /// Null when there is nothing to undo.
    pub entry: Option<PastRun>,
    /// Files that were edited since, and were left alone.
    pub edited: Vec<DocPath>,
    /// Scripts that stay, because a hook in one of those files runs them.
    pub needed: Vec<DocPath>,
    #[serde(flatten)]
    pub changes: Changes,
}

impl PastRun {
    fn of(context: &Context, entry: &JournalEntry) -> Self {
        let is_file = |record: &&ChangeRecord| {
            [&record.before, &record.after]
                .iter()
                .all(|state| !matches!(state, Fingerprint::Folder { .. }))
        };
        let shown = entry.records.iter().filter(is_file).chain(entry.records.iter().take(1));
        let mut paths: Vec<_> = shown.map(|record| DocPath::from(record.path.to_path())).collect();
        // A run that made only a folder is named by that.
        paths.truncate((paths.len() - 1).max(1));
        Self {
            at: entry.at,
            command: entry.command,
            paths,
            saved_in: entry.saved_in(context).into(),
        }
    }
}

/// Those that can be undone, newest first.
fn open_entries(
    context: &Context,
) -> Result<impl Iterator<Item = Result<JournalEntry, FileError>>, FileError> {
    let is_open = |entry: &JournalEntry| {
        !entry.undone && entry.command != WritingCommand::Undo && !entry.records.is_empty()
    };
    let entries =
        journal::numbers(context)?.into_iter().map(|number| JournalEntry::read(context, number));
    Ok(entries.filter(move |entry| entry.as_ref().map_or(true, is_open)))
}

pub fn list(context: &Context) -> Result<UndoList> {
    let mut list = UndoList {
        schema: LIST_SCHEMA,
        generated_at: context.now,
        entries: Vec::new(),
        errors: Vec::new(),
    };
    for entry in open_entries(context)? {
        match entry {
            Ok(entry) => list.entries.push(PastRun::of(context, &entry)),
            Err(error) => list.errors.push(error.to_string()),
        }
    }
    Ok(list)
}

pub fn undo(context: &Context, dry_run: bool) -> Result<Undoing> {
    let will_write = !dry_run && !journal::numbers(context)?.is_empty();
    let mut transaction =
        will_write.then(|| Transaction::begin(context, WritingCommand::Undo)).transpose()?;
    let entry = open_entries(context)?.next().transpose()?;
    let (mut changes, mut edited, mut needed) = (Changes::new(dry_run), Vec::new(), Vec::new());
    if let Some(entry) = &entry {
        let mut plan = plan(context, entry, &mut edited)?;
        if !edited.is_empty() {
            needed = spare_scripts(context, &mut plan);
        }
        let is_whole = changes.make(transaction.as_mut(), &plan).into_iter().all(|is_made| is_made);
        if is_whole && transaction.is_some() {
            close(context, entry.clone()).unwrap_or_else(|error| changes.fail(error));
        }
    }
    changes.saved_in = transaction.and_then(Transaction::finish);
    Ok(Undoing {
        schema: SCHEMA,
        generated_at: context.now,
        verdict: changes.verdict(!edited.is_empty()),
        entry: entry.map(|entry| PastRun::of(context, &entry)),
        edited,
        needed,
        changes,
    })
}

fn plan(
    context: &Context,
    entry: &JournalEntry,
    edited: &mut Vec<DocPath>,
) -> Result<Vec<FileChange>> {
    let (mut plan, mut planned) = (Vec::new(), HashMap::new());
    // A run that was killed has records of changes that it never made.
    let first: HashMap<_, _> =
        entry.records.iter().rev().map(|record| (record.path.to_path(), &record.before)).collect();
    for record in entry.records.iter().rev() {
        let path = record.path.to_path();
        let state = planned.remove(&path).map_or_else(|| context.files.state(&path), Ok)?;
        let now = Fingerprint::of(&state);
        let was_removed_by_script =
            entry.command == WritingCommand::SaveOnly && now == Fingerprint::Absent;
        if now == record.before || first.get(&path) == Some(&&now) {
            planned.insert(path, state);
        } else if now.has_content_of(&record.after) || was_removed_by_script {
            let after = restored(&context.files, record, &entry.saved_in(context), &state)
                .with_context(|| format!("the saved copy of {} cannot be read", path.display()))?;
            planned.insert(path.clone(), after.clone());
            plan.push(FileChange { path, before: state, after });
        } else if !matches!(
            (&record.before, &record.after),
            (Fingerprint::Folder { .. }, _) | (_, Fingerprint::Folder { .. })
        ) {
            edited.push(path.into());
        }
    }
    edited.sort();
    edited.dedup();
    Ok(plan)
}

/// Takes out of `plan` the removal of each script that a hook would still run, and returns those.
fn spare_scripts(context: &Context, plan: &mut Vec<FileChange>) -> Vec<DocPath> {
    let mut spared = Vec::new();
    // A script that stays can source another.
    loop {
        let undone = context.after(plan.iter());
        let used: Vec<_> = scripts::in_home(&Home::new(&undone))
            .into_iter()
            .map(|it| context.files.real_name(&it.script))
            .collect();
        let is_needed = |change: &mut FileChange| {
            let path = context.files.real_name(&change.path);
            change.after == FileState::Absent && used.iter().any(|script| script.starts_with(&path))
        };
        let needed: Vec<_> = plan.extract_if(.., is_needed).collect();
        if needed.is_empty() {
            return spared;
        }
        let files =
            needed.into_iter().filter(|change| !matches!(change.before, FileState::Folder { .. }));
        spared.extend(files.map(|change| change.path.into()));
    }
}

fn restored(
    files: &Files,
    record: &ChangeRecord,
    folder: &Path,
    now: &FileState,
) -> Result<FileState> {
    Ok(match &record.before {
        Fingerprint::Absent => FileState::Absent,
        Fingerprint::Folder { private } => FileState::Folder { private: *private },
        Fingerprint::Link { target } => FileState::Link(target.to_path()),
        Fingerprint::File { mode, .. } => {
            let bytes = match record
                .copy
                .as_ref()
                .filter(|_| !record.before.has_content_of(&Fingerprint::of(now)))
            {
                Some(copy) => files.bytes(&folder.join(copy.to_path()))?,
                None => now.bytes().map(Vec::from),
            };
            FileState::File { bytes: bytes.context("it has gone")?, mode: *mode }
        }
    })
}

/// With their old bases back, the files count as behind or edited, just as they did before.
fn close(context: &Context, mut entry: JournalEntry) -> Result<(), FileError> {
    if let Some((name, previous)) = entry.bases.take() {
        let path = journal_folder(context).join(name);
        let mut bases = Bases::read(&context.files, &path)?;
        for (relative, base) in previous {
            match base {
                Some(base) => bases.files.insert(relative, base),
                None => bases.files.remove(&relative),
            };
        }
        if !bases.tree.is_empty() {
            journal::store_json(&context.files, &path, &bases)?;
        }
    }
    entry.undone = true;
    entry.store(context)
}
