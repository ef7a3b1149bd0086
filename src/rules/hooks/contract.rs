//! Hooks that start, and then break their event's contract. Only what shell text spells out is judged.

use serde_json::Value;

use crate::claude::Setup;
use crate::claude::facts::commands::lists;
use crate::claude::facts::contract::{
    self, Contract, DECISIONS, LONGEST_CONTEXT, MEANT_FIELDS, Output, PERMISSION_DECISIONS, STOPS,
    WRAPPED_KEYS, WRAPPER,
};
use crate::claude::hooks::Hook;
use crate::claude::launch::Launch;
use crate::claude::start::Inspection;
use crate::claude::start::plan::acts::{Act, Deed, EXPANDED};
use crate::claude::start::plan::{Conduct, Runs};
use crate::diagnostic::{Diagnostic, Impact, Remedy, Rule};
use crate::model::path::name_of;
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

const FROM_SESSION_START: &str = "give the text to Claude from a SessionStart hook";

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

fn refuses(answer: &Value) -> bool {
    let said = answer.to_string();
    ["\"deny\"", "\"block\"", "\"ask\"", "\"reject\""].iter().any(|it| said.contains(it))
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

    /// The JSON objects that it prints.
    fn answers(&self) -> impl Iterator<Item = (usize, Value)> + use<'a> {
        self.acts().enumerate().filter_map(|(place, act)| {
            let Deed::Prints(text) = &act.deed else { return None };
            let text = Some(text.trim()).filter(|text| text.starts_with('{'))?;
            let outside_quotes = |it: &str| {
                it.replace(&format!(":{EXPANDED}"), ":0").replace(&format!(": {EXPANDED}"), ":0")
            };
            Some((place, serde_json::from_str(&outside_quotes(text)).ok()?))
        })
    }

    fn refusal(&self) -> Option<Diagnostic> {
        const REFUSING: [&str; 9] = [
            "block",
            "denied",
            "deny",
            "refus",
            "reject",
            "forbid",
            "prohibit",
            "not allowed",
            "not permitted",
        ];
        if !self.hook.event.can_block {
            return None;
        }
        let exits = |code| self.acts().find(|act| act.deed == Deed::Exits(code));
        if self.hook.is_async {
            let act = exits(Some(2)).filter(|_| !self.hook.rewakes)?;
            let diagnostic = self.report(
                &CANNOT_BLOCK,
                act,
                "is `async`, so its `exit 2` comes too late".into(),
            );
            return Some(
                diagnostic.so(Impact::Unprotected, "the call runs").note().help("remove `async`"),
            );
        }
        let says_no = |act: &Act| {
            let (Deed::Prints(text) | Deed::Complains(text)) = &act.deed else { return false };
            REFUSING.iter().any(|word| text.to_lowercase().contains(word))
        };
        let mut stretches =
            self.conduct.acts.split_inclusive(|act| matches!(act.deed, Deed::Exits(_)));
        let act = stretches.find_map(|acts| {
            acts.last().filter(|last| last.deed == Deed::Exits(Some(1)) && acts.iter().any(says_no))
        })?;
        let has_another_way = self.hook.blocks_on_failure
            || exits(Some(2)).is_some()
            || ["ecision", "\"continue", "exit(2"].iter().any(|text| self.mentions(text));
        let diagnostic =
            self.report(&CANNOT_BLOCK, act, "refuses with `exit 1`, which does not block".into());
        let name = act
            .line
            .as_ref()
            .map_or_else(|| self.hook.span.location().to_string(), |it| name_of(&it.path));
        let diagnostic =
            diagnostic.so(Impact::Unprotected, "the call runs").note().help("write `exit 2`");
        (!has_another_way).then(|| {
            diagnostic.one_of("exit 1", name, "guards refuse with `exit 1`, which does not block")
        })
    }

    fn answer(&self, contract: &Contract) -> Option<Diagnostic> {
        let found = self.answers().filter_map(|(place, answer)| {
            let (cause, help) = self.fault_in(contract, &answer)?;
            // Exit code 2 blocks whatever was printed.
            let mut later = self.conduct.acts[place..].iter();
            let end = later.find(|act| matches!(act.deed, Deed::Exits(_)));
            if end.is_some_and(|act| act.deed == Deed::Exits(Some(2))) {
                return None;
            }
            let (said, refuses) = (answer.to_string(), refuses(&answer));
            // It may be for another agent, or come with a code that is not spelt out.
            let is_sound = |(_, other): (usize, Value)| {
                self::refuses(&other) && self.fault_in(contract, &other).is_none()
            };
            let has_code = |act: &Act| {
                act.deed == Deed::Exits(None) && self.mentions("exit $")
                    || self.mentions("return 2")
            };
            let is_doubtful =
                self.answers().any(is_sound) || has_code(end.unwrap_or(&self.conduct.acts[place]));
            let diagnostic = self
                .report(&ANSWER, &self.conduct.acts[place], cause.into())
                .help(help)
                .note_if(is_doubtful);
            Some(match (refuses, said.contains("additionalContext")) {
                (true, _) => {
                    diagnostic.so(hook_impact(self.hook.can_block()), "its refusal is lost")
                }
                (_, true) => diagnostic.so(Impact::NotLoaded, "Claude does not get its text"),
                _ => diagnostic.so(Impact::Advice, "the answer is lost"),
            })
        });
        found.min_by_key(|diagnostic| diagnostic.impact)
    }

    /// A refusal that is right, and that Claude Code never reads as one.
    fn spoilt_answer(&self) -> Option<Diagnostic> {
        let acts = &self.conduct.acts;
        let is_blocked_anyway =
            acts.iter().any(|act| matches!(act.deed, Deed::Exits(Some(2) | None)))
                || self.mentions("return 2");
        let is_prose = |act: &&Act| {
            act.runs == Runs::Always
                && matches!(&act.deed, Deed::Prints(text) if text.starts_with(char::is_alphabetic))
        };
        let after_prose = self
            .answers()
            .filter(|(_, answer)| refuses(answer))
            .find_map(|(place, _)| acts[..place].iter().find(is_prose));
        let is_refusal = |text: &str| {
            text.contains("ecision") && serde_json::from_str(text).is_ok_and(|it| refuses(&it))
        };
        let complaint = || {
            acts.iter().find(|act| matches!(&act.deed, Deed::Complains(text) if is_refusal(text)))
        };
        let (act, what, help) = match after_prose {
            _ if is_blocked_anyway || self.mentions("exec ") => return None,
            Some(act) => (
                act,
                "prints text before its JSON answer",
                "send that text to standard error, with `>&2`",
            ),
            None => (complaint()?, "prints its JSON answer to standard error", "remove the `>&2`"),
        };
        Some(
            self.report(&ANSWER, act, what.into())
                .so(hook_impact(self.hook.can_block()), "its refusal is lost")
                .help(help),
        )
    }

    /// Its input is a socket, which Linux does not open by that name.
    fn opened_input(&self) -> Option<Diagnostic> {
        let act = self.acts().find(|act| act.deed == Deed::OpensInput)?;
        let is_sure = act.runs == Runs::Always && self.setup.any_clone().is_none();
        let diagnostic = self.report(&INPUT, act, "opens /dev/stdin, which fails on Linux".into());
        let diagnostic =
            diagnostic.so(hook_impact(self.hook.can_block()), "it never sees its input");
        (cfg!(target_os = "linux") || self.setup.any_clone().is_some())
            .then(|| diagnostic.note_if(!is_sure).help("leave out `/dev/stdin`"))
    }

    /// The cause, and what to do.
    fn fault_in(&self, contract: &Contract, answer: &Value) -> Option<(String, String)> {
        let event = contract.event;
        let is_other = |word: &Value, known: &[&str]| {
            word.as_str().is_some_and(|it| !known.contains(&it) && !it.contains([EXPANDED, '$']))
        };
        // One script can serve several events, or several agents, and choose its answer.
        let chooses = || self.mentions("hook_event_name") || self.has_arguments();
        let wrapped = format!("put it inside `{WRAPPER}`, beside `\"hookEventName\": \"{event}\"`");
        if is_other(&answer["decision"], &DECISIONS) && !chooses() {
            let help = "write `block` to refuse, and print nothing to go on";
            return Some((
                "prints a `decision` that is neither `block` nor `approve`".to_owned(),
                help.to_owned(),
            ));
        }
        let takes = |key: &str| contract.answers.is_some_and(|keys| lists(keys, key));
        let decides = answer.get("decision").is_some() || answer["continue"] == false;
        let not_taken = |key: &str| {
            let help = match key {
                "additionalContext" => FROM_SESSION_START,
                _ if takes("decision") => {
                    "write `\"decision\": {\"behavior\": \"deny\"}`, or `allow`"
                }
                _ => "to refuse, print `\"decision\": \"block\"` at the top level",
            };
            let cause = format!("prints `{key}` where this event does not take it");
            (!decides && !chooses()).then(|| (cause, help.to_owned()))
        };
        let Some(inner) = answer.get(WRAPPER) else {
            let key = WRAPPED_KEYS.into_iter().find(|key| answer.get(key).is_some())?;
            return match takes(key) {
                _ if decides || self.mentions(WRAPPER) => None,
                true => {
                    Some((format!("prints `{key}` at the top level, where it is ignored"), wrapped))
                }
                false => not_taken(key),
            };
        };
        let name = &inner["hookEventName"];
        let cause = match contract.answers {
            _ if is_other(name, &[event])
                && (chooses() || self.mentions(&format!("\"{event}"))) =>
            {
                return None;
            }
            None if chooses() => return None,
            None => {
                return Some((
                    format!("prints `{WRAPPER}`, which this event does not take"),
                    FROM_SESSION_START.to_owned(),
                ));
            }
            _ if name.is_null() => "prints an answer without `hookEventName`",
            _ if is_other(name, &[event]) => "prints another event's `hookEventName`",
            _ if is_other(&inner["permissionDecision"], &PERMISSION_DECISIONS) => {
                return Some((
                    "prints a `permissionDecision` that is not known".to_owned(),
                    "write `deny`, `ask` or `allow`".to_owned(),
                ));
            }
            _ => {
                let mut keys = WRAPPED_KEYS.into_iter().filter(|key| inner.get(key).is_some());
                return if keys.clone().any(takes) { None } else { not_taken(keys.next()?) };
            }
        };
        Some((cause.to_owned(), format!("write `\"hookEventName\": \"{event}\"`")))
    }

    fn output(&self, contract: &Contract) -> Option<Diagnostic> {
        let prints =
            |act: &&Act| matches!(act.deed, Deed::Prints(_) | Deed::PrintsFile(_) | Deed::MayPrint);
        match contract.output {
            Output::Context => self.acts().find_map(|act| {
                let Deed::PrintsFile(file) = &act.deed else { return None };
                let length = self.setup.length_above(file, LONGEST_CONTEXT)?;
                let what = redacted!("prints the {length} characters of {}", name_of(file));
                let effect = redacted!("above {LONGEST_CONTEXT}, Claude gets only the start");
                Some(
                    self.report(&OUTPUT, act, what)
                        .so(Impact::Advice, effect)
                        .help("shorten it, or import it from CLAUDE.md"),
                )
            }),
            Output::Unseen => {
                let is_sentence = |act: &Act| matches!(&act.deed, Deed::Prints(it) if it.contains(' ') && !it.contains(['{', '\\']) && !it.starts_with(EXPANDED));
                let only_prints = self
                    .launch
                    .script()
                    .statements()
                    .all(|it| matches!(it.program(), Some("echo" | "printf")));
                let act =
                    self.acts().next().filter(|_| only_prints && self.acts().all(is_sentence))?;
                let diagnostic =
                    self.report(&OUTPUT, act, "only prints text, which Claude does not get".into());
                let plural = "hooks only print text, which Claude does not get";
                let help = redacted!(
                    "print JSON with `{WRAPPER}.additionalContext`, or with `systemMessage` for yourself"
                );
                Some(diagnostic.help(help).one_of("unseen", self.hook.span.location(), plural))
            }
            Output::Worktree if !self.conduct.is_partial && !self.hook.is_async => {
                let others =
                    self.setup.hooks().filter(|it| it.event == self.hook.event).count() > 1;
                let is_silent = self
                    .acts()
                    .filter(prints)
                    .all(|act| act.line.is_none() && !self.conduct.scripts.is_empty());
                let diagnostic = OUTPUT.at(
                    &self.hook.span,
                    "this WorktreeCreate hook takes the place of git, and prints no path",
                );
                (is_silent && !others).then(|| {
                    diagnostic
                        .so(Impact::NotLoaded, "no worktree can be made")
                        .note()
                        .help("remove it, or make it create the folder and print its path")
                })
            }
            Output::Worktree | Output::Other => None,
        }
    }

    fn field(&self, contract: &Contract) -> Option<Diagnostic> {
        self.acts().find_map(|act| {
            let Deed::Asks(path) = &act.deed else { return None };
            let (field, meant) =
                MEANT_FIELDS.iter().find(|(it, _)| path.split('.').nth(1) == Some(it))?;
            let what = redacted!("reads `.{field}`, which its input lacks");
            let diagnostic =
                self.report(&INPUT, act, what).so(Impact::NotLoaded, "it gets null").note();
            if lists(contract.fields, meant) {
                return (!self.mentions(&format!(".{meant}")))
                    .then(|| diagnostic.help(redacted!("write `.{meant}`")));
            }
            let is_shared = act.line.is_some()
                && self.setup.hooks().any(|it| {
                    it.event != self.hook.event
                        && it.launch.as_ref().is_some_and(|it| it.command == self.launch.command)
                });
            let chooses = self.mentions("hook_event_name")
                || self.mentions("transcript")
                || self.has_arguments();
            (!is_shared && !chooses).then_some(diagnostic)
        })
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

    fn argument(&self) -> Option<Diagnostic> {
        let act = self.acts().find(|act| act.deed == Deed::TakesArgument)?;
        if self.has_arguments()
            || self.may_read_input
            || self.mentions("set --")
            || self.mentions("xargs")
        {
            return None;
        }
        let has_input = contract::of(self.hook.event.name)
            .is_some_and(|it| it.fields.contains("tool") || it.fields == "prompt");
        let diagnostic = self.report(&INPUT, act, "reads `$1`, and is given no argument".into());
        let diagnostic =
            diagnostic.so(hook_impact(self.hook.can_block()), "it never sees its input");
        has_input.then(|| {
            diagnostic
                .note_if(self.conduct.is_partial || self.mentions("${1:-"))
                .help("read the JSON on standard input, as `jq -r .tool_input.command` does")
        })
    }

    fn endless_stop(&self) -> Option<Diagnostic> {
        if !STOPS.contains(&self.hook.event.name) || self.hook.is_async {
            return None;
        }
        let goes_on = |(_, answer): &(usize, Value)| {
            let inner = &answer[WRAPPER];
            let has_text = inner["additionalContext"]
                .as_str()
                .is_some_and(|it| it.contains(|c| c != EXPANDED));
            answer["decision"] == "block"
                || has_text && inner["hookEventName"] == self.hook.event.name
        };
        let by_answer = self.answers().filter(goes_on).map(|(place, _)| &self.conduct.acts[place]);
        let by_code = self.acts().filter(|act| act.deed == Deed::Exits(Some(2)));
        let act = by_code.chain(by_answer).find(|act| act.runs == Runs::Always)?;
        let diagnostic = self.report(&NEVER_STOPS, act, "always sends Claude back to work".into());
        Some(
            diagnostic
                .so(Impact::Advice, "each prompt costs about nine requests")
                .help("exit with 0 when `stop_hook_active` is true"),
        )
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
