//! The newest sessions. Only the ends of a few are read, so their number and size do not matter.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::archive::{Archive, Log, TAIL, TAIL_OF_SESSION};
use super::month::Sieve;
use super::row::{Fact, HookEnd, Row};
use crate::claude::facts::records::{OF_HOOKS, WORKTREES};
use crate::claude::facts::versions::Version;
use crate::model::time::Stamp;
use crate::system::context::Context;

const MOST_SESSIONS: usize = 5;
/// Of each session.
const MOST_SUBAGENTS: usize = 2;

/// An older record may be of a set-up that is gone.
pub const WEEK_SECONDS: i64 = 7 * 24 * 3600;

pub struct Recent {
    pub(super) archive: Archive,
    cwd: PathBuf,
    anywhere: OnceLock<Vec<Arc<Transcript>>>,
    by_start: Mutex<HashMap<PathBuf, Vec<Arc<Transcript>>>>,
}

pub struct Transcript {
    pub(super) log: Log,
    subagents: Vec<Log>,
    has_trouble: OnceLock<bool>,
    pub(super) runs: OnceLock<SessionRuns>,
}

#[derive(Default)]
pub(super) struct SessionRuns {
    pub start: Option<PathBuf>,
    /// By a hash of the hook's identity.
    pub by_hook: HashMap<u64, Vec<Run>>,
}

impl Transcript {
    /// Its own comes first. Each has how much of its end is read.
    pub(super) fn logs(&self) -> impl Iterator<Item = (&Log, u64)> {
        [(&self.log, TAIL_OF_SESSION)]
            .into_iter()
            .chain(self.subagents.iter().map(|log| (log, TAIL)))
    }
}

/// One time that a hook ran.
#[derive(Clone)]
pub struct Run {
    pub(super) uuid: String,
    pub at: Stamp,
    /// The tool, or how the session started.
    pub subject: Option<String>,
    pub end: HookEnd,
    pub millis: Option<u64>,
}

impl Recent {
    pub fn open(context: &Context) -> Option<Self> {
        let archive = Archive::open(context)?;
        Some(Self {
            archive,
            cwd: context.cwd.clone(),
            anywhere: OnceLock::new(),
            by_start: Mutex::default(),
        })
    }

    /// In any folder, newest first.
    pub fn anywhere(&self) -> &[Arc<Transcript>] {
        self.anywhere.get_or_init(|| {
            let mut folders = self.archive.newest_folders(MOST_SESSIONS);
            let resumed = self.archive.last_prompted_in().into_iter().chain([self.cwd.clone()]);
            folders.extend(resumed.flat_map(|start| self.archive.folders_of(&start)));
            folders.sort();
            folders.dedup();
            self.newest(&folders, &[])
        })
    }

    /// Or in one of its worktrees. Newest first.
    pub fn started_in(&self, start: &Path) -> Vec<Arc<Transcript>> {
        let mut known = self.by_start.lock().unwrap_or_else(PoisonError::into_inner);
        let find = || {
            let mut folders = self.archive.folders_of(start);
            folders.extend(self.archive.folders_below(&start.join(WORKTREES)));
            folders.dedup();
            self.newest(&folders, self.anywhere.get().map_or(&[], Vec::as_slice))
        };
        known.entry(start.to_owned()).or_insert_with(find).clone()
    }

    fn newest(&self, folders: &[PathBuf], known: &[Arc<Transcript>]) -> Vec<Arc<Transcript>> {
        // The newest of all are the newest of their folder too, which saves looking at thousands again.
        let is_here =
            |it: &Arc<Transcript>| folders.iter().any(|folder| it.log.path.starts_with(folder));
        if known.len() == MOST_SESSIONS && known.iter().all(is_here) {
            return known.to_vec();
        }
        let transcript = |log: Log| match known.iter().find(|it| it.log.path == log.path) {
            Some(known) => Arc::clone(known),
            None => {
                let subagents = self.archive.subagents_of(&log, MOST_SUBAGENTS);
                Arc::new(Transcript {
                    log,
                    subagents,
                    has_trouble: OnceLock::new(),
                    runs: OnceLock::new(),
                })
            }
        };
        self.archive.newest_in(folders, MOST_SESSIONS).into_iter().map(transcript).collect()
    }

    /// Whether any hook failed or was slow. That takes far less than finding out which.
    pub(super) fn has_trouble(&self, transcript: &Transcript) -> bool {
        let is_trouble = |fact: &Fact| matches!(fact, Fact::Hook(outcome) if outcome.is_trouble());
        *transcript.has_trouble.get_or_init(|| {
            let (sieve, mut has_trouble) = (Sieve::new([OF_HOOKS[0]]), false);
            for (log, tail) in transcript.logs() {
                let Some((sieve, ends)) =
                    sieve.as_ref().ok().zip(self.archive.open_ends(log, tail).ok())
                else {
                    continue;
                };
                let _ = sieve.lines(ends, |line, _| {
                    has_trouble = has_trouble
                        || Row::parse(line).is_some_and(|row| row.facts().iter().any(is_trouble));
                });
            }
            has_trouble
        })
    }

    /// How many sessions some hook has been judged by so far.
    pub fn sessions_read(&self) -> usize {
        let by_start = self.by_start.lock().unwrap_or_else(PoisonError::into_inner);
        let known = self.anywhere.get().into_iter().chain(by_start.values()).flatten();
        let read: HashSet<_> =
            known.filter(|it| it.has_trouble.get().is_some()).map(|it| &it.log.path).collect();
        read.len()
    }

    /// That of the `claude` command which wrote last, and when.
    pub fn version(&self) -> Option<(Version, Stamp)> {
        self.anywhere().iter().find_map(|transcript| {
            let lines = self.archive.ends(&transcript.log, TAIL);
            let row = lines.rsplit(|&byte| byte == b'\n').find_map(Row::parse)?;
            Some((row.version().filter(|_| row.is_of_the_command())?, row.at))
        })
    }
}
