//! A section of the envelope.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::table::{Document, declaration};
use crate::engines::fleet::Row;
use crate::engines::ready::ReadyReport;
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
    /// On the front door, the project as it is now, whatever verdict is recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current: Option<ReadyReport>,
    /// False where the project does not use what this section is about.
    #[serde(skip)]
    pub applies: bool,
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
            current: None,
            applies: true,
            complaint: None,
            summary: None,
        }
    }

    pub fn answered(name: BuiltIn, verdict: Verdict, document: Document) -> Self {
        Self { graded: declaration(name).2, verdict, document: Some(document), ..Self::blank(name) }
    }

    pub(super) fn of_answer<T>(
        name: BuiltIn,
        answer: Result<T, impl fmt::Display>,
        verdict: impl FnOnce(&T) -> Verdict,
        document: fn(T) -> Document,
    ) -> Self {
        match answer {
            Ok(report) => Self::answered(name, verdict(&report), document(report)),
            Err(error) => Self::failed(name, error),
        }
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
