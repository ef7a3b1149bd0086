//! The workspace: all of this machine's projects, graded now and offline.

use std::cmp::Reverse;

use super::next::{self, Trigger};
use super::{front_door, waiting};
use crate::adapters;
use crate::adapters::composed::{WORKSPACE_SCHEMA, Workspace};
use crate::diagnostic::Impact;
use crate::engines::fleet::{self, Answers, Detail};
use crate::engines::ready::{self, ReadyReport, record};
use crate::envelope::{Envelope, Scope};
use crate::model::next::Reason;
use crate::model::shell::ShellLine;
use crate::project::Invocation;
use crate::project::Machine;
use crate::system::parallel;

const PROJECTS_PER_THREAD: usize = 2;

pub fn grade(machine: &Machine<'_>, invocation: Invocation) -> Envelope {
    let workspace = projects(machine, invocation);
    let steps = next::steps(&next::FRONT_DOOR, &needing_a_step(machine, &workspace));
    let mut roots: Vec<_> = workspace.projects.iter().map(|it| it.path.to_path_buf()).collect();
    roots.sort();
    let mut waiting = waiting::at_gates(machine, &roots, false);
    // A share that cannot be read is for the fleet's own line to report.
    let rows = fleet::rows(machine.context, Answers::new(), Detail::Header).unwrap_or_default();
    waiting.extend(waiting::undeclared_machines(machine.context, &rows));
    Envelope::new(
        machine.context,
        Scope::Workspace,
        vec![adapters::whole_machine::workspace(workspace)],
    )
    .with_steps(steps)
    .with_waiting(waiting)
}

/// The front door, with a step for every other project that is not ready.
pub fn with_front_door(machine: &Machine<'_>) -> Envelope {
    let workspace = projects(machine, Invocation::Interactive);
    let mut others = needing_a_step(machine, &workspace);
    others.retain(|triggers| triggers.finding != Reason::HostDrift);
    let show = (ShellLine::new("bob status --workspace"), false);
    others.extend(
        workspace.problems.first().map(|problem| Trigger {
            fix: Some(show),
            ..Trigger::new(Reason::ProjectError, problem)
        }),
    );
    let options = front_door::Options { other_projects: true, ..Default::default() };
    front_door::grade_with(machine, options, others)
}

pub fn projects(machine: &Machine<'_>, invocation: Invocation) -> Workspace {
    let mut roots = machine.project_roots();
    if let Some(here) = machine.root_here().filter(|here| !roots.found.iter().any(|it| it == here))
    {
        roots.found.push(here.to_owned());
    }
    let mut projects = parallel::map_busy(&roots.found, PROJECTS_PER_THREAD, |root| {
        ready::grade(machine, &machine.project(root), invocation)
    });
    projects.sort_by_cached_key(|report| {
        let worst = report.own_faults().first().map_or(Impact::Advice, |finding| finding.impact);
        (worst, Reverse(report.own_open_steps()), report.name.clone())
    });
    Workspace {
        schema: WORKSPACE_SCHEMA,
        projects,
        problems: roots.problems.iter().map(ToString::to_string).collect(),
    }
}

/// The projects that are not ready, and those that the front door still takes for not ready.
fn needing_a_step(machine: &Machine<'_>, workspace: &Workspace) -> Vec<Trigger> {
    let triggers = |report: &ReadyReport| {
        let outdated = || {
            Trigger::new(
                Reason::ProjectUnrecorded,
                format!("{} is READY now, but is recorded as NOT READY", report.name),
            )
        };
        let triggers = if report.ready {
            record::not_ready(&machine.context.files, &report.path)?.stands().then(outdated)?
        } else if report.own_faults().is_empty() {
            let worst = report.worst_finding()?;
            let trigger =
                Trigger::new(Reason::HostDrift, "the host's fault shows in every project");
            return Some(Trigger {
                fix: worst.fix.clone().map(|fix| (fix, worst.mutates)),
                ..trigger
            });
        } else {
            Trigger::not_ready(&report.name)
        };
        let is_here = machine.root_here() == Some(&*report.path);
        Some(if is_here {
            triggers
        } else {
            triggers.with_args(ShellLine::default().path(&report.path))
        })
    };
    workspace.projects.iter().filter_map(triggers).collect()
}
