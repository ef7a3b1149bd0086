//! `bob why`: would this call be allowed, asked about or denied, and by which line? Nothing is run.

pub mod prompts;

use anyhow::anyhow;
use std::collections::HashSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::claude::document::ConfigFile;
use crate::claude::facts::events::PRE_TOOL_USE;
use crate::claude::hooks::Hook;
use crate::claude::permissions::call::{Call, Input};
use crate::claude::permissions::decide::decide;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::policy::Decision;
use crate::claude::permissions::policy::{PermissionMode, Policy, Ruling};
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::claude::permissions::{are_grants_void, suggest};
use crate::claude::records::runs::Seen;
use crate::claude::{LayerKind, Place, Setup};
use crate::model::path::DocPath;
use crate::model::redacted::Redacted;
use crate::project::Machine;
use crate::rules::hooks::blocks_by_failing;
use crate::rules::hooks::obstacle_to;
use crate::rules::permissions::defect;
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
    /// What auto mode would answer, where no mode is chosen and that is something else.
    pub in_auto_mode: Option<OtherAnswer>,
    /// The allow rules that would together end the prompt. Empty where none would, or none is safe.
    pub suggestions: Vec<String>,
    /// For a denied read, what can read the file all the same.
    pub ways_round: Vec<WayRound>,
    /// Rules that look as if they should match, and do not.
    pub near_misses: Vec<NearMiss>,
    /// The PreToolUse hooks that select the call. Each runs first, and may decide otherwise, but none lifts a deny rule.
    pub hooks: Vec<SelectedHook>,
    /// Policy that is there, cannot be read from here, and may decide otherwise.
    pub unread_policy: Vec<DocPath>,
    /// No hook's answer lets this call through. One can still lift the denial of `dontAsk`.
    #[serde(skip)]
    pub is_final: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OtherAnswer {
    pub verdict: Ruling,
    pub reason: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum WayRound {
    /// An allow rule that runs any code.
    Rule(CitedRule),
    /// A command that is allowed, and does not name the file.
    Command { command: &'static str },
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
    /// Why it cannot start.
    pub fault: Option<Redacted>,
    /// What the newest sessions recorded of it.
    pub seen: Option<Seen>,
    /// It runs in the background, so it decides nothing.
    pub is_async: bool,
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

/// `text` is `Tool`, `Tool(input)` or a shell command.
pub fn explain(machine: &Machine<'_>, text: &str, mode: Option<PermissionMode>) -> Result<Why> {
    let setup = Setup::new(&machine.home, Some(Place::at(machine.context, &machine.context.cwd)));
    let anchors = Anchors::of(&setup);
    let call = Call::parse(&anchors, text).map_err(|cause| {
        anyhow!("{cause}\nWrite it as in: bob why git push, or bob why 'Read(.env)'")
    })?;
    let selected = || {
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
    let decision = decide(&policy, &call);
    let is_by_rules = blocked.is_none() && unknown_because(&setup).is_none();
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
        fault: obstacle_to(&setup, hook),
        seen: setup.seen(hook),
        is_async: hook.is_async,
        path: hook.span.path().into(),
        line: hook.span.line(),
    };
    let near_misses = near_misses(&setup, &policy, &call, verdict, decision.rule.is_some());

    Ok(Why {
        schema: SCHEMA,
        verdict,
        reason,
        mode: policy.mode,
        rule: decision.rule.filter(|_| verdict == decision.ruling).map(CitedRule::from),
        in_auto_mode: is_by_rules.then(|| in_auto_mode(&policy, &call, verdict)).flatten(),
        suggestions: if is_by_rules
            && verdict != Ruling::Allow
            && !is_meant_to_be_stopped(&near_misses)
        {
            suggest::rules_for(&policy, &call)
        } else {
            Vec::new()
        },
        ways_round: if is_by_rule { ways_round(&policy, &call) } else { Vec::new() },
        near_misses,
        hooks: hooks.iter().map(selected).collect(),
        is_final,
        unread_policy: setup.unread_policy().into_iter().map(DocPath::from).collect(),
    })
}

fn in_auto_mode(policy: &Policy<'_>, call: &Call, verdict: Ruling) -> Option<OtherAnswer> {
    let auto = policy
        .may_start_in_auto
        .then(|| Policy::new(policy.session, Some(PermissionMode::Auto)))?;
    let Decision { ruling, reason, .. } = decide(&auto, call);
    let reason = match decide(policy, call).rule.filter(|rule| rule.is_dropped_in_auto_mode()) {
        Some(_) if ruling == Ruling::Unknown => {
            "it sets that rule aside, and a model decides".to_owned()
        }
        None if ruling == Ruling::Unknown => "a model decides".to_owned(),
        _ => reason,
    };
    (ruling != verdict).then_some(OtherAnswer { verdict: ruling, reason })
}

/// A deny or ask rule that does not work says that the user does not want the call allowed.
fn is_meant_to_be_stopped(near_misses: &[NearMiss]) -> bool {
    near_misses.iter().any(|miss| miss.rule.behavior != Behavior::Allow)
}

/// The sandbox, where it is on, holds commands to a Read rule too.
fn ways_round(policy: &Policy<'_>, call: &Call) -> Vec<WayRound> {
    const SEARCH: &str = "grep -r TEXT .";
    let (Input::File(file), "Read", false) =
        (&call.input, &*call.tool, policy.session.is_sandboxed())
    else {
        return Vec::new();
    };
    let rules = policy.all_rules().iter().filter(|rule| rule.runs_any_code());
    let is_searched = file.written.starts_with(&policy.anchors.working)
        && Call::parse(&policy.anchors, SEARCH)
            .is_ok_and(|search| decide(policy, &search).ruling == Ruling::Allow);
    let search = is_searched.then_some(WayRound::Command { command: SEARCH });
    rules.map(|rule| WayRound::Rule((*rule).into())).chain(search).collect()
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
    is_by_rule: bool,
) -> Vec<NearMiss> {
    let spellings = call.spellings();
    let touches = |rule: &PermissionRule| rule.touches(&policy.anchors, call, &spellings);
    let would_matter = |rule: &&PermissionRule| match rule.behavior {
        Behavior::Deny => verdict != Ruling::Deny,
        Behavior::Ask => verdict > Ruling::Ask,
        Behavior::Allow => verdict != Ruling::Allow && !is_by_rule,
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
                let is_spoilt = || rule.behavior == Behavior::Allow && are_grants_void(&file.rules);
                let reason = lost
                    .or_else(|| is_untrusted().then_some("you have not trusted this project yet"))
                    .or_else(|| {
                        is_spoilt().then_some(
                            "a deny or ask list in its managed file is all malformed, which cancels it",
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
