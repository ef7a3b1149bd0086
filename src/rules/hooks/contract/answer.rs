//! The JSON that a hook answers with.

use super::{ANSWER, Judge};
use crate::claude::facts::commands::lists;
use crate::claude::facts::contract::{
    Contract, DECISIONS, PERMISSION_DECISIONS, WRAPPED_KEYS, WRAPPER,
};
use crate::claude::start::plan::Runs;
use crate::claude::start::plan::acts::{Act, Deed, EXPANDED};
use crate::diagnostic::{Diagnostic, Impact};
use crate::rules::flaws::hook_impact;
use serde_json::Value;

const FROM_SESSION_START: &str = "give the text to Claude from a SessionStart hook";

fn refuses(answer: &Value) -> bool {
    let words = [answer, &answer[WRAPPER]]
        .into_iter()
        .flat_map(|it| [&it["decision"], &it["permissionDecision"], &it["decision"]["behavior"]]);
    words.filter_map(Value::as_str).any(|word| lists("deny block ask reject", word))
}

impl<'a> Judge<'a> {
    /// The JSON objects that it prints.
    pub(super) fn answers(&self) -> impl Iterator<Item = (usize, Value)> + use<'a> {
        self.acts().enumerate().filter_map(|(place, act)| {
            let Deed::Prints(text) = &act.deed else { return None };
            let text = Some(text.trim()).filter(|text| text.starts_with('{'))?;
            let outside_quotes = |it: &str| {
                it.replace(&format!(":{EXPANDED}"), ":0").replace(&format!(": {EXPANDED}"), ":0")
            };
            Some((place, serde_json::from_str(&outside_quotes(text)).ok()?))
        })
    }

    pub(super) fn answer(&self, contract: &Contract) -> Option<Diagnostic> {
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
    pub(super) fn spoilt_answer(&self) -> Option<Diagnostic> {
        let acts = &self.conduct.acts;
        let is_blocked_anyway =
            acts.iter().any(|act| matches!(act.deed, Deed::Exits(Some(2) | None)))
                || self.mentions("return 2")
                || self.mentions("exit(2");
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
            _ if is_blocked_anyway || !self.hook.event.can_block || self.mentions("exec ") => {
                return None;
            }
            Some(act) => (
                act,
                "prints text before its JSON answer",
                "send that text to standard error, with `>&2`",
            ),
            None if self.answers().any(|(_, answer)| refuses(&answer)) => return None,
            None => (complaint()?, "prints its JSON answer to standard error", "remove the `>&2`"),
        };
        Some(
            self.report(&ANSWER, act, what.into())
                .so(hook_impact(self.hook.can_block()), "its refusal is lost")
                .help(help),
        )
    }

    /// The cause, and what to do.
    fn fault_in(&self, contract: &Contract, answer: &Value) -> Option<(String, String)> {
        let event = contract.event;
        let is_other = |word: &Value, known: &[&str]| {
            word.as_str()
                .is_some_and(|it| !known.contains(&it) && !it.contains([EXPANDED, '$', '`']))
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
        let name = &Some(inner).filter(|it| it.is_object())?["hookEventName"];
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
}
