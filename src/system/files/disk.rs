//! The disk. Each path is looked at once, and an absence is answered from its folder's listing.
#![expect(clippy::disallowed_methods, reason = "this is the one reader")]

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use rustix::fs::{Access, Dir, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::store::{Entry, FileKind, Metadata, Reading, Recorded, Store};
use crate::model::file_error::MAX_BYTES;
use crate::model::path::split_last;

/// Contents are kept up to this size for one file, and for all together.
const LARGEST_KEPT: usize = 256 * 1024;
const MOST_KEPT: usize = 8 * 1024 * 1024;
/// A file up to this size is read whole when only its start is wanted, since the rest often is too.
const SMALL_FILE: usize = 32 * 1024;

pub(super) struct Disk {
    /// `None` where nothing is remembered.
    known: Option<Mutex<HashMap<OsString, Arc<Known>>>>,
    kept_bytes: AtomicUsize,
}

/// What has been learnt about one path.
#[derive(Default)]
struct Known {
    metadata: OnceLock<Result<Metadata, Errno>>,
    link_target: OnceLock<Result<PathBuf, Errno>>,
    listing: OnceLock<Result<Arc<[Entry]>, Errno>>,
    /// It is locked while the file is read, so that two threads read it once.
    content: Mutex<Option<Arc<Vec<u8>>>>,
    may_execute: OnceLock<Result<(), Errno>>,
}

impl Disk {
    pub fn remembering() -> Self {
        Self { known: Some(Mutex::default()), kept_bytes: AtomicUsize::new(0) }
    }

    pub fn forgetful() -> Self {
        Self { known: None, kept_bytes: AtomicUsize::new(0) }
    }

    fn table(&self) -> Option<MutexGuard<'_, HashMap<OsString, Arc<Known>>>> {
        Some(self.known.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn known(&self, path: &Path) -> Arc<Known> {
        let Some(mut table) = self.table() else { return Arc::default() };
        if let Some(known) = table.get(path.as_os_str()) {
            return Arc::clone(known);
        }
        Arc::clone(table.entry(path.into()).or_default())
    }

    /// What the listing of its folder says about `path`, if that was read and settles it.
    fn kind_in_listing(&self, path: &Path) -> Option<Result<FileKind, Errno>> {
        let (folder, name) = split_last(path);
        let table = self.table()?;
        let entries = table.get(folder.as_os_str())?.listing.get()?.as_ref().ok()?;
        match entries.binary_search_by(|entry| entry.name.as_os_str().cmp(name)) {
            Ok(found) => Some(Ok(entries[found].kind)),
            Err(_) if may_be_spelt_otherwise(name, entries) => None,
            Err(_) => Some(Err(Errno::NOENT)),
        }
    }

    fn has_room_for(&self, size: usize, reading: Reading) -> bool {
        let room = if reading == Reading::Once { MOST_KEPT / 32 } else { MOST_KEPT };
        let add =
            |kept: usize| Some(kept + size).filter(|&all| size <= LARGEST_KEPT && all <= room);
        self.kept_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok()
    }
}

/// Whether a disk that ignores case, or composes accents, could find `name` among the `entries`.
fn may_be_spelt_otherwise(name: &OsStr, entries: &[Entry]) -> bool {
    /// Searching a longer listing takes longer than asking the system.
    const MOST_SEARCHED: usize = 256;
    !name.is_ascii()
        || entries.len() > MOST_SEARCHED
        || entries.iter().any(|entry| entry.name.eq_ignore_ascii_case(name))
}

impl Store for Disk {
    fn is_on_disk(&self) -> bool {
        true
    }

    fn kind(&self, path: &Path) -> Result<FileKind, Errno> {
        self.kind_in_listing(path).unwrap_or_else(|| Ok(self.metadata(path)?.kind))
    }

    fn metadata(&self, path: &Path) -> Result<Metadata, Errno> {
        let look = || fs::symlink_metadata(path).map(Metadata::from).map_err(errno);
        *self.known(path).metadata.get_or_init(look)
    }

    fn link_target(&self, link: &Path) -> Result<PathBuf, Errno> {
        self.known(link).link_target.get_or_init(|| fs::read_link(link).map_err(errno)).clone()
    }

    fn list(&self, folder: &Path) -> Result<Arc<[Entry]>, Errno> {
        self.known(folder).listing.get_or_init(|| list(folder)).clone()
    }

    fn read(&self, file: &Path, reading: Reading) -> Result<Arc<Vec<u8>>, Errno> {
        let known = self.known(file);
        let mut kept = known.content.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(content) = &*kept {
            return Ok(Arc::clone(content));
        }
        let opened = open(file)?;
        let metadata = Metadata::from(opened.metadata().map_err(errno)?);
        known.metadata.get_or_init(|| Ok(metadata));
        let size = usize::try_from(metadata.len).unwrap_or(usize::MAX);
        let wanted = match reading {
            Reading::Start(most) if size > SMALL_FILE => size.min(most),
            _ if size > MAX_BYTES => return Err(Errno::FBIG),
            _ => size,
        };
        let mut bytes = Vec::with_capacity(wanted);
        // Stopping at the known size saves the read that would only find the end.
        while bytes.len() < wanted {
            match rustix::io::read(&opened, rustix::buffer::spare_capacity(&mut bytes)) {
                Ok(0) => break,
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error),
            }
        }
        let content = Arc::new(bytes);
        if wanted == size && self.has_room_for(size, reading) {
            *kept = Some(Arc::clone(&content));
        }
        Ok(content)
    }

    fn open(&self, file: &Path) -> Result<File, Errno> {
        // This records the path.
        self.known(file);
        open(file)
    }

    fn access(&self, path: &Path, access: Access) -> Result<(), Errno> {
        let ask = || rustix::fs::access(path, access);
        if access == Access::EXEC_OK {
            *self.known(path).may_execute.get_or_init(ask)
        } else {
            ask()
        }
    }

    fn forget(&self) {
        if let Some(mut table) = self.table() {
            table.clear();
            self.kept_bytes.store(0, Ordering::Relaxed);
        }
    }

    fn recorded(&self) -> Vec<Recorded> {
        let Some(table) = self.table() else { return Vec::new() };
        let recorded = table.iter().map(|(path, known)| Recorded {
            path: path.into(),
            is_listed: known.listing.get().is_some(),
        });
        recorded.collect()
    }
}

/// Non-blocking, in case a FIFO took the file's place since it was looked at.
fn open(file: &Path) -> Result<File, Errno> {
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    File::options().read(true).custom_flags(flags).open(file).map_err(errno)
}

fn list(folder: &Path) -> Result<Arc<[Entry]>, Errno> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let mut entries = Vec::new();
    for entry in Dir::new(rustix::fs::open(folder, flags, Mode::empty())?)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let kind = match entry.file_type() {
            _ if name == "." || name == ".." => continue,
            FileType::RegularFile => FileKind::File,
            FileType::Directory => FileKind::Folder,
            FileType::Symlink => FileKind::Link,
            // Some file systems do not say.
            FileType::Unknown => match fs::symlink_metadata(folder.join(name)).map_err(errno) {
                Err(Errno::NOENT) => continue,
                found => Metadata::from(found?).kind,
            },
            _ => FileKind::Other,
        };
        entries.push(Entry { name: name.to_owned(), kind });
    }
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries.into())
}

/// A name with a NUL byte fails before any system call, and names nothing.
fn errno(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::NOENT)
}

/// macOS finds a name in any case, and only its own resolver says how the disk spells it.
pub(super) fn in_stored_case(real: PathBuf) -> PathBuf {
    if !cfg!(target_os = "macos") {
        return real;
    }
    let stored = fs::canonicalize(&real).ok();
    stored.filter(|stored| stored.as_os_str().eq_ignore_ascii_case(&real)).unwrap_or(real)
}
