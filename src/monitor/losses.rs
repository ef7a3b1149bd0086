//! Deny rules and blocking hooks that went lately, for a session's brief.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use chrono::TimeDelta;

use super::clipped::{Identifier, Name};
use super::event::HookState;
use super::event::{Entry, Event, ItemState};
use super::ledger;
use crate::claude::Setup;
use crate::claude::facts::files::SETTINGS;
use crate::dotfiles::chezmoi;
use crate::dotfiles::source::Tree;
use crate::engines::fleet::inventory::HookId;
use crate::engines::fleet::inventory::{self, Kind};
use crate::model::path::name_of;
use crate::model::time::Stamp;
use crate::project::Machine;
use crate::syntax::json::JsonFile;
use crate::system::files::Files;

const LATELY: TimeDelta = TimeDelta::days(1);

/// Kinds and names, as the ledger spells them.
type Protections = BTreeSet<(Identifier, Name)>;

/// A sentence for each that is still gone, and that the source did not remove. Newest first.
pub fn lost_protections(machine: &Machine<'_>) -> Vec<String> {
    let context = machine.context;
    let since = Stamp(context.now.0 - LATELY);
    let recent = ledger::recent_inventory_events(&context.files, &ledger::path(context), since);
    let mut lost: Vec<_> = recent.iter().rev().filter_map(loss).collect();
    if lost.is_empty() {
        return Vec::new();
    }
    let setup = Setup::new(&machine.home, None);
    let mut accounted_for = as_recorded(inventory::protections(&setup));
    lost.retain(|(item, _)| accounted_for.insert(key(item)));
    lost.retain(|(item, _)| !lives_on(&setup, item));
    let by_source = if lost.is_empty() { None } else { removed_by_source(machine, &setup) };
    let is_intended = |item: &ItemState| {
        let its_plugin =
            item.plugin.as_ref().map(|id| (Identifier::new(Kind::Plugin), Name::new(id)));
        let mut keys = its_plugin.into_iter().chain([key(item)]);
        by_source.as_ref().is_some_and(|removed| keys.any(|key| removed.contains(&key)))
    };
    let sentence = |(item, at): (&ItemState, Stamp)| {
        let when = at.min(context.now).relative_to(context.now);
        format!("{}, which went {when} (bob events --since 1d)", item.title())
    };
    lost.into_iter().filter(|(item, _)| !is_intended(item)).map(sentence).collect()
}

fn loss(entry: &Entry) -> Option<(&ItemState, Stamp)> {
    match &entry.change.event {
        Event::ItemRemoved(item) if item.protects => Some((item, entry.at)),
        Event::ItemChanged { item, protected: true, .. } if !item.protects => {
            Some((item, entry.at))
        }
        _ => None,
    }
}

/// It was only widened or put in other words.
fn lives_on(setup: &Setup<'_>, item: &ItemState) -> bool {
    if let Some(HookState { runs, event, matcher }) = &item.hook {
        let id = HookId {
            runs: runs.to_string(),
            event: event.to_string(),
            matcher: matcher.to_string(),
        };
        return inventory::still_guards(setup, &id, item.name.as_str(), item.digest.as_str());
    }
    item.is(Kind::Rule)
        && item.text.as_ref().is_some_and(|text| inventory::still_denies(setup, text.as_str()))
}

fn key(item: &ItemState) -> (Identifier, Name) {
    (item.kind.clone(), item.name.clone())
}

fn as_recorded(protections: BTreeSet<(Kind, String)>) -> Protections {
    protections.into_iter().map(|(kind, name)| (Identifier::new(kind), Name::new(name))).collect()
}

/// What some commit of the source's settings had, and they no longer have.
fn removed_by_source(machine: &Machine<'_>, setup: &Setup<'_>) -> Option<Protections> {
    let (context, source) = (machine.context, machine.source()?);
    let (repo, file) = (source.repo()?, settings_in(&context.files, source.tree.as_ref()?)?);
    let within = [file.strip_prefix(&repo.root).ok()?.to_owned()];
    let declared = |bytes: &Vec<u8>| {
        let parsed = JsonFile::from_bytes(&file, bytes.clone()).ok()?;
        Some(as_recorded(inventory::protections_in(setup, parsed.root())))
    };
    // Through a link, whatever edits the home's file edits the source's, so only a commit counts.
    let present = match context.files.is_same_file(&file, &context.home.join(SETTINGS)) {
        true => {
            let committed = repo.files_at(context, "HEAD", &within).ok()?.pop()?.blob;
            repo.contents(context, &[&committed]).0.remove(&committed)?
        }
        false => context.files.bytes(&file).ok()??,
    };
    let present = declared(&present)?;
    let history = repo.history(context, &within, None);
    let blobs: HashSet<_> = history.versions.iter().map(|it| &it.blob).collect();
    let past = repo.contents(context, &Vec::from_iter(blobs));
    Some(
        past.0.values().filter_map(declared).flatten().filter(|it| !present.contains(it)).collect(),
    )
}

fn settings_in(files: &Files, tree: &Tree) -> Option<PathBuf> {
    if tree.chezmoi.is_none() {
        return Some(tree.folder.join(SETTINGS));
    }
    let becomes_settings = |file: &PathBuf| {
        chezmoi::target_of(name_of(file).as_ref())
            .is_some_and(|it| it.relative == Path::new(SETTINGS))
    };
    files.paths_in(&tree.folder).ok()?.into_iter().find(becomes_settings)
}
