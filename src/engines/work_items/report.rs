//! One work item's document, and the questions that callers ask of it.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::file_error::FileError;
use crate::model::path::DocPath;

/// Where one work item stands in its process graph.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The name of its folder.
    pub work_item: String,
    /// The last node that it has reached.
    pub current_node: String,
    /// Whether every reached node is satisfied.
    pub ok: bool,
    /// The state file's `parked`, as it is.
    pub parked: Option<Value>,
    /// Every node of the graph, reached or not.
    pub nodes: Vec<NodeReport>,
    #[serde(flatten)]
    pub state: Option<StateLocation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archived: Option<Archive>,
    /// Why the state file could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// False where the repository is not a directory; otherwise absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo_resolved: Option<bool>,
    #[serde(skip)]
    pub basis: Basis,
    /// The repository, where the session registry supplied it.
    #[serde(skip)]
    pub registered_checkout: Option<PathBuf>,
}

/// What a report's position rests on.
#[derive(Debug, PartialEq, Eq)]
pub enum Basis {
    Pointer,
    Artifacts,
    Archive,
    /// There is a folder but no state file, so nothing is due yet.
    NotEntered,
    /// There is no folder, so the position is only the graph's default.
    NoFolder,
    /// Nothing was judged, for this reason.
    Unread(String),
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StateLocation {
    /// The state file, or where it would be.
    pub state_path: DocPath,
    pub state_found: bool,
    /// The node that the state file records; empty if none.
    pub pointer: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct NodeReport {
    pub node: String,
    pub status: Status,
    /// The status again, unless a hook or a skip names the outcome.
    pub outcome: String,
    pub messages: Vec<String>,
    pub forced: bool,
    pub attempts: i64,
    /// False for a node that waits for other work, or that was not evaluated.
    #[serde(skip)]
    pub awaits_person: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(rename = "NodeStatus")]
pub enum Status {
    Pass,
    Skip,
    /// Nothing that an agent can mend.
    Wait,
    /// An agent can mend it.
    Block,
}

impl Status {
    pub fn is_unmet(self) -> bool {
        matches!(self, Self::Wait | Self::Block)
    }
}

/// What this machine recorded when a work item's ticket closed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Archive {
    #[serde(rename = "ref")]
    pub ticket: String,
    pub outcome: Ending,
    pub detail: ArchiveDetail,
    pub state: String,
    pub reason: String,
    pub at: String,
    pub actor: String,
    /// The last position and its evidence, as recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Ending {
    Completed,
    Cancelled,
    ClosedExternally,
    Unknown,
}

/// Whether the archive has a terminal record.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ArchiveDetail {
    Recorded,
    Unavailable,
}

/// What makes a work item fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailOn {
    Unmet,
    Block,
}

impl Report {
    fn blank(work_item: String, basis: Basis) -> Self {
        Self {
            work_item,
            current_node: String::new(),
            ok: false,
            parked: None,
            nodes: Vec::new(),
            state: None,
            archived: None,
            error: None,
            repo_resolved: None,
            basis,
            registered_checkout: None,
        }
    }

    pub(super) fn judged(
        id: String,
        basis: Basis,
        state: StateLocation,
        nodes: Vec<NodeReport>,
        current_node: String,
    ) -> Self {
        let report = Self { nodes, current_node, state: Some(state), ..Self::blank(id, basis) };
        let ok = report.findings().next().is_none();
        Self { ok, ..report }
    }

    pub(super) fn without_repository(id: String, root: &Path) -> Self {
        let basis = Basis::Unread(format!("{} is not a directory", root.display()));
        Self { repo_resolved: Some(false), ..Self::blank(id, basis) }
    }

    pub(super) fn unread(id: String, error: &FileError) -> Self {
        let state_path = (&error.path).into();
        Self {
            state: Some(StateLocation { state_path, state_found: true, pointer: String::new() }),
            error: Some(error.to_string()),
            ..Self::blank(id, Basis::Unread(error.to_string()))
        }
    }

    pub(super) fn of_archive(id: String, state_path: &Path, archive: Archive) -> Self {
        let node = archive.terminal.as_ref().and_then(|terminal| terminal["node"].as_str());
        let pointer = node.unwrap_or_default().to_owned();
        Self {
            current_node: pointer.clone(),
            ok: archive.outcome == Ending::Completed,
            state: Some(StateLocation {
                state_path: state_path.into(),
                state_found: false,
                pointer,
            }),
            archived: Some(archive),
            ..Self::blank(id, Basis::Archive)
        }
    }

    /// How many nodes have been reached: all, where the pointer names none of them.
    fn reached(&self) -> usize {
        let current = self.nodes.iter().position(|node| node.node == self.current_node);
        current.map_or(self.nodes.len(), |index| index + 1)
    }

    /// The unmet nodes at or before the current one.
    pub fn findings(&self) -> impl Iterator<Item = &NodeReport> {
        let due = if self.basis == Basis::NotEntered { 0 } else { self.reached() };
        self.nodes.iter().take(due).filter(|node| node.status.is_unmet())
    }

    /// How many nodes after the current one are unmet.
    pub fn unmet_ahead(&self) -> usize {
        self.nodes.iter().skip(self.reached()).filter(|node| node.status.is_unmet()).count()
    }

    pub fn is_unread(&self) -> bool {
        matches!(self.basis, Basis::Unread(_))
    }

    pub fn has_state_file(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.state_found)
    }

    /// A gate that judged nothing has not passed, in either mode.
    pub fn fails(&self, mode: FailOn) -> bool {
        match mode {
            FailOn::Unmet => !self.ok,
            FailOn::Block => {
                self.is_unread() || self.findings().any(|node| node.status == Status::Block)
            }
        }
    }

    /// The node at which a work item with a state file now waits for a person.
    pub fn waiting_at_human_gate(&self) -> Option<&str> {
        let current = self.nodes.iter().find(|node| node.node == self.current_node)?;
        (self.has_state_file() && current.awaits_person).then_some(&current.node)
    }
}
