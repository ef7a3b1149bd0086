//! The ids that findings have, the sections they belong to, and the order they are shown in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A finding's stable id. `docs/findings.md` describes each.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Id {
    HomeMissing,
    SettingsInvalid,
    SettingsShape,
    SettingsDuplicateKey,
    SettingsUnknownEvent,
    SettingsBom,
    McpMisplaced,
    HookMissing,
    HookNotExecutable,
    HookCrlf,
    HookProgramMissing,
    HookShellSyntax,
    HookUnquotedPath,
    HookRelativePath,
    HookAbsoluteHome,
    HookUnchecked,
    LinkDead,
    AgentNotLoaded,
    SkillNotLoaded,
    SkillFieldsLost,
    McpInvalid,
    PluginMissing,
    ImportMissing,
    SourceBehind,
    SourceDirty,
    SourceUnpushed,
    DeployMissing,
    DeployBehind,
    DeployMode,
    DeployOrphan,
    DeployEdited,
    DeployLocal,
    DeployUnchecked,
    InFlight,
    ToolMissing,
    DashboardUnresponsive,
    WarpOrphaned,
    WarpUnreadable,
    NotACheckout,
    ClaudeDirMissing,
    ManifestMissing,
    ManifestNameTaken,
    ManifestInvalid,
    LinkMissing,
    LinkShadowed,
    ItemUnknown,
    DevInvalid,
    Unreadable,
    WorktreeHooksMissing,
    BelowRoot,
}

/// A section of `bob doctor`, in the order of its report.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HostSection {
    Settings,
    Hooks,
    Links,
    Extensions,
    Source,
    Deploy,
    Tools,
    Processes,
    Project,
}

/// What follows from a fault, worst first. Findings are shown in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consequence {
    LockedOut,
    SettingsDropped,
    GuardOff,
    NotLoaded,
    OutOfDate,
    /// Out of date in a way that only a person can settle, so every mechanical fix comes first.
    Undecided,
    Advice,
}

/// Only drift moves a verdict or an exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Drift,
    Note,
}
