//! The declared tables from which the next step comes. In each, the first finding present wins.

use std::collections::HashSet;

use crate::model::next::{Ask, NextStep, Reason};
use crate::model::shell::ShellLine;
use crate::project::warp::WarpRun;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StepEffect {
    Shows,
    Changes,
}

/// A finding, the command for it, and what that command does.
#[derive(Debug)]
pub struct Suggestion(Reason, &'static str, StepEffect);

pub const FRONT_DOOR: [Suggestion; 10] = [
    Suggestion(Reason::HostError, "bob doctor", StepEffect::Shows),
    // Each of the host's findings brings its own fix.
    Suggestion(Reason::HostDrift, "bob doctor", StepEffect::Shows),
    Suggestion(Reason::EngineError, "bob status --scope", StepEffect::Shows),
    Suggestion(Reason::EngineDrift, "bob status --scope", StepEffect::Shows),
    Suggestion(Reason::ProjectError, "bob ready --dry-run --record", StepEffect::Changes),
    Suggestion(Reason::ProjectNotReady, "bob ready", StepEffect::Changes),
    Suggestion(Reason::WarpRun, "bob warp status", StepEffect::Shows),
    Suggestion(Reason::FleetError, "bob status --scope fleet", StepEffect::Shows),
    Suggestion(Reason::FleetStale, "bob status --scope fleet", StepEffect::Shows),
    Suggestion(Reason::ProjectUnrecorded, "bob ready --dry-run --record", StepEffect::Changes),
];

pub const PROJECT: [Suggestion; 6] = [
    Suggestion(Reason::WarpRun, "bob warp status", StepEffect::Shows),
    Suggestion(Reason::BlockingAsk, "gh issue view", StepEffect::Shows),
    Suggestion(Reason::ProjectNotReady, "bob ready", StepEffect::Changes),
    Suggestion(Reason::PlanRunnable, "bob warp start --flightplan", StepEffect::Changes),
    Suggestion(Reason::ApprovedUnplanned, "bob plan build", StepEffect::Changes),
    Suggestion(Reason::VisionDraft, "/vision", StepEffect::Changes),
];

/// A finding that is present.
#[derive(Clone, Debug)]
pub struct Trigger {
    pub finding: Reason,
    pub why: String,
    /// What follows the rule's command.
    pub args: ShellLine,
    /// Replaces the rule's command; with whether it changes anything.
    pub fix: Option<(ShellLine, bool)>,
    pub ask: Option<Ask>,
}

impl Trigger {
    pub fn new(finding: Reason, why: impl Into<String>) -> Self {
        Self { finding, why: why.into(), args: ShellLine::default(), fix: None, ask: None }
    }

    pub fn not_ready(project: &str) -> Self {
        Self::new(Reason::ProjectNotReady, format!("{project} is NOT READY"))
    }

    pub fn warp_run(run: &WarpRun) -> Self {
        Self::new(Reason::WarpRun, format!("a warp-drive run is going in {}", run.project))
    }

    pub fn with_args(self, args: ShellLine) -> Self {
        Self { args, ..self }
    }
}

/// A step for each finding, in the table's order. A command stands once.
pub fn steps(table: &[Suggestion], triggers: &[Trigger]) -> Vec<NextStep> {
    let mut seen = HashSet::new();
    let mut steps = Vec::new();
    for &Suggestion(finding, command, effect) in table {
        for Trigger { why, args, fix, ask, .. } in
            triggers.iter().filter(|triggers| triggers.finding == finding)
        {
            let (command, mutates) = fix.clone().unwrap_or_else(|| {
                (ShellLine::new(command).then(args.clone()), effect == StepEffect::Changes)
            });
            if seen.insert(command.to_string()) {
                steps.push(NextStep {
                    finding,
                    command: Some(command),
                    why: why.clone(),
                    mutates,
                    ask: ask.clone(),
                });
            }
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::subsequence;

    use super::*;

    /// The orders as the manual gives them, spelt independently of the tables.
    const ORDERS: [(&[Suggestion], &str); 2] = [
        (
            &FRONT_DOOR,
            "host-error host-drift engine-error engine-drift project-error project-not-ready \
             warp-run fleet-error fleet-stale project-unrecorded",
        ),
        (
            &PROJECT,
            "warp-run blocking-ask project-not-ready plan-runnable approved-unplanned vision-draft",
        ),
    ];

    fn cases() -> impl Strategy<Value = (usize, Vec<Reason>)> {
        (0..ORDERS.len()).prop_flat_map(|which| {
            let findings: Vec<_> = ORDERS[which].0.iter().map(|rule| rule.0).collect();
            (Just(which), subsequence(findings.clone(), 0..=findings.len()).prop_shuffle())
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_first_finding_in_the_documented_order_wins((which, findings) in cases()) {
            let (table, order) = ORDERS[which];
            let triggers: Vec<_> = findings.iter().map(|finding| Trigger::new(*finding, "")).collect();
            let is_present = |name: &&str| findings.iter().any(|found| found.to_string() == *name);
            let first = steps(table, &triggers).first().map(|step| step.finding.to_string());
            prop_assert_eq!(first.as_deref(), order.split(' ').find(is_present));
        }
    }
}
