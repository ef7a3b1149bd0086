//! `bob ready --dry-run` as a section.

use super::{Document, Section};
use crate::engines::ready::{self, ReadyReport};
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::project::roots::Project;
use crate::project::{Invocation, Machine};

pub fn section(machine: &Machine<'_>, project: &Project<'_>) -> Section {
    of_report(ready::grade(machine, project, Invocation::Interactive))
}

pub fn of_report(report: ReadyReport) -> Section {
    let error = report.unreadable().map(|finding| finding.message.clone());
    Section::answered(BuiltIn::Project, Verdict::drift_if(!report.ready), Document::Ready(report))
        .with_error(error.map(String::from))
}
