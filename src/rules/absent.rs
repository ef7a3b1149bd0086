//! Many missing files with one cause: a folder above them is gone.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::model::path::common_folder;

/// Each path comes with the topmost folder above it that does not exist. Gives the deepest folder that
/// it shares with all others under that one, and how many those are.
pub fn absent_folders<'a>(
    paths: impl Iterator<Item = (&'a Path, &'a Path)>,
) -> HashMap<PathBuf, (PathBuf, usize)> {
    let mut groups: HashMap<&Path, BTreeSet<&Path>> = HashMap::new();
    for (path, topmost) in paths {
        groups.entry(topmost).or_default().insert(path);
    }
    let describe = |group: BTreeSet<&'a Path>| {
        let shared = (common_folder(group.iter().copied()), group.len());
        group.into_iter().map(move |path| (path.to_owned(), shared.clone()))
    };
    groups.into_values().flat_map(describe).collect()
}
