//! A process graph: the one loader for the built-in graphs and an operator's own.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::artifacts::Slot;
use super::hook::GateHook;
use super::yaml;
use crate::model::file_error::FileError;

/// Nodes are judged in the order that they are listed; edges play no part in that.
#[derive(Debug, Deserialize)]
pub struct Graph {
    name: Option<String>,
    start: Option<String>,
    pub nodes: Vec<GraphNode>,
    #[serde(default)]
    edges: Vec<Edge>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GraphNode {
    pub id: String,
    pub actor: Actor,
    #[serde(deserialize_with = "yaml::one_or_many")]
    pub produces: Vec<Slot>,
    #[serde(deserialize_with = "yaml::flag")]
    required: bool,
    /// It passes without its file.
    #[serde(deserialize_with = "yaml::flag")]
    pub optional: bool,
    #[serde(deserialize_with = "yaml::flag")]
    skippable: bool,
    /// It is skipped unless someone asks for it.
    #[serde(deserialize_with = "yaml::flag")]
    pub opt_in: bool,
    #[serde(deserialize_with = "yaml::flag")]
    pub requires_handoff: bool,
    pub exit: Vec<GateHook>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    #[default]
    Agent,
    Human,
    Code,
}

#[derive(Debug, Deserialize)]
struct Edge {
    from: String,
    to: String,
    on: Value,
}

impl GraphNode {
    pub fn can_be_skipped(&self) -> bool {
        self.skippable || self.opt_in
    }
}

impl Graph {
    /// Reads the graph called `name` from `text`, which came from `path`.
    pub fn parse(name: &str, path: &Path, text: &str) -> Result<Self, FileError> {
        let checked = |graph: Self| graph.check(name).map(|()| graph);
        yaml::convert(&yaml::parse(path, text)?)
            .and_then(checked)
            .map_err(|cause| FileError::malformed(path, None, cause))
    }

    pub fn start(&self) -> &str {
        let first = self.nodes.first().map(|node| node.id.as_str());
        self.start.as_deref().or(first).unwrap_or_default()
    }

    /// A skippable node with no edge to leave by once it is skipped. the-loop will not run such a graph.
    pub fn dead_end(&self) -> Option<&GraphNode> {
        let exits = self.edges.iter().filter(|edge| edge.on == "skipped");
        let left: HashSet<_> = exits.map(|edge| &edge.from).collect();
        self.nodes.iter().find(|node| node.can_be_skipped() && !left.contains(&node.id))
    }

    fn check(&self, name: &str) -> Result<(), String> {
        if let Some(written) = self.name.as_ref().filter(|written| *written != name) {
            return Err(format!("it calls itself {written}, but is declared as {name}"));
        }
        if self.nodes.is_empty() {
            return Err("it has no nodes".to_owned());
        }
        let mut ids = HashSet::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let faults = [
                (node.id.trim().is_empty(), "has no id"),
                (!ids.insert(node.id.as_str()), "has the id of an earlier node"),
                (node.required && node.can_be_skipped(), "is required, so it cannot be skipped"),
                (
                    node.requires_handoff && !node.can_be_skipped(),
                    "requires a handoff, so it must be skippable",
                ),
            ];
            if let Some((_, fault)) = faults.iter().find(|(applies, _)| *applies) {
                return Err(format!("nodes[{index}] {fault}"));
            }
        }
        let ends = self.edges.iter().flat_map(|edge| [edge.from.as_str(), edge.to.as_str()]);
        match ends.chain([self.start()]).find(|id| !ids.contains(id)) {
            Some(id) => Err(format!("`start` or an edge names {id}, which is not a node")),
            None => Ok(()),
        }
    }
}
