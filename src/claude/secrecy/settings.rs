//! Secrets in the values of settings.

use serde_json::Value;

use crate::model::secrets::{Certainty, Writing, find};
use crate::syntax::json::{JsonType, Node};

/// How surely `value`, which stands at the path of `keys`, holds a secret.
pub fn certainty_in(keys: &[&str], value: &Value) -> Option<Certainty> {
    let is_protection = matches!(keys, ["permissions", "deny" | "ask", ..]);
    let is_prose = keys.last().is_some_and(|key| ["prompt", "statusMessage"].contains(key));
    let writing = if is_protection || is_prose { Writing::Code } else { Writing::Setting };
    let in_text = |text: &str| find(text, writing).iter().map(|secret| secret.certainty).max();
    let name = keys.last().unwrap_or(&"");
    match value {
        Value::String(text) if text.contains([' ', '\'']) => {
            in_text(text).max(in_text(&format!("{name}=\"{text}\"")))
        }
        Value::String(text) => in_text(&format!("{name}='{text}'")),
        Value::Number(number) => in_text(&format!("{name}={number}")),
        Value::Array(items) if *name == "args" => {
            // A flag and its value are two items, and only together say what that value is.
            let word = |word: &str| {
                if word.contains(' ') { format!(" '{word}'") } else { format!(" {word}") }
            };
            in_text(&items.iter().filter_map(Value::as_str).map(word).collect::<String>())
        }
        Value::Array(items) => items.iter().filter_map(|item| certainty_in(keys, item)).max(),
        Value::Object(members) => {
            let of_member = |(key, member): (&String, &Value)| match (
                key.as_str(),
                member,
                value["command"].as_str(),
            ) {
                ("args", Value::Array(args), Some(program)) => {
                    let words = [Value::from(program)].into_iter().chain(args.iter().cloned());
                    certainty_in(&[keys, &[key]].concat(), &words.collect())
                }
                _ => certainty_in(&[keys, &[key]].concat(), member),
            };
            members.iter().filter_map(of_member).max()
        }
        Value::Bool(_) | Value::Null => None,
    }
}

/// Whether a value of `env` only turns something on or off, or gives an amount.
pub fn is_switch_or_number(value: &Value) -> bool {
    const LONGEST_AMOUNT: usize = 9;
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_ascii_lowercase);
    ["true", "false", "yes", "no", "on", "off"].contains(&&*text)
        || text.len() <= LONGEST_AMOUNT && text.parse::<f64>().is_ok()
}

/// The values below `root` that certainly hold a secret.
pub fn sure_secrets(root: Node<'_>) -> Vec<Node<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![(root, Vec::new())]);
    while let Some((node, keys)) = pending.pop() {
        if node.children().next().is_none() || keys.last() == Some(&"args") {
            let is_sure = certainty_in(&keys, &node.to_value()) == Some(Certainty::Certain);
            found.extend(is_sure.then_some(node));
            continue;
        }
        for child in node.children().rev() {
            let key = node.is(JsonType::Object).then(|| child.key());
            pending.push((child, keys.iter().copied().chain(key).collect()));
        }
    }
    found
}
