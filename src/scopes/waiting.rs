//! What waits for a person. Whatever the monitor can notify of is status first.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::adapters::work_items;
use crate::claude::Place;
use crate::claude::records::live::{LiveSession, SessionStatus};
use crate::engines::fleet::{Row, RowState};
use crate::envelope::{Wait, Waiting};
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::shell::ShellLine;
use crate::project::Machine;
use crate::system::context::Context;
use crate::system::parallel;

/// Most projects have no work items, which takes one look to see.
const PROJECTS_PER_THREAD: usize = 32;

/// The work items at a human gate. One that several worktrees hold stands once, for the first of `roots`.
pub fn at_gates(
    machine: &Machine<'_>,
    roots: &[PathBuf],
    is_shown_elsewhere: bool,
) -> Vec<Waiting> {
    let context = machine.context;
    let read = |root: &PathBuf| work_items::read(context, root)?.ok();
    let mut seen = BTreeSet::new();
    let mut waiting = Vec::new();
    for (root, reports) in roots.iter().zip(parallel::map_busy(roots, PROJECTS_PER_THREAD, read)) {
        let Some(reports) = reports else { continue };
        let main = Place::at(context, root).main;
        for report in &reports {
            if let Some(gate) = report.waiting_at_human_gate()
                && seen.insert((main.clone(), report.work_item.clone(), gate.to_owned()))
            {
                let is_here = !is_shown_elsewhere && context.cwd == *root;
                waiting.push(at_gate(machine, root, is_here, &report.work_item, gate));
            }
        }
    }
    waiting
}

fn at_gate(
    machine: &Machine<'_>,
    root: &Path,
    is_here: bool,
    work_item: &str,
    gate: &str,
) -> Waiting {
    let project = machine.project(root).name;
    let mut command = ShellLine::new("bob check");
    if !is_here {
        command = command.syntax("--repo").path(root);
    }
    if work_item.starts_with('-') {
        command = command.syntax("--");
    }
    Waiting {
        message: format!("{work_item} in {project} is at {gate}"),
        command: command.arg(work_item),
        about: Wait::Gate {
            project,
            path: root.into(),
            work_item: work_item.to_owned(),
            gate: gate.to_owned(),
        },
    }
}

pub fn undeclared_machines(context: &Context, rows: &[Row]) -> Vec<Waiting> {
    let declared: BTreeSet<_> = context.config.fleet.machines().map(|known| &known.name).collect();
    if !context.declares_other_machines() {
        return Vec::new();
    }
    // A stray or half-copied file is not known to be a machine's.
    let is_new = |row: &&Row| {
        !row.is_own && row.state != RowState::Unreadable && !declared.contains(&row.machine)
    };
    let waiting = |Row { machine, .. }: &Row| Waiting {
        about: Wait::Machine { machine: machine.clone() },
        message: format!(
            "{machine} is in the share, but not in [[fleet.machines]]; add it, or delete {machine}.json"
        ),
        command: ShellLine::new("bob fleet diff").arg(machine.as_str()),
    };
    rows.iter().filter(is_new).map(waiting).collect()
}

pub fn at_prompts(context: &Context, sessions: &[LiveSession]) -> Vec<Waiting> {
    let waiting = |LiveSession { pid, cwd, since, .. }: &LiveSession| {
        let since =
            since.map(|at| format!(" (asked {})", at.relative_to(context.now))).unwrap_or_default();
        Waiting {
            about: Wait::Session { pid: *pid, cwd: cwd.clone() },
            message: format!(
                "a session in {} stands at a prompt{since}",
                Redacted::from(name_of(cwd))
            ),
            command: ShellLine::new("ps -o pid,tty -p").arg(pid.to_string()),
        }
    };
    sessions.iter().filter(|it| it.status == SessionStatus::Waiting).map(waiting).collect()
}
