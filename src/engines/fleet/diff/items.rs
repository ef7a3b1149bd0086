//! The differences between two inventories.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::words;
use crate::engines::fleet::inventory::Weight;
use crate::engines::fleet::inventory::{Fault, Inventory, Item, Key, Kind};

/// One thing that behaves otherwise on the other machine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "MachineDifference")]
pub struct Contrast {
    pub kind: Aspect,
    /// A rule that only the other machine has is named by its digest, unless that machine was asked.
    pub name: String,
    /// How it stands on this machine, in words.
    pub here: String,
    pub there: String,
    /// With `kind`, what it is about, whichever machine is compared.
    #[serde(skip)]
    pub subject: String,
    /// The top-level settings key that declares it.
    #[serde(skip)]
    pub settings_key: Option<String>,
    /// Here and there.
    #[serde(skip)]
    pub conducts: [Behavior; 2],
    #[serde(skip)]
    pub weight: Weight,
    /// It is a rule of which only the digest, its `subject`, is known.
    #[serde(skip)]
    pub is_unnamed: bool,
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

/// What is compared. Words are not: two values can both be "another value".
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Behavior {
    /// `None` for what is not there, and for what is switched off, which behaves alike.
    pub value: Option<String>,
    /// A finding's id.
    pub fault: Option<String>,
}

impl Behavior {
    pub fn of_value(value: &str) -> Self {
        Self { value: Some(value.to_owned()), fault: None }
    }

    fn of(item: Option<&Item>) -> Self {
        let value = |item: &Item| format!("{} {}", item.name, item.digest);
        Self {
            value: item.filter(|item| item.active).map(value),
            fault: item.and_then(|item| Some(item.fault.as_ref()?.id.clone())),
        }
    }
}

/// Why something that differs is no difference between the machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exemption {
    /// Only the other machine's `local_keys` has its key.
    LocalThere,
    /// Its whole plugin is missing, and the plugin's own row says so.
    OfPlugin,
}

/// Faults first. What either machine could not read is left out, and so are this one's local keys.
pub fn contrasts(here: &Inventory, there: &Inventory) -> Vec<(Contrast, Option<Exemption>)> {
    let (ours, theirs) = (by_subject(here), by_subject(there));
    let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    let is_compared = |item: &Item| {
        item.kind != Kind::Unknown
            && [here, there].iter().all(|side| !side.unread.contains_key(&item.kind))
            && !item.is_under(&here.local_keys)
    };
    let lacks_plugin = |id: &String| {
        let loads = |item: Option<&&Item>| item.is_some_and(|plugin| plugin.active);
        !loads(ours.get(&(Kind::Plugin, id))) || !loads(theirs.get(&(Kind::Plugin, id)))
    };
    let of_key = |key: &Key<'_>| {
        let (ours, theirs) = (ours.get(key).copied(), theirs.get(key).copied());
        let item = ours.or(theirs).filter(|item| is_compared(item))?;
        let conducts = Some([ours, theirs].map(Behavior::of)).filter(|[a, b]| a != b)?;
        let is_unlike = ours.zip(theirs).is_some_and(|(a, b)| a.active && a.digest != b.digest);
        let standing = |side: Option<&Item>, is_unlike| match side {
            Some(item) => words::standing(item, is_unlike),
            None => words::absence(item.kind).to_owned(),
        };
        let exemption = match item.plugin.as_ref().is_some_and(lacks_plugin) {
            true => Some(Exemption::OfPlugin),
            false => item.is_under(&there.local_keys).then_some(Exemption::LocalThere),
        };
        let both = || ours.into_iter().chain(theirs);
        let weight = match both().map(|it| Weight::of(it.kind, &it.name)).min()? {
            weight if weight < Weight::AllowRule && both().any(|it| it.fault.is_some()) => {
                Weight::Problem
            }
            weight => weight,
        };
        let contrast = Contrast {
            weight,
            is_unnamed: item.kind == Kind::Rule && item.text.is_none(),
            kind: Aspect::Item(item.kind),
            name: words::name(item),
            here: standing(ours, false),
            there: standing(theirs, is_unlike),
            subject: key.1.to_owned(),
            settings_key: item.settings_key().map(String::from),
            conducts,
        };
        Some((contrast, exemption))
    };
    let of_faults = of_faults(&here.faults, &there.faults).into_iter().map(|it| (it, None));
    of_faults.chain(keys.into_iter().filter_map(of_key)).collect()
}

/// A rule is one subject in whichever lists it stands, and the strongest of those decides.
fn by_subject(inventory: &Inventory) -> BTreeMap<Key<'_>, &Item> {
    let strength = |item: &Item| {
        (item.active, ["allow", "ask", "deny"].iter().position(|it| item.rule_list() == Some(it)))
    };
    let mut items: Vec<_> = inventory.items.iter().collect();
    items.sort_by_key(|item| strength(item));
    let keyed = items.into_iter().map(|item| match item.kind {
        Kind::Rule => ((item.kind, &*item.digest), item),
        _ => (item.key(), item),
    });
    keyed.fold(BTreeMap::new(), |mut strongest, (key, item)| {
        strongest.insert(key, item);
        strongest
    })
}

fn of_faults(here: &[Fault], there: &[Fault]) -> Vec<Contrast> {
    let (here, there) = (BTreeSet::from_iter(here), BTreeSet::from_iter(there));
    let contrast = |fault: &&Fault| {
        let has_it = [&here, &there].map(|side| side.contains(fault));
        let [here, there] = has_it
            .map(|has_it| if has_it { words::cause(fault) } else { "no such problem".into() });
        let name = fault.subject.as_ref().unwrap_or(&fault.id).clone();
        Contrast {
            weight: Weight::Problem,
            is_unnamed: false,
            kind: Aspect::Fault,
            subject: format!("{name} {}", fault.id),
            name,
            here,
            there,
            settings_key: None,
            conducts: has_it
                .map(|it| Behavior { value: None, fault: it.then(|| fault.id.clone()) }),
        }
    };
    here.symmetric_difference(&there).map(contrast).collect()
}

impl Contrast {
    /// Whether the two may be alike after all, if their digests and masks were made in different ways.
    pub fn rests_on_digests(&self) -> bool {
        let [here, there] = &self.conducts;
        let is_in_both = here.value.is_some() && there.value.is_some();
        match self.kind {
            Aspect::Fault | Aspect::Version => false,
            // A rule is known by its digest, and a hook's name has its masked matcher.
            Aspect::Item(Kind::Rule | Kind::Hook) if !is_in_both => true,
            Aspect::Item(_) => is_in_both && here.fault == there.fault,
        }
    }
}
