//! A hook's matcher and its `if`: whether any event gets past them.

use super::{CONDITION, KEY_MISPLACED, MATCHER, MATCHER_IGNORED};
use crate::claude::extensions::ExtensionKind;
use crate::claude::facts::BUILT_IN_AGENTS;
use crate::claude::facts::events::Matched;
use crate::claude::facts::tools::{self, MCP_PREFIX};
use crate::claude::hooks::Hook;
use crate::claude::hooks::matcher::Matcher;
use crate::claude::permissions::pattern::Pattern;
use crate::claude::{Setup, Sourced};
use crate::diagnostic::{Diagnostic, Impact, Safety};
use crate::model::redacted::redacted;
use crate::model::spelling::near_miss;
use crate::rules::Check;
use crate::rules::flaws::hook_impact;
use crate::rules::permissions::{several_rules, shown};

/// Reports what is wrong, and says whether the hook certainly never fires.
pub fn check(check: &mut Check<'_>, hook: &Hook) -> bool {
    for key in &hook.misplaced {
        let place = if key.value == "if" { "beside `command`" } else { "beside the `hooks` list" };
        let diagnostic = KEY_MISPLACED
            .at(&key.span, redacted!("`{}` is ignored here", key.value))
            .help(redacted!("move it {place}"));
        let is_also_in_place = if key.value == "if" {
            hook.condition.is_some()
        } else {
            !hook.matcher_text().is_empty()
        };
        let diagnostic = diagnostic.so(Impact::NotLoaded, "the hook fires without that limit");
        check
            .report(diagnostic.note_if(is_also_in_place || hook.event.matched == Matched::Nothing));
    }
    let matcher = hook.matcher.as_ref().and_then(|matcher| of_matcher(check.setup, hook, matcher));
    let condition = hook.condition.as_ref().and_then(|condition| of_condition(hook, condition));
    let never_fires = condition.as_ref().is_some_and(Diagnostic::is_drift)
        || hook.event.matched == Matched::Tool
            && matcher.as_ref().is_some_and(Diagnostic::is_drift)
            && !selects_a_tool(hook.matcher_text());
    check.report_all(matcher.into_iter().chain(condition));
    never_fires
}

fn never(diagnostic: Diagnostic, hook: &Hook) -> Diagnostic {
    diagnostic.so(
        hook_impact(hook.can_block()),
        redacted!("this {} hook never fires for it", hook.event.name),
    )
}

fn selects_a_tool(text: &str) -> bool {
    let matcher = Matcher::parse(text);
    tools::CURRENT.iter().any(|tool| matcher.selects(tool) != Some(false))
}

fn of_matcher(setup: &Setup<'_>, hook: &Hook, matcher: &Sourced<String>) -> Option<Diagnostic> {
    let text = matcher.value.as_str();
    let fault = |cause: &str| {
        never(MATCHER.at(&matcher.span, redacted!("the matcher {} {cause}", shown(text))), hook)
            .one_of(
                format!("{} {cause}", matcher.span.path().display()),
                shown(text),
                format!("matchers never fire (each {cause})"),
            )
    };
    let misspelt = |word: &str, meant: Option<String>| {
        let diagnostic = MATCHER.at(
            &matcher.span,
            redacted!("nothing is called {} for a matcher to find", shown(word)),
        );
        let replacement =
            meant.map(|meant| serde_json::Value::from(text.replacen(word, &meant, 1)).to_string());
        never(diagnostic, hook).note_if(replacement.is_none()).instead(replacement, Safety::Safe)
    };
    let as_rule = || {
        text.split('|').find_map(|part| {
            Some((part, part.split_once('(').filter(|(tool, _)| tools::is_known(tool))?.0))
        })
    };
    match (hook.event.matched, Matcher::parse(text)) {
        (_, Matcher::All) | (Matched::Unmeasured, _) => None,
        (Matched::Nothing, _) => Some(
            MATCHER_IGNORED
                .at(&matcher.span, redacted!("{} ignores its matcher", hook.event.name))
                .so(Impact::Advice, "this hook fires every time"),
        ),
        (_, Matcher::TooCostly) => Some(
            MATCHER
                .at(&matcher.span, "this matcher could backtrack without end, so it is not checked")
                .help("simplify it"),
        ),
        (Matched::Tool, parsed @ (Matcher::Invalid | Matcher::Regex(_))) => match as_rule()
            .filter(|(_, tool)| parsed.selects(tool) == Some(false))
        {
            Some((rule, tool))
                if !matches!(parsed, Matcher::Regex(_))
                    || !selects_a_tool(rule)
                        && !tools::CURRENT.iter().any(|other| {
                            other.starts_with(tool) && parsed.selects(other) == Some(true)
                        }) =>
            {
                Some(
                    fault("is a permission rule, but a matcher sees only the tool's name")
                        .help(redacted!("match `{tool}`, and put the rule in the hook's `if`")),
                )
            }
            _ if matches!(parsed, Matcher::Invalid) => {
                Some(fault("is not a valid regular expression"))
            }
            _ if text.to_lowercase().contains("mcp")
                || text.contains("__")
                || selects_a_tool(text) =>
            {
                None
            }
            _ => Some(
                fault("matches no tool's name").note_if(!text.contains(['=', ':', '"', '/', ' '])),
            ),
        },
        (_, Matcher::Invalid) => Some(fault("is not a valid regular expression")),
        (Matched::Tool, Matcher::Words(words)) => {
            let has_a_tool =
                words.iter().any(|word| tools::is_known(word) || word.starts_with(MCP_PREFIX));
            let faults = words.iter().filter_map(|word| Some((*word, meant_tool(word, &words)?)));
            let (word, meant) = faults.min_by_key(|(_, meant)| meant.is_none())?;
            let is_spare = has_a_tool && meant.is_none();
            Some(misspelt(word, meant).quiet_if(is_spare))
        }
        (Matched::Words(known), Matcher::Words(words)) => {
            let word = words.iter().find(|word| !known.contains(word))?;
            let meant =
                near_miss(word, known.iter().copied()).filter(|meant| !words.contains(meant));
            Some(misspelt(word, meant.map(String::from)).help(redacted!(
                "{} knows {}",
                hook.event.name,
                known.join(", ")
            )))
        }
        (Matched::Words(known), parsed) => known
            .iter()
            .all(|word| parsed.selects(word) == Some(false))
            .then(|| fault(&format!("matches none of {}", known.join(", "))).note()),
        (Matched::Agent, Matcher::Words(words)) => {
            let listed = setup.extensions();
            let own = listed.iter().filter(|listed| listed.extension.kind == ExtensionKind::Agent);
            let agents: Vec<_> =
                own.map(|listed| listed.extension.name.as_str()).chain(BUILT_IN_AGENTS).collect();
            let in_other_case =
                |word: &str| agents.iter().find(|agent| agent.eq_ignore_ascii_case(word));
            let (word, meant) = words
                .iter()
                .filter(|word| !agents.contains(word))
                .find_map(|word| Some((word, in_other_case(word)?)))?;
            // Another project may have an agent of that very name.
            Some(misspelt(word, Some((*meant).to_owned())).note())
        }
        (Matched::Agent, Matcher::Regex(_)) | (Matched::Name, _) => None,
    }
}

/// `None` for a word that is in order; otherwise what was meant by it, if that is known.
fn meant_tool(word: &str, words: &[&str]) -> Option<Option<String>> {
    if let Some(rest) = word.strip_prefix(MCP_PREFIX) {
        let server = rest.trim_end_matches('_');
        let tools = if server.is_empty() { ".*".to_owned() } else { format!("{server}__.*") };
        return (!server.contains("__")).then(|| Some(format!("{MCP_PREFIX}{tools}")));
    }
    let meant = match tools::successor(word) {
        _ if tools::is_known(word) => return None,
        Some(successor) => return (!words.contains(&successor)).then_some(None),
        None if word.split(' ').all(tools::is_known) => Some(word.replace(' ', "|")),
        None => tools::meant_by(word).map(String::from),
    };
    meant.as_deref().is_none_or(|meant| !words.contains(&meant)).then_some(meant)
}

fn of_condition(hook: &Hook, condition: &Sourced<String>) -> Option<Diagnostic> {
    let text = condition.value.as_str();
    let fault = |cause: &str| {
        (CONDITION.at(&condition.span, redacted!("`if` is never true: {cause}"))).so(
            hook_impact(hook.can_block()),
            redacted!("this {} hook never fires", hook.event.name),
        )
    };
    let pattern = match (hook.event.matched, Pattern::parse(text)) {
        (Matched::Unmeasured, _) => return None,
        (Matched::Tool, Ok(pattern)) => pattern,
        (Matched::Tool, Err(malformed)) => return Some(fault(&malformed.to_string())),
        _ => {
            return Some(
                fault(&format!("{} has no tool call to compare it with", hook.event.name))
                    .help("remove `if`"),
            );
        }
    };
    let tool = pattern.tool.as_str();
    if several_rules(text).is_some() {
        return Some(fault("it takes one rule").help("give each rule its own hook"));
    }
    if pattern.is_beyond_hooks() {
        return Some(
            fault("it cannot select a domain, an agent or several MCP tools")
                .help("use `matcher` for the tool, and let the hook read its input"),
        );
    }
    if !tools::is_known(tool) && !tool.starts_with(MCP_PREFIX) {
        // A command such as `ls*` is near the name of some tool by chance.
        let is_a_name = pattern.specifier.is_some()
            || tool.chars().all(char::is_alphanumeric) && tool.len() > 3;
        let meant = match tools::meant_by(tool).filter(|_| is_a_name) {
            Some(known) => Some(text.replacen(tool, known, 1)),
            None => (pattern.specifier.is_none()
                && tool.starts_with(char::is_lowercase)
                && !tool.contains('='))
            .then(|| format!("Bash({text})")),
        };
        let may_be_a_tool = meant.is_none() && tool.chars().all(char::is_alphanumeric);
        return Some(
            fault("it names no known tool").note_if(may_be_a_tool).instead(
                meant.map(|meant| serde_json::Value::from(meant).to_string()),
                Safety::Safe,
            ),
        );
    }
    if tools::is_known(tool) && Matcher::parse(hook.matcher_text()).selects(tool) == Some(false) {
        return Some(fault(&format!("it is about {tool}, which the matcher does not let through")));
    }
    let has_alternatives = pattern.specifier.is_some_and(|specifier| specifier.contains("*|"));
    has_alternatives
        .then(|| fault("`|` is literal in a rule").note().help("give each pattern its own hook"))
}
