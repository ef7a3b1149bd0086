//! The next step: one thing to do, and why.

use schemars::JsonSchema;
use serde::Serialize;

use super::shell::ShellLine;

/// Why a step is suggested. Each scope's table says in which order these count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    HostError,
    HostDrift,
    EngineError,
    EngineDrift,
    ProjectError,
    ProjectNotReady,
    WarpRun,
    FleetError,
    FleetStale,
    ProjectUnrecorded,
    AllGreen,
    BlockingAsk,
    PlanRunnable,
    ApprovedUnplanned,
    VisionDraft,
}

/// One thing to do.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NextStep {
    pub finding: Reason,
    /// Null when there is nothing to run on this machine.
    pub command: Option<ShellLine>,
    pub why: String,
    /// Whether `command` changes anything.
    pub mutates: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ask: Option<Ask>,
}

/// An issue that waits for a person.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ask {
    pub r#ref: String,
    pub repo: String,
    pub number: u64,
    pub title: String,
    pub url: String,
}
