//! A change that is made only while its path still holds what was planned for.
//!
//! Looking and then renaming would leave a moment in which an editor's save is lost. So the two
//! files swap places, and it is the displaced one that is looked at.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;
use tempfile::TempPath;

use super::staging::{self, Mode};
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::{AtPath, FileError};
use crate::system::files::Files;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// Someone else changed the path, and it was left to them.
    Overtaken,
}

/// `saved` is where a copy of `change.before` has been put.
pub fn apply(
    files: &Files,
    change: &FileChange,
    saved: Option<&Path>,
) -> Result<Outcome, FileError> {
    let _changing = files.changing();
    let FileChange { path, before, after } = change;
    if Files::live().state(path)? != *before {
        return Ok(Outcome::Overtaken);
    }
    let result = match (before, after) {
        (FileState::Absent, _) => create(path, after),
        (FileState::Folder { .. }, _) => fs::remove_dir(path).and_then(|()| create(path, after)),
        (FileState::File { bytes: old, .. }, FileState::File { bytes, mode }) if old == bytes => {
            fs::set_permissions(path, Permissions::from_mode(*mode)).map(|()| Outcome::Done)
        }
        (_, FileState::Absent) => remove(change, saved),
        (_, FileState::Folder { .. }) => remove(change, saved).and_then(|_| create(path, after)),
        _ => replace(change, saved),
    };
    match result.as_ref().map_err(io::Error::kind) {
        Err(ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty) => Ok(Outcome::Overtaken),
        _ => result.at(path),
    }
}

fn create(path: &Path, state: &FileState) -> io::Result<Outcome> {
    match state {
        FileState::Absent => {}
        FileState::Folder { private } => {
            fs::DirBuilder::new().mode(if *private { 0o700 } else { 0o777 }).create(path)?
        }
        FileState::Link(target) => symlink(target, path)?,
        FileState::File { .. } => stage(path, state)?.persist_noclobber(path)?,
    }
    Ok(Outcome::Done)
}

fn stage(path: &Path, state: &FileState) -> io::Result<TempPath> {
    match state {
        FileState::File { bytes, mode } => {
            staging::file(path, bytes.as_slice(), Mode::Exactly(*mode))
        }
        FileState::Link(target) => staging::link(path, target),
        FileState::Absent | FileState::Folder { .. } => staging::name(path),
    }
}

fn holds(path: &Path, state: &FileState) -> bool {
    Files::live().state(path).is_ok_and(|found| found == *state)
}

fn replace(change: &FileChange, saved: Option<&Path>) -> io::Result<Outcome> {
    let FileChange { path, before, after } = change;
    let staged = stage(path, after)?;
    let swap = || renameat_with(CWD, &*staged, CWD, path, RenameFlags::EXCHANGE);
    // Writing took time, and this look keeps the swap back a rare event.
    if !holds(path, before) {
        return Ok(Outcome::Overtaken);
    }
    match swap() {
        Ok(()) if holds(&staged, before) => {
            retire(&staged, saved);
            Ok(Outcome::Done)
        }
        Ok(()) => {
            let _ = swap();
            if !holds(&staged, after) {
                rescue(staged, saved)?;
            }
            Ok(Outcome::Overtaken)
        }
        Err(Errno::NOENT) => Ok(Outcome::Overtaken),
        // Network and FUSE file systems cannot swap.
        Err(_) => Ok(staged.persist(path).map(|()| Outcome::Done)?),
    }
}

fn remove(change: &FileChange, saved: Option<&Path>) -> io::Result<Outcome> {
    let aside = staging::name(&change.path)?;
    fs::rename(&change.path, &aside)?;
    if holds(&aside, &change.before) {
        retire(&aside, saved);
        return Ok(Outcome::Done);
    }
    if let Err(taken) = aside.persist_noclobber(&change.path) {
        rescue(taken.path, saved)?;
    }
    Ok(Outcome::Overtaken)
}

/// The displaced file takes its copy's place: an editor that has it open may still write to it.
fn retire(displaced: &Path, saved: Option<&Path>) {
    let is_only_name = |found: fs::Metadata| found.is_file() && found.nlink() == 1;
    if let Some(saved) = saved.filter(|_| displaced.symlink_metadata().is_ok_and(is_only_name)) {
        // Across disks the copy has to do.
        let _ = fs::set_permissions(displaced, Permissions::from_mode(0o600))
            .and_then(|()| fs::rename(displaced, saved));
    }
}

/// Of two saves that both came during the swap, the one that lost its place goes beside the copy.
fn rescue(mut displaced: TempPath, saved: Option<&Path>) -> io::Result<()> {
    displaced.disable_cleanup(true);
    let Some(beside) = saved.map(|saved| saved.with_added_extension("meanwhile")) else {
        return Ok(());
    };
    fs::rename(&displaced, &beside)
        .or_else(|_| fs::copy(&displaced, &beside).and_then(|_| fs::remove_file(&displaced)))
}
