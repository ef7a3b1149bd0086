//! YAML from configs, graphs and front matter, within fixed limits of depth and alias expansion.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use super::values::is_truthy;
use crate::model::file_error::{FileError, MAX_DEPTH, Problem};
use crate::syntax::json;

/// Far more than any hand-written file expands to, and quick to reach.
const MOST_REPLAYED_EVENTS: usize = 50_000;

/// Parses `text`, which came from `path`. A key without a value counts as absent.
pub fn parse(path: &Path, text: &str) -> Result<Value, FileError> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_depth: MAX_DEPTH },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_REPLAYED_EVENTS },
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        // Keeps a name such as `y` or `no` a name; `flag` reads the older spellings.
        strict_booleans: true,
        reject_unsupported_tags: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    let mut value = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| describe(path, &error))?;
    drop_nulls(&mut value);
    Ok(value)
}

fn describe(path: &Path, error: &serde_saphyr::Error) -> FileError {
    if matches!(error.budget_breach(), Some(BudgetBreach::Depth { .. })) {
        return FileError::new(path, Problem::TooDeep);
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    let place = error.location();
    let line = place.and_then(|place| place.line().try_into().ok());
    let column = place.and_then(|place| place.column().try_into().ok());
    FileError { column, ..FileError::malformed(path, line, cause) }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// Reads `value` as a `T`. An error names the field, as in `nodes[2].id: …`.
pub fn convert<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    json::convert(value).map_err(|(pointer, cause)| match pointer.as_str() {
        "" => cause,
        _ => format!("{}: {cause}", json::field_name(&pointer)),
    })
}

/// A switch, which YAML 1.1 also spells `yes`, `no`, `on` and `off`.
pub fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let is_off = |word: &str| ["no", "off"].iter().any(|off| word.eq_ignore_ascii_case(off));
    Ok(is_truthy(&value) && !value.as_str().is_some_and(is_off))
}

/// A list, which may be written as its only item.
pub fn one_or_many<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    let list = match Value::deserialize(deserializer)? {
        list @ Value::Array(_) => list,
        only => Value::Array(Vec::from_iter(Some(only).filter(is_truthy))),
    };
    json::convert(&list).map_err(|(_, cause)| serde::de::Error::custom(cause))
}

/// The list that `keys` lead to; empty where one of them is absent.
pub fn list_at<T: DeserializeOwned>(mut value: &Value, keys: &[&str]) -> Result<Vec<T>, String> {
    let mut pointer = String::new();
    for key in keys {
        // A file that is no mapping at all counts as empty.
        if is_truthy(value) && !value.is_object() && !pointer.is_empty() {
            return Err(format!("{} must be a mapping", json::field_name(&pointer)));
        }
        (value, pointer) = (&value[key], json::child(&pointer, key));
    }
    let named =
        |(below, cause)| format!("{}: {cause}", json::field_name(&format!("{pointer}{below}")));
    json::convert::<Option<_>>(value).map(Option::unwrap_or_default).map_err(named)
}
