//! The hooks that a graph can name, and their options.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::artifacts::Slot;
use super::values::is_truthy;
use super::yaml;

/// Starts the name of a hook that an operator wrote in Python.
pub const OPERATOR_PREFIX: &str = "x-";

/// Hooks that record or announce something, and never hold a node back.
const BOOKKEEPING: [&str; 12] = [
    "deliver-assignment",
    "import-handoff",
    "lock-artifacts",
    "notify",
    "post-goal-request",
    "post-phase-selection",
    "post-quiz-attestation",
    "post-review-brief",
    "publish-artifact",
    "record-feedback",
    "request-review",
    "set-phase-label",
];

/// Hooks that pass once the state file has a decision.
const DECISIONS: [(&str, HumanDecision); 3] = [
    ("classify-phase-selection", HumanDecision { key: "phase-selection", outcome: "selected" }),
    ("classify-goal", HumanDecision { key: "goal-definition", outcome: "defined" }),
    ("classify-review-brief", HumanDecision { key: "review-brief", outcome: "briefed" }),
];

#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub enum GateHook {
    Validate(Box<Validate>),
    Lint(Lint),
    Boundaries(Boundaries),
    Postdates(Postdates),
    InnerLoops,
    Approval(Approval),
    Decision(HumanDecision),
    Bookkeeping,
    /// The hook of this name would run code, which a check never does.
    Unevaluated(String),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Validate {
    /// Files to check beside those that the node produces.
    #[serde(deserialize_with = "yaml::one_or_many")]
    pub validates: Vec<Slot>,
    /// The hook applies only if all of these are excused and absent.
    #[serde(deserialize_with = "yaml::one_or_many")]
    pub only_when_skipped: Vec<Slot>,
    pub sections: Vec<String>,
    checkmarks: Value,
    #[serde(deserialize_with = "yaml::flag")]
    pub locked: bool,
    pub front_matter: Map<String, Value>,
    /// The outcome of an optional node that has no file.
    pub absent_outcome: Option<String>,
    /// Once this node was visited, the optional file may no longer be absent.
    pub gate: Option<String>,
}

impl Validate {
    pub fn wants_ticks(&self) -> bool {
        self.checkmarks == "complete"
    }

    pub fn checks_contents(&self) -> bool {
        self.locked
            || is_truthy(&self.checkmarks)
            || !self.sections.is_empty()
            || !self.front_matter.is_empty()
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lint {
    #[serde(deserialize_with = "yaml::flag")]
    pub diagrams: bool,
    /// Zero for no limit.
    pub max_line_length: usize,
}

impl Default for Lint {
    fn default() -> Self {
        Self { diagrams: true, max_line_length: 0 }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Boundaries {
    pub upstream: Option<Slot>,
    /// Phrases that the node's file must have if the upstream file does.
    pub markers: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Postdates {
    /// The file that must be committed no earlier than the spec.
    pub record: Option<Slot>,
    pub spec: Vec<Slot>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Approval {
    /// Without this file there is nothing to approve.
    pub when_present: Option<Slot>,
}

#[derive(Clone, Copy, Debug)]
pub struct HumanDecision {
    pub key: &'static str,
    pub outcome: &'static str,
}

/// An entry is a name, or `{hook: name, with: options}`.
impl TryFrom<Value> for GateHook {
    type Error = String;

    fn try_from(entry: Value) -> Result<Self, String> {
        let name = entry.as_str().or(entry["hook"].as_str());
        let name = name.ok_or("expected a hook's name, or `hook` and `with`")?;
        Ok(match name {
            "validate-artifacts" => Self::Validate(options(&entry)?),
            "lint-artifacts" => Self::Lint(options(&entry)?),
            "enforces-boundaries-from" => Self::Boundaries(options(&entry)?),
            "explainer-postdates-spec" => Self::Postdates(options(&entry)?),
            "await-inner-loops" => Self::InnerLoops,
            "classify-feedback" => Self::Approval(options(&entry)?),
            "classify-adhoc-reply" | "quiz-attested" => Self::Approval(Approval::default()),
            "verify-tests" if !is_truthy(&entry["with"]["command"]) => Self::Bookkeeping,
            "verify-tests" | "mcp-call" => Self::Unevaluated(name.to_owned()),
            _ if name.starts_with(OPERATOR_PREFIX) => Self::Unevaluated(name.to_owned()),
            _ if BOOKKEEPING.contains(&name) => Self::Bookkeeping,
            _ => match DECISIONS.iter().find(|(hook, _)| *hook == name) {
                Some(&(_, decision)) => Self::Decision(decision),
                None => return Err(format!("there is no hook called {name}")),
            },
        })
    }
}

fn options<T: DeserializeOwned + Default>(entry: &Value) -> Result<T, String> {
    entry.get("with").map_or_else(|| Ok(T::default()), yaml::convert)
}
