//! Each `bob serve` holds a lock on an empty file that is named after its port. The system drops
//! the lock with the process, so a file that a kill left behind lists nothing.

use std::fs::TryLockError;
use std::path::{Path, PathBuf};

use crate::system::context::Context;
use crate::system::read;

pub fn folder(context: &Context) -> PathBuf {
    context.state_dir.join("serving")
}

pub fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}/")
}

/// Each file in the folder, with the port that it stands for.
pub fn notes(context: &Context) -> impl Iterator<Item = (u16, PathBuf)> {
    let entries = read::entries(&folder(context)).unwrap_or_default().into_iter();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
}

pub fn is_held(note: &Path) -> bool {
    let file = read::metadata(note).ok().flatten().and_then(|found| read::open(note, &found).ok());
    file.is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub(super) fn ports(context: &Context) -> Vec<u16> {
    notes(context).filter(|(_, note)| is_held(note)).map(|(port, _)| port).collect()
}
