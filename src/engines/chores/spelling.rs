//! The looser spellings that gzkit accepts in `staleness`. A registry that works there works here.

use serde_json::{Map, Value};

/// Each count of days, and its other name.
const DAY_KEYS: [(&str, &str); 2] = [("periodDays", "period_days"), ("graceDays", "grace_days")];
const YES: [&str; 6] = ["1", "on", "t", "true", "y", "yes"];
const NO: [&str; 6] = ["0", "off", "f", "false", "n", "no"];

/// `object` in the standard spelling. What has none is left for validation to report.
pub fn standard(object: &Map<String, Value>) -> Map<String, Value> {
    let mut object = object.clone();
    for (key, alias) in DAY_KEYS {
        if !object.contains_key(key)
            && let Some(value) = object.shift_remove(alias)
        {
            object.insert(key.to_owned(), value);
        }
        if let Some(days) = object.get(key).and_then(whole_number) {
            object.insert(key.to_owned(), days.into());
        }
    }
    if let Some(paused) = object.get("paused").and_then(yes_or_no) {
        object.insert("paused".to_owned(), paused.into());
    }
    object
}

/// `7.0` and `"7"` are 7, and `true` is 1.
fn whole_number(value: &Value) -> Option<u64> {
    let text = match value {
        Value::Bool(flag) => return Some((*flag).into()),
        Value::Number(number) => &number.to_string(),
        other => other.as_str()?.trim(),
    };
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

fn yes_or_no(value: &Value) -> Option<bool> {
    let word = match value {
        Value::String(word) => word.to_lowercase(),
        other => whole_number(other)?.to_string(),
    };
    let is_one_of = |words: [&str; 6]| words.contains(&word.as_str());
    (is_one_of(YES) || is_one_of(NO)).then(|| is_one_of(YES))
}
