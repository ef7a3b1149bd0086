//! A project's stages of set-up as a section.

use super::{Document, Section};
use crate::engines::readiness;
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::project::roots::Project;

pub fn section(machine: &Machine<'_>, project: &Project<'_>) -> Section {
    let report = readiness::probe(machine, project);
    Section::answered(
        BuiltIn::Readiness,
        Verdict::drift_if(report.is_broken()),
        Document::Readiness(report),
    )
}
