//! Atomic writes. Only `converge` and `monitor` may use this module.

#![expect(clippy::disallowed_methods, reason = "this is the one writer")]

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use super::read::{self, AtPath, FileError};
use crate::model::path::{UNFINISHED_PREFIX, folder_of};

/// Permission bits for a new file.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// What the umask leaves of read and write for all.
    Ordinary,
    Exactly(u32),
}

/// Puts `content` at `path` in one step. A link at `path` is replaced, not followed.
pub fn replace(path: &Path, content: impl Read, mode: Mode) -> Result<(), FileError> {
    let staged = stage(path, content, mode).at(path)?;
    staged.persist(path).map(drop).map_err(io::Error::from).at(path)
}

/// Like `replace`, but fails where `path` is taken.
pub fn create(path: &Path, content: impl Read, mode: Mode) -> Result<(), FileError> {
    let staged = stage(path, content, mode).at(path)?;
    staged.persist_noclobber(path).map(drop).map_err(io::Error::from).at(path)
}

/// Adds `line` to a small file in one step, also where its last line was never ended.
pub fn append_line(path: &Path, line: &str) -> Result<(), FileError> {
    let _only_writer = lock(folder_of(path))?;
    let mut content = read::bytes(path)?.unwrap_or_default();
    if encoding_rs::Encoding::for_bom(&content).is_some() {
        content = read::decode(content).into_bytes();
    }
    if content.last().is_some_and(|&last| last != b'\n') {
        content.push(b'\n');
    }
    content.extend([line.as_bytes(), b"\n"].concat());
    replace(path, content.as_slice(), mode_of(path).map_or(Mode::Ordinary, Mode::Exactly))
}

fn stage(path: &Path, mut content: impl Read, mode: Mode) -> io::Result<NamedTempFile> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    let while_writing = match mode {
        Mode::Ordinary => 0o666,
        Mode::Exactly(_) => 0o600,
    };
    let mut builder = Builder::new();
    builder.prefix(UNFINISHED_PREFIX).permissions(Permissions::from_mode(while_writing));
    let mut staged = builder.tempfile_in(folder)?;
    io::copy(&mut content, staged.as_file_mut())?;
    if let Mode::Exactly(bits) = mode {
        staged.as_file().set_permissions(Permissions::from_mode(bits))?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}

/// Makes `link` lead to `target` in one step. Only another link is ever replaced.
pub fn link(link: &Path, target: &Path) -> Result<(), FileError> {
    let folder = folder_of(link);
    fs::create_dir_all(folder).at(folder)?;
    if !link.is_symlink() {
        return symlink(target, link).at(link);
    }
    let staged =
        Builder::new().prefix(UNFINISHED_PREFIX).make_in(folder, |path| symlink(target, path));
    staged.and_then(|staged| Ok(staged.persist(link)?)).at(link)
}

/// The permission bits of the file that `path` leads to.
pub fn mode_of(path: &Path) -> Option<u32> {
    Some(fs::metadata(path).ok()?.permissions().mode() & 0o777)
}

/// `bits` with execute granted to whoever may read.
pub fn with_execute(bits: u32) -> u32 {
    bits | 0o100 | ((bits & 0o044) >> 2)
}

pub fn make_executable(path: &Path) -> Result<(), FileError> {
    let bits = fs::metadata(path).at(path)?.permissions().mode() & 0o777;
    fs::set_permissions(path, Permissions::from_mode(with_execute(bits))).at(path)
}

/// Waits for other writers in `folder`. The system releases the lock when the file is dropped or
/// the process dies. `None` on a file system without locks, where each write is still atomic.
pub fn lock(folder: &Path) -> Result<Option<File>, FileError> {
    fs::create_dir_all(folder).at(folder)?;
    let handle = File::open(folder).at(folder)?;
    Ok(handle.lock().is_ok().then_some(handle))
}

pub fn create_folders(folder: &Path) -> Result<(), FileError> {
    fs::create_dir_all(folder).at(folder)
}

/// Makes `folder` and those above it so that only this user can read them.
pub fn create_private_folders(folder: &Path) -> Result<(), FileError> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).at(folder)
}

/// Removes a file or a link.
pub fn remove(path: &Path) -> Result<(), FileError> {
    fs::remove_file(path).at(path)
}

/// Fails where the folder still holds something.
pub fn remove_empty_folder(folder: &Path) -> Result<(), FileError> {
    fs::remove_dir(folder).at(folder)
}

/// Opens a file that only this user can read, to read it and to add to its end.
pub fn open_log(path: &Path) -> Result<File, FileError> {
    create_folders(folder_of(path))?;
    File::options().read(true).append(true).create(true).mode(0o600).open(path).at(path)
}
