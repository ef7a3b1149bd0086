//! The verdicts that the user or the team has said must stay true.

use std::collections::HashMap;
use std::path::Path;

use toml::Spanned;

use super::permissions::shown;
use crate::claude::Setup;
use crate::claude::permissions::Behavior;
use crate::claude::permissions::call::Call;
use crate::claude::permissions::decide::decide;
use crate::claude::permissions::policy::{Decision, PermissionMode, Policy, Ruling};
use crate::diagnostic::Remedy;
use crate::diagnostic::{Diagnostic, HostSection, Impact, Span};
use crate::model::ci_log::defused_words;
use crate::model::expectation::{Expectation, MOST_EXPECTATIONS};
use crate::model::file_error::FileError;
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::project::Checked;
use crate::syntax::source::SourceFile;

rules! { Permissions;
    UNMET = "expectation-unmet" {
        summary: "A call is not decided as an `[[expect]]` entry says",
        explanation: "The entry is in your config or in the project's `.claude/bob.toml`. A verdict that is not known \
            does not meet it. A note where it holds only because no rule matches, and auto mode would leave the call to a model.",
        fix: "Try the call with `bob why`, and add or narrow a rule. If the change is meant, change the entry.",
        fires: [File(".claude/bob.toml", "[[expect]]\ncall = \"Read(.env)\"\nverdict = \"deny\"\n")],
        sound: [File(".claude/settings.json", r#"{"permissions": {"deny": ["Read(.env)"]}}"#)],
    }
}

/// The `entries` are those of the file at `path`, which holds `text`. They are judged as if the
/// project were trusted, since it will be.
pub fn check(
    setup: &Setup<'_>,
    path: &Path,
    text: &str,
    entries: &[Spanned<Expectation>],
) -> Checked {
    let mut found = Checked::default();
    if entries.is_empty() {
        return found;
    }
    let file = SourceFile::new(path, text.to_owned(), None);
    let mut policies = HashMap::new();
    for (number, entry) in entries.iter().enumerate() {
        let (span, expected) = (file.span(entry.span()), entry.get_ref());
        let policy = &*policies
            .entry(expected.mode)
            .or_insert_with(|| Policy::trusted(setup, expected.mode));
        let call = match number < MOST_EXPECTATIONS {
            true => Call::parse(&policy.anchors, &expected.call),
            false => Err(format!("more than the limit of {MOST_EXPECTATIONS} [[expect]] entries")),
        };
        match call {
            Ok(call) => found.diagnostics.extend(judge(policy, &call, expected, &span)),
            Err(cause) => {
                let error = FileError::malformed(path, Some(span.line()), printable(&cause));
                found.errors.push((HostSection::Settings, error));
                break;
            }
        }
    }
    found
}

fn judge(
    policy: &Policy<'_>,
    call: &Call,
    expected: &Expectation,
    span: &Span,
) -> Option<Diagnostic> {
    let decision = decide(policy, call);
    let name = || printable(&shown(&expected.call));
    let with_reason = |diagnostic: Diagnostic| match &expected.reason {
        Some(reason) => diagnostic.help(redacted!("expected because {}", printable(reason))),
        None => diagnostic,
    };
    if !expected.verdict.iter().any(|verdict| Ruling::from(*verdict) == decision.ruling) {
        let wanted: Vec<_> = expected.verdict.iter().map(Behavior::to_string).collect();
        let message =
            redacted!("{} is {}, and not {}", name(), decision.ruling, wanted.join(" or "));
        let is_protection = !expected.verdict.contains(&Behavior::Allow);
        let impact = if is_protection { Impact::Unprotected } else { Impact::NotLoaded };
        let diagnostic = with_reason(UNMET.at(span, message).so(impact, cause(policy, &decision)));
        return Some(decision.rule.iter().fold(diagnostic, |it, rule| {
            it.see_also(&rule.span, "decided here")
                .with_remedy(Remedy::edit(rule.span.path(), rule.span.line()))
        }));
    }
    let is_by_default =
        decision.ruling == Ruling::Ask && decision.rule.is_none() && policy.may_start_in_auto;
    let message = || redacted!("{} asks only because no rule matches", name());
    is_by_default.then(|| {
        let diagnostic =
            UNMET.at(span, message()).so(Impact::Advice, "auto mode would leave it to a model");
        diagnostic.help("add an ask or deny rule").one_of(
            span.path().display(),
            name(),
            "expected calls ask only because no rule matches, which auto mode leaves to a model",
        )
    })
}

fn cause(policy: &Policy<'_>, decision: &Decision<'_>) -> Redacted {
    match decision.rule {
        Some(rule) => redacted!("the {} rule {} decides", rule.behavior, shown(&rule.text)),
        None if policy.mode == PermissionMode::Default => (&decision.reason).into(),
        None => redacted!("{} (in {} mode)", decision.reason, policy.mode),
    }
}

/// Text from a clone, which any command may print into a CI log.
pub(super) fn printable(text: &str) -> String {
    defused_words(&Redacted::from(text))
}
