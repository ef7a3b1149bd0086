//! A service has a shorter `PATH` than the user's shell, and none of its credentials. What it cannot
//! know is carried over from the snapshot before.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::Deserialize;

use crate::adapters::composed::Snapshot;
use crate::engines::backups::{Environment, Freshness};
use crate::engines::fleet::runners::Runners;
use crate::engines::fleet::store;
use crate::model::time::Stamp;
use crate::system::context::Context;
use crate::system::files::Files;

/// What a login shell commonly adds to `PATH`, for a machine where none has published yet.
const USUAL_FOLDERS: [&str; 5] =
    ["~/.local/bin", "~/.cargo/bin", "~/.bun/bin", "/opt/homebrew/bin", "/usr/local/bin"];

/// Each folder once, by its real path: version managers put links on `PATH` that end with the shell.
pub fn distinct(files: &Files, folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    let real = folders.filter(|folder| folder.is_absolute()).map(|it| files.real_path(&it));
    real.filter(|folder| seen.insert(folder.clone())).collect()
}

/// The parts of this machine's last snapshot that a service may be unable to find out again.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Earlier {
    tools: BTreeMap<String, Option<String>>,
    pub runners: Runners,
    projects: Vec<EarlierProject>,
    search_path: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct EarlierProject {
    path: String,
    backups: Option<EarlierBackups>,
}

#[derive(Deserialize)]
struct EarlierBackups {
    environments: Vec<EarlierEnvironment>,
}

#[derive(Deserialize)]
struct EarlierEnvironment {
    environment: String,
    state: Freshness,
    newest_at: Option<Stamp>,
    expected_at: Option<Stamp>,
    reason: String,
}

impl Earlier {
    pub fn read(context: &Context) -> Self {
        let Some(text) = store::own_copy(context).and_then(|copy| copy.raw) else {
            return Self::default();
        };
        serde_json::from_str(text.get()).unwrap_or_default()
    }

    /// Whether this `PATH` lacks an agent that is still installed, and so is not the user's.
    pub fn had_longer_path(&self, context: &Context) -> bool {
        self.runners.iter().any(|(name, runner)| runner.off_the_path(context, name).is_some())
    }

    pub fn fill_in_versions(&self, snapshot: &mut Snapshot) {
        for (name, earlier) in &self.runners {
            let runner = snapshot.runners.entry(name.clone()).or_insert_with(|| earlier.clone());
            runner.version = runner.version.take().or_else(|| earlier.version.clone());
            runner.signed_in = runner.signed_in.or(earlier.signed_in);
        }
        for (name, version) in snapshot.tools.iter_mut().filter(|(_, version)| version.is_none()) {
            version.clone_from(self.tools.get(*name).unwrap_or(&None));
        }
    }

    pub fn fill_in_backups(&self, snapshot: &mut Snapshot) {
        for project in &mut snapshot.projects {
            let path = project.path.to_string_lossy();
            let earlier = self.projects.iter().find(|earlier| earlier.path == path);
            let earlier = earlier.and_then(|earlier| earlier.backups.as_ref());
            let Some((backups, earlier)) = project.backups.as_mut().zip(earlier) else { continue };
            for now in &mut backups.environments {
                let mut namesakes = earlier.environments.iter();
                if let Some(earlier) = namesakes.find(|it| it.environment == now.environment) {
                    earlier.fill_in(now);
                }
            }
            let states = backups.environments.iter().map(|environment| environment.state);
            backups.state = states.max().unwrap_or(backups.state);
        }
    }

    /// This process's folders, and those of the shell that published last. The programs in them
    /// are looked for anew, so one that was removed is missed at once.
    pub fn search_path(&self, context: &Context) -> Vec<PathBuf> {
        let shells = match self.search_path.is_empty() {
            true => USUAL_FOLDERS.map(|folder| context.resolve(folder.as_ref())).into(),
            false => self.search_path.clone(),
        };
        distinct(&context.files, context.search_path().chain(shells))
    }
}

impl EarlierEnvironment {
    /// The earlier verdict holds only until the schedule asks for a newer backup.
    fn fill_in(&self, now: &mut Environment) {
        let was_not_read = now.state == Freshness::Unknown && now.newest_at.is_none();
        if !was_not_read || now.expected_at.is_none() {
            return;
        }
        now.newest_at = self.newest_at;
        let holds = match self.state {
            Freshness::Fresh => self.newest_at >= now.expected_at,
            Freshness::Stale => self.expected_at == now.expected_at,
            Freshness::Unknown => false,
        };
        if holds {
            now.state = self.state;
            now.reason.clone_from(&self.reason);
        }
    }
}
