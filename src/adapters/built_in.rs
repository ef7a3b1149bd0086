//! The built-in engines as sections. A command and its section get their verdict from one place
//! here, so their exit codes cannot differ.

use std::fmt::Display;

use super::composed::{Snapshot, Workspace};
use super::{Document, Section, chores, external, work_items};
use crate::claude::Depth;
use crate::discover::Site;
use crate::discover::projects::Project;
use crate::engines::backups::{self, Freshness, Stores};
use crate::engines::fleet::{self, Answers, Detail, Row};
use crate::engines::ready::ReadyReport;
use crate::engines::{host, readiness, ready, reconcile, rituals};
use crate::model::section::BuiltIn;
use crate::model::text::some_of;
use crate::model::verdict::Verdict;
use crate::system::context::Context;

fn section<T>(
    name: BuiltIn,
    answer: Result<T, impl Display>,
    verdict: impl FnOnce(&T) -> Verdict,
    document: fn(T) -> Document,
) -> Section {
    match answer {
        Ok(report) => Section::answered(name, verdict(&report), document(report)),
        Err(error) => Section::failed(name, error),
    }
}

pub fn host(site: &Site<'_>, request: &host::Request) -> Section {
    match host::probe(site, request) {
        Ok(report) => {
            let error = report.error().map(String::from);
            Section::answered(BuiltIn::Host, report.verdict, Document::Host(report))
                .with_error(error)
        }
        Err(error) => Section::failed(BuiltIn::Host, error),
    }
}

pub fn project(site: &Site<'_>, project: &Project<'_>) -> Section {
    graded_project(ready::grade(site, project, Depth::Interactive))
}

pub fn graded_project(report: ReadyReport) -> Section {
    Section::answered(BuiltIn::Project, Verdict::drift_if(!report.ready), Document::Ready(report))
}

pub fn readiness(site: &Site<'_>, project: &Project<'_>) -> Section {
    let report = readiness::probe(site, project);
    Section::answered(
        BuiltIn::Readiness,
        Verdict::drift_if(report.is_broken()),
        Document::Readiness(report),
    )
}

pub fn rituals(context: &Context, project: &Project<'_>) -> Section {
    section(
        BuiltIn::Rituals,
        rituals::due(context, project),
        |due| Verdict::drift_if(due.summary.overdue > 0),
        Document::Rituals,
    )
}

/// Graded only where a backup is, or may be, declared.
pub fn backups(context: &Context, project: &Project<'_>) -> Section {
    match backups::status(context, project, Stores::Read) {
        Ok(None) => Section::blank(BuiltIn::Backups),
        Ok(Some(report)) => {
            let unknown = report
                .environments
                .iter()
                .find(|environment| environment.state == Freshness::Unknown);
            let error =
                unknown.map(|unknown| format!("{}: {}", unknown.environment, unknown.reason));
            Section::answered(BuiltIn::Backups, report.state.verdict(), Document::Backups(report))
                .with_error(error)
        }
        Err(error) => {
            Section { graded: error.may_declare_one, ..Section::failed(BuiltIn::Backups, error) }
        }
    }
}

pub fn reconcile_preview(context: &Context, project: &Project<'_>) -> Section {
    if let Some(entry) = context.var("BOB_STATUS_REBOB") {
        return external::reconcile_preview(context, entry.as_ref(), &project.root);
    }
    let verdict =
        |report: &reconcile::Reconciliation| Verdict::drift_if(!report.findings.is_empty());
    section(
        BuiltIn::ReconcilePreview,
        reconcile::report(context, project),
        verdict,
        Document::Reconciliation,
    )
}

/// `None` where the project has no chores.
pub fn chores(context: &Context, project: &Project<'_>) -> Option<Section> {
    Some(section(
        BuiltIn::Chores,
        chores::read(context, &project.root)?,
        chores::Board::verdict,
        Document::Chores,
    ))
}

/// `None` where no work item has a state file.
pub fn work_items(context: &Context, project: &Project<'_>) -> Option<Section> {
    let reports = work_items::read(context, &project.root)?;
    let unread = reports.iter().flatten().find_map(|report| report.error.clone());
    let section = section(
        BuiltIn::WorkItems,
        reports,
        |reports| work_items::verdict(reports),
        Document::WorkItems,
    );
    Some(if unread.is_some() { section.with_error(unread) } else { section })
}

pub fn snapshot(snapshot: Snapshot) -> Section {
    Section::answered(BuiltIn::Snapshot, snapshot.host.verdict, Document::Snapshot(snapshot))
}

/// Another machine's own drift is shown, but only a row's freshness is graded.
pub fn fleet(context: &Context, answers: Answers, detail: Detail) -> Section {
    let verdict = |rows: &Vec<Row>| Verdict::drift_if(!rows.iter().all(Row::is_fresh));
    section(BuiltIn::Fleet, fleet::rows(context, answers, detail), verdict, Document::Fleet)
}

/// `None` when no machine reports rituals.
pub fn fleet_rituals(rows: &[Row]) -> Option<Section> {
    let roll_up = fleet::roll_up::roll_up(rows)?;
    let section = Section::answered(
        BuiltIn::Rituals,
        Verdict::drift_if(roll_up.counts.overdue > 0),
        Document::RollUp(roll_up),
    );
    Some(Section { engine: Section::blank(BuiltIn::Fleet).engine, schema: None, ..section })
}

pub fn workspace(workspace: Workspace) -> Section {
    let verdict = Verdict::drift_if(workspace.projects.iter().any(|project| !project.ready));
    let error = (!workspace.problems.is_empty()).then(|| some_of(&workspace.problems));
    Section::answered(BuiltIn::Workspace, verdict, Document::Workspace(workspace)).with_error(error)
}
