//! Instants as documents write them, and spans as people read them.

use std::borrow::Cow;
use std::fmt;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, TimeDelta, Utc};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Clocks on two machines may differ by this much before a date counts as being in the future.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(5);

/// An instant, written in UTC with milliseconds and `Z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(pub DateTime<Utc>);

impl Stamp {
    /// Reads RFC 3339, and the ISO forms that people type: no seconds, no offset (UTC), no time.
    pub fn parse(text: &str) -> Option<Self> {
        const WITH_OFFSET: [&str; 2] = ["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M%#z"];
        const WITHOUT_OFFSET: [&str; 2] = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"];
        let text = text.trim();
        if let Ok(instant) = DateTime::parse_from_rfc3339(text) {
            return Some(Self(instant.to_utc()));
        }
        // Four digits rule out `26-06-30`, which would read as the year 26.
        if text.find('-') != Some(4) {
            return None;
        }
        let text = text.replacen(' ', "T", 1);
        let zoned = |form: &&str| DateTime::parse_from_str(&text, form).ok();
        let plain = |form: &&str| NaiveDateTime::parse_from_str(&text, form).ok();
        let day = || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN));
        (WITH_OFFSET.iter().find_map(zoned).map(|instant| instant.naive_utc()))
            .or_else(|| WITHOUT_OFFSET.iter().find_map(plain))
            .or_else(day)
            .map(|instant| Self(instant.and_utc()))
    }

    /// From seconds and nanoseconds since 1970; `None` for a time that no calendar holds.
    pub fn from_unix((seconds, nanoseconds): (i64, i64)) -> Option<Self> {
        DateTime::from_timestamp(seconds, nanoseconds.try_into().ok()?).map(Self)
    }

    /// Whole seconds from `earlier` to this instant; negative when `earlier` is later.
    pub fn seconds_since(self, earlier: Self) -> i64 {
        (self.0 - earlier.0).num_seconds()
    }

    /// Whether this lies further after `now` than a clock's ordinary error explains.
    pub fn is_ahead_of(self, now: Self) -> bool {
        self.0 - now.0 > CLOCK_SKEW
    }

    /// `6h ago`, `just now` or `in 2d`.
    pub fn relative_to(self, now: Self) -> String {
        match now.seconds_since(self) {
            -59..=59 => "just now".to_owned(),
            seconds if seconds < 0 => format!("in {}", span(-seconds)),
            seconds => format!("{} ago", span(seconds)),
        }
    }
}

/// A span in its largest whole unit: `45s`, `12m`, `30h`, `3d`.
pub fn span(seconds: i64) -> String {
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3_600 => format!("{}m", seconds / 60),
        3_600..172_800 => format!("{}h", seconds / 3_600),
        _ => format!("{}d", seconds / 86_400),
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

impl Serialize for Stamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Stamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("expected a time such as 2026-06-30T12:00:00Z"))
    }
}

impl JsonSchema for Stamp {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Stamp".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        DateTime::<Utc>::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::Stamp;

    #[test]
    fn typed_forms_of_one_instant_agree() {
        for text in [
            "2026-06-30T00:00:00Z",
            "2026-06-30 02:00:00+02:00",
            "2026-06-30T02:00:00+0200",
            "2026-06-30T00:00Z",
            "2026-06-30 00:00",
            "2026-06-30",
        ] {
            let read = Stamp::parse(text).map(|stamp| stamp.to_string());
            assert_eq!(read.as_deref(), Some("2026-06-30T00:00:00.000Z"), "{text}");
        }
    }

    #[test]
    fn ambiguous_dates_are_refused() {
        for text in ["01/02/2026", "26-06-30", "yesterday", "", "2026-06-31"] {
            assert_eq!(Stamp::parse(text), None, "{text}");
        }
    }
}
