//! `bob fleet diff`.

use super::page::{Line, Page, Tone};
use crate::engines::fleet::Origin;
use crate::engines::fleet::diff::FleetDiff;
use crate::model::text::{count, shortened};
use crate::model::time::Stamp;

/// Another machine chooses these texts and their number, and must not be able to flood the screen.
const LONGEST_CELL: usize = 160;
const MOST_ROWS: usize = 200;

pub fn diff(page: &mut Page, diff: &FleetDiff, now: Stamp) {
    let FleetDiff { here, there, differences, .. } = diff;
    if !differences.is_empty() {
        let rows = differences.iter().take(MOST_ROWS).map(|difference| {
            let cells = [&difference.name, &difference.here, &difference.there];
            let [name, here, there] = cells.map(|text| shortened(text, LONGEST_CELL));
            vec![Tone::Strong.text(name), here.into(), there.into()]
        });
        page.table(0, &["", here.as_str(), there.as_str()], rows);
    }
    if let more @ 1.. = differences.len().saturating_sub(MOST_ROWS) {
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
