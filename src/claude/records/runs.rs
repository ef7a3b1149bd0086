//! Ties the records of hooks to their declarations, as they stand today.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::quality::FixedState;
use schemars::JsonSchema;
use serde::Serialize;

use super::occasions::{Occasion, Occasions};
use super::recent::{Recent, Run, Transcript};
use super::row::{Author, HookEnd, Outcome};
use crate::claude::facts::events::Matched;
use crate::claude::hooks::matcher::Matcher;
use crate::claude::hooks::{Hook, Owner};
use crate::claude::modules;
use crate::claude::permissions::call::Call;
use crate::claude::permissions::paths::Anchors;
use crate::claude::session::Place;
use crate::claude::setup::Setup;
use crate::claude::start::expand::ShellVariables;
use crate::claude::start::plan::{self, Follow, Need, Runs, Wanted};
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
        match self.transcripts_for(recent, hook).iter().filter(|it| recent.has_trouble(it)).count()
            > 0
        {
            true => self.history(recent, hook),
            false => History::default(),
        }
    }

    pub fn seen(&self, hook: &Hook) -> Option<Seen> {
        let history = self.history(self.home.recent()?, hook);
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
            let new = runs
                .get(&hook.key())
                .into_iter()
                .flatten()
                .filter(|run| seen.insert(run.uuid.clone()));
            all.extend(new.map(|run| (session, run.clone())));
        }
        all.sort_by_key(|(_, run)| run.at);
        History(all)
    }

    /// Each session is read against the hooks of its own folder.
    fn read_runs(&self, recent: &Recent, transcript: &Transcript) -> HashMap<u64, Vec<Run>> {
        let (context, log) = (self.context(), &transcript.log);
        let Occasions { start, all, .. } =
            Occasions::read(log, &recent.archive.ends(log), context.now);
        match start {
            None => HashMap::new(),
            Some(start) if self.start() == Some(&start) => self.runs_on(&all),
            Some(start) => Setup::new(self.home, Some(Place::at(context, &start))).runs_on(&all),
        }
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
                keys.into_iter()
                    .for_each(|key| _ = ends.entry(key).or_insert((end, outcome.millis)));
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
        let of_hook =
            |hook: &Hook| Some((hook.key(), self.still_valid(hook, runs.remove(&hook.key())?)));
        hooks.into_iter().filter_map(of_hook).collect()
    }

    /// Leaves out the runs from before a change that may have mended the hook.
    fn still_valid(&self, hook: &Hook, mut runs: Vec<Run>) -> Vec<Run> {
        if runs.iter().all(|run| run.end == HookEnd::Worked && run.millis.is_none()) {
            return runs;
        }
        let needs = hook.launch.iter().flat_map(|launch| {
            plan::plan(
                ShellVariables::new(self, hook.plugin_root()),
                launch.script(),
                Follow::Scripts,
            )
            .needs
        });
        let needs: Vec<_> = needs.collect();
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
        let limit = hook.timeout.as_ref().map(|seconds| seconds.value * 1000.0);
        runs.retain(|run| {
            let is_outdated = match run.end {
                HookEnd::Failed { .. } if cannot_start => true,
                HookEnd::Failed { code: Some(code), .. } => {
                    NOT_STARTED.contains(&code) && installed > Some(run.at)
                }
                HookEnd::TimedOut { limit_millis: Some(then) } => limit > Some(then as f64),
                _ => false,
            };
            !is_outdated && edited <= Some(run.at)
        });
        runs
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
