//! A repository as every clone has it. Nothing else on the disk is found, and modes come from git,
//! so a check gives the same result on every machine.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::Access;
use rustix::io::Errno;

use super::Files;
use super::store::{Entry, FileKind, Metadata, Reading, Recorded, Store};
use crate::model::path::{folder_of, normalize_lexically};

/// What git records at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitKind {
    File,
    Executable,
    Symlink,
    /// A submodule, or what a sparse checkout leaves out: one clone has it, and another does not.
    Optional,
}

/// The files that git tracks or would add, by absolute path.
pub struct GitTree {
    pub root: PathBuf,
    /// git is running a hook of a commit, which will not hold what is untracked.
    pub is_being_committed: bool,
    /// Only what every clone has.
    pub files: Files,
    /// This clone, with all else that is on the machine.
    pub disk: Files,
    listed: Arc<Listed>,
    untracked: HashSet<PathBuf>,
}

struct Listed {
    root: PathBuf,
    disk: Arc<dyn Store>,
    files: foldhash::HashMap<OsString, GitKind>,
    folders: foldhash::HashSet<OsString>,
}

impl GitTree {
    pub fn new(
        disk: &Files,
        root: &Path,
        files: Vec<(PathBuf, GitKind)>,
        untracked: HashSet<PathBuf>,
        is_being_committed: bool,
    ) -> Self {
        let mut folders = foldhash::HashSet::default();
        for (file, _) in &files {
            for folder in file.ancestors().skip(1) {
                if !folders.insert(folder.into()) {
                    break;
                }
            }
        }
        let files = files.into_iter().map(|(path, kind)| (path.into(), kind)).collect();
        let listed = Arc::new(Listed {
            root: root.to_owned(),
            disk: Arc::clone(&disk.store),
            files,
            folders,
        });
        Self {
            root: root.to_owned(),
            is_being_committed,
            files: Files::new(listed.clone()),
            disk: disk.clone(),
            listed,
            untracked,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.listed.files.keys().map(Path::new)
    }

    /// Whether `path` lies in a part that only some clones have.
    pub fn is_optional(&self, path: &Path) -> bool {
        path.ancestors().any(|part| self.listed.kind_in_git(part) == Some(GitKind::Optional))
    }

    /// Whether every clone has something of this name. A link is not followed.
    pub fn has_name(&self, path: &Path) -> bool {
        self.listed.lists(path) || path.starts_with(&self.root) && self.files.is_present(path)
    }

    /// Whether `path` leads to something that every clone has.
    pub fn has(&self, path: &Path) -> bool {
        self.listed.lists(path) && self.listed.kind_in_git(path) != Some(GitKind::Symlink)
            || path.starts_with(&self.root) && self.files.presence(path).is_surely_there()
    }

    /// The file that `path` leads to, or a link in `path`, if git has yet to add it.
    pub fn untracked_on_way_to(&self, path: &Path) -> Option<PathBuf> {
        if self.untracked.is_empty() {
            return None;
        }
        let real = self.files.real_path(path);
        let mut parts = [real.as_path()].into_iter().chain(path.ancestors());
        parts.find(|part| self.untracked.contains(*part)).map(Path::to_owned)
    }
}

impl Listed {
    fn kind_in_git(&self, path: &Path) -> Option<GitKind> {
        self.files.get(path.as_os_str()).copied()
    }

    fn lists(&self, path: &Path) -> bool {
        self.kind_in_git(path).is_some_and(|kind| kind != GitKind::Optional)
            || self.folders.contains(path.as_os_str())
    }

    /// git's own files are never hidden.
    fn shows(&self, path: &Path) -> bool {
        self.lists(path) || path.iter().any(|name| name == ".git")
    }
}

impl Store for Listed {
    fn kind(&self, path: &Path) -> Result<FileKind, Errno> {
        if self.shows(path) { self.disk.kind(path) } else { Err(Errno::NOENT) }
    }

    fn metadata(&self, path: &Path) -> Result<Metadata, Errno> {
        self.disk.metadata(path)
    }

    fn link_target(&self, link: &Path) -> Result<PathBuf, Errno> {
        self.disk.link_target(link)
    }

    fn list(&self, folder: &Path) -> Result<Arc<[Entry]>, Errno> {
        let entries = self.disk.list(folder)?;
        Ok(entries.iter().filter(|entry| self.shows(&folder.join(&entry.name))).cloned().collect())
    }

    fn read(&self, file: &Path, reading: Reading) -> Result<Arc<Vec<u8>>, Errno> {
        self.disk.read(file, reading)
    }

    fn open(&self, file: &Path) -> Result<File, Errno> {
        self.disk.open(file)
    }

    fn access(&self, path: &Path, access: Access) -> Result<(), Errno> {
        match self.kind_in_git(path) {
            Some(GitKind::Executable) if access == Access::EXEC_OK => Ok(()),
            Some(GitKind::File) if access == Access::EXEC_OK => Err(Errno::ACCESS),
            _ => self.disk.access(path, access),
        }
    }

    /// A link holds in every clone only if it is relative and never leaves the repository.
    fn may_follow(&self, link: &Path, target: &Path) -> bool {
        let whole = folder_of(link).join(target);
        let mut steps = whole.ancestors().take(target.components().count());
        target.is_relative() && steps.all(|step| normalize_lexically(step).starts_with(&self.root))
    }

    fn forget(&self) {
        self.disk.forget();
    }

    fn recorded(&self) -> Vec<Recorded> {
        self.disk.recorded()
    }
}
