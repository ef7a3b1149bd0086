//! The allow rules that would end a prompt.

use super::call::Call;
use super::decide::by_rules;
use super::pattern::Pattern;
use super::policy::{Policy, Ruling};
use super::{Behavior, PermissionRule};
use crate::claude::LayerKind;
use crate::model::redacted::Redacted;
use crate::syntax::source::SourceFile;

/// A line that needs more is better split.
const MOST_RULES: usize = 12;

/// Each is added in turn until the call is allowed. Empty if that never happens, or if it takes a
/// rule that runs any code or holds a secret.
pub fn rules_for(policy: &Policy<'_>, call: &Call) -> Vec<String> {
    let mut added: Vec<PermissionRule> = Vec::new();
    while added.len() <= MOST_RULES {
        let trial = policy.with_rules(policy.all_rules().iter().copied().chain(&added).collect());
        let decision = by_rules(&trial, call);
        if decision.ruling == Ruling::Allow {
            return added.into_iter().map(|rule| rule.text).collect();
        }
        let Some(rule) = decision.wanted.map(allowing) else { break };
        let is_dropped = policy.is_reviewed && rule.is_dropped_in_auto_mode();
        let is_vain = added.iter().any(|earlier| earlier.text == rule.text);
        if is_vain
            || is_dropped
            || rule.runs_any_code()
            || Redacted::from(&rule.text).as_str() != rule.text
        {
            break;
        }
        added.push(rule);
    }
    Vec::new()
}

pub fn allowing(text: String) -> PermissionRule {
    PermissionRule {
        behavior: Behavior::Allow,
        pattern: Pattern::of_rule(&text, Behavior::Allow),
        text,
        layer: LayerKind::Local,
        span: SourceFile::new("".as_ref(), String::new(), None).span(0..0),
    }
}
