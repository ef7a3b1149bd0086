//! Looks for what only the home has. It enters only folders that the source has too.

use std::path::{Path, PathBuf};

use super::Sides;
use crate::model::path::{PathSet, UNFINISHED_PREFIX};
use crate::system::parallel::{self, Visit};
use crate::system::presence;
use crate::system::read::{self, FileError};

pub enum HomeOnly {
    /// The topmost path of something that the source lacks, relative to the home.
    Extra(PathBuf),
    /// A file that a killed deploy did not finish.
    Leftover(PathBuf),
}

/// Searches the home's top-level `entries`. `known` is what the source has.
pub fn in_home(
    sides: &Sides<'_>,
    entries: &[PathBuf],
    known: &PathSet<'_>,
) -> Vec<Result<HomeOnly, FileError>> {
    let is_open = |relative: &PathBuf| !known.has_file(relative) && !sides.is_excluded(relative);
    let home = &sides.context.home;
    let present = entries.iter().filter(|&at| read::is_present(&home.join(at))).cloned();
    parallel::walk(present.filter(is_open).collect(), |relative| {
        let path = home.join(relative);
        if is_unfinished(relative) {
            return Visit::Found(Ok(HomeOnly::Leftover(path)));
        }
        // A dead link is the `links` section's finding, and a link into the checkout travels with it.
        let checkout = sides.repo.map_or(&sides.tree.folder, |repo| &repo.root);
        let leads_into_checkout = || {
            read::lead_to_same(&path, &sides.tree.folder.join(relative))
                || read::real_path(&path).starts_with(checkout)
                    && !read::real_path(home).starts_with(checkout)
        };
        if path.is_symlink() && (presence::of(&path).is_surely_absent() || leads_into_checkout()) {
            return Visit::Enter(Vec::new());
        }
        if !known.has_folder(relative) {
            return Visit::Found(Ok(HomeOnly::Extra(relative.clone())));
        }
        match read::unsorted_entries(&path) {
            Ok(entries) => {
                let children = entries.iter().map(|entry| relative.join(entry.file_name()));
                Visit::Enter(children.filter(is_open).collect())
            }
            Err(error) => Visit::Found(Err(error)),
        }
    })
}

fn is_unfinished(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(UNFINISHED_PREFIX.as_bytes())
}
