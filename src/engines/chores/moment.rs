//! Instants in gzkit's forms: they keep the offset that they were written with.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveTime, SubsecRound, Timelike, Utc};
use regex_lite::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

use crate::model::text::pattern;

/// An instant, to the microsecond. Its offset plays no part in comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub DateTime<FixedOffset>);

impl Moment {
    /// Reads a run's stamp: a day, `T`, a time, and an offset unless it is UTC.
    pub(super) fn parse(stamp: &str) -> Option<Self> {
        static PARTS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(\d{4}-\d\d-\d\d)T([\d:.]+?)(?:Z|:?([+-])([\d:.]+))?$"));
        let parts = PARTS.captures(stamp)?;
        let part = |index| parts.get(index).map(|found| found.as_str());
        let day = part(1)?.parse::<NaiveDate>().ok().filter(|day| day.year() > 0)?;
        let [hour, minute, second, micro] = clock(part(2)?)?;
        let time = NaiveTime::from_hms_micro_opt(hour, minute, second, micro)?;
        let [hours, minutes, seconds, _] = part(4).map_or(Some([0; 4]), clock)?;
        let distance = i32::try_from(hours * 3_600 + minutes * 60 + seconds).ok()?;
        let offset =
            FixedOffset::east_opt(if part(3) == Some("-") { -distance } else { distance })?;
        day.and_time(time).and_local_timezone(offset).single().map(Self)
    }

    /// The calendar day in its own offset.
    pub fn day(self) -> NaiveDate {
        self.0.date_naive()
    }
}

/// The hours, minutes, seconds and microseconds of `HH[:MM[:SS]]` or `HH[MM[SS]]`, with any
/// fraction. Like Python, this also reads a fourth field as the fraction.
fn clock(text: &str) -> Option<[u32; 4]> {
    static FORMS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"^(\d\d):(\d\d):(\d\d)(?:[.:](\d+))?$",
            r"^(\d\d)(\d\d)(\d\d)(\d\d+)$",
            r"^(\d\d)(?::(\d\d))?()(?:\.(\d+))?$",
            r"^(\d\d)(\d\d)(\d\d)?(?:\.(\d+))?$",
        ]
        .map(pattern)
    });
    let fields = FORMS.iter().find_map(|form| form.captures(text))?;
    let number = |index, digits: usize| {
        let written = fields.get(index).map_or("", |found| found.as_str());
        format!("{written:0<digits$.digits$}").parse().ok()
    };
    Some([number(1, 2)?, number(2, 2)?, number(3, 2)?, number(4, 6)?])
}

impl From<DateTime<Utc>> for Moment {
    fn from(instant: DateTime<Utc>) -> Self {
        Self(instant.trunc_subsecs(6).fixed_offset())
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = if self.0.nanosecond() == 0 { "" } else { "%.6f" };
        self.0.format(&format!("%Y-%m-%dT%H:%M:%S{fraction}")).fmt(f)?;
        let east = self.0.offset().local_minus_utc();
        if east == 0 {
            return f.write_str("Z");
        }
        // An offset's seconds are dropped, where chrono would round them.
        let (sign, minutes) = (if east < 0 { '-' } else { '+' }, east.abs() / 60);
        write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60)
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Moment {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Moment".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        DateTime::<FixedOffset>::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn odd_stamps_are_read_as_gzkit_reads_them() {
        for (time, printed) in [
            ("08.5", Some("08:00:00.500000Z")),
            ("0830-0100", Some("08:30:00-01:00")),
            ("08:00:00:25", Some("08:00:00.250000Z")),
            ("08:00+01:75", Some("08:00:00+02:15")),
            ("08:00+01:00:45", Some("08:00:00+01:00")),
            ("08:00+24:00", None),
            ("08:00+01:00Z", None),
            ("08:00:00.", None),
            ("08:00:00.+01", None),
            ("08:0000", None),
            ("24:00", None),
            ("8:00", None),
        ] {
            let read = Moment::parse(&format!("2026-06-29T{time}")).map(|read| read.to_string());
            assert_eq!(read, printed.map(|time| format!("2026-06-29T{time}")), "{time}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_is_printed_reads_back(micros in 0..1_i64 << 57, minutes in -1_439..1_440) {
            let offset = FixedOffset::east_opt(minutes * 60).unwrap();
            let moment = Moment(DateTime::from_timestamp_micros(micros).unwrap().with_timezone(&offset));
            prop_assert_eq!(Moment::parse(&moment.to_string()), Some(moment));
        }
    }
}
