//! Composes this machine's snapshot from the host and project engines.

use std::path::PathBuf;

use super::carried::{self, Earlier};
use crate::adapters::composed::{Global, HostSnapshot, ProjectSnapshot, SNAPSHOT_SCHEMA, Snapshot};
use crate::claude::extensions::ExtensionKind;
use crate::engines::backups::{self, Stores, Undeclarable};
use crate::engines::fleet::{inventory, runners};
use crate::engines::{host, readiness, ready, rituals};
use crate::model::verdict::Verdict;
use crate::project::Invocation;
use crate::project::manifests::Manifest;
use crate::project::{Machine, dev};
use crate::system::git::Repo;
use crate::system::parallel;

const PROJECTS_PER_THREAD: usize = 2;

/// What a snapshot is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To be shown or sent, so it is made offline.
    Answer,
    Publish,
    /// To be published by the monitor.
    Service,
}

pub fn build(machine: &Machine<'_>, purpose: Purpose) -> Snapshot {
    let context = machine.context;
    let earlier = Earlier::read(context);
    let stores = if purpose == Purpose::Answer { Stores::LeftAlone } else { Stores::Read };
    let is_ssh_command =
        context.var("SSH_CONNECTION").is_some() && context.var("SSH_TTY").is_none();
    if purpose != Purpose::Service && !is_ssh_command && !earlier.had_longer_path(context) {
        return observe(machine, machine, &earlier, stores);
    }

    let in_shell = context.with_search_path(&earlier.search_path(context));
    let in_shell = in_shell.as_ref().map(Machine::new);
    let mut snapshot = observe(machine, in_shell.as_ref().unwrap_or(machine), &earlier, stores);
    earlier.fill_in_versions(&mut snapshot);
    earlier.fill_in_backups(&mut snapshot);
    snapshot
}

/// `in_shell` has the `PATH` that Claude Code will have, as far as that is known.
fn observe(
    machine: &Machine<'_>,
    in_shell: &Machine<'_>,
    earlier: &Earlier,
    stores: Stores,
) -> Snapshot {
    let context = machine.context;
    let roots = machine.project_roots();
    let (runners, (host, inventory, projects)) = parallel::both(
        || runners::probe(context, &earlier.runners),
        || {
            let inventory = inventory::take(in_shell, Invocation::Interactive);
            (host(in_shell), inventory, projects(machine, &roots.found, stores))
        },
    );
    let search_path = carried::distinct(&context.files, in_shell.context.search_path());
    let version_of = |name| runners.get(name).and_then(|runner| runner.version.clone());
    let names = |kind| {
        machine
            .home
            .folder
            .extensions()
            .found
            .iter()
            .filter(|found| found.kind == kind)
            .map(|found| found.name.clone())
            .collect()
    };
    Snapshot {
        schema: SNAPSHOT_SCHEMA,
        machine: context.machine.clone(),
        generated_at: context.now,
        bob_version: env!("CARGO_PKG_VERSION"),
        os: std::env::consts::OS,
        source: machine.source().and_then(|source| Some(source.repo()?.head(context))),
        tools: runners::AGENTS.iter().map(|(name, _)| (*name, version_of(*name))).collect(),
        host,
        global: Global {
            skills: names(ExtensionKind::Skill),
            agents: names(ExtensionKind::Agent),
            commands: names(ExtensionKind::Command),
        },
        runners,
        search_path: search_path.into_iter().map(Into::into).collect(),
        inventory,
        projects,
        problems: roots.problems.iter().map(ToString::to_string).collect(),
    }
}

fn host(machine: &Machine<'_>) -> HostSnapshot {
    match host::probe(machine, &host::HostRequest::whole(Invocation::Interactive)) {
        Ok(report) => HostSnapshot {
            verdict: report.verdict,
            findings: report.drift().map(|finding| finding.id).collect(),
        },
        Err(_) => HostSnapshot { verdict: Verdict::Error, findings: Vec::new() },
    }
}

fn projects(machine: &Machine<'_>, roots: &[PathBuf], stores: Stores) -> Vec<ProjectSnapshot> {
    let snapshot = |root: &PathBuf| {
        let project = machine.project(root);
        ProjectSnapshot {
            ready: ready::grade(machine, &project, Invocation::Unattended).ready,
            readiness: readiness::probe(machine, &project),
            items: project.manifest.ok().flatten().map(Manifest::listed).unwrap_or_default(),
            ports: dev::ports(&machine.context.files, root).unwrap_or_default().0,
            rituals: rituals::due(machine.context, &project).ok(),
            backups: backups::status(machine.context, &project, stores)
                .unwrap_or_else(Undeclarable::into_backups),
            path: root.into(),
            worktree: project.repo().is_some_and(Repo::is_linked),
            name: project.name,
        }
    };
    match stores {
        Stores::Read => parallel::map_waiting(roots, snapshot),
        Stores::LeftAlone => parallel::map_busy(roots, PROJECTS_PER_THREAD, snapshot),
    }
}
