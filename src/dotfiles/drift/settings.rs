//! `settings.json`, key by key. Claude Code reorders the file and adds keys of its own.

use serde_json::Value;

use super::Change;
use crate::system::context::Context;
use crate::system::json::same_value;

/// The top-level keys on which the two sides disagree, less those that belong to this machine.
pub fn differing_keys<'a>(
    context: &Context,
    ours: &'a Value,
    theirs: &'a Value,
) -> Vec<&'a String> {
    let keys_of =
        |settings: &'a Value| settings.as_object().into_iter().flat_map(|object| object.keys());
    let only_ours = keys_of(ours).filter(|key| theirs.get(key).is_none());
    let differs =
        |key: &&String| !ours.get(key).zip(theirs.get(key)).is_some_and(|(a, b)| same_value(a, b));
    keys_of(theirs)
        .filter(differs)
        .chain(only_ours)
        .filter(|key| !context.config.host.local_keys.contains(key))
        .collect()
}

/// The keys that are behind and the keys that are edited, given every `past` version of the file.
pub fn changes(
    context: &Context,
    ours: &Value,
    theirs: &Value,
    past: &[&Value],
) -> Vec<(Change, Vec<String>)> {
    let change = |key: &String| {
        let mut old_values = past.iter().filter_map(|old| old.get(key)).peekable();
        match ours.get(key) {
            // Adding a key replaces nothing.
            None => Some(Change::Behind),
            Some(_) if theirs.get(key).is_none() && old_values.peek().is_none() => None,
            Some(value) if old_values.any(|old| same_value(old, value)) => Some(Change::Behind),
            Some(_) => Some(Change::Edited),
        }
    };
    let keys = differing_keys(context, ours, theirs);
    let keys_with = |wanted| {
        (
            wanted,
            keys.iter()
                .copied()
                .filter(|key| change(key) == Some(wanted))
                .cloned()
                .collect::<Vec<_>>(),
        )
    };
    [Change::Behind, Change::Edited]
        .map(keys_with)
        .into_iter()
        .filter(|(_, keys)| !keys.is_empty())
        .collect()
}
