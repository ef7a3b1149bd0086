//! One round's look at the machine: what is so, and what could not be read.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use super::clipped::{Identifier, Message, Name};
use super::event::{Event, Gate, ObservedFault, PlacedEvent, Subject, Topic, is_at_risk};
use crate::adapters::{self, Document, Section, external, work_items};
use crate::claude::Place;
use crate::claude::records::live::{self, LiveSession};
use crate::diagnostic::{HostSection, Impact};
use crate::engines::fleet::{Answers, Detail};
use crate::engines::host::HostRequest;
use crate::engines::ready::ReadyReport;
use crate::envelope::{Concern, Envelope, Scope};
use crate::model::secrets::mask_tokens;
use crate::model::section::BuiltIn;
use crate::model::text::some_of;
use crate::model::verdict::Verdict;
use crate::project::Invocation;
use crate::project::Machine;
use crate::rules::projects;
use crate::scopes::workspace;
use crate::system::config::EngineScope;
use crate::system::context::Context;
use crate::system::parallel;

const PROJECTS_PER_THREAD: usize = 8;

/// The section that says whether all of this machine's projects could be looked for. No engine's
/// name has a space.
const PROJECT_SEARCH: &str = "project search";

#[derive(Debug, Default)]
pub struct Observation {
    /// For each subject, the event that would say how it stands.
    pub seen: BTreeMap<Subject, Event>,
    /// They come and go all day, so the ledger does not record them.
    pub sessions: Vec<LiveSession>,
    unread: BTreeSet<(Option<Name>, Unobserved)>,
}

/// A part of the host or of a project, where seeing nothing does not mean that nothing is there.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Unobserved {
    Everything,
    Findings,
    FindingsOf(Identifier),
    Run,
    WorkItems,
    WorkItem(Name),
    Machines,
}

impl Observation {
    /// `known` are the projects that the ledger has, which may not be found again.
    pub fn of(machine: &Machine<'_>, known: &BTreeSet<&Name>) -> Self {
        let context = machine.context;
        let workspace = workspace::projects(machine, Invocation::Unattended);
        let mut whole = Sighting::default();
        let host = adapters::host::section(machine, &HostRequest::whole(Invocation::Unattended));
        whole.host(&Envelope::new(context, Scope::Host, vec![host]));
        whole.fleet(context, &adapters::fleet::section(context, Answers::new(), Detail::Header));
        let problems = (!workspace.problems.is_empty()).then(|| some_of(&workspace.problems));
        let search = if problems.is_some() { Verdict::Error } else { Verdict::Ok };
        whole.graded(PROJECT_SEARCH, search, problems.as_deref());

        let mut observation = Self { sessions: live::sessions(context), ..Self::default() };
        observation.add(None, whole);
        let sightings = parallel::map_busy(&workspace.projects, PROJECTS_PER_THREAD, |report| {
            let mut gates = Sighting::default();
            gates.gates(context, &report.path);
            let repository = gate_holder(context, &report.path);
            (
                Name::of_path(&report.path),
                Sighting::of_project(machine, report),
                (repository, gates),
            )
        });
        let mut missing = known.clone();
        for (project, sighting, (repository, gates)) in sightings {
            observation.add(Some(repository), gates);
            missing.remove(&project);
            observation.add(Some(project), sighting);
        }
        for project in missing {
            if problems.is_some() || is_out_of_reach(context, project.as_path()) {
                observation.unread.insert((Some(project.clone()), Unobserved::Everything));
            }
        }
        observation.engines(context, &workspace.projects);
        if is_at_risk(!observation.sessions.is_empty(), observation.seen.values()) {
            observation.see(None, Event::RiskBegan);
        }
        observation
    }

    pub fn could_not_read(&self, subject: &Subject) -> bool {
        let parts = match &subject.topic {
            Topic::Finding { section, .. } => {
                vec![Unobserved::Findings, Unobserved::FindingsOf(section.clone())]
            }
            Topic::Run => vec![Unobserved::Run],
            Topic::Gate(gate) => {
                vec![Unobserved::WorkItems, Unobserved::WorkItem(gate.work_item.clone())]
            }
            Topic::Machine(_) => vec![Unobserved::Machines],
            Topic::Section(_) | Topic::Risk => Vec::new(),
        };
        let is_unread = |part| self.unread.contains(&(subject.project.clone(), part));
        parts.into_iter().chain([Unobserved::Everything]).any(is_unread)
    }

    /// The user's own engines, as far as the front door would grade them.
    fn engines(&mut self, context: &Context, projects: &[ReadyReport]) {
        let in_projects = projects.iter().map(|report| (EngineScope::Project, Some(&*report.path)));
        let runs: Vec<_> = (in_projects.chain([(EngineScope::Host, None)]))
            .flat_map(|(scope, root)| {
                external::configured(context, scope, root)
                    .into_iter()
                    .map(move |engine| (engine, root))
            })
            .filter(|(engine, _)| engine.graded && !engine.live)
            .collect();
        let sightings = parallel::map_waiting(&runs, |&(engine, root)| {
            let mut sighting = Sighting::default();
            sighting.section(&external::run(context, engine, root));
            (root.map(Name::of_path), sighting)
        });
        sightings.into_iter().for_each(|(project, sighting)| self.add(project, sighting));
    }

    fn add(&mut self, project: Option<Name>, sighting: Sighting) {
        self.unread.extend(sighting.unread.into_iter().map(|part| (project.clone(), part)));
        sighting.events.into_iter().for_each(|event| self.see(project.clone(), event));
    }

    fn see(&mut self, project: Option<Name>, event: Event) {
        let change = PlacedEvent { event, project };
        let Some(subject) = change.subject() else { return };
        match (self.seen.get_mut(&subject), change.event) {
            (Some(Event::FindingRaised(worst)), Event::FindingRaised(more)) => {
                worst.count += more.count;
            }
            (_, event) => drop(self.seen.insert(subject, event)),
        }
    }
}

/// Each worktree has a copy of a work item, so a gate is recorded for their main checkout.
pub fn gate_holder(context: &Context, root: &Path) -> Name {
    Name::of_path(&Place::at(context, root).main)
}

/// Whether a project may still be there, behind a closed folder or on a disk that is not mounted.
fn is_out_of_reach(context: &Context, project: &Path) -> bool {
    let mut roots = context.config.project_roots.iter().map(|root| context.configured(root));
    context.files.metadata(&project.join(".claude")).is_err()
        || roots.any(|root| {
            !context.files.presence(&root).is_surely_a_folder()
                && project.starts_with(context.files.real_path(&root))
        })
}

/// What was observed of one project, or of the machine as a whole.
#[derive(Default)]
struct Sighting {
    events: Vec<Event>,
    unread: Vec<Unobserved>,
}

impl Sighting {
    fn of_project(machine: &Machine<'_>, report: &ReadyReport) -> Self {
        let mut sighting = Self::default();
        let section = adapters::ready::of_report(report.clone());
        let mut problems = Envelope::new(machine.context, Scope::Project, vec![section]).problems;
        problems.retain(|problem| problem.project.is_some());
        sighting.graded(BuiltIn::Project, Verdict::drift_if(!problems.is_empty()), None);
        problems.iter().for_each(|problem| sighting.problem(problem));
        for step in &report.steps {
            if step.findings.iter().any(|finding| *finding.id == projects::UNREADABLE) {
                sighting.unread_section(step.name);
            }
        }
        match machine.warp_run(&report.path) {
            Ok(Some(run)) if !run.orphaned => sighting.events.push(Event::RunStarted),
            Ok(_) => {}
            Err(_) => sighting.unread.push(Unobserved::Run),
        }
        sighting
    }

    fn host(&mut self, envelope: &Envelope) {
        envelope.sections.iter().for_each(|section| self.section(section));
        let Some(Document::Host(report)) = envelope.documents().next() else {
            return self.unread.push(Unobserved::Findings);
        };
        envelope.problems.iter().for_each(|problem| self.problem(problem));
        for unread in report.sections.iter().filter(|section| section.error.is_some()) {
            self.unread_section(unread.name);
        }
    }

    fn fleet(&mut self, context: &Context, section: &Section) {
        self.section(section);
        if section.document.is_none() {
            self.unread.push(Unobserved::Machines);
        }
        for row in section.fleet_rows().iter().filter(|row| !row.is_own) {
            self.events.push(Event::MachineSeen {
                machine: Name::new(&row.machine),
                state: Identifier::new(row.state),
                declared: context.config.fleet.machines().any(|known| known.name == row.machine),
            });
        }
    }

    fn gates(&mut self, context: &Context, root: &Path) {
        let Ok(reports) = work_items::read(context, root).transpose() else {
            return self.unread.push(Unobserved::WorkItems);
        };
        for report in reports.iter().flatten() {
            let work_item = Name::new(&report.work_item);
            if report.is_unread() {
                self.unread.push(Unobserved::WorkItem(work_item));
            } else if let Some(gate) = report.waiting_at_human_gate() {
                self.events.push(Event::GateReached(Gate { work_item, gate: Name::new(gate) }));
            }
        }
    }

    fn section(&mut self, section: &Section) {
        self.graded(&section.name, section.verdict, section.error.as_deref());
    }

    fn graded(&mut self, section: impl Display, verdict: Verdict, error: Option<&str>) {
        let (section, error) = (Name::new(section), error.map(Message::new));
        self.events.push(Event::Graded { section, verdict, error });
    }

    /// One without a finding is recorded as its section's verdict.
    fn problem(&mut self, problem: &Concern) {
        let Some((section, finding)) = &problem.finding else { return };
        if finding.impact == Impact::FileDropped {
            self.unread_section(HostSection::Hooks);
        }
        if *finding.id == projects::MANIFEST_INVALID {
            self.unread_section(HostSection::Links);
        }
        self.events.push(Event::FindingRaised(ObservedFault {
            section: Identifier::new(section),
            id: Identifier::new(finding.id),
            path: finding.path.as_ref().map(|path| Name::new(mask_tokens(&path.to_string_lossy()))),
            message: Message::new(
                finding.diagnostic.for_the_record.as_ref().unwrap_or(&finding.message),
            ),
            blocking: finding.impact == Impact::Blocked,
            count: finding.paths.len().max(1),
        }));
    }

    /// `section` is the host's or a project's: they share the names that matter here.
    fn unread_section(&mut self, section: impl Display) {
        let section = Identifier::new(section);
        if section == Identifier::new(HostSection::Settings) {
            self.unread_section(HostSection::Hooks);
        }
        self.unread.push(Unobserved::FindingsOf(section));
    }
}
