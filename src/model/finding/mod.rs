//! Findings: what is wrong, what follows from it, and what mends it.

mod catalogue;
mod remedy;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::catalogue::{Consequence, HostSection, Id, Severity};
pub use self::remedy::Remedy;
use super::path::DocPath;
use super::shell::ShellLine;
use super::text::some_of;

/// One fault or one piece of advice.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(into = "FindingDocument")]
#[schemars(with = "FindingDocument")]
pub struct Finding {
    pub id: Id,
    /// `Project`, until the host engine says which of its sections found it.
    pub section: HostSection,
    pub consequence: Consequence,
    pub path: Option<PathBuf>,
    pub line: Option<usize>,
    pub message: String,
    pub remedy: Option<Remedy>,
    /// The paths of the findings that were folded into this one.
    pub folded: Vec<PathBuf>,
    cause: Option<Cause>,
}

/// What makes several findings with one id the same fault.
#[derive(Clone, Debug)]
struct Cause {
    key: String,
    /// This finding's entry in the list of those affected.
    name: String,
    /// The message for two or more, to follow their number: `files are missing`.
    plural: String,
}

impl Finding {
    /// A fault. Each one has a remedy.
    pub fn drift(
        id: Id,
        consequence: Consequence,
        message: impl Into<String>,
        remedy: Remedy,
    ) -> Self {
        Self::note(id, message).into_drift(consequence, remedy)
    }

    pub fn into_drift(self, consequence: Consequence, remedy: Remedy) -> Self {
        Self { consequence, ..self.fixed_by(remedy) }
    }

    /// Advice, which never moves a verdict.
    pub fn note(id: Id, message: impl Into<String>) -> Self {
        Self {
            id,
            section: HostSection::Project,
            consequence: Consequence::Advice,
            path: None,
            line: None,
            message: message.into(),
            remedy: None,
            folded: Vec::new(),
            cause: None,
        }
    }

    pub fn at(self, path: &Path) -> Self {
        Self { path: Some(path.to_owned()), ..self }
    }

    pub fn at_line(self, path: &Path, line: usize) -> Self {
        Self { line: Some(line), ..self.at(path) }
    }

    pub fn in_section(self, section: HostSection) -> Self {
        Self { section, ..self }
    }

    pub fn fixed_by(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// Marks this as one instance, called `name`, of the cause `key`. Several distinct instances
    /// are reported once, as `{number} {plural}: {names}`.
    pub fn one_of(
        self,
        key: impl Into<String>,
        name: impl Into<String>,
        plural: impl Into<String>,
    ) -> Self {
        Self {
            cause: Some(Cause { key: key.into(), name: name.into(), plural: plural.into() }),
            ..self
        }
    }

    /// Turns a fault into advice when `doubtful`.
    pub fn note_if(self, doubtful: bool) -> Self {
        if doubtful { Self { consequence: Consequence::Advice, ..self } } else { self }
    }

    /// What follows from the fault: the part of the message after its last semicolon.
    pub fn effect(&self) -> &str {
        self.message.rsplit("; ").next().unwrap_or_default()
    }

    pub fn severity(&self) -> Severity {
        match self.consequence {
            Consequence::Advice => Severity::Note,
            _ => Severity::Drift,
        }
    }

    pub fn is_drift(&self) -> bool {
        self.severity() == Severity::Drift
    }

    pub fn fix(&self) -> Option<ShellLine> {
        self.remedy.as_ref().map(Remedy::command)
    }

    pub fn mutates(&self) -> bool {
        self.remedy.as_ref().is_some_and(Remedy::mutates)
    }

    /// Equal for findings that are reported as one.
    fn identity(&self) -> (Id, HostSection, Severity, String) {
        let key = match (&self.cause, &self.path) {
            (Some(cause), _) => cause.key.clone(),
            (None, Some(path)) if self.line.is_none() => path.display().to_string(),
            (None, path) => format!("{path:?} {:?} {}", self.line, self.message),
        };
        (self.id, self.section, self.severity(), key)
    }
}

/// `[[ignore]]` in the config: a matching finding becomes a note.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    id: Id,
    contains: Option<String>,
}

impl Ignore {
    pub fn matches(&self, finding: &Finding) -> bool {
        let in_path =
            |text| finding.path.as_ref().is_some_and(|path| path.to_string_lossy().contains(text));
        self.id == finding.id
            && self
                .contains
                .as_deref()
                .is_none_or(|text| finding.message.contains(text) || in_path(text))
    }
}

/// Makes findings ready to report: ignored ones are notes, one cause is one finding, worst first.
pub fn settle(findings: Vec<Finding>, ignores: &[Ignore]) -> Vec<Finding> {
    let ignore = |finding: Finding| {
        let ignored = ignores.iter().any(|ignore| ignore.matches(&finding));
        finding.note_if(ignored)
    };
    let mut findings: Vec<_> = findings.into_iter().map(ignore).collect();
    findings.sort_by_key(|finding| finding.consequence);
    let mut groups: Vec<Vec<Finding>> = Vec::new();
    let mut places = HashMap::new();
    for finding in findings {
        let place = *places.entry(finding.identity()).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[place].push(finding);
    }
    groups.into_iter().filter_map(fold).collect()
}

/// The first finding of a group is its worst, and speaks for the rest.
fn fold(mut group: Vec<Finding>) -> Option<Finding> {
    let mut seen = std::collections::HashSet::new();
    group.retain(|finding| seen.insert(finding.cause.as_ref().map(|cause| cause.name.clone())));
    let causes: Vec<_> = group.iter().filter_map(|finding| finding.cause.as_ref()).collect();
    let [first, _, ..] = causes[..] else {
        return group.into_iter().next();
    };
    let names: Vec<_> = causes.iter().map(|cause| &cause.name).collect();
    let message = format!("{} {}: {}", names.len(), first.plural, some_of(&names));
    let remedy =
        Remedy::for_all(group.iter().filter_map(|finding| finding.remedy.clone()).collect());
    let mut folded: Vec<_> = group.iter().filter_map(|finding| finding.path.clone()).collect();
    folded.dedup();
    Some(Finding { message, remedy, folded, ..group.into_iter().next()? })
}

/// One fault or one piece of advice.
#[derive(Serialize, JsonSchema)]
struct FindingDocument {
    id: Id,
    section: HostSection,
    severity: Severity,
    path: Option<DocPath>,
    line: Option<usize>,
    message: String,
    /// A command that a POSIX shell can run. Every drift finding has one.
    fix: Option<ShellLine>,
    /// Whether `fix` changes anything.
    mutates: bool,
    /// Every path affected, when several share this one cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paths: Vec<DocPath>,
}

impl From<Finding> for FindingDocument {
    fn from(finding: Finding) -> Self {
        Self {
            id: finding.id,
            section: finding.section,
            severity: finding.severity(),
            fix: finding.fix(),
            mutates: finding.mutates(),
            path: finding.path.map(DocPath::from),
            line: finding.line,
            message: finding.message,
            paths: finding.folded.into_iter().map(DocPath::from).collect(),
        }
    }
}
