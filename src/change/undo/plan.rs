//! What takes one run back, given what has become of its files since.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::change::journal::{
    ChangeRecord, Fingerprint, JournalEntry, WritingCommand, is_settings, settings_digest,
};
use crate::diagnose::proof::{Proof, chosen, sift};
use crate::dotfiles::base::stored_content;
use crate::dotfiles::merge;
use crate::model::bytes::digest;
use crate::model::change::{FileChange, FileState};
use crate::model::path::DocPath;
use crate::model::redacted::Redacted;
use crate::project::Machine;
use crate::system::context::Context;
use crate::system::files::Files;

#[derive(Default)]
pub struct UndoPlan {
    pub changes: Vec<FileChange>,
    /// Files that keep a later edit, and with it some or all of what the run did.
    pub edited: Vec<DocPath>,
    /// Files that stay as they are, each with the harm that going back would do.
    pub needed: Vec<(DocPath, Redacted)>,
    /// What stops working, as it did not work before the run.
    pub breaks: Vec<Redacted>,
}

pub fn plan(context: &Context, entry: &JournalEntry) -> Result<UndoPlan> {
    let (mut plan, mut planned) = (UndoPlan::default(), HashMap::new());
    let mut is_as_left =
        entry.settings.as_ref().is_none_or(|then| *then == settings_digest(context));
    // A run that was killed has records of changes that it never made.
    let first: HashMap<_, _> =
        entry.records.iter().rev().map(|record| (record.path.to_path(), &record.before)).collect();
    let (mut behind_links, mut unreadable) = (HashSet::new(), Vec::new());
    for record in entry.records.iter().rev() {
        let path = record.path.to_path();
        let state = planned.remove(&path).map_or_else(|| context.files.state(&path), Ok)?;
        let now = Fingerprint::of(&state);
        let was_removed_by_script =
            entry.command == WritingCommand::SaveOnly && now == Fingerprint::Absent;
        let before = || {
            restored(&context.files, record, &entry.saved_in(context), &state)
                .with_context(|| format!("the saved copy of {} cannot be read", path.display()))
        };
        if now == record.before || first.get(&path) == Some(&&now) {
            planned.insert(path, state);
        } else if is_edited_through_link(context, entry, record) {
            behind_links.insert(context.files.real_path(&path));
            plan.edited.push(path.into());
        } else if now.has_content_of(&record.after) || was_removed_by_script {
            let after = before()?;
            planned.insert(path.clone(), after.clone());
            plan.changes.push(FileChange { path, before: state, after });
        } else if [&record.before, &record.after]
            .iter()
            .all(|it| !matches!(it, Fingerprint::Folder { .. }))
        {
            is_as_left = false;
            let is_merged = is_settings(&path) && !behind_links.contains(&path);
            let merged =
                is_merged.then(|| reverted(context, record, &state, &before().ok()?)).flatten();
            // Settings that do not parse may well still have the hooks that the run gave them.
            if let Some(written) =
                written(context, record).filter(|_| is_merged && merged.is_none())
            {
                unreadable.push(FileChange::create(&path, state.with_bytes(written)));
            }
            if !matches!(merged, Some((_, true))) {
                plan.edited.push(path.as_path().into());
            }
            if let Some((bytes, _)) = merged {
                let change = FileChange { path, after: state.with_bytes(bytes), before: state };
                plan.changes.extend((!change.is_idle()).then_some(change));
            }
        }
    }
    plan.edited.sort();
    plan.edited.dedup();
    plan.prove(&Machine::new(&context.after(&unreadable)), is_as_left && behind_links.is_empty());
    Ok(plan)
}

impl UndoPlan {
    /// Where all `is_as_left` by the run, every byte goes back, whatever that breaks.
    fn prove(&mut self, machine: &Machine<'_>, is_as_left: bool) {
        let proof = Proof::for_plan(machine, &self.changes);
        if is_as_left {
            self.breaks = proof
                .harms_of(&self.changes)
                .into_iter()
                .filter(|harm| !harm.is_removal)
                .map(|harm| harm.statement)
                .collect();
            return;
        }
        let harms = sift(self.changes.len(), |made| proof.harms_of(chosen(&self.changes, made)));
        let mut staying: Vec<PathBuf> = Vec::new();
        for (change, harm) in std::mem::take(&mut self.changes).into_iter().zip(harms) {
            match harm {
                Some(harm) if !matches!(change.before, FileState::Folder { .. }) => {
                    self.needed.push((change.path.as_path().into(), harm.as_consequence()));
                    staying.push(change.path);
                }
                None if !staying.iter().any(|path| path.starts_with(&change.path)) => {
                    self.changes.push(change)
                }
                _ => {}
            }
        }
    }
}

/// A link took a file's place, and what it leads to has changed since. The file would hide that edit.
fn is_edited_through_link(context: &Context, entry: &JournalEntry, record: &ChangeRecord) -> bool {
    let path = record.path.to_path();
    if !matches!(
        (&record.before, &record.after),
        (Fingerprint::File { .. }, Fingerprint::Link { .. })
    ) || !context.files.is_link(&path)
    {
        return false;
    }
    let target = context.files.real_path(&path);
    let written = || {
        entry.records.iter().rev().find_map(|other| match &other.after {
            Fingerprint::File { digest, .. } if other.path.to_path() == target => Some(digest),
            _ => None,
        })
    };
    let now = context.files.bytes(&target).ok().flatten().map(|bytes| digest(&bytes));
    record.leads_to.as_ref().or_else(written).zip(now).is_some_and(|(then, now)| *then != now)
}

/// What the run wrote, where the journal has that.
fn written(context: &Context, record: &ChangeRecord) -> Option<Vec<u8>> {
    let Fingerprint::File { digest, .. } = &record.after else { return None };
    stored_content(context, digest)
}

fn reverted(
    context: &Context,
    record: &ChangeRecord,
    now: &FileState,
    before: &FileState,
) -> Option<(Vec<u8>, bool)> {
    let before = if *before == FileState::Absent { b"{}" } else { before.bytes()? };
    merge::reverted(now.bytes()?, &written(context, record)?, before)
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
