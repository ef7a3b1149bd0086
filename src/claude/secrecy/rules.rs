//! Secrets in permission rules.

use crate::claude::permissions::Behavior;
use crate::model::redacted::Redacted;
use crate::model::secrets::Writing;

/// A deny or ask rule names secrets in order to guard them.
pub fn writing_in(behavior: Behavior) -> Writing {
    if behavior == Behavior::Allow { Writing::Setting } else { Writing::Code }
}

/// All of an allow rule that is ever stored: `Bash(curl …)`.
pub fn program_of_rule(rule: &str) -> Redacted {
    let Some((tool, specifier)) = rule.split_once('(') else { return Redacted::program(rule) };
    let mut words =
        specifier.trim_end_matches(')').split([' ', ':']).filter(|word| !word.is_empty());
    let is_program = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "_-./~".contains(c));
    let program = words.next().filter(|_| tool.eq_ignore_ascii_case("Bash")).filter(is_program);
    match program {
        Some(_) if words.all(|word| word == "*") => rule.into(),
        Some(program) => Redacted::from(tool).and("(").and(program).and(" …)"),
        None => Redacted::program(tool).and("(…)"),
    }
}
