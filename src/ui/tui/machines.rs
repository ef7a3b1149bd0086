//! The tab "Machines": each other machine, and how it differs from this one.

use std::cmp::Reverse;
use std::sync::Arc;

use super::listing::{Cataloguer, Listing, Sheet, drawing};
use crate::engines::fleet::Row;
use crate::engines::fleet::diff::FleetDiff;
use crate::model::shell::ShellLine;
use crate::model::text::count;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::render::fleet_diff;
use crate::render::page::{Line, Tone};
use crate::ui::survey::Survey;

const COLUMNS: usize = 4;
/// The columns line up as far as this.
const WIDEST_COLUMN: usize = 20;

type Cells = [(Tone, String); COLUMNS];

pub fn sheet(cataloguer: &Cataloguer<'_>, survey: &Survey) -> Sheet {
    let now = survey.standing.front_door.generated_at;
    let mut others: Vec<_> = survey.other_machines().collect();
    others.sort_by_key(|(row, diff)| {
        let host = &row.summary.host;
        let faults = (host.verdict.unwrap_or(Verdict::Ok), host.findings.len());
        (Reverse(faults), row.is_fresh(), Reverse(diff.verdict))
    });
    let table: Vec<_> = others.iter().map(|(row, diff)| cells(row, diff, now)).collect();
    let widths: [_; COLUMNS] = std::array::from_fn(|column| {
        let lengths = table.iter().map(|cells| cells[column].1.len());
        lengths.max().unwrap_or_default().min(WIDEST_COLUMN)
    });
    let listing = |((row, diff), cells): ((&Row, &Arc<FleetDiff>), Cells)| {
        let [padded @ .., (tone, age)] = cells;
        let add = |title: Line, ((tone, text), width): (_, usize)| {
            title.then(tone, format!("{text:width$}  "))
        };
        let title = padded.into_iter().zip(widths).fold(Line::default(), add).then(tone, age);
        let diff = Arc::clone(diff);
        Listing {
            key: row.machine.to_string(),
            command: Some(ShellLine::new("bob fleet diff").arg(row.machine.as_str())),
            ..cataloguer.listing("", title, drawing(move |page| fleet_diff::diff(page, &diff, now)))
        }
    };
    let unread = survey.fleet_error().map(|cause| cataloguer.unread(cause));
    let listings = unread.into_iter().chain(others.into_iter().zip(table).map(listing)).collect();
    Sheet::saying("This machine only. [fleet] in the config adds others.", listings)
}

/// Its name, its own health, its likeness to this machine, and its snapshot's age.
fn cells(row: &Row, diff: &FleetDiff, now: Stamp) -> Cells {
    let host = &row.summary.host;
    let health = match (host.verdict, host.findings.len()) {
        (None, _) => (Tone::Dim, "-".to_owned()),
        (Some(verdict), 0) => (Tone::of(verdict), verdict.to_string()),
        (Some(verdict), faults) => (Tone::of(verdict), count(faults, "problem")),
    };
    let likeness = match (diff.differences.len(), &diff.error) {
        (0, None) => (Tone::Good, "alike".to_owned()),
        (0, Some(_)) => (Tone::Dim, "cannot tell".to_owned()),
        (differences, _) => (Tone::Warn, count(differences, "difference")),
    };
    let age = match row.generated_at.map(|at| at.relative_to(now)) {
        Some(age) if row.is_fresh() => (Tone::Dim, age),
        Some(age) => (Tone::Warn, format!("{}, {age}", row.state)),
        None => (Tone::Warn, row.state.to_string()),
    };
    [(Tone::Plain, row.machine.to_string()), health, likeness, age]
}
