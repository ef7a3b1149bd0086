//! A snapshot that some machine wrote. Only its schema, machine and time are required; any other
//! part may be missing or of a shape that this version does not know.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::reported::{ProjectRituals, lenient};
use crate::model::text::shortened;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::system::config::MachineName;
use crate::system::context::Context;
use crate::system::json;
use crate::system::read::FileError;

pub const SCHEMA: &str = "bob-fleet-snapshot/1";
/// What every version's schema starts with.
pub const SCHEMA_FAMILY: &str = "bob-fleet-snapshot/";

/// How much of a snapshot is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only its time. The rest is skimmed, to notice damage, and nothing is built from it.
    Age,
    Whole,
}

#[derive(Debug)]
pub struct Received {
    pub generated_at: Stamp,
    /// The document on one line, unless only the age was wanted.
    pub raw: Option<Box<RawValue>>,
    pub summary: Summary,
}

/// Why some text is no snapshot of the machine that it should be of.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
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
struct Header {
    #[serde(deserialize_with = "lenient")]
    schema: String,
    #[serde(deserialize_with = "lenient")]
    machine: String,
    #[serde(deserialize_with = "lenient")]
    generated_at: Option<Stamp>,
}

/// The parts that the fleet table and the ritual roll-up show.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Summary {
    #[serde(deserialize_with = "lenient")]
    pub source: SourceSummary,
    #[serde(deserialize_with = "lenient")]
    pub tools: ToolSummary,
    #[serde(deserialize_with = "lenient")]
    pub host: HostSummary,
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
}

impl Received {
    /// Reads `text`, which came from `origin`, as a snapshot of `machine`.
    pub fn parse(
        origin: &Path,
        text: &str,
        machine: &MachineName,
        detail: Detail,
    ) -> Result<Self, Refusal> {
        let fault = |cause: String| FileError::malformed(origin, None, cause);
        if !text.trim_start().starts_with('{') {
            json::parse::<&RawValue>(origin, text)?;
            return Err(Refusal::Foreign(fault("not a snapshot".to_owned())));
        }
        let header: Header = json::parse(origin, text)?;
        if header.machine != machine.as_str() {
            let other = MachineName::try_from(shortened(&header.machine, 64));
            let cause = other.map_or("it names no valid machine".to_owned(), |other| {
                format!("a snapshot of {other}, not of {machine}")
            });
            return Err(Refusal::Foreign(fault(cause)));
        }
        let generated_at = match header.generated_at {
            _ if header.schema != SCHEMA && header.schema.starts_with(SCHEMA_FAMILY) => {
                let version = shortened(&header.schema, 32);
                return Err(Refusal::Newer(fault(format!(
                    "{version} is newer than this bob reads"
                ))));
            }
            _ if header.schema != SCHEMA => Err(format!("schema: expected {SCHEMA}")),
            time => time.ok_or_else(|| "generated_at: expected a time".to_owned()),
        };
        let mut received = Self {
            generated_at: generated_at.map_err(fault)?,
            raw: None,
            summary: Summary::default(),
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
