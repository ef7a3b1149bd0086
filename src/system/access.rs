//! Whether a change could be made, so that none is offered that cannot work.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use rustix::io::Errno;

use super::read;
use crate::model::path::folder_of;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unwritable {
    #[error("it is in the Nix store, and comes from your Nix configuration")]
    NixStore,
    #[error("its disk is read-only")]
    ReadOnlyDisk,
    #[error("its disk is mounted with noexec")]
    NoExec,
    #[error("it belongs to another user")]
    OtherOwner,
    #[error("you may not write in {}", .0.display())]
    Folder(PathBuf),
}

/// Why nothing can be put at `path`, or be taken away from there.
pub fn to_replace(path: &Path) -> Result<(), Unwritable> {
    let Some(folder) = folder_of(path).ancestors().find(|folder| read::is_present(folder)) else {
        return Ok(());
    };
    outside_nix_store(&read::real_path(folder))?;
    match rustix::fs::access(folder, Access::WRITE_OK | Access::EXEC_OK) {
        Err(Errno::ROFS) => Err(Unwritable::ReadOnlyDisk),
        Err(Errno::ACCESS | Errno::PERM) => Err(Unwritable::Folder(folder.to_owned())),
        _ => owned(path),
    }
}

/// Why `chmod +x` would not make the real `file` run.
pub fn to_make_executable(file: &Path) -> Result<(), Unwritable> {
    outside_nix_store(file)?;
    owned(file)?;
    let has_the_bit = file.metadata().is_ok_and(|found| found.mode() & 0o100 != 0);
    match rustix::fs::access(file, Access::WRITE_OK) {
        _ if has_the_bit && !read::is_executable(file) => Err(Unwritable::NoExec),
        Err(Errno::ROFS) => Err(Unwritable::ReadOnlyDisk),
        _ => Ok(()),
    }
}

fn outside_nix_store(path: &Path) -> Result<(), Unwritable> {
    match path.ancestors().any(|folder| folder.ends_with("nix/store")) {
        true => Err(Unwritable::NixStore),
        false => Ok(()),
    }
}

fn owned(path: &Path) -> Result<(), Unwritable> {
    let user = rustix::process::geteuid();
    match path.symlink_metadata() {
        Ok(found) if !user.is_root() && found.uid() != user.as_raw() => Err(Unwritable::OtherOwner),
        _ => Ok(()),
    }
}
