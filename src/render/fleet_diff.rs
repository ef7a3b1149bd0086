//! `bob fleet diff`.

use super::page::{Line, Page, Tone};
use crate::engines::fleet::Origin;
use crate::engines::fleet::diff::Contrast;
use crate::engines::fleet::diff::FleetDiff;
use crate::engines::fleet::inventory::Weight;
use crate::engines::fleet::rule_texts::{RuleText, RuleTexts};
use crate::model::shell::ShellLine;
use crate::model::text::both_ends;
use crate::model::text::count;
use crate::model::time::Stamp;

/// Another machine chooses these texts and their number, and must not be able to flood the screen.
const LONGEST_CELL: usize = 160;
const MOST_ROWS: usize = 200;

pub fn diff(page: &mut Page, diff: &FleetDiff, now: Stamp) {
    let FleetDiff { here, there, differences, .. } = diff;
    let allowed = diff.own_allow_rules();
    let is_folded = allowed[0] + allowed[1] > Weight::MOST_UNFOLDED && !page.is_verbose;
    let listed: Vec<_> =
        differences.iter().filter(|it| !is_folded || it.weight != Weight::AllowRule).collect();
    let mut rows: Vec<_> = listed.iter().take(MOST_ROWS).map(|it| row(diff, it)).collect();
    if is_folded {
        let [here, there] = allowed.map(|own| Line::from(format!("{own} of its own")));
        rows.push(vec![
            Tone::Strong.text("allow rules").then(Tone::Dim, " (-v lists them)"),
            here,
            there,
        ]);
    }
    if !rows.is_empty() {
        page.table(0, &["", here.as_str(), there.as_str()], rows);
    }
    if let more @ 1.. = listed.len().saturating_sub(MOST_ROWS) {
        page.line(0, Tone::Dim.text(format!("and {more} more, which --json lists")));
    }
    page.gap();
    diff.notes.iter().for_each(|note| page.wrap(0, 2, Tone::Dim.text("note: ").plain(note)));
    let conclusion = match &diff.error {
        Some(cause) => Tone::Bad.text("cannot tell: ").plain(cause),
        None if differences.is_empty() => {
            Line::from(format!("{here} and {there} ")).then(Tone::Good, "behave alike")
        }
        None => Tone::Warn.text(count(differences.len(), "difference")),
    };
    let basis = match (diff.source, diff.generated_at) {
        _ if diff.error.is_some() && differences.is_empty() => String::new(),
        (Some(Origin::Ssh), _) => format!(" ({there} was asked just now)"),
        (_, Some(at)) => format!(" ({there} as it was {})", at.relative_to(now)),
        _ => String::new(),
    };
    page.wrap(0, 2, conclusion.then(Tone::Dim, basis));
}

fn row(diff: &FleetDiff, difference: &Contrast) -> Vec<Line> {
    let cells = [&difference.name, &difference.here, &difference.there];
    let [name, here, there] = cells.map(|text| both_ends(text, LONGEST_CELL / 2));
    let mut name = Tone::Strong.text(name);
    if difference.is_unnamed {
        name = name.then(
            Tone::Dim,
            format!(" (run {} on {} to see it)", ShellLine::new("bob fleet rules"), diff.there),
        );
    }
    vec![name, here.into(), there.into()]
}

pub fn rules(page: &mut Page, texts: &RuleTexts) {
    if texts.rules.is_empty() {
        return page.line(0, "There is no such rule here.");
    }
    let row = |rule: &RuleText| {
        vec![Tone::Dim.text(&rule.digest), (&rule.list).into(), (&rule.text).into()]
    };
    page.table(0, &[], texts.rules.iter().map(row));
}
