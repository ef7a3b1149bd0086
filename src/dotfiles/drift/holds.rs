//! What must not be deployed, because it would break something that works or could not succeed.

use std::path::Path;

use super::listing::is_blank;
use super::{Change, Comparison, Difference, Sides};
use crate::model::text::outside_code_fences;
use crate::system::access::{self, Unwritable};
use crate::system::files::Files;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Hold {
    /// With what would follow, in words.
    #[error("{0}")]
    Harmful(String),
    #[error("chezmoi leaves in place what it has forgotten")]
    Forgotten,
    #[error("the source's file is empty")]
    Emptied,
    #[error("the source's file has conflict markers")]
    ConflictMarkers,
    #[error("it is not saved as UTF-8, so a merge would spoil its other text")]
    NotUtf8,
    #[error("the source is in the middle of a {0}")]
    Unfinished(&'static str),

    #[error(transparent)]
    Unwritable(Unwritable),
}

impl Hold {
    /// Whether `--overwrite` sets it aside.
    pub fn can_be_overruled(&self) -> bool {
        !matches!(self, Self::Harmful(_) | Self::Unfinished(_) | Self::Unwritable(_))
    }
}

pub fn has_conflict_markers(path: &Path, bytes: &[u8]) -> bool {
    if memchr::memmem::find(bytes, b">>>>>>> ").is_none() {
        return false;
    }
    let text = String::from_utf8_lossy(bytes);
    // A skill about git may well show some.
    let lines: Vec<_> = match path.extension().is_some_and(|ending| ending == "md") {
        true => outside_code_fences(&text).map(|(_, line)| line).collect(),
        false => text.lines().collect(),
    };
    ["<<<<<<< ", ">>>>>>> "].iter().all(|marker| lines.iter().any(|line| line.starts_with(marker)))
}

pub(super) fn place(sides: &Sides<'_>, comparison: &mut Comparison) {
    if !comparison.differences.iter().any(Difference::is_deployable) {
        return;
    }
    let unfinished = sides.repo.and_then(|repo| repo.unfinished()).map(Hold::Unfinished);
    let hold = |found: &Difference| match found.is_deployable() {
        true => unfinished.clone().or_else(|| of_file(&sides.context.files, comparison, found)),
        false => found.hold.clone(),
    };
    let holds: Vec<_> = comparison.differences.iter().map(hold).collect();
    comparison.differences.iter_mut().zip(holds).for_each(|(found, hold)| found.hold = hold);
}

fn of_file(files: &Files, comparison: &Comparison, difference: &Difference) -> Option<Hold> {
    let path = comparison.home.join(&difference.relative);
    let has_markers = |file: &Path| {
        files.bytes(file).ok().flatten().is_some_and(|bytes| has_conflict_markers(&path, &bytes))
    };
    let source = comparison.source_of(&difference.relative).map(|source| source.path.as_path());
    let merge = comparison.merges.get(&difference.relative).filter(|it| it.settings().is_some());
    let settings = merge.and_then(|merge| merge.here.bytes());
    let access = match (difference.change, source) {
        (Change::Behind, _) if settings.is_some_and(|bytes| str::from_utf8(bytes).is_err()) => {
            return Some(Hold::NotUtf8);
        }
        (Change::Behind, Some(source)) if is_blank(files, source) && !is_blank(files, &path) => {
            return Some(Hold::Emptied);
        }
        (Change::Behind | Change::Missing, Some(source))
            if has_markers(source) && !has_markers(&path) =>
        {
            return Some(Hold::ConflictMarkers);
        }
        (Change::Mode, _) => access::to_make_executable(files, &files.real_path(&path)),
        (Change::Behind, _) => access::to_replace(files, &files.real_path(&path)),
        _ => access::to_replace(files, &path),
    };
    access.err().map(Hold::Unwritable)
}
