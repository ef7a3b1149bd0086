//! The line that commits what was kept, and nothing else.

use std::collections::BTreeSet;
use std::collections::HashSet;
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
    let repo = source.repo()?;
    let inside = |path: &Path| Some(Path::new(".").join(path.strip_prefix(&repo.root).ok()?));
    let folder = inside(&tree.folder)?;
    let own = || changes.changes.iter().filter(|change| change.path.starts_with(&tree.folder));
    // git refuses a path that is gone, unless the index has it for `add`, and HEAD for `commit`.
    let (mut in_index, mut in_head) = (HashSet::new(), HashSet::new());
    if own().any(|change| change.action == Action::Remove) {
        in_index = repo.tracked(context, &folder).unwrap_or_default();
        let committed = repo.files_at(context, "HEAD", &[folder]).unwrap_or_default();
        in_head.extend(committed.into_iter().map(|version| version.path));
    }
    let [added, committed] = [in_index, in_head].map(|known| {
        let is_known = |change: &&Changed| {
            change.action != Action::Remove
                || change.path.strip_prefix(&repo.root).is_ok_and(|path| known.contains(path))
        };
        let written: Vec<_> = own().filter(is_known).map(|change| &*change.path).collect();
        let cover = shortest_cover(&context.files, &tree.folder, &written);
        Vec::from_iter(cover.into_iter().filter_map(inside))
    });
    let git = || ShellLine::new("git -C").path(&repo.root);
    let add = added.iter().fold(git().syntax("add"), ShellLine::arg);
    // Whatever else is staged stays out of it.
    let commit = git().syntax("commit -m 'Update the Claude Code set-up' --");
    let commit = committed.iter().fold(commit, ShellLine::arg);
    (!added.is_empty() && !committed.is_empty()).then(|| ShellLine::all([add, commit]))
}
