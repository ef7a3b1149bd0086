//! A chore's `staleness` object: what makes it come due.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{run_log, spelling};
use crate::model::spelling::nearest;
use crate::syntax::json;

/// The kind of thing that makes a chore come due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Signal {
    ElapsedTime,
    ContentDelta,
    AccumulatedWork,
}

/// A signal, with what it needs.
#[derive(Debug)]
pub enum Trigger {
    /// Counted from the scan records where there are any, else from the last run.
    Period {
        days: u64,
        records: Vec<String>,
    },
    Change {
        surfaces: Vec<String>,
    },
    Backlog,
}

#[derive(Debug)]
pub struct Staleness {
    pub trigger: Trigger,
    pub grace_days: u64,
    pub paused: bool,
}

/// Something wrong in an entry, at a JSON pointer below it.
#[derive(Debug)]
pub struct EntryFault {
    pub at: String,
    pub cause: String,
}

const KEYS: [&str; 6] = ["signal", "graceDays", "periodDays", "surfaces", "artifacts", "paused"];

/// A test for a bad path, and what to say of one.
type PathRule = (fn(&str) -> bool, &'static str);

const PATH_RULES: [PathRule; 7] = [
    (str::is_empty, "is empty"),
    (|path| path.starts_with('/') || path.chars().nth(1) == Some(':'), "is not a relative path"),
    (|path| path.contains('\\'), "has a backslash; write /"),
    (|path| path.contains('\0'), "has a NUL character"),
    (|path| path.split('/').any(|part| part == ".."), "has a .. component"),
    (|path| path.trim_matches('/') == ".", "is the whole project, which every run changes"),
    (
        |path| path.rsplit('/').next() == Some(run_log::FILE_NAME),
        "is a run log, which every run changes",
    ),
];

const RECORD_RULES: [PathRule; 2] = [
    (|path| path.ends_with('/'), "is a folder; name one file"),
    (|path| path.contains(['*', '?', '[']), "is a pattern; name one file"),
];

impl Staleness {
    /// Reads the object, or lists all that is wrong with it.
    pub fn read(value: &Value) -> Result<Self, Vec<EntryFault>> {
        let Some(object) = value.as_object() else {
            return Err(vec![EntryFault {
                at: "/staleness".into(),
                cause: "must be an object".into(),
            }]);
        };
        let mut reader = StalenessReader { object: spelling::standard(object), faults: Vec::new() };
        match reader.staleness() {
            Some(staleness) if reader.faults.is_empty() => Ok(staleness),
            _ => Err(reader.faults),
        }
    }

    pub fn signal(&self) -> Signal {
        match self.trigger {
            Trigger::Period { .. } => Signal::ElapsedTime,
            Trigger::Change { .. } => Signal::ContentDelta,
            Trigger::Backlog => Signal::AccumulatedWork,
        }
    }
}

/// Reads on past a fault, so that one run shows them all.
struct StalenessReader {
    object: Map<String, Value>,
    faults: Vec<EntryFault>,
}

impl StalenessReader {
    fn staleness(&mut self) -> Option<Staleness> {
        let unknown = self.object.keys().filter(|key| !KEYS.contains(&key.as_str()));
        for key in &Vec::from_iter(unknown.cloned()) {
            let like = nearest(key, KEYS).map_or("", |(known, _)| known);
            self.fault(&json::child("", key), format!("unknown key; the nearest is {like}"));
        }
        self.require("signal", "is required");
        self.require("graceDays", "is required");
        let signal = self.optional("signal");
        let grace_days = self.optional("graceDays");
        let period = self.optional::<NonZeroU64>("periodDays");
        let paused = self.present("paused").unwrap_or(false);
        let surfaces = self.paths("surfaces", &[]);
        let records = self.paths("artifacts", &RECORD_RULES);
        let signal = signal?;
        for (key, owner) in [("surfaces", Signal::ContentDelta), ("artifacts", Signal::ElapsedTime)]
        {
            if signal != owner && self.has(key) {
                self.fault(&json::child("", key), format!("is only for {owner}"));
            }
        }
        let trigger = match signal {
            Signal::ElapsedTime => {
                self.require("periodDays", "is required for elapsed-time");
                Trigger::Period { days: period?.get(), records }
            }
            Signal::ContentDelta => {
                self.require("surfaces", "is required for content-delta");
                Trigger::Change { surfaces }
            }
            Signal::AccumulatedWork => Trigger::Backlog,
        };
        Some(Staleness { trigger, grace_days: grace_days?, paused })
    }

    fn paths(&mut self, key: &str, further_rules: &[PathRule]) -> Vec<String> {
        let Some(paths) = self.optional::<Vec<String>>(key) else { return Vec::new() };
        if paths.is_empty() {
            self.fault(&json::child("", key), "must name at least one path");
        }
        for (index, path) in paths.iter().enumerate() {
            let mut rules = PATH_RULES.iter().chain(further_rules);
            if let Some((_, cause)) = rules.find(|(is_broken_by, _)| is_broken_by(path)) {
                self.fault(&format!("/{key}/{index}"), format!("{path:?} {cause}"));
            }
        }
        paths
    }

    fn has(&self, key: &str) -> bool {
        self.object.get(key).is_some_and(|value| !value.is_null())
    }

    fn require(&mut self, key: &str, cause: &str) {
        if !self.has(key) {
            self.fault(&json::child("", key), cause);
        }
    }

    /// A field for which null is the same as absent.
    fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        self.present(key).flatten()
    }

    fn present<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        json::convert(self.object.get(key)?)
            .map_err(|(below, cause)| self.fault(&format!("/{key}{below}"), cause))
            .ok()
    }

    fn fault(&mut self, below: &str, cause: impl Into<String>) {
        self.faults.push(EntryFault { at: format!("/staleness{below}"), cause: cause.into() });
    }
}
