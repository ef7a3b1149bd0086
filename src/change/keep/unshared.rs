//! Files outside the shared folders that a kept script or memory file names. Such a file may be a
//! guard's list or a private log, so it is kept only when the user names it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::kept_file::KeptFile;
use super::objection::is_never_kept;
use crate::claude::facts::files::MEMORY_FILE;
use crate::claude::{Home, Setup, mentions, scripts};
use crate::dotfiles::drift::{Comparison, may_be_shared};
use crate::dotfiles::source::{Source, Tree};
use crate::model::bytes::decode;

const LOGS: [&str; 3] = ["log", "logs", "jsonl"];

/// By their path in the home.
pub fn needed_by(
    home: &Home<'_>,
    source: &Source,
    tree: &Tree,
    comparison: &Comparison,
    kept: &[KeptFile],
) -> BTreeSet<PathBuf> {
    let context = home.context;
    let inside = |path: &Path| Some(path.strip_prefix(&context.home).ok()?.to_owned());
    let run = std::cell::LazyCell::new(|| scripts::in_home(home));
    let mut named = BTreeSet::new();
    for file in kept {
        if file.relative == Path::new(MEMORY_FILE) {
            let setup = Setup::new(home, None);
            let imports = setup.memory().files.iter().filter(|it| it.imported_by.is_some());
            named.extend(imports.filter_map(|it| inside(&it.path)));
        } else if file.relative.extension().is_none_or(|ending| ending != "md")
            && run.iter().any(|used| used.script == context.home.join(&file.relative))
        {
            let text = decode(file.content.bytes().unwrap_or_default());
            named.extend(mentions::entries_in(&text).into_iter().map(PathBuf::from));
        }
    }
    let is_shared = |relative: &Path| {
        let path = tree.folder.join(relative);
        kept.iter().any(|file| file.relative.starts_with(relative))
            || comparison.files().any(|(file, _)| file.starts_with(relative))
            || relative.ancestors().any(|part| !comparison.at(part).is_empty())
            || source.repo().is_some_and(|repo| {
                path.strip_prefix(&repo.root)
                    .is_ok_and(|it| repo.tracks(context, it).unwrap_or(false))
            })
    };
    named.retain(|relative| {
        let ending = relative.extension().or(relative.file_name()).unwrap_or_default();
        relative.iter().next().is_some_and(|entry| may_be_shared(entry.as_ref()))
            && !LOGS.iter().any(|log| ending == *log)
            && !is_never_kept(context, relative)
            && context.files.is_present(&context.home.join(relative))
            && !is_shared(relative)
    });
    named
}
