//! The newest sessions. Only the ends of a few are read, so their number and size do not matter.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use memchr::memmem;

use super::archive::{Archive, Log};
use super::month::line_around;
use super::row::{Fact, HookEnd, OF_HOOKS, Row};
use crate::claude::facts::versions::Version;
use crate::model::time::Stamp;
use crate::system::context::Context;

const MOST_SESSIONS: usize = 5;

/// An older record may be of a set-up that is gone.
pub const WEEK_SECONDS: i64 = 7 * 24 * 3600;

pub struct Recent {
    pub(super) archive: Archive,
    anywhere: OnceLock<Vec<Arc<Transcript>>>,
    by_start: Mutex<HashMap<PathBuf, Vec<Arc<Transcript>>>>,
}

pub struct Transcript {
    pub(super) log: Log,
    has_trouble: OnceLock<bool>,
    /// The runs of each hook, by a hash of its identity.
    pub(super) runs: OnceLock<HashMap<u64, Vec<Run>>>,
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
        Some(Self { archive, anywhere: OnceLock::new(), by_start: Mutex::default() })
    }

    /// In any folder, newest first.
    pub fn anywhere(&self) -> &[Arc<Transcript>] {
        self.anywhere.get_or_init(|| self.newest(&self.archive.newest_folders(MOST_SESSIONS), &[]))
    }

    /// Newest first.
    pub fn started_in(&self, start: &Path) -> Vec<Arc<Transcript>> {
        let mut known = self.by_start.lock().unwrap_or_else(PoisonError::into_inner);
        let find = || {
            self.newest(
                &self.archive.folders_of(start),
                self.anywhere.get().map_or(&[], Vec::as_slice),
            )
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
                Arc::new(Transcript { log, has_trouble: OnceLock::new(), runs: OnceLock::new() })
            }
        };
        self.archive.newest_in(folders, MOST_SESSIONS).into_iter().map(transcript).collect()
    }

    /// Whether any hook failed or was slow. That takes far less than finding out which.
    pub(super) fn has_trouble(&self, transcript: &Transcript) -> bool {
        let is_trouble = |fact: &Fact| matches!(fact, Fact::Hook(outcome) if outcome.is_trouble());
        *transcript.has_trouble.get_or_init(|| {
            let lines = self.archive.ends(&transcript.log);
            let rows = memmem::find_iter(&lines, OF_HOOKS[0])
                .filter_map(|at| Row::parse(&lines[line_around(&lines, at)]));
            rows.flat_map(|row| row.facts()).any(|fact| is_trouble(&fact))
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
            let lines = self.archive.ends(&transcript.log);
            let row = lines.rsplit(|&byte| byte == b'\n').find_map(Row::parse)?;
            Some((row.version().filter(|_| row.is_of_the_command())?, row.at))
        })
    }
}
