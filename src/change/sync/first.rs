//! The clone with which a machine starts.

use anyhow::{Result, bail};
use tempfile::TempDir;

use crate::dotfiles::source::CLONE;
use crate::model::path::{folder_of, name_of};
use crate::project::Machine;
use crate::system::context::Context;
use crate::system::git::exchange;
use crate::system::write;

const UNFINISHED: &str = "unfinished-";

/// Whether `repository` has yet to be cloned. It is an error where the machine has another source.
pub fn is_needed(context: &Context, repository: &str) -> Result<bool> {
    let machine = Machine::new(context);
    let Some(source) = machine.checked_source()? else { return Ok(true) };
    let real =
        |url: &str| context.files.real_path(&context.resolve(url.trim_end_matches('/').as_ref()));
    if source
        .repo()
        .and_then(|repo| repo.origin_url(context))
        .is_none_or(|url| real(&url) != real(repository))
    {
        bail!(
            "this machine already has its dotfiles in {}\nLeave out the repository to sync those.",
            source.root.display()
        );
    }
    Ok(false)
}

/// In a folder that goes when it is dropped.
pub fn trial(context: &Context, repository: &str) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    exchange::clone(context, repository, folder.path())?;
    Ok(folder)
}

/// It gets its name only once it is whole.
pub fn install(context: &Context, repository: &str) -> Result<()> {
    let (files, place) = (&context.files, context.user_home.join(CLONE));
    let parent = folder_of(&place);
    write::create_private_folders(files, parent)?;
    for left in files.paths_in(parent)?.iter().filter(|it| name_of(it).starts_with(UNFINISHED)) {
        let _ = write::remove_tree(files, left);
    }
    let folder = tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(parent)?;
    exchange::clone(context, repository, folder.path())?;
    Ok(write::rename_folder(files, folder.path(), &place)?)
}
