//! The optional config file.

mod engines;
mod place;
mod values;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

pub use self::engines::{Engine, EngineScope, VerdictRule};
pub use self::place::{ConfigPlace, NO_FILE};
pub use self::values::{Argv, Globs, Interval, MachineName, PLAIN_NAME, SshTarget, is_plain_name};
use crate::diagnostic::Ignore;
use crate::model::expectation::Expectation;
use crate::model::file_error::FileError;
use crate::model::spelling::nearest;
use crate::model::text::position;
use crate::syntax::toml::explain;
use crate::system::files::Files;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub machine: Option<MachineName>,
    pub source: Option<PathBuf>,
    pub project_roots: Vec<PathBuf>,
    /// The deadline of each outside program.
    pub timeout: Interval,
    ignore: Vec<Spanned<Ignore>>,
    pub expect: Vec<Spanned<Expectation>>,
    pub host: Host,
    pub fleet: Fleet,
    pub labels: Labels,
    pub notify: Notify,
    pub records: Records,
    engines: Vec<Spanned<Engine>>,
    /// What the spans are in.
    #[serde(skip)]
    pub text: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            machine: None,
            source: None,
            project_roots: Vec::new(),
            timeout: Interval(Duration::from_secs(10)),
            ignore: Vec::new(),
            expect: Vec::new(),
            text: String::new(),
            host: Host::default(),
            fleet: Fleet::default(),
            labels: Labels::default(),
            notify: Notify::default(),
            records: Records::default(),
            engines: Vec::new(),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    /// Paths in the home that are not compared with the source.
    pub exclude: Globs,
    /// Settings keys that belong to this machine.
    pub local_keys: Vec<String>,
}

impl Default for Host {
    fn default() -> Self {
        let local_keys = ["model", "effortLevel", "theme", "feedbackSurveyState"];
        Self { exclude: Globs::default(), local_keys: local_keys.map(String::from).into() }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fleet {
    pub stale_after: Interval,
    pub share: Option<PathBuf>,
    machines: Vec<Spanned<DeclaredMachine>>,
}

impl Default for Fleet {
    fn default() -> Self {
        Self {
            stale_after: Interval(Duration::from_secs(24 * 3_600)),
            share: None,
            machines: Vec::new(),
        }
    }
}

impl Fleet {
    pub fn machines(&self) -> impl Iterator<Item = &DeclaredMachine> {
        self.machines.iter().map(Spanned::get_ref)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredMachine {
    pub name: MachineName,
    pub ssh: Option<SshTarget>,
    /// How that machine's shell starts `bob`.
    pub command: Option<String>,
}

/// What the forge's issue labels are called.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Labels {
    pub todo: String,
    pub brief: String,
    pub completed: String,
    pub approved: String,
    pub flightplan: String,
}

impl Default for Labels {
    fn default() -> Self {
        Self {
            todo: "todo".into(),
            brief: "brief".into(),
            completed: "completed".into(),
            approved: "approved".into(),
            flightplan: "flightplan".into(),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    pub command: Option<Argv>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Records {
    /// Whether Claude Code's transcripts, logs and session files are read.
    pub read: bool,
}

impl Default for Records {
    fn default() -> Self {
        Self { read: true }
    }
}

impl Config {
    pub fn load(files: &Files, path: &Path, finding_ids: &[&str]) -> Result<Self, FileError> {
        if path == Path::new(NO_FILE) {
            return Ok(Self::default());
        }
        let Some(text) = files.text(path)? else {
            if files.is_link(path) {
                return Err(FileError::malformed(path, None, "a dead link; mend or remove it"));
            }
            return Ok(Self::default());
        };
        let error_at = |offset: usize, cause: String| {
            let (line, column) = position(&text, offset);
            FileError { column: Some(column), ..FileError::malformed(path, Some(line), cause) }
        };
        let config: Self = toml::from_str(&text).map_err(|error| {
            error_at(error.span().map_or(0, |span| span.start), explain(error.message()))
        })?;
        match config.fault(finding_ids) {
            Some((offset, cause)) => Err(error_at(offset, cause)),
            None => Ok(Self { text, ..config }),
        }
    }

    pub fn engines(&self) -> impl Iterator<Item = &Engine> {
        self.engines.iter().map(Spanned::get_ref)
    }

    pub fn ignores(&self) -> impl Iterator<Item = &Ignore> {
        self.ignore.iter().map(Spanned::get_ref)
    }

    /// The first fault that no single value shows, with its offset in the file.
    fn fault(&self, finding_ids: &[&str]) -> Option<(usize, String)> {
        let unknown_id = |ignore: &Spanned<Ignore>| {
            let id = Some(ignore.get_ref().id.as_str()).filter(|id| !finding_ids.contains(id))?;
            let (right, _) = nearest(id, finding_ids.iter().copied())?;
            Some((ignore.span().start, format!("unknown value `{id}`; the nearest is `{right}`")))
        };
        let in_engine =
            |engine: &Spanned<Engine>| Some((engine.span().start, engine.get_ref().fault()?));
        (self.engines.iter().find_map(in_engine))
            .or_else(|| self.ignore.iter().find_map(unknown_id))
            .or_else(|| repeated(&self.engines, "engine", |engine| &engine.name))
            .or_else(|| repeated(&self.fleet.machines, "machine", |machine| machine.name.as_str()))
    }
}

fn repeated<T>(
    entries: &[Spanned<T>],
    kind: &str,
    name: fn(&T) -> &str,
) -> Option<(usize, String)> {
    let mut seen = HashSet::new();
    let again = entries.iter().find(|entry| !seen.insert(name(entry.get_ref())))?;
    Some((again.span().start, format!("{kind} `{}` is declared twice", name(again.get_ref()))))
}
