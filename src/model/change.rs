//! What stands at a path, and a change to that. Every plan is a list of these.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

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

    /// Of a file's mode, git knows only the execute bit.
    pub fn is_same_to_git(&self, other: &Self) -> bool {
        match (self.bytes(), other.bytes()) {
            (Some(a), Some(b)) => a == b && self.is_executable() == other.is_executable(),
            _ => self == other,
        }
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

    /// One change for each path, with the effect of all its `changes` in turn. Removals come last, so
    /// that a run which is cut short has not taken away a file's only name.
    pub fn composed(changes: Vec<Self>) -> Vec<Self> {
        let (mut composed, mut places) = (Vec::<Self>::new(), HashMap::<PathBuf, usize>::new());
        for change in changes {
            match places.get(&change.path) {
                Some(&place) => composed[place].after = change.after,
                None => {
                    places.insert(change.path.clone(), composed.len());
                    composed.push(change);
                }
            }
        }
        composed.retain(|change| !change.is_idle());
        composed.sort_by_key(|change| change.after == FileState::Absent);
        composed
    }

    pub fn is_idle(&self) -> bool {
        self.before == self.after
    }
}
