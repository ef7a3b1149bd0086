//! `bob why`: would this call be allowed, asked about or denied, and by which line? Nothing is run.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Serialize;

use crate::claude::document::ConfigFile;
use crate::claude::facts::events::PRE_TOOL_USE;
use crate::claude::facts::tools::{self, MCP_PREFIX};
use crate::claude::hooks::Hook;
use crate::claude::permissions::call::{Call, FilePath, Input};
use crate::claude::permissions::decide::decide;
use crate::claude::permissions::line::CommandLine;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::pattern::host_in;
use crate::claude::permissions::policy::{PermissionMode, Policy, Ruling};
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::claude::{LayerKind, Place, Setup};
use crate::model::path::{DocPath, normalize_lexically};
use crate::model::redacted::Redacted;
use crate::project::Machine;
use crate::rules::hooks::blocks_by_failing;
use crate::rules::permissions::defect;
use crate::system::context::Context;
use crate::system::parallel;

pub const SCHEMA: &str = "bob-why/1";

/// What Claude Code would do with one tool call.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Why {
    schema: &'static str,
    pub verdict: Ruling,
    pub reason: String,
    pub mode: PermissionMode,
    /// The rule that decides, if one does.
    pub rule: Option<CitedRule>,
    /// Rules that look as if they should match, and do not.
    pub near_misses: Vec<NearMiss>,
    /// The PreToolUse hooks that select the call. Each runs first, and may decide otherwise, but none lifts a deny rule.
    pub hooks: Vec<SelectedHook>,
    /// No hook's answer lets this call through. One can still lift the denial of `dontAsk`.
    #[serde(skip)]
    pub is_final: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CitedRule {
    pub text: Redacted,
    pub behavior: Behavior,
    pub layer: LayerKind,
    pub path: DocPath,
    pub line: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct NearMiss {
    #[serde(flatten)]
    pub rule: CitedRule,
    pub reason: String,
    /// The rule that would match.
    pub instead: Option<Redacted>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SelectedHook {
    pub event: &'static str,
    pub program: Redacted,
    pub path: DocPath,
    pub line: usize,
}

impl From<&PermissionRule> for CitedRule {
    fn from(rule: &PermissionRule) -> Self {
        let PermissionRule { behavior, layer, span, .. } = rule;
        Self {
            text: Redacted::from(&rule.text),
            behavior: *behavior,
            layer: *layer,
            path: span.path().into(),
            line: span.line(),
        }
    }
}

/// `text` is `Tool` or `Tool(input)`.
pub fn explain(machine: &Machine<'_>, text: &str, mode: Option<PermissionMode>) -> Result<Why> {
    let call = parse(machine.context, text)?;
    let setup = Setup::new(&machine.home, Some(Place::at(machine.context, &machine.context.cwd)));
    let selected = || {
        let anchors = Anchors::of(&setup);
        let selects =
            |hook: &&Hook| hook.event.name == PRE_TOOL_USE && call.selects(&anchors, hook);
        let mut hooks: Vec<_> = setup.standing_hooks().filter(selects).collect();
        // Of equal hooks, the last stands for all.
        let mut seen = HashSet::new();
        hooks.reverse();
        hooks.retain(|hook| seen.insert(hook.identity()));
        hooks.reverse();
        let blocked = hooks.iter().find_map(|hook| blocks_by_failing(&setup, hook));
        (hooks, blocked)
    };
    // Claude Code's state can be megabytes long, and only the rules need it.
    let (_, (hooks, blocked)) = parallel::both(|| machine.home.state().is_ok(), selected);
    let policy = Policy::new(&setup, mode);
    let decision = decide(&machine.context.files, &policy, &call);
    let (verdict, reason) = match (unknown_because(&setup), decision.ruling) {
        (Some(cause), _) => (Ruling::Unknown, cause),
        (None, Ruling::Deny) => (Ruling::Deny, decision.reason),
        (None, ruling) => blocked.as_ref().map_or((ruling, decision.reason), |cause| {
            (Ruling::Deny, format!("a hook fails with exit code 2, which blocks: {cause}"))
        }),
    };
    let is_by_rule = decision.rule.is_some_and(|rule| rule.behavior == Behavior::Deny);
    let is_final = verdict == Ruling::Deny && (is_by_rule || blocked.is_some());
    let selected = |hook: &&Hook| SelectedHook {
        event: hook.event.name,
        program: hook.program(machine.context),
        path: hook.span.path().into(),
        line: hook.span.line(),
    };
    Ok(Why {
        schema: SCHEMA,
        verdict,
        reason,
        mode: policy.mode,
        rule: decision.rule.filter(|_| verdict == decision.ruling).map(CitedRule::from),
        near_misses: near_misses(&setup, &policy, &call, verdict),
        hooks: hooks.iter().map(selected).collect(),
        is_final,
    })
}

fn parse(context: &Context, text: &str) -> Result<Call> {
    const FORMS: &str = "Write it in quotes, as in: bob why 'Bash(git push)' or 'Read(.env)'";
    let text = text.trim();
    let (tool, input) = match text.split_once('(') {
        None => (text, None),
        Some((tool, rest)) => match rest.strip_suffix(')') {
            Some(input) => (tool, Some(input).filter(|input| !input.trim().is_empty())),
            None => bail!("the call lacks its closing parenthesis\n{FORMS}"),
        },
    };
    let tool = tools::canonical(tool);
    if !tools::is_known(tool) && !tool.starts_with(MCP_PREFIX) {
        match tools::meant_by(tool) {
            Some(known) => bail!("no tool is called {tool}\nThe nearest is {known}."),
            None if !tool.starts_with(char::is_uppercase) || tool.contains(' ') => {
                bail!("that is not a tool call\n{FORMS}")
            }
            None => {}
        }
    }
    let input = match (tool, input) {
        ("Bash", Some(line)) => Input::Command(CommandLine::parse(line)),
        ("WebFetch", Some(url)) => Input::Host(host_in(url).trim_end_matches('.').to_lowercase()),
        (_, Some(path)) if tools::governed_by(tool).is_some() => Input::File(FilePath::new(
            &context.files,
            normalize_lexically(&context.resolve(Path::new(path))),
        )),
        (_, Some(name)) => Input::Name(name.to_owned()),
        (_, None) => Input::Nothing,
    };
    Ok(Call { tool: tool.to_owned(), input })
}

fn unknown_because(setup: &Setup<'_>) -> Option<String> {
    let of_file = setup.files().find_map(|file| match &file.document {
        ConfigFile::Unreadable(error) => Some(format!("a settings file cannot be read: {error}")),
        ConfigFile::Invalid(error) if file.kind == LayerKind::Managed => {
            Some(format!("Claude Code does not start: {}: {}", error.span.location(), error.cause))
        }
        _ => None,
    });
    let unlisted = || {
        setup
            .home
            .managed()
            .1
            .as_ref()
            .map(|error| format!("managed settings cannot be read: {error}"))
    };
    of_file.or_else(unlisted).or_else(|| {
        setup
            .home
            .state()
            .err()
            .map(|error| format!("what Claude Code remembers is not known: {error}"))
    })
}

fn near_misses(
    setup: &Setup<'_>,
    policy: &Policy<'_>,
    call: &Call,
    verdict: Ruling,
) -> Vec<NearMiss> {
    let spellings = call.spellings();
    let touches = |rule: &PermissionRule| rule.touches(&policy.anchors, call, &spellings);
    let would_matter = |rule: &&PermissionRule| match rule.behavior {
        Behavior::Deny => verdict != Ruling::Deny,
        Behavior::Ask => verdict > Ruling::Ask,
        Behavior::Allow => verdict != Ruling::Allow,
    };
    let mut found = Vec::new();
    for layer in setup.layers() {
        let file = &layer.file;
        let lost = match file.loaded() {
            _ if !layer.is_read => Some("its file is not read in this folder"),
            None => Some("its file is dropped; bob doctor --project says why"),
            Some(_) => setup.rules_disabled_by(file.kind).map(|_| "only managed rules count here"),
        };
        let of_dropped = file
            .document
            .root()
            .filter(|_| file.loaded().is_none())
            .map(|root| PermissionRule::all_in(file.kind, root));
        for rule in of_dropped.as_ref().unwrap_or(&file.rules).iter().filter(would_matter) {
            let miss = |reason: &str, instead| NearMiss {
                rule: rule.into(),
                reason: reason.to_owned(),
                instead,
            };
            let is_untrusted = || {
                rule.behavior == Behavior::Allow
                    && rule.layer == LayerKind::Project
                    && !setup.is_trusted()
            };
            if touches(rule) {
                let is_spoilt = || {
                    rule.behavior == Behavior::Allow
                        && file.rules.iter().any(PermissionRule::spoils_grants)
                };
                let reason = lost
                    .or_else(|| is_untrusted().then_some("you have not trusted this project yet"))
                    .or_else(|| {
                        is_spoilt().then_some(
                            "a malformed deny or ask rule in its managed file cancels it",
                        )
                    });
                found.extend(reason.map(|reason| miss(reason, None)));
            } else if let Some(defect) = defect(setup, &policy.anchors, rule)
                && let Some(meant) = defect.meant.iter().find(|meant| touches(&rule.respelt(meant)))
            {
                found.push(miss(&defect.cause, Some(meant.into())));
            }
        }
    }
    found
}
