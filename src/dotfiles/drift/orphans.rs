//! What only the home has: whether the source ever had it.

use std::path::{Path, PathBuf};

use super::Hold;
use super::past::Past;
use super::{Change, Comparison, Difference, Sides};
use crate::claude::facts::files::SETTINGS;
use crate::dotfiles::base::Base;
use crate::model::bytes::digest;
use crate::model::change::FileState;
use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::system::files::FileKind;
use crate::system::files::Visited;
use crate::system::git::Lineage;

/// Sorts a path that only the home has into orphan, edited or local. A link is never entered: what
/// lies behind it is not the home's to delete.
pub fn sort(
    sides: &Sides<'_>,
    past: &Past,
    relative: &Path,
    comparison: &mut Comparison,
) -> Result<(), FileError> {
    let path = sides.context.home.join(relative);
    let Ok(Some(own)) = sides.context.files.own_metadata(&path) else { return Ok(()) };
    if own.is_dir() && past.had_anything_under(relative) {
        let entries = sides.context.files.list(&path)?;
        comparison.leftovers.extend(entries.is_empty().then_some(path));
        let children = entries.iter().map(|entry| relative.join(&entry.name));
        return children
            .filter(|child| !sides.is_excluded(child))
            .try_for_each(|child| sort(sides, past, &child, comparison));
    }
    // Git has no way to hold an empty folder.
    let mut has_files = false;
    let errors = sides.context.files.walk(&path, |Visited { kind, .. }| {
        has_files |= kind != FileKind::Folder;
        !has_files
    });
    if !has_files && errors.is_empty() {
        return Ok(());
    }
    // The source has it too, so git ignores it.
    let theirs = sides.context.files.own_metadata(&sides.tree.folder.join(relative)).ok().flatten();
    if theirs.is_some_and(|theirs| theirs.is_dir() == own.is_dir()) {
        return Ok(());
    }
    // A stash, a reset or another branch deletes nothing.
    let is_in_history = |base: &&Base| {
        base.uncommitted.is_none()
            && past.lineage(sides, base.commit.as_ref()) == Lineage::InHistory
    };
    let base = past.bases.get(relative).filter(is_in_history);
    // Claude Code writes to its settings, so they stay even when the source stops providing them.
    let was_deployed = (base.is_some() || past.had(relative))
        && !past.bases.taken_back.contains(&*relative.to_string_lossy())
        && relative != Path::new(SETTINGS)
        && !own.is_dir()
        && sides
            .context
            .files
            .real_path(folder_of(&path))
            .starts_with(sides.context.files.real_path(&sides.context.home));
    let seen = was_deployed.then(|| sides.context.files.state(&path)).transpose()?;
    let content = seen.as_ref().and_then(|seen| match seen {
        FileState::Link(target) => Some(target.as_os_str().as_encoded_bytes()),
        other => other.bytes(),
    });
    let change = match content {
        Some(content)
            if past.has(relative, content)
                || base.is_some_and(|base| base.digest == digest(content)) =>
        {
            Change::Orphan
        }
        Some(_) if own.is_file() => Change::Edited,
        _ => Change::Local,
    };
    let hold =
        (change == Change::Orphan && sides.tree.chezmoi.is_some()).then_some(Hold::Forgotten);
    let is_conflict = change == Change::Edited;
    comparison.differences.push(Difference {
        seen,
        hold,
        is_conflict,
        ..Difference::new(relative, change)
    });
    Ok(())
}

/// A file that was taken out of git and then ignored belongs to each machine.
pub fn drop_ignored(sides: &Sides<'_>, comparison: &mut Comparison) {
    let Comparison { differences, files, errors, .. } = comparison;
    let was_deleted = |difference: &Difference| {
        difference.change != Change::Local && !files.contains_key(difference.relative.as_os_str())
    };
    let in_checkout = |difference: &Difference| sides.prefix().join(&difference.relative);
    let deleted: Vec<_> =
        differences.iter().filter(|difference| was_deleted(difference)).map(in_checkout).collect();
    let Some(repo) = sides.repo.filter(|_| !deleted.is_empty() && sides.tree.chezmoi.is_none())
    else {
        return;
    };
    // A rule that covers the whole tree, such as `.claude/` in a global file, says nothing of one path.
    let anything = sides.prefix().join("any-name-at-all");
    match repo.ignored(
        sides.context,
        &deleted.iter().chain([&anything]).map(PathBuf::as_path).collect::<Vec<_>>(),
    ) {
        Ok(ignored) if ignored.contains(&anything) => {}
        Ok(ignored) => differences.retain(|difference| !ignored.contains(&in_checkout(difference))),
        Err(error) => errors.push(error.to_string()),
    }
}
