//! What is shown of a value. A string is hidden unless its key is known to hold no secret, so that a
//! misspelt `env` gives nothing away either.

use serde_json::Value;

use super::command::{ScriptFinder, shown_command};
use crate::claude::facts::HELPERS;
use crate::claude::facts::keys::{self, Shape};
use crate::model::redacted::Redacted;
use crate::model::secrets::{MASK, mask_url};

/// Nothing below these is shown but the names of keys.
const HIDDEN_BELOW: [&str; 4] = ["env", "headers", "args", "pluginConfigs"];

/// Rules, matchers and names, wherever they stand.
#[rustfmt::skip]
const PLAIN: [&str; 32] = [
    "allow", "ask", "deny", "disallowedTools", "allowedTools", "matcher", "if", "type", "event",
    "shell", "onFailure", "advisorModel", "fallbackModel", "minimumVersion", "timeZone", "defaultMode", "model", "outputStyle", "agent",
    "language", "theme", "name", "agents", "skills", "commands", "enabledMcpjsonServers",
    "claudeMdExcludes", "allowRead", "allowWrite", "denyRead", "denyWrite", "additionalDirectories",
];

pub fn hides_all_below(key: &str) -> bool {
    HIDDEN_BELOW.iter().any(|hidden| hidden.eq_ignore_ascii_case(key))
}

/// Long names of settings and variables look like tokens, but have no mixed-in digits or no small letters.
pub fn is_a_name(key: &str) -> bool {
    let is_wordy = key.chars().all(|c| c.is_ascii_alphabetic())
        || key.contains('_') && !key.contains(char::is_lowercase);
    is_wordy || Redacted::from(key).as_str() == key
}

/// How much of a string may be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disclosure {
    /// All but token-shaped text.
    Plain,
    /// No argument.
    Command,
    /// The scheme and the host.
    Url,
    Hidden,
}

impl Disclosure {
    /// For the `text` at `key`.
    pub fn of(key: &str, text: &str) -> Self {
        // Text where a number or a switch belongs could be anything.
        let is_a_value =
            matches!(text, "true" | "false") || text.len() < 10 && text.parse::<f64>().is_ok();
        let is_scalar = match keys::demands(key).map(|(shape, _)| shape) {
            Some(Shape::Boolean | Shape::Number | Shape::Whole | Shape::Positive) => is_a_value,
            Some(Shape::OneOf(_)) => true,
            _ => is_a_value && matches!(key, "timeout" | "async"),
        };
        let is_helper = key.ends_with("Helper") || HELPERS.iter().any(|(helper, _)| *helper == key);
        if text.is_empty() {
            Self::Plain
        } else if is_helper || matches!(key, "command" | "statusLine") {
            Self::Command
        } else if key == "url" || key.ends_with("Url") || key == "$schema" {
            Self::Url
        } else if PLAIN.contains(&key) || is_scalar {
            Self::Plain
        } else {
            Self::Hidden
        }
    }
}

/// The `text` that stands at the path of `keys`, as it may be shown.
pub fn shown_text(keys: &[&str], text: &str, scripts: Option<&ScriptFinder>) -> Redacted {
    if keys.iter().any(|key| hides_all_below(key)) {
        return Redacted::hidden();
    }
    let is_one_of = matches!(keys::demands(&keys.join(".")), Some((Shape::OneOf(_), _)));
    match Disclosure::of(keys.last().unwrap_or(&""), text) {
        Disclosure::Plain => text.into(),
        Disclosure::Command => shown_command(text, scripts),
        Disclosure::Url => mask_url(text).into(),
        Disclosure::Hidden if is_one_of => text.into(),
        Disclosure::Hidden => Redacted::hidden(),
    }
}

/// The same for a value of any type. Nothing is shown of what a list or an object holds.
pub fn shown_value(keys: &[&str], value: &Value, scripts: Option<&ScriptFinder>) -> Value {
    let is_shown = match value {
        Value::String(text) => return shown_text(keys, text, scripts).as_str().into(),
        Value::Array(items) => items.is_empty(),
        Value::Object(_) => false,
        _ if keys.iter().any(|key| hides_all_below(key)) => false,
        Value::Number(_) => {
            keys.last() == Some(&"timeout") || keys::demands(&keys.join(".")).is_some()
        }
        Value::Bool(_) | Value::Null => true,
    };
    if is_shown { value.clone() } else { MASK.into() }
}
