//! The tab "Machines": each other machine, and how it differs from this one.

use std::sync::Arc;

use super::listing::{Cataloguer, Listing, Sheet, drawing};
use crate::engines::fleet::Row;
use crate::engines::fleet::diff::FleetDiff;
use crate::model::shell::ShellLine;
use crate::model::text::count;
use crate::model::time::Stamp;
use crate::render::fleet_diff;
use crate::render::page::{Line, Tone};
use crate::ui::survey::Survey;

/// The names line up as far as this.
const WIDEST_NAME: usize = 20;

pub fn sheet(cataloguer: &Cataloguer<'_>, survey: &Survey) -> Sheet {
    let now = survey.standing.front_door.generated_at;
    let mut others: Vec<_> = survey.other_machines().collect();
    others.sort_by_key(|(row, diff)| (row.is_fresh(), std::cmp::Reverse(diff.verdict)));
    let names = others.iter().map(|(row, _)| row.machine.as_str().len());
    let width = names.max().unwrap_or_default().min(WIDEST_NAME);
    let listing = |(row, diff): (&Row, &Arc<FleetDiff>)| {
        let title =
            Line::from(format!("{:width$}  ", row.machine.as_str())).join(state(row, diff, now));
        let diff = Arc::clone(diff);
        Listing {
            key: row.machine.to_string(),
            command: Some(ShellLine::new("bob fleet diff").arg(row.machine.as_str())),
            ..cataloguer.listing("", title, drawing(move |page| fleet_diff::diff(page, &diff, now)))
        }
    };
    let unread = survey.fleet_error().map(|cause| cataloguer.unread(cause));
    let listings = unread.into_iter().chain(others.into_iter().map(listing)).collect();
    Sheet::saying("This machine only. [fleet] in the config adds others.", listings)
}

fn state(row: &Row, diff: &FleetDiff, now: Stamp) -> Line {
    let staleness = if row.is_fresh() { String::new() } else { format!("{}  ", row.state) };
    let (tone, likeness) = match (diff.differences.len(), &diff.error) {
        (0, None) => (Tone::Good, "alike".to_owned()),
        (0, Some(_)) => (Tone::Dim, "cannot tell".to_owned()),
        (differences, _) => (Tone::Warn, count(differences, "difference")),
    };
    let age = row.generated_at.map(|at| format!("  {}", at.relative_to(now)));
    Tone::Warn.text(staleness).then(tone, likeness).then(Tone::Dim, age.unwrap_or_default())
}
