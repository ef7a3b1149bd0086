//! What git's index vouches for. Where it vouches for everything, `git` need not be started.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::{ErrorCode, IndexEntry, IndexTime, Oid, Repository};
use sha1::Sha1;

use super::history::hash_of;
use super::{GitStatus, Repo};
use crate::model::path::{PathSet, below, is_within};
use crate::system::files::{FileKind, Metadata};

/// The bits of an entry's flags that mark a conflict, or a file that git was told not to look at.
const UNUSUAL_FLAGS: u16 = 0xf000;

pub(super) struct Index {
    /// In order of path.
    pub entries: Vec<IndexEntry>,
    /// When the index was written. A file of that age may have changed unseen.
    written: (i64, i64),
}

pub(super) fn path_of(entry: &IndexEntry) -> &Path {
    Path::new(OsStr::from_bytes(&entry.path))
}

impl Index {
    pub fn within<'a>(&'a self, paths: &'a [PathBuf]) -> impl Iterator<Item = &'a IndexEntry> {
        let prefixes: Vec<_> =
            paths.iter().map(|path| path.strip_prefix(".").unwrap_or(path)).collect();
        self.entries
            .iter()
            .filter(move |entry| prefixes.iter().any(|it| is_within(path_of(entry), it)))
    }

    /// Whether the file is as it was when git hashed it. The index keeps 32 bits of each number.
    fn vouches_for(&self, entry: &IndexEntry, file: &Metadata) -> bool {
        let time = |time: IndexTime| (i64::from(time.seconds()), i64::from(time.nanoseconds()));
        let mode = match file.kind {
            FileKind::Link => 0o120_000,
            FileKind::File if file.has_execute_bit() => 0o100_755,
            FileKind::File => 0o100_644,
            FileKind::Folder | FileKind::Other => return false,
        };
        entry.flags & UNUSUAL_FLAGS == 0
            && (entry.mode, time(entry.mtime), time(entry.ctime)) == (mode, file.modified, file.changed)
            && u64::from(entry.ino) == file.inode & u64::from(u32::MAX)
            && u64::from(entry.file_size) == file.len
            && file.modified < self.written
            // git sets the size to 0 where it does not trust an entry itself.
            && (file.len > 0 || names(entry.id, b""))
    }
}

fn object_id(kind: &str, content: &[u8]) -> [u8; 20] {
    hash_of::<Sha1>(kind, content).into()
}

fn names(blob: Oid, content: &[u8]) -> bool {
    blob.as_bytes() == object_id("blob", content)
}

/// The id that committing `entries` would give their folder, whose path takes `skipped` bytes.
fn tree_id(entries: &[IndexEntry], skipped: usize) -> [u8; 20] {
    let folder_of = |entry: &IndexEntry| {
        memchr::memchr(b'/', &entry.path[skipped..]).map(|slash| skipped + slash)
    };
    let (mut tree, mut rest) = (Vec::new(), entries);
    while let Some(first) = rest.first() {
        let (mode, end, id, count) = match folder_of(first) {
            None => (first.mode, first.path.len(), first.id.as_bytes().to_vec(), 1),
            Some(end) => {
                let count =
                    rest.partition_point(|entry| entry.path.starts_with(&first.path[..=end]));
                (0o40_000, end, tree_id(&rest[..count], end + 1).to_vec(), count)
            }
        };
        tree.extend(
            [format!("{mode:o} ").as_bytes(), &first.path[skipped..end], b"\0", &id].concat(),
        );
        rest = &rest[count..];
    }
    object_id("tree", &tree)
}

impl Repo {
    /// `None` where git2 cannot read it, as when it is split or sparse.
    pub(super) fn index(&self) -> Option<&Index> {
        let read = |repository: &Repository| {
            let file = self.files.metadata(&repository.path().join("index")).ok()?;
            let mut entries: Vec<_> = repository.index().ok()?.iter().collect();
            // On a disk that ignores case, git2 sorts them so too.
            entries.sort_by(|a, b| a.path.cmp(&b.path));
            Some(Index { entries, written: file.map_or((0, 0), |file| file.modified) })
        };
        self.index.get_or_init(|| self.with_library(read).flatten()).as_ref()
    }

    /// True if the index shows that the file at the real `path` holds `content`. The file is not read.
    pub fn is_known_to_hold(&self, path: &Path, file: &Metadata, content: &[u8]) -> bool {
        let Some((index, inside)) = self.index().zip(below(path, &self.root)) else { return false };
        let found = index
            .entries
            .binary_search_by(|entry| entry.path[..].cmp(inside.as_os_str().as_bytes()));
        found.is_ok_and(|found| {
            let entry = &index.entries[found];
            file.len == content.len() as u64
                && index.vouches_for(entry, file)
                && names(entry.id, content)
        })
    }

    /// What `git status` would say, if the index, HEAD, the upstream and the files all agree.
    pub fn clean_status(&self, within: &[PathBuf]) -> Option<GitStatus> {
        /// Past this, git's own threads are quicker.
        const MOST_ENTRIES: usize = 5_000;
        /// This bounds the depth of `tree_id`.
        const LONGEST_PATH: usize = 1024;
        let index = self.index().filter(|index| index.entries.len() <= MOST_ENTRIES)?;
        let whole = [PathBuf::new()];
        let within = if within.is_empty() { &whole } else { within };
        let is_unchanged = |entry: &IndexEntry| matches!(self.files.own_metadata(&self.root.join(path_of(entry))), Ok(Some(file)) if index.vouches_for(entry, &file));
        let is_clean = index.entries.iter().all(|entry| entry.path.len() <= LONGEST_PATH)
            && self.holds_only(&PathSet::of(index.within(within).map(path_of)), within)
            && index.within(within).all(is_unchanged);
        if !is_clean {
            return None;
        }
        self.with_library(|repository| in_step(repository, tree_id(&index.entries, 0)))?
    }
}

/// The status, if HEAD has this `tree` and is where its upstream is.
fn in_step(repository: &Repository, tree: [u8; 20]) -> Option<GitStatus> {
    let head = repository.head().ok()?;
    let commit = repository.find_commit(head.target()?).ok()?;
    if commit.tree_id().as_bytes() != tree {
        return None;
    }
    let name = match repository.branch_upstream_name(head.name().ok()?) {
        Ok(name) => name,
        Err(error) if error.code() == ErrorCode::NotFound && head.is_branch() => {
            return Some(GitStatus::default());
        }
        Err(_) => return None,
    };
    let upstream = repository
        .find_reference(name.as_str().ok()?)
        .ok()
        .filter(|it| it.target() == head.target())?;
    Some(GitStatus {
        upstream: Some(upstream.shorthand().ok()?.to_owned()),
        ..GitStatus::default()
    })
}
