//! A section of the envelope, and the documents that one can hold.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::composed::{SNAPSHOT_SCHEMA, Snapshot, WORKSPACE_SCHEMA, Workspace};
use super::{chores, work_items};
use crate::engines::backups::Backups;
use crate::engines::fleet::Row;
use crate::engines::fleet::roll_up::RollUp;
use crate::engines::host::{self, HostReport};
use crate::engines::readiness::Readiness;
use crate::engines::ready::{self, ReadyReport};
use crate::engines::reconcile::Reconciliation;
use crate::engines::rituals::{self, RitualsDue};
use crate::model::next::Reason;
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;

/// One engine's answer.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Section {
    pub name: String,
    /// The command that prints `document` by itself.
    pub engine: String,
    /// The contract of `document`; null when it has no version.
    pub schema: Option<Cow<'static, str>>,
    /// Whether it moves the envelope's verdict.
    pub graded: bool,
    pub verdict: Verdict,
    /// The engine's own document, unchanged; null when it gave none.
    #[schemars(with = "serde_json::Value")]
    pub document: Option<Document>,
    /// What could not be read.
    pub error: Option<String>,
    /// For people: why a document that is only bytes here reports drift.
    #[serde(skip)]
    pub complaint: Option<String>,
    #[serde(flatten)]
    pub summary: Option<Summary>,
}

/// A section as the front door shows it.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "SectionSummary")]
pub struct Summary {
    #[schemars(with = "String")]
    pub line: Headline,
    pub finding: Option<Reason>,
}

/// `project shop NOT READY (2) — graded 6h ago`: a subject, a state and a detail.
#[derive(Clone, Debug)]
pub struct Headline {
    pub subject: String,
    pub state: Option<String>,
    pub detail: Option<String>,
}

impl fmt::Display for Headline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.subject)?;
        self.state.iter().try_for_each(|state| write!(f, " {state}"))?;
        self.detail.iter().try_for_each(|detail| write!(f, " — {detail}"))
    }
}

impl Serialize for Headline {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A built-in engine's typed report, or bytes that something else wrote.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Document {
    Host(HostReport),
    Ready(ReadyReport),
    Readiness(Readiness),
    Rituals(RitualsDue),
    Backups(Backups),
    Reconciliation(Reconciliation),
    Chores(chores::Board),
    WorkItems(Vec<work_items::Report>),
    Snapshot(Snapshot),
    Fleet(Vec<Row>),
    RollUp(RollUp),
    Workspace(Workspace),
    /// A stored record, or an outside command's JSON.
    Raw(Box<RawValue>),
    /// An outside command's output that is not JSON.
    Text(String),
}

/// Each built-in section's engine, its schema, and whether it is graded.
fn declaration(name: BuiltIn) -> (&'static str, Option<&'static str>, bool) {
    match name {
        BuiltIn::Host => ("bob doctor", Some(host::SCHEMA), true),
        BuiltIn::Project => ("bob ready --dry-run", Some(ready::SCHEMA), true),
        BuiltIn::Readiness => ("bob status", None, false),
        BuiltIn::Rituals => ("bob ritual due", Some(rituals::SCHEMA), false),
        BuiltIn::Backups => ("bob backup status", None, true),
        BuiltIn::ReconcilePreview => ("bob reconcile --report", None, false),
        BuiltIn::Chores => ("bob chores status", None, false),
        BuiltIn::WorkItems => ("bob check --all", None, false),
        BuiltIn::Snapshot => ("bob fleet snapshot", Some(SNAPSHOT_SCHEMA), false),
        BuiltIn::Fleet => ("bob fleet view", None, true),
        BuiltIn::Workspace => ("bob ready --dry-run", Some(WORKSPACE_SCHEMA), true),
    }
}

impl Section {
    /// A section with nothing to say, which moves no verdict.
    pub fn blank(name: BuiltIn) -> Self {
        let (engine, schema, _) = declaration(name);
        Self {
            schema: schema.map(Cow::from),
            ..Self::of_command(name.to_string(), engine.to_owned())
        }
    }

    pub(super) fn of_command(name: String, engine: String) -> Self {
        Self {
            name,
            engine,
            schema: None,
            graded: false,
            verdict: Verdict::Ok,
            document: None,
            error: None,
            complaint: None,
            summary: None,
        }
    }

    pub fn answered(name: BuiltIn, verdict: Verdict, document: Document) -> Self {
        Self { graded: declaration(name).2, verdict, document: Some(document), ..Self::blank(name) }
    }

    pub fn failed(name: BuiltIn, error: impl fmt::Display) -> Self {
        Self { graded: declaration(name).2, ..Self::blank(name) }
            .with_error(Some(format!("{error:#}")))
    }

    /// Where there is an `error`, the verdict is one too: unknown is never ok.
    pub(super) fn with_error(self, error: Option<String>) -> Self {
        Self { verdict: if error.is_some() { Verdict::Error } else { self.verdict }, error, ..self }
    }

    /// The machines of a fleet section; none for any other.
    pub fn fleet_rows(&self) -> &[Row] {
        match &self.document {
            Some(Document::Fleet(rows)) => rows,
            _ => &[],
        }
    }

    pub fn is(&self, name: BuiltIn) -> bool {
        self.name.parse() == Ok(name)
    }
}
