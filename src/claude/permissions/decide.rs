//! Would Claude Code allow a call, ask about it, or deny it?

use super::call::{Call, FilePath, Input};
use super::policy::{Decision, Mode, Policy, Ruling};
use super::{Behavior, bash};
use crate::claude::facts::tools::{self, MCP_PREFIX};

/// Tools that need no permission.
const FREE: [&str; 6] = ["Agent", "Glob", "Grep", "TodoWrite", "ToolSearch", "TaskStop"];

/// WebFetch may use these without asking. The whole list, of documentation sites, is not known.
const PREAPPROVED: [&str; 2] = ["docs.python.org", "developer.mozilla.org"];
const ASKING_HOSTS: [&str; 4] = ["github.com", "example.com", "example.org", "localhost"];
const RESERVED_ENDINGS: [&str; 5] = [".test", ".invalid", ".example", ".internal", ".local"];

pub fn decide<'a>(policy: &Policy<'a>, call: &Call) -> Decision<'a> {
    let decision = by_rules(policy, call);
    let is_sandboxed = call.tool == "Bash" && policy.session.switch("sandbox.enabled").is_some();
    match (decision.ruling, policy.mode) {
        (Ruling::Ask, _) if is_sandboxed && decision.rule.is_none() => {
            Ruling::Unknown.because("the sandbox may run it without asking")
        }
        (Ruling::Ask, Mode::DontAsk) => Decision {
            ruling: Ruling::Deny,
            reason: format!("{}, and dontAsk denies what it would ask about", decision.reason),
            ..decision
        },
        (Ruling::Ask, Mode::Auto) if decision.rule.is_none() => {
            Ruling::Unknown.because("in auto mode a model decides")
        }
        (Ruling::Ask, Mode::Plan) if call.tool == "Bash" && decision.rule.is_none() => {
            Ruling::Unknown.because("in plan mode a model may decide")
        }
        _ => decision,
    }
}

fn by_rules<'a>(policy: &Policy<'a>, call: &Call) -> Decision<'a> {
    let spellings = call.spellings();
    let first = |behavior| {
        policy.rules(behavior).find(|rule| rule.touches(&policy.anchors, call, &spellings))
    };
    let has_exception = |behavior| {
        let tools = policy
            .rules(behavior)
            .flat_map(|rule| ["Read", "Edit"].map(|tool| rule.specifier_for(tool)));
        matches!(call.input, Input::File(_)) && tools.flatten().any(|path| path.starts_with('!'))
    };
    let denial_of_file = || match &call.input {
        Input::Command(line) => bash::denied_file(policy, line),
        _ => None,
    };
    if let Some(rule) =
        first(Behavior::Deny).or_else(denial_of_file).or_else(|| first(Behavior::Ask))
    {
        return match has_exception(rule.behavior) {
            true => Decision {
                rule: Some(rule),
                ..Ruling::Unknown.because("a rule matches, but another starts with `!`")
            },
            false => Decision::by(rule),
        };
    }
    let whole_tool = policy.rules(Behavior::Allow).find(|rule| rule.covers_whole(&call.tool));
    match (&call.input, whole_tool) {
        (Input::Command(line), _) if !line.script.whole => {
            Ruling::Unknown.because("the command has shell syntax that bob does not follow")
        }
        _ if policy.mode == Mode::BypassPermissions => {
            Ruling::Allow.because("bypassPermissions allows what no rule denies or asks about")
        }
        (Input::File(file), _) if tools::governed_by(&call.tool) == Some("Edit") => {
            match whole_tool {
                Some(rule) if Policy::protection(file).is_none() && policy.mode != Mode::Plan => {
                    Decision::by(rule)
                }
                _ => policy.write(file),
            }
        }
        (_, Some(rule)) => Decision::by(rule),
        (Input::Command(line), None) => bash::decide(policy, line),
        (Input::File(file), None) => read(policy, file),
        (input, None) => {
            first(Behavior::Allow).map_or_else(|| by_default(&call.tool, input), Decision::by)
        }
    }
}

fn read<'a>(policy: &Policy<'a>, file: &FilePath) -> Decision<'a> {
    match policy.allowing("Read", file) {
        _ if file.both().all(|path| policy.is_inside(path)) => {
            Ruling::Allow.because("a read inside the project needs no rule")
        }
        Some(rule) => Decision::by(rule),
        None if policy.mode == Mode::Plan
            || file.both().any(|path| path.starts_with(&policy.anchors.home)) =>
        {
            Ruling::Unknown
                .because("no rule matches, but Claude Code may let this read through by itself")
        }
        None => match policy.allowing("Edit", file) {
            Some(rule) => Decision::by(rule),
            None => Ruling::Ask.because("it is outside the project, and no rule matches"),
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
        _ if FREE.contains(&tool) => Ruling::Allow.because(format!("{tool} needs no rule")),
        _ => Ruling::Unknown.because(format!("no rule is about every call of {tool}, so it depends on the call")),
    }
}
