//! `bob show usage`, and what the records say of one hook.

use super::line::{Line, Tone};
use super::page::Page;
use crate::claude::records::runs::Seen;
use crate::engines::show::usage::{Usage, UsageItem, UsageKind};
use crate::model::text::{count, first_of, joined, seconds, size};
use crate::model::time::{Stamp, span};

/// `--verbose` and the JSON have them all.
const MOST_ROWS: usize = 15;
const MOST_NAMES: usize = 12;

const CAN_BE_UNUSED: [UsageKind; 4] =
    [UsageKind::Skill, UsageKind::Command, UsageKind::Agent, UsageKind::Server];

pub fn screen(page: &mut Page, usage: &Usage, now: Stamp) {
    let (period, has_records) = (period(usage.since, now), usage.transcripts > 0);
    let most = |limit| if page.is_verbose { usize::MAX } else { limit };
    let (most_rows, most_names) = (most(MOST_ROWS), most(MOST_NAMES));
    let total = size(usage.items.iter().map(|item| item.bytes).sum());
    page.line(0, Line::from("loaded in every session: ").then(Tone::Strong, total));

    // A failing hook loads nothing, and still belongs on the screen.
    let listed = usage
        .items
        .iter()
        .filter(|item| item.uses > Some(0) || item.bytes > 0 && !(has_records && item.is_unused()));
    let (hooks, others): (Vec<_>, Vec<_>) = listed.partition(|item| item.kind == UsageKind::Hook);
    let hidden = others.len().saturating_sub(most_rows);
    let row = |item: &UsageItem| {
        let bytes = if item.bytes == 0 { String::new() } else { size(item.bytes) };
        vec![Tone::Dim.text(item.kind), name(item), format!("{bytes:>6}").into(), remark(item, now)]
    };
    page.table(2, &[], others.into_iter().take(most_rows).chain(hooks).map(row));
    if hidden > 0 {
        page.line(2, Tone::Dim.text(format!("and {hidden} smaller; --verbose lists them")));
    }

    page.gap();
    if !has_records {
        return page.wrap(
            0,
            0,
            format!("No session was recorded here {period}, so what is used is not known."),
        );
    }
    let unused = || usage.items.iter().filter(|item| item.is_unused());
    if unused().next().is_some() {
        let bytes = size(unused().map(|item| item.bytes).sum());
        page.wrap(
            0,
            2,
            Line::from(format!("not used here {period} ("))
                .then(Tone::Strong, bytes)
                .plain(" of each session):"),
        );
    }
    for kind in CAN_BE_UNUSED {
        let names: Vec<_> =
            unused().filter(|item| item.kind == kind).map(|item| &item.name).collect();
        if !names.is_empty() {
            page.wrap(
                2,
                2,
                Tone::Dim
                    .text(format!("{}: ", count(names.len(), &kind.to_string())))
                    .plain(first_of(&names, most_names)),
            );
        }
    }
}

pub fn name(item: &UsageItem) -> Line {
    if item.kind == UsageKind::Memory { item.path.display().into() } else { (&item.name).into() }
}

pub fn remark(item: &UsageItem, now: Stamp) -> Line {
    let last =
        item.last_used.map(|at| format!(", last {}", at.relative_to(now))).unwrap_or_default();
    match (item.event, item.uses, &item.imported_by) {
        (Some(event), Some(runs), _) => {
            let time = item.median_ms.map(|millis| format!("{} each", seconds(millis)));
            let failures = item
                .failures
                .filter(|it| *it > 0)
                .map(|it| format!("failed {}", count(it, "time")));
            let facts = match joined(time.into_iter().chain(failures)) {
                facts if facts.is_empty() => format!("{} recorded", count(runs, "run")),
                facts => facts,
            };
            if item.failures > Some(0) { Tone::Warn } else { Tone::Dim }
                .text(format!("{event}: {facts}"))
        }
        (_, Some(uses @ 1..), _) => Tone::Dim.text(format!("used {}{last}", count(uses, "time"))),
        (.., Some(import)) => Tone::Dim.text(format!("imported by {import}")),
        _ => Line::default(),
    }
}

/// `in 30 days`.
pub fn period(since: Stamp, now: Stamp) -> String {
    match (now.0 - since.0).num_days() {
        days @ 2.. => format!("in {days} days"),
        _ => format!("in {}", span(now.seconds_since(since).max(0))),
    }
}

pub fn seen(seen: &Seen) -> Line {
    let failures = if seen.failures == 0 { "none".to_owned() } else { seen.failures.to_string() };
    let time =
        seen.median_ms.map(|millis| format!(", {} each", seconds(millis))).unwrap_or_default();
    let tone = if seen.failures == 0 { Tone::Dim } else { Tone::Warn };
    tone.text(format!("seen lately: {}, {failures} failed{time}", count(seen.runs, "run")))
}
