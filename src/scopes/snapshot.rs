//! Composes this machine's snapshot from the host and project engines.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::PROJECTS_PER_THREAD;
use crate::adapters::composed::{Global, HostSnapshot, ProjectSnapshot, SNAPSHOT_SCHEMA, Snapshot};
use crate::claude::extensions::ExtensionKind;
use crate::engines::backups::{self, Stores, Undeclarable};
use crate::engines::{host, readiness, ready, rituals};
use crate::model::text::pattern;
use crate::model::verdict::Verdict;
use crate::project::Depth;
use crate::project::manifests::Manifest;
use crate::project::{Site, dev};
use crate::system::context::Context;
use crate::system::git::Repo;
use crate::system::parallel;
use crate::system::process::Program;

const AGENTS: [&str; 3] = ["claude", "codex", "copilot"];

/// Well inside the deadline of a machine that is asking over SSH.
const VERSION_WITHIN: Duration = Duration::from_secs(4);

pub fn build(site: &Site<'_>, stores: Stores) -> Snapshot {
    let context = site.context;
    let ask_versions =
        || parallel::map_waiting(&AGENTS, |agent| (*agent, version_of(context, agent)));
    let roots = site.project_roots();
    let (tools, (host, projects)) =
        parallel::both(ask_versions, || (host(site), projects(site, &roots.found, stores)));
    let names = |kind| {
        site.home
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
        source: site.source().and_then(|source| Some(source.repo()?.head(context))),
        tools: tools.into_iter().collect(),
        host,
        global: Global {
            skills: names(ExtensionKind::Skill),
            agents: names(ExtensionKind::Agent),
            commands: names(ExtensionKind::Command),
        },
        projects,
        problems: roots.problems.iter().map(ToString::to_string).collect(),
    }
}

fn version_of(context: &Context, agent: &str) -> Option<String> {
    let program = Program::new(context, agent).args(["--version"]).in_folder(Path::new("/"));
    let answer = String::from_utf8(program.within(VERSION_WITHIN).output().ok()?).ok()?;
    Some(pattern(r"\d+(\.\d+)+(-[\w.]+)?").find(&answer)?.as_str().to_owned())
}

fn host(site: &Site<'_>) -> HostSnapshot {
    match host::probe(site, &host::Request::whole(Depth::Unattended)) {
        Ok(report) => HostSnapshot {
            verdict: report.verdict,
            findings: report.drift().map(|finding| finding.id).collect(),
        },
        Err(_) => HostSnapshot { verdict: Verdict::Error, findings: Vec::new() },
    }
}

fn projects(site: &Site<'_>, roots: &[PathBuf], stores: Stores) -> Vec<ProjectSnapshot> {
    let snapshot = |root: &PathBuf| {
        let project = site.project(root);
        ProjectSnapshot {
            ready: ready::grade(site, &project, Depth::Unattended).ready,
            readiness: readiness::probe(site, &project),
            items: project.manifest.ok().flatten().map(Manifest::listed).unwrap_or_default(),
            ports: dev::ports(root).unwrap_or_default().0,
            rituals: rituals::due(site.context, &project).ok(),
            backups: backups::status(site.context, &project, stores)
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
