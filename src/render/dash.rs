//! The views of `bob dash status`.

use super::page::{Line, Page, Tone};
use super::{project, scoped};
use crate::engines::ready::StepName;
use crate::model::time::Stamp;
use crate::project::provisions::ProvisionState;
use crate::scopes::dash::{Claim, Dash, GlobalItem, ItemMatrix, ProjectRow, View};

/// Further projects go in a further table, so that each fits the page.
const MATRIX_COLUMNS: usize = 4;

pub fn dash(page: &mut Page, dash: &Dash, now: Stamp) {
    for view in &dash.views {
        page.gap();
        match view {
            View::Projects(rows) => projects(page, rows),
            View::Global(items) => global(page, items),
            View::Matrix(items) => matrix(page, items),
            View::Ports(claims) => ports(page, claims),
            View::Check(sections) => {
                sections.iter().for_each(|section| scoped::titled(page, section, now))
            }
        }
    }
    for problem in &dash.problems {
        page.gap();
        page.unread(problem);
    }
}

fn table_or(page: &mut Page, when_empty: &str, header: &[&str], rows: Vec<Vec<Line>>) {
    if rows.is_empty() { page.wrap(0, 0, when_empty) } else { page.table(0, header, rows) }
}

fn projects(page: &mut Page, rows: &[ProjectRow]) {
    let row = |ProjectRow { report, rituals }: &ProjectRow| {
        let links = match report.step(StepName::Links).is_some_and(|step| step.state.is_open()) {
            true => Tone::Warn.text("broken"),
            false => Tone::Good.text("ok"),
        };
        let overdue = match rituals.as_ref().map(|due| due.as_ref().map(|due| &due.summary)) {
            None => Tone::Dim.text("-"),
            Some(Err(_)) => Tone::Warn.text("unreadable"),
            Some(Ok(counts)) if counts.overdue > 0 => Tone::Warn.text(counts.overdue),
            Some(Ok(counts)) if counts.unknown > 0 => "unknown".into(),
            Some(Ok(_)) => "0".into(),
        };
        vec![
            (&report.name).into(),
            project::standing(report),
            links,
            overdue,
            Tone::Dim.text(report.path.display()),
        ]
    };

    table_or(
        page,
        project::NO_PROJECTS,
        &["project", "state", "links", "overdue rituals", "path"],
        rows.iter().map(row).collect(),
    );
}

fn global(page: &mut Page, items: &[GlobalItem]) {
    let row = |item: &GlobalItem| {
        let state = item
            .fault
            .as_ref()
            .map_or(Tone::Good.text("loads"), |fault| Tone::Warn.text(&fault.message));
        vec![Tone::Dim.text(&item.kind), (&item.name).into(), state]
    };
    table_or(
        page,
        "The home has no skills, agents, commands or hooks.",
        &["kind", "name", "state"],
        items.iter().map(row).collect(),
    );
}

fn matrix(page: &mut Page, matrix: &ItemMatrix) {
    let cell = |state: &Option<ProvisionState>| match state {
        None => Tone::Dim.text("-"),
        Some(ProvisionState::Linked) => Tone::Good.text(ProvisionState::Linked),
        Some(state) => Tone::Warn.text(state),
    };
    if matrix.items.is_empty() {
        return page.line(0, "No manifest of a project here lists an item.");
    }
    for (group, names) in matrix.projects.chunks(MATRIX_COLUMNS).enumerate() {
        let header: Vec<_> = ["item"].into_iter().chain(names.iter().map(String::as_str)).collect();
        let rows = matrix.items.iter().map(|((kind, item), states)| {
            let cells = states.iter().skip(group * MATRIX_COLUMNS).take(names.len()).map(cell);
            [format!("{kind}/{item}").into()].into_iter().chain(cells).collect()
        });
        page.gap();
        page.table(0, &header, rows);
    }
}

fn ports(page: &mut Page, claims: &[Claim]) {
    let row = |claim: &Claim| {
        let listening =
            if claim.listening { Tone::Good.text("listening") } else { Tone::Dim.text("idle") };
        let state = listening.then(Tone::Bad, if claim.contested { ", conflict" } else { "" });
        vec![claim.port.into(), (&claim.project).into(), (&claim.purpose).into(), state]
    };
    table_or(
        page,
        "No project here has ports in a dev.json.",
        &["port", "project", "for", "state"],
        claims.iter().map(row).collect(),
    );
}
