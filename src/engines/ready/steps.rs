//! Which step each diagnostic belongs to, and which faults `bob ready` can mend by itself.

use std::collections::HashSet;

use strum::VariantArray;

use super::{Step, StepName, StepState};
use crate::claude::is_provided;
use crate::diagnostic::{Diagnostic, Family, HostSection, Impact, Op, Reach, Rule, group_findings};
use crate::model::path::folder_of;
use crate::project::roots::Project;
use crate::project::{Checked, Machine};
use crate::rules::projects;

static OWN_STEPS: [(&Rule, StepName); 6] = [
    (&projects::NOT_A_CHECKOUT, StepName::Git),
    (&projects::CLAUDE_DIR_MISSING, StepName::ClaudeDir),
    (&projects::MANIFEST_MISSING, StepName::Manifest),
    (&projects::NAME_TAKEN, StepName::Manifest),
    (&projects::MANIFEST_INVALID, StepName::Manifest),
    (&projects::DEV_INVALID, StepName::Dev),
];

fn step_of_section(section: HostSection) -> StepName {
    match section {
        HostSection::Settings => StepName::Settings,
        HostSection::Hooks => StepName::Hooks,
        HostSection::Extensions => StepName::Extensions,
        _ => StepName::Links,
    }
}

fn step_of(diagnostic: &Diagnostic, project: &Project<'_>) -> StepName {
    match OWN_STEPS.iter().find(|(rule, _)| *rule == diagnostic.rule) {
        Some((_, step)) => *step,
        None if *diagnostic.rule == projects::UNREADABLE
            && diagnostic.path() == Some(&project.root) =>
        {
            StepName::Git
        }
        None => step_of_section(diagnostic.rule.family.section()),
    }
}

/// The host reports its own findings. A project is not ready, though, while one of them takes
/// away its hooks or its protections.
fn concerns_projects(diagnostic: &Diagnostic) -> bool {
    diagnostic.reach != Reach::Everywhere
        || diagnostic.is_drift()
            && (diagnostic.impact <= Impact::Unprotected || diagnostic.rule.family == Family::Hooks)
}

pub fn steps(
    machine: &Machine<'_>,
    project: &Project<'_>,
    checked: Checked,
    of_host: &Checked,
) -> Vec<Step> {
    let mut found: Vec<_> = (checked.diagnostics.into_iter().filter(concerns_projects))
        .map(|diagnostic| (step_of(&diagnostic, project), diagnostic))
        .collect();
    // A step has no error state, so what could not be read is a fault for a person.
    let mut seen = HashSet::new();
    for (section, error) in checked.errors.iter().filter(|(_, error)| seen.insert(&error.path)) {
        let mut diagnostic = error
            .diagnostic(&projects::UNREADABLE)
            .so(Impact::NotLoaded, "it could not be checked");
        let is_the_hosts = of_host.errors.iter().any(|(_, other)| other == error);
        diagnostic.reach = if is_the_hosts { Reach::Everywhere } else { Reach::Project };
        found.extend(
            (!is_the_hosts || *section == HostSection::Settings)
                .then(|| (step_of_section(*section), diagnostic)),
        );
    }
    let preferences = machine.context.preferences();
    let step = |&name: &StepName| {
        let own: Vec<_> = found
            .extract_if(.., |(step, _)| *step == name)
            .map(|(_, diagnostic)| diagnostic)
            .collect();
        let faults = own.iter().filter(|diagnostic| preferences.counts_as_drift(diagnostic));
        let (mut actions, mut has_fixes, mut needs_a_person) = (Vec::new(), false, false);
        for fault in faults {
            match action_for(machine, project, fault) {
                Some(action) => actions.push(action),
                None if fault.is_fixable()
                    && fault.reach == Reach::Project
                    && !fault.was_refused =>
                {
                    has_fixes = true
                }
                None => needs_a_person = true,
            }
        }
        let state = if name == StepName::Manifest && !machine.wants_manifest(project) {
            StepState::Skipped
        } else if needs_a_person {
            StepState::Manual
        } else if has_fixes || !actions.is_empty() {
            StepState::Pending
        } else {
            StepState::Ok
        };
        Step { name, state, findings: group_findings(own, &preferences), actions, has_fixes }
    };
    StepName::VARIANTS.iter().map(step).collect()
}

/// What `bob ready` does about `fault`: only ever a change that loses nothing.
fn action_for(machine: &Machine<'_>, project: &Project<'_>, fault: &Diagnostic) -> Option<Op> {
    let op = fault.fix.as_ref()?.ops.first()?;
    let is_its_job = match op {
        Op::CreateFolder(_) | Op::CreateFile(..) => true,
        Op::Link { link, target } => {
            project.contains(&machine.context.files, folder_of(link))
                && is_provided(machine.context, target)
        }
        Op::MakeExecutable(script) => project.contains(&machine.context.files, script),
        _ => false,
    };
    is_its_job.then(|| op.clone())
}
