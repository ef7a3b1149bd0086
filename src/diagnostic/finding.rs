//! Findings: diagnostics that are ready to report.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::preferences::{Ignored, Preferences, sentence};
use super::{Diagnostic, HostSection, Impact, Location, Reach, Remedy, Rule};
use crate::model::path::DocPath;
use crate::model::redacted::{Redacted, redacted};
use crate::model::shell::ShellLine;
use crate::model::text::some_of;

/// Only drift moves a verdict or an exit code.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Drift,
    Note,
}

/// One problem or one piece of advice.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub id: &'static Rule,
    pub section: HostSection,
    pub severity: Severity,
    pub impact: Impact,
    pub path: Option<DocPath>,
    pub line: Option<usize>,
    /// The place, the cause and what follows from it.
    pub message: Redacted,
    /// What to write or do instead.
    pub help: Option<Redacted>,
    /// One masked line of a hook's error, from Claude Code's records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub said: Option<Redacted>,
    /// Every declaration concerned.
    pub locations: Vec<Location>,
    /// Set where an `[[ignore]]` entry made it a note.
    pub ignored: Option<Ignored>,
    /// A command that a POSIX shell can run. Every drift finding has one.
    pub fix: Option<ShellLine>,
    /// Whether `fix` changes anything.
    pub mutates: bool,
    /// Whether a bare `bob fix` mends it.
    pub fixable: bool,
    /// Every path affected, when several share this one cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<DocPath>,
    /// The worst of the diagnostics that it stands for, with the message and remedy of them all.
    #[serde(skip)]
    pub diagnostic: Diagnostic,
}

/// Makes diagnostics ready to report: ignored ones are notes, one cause is one finding, worst first.
pub fn group_findings(
    mut diagnostics: Vec<Diagnostic>,
    preferences: &Preferences<'_>,
) -> Vec<Finding> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.impact);
    let mut groups: Vec<(Option<Ignored>, Vec<Diagnostic>)> = Vec::new();
    let mut places = HashMap::new();
    for diagnostic in diagnostics {
        let ignored = preferences.ignoring(&diagnostic);
        let diagnostic = diagnostic.note_if(ignored.is_some());
        let cause = match (&diagnostic.group, &diagnostic.subject) {
            (Some(group), _) => group.key.clone(),
            (None, Some(subject)) => format!("{} {}", subject.display(), diagnostic.message),
            (None, None) => sentence(&diagnostic).into(),
        };
        let Diagnostic { rule, reach, quiet, .. } = diagnostic;
        let key = (rule.id, reach, quiet, diagnostic.is_drift(), ignored.clone(), cause);
        let place = *places.entry(key).or_insert_with(|| {
            groups.push((ignored, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(diagnostic);
    }
    let mut findings: Vec<_> = groups
        .into_iter()
        .filter_map(|(ignored, group)| Finding::of(group, ignored, preferences))
        .collect();
    findings.sort_by_key(Finding::rank);
    findings
}

impl Finding {
    /// The first of a group is its worst, and speaks for the rest.
    fn of(
        group: Vec<Diagnostic>,
        ignored: Option<Ignored>,
        preferences: &Preferences<'_>,
    ) -> Option<Self> {
        let mut diagnostic = group.first()?.clone();
        let mut message = sentence(&diagnostic);
        let mut seen = HashSet::new();
        let distinct: Vec<_> = group
            .iter()
            .filter_map(|member| Some((member, member.group.as_ref()?)))
            .filter(|(_, group)| seen.insert(&group.name))
            .collect();
        let mut paths = Vec::new();
        if let [(_, first), _, ..] = distinct[..] {
            let names: Vec<_> = distinct.iter().map(|(_, group)| &group.name).collect();
            message =
                redacted!("{} ", names.len()).and(&first.plural).and(": ").and(some_of(&names));
            // One that changes something mends as many as it can, and the next names the rest.
            let remedies = || distinct.iter().filter_map(|(member, _)| member.remedy.as_ref());
            let remedy = remedies().find(|remedy| remedy.mutates()).or(remedies().next()).cloned();
            diagnostic =
                Diagnostic { message: message.clone(), effect: None, remedy, ..diagnostic };
            paths
                .extend(distinct.iter().filter_map(|(member, _)| member.path().map(DocPath::from)));
            paths.dedup();
        }
        if let Some(cause) = &diagnostic.unfixable {
            message = message.and("; no fix is offered, because ").and(cause);
        }
        if diagnostic.remedy.as_ref().is_some_and(Remedy::has_token)
            && let Some(span) = &diagnostic.span
        {
            // With its token masked the command would not work, and the token does not belong there anyway.
            diagnostic.remedy = Some(Remedy::edit(span.path(), span.line()));
        }
        let replacement = diagnostic.replacement.as_ref();
        let line = match &diagnostic.location {
            Some(location) if diagnostic.path() == Some(&location.path) => location.line,
            _ => None,
        };
        Some(Self {
            id: diagnostic.rule,
            section: diagnostic.section(),
            severity: if diagnostic.is_drift() { Severity::Drift } else { Severity::Note },
            impact: diagnostic.impact,
            path: diagnostic.path().map(DocPath::from),
            line,
            message,
            help: diagnostic.help.clone().or(replacement.map(|text| redacted!("write `{text}`"))),
            said: diagnostic.said.clone(),
            locations: locations(&group),
            ignored,
            fix: diagnostic.remedy.as_ref().map(|remedy| remedy.command(&preferences.editor)),
            mutates: diagnostic.remedy.as_ref().is_some_and(Remedy::mutates),
            fixable: group.iter().all(|member| member.is_fixable() && !member.was_refused),
            paths,
            diagnostic,
        })
    }

    pub fn is_drift(&self) -> bool {
        self.severity == Severity::Drift
    }

    /// The home differs from the dotfiles, or these from their remote; all of it may work.
    pub fn is_only_unsynced(&self) -> bool {
        matches!(self.section, HostSection::Source | HostSection::Deploy)
            && self.impact > Impact::Unprotected
    }

    /// For people, since "drift" stands for both of the first two.
    pub fn heading(&self) -> &'static str {
        match self.severity {
            Severity::Drift
                if matches!(self.section, HostSection::Source | HostSection::Deploy) =>
            {
                "not synced"
            }
            Severity::Drift => "broken",
            Severity::Note => "note",
        }
    }

    /// The host reports it too, so a project's line does not repeat it.
    pub fn is_the_hosts(&self) -> bool {
        self.diagnostic.reach == Reach::Everywhere
    }

    /// Lower is worse. What is only out of date, and needs a person, waits for every mechanical fix.
    pub fn rank(&self) -> (Severity, Impact, bool) {
        (self.severity, self.impact, self.impact == Impact::Outdated && !self.mutates)
    }
}

fn locations(group: &[Diagnostic]) -> Vec<Location> {
    let own = group.iter().filter_map(|member| {
        member.location.clone().or_else(|| member.subject.as_deref().map(Location::of_file))
    });
    let related = group.iter().flat_map(|member| &member.related).map(|(span, _)| span.location());
    let mut seen = std::collections::BTreeSet::new();
    own.chain(related).filter(|location| seen.insert(location.clone())).collect()
}
