//! Each `bob serve` holds a lock on an empty file that is named after its port. The system drops
//! the lock with the process, so a file that a kill left behind lists nothing.

use std::fs::TryLockError;
use std::path::{Path, PathBuf};

use crate::model::path::name_of;
use crate::system::context::Context;
use crate::system::files::Files;

pub fn folder(context: &Context) -> PathBuf {
    context.state_dir.join("serving")
}

pub fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}/")
}

/// Each file in the folder, with the port that it stands for.
pub fn notes(context: &Context) -> impl Iterator<Item = (u16, PathBuf)> {
    let entries = context.files.paths_in(&folder(context)).unwrap_or_default().into_iter();
    entries.filter_map(|note| Some((name_of(&note).parse().ok()?, note)))
}

pub fn is_held(note: &Path) -> bool {
    let file = Files::live().open(note).ok();
    file.is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub(super) fn ports(context: &Context) -> Vec<u16> {
    notes(context).filter(|(_, note)| is_held(note)).map(|(port, _)| port).collect()
}
