//! A table that fits its page. `tabled` paints it for a terminal; the TUI and HTML take rows of tones.

use tabled::builder::Builder;
use tabled::settings::{Padding, Style};

use super::line::{LongWords, SafeLine};

fn column_widths(rows: &[Vec<SafeLine>], room: usize) -> Vec<usize> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or_default();
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(SafeLine::width).max();
    let mut widths: Vec<_> = (0..columns).filter_map(widest).collect();
    let needed = widths.iter().sum::<usize>() + GUTTER * columns.saturating_sub(1);
    for _ in room..needed {
        match widths.iter_mut().max() {
            Some(width) if *width > NARROWEST_COLUMN => *width -= 1,
            _ => break,
        }
    }
    widths
}

/// Between two columns of a table.
const GUTTER: usize = 2;

const NARROWEST_COLUMN: usize = 2;

#[derive(Clone, Debug)]
pub(super) struct Table {
    /// By row and column, the lines that each cell is broken into.
    cells: Vec<Vec<Vec<SafeLine>>>,
}

impl Table {
    /// The widest column gives way first.
    pub fn fitting(rows: &[Vec<SafeLine>], room: usize) -> Self {
        let widths = column_widths(rows, room);
        let broken = |row: &Vec<SafeLine>| {
            row.iter()
                .zip(&widths)
                .map(|(cell, &width)| cell.wrapped(width, 0, LongWords::Break))
                .collect()
        };
        Self { cells: rows.iter().map(broken).collect() }
    }

    /// With a terminal's colour codes.
    pub fn ansi(&self) -> String {
        let cell =
            |lines: &Vec<SafeLine>| lines.iter().map(SafeLine::ansi).collect::<Vec<_>>().join("\n");
        let mut table =
            Builder::from_iter(self.cells.iter().map(|row| row.iter().map(cell))).build();
        table.with(Style::empty()).with(Padding::new(0, GUTTER, 0, 0)).to_string()
    }

    pub fn rows(&self) -> Vec<SafeLine> {
        let columns = self.cells.iter().map(Vec::len).max().unwrap_or_default();
        let widest = |column| {
            self.cells.iter().filter_map(|row| row.get(column)).flatten().map(SafeLine::width).max()
        };
        let widths: Vec<_> =
            (0..columns).map(|column| widest(column).unwrap_or_default()).collect();
        let mut rows = Vec::new();
        for row in &self.cells {
            for level in 0..row.iter().map(Vec::len).max().unwrap_or_default() {
                let add = |line: SafeLine, (cell, width): (&Vec<SafeLine>, &usize)| {
                    line.followed_by(
                        cell.get(level).cloned().unwrap_or_default().padded(width + GUTTER),
                    )
                };
                rows.push(row.iter().zip(&widths).fold(SafeLine::default(), add));
            }
        }
        rows
    }
}
