//! What `bob keep` is asked for, and the paths that this comes to.

use crate::claude::facts::files::RUNTIME;
use crate::dotfiles::base::linking_marker;
use crate::dotfiles::drift::{Change, Comparison};
use crate::system::context::Context;
use anyhow::{Context as _, Result, bail};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub struct KeepRequest {
    /// Without any, all that differs.
    pub paths: Vec<PathBuf>,
    pub dry_run: bool,
    pub with_env: bool,
    /// In a conflict, the home wins.
    pub overwrite: bool,
    /// Files that were deleted here, and go from the source whether or not any `paths` are named.
    pub deleted: Vec<PathBuf>,
}

/// The paths in the home to keep. A deletion, and an entry that is not compared, have to be named.
pub(super) fn chosen(
    context: &Context,
    comparison: &Comparison,
    named: &[PathBuf],
) -> Result<BTreeSet<PathBuf>> {
    let outgoing = comparison
        .differences
        .iter()
        .filter(|found| matches!(found.change, Change::Edited | Change::Local));
    // A run that was killed has left copies where links belong.
    let unlinked = comparison
        .differences
        .iter()
        .filter(|found| found.change == Change::Unlinked && found.is_deployable());
    let unfinished = unlinked.filter(|_| context.files.is_present(&linking_marker(context)));
    let mut chosen: BTreeSet<_> = unfinished.map(|found| found.relative.clone()).collect();
    // Settings that differ only in what stays here are no difference, but --with-env can take from them.
    let outgoing: BTreeSet<_> =
        outgoing.map(|found| &found.relative).chain(comparison.merges.keys()).collect();
    if named.is_empty() {
        chosen.extend(outgoing.into_iter().cloned());
        return Ok(chosen);
    }
    for path in named {
        let relative = comparison
            .resolve(context, path)
            .with_context(|| format!("{} is not in {}", path.display(), context.home.display()))?;
        let entry = relative.iter().next().unwrap_or_default().to_string_lossy();
        if RUNTIME.contains(&&*entry) || entry.starts_with('.') {
            bail!(
                "{} belongs to this machine: it may hold your login or your conversations",
                path.display()
            );
        }
        let mut in_source = comparison
            .files()
            .map(|(file, _)| file)
            .filter(|file| file.starts_with(&relative))
            .peekable();
        let is_new = in_source.peek().is_none() && !entry.is_empty();
        let is_deleted = context.files.own_metadata(&context.home.join(&relative))?.is_none();
        chosen.extend(in_source.filter(|_| is_deleted).map(Path::to_owned));
        chosen.extend(
            outgoing
                .iter()
                .filter(|other| !is_new && other.starts_with(&relative))
                .map(|other| other.to_path_buf()),
        );
        chosen.extend(is_new.then_some(relative));
    }
    // Either name of a renamed file stands for both.
    for found in &comparison.differences {
        let Some(new) = &found.renamed_to else { continue };
        if new.ancestors().any(|part| chosen.contains(part)) {
            chosen.insert(found.relative.clone());
        } else if chosen.contains(&found.relative) {
            chosen.insert(new.clone());
        }
    }
    Ok(chosen)
}
