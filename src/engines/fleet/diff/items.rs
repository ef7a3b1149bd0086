//! The differences between two inventories.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::words;
use crate::engines::fleet::inventory::{Fault, Inventory, Item, Kind};

/// One thing that behaves otherwise on the other machine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "MachineDifference")]
pub struct Contrast {
    pub kind: Aspect,
    /// A rule that only the other machine has is named by its digest.
    pub name: String,
    /// How it stands on this machine, in words.
    pub here: String,
    pub there: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    /// A problem that is not about one item.
    Fault,
    /// Claude Code's.
    Version,
    #[serde(untagged)]
    Item(Kind),
}

/// Faults first. What either machine could not read is left out.
pub fn contrasts(here: &Inventory, there: &Inventory) -> Vec<Contrast> {
    let (ours, theirs) = (here.by_key(), there.by_key());
    let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    let is_compared = |item: &Item| {
        let is_left_out = |side: &Inventory| {
            side.unread.contains_key(&item.kind) || item.is_under(&side.local_keys)
        };
        // Where a whole plugin is missing, its own row says so.
        let has_plugin = |id: &String| {
            let loads = |item: Option<&&Item>| item.is_some_and(|plugin| plugin.active);
            loads(ours.get(&(Kind::Plugin, id))) && loads(theirs.get(&(Kind::Plugin, id)))
        };
        item.kind != Kind::Unknown
            && !is_left_out(here)
            && !is_left_out(there)
            && item.plugin.as_ref().is_none_or(has_plugin)
    };
    let of_key = |key| {
        let (ours, theirs) = (ours.get(key).copied(), theirs.get(key).copied());
        let item = ours.or(theirs).filter(|item| is_compared(item))?;
        let is_unlike = ours.zip(theirs).is_some_and(|(a, b)| a.active && a.digest != b.digest);
        let standing = |side: Option<&Item>, is_unlike| match side {
            Some(item) => words::standing(item, is_unlike),
            None => words::absence(item.kind).to_owned(),
        };
        (behaviour(ours) != behaviour(theirs)).then(|| Contrast {
            kind: Aspect::Item(item.kind),
            name: words::name(item),
            here: standing(ours, false),
            there: standing(theirs, is_unlike),
        })
    };
    let of_items = keys.into_iter().filter_map(of_key);
    of_faults(&here.faults, &there.faults).into_iter().chain(of_items).collect()
}

/// What is switched off behaves as what is not there.
fn behaviour(item: Option<&Item>) -> (Option<&str>, Option<&str>) {
    let digest = item.filter(|item| item.active).map(|item| item.digest.as_str());
    (digest, item.and_then(|item| Some(item.fault.as_ref()?.id.as_str())))
}

fn of_faults(here: &[Fault], there: &[Fault]) -> Vec<Contrast> {
    let (here, there) = (BTreeSet::from_iter(here), BTreeSet::from_iter(there));
    let contrast = |fault: &&Fault| {
        let on = |side: &BTreeSet<&Fault>| match side.contains(fault) {
            true => words::cause(fault),
            false => "no such problem".to_owned(),
        };
        let name = fault.subject.as_ref().unwrap_or(&fault.id).clone();
        Contrast { kind: Aspect::Fault, name, here: on(&here), there: on(&there) }
    };
    here.symmetric_difference(&there).map(contrast).collect()
}
