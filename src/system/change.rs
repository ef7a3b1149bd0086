//! What stands at a path, and a change to that. Every plan is a list of these.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::read;
use crate::model::file_error::{AtPath, FileError};

const ORDINARY_MODE: u32 = 0o644;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileState {
    Absent,
    Folder {
        private: bool,
    },
    /// A symlink, with its target as it is written.
    Link(PathBuf),
    File {
        bytes: Vec<u8>,
        mode: u32,
    },
}

impl FileState {
    /// A link at `path` is not followed.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Ok(match read::own_metadata(path)? {
            None => Self::Absent,
            Some(found) if found.is_dir() => {
                Self::Folder { private: found.permissions().mode() & 0o077 == 0 }
            }
            Some(found) if found.is_symlink() => Self::Link(path.read_link().at(path)?),
            Some(found) => Self::File {
                bytes: read::bytes(path)?.unwrap_or_default(),
                mode: found.permissions().mode() & 0o7777,
            },
        })
    }

    pub const FOLDER: Self = Self::Folder { private: false };

    pub fn text(text: impl Into<String>) -> Self {
        Self::File { bytes: text.into().into_bytes(), mode: ORDINARY_MODE }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::File { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::File { mode, .. } => Some(*mode),
            _ => None,
        }
    }

    pub fn is_executable(&self) -> bool {
        self.mode().is_some_and(|mode| mode & 0o100 != 0)
    }

    /// A file with these bytes and this one's mode.
    pub fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self::File { bytes, mode: self.mode().unwrap_or(ORDINARY_MODE) }
    }

    pub fn made_executable(self) -> Self {
        match self {
            Self::File { bytes, mode } => Self::File { bytes, mode: with_execute(mode) },
            other => other,
        }
    }
}

/// `mode`, with execute granted to whoever may read.
pub fn with_execute(mode: u32) -> u32 {
    mode | 0o100 | ((mode & 0o044) >> 2)
}

/// It is made only while `path` still holds `before`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: FileState,
    pub after: FileState,
}

impl FileChange {
    pub fn create(path: &Path, after: FileState) -> Self {
        Self { path: path.to_owned(), before: FileState::Absent, after }
    }

    /// From what is at `path` now to what `change` makes of that.
    pub fn of(
        path: &Path,
        change: impl FnOnce(&FileState) -> FileState,
    ) -> Result<Self, FileError> {
        let before = FileState::read(path)?;
        Ok(Self { path: path.to_owned(), after: change(&before), before })
    }

    pub fn remove(path: &Path) -> Result<Self, FileError> {
        Self::of(path, |_| FileState::Absent)
    }

    pub fn is_idle(&self) -> bool {
        self.before == self.after
    }
}
