//! The document: a row for each chore, and a count for each band.

use schemars::JsonSchema;
use serde::Serialize;

use super::moment::Moment;
use super::staleness::Signal;

/// How stale a chore is, loudest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Band {
    /// Past its grace, or never done.
    Overdue,
    /// Came due, and is still within its grace.
    Due,
    /// There is nothing to measure it by.
    Unmeasured,
    /// Declared dormant.
    Paused,
    /// Not yet due.
    Current,
}

/// One chore.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ChoreRow {
    pub slug: String,
    /// Null for a chore that declares no staleness.
    pub signal: Option<Signal>,
    pub band: Band,
    /// The latest passing run, or the last change to the chore's scan record.
    pub last_run: Option<Moment>,
    pub due_since: Option<Moment>,
    /// Why it is in this band, for people.
    pub reason: String,
}

/// How many chores each band holds.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Counts {
    pub overdue: usize,
    pub due: usize,
    pub unmeasured: usize,
    pub paused: usize,
    pub current: usize,
}

/// What `bob chores status --json` prints.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Board {
    /// Ordered by band, then by slug.
    pub chores: Vec<ChoreRow>,
    pub counts: Counts,
}

impl Board {
    pub(super) fn of(mut chores: Vec<ChoreRow>) -> Self {
        chores.sort_by(|a, b| (a.band, &a.slug).cmp(&(b.band, &b.slug)));
        let count = |band| chores.iter().filter(|row| row.band == band).count();
        let counts = Counts {
            overdue: count(Band::Overdue),
            due: count(Band::Due),
            unmeasured: count(Band::Unmeasured),
            paused: count(Band::Paused),
            current: count(Band::Current),
        };
        Self { chores, counts }
    }
}
