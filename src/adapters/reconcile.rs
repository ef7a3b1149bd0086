//! `bob reconcile --report` as a section.

use super::{Document, Section, external};
use crate::engines::reconcile;
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::project::roots::Project;
use crate::system::context::Context;

pub fn section(context: &Context, project: &Project<'_>) -> Section {
    if let Some(entry) = context.var("BOB_STATUS_REBOB") {
        return external::reconcile_preview(context, entry.as_ref(), &project.root);
    }
    let verdict =
        |report: &reconcile::Reconciliation| Verdict::drift_if(!report.findings.is_empty());
    Section::of_answer(
        BuiltIn::ReconcilePreview,
        reconcile::report(context, project),
        verdict,
        Document::Reconciliation,
    )
}
