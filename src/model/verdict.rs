//! The three verdicts, their order and their exit codes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How healthy something is. Later variants are worse.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Ok,
    Drift,
    Error,
}

impl Verdict {
    /// The worst of `verdicts`; `Ok` when there are none.
    pub fn worst(verdicts: impl IntoIterator<Item = Self>) -> Self {
        verdicts.into_iter().max().unwrap_or(Self::Ok)
    }

    pub fn drift_if(drifted: bool) -> Self {
        if drifted { Self::Drift } else { Self::Ok }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Drift => 1,
            Self::Error => 2,
        }
    }
}
