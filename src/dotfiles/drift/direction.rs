//! Which side changed. The base is what `bob` last deployed or kept, else the nearest version in
//! the source's history.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::look::Unsettled;
use super::past::{Past, is_json, value_of};
use super::{Change, Comparison, Difference, Sides, orphans};
use crate::claude::facts::files::SETTINGS;
use crate::claude::settings::fatal_flaw;
use crate::dotfiles::base::{Bases, stored_content};
use crate::dotfiles::merge::{Ancestry, ChangedIn, Delta, Merge, Relation, SettingsMerge};
use crate::dotfiles::placement::Placement;
use crate::model::file_error::FileError;
use crate::model::text::digest;
use crate::syntax::json::{JsonFile, JsonType, same_value};
use crate::system::git::Gap;

pub fn decide(sides: &Sides<'_>, unsettled: Unsettled, comparison: &mut Comparison) {
    let mut merges = Vec::new();
    for relative in &unsettled.differing {
        match read_differing(sides, relative, comparison) {
            Ok(merge) => merges.extend(merge.map(|merge| (relative.as_path(), merge))),
            Err(error) => comparison.errors.push(error.to_string()),
        }
    }
    let (mut open, settled): (Vec<_>, Vec<_>) = merges.into_iter().partition(|(_, merge)| {
        merge
            .settings()
            .is_none_or(|settings| settings.has(|delta| delta.origin != ChangedIn::Local))
    });
    let mut past = Past::default();
    if !open.is_empty() || !unsettled.extra.is_empty() {
        past.bases = Bases::of(sides.context, &sides.tree.folder).unwrap_or_else(|error| {
            comparison.errors.push(error.to_string());
            Bases::default()
        });
        trace(sides, &mut open, &unsettled, &mut past);
    }
    let mut placement = Placement::new(&sides.context.files, &sides.context.home, sides.tree);
    let mut link_for = |relative: &Path, comparison: &Comparison| {
        let is_plain = !sides.context.files.is_link(&sides.context.home.join(relative));
        placement.link_at(relative, &comparison.source_of(relative).filter(|_| is_plain)?.path)
    };
    let mut copies = unsettled.copies;
    for (relative, mut merge) in open.into_iter().chain(settled) {
        merge.link = link_for(relative, comparison);
        if merge.settings().is_some_and(|settings| settings.deltas.is_empty()) {
            copies.push(relative.to_owned());
        }
        comparison.differences.extend(differences_of(relative, &merge));
        comparison.merges.insert(relative.to_owned(), merge);
    }
    // An install script may link some entries and copy others. Stow, whose links are relative, never does.
    copies.retain(|relative| {
        link_for(relative, comparison).is_some_and(|link| link.target.is_relative())
    });
    comparison
        .differences
        .extend(copies.iter().map(|relative| Difference::new(relative, Change::Unlinked)));
    for relative in &unsettled.extra {
        if let Err(error) = orphans::sort(sides, &past, relative, comparison) {
            comparison.errors.push(error.to_string());
        }
    }
    orphans::drop_ignored(sides, comparison);
    for (relative, by) in &unsettled.obstructed {
        let stays =
            |other: &Difference| other.relative.starts_with(by) && other.change != Change::Orphan;
        let change =
            if comparison.differences.iter().any(stays) { Change::Edited } else { Change::Missing };
        comparison.differences.push(Difference::new(relative, change));
    }
    if let Some(gap @ Gap::Unreadable(_)) = &past.gap {
        comparison.errors.push(format!("{}: {gap}", sides.tree.folder.display()));
    }
    comparison.history_gap = past.gap.or(comparison.history_gap.take());
}

/// What `bob` last deployed or kept of the files for which that still holds. `past` gets the
/// versions that came after.
fn known_bases<'a>(
    sides: &Sides<'_>,
    merges: &[(&'a Path, Merge)],
    past: &mut Past,
) -> BTreeMap<&'a Path, Vec<u8>> {
    let (mut known, mut in_doubt) = (BTreeMap::new(), Vec::new());
    let mut questions: BTreeMap<Option<String>, Vec<&Path>> = BTreeMap::new();
    for (relative, merge) in merges {
        let Some(base) = past.bases.get(relative) else { continue };
        let Some(content) = stored_content(sides.context, &base.digest) else { continue };
        let kept = base.uncommitted.as_ref().filter(|kept| **kept != digest(&merge.source));
        // Another tool may have deployed a later version.
        let have_both_changed = content != merge.source && merge.here.bytes() != Some(&content);
        if kept.is_some() || base.commit.is_some() && have_both_changed {
            questions.entry(base.commit.clone()).or_default().push(relative);
        }
        in_doubt.extend(kept.map(|kept| (*relative, merge, stored_content(sides.context, kept))));
        known.insert(*relative, content);
    }
    for (since, paths) in &questions {
        past.list(sides, paths, since.as_deref());
    }
    for (relative, merge, kept) in in_doubt {
        if kept.is_some_and(|kept| past.has_bytes(relative, &kept)) {
            continue;
        }
        let earlier = past.bases.get(relative).and_then(|base| base.earlier_content(sides.context));
        if let Some((earlier, base)) = earlier.zip(known.get_mut(relative)) {
            *base = merge.surviving_base(base, earlier);
        } else {
            known.remove(relative);
            past.forget(relative);
        }
    }
    known
}

/// Gives each merge its relation, and `past` the versions of the `extra` paths.
fn trace(sides: &Sides<'_>, merges: &mut [(&Path, Merge)], unsettled: &Unsettled, past: &mut Past) {
    let mut known = known_bases(sides, merges, past);
    let unknown = merges.iter().map(|(relative, _)| *relative).filter(|it| !known.contains_key(it));
    let unknown: Vec<_> = unknown.chain(unsettled.extra.iter().map(PathBuf::as_path)).collect();
    if !unknown.is_empty() {
        past.list(sides, &unknown, None);
    }
    let is_old = |past: &Past, relative, merge: &Merge| {
        let here = merge.here.bytes().unwrap_or_default();
        past.has(relative, here) || is_old_checkout(past, relative, here, &merge.source)
    };
    let to_guess = merges.iter().filter(|(relative, merge)| {
        !is_json(relative) && !known.contains_key(relative) && !is_old(past, relative, merge)
    });
    let to_guess: BTreeSet<_> = to_guess.map(|(relative, _)| *relative).collect();
    for (relative, merge) in merges.iter().filter(|(relative, _)| is_json(relative)) {
        past.learn(relative, &merge.source);
    }
    past.load(sides, &to_guess);
    for (relative, merge) in merges {
        let (known, is_whole) = (known.remove(relative), past.gap.is_none());
        // Once bob has deployed, the other files say nothing of one that it could not.
        let is_deployed_by_other_means = past.bases.get(relative).is_some()
            || past.bases.files.is_empty() && unsettled.has_file_in_common;
        let versions = past.contents_of(relative);
        match &mut merge.relation {
            Relation::Settings(settings) => {
                let known = known.as_deref().and_then(value_of);
                settings.trace(&Ancestry {
                    known,
                    versions: versions.filter_map(value_of).collect(),
                    is_whole,
                    is_deployed_by_other_means,
                });
            }
            _ => {
                let here = merge.here.bytes().unwrap_or_default();
                let ancestry = Ancestry {
                    known,
                    versions: versions.map(Vec::from).collect(),
                    is_whole,
                    is_deployed_by_other_means,
                };
                let is_behind = is_old(past, relative, merge) && !hides_a_value(relative, here)
                    || past.has_bytes(relative, here);
                merge.relation = if is_behind {
                    Relation::Behind
                } else {
                    Relation::of_text(here, &merge.source, ancestry)
                };
            }
        }
    }
}

fn differences_of(relative: &Path, merge: &Merge) -> Vec<Difference> {
    let is_deployable = merge.has_incoming() && !merge.is_conflict();
    let Some(settings) = merge.settings() else {
        let changes = [
            (Change::Behind, is_deployable),
            (Change::Edited, !matches!(merge.relation, Relation::Behind)),
        ];
        return changes
            .into_iter()
            .filter(|(_, applies)| *applies)
            .map(|(change, _)| Difference::new(relative, change))
            .collect();
    };
    let is_own = |delta: &Delta| delta.origin == ChangedIn::OnlyHere && !delta.stays();
    // Through the link that belongs here, a new key would have reached the source.
    let was_linked = merge.link.is_some();
    let changes = [
        (Change::Behind, settings.keys(|delta| is_deployable && delta.origin == ChangedIn::Source)),
        (Change::Edited, settings.keys(|delta| delta.is_edit() || was_linked && is_own(delta))),
        (Change::Local, settings.keys(|delta| !was_linked && is_own(delta))),
    ];
    let present = changes.into_iter().filter(|(_, keys)| !keys.is_empty());
    present.map(|(change, keys)| Difference { keys, ..Difference::new(relative, change) }).collect()
}

/// Git stores LF where it checks a file out with CRLF, so an old copy of that matches no version.
fn is_old_checkout(past: &Past, relative: &Path, here: &[u8], source: &[u8]) -> bool {
    let [Ok(here), Ok(source)] = [here, source].map(str::from_utf8) else { return false };
    here.contains("\r\n")
        && source.contains("\r\n")
        && past.has_bytes(relative, here.replace("\r\n", "\n").as_bytes())
}

/// A repeated key hides something that comparing by value would overlook.
fn repeats_a_key(file: &JsonFile) -> bool {
    file.repeats().iter().any(|repeat| !repeat.has_same_value())
}

fn hides_a_value(relative: &Path, bytes: &[u8]) -> bool {
    is_json(relative)
        && JsonFile::from_bytes(relative, bytes.to_vec()).is_ok_and(|file| repeats_a_key(&file))
}

/// `None` when the two sides mean the same. Which of them changed is not known yet.
fn read_differing(
    sides: &Sides<'_>,
    relative: &Path,
    comparison: &Comparison,
) -> Result<Option<Merge>, FileError> {
    let path = sides.context.home.join(relative);
    let Some(file) = comparison.source_of(relative) else { return Ok(None) };
    let (here, source) = (
        sides.context.files.state(&sides.context.files.real_path(&path))?,
        sides.context.files.bytes(&file.path)?.unwrap_or_default(),
    );
    let bytes = here.bytes().unwrap_or_default();
    let mut relation = Relation::Conflict { base: None };
    if relative == Path::new(SETTINGS) {
        // Deploying settings that do not load would switch off every hook.
        let ours = JsonFile::from_bytes(&path, bytes.to_vec())
            .ok()
            .filter(|ours| ours.root().is(JsonType::Object));
        let theirs = JsonFile::from_bytes(&file.path, source.clone())?;
        if let Some(fault) = fatal_flaw(theirs.root())
            && ours.as_ref().is_some_and(|ours| fatal_flaw(ours.root()).is_none())
        {
            let cause = format!("{}, so the file would not load", fault.cause);
            return Err(FileError::malformed(&file.path, Some(fault.span.line()), cause));
        }
        if let Some(ours) = ours.filter(|_| theirs.root().is(JsonType::Object)) {
            let is_ambiguous = repeats_a_key(&ours);
            let settings = SettingsMerge::new(ours, theirs, &sides.context.config.host.local_keys);
            if !is_ambiguous || !settings.has(|delta| delta.origin != ChangedIn::Local) {
                relation = Relation::Settings(Box::new(settings));
            }
        }
    } else if is_json(relative)
        && value_of(bytes).zip(value_of(&source)).is_some_and(|(a, b)| same_value(&a, &b))
    {
        return Ok(None);
    }
    Ok(Some(Merge { here, source, relation, link: None }))
}
