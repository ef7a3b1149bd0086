//! A row for each machine, from its own answer or from a stored copy of its snapshot.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use super::received::{Answers, Detail, Origin, Received, SnapshotError, SnapshotSummary};
use super::store::{self, Stored};
use crate::model::time::Stamp;
use crate::system::config::MachineName;
use crate::system::context::Context;

/// One machine of the fleet.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Row {
    pub machine: MachineName,
    pub state: RowState,
    /// Where `snapshot` came from.
    pub source: Option<Origin>,
    pub generated_at: Option<Stamp>,
    pub age_seconds: Option<i64>,
    /// Why the machine did not answer, or why a copy could not be used.
    pub error: Option<String>,
    /// A `bob-fleet-snapshot/1` document, with any fields that a newer `bob` has added.
    pub snapshot: Option<Box<RawValue>>,
    /// It is this machine.
    #[serde(skip)]
    pub is_own: bool,
    #[serde(skip)]
    pub summary: SnapshotSummary,
    /// What the stored copies alone would make of this machine, which is what the front door sees.
    #[serde(skip)]
    pub stored_state: RowState,
    #[serde(skip)]
    pub file_in_share: Option<PathBuf>,
    #[serde(skip)]
    pub obstacle: Option<LastingFault>,
}

/// A fault that asking or publishing again would not mend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastingFault {
    /// The machine answers under another name.
    Name,
    Version,
    Clock,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RowState {
    Fresh,
    /// Older than `stale_after`, or dated in the future.
    Stale,
    NeverPublished,
    /// No copy is a snapshot of that machine.
    Unreadable,
}

/// The rows, by machine name. Fails only when the share cannot be read.
pub fn rows(context: &Context, mut answers: Answers, detail: Detail) -> Result<Vec<Row>> {
    let mut stored = store::read(context, detail)?;
    for machine in answers.keys() {
        stored.entry(machine.clone()).or_default();
    }
    let row = |(machine, stored)| {
        let answer = answers.remove(&machine);
        Row::new(context, machine, stored, answer)
    };
    Ok(stored.into_iter().map(row).collect())
}

/// One machine's row, read whole; `None` when the fleet has no such machine.
pub fn row_of(
    context: &Context,
    machine: &MachineName,
    answer: Option<Result<Received, SnapshotError>>,
) -> Result<Option<Row>> {
    let stored = match answer {
        Some(Ok(_)) => Some(Stored::default()),
        _ => store::read_one(context, machine)?,
    };
    Ok(stored.map(|stored| Row::new(context, machine.clone(), stored, answer)))
}

impl Row {
    fn new(
        context: &Context,
        machine: MachineName,
        stored: Stored,
        answer: Option<Result<Received, SnapshotError>>,
    ) -> Self {
        let is_own = machine == context.machine;
        let has_bad_copy = !stored.faults.is_empty();
        let state_of = |snapshot: Option<&Received>| match snapshot {
            _ if is_own => RowState::Fresh,
            Some(snapshot) if snapshot.is_fresh(context) => RowState::Fresh,
            Some(_) => RowState::Stale,
            None if has_bad_copy => RowState::Unreadable,
            None => RowState::NeverPublished,
        };
        let stored_state = state_of(stored.best.as_ref().map(|(_, snapshot)| snapshot));
        let is_misnamed = matches!(answer, Some(Err(SnapshotError::Foreign(_))));

        let (best, refusals) = match answer {
            Some(Ok(snapshot)) => {
                (Some((if is_own { Origin::Own } else { Origin::Ssh }, snapshot)), Vec::new())
            }
            Some(Err(refusal)) => {
                (stored.best, [refusal].into_iter().chain(stored.faults).collect())
            }
            None => (stored.best, stored.faults),
        };
        let mut errors: Vec<_> = refusals.iter().map(ToString::to_string).collect();
        let (source, snapshot) = best.unzip();
        let generated_at = snapshot.as_ref().map(|snapshot| snapshot.generated_at);
        let is_ahead = generated_at.is_some_and(|at| at.is_ahead_of(context.now));
        let is_newer = refusals.iter().any(|refusal| matches!(refusal, SnapshotError::Newer(_)));
        let obstacles = [
            (is_misnamed, LastingFault::Name),
            (is_newer, LastingFault::Version),
            (is_ahead, LastingFault::Clock),
        ];
        if is_ahead {
            errors
                .push("its snapshot is dated in the future; check that machine's clock".to_owned());
        }
        let state = state_of(snapshot.as_ref());
        let (snapshot, summary) =
            snapshot.map(|snapshot| (snapshot.raw, snapshot.summary)).unwrap_or_default();
        Self {
            machine,
            state,
            source: source.or(is_own.then_some(Origin::Own)),
            generated_at,
            // An answer is dated after the question, and clocks differ a little.
            age_seconds: generated_at.map(|at| {
                context.now.seconds_since(if is_ahead { at } else { at.min(context.now) })
            }),
            obstacle: obstacles
                .into_iter()
                .find_map(|(applies, obstacle)| applies.then_some(obstacle)),
            error: (!errors.is_empty()).then(|| errors.join("; ")),
            snapshot,
            is_own,
            summary,
            stored_state,
            file_in_share: stored.file_in_share,
        }
    }

    pub fn is_fresh(&self) -> bool {
        self.state == RowState::Fresh
    }
}
