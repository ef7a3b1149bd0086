//! Rituals: recurring jobs that a manifest declares, graded against the project's run history.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context as _, Result};
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::cadence::{self, Standing};
use crate::model::file_error::FileError;
use crate::model::text::pattern;
use crate::model::time::Stamp;
use crate::project::manifests::Ritual;
use crate::project::roots::Project;
use crate::syntax::json;
use crate::system::context::Context;
use crate::system::files::Files;

pub const SCHEMA: &str = "bob-rituals-due/1";

/// Enough to start mending a history, however broken it is.
const MOST_PROBLEMS: usize = 20;

/// Tells whose run a broken line was.
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#""key"\s*:\s*"([^"]*)""#));

/// Where each of a project's rituals stands.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RitualsDue {
    schema: &'static str,
    pub generated_at: Stamp,
    pub project: String,
    pub rituals: Vec<RitualDue>,
    pub summary: RitualSummary,
    /// Lines of the history that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RitualDue {
    pub key: String,
    pub state: RitualState,
    pub last_run: Option<Stamp>,
    pub due_at: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RitualState {
    Overdue,
    Due,
    Upcoming,
    /// This machine has no readable history of it.
    Unknown,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "RitualCounts")]
pub struct RitualSummary {
    pub overdue: usize,
    pub due: usize,
    pub upcoming: usize,
    pub unknown: usize,
}

/// One line of the history.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub key: String,
    pub at: Stamp,
}

pub fn history_path(root: &Path) -> PathBuf {
    root.join(".claude/rituals.jsonl")
}

/// The rituals that the project's manifest declares.
pub fn declared(project: &Project<'_>) -> Result<Vec<Ritual>> {
    let manifest = project.manifest.map_err(FileError::clone)?;
    let hint = || {
        format!(
            "no manifest manages {}, so it has no rituals; bob ready --name NAME writes one",
            project.name
        )
    };
    Ok(manifest.with_context(hint)?.rituals()?)
}

pub fn due(context: &Context, project: &Project<'_>) -> Result<RitualsDue> {
    let declared = declared(project)?;
    let history = RunHistory::read(&context.files, &history_path(&project.root), context.now);
    let rituals: Vec<_> =
        declared.into_iter().map(|ritual| history.grade(ritual, context.now)).collect();
    let count = |state| rituals.iter().filter(|ritual| ritual.state == state).count();
    let summary = RitualSummary {
        overdue: count(RitualState::Overdue),
        due: count(RitualState::Due),
        upcoming: count(RitualState::Upcoming),
        unknown: count(RitualState::Unknown),
    };
    Ok(RitualsDue {
        schema: SCHEMA,
        generated_at: context.now,
        project: project.name.clone(),
        rituals,
        summary,
        problems: history.problems,
    })
}

#[derive(Default)]
struct RunHistory {
    is_readable: bool,
    last_runs: HashMap<String, Stamp>,
    /// Rituals with a run that cannot be read, or cannot be right.
    spoilt: HashSet<String>,
    problems: Vec<String>,
}

impl RunHistory {
    fn read(files: &Files, path: &Path, now: Stamp) -> Self {
        let text = match files.text(path) {
            Ok(Some(text)) => text,
            Ok(None) => return Self::default(),
            Err(error) => return Self { problems: vec![error.to_string()], ..Self::default() },
        };
        let mut history = Self::default();
        // Joining two histories can leave a byte-order mark in the middle.
        let lines = text
            .lines()
            .flat_map(|line| line.split('\r'))
            .map(|line| line.trim_start_matches('\u{feff}'));
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()) {
            match run_in(path, line, now) {
                Ok(Run { key, at }) => {
                    let last = history.last_runs.entry(key).or_insert(at);
                    *last = at.max(*last);
                }
                Err(error) => {
                    history.spoilt.extend(KEY.captures(line).map(|key| key[1].to_owned()));
                    if history.problems.len() < MOST_PROBLEMS {
                        history
                            .problems
                            .push(FileError { line: Some(number), ..error }.to_string());
                    }
                }
            }
        }
        history.is_readable = history.problems.is_empty() || !history.last_runs.is_empty();
        history
    }

    fn grade(&self, ritual: Ritual, now: Stamp) -> RitualDue {
        let last_run = self.last_runs.get(&ritual.key).copied();
        let due_at = last_run.and_then(|run| cadence::days_after(run.0, ritual.every_days.get()));
        let standing = match (last_run, due_at) {
            (None, _) => Standing::Overdue,
            (Some(_), None) => Standing::Upcoming,
            (Some(_), Some(due_at)) => {
                cadence::standing(now.0, due_at, ritual.grace_days.unwrap_or(0))
            }
        };
        let state = match standing {
            Standing::Upcoming => RitualState::Upcoming,
            _ if !self.is_readable || self.spoilt.contains(&ritual.key) => RitualState::Unknown,
            Standing::Due => RitualState::Due,
            Standing::Overdue => RitualState::Overdue,
        };
        RitualDue { key: ritual.key, state, last_run, due_at: due_at.map(Stamp) }
    }
}

fn run_in(path: &Path, line: &str, now: Stamp) -> Result<Run, FileError> {
    let value = json::value_in(path, line)?;
    let fault =
        |pointer: &str, cause: &str| FileError::malformed(path, None, json::about(pointer, cause));
    let run: Run = json::convert(&value).map_err(|(pointer, cause)| fault(&pointer, &cause))?;
    if run.at.is_ahead_of(now) { Err(fault("/at", "is in the future")) } else { Ok(run) }
}
