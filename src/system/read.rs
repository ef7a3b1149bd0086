//! Bounded reads. Only regular files are opened, so a FIFO or a device cannot hang a run.

use std::fmt;
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, OFlags};
use rustix::io::Errno;

use super::drafts;
use super::shared::{self, SharedFiles};
use crate::model::file_error::{AtPath, FileError, MAX_BYTES, Problem};
use crate::model::path::normalize_lexically;

/// "Nothing is there" is an answer, also at the end of a dead or looping link.
fn unless_absent<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>, FileError> {
    const ABSENT: [Errno; 4] = [Errno::NOENT, Errno::NOTDIR, Errno::LOOP, Errno::NAMETOOLONG];
    match result {
        Err(error) if Errno::from_io_error(&error).is_some_and(|code| ABSENT.contains(&code)) => {
            Ok(None)
        }
        other => other.map(Some).at(path),
    }
}

/// What `path` leads to, through any links.
pub fn metadata(path: &Path) -> Result<Option<Metadata>, FileError> {
    if shared::hides(path, SharedFiles::has) {
        return Ok(None);
    }
    unless_absent(fs::metadata(path), path)
}

/// What has the name `path`. A link is not followed.
pub fn own_metadata(path: &Path) -> Result<Option<Metadata>, FileError> {
    if shared::hides(path, SharedFiles::has_name) {
        return Ok(None);
    }
    unless_absent(fs::symlink_metadata(path), path)
}

/// Whether anything has this name, a dead link included.
pub fn is_present(path: &Path) -> bool {
    matches!(own_metadata(path), Ok(Some(_)))
}

pub fn is_dead_link(path: &Path) -> bool {
    path.is_symlink() && matches!(metadata(path), Ok(None))
}

pub fn is_executable(path: &Path) -> bool {
    // The disk is asked directly: programs are found also where only a repository's files are read.
    let is_file = || fs::metadata(path).is_ok_and(|found| found.is_file());
    drafts::look_at(path, |draft| draft.mode & 0o100 != 0)
        .or_else(|| shared::is_executable(path))
        .unwrap_or_else(|| rustix::fs::access(path, Access::EXEC_OK).is_ok() && is_file())
}

pub fn is_same_inode(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

/// Whether both paths lead to one file or folder.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((fs::metadata(a), fs::metadata(b)), (Ok(a), Ok(b)) if is_same_inode(&a, &b))
}

/// `path` with every link resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    match (fs::canonicalize(path), path.parent(), path.components().next_back()) {
        (Ok(resolved), ..) => resolved,
        (Err(_), Some(folder), Some(last)) => normalize_lexically(&real_path(folder).join(last)),
        _ => path.to_owned(),
    }
}

/// Opens the file that `metadata` describes.
pub fn open(path: &Path, metadata: &Metadata) -> Result<File, FileError> {
    if !metadata.is_file() {
        return Err(FileError::new(path, Problem::NotRegular));
    }
    // Non-blocking, in case a FIFO took the file's place since it was looked at.
    File::options()
        .read(true)
        .custom_flags(OFlags::NONBLOCK.bits().cast_signed())
        .open(path)
        .at(path)
}

/// At most the first `most` bytes of a file.
pub fn head(path: &Path, most: usize) -> Result<Option<Vec<u8>>, FileError> {
    metadata(path)?.map(|metadata| take(path, &metadata, most)).transpose()
}

/// A whole file.
pub fn bytes(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    let Some(metadata) = metadata(path)? else { return Ok(None) };
    if metadata.len() > MAX_BYTES as u64 {
        return Err(FileError::new(path, Problem::TooLarge));
    }
    take(path, &metadata, MAX_BYTES).map(Some)
}

fn take(path: &Path, metadata: &Metadata, most: usize) -> Result<Vec<u8>, FileError> {
    if let Some(bytes) =
        drafts::look_at(path, |draft| draft.bytes.iter().take(most).copied().collect())
    {
        return Ok(bytes);
    }
    let size = usize::try_from(metadata.len()).map_or(most, |size| size.min(most));
    let mut bytes = Vec::with_capacity(size);
    // Stopping at the known size saves the read that would only find the end.
    open(path, metadata)?.take(size as u64).read_to_end(&mut bytes).at(path)?;
    Ok(bytes)
}

/// A whole file as text, without its byte-order mark.
pub fn text(path: &Path) -> Result<Option<String>, FileError> {
    Ok(bytes(path)?.map(|bytes| crate::model::text::decode(&bytes)))
}

/// A folder's entries by name; none where there is no such folder.
pub fn entries(folder: &Path) -> Result<Vec<DirEntry>, FileError> {
    let mut entries = unsorted_entries(folder)?;
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

pub fn unsorted_entries(folder: &Path) -> Result<Vec<DirEntry>, FileError> {
    if shared::hides(folder, SharedFiles::has) {
        return Ok(Vec::new());
    }
    let Some(listing) = unless_absent(fs::read_dir(folder), folder)? else { return Ok(Vec::new()) };
    let mut entries: Vec<_> = listing.collect::<io::Result<_>>().at(folder)?;
    if shared::are_alone() {
        entries.retain(|entry| !shared::hides(&entry.path(), SharedFiles::has_name));
    }
    Ok(entries)
}
