//! Running a node's hooks. The gates that need a person are here; the others have a file each.

mod inner_loops;
mod lint;
mod postdates;
mod validate;

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use super::artifacts::{Artifacts, Slot};
use super::graph::GraphNode;
use super::hook::{Approval, GateHook, HumanDecision};
use super::state::LoopState;
use crate::system::git::in_process::Checkouts;

const HUMAN_GATE: &str = "waiting on a human gate";

/// Everything that a hook may look at.
pub struct WorkItem<'a> {
    /// The repository's root.
    pub root: &'a Path,
    pub state: &'a LoopState,
    pub artifacts: Artifacts<'a>,
    /// The files that skipped nodes would have produced.
    pub excused: HashSet<&'a str>,
    pub checkouts: &'a Checkouts,
}

impl WorkItem<'_> {
    fn excuses(&self, slot: &Slot) -> bool {
        slot.names().all(|name| self.excused.contains(name))
    }

    fn lacks(&self, slot: &Slot) -> bool {
        self.artifacts.present([slot]).is_empty()
    }
}

/// What a hook, or a whole node, comes to.
pub enum GateResult {
    Pass,
    /// A pass with an outcome of its own.
    PassAs(String),
    Skip(String),
    AwaitPerson(String),
    Wait(Vec<String>),
    Block(Vec<String>),
}

impl GateResult {
    fn block_on(faults: Vec<String>) -> Self {
        if faults.is_empty() { Self::Pass } else { Self::Block(faults) }
    }

    /// What is unknown does not pass, and is nothing that an agent can mend.
    fn unevaluated(reason: impl Display) -> Self {
        Self::Wait(vec![format!("not evaluated: {reason}")])
    }
}

/// Runs `node`'s hooks in order, until one waits or blocks.
pub fn run(node: &GraphNode, item: &WorkItem<'_>) -> GateResult {
    let mut passed = GateResult::Pass;
    for hook in &node.exit {
        match run_hook(hook, node, item) {
            GateResult::Pass => {}
            named @ GateResult::PassAs(_) => passed = named,
            unmet => return unmet,
        }
    }
    passed
}

fn run_hook(hook: &GateHook, node: &GraphNode, item: &WorkItem<'_>) -> GateResult {
    match hook {
        GateHook::Validate(options) => validate::artifacts(options, node, item),
        GateHook::Boundaries(options) => validate::boundaries(options, node, item),
        GateHook::Lint(options) => lint::run(options, node, item),
        GateHook::Postdates(options) => postdates::run(options, item),
        GateHook::InnerLoops => inner_loops::run(item),
        GateHook::Approval(options) => approval(options, node, item),
        GateHook::Decision(HumanDecision { key, outcome }) if item.state.has_decided(key) => {
            GateResult::PassAs((*outcome).to_owned())
        }
        GateHook::Decision(_) => GateResult::AwaitPerson(HUMAN_GATE.to_owned()),
        GateHook::Bookkeeping => GateResult::Pass,
        GateHook::Unevaluated(name) => {
            GateResult::unevaluated(format_args!("{name} runs code, which bob check never does"))
        }
    }
}

/// An approval is a comment on the ticket, which a check cannot see; so it waits, if there is
/// anything to approve.
fn approval(options: &Approval, node: &GraphNode, item: &WorkItem<'_>) -> GateResult {
    match &options.when_present {
        Some(subject) if item.excuses(subject) => GateResult::Pass,
        Some(subject) if item.lacks(subject) => {
            unless_removed(subject, &node.id, item, GateResult::Pass)
        }
        _ => GateResult::AwaitPerson(HUMAN_GATE.to_owned()),
    }
}

/// `ruling` on an absent file, unless its `gate` has opened: deleting a file is no way past it.
fn unless_removed(
    subject: &Slot,
    gate: &str,
    item: &WorkItem<'_>,
    ruling: GateResult,
) -> GateResult {
    if !item.state.node(gate).was_visited() {
        return ruling;
    }
    let message = format!("{subject} is gone since {gate} opened; restore it, or skip that gate");
    GateResult::Block(vec![item.artifacts.about(subject, message)])
}
