//! Permission rules as items.

use super::digest;
use super::model::{Item, Kind};
use crate::claude::permissions::pattern::Pattern;
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::claude::secrecy::writing_in;
use crate::model::redacted::Redacted;
use crate::model::secrets::without_secrets;
use crate::system::context::Context;

pub fn item(context: &Context, rule: &PermissionRule) -> Item {
    let text = if rule.pattern.is_ok() { spelling(&rule.text) } else { rule.text.clone() };
    let digest =
        digest::of(&without_secrets(&digest::portable(context, &text), writing_in(rule.behavior)));
    Item {
        text: Some(Redacted::from(&rule.text).into()),
        protects: rule.behavior == Behavior::Deny,
        ..Item::new(Kind::Rule, format!("{} {digest}", rule.behavior), digest)
    }
}

/// One spelling for rules that match the same calls.
pub fn spelling(rule: &str) -> String {
    let Ok(Pattern { tool, specifier }) = Pattern::parse(rule) else { return rule.to_owned() };
    let Some(specifier) = specifier else { return tool };
    // Before `:*`, a star and a space at either end stand for themselves.
    let is_plain = |it: &&str| !it.is_empty() && !it.contains(['*', '\\']) && it.trim() == *it;
    let is_relative = |path: &&str| !path.starts_with(['/', '~']);
    match (&*tool, specifier.strip_suffix(":*"), specifier.strip_prefix("./")) {
        ("Bash", Some(prefix), _) if is_plain(&prefix) => format!("Bash({prefix} *)"),
        ("Read" | "Edit", _, Some(path)) if is_relative(&path) => format!("{tool}({path})"),
        _ => format!("{tool}({specifier})"),
    }
}
