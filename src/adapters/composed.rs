//! Documents that are made of several engines' reports. The scopes fill them in.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostic::Rule;
use crate::engines::backups::Backups;
pub use crate::engines::fleet::SCHEMA as SNAPSHOT_SCHEMA;
use crate::engines::fleet::inventory::Inventory;
use crate::engines::fleet::received::{
    HostSummary, Received, SnapshotSummary, SourceSummary, ToolSummary,
};
use crate::engines::fleet::reported::{
    ProjectRituals, Reported, ReportedRitual, ReportedState, RitualCounts,
};
use crate::engines::fleet::runners::CLAUDE;
use crate::engines::fleet::runners::Runners;
use crate::engines::readiness::Readiness;
use crate::engines::ready::ReadyReport;
use crate::engines::rituals::RitualsDue;
use crate::engines::rituals::{RitualDue, RitualState, RitualSummary};
use crate::model::path::DocPath;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::project::dev::Ports;
use crate::project::manifests::ItemKind;
use crate::system::config::MachineName;
use crate::system::git::Head;

pub const WORKSPACE_SCHEMA: &str = "bob-workspace/1";

/// All of this machine's projects, worst first.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Workspace {
    pub schema: &'static str,
    pub projects: Vec<ReadyReport>,
    /// What could not be read while looking for projects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

/// One machine, as the others see it. It holds names, digests and verdicts, and no value from any setting.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Snapshot {
    pub schema: &'static str,
    pub machine: MachineName,
    pub generated_at: Stamp,
    pub bob_version: &'static str,
    pub os: &'static str,
    pub source: Option<Head>,
    /// Each agent's version; null where it is not installed.
    pub tools: BTreeMap<&'static str, Option<String>>,
    pub host: HostSnapshot,
    // The front door reads a stored copy only up to here.
    pub global: Global,
    /// The agents that are installed.
    pub runners: Runners,
    /// The folders in which the programs of hooks and servers were looked for.
    pub search_path: Vec<DocPath>,
    pub inventory: Inventory,
    pub projects: Vec<ProjectSnapshot>,
    /// What could not be read while looking for projects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HostSnapshot {
    pub verdict: Verdict,
    /// The ids of the drift findings.
    pub findings: Vec<&'static Rule>,
}

/// The names of what the home provides.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Global {
    pub skills: Vec<String>,
    pub agents: Vec<String>,
    pub commands: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ProjectSnapshot {
    pub name: String,
    pub path: DocPath,
    /// It is a linked worktree.
    pub worktree: bool,
    pub ready: bool,
    pub readiness: Readiness,
    /// What its manifest lists.
    pub items: BTreeMap<ItemKind, Vec<String>>,
    pub ports: Ports,
    pub rituals: Option<RitualsDue>,
    pub backups: Option<Backups>,
}

impl Snapshot {
    /// This machine's own, in the form that the other machines' have.
    pub fn as_received(&self) -> Received {
        let summary = SnapshotSummary {
            source: SourceSummary {
                commit: self.source.as_ref().and_then(|head| head.commit.clone()),
            },
            tools: ToolSummary { claude: self.tools.get(CLAUDE).cloned().flatten() },
            host: HostSummary {
                verdict: Some(self.host.verdict),
                findings: self.host.findings.iter().map(|rule| rule.id.to_owned()).collect(),
            },
            runners: self.runners.clone(),
            projects: self.projects.iter().map(ProjectSnapshot::as_reported).collect(),
        };
        Received {
            generated_at: self.generated_at,
            raw: serde_json::value::to_raw_value(self).ok(),
            summary,
        }
    }
}

impl ProjectSnapshot {
    fn as_reported(&self) -> ProjectRituals {
        let ritual = |ritual: &RitualDue| {
            let state = if ritual.state == RitualState::Overdue {
                ReportedState::Overdue
            } else {
                ReportedState::Other
            };
            ReportedRitual { key: ritual.key.clone(), state }
        };
        let reported = |all: &RitualsDue| {
            let RitualSummary { overdue, due, upcoming, unknown } = all.summary;
            Reported {
                summary: RitualCounts { overdue, due, upcoming, unknown },
                rituals: all.rituals.iter().map(ritual).collect(),
            }
        };
        ProjectRituals {
            name: self.name.clone(),
            rituals: self.rituals.as_ref().map(reported),
            worktree: Some(self.worktree),
        }
    }
}
