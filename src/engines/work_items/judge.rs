//! From a graph and a work item to the status of each node, and the position among them.

use std::collections::HashSet;

use serde_json::Value;

use super::artifacts::Slot;
use super::gates::{self, GateResult, WorkItem};
use super::graph::{Actor, Graph, GraphNode};
use super::report::{NodeReport, Status};
use super::state::LoopState;
use super::values::as_text;

/// Fields of a declared skip that are worth showing.
const SKIP_DETAILS: [&str; 4] = ["via", "token", "by", "reason"];

/// Every node's report, and the current node.
pub fn nodes(graph: &Graph, item: &WorkItem<'_>, recompute: bool) -> (Vec<NodeReport>, String) {
    let state = item.state;
    let pointer = graph.nodes.iter().position(|node| node.id == state.pointer);
    let trusted = pointer.filter(|_| !recompute).unwrap_or(0);
    let judge = |(index, node): (usize, &GraphNode)| {
        let record = state.node(&node.id);
        let ruling = match why_skipped(node, state) {
            Some(reason) => GateResult::Skip(reason),
            None if index < trusted && node.actor == Actor::Human && record.was_approved() => {
                GateResult::PassAs("approved".to_owned())
            }
            None => gates::run(node, item),
        };
        report(node, ruling, state, recompute)
    };
    let nodes: Vec<_> = graph.nodes.iter().enumerate().map(judge).collect();
    let current = if recompute {
        nodes.iter().find(|node| node.status.is_unmet()).or(nodes.last()).map(|node| &node.node)
    } else {
        Some(&state.pointer).filter(|pointer| !pointer.is_empty())
    };
    let current = current.map_or(graph.start(), String::as_str).to_owned();
    (nodes, current)
}

/// The files that may be absent, because a node that produces them is skipped.
pub fn excused_files<'g>(graph: &'g Graph, state: &LoopState) -> HashSet<&'g str> {
    let producers = graph.nodes.iter().filter(|node| !node.produces.is_empty());
    let skipped = producers.filter(|node| why_skipped(node, state).is_some());
    skipped.flat_map(|node| &node.produces).flat_map(Slot::names).collect()
}

fn why_skipped(node: &GraphNode, state: &LoopState) -> Option<String> {
    if !node.can_be_skipped() {
        return None;
    }
    let implied = [
        (node.opt_in && !state.has_opted_into(&node.id), "nobody opted into this phase"),
        (node.requires_handoff && !state.has_handoff(), "the work item has no handoff"),
        (state.was_frozen_without(&node.id), "not in the graph when the phases were chosen"),
    ];
    let implied = implied.into_iter().find_map(|(applies, reason)| applies.then_some(reason));
    state.skip(&node.id).map(declared_skip).or_else(|| implied.map(String::from))
}

fn declared_skip(skip: &Value) -> String {
    SKIP_DETAILS.iter().fold("declared skipped".to_owned(), |message, field| {
        match as_text(&skip[field]).as_str() {
            "" => message,
            detail => format!("{message}, {field}: {detail}"),
        }
    })
}

fn report(node: &GraphNode, ruling: GateResult, state: &LoopState, recompute: bool) -> NodeReport {
    let awaits_person = matches!(ruling, GateResult::AwaitPerson(_));
    let (status, outcome, mut messages) = match ruling {
        GateResult::Pass => (Status::Pass, None, Vec::new()),
        GateResult::PassAs(outcome) => (Status::Pass, Some(outcome), Vec::new()),
        GateResult::Skip(reason) => (Status::Skip, Some("skipped".to_owned()), vec![reason]),
        GateResult::AwaitPerson(message) => (Status::Wait, None, vec![message]),
        GateResult::Wait(messages) => (Status::Wait, None, messages),
        GateResult::Block(messages) => (Status::Block, None, messages),
    };
    if !node.can_be_skipped() && state.skip(&node.id).is_some() {
        messages.push("the state file skips this node, but it cannot be skipped".to_owned());
    }
    let record = state.node(&node.id);
    NodeReport {
        node: node.id.clone(),
        status,
        outcome: outcome.unwrap_or_else(|| status.to_string()),
        messages,
        forced: record.was_forced() && !recompute && status != Status::Skip,
        attempts: record.attempts(),
        awaits_person,
    }
}
