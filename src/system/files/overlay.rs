//! Other files as a plan would leave them: contents, modes, renames and links.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use rustix::fs::Access;
use rustix::io::Errno;

use super::store::{Entry, FileKind, Metadata, Reading, Recorded, Store};
use crate::model::change::FileState;
use crate::model::path::{folder_of, split_last};

pub(super) struct Overlay {
    base: Arc<dyn Store>,
    planned: HashMap<PathBuf, FileState>,
    /// The planned paths in each folder.
    children: HashMap<PathBuf, Vec<PathBuf>>,
}

impl Overlay {
    /// As in the applier, a folder that something needs is made for it.
    pub fn new(base: Arc<dyn Store>, states: impl Iterator<Item = (PathBuf, FileState)>) -> Self {
        let mut overlay = Self { base, planned: HashMap::default(), children: HashMap::default() };
        for (path, state) in states {
            if state != FileState::Absent {
                let above = path.ancestors().skip(1);
                let lacking: Vec<_> =
                    above.take_while(|folder| overlay.kind(folder) == Err(Errno::NOENT)).collect();
                for folder in lacking {
                    overlay.plan(folder.to_owned(), FileState::FOLDER);
                }
            }
            overlay.plan(path, state);
        }
        overlay
    }

    fn plan(&mut self, path: PathBuf, state: FileState) {
        self.children.entry(folder_of(&path).to_owned()).or_default().push(path.clone());
        self.planned.insert(path, state);
    }

    /// What the plan puts at `path`; `None` where the base has the answer.
    fn state(&self, path: &Path) -> Option<&FileState> {
        if let Some(state) = self.planned.get(path) {
            return Some(state);
        }
        self.is_new_folder(folder_of(path)).then_some(&FileState::Absent)
    }

    /// A folder that takes a link's place must not show what lay behind the link.
    fn is_new_folder(&self, folder: &Path) -> bool {
        self.planned.contains_key(folder)
            && (self.base.kind(folder) != Ok(FileKind::Folder)
                || self.is_new_folder(folder_of(folder)))
    }
}

fn kind_of(state: &FileState) -> Result<FileKind, Errno> {
    match state {
        FileState::Absent => Err(Errno::NOENT),
        FileState::Folder { .. } => Ok(FileKind::Folder),
        FileState::Link(_) => Ok(FileKind::Link),
        FileState::File { .. } => Ok(FileKind::File),
    }
}

impl Store for Overlay {
    fn is_on_disk(&self) -> bool {
        self.base.is_on_disk()
    }

    fn kind(&self, path: &Path) -> Result<FileKind, Errno> {
        self.state(path).map_or_else(|| self.base.kind(path), kind_of)
    }

    fn metadata(&self, path: &Path) -> Result<Metadata, Errno> {
        /// No real device has this number.
        const PLANNED: u64 = u64::MAX;
        let Some(state) = self.state(path) else { return self.base.metadata(path) };
        let is_private = *state == FileState::Folder { private: true };
        Ok(Metadata {
            kind: kind_of(state)?,
            mode: state.mode().unwrap_or(if is_private { 0o700 } else { 0o755 }),
            len: state.bytes().map_or(0, |bytes| bytes.len() as u64),
            device: PLANNED,
            inode: BuildHasherDefault::<DefaultHasher>::default().hash_one(path),
            owner: rustix::process::geteuid().as_raw(),
            modified: (0, 0),
            changed: (0, 0),
        })
    }

    fn link_target(&self, link: &Path) -> Result<PathBuf, Errno> {
        match self.state(link) {
            None => self.base.link_target(link),
            Some(FileState::Link(target)) => Ok(target.clone()),
            Some(_) => Err(Errno::INVAL),
        }
    }

    fn list(&self, folder: &Path) -> Result<Arc<[Entry]>, Errno> {
        let before =
            if self.is_new_folder(folder) { Arc::default() } else { self.base.list(folder)? };
        let Some(planned) = self.children.get(folder) else { return Ok(before) };
        let mut kinds: BTreeMap<_, _> =
            before.iter().map(|entry| (entry.name.as_os_str(), entry.kind)).collect();
        for path in planned {
            let (_, name) = split_last(path);
            match self.kind(path) {
                Ok(kind) => kinds.insert(name, kind),
                Err(_) => kinds.remove(name),
            };
        }
        Ok(kinds.into_iter().map(|(name, kind)| Entry { name: name.to_owned(), kind }).collect())
    }

    fn read(&self, file: &Path, reading: Reading) -> Result<Arc<Vec<u8>>, Errno> {
        match self.state(file) {
            None => self.base.read(file, reading),
            Some(state) => Ok(Arc::new(state.bytes().ok_or(Errno::NOENT)?.to_vec())),
        }
    }

    fn open(&self, file: &Path) -> Result<File, Errno> {
        match self.state(file) {
            None => self.base.open(file),
            Some(_) => Err(Errno::NOTSUP),
        }
    }

    fn access(&self, path: &Path, access: Access) -> Result<(), Errno> {
        match self.state(path) {
            None => self.base.access(path, access),
            Some(FileState::Absent) => Err(Errno::NOENT),
            Some(file @ FileState::File { .. })
                if access.contains(Access::EXEC_OK) && !file.is_executable() =>
            {
                Err(Errno::ACCESS)
            }
            Some(_) => Ok(()),
        }
    }

    fn may_follow(&self, link: &Path, target: &Path) -> bool {
        self.base.may_follow(link, target)
    }

    fn planned(&self) -> Vec<PathBuf> {
        let mut paths = self.base.planned();
        paths.extend(self.planned.keys().filter(|path| self.base.kind(path).is_err()).cloned());
        paths.retain(|path| matches!(self.kind(path), Ok(FileKind::File | FileKind::Link)));
        paths
    }

    fn forget(&self) {
        self.base.forget();
    }

    fn recorded(&self) -> Vec<Recorded> {
        self.base.recorded()
    }
}
