//! The fleet's table, its ritual roll-up, and this machine's snapshot.

use super::host::short_commit;
use super::page::{Line, Page, Tone};
use crate::adapters::composed::Snapshot;
use crate::claude::facts::versions::{OLDEST_KNOWN, Version};
use crate::engines::fleet::roll_up::RollUp;
use crate::engines::fleet::runners::CLAUDE;
use crate::engines::fleet::runners::Runners;
use crate::engines::fleet::{Origin, Row, RowState};
use crate::envelope::OtherMachine;
use crate::model::text::{count, joined, shortened, some_of};
use crate::model::time::span;
use crate::model::verdict::Verdict;

/// Marks a value that is not the same as the reference machine's, also without colour.
const DIFFERS: &str = "≠";

/// Another machine chooses these texts, and must not be able to push the table apart.
const LONGEST_VALUE: usize = 16;

type Column = fn(&Row) -> Option<String>;

const COMPARED: [Column; 3] = [
    |row| row.summary.host.verdict.map(|verdict| verdict.to_string()),
    |row| row.summary.source.commit.clone(),
    |row| row.summary.tools.claude.clone(),
];

pub fn rows(page: &mut Page, rows: &[Row]) {
    if rows.is_empty() {
        return page.line(0, "this machine only");
    }
    let own = rows.iter().find(|row| row.is_own && row.snapshot.is_some());
    let references = COMPARED.map(|column| own.map_or_else(|| most_common(rows, column), column));
    let mut any_differs = false;
    let mut cells = |row: &Row| {
        let [verdict, commit, claude] = std::array::from_fn(|index| {
            let value = COMPARED[index](row);
            let differs = value.is_some() && value != references[index];
            any_differs |= differs;
            (value, differs)
        });
        let name = if row.is_own { Tone::Strong.text(&row.machine) } else { (&row.machine).into() };
        let tone = if row.is_fresh() { Tone::Good } else { Tone::Warn };
        let age =
            row.age_seconds.map(|age| if age < 0 { format!("-{}", span(-age)) } else { span(age) });
        let commit = (commit.0.as_deref().map(short_commit).map(String::from), commit.1);
        let via = row.source.as_ref().map(Origin::to_string);
        vec![
            name,
            tone.text(row.state),
            cell((age, false)),
            cell(verdict),
            cell(commit),
            cell(claude),
            cell((via, false)),
        ]
    };
    let table: Vec<_> = rows.iter().map(&mut cells).collect();
    page.table(0, &["machine", "state", "age", "host", "commit", "claude", "via"], table);
    if any_differs {
        let reference = if own.is_some() { "this machine" } else { "most machines" };
        page.line(0, Tone::Dim.text(format!("{DIFFERS} differs from {reference}")));
    }
    for row in rows {
        row.error.iter().for_each(|error| {
            page.wrap(0, 2, Tone::Warn.text(format!("{}: ", row.machine)).plain(error))
        });
    }
}

fn cell((value, differs): (Option<String>, bool)) -> Line {
    match value.map(|value| shortened(&value, LONGEST_VALUE)) {
        None => Tone::Dim.text("-"),
        Some(value) if differs => Tone::Warn.text(format!("{value} {DIFFERS}")),
        Some(value) => value.into(),
    }
}

fn most_common(rows: &[Row], column: Column) -> Option<String> {
    let mut values: Vec<_> = rows.iter().filter_map(column).collect();
    values.sort();
    values.chunk_by(PartialEq::eq).max_by_key(|equal| equal.len())?.first().cloned()
}

/// Why some of the machines that the front door counts as stale have no age at all.
pub fn without_snapshot(rows: &[Row]) -> impl Iterator<Item = String> {
    let causes =
        [(RowState::NeverPublished, "never published"), (RowState::Unreadable, "unreadable")];
    causes.into_iter().filter_map(|(state, cause)| {
        let machines = rows.iter().filter(|row| row.state == state).map(|row| &row.machine);
        let names: Vec<_> = machines.collect();
        (!names.is_empty()).then(|| format!("{cause}: {}", some_of(&names)))
    })
}

/// `has 2 problems`; `None` where its host is ok.
pub fn trouble(other: &OtherMachine) -> Option<String> {
    match (other.verdict, other.faults) {
        (Verdict::Ok, _) => None,
        (Verdict::Error, 0) => Some("could not check itself".to_owned()),
        (_, 0) => Some("has problems".to_owned()),
        (_, faults) => Some(format!("has {}", count(faults, "problem"))),
    }
}

pub fn roll_up(page: &mut Page, roll_up: &RollUp) {
    let counts = roll_up.counts;
    let states = format!(
        "{} overdue, {} due, {} upcoming, {} unknown",
        counts.overdue, counts.due, counts.upcoming, counts.unknown
    );
    page.wrap(0, 2, format!("{}: {states}", count(roll_up.projects, "project")));
    for project in &roll_up.overdue_projects {
        let overdue =
            format!(" in {} (on {}): {}", project.name, project.machine, joined(&project.keys));
        page.wrap(0, 2, Tone::Warn.text("overdue").plain(overdue));
    }
}

/// `claude 2.1.358 signed in, codex 0.46.0`.
pub fn runners(runners: &Runners) -> Line {
    let mut line = Line::default();
    for (place, (name, runner)) in runners.iter().enumerate() {
        let version = runner.version.as_deref().unwrap_or("(gave no version)");
        line = line.plain(format!("{}{name} {version}", if place == 0 { "" } else { ", " }));
        if name == CLAUDE && Version::parse(version).is_some_and(|it| it < OLDEST_KNOWN) {
            line = line.then(Tone::Warn, " (older than bob knows)");
        }
        line = match runner.signed_in {
            Some(true) => line.plain(" signed in"),
            Some(false) => {
                line.then(Tone::Warn, " signed out").plain(format!(" ({name} auth login)"))
            }
            None => line,
        };
    }
    if runners.is_empty() { Tone::Dim.text("— none on PATH") } else { line }
}

pub fn snapshot(page: &mut Page, snapshot: &Snapshot) {
    let Snapshot { global, host, projects, .. } = snapshot;
    let findings = if host.findings.is_empty() {
        String::new()
    } else {
        format!(" ({})", joined(&host.findings))
    };
    let provided =
        [(&global.skills, "skill"), (&global.agents, "agent"), (&global.commands, "command")];
    let ready = projects.iter().filter(|project| project.ready).count();
    let facts = [
        ("machine", format!("{} ({})", snapshot.machine, snapshot.os).into()),
        ("host", Tone::of(host.verdict).text(host.verdict).plain(findings)),
        ("bob", snapshot.bob_version.into()),
        ("runners", runners(&snapshot.runners)),
        ("home", joined(provided.map(|(names, noun)| count(names.len(), noun))).into()),
        ("projects", format!("{ready} of {} ready", projects.len()).into()),
    ];
    page.table(0, &[], facts.map(|(label, value)| vec![Tone::Dim.text(label), value]));
    snapshot.problems.iter().for_each(|problem| page.unread(problem));
}
