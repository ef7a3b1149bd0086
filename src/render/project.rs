//! The project engines' reports.

use super::findings;
use super::page::{Line, Page, Tone};
use crate::adapters::composed::Workspace;
use crate::diagnostic::Finding;
use crate::engines::backups::Backups;
use crate::engines::readiness::{Readiness, StageState};
use crate::engines::ready::{ReadyReport, StepState};
use crate::engines::reconcile::Reconciliation;
use crate::engines::rituals::{RitualState, RitualsDue};
use crate::model::shell::ShellLine;
use crate::model::text::some_of;
use crate::model::text::{count, joined};
use crate::model::time::Stamp;
use std::collections::HashSet;

pub const NO_PROJECTS: &str = "No projects here; `project_roots` in the config says where to look.";

pub fn ready(page: &mut Page, report: &ReadyReport) {
    page.wrap(
        0,
        2,
        Tone::Strong.text(&report.name).then(Tone::Dim, format!(" {}", report.path.display())),
    );
    for step in &report.steps {
        let tone = match step.state {
            StepState::Ok | StepState::Done => Tone::Good,
            StepState::Skipped => Tone::Dim,
            StepState::Pending | StepState::Manual => Tone::Warn,
        };
        page.line(2, Line::from(format!("{:12}", step.name)).then(tone, step.state));
        let shown: Vec<_> =
            step.findings.iter().filter(|finding| findings::is_shown(page, finding)).collect();
        shown.into_iter().for_each(|finding| findings::finding(page, 4, finding));
    }
    if !report.changed.is_empty() {
        let names: Vec<_> = report
            .changed
            .iter()
            .map(|path| path.strip_prefix(&*report.path).unwrap_or(path).display())
            .collect();
        page.wrap(
            0,
            2,
            format!("Changed {}; {} takes that back.", some_of(&names), ShellLine::new("bob undo")),
        );
    }
    let has = |state| report.steps.iter().any(|step| step.state == state);
    let ready = ShellLine::new("bob ready");
    let remark = match (has(StepState::Pending), has(StepState::Manual)) {
        (true, true) if report.dry_run => {
            format!(" — {ready} does what is pending; the rest needs you")
        }
        (true, false) => format!(" — {ready} does what is pending"),
        (_, true) => " — the manual steps need you".to_owned(),
        (false, false) => String::new(),
    };
    page.wrap(0, 2, standing(report).plain(remark));
    let manual = report
        .steps
        .iter()
        .filter(|step| step.state == StepState::Manual)
        .flat_map(|step| &step.findings);
    let first = manual.filter(|finding| finding.is_drift()).min_by_key(|finding| finding.rank());
    if let Some(fix) = first.and_then(|finding| finding.fix.as_ref()).filter(|_| !report.dry_run) {
        page.command(0, Tone::Strong.text("Fix:"), fix);
    }
}

pub fn standing(report: &ReadyReport) -> Line {
    match report.open_steps().count() {
        0 => Tone::Good.text("READY"),
        open => Tone::Warn.text(format!("NOT READY ({open})")),
    }
}

/// Beside the host, whose faults count only there.
pub fn own_standing(report: &ReadyReport) -> Line {
    match report.own_open_steps() {
        0 if report.ready => Tone::Good.text("READY"),
        0 => Tone::Good.text("OK"),
        open => Tone::Warn.text(format!("NOT READY ({open})")),
    }
}

pub fn workspace(page: &mut Page, workspace: &Workspace) {
    const FAULTS_SHOWN: usize = 3;
    let list = |page: &mut Page, faults: &[&Finding], rest: ShellLine| {
        faults.iter().take(FAULTS_SHOWN).for_each(|finding| page.wrap(2, 2, &finding.message));
        if let more @ 1.. = faults.len().saturating_sub(FAULTS_SHOWN) {
            page.command(2, Tone::Dim.text(format!("and {more} more:")), &rest);
        }
    };
    let mut seen = HashSet::new();
    let mut of_host: Vec<_> = workspace.projects.iter().flat_map(ReadyReport::faults).collect();
    of_host.retain(|finding| finding.is_the_hosts() && seen.insert(&finding.message));
    if !of_host.is_empty() {
        page.line(0, Tone::Strong.text("host").then(Tone::Dim, " (in every project)"));
        list(page, &of_host, ShellLine::new("bob doctor"));
    }
    let (sound, faulty): (Vec<_>, Vec<_>) =
        workspace.projects.iter().partition(|report| report.own_open_steps() == 0);
    for report in &faulty {
        let name = Tone::Strong.text(&report.name).plain(" ").join(own_standing(report));
        page.wrap(0, 2, name.then(Tone::Dim, format!(" {}", report.path.display())));
        list(page, &report.own_faults(), ShellLine::new("bob doctor --project").path(&report.path));
    }
    let state = if sound.iter().all(|report| report.ready) { " READY" } else { " otherwise OK" };
    match (sound.len(), faulty.len()) {
        (0, 0) => page.wrap(0, 0, NO_PROJECTS),
        (0, _) => {}
        (sound, _) => page.line(0, Line::from(count(sound, "project")).then(Tone::Good, state)),
    }
    workspace.problems.iter().for_each(|problem| page.unread(problem));
}

pub fn readiness(page: &mut Page, readiness: &Readiness) {
    let tone = |state| match state {
        StageState::Ok => Tone::Good,
        StageState::Missing => Tone::Dim,
        StageState::Broken => Tone::Warn,
    };
    let rows = readiness.stages.iter().map(|stage| {
        vec![stage.name.into(), tone(stage.state).text(stage.state), (&stage.reason).into()]
    });
    page.table(0, &[], rows);
}

fn when(moment: Option<Stamp>, now: Stamp) -> Line {
    moment.map_or(Tone::Dim.text("-"), |moment| moment.relative_to(now).into())
}

pub fn rituals(page: &mut Page, due: &RitualsDue) {
    let tone = |state| match state {
        RitualState::Overdue => Tone::Bad,
        RitualState::Due => Tone::Warn,
        RitualState::Upcoming => Tone::Good,
        RitualState::Unknown => Tone::Dim,
    };
    let now = due.generated_at;
    let rows = due.rituals.iter().map(|ritual| {
        vec![
            (&ritual.key).into(),
            tone(ritual.state).text(ritual.state),
            when(ritual.last_run, now),
            when(ritual.due_at, now),
        ]
    });
    if due.rituals.is_empty() {
        page.line(0, "none declared");
    } else {
        page.table(0, &["ritual", "state", "last run", "due"], rows);
    }
    if due.summary.unknown > 0 && due.problems.is_empty() {
        page.wrap(0, 0, "This machine has no history yet; bob ritual done KEY starts one.");
    }
    due.problems.iter().for_each(|problem| page.unread(problem));
}

pub fn backups(page: &mut Page, backups: &Backups, now: Stamp) {
    for found in &backups.environments {
        let state = Tone::of(found.state.verdict()).text(found.state);
        page.wrap(
            0,
            2,
            Line::from(format!("{} ", found.environment))
                .join(state)
                .plain(format!(" — {}", found.reason)),
        );
        let facts = [("newest", found.newest_at), ("expected", found.expected_at)];
        let facts = facts
            .into_iter()
            .filter_map(|(label, at)| Some(format!("{label} {}", at?.relative_to(now))));
        if let Some(schedule) = &found.schedule {
            page.wrap(
                2,
                0,
                Tone::Dim.text(joined(facts.chain([format!("schedule {schedule} (UTC)")]))),
            );
        }
    }
}

pub fn reconciliation(page: &mut Page, report: &Reconciliation) {
    if report.findings.is_empty() {
        return page.line(0, "no link is missing, dead or extra");
    }
    let rows = report.findings.iter().map(|found| {
        vec![Tone::Warn.text(found.kind), (&found.item).into(), found.path.display().into()]
    });
    page.table(0, &["kind", "item", "path"], rows);
}
