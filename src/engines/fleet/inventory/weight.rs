//! How much a difference in an item matters.

use super::model::Kind;
use crate::claude::facts::events;

/// The most harmful first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Problem,
    Mode,
    DenyOrAskRule,
    Guard,
    Other,
    /// These pile up, so many are shown as one.
    AllowRule,
}

/// How the names of the settings start that decide whether rules and hooks apply at all.
const MODES: [&str; 7] = [
    "permissions.defaultMode",
    "permissions.disable",
    "disableAllHooks",
    "disableAutoMode",
    "skipDangerousModePermissionPrompt",
    "allowManaged",
    "sandbox",
];

impl Weight {
    /// More allow rules than this share one row.
    pub const MOST_UNFOLDED: usize = 3;

    /// From what another machine or the ledger tells of an item, which is its name.
    pub fn of(kind: Kind, name: &str) -> Self {
        let can_block = |word| events::named(word).is_some_and(|event| event.can_block);
        match kind {
            Kind::Setting if MODES.iter().any(|start| name.starts_with(start)) => Self::Mode,
            Kind::Rule if name.starts_with("allow ") => Self::AllowRule,
            Kind::Rule => Self::DenyOrAskRule,
            Kind::Hook if name.split(['(', ')', ' ']).any(can_block) => Self::Guard,
            _ => Self::Other,
        }
    }
}
