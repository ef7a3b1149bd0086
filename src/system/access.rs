//! Whether a change could be made, so that none is offered that cannot work.

use std::path::{Path, PathBuf};

use rustix::fs::Access;
use rustix::io::Errno;

use crate::model::path::folder_of;
use crate::system::files::Files;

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
pub fn to_replace(files: &Files, path: &Path) -> Result<(), Unwritable> {
    let Some(folder) = folder_of(path).ancestors().find(|folder| files.is_present(folder)) else {
        return Ok(());
    };
    outside_nix_store(&files.real_path(folder))?;
    match files.access(folder, Access::WRITE_OK | Access::EXEC_OK) {
        Err(Errno::ROFS) => Err(Unwritable::ReadOnlyDisk),
        Err(Errno::ACCESS | Errno::PERM) => Err(Unwritable::Folder(folder.to_owned())),
        _ => owned(files, path),
    }
}

/// Why `chmod +x` would not make the real `file` run.
pub fn to_make_executable(files: &Files, file: &Path) -> Result<(), Unwritable> {
    outside_nix_store(file)?;
    owned(files, file)?;
    let has_the_bit = matches!(files.metadata(file), Ok(Some(found)) if found.has_execute_bit());
    match files.access(file, Access::WRITE_OK) {
        _ if has_the_bit && !files.is_executable(file) => Err(Unwritable::NoExec),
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

fn owned(files: &Files, path: &Path) -> Result<(), Unwritable> {
    let user = rustix::process::geteuid();
    match files.own_metadata(path) {
        Ok(Some(found)) if !user.is_root() && found.owner != user.as_raw() => {
            Err(Unwritable::OtherOwner)
        }
        _ => Ok(()),
    }
}
