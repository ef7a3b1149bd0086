//! Permission rules, and how Claude Code decides a tool call with them.

pub mod any_code;
mod bash;
pub mod call;
pub mod command;
pub mod decide;
mod form;
mod here_document;
pub mod line;
mod narrowest;
mod operands;
pub mod paths;
pub mod pattern;
pub mod policy;
mod programs;
pub mod samples;
pub mod suggest;

use self::pattern::{MalformedRule, Pattern};
use super::origin::LayerKind;
pub use crate::model::permission::Behavior;
use crate::syntax::json::Node;
use crate::syntax::source::Span;

const LISTS: [(&str, Behavior); 3] = [
    ("permissions.deny", Behavior::Deny),
    ("permissions.ask", Behavior::Ask),
    ("permissions.allow", Behavior::Allow),
];

#[derive(Clone, Debug)]
pub struct PermissionRule {
    pub behavior: Behavior,
    /// Empty where the entry is not a string.
    pub text: String,
    pub layer: LayerKind,
    pub span: Span,
    /// `Err` for one that Claude Code skips.
    pub pattern: Result<Pattern, MalformedRule>,
}

impl PermissionRule {
    pub fn all_in(layer: LayerKind, settings: Node<'_>) -> Vec<Self> {
        let of_list = |(key, behavior)| {
            settings.at(key).into_iter().flat_map(Node::items).map(move |entry| Self {
                behavior,
                text: entry.as_str().unwrap_or_default().to_owned(),
                layer,
                span: entry.span(),
                pattern: entry
                    .as_str()
                    .ok_or(MalformedRule::NotText)
                    .and_then(|text| Pattern::of_rule(text, behavior)),
            })
        };
        LISTS.into_iter().flat_map(of_list).collect()
    }

    /// The same rule in other words.
    pub fn respelt(&self, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            pattern: Pattern::of_rule(text, self.behavior),
            ..self.clone()
        }
    }

    /// What stands in its parentheses, if it is a rule for `tool`.
    pub fn specifier_for(&self, tool: &str) -> Option<&str> {
        self.pattern.as_ref().ok().filter(|pattern| pattern.tool == tool)?.specifier.as_deref()
    }

    /// Whether it is about every call of `tool`.
    pub fn covers_whole(&self, tool: &str) -> bool {
        self.pattern
            .as_ref()
            .is_ok_and(|pattern| pattern.specifier.is_none() && pattern.names(tool))
    }
}

/// A managed file grants nothing (no allow rule, folder or mode) when every one of its deny rules,
/// or of its ask rules, is malformed.
pub fn are_grants_void(rules: &[PermissionRule]) -> bool {
    [Behavior::Deny, Behavior::Ask].into_iter().any(|behavior| {
        let mut list = rules
            .iter()
            .filter(|rule| rule.layer == LayerKind::Managed && rule.behavior == behavior)
            .peekable();
        list.peek().is_some() && list.all(|rule| rule.pattern.is_err())
    })
}
