//! Settings as a set of single values, each with its address. A rule and a hook are each one value,
//! whatever their place in their list.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::claude::facts::defaults::is_exhaustive;
use crate::syntax::json::canonical;
use crate::syntax::json::same_value;

/// Keys under which the order of a list means nothing.
const UNORDERED: [&str; 8] = [
    "permissions",
    "sandbox",
    "enabledMcpjsonServers",
    "disabledMcpjsonServers",
    "allowedMcpServers",
    "deniedMcpServers",
    "claudeMdExcludes",
    "hooks",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Key(String),
    /// The hooks that share a matcher: their entry's JSON without its `hooks`.
    Group(String),
    /// A list with no items, where that means something else than no list.
    EmptyList,
    /// An element of an unordered list: its JSON.
    Item(String),
}

pub type Address = Vec<Segment>;

#[derive(Default)]
pub struct Leaves<'a> {
    /// As the file has them.
    pub order: Vec<Address>,
    pub values: HashMap<Address, &'a Value>,
}

impl<'a> Leaves<'a> {
    /// Those under one top-level `key`.
    pub fn of(settings: &'a Value, key: &str) -> Self {
        let mut leaves = Self::default();
        if let Some(value) = settings.get(key) {
            let address = vec![Segment::Key(key.to_owned())];
            let forbids_all = value.as_array().is_some_and(Vec::is_empty)
                && key != "allowedTools"
                && is_exhaustive(key);
            if forbids_all && UNORDERED.contains(&key) {
                leaves.insert([address, vec![Segment::EmptyList]].concat(), value);
            } else {
                leaves.add(address, value, UNORDERED.contains(&key));
            }
        }
        leaves
    }

    fn add(&mut self, address: Address, value: &'a Value, is_unordered: bool) {
        let below = |segment| [address.as_slice(), &[segment]].concat();
        match value {
            Value::Object(members) => {
                for (key, member) in members {
                    self.add(below(Segment::Key(key.clone())), member, is_unordered);
                }
            }
            Value::Array(items) if is_unordered => {
                for item in items {
                    match group_of(item) {
                        Some((group, hooks)) => self.add(below(Segment::Group(group)), hooks, true),
                        None => self.insert(below(Segment::Item(canonical(item.clone()))), item),
                    }
                }
            }
            _ => self.insert(address, value),
        }
    }

    fn insert(&mut self, address: Address, value: &'a Value) {
        if self.values.insert(address.clone(), value).is_none() {
            self.order.push(address);
        }
    }
}

fn group_of(entry: &Value) -> Option<(String, &Value)> {
    let hooks = entry.get("hooks").filter(|hooks| hooks.is_array())?;
    let others = entry.as_object()?.iter().filter(|(key, _)| *key != "hooks");
    Some((canonical(others.map(|(key, value)| (key, value.clone())).collect()), hooks))
}

/// Puts `leaf` at `address`. `None` where a value of another type is in the way.
pub fn put(place: &mut Value, address: &[Segment], leaf: &Value) -> Option<()> {
    let Some((segment, rest)) = address.split_first() else {
        let is_free = place.as_object().is_none_or(Map::is_empty);
        return is_free.then(|| *place = leaf.clone());
    };
    if place.is_null() {
        *place = if matches!(segment, Segment::Key(_)) {
            Map::new().into()
        } else {
            Value::Array(Vec::new())
        };
    }
    match segment {
        Segment::Key(key) => {
            put(place.as_object_mut()?.entry(key).or_insert(Value::Null), rest, leaf)
        }
        Segment::EmptyList => place.as_array().map(drop),
        Segment::Item(_) => place.as_array_mut().map(|items| items.push(leaf.clone())),
        Segment::Group(group) => {
            let entries = place.as_array_mut()?;
            let is_it = |entry: &Value| group_of(entry).is_some_and(|(other, _)| other == *group);
            let index = entries.iter().position(is_it).unwrap_or(entries.len());
            if index == entries.len() {
                entries.push(serde_json::from_str(group).ok()?);
            }
            put(entries[index].as_object_mut()?.entry("hooks").or_insert(Value::Null), rest, leaf)
        }
    }
}

/// Removes what is at the `addresses`, and says whether that has emptied `place`. An emptied
/// container goes too, unless `other` has one there.
pub fn take(place: &mut Value, addresses: &[&[Segment]], other: &Value) -> bool {
    let mut below: HashMap<&Segment, Vec<&[Segment]>> = HashMap::new();
    for address in addresses {
        let Some((first, rest)) = address.split_first() else { return true };
        below.entry(first).or_default().push(rest);
    }
    match place {
        Value::Object(members) => {
            members.retain(|key, member| {
                let Some(rests) = below.get(&Segment::Key(key.clone())) else { return true };
                let is_container = other.get(key).is_some_and(|it| it.is_object() || it.is_array());
                !take(member, rests, &other[key]) || is_container && !rests.contains(&&[][..])
            });
            members.is_empty()
        }
        Value::Array(items) => {
            items.retain_mut(|item| match group_of(item) {
                Some((group, _)) => {
                    let rests = below.get(&Segment::Group(group));
                    rests.is_none_or(|rests| !take(&mut item["hooks"], rests, &Value::Null))
                }
                None => !below.contains_key(&Segment::Item(canonical(item.clone()))),
            });
            items.is_empty()
        }
        _ => false,
    }
}

pub fn is_same(a: Option<&Value>, b: Option<&Value>) -> bool {
    a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| same_value(a, b))
}

/// The addresses at which `a` and `b` differ.
pub fn differing<'l>(a: &'l Leaves<'_>, b: &'l Leaves<'_>) -> impl Iterator<Item = &'l Address> {
    let only_b = b.order.iter().filter(|address| !a.values.contains_key(*address));
    let differs = |address: &&Address| {
        !is_same(a.values.get(*address).copied(), b.values.get(*address).copied())
    };
    a.order.iter().filter(differs).chain(only_b)
}
