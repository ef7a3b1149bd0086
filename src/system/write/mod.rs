//! Atomic writes. Only `change` and `monitor` may use this module. Each makes `files` look at the
//! disk afresh, and so does taking the lock.

#![expect(clippy::disallowed_methods, reason = "this is the one writer")]

mod guarded;
mod staging;

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

pub use self::guarded::{Outcome, apply};
pub use self::staging::{Mode, sweep};
use crate::model::bytes::decode;
use crate::model::change::FileState;
use crate::model::file_error::{AtPath, FileError};
use crate::model::path::folder_of;
use crate::system::files::Files;

/// Puts `content` at `path` in one step. A link at `path` is replaced, not followed.
pub fn replace(
    files: &Files,
    path: &Path,
    content: impl Read,
    mode: Mode,
) -> Result<(), FileError> {
    let _changing = files.changing();
    create_folders(files, folder_of(path))?;
    sweep(files, folder_of(path));
    let staged = staging::file(path, content, mode).at(path)?;
    staged.persist(path).map_err(io::Error::from).at(path)
}

/// Adds `line` to a small file in one step, also where its last line was never ended.
pub fn append_line(files: &Files, path: &Path, line: &str) -> Result<(), FileError> {
    let _only_writer = lock(files, folder_of(path))?;
    let mode = files.state(path)?.mode().map_or(Mode::Ordinary, Mode::Exactly);
    let mut content = files.bytes(path)?.unwrap_or_default();
    if encoding_rs::Encoding::for_bom(&content).is_some() {
        content = decode(&content).into_bytes();
    }
    if content.last().is_some_and(|&last| last != b'\n') {
        content.push(b'\n');
    }
    content.extend([line.as_bytes(), b"\n"].concat());
    replace(files, path, content.as_slice(), mode)
}

/// Stores a copy that only this user can read, where there is none yet.
pub fn save(files: &Files, path: &Path, state: &FileState) -> Result<(), FileError> {
    let _changing = files.changing();
    create_private_folders(files, folder_of(path))?;
    match state {
        FileState::File { bytes, .. } => {
            let staged = staging::file(path, bytes.as_slice(), Mode::PRIVATE).at(path)?;
            staged.persist_noclobber(path).map_err(io::Error::from).at(path)
        }
        FileState::Link(target) => std::os::unix::fs::symlink(target, path).at(path),
        FileState::Absent | FileState::Folder { .. } => Ok(()),
    }
}

/// For a private file that does no harm when it is damaged, so that it need not wait for the disk.
pub fn cache(files: &Files, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let _changing = files.changing();
    let mut options = File::options();
    options.write(true).create(true).truncate(true).mode(0o600);
    options.open(path).and_then(|mut file| io::Write::write_all(&mut file, bytes)).at(path)
}

/// Waits for other writers in `folder`. The system releases the lock when the file is dropped or
/// the process dies. `None` on a file system without locks, where each write is still atomic.
pub fn lock(files: &Files, folder: &Path) -> Result<Option<File>, FileError> {
    let _changing = files.changing();
    fs::create_dir_all(folder).at(folder)?;
    let handle = File::open(folder).at(folder)?;
    Ok(handle.lock().is_ok().then_some(handle))
}

pub fn create_folders(files: &Files, folder: &Path) -> Result<(), FileError> {
    let _changing = files.changing();
    fs::create_dir_all(folder).at(folder)
}

/// Makes `folder` and those above it so that only this user can read them.
pub fn create_private_folders(files: &Files, folder: &Path) -> Result<(), FileError> {
    let _changing = files.changing();
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).at(folder)
}

/// Removes a file or a link.
pub fn remove(files: &Files, path: &Path) -> Result<(), FileError> {
    let _changing = files.changing();
    fs::remove_file(path).at(path)
}

/// Fails where the folder still holds something.
pub fn remove_empty_folder(files: &Files, folder: &Path) -> Result<(), FileError> {
    let _changing = files.changing();
    fs::remove_dir(folder).at(folder)
}

/// Only for a folder of this program's own.
pub fn remove_tree(files: &Files, folder: &Path) -> Result<(), FileError> {
    let _changing = files.changing();
    fs::remove_dir_all(folder).at(folder)
}

/// Only for a folder of this program's own. It fails where `to` holds anything.
pub fn rename_folder(files: &Files, from: &Path, to: &Path) -> Result<(), FileError> {
    let _changing = files.changing();
    fs::rename(from, to).at(to)
}

/// Opens a file that only this user can read, to read it and to add to its end.
pub fn open_log(files: &Files, path: &Path) -> Result<File, FileError> {
    let _changing = files.changing();
    create_folders(files, folder_of(path))?;
    File::options().read(true).append(true).create(true).mode(0o600).open(path).at(path)
}

/// Whether another writer holds the lock on `folder`.
pub fn is_locked(folder: &Path) -> bool {
    File::open(folder)
        .is_ok_and(|handle| matches!(handle.try_lock(), Err(fs::TryLockError::WouldBlock)))
}
