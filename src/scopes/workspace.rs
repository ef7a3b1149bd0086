//! The workspace: all of this machine's projects, graded now and offline.

use std::cmp::Reverse;

use super::front_door;
use super::next::{self, Present};
use crate::adapters::built_in;
use crate::adapters::composed::{WORKSPACE_SCHEMA, Workspace};
use crate::claude::Depth;
use crate::discover::Site;
use crate::engines::ready::{self, ReadyReport};
use crate::envelope::{Envelope, Scope};
use crate::model::finding::Consequence;
use crate::model::shell::ShellLine;
use crate::system::parallel;

pub(super) const PROJECTS_PER_THREAD: usize = 2;

pub fn grade(site: &Site<'_>) -> Envelope {
    let workspace = projects(site, Depth::Interactive);
    let steps = next::steps(&next::FRONT_DOOR, &not_ready(site, &workspace));
    Envelope::new(site.context, Scope::Workspace, vec![built_in::workspace(workspace)])
        .with_steps(steps)
}

/// The front door, with a step for every other project that is not ready.
pub fn with_front_door(site: &Site<'_>) -> Envelope {
    let others = not_ready(site, &projects(site, Depth::Interactive));
    front_door::grade_with(site, front_door::Options::default(), others)
}

pub fn projects(site: &Site<'_>, depth: Depth) -> Workspace {
    let roots = site.project_roots();
    let mut projects = parallel::map_busy(&roots.found, PROJECTS_PER_THREAD, |root| {
        ready::grade(site, &site.project(root), depth)
    });
    projects.sort_by_cached_key(|report| {
        let worst =
            report.worst_finding().map_or(Consequence::Advice, |finding| finding.consequence);
        (Reverse(report.open_steps().count()), worst, report.name.clone())
    });
    Workspace {
        schema: WORKSPACE_SCHEMA,
        projects,
        problems: roots.problems.iter().map(ToString::to_string).collect(),
    }
}

fn not_ready(site: &Site<'_>, workspace: &Workspace) -> Vec<Present> {
    let here = site.root_here();
    let present = |report: &ReadyReport| match here == Some(&*report.path) {
        true => Present::not_ready(&report.name),
        false => {
            Present::not_ready(&report.name).with_args(ShellLine::default().path(&report.path))
        }
    };
    workspace.projects.iter().filter(|report| !report.ready).map(present).collect()
}
