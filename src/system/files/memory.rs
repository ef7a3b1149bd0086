//! Files that exist only in memory: an overlay on nothing.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::Access;
use rustix::io::Errno;

use super::store::{Entry, FileKind, Metadata, Reading, Recorded, Store};

/// A root folder with nothing in it.
pub(super) struct Empty;

impl Store for Empty {
    fn kind(&self, path: &Path) -> Result<FileKind, Errno> {
        if path == Path::new("/") { Ok(FileKind::Folder) } else { Err(Errno::NOENT) }
    }

    fn metadata(&self, path: &Path) -> Result<Metadata, Errno> {
        let (len, device, inode, owner, modified, changed) = Default::default();
        let kind = self.kind(path)?;
        Ok(Metadata { kind, mode: 0o755, len, device, inode, owner, modified, changed })
    }

    fn link_target(&self, _link: &Path) -> Result<PathBuf, Errno> {
        Err(Errno::NOENT)
    }

    fn list(&self, folder: &Path) -> Result<Arc<[Entry]>, Errno> {
        self.kind(folder).map(|_| Arc::default())
    }

    fn read(&self, _file: &Path, _reading: Reading) -> Result<Arc<Vec<u8>>, Errno> {
        Err(Errno::NOENT)
    }

    fn open(&self, _file: &Path) -> Result<File, Errno> {
        Err(Errno::NOENT)
    }

    fn access(&self, path: &Path, _access: Access) -> Result<(), Errno> {
        self.kind(path).map(drop)
    }

    fn forget(&self) {}

    fn recorded(&self) -> Vec<Recorded> {
        Vec::new()
    }
}
