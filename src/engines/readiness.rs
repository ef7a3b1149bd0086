//! How far a project has been set up. A stage that is missing is normal; one that is broken is not.

use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnose;
use crate::diagnostic::{Diagnostic, Finding, HostSection, Reach, group_findings};
use crate::project::roots::Project;
use crate::project::vision::{self, Vision};
use crate::project::{Checked, Invocation};
use crate::project::{Machine, dev};
use crate::rules::links;
use crate::rules::projects::{ITEM_UNKNOWN, LINK_MISSING, LINK_SHADOWED, MANIFEST_INVALID};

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
type StageResult = Result<(StageState, &'static str), String>;
type Probe = fn(&Machine<'_>, &Project<'_>, &Checked) -> StageResult;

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

pub fn probe(machine: &Machine<'_>, project: &Project<'_>) -> Readiness {
    let checked = diagnose::project(machine, project, &project.root, Invocation::Unattended);
    let stage = |(name, probe): (&'static str, Probe)| match probe(machine, project, &checked) {
        Ok((state, reason)) => Stage { name, state, reason: reason.to_owned() },
        Err(reason) => Stage { name, state: StageState::Broken, reason },
    };
    Readiness { stages: STAGES.map(stage).into() }
}

fn present(is_there: bool, yes: &'static str, no: &'static str) -> StageResult {
    Ok(if is_there { (StageState::Ok, yes) } else { (StageState::Missing, no) })
}

/// Fails with the project's worst own fault among those that are `wanted`.
fn without_drift(
    machine: &Machine<'_>,
    checked: &Checked,
    wanted: impl Fn(&Diagnostic) -> bool,
) -> Result<(), String> {
    let own =
        checked.diagnostics.iter().filter(|found| found.reach == Reach::Project && wanted(found));
    let worst = group_findings(own.cloned().collect(), &machine.context.preferences())
        .into_iter()
        .find(Finding::is_drift);
    worst.map_or(Ok(()), |fault| Err(fault.message.into()))
}

fn git(_: &Machine<'_>, project: &Project<'_>, _: &Checked) -> StageResult {
    present(
        project.repo.as_ref().map_err(ToString::to_string)?.is_some(),
        "a checkout",
        "not a checkout",
    )
}

fn remote(machine: &Machine<'_>, project: &Project<'_>, _: &Checked) -> StageResult {
    let has_origin = project.repo().is_some_and(|repo| repo.origin_url(machine.context).is_some());
    present(has_origin, "origin is set", "no origin")
}

fn claude(machine: &Machine<'_>, project: &Project<'_>, checked: &Checked) -> StageResult {
    let unread = checked.errors.iter().find(|(section, error)| {
        *section == HostSection::Settings && error.path.starts_with(&project.root)
    });
    unread.map_or(Ok(()), |(_, error)| Err(error.to_string()))?;
    without_drift(machine, checked, |found| found.rule.family.section() == HostSection::Settings)?;
    present(
        machine.context.files.presence(project.root.join(".claude")).is_surely_a_folder(),
        "its settings load",
        "no .claude/",
    )
}

fn provisioned(machine: &Machine<'_>, project: &Project<'_>, checked: &Checked) -> StageResult {
    let is_managed = project.manifest.map_err(ToString::to_string)?.is_some();
    let links = [&LINK_MISSING, &LINK_SHADOWED, &ITEM_UNKNOWN, &MANIFEST_INVALID, &links::DEAD];
    without_drift(machine, checked, |found| is_managed && links.contains(&found.rule))?;
    present(is_managed, "its manifest's items are linked", "no manifest")
}

fn vision(machine: &Machine<'_>, project: &Project<'_>, _: &Checked) -> StageResult {
    let files = &machine.context.files;
    match vision::read(files, &project.root).map_err(|error| error.to_string())? {
        Vision::Draft => Ok((StageState::Missing, "docs/vision.md is still a draft")),
        other => {
            present(other == Vision::Written, "docs/vision.md is written", "no docs/vision.md")
        }
    }
}

fn dev(machine: &Machine<'_>, project: &Project<'_>, _: &Checked) -> StageResult {
    let files = &machine.context.files;
    let (_, faults) = dev::ports(files, &project.root).map_err(|error| error.to_string())?;
    faults.first().map_or(Ok(()), |fault| Err(fault.to_string()))?;
    present(
        files.presence(dev::path(&project.root)).is_surely_there(),
        "dev.json loads",
        "no dev.json",
    )
}
