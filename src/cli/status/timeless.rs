//! A document without what changes merely because time passes.

use crate::model::text::Rewrites;
use crate::model::time::Stamp;
use serde_json::Value;
use std::sync::LazyLock;

/// Dates with a time, clock times and ages, wherever they stand in a text.
const TIMES: [(&str, &str); 3] = [
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d:?\d\d)?", "TIME"),
    (r"\b\d\d:\d\d:\d\d([.,]\d+)?\b", "TIME"),
    (r"\b(\d+[smhd] ago|just now|in \d+[smhd])\b", "AGE"),
];

pub fn without_time(value: Value, now: Stamp) -> Value {
    static REWRITES: LazyLock<Rewrites> = LazyLock::new(|| Rewrites::new(&TIMES));
    match value {
        Value::String(text) if text.trim().parse().is_ok_and(|it| is_clock_reading(it, now)) => {
            Value::Null
        }
        Value::String(text) if text.contains([':', ' ']) => REWRITES.apply(&text).into(),
        Value::Number(it) if it.as_f64().is_some_and(|it| is_clock_reading(it, now)) => Value::Null,
        Value::Array(items) => items.into_iter().map(|item| without_time(item, now)).collect(),
        Value::Object(fields) => (fields.into_iter())
            .filter(|(name, _)| name != "age_seconds")
            .map(|(name, value)| (name, without_time(value, now)))
            .collect(),
        other => other,
    }
}

/// Whether `number` is a Unix time within a year of `now`, in seconds or any finer unit.
fn is_clock_reading(number: f64, now: Stamp) -> bool {
    const YEAR: f64 = 365.0 * 86_400.0;
    let now = now.0.timestamp() as f64;
    [1.0, 1e3, 1e6, 1e9].iter().any(|unit| (number / unit - now).abs() < YEAR)
}
