//! Keys that are misspelt, misplaced or repeated.

use serde_json::Value;

use super::{DUPLICATE_KEY, UNKNOWN_EVENT, UNKNOWN_KEY};
use crate::claude::facts::VERSION;
use crate::claude::facts::mistakes::MISTAKEN_SETTINGS;
use crate::claude::facts::mistakes::RETIRED_SETTINGS;
use crate::claude::facts::mistakes::SAFE_TO_CORRECT;
use crate::claude::facts::{events, keys};
use crate::diagnostic::{Diagnostic, Fix, Impact, Op, Safety};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::model::spelling::near_miss;
use crate::rules::flaws::hook_impact;
use crate::syntax::json::{self, JsonFile, JsonType, Node, Repeat};

/// Keys under which a protection stands.
const PROTECTIONS: [&str; 7] =
    ["denyRead", "denyWrite", "deniedDomains", "deny", "ask", "PreToolUse", "UserPromptSubmit"];

fn protects(value: Node<'_>) -> bool {
    let holds = |member: Node<'_>| {
        PROTECTIONS.contains(&member.key()) && member.children().next().is_some()
    };
    holds(value) || value.members().any(holds)
}

fn shown(key: &str) -> Redacted {
    Redacted::shortened(key, 60)
}

/// JSON has no comments, so people write keys such as `//` and `_hooks` on purpose.
fn is_comment(key: &str) -> bool {
    !key.starts_with(char::is_alphanumeric) || key.eq_ignore_ascii_case("comment")
}

pub fn repeated(repeat: &Repeat<'_>) -> Diagnostic {
    let (key, earlier) = (repeat.later.key(), repeat.earlier.key_span());
    let impact = if protects(repeat.earlier) { Impact::Unprotected } else { Impact::NotLoaded };
    DUPLICATE_KEY
        .at(&repeat.later.key_span(), redacted!("`{}` is repeated", shown(key)))
        .so(impact, redacted!("its value on line {} does not apply", earlier.line()))
        .see_also(&earlier, "this one is ignored")
        .note_if(repeat.has_same_value() || is_comment(key))
        .quiet_if(is_comment(key))
}

pub fn unknown(file: &JsonFile) -> Vec<Diagnostic> {
    let members = keys::members(file.root());
    members.filter_map(|(section, it)| unknown_key(file, section, it)).collect()
}

/// The one setting called `key` near `section`: under `permissions`, or anywhere in the sandbox.
fn elsewhere(section: Option<&str>, key: &str) -> Option<String> {
    let sections: &[&str] = match section {
        None => &["permissions"],
        // `filesystem.disabled` is no opposite of `enabled`.
        Some(it) if it.starts_with("sandbox") && key != "disabled" => {
            &["sandbox", "sandbox.filesystem", "sandbox.network"]
        }
        Some(_) => &[],
    };
    let mut paths =
        sections.iter().map(|it| format!("{it}.{key}")).filter(|it| keys::demands(it).is_some());
    paths.next().filter(|_| paths.next().is_none())
}

/// A key that is invented for a protection reads as one, so it is worth a note.
fn invented(section: Option<&str>, member: Node<'_>) -> Option<Diagnostic> {
    let section = section.filter(|it| it.starts_with("sandbox") || *it == "autoMode")?;
    let name = shown(&format!("{section}.{}", member.key()));
    let diagnostic = UNKNOWN_KEY
        .at(&member.key_span(), redacted!("`{name}` is not a setting of Claude Code {VERSION}"));
    Some(diagnostic.so(Impact::Advice, "it is ignored").one_of(
        "invented",
        name,
        "keys are not settings, and are ignored",
    ))
}

fn unknown_key(file: &JsonFile, section: Option<&str>, member: Node<'_>) -> Option<Diagnostic> {
    let (root, key) = (file.root(), member.key());
    let prefix = section.map(|section| format!("{section}.")).unwrap_or_default();
    let path = format!("{prefix}{key}");
    let is_event = section.is_none() && events::named(key).is_some_and(|event| !event.is_strict);
    if is_comment(key)
        || RETIRED_SETTINGS.contains(&&*path)
        || keys::demands(&path).is_some() && !key.contains('.')
    {
        return None;
    }
    let neighbours = || {
        keys::all()
            .filter_map(|known| known.strip_prefix(&prefix))
            .filter(|name| !name.contains('.'))
    };

    let (meant, is_slip) = match MISTAKEN_SETTINGS.iter().find(|(mistake, _)| *mistake == path) {
        Some((_, meant)) => ((*meant).to_owned(), false),
        None if is_event => (format!("hooks.{key}"), false),
        None if keys::demands(&path).is_some() => (path.clone(), false),
        None => match (elsewhere(section, key), near_miss(key, neighbours())) {
            (Some(meant), _) => (meant, false),
            (_, Some(name)) => (format!("{prefix}{name}"), true),
            (None, None) => return invented(section, member),
        },
    };
    let is_empty = member.children().next().is_none()
        && (member.is(JsonType::List) || member.is(JsonType::Object));
    let (holder, name) = meant.rsplit_once('.').unwrap_or(("the top level", &meant));
    let is_guard = PROTECTIONS.contains(&name) || protects(member);
    let diagnostic = UNKNOWN_KEY
        .at(
            &member.key_span(),
            redacted!(
                "`{}` is not a setting{}",
                shown(&path),
                if name == key { " at this level" } else { "" }
            ),
        )
        .so(if is_guard { Impact::Unprotected } else { Impact::NotLoaded }, "it is ignored")
        // Beside the right key it may be a leftover, or be there for another tool.
        .note_if(
            is_empty
                || root
                    .at(&meant)
                    .is_some_and(|right| !is_guard || right.to_value() == member.to_value()),
        )
        .quiet_if(is_empty);
    let letters = |key: &str| key.replace(['_', '-'], "").to_lowercase();
    let is_guess = is_slip && !SAFE_TO_CORRECT.contains(&&*meant) && letters(key) != letters(name);
    let safety = Safety::unless(is_guess || keys::is_far_reaching(&meant, Some(member)));
    let fits = keys::demands(&meant)
        .is_none_or(|(shape, _)| shape.admits(member) || shape.meant_by(member).is_some());
    let diagnostic =
        diagnostic.with_fix(moved(file, section, key, &meant).map(|op| Fix::new(safety, op)));
    Some(match is_slip {
        true if root.at(&meant).is_some() => {
            diagnostic.help(redacted!("move its content into `{name}`"))
        }
        true if !fits => diagnostic
            .with_fix(None)
            .help(redacted!("`{name}` is spelt much like it, but takes another kind of value")),
        true => diagnostic.instead(Some(format!("\"{name}\"")), safety),
        false if meant.contains('.') => {
            diagnostic.help(redacted!("write it as `{name}` inside `{holder}`"))
        }
        false => diagnostic.help(redacted!("move it to {holder}")),
    })
}

/// Moves a key's value to the path `meant`. A list joins the one that is there already.
fn moved(file: &JsonFile, section: Option<&str>, key: &str, meant: &str) -> Option<Op> {
    let mut settings = file.value().clone();
    let holder = match section {
        Some(section) => section.split('.').try_fold(&mut settings, |it, key| it.get_mut(key))?,
        None => &mut settings,
    };
    let value = holder.as_object_mut()?.shift_remove(key)?;
    let mut place = &mut settings;
    for name in meant.split('.') {
        if place.is_null() {
            *place = Value::Object(Default::default());
        }
        place = place.as_object_mut()?.entry(name).or_insert(Value::Null);
    }
    match (place, value) {
        (place @ Value::Null, value) => *place = value,
        (Value::Array(items), Value::Array(mut more)) => {
            more.retain(|item| !items.contains(item));
            items.append(&mut more);
        }
        _ => return None,
    }
    Some(Op::Edit(
        file.source.span(0..file.source.text.len()),
        json::rewritten(file, &settings, None),
    ))
}

/// A second key of the same name would hide the first, so the hooks then join those.
fn renamed_event(file: &JsonFile, event: Node<'_>, meant: &str) -> Option<Fix> {
    let path = format!("hooks.{meant}");
    match file.root().at(&path) {
        Some(_) => moved(file, Some("hooks"), event.key(), &path).map(Fix::safe),
        None => Some(Fix::safe(Op::Edit(event.key_span(), format!("\"{meant}\"")))),
    }
}

pub fn unknown_events(file: &JsonFile) -> Vec<Diagnostic> {
    let is_unknown =
        |event: &Node<'_>| events::named(event.key()).is_none() && !is_comment(event.key());
    let unknown = |event: Node<'_>| {
        let meant = near_miss(event.key(), events::names()).and_then(events::named);
        let diagnostic = UNKNOWN_EVENT
            .at(&event.key_span(), redacted!("`{}` is not a known event", shown(event.key())));
        match meant {
            Some(meant) => (diagnostic.so(hook_impact(meant.can_block), "its hooks never run"))
                .instead(Some(format!("\"{}\"", meant.name)), Safety::Safe)
                .with_fix(renamed_event(file, event, meant.name))
                .note_if(event.children().next().is_none()),
            None => {
                diagnostic.so(Impact::Advice, "its hooks run only on a Claude Code that knows it")
            }
        }
    };
    file.root()
        .get("hooks")
        .into_iter()
        .flat_map(Node::members)
        .filter(is_unknown)
        .map(unknown)
        .collect()
}
