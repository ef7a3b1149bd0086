//! Work-item gates, as a section of the project scope.

use std::path::Path;

use super::{Document, Section};
pub use crate::engines::work_items::report::{
    Archive, Basis, FailOn, NodeReport, Report, StateLocation, Status,
};
use crate::engines::work_items::{CheckOptions, Checker};
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::project::roots::Project;
use crate::system::context::Context;

/// What `bob check --all` reports in `project_root`; `None` where no work item has a state file.
pub fn read(context: &Context, project_root: &Path) -> Option<Result<Vec<Report>, String>> {
    let checker = Checker::new(context, project_root, CheckOptions::default());
    let reports = checker.any_has_state().and_then(|any| any.then(|| checker.all()).transpose());
    reports.map_err(|error| error.to_string()).transpose()
}

/// Waiting for a person is a work item's normal state, so only a block is drift.
pub fn verdict(reports: &[Report]) -> Verdict {
    Verdict::worst(reports.iter().map(|report| {
        if report.is_unread() {
            Verdict::Error
        } else {
            Verdict::drift_if(report.has_state_file() && report.fails(FailOn::Block))
        }
    }))
}

/// `None` where no work item has a state file.
pub fn section(context: &Context, project: &Project<'_>) -> Option<Section> {
    let reports = read(context, &project.root)?;
    let unread = reports.iter().flatten().find_map(|report| report.error.clone());
    let section = Section::of_answer(
        BuiltIn::WorkItems,
        reports,
        |reports| verdict(reports),
        Document::WorkItems,
    );
    Some(if unread.is_some() { section.with_error(unread) } else { section })
}
