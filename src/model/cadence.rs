//! The clock rule that rituals and chores share.

use chrono::{DateTime, Datelike, TimeDelta, TimeZone, Utc};

/// Where a recurring job stands. Later variants are louder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Upcoming,
    Due,
    Overdue,
}

/// Grades a job that comes due at `due_at`. Both boundaries belong to the quieter side.
pub fn standing(now: DateTime<Utc>, due_at: DateTime<Utc>, grace_days: u64) -> Standing {
    if now <= due_at {
        Standing::Upcoming
    } else if days_after(due_at, grace_days).is_none_or(|end_of_grace| now <= end_of_grace) {
        Standing::Due
    } else {
        Standing::Overdue
    }
}

/// `days` of 86,400 seconds after `start`; `None` past the year 9999, which no document can write.
pub fn days_after<Zone: TimeZone>(start: DateTime<Zone>, days: u64) -> Option<DateTime<Zone>> {
    let span = TimeDelta::try_days(i64::try_from(days).ok()?)?;
    start.checked_add_signed(span).filter(|end| end.year() <= 9999)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boundaries_belong_to_the_quieter_side() {
        let due_at = DateTime::UNIX_EPOCH;
        let at = |seconds| standing(due_at + TimeDelta::seconds(seconds), due_at, 1);
        assert_eq!(
            [at(0), at(1), at(86_400), at(86_401)],
            [Standing::Upcoming, Standing::Due, Standing::Due, Standing::Overdue]
        );
    }

    #[test]
    fn an_endless_period_has_no_date() {
        assert_eq!(days_after(DateTime::UNIX_EPOCH, u64::MAX), None);
    }
}
