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
use crate::diagnostic::{Diagnostic, Location, Remedy, Rule};
use crate::model::path::by_spelling;

/// The most that is read of one file or of one child's output.
pub const MAX_BYTES: usize = 64 * 1024 * 1024;
/// The deepest nesting that is parsed.
pub const MAX_DEPTH: usize = 128;
/// The most values in a JSON text that is held as a tree, where each can take a thousand bytes.
pub const MAX_VALUES: usize = 1_000_000;

/// Why a file gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(String),
    #[error("not a regular file")]
    NotRegular,
    #[error("larger than the limit of 64 MiB")]
    TooLarge,
    #[error("nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("holds more than the limit of {MAX_VALUES} values")]
    TooManyValues,
    #[error("longer than the limit of {0} lines")]
    TooManyLines(usize),
    /// It was read, and what it says is wrong.
    #[error("{0}")]
    Malformed(String),
}

/// A problem and its place: `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct FileError {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub problem: Problem,
}

impl FileError {
    pub fn new(path: &Path, problem: Problem) -> Self {
        Self { path: path.to_owned(), line: None, column: None, problem }
    }

    pub fn io(path: &Path, error: &io::Error) -> Self {
        let text = error.to_string();
        let cause = text.split(" (os error").next().unwrap_or_default();
        Self::new(path, Problem::Io(cause.to_lowercase()))
    }

    pub fn malformed(path: &Path, line: Option<usize>, cause: impl Into<String>) -> Self {
        Self { line, ..Self::new(path, Problem::Malformed(cause.into())) }
    }

    pub fn is_malformed(&self) -> bool {
        matches!(self.problem, Problem::Malformed(_))
    }

    /// This error as a problem that a person has to mend.
    pub fn diagnostic(&self, rule: &'static Rule) -> Diagnostic {
        let remedy = match self.problem {
            Problem::Malformed(_) => Remedy::edit(&self.path, self.line.unwrap_or(1)),
            _ => Remedy::inspect(&self.path),
        };
        let mut diagnostic = rule.says(self.problem.to_string()).with_remedy(remedy);
        diagnostic.location = Some(Location {
            line: self.line,
            column: self.column,
            ..Location::of_file(&self.path)
        });
        diagnostic
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        for number in [self.line, self.column].into_iter().flatten() {
            write!(f, ":{number}")?;
        }
        write!(f, ": {}", self.problem)
    }
}

/// Names the file in an I/O error.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T, FileError>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, FileError> {
        self.map_err(|error| FileError::io(path, &error))
    }
}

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

pub fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

/// Whether both paths lead to one file or folder.
pub fn lead_to_same(a: &Path, b: &Path) -> bool {
    matches!((fs::metadata(a), fs::metadata(b)), (Ok(a), Ok(b)) if is_same_file(&a, &b))
}

/// `path` with every link resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    match (fs::canonicalize(path), path.parent(), path.components().next_back()) {
        (Ok(resolved), ..) => resolved,
        (Err(_), Some(folder), Some(last)) => by_spelling(&real_path(folder).join(last)),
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
    Ok(bytes(path)?.map(decode))
}

/// Text as editors save it: UTF-8, or UTF-16 with its mark. A bad byte spoils only itself.
pub fn decode(bytes: Vec<u8>) -> String {
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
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

/// The line and column, from 1, of the byte at `offset`.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
}
