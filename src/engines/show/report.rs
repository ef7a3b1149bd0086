//! The `bob-show/1` document.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::usage::Usage;
use crate::claude::LayerKind;
use crate::claude::permissions::Behavior;
use crate::claude::records::runs::Seen;
use crate::model::path::DocPath;
use crate::model::redacted::Redacted;

pub const SCHEMA: &str = "bob-show/1";

/// What Claude Code would load if it started in `folder`, and from where.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Overview {
    pub schema: &'static str,
    pub folder: DocPath,
    /// Weakest first.
    pub layers: Vec<LayerFile>,
    /// Policy that is there, cannot be read from here, and may override the `layers`.
    pub unread_policy: Vec<DocPath>,
    /// The winning value of each scalar key.
    pub settings: Vec<Setting>,
    pub permissions: Vec<ShownItem<RuleFields>>,
    pub hooks: Vec<ShownItem<HookFields>>,
    pub mcp: Vec<ShownItem<Named>>,
    pub plugins: Vec<ShownItem<Named>>,
    pub skills: Vec<ShownItem<Named>>,
    pub agents: Vec<ShownItem<Named>>,
    pub commands: Vec<ShownItem<Named>>,
    pub memory: Vec<ShownItem<MemoryFields>>,
    /// Only for `bob show usage`, since it reads weeks of records.
    #[serde(flatten)]
    pub usage: Option<Usage>,
    /// What could not be read.
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LayerFile {
    pub layer: LayerKind,
    pub path: DocPath,
    pub state: LoadState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LoadState {
    Loaded,
    Dropped,
    Absent,
    Unreadable,
    NotRead,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Setting {
    pub key: String,
    /// `***` stands for text that may be secret.
    pub value: Value,
    pub layer: LayerKind,
    pub path: DocPath,
    pub line: usize,
    /// The variable that is used in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub beaten_by: Option<&'static str>,
    /// The values of weaker layers, strongest first.
    pub overrides: Vec<Overridden>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Overridden {
    pub value: Value,
    pub layer: LayerKind,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Item")]
pub struct ShownItem<T> {
    #[serde(flatten)]
    pub fields: T,
    pub layer: LayerKind,
    pub path: DocPath,
    pub line: Option<usize>,
    /// Claude Code loads it. It can still have a `problem`.
    pub active: bool,
    /// Why it is not active, or when it is.
    pub reason: Option<String>,
    /// What `bob doctor --project` finds wrong with it.
    pub problem: Option<Redacted>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Named {
    pub name: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RuleFields {
    pub behavior: Behavior,
    pub text: Redacted,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HookFields {
    pub event: &'static str,
    pub matcher: Option<Redacted>,
    #[serde(rename = "if")]
    pub condition: Option<Redacted>,
    #[serde(rename = "type")]
    pub handler: &'static str,
    /// Without its arguments.
    pub program: Redacted,
    /// What the newest sessions recorded of it.
    pub seen: Option<Seen>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct MemoryFields {
    pub bytes: u64,
    pub imported_by: Option<DocPath>,
}
