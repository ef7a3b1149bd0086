//! Hooks that start, and then break their event's contract. Only what shell text spells out is judged.

mod answer;
mod ending;
mod input;
mod output;

use crate::claude::Setup;
use crate::claude::facts::contract::{self};
use crate::claude::hooks::Hook;
use crate::claude::launch::Launch;
use crate::claude::start::Inspection;
use crate::claude::start::plan::acts::{Act, Deed};
use crate::claude::start::plan::{Conduct, Runs};
use crate::diagnostic::{Diagnostic, Remedy, Rule};
use crate::model::redacted::{Redacted, redacted};
use crate::rules::flaws::hook_impact;

rules! { Hooks;
    CANNOT_BLOCK = "hook-cannot-block" {
        summary: "A guard refuses in a way that stops nothing",
        explanation: "Only exit code 2 blocks; after `exit 1` the call runs. An `async` hook ends too late to block. \
            A note.",
        fix: "Write `exit 2`, or remove `async`.",
        fires: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "if jq -e .tool_input.force; then echo Blocked >&2; exit 1; fi"}]}]}}"#)],
        sound: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "if jq -e .tool_input.force; then echo Blocked >&2; exit 2; fi"}]}]}}"#)],
    }
    ANSWER = "hook-answer" {
        summary: "A hook prints JSON that Claude Code rejects or ignores",
        explanation: "`decision` is `block` or `approve`. `permissionDecision` and `additionalContext` belong inside \
            `hookSpecificOutput`, beside the right `hookEventName`. PreCompact, PostCompact and SessionEnd take no such \
            object. A note where the answer would only have let the call through.",
        fix: "Print the answer in the shape that the finding names.",
        fires: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo '{\"decision\": \"deny\"}'"}]}]}}"#)],
        sound: [File(".claude/settings.json",
            r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo '{\"decision\": \"block\"}'"}]}]}}"#)],
    }
    OUTPUT = "hook-output" {
        summary: "What a hook prints does not arrive",
        explanation: "Claude gets plain text only from SessionStart and UserPromptSubmit, and only up to 10,000 \
            characters. A WorktreeCreate hook takes the place of git, and must print the new folder's path. A note.",
        fix: "Print a shorter text, or JSON with `hookSpecificOutput.additionalContext`.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "echo Run the tests"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo Run the tests"}]}]}}"#)],
    }
    INPUT = "hook-input" {
        summary: "A hook looks for its input where there is none",
        explanation: "A hook gets JSON on standard input and no arguments, so `$1` is empty. A field that the event \
            lacks is `null`. Drift for a script that reads only `$1`; otherwise a note.",
        fix: "Read standard input, as in `jq -r .tool_input.command`.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "jq .tool_output >> ~/log"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "jq .tool_response >> ~/log"}]}]}}"#)],
    }
    NEVER_STOPS = "hook-never-stops" {
        summary: "A Stop hook always sends Claude back to work",
        explanation: "`exit 2`, a `block` and `additionalContext` all do. Each prompt then costs about nine requests, \
            until Claude Code overrules the hook. A note.",
        fix: "Exit with 0 when `stop_hook_active` is true in the input.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "jq -e .stop_hook_active || exit 2"}]}]}}"#)],
    }
    OLD_BASH = "hook-old-bash" {
        summary: "A hook needs a newer bash than macOS has",
        explanation: "There `/bin/bash` and `/bin/sh` are bash 3.2, which lacks `mapfile`, `declare -A` and `${name,,}`. \
            Drift on a Mac where that line always runs; a note in `bob lint`.",
        fix: "Write the line for bash 3.2. Or install a newer bash, and start the script with `#!/usr/bin/env bash`.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/done.sh"}]}]}}"#),
            Executable("~/done.sh", "#!/bin/bash\nmapfile lines\n"),
            Executable("/bin/bash", ""),
            File("/System/Library/CoreServices/SystemVersion.plist", "")],
        sound: [Executable("~/done.sh", "#!/usr/bin/env bash\nmapfile lines\n"), Executable("~/bin/bash", "")],
    }
}

struct Judge<'a> {
    setup: &'a Setup<'a>,
    hook: &'a Hook,
    launch: &'a Launch,
    conduct: &'a Conduct,
    may_read_input: bool,
}

pub(super) fn check(
    setup: &Setup<'_>,
    hook: &Hook,
    launch: &Launch,
    found: &Inspection,
) -> Vec<Diagnostic> {
    let judge = Judge {
        setup,
        hook,
        launch,
        conduct: &found.conduct,
        may_read_input: found.may_read_input,
    };
    let of_contract = contract::of(hook.event.name).into_iter().flat_map(|contract| {
        [judge.answer(contract), judge.output(contract), judge.field(contract)]
    });
    let others = [
        judge.refusal(),
        judge.argument(),
        judge.opened_input(),
        judge.spoilt_answer(),
        judge.endless_stop(),
        judge.old_bash(),
    ];
    others.into_iter().chain(of_contract).flatten().collect()
}

impl<'a> Judge<'a> {
    fn acts(&self) -> impl Iterator<Item = &'a Act> + use<'a> {
        self.conduct.acts.iter()
    }

    /// Whether the command or one of its scripts has `text` anywhere.
    fn mentions(&self, text: &str) -> bool {
        self.launch.texts().any(|it| it.contains(text))
            || self.conduct.scripts.iter().any(|script| script.parsed().0.contains(text))
    }

    /// `what` completes a sentence about the script that has `act`, or about the hook.
    fn report(&self, rule: &'static Rule, act: &Act, what: Redacted) -> Diagnostic {
        let event = self.hook.event.name;
        let Some(place) = &act.line else {
            return rule.at(&self.hook.span, redacted!("this {event} hook ").and(what));
        };
        let message =
            redacted!("{}:{}: this {event} hook ", place.path.display(), place.line).and(what);
        let diagnostic = rule.about(&place.path, message).declared_at(&self.hook.span);
        diagnostic.with_remedy(Remedy::edit(&place.path, place.line))
    }

    /// Whether anything follows the name of its script.
    fn has_arguments(&self) -> bool {
        self.launch.script().statements().any(|statement| {
            let mut words = statement.call().iter().skip_while(|word| {
                !word.raw.contains(['/', '.'])
                    || word.raw.ends_with("/bash")
                    || word.raw.ends_with("/sh")
            });
            words.nth(1).is_some() && !self.conduct.scripts.is_empty()
        })
    }

    fn old_bash(&self) -> Option<Diagnostic> {
        let is_anywhere = self.setup.any_clone().is_some();
        self.acts().find_map(|act| {
            let Deed::NeedsNewBash { feature, shell } = &act.deed else { return None };
            let is_installed_apart =
                ["/opt/", "/usr/local/"].iter().any(|it| shell.starts_with(it));
            if is_installed_apart
                || !is_anywhere && !self.setup.is_old_bash(shell)
                || self.mentions("BASH_VERS")
            {
                return None;
            }
            let what = redacted!("uses `{feature}`, which the bash 3.2 of macOS lacks");
            let diagnostic = self
                .report(&OLD_BASH, act, what)
                .so(hook_impact(self.hook.can_block()), "that line fails there");
            Some(diagnostic.note_if(is_anywhere || act.runs != Runs::Always))
        })
    }
}
