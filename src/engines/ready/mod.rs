//! `bob ready`, as a dry run: is this project ready for Claude Code, and what would converge it?

mod inputs;
pub mod record;
mod steps;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::inputs::inputs;
use self::steps::Grader;
use crate::claude::{Depth, Setup};
use crate::discover::Site;
use crate::discover::projects::Project;
use crate::model::finding::Finding;
use crate::model::path::DocPath;
use crate::model::time::Stamp;

pub const SCHEMA: &str = "project-ready/1";

/// One project's verdict, step by step.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ReadyReport {
    schema: &'static str,
    generated_at: Stamp,
    pub name: String,
    pub path: DocPath,
    pub dry_run: bool,
    pub ready: bool,
    /// A digest of what the steps judged, which tells when a recorded verdict no longer applies.
    inputs: String,
    pub steps: Vec<Step>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Step {
    pub name: StepName,
    pub state: StepState,
    pub findings: Vec<Finding>,
    /// What `bob ready` would do about the findings.
    #[serde(skip)]
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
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

/// A change that loses nothing, so `bob ready` may make it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    CreateFolder(PathBuf),
    WriteManifest(PathBuf),
    Link { link: PathBuf, target: PathBuf },
    MakeExecutable(PathBuf),
}

impl ReadyReport {
    pub fn open_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.state.is_open())
    }

    pub fn worst_finding(&self) -> Option<&Finding> {
        let faults =
            self.open_steps().flat_map(|step| &step.findings).filter(|finding| finding.is_drift());
        faults.min_by_key(|finding| finding.consequence)
    }

    pub fn step(&self, name: StepName) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == name)
    }
}

pub fn grade(site: &Site<'_>, project: &Project<'_>, depth: Depth) -> ReadyReport {
    let setup = Setup::of_project(&project.root);
    let steps = Grader::new(site, project, &setup, depth).steps();
    ReadyReport {
        schema: SCHEMA,
        generated_at: site.context.now,
        name: project.name.clone(),
        path: project.root.as_path().into(),
        dry_run: true,
        ready: !steps.iter().any(|step| step.state.is_open()),
        inputs: inputs::digest(site, project, &setup),
        steps,
    }
}
