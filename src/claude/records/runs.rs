//! Ties the records of hooks to their declarations, as they stand today.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use foldhash::quality::FixedState;
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use super::occasions::{Occasion, Occasions};
use super::recent::{Recent, Run, SessionRuns, Transcript};
use super::row::{Author, HookEnd, Outcome};
use crate::claude::facts::events::Matched;
use crate::claude::facts::records::WORKTREES;
use crate::claude::hooks::matcher::Matcher;
use crate::claude::hooks::{Hook, Owner};
use crate::claude::modules;
use crate::claude::permissions::call::Call;
use crate::claude::permissions::paths::Anchors;
use crate::claude::session::Place;
use crate::claude::setup::Setup;
use crate::claude::start::expand::ShellVariables;
use crate::claude::start::plan::{self, Follow, Need, Runs, Wanted};
use crate::model::text::pattern;
use crate::model::time::Stamp;
use crate::system::context::Context;

/// The shell's codes for a program that it cannot start.
const NOT_STARTED: [i64; 2] = [126, 127];

/// A hook's runs in the newest sessions, oldest first, each with the number of its session.
#[derive(Default)]
pub struct History(pub Vec<(usize, Run)>);

/// What the newest sessions recorded of a hook, since its script last changed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Seen {
    /// A silent success leaves no record, so each call that it selects counts as a run.
    pub runs: usize,
    pub failures: usize,
    /// Of the runs that printed something.
    pub median_ms: Option<u64>,
}

impl History {
    /// Those of the runs that worked.
    pub fn times(&self) -> Vec<u64> {
        self.0
            .iter()
            .filter(|(_, run)| run.end == HookEnd::Worked)
            .filter_map(|(_, run)| run.millis)
            .collect()
    }
}

pub fn median<T: Ord + Copy>(mut values: Vec<T>) -> Option<T> {
    values.sort_unstable();
    values.get(values.len().saturating_sub(1) / 2).copied()
}

impl Hook {
    /// The same for declarations that run as one.
    pub fn key(&self) -> u64 {
        FixedState::default().hash_one(self.identity())
    }

    /// Whether a record could be of this hook.
    fn fits(&self, outcome: &Outcome) -> bool {
        let is_its_author = match (&outcome.author, &self.status_message, &self.launch) {
            (Author::Named(text), Some(message), _) => text == message,
            (Author::Named(text), None, Some(launch)) => {
                *text == launch.texts().collect::<Vec<_>>().join(" ")
            }
            (Author::Named(text), None, None) => *text == self.target,
            (Author::SomeAsync, ..) => self.is_async,
            (Author::SomeHttp, ..) => self.handler == "http",
            (Author::Some, ..) => !self.is_async,
        };
        self.event == outcome.event && is_its_author && self.may_select(outcome.subject.as_deref())
    }

    pub fn may_select(&self, subject: Option<&str>) -> bool {
        let subject = subject.filter(|_| self.event.matched != Matched::Nothing);
        subject.is_none_or(|subject| {
            Matcher::parse(self.matcher_text()).selects(subject) != Some(false)
        })
    }
}

/// The keys of the `hooks` that a record could be of. Only a single one is blamed.
pub fn authors<'h>(hooks: impl IntoIterator<Item = &'h Hook>, outcome: &Outcome) -> HashSet<u64> {
    hooks.into_iter().filter(|hook| hook.fits(outcome)).map(Hook::key).collect()
}

impl Setup<'_> {
    /// Empty unless some hook failed or was slow in the sessions that `hook` applies to.
    pub fn history_if_troubled(&self, hook: &Hook) -> History {
        let Some(recent) = self.home.recent() else { return History::default() };
        let transcripts = self.transcripts_for(recent, hook);
        // Each is looked at, so that the number of sessions read does not depend on their order.
        let troubled = transcripts.iter().filter(|it| recent.has_trouble(it)).count();
        if troubled > 0 { self.history(recent, hook) } else { History::default() }
    }

    pub fn seen(&self, hook: &Hook) -> Option<Seen> {
        let mut history = self.history(self.home.recent()?, hook);
        // Without a single record of it, it may not have been declared yet.
        if history.0.iter().all(|(_, run)| run.end == HookEnd::Worked && run.millis.is_none()) {
            let declared = self.last_change([hook.span.path().to_owned()]);
            history.0.retain(|(_, run)| declared <= Some(run.at));
        }
        (!history.0.is_empty()).then(|| Seen {
            runs: history.0.len(),
            failures: history.0.iter().filter(|(_, run)| run.end.is_failure()).count(),
            median_ms: median(history.times()),
        })
    }

    fn transcripts_for(&self, recent: &Recent, hook: &Hook) -> Vec<Arc<Transcript>> {
        match self.start().filter(|_| self.is_the_projects(hook.layer, hook.plugin_root())) {
            Some(start) => recent.started_in(start),
            None => recent.anywhere().to_vec(),
        }
    }

    fn history(&self, recent: &Recent, hook: &Hook) -> History {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for (session, transcript) in self.transcripts_for(recent, hook).iter().enumerate().rev() {
            let runs = transcript.runs.get_or_init(|| self.read_runs(recent, transcript));
            // Two folders can have the same name among the transcripts.
            if self.is_the_projects(hook.layer, hook.plugin_root())
                && runs.start.as_deref().is_some_and(|it| !self.is_own_start(it))
            {
                continue;
            }
            let new = runs
                .by_hook
                .get(&hook.key())
                .into_iter()
                .flatten()
                .filter(|run| seen.insert(run.uuid.clone()));
            all.extend(new.map(|run| (session, run.clone())));
        }
        all.sort_by_key(|(_, run)| run.at);
        History(all)
    }

    /// A worktree is soon removed, and its hooks are those that are mended here.
    fn is_own_start(&self, folder: &Path) -> bool {
        self.start().is_some_and(|own| folder == own || folder.starts_with(own.join(WORKTREES)))
    }

    /// Each session is read against the hooks of its own folder.
    fn read_runs(&self, recent: &Recent, transcript: &Transcript) -> SessionRuns {
        let context = self.context();
        let (mut start, mut parts) = (None, Vec::new());
        for (log, tail) in transcript.logs() {
            let read = Occasions::read(log, &recent.archive.ends(log, tail), context.now);
            start = start.or(read.start);
            parts.push(read.all);
        }
        let mut by_hook = match &start {
            None => HashMap::new(),
            Some(start) if self.is_own_start(start) => self.runs_in(&parts),
            Some(start) => {
                let project = project_of_worktree(start);
                Setup::new(self.home, Some(Place::at(context, project.unwrap_or(start))))
                    .runs_in(&parts)
            }
        };
        if let Some(worktree) = start.as_deref().filter(|it| project_of_worktree(it).is_some()) {
            // It lacks the hooks that are not committed, and their silence there is no success.
            let there = Setup::new(self.home, Some(Place::at(context, worktree)));
            let declared: HashSet<_> = there.hooks().map(Hook::key).collect();
            by_hook.retain(|key, runs| {
                declared.contains(key) || runs.iter().any(|run| run.end != HookEnd::Worked)
            });
        }
        SessionRuns { start, by_hook }
    }

    /// `parts` are the occasions of a session and of each of its subagents.
    fn runs_in(&self, parts: &[Vec<Occasion>]) -> HashMap<u64, Vec<Run>> {
        let mut parts: Vec<_> = parts.iter().map(|occasions| self.runs_on(occasions)).collect();
        let of_hook = |hook: &Hook| {
            let mut all = Vec::new();
            for mut runs in parts.iter_mut().filter_map(|part| part.remove(&hook.key())) {
                // The end of a background run is recorded with the next step, so the last one's never is.
                runs.pop_if(|last| hook.is_async && last.end == HookEnd::Worked);
                all.extend(runs);
            }
            (!all.is_empty()).then(|| (hook.key(), self.still_valid(hook, all)))
        };
        self.hooks().filter_map(of_hook).collect()
    }

    fn runs_on(&self, occasions: &[Occasion]) -> HashMap<u64, Vec<Run>> {
        let (anchors, hooks): (_, Vec<_>) = (Anchors::of(self), self.hooks().collect());
        let mut runs = HashMap::<u64, Vec<Run>>::new();
        for occasion in occasions {
            let selected: Vec<_> =
                hooks.iter().copied().filter(|hook| selects(&anchors, hook, occasion)).collect();
            let mut ends = HashMap::new();
            for outcome in &occasion.outcomes {
                let keys = authors(selected.iter().copied(), outcome);
                let end = if keys.len() == 1 { &outcome.end } else { &HookEnd::Unknown };
                for key in keys {
                    let known = ends.entry(key).or_insert((end, outcome.millis));
                    // The summary of a Stop event lists a background hook before that has ended.
                    if outcome.author == Author::SomeAsync {
                        known.0 = end;
                    }
                }
            }
            // That of a skill or an agent runs only while this is in use.
            for hook in selected
                .iter()
                .filter(|hook| occasion.is_complete && hook.owner != Owner::Extension)
            {
                ends.entry(hook.key()).or_insert((&HookEnd::Worked, None));
            }
            for (key, (end, millis)) in
                ends.into_iter().filter(|(_, (end, _))| **end != HookEnd::Unknown)
            {
                let (uuid, subject) = (occasion.uuid.clone(), occasion.subject.clone());
                runs.entry(key).or_default().push(Run {
                    uuid,
                    at: occasion.at,
                    subject,
                    end: end.clone(),
                    millis,
                });
            }
        }
        runs
    }

    /// Leaves out the runs from before a change that may have mended the hook.
    fn still_valid(&self, hook: &Hook, mut runs: Vec<Run>) -> Vec<Run> {
        if runs.iter().any(|run| run.end.is_exit_2()) && self.spells_exit_2(hook) {
            runs.iter_mut()
                .filter(|run| run.end.is_exit_2())
                .for_each(|run| run.end = HookEnd::Worked);
        }
        let needs = self.needs_of(hook);
        let edited = self.last_change(self.code_of(&needs));
        let program = |need: &Need| match &need.target {
            Wanted::Program(name) => self.context().find_program(name.as_ref()),
            _ => None,
        };
        let installed = self.last_change(needs.iter().filter_map(program));
        // Where the files show that it cannot start, that says more than the records do.
        let cannot_start = self
            .start_of_hook(hook)
            .is_some_and(|it| it.obstacles.iter().any(|it| it.runs == Runs::Always));
        let declared = self.last_change([hook.span.path().to_owned()]);
        let limit = hook.timeout.as_ref().map(|seconds| seconds.value * 1000.0);
        runs.retain(|run| {
            let is_outdated = match run.end {
                HookEnd::Failed { .. } if cannot_start => true,
                HookEnd::Failed { code: Some(code), .. } => {
                    NOT_STARTED.contains(&code) && installed > Some(run.at)
                }
                HookEnd::TimedOut { limit_millis: Some(then) } => limit > Some(then as f64),
                HookEnd::TimedOut { limit_millis: None } => declared > Some(run.at),
                _ => false,
            };
            !is_outdated && edited <= Some(run.at)
        });
        runs
    }

    fn needs_of(&self, hook: &Hook) -> Vec<Need> {
        let variables = || ShellVariables::new(self, hook.plugin_root());
        let plans =
            hook.launch.iter().map(|it| plan::plan(variables(), it.script(), Follow::Scripts));
        plans.flat_map(|plan| plan.needs).collect()
    }

    /// Whether the exit code 2 can be its own choice.
    pub fn spells_exit_2(&self, hook: &Hook) -> bool {
        static EXIT_2: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)(exit|exit_?code|return)\W{1,3}2\b"));
        let code = self.code_of(&self.needs_of(hook));
        let mut scripts = code.iter().filter_map(|path| self.context().files.text(path).ok()?);
        hook.launch.iter().flat_map(|it| it.texts()).any(|it| EXIT_2.is_match(it))
            || scripts.any(|it| EXIT_2.is_match(&it))
    }

    /// Its scripts, and the modules beside them that they import.
    fn code_of(&self, needs: &[Need]) -> Vec<PathBuf> {
        let scripts = needs.iter().filter_map(Need::script);
        let modules =
            scripts.clone().flat_map(|script| modules::loaded(&self.context().files, script));
        scripts.map(Path::to_owned).chain(modules).collect()
    }

    /// When any of these files was last written, or had its mode changed.
    fn last_change(&self, paths: impl IntoIterator<Item = PathBuf>) -> Option<Stamp> {
        let Context { files, disk, now, .. } = self.context();
        let of_file = |path: PathBuf| match files.metadata(&path).ok()?? {
            planned if disk.metadata(&path).ok()? != Some(planned) => Some(*now),
            file => {
                let times = [file.modified, file.changed].into_iter().filter_map(Stamp::from_unix);
                times.filter(|time| !time.is_ahead_of(*now)).max()
            }
        };
        paths.into_iter().filter_map(of_file).max()
    }
}

fn selects(anchors: &Anchors, hook: &Hook, occasion: &Occasion) -> bool {
    let call = || Call::parse(anchors, &occasion.call.as_ref()?.spelt()).ok();
    hook.event.name == occasion.event
        && hook.may_select(occasion.subject.as_deref())
        && (hook.condition.is_none() || call().is_none_or(|call| call.selects(anchors, hook)))
}

fn project_of_worktree(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| folder.starts_with(it.join(WORKTREES)))
}
