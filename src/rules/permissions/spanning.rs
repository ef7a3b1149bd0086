//! Deny and ask rules for a pipe, which Claude Code passes over when each side is allowed.

use super::{NEVER_MATCHES, shown};
use crate::claude::Setup;
use crate::claude::permissions::call::Call;
use crate::claude::permissions::decide::decide;
use crate::claude::permissions::policy::{PermissionMode, Policy, Ruling};
use crate::claude::permissions::{Behavior, PermissionRule, command};
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::redacted::redacted;

pub fn passed_over(setup: &Setup<'_>, rules: &[&PermissionRule]) -> Vec<Diagnostic> {
    let policy = std::cell::LazyCell::new(|| Policy::new(setup, Some(PermissionMode::Default)));
    let check = |rule: &&PermissionRule| {
        let specifier = rule.specifier_for("Bash").filter(|_| rule.behavior != Behavior::Allow)?;
        let (first, rest) = specifier.split_once('|').filter(|_| specifier.contains('*'))?;
        // A side that is only a wildcard stands for programs of which some are not allowed.
        if [first, rest].iter().any(|side| side.trim_start().starts_with(['*', '|'])) {
            return None;
        }
        let sample = specifier.replace(":*", " *").replace(" *", " x").replace('*', "");
        let call = Call::parse(&policy.anchors, &format!("Bash({sample})")).ok()?;
        let decision = decide(&policy, &call);
        let allowing = decision.rule.filter(|_| decision.ruling == Ruling::Allow)?;
        let is_meant = command::matches(specifier, &sample);
        let message = redacted!(
            "{} rule {}: each side of its pipe is allowed",
            rule.behavior,
            shown(&rule.text)
        );
        let diagnostic =
            NEVER_MATCHES.at(&rule.span, message).see_also(&allowing.span, "allowed here");
        is_meant.then(|| {
            diagnostic
                .so(Impact::Unprotected, "the command runs")
                .help("narrow one of the allow rules")
        })
    };
    rules.iter().filter_map(check).collect()
}
