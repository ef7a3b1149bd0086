//! `bob sync`: what goes each way, and how it ended.

use super::line::{Line, Tone};
use super::page::Page;
use crate::change::keep::LeftOutReason;
use crate::change::sync::{Conflict, SyncOutcome, SyncReport, Transfer, TransferKind};
use crate::model::shell::ShellLine;
use crate::model::text::{joined, shortened, some_of};
use crate::model::verdict::Verdict;

const LABEL: usize = 5;
const WIDEST_PATH: usize = 28;
const LONGEST_VALUE: usize = 200;

/// What the user agrees to.
pub fn plan(page: &mut Page, report: &SyncReport) {
    let all = || report.outgoing.iter().chain(&report.incoming);
    let width =
        all().map(|it| it.path.chars().count()).filter(|it| *it <= WIDEST_PATH).max().unwrap_or(0);
    for (label, transfers) in [("out", &report.outgoing), ("in", &report.incoming)] {
        for Transfer { path, change, by, at, kind } in transfers {
            let tone = if *kind == TransferKind::Removed { Tone::Warn } else { Tone::Code };
            let origin = joined(
                by.iter()
                    .map(ToString::to_string)
                    .chain(at.map(|at| at.relative_to(report.generated_at))),
            );
            let line = Tone::Strong
                .text(format!("{label:LABEL$}"))
                .plain(format!("{path:width$}  "))
                .then(tone, change);
            page.wrap(
                0,
                LABEL + 2,
                if origin.is_empty() { line } else { line.then(Tone::Dim, format!("  {origin}")) },
            );
        }
    }
    if let Some(restored) = report.incoming.iter().find(|it| it.kind == TransferKind::Restored) {
        let keep = ShellLine::new("bob keep").path(&report.home.join(&restored.path));
        page.command(0, Tone::Dim.text("To delete a file on every machine:"), &keep);
    }
    let servers = (!report.servers_left.is_empty())
        .then(|| format!("MCP servers in ~/.claude.json: {}", some_of(&report.servers_left)));
    let keys = (!report.local_keys.is_empty()).then(|| joined(&report.local_keys));
    let staying: Vec<_> = keys.into_iter().chain(servers).collect();
    if !staying.is_empty() && all().next().is_some() {
        page.wrap(0, 2, Tone::Dim.text(format!("stays here: {}", staying.join("; "))));
    }
    what_is_left(page, report);
}

fn what_is_left(page: &mut Page, report: &SyncReport) {
    for left in &report.left_out {
        let part = if left.keys.is_empty() { String::new() } else { format!(" ({})", left.part()) };
        let path = left.path.strip_prefix(&*report.home).unwrap_or(&left.path).display();
        let cause = match left.reason {
            LeftOutReason::Private => {
                format!("variables and headers need {}", ShellLine::new("bob sync --with-env"))
            }
            _ => left.cause(),
        };
        let is_needed = left.reason == LeftOutReason::Unshared;
        let tone = if left.is_drift || is_needed || left.secret.is_some() {
            Tone::Warn
        } else {
            Tone::Dim
        };
        page.wrap(0, 2, tone.text("stays here: ").plain(format!("{path}{part}: {cause}")));
    }
    for Transfer { path, change, .. } in &report.held {
        page.wrap(0, 2, Tone::Warn.text("held back: ").plain(format!("{path}: {change}")));
    }
    for Conflict { path, key, here, there } in &report.conflicts {
        page.wrap(
            0,
            2,
            Tone::Bad
                .text("conflict: ")
                .plain(format!("{path} {}", key.as_deref().unwrap_or_default()).trim_end()),
        );
        for (side, value) in [("here:  ", here), ("there: ", there)] {
            let value = value.as_ref().map_or(Tone::Dim.text("removed"), |it| {
                Tone::Code.text(shortened(it, LONGEST_VALUE))
            });
            page.wrap(2, side.len(), Tone::Dim.text(side).join(value));
        }
    }
}

/// `is_shown` says that the `plan` is on the screen already.
pub fn ending(page: &mut Page, report: &SyncReport, is_shown: bool) {
    if !is_shown {
        plan(page, report);
    }
    report.errors.iter().for_each(|error| page.wrap(0, 2, Tone::Bad.text("error: ").plain(error)));
    let (upstream, is_open) = (&report.upstream, report.verdict != Verdict::Ok);
    let summary = match report.outcome {
        SyncOutcome::Idle if is_open => "Nothing was changed.".to_owned(),
        SyncOutcome::Idle => format!("Nothing to do: this machine and {upstream} agree."),
        SyncOutcome::DryRun => "That was a dry run; nothing was changed.".to_owned(),
        SyncOutcome::Declined => "Nothing was changed.".to_owned(),
        SyncOutcome::Done if is_open => format!("The rest is in sync with {upstream}."),
        SyncOutcome::Done => format!("In sync with {upstream}."),
        SyncOutcome::Failed => {
            format!("Nothing is lost; {} goes on from here.", ShellLine::new("bob sync"))
        }
    };
    page.wrap(0, 0, Line::from(summary));
    if !report.conflicts.is_empty() {
        page.line(0, "Make the two sides agree by hand, or choose one:");
        page.command(2, Tone::Dim.text("here: "), &ShellLine::new("bob sync --prefer here"));
        page.command(2, Tone::Dim.text("there:"), &ShellLine::new("bob sync --prefer there"));
    }
}
