//! The chore board. A reason goes under its row, since slugs leave no room for one beside it.

use super::page::{Line, Page, Tone};
use crate::adapters::chores::{Band, Board, ChoreRow, Moment};

const HEADER: [&str; 4] = ["Chore", "Band", "Last run", "Due since"];
/// `unmeasured` and a date are both this wide.
const CELL: usize = 10;

pub fn board(page: &mut Page, board: &Board) {
    let width = slug_width(page, board);
    if !board.chores.is_empty() {
        let [chore, band, last, due] = HEADER;
        page.line(0, Tone::Dim.text(format!("{chore:width$}  {band:CELL$}  {last:CELL$}  {due}")));
    }
    for row in &board.chores {
        chore(page, row, width);
    }
    let counts = &board.counts;
    let totals = [
        (counts.overdue, Band::Overdue),
        (counts.due, Band::Due),
        (counts.unmeasured, Band::Unmeasured),
        (counts.paused, Band::Paused),
        (counts.current, Band::Current),
    ];
    page.gap();
    page.wrap(0, 0, totals.map(|(count, band)| format!("{count} {band}")).join(", "));
}

/// The width of the longest slug that leaves room for the other cells. Slugs are ASCII.
fn slug_width(page: &Page, board: &Board) -> usize {
    let slugs = board.chores.iter().map(|row| row.slug.as_str());
    let fitting = slugs.filter(|slug| page.fits(3 * (2 + CELL), slug));
    fitting.map(str::len).fold(HEADER[0].len(), usize::max)
}

fn chore(page: &mut Page, row: &ChoreRow, width: usize) {
    let mut slug = row.slug.as_str();
    if slug.len() > width {
        // A line of its own keeps the slug whole, so that it can be copied.
        page.table(0, &[], [vec![Line::from(slug)]]);
        slug = "";
    }
    let day = |moment: Option<Moment>| moment.map_or("-".to_owned(), |at| at.day().to_string());
    let line = Line::from(format!("{slug:width$}  "))
        .then(tone(row.band), format!("{:CELL$}", row.band))
        .plain(format!("  {:CELL$}  {}", day(row.last_run), day(row.due_since)));
    page.line(0, line);
    if !matches!(row.band, Band::Paused | Band::Current) {
        let signal = row.signal.map(|signal| format!("{signal}: ")).unwrap_or_default();
        page.table(2, &[], [vec![Tone::Dim.text(signal + &row.reason)]]);
    }
}

fn tone(band: Band) -> Tone {
    match band {
        Band::Overdue => Tone::Bad,
        Band::Due => Tone::Warn,
        Band::Unmeasured => Tone::Plain,
        Band::Paused => Tone::Dim,
        Band::Current => Tone::Good,
    }
}
