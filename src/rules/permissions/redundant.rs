//! Allow rules that can go without any call being decided otherwise.

use std::collections::HashMap;

use super::coverage::Coverage;
use super::{REDUNDANT, removal, shown};
use crate::claude::facts::commands::{KEYWORDS, lists};
use crate::claude::facts::tools::MCP_PREFIX;
use crate::claude::permissions::call::Call;
use crate::claude::permissions::decide::decide;
use crate::claude::permissions::pattern::matches_domain;
use crate::claude::permissions::policy::{PermissionMode, Policy, Ruling};
use crate::claude::permissions::{Behavior, PermissionRule, command, samples};
use crate::claude::{LayerKind, Setup};
use crate::diagnostic::Diagnostic;
use crate::model::redacted::redacted;
use crate::syntax::shell;

pub fn find(
    setup: &Setup<'_>,
    rules: &[&PermissionRule],
    coverage: &Coverage<'_>,
) -> Vec<Diagnostic> {
    let empty = std::cell::LazyCell::new(|| Policy::trusted(setup, Some(PermissionMode::Default)));
    let covers = |wide: &PermissionRule, narrow: &PermissionRule| {
        holds_wherever(wide, narrow)
            && (wide.text == narrow.text
                || matches_all_of(wide, narrow) && allows_as_much(&empty, wide, narrow))
            && (narrow.is_dropped_in_auto_mode() || !wide.is_dropped_in_auto_mode())
    };
    let mut first_of_text = HashMap::new();
    let mut found = Vec::new();
    for &rule in
        rules.iter().filter(|it| it.behavior == Behavior::Allow && it.layer != LayerKind::Managed)
    {
        // Of two that cover each other, the earlier stays.
        let is_wider = |other: &&PermissionRule| {
            other.behavior == Behavior::Allow
                && !std::ptr::eq(*other, rule)
                && covers(other, rule)
                && (other.span.range.start < rule.span.range.start || !covers(rule, other))
        };
        let first = *first_of_text.entry((rule.span.path(), &rule.text)).or_insert(rule);
        let name = shown(&rule.text);
        let diagnostic = if !std::ptr::eq(first, rule) {
            REDUNDANT.at(&rule.span, redacted!("allow rule {name} is repeated"))
        } else if is_fragment(rule) {
            REDUNDANT.at(
                &rule.span,
                redacted!("allow rule {name} is a piece of a command, and matches none"),
            )
        } else if let Some(wider) = coverage.about_the_same(rule).find(is_wider) {
            let message = redacted!("allow rule {name} is covered by {}", shown(&wider.text));
            REDUNDANT.at(&rule.span, message).see_also(&wider.span, "the wider one")
        } else {
            continue;
        };
        let diagnostic = diagnostic.with_fix(removal(rule));
        found.push(diagnostic.one_of(rule.span.path().display(), name, "allow rules add nothing"));
    }
    found
}

/// A project's file goes to the team, and the user's to other machines. The local one stays here.
fn holds_wherever(wide: &PermissionRule, narrow: &PermissionRule) -> bool {
    wide.span.path() == narrow.span.path()
        || (wide.layer, narrow.layer) == (LayerKind::User, LayerKind::Local)
}

/// A bare `Bash`, `Read` or `WebFetch` covers nothing: the narrow rules have effects of their own.
fn matches_all_of(wide: &PermissionRule, narrow: &PermissionRule) -> bool {
    let (Ok(outer), Ok(inner)) = (&wide.pattern, &narrow.pattern) else { return false };
    match (&*inner.tool, outer.specifier.as_deref(), inner.specifier.as_deref()) {
        (tool, None, None) if tool.starts_with(MCP_PREFIX) => match tool.matches("__").count() {
            1 => outer.tool == format!("{tool}__*"),
            _ => outer.names(tool),
        },
        (tool, ..) if tool != outer.tool => false,
        ("Bash", Some(outer), Some(inner)) => {
            samples::commands_at_edges(inner).iter().all(|it| command::matches(outer, it))
        }
        ("WebFetch", Some(outer), Some(inner)) => {
            matches_domain(outer, inner.trim_start_matches("domain:")) && !inner.contains('*')
        }
        ("Read" | "Edit", Some(outer), Some(inner)) => {
            let has_one_start =
                wide.layer == narrow.layer || outer.starts_with("//") || !outer.starts_with('/');
            let folder = outer
                .strip_suffix("**")
                .filter(|it| it.ends_with('/') && it.len() > 2 && !it.contains(['*', '?', '[']));
            has_one_start
                && folder
                    .is_some_and(|folder| inner.starts_with(folder) && inner.len() > folder.len())
        }
        _ => false,
    }
}

/// An exact rule allows some lines that no wildcard does, such as one with `$( )` or `&&`.
fn allows_as_much<'a>(
    policy: &Policy<'a>,
    wide: &'a PermissionRule,
    narrow: &PermissionRule,
) -> bool {
    let Some(specifier) = narrow.specifier_for("Bash") else { return true };
    let is_allowed =
        |call: Call| decide(&policy.with_rules(vec![wide]), &call).ruling == Ruling::Allow;
    !command::is_exact(specifier)
        || !specifier.contains(['&', ';', '|', '\n'])
            && Call::parse(&policy.anchors, &format!("Bash({specifier})")).is_ok_and(is_allowed)
}

/// Older versions of Claude Code cut loops at each `;`, and saved the pieces.
fn is_fragment(rule: &PermissionRule) -> bool {
    let without_arguments =
        |it| str::strip_suffix(it, ":*").or(it.strip_suffix(" *")).unwrap_or(it);
    let Some(text) = rule.specifier_for("Bash").map(without_arguments) else {
        return false;
    };
    let first = text.split(' ').next().unwrap_or_default();
    let opens = lists("for while until if", first);
    lists(KEYWORDS, first) && !(opens && shell::parse(text).is_whole())
        || first.starts_with("__NEW_LINE_")
}
