//! The rules that put a chore in its band.

use chrono::{DateTime, Utc};

use super::ChoresError;
use super::board::{Band, ChoreRow};
use super::changes::{ChangeDates, Undated};
use super::moment::Moment;
use super::registry::Chore;
use super::staleness::{Staleness, Trigger};
use crate::model::cadence::{self, Standing};
use crate::model::text::joined;

/// What the evidence says, before grace is applied.
enum Evidence {
    Settled(Band),
    DueSince(Moment),
}

use Evidence::{DueSince, Settled};

/// Grades one chore.
pub fn row(
    chore: &Chore,
    last_pass: Option<Moment>,
    changes: &ChangeDates<'_>,
    now: DateTime<Utc>,
) -> Result<ChoreRow, ChoresError> {
    let endless = || ChoresError::Endless(chore.slug.clone());
    let row = |band, reason: &str| ChoreRow {
        slug: chore.slug.clone(),
        signal: chore.staleness.as_ref().map(Staleness::signal),
        band,
        last_run: None,
        due_since: None,
        reason: reason.to_owned(),
    };
    let Some(staleness) = &chore.staleness else {
        return Ok(row(Band::Unmeasured, "it declares no staleness"));
    };
    let (last_run, found) = match &staleness.trigger {
        _ if staleness.paused => return Ok(row(Band::Paused, "it is paused")),
        Trigger::Backlog => return Ok(row(Band::Unmeasured, "there is no counter to read")),
        Trigger::Period { days, records } => {
            let (witness, last) = match records.as_slice() {
                [] => ("passing run", Ok(last_pass)),
                _ => ("committed or edited scan record", last_written(changes, records)),
            };
            match last {
                Ok(last) => (last, Ok(by_period(last, *days, witness, now).ok_or_else(endless)?)),
                Err(undated) => (None, Err(undated)),
            }
        }
        Trigger::Change { surfaces } => (last_pass, by_change(last_pass, surfaces, changes)),
    };
    let (band, due_since, reason) = match found {
        Ok((Settled(band), reason)) => (band, None, reason),
        Ok((DueSince(since), reason)) => {
            (by_grace(since, staleness.grace_days, now).ok_or_else(endless)?, Some(since), reason)
        }
        Err(Undated::Unknown(reason)) => (Band::Unmeasured, None, reason),
        Err(Undated::Failed(cause)) => return Err(ChoresError::Git(cause)),
    };
    Ok(ChoreRow { last_run, due_since, ..row(band, &reason) })
}

fn last_written(changes: &ChangeDates<'_>, records: &[String]) -> Result<Option<Moment>, Undated> {
    Ok(changes.last_written(records)?.map(Moment::from))
}

/// `None` when the period has no end that can be written.
fn by_period(
    last: Option<Moment>,
    days: u64,
    witness: &str,
    now: DateTime<Utc>,
) -> Option<(Evidence, String)> {
    let Some(last) = last else {
        return Some((Settled(Band::Overdue), format!("there is no {witness}")));
    };
    let due_at = cadence::days_after(last.0, days)?;
    Some(match cadence::standing(now, due_at.to_utc(), 0) {
        Standing::Upcoming => (Settled(Band::Current), format!("a {witness} within {days}d")),
        _ => (DueSince(Moment(due_at)), format!("no {witness} for over {days}d")),
    })
}

fn by_change(
    last: Option<Moment>,
    surfaces: &[String],
    changes: &ChangeDates<'_>,
) -> Result<(Evidence, String), Undated> {
    let names = joined(surfaces);
    if !changes.in_repository()? {
        return Ok((Settled(Band::Unmeasured), format!("no git repository holds {names}")));
    }
    // A change since the run proves that there is history, which saves asking.
    if let Some(run) = last
        && let Some(changed) = changes.first_after(surfaces, run.0.to_utc())?
    {
        return Ok((DueSince(changed.into()), "a surface changed after the last run".into()));
    }
    Ok(match (changes.have_history(surfaces)?, last) {
        (false, _) => (Settled(Band::Unmeasured), format!("no commit touches {names}")),
        (true, None) => (Settled(Band::Overdue), "there is no passing run".into()),
        (true, Some(_)) => (Settled(Band::Current), "no surface changed after the last run".into()),
    })
}

/// `None` when the grace has no end that can be written. A commit dated ahead of the clock is due.
fn by_grace(since: Moment, grace_days: u64, now: DateTime<Utc>) -> Option<Band> {
    cadence::days_after(since.0, grace_days)?;
    Some(match cadence::standing(now, since.0.to_utc(), grace_days) {
        Standing::Upcoming | Standing::Due => Band::Due,
        Standing::Overdue => Band::Overdue,
    })
}
