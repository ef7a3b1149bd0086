//! The inventory as the last round saw it. It is kept beside the ledger, so that the ledger gets
//! only changes, and a first round reports nothing as new.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::clipped::{Clipped, Identifier, Name};
use super::event::HookState;
use super::event::{Entry, Event, ItemState, PlacedEvent};
use crate::claude::secrecy::program_of_rule;
use crate::engines::fleet::inventory::{self, Inventory, Item, Kind};
use crate::model::secrets::MASK;
use crate::system::context::Context;
use crate::system::write::{self, Mode};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    home: Name,
    /// The last event that it takes into account.
    seq: u64,
    /// By kind and name. A kind that has never been read is absent.
    items: BTreeMap<Identifier, BTreeMap<Name, ItemState>>,
}

fn path(context: &Context) -> PathBuf {
    context.state_dir.join("inventory.json")
}

impl Baseline {
    /// One that is damaged, of another home or of a later version is started afresh.
    pub fn load(context: &Context) -> Result<Self> {
        let (version, home) = (inventory::VERSION, Name::of_path(&context.home));
        let stored =
            context.files.text(&path(context))?.and_then(|text| serde_json::from_str(&text).ok());
        let stored = stored.filter(|it: &Self| it.version <= version && it.home == home);
        Ok(stored.unwrap_or(Self { version, home, seq: 0, items: BTreeMap::new() }))
    }

    pub fn save(&self, context: &Context) -> Result<()> {
        let text = serde_json::to_string(self)? + "\n";
        write::replace(&context.files, &path(context), text.as_bytes(), Mode::Exactly(0o600))
            .context("cannot record")
    }

    /// Takes in an event that a killed monitor recorded, but did not get to save.
    pub fn catch_up(&mut self, entry: &Entry) {
        let Some(item) = entry.change.event.item().filter(|_| entry.seq > self.seq) else { return };
        let Some(of_kind) = self.items.get_mut(&item.kind) else { return };
        match entry.change.event {
            Event::ItemRemoved(_) => of_kind.remove(&item.name),
            _ => of_kind.insert(item.name.clone(), item.clone()),
        };
    }

    /// The events that lead to `inventory`, and the baseline once they follow the event `seq`. What
    /// is out of sight keeps its last state.
    pub fn advanced_to(&self, inventory: &Inventory, seq: u64) -> (Vec<PlacedEvent>, Self) {
        let is_older = self.version != inventory.version;
        let (mut events, mut next) = (Vec::new(), self.clone());
        if is_older {
            // What is out of sight now would bring its old digests back later.
            next = Self { version: inventory.version, items: BTreeMap::new(), ..next };
        }
        let is_read = |kind: &&Kind| {
            !inventory.has_dropped_file
                && !inventory.unread.contains_key(kind)
                && **kind != Kind::Unknown
        };
        for &kind in Kind::VARIANTS.iter().filter(is_read) {
            let of_kind = inventory.items.iter().filter(|item| item.kind == kind);
            let now: BTreeMap<_, _> =
                of_kind.map(|item| (Name::new(&item.name), state_of(item))).collect();
            if let Some(before) = self.items.get(&Identifier::new(kind)) {
                // Claude Code rewrites such keys as `model` all day.
                let is_local = |event: &Event| {
                    let key = event.item().and_then(|item| item.name.as_str().split('.').next());
                    kind == Kind::Setting
                        && inventory.local_keys.iter().any(|it| Some(&**it) == key)
                };
                let states_a_default = |event: &Event| {
                    matches!(event, Event::ItemAdded(item) | Event::ItemRemoved(item)
                        if kind == Kind::Setting && !item.active)
                };
                let is_news = |event: &Event| !is_local(event) && !states_a_default(event);
                let mut found: Vec<_> = between(before, &now).filter(is_news).collect();
                if is_older {
                    keep_what_needs_no_digest(&mut found);
                }
                events.append(&mut found);
            }
            next.items.insert(Identifier::new(kind), now);
        }
        if next.items != self.items {
            next.seq = seq + events.len() as u64;
        }
        (events.into_iter().map(|event| PlacedEvent { event, project: None }).collect(), next)
    }
}

/// Leaves of `events`, which are of one kind, those that another way to mask and hash cannot explain.
fn keep_what_needs_no_digest(events: &mut Vec<Event>) {
    events.retain(|event| !matches!(event, Event::ItemChanged { .. }));
    let is_obscured = |item: &ItemState| {
        let title = item.title();
        title.contains(MASK) || title.contains('…')
    };
    if events.iter().filter_map(Event::item).any(is_obscured) {
        events.clear();
    }
}

fn between(
    before: &BTreeMap<Name, ItemState>,
    now: &BTreeMap<Name, ItemState>,
) -> impl Iterator<Item = Event> {
    let gone = before.values().filter(|item| !now.contains_key(&item.name));
    let came_or_changed = now.values().filter_map(|item| match before.get(&item.name) {
        None => Some(Event::ItemAdded(item.clone())),
        Some(was) if (&was.digest, was.active) == (&item.digest, item.active) => None,
        Some(was) => Some(Event::ItemChanged {
            item: item.clone(),
            was: was.text.as_ref().map(Identifier::new),
            was_active: was.active,
            protected: was.protects,
        }),
    });
    gone.cloned().map(Event::ItemRemoved).chain(came_or_changed)
}

fn state_of(item: &Item) -> ItemState {
    ItemState {
        kind: Identifier::new(item.kind),
        name: Name::new(&item.name),
        text: recorded_text(item).map(Name::new),
        digest: Identifier::new(&item.digest),
        active: item.active,
        protects: item.protects && item.active,
        plugin: item.plugin.as_ref().map(Clipped::new),
        hook: item.hook.as_ref().map(|id| HookState {
            runs: Clipped::new(&id.runs),
            event: Identifier::new(&id.event),
            matcher: Clipped::new(&id.matcher),
        }),
    }
}

/// An allow rule is a command that was once approved, with whatever was in it.
fn recorded_text(item: &Item) -> Option<String> {
    let text = item.text.as_ref()?;
    Some(if item.rule_list() == Some("allow") {
        program_of_rule(text).into()
    } else {
        text.clone()
    })
}
