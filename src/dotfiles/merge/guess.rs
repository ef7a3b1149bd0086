//! The version of the source's settings from which one key of the home's descends. Keys can lag one
//! by one.

use std::cell::LazyCell;

use serde_json::Value;

use super::Ancestry;
use super::leaves::{Address, Leaves, Segment, differing, is_same};

/// The newest version in which `key` is just as it is `here`.
pub fn exact<'a>(here: &Value, key: &str, ancestry: &'a Ancestry<Value>) -> Option<&'a Value> {
    let ours = LazyCell::new(|| Leaves::of(here, key));
    ancestry
        .versions
        .iter()
        .find(|version| differing(&ours, &Leaves::of(version, key)).next().is_none())
}

/// `None` where the two were written apart, as on a machine that had settings of its own.
pub fn nearest<'a>(here: &Value, key: &str, ancestry: &'a Ancestry<Value>) -> Option<&'a Value> {
    here.get(key).filter(|_| ancestry.is_whole)?;
    let candidates = ancestry
        .versions
        .iter()
        .filter(|version| version.get(key).is_some() && is_ancestor(version, here, ancestry));
    let overall = |version| keys(here).map(|key| distance(here, version, key)).sum::<usize>();
    // Of equals the oldest, which makes a conflict of what cannot be told apart.
    let base =
        candidates.rev().min_by_key(|version| (distance(here, version, key), overall(version)))?;
    let (ours, theirs) = (Leaves::of(here, key), Leaves::of(base, key));
    let is_list = |address: &Address| matches!(address.last(), Some(Segment::Item(_)));
    // Lists with nothing in common were written apart too.
    let is_common = |address: &Address| theirs.values.contains_key(address) || !is_list(address);
    ours.order.iter().any(is_common).then_some(base)
}

fn keys(settings: &Value) -> impl Iterator<Item = &String> {
    settings.as_object().into_iter().flat_map(|members| members.keys())
}

fn is_ancestor(version: &Value, here: &Value, ancestry: &Ancestry<Value>) -> bool {
    const REWRITABLE_VALUES: usize = 2;
    let (mut shared, mut lacking) = (0, 0);
    for key in keys(version) {
        let ours = Leaves::of(here, key);
        for (address, value) in Leaves::of(version, key).values {
            match is_same(Some(value), ours.values.get(&address).copied()) {
                true => shared += 1,
                false => lacking += 1,
            }
        }
    }
    ancestry.may_descend(shared, lacking, REWRITABLE_VALUES)
}

fn distance(here: &Value, version: &Value, key: &str) -> usize {
    let (ours, theirs) = (Leaves::of(here, key), Leaves::of(version, key));
    // A value is more likely to have been changed than to have been made up.
    let weight = |address: &Address| 2 - usize::from(theirs.values.contains_key(address));
    differing(&ours, &theirs).map(weight).sum()
}
