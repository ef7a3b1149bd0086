//! Looks for what only the home has. It enters only folders that the source has too.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::Sides;
use crate::model::file_error::FileError;
use crate::model::path::{PathSet, UNFINISHED_PREFIX};
use crate::system::parallel::{self, Visit};
use crate::system::presence;
use crate::system::read;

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
    let checkout = sides.repo.map_or(&sides.tree.folder, |repo| &repo.root);
    // A dead link is the `links` section's finding, and a link into the checkout travels with it.
    let is_followed = |link: &PathBuf| {
        let path = home.join(link);
        let leads_into_checkout = || {
            read::is_same_file(&path, &sides.tree.folder.join(link))
                || read::real_path(&path).starts_with(checkout)
                    && !read::real_path(home).starts_with(checkout)
        };
        is_unfinished(link) || presence::of(&path).may_be_there() && !leads_into_checkout()
    };
    let is_visited = |relative: &PathBuf, is_link: bool| {
        is_open(relative) && (!is_link || is_followed(relative))
    };
    let present = entries.iter().filter(|relative| {
        let found = read::own_metadata(&home.join(relative)).ok().flatten();
        found.is_some_and(|found| is_visited(relative, found.is_symlink()))
    });
    parallel::walk(present.cloned().collect(), |relative| {
        let path = home.join(relative);
        if is_unfinished(relative) {
            return Visit::Found(Ok(HomeOnly::Leftover(path)));
        }
        if !known.has_folder(relative) {
            return Visit::Found(Ok(HomeOnly::Extra(relative.clone())));
        }
        match read::unsorted_entries(&path) {
            Ok(entries) => {
                let child = |entry: &DirEntry| {
                    let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                    Some(relative.join(entry.file_name()))
                        .filter(|child| is_visited(child, is_link))
                };
                Visit::Enter(entries.iter().filter_map(child).collect())
            }
            Err(error) => Visit::Found(Err(error)),
        }
    })
}

fn is_unfinished(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(UNFINISHED_PREFIX.as_bytes())
}
