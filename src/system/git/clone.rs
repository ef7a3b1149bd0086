//! Lists what a clone would get if everything were committed now.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use git2::IndexEntry;

use super::work_tree::complete;
use super::{Repo, entry_in, fields, path_from};
use crate::model::path::PathSet;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::files::{GitKind, GitTree};
use crate::system::process::RunError;

const INDEX_VARIABLE: &str = "GIT_INDEX_FILE";

impl Repo {
    pub fn git_tree(&self, context: &Context) -> Result<GitTree, RunError> {
        // `git commit -a` shows its hooks what it is about to commit in an index of its own.
        let pending = context.path_var(INDEX_VARIABLE).map(|index| context.files.real_path(&index));
        let own_dir = context.files.real_path(&self.own_dir());
        let pending = pending.filter(|index| index.parent() == Some(&own_dir));
        if let Some(files) = pending.is_none().then(|| self.files_of_fresh_clone()).flatten() {
            return Ok(GitTree::new(&self.files, &self.root, files, HashSet::new(), false));
        }
        let list = ["-t", "--stage", "--cached", "--others", "--exclude-standard"];
        let mut git = self.git(context).args(self.list_index(context)).args(list);
        if let Some(index) = &pending {
            git = git.env(&[(INDEX_VARIABLE, index)]);
        }
        let keeps_modes = !self.is_off(context, "core.fileMode");
        let (mut files, mut not_added) = (Vec::new(), HashSet::new());
        for record in fields(&complete(git.run()?)?) {
            if let Some(untracked) = record.strip_prefix(b"? ") {
                let path = self.root.join(path_from(untracked));
                let recorded = as_added(&context.files, &path, keeps_modes);
                not_added.insert(path.clone());
                files.push((path, recorded));
            } else if let Some(([tag, mode, _, _], path)) = entry_in(record) {
                let path = self.root.join(path_from(path));
                let recorded = match mode {
                    _ if tag == "S" && !context.files.is_present(&path) => GitKind::Optional,
                    _ => as_tracked(u32::from_str_radix(mode, 8).unwrap_or_default()),
                };
                files.push((path, recorded));
            }
        }
        Ok(GitTree::new(&self.files, &self.root, files, not_added, pending.is_some()))
    }

    /// The index's files, where the work tree has no others. In a large one, finding that out would
    /// take longer than starting `git`.
    fn files_of_fresh_clone(&self) -> Option<Vec<(PathBuf, GitKind)>> {
        const LARGEST_INDEX: u64 = 64 * 1024;
        let index = self.files.metadata(&self.own_dir().join("index")).ok()?;
        index.filter(|index| index.len <= LARGEST_INDEX)?;
        let entries = &self.index()?.entries;
        let plain = |entry: &IndexEntry| {
            (entry.flags_extended == 0).then(|| (path_from(&entry.path), as_tracked(entry.mode)))
        };
        let files: Vec<_> = entries.iter().map(plain).collect::<Option<_>>()?;
        let known = PathSet::of(files.iter().map(|(path, _)| path.as_path()));
        self.holds_only(&known, &[PathBuf::new()])
            .then(|| files.iter().map(|(path, kind)| (self.root.join(path), *kind)).collect())
    }
}

fn as_tracked(mode: u32) -> GitKind {
    match mode {
        0o100_644 => GitKind::File,
        0o100_755 => GitKind::Executable,
        0o120_000 => GitKind::Symlink,
        _ => GitKind::Optional,
    }
}

fn as_added(files: &Files, path: &Path, keeps_modes: bool) -> GitKind {
    match files.own_metadata(path) {
        Ok(Some(found)) if found.is_symlink() => GitKind::Symlink,
        Ok(Some(found)) if found.is_dir() => GitKind::Optional,
        Ok(Some(found)) if keeps_modes && found.has_execute_bit() => GitKind::Executable,
        _ => GitKind::File,
    }
}
