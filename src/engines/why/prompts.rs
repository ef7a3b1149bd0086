//! A bare `bob why`: the permission prompts of the last weeks, and the rules that would end them.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::Result;
use memchr::memmem;
use schemars::JsonSchema;
use serde::Serialize;

use super::{is_meant_to_be_stopped, near_misses};
use crate::claude::facts::files::{CLAUDE_FOLDER, LOCAL_SETTINGS, SETTINGS};
use crate::claude::facts::records::{OF_CALLS, OF_REPLIES, QUESTIONS};
use crate::claude::permissions::call::Call;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::policy::{Policy, Ruling};
use crate::claude::permissions::suggest;
use crate::claude::records::archive::{Archive, Log};
use crate::claude::records::month::Sieve;
use crate::claude::records::row::{Fact, Reply, Row, ToolCall};
use crate::claude::{Place, Setup};
use crate::model::path::DocPath;
use crate::model::redacted::Redacted;
use crate::model::text::is_unprintable;
use crate::model::time::Stamp;
use crate::project::Machine;
use crate::system::parallel;

pub const SCHEMA: &str = "bob-prompts/1";

/// Fewer approvals are no habit.
const FEWEST_APPROVALS: usize = 3;
/// A result follows its call within this many calls.
const MOST_OPEN_CALLS: usize = 64;
const LONGEST_CALL: usize = 256 * 1024;
const CALLS_PER_THREAD: usize = 16;

/// How often Claude Code asked a person for permission, in any project.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Prompts {
    schema: &'static str,
    pub since: Stamp,
    pub prompts: usize,
    /// How many of them the `suggestions` would together have ended.
    pub ended: usize,
    /// Most prompts first.
    pub suggestions: Vec<Suggestion>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Suggestion {
    pub rule: String,
    /// The approved calls that need it, and that would still ask today.
    pub prompts: usize,
    pub projects: usize,
    /// The settings file that it belongs in.
    pub file: DocPath,
}

#[derive(Default)]
struct Reading {
    /// Lines with a call. Few are asked about, so they are parsed only then.
    open_calls: VecDeque<Vec<u8>>,
    asked: Vec<(String, Asked)>,
}

struct Asked {
    reply: Reply,
    /// Where its session started, and the call, where both are known.
    about: Option<(PathBuf, ToolCall)>,
}

/// Equal calls that were approved in one folder, and the rules that they need.
struct Approved {
    project: PathBuf,
    times: usize,
    rules: Vec<String>,
}

pub fn report(machine: &Machine<'_>, since: Stamp) -> Result<Prompts> {
    let archive = Archive::required(machine.context)?;
    let sieve = Sieve::new(OF_REPLIES.into_iter().chain([OF_CALLS]))?;
    let read = archive.scan(
        &archive.transcripts_since(since, None),
        &sieve,
        |reading: &mut Reading, log, line, text| match text {
            OF_CALLS => reading.remember(line),
            _ => reading.add_replies(log, line, since),
        },
    );
    let asked: HashMap<_, _> = read.into_iter().flat_map(|reading| reading.asked).collect();

    let (mut times, mut refused) = (BTreeMap::<_, HashMap<_, usize>>::new(), Vec::new());
    for Asked { reply, about } in asked.values() {
        match (reply, about) {
            (Reply::Approved, Some((start, call))) => {
                *times.entry(start).or_default().entry(call).or_default() += 1
            }
            (Reply::Refused, Some((start, call))) => refused.push((start, call)),
            _ => {}
        }
    }
    let mut approved: Vec<_> =
        times.iter().flat_map(|(start, calls)| with_rules(machine, start, calls)).collect();
    let refused: Vec<_> = refused
        .into_iter()
        .filter_map(|(start, call)| Refused::new(machine, start, call))
        .collect();
    let rules: BTreeSet<_> = approved.iter().flat_map(|it| &it.rules).cloned().collect();
    let unwanted: BTreeSet<_> = rules
        .into_iter()
        .filter(|rule| refused.iter().any(|call| call.is_covered_by(rule)))
        .collect();
    approved
        .retain(|it| !it.rules.is_empty() && it.rules.iter().all(|rule| !unwanted.contains(rule)));
    let suggestions = habits(machine, &mut approved);
    Ok(Prompts {
        schema: SCHEMA,
        since,
        prompts: asked.len(),
        ended: approved.iter().map(|it| it.times).sum(),
        suggestions,
    })
}

impl Reading {
    fn remember(&mut self, line: &[u8]) {
        let oldest = if self.open_calls.len() == MOST_OPEN_CALLS {
            self.open_calls.pop_front()
        } else {
            None
        };
        let mut copy = oldest.unwrap_or_default();
        copy.clear();
        copy.extend_from_slice(if line.len() <= LONGEST_CALL { line } else { &[] });
        self.open_calls.push_back(copy);
    }

    fn add_replies(&mut self, log: &Log, line: &[u8], since: Stamp) {
        let Some(row) = Row::parse(line).filter(|row| row.at >= since) else { return };
        for fact in row.facts() {
            let Fact::Result { id, reply: Some(reply), .. } = fact else { continue };
            let call = self.call(&id);
            if call.as_ref().is_none_or(|call| !QUESTIONS.contains(&&*call.tool)) {
                let start = log.start_above(row.cwd()).map(Path::to_owned);
                self.asked.push((row.uuid.to_owned(), Asked { reply, about: start.zip(call) }));
            }
        }
    }

    fn call(&self, wanted: &str) -> Option<ToolCall> {
        let lines = self
            .open_calls
            .iter()
            .rev()
            .filter(|line| memmem::find(line, wanted.as_bytes()).is_some());
        lines.filter_map(|line| Row::parse(line)).flat_map(|row| row.facts()).find_map(|fact| {
            match fact {
                Fact::Call { id, call } if id == wanted => Some(call),
                _ => None,
            }
        })
    }
}

fn with_rules(
    machine: &Machine<'_>,
    start: &Path,
    calls: &HashMap<&ToolCall, usize>,
) -> Vec<Approved> {
    let place = Place::at(machine.context, start);
    let project = place.main.clone();
    let setup = Setup::new(&machine.home, Some(place));
    let policy = Policy::new(&setup, None);
    let rules_for = |call: &ToolCall| {
        let call = Call::parse(&policy.anchors, &call.spelt()).ok()?;
        let rules = suggest::rules_for(&policy, &call);
        let is_safe = !rules.is_empty()
            && rules.iter().all(|rule| may_be_shown(rule))
            && !is_meant_to_be_stopped(&near_misses(&setup, &policy, &call, Ruling::Ask, true));
        is_safe.then_some(rules)
    };
    parallel::map_busy(&Vec::from_iter(calls), CALLS_PER_THREAD, |(call, times)| Approved {
        project: project.clone(),
        times: **times,
        rules: rules_for(call).unwrap_or_default(),
    })
}

/// A recorded command can hold anything, so only plain words of it are repeated: no value, address or quoted text.
fn may_be_shown(rule: &str) -> bool {
    let is_plain =
        |command: &str| !command.contains(['=', '@', '?', '"', '\'']) && !command.contains("://");
    !rule.contains(is_unprintable)
        && Redacted::from(rule).as_str() == rule
        && rule.strip_prefix("Bash(").is_none_or(is_plain)
}

struct Refused {
    anchors: Anchors,
    call: Call,
    spellings: Vec<String>,
}

impl Refused {
    fn new(machine: &Machine<'_>, start: &Path, call: &ToolCall) -> Option<Self> {
        let anchors =
            Anchors::of(&Setup::new(&machine.home, Some(Place::at(machine.context, start))));
        let call = Call::parse(&anchors, &call.spelt()).ok()?;
        Some(Self { anchors, spellings: call.spellings(), call })
    }

    fn is_covered_by(&self, rule: &str) -> bool {
        suggest::allowing(rule.to_owned()).touches(&self.anchors, &self.call, &self.spellings)
    }
}

/// The rules that enough calls need. A call that also needs a rarer rule would still ask, so it
/// is taken out of `approved`, and counts for none.
fn habits(machine: &Machine<'_>, approved: &mut Vec<Approved>) -> Vec<Suggestion> {
    loop {
        let mut needs = BTreeMap::<String, (usize, BTreeSet<PathBuf>)>::new();
        for Approved { project, times, rules } in approved.iter() {
            for rule in rules {
                let (prompts, projects) = needs.entry(rule.clone()).or_default();
                *prompts += times;
                projects.insert(project.clone());
            }
        }
        needs.retain(|_, (prompts, _)| *prompts >= FEWEST_APPROVALS);
        let before = approved.len();
        approved.retain(|it| it.rules.iter().all(|rule| needs.contains_key(rule)));
        if approved.len() == before {
            let mut suggestions: Vec<_> = needs
                .into_iter()
                .map(|(rule, (prompts, projects))| suggestion(machine, rule, prompts, &projects))
                .collect();
            suggestions.sort_by_key(|it| std::cmp::Reverse(it.prompts));
            return suggestions;
        }
    }
}

fn suggestion(
    machine: &Machine<'_>,
    rule: String,
    prompts: usize,
    projects: &BTreeSet<PathBuf>,
) -> Suggestion {
    let file = match projects.first().filter(|_| projects.len() == 1) {
        Some(project) => project.join(CLAUDE_FOLDER).join(LOCAL_SETTINGS),
        None => machine.context.home.join(SETTINGS),
    };
    Suggestion { rule, prompts, projects: projects.len(), file: file.into() }
}
