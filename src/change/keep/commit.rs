//! The line that commits what was kept, and nothing else.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::change::report::{Action, Changed, Changes};
use crate::dotfiles::source::{Source, Tree};
use crate::model::path::PathSet;
use crate::model::shell::ShellLine;
use crate::system::context::Context;
use crate::system::files::{FileKind, Files, Visited};

/// The `written` paths. Where they are many, a folder stands for its files, unless it would take
/// along anything else, such as a `.env` that was never kept.
fn shortest_cover<'a>(files: &Files, top: &'a Path, written: &[&'a Path]) -> BTreeSet<&'a Path> {
    const MOST_NAMED: usize = 8;
    let named = BTreeSet::from_iter(written.iter().copied());
    if named.len() <= MOST_NAMED {
        return named;
    }
    let mut others = Vec::new();
    let errors = files.walk(top, |Visited { path, kind, .. }| {
        let is_folder = kind == FileKind::Folder && !path.ends_with(".git");
        if !is_folder && !named.contains(path) {
            others.push(path.to_owned());
        }
        is_folder
    });
    others.extend(errors.into_iter().map(|error| error.path.join("unread")));
    let others = PathSet::of(others.iter().map(PathBuf::as_path));
    let is_whole = |folder: &&Path| folder.starts_with(top) && !others.has_folder(folder);
    written
        .iter()
        .map(|path| path.ancestors().take_while(is_whole).last().unwrap_or(path))
        .collect()
}

pub fn commit_line(
    context: &Context,
    source: &Source,
    tree: &Tree,
    changes: &Changes,
) -> Option<ShellLine> {
    let (repo, files) = (source.repo()?, &context.files);
    let root = &repo.root;
    // git refuses a path that is gone, and that it never knew.
    let tracked = LazyCell::new(|| {
        repo.tracked(context, &Path::new(".").join(tree.folder.strip_prefix(root).ok()?)).ok()
    });
    let is_known = |change: &&Changed| {
        change.action != Action::Remove
            || tracked
                .as_ref()
                .zip(change.path.strip_prefix(root).ok())
                .is_none_or(|(all, path)| all.contains(path))
    };
    let inside = |path: &Path| Some(Path::new(".").join(path.strip_prefix(root).ok()?));
    let written: Vec<_> = changes
        .changes
        .iter()
        .filter(is_known)
        .map(|change| &*change.path)
        .filter(|path| path.starts_with(&tree.folder))
        .collect();
    let paths: Vec<_> =
        shortest_cover(files, &tree.folder, &written).into_iter().filter_map(inside).collect();

    let git = || ShellLine::new("git -C").path(root);
    let add = paths.iter().fold(git().syntax("add"), ShellLine::arg);
    // Whatever else is staged stays out of it.
    let commit = git().syntax("commit -m 'Update the Claude Code set-up' --");
    let commit = paths.iter().fold(commit, ShellLine::arg);
    (!paths.is_empty()).then(|| ShellLine::all([add, commit]))
}
