//! Settings as items.

use std::collections::BTreeSet;

use serde_json::Value;

use super::model::{Item, Kind};
use super::scripts::OwnCode;
use super::{defaults, digest};
use crate::claude::facts::keys::{self, Shape};
use crate::claude::launch::Launch;
use crate::claude::secrecy::Disclosure;
use crate::claude::{Setup, secrecy};
use crate::diagnostic::Location;
use crate::model::redacted::Redacted;
use crate::model::secrets::{MASK, Writing, may_be_secret};
use crate::model::secrets::{mask_command, mask_url};
use crate::syntax::json::{JsonType, Node};
use crate::system::context::Context;

/// What these hold is listed as items of other kinds.
const LISTED_APART: [&str; 5] =
    ["hooks", "enabledPlugins", "permissions.allow", "permissions.ask", "permissions.deny"];

/// Those whose command is compared as a hook's is. The other helpers' scripts hold credentials.
const RUN_SCRIPTS: [(&str, &str); 3] = [
    ("statusLine.command", "statusLine.command"),
    ("fileSuggestion.command", "fileSuggestion.command"),
    ("subagentStatusLine", "subagentStatusLine.command"),
];

/// Each setting that takes effect, with the places where a problem with it may be reported.
pub fn all(setup: &Setup<'_>) -> Vec<(Item, Vec<Location>)> {
    let mut paths = BTreeSet::new();
    for member in setup.files().filter_map(|file| file.loaded()).flat_map(Node::members) {
        let key = member.key();
        // A key that looks like a token may be a value that was pasted in the wrong place.
        if key == "env" || keys::SECTIONS.contains(&key) {
            let inner = member.members().map(Node::key).filter(|inner| secrecy::is_a_name(inner));
            paths.extend(inner.map(|inner| format!("{key}.{inner}")));
        } else if !key.starts_with('$') && !key.contains('.') && secrecy::is_a_name(key) {
            paths.insert(key.to_owned());
        }
    }
    paths.retain(|path| !LISTED_APART.contains(&path.as_str()));
    paths.iter().filter_map(|path| setting(setup, path)).collect()
}

fn setting(setup: &Setup<'_>, path: &str) -> Option<(Item, Vec<Location>)> {
    let mut values: Vec<_> = setup.values(path).map(|(_, value)| value).collect();
    let strongest = *values.first()?;
    // Lists and objects add up across layers.
    let is_scalar = !strongest.is(JsonType::List) && !strongest.is(JsonType::Object);
    values.truncate(if is_scalar { 1 } else { values.len() });
    let active = !values.iter().all(|value| defaults::is_default(path, *value));
    values.retain(|value| is_scalar || !active || !defaults::is_default(path, *value));
    let command = RUN_SCRIPTS.iter().find(|(key, _)| *key == path);
    let masker = Masker {
        context: setup.context(),
        path,
        is_known: keys::demands(path).is_some(),
        has_own_code: command.is_some(),
    };
    let masked = |value: &Node<'_>| match path.starts_with("env.") {
        true => masker.named(value.key(), *value),
        false if path == "permissions.defaultMode" && value.as_str() == Some("manual") => {
            Value::from("default").to_string()
        }
        false => masker.value(*value, value.key()).to_string(),
    };
    let launch = command.and_then(|(_, command)| Launch::of_line(setup.setting(command)?));
    let code =
        launch.map(|launch| OwnCode::of(setup, &launch, None).essence(&setup.context().files));
    let digest = digest::of(&values.iter().map(masked).chain(code).collect::<String>());
    let text = match strongest.as_str() {
        _ if path.starts_with("env.") || !is_scalar => None,
        Some(text) => value_with_digest(path, &digest)
            .map(String::from)
            .or_else(|| shown(strongest.key(), text)),
        None => Some(strongest.raw().to_owned()).filter(|_| masker.is_known),
    };
    let places = vec![strongest.span().location(), strongest.key_span().location()];
    Some((Item { text, active, ..Item::new(Kind::Setting, path, digest) }, places))
}

/// Where a setting has only a few possible values, the one that has this digest.
pub fn value_with_digest(path: &str, wanted: &str) -> Option<&'static str> {
    let is_it = |json: &str| digest::of(json) == wanted;
    match keys::demands(path)?.0 {
        Shape::Boolean => ["true", "false"].into_iter().find(|truth| is_it(truth)),
        Shape::OneOf(words) => words.iter().copied().find(|word| is_it(&format!("\"{word}\""))),
        _ => None,
    }
}

fn shown(key: &str, text: &str) -> Option<String> {
    match Disclosure::of(key, text) {
        Disclosure::Plain => Some(Redacted::from(text).into()),
        Disclosure::Command => Some(mask_command(text)),
        Disclosure::Url => Some(mask_url(text)),
        Disclosure::Hidden => None,
    }
}

struct Masker<'a> {
    context: &'a Context,
    path: &'a str,
    /// The setting is one of Claude Code's. Any other may be a misspelt `env`.
    is_known: bool,
    has_own_code: bool,
}

impl Masker<'_> {
    /// The value without its secrets, and in one order.
    fn value(&self, node: Node<'_>, key: &str) -> Value {
        let is_hidden = secrecy::hides_all_below(key);
        let child = |child: Node<'_>, key: &str| match is_hidden {
            true if !self.is_known || key == "headers" => Value::Null,
            true if child.children().next().is_none() => self.named(key, child).into(),
            _ => self.value(child, key),
        };
        match node.json_type() {
            JsonType::Object => {
                let mut members: Vec<_> = node.members().collect();
                members.retain(|member| !defaults::adds_nothing(self.path, *member));
                members.sort_by_key(|member| member.key());
                let named =
                    |member: Node<'_>| (self.text(member.key()), child(member, member.key()));
                members.into_iter().map(named).collect()
            }
            JsonType::List => {
                let items = node.items().map(|item| child(item, key).to_string());
                items.collect::<BTreeSet<_>>().into_iter().collect()
            }
            JsonType::Text => {
                let text = digest::portable(self.context, node.as_str().unwrap_or_default());
                match Disclosure::of(key, &text) {
                    Disclosure::Hidden if !self.is_known => MASK.into(),
                    // Its script and its arguments are compared as a hook's are.
                    Disclosure::Command if self.has_own_code => {
                        mask_command(&text).replace(MASK, "").trim().replace('"', "").into()
                    }
                    _ => self.text(&text).replace('"', "").into(),
                }
            }
            JsonType::Number if self.is_known => node.as_f64().into(),
            JsonType::Number => MASK.into(),
            JsonType::Boolean | JsonType::Null => node.to_value(),
        }
    }

    fn text(&self, text: &str) -> String {
        digest::comparable(self.context, text, Writing::Setting)
    }

    /// A variable or an option, whose name may say that it is a secret. Any name can hold one.
    fn named(&self, name: &str, value: Node<'_>) -> String {
        let text = value.as_str().unwrap_or(value.raw());
        if may_be_secret(name, text) { MASK.to_owned() } else { self.text(text) }
    }
}
