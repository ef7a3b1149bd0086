//! Puts the two trees side by side, without git. Most files are settled here.

use std::path::{Path, PathBuf};

use super::extras::{self, HomeOnly};
use super::listing::{Deployable, SourceListing};
use super::{Change, Comparison, Difference, Sides};
use crate::model::file_error::FileError;
use crate::model::path::PathSet;
use crate::model::path::split_last;
use crate::system::files::Files;
use crate::system::files::Presence;
use crate::system::files::{FileKind, Metadata};
use crate::system::parallel;

const FILES_PER_THREAD: usize = 128;

/// What only history can settle.
#[derive(Debug, Default)]
pub struct Unsettled {
    /// Files on both sides whose bytes differ.
    pub differing: Vec<PathBuf>,
    /// In a stowed tree, the files that are the same on both sides and yet are not one file.
    pub copies: Vec<PathBuf>,
    /// The topmost paths that only the home has.
    pub extra: Vec<PathBuf>,
    /// Missing files, each with the path of what has its place in the home.
    pub obstructed: Vec<(PathBuf, PathBuf)>,
    /// The home has a file just as the source has it.
    pub has_file_in_common: bool,
}

enum FileComparison {
    Same,
    Copy,
    /// Git lists it, but it has been deleted.
    Deleted,
    /// A submodule, a linked folder, or a link to some other file of the source.
    Uncompared,
    Settled(Change),
    Differs,
    Obstructed(PathBuf),
}

pub fn look(sides: &Sides<'_>, listing: SourceListing, comparison: &mut Comparison) -> Unsettled {
    let compared = parallel::map_busy(&listing.files, FILES_PER_THREAD, |(relative, source)| {
        compare_file(sides, relative, source)
    });
    let mut unsettled = Unsettled::default();
    comparison.generated.extend(listing.generated);
    for (_, source) in &listing.conflicted {
        comparison
            .errors
            .push(format!("{} has a merge conflict; resolve it first", source.path.display()));
    }
    let mut files = Vec::with_capacity(compared.len());
    for ((relative, source), compare_file) in listing.files.into_iter().zip(compared) {
        unsettled.has_file_in_common |= matches!(
            compare_file,
            Ok(FileComparison::Same | FileComparison::Copy | FileComparison::Settled(Change::Mode))
        );
        match compare_file {
            Ok(FileComparison::Same) => {}
            Ok(FileComparison::Copy) => {
                unsettled.copies.extend(sides.tree.stow.as_ref().map(|_| relative.clone()))
            }
            Ok(FileComparison::Deleted) => continue,
            Ok(FileComparison::Uncompared) => comparison.uncompared.push(relative.clone()),
            Ok(FileComparison::Settled(change)) => {
                comparison.differences.push(Difference::new(&relative, change))
            }
            Ok(FileComparison::Differs) => unsettled.differing.push(relative.clone()),
            Ok(FileComparison::Obstructed(by)) => unsettled.obstructed.push((relative.clone(), by)),
            Err(error) => comparison.errors.push(error.to_string()),
        }
        files.push((relative, source));
    }
    let known = files
        .iter()
        .chain(&listing.conflicted)
        .map(|(relative, _)| relative)
        .chain(&comparison.uncompared)
        .chain(comparison.generated.keys())
        .chain(&listing.absent_by_design);
    let mut known = PathSet::of(known.map(PathBuf::as_path));
    for (_, by) in &unsettled.obstructed {
        known.forget(by);
    }
    for found in extras::in_home(sides, &listing.entries, &known) {
        match found {
            Ok(HomeOnly::Extra(relative)) => unsettled.extra.push(relative),
            Ok(HomeOnly::Leftover(path)) => comparison.leftovers.push(path),
            Err(error) => comparison.errors.push(error.to_string()),
        }
    }
    comparison.files.extend(files.into_iter().map(|(relative, source)| (relative.into(), source)));
    unsettled
}

fn compare_file(
    sides: &Sides<'_>,
    relative: &Path,
    source: &Deployable,
) -> Result<FileComparison, FileError> {
    let home = &sides.context.home;
    let deployed = home.join(relative);
    let Some(theirs) = sides.context.files.metadata(&source.path)? else {
        // A link that is dead in the source has no content to deploy.
        return Ok(if sides.context.files.is_link(&source.path) {
            FileComparison::Same
        } else {
            FileComparison::Deleted
        });
    };
    let is_vouched_for = is_copy_by_index(sides, &deployed, &source.path, &theirs);
    let Some(ours) = sides.context.files.metadata(&deployed)? else {
        // A copied link that is dead here is still what the source has.
        let written = sides.context.files.link_target(&deployed);
        if written.is_some() && written == sides.context.files.link_target(&source.path) {
            return Ok(FileComparison::Same);
        }

        let is_file = |above: &&Path| {
            matches!(
                sides.context.files.presence(home.join(above)),
                Presence::File | Presence::Other
            )
        };
        return Ok(match relative.ancestors().find(is_file) {
            _ if theirs.is_dir() && !is_whole_folder(&sides.context.files, &source.path)? => {
                FileComparison::Deleted
            }
            _ if theirs.is_dir() && sides.context.files.paths_in(&source.path)?.is_empty() => {
                FileComparison::Same
            }
            _ if sides.tree.stow.as_ref().is_some_and(|stow| stow.ignores(relative)) => {
                FileComparison::Same
            }
            Some(above) => FileComparison::Obstructed(above.to_owned()),
            None => FileComparison::Settled(Change::Missing),
        });
    };
    let lost_its_mode = source.mode_given(theirs.mode) & 0o100 > ours.mode & 0o100;
    Ok(if ours.is_same_inode(&theirs) {
        FileComparison::Same
    } else if theirs.is_dir() {
        if is_whole_folder(&sides.context.files, &source.path)? {
            FileComparison::Uncompared
        } else {
            FileComparison::Deleted
        }
    } else if ours.is_dir() {
        FileComparison::Obstructed(relative.to_owned())
    } else if !is_vouched_for && !sides.context.files.have_same_bytes(&deployed, &source.path)? {
        // Writing through such a link would change the source.
        if sides.context.files.real_path(&deployed).starts_with(&sides.tree.folder)
            && !sides.context.files.real_path(home).starts_with(&sides.tree.folder)
        {
            FileComparison::Uncompared
        } else {
            FileComparison::Differs
        }
    } else if lost_its_mode {
        FileComparison::Settled(Change::Mode)
    } else {
        FileComparison::Copy
    })
}

/// Where git's index vouches for the source's file, only the home's has to be read.
fn is_copy_by_index(sides: &Sides<'_>, deployed: &Path, source: &Path, theirs: &Metadata) -> bool {
    /// Comparing a larger file takes less time than hashing it.
    const LARGEST: u64 = 32 * 1024;
    let (files, Some(repo)) = (&sides.context.files, sides.repo.filter(|_| theirs.len <= LARGEST))
    else {
        return false;
    };
    // The listing is needed later anyway, and saves a look at each file.
    let (folder, name) = split_last(deployed);
    let is_plain = files.list(folder).is_ok_and(|entries| {
        let found = entries.binary_search_by(|entry| entry.name.as_os_str().cmp(name));
        found.is_ok_and(|found| entries[found].kind == FileKind::File)
    });
    is_plain
        && matches!(files.bytes_once(deployed), Ok(Some(bytes)) if repo.is_known_to_hold(source, theirs, &bytes))
}

/// A folder that git lists as one entry: a link, or a submodule, which is empty until it is checked
/// out. Any other folder has only taken a tracked file's place.
fn is_whole_folder(files: &Files, path: &Path) -> Result<bool, FileError> {
    Ok(files.is_link(path)
        || files.is_present(&path.join(".git"))
        || files.paths_in(path)?.is_empty())
}
