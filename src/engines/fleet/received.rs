//! A snapshot that some machine wrote. Only its schema, machine and time are required; any other
//! part may be missing or of a shape that this version does not know.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::inventory::{self, Inventory};
use super::reported::{ProjectRituals, lenient};
use super::runners::Runners;
use crate::model::file_error::FileError;
use crate::model::text::shortened;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::syntax::json;
use crate::system::config::MachineName;
use crate::system::context::Context;

pub const SCHEMA: &str = "bob-fleet-snapshot/1";
/// What every version's schema starts with.
pub const SCHEMA_FAMILY: &str = "bob-fleet-snapshot/";

/// How much of a snapshot is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Its time, its commit and its host's verdict.
    Header,
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    #[serde(rename = "self")]
    #[strum(serialize = "self")]
    Own,
    Ssh,
    Share,
    Cache,
}

/// What the machines that were asked just now have said, this one included.
pub type Answers = BTreeMap<MachineName, Result<Received, SnapshotError>>;

#[derive(Debug)]
pub struct Received {
    pub generated_at: Stamp,
    /// The document on one line, unless only the header was wanted.
    pub raw: Option<Box<RawValue>>,
    pub summary: SnapshotSummary,
}

/// Why some text is no snapshot of the machine that it should be of.
#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    /// It is whole, but about something else.
    #[error(transparent)]
    Foreign(FileError),
    #[error(transparent)]
    Damaged(#[from] FileError),
    #[error(transparent)]
    Newer(FileError),
    /// The machine was asked, and gave none.
    #[error("{0}")]
    Silence(String),
}

/// A list in which an item of the wrong shape spoils only itself.
fn each_lenient<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let list = <&RawValue>::deserialize(deserializer)?;
    let items: Vec<&RawValue> = serde_json::from_str(list.get()).unwrap_or_default();
    Ok(items.iter().filter_map(|item| serde_json::from_str(item.get()).ok()).collect())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SnapshotHeader {
    #[serde(deserialize_with = "lenient")]
    schema: String,
    #[serde(deserialize_with = "lenient")]
    machine: String,
    #[serde(deserialize_with = "lenient")]
    generated_at: Option<Stamp>,
    #[serde(deserialize_with = "lenient")]
    source: SourceSummary,
    #[serde(deserialize_with = "lenient")]
    host: HostSummary,
}

/// The parts that the fleet table and the ritual roll-up show.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SnapshotSummary {
    #[serde(deserialize_with = "lenient")]
    pub source: SourceSummary,
    #[serde(deserialize_with = "lenient")]
    pub tools: ToolSummary,
    #[serde(deserialize_with = "lenient")]
    pub host: HostSummary,
    #[serde(deserialize_with = "lenient")]
    pub runners: Runners,
    #[serde(deserialize_with = "each_lenient")]
    pub projects: Vec<ProjectRituals>,
}

#[derive(Debug, Default, Deserialize)]
pub struct SourceSummary {
    pub commit: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
pub struct ToolSummary {
    pub claude: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
pub struct HostSummary {
    pub verdict: Option<Verdict>,
    /// The ids of its drift findings.
    #[serde(default, deserialize_with = "lenient")]
    pub findings: Vec<String>,
}

impl Received {
    /// Reads `text`, which came from `origin`, as a snapshot of `machine`.
    pub fn parse(
        origin: &Path,
        text: &str,
        machine: &MachineName,
        detail: Detail,
    ) -> Result<Self, SnapshotError> {
        let fault = |cause: String| FileError::malformed(origin, None, cause);
        if !text.trim_start().starts_with('{') {
            json::parse::<&RawValue>(origin, text)?;
            return Err(SnapshotError::Foreign(fault("not a snapshot".to_owned())));
        }
        let header: SnapshotHeader = json::parse(origin, text)?;
        if header.machine != machine.as_str() {
            let other = MachineName::try_from(shortened(&header.machine, 64));
            let cause = other.map_or("it names no valid machine".to_owned(), |other| {
                format!("a snapshot of {other}, not of {machine}")
            });
            return Err(SnapshotError::Foreign(fault(cause)));
        }
        let generated_at = match header.generated_at {
            _ if header.schema != SCHEMA && header.schema.starts_with(SCHEMA_FAMILY) => {
                let version = shortened(&header.schema, 32);
                return Err(SnapshotError::Newer(fault(format!(
                    "{version} is newer than this bob reads"
                ))));
            }
            _ if header.schema != SCHEMA => Err(format!("schema: expected {SCHEMA}")),
            time => time.ok_or_else(|| "generated_at: expected a time".to_owned()),
        };
        let mut received = Self {
            generated_at: generated_at.map_err(fault)?,
            raw: None,
            summary: SnapshotSummary {
                source: header.source,
                host: header.host,
                ..SnapshotSummary::default()
            },
        };
        if detail == Detail::Whole {
            received.summary = serde_json::from_str(text).unwrap_or_default();
            received.raw = RawValue::from_string(json::on_one_line(text)).ok();
        }
        Ok(received)
    }

    pub fn is_fresh(&self, context: &Context) -> bool {
        let age = (context.now.0 - self.generated_at.0).to_std().unwrap_or_default();
        age <= context.config.fleet.stale_after.0 && !self.generated_at.is_ahead_of(context.now)
    }
}

/// The inventory in a snapshot of `machine`, or why it cannot be compared.
pub fn inventory_in(snapshot: &RawValue, machine: &MachineName) -> Result<Inventory, String> {
    #[derive(Deserialize)]
    struct Holder<'a> {
        #[serde(borrow)]
        inventory: Option<&'a RawValue>,
    }
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let damaged = |error: FileError| {
        let cause = shortened(&error.problem.to_string(), 120);
        format!("the inventory of {machine} is damaged: {cause}; run bob fleet publish there")
    };
    let origin = Path::new("inventory");
    let Some(text) = json::skim::<Holder<'_>>(origin, snapshot.get()).map_err(damaged)?.inventory
    else {
        return Err(format!(
            "the snapshot of {machine} is from an older bob, and has no inventory; upgrade bob there"
        ));
    };
    match json::skim::<Versioned>(origin, text.get()).map_err(damaged)?.version {
        1..=inventory::VERSION => json::skim(origin, text.get()).map_err(damaged),
        other => Err(format!(
            "the inventory of {machine} has version {other}, and this one {}; give both one bob",
            inventory::VERSION
        )),
    }
}
