//! The moments of a session at which hooks could run, each with what was recorded of them.

use std::collections::HashMap;
use std::path::PathBuf;

use super::archive::{GAP, Log};
use super::row::{Author, CallEnd, Fact, Outcome, Row, ToolCall};
use crate::claude::facts::events::{
    POST_TOOL_USE, POST_TOOL_USE_FAILURE, PRE_TOOL_USE, SESSION_START, USER_PROMPT_SUBMIT,
};
use crate::claude::facts::versions::Feature;
use crate::model::time::Stamp;

/// At the end of a transcript that is this fresh, hooks may still be running.
const SECONDS_UNSETTLED: i64 = 60;

pub struct Occasion {
    /// Of the row that shows it.
    pub uuid: String,
    pub at: Stamp,
    pub event: &'static str,
    /// What a matcher is compared with.
    pub subject: Option<String>,
    pub call: Option<ToolCall>,
    /// A hook that it selects, and that left no record, succeeded.
    pub is_complete: bool,
    pub outcomes: Vec<Outcome>,
    id: Option<String>,
}

#[derive(Default)]
pub struct Occasions {
    /// Where the session started.
    pub start: Option<PathBuf>,
    pub all: Vec<Occasion>,
    is_start_read: bool,
}

impl Occasions {
    pub fn read(log: &Log, lines: &[u8], now: Stamp) -> Self {
        let mut found = Self::default();
        let mut calls = HashMap::new();
        // The hooks of the occasions from here on may have their records still to come.
        let mut unsettled = 0;
        for line in lines.split(|&byte| byte == b'\n') {
            if line == GAP {
                // Whatever ran in between is not known, so only the session's start says anything of now.
                found.all[unsettled..].iter_mut().for_each(|cut| cut.is_complete = false);
                found.all.retain(|it| it.event == SESSION_START);
                (calls, unsettled) = (HashMap::new(), found.all.len());
                found.is_start_read = true;
            }
            let Some(row) = Row::parse(line) else { continue };
            let at = |event, subject: Option<&str>| Occasion {
                uuid: row.uuid.to_owned(),
                at: row.at,
                event,
                subject: subject.map(String::from),
                call: None,
                is_complete: Feature::HookRecords.is_in(row.version()),
                outcomes: Vec::new(),
                id: None,
            };
            if !std::mem::replace(&mut found.is_start_read, true) && !row.is_sidechain {
                found.all.push(at(SESSION_START, Some("startup")));
            }
            found.start = found.start.or_else(|| Some(log.start_above(row.cwd())?.to_owned()));
            if row.is_of_the_model() {
                unsettled = found.all.len();
            }
            for fact in row.facts() {
                match fact {
                    Fact::Prompt => {
                        unsettled = found.all.len();
                        found.all.push(at(USER_PROMPT_SUBMIT, None));
                    }
                    Fact::Call { id, call } => {
                        let before = at(PRE_TOOL_USE, Some(&call.tool));
                        calls.insert(id.clone(), found.all.len());
                        found.all.push(Occasion {
                            is_complete: false,
                            id: Some(id),
                            call: Some(call),
                            ..before
                        });
                    }
                    Fact::Result { id, end, .. } => {
                        if let Some(before) = calls.remove(&id) {
                            found.end_call(before, end, at(POST_TOOL_USE, None));
                        }
                    }
                    Fact::Hook(outcome) => found.add(at(outcome.event.name, None), outcome),
                    Fact::Typed(_) => {}
                }
            }
        }
        for last in found.all[unsettled..].iter_mut().filter(|it| it.event != PRE_TOOL_USE) {
            last.is_complete &= now.seconds_since(last.at) > SECONDS_UNSETTLED;
        }
        found
    }

    fn end_call(&mut self, before: usize, end: CallEnd, after: Occasion) {
        let before = &mut self.all[before];
        before.is_complete = after.is_complete && end != CallEnd::Abandoned;
        let event = match end {
            CallEnd::Ran => POST_TOOL_USE,
            CallEnd::Failed => POST_TOOL_USE_FAILURE,
            CallEnd::Denied | CallEnd::Abandoned => return,
        };
        let (subject, call, id) = (before.subject.clone(), before.call.clone(), before.id.clone());
        self.all.push(Occasion { event, subject, call, id, ..after });
    }

    /// An outcome belongs to its call. Where it names none that is known, it belongs to the latest
    /// occasion of its kind, and failing that to one of its `own`.
    fn add(&mut self, own: Occasion, outcome: Outcome) {
        let is_of_its_event = |it: &Occasion| it.event == own.event;
        let is_its_call =
            |it: &Occasion| is_of_its_event(it) && it.id.is_some() && it.id == outcome.call;
        let is_open = |it: &Occasion| {
            let fits = match &it.call {
                Some(_) => outcome.call.is_none() && it.subject == outcome.subject,
                // How the session started is assumed, until a record says otherwise.
                None if outcome.author == Author::SomeAsync && it.event != SESSION_START => true,
                None => it.is_complete && (it.subject == outcome.subject || self.all.len() == 1),
            };
            is_of_its_event(it) && fits
        };
        let is_new_to =
            |&place: &usize| self.all[place].outcomes.iter().all(|it| it.author != outcome.author);
        let latest = || self.all.iter().rposition(is_open).filter(is_new_to);
        let place = self.all.iter().rposition(is_its_call).or_else(latest).unwrap_or_else(|| {
            self.all.push(Occasion { id: outcome.call.clone(), is_complete: false, ..own });
            self.all.len() - 1
        });
        let occasion = &mut self.all[place];
        occasion.subject = outcome.subject.clone().or(occasion.subject.take());
        occasion.outcomes.push(outcome);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;

    const ROWS: [&str; 6] = [
        r#""type":"user","permissionMode":"a","message":{"content":"<command-name>/é</command-name>"}"#,
        r#""type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"a"}}]}"#,
        r#""type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","is_error":true}]}"#,
        r#""type":"attachment","attachment":{"type":"hook_non_blocking_error","hookEvent":"PreToolUse","toolUseID":"1","stderr":"\ud83d"}"#,
        r#""type":"attachment","attachment":{"type":"async_hook_response","hookEvent":"SessionStart","hookName":"a:","exitCode":9}"#,
        r#""type":"system","hookInfos":[{"command":"a"},{}]"#,
    ];

    fn line() -> impl Strategy<Value = Vec<u8>> {
        let whole = |row| {
            format!(r#"{{"uuid":"a","cwd":"/a","timestamp":"2026-06-30",{row}}}"#).into_bytes()
        };
        let sound = select(&ROWS[..]).prop_map(whole);
        let damaged = (sound.clone(), any::<Index>(), 0..9_usize, "[\"{}:,\\\\0-9é]{0,3}")
            .prop_map(|(mut line, at, cut, text)| {
                let at = at.index(line.len());
                line.splice(at..(at + cut).min(line.len()), text.bytes());
                line
            });
        prop_oneof![5 => sound, 5 => damaged, 1 => Just(GAP.to_vec())]
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_recorded_outcome_is_kept_once_whatever_surrounds_it(lines in prop::collection::vec(line(), 0..30)) {
            let log = Log { path: "/projects/-a/1.jsonl".into(), len: 0, modified: (0, 0) };
            let read = Occasions::read(&log, &lines.join(&b'\n'), Stamp(chrono::DateTime::UNIX_EPOCH));
            let recorded = |lines: &[Vec<u8>]| {
                let facts = lines.iter().filter_map(|line| Row::parse(line)).flat_map(|row| row.facts());
                facts.filter(|fact| matches!(fact, Fact::Hook(_))).count()
            };
            let after_gap = lines.rsplit(|line| line == GAP).next().unwrap();
            let kept = read.all.iter().map(|it| it.outcomes.len()).sum::<usize>();
            prop_assert!((recorded(after_gap)..=recorded(&lines)).contains(&kept));
        }
    }
}
