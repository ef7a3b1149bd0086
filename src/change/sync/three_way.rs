//! Merges two versions of a file: settings by meaning, and other files by line.

use std::path::Path;

use super::checkout::Checkout;
use super::report::Conflict;
use super::request::Prefer;
use crate::change::journal::Descent;
use crate::dotfiles::merge::{Delta, SettingsMerge, Version, with_mark_of};
use crate::engines::diff::described;
use crate::model::change::FileState;
use crate::system::git::lines::{self, OnConflict};

/// `states` are the base, ours and theirs.
pub fn three_way(
    checkout: &Checkout<'_>,
    path: &Path,
    states: [&FileState; 3],
    prefer: Option<Prefer>,
) -> Result<FileState, Vec<Conflict>> {
    let [base, ours, theirs] = states;
    if ours.is_same_to_git(theirs) || base.is_same_to_git(theirs) {
        return Ok(ours.clone());
    }
    let [old, own, their] = states.map(|state| state.bytes().unwrap_or_default());
    let are_files = ours.bytes().and(theirs.bytes()).is_some();
    let settings = (are_files && checkout.is_settings(path))
        .then(|| SettingsMerge::of_three(old, own, their, &[]))
        .flatten();
    let merged = match (&settings, prefer) {
        _ if base.is_same_to_git(ours) => return Ok(theirs.clone()),
        _ if !are_files => None,
        (Some(settings), None) if settings.has(Delta::is_conflict) => None,
        (Some(settings), _) => {
            let is_taken = |delta: &Delta| {
                delta.is_incoming() || delta.is_conflict() && prefer == Some(Prefer::There)
            };
            settings.in_home(is_taken).map(|text| with_mark_of(own, text))
        }
        (None, None) => lines::merged(old, own, their, OnConflict::Fail),
        (None, Some(Prefer::Here)) => lines::merged(old, own, their, OnConflict::TakeOurs),
        (None, Some(Prefer::There)) => lines::merged(old, their, own, OnConflict::TakeOurs),
    };
    let with_mode = if ours.is_executable() == base.is_executable()
        && theirs.is_executable() != base.is_executable()
    {
        theirs
    } else {
        ours
    };
    match (merged, prefer) {
        (Some(bytes), _) => Ok(with_mode.with_bytes(bytes)),
        (None, Some(Prefer::Here)) => Ok(ours.clone()),
        (None, Some(Prefer::There)) => Ok(theirs.clone()),
        (None, None) => {
            let name = checkout.name_of(path);
            let described: Vec<_> =
                settings.iter().flat_map(|it| &it.deltas).flat_map(described).collect();
            let mut found = Conflict::in_settings(&name, &described);
            if found.is_empty() {
                found.push(Conflict::of_file(
                    &name,
                    [ours, theirs].map(|it| *it != FileState::Absent),
                ));
            }
            Err(found)
        }
    }
}

/// What linked settings and their `committed` version have in common, now that all else is exchanged.
pub fn agreed(base: &[u8], here: &FileState, committed: &FileState) -> Option<Descent> {
    let settings = SettingsMerge::of_three(base, here.bytes()?, committed.bytes()?, &[])?;
    let is_open = |delta: &Delta| delta.is_conflict() || delta.is_incoming();
    let text = settings.base(|it| if is_open(it) { Version::Base } else { Version::Source })?;
    Some(Descent::Settings { text })
}

/// The `committed` settings, with those of this machine's changes that are in no conflict.
pub fn without_conflicts(
    base: &[u8],
    here: &FileState,
    committed: &FileState,
) -> Option<FileState> {
    let settings = SettingsMerge::of_three(base, here.bytes()?, committed.bytes()?, &[])?;
    let conflicts = settings.deltas.iter().filter(|delta| delta.is_conflict());
    let is_left = settings.with_dependents(Version::Here, conflicts);
    let text = settings.in_source(|delta| delta.is_outgoing() && !is_left(delta))?;
    Some(here.with_bytes(with_mark_of(committed.bytes()?, text)))
}
