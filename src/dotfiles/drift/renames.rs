//! Files that were renamed in the home: the source's name is missing there, and a new one has its text.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Change, Comparison, Sides};
use crate::claude::inventory;
use crate::claude::{Home, scripts};
use crate::dotfiles::base::stored_content;
use crate::model::path::folder_of;
use crate::system::files::{FileKind, Files, Visited};

/// A line that more files than this have says nothing about any of them.
const MOST_SHARERS: usize = 4;

/// Makes each missing file that has another name in the home an edit.
pub fn mark(sides: &Sides<'_>, home: &Home<'_>, comparison: &mut Comparison) {
    let has = |change| comparison.differences.iter().any(|found| found.change == change);
    if !has(Change::Missing) || !has(Change::Local) {
        return;
    }
    let gone = once_here(sides, comparison);
    if gone.is_empty() {
        return;
    }
    let mut renames =
        new_names(&sides.context.files, &gone, only_here(sides, comparison), comparison);
    // A script that a hook still runs has to come back, whatever is like it.
    let needed: HashSet<_> = scripts::in_home(home).into_iter().map(|used| used.script).collect();
    for found in &mut comparison.differences {
        if let Some(new) = renames
            .remove(&found.relative)
            .filter(|_| !needed.contains(&comparison.home.join(&found.relative)))
        {
            (found.change, found.renamed_to) = (Change::Edited, Some(new));
        }
    }
}

/// By the old names. `new` has the name and the bytes of each file that is only in the home.
pub fn new_names(
    files: &Files,
    gone: &[Gone],
    new: Vec<(PathBuf, Vec<u8>)>,
    comparison: &Comparison,
) -> HashMap<PathBuf, PathBuf> {
    let mut renames = pairs(gone, new);
    follow_folders(files, gone, &mut renames, comparison);
    renames
}

/// A file that the home lacks, as it had it.
pub struct Gone {
    pub relative: PathBuf,
    pub bytes: Vec<u8>,
    /// `bob` deployed or kept it in this very home. Otherwise only the very same text counts as a rename.
    pub is_known: bool,
}

fn once_here(sides: &Sides<'_>, comparison: &Comparison) -> Vec<Gone> {
    let is_deployed_by_other_means =
        comparison.bases.files.is_empty() && comparison.has_file_in_common;
    let is_reinstalled = comparison.settings().is_some_and(|settings| settings.is_reinstalled);
    let gone = |relative: &PathBuf| {
        let base = comparison.bases.get(relative);
        let bytes = match base {
            Some(base) => stored_content(sides.context, &base.digest)?,
            None if is_deployed_by_other_means => {
                sides.context.files.bytes(&comparison.source_of(relative)?.path).ok()??
            }
            None => return None,
        };
        Some(Gone {
            relative: relative.clone(),
            bytes,
            is_known: base.is_some() && !is_reinstalled,
        })
    };
    let missing = comparison.differences.iter().filter(|found| found.change == Change::Missing);
    missing.filter_map(|found| gone(&found.relative)).collect()
}

fn only_here(sides: &Sides<'_>, comparison: &Comparison) -> Vec<(PathBuf, Vec<u8>)> {
    let (files, mut found) = (&sides.context.files, Vec::new());
    for local in
        comparison.differences.iter().filter(|it| it.change == Change::Local && it.keys.is_empty())
    {
        // What cannot be read is no renamed file.
        let _ =
            files.walk(&comparison.home.join(&local.relative), |Visited { path, kind, .. }| {
                if kind == FileKind::File
                    && let (Ok(relative), Ok(Some(bytes))) =
                        (path.strip_prefix(&comparison.home), files.bytes(path))
                {
                    found.push((relative.to_owned(), bytes));
                }
                kind == FileKind::Folder && !path.file_name().is_some_and(inventory::is_installed)
            });
    }
    found
}

fn lines(text: &[u8]) -> HashSet<&[u8]> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect()
}

fn size(lines: &HashSet<&[u8]>) -> usize {
    lines.iter().map(|line| line.len()).sum()
}

/// New names by old ones: of the same text, or else, as in git, of more than half the same.
fn pairs(gone: &[Gone], mut new: Vec<(PathBuf, Vec<u8>)>) -> HashMap<PathBuf, PathBuf> {
    let (mut by_text, mut by_line) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for old in gone.iter().rev().filter(|old| !old.bytes.trim_ascii().is_empty()) {
        by_text.entry(&old.bytes).or_default().push(&old.relative);
    }
    let mut renames = HashMap::new();
    new.retain(|(relative, bytes)| {
        let old = by_text.get_mut(bytes).and_then(Vec::pop);
        renames.extend(old.map(|old| (old.clone(), relative.clone())));
        old.is_none()
    });
    for old in gone.iter().filter(|old| old.is_known && !renames.contains_key(&old.relative)) {
        let lines = lines(&old.bytes);
        let entry = (&old.relative, size(&lines));
        lines.into_iter().for_each(|line| by_line.entry(line).or_default().push(entry));
    }
    for (relative, bytes) in &new {
        let (lines, mut shared) = (lines(bytes), HashMap::<_, usize>::new());
        for line in &lines {
            let sharers = by_line.get(line).filter(|sharers| sharers.len() <= MOST_SHARERS);
            sharers
                .into_iter()
                .flatten()
                .for_each(|old| *shared.entry(*old).or_default() += line.len());
        }
        let own_size = size(&lines);
        shared.retain(|(old, size), shared| {
            2 * *shared > own_size.max(*size) && !renames.contains_key(*old)
        });
        let nearest = shared.into_iter().max_by_key(|&((old, _), shared)| (shared, old));
        renames.extend(nearest.map(|((old, _), _)| (old.clone(), relative.clone())));
    }
    renames
}

/// A folder that was renamed takes along all its files, however much they have changed.
fn follow_folders(
    files: &Files,
    gone: &[Gone],
    renames: &mut HashMap<PathBuf, PathBuf>,
    comparison: &Comparison,
) {
    let is_here = |relative: &Path| files.is_present(&comparison.home.join(relative));
    let mut folders = HashMap::new();
    for (old, new) in renames.iter() {
        let above = folder_of(old).ancestors().zip(folder_of(new).ancestors());
        folders.extend(
            above
                .take_while(|(old, _)| !is_here(old))
                .map(|(old, new)| (old.to_owned(), new.to_owned())),
        );
    }
    for Gone { relative, .. } in gone {
        let moved = |old: &Path| Some(folders.get(old)?.join(relative.strip_prefix(old).ok()?));
        let new = relative.ancestors().find_map(moved);
        if let Some(new) = new.filter(|new| is_here(new) && comparison.source_of(new).is_none()) {
            renames.entry(relative.clone()).or_insert(new);
        }
    }
}
