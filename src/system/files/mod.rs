//! The one view of the files: the disk, the disk as a plan would leave it, a repository as every
//! clone has it, or files in memory. Only regular files are opened, so a FIFO cannot hang a run.

mod disk;
mod git_tree;
#[cfg(test)]
mod memory;
mod overlay;
mod presence;
mod resolve;
mod store;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::Access;
use rustix::io::Errno;

use self::disk::Disk;
pub use self::git_tree::{GitKind, GitTree};
use self::overlay::Overlay;
pub use self::presence::Presence;
use self::resolve::{LastLink, Resolver};
pub use self::store::{Entry, FileKind, Metadata, Recorded};
use self::store::{Reading, Store};
use crate::model::bytes::decode_owned;
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::{AtPath, FileError, Problem};
use crate::model::path::{folder_of, normalize_lexically, split_last};
use crate::syntax::json::{JsonFile, JsonType};

/// "Nothing is there" is an answer, also at the end of a dead or looping link.
const ABSENT: [Errno; 4] = [Errno::NOENT, Errno::NOTDIR, Errno::LOOP, Errno::NAMETOOLONG];

/// A clone is the same view, and shares what it has learnt.
#[derive(Clone)]
pub struct Files {
    store: Arc<dyn Store>,
    resolver: Arc<Resolver>,
}

/// One path that a walk has come to.
pub struct Visited<'a> {
    pub path: &'a Path,
    /// A link is not followed for this.
    pub kind: FileKind,
    /// 0 for the path that the walk started at.
    pub depth: usize,
}

pub struct Changing<'a>(&'a Files);

impl Drop for Changing<'_> {
    fn drop(&mut self) {
        self.0.forget();
    }
}

impl Files {
    fn new(store: Arc<dyn Store>) -> Self {
        Self { store, resolver: Arc::default() }
    }

    /// The disk, as each path was when it was first asked about.
    pub fn disk() -> Self {
        Self::new(Arc::new(Disk::remembering()))
    }

    /// The disk, for what is being written or is too large to remember.
    pub fn live() -> Self {
        Self::new(Arc::new(Disk::forgetful()))
    }

    /// Nothing but these, and the folders above them. A later state of one path wins.
    #[cfg(test)]
    pub fn in_memory(states: impl IntoIterator<Item = (PathBuf, FileState)>) -> Self {
        Self::new(Arc::new(Overlay::new(Arc::new(memory::Empty), states.into_iter())))
    }

    /// These files as the `changes` would leave them.
    pub fn after<'a>(&self, changes: impl IntoIterator<Item = &'a FileChange>) -> Self {
        let states =
            changes.into_iter().map(|change| (self.real_name(&change.path), change.after.clone()));
        Self::new(Arc::new(Overlay::new(Arc::clone(&self.store), states)))
    }

    /// For files that no plan changes: what is read of the disk is neither remembered nor `recorded`.
    pub fn unwatched(&self) -> Self {
        if self.store.is_on_disk() { Self::live() } else { self.clone() }
    }

    /// Looks at the disk afresh from now on.
    pub fn forget(&self) {
        self.store.forget();
        self.resolver.forget();
    }

    /// For as long as the disk is being changed. Nothing that was learnt before outlasts the guard.
    pub fn changing(&self) -> Changing<'_> {
        Changing(self)
    }

    /// The files and links that only a plan holds, by real path.
    pub fn planned(&self) -> Vec<PathBuf> {
        self.store.planned()
    }

    /// Each path of the disk that an answer has depended on.
    pub fn recorded(&self) -> Vec<Recorded> {
        self.store.recorded()
    }

    fn resolve(
        &self,
        path: &Path,
        last: LastLink,
    ) -> Result<Option<(PathBuf, FileKind)>, FileError> {
        unless_absent(self.resolver.resolve(&*self.store, path, last), path)
    }

    fn metadata_of(&self, path: &Path, last: LastLink) -> Result<Option<Metadata>, FileError> {
        let Some((real, _)) = self.resolve(path, last)? else { return Ok(None) };
        unless_absent(self.store.metadata(&real), path)
    }

    /// What `path` leads to, through any links.
    pub fn metadata(&self, path: &Path) -> Result<Option<Metadata>, FileError> {
        self.metadata_of(path, LastLink::Followed)
    }

    /// What has the name `path`. A link is not followed.
    pub fn own_metadata(&self, path: &Path) -> Result<Option<Metadata>, FileError> {
        self.metadata_of(path, LastLink::Kept)
    }

    /// The same, where only its kind matters. That often takes no system call.
    pub fn own_kind(&self, path: &Path) -> Result<Option<FileKind>, FileError> {
        Ok(self.resolve(path, LastLink::Kept)?.map(|(_, kind)| kind))
    }

    /// Where a "no" would skip a check, ask `may_be_…`: the read that follows then names the error.
    pub fn presence(&self, path: impl AsRef<Path>) -> Presence {
        match self.resolve(path.as_ref(), LastLink::Followed) {
            Ok(None) => Presence::Absent,
            Ok(Some((_, FileKind::File))) => Presence::File,
            Ok(Some((_, FileKind::Folder))) => Presence::Folder,
            Ok(Some(_)) => Presence::Other,
            Err(_) => Presence::Unknown,
        }
    }

    /// Whether anything has this name, a dead link included.
    pub fn is_present(&self, path: &Path) -> bool {
        matches!(self.own_kind(path), Ok(Some(_)))
    }

    pub fn is_link(&self, path: &Path) -> bool {
        matches!(self.own_kind(path), Ok(Some(FileKind::Link)))
    }

    pub fn is_dead_link(&self, path: &Path) -> bool {
        self.is_link(path) && self.presence(path).is_surely_absent()
    }

    /// The topmost folder above `path` that does not exist.
    pub fn absent_folder_above(&self, path: &Path) -> Option<PathBuf> {
        let above = folder_of(path).ancestors();
        above
            .take_while(|folder| self.presence(folder).is_surely_absent())
            .last()
            .map(Path::to_owned)
    }

    /// What the link at `path` says; `None` for anything else.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match self.resolve(path, LastLink::Kept) {
            Ok(Some((real, FileKind::Link))) => self.store.link_target(&real).ok(),
            _ => None,
        }
    }

    /// Whether this user may do `access` to what `path` leads to.
    pub fn access(&self, path: &Path, access: Access) -> Result<(), Errno> {
        let (real, _) = self.resolver.resolve(&*self.store, path, LastLink::Followed)?;
        self.store.access(&real, access)
    }

    pub fn is_executable(&self, path: &Path) -> bool {
        match self.resolve(path, LastLink::Followed) {
            Ok(Some((real, FileKind::File))) => self.store.access(&real, Access::EXEC_OK).is_ok(),
            _ => false,
        }
    }

    /// Whether both paths lead to one file or folder.
    pub fn is_same_file(&self, a: &Path, b: &Path) -> bool {
        let Ok(Some(a)) = self.metadata(a) else { return false };
        matches!(self.metadata(b), Ok(Some(b)) if a.is_same_inode(&b))
    }

    /// `path` with every link resolved, as far as it exists.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        for existing in path.ancestors() {
            let Ok(Some((real, _))) = self.resolve(existing, LastLink::Followed) else { continue };
            let real = disk::in_stored_case(real);
            return match path.strip_prefix(existing) {
                Ok(rest) if existing != path => normalize_lexically(&real.join(rest)),
                _ => real,
            };
        }
        path.to_owned()
    }

    /// `path` in its real folder. A link at its end is not followed.
    pub fn real_name(&self, path: &Path) -> PathBuf {
        self.real_path(folder_of(path)).join(split_last(path).1)
    }

    /// The real path of the regular file at `path`.
    fn regular_file(&self, path: &Path) -> Result<Option<PathBuf>, FileError> {
        match self.resolve(path, LastLink::Followed)? {
            None => Ok(None),
            Some((real, FileKind::File)) => Ok(Some(real)),
            Some(_) => Err(FileError::new(path, Problem::NotRegular)),
        }
    }

    fn read(&self, path: &Path, reading: Reading) -> Result<Option<Arc<Vec<u8>>>, FileError> {
        let Some(real) = self.regular_file(path)? else { return Ok(None) };
        match self.store.read(&real, reading) {
            Err(Errno::FBIG) => Err(FileError::new(path, Problem::TooLarge)),
            content => unless_absent(content, path),
        }
    }

    /// A whole file.
    pub fn bytes(&self, path: &Path) -> Result<Option<Vec<u8>>, FileError> {
        Ok(self.read(path, Reading::Whole)?.map(Arc::unwrap_or_clone))
    }

    /// A whole file that is one of many, of which only the first are kept in memory.
    pub fn bytes_once(&self, path: &Path) -> Result<Option<Arc<Vec<u8>>>, FileError> {
        self.read(path, Reading::Once)
    }

    /// At most the first `most` bytes of a file.
    pub fn head(&self, path: &Path, most: usize) -> Result<Option<Vec<u8>>, FileError> {
        let start = self.read(path, Reading::Start(most))?;
        Ok(start.map(|bytes| bytes[..bytes.len().min(most)].to_vec()))
    }

    /// A whole file as text, without its byte-order mark.
    pub fn text(&self, path: &Path) -> Result<Option<String>, FileError> {
        Ok(self.read(path, Reading::Whole)?.map(|bytes| decode_owned(Arc::unwrap_or_clone(bytes))))
    }

    /// A blank file is an empty object, as it is to Claude Code.
    pub fn json(&self, path: &Path) -> Result<Option<JsonFile>, FileError> {
        self.bytes(path)?.map(|bytes| JsonFile::from_bytes(path, bytes)).transpose()
    }

    /// Like `json`, for a file whose top level must be an object.
    pub fn json_object(&self, path: &Path) -> Result<Option<JsonFile>, FileError> {
        match self.json(path)? {
            Some(file) if !file.root().is(JsonType::Object) => {
                Err(file.fault("", "the top level must be an object"))
            }
            file => Ok(file),
        }
    }

    /// For a file that is read in parts. What only a plan holds cannot be opened.
    pub fn open(&self, path: &Path) -> Result<File, FileError> {
        let real = self.regular_file(path)?.ok_or(Errno::NOENT);
        real.and_then(|real| self.store.open(&real)).map_err(io::Error::from).at(path)
    }

    /// Whether two files of any size hold the same.
    pub fn have_same_bytes(&self, a: &Path, b: &Path) -> Result<bool, FileError> {
        const CHUNK: u64 = 1024 * 1024;
        let size = self.metadata(a)?.map_or(0, |found| found.len);
        let opened = (size > CHUNK).then(|| self.open(a).ok().zip(self.open(b).ok()));
        let Some((file_a, file_b)) = opened.flatten() else {
            return match (self.bytes_once(a)?, self.bytes_once(b)) {
                (_, Err(FileError { problem: Problem::TooLarge, .. })) => Ok(false),
                (bytes, other) => Ok(bytes == other?),
            };
        };
        let (mut chunk_a, mut chunk_b) = (Vec::new(), Vec::new());
        loop {
            (&file_a).take(CHUNK).read_to_end(&mut chunk_a).at(a)?;
            (&file_b).take(CHUNK).read_to_end(&mut chunk_b).at(b)?;
            if chunk_a != chunk_b || chunk_a.is_empty() {
                return Ok(chunk_a == chunk_b);
            }
            chunk_a.clear();
            chunk_b.clear();
        }
    }

    /// A folder's entries by name; none where there is no such folder.
    pub fn list(&self, folder: &Path) -> Result<Arc<[Entry]>, FileError> {
        let Some((real, FileKind::Folder)) = self.resolve(folder, LastLink::Followed)? else {
            return Ok(Arc::default());
        };
        Ok(unless_absent(self.store.list(&real), folder)?.unwrap_or_default())
    }

    /// The `wanted` entries of a folder that can be looked at, each with what it leads to.
    pub fn metadata_in(
        &self,
        folder: &Path,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Vec<(OsString, Metadata)> {
        let real = self.real_path(folder);
        let look = |entry: &Entry| {
            let path = real.join(&entry.name);
            let found = match entry.kind {
                FileKind::Link => self.metadata(&path).ok()?,
                _ => self.store.metadata(&path).ok(),
            };
            Some((entry.name.clone(), found?))
        };
        self.list(&real)
            .unwrap_or_default()
            .iter()
            .filter(|entry| wanted(entry))
            .filter_map(look)
            .collect()
    }

    /// A folder's entries as whole paths.
    pub fn paths_in(&self, folder: &Path) -> Result<Vec<PathBuf>, FileError> {
        Ok(self.list(folder)?.iter().map(|entry| folder.join(&entry.name)).collect())
    }

    /// Visits `top` and what lies below it, depth first and by name. `visit` says whether to enter a
    /// folder or a link. Returns what could not be read.
    #[must_use]
    pub fn walk(&self, top: &Path, mut visit: impl FnMut(Visited<'_>) -> bool) -> Vec<FileError> {
        let mut pending = match self.own_kind(top) {
            Ok(kind) => Vec::from_iter(kind.map(|kind| (top.to_owned(), kind, 0))),
            Err(error) => return vec![error],
        };
        let mut errors = Vec::new();
        while let Some((path, kind, depth)) = pending.pop() {
            let is_entered = visit(Visited { path: &path, kind, depth });
            if !is_entered || !matches!(kind, FileKind::Folder | FileKind::Link) {
                continue;
            }
            match self.list(&path) {
                Ok(entries) => pending.extend(
                    entries
                        .iter()
                        .rev()
                        .map(|entry| (path.join(&entry.name), entry.kind, depth + 1)),
                ),
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    /// `top` and everything below it, each folder before its contents. No link is followed.
    pub fn tree(&self, top: &Path) -> Result<Vec<(PathBuf, FileKind)>, FileError> {
        let mut found = Vec::new();
        let errors = self.walk(top, |Visited { path, kind, .. }| {
            found.push((path.to_owned(), kind));
            kind == FileKind::Folder
        });
        errors.into_iter().next().map_or(Ok(found), Err)
    }

    /// What stands at `path`. A link is not followed.
    pub fn state(&self, path: &Path) -> Result<FileState, FileError> {
        let Some(found) = self.own_metadata(path)? else { return Ok(FileState::Absent) };
        Ok(match found.kind {
            FileKind::Folder => FileState::Folder { private: found.mode & 0o077 == 0 },
            FileKind::Link => self.link_target(path).map_or(FileState::Absent, FileState::Link),
            FileKind::File | FileKind::Other => {
                FileState::File { bytes: self.bytes(path)?.unwrap_or_default(), mode: found.mode }
            }
        })
    }

    /// From what is at `path` now to what `change` makes of that.
    pub fn change(
        &self,
        path: &Path,
        change: impl FnOnce(&FileState) -> FileState,
    ) -> Result<FileChange, FileError> {
        let before = self.state(path)?;
        Ok(FileChange { path: path.to_owned(), after: change(&before), before })
    }

    pub fn removal(&self, path: &Path) -> Result<FileChange, FileError> {
        self.change(path, |_| FileState::Absent)
    }
}

fn unless_absent<T>(result: Result<T, Errno>, path: &Path) -> Result<Option<T>, FileError> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(error) if ABSENT.contains(&error) => Ok(None),
        Err(error) => Err(FileError::io(path, &error.into())),
    }
}
