//! `bob show usage`: what each session loads, and what the last weeks made use of.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::claude::extensions::{ExtensionKind, Listed};
use crate::claude::facts::contract::{self, LONGEST_CONTEXT, Output};
use crate::claude::facts::events;
use crate::claude::facts::records::{OF_HOOKS, OF_USES};
use crate::claude::facts::tools::{self, MCP_PREFIX};
use crate::claude::hooks::Hook;
use crate::claude::mcp::{Server, ServerState};
use crate::claude::memory::{MemoryFile, MemoryState};
use crate::claude::records::archive::Archive;
use crate::claude::records::month::Sieve;
use crate::claude::records::row::{Fact, HookEnd, Outcome, Row, ToolCall};
use crate::claude::records::runs::{authors, median};
use crate::claude::{Place, Setup};
use crate::diagnostic::Location;
use crate::model::path::{DocPath, name_of};
use crate::model::redacted::Redacted;
use crate::model::time::Stamp;
use crate::project::Machine;

/// What the sessions in this project made use of.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Usage {
    pub since: Stamp,
    /// How many transcripts, those of subagents included, there were to read.
    pub transcripts: usize,
    /// What costs most comes first.
    #[serde(rename = "usage")]
    pub items: Vec<UsageItem>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct UsageItem {
    pub kind: UsageKind,
    pub name: Redacted,
    pub path: DocPath,
    pub line: Option<usize>,
    /// What each session loads of it: a file, a description, or the output of one run of a hook.
    /// A server's tools are not counted.
    pub bytes: u64,
    /// For a hook, the runs that left a record; a silent one leaves none. Not known for memory.
    pub uses: Option<usize>,
    pub last_used: Option<Stamp>,
    /// Only for a hook.
    pub failures: Option<usize>,
    pub median_ms: Option<u64>,
    /// A hook's event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_by: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum UsageKind {
    Memory,
    Skill,
    Command,
    Agent,
    Server,
    Hook,
}

/// What one row says was used. A skill and a command are called in the same ways.
enum Use {
    Named(UsageKind, String),
    Hook(Outcome),
}

/// The times at which each thing was used, and each hook's recorded runs by its key.
#[derive(Default)]
struct Tally {
    named: HashMap<(UsageKind, String), Vec<Stamp>>,
    hooks: HashMap<u64, Vec<(Stamp, Outcome)>>,
}

pub fn usage(machine: &Machine<'_>, folder: &Path, since: Stamp) -> Result<Usage> {
    let place = Place::at(machine.context, folder);
    let root = place.root.clone();
    let setup = Setup::new(&machine.home, Some(place));
    let archive = Archive::required(machine.context)?;
    let logs = archive.transcripts_since(since, Some(&root));
    let sieve = Sieve::new(OF_USES.into_iter().chain(OF_HOOKS))?;
    let read = archive.scan(&logs, &sieve, |uses: &mut Vec<_>, _, line, _| {
        let is_wanted = |row: &Row<'_>| row.at >= since && row.cwd().starts_with(&root);
        if let Some(row) = Row::parse(line).filter(is_wanted) {
            let found: Vec<_> = row.facts().into_iter().filter_map(Use::of).collect();
            uses.extend((!found.is_empty()).then(|| (row.uuid.to_owned(), row.at, found)));
        }
    });

    let hooks: Vec<_> = setup.hooks().collect();
    let (mut tally, mut seen) = (Tally::default(), HashSet::new());
    for (_, at, uses) in read.into_iter().flatten().filter(|(uuid, ..)| seen.insert(uuid.clone())) {
        uses.into_iter().for_each(|one| tally.add(&hooks, at, one));
    }
    let mut keys = HashSet::new();
    let distinct = hooks.iter().filter(|hook| keys.insert(hook.key()));
    let is_active =
        |it: &&Server| matches!(it.state, ServerState::Active | ServerState::Unapproved);
    let mut items: Vec<_> = (setup.memory().files.iter().filter_map(memory))
        .chain(
            setup
                .extensions()
                .iter()
                .filter(|it| it.is_active())
                .map(|it| tally.extension(&setup, it)),
        )
        .chain(setup.servers().all.iter().filter(is_active).map(|it| tally.server(it)))
        .chain(distinct.map(|hook| tally.hook(&setup, hook)))
        .collect();
    items.sort_by_key(|item| std::cmp::Reverse((item.bytes, item.uses)));
    Ok(Usage { since, transcripts: logs.len(), items })
}

impl Use {
    fn of(fact: Fact) -> Option<Self> {
        Some(match fact {
            Fact::Typed(name) => Self::Named(UsageKind::Skill, name),
            Fact::Call { call: ToolCall { tool, input }, .. } => match &*tool {
                "Skill" => Self::Named(UsageKind::Skill, input?.trim_start_matches('/').to_owned()),
                "Agent" => Self::Named(UsageKind::Agent, input?),
                _ => Self::Named(UsageKind::Server, tool.strip_prefix(MCP_PREFIX)?.to_owned()),
            },
            // Its error is not shown here, and can be long.
            Fact::Hook(outcome) if outcome.end.is_failure() && !outcome.end.is_exit_2() => {
                Self::Hook(Outcome {
                    end: HookEnd::Failed { code: None, stderr: String::new() },
                    ..outcome
                })
            }
            Fact::Hook(outcome) => Self::Hook(outcome),
            Fact::Prompt | Fact::Result { .. } => return None,
        })
    }
}

impl UsageItem {
    fn new(kind: UsageKind, name: impl Into<Redacted>, place: Location, bytes: usize) -> Self {
        let (uses, last_used, failures, median_ms, event, imported_by) = Default::default();
        let Location { path, line, .. } = place;
        Self {
            kind,
            name: name.into(),
            path,
            line,
            bytes: bytes as u64,
            uses,
            last_used,
            failures,
            median_ms,
            event,
            imported_by,
        }
    }

    fn used(self, times: impl Iterator<Item = Stamp> + Clone) -> Self {
        Self { uses: Some(times.clone().count()), last_used: times.max(), ..self }
    }

    /// A hook that leaves no record may still run.
    pub fn is_unused(&self) -> bool {
        self.uses == Some(0) && self.kind != UsageKind::Hook
    }
}

fn memory(file: &MemoryFile) -> Option<UsageItem> {
    let item =
        UsageItem::new(UsageKind::Memory, name_of(&file.path), Location::of_file(&file.path), 0);
    let imported_by = file.imported_by.as_ref().map(|import| import.span.location());
    matches!(file.state, MemoryState::Loaded | MemoryState::Cut(_)).then_some(UsageItem {
        bytes: file.bytes,
        imported_by,
        ..item
    })
}

impl Tally {
    fn add(&mut self, hooks: &[&Hook], at: Stamp, one: Use) {
        match one {
            Use::Named(kind, name) => self.named.entry((kind, name)).or_default().push(at),
            Use::Hook(outcome) => {
                let [key] = Vec::from_iter(authors(hooks.iter().copied(), &outcome))[..] else {
                    return;
                };
                let runs = self.hooks.entry(key).or_default();
                // The summary of a Stop event lists the runs that have a row of their own too.
                let is_repeat = outcome.event.name == events::STOP
                    && runs.last().is_some_and(|(_, last)| last.call == outcome.call);
                runs.extend((!is_repeat).then_some((at, outcome)));
            }
        }
    }

    fn extension(&self, setup: &Setup<'_>, Listed { extension, .. }: &Listed<'_>) -> UsageItem {
        let (kind, called_as) = match extension.kind {
            ExtensionKind::Skill => (UsageKind::Skill, UsageKind::Skill),
            ExtensionKind::Command => (UsageKind::Command, UsageKind::Skill),
            ExtensionKind::Agent => (UsageKind::Agent, UsageKind::Agent),
        };
        let times = self.named.get(&(called_as, extension.name.clone())).into_iter().flatten();
        UsageItem::new(
            kind,
            &extension.name,
            Location::of_file(extension.path()),
            setup.listed_length(extension),
        )
        .used(times.copied())
    }

    fn server(&self, server: &Server) -> UsageItem {
        let start = format!("{}__", tools::server_segment(&server.name));
        let calls = self
            .named
            .iter()
            .filter(|((kind, tool), _)| *kind == UsageKind::Server && tool.starts_with(&start));
        UsageItem::new(UsageKind::Server, &server.name, server.span.location(), 0)
            .used(calls.flat_map(|(_, times)| times).copied())
    }

    fn hook(&self, setup: &Setup<'_>, hook: &Hook) -> UsageItem {
        let runs = self.hooks.get(&hook.key()).map_or(&[][..], Vec::as_slice);
        let means_exit_2 =
            runs.iter().any(|(_, run)| run.end.is_exit_2()) && setup.spells_exit_2(hook);
        let has_failed =
            |run: &&Outcome| run.end.is_failure() && !(means_exit_2 && run.end.is_exit_2());
        let (failed, worked): (Vec<_>, Vec<_>) =
            runs.iter().map(|(_, run)| run).partition(has_failed);
        let is_context =
            contract::of(hook.event.name).is_some_and(|it| it.output == Output::Context);
        let printed = median(worked.iter().map(|run| run.printed.min(LONGEST_CONTEXT)).collect())
            .filter(|_| is_context);
        let item = UsageItem::new(
            UsageKind::Hook,
            setup.program_of(hook),
            hook.span.location(),
            printed.unwrap_or(0),
        );
        UsageItem {
            failures: Some(failed.len()),
            median_ms: median(worked.iter().filter_map(|run| run.millis).collect()),
            event: Some(hook.event.name),
            ..item.used(runs.iter().map(|(at, _)| *at))
        }
    }
}
