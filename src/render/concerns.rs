//! The present problems, with the notes and what waits, in one list for the TUI, the web page and the menu bars.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::page::{Line, Page, Tone};
use super::{findings, fleet, front_door, project};
use crate::adapters::Section;
use crate::diagnostic::Impact;
use crate::envelope::{Concern, Urgency};
use crate::envelope::{Envelope, Level, OtherMachine};
use crate::model::next::NextStep;
use crate::model::next::Reason;
use crate::model::section::BuiltIn;
use crate::model::shell::ShellLine;
use crate::model::text::{count, joined, shortened, some_of};
use crate::model::verdict::Verdict;
use crate::scopes::standing::WholeMachine;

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
}

pub fn tone_of(level: Level) -> Tone {
    match level {
        Level::Healthy => Tone::Good,
        Level::Attention => Tone::Warn,
        Level::Limited => Tone::Bad,
    }
}

impl Concern {
    /// The cause and its effect, for a screen that shows the place by itself.
    pub fn statement(&self) -> String {
        self.finding().map_or_else(|| self.message.clone(), |it| it.diagnostic.statement().into())
    }

    /// One word or two for how bad it is.
    pub fn heading(&self) -> &'static str {
        match (self.urgency, self.finding()) {
            (Urgency::Error, _) => "not checked",
            (Urgency::Waiting, _) => "waiting",

            (_, Some(finding)) => finding.heading(),
            (_, None) if self.section == BuiltIn::Fleet.to_string() => "not synced",
            (_, None) => "broken",
        }
    }

    /// What it is listed under. Two projects can have one name.
    pub fn group(&self) -> (&str, Option<&Path>) {
        (&self.scope, self.folder().filter(|_| self.urgency.is_problem()))
    }

    fn rank(&self) -> (Urgency, Option<Impact>) {
        let impact = self.finding().map_or(Impact::Advice, |finding| finding.impact);
        (self.urgency, Some(impact).filter(|_| self.urgency == Urgency::Drift))
    }
}

/// By scope; the scope with the worst concern comes first.
pub fn of_machine(page: &Page, standing: &WholeMachine) -> Vec<Concern> {
    let mut concerns = of_front_door(page, &standing.front_door);
    concerns.extend(standing.problems_of_other_projects().cloned());
    concerns.extend(standing.unread().iter().map(|cause| Concern {
        command: Some(ShellLine::new("bob status --workspace")),
        ..Concern::error("workspace", cause)
    }));
    by_scope(concerns)
}

/// The step for the first of the `concerns`, so that a screen's advice and its list agree.
pub fn next(standing: &WholeMachine, concerns: &[Concern]) -> Option<NextStep> {
    let step = standing.next().cloned();
    let worst = concerns.first().filter(|it| it.urgency.is_problem() && it.finding().is_some());
    let Some(worst) = worst else { return step };
    let (finding, why) = match &worst.project {
        Some(project) => {
            (Reason::ProjectNotReady, format!("{}: {}", project.name, worst.statement()))
        }
        None => (Reason::HostDrift, worst.message.clone()),
    };
    let mutates = worst.finding().is_some_and(|finding| finding.mutates);
    Some(NextStep { finding, command: worst.command.clone(), why, mutates, ask: None })
}

pub fn of_front_door(page: &Page, envelope: &Envelope) -> Vec<Concern> {
    let mut concerns = envelope.problems.clone();
    concerns.extend(
        envelope
            .notes()
            .filter(|note| note.finding().is_some_and(|it| findings::is_shown(page, it))),
    );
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

/// The front door's lines, each with its verdict's tone. A sound project's leaves its record out.
pub fn headlines(envelope: &Envelope) -> Vec<(Tone, Line)> {
    let of_section = |section: &Section| {
        let line = &section.summary.as_ref()?.line;
        Some(match section.current.as_ref().filter(|_| section.verdict == Verdict::Ok) {
            Some(current) => (
                Tone::Good,
                Line::from(format!("{} ", line.subject)).join(project::own_standing(current)),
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
