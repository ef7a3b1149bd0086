//! Looks for what only the home has. It enters only folders that the source has too.

use std::path::{Path, PathBuf};

use super::Sides;
use crate::model::file_error::FileError;
use crate::model::path::below;
use crate::model::path::{PathSet, UNFINISHED_PREFIX};
use crate::system::files::FileKind;
use crate::system::files::Visited;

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
    let is_open = |relative: &Path| !known.has_file(relative) && !sides.is_excluded(relative);
    let home = &sides.context.home;
    let checkout = sides.repo.map_or(&sides.tree.folder, |repo| &repo.root);
    // A dead link is the `links` section's finding, and a link into the checkout travels with it.
    let is_followed = |link: &Path| {
        let path = home.join(link);
        let leads_into_checkout = || {
            sides.context.files.is_same_file(&path, &sides.tree.folder.join(link))
                || sides.context.files.real_path(&path).starts_with(checkout)
                    && !sides.context.files.real_path(home).starts_with(checkout)
        };
        is_unfinished(link)
            || sides.context.files.presence(&path).may_be_there() && !leads_into_checkout()
    };

    let mut found = Vec::new();
    for entry in entries {
        let errors =
            sides.context.files.walk(&home.join(entry), |Visited { path, kind, .. }| {
                let relative = below(path, home).unwrap_or(path);
                if !is_open(relative) || kind == FileKind::Link && !is_followed(relative) {
                    return false;
                }
                if is_unfinished(relative) {
                    found.push(Ok(HomeOnly::Leftover(path.to_owned())));
                    return false;
                }
                let is_known = known.has_folder(relative);
                if !is_known {
                    found.push(Ok(HomeOnly::Extra(relative.to_owned())));
                }
                is_known
            });
        found.extend(errors.into_iter().map(Err));
    }
    found
}

fn is_unfinished(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(UNFINISHED_PREFIX.as_bytes())
}
