//! `bob fix`: applies the fixes that rules bring, in the home, its source and projects.

mod plan;
mod prover;
mod request;
mod round;

pub use self::request::{FixRequest, Selection};

use std::path::Path;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use self::plan::FixPlan;
use super::apply::Transaction;
use super::journal::WritingCommand;
use super::report::Changes;
use crate::diagnose::offer;
use crate::diagnostic::{Diagnostic, Finding, group_findings};
use crate::engines::host;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::project::{Invocation, Machine};
use crate::system::context::Context;
use crate::system::write;

pub const SCHEMA: &str = "bob-fix/1";

#[derive(Debug, Serialize, JsonSchema)]
pub struct FixReport {
    schema: &'static str,
    generated_at: Stamp,
    /// Drift while a problem is left, as after every dry run that finds one.
    pub verdict: Verdict,
    pub fixed: Vec<Finding>,
    /// The drift that is left for a person, worst first.
    pub left: Vec<Finding>,
    /// Why a fix was not applied.
    pub refused: Vec<String>,
    /// The ids that were given, and for which there was no fix to apply.
    pub without_fix: Vec<String>,
    #[serde(flatten)]
    pub changes: Changes,
}

pub fn fix(context: &Context, request: &FixRequest) -> Result<FixReport> {
    let mut changes = Changes::new(request.dry_run);
    let FixPlan { changes: planned, mut fixed, refused } = plan::plan(context, request)?;
    let will_write = !(request.dry_run || planned.is_empty() && refused.is_empty());
    // Without a plan there is nothing to lock for, but a killed run may have left something to clear.
    let has_journal = !request.dry_run && !super::journal::numbers(context)?.is_empty();
    let mut transaction = (will_write || has_journal)
        .then(|| Transaction::begin(context, WritingCommand::Fix))
        .transpose()?;
    if changes.make(transaction.as_mut(), &planned).contains(&false) {
        fixed.clear();
    }
    if transaction.is_some() {
        note_refusals(context, &refused, String::new());
    }
    changes.saved_in = transaction.and_then(Transaction::finish);

    let outcome = if request.dry_run { context.after(&planned) } else { context.clone() };
    let left = remaining(&outcome, &request.projects, &mut changes)?;
    let mut without_fix =
        if let Selection::Named(ids) = &request.selection { ids.clone() } else { Vec::new() };
    without_fix.retain(|id| {
        !fixed.iter().chain(refused.iter().map(|(found, _)| found)).any(|it| it.rule.id == id)
    });
    let preferences = context.preferences();
    let reason = |(found, reason): (Diagnostic, String)| {
        group_findings(vec![found], &preferences)
            .pop()
            .map(|finding| format!("{}: not fixed, because {reason}", finding.message))
    };
    let fixed = group_findings(fixed, &preferences);
    let is_unmended = request.dry_run && fixed.iter().any(Finding::is_drift);
    Ok(FixReport {
        schema: SCHEMA,
        generated_at: context.now,
        verdict: changes.verdict(!left.is_empty() || is_unmended),
        fixed,
        left,
        refused: refused.into_iter().filter_map(reason).collect(),
        without_fix,
        changes,
    })
}

/// The drift that `bob doctor` reports for the home and for each of the `projects`.
fn remaining(
    context: &Context,
    projects: &[PathBuf],
    changes: &mut Changes,
) -> Result<Vec<Finding>> {
    let (machine, mut left) = (Machine::new(context), Vec::new());
    let folders = projects.iter().cloned().map(Some).chain(projects.is_empty().then_some(None));
    for (place, project) in folders.enumerate() {
        let mut request =
            host::HostRequest { project, ..host::HostRequest::whole(Invocation::Interactive) };
        request.sections.retain(|section| place == 0 || section.is_of_a_session());
        let report = host::probe(&machine, &request)?;
        report
            .sections
            .iter()
            .filter_map(|section| section.error.as_ref())
            .for_each(|error| changes.fail(error));
        left.extend(
            report.drift().filter(|finding| place == 0 || !finding.is_the_hosts()).cloned(),
        );
    }
    left.sort_by_key(Finding::rank);
    Ok(left)
}

/// The safe fixes of the project at `start`, as part of a larger run.
pub(super) fn fix_project(
    context: &Context,
    transaction: &mut Transaction<'_>,
    start: &Path,
) -> Result<()> {
    let request = FixRequest {
        selection: Selection::OfProject,
        projects: vec![start.to_owned()],
        dry_run: false,
    };
    let FixPlan { changes, refused, .. } = plan::plan(context, &request)?;
    let earlier = context.files.text(&offer::refusals_path(context)).ok().flatten();
    note_refusals(context, &refused, earlier.unwrap_or_default());
    Ok(transaction.apply(&changes).into_iter().collect::<Result<(), _>>()?)
}

/// So that they are not offered again.
fn note_refusals(context: &Context, refused: &[(Diagnostic, String)], mut keys: String) {
    keys.extend(refused.iter().map(|(found, _)| offer::refusal_key(found) + "\n"));
    let _ = write::cache(&context.files, &offer::refusals_path(context), keys.as_bytes());
}
