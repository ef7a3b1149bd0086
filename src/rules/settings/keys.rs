//! Keys that are misspelt, misplaced or repeated.

use super::{DUPLICATE_KEY, UNKNOWN_EVENT, UNKNOWN_KEY, hook_impact};
use crate::claude::facts::{events, keys};
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::text::{mask_secrets, near_miss, shortened};
use crate::system::json::{JsonType, Node, Repeat};

/// Names from flags, other tools and older versions, and the key that does their work.
const MISTAKES: [(&str, &str); 12] = [
    ("allowedTools", "permissions.allow"),
    ("disallowedTools", "permissions.deny"),
    ("deniedTools", "permissions.deny"),
    ("permissionMode", "permissions.defaultMode"),
    ("permissions.allowed", "permissions.allow"),
    ("permissions.allowedTools", "permissions.allow"),
    ("permissions.denied", "permissions.deny"),
    ("permissions.block", "permissions.deny"),
    ("permissions.disallow", "permissions.deny"),
    ("permissions.disallowedTools", "permissions.deny"),
    ("permissions.mode", "permissions.defaultMode"),
    ("permissions.hooks", "hooks"),
];

/// Keys under which a protection stands.
const PROTECTIONS: [&str; 4] = ["deny", "ask", "PreToolUse", "UserPromptSubmit"];

fn protects(value: Node<'_>) -> bool {
    let holds = |member: Node<'_>| {
        PROTECTIONS.contains(&member.key()) && member.children().next().is_some()
    };
    holds(value) || value.members().any(holds)
}

fn shown(key: &str) -> String {
    shortened(&mask_secrets(key), 60)
}

/// JSON has no comments, so people write keys such as `//` and `_hooks` on purpose.
fn is_comment(key: &str) -> bool {
    !key.starts_with(char::is_alphanumeric) || key.eq_ignore_ascii_case("comment")
}

pub fn repeated(repeat: &Repeat<'_>) -> Diagnostic {
    let (key, earlier) = (repeat.later.key(), repeat.earlier.key_span());
    let impact = if protects(repeat.earlier) { Impact::Unprotected } else { Impact::NotLoaded };
    DUPLICATE_KEY
        .at(&repeat.later.key_span(), format!("`{}` is repeated", shown(key)))
        .so(impact, format!("its value on line {} does not apply", earlier.line()))
        .see_also(&earlier, "this one is ignored")
        .note_if(repeat.has_same_value() || is_comment(key))
        .quiet_if(is_comment(key))
}

pub fn unknown(root: Node<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for member in root.members() {
        found.extend(unknown_key(root, None, member));
        if keys::SECTIONS.contains(&member.key()) {
            found.extend(
                member.members().filter_map(|inner| unknown_key(root, Some(member.key()), inner)),
            );
        }
    }
    found
}

fn unknown_key(root: Node<'_>, section: Option<&str>, member: Node<'_>) -> Option<Diagnostic> {
    let key = member.key();
    let prefix = section.map(|section| format!("{section}.")).unwrap_or_default();
    let path = format!("{prefix}{key}");
    let is_event = section.is_none() && events::named(key).is_some_and(|event| !event.is_strict);
    if is_comment(key) || keys::demands(&path).is_some() && !key.contains('.') {
        return None;
    }
    let neighbours = || {
        keys::all()
            .filter_map(|known| known.strip_prefix(&prefix))
            .filter(|name| !name.contains('.'))
    };
    let in_permissions = format!("permissions.{key}");
    let (meant, is_slip) = match MISTAKES.iter().find(|(mistake, _)| *mistake == path) {
        Some((_, meant)) => ((*meant).to_owned(), false),
        None if is_event => (format!("hooks.{key}"), false),
        None if keys::demands(&path).is_some() => (path.clone(), false),
        None if section.is_none() && keys::demands(&in_permissions).is_some() => {
            (in_permissions, false)
        }
        None => (format!("{prefix}{}", near_miss(key, neighbours())?), true),
    };
    let is_empty = member.children().next().is_none()
        && (member.is(JsonType::List) || member.is(JsonType::Object));
    let (holder, name) = meant.rsplit_once('.').unwrap_or(("the top level", &meant));
    let is_guard = PROTECTIONS.contains(&name) || protects(member);
    let diagnostic = UNKNOWN_KEY
        .at(
            &member.key_span(),
            format!(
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
    Some(match is_slip {
        true => diagnostic.instead(Some(format!("\"{name}\""))),
        false if meant.contains('.') => {
            diagnostic.help(format!("write it as `{name}` inside `{holder}`"))
        }
        false => diagnostic.help(format!("move it to {holder}")),
    })
}

pub fn unknown_events(hooks: Node<'_>) -> Vec<Diagnostic> {
    let is_unknown =
        |event: &Node<'_>| events::named(event.key()).is_none() && !is_comment(event.key());
    let unknown = |event: Node<'_>| {
        let meant = near_miss(event.key(), events::names()).and_then(events::named);
        let diagnostic = UNKNOWN_EVENT
            .at(&event.key_span(), format!("`{}` is not a known event", shown(event.key())));
        match meant {
            Some(meant) => (diagnostic.so(hook_impact(meant.can_block), "its hooks never run"))
                .instead(Some(format!("\"{}\"", meant.name)))
                .note_if(event.children().next().is_none()),
            None => {
                diagnostic.so(Impact::Advice, "its hooks run only on a Claude Code that knows it")
            }
        }
    };
    hooks.members().filter(is_unknown).map(unknown).collect()
}
