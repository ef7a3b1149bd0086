//! Which side changed. The base is what `bob` last deployed or kept, else the nearest version in
//! the source's history.

use std::collections::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Hold;
use super::look::Unsettled;
use super::past::{Past, is_json, value_of};
use super::{Change, Comparison, Difference, Sides, orphans};
use crate::claude::facts::files::SETTINGS;
use crate::claude::settings::fatal_flaw;
use crate::dotfiles::base::linking_marker;
use crate::dotfiles::base::{Bases, stored_content};
use crate::dotfiles::merge::{Ancestry, ChangedIn, Merge, Relation, SettingsMerge};
use crate::dotfiles::placement::Placement;
use crate::model::bytes::digest;
use crate::model::file_error::FileError;
use crate::syntax::json::{JsonFile, JsonType, same_value};
use crate::system::git::Gap;
use crate::system::git::Lineage;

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
        let file = &comparison.source_of(relative).filter(|_| is_plain)?.path;
        match sides.context.files.is_present(&linking_marker(sides.context)) {
            true => placement.link_like_above(relative, file),
            false => placement.link_at(relative, file),
        }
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
    comparison.has_file_in_common |= unsettled.has_file_in_common;
    if !past.bases.tree.is_empty() {
        comparison.bases = past.bases;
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
    let mut forks: BTreeMap<String, Vec<&Path>> = BTreeMap::new();
    for (relative, merge) in merges {
        let Some(base) = past.bases.get(relative) else { continue };
        let Some(content) = stored_content(sides.context, &base.digest) else { continue };
        let kept = base.uncommitted.as_ref().unwrap_or(&base.digest);
        let is_as_left = *kept == digest(&merge.source);
        match if is_as_left {
            Lineage::InHistory
        } else {
            past.lineage(sides, base.commit.as_ref())
        } {
            // Only a commit in HEAD's history takes anything back, so changes count from the fork.
            Lineage::Left(None) => continue,
            Lineage::Left(Some(fork)) => {
                questions.entry(Some(fork.clone())).or_default().push(relative);
                forks.entry(fork).or_default().push(relative);
                let mut then = stored_content(sides.context, kept);
                // Settings that were held have a base that the source never had.
                if let (Some(_), None, Some(commit)) =
                    (merge.settings(), &base.uncommitted, base.commit.clone())
                {
                    then = past.at(sides, &commit, &[relative]).remove(*relative).or(then);
                }
                in_doubt.push((*relative, merge, then, None));
            }
            Lineage::InHistory if base.uncommitted.is_some() && !is_as_left => {
                questions.entry(base.commit.clone()).or_default().push(relative);
                let earlier = base.earlier_content(sides.context);
                in_doubt.push((*relative, merge, stored_content(sides.context, kept), earlier));
            }
            // Another tool may have deployed a later version.
            Lineage::InHistory
                if content != merge.source
                    && merge.here.bytes() != Some(&content)
                    && base.commit.is_some() =>
            {
                questions.entry(base.commit.clone()).or_default().push(relative);
            }
            Lineage::InHistory => {}
        }
        known.insert(*relative, content);
    }
    for (since, paths) in &questions {
        past.list(sides, paths, since.as_deref());
    }
    let mut at_fork: HashMap<_, _> =
        forks.iter().flat_map(|(fork, paths)| past.at(sides, fork, paths)).collect();
    for (relative, merge, kept, earlier) in in_doubt {
        if kept.as_ref().is_some_and(|kept| past.has_bytes(relative, kept)) {
            continue;
        }
        if let Some((earlier, base)) =
            at_fork.remove(relative).or(earlier).zip(known.get_mut(relative))
        {
            // A commit of the source's own that was amended is no edit of the home's.
            let is_the_sources = past.bases.get(relative).is_some_and(|base| {
                base.uncommitted.is_none()
                    && past.lineage(sides, base.kept_in.as_ref()) == Lineage::InHistory
            });
            match merge.surviving_base(base, &earlier, kept.as_ref().unwrap_or(base)) {
                Some(surviving) => *base = surviving,
                None if is_the_sources => {}
                None => *base = earlier,
            }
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
        past.learn(relative, merge.here.bytes().unwrap_or_default());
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

pub(super) fn differences_of(relative: &Path, merge: &Merge) -> Vec<Difference> {
    let Some(settings) = merge.settings() else {
        let changes = [
            (Change::Behind, merge.has_incoming()),
            (Change::Edited, !matches!(merge.relation, Relation::Behind)),
        ];
        let present = changes.into_iter().filter(|(_, applies)| *applies);
        return present
            .map(|(change, _)| Difference {
                is_conflict: merge.is_conflict(),
                ..Difference::new(relative, change)
            })
            .collect();
    };
    let mut found: Vec<Difference> = Vec::new();
    for delta in &settings.deltas {
        let change = match delta.origin {
            ChangedIn::Source => Change::Behind,
            _ if delta.stays() => continue,
            // Through the link that belongs here, a new key would have reached the source.
            ChangedIn::OnlyHere if merge.link.is_none() => Change::Local,
            _ => Change::Edited,
        };
        let secret = delta.secret.as_ref().filter(|_| !delta.is_conflict());
        let is_alike = |other: &Difference| {
            (other.change, other.is_conflict, other.secret.is_some(), other.hold.is_some())
                == (change, delta.is_conflict(), secret.is_some(), delta.harm.is_some())
        };
        let place = found.iter().position(is_alike).unwrap_or_else(|| {
            found.push(Difference {
                is_conflict: delta.is_conflict(),
                secret: secret.cloned(),
                hold: delta.harm.clone().map(Hold::Harmful),
                ..Difference::new(relative, change)
            });
            found.len() - 1
        });
        if found[place].keys.last().is_none_or(|last| last != delta.key()) {
            found[place].keys.push(delta.key().to_owned());
        }
    }
    found.sort_by_key(|found| (found.change, found.hold.is_some(), !found.is_conflict));
    found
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
