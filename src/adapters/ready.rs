//! `bob ready --dry-run` as a section.

use super::{Document, Section};
use crate::engines::ready::{self, ReadyReport};
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::project::roots::Project;
use crate::project::{Depth, Site};

pub fn section(site: &Site<'_>, project: &Project<'_>) -> Section {
    of_report(ready::grade(site, project, Depth::Interactive))
}

pub fn of_report(report: ReadyReport) -> Section {
    let error = report.unreadable().map(|finding| finding.message.clone());
    Section::answered(BuiltIn::Project, Verdict::drift_if(!report.ready), Document::Ready(report))
        .with_error(error)
}
