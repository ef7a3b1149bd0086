//! The workspace: all of this machine's projects, graded now and offline.

use std::cmp::Reverse;

use super::next::{self, Present};
use super::{front_door, waiting};
use crate::adapters;
use crate::adapters::composed::{WORKSPACE_SCHEMA, Workspace};
use crate::diagnostic::Impact;
use crate::engines::fleet::{self, Answers, Detail};
use crate::engines::ready::{self, ReadyReport, record};
use crate::envelope::{Envelope, Scope};
use crate::model::next::Reason;
use crate::model::shell::ShellLine;
use crate::project::Depth;
use crate::project::Site;
use crate::system::parallel;

const PROJECTS_PER_THREAD: usize = 2;

pub fn grade(site: &Site<'_>, depth: Depth) -> Envelope {
    let workspace = projects(site, depth);
    let steps = next::steps(&next::FRONT_DOOR, &needing_a_step(site, &workspace));
    let mut roots: Vec<_> = workspace.projects.iter().map(|it| it.path.to_path_buf()).collect();
    roots.sort();
    let mut waiting = waiting::at_gates(site, &roots);
    // A share that cannot be read is for the fleet's own line to report.
    let rows = fleet::rows(site.context, Answers::new(), Detail::Header).unwrap_or_default();
    waiting.extend(waiting::undeclared_machines(site.context, &rows));
    Envelope::new(site.context, Scope::Workspace, vec![adapters::composed::workspace(workspace)])
        .with_steps(steps)
        .with_waiting(waiting)
}

/// The front door, with a step for every other project that is not ready.
pub fn with_front_door(site: &Site<'_>) -> Envelope {
    let workspace = projects(site, Depth::Interactive);
    let mut others = needing_a_step(site, &workspace);
    others.retain(|present| present.finding != Reason::HostDrift);
    let show = (ShellLine::new("bob status --workspace"), false);
    others.extend(
        workspace.problems.first().map(|problem| Present {
            fix: Some(show),
            ..Present::new(Reason::ProjectError, problem)
        }),
    );
    let options = front_door::Options { other_projects: true, ..Default::default() };
    front_door::grade_with(site, options, others)
}

pub fn projects(site: &Site<'_>, depth: Depth) -> Workspace {
    let roots = site.project_roots();
    let mut projects = parallel::map_busy(&roots.found, PROJECTS_PER_THREAD, |root| {
        ready::grade(site, &site.project(root), depth)
    });
    projects.sort_by_cached_key(|report| {
        let worst = report.worst_finding().map_or(Impact::Advice, |finding| finding.impact);
        (Reverse(report.open_steps().count()), worst, report.name.clone())
    });
    Workspace {
        schema: WORKSPACE_SCHEMA,
        projects,
        problems: roots.problems.iter().map(ToString::to_string).collect(),
    }
}

/// The projects that are not ready, and those that the front door still takes for not ready.
fn needing_a_step(site: &Site<'_>, workspace: &Workspace) -> Vec<Present> {
    let present = |report: &ReadyReport| {
        let outdated = || {
            Present::new(
                Reason::ProjectUnrecorded,
                format!("{} is READY now, but is recorded as NOT READY", report.name),
            )
        };
        let present = if report.ready {
            record::says_not_ready(&report.path).then(outdated)?
        } else if report.own_faults().is_empty() {
            return Some(Present::new(Reason::HostDrift, &report.worst_finding()?.message));
        } else {
            Present::not_ready(&report.name)
        };
        let is_here = site.root_here() == Some(&*report.path);
        Some(if is_here {
            present
        } else {
            present.with_args(ShellLine::default().path(&report.path))
        })
    };
    workspace.projects.iter().filter_map(present).collect()
}
