//! The `bob-host-drift/1` document.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::tools::Tools;
use crate::diagnostic::{Diagnostic, Finding, HostSection};
use crate::dotfiles::source::Source;
use crate::model::path::DocPath;
use crate::model::shell::ShellLine;
use crate::model::text::some_of;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::system::config::MachineName;
use crate::system::context::Context;
use crate::system::git::Head;

pub const SCHEMA: &str = "bob-host-drift/1";

/// The health of this machine's home.
#[derive(Debug, Serialize, JsonSchema)]
pub struct HostReport {
    schema: &'static str,
    generated_at: Stamp,
    pub machine: MachineName,
    pub home: DocPath,
    pub source: Option<SourceReport>,
    pub verdict: Verdict,
    ok: bool,
    pub sections: Vec<SectionReport>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// The first drift finding's fix.
    pub fix: Option<ShellLine>,
    /// Where each known program is on `PATH`. None of them was started.
    pub tools: Tools,
    /// How many of the newest sessions the hooks were judged by; `null` where records are not read.
    pub sessions_read: Option<usize>,
    /// It was run inside a project, without that project.
    #[serde(skip)]
    pub unchecked_project: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SourceReport {
    pub path: DocPath,
    #[serde(flatten)]
    pub head: Head,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SectionReport {
    pub name: HostSection,
    pub verdict: SectionVerdict,
    /// What could not be read.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SectionVerdict {
    /// It does not apply here.
    Skipped,
    #[serde(untagged)]
    Graded(Verdict),
}

/// What one section found, and what it could not read.
#[derive(Debug, Default)]
pub(super) struct SectionOutcome {
    pub diagnostics: Vec<Diagnostic>,
    pub errors: Vec<String>,
}

impl From<Vec<Diagnostic>> for SectionOutcome {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, errors: Vec::new() }
    }
}

/// The diagnostics of all sections together, and the errors of each section that ran.
#[derive(Debug, Default)]
pub(super) struct Outcomes {
    pub diagnostics: Vec<Diagnostic>,
    pub errors: BTreeMap<HostSection, Vec<String>>,
}

impl Outcomes {
    pub fn record(&mut self, section: HostSection, outcome: Option<SectionOutcome>) {
        if let Some(SectionOutcome { diagnostics, errors }) = outcome {
            self.diagnostics.extend(diagnostics);
            self.errors.insert(section, errors);
        }
    }
}

impl HostReport {
    pub(super) fn new(
        context: &Context,
        source: Option<&Source>,
        wanted: &[HostSection],
        outcomes: &Outcomes,
        findings: Vec<Finding>,
        tools: Tools,
    ) -> Self {
        let section = |&name: &HostSection| {
            let drifted =
                findings.iter().any(|finding| finding.section == name && finding.is_drift());
            let (verdict, error) = match outcomes.errors.get(&name).map(Vec::as_slice) {
                None => (SectionVerdict::Skipped, None),
                Some([]) => (SectionVerdict::Graded(Verdict::drift_if(drifted)), None),
                Some(errors) => (SectionVerdict::Graded(Verdict::Error), Some(some_of(errors))),
            };
            SectionReport { name, verdict, error }
        };
        let sections: Vec<_> = HostSection::VARIANTS
            .iter()
            .filter(|name| wanted.contains(name))
            .map(section)
            .collect();
        let verdict = Verdict::worst(sections.iter().filter_map(|section| match section.verdict {
            SectionVerdict::Graded(verdict) => Some(verdict),
            SectionVerdict::Skipped => None,
        }));
        let source = source.map(|source| SourceReport {
            path: source.root.as_path().into(),
            head: source.repo().map(|repo| repo.head(context)).unwrap_or_default(),
        });
        Self {
            schema: SCHEMA,
            generated_at: context.now,
            machine: context.machine.clone(),
            home: context.home.as_path().into(),
            source,
            verdict,
            ok: verdict == Verdict::Ok,
            sections,
            fix: findings
                .iter()
                .find(|finding| finding.is_drift())
                .and_then(|finding| finding.fix.clone()),
            findings,
            tools,
            sessions_read: None,
            unchecked_project: false,
        }
    }

    pub fn drift(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_drift())
    }

    /// The first thing that could not be read.
    pub fn error(&self) -> Option<&str> {
        self.sections.iter().find_map(|section| section.error.as_deref())
    }
}
