//! `bob ready`, as a dry run: is this project ready for Claude Code, and what would converge it?

pub mod record;
mod steps;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::path::PathBuf;

use crate::diagnose;
use crate::diagnostic::{Finding, Op};
use crate::model::bytes::hex;
use crate::model::path::DocPath;
use crate::model::time::Stamp;
use crate::project::Invocation;
use crate::project::Machine;
use crate::project::roots::Project;
use crate::rules;
use crate::system::git;

pub const SCHEMA: &str = "project-ready/1";

/// One project's verdict, step by step.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReadyReport {
    schema: &'static str,
    generated_at: Stamp,
    pub name: String,
    pub path: DocPath,
    pub dry_run: bool,
    pub ready: bool,
    /// A digest of the faults: equal for two verdicts that have the same ones.
    inputs: String,
    pub steps: Vec<Step>,
    /// The files that this run made or changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<DocPath>,
    /// The folder whose session was checked.
    #[serde(skip)]
    pub start: PathBuf,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Step {
    pub name: StepName,
    pub state: StepState,
    pub findings: Vec<Finding>,
    /// What `bob ready` would do about the findings.
    #[serde(skip)]
    pub actions: Vec<Op>,
    /// It would also make some of the edits of `bob fix`.
    #[serde(skip)]
    pub has_fixes: bool,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    JsonSchema,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum StepName {
    Git,
    ClaudeDir,
    Manifest,
    Links,
    Settings,
    Hooks,
    Extensions,
    Dev,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum StepState {
    Ok,
    /// It does not apply here.
    Skipped,
    /// `bob ready` would do it.
    Pending,
    /// `bob ready` just did it.
    Done,
    /// A person must do it.
    Manual,
}

impl StepState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Manual)
    }
}

impl ReadyReport {
    pub fn open_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.state.is_open())
    }

    /// Worst first.
    pub fn faults(&self) -> Vec<&Finding> {
        let mut faults: Vec<_> = self
            .open_steps()
            .flat_map(|step| &step.findings)
            .filter(|finding| finding.is_drift())
            .collect();
        faults.sort_by_key(|finding| finding.rank());
        faults
    }

    /// Those that the host does not report already.
    pub fn own_faults(&self) -> Vec<&Finding> {
        self.faults().into_iter().filter(|finding| !finding.is_the_hosts()).collect()
    }

    /// The first thing that could not be read, so that the verdict is not known.
    pub fn unreadable(&self) -> Option<&Finding> {
        self.faults().into_iter().find(|finding| *finding.id == rules::projects::UNREADABLE)
    }

    /// How many steps its own faults keep open. Only these count where the host is shown too.
    pub fn own_open_steps(&self) -> usize {
        let is_own = |finding: &Finding| finding.is_drift() && !finding.is_the_hosts();
        self.open_steps().filter(|step| step.findings.iter().any(is_own)).count()
    }

    pub fn worst_finding(&self) -> Option<&Finding> {
        self.faults().into_iter().next()
    }

    pub fn step(&self, name: StepName) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == name)
    }
}

pub fn grade(machine: &Machine<'_>, project: &Project<'_>, invocation: Invocation) -> ReadyReport {
    let is_here = invocation == Invocation::Interactive
        && git::root_above(&machine.context.files, &machine.context.cwd)
            .is_none_or(|root| root == project.root);
    let start = if is_here { &machine.context.cwd } else { &project.root };
    let checked = diagnose::project(machine, project, start, invocation);
    let steps = steps::steps(machine, project, checked, diagnose::host(machine, invocation));
    ReadyReport {
        schema: SCHEMA,
        generated_at: machine.context.now,
        name: project.name.clone(),
        path: project.root.as_path().into(),
        dry_run: true,
        ready: !steps.iter().any(|step| step.state.is_open()),
        inputs: digest(project, &steps),
        steps,
        changed: Vec::new(),
        start: start.clone(),
    }
}

fn digest(project: &Project<'_>, steps: &[Step]) -> String {
    const BYTES: usize = 16;
    let mut hasher = Sha256::new();
    for fault in steps.iter().flat_map(|step| &step.findings).filter(|finding| finding.is_drift()) {
        let path =
            fault.path.as_deref().map(|path| path.strip_prefix(&project.root).unwrap_or(path));
        let path = path.map(|path| path.as_os_str().as_encoded_bytes());
        hasher.update([fault.id.id.as_bytes(), b" ", path.unwrap_or_default(), b"\0"].concat());
    }
    hex(&hasher.finalize()[..BYTES])
}
