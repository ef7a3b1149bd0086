//! Hooks and helper commands that cannot start, and what follows from that.

use std::path::Path;

use serde_json::Value;

use crate::claude::hooks::matcher::Matcher;
use crate::claude::hooks::{Hook, Owner};
use crate::claude::launch::Launch;
use crate::claude::start::expand::Unknown;
use crate::claude::start::plan::Remark;
use crate::claude::start::plan::Runs;
use crate::claude::start::quoting;
use crate::claude::start::{ExitStatus, Obstacle};
use crate::diagnostic::{Diagnostic, Impact};
use crate::diagnostic::{Fix, Op};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::rules::absent::absent_folders;
use crate::rules::flaws::hook_impact;
use crate::syntax::shell::Limit;

rules! { Hooks;
    MISSING = "hook-missing" {
        summary: "A hook's script does not exist",
        explanation: "The hook does not run. Behind Python, `uv` or dash the exit code is 2, which blocks every prompt \
            or tool call that the hook selects. A `~` in quotes is not expanded, so that counts too. The same goes \
            for the status line and helpers such as `apiKeyHelper`. A note behind a condition or with a fallback, \
            or where a script goes on without it. \
            In `bob lint`, a script that has not been added to git is a note, and drift during a commit.",
        fix: "Correct the path, restore the script, or remove the hook.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.sh"}]}]}}"#)],
        sound: [Executable("~/done.sh", "#!/bin/sh\n")],
    }
    NOT_EXECUTABLE = "hook-not-executable" {
        summary: "A hook's script lacks its execute bit",
        explanation: "It fails with exit code 126, which lets the call through. A guard then guards nothing.",
        fix: "`chmod +x` the script, and commit that change too.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.sh"}]}]}}"#),
            File("~/done.sh", "#!/bin/sh\n")],
        sound: [Executable("~/done.sh", "#!/bin/sh\n")],
    }
    CRLF = "hook-crlf" {
        summary: "A hook's script has Windows line endings",
        explanation: "The carriage return becomes part of the interpreter's name, or of a word such as `then`.",
        fix: "Convert it to LF. `*.sh text eol=lf` in `.gitattributes` keeps it so.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.sh"}]}]}}"#),
            Executable("~/done.sh", "#!/bin/sh\r\n")],
        sound: [Executable("~/done.sh", "#!/bin/sh\n")],
    }
    SCRIPT_BROKEN = "hook-script-broken" {
        summary: "A hook's script is there, but cannot be run",
        explanation: "It has no `#!` line, or a byte-order mark before it; its shell cannot parse it; it is a Git LFS \
            pointer; or it was built for another system. A shell that cannot parse a script exits with 2, which blocks, \
            and so does an older dash at `set -o pipefail`. Dash has no `[[` or `source`: a note, unless \
            `set -e` ends the script there. After a conditional `exit 0`, all three are notes.",
        fix: "The finding says which it is. Most often the first line must be `#!/usr/bin/env bash` or `python3`.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.py"}]}]}}"#),
            Executable("~/done.py", "import sys\n")],
        sound: [Executable("~/done.py", "#!/usr/bin/env python3\nimport sys\n")],
    }
    PROGRAM_MISSING = "hook-program-missing" {
        summary: "A hook's program or interpreter is not installed",
        explanation: "It is not on `PATH`, so the hook fails. A note in a snapshot and in the monitor, whose `PATH` is not yours.",
        fix: "Install the program, or remove the hook.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "chime"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "which chime && chime"}]}]}}"#)],
    }
    SHELL_SYNTAX = "hook-shell-syntax" {
        summary: "/bin/sh cannot parse a hook's command",
        explanation: "Commands run under `/bin/sh`, also with `\"shell\": \"bash\"`, and on Debian and Ubuntu that is \
            dash. A syntax error exits with 2, which blocks. A note for `[[`, `pipefail` and `source`, which dash \
            parses but does not know.",
        fix: "Correct the command, wrap it in `bash -c`, or move it into a script.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo 'done"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo 'done'"}]}]}}"#)],
    }
    UNQUOTED_PATH = "hook-unquoted-path" {
        summary: "A path variable in a hook is not in quotes",
        explanation: "The path splits where it has a space. Drift where it has one now; otherwise a note, shown with `--verbose`.",
        fix: "Put the variable in double quotes: `\"$CLAUDE_PROJECT_DIR\"/done.sh`.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "$HOME/done.sh"}]}]}}"#),
            Executable("~/done.sh", "#!/bin/sh\n")],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.sh"}]}]}}"#)],
    }
    RELATIVE_PATH = "hook-relative-path" {
        summary: "A hook finds its script only from the project's root",
        explanation: "A hook runs in the folder where Claude is at that moment, so it fails after any `cd`. A note.",
        fix: "Start the path with `\"$CLAUDE_PROJECT_DIR\"`, or in a plugin with `\"${CLAUDE_PLUGIN_ROOT}\"`.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./done.sh"}]}]}}"#),
            Executable("done.sh", "#!/bin/sh\n")],
        sound: [File(".claude/settings.json",
            r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/done.sh"}]}]}}"#)],
    }
    ABSOLUTE_HOME = "hook-absolute-home" {
        summary: "A hook spells out this machine's home folder",
        explanation: "It works here, and breaks wherever the home folder has another name. A note, \
            but drift in `bob lint`, where any person's home counts. There it stays a note in what may be a \
            pattern or a path in a container, as after `grep` or `docker`.",
        fix: "Write `~` or `\"$HOME\"`.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "/home/example/done.sh"}]}]}}"#),
                Executable("~/done.sh", "#!/bin/sh\n")],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.sh"}]}]}}"#)],
    }
    UNCHECKED = "hook-unchecked" {
        summary: "A hook could not be checked fully",
        explanation: "It is inline code, has a substitution, or depends on a project that was not given. `bob` never \
            runs a hook to find out. A note, shown with `--verbose`.",
        fix: "Nothing needs to change. `bob doctor --project` checks those that depend on the project.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "$(echo true)"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#)],
    }
}

/// What follows for `hook`. One that `never_fires` blocks nothing, however it ends.
pub(super) fn effect(hook: &Hook, obstacle: &Obstacle, never_fires: bool) -> (Impact, Redacted) {
    let (impact, effect) = certain_effect(hook, obstacle, never_fires);
    (
        impact,
        if obstacle.runs == Runs::Always {
            effect
        } else {
            redacted!("if it gets that far, {effect}")
        },
    )
}

fn certain_effect(hook: &Hook, obstacle: &Obstacle, never_fires: bool) -> (Impact, Redacted) {
    let fails_closed = !never_fires
        && (obstacle.exit == ExitStatus::Two
            || obstacle.exit == ExitStatus::OtherFailure && hook.blocks_on_failure);
    let is_prompt = hook.event.name == "UserPromptSubmit";
    // Claude Code lets a prompt through when a plugin's script is missing.
    if !hook.can_block() || !fails_closed || is_prompt && matches!(hook.owner, Owner::Plugin(_)) {
        let goes_on = obstacle.needed_by.is_some()
            && matches!(obstacle.exit, ExitStatus::Unknown | ExitStatus::Success);
        let part = if goes_on { "that part of " } else { "" };
        return (
            hook_impact(hook.can_block()),
            redacted!("{part}this {} hook does not run", hook.event.name),
        );
    }
    let shown = |text: &str| Redacted::shortened(text, 60);
    let what = match (hook.condition_text(), Matcher::parse(hook.matcher_text())) {
        _ if is_prompt => "prompt".into(),
        (Some(condition), _) => redacted!("call that matches {}", shown(condition)),
        (None, Matcher::All) => "tool call".into(),
        (None, Matcher::Words(tools)) => redacted!("{} call", shown(&tools.join(" or "))),
        (None, _) => redacted!("call of a tool that matches {}", shown(hook.matcher_text())),
    };
    let when = if hook.owner == Owner::Extension { " while this file is in use" } else { "" };
    (Impact::Blocked, redacted!("every {what} will be blocked{when}"))
}

/// `label` names the hook without its command, whose arguments can be secret.
pub(super) fn of_remark(
    remark: &Remark,
    label: &str,
    launch: &Launch,
    in_plugin: bool,
) -> Diagnostic {
    let span = &launch.span;
    let past_limit = |what: Redacted, limit: &Limit| {
        UNCHECKED.at(span, redacted!("{what} is not checked: it is {limit}"))
    };
    let anchor = if in_plugin { "\"${CLAUDE_PLUGIN_ROOT}\"" } else { "\"$CLAUDE_PROJECT_DIR\"" };
    let (rule, one, many, help) = match remark {
        Remark::Unquoted { variable, .. } => (
            &UNQUOTED_PATH,
            "has a path variable outside quotes, so it breaks where that path has a space",
            "have a path variable outside quotes, so they break where that path has a space",
            Some(redacted!("write \"${variable}\"")),
        ),
        Remark::Relative(_) => (
            &RELATIVE_PATH,
            "works only from the project's root",
            "work only from the project's root",
            Some(redacted!("start the path with {anchor}")),
        ),
        Remark::AbsoluteHome => (
            &ABSOLUTE_HOME,
            "spells out this machine's home, so it breaks on others",
            "spell out this machine's home, so they break on others",
            Some("start the path with \"$HOME\"".into()),
        ),
        Remark::Unchecked(Unknown::Past(limit)) => {
            return past_limit(redacted!("this {label} hook"), limit);
        }
        Remark::PastLimit(script, limit) => {
            return past_limit(redacted!("{}", script.display()), limit);
        }
        Remark::Unchecked(Unknown::Project) => (
            &UNCHECKED,
            "depends on the project; check it with bob doctor --project",
            "depend on the project; check them with bob doctor --project",
            None,
        ),
        Remark::Unchecked(Unknown::Opaque) => (
            &UNCHECKED,
            "is not fully checked: only running it would show what it starts",
            "are not fully checked, since only running them would show what they start",
            None,
        ),
    };
    let name = redacted!("{label} ({})", span.location());
    let diagnostic = rule.at(span, redacted!("this {label} hook {one}")).one_of(
        one,
        name,
        redacted!("hooks {many}"),
    );
    let variable = if in_plugin { "${CLAUDE_PLUGIN_ROOT}" } else { "$CLAUDE_PROJECT_DIR" };
    let diagnostic = diagnostic.with_fix(match remark {
        Remark::Relative(path) => {
            rewritten(launch, quoting::anchored(launch, path, variable, path).as_deref())
        }
        _ => None,
    });
    let is_quiet = matches!(remark, Remark::Unchecked(_) | Remark::Unquoted { .. });
    help.into_iter().fold(diagnostic.quiet_if(is_quiet), Diagnostic::help)
}

/// Many scripts in one folder that is not there are one fault. A few are still named one by one,
/// since each then comes with its own line to edit.
pub(in crate::rules) fn group_absent_folders(diagnostics: &mut Vec<Diagnostic>) {
    const MOST_NAMED_SINGLY: usize = 5;
    fn script(diagnostic: &Diagnostic) -> Option<&Path> {
        diagnostic.subject.as_deref().filter(|_| *diagnostic.rule == MISSING)
    }
    let absent = absent_folders(
        diagnostics.iter().filter_map(|it| script(it).zip(it.absent_folder.as_deref())),
    );
    let group = |diagnostic: Diagnostic| match script(&diagnostic)
        .and_then(|script| Some((script, absent.get(script)?)))
    {
        Some((script, (folder, scripts))) if *scripts > MOST_NAMED_SINGLY => {
            let name = script.strip_prefix(folder).unwrap_or(script).display().to_string();
            let effect =
                diagnostic.effect.as_deref().filter(|_| diagnostic.impact == Impact::Blocked);
            let plural = redacted!(
                "scripts are in {}, which does not exist, so {}",
                folder.display(),
                effect.unwrap_or("their hooks do not run")
            );
            diagnostic.one_of(folder.display(), name, plural)
        }
        _ => diagnostic,
    };
    *diagnostics = std::mem::take(diagnostics).into_iter().map(group).collect();
}

/// Only in JSON, where the span is known to be the whole string.
pub(super) fn rewritten(launch: &Launch, command: Option<&str>) -> Option<Fix> {
    let (span, command) = (&launch.span, Value::from(command?).to_string());
    let is_json = span.path().extension().is_some_and(|ending| ending == "json");
    is_json.then(|| Fix::safe(Op::Edit(span.clone(), command)))
}
