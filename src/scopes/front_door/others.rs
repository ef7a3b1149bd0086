//! The other projects that the front door names, but does not grade.

use std::cmp::Reverse;
use std::path::PathBuf;

use crate::claude::records::archive;
use crate::engines::ready::{self, record};
use crate::envelope::OtherProject;
use crate::project::Invocation;
use crate::project::Machine;
use crate::system::parallel;

/// Checking more would slow the front door.
const MOST_CHECKED: usize = 10;
const PROJECTS_PER_THREAD: usize = 2;

/// Those of `roots` that have a fault. It checks the newest that are recorded as NOT READY, and
/// outside a project also at the ones that were used last.
pub fn not_ready_among(
    machine: &Machine<'_>,
    roots: &[PathBuf],
    invocation: Invocation,
) -> Vec<OtherProject> {
    let context = machine.context;
    let mut projects: Vec<_> =
        roots.iter().map(|root| (root, record::not_ready(&context.files, root))).collect();
    let is_inside_one = machine.root_here().is_some();
    projects.retain(|(_, record)| !is_inside_one || record.is_some());
    if projects.len() > MOST_CHECKED {
        projects.sort_by_cached_key(|(root, _)| Reverse(archive::last_use(context, root)));
    }
    let (recent, older) = projects.split_at(projects.len().min(MOST_CHECKED));
    let recorded = older.iter().filter(|(_, record)| record.is_some()).take(MOST_CHECKED);
    let checked: Vec<_> = recent.iter().chain(recorded).collect();
    let has_fault = parallel::map_busy(&checked, PROJECTS_PER_THREAD, |(root, record)| {
        record.as_ref().is_some_and(record::Record::stands)
            || ready::grade(machine, &machine.project(root), invocation).own_open_steps() > 0
    });
    let named =
        checked.into_iter().zip(has_fault).filter(|(_, has_fault)| *has_fault).map(|(it, _)| it);
    named
        .map(|(root, _)| OtherProject { name: machine.project(root).name, path: (*root).into() })
        .collect()
}
