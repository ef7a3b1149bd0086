//! The `bob-sync/1` document.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use crate::change::keep::LeftOut;
use crate::claude::facts::files::SETTINGS;
use crate::engines::diff::{SettingDiff, Side};
use crate::model::path::DocPath;
use crate::model::redacted::{Redacted, redacted};
use crate::model::shell::ShellLine;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;

pub const SCHEMA: &str = "bob-sync/1";

/// What `bob sync` did, or would do.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SyncReport {
    pub(super) schema: &'static str,
    pub generated_at: Stamp,
    pub home: DocPath,
    pub source: DocPath,
    /// Such as `origin/main`.
    pub upstream: String,
    pub outcome: SyncOutcome,
    /// Drift when something conflicts, is held back or was declined.
    pub verdict: Verdict,
    /// What goes to the upstream.
    #[serde(rename = "out")]
    pub outgoing: Vec<Transfer>,
    /// What comes to this machine.
    #[serde(rename = "in")]
    pub incoming: Vec<Transfer>,
    pub conflicts: Vec<Conflict>,
    /// What does not come to this machine, each with the reason as its `change`.
    pub held: Vec<Transfer>,
    /// What does not go to the upstream.
    pub left_out: Vec<LeftOut>,
    /// The settings that belong to this machine.
    pub local_keys: Vec<String>,
    /// The MCP servers in `~/.claude.json`, which is never kept.
    pub servers_left: Vec<Redacted>,
    pub errors: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SyncOutcome {
    /// There was nothing that could be done.
    Idle,
    DryRun,
    Declined,
    Done,
    /// A step failed. The next run goes on from there.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Transfer {
    /// In the home, or else in the repository. For a commit that `bob` did not make, its id.
    pub path: String,
    pub change: Redacted,
    /// The machine or the person that last changed it upstream.
    pub by: Option<Redacted>,
    pub at: Option<Stamp>,
    #[serde(skip)]
    pub kind: TransferKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum TransferKind {
    New,
    /// The user deleted it here, and the source still has it.
    #[strum(to_string = "deleted here, comes back")]
    Restored,
    Removed,
    Changed,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Conflict {
    pub path: String,
    /// The setting; `null` where it is the file's lines that conflict.
    pub key: Option<String>,
    /// Both values, masked; `null` where that side has removed it.
    pub here: Option<String>,
    pub there: Option<String>,
}

impl Transfer {
    pub(super) fn new(path: &Path, change: impl Into<Redacted>) -> Self {
        let (path, kind) = (path.display().to_string(), TransferKind::Changed);
        Self { path, change: change.into(), by: None, at: None, kind }
    }

    pub(super) fn of_file(path: &Path, kind: TransferKind) -> Self {
        Self { kind, ..Self::new(path, kind.to_string()) }
    }

    pub(super) fn of_unreadable_settings() -> Self {
        let doctor = ShellLine::new("bob doctor");
        Self::new(
            SETTINGS.as_ref(),
            format!("it does not load here, so nothing can be merged into it; see {doctor}"),
        )
    }

    /// `+ deny Bash(rm *)`, `cleanupPeriodDays 10 -> 20`.
    pub(super) fn of_setting(path: &Path, SettingDiff { key, from, to, .. }: &SettingDiff) -> Self {
        let is_rule = ["allow", "ask", "deny"]
            .iter()
            .any(|list| key.strip_prefix("permissions.") == Some(list));
        let key = if is_rule { key.trim_start_matches("permissions.") } else { key };
        match (from, to) {
            (Some(from), Some(to)) => Self::new(path, redacted!("{key} {from} -> {to}")),
            (Some(from), None) => {
                Self { kind: TransferKind::Removed, ..Self::new(path, redacted!("- {key} {from}")) }
            }
            (None, to) => {
                Self::new(path, redacted!("+ {key} {}", to.as_deref().unwrap_or_default()))
            }
        }
    }
}

impl Conflict {
    pub(super) fn of_file(path: &Path, [here, there]: [bool; 2]) -> Self {
        let state = |is_present: bool| is_present.then(|| "changed".to_owned());
        Self { path: path.display().to_string(), key: None, here: state(here), there: state(there) }
    }

    /// One for each key, since two versions of a hook are two differences.
    pub(super) fn in_settings(path: &Path, settings: &[SettingDiff]) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::new();
        for setting in settings.iter().filter(|it| it.conflicts) {
            if found.last().is_none_or(|last| last.key.as_ref() != Some(&setting.key)) {
                found.push(Self {
                    key: Some(setting.key.clone()),
                    ..Self::of_file(path, [false; 2])
                });
            }
            let Some((last, value)) = found.last_mut().zip(setting.to.as_ref()) else { continue };
            let side = if setting.side == Side::Here { &mut last.here } else { &mut last.there };
            *side = Some(
                side.take().map_or_else(|| value.clone(), |earlier| format!("{earlier}; {value}")),
            );
        }
        found
    }
}

impl SyncReport {
    pub(super) fn end(mut self, outcome: SyncOutcome) -> Self {
        let is_left = self.left_out.iter().any(|left| left.is_drift || left.is_edit);
        let is_open = is_left
            || !self.conflicts.is_empty()
            || !self.held.is_empty()
            || outcome == SyncOutcome::Declined;
        self.verdict =
            if self.errors.is_empty() { Verdict::drift_if(is_open) } else { Verdict::Error };
        Self { outcome, ..self }
    }

    pub(super) fn conflicting_paths(&self) -> Vec<PathBuf> {
        self.conflicts.iter().map(|conflict| self.home.join(&conflict.path)).collect()
    }
}
