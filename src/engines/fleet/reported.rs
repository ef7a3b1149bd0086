//! The rituals in another machine's snapshot.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

/// One project of a snapshot, as far as the roll-up needs it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProjectRituals {
    #[serde(deserialize_with = "lenient")]
    pub name: String,
    #[serde(deserialize_with = "lenient")]
    pub rituals: Option<Reported>,
    #[serde(deserialize_with = "lenient")]
    pub worktree: Option<bool>,
}

#[derive(Debug, Deserialize)]
pub struct Reported {
    pub summary: RitualCounts,
    #[serde(default)]
    pub rituals: Vec<ReportedRitual>,
}

#[derive(Debug, Deserialize)]
pub struct ReportedRitual {
    pub key: String,
    pub state: ReportedState,
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReportedState {
    Overdue,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RitualCounts {
    pub overdue: usize,
    pub due: usize,
    pub upcoming: usize,
    pub unknown: usize,
}

/// Takes a part of the wrong shape for an absent one.
pub(super) fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_str(<&RawValue>::deserialize(deserializer)?.get()).unwrap_or_default())
}
