//! Follows the links in a path as the system would, in any form of `Files`.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use rustix::io::Errno;

use super::store::{FileKind, Store};
use crate::model::path::split_last;

/// Linux's own limits.
const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LastLink {
    Followed,
    Kept,
}

/// Remembers where each folder really is, by the way in which it was spelt.
#[derive(Default)]
pub(super) struct Resolver(Mutex<HashMap<OsString, Result<PathBuf, Errno>>>);

impl Resolver {
    /// The real path, and what is there.
    pub fn resolve(
        &self,
        store: &dyn Store,
        path: &Path,
        last: LastLink,
    ) -> Result<(PathBuf, FileKind), Errno> {
        if path.as_os_str().len() >= LONGEST_PATH {
            return Err(Errno::NAMETOOLONG);
        }
        if path.is_relative() {
            let absolute = std::path::absolute(path).map_err(|_| Errno::NOENT)?;
            return self.resolve(store, &absolute, last);
        }
        let (folder, name) = split_last(path);
        descend(store, self.real_folder(store, folder)?, name, last)
    }

    pub fn forget(&self) {
        self.folders().clear();
    }

    fn folders(&self) -> MutexGuard<'_, HashMap<OsString, Result<PathBuf, Errno>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn real_folder(&self, store: &dyn Store, folder: &Path) -> Result<PathBuf, Errno> {
        let (mut above, mut unknown) = (folder, Vec::new());
        let mut real = loop {
            if above.as_os_str() == "/" {
                break Ok(PathBuf::from("/"));
            }
            if let Some(known) = self.folders().get(above.as_os_str()) {
                break known.clone();
            }
            unknown.push(above);
            above = split_last(above).0;
        };
        for folder in unknown.into_iter().rev() {
            real = match descend(store, real?, split_last(folder).1, LastLink::Followed) {
                Ok((real, FileKind::Folder)) => Ok(real),
                Ok(_) => Err(Errno::NOTDIR),
                Err(error) => Err(error),
            };
            self.folders().insert(folder.into(), real.clone());
        }
        real
    }
}

/// Goes from the real folder `real` along `way`.
fn descend(
    store: &dyn Store,
    mut real: PathBuf,
    way: &OsStr,
    last: LastLink,
) -> Result<(PathBuf, FileKind), Errno> {
    let (mut way, mut at, mut links) = (Cow::from(way.as_bytes()), 0, 0);
    loop {
        let end = memchr::memchr(b'/', &way[at..]).map_or(way.len(), |slash| at + slash);
        let is_last = end == way.len();
        let kind = match &way[at..end] {
            b"" | b"." => FileKind::Folder,
            b".." => {
                real.pop();
                FileKind::Folder
            }
            name => {
                real.push(OsStr::from_bytes(name));
                store.kind(&real)?
            }
        };
        if is_last && (kind != FileKind::Link || last == LastLink::Kept) {
            return Ok((real, kind));
        }
        match kind {
            FileKind::Folder => at = end + 1,
            FileKind::File | FileKind::Other => return Err(Errno::NOTDIR),
            FileKind::Link => {
                let target = store.link_target(&real)?;
                links += 1;
                if links > MOST_LINKS || !store.may_follow(&real, &target) {
                    return Err(Errno::LOOP);
                }
                real.pop();
                if target.is_absolute() {
                    real = PathBuf::from("/");
                }
                (way, at) = ([target.as_os_str().as_bytes(), &way[end..]].concat().into(), 0);
            }
        }
    }
}
