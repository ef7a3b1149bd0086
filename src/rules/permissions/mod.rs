//! Permission rules that are skipped, can never match, or are hidden by a stronger one.

mod coverage;
mod defects;
mod specifiers;

use self::coverage::Coverage;
pub use self::defects::defect;
pub(super) use self::defects::several_rules;
use super::Check;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::claude::secrecy::program_of_rule;
use crate::diagnostic::{Diagnostic, Impact, Safety};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::rules::Rule;

rules! { Permissions;
    INVALID = "permission-invalid" {
        summary: "Claude Code skips a permission rule",
        explanation: "A rule is `Tool` or `Tool(text)`: one to a string, in exact case, with nothing around it. The \
            other rules still apply. A note beside a working rule that covers the same.",
        fix: "Write the rule as the finding shows.",
        fires: [File(".claude/settings.json", r#"{"permissions": {"deny": ["bash(rm *)"]}}"#)],
        sound: [File(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(rm *)"]}}"#)],
    }
    NEVER_MATCHES = "permission-never-matches" {
        summary: "A permission rule loads, but does not match what it seems to",
        explanation: "An absolute path needs two slashes or `~/`; one slash starts at the project, or in your own \
            settings at `~/.claude`. Variables, braces and `../` are not expanded. Only `Read` and `Edit` take a \
            path. In Bash rules `:*` works only at the very end. A note where it may be meant, or beside a working \
            rule that covers the same.",
        fix: "Write the rule as the finding shows, and try it with `bob why`.",
        fires: [File("~/.claude/settings.json", r#"{"permissions": {"deny": ["Read(/etc/ssl/private/**)"]}}"#)],
        sound: [File("~/.claude/settings.json", r#"{"permissions": {"deny": ["Read(//etc/ssl/private/**)"]}}"#)],
    }
    UNKNOWN_TOOL = "permission-unknown-tool" {
        summary: "A permission rule names no known tool",
        explanation: "Drift when the name is a near miss or cannot be a tool's. Otherwise a note: it may belong to \
            a newer Claude Code, or to a server that another project has.",
        fix: "Use the tool's exact name. An MCP tool is `mcp__server__tool`.",
        fires: [File(".claude/settings.json", r#"{"permissions": {"deny": ["Websearch"]}}"#)],
        sound: [File(".claude/settings.json", r#"{"permissions": {"deny": ["WebSearch"]}}"#)],
    }
    SHADOWED = "permission-shadowed" {
        summary: "An allow rule never applies, because a deny or ask rule covers it",
        explanation: "Deny beats ask, and ask beats allow, whichever file they are in and however specific the allow \
            rule is. A note, since the stronger rule may be there for that reason.",
        fix: "Narrow the deny or ask rule, or remove the allow rule.",
        fires: [File(".claude/settings.json", r#"{"permissions": {"ask": ["Bash(git *)"], "allow": ["Bash(git status)"]}}"#)],
        sound: [File(".claude/settings.json", r#"{"permissions": {"ask": ["Bash(git push *)"], "allow": ["Bash(git status)"]}}"#)],
    }
}

pub fn shown(rule: &str) -> Redacted {
    Redacted::shortened(rule, 80)
}

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    let anchors = Anchors::of(setup);
    let (mut working, mut dead) = (Vec::new(), Vec::new());
    for rule in setup.rules() {
        match defect(setup, &anchors, rule) {
            Some(defect) => dead.push((rule, defect)),
            None => working.push(rule),
        }
    }
    let coverage = Coverage::new(&anchors, &working);
    check.report_all(dead.into_iter().map(|(rule, defect)| of_defect(rule, defect, &coverage)));
    let allowing = working.iter().filter(|rule| rule.behavior == Behavior::Allow);
    check.report_all(allowing.filter_map(|rule| Some(shadowed(rule, coverage.hiding(rule)?))));
}

fn of_defect(rule: &PermissionRule, defect: Defect, coverage: &Coverage<'_>) -> Diagnostic {
    let (name, behavior) = (shown(&rule.text), rule.behavior);
    let is_redundant = !defect.meant.is_empty()
        && defect.meant.iter().all(|meant| coverage.has(&rule.respelt(meant)));
    let (impact, effect) = match behavior {
        _ if is_redundant => (Impact::Advice, "it is not needed, so you can remove it"),
        Behavior::Deny => (Impact::Unprotected, "it does not deny that"),
        Behavior::Ask => (Impact::Unprotected, "it does not ask about that"),
        Behavior::Allow => (Impact::NotLoaded, "it does not allow that"),
    };
    let plural = match is_redundant {
        true => "rules do nothing, but are not needed either".to_owned(),
        false => format!("{behavior} rules do not work, because {}", defect.cause),
    };
    let replacement = defect
        .meant
        .iter()
        .map(|meant| serde_json::Value::from(&**meant).to_string())
        .collect::<Vec<_>>()
        .join(", ");
    // A URL with a path can only become a rule for its whole host.
    let is_one_page = rule.text.starts_with("WebFetch(")
        && rule.text.replace("://", "").trim_end_matches([')', '/', '*']).contains('/');
    // A rule that was about searching would then stop reading too, which is meant only for secrets.
    const SENSITIVE: [&str; 10] =
        ["env", "secret", "secrets", "credentials", "ssh", "aws", "gnupg", "pem", "key", "keys"];
    let mut words = rule.text.split(|c: char| !c.is_alphanumeric());
    let is_about_searching = words.next().is_some_and(|tool| ["Grep", "Glob"].contains(&tool))
        && !words.any(|word| SENSITIVE.contains(&word));
    let reaches_further = is_one_page
        || is_about_searching
        || defect.meant.iter().any(|meant| coverage.stops_ordinary_work(&rule.respelt(meant)));
    let key = format!("{} {plural}", rule.span.path().display());
    let mut diagnostic =
        defect.rule.at(&rule.span, redacted!("{behavior} rule {name}: {}", defect.cause));
    diagnostic.for_the_record = for_the_record(rule, "does not work");
    diagnostic
        .so(impact, effect)
        .note_if(!defect.certain)
        .quiet_if(is_redundant && behavior == Behavior::Allow)
        .instead(
            Some(replacement).filter(|text| !text.is_empty() && !is_redundant),
            Safety::unless(behavior == Behavior::Allow || reaches_further),
        )
        .one_of(key, name, plural)
}

fn for_the_record(rule: &PermissionRule, fault: &str) -> Option<Redacted> {
    (rule.behavior == Behavior::Allow)
        .then(|| redacted!("allow rule ").and(program_of_rule(&rule.text)).and(" ").and(fault))
}

fn shadowed(rule: &PermissionRule, stronger: &PermissionRule) -> Diagnostic {
    let name = shown(&rule.text);
    let message = redacted!(
        "allow rule {name} never applies: the {} rule {} wins",
        stronger.behavior,
        shown(&stronger.text)
    );
    (SHADOWED.at(&rule.span, message).see_also(&stronger.span, "this one wins")).one_of(
        rule.span.path().display(),
        name,
        "allow rules never apply, because a deny or ask rule wins",
    )
}

pub struct Defect {
    pub rule: &'static Rule,
    pub cause: String,
    /// The rules that its author probably meant.
    pub meant: Vec<String>,
    pub certain: bool,
}

impl Defect {
    fn new(
        rule: &'static Rule,
        cause: impl Into<String>,
        meant: impl IntoIterator<Item = String>,
    ) -> Self {
        Self { rule, cause: cause.into(), meant: meant.into_iter().collect(), certain: true }
    }

    fn certain_if(self, certain: bool) -> Self {
        Self { certain, ..self }
    }
}
