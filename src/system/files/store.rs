//! What each form of `Files` has to answer.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::Access;
use rustix::io::Errno;

/// Every path given to a store is absolute, and has no link before its last name. Following links
/// is left to `Files`, so that it works the same way in every form.
pub(super) trait Store: Send + Sync {
    fn kind(&self, path: &Path) -> Result<FileKind, Errno>;
    fn metadata(&self, path: &Path) -> Result<Metadata, Errno>;
    fn link_target(&self, link: &Path) -> Result<PathBuf, Errno>;
    /// The entries in order of name.
    fn list(&self, folder: &Path) -> Result<Arc<[Entry]>, Errno>;
    fn read(&self, file: &Path, reading: Reading) -> Result<Arc<Vec<u8>>, Errno>;
    fn open(&self, file: &Path) -> Result<File, Errno>;
    fn access(&self, path: &Path, access: Access) -> Result<(), Errno>;

    /// Whether `link`, which says `target`, leads anywhere in this form.
    fn may_follow(&self, _link: &Path, _target: &Path) -> bool {
        true
    }

    /// The files and links that the disk does not have.
    fn planned(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether it is the disk, but for what is `planned`.
    fn is_on_disk(&self) -> bool {
        false
    }

    /// Drops what is remembered about the disk.
    fn forget(&self);
    /// Each path of the disk that was asked about.
    fn recorded(&self) -> Vec<Recorded>;
}

/// How much of a file is wanted. A whole file past the limit is `Errno::FBIG`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Whole,
    /// All of a file that is seldom asked for again.
    Once,
    /// At least this many bytes, where it has them.
    Start(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
    /// A FIFO, a socket or a device.
    Other,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: OsString,
    pub kind: FileKind,
}

/// A path that an answer depended on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recorded {
    pub path: PathBuf,
    /// It is a folder, and its entries mattered too.
    pub is_listed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    pub kind: FileKind,
    /// The permission bits.
    pub mode: u32,
    pub len: u64,
    pub device: u64,
    pub inode: u64,
    pub owner: u32,
    /// Seconds and nanoseconds since 1970.
    pub modified: (i64, i64),
    /// The same for the last change of any kind, `chmod` included.
    pub changed: (i64, i64),
}

impl Metadata {
    pub fn is_file(&self) -> bool {
        self.kind == FileKind::File
    }

    pub fn is_dir(&self) -> bool {
        self.kind == FileKind::Folder
    }

    pub fn is_symlink(&self) -> bool {
        self.kind == FileKind::Link
    }

    pub fn has_execute_bit(&self) -> bool {
        self.mode & 0o100 != 0
    }

    pub fn is_same_inode(&self, other: &Self) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }
}

impl From<std::fs::Metadata> for Metadata {
    fn from(found: std::fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self {
            kind: found.file_type().into(),
            mode: found.mode() & 0o7777,
            len: found.len(),
            device: found.dev(),
            inode: found.ino(),
            owner: found.uid(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (found.ctime(), found.ctime_nsec()),
        }
    }
}

impl From<std::fs::FileType> for FileKind {
    fn from(file_type: std::fs::FileType) -> Self {
        if file_type.is_file() {
            Self::File
        } else if file_type.is_dir() {
            Self::Folder
        } else if file_type.is_symlink() {
            Self::Link
        } else {
            Self::Other
        }
    }
}
