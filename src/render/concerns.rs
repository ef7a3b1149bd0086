//! One list of all that the envelopes report, for the TUI, the web page and the menu bars.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::page::{Line, Page, Tone};
use super::{findings, fleet, front_door, project};
use crate::adapters::{Document, Section};
use crate::diagnose::offer::bob_fix;
use crate::diagnostic::{Finding, Impact, Safety};
use crate::engines::ready::ReadyReport;
use crate::envelope::{Envelope, Level, OtherMachine};
use crate::model::shell::ShellLine;
use crate::model::text::{count, joined, shortened, some_of};
use crate::model::verdict::Verdict;
use crate::scopes::standing::WholeMachine;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Urgency {
    /// Something could not be checked.
    Error,
    Blocked,
    Drift,
    Waiting,
    /// Another machine's problems, which do not move this one's level.
    Elsewhere,
    Note,
}

impl Urgency {
    pub fn tone(self) -> Tone {
        match self {
            Self::Error | Self::Blocked => Tone::Bad,
            Self::Drift | Self::Elsewhere => Tone::Warn,
            Self::Waiting => Tone::Verbatim,
            Self::Note => Tone::Dim,
        }
    }

    /// Tells them apart without colour.
    pub fn sign(self) -> &'static str {
        match self {
            Self::Error | Self::Blocked => "✗",
            Self::Drift | Self::Elsewhere => "!",
            Self::Waiting => "?",
            Self::Note => "·",
        }
    }

    pub fn is_problem(self) -> bool {
        self <= Self::Drift
    }
}

pub fn tone_of(level: Level) -> Tone {
    match level {
        Level::Healthy => Tone::Good,
        Level::Attention => Tone::Warn,
        Level::Limited => Tone::Bad,
    }
}

/// A finding, a section that is not ok for another reason, or something that waits for a person.
#[derive(Clone, Debug)]
pub struct Concern {
    /// What it is listed under: `host`, `project shop`, `fleet`, an engine's name, `notes`.
    pub scope: String,
    /// For a project's own, the folder whose session has it.
    pub setup: Option<PathBuf>,
    pub urgency: Urgency,
    pub message: String,
    pub command: Option<ShellLine>,
    pub finding: Option<Finding>,
}

impl Concern {
    pub fn error(scope: &str, message: &str) -> Self {
        Self {
            scope: scope.to_owned(),
            setup: None,
            urgency: Urgency::Error,
            message: message.to_owned(),
            command: None,
            finding: None,
        }
    }

    fn of_finding(finding: &Finding, project: Option<(&ReadyReport, &Path)>) -> Self {
        let scope =
            project.map_or("host".to_owned(), |(report, _)| format!("project {}", report.name));
        let (scope, urgency) = match finding.impact {
            _ if !finding.is_drift() => ("notes".to_owned(), Urgency::Note),
            Impact::Blocked => (scope, Urgency::Blocked),
            _ => (scope, Urgency::Drift),
        };
        let (mut finding, setup) = (finding.clone(), project.map(|(_, folder)| folder));
        // This may be pasted in any folder, so it names the project.
        for rule in [None, Some(finding.id)] {
            if finding.fix == Some(bob_fix(rule, None)) {
                finding.fix = Some(bob_fix(rule, setup));
            }
        }
        Self {
            scope,
            setup: setup.map(Path::to_owned),
            urgency,
            message: finding.message.to_string(),
            command: finding.fix.clone().filter(|_| finding.ignored.is_none()),
            finding: Some(finding),
        }
    }

    /// Its finding, if `bob fix` has a fix for that.
    pub fn fixable(&self) -> Option<&Finding> {
        let finding = self.finding.as_ref().filter(|finding| finding.ignored.is_none())?;
        (finding.diagnostic.fix.as_ref()?.safety != Safety::ByReady).then_some(finding)
    }

    /// The cause and its effect, for a screen that shows the place by itself.
    pub fn statement(&self) -> String {
        let Some(Finding { diagnostic, .. }) = &self.finding else { return self.message.clone() };
        let effect = diagnostic.effect.as_ref().map(|effect| format!("; {effect}"));
        format!("{}{}", diagnostic.message, effect.unwrap_or_default())
    }

    /// What it is listed under. Two projects can have one name.
    pub fn group(&self) -> (&str, Option<&PathBuf>) {
        (&self.scope, self.setup.as_ref().filter(|_| self.urgency.is_problem()))
    }

    fn rank(&self) -> (Urgency, Option<Impact>) {
        let impact = self.finding.as_ref().map_or(Impact::Advice, |finding| finding.impact);
        (self.urgency, Some(impact).filter(|_| self.urgency == Urgency::Drift))
    }
}

/// By scope; the scope with the worst concern comes first.
pub fn of_machine(page: &Page, standing: &WholeMachine) -> Vec<Concern> {
    let mut concerns = of_front_door(page, &standing.front_door);
    let here = standing.front_door.sections.iter().find_map(|section| section.current.as_ref());
    for report in standing.projects() {
        if here.is_none_or(|here| here.path != report.path) {
            let faults = report.own_faults().into_iter();
            concerns.extend(
                faults.map(|fault| Concern::of_finding(fault, Some((report, &report.path)))),
            );
        }
    }
    concerns.extend(standing.unread().iter().map(|cause| Concern {
        command: Some(ShellLine::new("bob status --workspace")),
        ..Concern::error("workspace", cause)
    }));
    by_scope(concerns)
}

pub fn of_front_door(page: &Page, envelope: &Envelope) -> Vec<Concern> {
    let mut concerns = Vec::new();
    for section in &envelope.sections {
        concerns.extend(unexplained(envelope, section));
        let findings: Vec<_> = match (&section.current, &section.document) {
            (Some(current), _) => (current.steps.iter().flat_map(|step| &step.findings))
                .filter(|finding| !finding.is_the_hosts())
                .collect(),
            (None, Some(Document::Host(report))) => report.findings.iter().collect(),
            _ => Vec::new(),
        };
        let project = section.current.as_ref().map(|current| (current, &*envelope.folder));
        let shown = findings.into_iter().filter(|finding| findings::is_shown(page, finding));
        concerns.extend(shown.map(|finding| Concern::of_finding(finding, project)));
    }
    concerns.extend(envelope.waiting.iter().map(|waiting| Concern {
        urgency: Urgency::Waiting,
        command: Some(waiting.command.clone()),
        ..Concern::error("waiting for you", &waiting.message)
    }));
    concerns.extend(envelope.other_machines.iter().filter_map(|other| elsewhere(envelope, other)));
    by_scope(concerns)
}

fn elsewhere(envelope: &Envelope, other: &OtherMachine) -> Option<Concern> {
    let trouble = fleet::trouble(other)?;
    let row = envelope.fleet_rows().find(|row| row.machine == other.machine)?;
    let ids = BTreeSet::from_iter(&row.summary.host.findings).into_iter();
    let ids: Vec<_> = ids.map(|id| shortened(id, 40)).collect();
    let which = if ids.is_empty() { String::new() } else { format!(": {}", some_of(&ids)) };
    Some(Concern {
        urgency: Urgency::Elsewhere,
        command: Some(other.command.clone()),
        ..Concern::error("other machines", &format!("{} {trouble}{which}", other.machine))
    })
}

/// A graded section that is not ok, where no finding says why.
fn unexplained(envelope: &Envelope, section: &Section) -> Option<Concern> {
    let summary = section.summary.as_ref().filter(|_| section.graded)?;
    let step = envelope.steps.iter().find(|step| Some(step.finding) == summary.finding);
    let has_findings = !section.faults().is_empty()
        || section.current.as_ref().is_some_and(|current| !current.faults().is_empty());
    let (urgency, message) = match (&section.error, step) {
        (Some(cause), _) => (Urgency::Error, cause.clone()),
        _ if section.verdict == Verdict::Ok || has_findings => return None,
        (None, Some(step)) if section.current.is_none() && section.complaint.is_none() => {
            (Urgency::Drift, step.why.clone())
        }
        _ => (Urgency::Drift, section.complaint.clone().unwrap_or(summary.line.to_string())),
    };
    Some(Concern {
        setup: section.current.as_ref().map(|_| envelope.folder.clone()),
        urgency,
        command: step.and_then(|step| step.command.clone()),
        ..Concern::error(&summary.line.subject, &message)
    })
}

fn by_scope(mut concerns: Vec<Concern>) -> Vec<Concern> {
    concerns.sort_by_key(Concern::rank);
    let mut places = HashMap::new();
    let mut place_of = |concern| {
        let next = places.len();
        *places.entry(Concern::group(concern)).or_insert(next)
    };
    let order: Vec<_> = concerns.iter().map(&mut place_of).collect();
    let mut placed: Vec<_> = order.into_iter().zip(concerns).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, concern)| concern).collect()
}

/// The front door's lines, each with its verdict's tone. The project's says how it is now, as the
/// rest of these screens does, and not what was last recorded.
pub fn headlines(envelope: &Envelope) -> Vec<(Tone, Line)> {
    let of_section = |section: &Section| {
        let line = &section.summary.as_ref()?.line;
        Some(match section.current.as_ref().filter(|_| section.error.is_none()) {
            Some(current) => (
                Tone::of(Verdict::drift_if(!current.ready)),
                Line::from(format!("{} ", line.subject)).join(project::standing(current)),
            ),
            None => (
                line.state.as_ref().map_or(Tone::Dim, |_| Tone::of(section.verdict)),
                front_door::headline(section, line),
            ),
        })
    };
    let on_others = |what: &str, applies: fn(&OtherMachine) -> bool| {
        let machines = envelope.other_machines.iter().filter(|other| applies(other));
        let names: Vec<_> = machines.map(|other| &other.machine).collect();
        (!names.is_empty()).then(|| (Tone::Dim, format!("{what} on {}", some_of(&names)).into()))
    };
    let others = on_others("problems", |other| other.verdict != Verdict::Ok)
        .into_iter()
        .chain(on_others("another commit", |other| other.other_commit));
    let rows = envelope.sections.iter().map(Section::fleet_rows);
    let silent = rows.flat_map(fleet::without_snapshot).map(|cause| (Tone::Dim, cause.into()));
    envelope.sections.iter().filter_map(of_section).chain(silent).chain(others).collect()
}

/// `3 problems, 1 waiting, 2 notes, 1 faulty machine`.
pub fn tally(concerns: &[Concern]) -> String {
    let number = |is_wanted: fn(Urgency) -> bool| {
        concerns.iter().filter(|concern| is_wanted(concern.urgency)).count()
    };
    let problems = match number(Urgency::is_problem) {
        0 => "no problems".to_owned(),
        problems => count(problems, "problem"),
    };
    let waiting = number(|urgency| urgency == Urgency::Waiting);
    let notes = number(|urgency| urgency == Urgency::Note);
    let elsewhere = number(|urgency| urgency == Urgency::Elsewhere);
    let others = [
        (waiting > 0).then(|| format!("{waiting} waiting")),
        (notes > 0).then(|| count(notes, "note")),
        (elsewhere > 0).then(|| count(elsewhere, "faulty machine")),
    ];
    joined([problems].into_iter().chain(others.into_iter().flatten()))
}
