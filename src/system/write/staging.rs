//! Files that are written beside their place, and what a killed run leaves of them.

use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown, symlink};
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use tempfile::{Builder, TempPath};

use crate::model::bytes::digest;
use crate::model::path::{UNFINISHED_PREFIX, folder_of};
use crate::system::files::Files;

/// Permission bits for a new file.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// What the umask leaves of read and write for all.
    Ordinary,
    Exactly(u32),
}

impl Mode {
    pub const PRIVATE: Self = Self::Exactly(0o600);
}

fn machine() -> String {
    digest(rustix::system::uname().nodename().to_bytes())[..8].to_owned()
}

/// The name says who is writing, so that a later run can tell whether anyone still is.
fn prefix() -> String {
    format!("{UNFINISHED_PREFIX}{}.{}.", machine(), std::process::id())
}

pub(super) fn file(path: &Path, mut content: impl Read, mode: Mode) -> io::Result<TempPath> {
    let while_writing = match mode {
        Mode::Ordinary => 0o666,
        Mode::Exactly(_) => 0o600,
    };
    let mut staged = Builder::new()
        .prefix(&prefix())
        .permissions(Permissions::from_mode(while_writing))
        .tempfile_in(folder_of(path))?;
    io::copy(&mut content, staged.as_file_mut())?;
    // Under sudo the file would become root's. Others may not give a file away, and need not.
    if let Ok(replaced) = path.symlink_metadata() {
        let _ = fchown(staged.as_file(), Some(replaced.uid()), Some(replaced.gid()));
    }
    if let Mode::Exactly(bits) = mode {
        staged.as_file().set_permissions(Permissions::from_mode(bits))?;
    }
    // Not `sync_all`: on macOS that asks for a flush which network shares refuse.
    rustix::fs::fsync(staged.as_file())?;
    Ok(staged.into_temp_path())
}

pub(super) fn link(path: &Path, target: &Path) -> io::Result<TempPath> {
    let staged =
        Builder::new().prefix(&prefix()).make_in(folder_of(path), |at| symlink(target, at));
    Ok(staged?.into_temp_path())
}

/// A free name beside `path`. It takes no room, so a file can be removed from a full disk.
pub(super) fn name(path: &Path) -> io::Result<TempPath> {
    Ok(Builder::new().prefix(&prefix()).make_in(folder_of(path), |_| Ok(()))?.into_temp_path())
}

/// Removes what killed runs left in `folder`. One that stays does no harm.
pub fn sweep(files: &Files, folder: &Path) {
    let _changing = files.changing();
    for entry in Files::live().list(folder).unwrap_or_default().iter() {
        if entry.name.to_string_lossy().strip_prefix(UNFINISHED_PREFIX).is_some_and(is_abandoned) {
            let _ = fs::remove_file(folder.join(&entry.name));
        }
    }
}

fn is_abandoned(writer: &str) -> bool {
    match writer.split('.').collect::<Vec<_>>()[..] {
        // In a shared folder, each machine clears its own.
        [host, pid, _] => {
            let pid = pid.parse().ok().filter(|pid| *pid > 0).and_then(Pid::from_raw);
            host == machine() && pid.is_none_or(|pid| test_kill_process(pid) == Err(Errno::SRCH))
        }
        _ => true,
    }
}
