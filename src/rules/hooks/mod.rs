//! Hooks that never fire, or that do not get what they expect.

mod selection;
pub mod start;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Check;
use super::launch::{Inspection, Inspector, Launched, Obstacle};
use super::settings::hook_impact;
use crate::claude::facts::{HELPERS, INVENTED_VARIABLES};
use crate::claude::hooks::{Hook, Owner};
use crate::claude::shell::expand::{PLUGIN_VARIABLE, ShellVariables, without_shell};
use crate::claude::shell::{Exit, Launch};
use crate::claude::{LayerKind, Setup};
use crate::diagnostic::{Diagnostic, HostSection, Impact, Safety};
use crate::model::path::{folder_of, name_of};
use crate::project::{Invocation, Machine};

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
            may read its input as well.",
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
        check.report_all(unsupported(hook).into_iter().chain(long_timeout(hook)));
        let Some(launch) = &hook.launch else { continue };
        let own_folder = (hook.owner == Owner::Extension).then(|| folder_of(hook.span.path()));
        let found = inspect(check, launch, hook.event.name, hook.plugin_root(), own_folder);
        for obstacle in found.obstacles {
            let (impact, effect) = match never_fires {
                true => start::effect(hook, Exit::Replaced),
                false => start::effect(hook, obstacle.exit),
            };
            check.report(obstacle.diagnostic.or_so(impact, effect));
        }
        check.report_all(unset_variable(setup, hook, launch, &found.scripts));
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
                let message = format!("{} runs twice on {}", name_of(script), hook.event.name);
                check.report(
                    DUPLICATE.at(&hook.span, message).see_also(&first.span, "it also runs here"),
                );
            }
        }
    }
    for (key, effect) in HELPERS {
        let Some((file, command)) = setup.values(key).next() else { continue };
        // The switch for hooks stops the status line too.
        let is_off = key == "statusLine.command" && setup.hooks_disabled_by(file.kind).is_some();
        let Some(launch) =
            Launch::of_line(command).filter(|launch| !is_off && !launch.command.is_empty())
        else {
            continue;
        };
        let found = inspect(check, &launch, key.trim_end_matches(".command"), None, None);
        check.report_all(
            found
                .obstacles
                .into_iter()
                .map(|obstacle| obstacle.diagnostic.or_so(Impact::NotLoaded, effect)),
        );
    }
}

/// Reports the remarks and errors; what follows from the obstacles is for the caller to say.
fn inspect(
    check: &mut Check<'_>,
    launch: &Launch,
    label: &str,
    plugin_root: Option<&Path>,
    own_folder: Option<&Path>,
) -> Inspection {
    let inspector = Inspector {
        machine: check.machine,
        setup: check.setup,
        invocation: check.invocation,
        launch,
        launched: Launched::Hook.unless_in(plugin_root),
        own_folder,
    };
    let found = inspector
        .inspect(ShellVariables::new(check.setup, plugin_root), &launch.script(without_shell));
    check.cannot_read(HostSection::Hooks, &found.errors);
    check.report_all(
        found
            .remarks
            .iter()
            .map(|remark| start::of_remark(remark, label, &launch.span, plugin_root.is_some())),
    );
    found
}

/// Why `hook` refuses every call that it selects, if it certainly does.
pub fn blocks_by_failing(machine: &Machine<'_>, setup: &Setup<'_>, hook: &Hook) -> Option<String> {
    let launch = hook.launch.as_ref()?;
    let launched = Launched::Hook.unless_in(hook.plugin_root());
    let inspector = Inspector {
        machine,
        setup,
        invocation: Invocation::Interactive,
        launch,
        launched,
        own_folder: None,
    };
    let found = inspector
        .inspect(ShellVariables::new(setup, hook.plugin_root()), &launch.script(without_shell));
    let blocks = |obstacle: &Obstacle| {
        obstacle.diagnostic.certain && start::effect(hook, obstacle.exit).0 == Impact::Blocked
    };
    found.obstacles.into_iter().find(blocks).map(|obstacle| obstacle.diagnostic.message)
}

/// What follows the script's name.
fn arguments(launch: &Launch, script: &Path) -> (Option<String>, Option<Vec<String>>) {
    let after = launch
        .command
        .split_once(&name_of(script))
        .map(|(_, after)| after.trim_matches(['"', '\'', ' ']).to_owned());
    (after, launch.args.clone())
}

fn unsupported(hook: &Hook) -> Option<Diagnostic> {
    hook.event.unsupported.contains(&hook.handler).then(|| {
        (TYPE_UNSUPPORTED
            .at(&hook.span, format!("{} runs no `{}` hook", hook.event.name, hook.handler)))
        .so(Impact::NotLoaded, "this one never runs")
    })
}

fn long_timeout(hook: &Hook) -> Option<Diagnostic> {
    let timeout = hook
        .timeout
        .as_ref()
        .filter(|timeout| timeout.value >= 1000.0 && timeout.value % 500.0 == 0.0)?;
    let message =
        format!("`timeout` is in seconds, so this is {:.0} minutes", timeout.value / 60.0);
    let name = format!("{}:{}", name_of(timeout.span.path()), timeout.span.line());
    let diagnostic = TIMEOUT
        .at(&timeout.span, message)
        .instead(Some((timeout.value / 1000.0).ceil().to_string()), Safety::WhenNamed);
    Some(diagnostic.quiet_if(hook.layer == LayerKind::Plugin).one_of(
        "all",
        name,
        "hooks have a `timeout` in milliseconds, but the unit is seconds",
    ))
}

fn unset_variable(
    setup: &Setup<'_>,
    hook: &Hook,
    launch: &Launch,
    scripts: &[PathBuf],
) -> Option<Diagnostic> {
    let line = [&launch.command]
        .into_iter()
        .chain(launch.args.iter().flatten())
        .cloned()
        .collect::<Vec<_>>()
        .join(" ");
    let is_unset = |name: &&str| {
        let is_foreign = *name == PLUGIN_VARIABLE && hook.owner == Owner::Settings;
        (is_foreign || INVENTED_VARIABLES.iter().any(|start| name.starts_with(start)))
            && !line.contains(&format!("{name}="))
            && !line.contains(&format!("{name}:-"))
            && setup.variable(name).is_none()
    };
    let mut names = line.split('$').skip(1).filter_map(|rest| {
        rest.trim_start_matches('{').split(|c: char| !c.is_ascii_uppercase() && c != '_').next()
    });
    let name = names.find(is_unset)?;
    let (impact, place) = (
        hook_impact(hook.can_block()),
        format!("{}:{}", name_of(hook.span.path()), hook.span.line()),
    );
    if name == PLUGIN_VARIABLE {
        let cause = format!("${name} is set only in a plugin");
        let diagnostic = VARIABLE_UNSET
            .at(&hook.span, &cause)
            .so(impact, format!("this {} hook does not run", hook.event.name));
        return Some(diagnostic.help("start the path with \"$CLAUDE_PROJECT_DIR\" or `~`").one_of(
            name,
            place,
            format!("hooks do not run, because {cause}"),
        ));
    }
    let may_read_input =
        !scripts.is_empty() || ["stdin", "$(cat", "jq "].iter().any(|sign| line.contains(sign));
    Some(
        (VARIABLE_UNSET
            .at(&hook.span, format!("Claude Code never sets ${name}"))
            .so(impact, "this hook gets empty text for it"))
        .note_if(may_read_input)
        .help("read the JSON on standard input, as `jq -r .tool_input.file_path` does")
        .one_of(name, place, format!("hooks use ${name}, which Claude Code never sets")),
    )
}
