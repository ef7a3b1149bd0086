//! Permission rules that are skipped, can never match, or are hidden by a stronger one.

mod coverage;
mod defects;
mod redundant;
mod spanning;
mod specifiers;

use self::coverage::Coverage;
pub use self::defects::defect;
pub(super) use self::defects::several_rules;
use super::Check;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::claude::secrecy::program_of_rule;
use crate::diagnostic::Fix;
use crate::diagnostic::Op;
use crate::diagnostic::{Diagnostic, Impact, Safety};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::rules::Rule;
use crate::syntax::source::Span;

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
            path. In Bash rules `:*` works only at the very end, and no wildcard reaches over `&&` or allows `source`. A note where it may be meant, or beside a working \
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
    REDUNDANT = "permission-redundant" {
        summary: "An allow rule adds nothing",
        explanation: "It is repeated, is a fragment such as `Bash(done)`, or is covered by a wider rule that holds \
            wherever it does: in every mode, in every project, and for everyone who gets its file. A note.",
        fix: "Run `bob fix permission-redundant`. No call is then decided otherwise.",
        fires: [File(".claude/settings.local.json", r#"{"permissions": {"allow": ["Bash(git add *)", "Bash(git add src)"]}}"#)],
        sound: [File(".claude/settings.local.json", r#"{"permissions": {"allow": ["Bash(git add *)"]}}"#)],
    }
    BYPASSED = "permission-bypassed" {
        summary: "An allow rule that runs any code gets round a Read deny rule",
        explanation: "A Read rule stops `cat .env`, but not a script that opens the file. A note.",
        fix: "Allow only the scripts that you need, or turn on `sandbox.enabled`, which holds every command to the rule.",
        fires: [File(".claude/settings.local.json", r#"{"permissions": {"deny": ["Read(.env)"], "allow": ["Bash(node *)"]}}"#)],
        sound: [File(".claude/settings.local.json", r#"{"permissions": {"deny": ["Read(.env)"], "allow": ["Bash(node build.js)"]}}"#)],
    }
    PARAMETER = "permission-parameter" {
        summary: "A deny or ask rule also matches a parameter of the tool",
        explanation: "`Bash(name:value)` is tried on a call's parameters too, so `Bash(timeout:*)` matches every \
            command for which Claude sets a time limit. A note, since that may be meant.",
        fix: "For the program alone, write `Bash(timeout *)`.",
        fires: [File(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(timeout:*)"]}}"#)],
        sound: [File(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(timeout *)"]}}"#)],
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
    let allowing = || working.iter().filter(|rule| rule.behavior == Behavior::Allow);
    check.report_all(allowing().filter_map(|rule| Some(shadowed(rule, coverage.hiding(rule)?))));
    check.report_all(redundant::find(setup, &working, &coverage));
    check.report_all(spanning::passed_over(setup, &working));
    check.report_all(working.iter().filter_map(|rule| names_a_parameter(rule)));
    let denies_read = |rule: &&&PermissionRule| {
        rule.behavior == Behavior::Deny && rule.specifier_for("Read").is_some()
    };
    if let Some(denial) = working.iter().find(denies_read).filter(|_| setup.sandbox().is_none()) {
        check.report_all(
            allowing().filter(|rule| rule.runs_any_code()).map(|rule| bypassing(rule, denial)),
        );
    }
}

fn bypassing(rule: &PermissionRule, denial: &PermissionRule) -> Diagnostic {
    let (name, denied) = (shown(&rule.text), shown(&denial.text));
    let message = redacted!("allow rule {name} runs any code, which can read what {denied} denies");
    let plural = redacted!("allow rules run any code, which can read what {denied} denies");
    let diagnostic = BYPASSED
        .at(&rule.span, message)
        .help("allow only the scripts that you need, or turn on the sandbox");
    diagnostic.one_of(rule.span.path().display(), name, plural)
}

fn names_a_parameter(rule: &PermissionRule) -> Option<Diagnostic> {
    let message = || {
        redacted!(
            "{} rule Bash(timeout:*) also matches every call that sets a time limit",
            rule.behavior
        )
    };
    (rule.behavior != Behavior::Allow && rule.specifier_for("Bash") == Some("timeout:*")).then(
        || {
            PARAMETER
                .at(&rule.span, message())
                .instead(Some(r#""Bash(timeout *)""#.to_owned()), Safety::WhenNamed)
        },
    )
}

/// Takes `rule` out of its list, with one comma beside it.
fn removal(rule: &PermissionRule) -> Fix {
    let Span { file, range } = &rule.span;
    let (before, after) = (file.text[..range.start].trim_end(), &file.text[range.end..]);
    let range = match (after.trim_start().strip_prefix(','), before.strip_suffix(',')) {
        (Some(rest), _) => range.start..file.text.len() - rest.trim_start().len(),
        (None, Some(earlier)) => earlier.len()..range.end,
        (None, None) => before.len()..file.text.len() - after.trim_start().len(),
    };
    Fix::new(Safety::WhenNamed, Op::Edit(file.span(range), String::new()))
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
    let is_only_clutter = behavior == Behavior::Allow && (is_redundant || defect.meant.is_empty());
    let impact = if defect.is_harmless { Impact::Advice } else { impact };
    let diagnostic = diagnostic
        .so(impact, effect)
        .note_if(!defect.certain)
        .quiet_if(is_redundant && behavior == Behavior::Allow)
        .instead(
            Some(replacement).filter(|text| !text.is_empty() && !is_redundant),
            Safety::unless(behavior == Behavior::Allow || reaches_further),
        )
        .one_of(key, name, plural);
    if is_only_clutter { diagnostic.with_fix(removal(rule)) } else { diagnostic }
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
    /// Claude Code itself used to write such rules, and they cost no more than a prompt.
    pub is_harmless: bool,
}

impl Defect {
    fn new(
        rule: &'static Rule,
        cause: impl Into<String>,
        meant: impl IntoIterator<Item = String>,
    ) -> Self {
        Self {
            rule,
            cause: cause.into(),
            meant: meant.into_iter().collect(),
            certain: true,
            is_harmless: false,
        }
    }

    fn certain_if(self, certain: bool) -> Self {
        Self { certain, ..self }
    }
}
