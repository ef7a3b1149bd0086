//! Hooks that both sides changed. Each change shows as one hook that went and another that came.

use std::collections::HashMap;
use std::collections::HashSet;

use serde_json::Value;

use super::delta::{ChangedIn, Delta, HookKey};
use super::leaves::{Address, Leaves};

/// Marks as conflicts the `deltas` that would together run a hook twice, or bring back one that the
/// other side removed. Returns the hooks of the `base` that neither of the `sides` has any more.
pub fn mark_rivals(
    deltas: &mut [Delta],
    base: &Leaves<'_>,
    sides: [&Value; 2],
) -> Vec<(Address, Value)> {
    let sides = sides.map(|side| Leaves::of(side, "hooks"));
    let is_gone = |address: &&Address| sides.iter().all(|side| !side.values.contains_key(*address));
    let gone = base.order.iter().filter(is_gone);
    let gone: Vec<_> =
        gone.filter_map(|at| Some((at.clone(), (*base.values.get(at)?).clone()))).collect();
    let gone_hooks: HashSet<_> =
        gone.iter().filter_map(|(at, hook)| HookKey::of(at, hook)).collect();
    let is_inline =
        |(at, hook): &&(Address, Value)| HookKey::of(at, hook).is_none_or(|key| !key.is_file);
    let gone_from: HashSet<_> =
        gone.iter().filter(is_inline).filter_map(|(at, _)| Some(at.split_last()?.1)).collect();

    let added = |origin| deltas.iter().filter(move |it| it.origin == origin && it.base.is_none());
    let [ours, theirs] = [ChangedIn::Here, ChangedIn::Source];
    let [our_hooks, their_hooks] = [ours, theirs].map(|side| {
        let mut selected: HashMap<_, Vec<_>> = HashMap::new();
        for (hook, delta) in added(side).filter_map(|delta| Some((delta.hook()?, delta))) {
            selected.entry(hook).or_default().push(delta.selected());
        }
        selected
    });
    let [our_lists, their_lists] =
        [ours, theirs].map(|side| added(side).filter_map(Delta::list).collect::<HashSet<_>>());
    let is_rival = |delta: &Delta| {
        // One script for other tools is one more hook.
        let own = delta.selected();
        let overlaps = |other: &Vec<String>| {
            own.is_empty() || other.is_empty() || other.iter().any(|it| own.contains(it))
        };
        let is_contested = |hook: HookKey| {
            let is_on = |side: &&HashMap<_, Vec<_>>| {
                side.get(&hook).is_some_and(|all| all.iter().any(overlaps))
            };
            gone_hooks.contains(&hook) || [&our_hooks, &their_hooks].iter().all(is_on)
        };
        // Where the hook that went had no script, only its place says what replaces it.
        let is_refilled =
            |list| [&gone_from, &our_lists, &their_lists].iter().all(|it| it.contains(list));
        delta.base.is_none()
            && (delta.hook().is_some_and(is_contested) || delta.list().is_some_and(is_refilled))
    };
    let rivals: Vec<_> = deltas.iter().map(is_rival).collect();
    for (delta, _) in deltas.iter_mut().zip(rivals).filter(|(_, is_rival)| *is_rival) {
        delta.origin = ChangedIn::Both;
    }
    gone
}
