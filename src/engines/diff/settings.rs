//! One difference in the settings, in words that give no secret away.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::claude::secrecy;
use crate::dotfiles::merge::leaves::Segment;
use crate::dotfiles::merge::{ChangedIn, Delta};
use crate::model::secrets::MASK;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    Source,
    Here,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SettingDiff {
    /// Who made the change.
    pub side: Side,
    /// Such as `permissions.deny`.
    pub key: String,
    /// The value on the other side, masked.
    pub from: Option<String>,
    /// The value on this side, masked.
    pub to: Option<String>,
    /// The other side changed it too.
    pub conflicts: bool,
    /// It belongs to this machine, and is neither kept nor deployed.
    pub stays: bool,
    /// `bob deploy` leaves it out, since it would do harm.
    #[serde(skip)]
    pub is_held: bool,
}

pub fn described(delta: &Delta) -> Vec<SettingDiff> {
    let named = |key| if secrecy::is_a_name(key) { key } else { MASK };
    let keys: Vec<_> = delta.keys().into_iter().map(named).collect();
    let matcher = delta.address.iter().find_map(|segment| match segment {
        Segment::Group(group) => {
            Some(shown(&["matcher"], serde_json::from_str::<Value>(group).ok()?.get("matcher")?))
        }
        _ => None,
    });
    let value = |value: &Option<Value>| {
        let shown = shown(&keys, value.as_ref()?);
        Some(
            matcher
                .iter()
                .filter(|matcher| !matcher.is_empty())
                .fold(shown, |shown, matcher| format!("{shown} (on {matcher})")),
        )
    };
    let conflicts = delta.origin == ChangedIn::Both;
    let sides = match delta.origin {
        ChangedIn::Source => &[Side::Source][..],
        ChangedIn::Both
            if delta.here.is_some() == delta.source.is_some()
                || delta.address.iter().all(|part| matches!(part, Segment::Key(_))) =>
        {
            &[Side::Source, Side::Here]
        }
        ChangedIn::Both | ChangedIn::Local if delta.here.is_none() => &[Side::Source],
        _ => &[Side::Here],
    };
    let of_side = |&side: &Side| {
        let (from, to) = if side == Side::Here {
            (&delta.source, &delta.here)
        } else {
            (&delta.here, &delta.source)
        };
        SettingDiff {
            side,
            key: keys.join("."),
            from: value(from),
            to: value(to),
            conflicts,
            stays: delta.stays(),
            is_held: delta.harm.is_some(),
        }
    };
    sides.iter().map(of_side).collect()
}

fn shown(keys: &[&str], value: &Value) -> String {
    let member = |key| Some(shown(&[keys, &[key]].concat(), value.get(key)?));
    if let Some(runs) = ["command", "url"].into_iter().find_map(member) {
        let option = |key| Some(format!(", {key} {}", member(key)?));
        return runs
            + &["if", "timeout", "async"].into_iter().filter_map(option).collect::<String>();
    }
    match secrecy::shown_value(keys, value, None) {
        Value::String(text) => text,
        scalar => scalar.to_string(),
    }
}
