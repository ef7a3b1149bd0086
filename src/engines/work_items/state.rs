//! A work item's state file: its pointer, its graph, and what people have decided.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::artifacts::read_utf8;
use super::values::{as_text, is_truthy, items};
use crate::model::file_error::FileError;
use crate::syntax::json;
use crate::system::files::Files;

/// The present name, then the older one.
pub const FILE_NAMES: [&str; 2] = ["work-item-state.json", "graph-state.json"];

type Test = fn(&Value) -> bool;

/// What each field must be, unless it is empty.
const FIELD_TYPES: [(&str, &str, Test); 8] = [
    ("currentNode", "a string", Value::is_string),
    ("nodes", "an object", Value::is_object),
    ("skips", "an object", Value::is_object),
    ("optIns", "an object", Value::is_object),
    ("decisions", "an object", Value::is_object),
    ("completions", "an object", Value::is_object),
    ("repos", "a list", Value::is_array),
    ("forced", "a list", |forced| !forced.is_number() && !forced.is_boolean()),
];

pub fn default_path(folder: &Path) -> PathBuf {
    folder.join(FILE_NAMES[0])
}

/// The state file in `folder`. A dead link, a FIFO or a locked folder counts as one that cannot be
/// read: taking it for none would let the work item pass.
pub fn find(files: &Files, folder: &Path) -> Option<PathBuf> {
    let paths = || FILE_NAMES.iter().map(|name| folder.join(name));
    paths()
        .find(|path| files.presence(path).may_be_a_file())
        .or_else(|| paths().find(|path| files.is_present(path) || files.metadata(path).is_err()))
}

/// The default is the state of a work item that has no state file.
#[derive(Debug, Default)]
pub struct LoopState {
    /// Empty where none is recorded.
    pub pointer: String,
    /// The name of its graph.
    pub graph: String,
    pub parked: Option<Value>,
    value: Value,
}

/// What the state file says of one node.
#[derive(Clone, Copy)]
pub struct NodeRecord<'a>(&'a Value);

impl LoopState {
    pub fn read(files: &Files, path: &Path) -> Result<Self, FileError> {
        let value = json::value_in(path, &read_utf8(files, path)?)?;
        check_types(&value).map_err(|cause| FileError::malformed(path, None, cause))?;
        let text = |field: &str| value[field].as_str().unwrap_or_default().to_owned();
        Ok(Self {
            pointer: text("currentNode"),
            graph: text("loop"),
            parked: value.get("parked").cloned(),
            value,
        })
    }

    pub fn node(&self, id: &str) -> NodeRecord<'_> {
        NodeRecord(&self.value["nodes"][id])
    }

    pub fn has_decided(&self, decision: &str) -> bool {
        is_truthy(&self.value["decisions"][decision])
    }

    /// The declaration that skips `node`, with who made it and why.
    pub fn skip(&self, node: &str) -> Option<&Value> {
        Some(&self.value["skips"][node]).filter(|skip| skip.is_object())
    }

    pub fn has_opted_into(&self, node: &str) -> bool {
        self.value["optIns"][node].is_object()
    }

    pub fn has_handoff(&self) -> bool {
        self.value["handoff"].as_object().is_some_and(|handoff| !handoff.is_empty())
    }

    /// Whether the list of nodes was frozen without `node`.
    pub fn was_frozen_without(&self, node: &str) -> bool {
        let frozen = items(&self.value["decisions"]["phase-selection"]["graph"]["nodes"]);
        let mut ids = frozen.iter().filter_map(|entry| entry["id"].as_str()).peekable();
        ids.peek().is_some() && ids.all(|id| id != node)
    }

    /// The repositories that each need a pull request.
    pub fn repos(&self) -> Vec<String> {
        let trimmed =
            items(&self.value["repos"]).iter().map(|repo| as_text(repo).trim().to_owned());
        trimmed.filter(|repo| !repo.is_empty()).collect()
    }
}

impl NodeRecord<'_> {
    pub fn attempts(self) -> i64 {
        whole_number(&self.0["attempts"]).unwrap_or(0)
    }

    pub fn was_forced(self) -> bool {
        is_truthy(&self.0["forced"])
    }

    pub fn was_approved(self) -> bool {
        self.0["outcome"] == "approved" && !self.was_forced()
    }

    pub fn was_visited(self) -> bool {
        is_truthy(&self.0["enteredAt"]) && self.0["outcome"] != "skipped"
    }
}

fn check_types(state: &Value) -> Result<(), String> {
    if !state.is_object() {
        return Err("the top level must be an object".to_owned());
    }
    for (field, kind, fits) in FIELD_TYPES {
        if is_truthy(&state[field]) && !fits(&state[field]) {
            return Err(format!("{field} must be {kind}"));
        }
    }
    let is_bad_count = |count: Option<&Value>| count.is_some_and(|n| whole_number(n).is_none());
    if is_bad_count(state.get("version")) {
        return Err("version must be a whole number".to_owned());
    }
    let mut nodes = state["nodes"].as_object().into_iter().flatten();
    match nodes.find(|(_, record)| is_bad_count(record.get("attempts"))) {
        Some((id, _)) => Err(format!("nodes.{id}.attempts must be a whole number")),
        None => Ok(()),
    }
}

fn whole_number(value: &Value) -> Option<i64> {
    match value {
        Value::Number(number) => number.as_i64().or_else(|| Some(number.as_f64()? as i64)),
        Value::String(digits) => digits.trim().parse().ok(),
        Value::Bool(flag) => Some(i64::from(*flag)),
        _ => None,
    }
}
