//! One scope for people: a table of its sections, each engine's own rendering, the verdict, and
//! the next step.

use super::page::{Line, Page, Tone};
use super::{chores, fleet, host, project, waiting, work_items};
use crate::adapters::{Document, Section};
use crate::envelope::{Envelope, Scope};
use crate::model::next::NextStep;

use crate::model::section::BuiltIn;
use crate::model::text::{joined, shortened};
use crate::model::time::Stamp;

/// How much of an outside command's text is shown; `--json` has all of it.
const MOST_TEXT_LINES: usize = 20;

pub fn scope(page: &mut Page, envelope: &Envelope) {
    page.line(
        0,
        Tone::Strong
            .text("bob status")
            .plain(format!(" — {} ({})", envelope.machine, envelope.scope)),
    );
    page.gap();
    page.table(2, &["section", "verdict", "schema", "engine"], envelope.sections.iter().map(row));
    if envelope.sections.iter().any(|section| !section.graded) {
        page.line(2, Tone::Dim.text("* informational: never moves the verdict"));
    }
    let (idle, others): (Vec<_>, Vec<_>) =
        envelope.sections.iter().partition(|section| !section.applies && !page.is_verbose);
    let (no_forge, unread): (Vec<_>, Vec<_>) = envelope
        .next_unread
        .iter()
        .flatten()
        .partition(|unread| unread.is_absent && !page.is_verbose);
    let names = idle
        .iter()
        .map(|section| section.name.as_str())
        .filter(|name| name.parse() != Ok(BuiltIn::Readiness));
    let names = joined(no_forge.first().map(|_| "issue tracker").into_iter().chain(names));
    if !names.is_empty() {
        page.wrap(2, 2, Tone::Dim.text(format!("{names}: none declared")));
    }
    for section in others {
        titled(page, section, envelope.generated_at);
    }
    waiting::all(page, &envelope.waiting);
    page.gap();
    for unread in unread.chunk_by(|a, b| a.reason == b.reason) {
        let parts = joined(unread.iter().map(|part| &part.part));
        page.wrap(0, 2, Tone::Dim.text(format!("not read ({parts}): ")).plain(&unread[0].reason));
    }
    limits(page, 0, envelope);
    let verdict = Tone::of(envelope.verdict).text(envelope.verdict.to_string().to_uppercase());
    page.line(0, Line::from(format!("{} verdict: ", envelope.scope)).join(verdict));
    next(page, envelope);
}

fn row(section: &Section) -> Vec<Line> {
    let verdict = Tone::of(section.verdict).text(section.verdict).plain(if section.graded {
        ""
    } else {
        " *"
    });
    let schema = section
        .schema
        .as_deref()
        .map_or(Tone::Dim.text("-"), |schema| shortened(schema, 40).into());
    vec![(&section.name).into(), verdict, schema, Tone::Dim.text(&section.engine)]
}

/// A section under its name.
pub fn titled(page: &mut Page, section: &Section, now: Stamp) {
    page.gap();
    let title = Tone::Strong.text(format!("{}:", section.name));
    match (&section.document, &section.error) {
        (None, Some(error)) => {
            let mut lines = error.lines();
            page.wrap(0, 2, title.plain(" ").plain(lines.next().unwrap_or_default()));
            lines.for_each(|line| page.wrap(2, 2, line));
        }
        (None, None) => page.line(0, title.plain(" none declared")),
        (Some(found), _) => {
            page.line(0, title);
            page.indented(|page| document(page, found, now));
            section.complaint.iter().for_each(|complaint| page.wrap(2, 2, complaint));
        }
    }
}

/// An engine's own rendering, which its own command prints too.
pub fn document(page: &mut Page, document: &Document, now: Stamp) {
    match document {
        Document::Host(report) => host::report(page, report),
        Document::Ready(report) => project::ready(page, report),
        Document::Readiness(report) => project::readiness(page, report),
        Document::Rituals(report) => project::rituals(page, report),
        Document::Backups(report) => project::backups(page, report, now),
        Document::Reconciliation(report) => project::reconciliation(page, report),
        Document::Workspace(report) => project::workspace(page, report),
        Document::Chores(board) => chores::board(page, board),
        Document::WorkItems(reports) => work_items::all(page, reports),
        Document::Snapshot(snapshot) => fleet::snapshot(page, snapshot),
        Document::Fleet(rows) => fleet::rows(page, rows),
        Document::RollUp(roll_up) => fleet::roll_up(page, roll_up),
        // Another program's document can hold secrets, such as approval codes.
        Document::Raw(_) => page.line(0, Tone::Dim.text("--json shows its document")),
        Document::Text(text) if text.is_empty() => page.line(0, Tone::Dim.text("no output")),
        Document::Text(text) => {
            text.lines()
                .take(MOST_TEXT_LINES)
                .for_each(|line| page.wrap(0, 2, shortened(&line.replace('\t', "  "), 500)));
            if text.lines().nth(MOST_TEXT_LINES).is_some() {
                page.line(0, Tone::Dim.text("--json shows the rest"));
            }
        }
    }
}

/// What an error constrains, and what it leaves working.
pub(super) fn limits(page: &mut Page, indent: usize, envelope: &Envelope) {
    for limit in envelope.limits.iter().filter(|limit| limit.is_unread) {
        let still_works = if limit.still_works.is_empty() {
            "nothing else".to_owned()
        } else {
            joined(&limit.still_works)
        };
        page.wrap(
            indent,
            2,
            Tone::Bad
                .text("limited:")
                .plain(format!(" {}; still works: {still_works}", limit.capability)),
        );
    }
}

fn next(page: &mut Page, envelope: &Envelope) {
    let unread: Vec<_> = envelope
        .next_unread
        .iter()
        .flatten()
        .filter(|unread| !unread.is_absent)
        .map(|unread| &unread.part)
        .collect();
    let label = || Tone::Strong.text("next:");
    match &envelope.next {
        Some(NextStep { command: Some(command), why, .. }) => {
            page.gap();
            page.wrap(0, 0, Tone::Dim.text(why));
            page.command(0, label(), command);
        }
        Some(step) => page.line(0, label().plain(" ").plain(&step.why)),
        None if envelope.scope != Scope::Project => {}
        None if unread.is_empty() => page.line(0, label().plain(" nothing to do here right now")),
        None => {
            page.line(0, label().plain(format!(" not known — could not read {}", joined(unread))))
        }
    }
}

/// `bob actions`.
pub fn actions(page: &mut Page, actions: &[NextStep]) {
    if actions.is_empty() {
        page.line(0, "nothing — all green");
    }
    for (number, action) in (1..).zip(actions) {
        page.gap();
        page.wrap(0, 3, Tone::Strong.text(format!("{number}. ")).plain(&action.why));
        if let Some(command) = &action.command {
            page.command(3, Tone::Dim.text("run:"), command);
        }
    }
}
