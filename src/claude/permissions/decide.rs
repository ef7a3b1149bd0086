//! Would Claude Code allow a call, ask about it, or deny it?

use super::bash::Bash;
use super::call::{Call, FilePath, Input};
use super::command;
use super::policy::{Decision, PermissionMode, Policy, Ruling};
use super::{Behavior, PermissionRule};
use crate::claude::facts::files::SESSION_FOLDERS;
use crate::claude::facts::keys::{BLOCKS_READS, BLOCKS_WRITES, NEVER_PROMPTS};
use crate::claude::facts::sites::ASKING_HOSTS;
use crate::claude::facts::sites::PREAPPROVED;
use crate::claude::facts::sites::RESERVED_ENDINGS;
use crate::claude::facts::tools::NEED_NO_PERMISSION;
use crate::claude::facts::tools::{self, MCP_PREFIX};
use crate::claude::facts::versions::Feature;
use crate::claude::permissions::line::Compound;
use crate::claude::permissions::line::SimpleCommand;

pub fn decide<'a>(policy: &Policy<'a>, call: &Call) -> Decision<'a> {
    let decision = by_rules(policy, call);
    let is_sandboxed = call.tool == "Bash"
        && policy.session.is_sandboxed()
        && policy
            .session
            .setting("sandbox.autoAllowBashIfSandboxed")
            .is_none_or(|it| it.as_bool() == Some(true));
    match (decision.ruling, policy.mode) {
        (Ruling::Ask, _) if is_sandboxed && decision.rule.is_none() => {
            Ruling::Unknown.because("the sandbox may run it without asking")
        }
        (Ruling::Ask, PermissionMode::DontAsk) => Decision {
            ruling: Ruling::Deny,
            reason: format!("{}, and dontAsk denies what it would ask about", decision.reason),
            ..decision
        },
        (Ruling::Ask, _) if policy.is_on(NEVER_PROMPTS) && !policy.is_reviewed => Decision {
            ruling: Ruling::Deny,
            reason: format!(
                "{}, and `{NEVER_PROMPTS}` denies what it would ask about",
                decision.reason
            ),
            ..decision
        },
        (Ruling::Ask, PermissionMode::Plan) if is_ordinary_write(call) => decision,
        (Ruling::Ask, mode) if policy.is_reviewed && decision.rule.is_none() => Ruling::Unknown
            .because(format!("{}, so in {mode} mode a model decides", decision.reason))
            .lifted_by(decision.wanted),
        _ => decision,
    }
}

fn writes(call: &Call) -> bool {
    tools::governed_by(&call.tool) == Some("Edit")
}

fn is_ordinary_write(call: &Call) -> bool {
    writes(call) && !matches!(&call.input, Input::File(file) if Policy::protection(file).is_some())
}

fn is_session_file(policy: &Policy<'_>, file: &FilePath) -> bool {
    SESSION_FOLDERS.iter().any(|name| file.written.starts_with(policy.anchors.home.join(name)))
}

/// The one case where ask beats deny: an ask rule spells out each command that `rule` denies, and
/// `rule` matches it only by a wildcard.
fn yields_to_ask(policy: &Policy<'_>, rule: &PermissionRule, call: &Call) -> bool {
    let (Input::Command(line), Behavior::Deny, Some(specifier)) =
        (&call.input, rule.behavior, rule.specifier_for("Bash"))
    else {
        return false;
    };
    let is_spelt_out = |spelling: &String| {
        specifier.trim_end_matches(":*") != spelling
            && command::is_exact(spelling)
            && policy.rules(Behavior::Ask).any(|ask| {
                ask.specifier_for("Bash").is_some_and(|own| own.trim_end_matches(":*") == spelling)
            })
    };
    let is_nested = |part: &SimpleCommand| part.within == Some(Compound::Subshell);
    let parts = &line.commands;
    let denied: Vec<_> = parts
        .iter()
        .map(|part| command::suspect_spellings_of(&part.words))
        .filter(|all| all.iter().any(|one| command::matches(specifier, one)))
        .collect();
    let is_asked =
        |all: &Vec<String>| !all[0].starts_with("xargs ") && all.iter().any(is_spelt_out);
    !denied.is_empty()
        && denied.iter().all(is_asked)
        && line.substituted.is_empty()
        && !parts.iter().any(is_nested)
}

/// What refuses the call before any rule is tried.
fn by_settings<'a>(policy: &Policy<'a>, call: &Call) -> Option<Decision<'a>> {
    if let Some(agent) = policy.session.main_agent().filter(|agent| !agent.has_tool(&call.tool)) {
        return Some(Ruling::Deny.because(format!(
            "sessions run as the agent {}, which lacks {}",
            agent.name, call.tool
        )));
    }
    if let Some(switch) = policy.session.tool_disabled_by(&call.tool) {
        return Some(Ruling::Deny.because(format!("`{}` leaves {} out", switch.name, call.tool)));
    }
    let Input::File(file) = &call.input else { return None };
    let key = if writes(call) { BLOCKS_WRITES } else { BLOCKS_READS };
    (policy.is_on(key) && !policy.is_inside(&file.real) && !is_session_file(policy, file))
        .then(|| Ruling::Deny.because(format!("it is outside the project, and `{key}` is on")))
}

pub(super) fn by_rules<'a>(policy: &Policy<'a>, call: &Call) -> Decision<'a> {
    if let Some(refusal) = by_settings(policy, call) {
        return refusal;
    }
    let spellings = call.spellings();
    let first = |behavior| {
        policy.rules(behavior).find(|rule| {
            let reaches = !writes(call)
                || rule.specifier_for("Read").is_none()
                || policy.session.home.has(Feature::ReadDenialStopsWrites);
            reaches
                && rule.touches(&policy.anchors, call, &spellings)
                && !yields_to_ask(policy, rule, call)
        })
    };
    let has_exception = |behavior| {
        let tools = policy
            .rules(behavior)
            .flat_map(|rule| ["Read", "Edit"].map(|tool| rule.specifier_for(tool)));
        matches!(call.input, Input::File(_)) && tools.flatten().any(|path| path.starts_with('!'))
    };
    let bash = match &call.input {
        Input::Command(line) => Some(Bash::new(policy, line)),
        _ => None,
    };
    let of_line = |behavior| {
        let rule = bash.as_ref()?.rule_for_whole_line(behavior)?;
        (!yields_to_ask(policy, rule, call)).then_some(rule)
    };
    let other_denial = || of_line(Behavior::Deny).or_else(|| bash.as_ref()?.denial());
    if let Some(rule) = first(Behavior::Deny)
        .or_else(other_denial)
        .or_else(|| first(Behavior::Ask))
        .or_else(|| of_line(Behavior::Ask))
    {
        return match has_exception(rule.behavior) {
            true => Decision {
                rule: Some(rule),
                ..Ruling::Unknown.because("a rule matches, but another starts with `!`")
            },
            false => Decision::by(rule),
        };
    }
    let is_outside =
        matches!(&call.input, Input::File(file) if !file.both().all(|path| policy.is_inside(path)));
    // Unlike a bare `Read`, `Read(*)` ends at the project.
    let is_whole = |rule: &&PermissionRule| {
        rule.covers_whole(&call.tool) && !(is_outside && rule.text.ends_with("(*)"))
    };
    let whole_tool = policy.rules(Behavior::Allow).find(is_whole);
    if let Some(decision) = bash.as_ref().and_then(|bash| {
        bash.dangerous_removal()
            .or_else(|| policy.is_on(BLOCKS_READS).then(|| bash.read_outside())?)
    }) {
        return decision;
    }
    match (&call.input, bash, whole_tool) {
        (Input::Command(line), ..) if !line.is_whole => {
            Ruling::Unknown.because("the command has shell syntax that bob does not follow")
        }
        (Input::File(file), ..)
            if writes(call)
                && !policy.session.home.has(Feature::BypassWritesInGit)
                && Policy::protection(file).is_some() =>
        {
            policy.write(file)
        }
        _ if policy.mode == PermissionMode::BypassPermissions => {
            Ruling::Allow.because("bypassPermissions allows what no rule denies or asks about")
        }
        _ if policy.mode == PermissionMode::Plan && call.tool.starts_with(MCP_PREFIX) => {
            Ruling::Unknown
                .because("plan mode may ask about an MCP tool whatever the allow rules say")
        }
        (_, Some(bash), Some(rule)) => bash.under_whole_tool(rule),
        (_, Some(bash), None) => bash.decide(),
        (Input::File(file), ..) if writes(call) => match whole_tool {
            _ if is_session_file(policy, file) => {
                Ruling::Unknown.because("a session may write some files here by itself")
            }
            _ if policy.mode == PermissionMode::Plan => {
                Ruling::Ask.because("in plan mode every write asks")
            }
            Some(rule) => policy.despite_whole_tool(file).unwrap_or_else(|| Decision::by(rule)),
            None => policy.write(file),
        },
        (.., Some(rule)) => Decision::by(rule),
        (Input::File(file), ..) => read(policy, file),
        (input, ..) => {
            let wanted = match input {
                Input::Host(host) => Some(format!("WebFetch(domain:{host})")),
                _ => (call.tool.starts_with(MCP_PREFIX) || call.tool == "WebSearch")
                    .then(|| call.tool.clone()),
            };
            first(Behavior::Allow)
                .map_or_else(|| by_default(&call.tool, input).lifted_by(wanted), Decision::by)
        }
    }
}

fn read<'a>(policy: &Policy<'a>, file: &FilePath) -> Decision<'a> {
    match policy.allowing("Read", file) {
        _ if file.both().all(|path| policy.is_inside(path)) => {
            Ruling::Allow.because("a read inside the project needs no rule")
        }
        Some(rule) => Decision::by(rule),
        None if is_session_file(policy, file) => {
            Ruling::Unknown.because("a session may read some files here by itself")
        }
        None => match policy.allowing("Edit", file) {
            Some(rule) => Decision::by(rule),
            None => Ruling::Ask
                .because("it is outside the project, and no rule matches")
                .lifted_by(policy.rule_for("Read", file)),
        },
    }
}

fn by_default<'a>(tool: &str, input: &Input) -> Decision<'a> {
    let is_ordinary = |host: &str| {
        ASKING_HOSTS.contains(&host) || RESERVED_ENDINGS.iter().any(|ending| host.ends_with(ending))
    };
    match input {
        Input::Host(host) if PREAPPROVED.contains(&host.as_str()) => Ruling::Allow.because("Claude Code approves this site by itself"),
        Input::Host(host) if is_ordinary(host) => Ruling::Ask.because("no rule matches"),
        Input::Host(_) => Ruling::Unknown.because("no rule matches, so it asks, unless this is one of the documentation sites that Claude Code approves by itself"),
        _ if tool.starts_with(MCP_PREFIX) || tool == "WebSearch" => Ruling::Ask.because("no rule matches"),
        _ if NEED_NO_PERMISSION.contains(&tool) => Ruling::Allow.because(format!("{tool} needs no rule")),
        _ => Ruling::Unknown.because(format!("no rule is about every call of {tool}, so it depends on the call")),
    }
}
