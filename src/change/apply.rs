//! The one applier. It records a change and saves what that replaces, and only then makes it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use super::journal::{self, ChangeRecord, Fingerprint, JournalEntry, StoredPath, WritingCommand};
use super::lagging::Lagging;
use crate::dotfiles::base::{Base, Bases, contents_folder, journal_folder, stored_content};
use crate::model::bytes::digest;
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::FileError;
use crate::model::path::{DocPath, folder_of, name_of};
use crate::system::context::Context;
use crate::system::write::{self, Outcome};

/// Under this, an entry's folder holds the copies of files outside the home, by their whole path.
const OUTSIDE: &str = "_outside";

/// Why a change was not made.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("{} was written meanwhile, and was left alone; run this again", .0.display())]
    Overtaken(PathBuf),
    #[error("{} was left alone, because an earlier change failed", .0.display())]
    Skipped(PathBuf),
    #[error(transparent)]
    File(#[from] FileError),
}

/// What both sides of a file now have in common.
pub struct NewBase {
    pub relative: PathBuf,
    pub content: Vec<u8>,
    /// The source's file, where it holds an edit of the home's that is not committed yet.
    pub uncommitted: Option<Vec<u8>>,
    /// What they had in common before that edit.
    pub earlier: Option<Vec<u8>>,
}

/// One run of a command that writes, and so one entry of the journal.
pub struct Transaction<'a> {
    context: &'a Context,
    entry: JournalEntry,
    copies: HashSet<PathBuf>,
    _only_writer: Option<File>,
}

impl<'a> Transaction<'a> {
    /// Waits for any other run, and clears what a killed one left. Plans are made after this.
    pub fn begin(context: &'a Context, command: WritingCommand) -> Result<Self, FileError> {
        let folder = journal_folder(context);
        write::create_private_folders(&context.files, &folder)?;
        let only_writer = write::lock(&context.files, &folder)?;
        let newest = journal::numbers(context)?
            .first()
            .and_then(|&number| JournalEntry::read(context, number).ok());
        let mut folders = BTreeSet::from([context.home.clone(), folder.join("entries"), folder]);
        for (entry, record) in
            newest.iter().flat_map(|entry| entry.records.iter().map(move |record| (entry, record)))
        {
            let copy =
                record.copy.as_ref().map(|copy| entry.saved_in(context).join(copy.to_path()));
            folders.extend(
                copy.into_iter()
                    .chain([record.path.to_path()])
                    .map(|path| folder_of(&path).to_owned()),
            );
        }
        folders.iter().for_each(|folder| write::sweep(&context.files, folder));
        Ok(Self {
            context,
            entry: JournalEntry::next(context, command)?,
            copies: HashSet::new(),
            _only_writer: only_writer,
        })
    }

    /// Makes the `changes` in order, with the folders that they need, and returns how each ended.
    /// After a failure nothing more is removed: it may be the old name of what was not created.
    pub fn apply(&mut self, changes: &[FileChange]) -> Vec<Result<(), Failure>> {
        let mut planned = HashSet::new();
        let mut steps = Vec::new();
        for change in changes {
            let is_lacking = |folder: &&Path| {
                !planned.contains(*folder) && !self.context.files.is_present(folder)
            };
            let lacking: Vec<_> = change.path.ancestors().skip(1).take_while(is_lacking).collect();
            for folder in lacking.into_iter().rev().filter(|_| change.after != FileState::Absent) {
                planned.insert(folder.to_owned());
                steps.push((FileChange::create(folder, FileState::FOLDER), false));
            }
            planned.insert(change.path.clone());
            steps.push((change.clone(), true));
        }
        let first = self.entry.records.len();
        if let Err(error) = self.record(steps.iter().map(|(change, _)| change)) {
            return changes.iter().map(|_| Err(error.clone().into())).collect();
        }
        let (mut results, mut has_failed) = (Vec::new(), false);
        let records = self.entry.records.split_off(first);
        for ((change, is_asked), record) in steps.iter().zip(records) {
            let result = match has_failed && change.after == FileState::Absent {
                true => Err(Failure::Skipped(change.path.clone())),
                false => self.make(change, &record),
            };
            // A folder that someone else has made or filled stands in nobody's way.
            let is_folder = [&change.before, &change.after]
                .iter()
                .all(|state| matches!(state, FileState::Absent | FileState::Folder { .. }));
            let result = match result {
                Ok(()) => {
                    self.entry.records.push(record);
                    Ok(())
                }
                Err(Failure::Overtaken(_)) if is_folder => Ok(()),
                failed => failed,
            };
            has_failed |= result.is_err();
            results.extend(is_asked.then_some(result));
        }
        results
    }

    /// Saves what the `changes` would replace, for a change that another program is about to make.
    pub fn save_only(&mut self, changes: &[FileChange]) -> Result<(), FileError> {
        self.record(changes.iter())?;
        changes
            .iter()
            .zip(&self.entry.records)
            .try_for_each(|(change, record)| self.save(change, record).map(drop))
    }

    fn record<'c>(
        &mut self,
        changes: impl Iterator<Item = &'c FileChange>,
    ) -> Result<(), FileError> {
        let (first, home) =
            (self.entry.records.len(), self.context.files.real_path(&self.context.home));
        for FileChange { path, before, after } in changes {
            let inside =
                path.strip_prefix(&self.context.home).or_else(|_| path.strip_prefix(&home));
            let mut copy = inside.map_or_else(
                |_| Path::new(OUTSIDE).join(path.strip_prefix("/").unwrap_or(path)),
                Path::to_owned,
            );
            let has_copy = matches!(before, FileState::File { .. } | FileState::Link(_));
            while has_copy && !self.copies.insert(copy.clone()) {
                copy.add_extension("again");
            }
            let leads_to = match after {
                FileState::Link(target) if has_copy => self
                    .context
                    .files
                    .bytes(&folder_of(path).join(target))
                    .ok()
                    .flatten()
                    .map(|it| digest(&it)),
                FileState::File { bytes, .. } if journal::is_settings(path) => {
                    self.store_content(bytes)?;
                    None
                }
                _ => None,
            };
            let (before, after) = (Fingerprint::of(before), Fingerprint::of(after));
            self.entry.records.push(ChangeRecord {
                path: StoredPath::of(path),
                before,
                after,
                copy: has_copy.then(|| StoredPath::of(&copy)),
                leads_to,
            });
        }
        if self.entry.records.len() == first {
            return Ok(());
        }
        self.entry.store(self.context).inspect_err(|_| self.entry.records.truncate(first))
    }

    fn save(
        &self,
        change: &FileChange,
        record: &ChangeRecord,
    ) -> Result<Option<PathBuf>, FileError> {
        let copy =
            record.copy.as_ref().map(|copy| self.entry.saved_in(self.context).join(copy.to_path()));
        copy.iter().try_for_each(|copy| write::save(&self.context.files, copy, &change.before))?;
        Ok(copy)
    }

    fn make(&self, change: &FileChange, record: &ChangeRecord) -> Result<(), Failure> {
        let copy = self.save(change, record)?;
        match write::apply(&self.context.files, change, copy.as_deref()) {
            Ok(Outcome::Done) => Ok(()),
            // Its copy stays: whoever wrote the file may have replaced text that is now only there.
            Ok(Outcome::Overtaken) => Err(Failure::Overtaken(change.path.clone())),
            Err(error) => {
                let _ = copy.iter().try_for_each(|copy| write::remove(&self.context.files, copy));
                Err(error.into())
            }
        }
    }

    /// Removes the folders below `top` that held only the `removed` paths.
    pub fn remove_emptied(&mut self, mut removed: BTreeSet<PathBuf>, top: &Path) {
        while !removed.is_empty() {
            let folders: BTreeSet<_> = removed.iter().map(|path| folder_of(path)).collect();
            let is_emptied = |folder: &&Path| {
                *folder != top
                    && folder.starts_with(top)
                    && self.context.files.paths_in(folder).is_ok_and(|entries| entries.is_empty())
            };
            let mut changes: Vec<_> = folders
                .into_iter()
                .filter(is_emptied)
                .filter_map(|folder| self.context.files.removal(folder).ok())
                .collect();
            changes.retain(|change| matches!(change.before, FileState::Folder { .. }));
            self.apply(&changes);
            removed = changes.into_iter().map(|change| change.path).collect();
        }
    }

    /// Returns the name under which it is stored.
    fn store_content(&self, content: &[u8]) -> Result<String, FileError> {
        let (folder, name) = (contents_folder(self.context), digest(content));
        if stored_content(self.context, &name).is_none() {
            write::create_private_folders(&self.context.files, &folder)?;
            write::cache(&self.context.files, &folder.join(&name), content)?;
        }
        Ok(name)
    }

    /// Sets the bases of `new`, and forgets those of the `gone` files.
    pub fn set_bases(
        &mut self,
        tree: &Path,
        commit: Option<String>,
        new: Vec<NewBase>,
        gone: &[PathBuf],
    ) -> Result<(), FileError> {
        let mut bases = Bases::of(self.context, tree)?;
        let mut previous = BTreeMap::new();
        let store = |content: Vec<u8>| self.store_content(&content);
        for NewBase { relative, content, uncommitted, earlier } in new {
            let Some(name) = relative.to_str() else { continue };
            let kept_in = match bases.files.get(name) {
                Some(old) if old.uncommitted.is_some() && uncommitted.is_none() => commit.clone(),
                old => old.and_then(|old| old.kept_in.clone()),
            };
            let base = Base {
                kept_in,
                digest: store(content)?,
                commit: commit.clone(),
                uncommitted: uncommitted.map(store).transpose()?,
                earlier: earlier.map(store).transpose()?,
            };
            bases.taken_back.remove(name);
            let old = bases.files.insert(name.to_owned(), base.clone());
            previous.extend(
                old.as_ref()
                    .is_none_or(|old| {
                        (&old.digest, &old.uncommitted) != (&base.digest, &base.uncommitted)
                    })
                    .then(|| (name.to_owned(), old)),
            );
        }
        previous.extend(
            gone.iter()
                .filter_map(|relative| bases.files.remove_entry(relative.to_str()?))
                .map(|(name, old)| (name, Some(old))),
        );
        let path = Bases::path(self.context);
        if !self.entry.records.is_empty() {
            self.entry.bases = Some((name_of(&path), previous));
            self.entry.store(self.context)?;
        }
        journal::store_json(&self.context.files, &path, &Bases { saved_for: None, ..bases })
    }

    /// Runs `work`. Once it has ended, its changes are no longer for `bob undo` to take back.
    pub fn for_good<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.entry.records.len();
        let result = work(self);
        self.entry.records.truncate(before);
        self.entry.bases = None;
        result
    }

    /// What `bob undo` is to record as lagging, if it takes this run back.
    pub fn note_merged(&mut self, from: Lagging) {
        self.entry.merged_from = from;
    }

    /// The files and links that it has changed so far.
    pub fn changed_paths(&self) -> BTreeSet<PathBuf> {
        let records = self.entry.records.iter();
        let of_files = records.filter(|record| !matches!(record.after, Fingerprint::Folder { .. }));
        of_files.map(|record| record.path.to_path()).collect()
    }

    /// Returns the folder that holds what was replaced, if anything was.
    pub fn finish(mut self) -> Option<DocPath> {
        self.entry.settings = Some(journal::settings_digest(self.context));
        let folder = self.entry.saved_in(self.context);
        for (path, _) in self.context.files.tree(&folder).unwrap_or_default().iter().rev() {
            let _ = write::remove_empty_folder(&self.context.files, path);
        }
        let is_saved = self.context.files.is_present(&folder);
        if self.entry.records.is_empty() && !is_saved {
            self.entry.forget(self.context);
        } else {
            // What was stored before the changes names them all, so undo works without this.
            let _ = self.entry.store(self.context);
        }
        let _ = journal::prune(self.context);
        is_saved.then(|| folder.into())
    }
}
