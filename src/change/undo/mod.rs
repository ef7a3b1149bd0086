//! `bob undo`: takes back the newest entry of the journal.

mod plan;

use std::path::Path;

use anyhow::Result;
use anyhow::anyhow;
use schemars::JsonSchema;
use serde::Serialize;

use super::apply::Transaction;
use super::journal::{self, ChangeRecord, Fingerprint, JournalEntry, WritingCommand};
use super::lagging;
use super::report::Changes;
use super::sync::count_what_is_committed;
use crate::dotfiles::base::{Bases, journal_folder};
use crate::model::file_error::FileError;
use crate::model::path::DocPath;
use crate::model::redacted::Redacted;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::system::context::Context;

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
    /// Files that stay as they are, because a hook would break.
    pub needed: Vec<Needed>,
    /// What stops working, as it did not work before that run.
    pub breaks: Vec<Redacted>,
    #[serde(flatten)]
    pub changes: Changes,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Needed {
    pub path: DocPath,
    pub reason: Redacted,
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
    let entry = open_entries(context)?.next().transpose().map_err(|error| {
        anyhow!("{error}\nThe newest run cannot be taken back. Remove that file to go on to the run before it.")
    })?;
    let mut changes = Changes::new(dry_run);
    let plan = entry.as_ref().map(|entry| plan::plan(context, entry));
    let plan::UndoPlan { changes: plan, edited, needed, breaks } =
        plan.transpose()?.unwrap_or_default();
    if let Some(entry) = &entry {
        let is_whole = changes.make(transaction.as_mut(), &plan).into_iter().all(|is_made| is_made);
        if is_whole && transaction.is_some() {
            let mut entry = entry.clone();
            let is_left_alone = |path: &Path| {
                edited.iter().chain(needed.iter().map(|(path, _)| path)).any(|it| **it == *path)
                    && plan.iter().all(|change| change.path != path)
            };
            // Such a file still descends from what the run gave it.
            entry.merged_from.retain(|path, _| !is_left_alone(path));
            if let Some((_, bases)) = &mut entry.bases {
                bases.retain(|relative, _| !is_left_alone(&context.home.join(relative)));
            }
            if !entry.merged_from.is_empty() {
                // Where the source has gone or moved since, the older base is all there is.
                let _ = count_what_is_committed(context, &mut entry.merged_from);
            }
            close(context, entry).unwrap_or_else(|error| changes.fail(error));
        }
    }
    changes.saved_in = transaction.and_then(Transaction::finish);
    Ok(Undoing {
        schema: SCHEMA,
        generated_at: context.now,
        verdict: changes.verdict(!edited.is_empty() || !needed.is_empty()),
        entry: entry.map(|entry| PastRun::of(context, &entry)),
        edited,
        needed: needed.into_iter().map(|(path, reason)| Needed { path, reason }).collect(),
        breaks,
        changes,
    })
}

/// With their old bases back, the files count as behind or edited, just as they did before.
fn close(context: &Context, mut entry: JournalEntry) -> Result<(), FileError> {
    if let Some((name, previous)) = entry.bases.take() {
        let path = journal_folder(context).join(name);
        let mut bases = Bases::read(&context.files, &path)?;
        for (relative, base) in previous {
            if base.is_none() && entry.command == WritingCommand::Keep {
                bases.taken_back.insert(relative.clone());
            }
            match base {
                Some(base) => bases.files.insert(relative, base),
                None => bases.files.remove(&relative),
            };
        }
        if !bases.tree.is_empty() {
            journal::store_json(&context.files, &path, &bases)?;
        }
    }
    let mut lagging = lagging::read(context)?;
    lagging.append(&mut entry.merged_from);
    lagging::store(context, &lagging)?;
    entry.undone = true;
    entry.store(context)
}
