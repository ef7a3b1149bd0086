//! Hooks that never fire, or that do not get what they expect.

pub mod contract;
pub(super) mod obstacles;
pub(super) mod recorded;
mod selection;
pub mod start;

use std::collections::HashMap;
use std::path::Path;

use self::obstacles::{Launched, Wording};
use super::Check;
use crate::claude::facts::FOREIGN_PLUGIN_VARIABLES;
use crate::claude::facts::PLUGIN_VARIABLE;
use crate::claude::facts::switches::Part;
use crate::claude::facts::{HELPERS, INVENTED_VARIABLES};
use crate::claude::hooks::{Hook, Owner};
use crate::claude::launch::Launch;
use crate::claude::start::Inspection;
use crate::claude::start::plan::Runs;
use crate::claude::start::variables;
use crate::claude::template::variables_in;
use crate::claude::{LayerKind, Setup};
use crate::diagnostic::{Diagnostic, HostSection, Impact, Safety};
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::project::Invocation;
use crate::rules::flaws::hook_impact;
use crate::syntax::shell::Statement;

rules! { Hooks;
    MATCHER = "hook-matcher" {
        summary: "A hook's matcher never fires",
        explanation: "A matcher sees only a name, such as a tool's. Plain words, split at `|` or `,`, must be exact; \
            anything else is a JavaScript regular expression. A note for a name that is merely unknown, and for an \
            expression that is too costly to try.",
        fix: "Name the tool in `matcher`, and put a rule such as `Bash(git *)` in the hook's `if`.",
        fires: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"matcher": "Bash(git *)", "hooks": [{"type": "command", "command": "true"}]}]}}"#)],
        sound: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "if": "Bash(git *)", "command": "true"}]}]}}"#)],
    }
    MATCHER_IGNORED = "hook-matcher-ignored" {
        summary: "A matcher stands on an event that has none",
        explanation: "Events such as Stop and UserPromptSubmit ignore the matcher, so the hook fires every time. A note.",
        fix: "Remove the matcher, and let the script decide.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#)],
    }
    CONDITION = "hook-condition" {
        summary: "A hook's `if` is never true",
        explanation: "`if` is one permission rule, for a tool that the matcher lets through. On an event without a \
            tool it never holds. Here `Edit(path)` does not cover Write.",
        fix: "Give each rule its own hook, and make the matcher name the same tool.",
        fires: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "if": "git *", "command": "true"}]}]}}"#)],
        sound: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "if": "Bash(git *)", "command": "true"}]}]}}"#)],
    }
    KEY_MISPLACED = "hook-key-misplaced" {
        summary: "`matcher` or `if` is at the wrong level",
        explanation: "`matcher` belongs beside the `hooks` list, and `if` beside `command`. Elsewhere each is ignored, \
            so the hook fires more often than was meant.",
        fix: "Move the key.",
        fires: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"hooks": [{"matcher": "Bash", "type": "command", "command": "true"}]}]}}"#)],
        sound: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]}}"#)],
    }
    VARIABLE_UNSET = "hook-variable-unset" {
        summary: "A hook uses a variable that Claude Code does not set",
        explanation: "A hook gets its input as JSON on standard input. Variables such as `CLAUDE_FILE_PATHS` and \
            `TOOL_INPUT` are always empty, and `CLAUDE_PLUGIN_ROOT` works only in a plugin. A note where the command \
            may read its input as well. An http hook's headers get only the variables in its `allowedEnvVars`.",
        fix: "Read standard input, as in `jq -r .tool_input.file_path | xargs prettier --write`.",
        fires: [File(".claude/settings.json",
            r#"{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "echo $CLAUDE_FILE_PATHS"}]}]}}"#)],
        sound: [File(".claude/settings.json",
            r#"{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "jq -r .tool_input.file_path"}]}]}}"#)],
    }
    TYPE_UNSUPPORTED = "hook-type-unsupported" {
        summary: "An event does not run this type of hook",
        explanation: "SessionStart runs no `http`, `prompt` or `agent` hook.",
        fix: "Use a `command` hook.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "prompt", "prompt": "Hello"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo Hello"}]}]}}"#)],
    }
    TIMEOUT = "hook-timeout" {
        summary: "A hook's timeout looks like milliseconds",
        explanation: "The unit is seconds, so with 5000 a stuck hook holds the session for 83 minutes. A note.",
        fix: "Divide it by 1000.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true", "timeout": 5000}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true", "timeout": 5}]}]}}"#)],
    }
    DUPLICATE = "hook-duplicate" {
        summary: "One script runs twice for one event",
        explanation: "Claude Code runs identical commands once, but two spellings of one script both run. A note.",
        fix: "Remove one of the two hooks.",
        fires: [Executable("~/done.sh", "#!/bin/sh\n"), File(".claude/settings.json",
            r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.sh"}, {"type": "command", "command": "sh ~/done.sh"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.sh"}]}]}}"#)],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    let mut earlier = HashMap::new();
    for hook in setup.hooks() {
        let never_fires = selection::check(check, hook);
        check.report_all(
            [unsupported(hook), long_timeout(hook), empty_header(setup, hook)]
                .into_iter()
                .flatten(),
        );
        let Some((launch, found)) = hook.launch.as_ref().zip(setup.start_of_hook(hook)) else {
            continue;
        };
        report_remarks(check, &found, launch, hook.event.name, hook.plugin_root().is_some());
        let launched = Launched::Hook.unless_in(hook.plugin_root());
        let wording = Wording { setup, invocation: check.invocation, launch, launched };
        for obstacle in &found.obstacles {
            let (impact, effect) = start::effect(hook, obstacle, never_fires);
            check.report(wording.diagnostic(obstacle).or_so(impact, effect));
        }
        let unset = unset_variable(setup, hook, &found);
        // Of a hook that does not start, that is all there is to say.
        if !never_fires
            && unset.is_none()
            && found.obstacles.iter().all(|it| it.runs != Runs::Always)
        {
            let is_anothers = hook.plugin_root().is_some_and(|it| setup.is_fetched(it));
            let broken = contract::check(setup, hook, launch, &found).into_iter();
            check.report_all(broken.map(|it| if is_anothers { it.of_another() } else { it }));
        }
        check.report_all(unset);
        if let ([script], Owner::Settings) = (&found.scripts[..], &hook.owner) {
            let key = (
                hook.event.name,
                hook.matcher_text(),
                hook.condition_text(),
                script.clone(),
                arguments(launch, script),
            );
            let first: &Hook = earlier.entry(key).or_insert(hook);
            if first.identity() != hook.identity() {
                let message = redacted!("{} runs twice on {}", name_of(script), hook.event.name);
                check.report(
                    DUPLICATE.at(&hook.span, message).see_also(&first.span, "it also runs here"),
                );
            }
        }
    }
    for (key, effect) in HELPERS {
        let Some((file, command)) = setup.values(key).next() else { continue };
        // The switch for hooks stops the status line too.
        let is_off =
            key == "statusLine.command" && setup.disabled_by(Part::Hooks, file.kind).is_some();
        let Some(launch) =
            Launch::of_line(command).filter(|launch| !is_off && !launch.command.is_empty())
        else {
            continue;
        };
        check_helper(check, &launch, None, key.trim_end_matches(".command"), effect);
    }
}

/// A shell line that is no hook. `effect` is what follows when it cannot start.
pub(super) fn check_helper(
    check: &mut Check<'_>,
    launch: &Launch,
    plugin_root: Option<&Path>,
    label: &str,
    effect: &str,
) {
    let (setup, launched) = (check.setup, Launched::Hook.unless_in(plugin_root));
    let found = setup.start_of_helper(launch, plugin_root);
    report_remarks(check, &found, launch, label, plugin_root.is_some());
    let wording = Wording { setup, invocation: check.invocation, launch, launched };
    let obstacles = found.obstacles.iter().map(|obstacle| wording.diagnostic(obstacle));
    check.report_all(obstacles.map(|it| it.or_so(Impact::NotLoaded, effect)));
}

/// Reports the remarks and errors; what follows from the obstacles is for the caller to say.
fn report_remarks(
    check: &mut Check<'_>,
    found: &Inspection,
    launch: &Launch,
    label: &str,
    in_plugin: bool,
) {
    check.cannot_read(HostSection::Hooks, &found.errors);
    check.report_all(
        found.remarks.iter().map(|remark| start::of_remark(remark, label, launch, in_plugin)),
    );
}

/// Why `hook` refuses every call that it selects, if it certainly does.
pub fn blocks_by_failing(setup: &Setup<'_>, hook: &Hook) -> Option<Redacted> {
    certain_obstacle(setup, hook, |impact| impact == Impact::Blocked)
}

/// Why `hook` cannot start, if it certainly cannot.
pub fn obstacle_to(setup: &Setup<'_>, hook: &Hook) -> Option<Redacted> {
    certain_obstacle(setup, hook, |_| true)
}

fn certain_obstacle(
    setup: &Setup<'_>,
    hook: &Hook,
    counts: fn(Impact) -> bool,
) -> Option<Redacted> {
    let (launch, launched) = (hook.launch.as_ref()?, Launched::Hook.unless_in(hook.plugin_root()));
    let wording = Wording { setup, invocation: Invocation::Interactive, launch, launched };
    let found = setup.start_of_hook(hook)?;
    let obstacles = found.obstacles.iter().filter(|it| counts(start::effect(hook, it, false).0));
    obstacles
        .map(|obstacle| wording.diagnostic(obstacle))
        .find(|it| it.certain)
        .map(|it| it.message)
}

/// The words after the script's name.
fn arguments(launch: &Launch, script: &Path) -> Vec<String> {
    let (name, words) =
        (name_of(script), launch.script().statements().flat_map(Statement::all_words));
    words
        .skip_while(|word| !word.raw.contains(&name))
        .skip(1)
        .map(|word| word.raw.clone())
        .collect()
}

fn unsupported(hook: &Hook) -> Option<Diagnostic> {
    hook.event.unsupported.contains(&hook.handler).then(|| {
        (TYPE_UNSUPPORTED
            .at(&hook.span, redacted!("{} runs no `{}` hook", hook.event.name, hook.handler)))
        .so(Impact::NotLoaded, "this one never runs")
    })
}

fn long_timeout(hook: &Hook) -> Option<Diagnostic> {
    let timeout = hook
        .timeout
        .as_ref()
        .filter(|timeout| timeout.value >= 1000.0 && timeout.value % 500.0 == 0.0)?;
    let message =
        redacted!("`timeout` is in seconds, so this is {:.0} minutes", timeout.value / 60.0);
    let name = timeout.span.location();
    let diagnostic = TIMEOUT
        .at(&timeout.span, message)
        .instead(Some((timeout.value / 1000.0).ceil().to_string()), Safety::WhenNamed);
    Some(diagnostic.quiet_if(hook.layer == LayerKind::Plugin).one_of(
        "all",
        name,
        "hooks have a `timeout` in milliseconds, but the unit is seconds",
    ))
}

/// Only the variables that the hook lists are put into its headers.
fn empty_header(setup: &Setup<'_>, hook: &Hook) -> Option<Diagnostic> {
    let is_passed = |name: &str| {
        let lists: Vec<_> = setup.values("httpHookAllowedEnvVars").map(|(_, list)| list).collect();
        hook.allowed_variables.iter().any(|it| it == name)
            && (lists.is_empty()
                || lists.iter().flat_map(|list| list.strings()).any(|it| it == name))
    };
    let (header, name) =
        hook.headers.iter().filter(|_| hook.handler == "http").find_map(|header| {
            let mut names = variables_in(&header.value).map(|(name, _)| name);
            Some((header, names.find(|name| !is_passed(name))?))
        })?;
    let list = if hook.allowed_variables.iter().any(|it| it == name) {
        "httpHookAllowedEnvVars"
    } else {
        "allowedEnvVars"
    };
    let diagnostic = VARIABLE_UNSET.at(&header.span, redacted!("{name} is not in `{list}`"));
    Some(
        diagnostic
            .so(Impact::NotLoaded, "the header goes out without it")
            .help(redacted!("add it to `{list}`")),
    )
}

fn unset_variable(setup: &Setup<'_>, hook: &Hook, found: &Inspection) -> Option<Diagnostic> {
    let in_command =
        |name: &str| hook.launch.iter().flat_map(Launch::texts).any(|it| it.contains(name));
    let is_unset = |name: &&str| {
        let is_foreign = match hook.owner {
            Owner::Settings => *name == PLUGIN_VARIABLE && in_command(name),
            Owner::Plugin(_) => {
                FOREIGN_PLUGIN_VARIABLES.contains(name)
                    && in_command(name)
                    && !in_command(PLUGIN_VARIABLE)
                    && !hook
                        .launch
                        .as_ref()
                        .is_some_and(|it| variables::is_tested(it.script(), name))
            }
            Owner::Extension => false,
        };
        (is_foreign || INVENTED_VARIABLES.iter().any(|start| name.starts_with(start)))
            && setup.variable(name).is_none()
    };
    let name = found.unassigned.iter().map(String::as_str).find(is_unset)?;
    let (impact, place) = (hook_impact(hook.can_block()), hook.span.location());
    if FOREIGN_PLUGIN_VARIABLES.contains(&name) {
        let diagnostic =
            VARIABLE_UNSET.at(&hook.span, redacted!("${name} is another tool's variable"));
        let diagnostic =
            diagnostic.so(impact, redacted!("this {} hook does not run", hook.event.name));
        let plural = format!("hooks do not run, because ${name} is another tool's variable");
        return Some(
            diagnostic.help(redacted!("write ${{{PLUGIN_VARIABLE}}}")).one_of(name, place, plural),
        );
    }
    if name == PLUGIN_VARIABLE {
        let cause = format!("${name} is set only in a plugin");
        let diagnostic = VARIABLE_UNSET
            .at(&hook.span, cause.clone())
            .so(impact, redacted!("this {} hook does not run", hook.event.name));
        return Some(diagnostic.help("start the path with \"$CLAUDE_PROJECT_DIR\" or `~`").one_of(
            name,
            place,
            format!("hooks do not run, because {cause}"),
        ));
    }

    Some(
        (VARIABLE_UNSET
            .at(&hook.span, redacted!("Claude Code never sets ${name}"))
            .so(impact, "this hook gets empty text for it"))
        .note_if(found.may_read_input || !in_command(name) && found.conduct.is_partial)
        .help("read the JSON on standard input, as `jq -r .tool_input.file_path` does")
        .one_of(name, place, format!("hooks use ${name}, which Claude Code never sets")),
    )
}
