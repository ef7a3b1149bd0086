//! A repository as every clone has it. A check that runs inside `SharedFiles::alone` finds nothing
//! else on the disk and takes modes from git, so its result is the same on every machine.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::path::{folder_of, normalize_lexically};

/// What git records at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recorded {
    File,
    Executable,
    Symlink,
    /// A submodule, or what a sparse checkout leaves out: one clone has it, and another does not.
    Optional,
}

/// The files that git tracks or would add, by absolute path.
#[derive(Debug)]
pub struct SharedFiles {
    pub root: PathBuf,
    /// git is running a hook of a commit, which will not hold what is untracked.
    pub is_being_committed: bool,
    files: HashMap<PathBuf, Recorded>,
    untracked: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
}

thread_local! {
    static VISIBLE: RefCell<Option<Arc<SharedFiles>>> = RefCell::default();
}

impl SharedFiles {
    pub fn new(
        root: &Path,
        files: HashMap<PathBuf, Recorded>,
        untracked: HashSet<PathBuf>,
        is_being_committed: bool,
    ) -> Self {
        let mut folders = HashSet::new();
        for file in files.keys() {
            let _all_new = file.ancestors().skip(1).all(|folder| folders.insert(folder.to_owned()));
        }
        Self { root: root.to_owned(), is_being_committed, files, untracked, folders }
    }

    pub fn alone<R>(self: &Arc<Self>, check: impl FnOnce() -> R) -> R {
        let before = VISIBLE.replace(Some(Arc::clone(self)));
        let result = check();
        VISIBLE.set(before);
        result
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    /// Whether `path` lies in a part that only some clones have.
    pub fn is_optional(&self, path: &Path) -> bool {
        path.ancestors().any(|part| self.files.get(part) == Some(&Recorded::Optional))
    }

    /// Whether every clone has something of this name. A link is not followed.
    pub fn has_name(&self, path: &Path) -> bool {
        let behind_links = || Some(self.resolve(folder_of(path))?.join(path.file_name()?));
        self.lists(path)
            || path.starts_with(&self.root) && behind_links().is_some_and(|real| self.lists(&real))
    }

    /// Whether `path` leads to something that every clone has.
    pub fn has(&self, path: &Path) -> bool {
        self.lists(path) && self.files.get(path) != Some(&Recorded::Symlink)
            || path.starts_with(&self.root)
                && self.resolve(path).is_some_and(|real| self.lists(&real))
    }

    /// The file that `path` leads to, or a link in `path`, if git has yet to add it.
    pub fn untracked_on_way_to(&self, path: &Path) -> Option<PathBuf> {
        if self.untracked.is_empty() {
            return None;
        }
        let mut parts = self.resolve(path).into_iter().chain(path.ancestors().map(Path::to_owned));
        parts.find(|part| self.untracked.contains(part))
    }

    /// Where `path` leads, unless that depends on where this clone lies.
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        // Most paths that are asked about lead nowhere, which one call can tell.
        fs::metadata(path).ok()?;
        // This comes first, so the links are known to be few and to end.
        let real = fs::canonicalize(path).ok()?;
        self.has_portable_links(path).then_some(real)
    }

    /// Whether each link on the way to `path` is relative and stays in the repository.
    fn has_portable_links(&self, path: &Path) -> bool {
        let is_portable = |link: &Path, written: PathBuf| {
            let folder = fs::canonicalize(folder_of(link)).ok()?;
            let target = folder.join(&written);
            let mut steps = target.ancestors().take(written.components().count());
            Some(
                written.is_relative()
                    && steps.all(|step| normalize_lexically(step).starts_with(&self.root))
                    && self.has_portable_links(&target),
            )
        };
        let mut parts = path.ancestors().take_while(|part| *part != self.root);
        parts.all(|part| {
            // A final `/` would make the system look behind the link.
            let part = part.components().as_path();
            part.read_link().map_or(true, |written| is_portable(part, written) == Some(true))
        })
    }

    fn lists(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|recorded| *recorded != Recorded::Optional)
            || self.folders.contains(path)
    }
}

/// Only this thread is confined, so its reads must not be handed to others.
pub(super) fn are_alone() -> bool {
    VISIBLE.with_borrow(Option::is_some)
}

/// Whether `path` is to be taken for absent. git's own files never are.
pub(super) fn hides(path: &Path, has: fn(&SharedFiles, &Path) -> bool) -> bool {
    VISIBLE.with_borrow(|visible| {
        let is_gits = || path.iter().any(|name| name == ".git");
        visible.as_ref().is_some_and(|files| !has(files, path) && !is_gits())
    })
}

/// Whether git has `path` as executable. `None` leaves the answer to the disk.
pub(super) fn is_executable(path: &Path) -> Option<bool> {
    VISIBLE.with_borrow(|visible| {
        let files = &visible.as_ref()?.files;
        let own = files.get(path).filter(|recorded| **recorded != Recorded::Symlink);
        let recorded = own.or_else(|| files.get(&fs::canonicalize(path).ok()?))?;
        Some(*recorded == Recorded::Executable)
    })
}
