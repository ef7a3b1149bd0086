//! How far a project has been set up. A stage that is missing is normal; one that is broken is not.

use schemars::JsonSchema;
use serde::Serialize;

use crate::claude::Setup;
use crate::discover::projects::Project;
use crate::discover::provisions::Provisions;
use crate::discover::vision::{self, Vision};
use crate::discover::{Site, dev};
use crate::model::finding::{Finding, settle};

/// A project's stages of set-up.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Readiness {
    pub stages: Vec<Stage>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Stage {
    pub name: &'static str,
    pub state: StageState,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum StageState {
    Ok,
    Missing,
    Broken,
}

/// What was found, or why the stage is broken.
type Outcome = Result<(StageState, &'static str), String>;
type Probe = fn(&Site<'_>, &Project<'_>) -> Outcome;

const STAGES: [(&str, Probe); 6] = [
    ("git", git),
    ("remote", remote),
    ("claude", claude),
    ("provisioned", provisioned),
    ("vision", vision),
    ("dev", dev),
];

impl Readiness {
    pub fn is_broken(&self) -> bool {
        self.stages.iter().any(|stage| stage.state == StageState::Broken)
    }
}

pub fn probe(site: &Site<'_>, project: &Project<'_>) -> Readiness {
    let stage = |(name, probe): (&'static str, Probe)| match probe(site, project) {
        Ok((state, reason)) => Stage { name, state, reason: reason.to_owned() },
        Err(reason) => Stage { name, state: StageState::Broken, reason },
    };
    Readiness { stages: STAGES.map(stage).into() }
}

fn present(is_there: bool, yes: &'static str, no: &'static str) -> Outcome {
    Ok(if is_there { (StageState::Ok, yes) } else { (StageState::Missing, no) })
}

fn without_drift(site: &Site<'_>, findings: Vec<Finding>) -> Result<(), String> {
    let worst = settle(findings, &site.context.config.ignore).into_iter().find(Finding::is_drift);
    worst.map_or(Ok(()), |fault| Err(fault.message))
}

fn git(_: &Site<'_>, project: &Project<'_>) -> Outcome {
    present(
        project.repo.as_ref().map_err(ToString::to_string)?.is_some(),
        "a checkout",
        "not a checkout",
    )
}

fn remote(site: &Site<'_>, project: &Project<'_>) -> Outcome {
    let has_origin = project.repo().is_some_and(|repo| repo.origin_url(site.context).is_some());
    present(has_origin, "origin is set", "no origin")
}

fn claude(site: &Site<'_>, project: &Project<'_>) -> Outcome {
    let checked = Setup::of_project(&project.root).check_settings();
    checked.errors.first().map_or(Ok(()), |error| Err(error.to_string()))?;
    without_drift(site, checked.findings)?;
    present(project.root.join(".claude").is_dir(), "its settings load", "no .claude/")
}

fn provisioned(site: &Site<'_>, project: &Project<'_>) -> Outcome {
    let is_managed = project.manifest.map_err(ToString::to_string)?.is_some();
    without_drift(site, Provisions::of(site.context, project).findings(project, Vec::new()))?;
    present(is_managed, "its manifest's items are linked", "no manifest")
}

fn vision(_: &Site<'_>, project: &Project<'_>) -> Outcome {
    match vision::read(&project.root).map_err(|error| error.to_string())? {
        Vision::Draft => Ok((StageState::Missing, "docs/vision.md is still a draft")),
        other => {
            present(other == Vision::Written, "docs/vision.md is written", "no docs/vision.md")
        }
    }
}

fn dev(_: &Site<'_>, project: &Project<'_>) -> Outcome {
    let (_, faults) = dev::ports(&project.root).map_err(|error| error.to_string())?;
    faults.first().map_or(Ok(()), |fault| Err(fault.to_string()))?;
    present(dev::path(&project.root).exists(), "dev.json loads", "no dev.json")
}
