//! `bob-status/1`: every format of `bob status` is a pure function of this one document.

mod problems;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::problems::{Concern, Urgency};
use crate::adapters::{Document, Section};
use crate::engines::fleet::Row;
use crate::engines::fleet::runners::Runners;
use crate::engines::forge::Unread;
use crate::engines::host::SectionVerdict;
use crate::engines::running::Running;
use crate::model::next::NextStep;
use crate::model::path::DocPath;
use crate::model::section::BuiltIn;
use crate::model::shell::ShellLine;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::system::config::MachineName;
use crate::system::context::Context;

pub const SCHEMA: &str = "bob-status/1";

/// The health of one scope.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Envelope {
    schema: &'static str,
    pub scope: Scope,
    pub machine: MachineName,
    pub generated_at: Stamp,
    /// The worst of the graded sections.
    pub verdict: Verdict,
    ok: bool,
    pub level: Level,
    /// One entry for each graded section in error, and for each that has a fault with the impact `blocked`.
    pub limits: Vec<Limit>,
    /// Null when nothing measured it.
    pub rituals_overdue: Option<usize>,
    pub sections: Vec<Section>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<Running>,
    /// Other projects that are NOT READY: those recorded so, and outside a project the ten used last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_projects: Vec<OtherProject>,
    /// Other machines that have faults or run another commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_machines: Vec<OtherMachine>,
    /// With `--live`, the agents that are installed here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runners: Option<Runners>,
    /// What waits for a person. It raises `level`, and never moves `verdict`.
    pub waiting: Vec<Waiting>,
    pub next: Option<NextStep>,
    /// What the project's next step could not take into account.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_unread: Option<Vec<Unread>>,
    /// All that is wrong now, by section, and worst first in each.
    #[serde(skip)]
    pub problems: Vec<Concern>,
    /// `next`, and every step that would follow it.
    #[serde(skip)]
    pub steps: Vec<NextStep>,
    /// For the brief: deny rules and blocking hooks that went lately, each as a sentence.
    #[serde(skip)]
    pub lost_protections: Vec<String>,
    /// Everything was graded now, and nothing taken from a stored verdict.
    #[serde(skip)]
    pub live: bool,
    /// The working folder.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    /// The front door.
    All,
    Host,
    Project,
    Fleet,
    Workspace,
}

/// What the present state asks of a person, whatever verdict is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Healthy,
    Attention,
    Limited,
}

/// Something that cannot be graded or is blocked, and what still works.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Limit {
    pub capability: String,
    pub reason: String,
    pub still_works: Vec<String>,
    #[serde(skip)]
    pub is_unread: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OtherProject {
    pub name: String,
    pub path: DocPath,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OtherMachine {
    pub machine: MachineName,
    /// Its host's verdict, and how many drift findings that has.
    pub verdict: Verdict,
    pub faults: usize,
    /// Its source is at another commit than this machine's.
    pub other_commit: bool,
    pub command: ShellLine,
}

/// Something that only a person can decide.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Waiting {
    #[serde(flatten)]
    pub about: Wait,
    pub message: String,
    /// Shows more, and changes nothing.
    pub command: ShellLine,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Wait {
    /// A Claude Code session stands at a prompt.
    Session { pid: i32, cwd: DocPath },
    /// A work item is at a human gate.
    Gate { project: String, path: DocPath, work_item: String, gate: String },
    /// The share has a machine that the config does not declare, although it declares others.
    Machine { machine: MachineName },
}

impl Envelope {
    pub fn new(context: &Context, scope: Scope, sections: Vec<Section>) -> Self {
        let graded = || sections.iter().filter(|section| section.graded);
        let verdict = Verdict::worst(graded().map(|section| section.verdict));
        let problems: Vec<_> =
            sections.iter().flat_map(|section| problems::present(section, &context.cwd)).collect();
        let is_limited = |section: &&Section| {
            section.graded && section.verdict == Verdict::Error
                || blocker(&problems, section).is_some()
        };
        let limits: Vec<_> = sections
            .iter()
            .filter(is_limited)
            .map(|section| Limit::of(section, &sections, &problems))
            .collect();
        let rituals_overdue = sections.iter().find_map(|section| match &section.document {
            Some(Document::Rituals(due)) => Some(due.summary.overdue),
            Some(Document::RollUp(roll_up)) => Some(roll_up.counts.overdue),
            _ => None,
        });
        Self {
            schema: SCHEMA,
            scope,
            machine: context.machine.clone(),
            generated_at: context.now,
            verdict,
            ok: verdict == Verdict::Ok,
            level: match verdict {
                _ if !limits.is_empty() => Level::Limited,
                Verdict::Ok if problems.is_empty() => Level::Healthy,
                _ => Level::Attention,
            },
            limits,
            rituals_overdue,
            sections,
            problems,
            running: None,
            other_projects: Vec::new(),
            other_machines: Vec::new(),
            runners: None,
            waiting: Vec::new(),
            lost_protections: Vec::new(),
            next: None,
            next_unread: None,
            steps: Vec::new(),
            live: true,
            folder: context.cwd.clone(),
        }
    }

    /// `steps` are in the order of the scope's table.
    pub fn with_steps(mut self, steps: Vec<NextStep>) -> Self {
        for problem in self.problems.iter_mut().filter(|problem| problem.finding.is_none()) {
            let section = self.sections.iter().find(|section| section.name == problem.section);
            let reason = section.and_then(|section| section.summary.as_ref()?.finding);
            let Some(step) = steps.iter().find(|step| Some(step.finding) == reason) else {
                continue;
            };
            problem.command.clone_from(&step.command);
            if problem.is_bare {
                problem.message.clone_from(&step.why);
            }
        }
        Self { next: steps.first().cloned(), steps, ..self }
    }

    pub fn with_waiting(self, waiting: Vec<Waiting>) -> Self {
        let is_raised = self.level == Level::Healthy && !waiting.is_empty();
        Self { level: if is_raised { Level::Attention } else { self.level }, waiting, ..self }
    }

    pub fn problems_of<'a>(&'a self, section: &'a Section) -> impl Iterator<Item = &'a Concern> {
        self.problems.iter().filter(|problem| problem.section == section.name)
    }

    /// Its worst problem, if that keeps Claude Code from starting or refuses prompts or calls.
    pub fn blocker_of(&self, section: &Section) -> Option<&Concern> {
        blocker(&self.problems, section)
    }

    pub fn notes(&self) -> impl Iterator<Item = Concern> {
        self.sections.iter().flat_map(|section| problems::notes(section, &self.folder))
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.sections.iter().filter_map(|section| section.document.as_ref())
    }

    pub fn fleet_rows(&self) -> impl Iterator<Item = &Row> {
        self.sections.iter().flat_map(Section::fleet_rows)
    }
}

/// One blocked project among many does not limit the machine.
fn blocker<'a>(problems: &'a [Concern], section: &Section) -> Option<&'a Concern> {
    let blocks =
        |problem: &&Concern| problem.section == section.name && problem.urgency == Urgency::Blocked;
    problems.iter().find(blocks).filter(|_| !section.is(BuiltIn::Workspace))
}

impl Limit {
    fn of(limited: &Section, all: &[Section], problems: &[Concern]) -> Self {
        /// These never depend on each other, so one's error leaves the others working.
        const INDEPENDENT: [BuiltIn; 3] = [BuiltIn::Host, BuiltIn::Project, BuiltIn::Fleet];
        let mut still_works: Vec<_> = all
            .iter()
            .filter(|other| other.verdict != Verdict::Error && blocker(problems, other).is_none())
            .map(|other| other.name.clone())
            .collect();
        if let (Some(Document::Host(report)), Some(_)) = (&limited.document, &limited.error) {
            let answered = |verdict| {
                !matches!(verdict, SectionVerdict::Skipped | SectionVerdict::Graded(Verdict::Error))
            };
            let parts = report.sections.iter().filter(|part| answered(part.verdict));
            still_works.extend(parts.map(|part| format!("host {}", part.name)));
        }
        if still_works.is_empty() {
            let untouched =
                INDEPENDENT.into_iter().filter(|name| !all.iter().any(|section| section.is(*name)));
            still_works.extend(untouched.map(|name| format!("bob status --scope {name}")));
        }
        Self {
            capability: limited.name.clone(),
            reason: limited
                .error
                .clone()
                .or_else(|| Some(blocker(problems, limited)?.message.clone()))
                .unwrap_or_default(),
            is_unread: limited.error.is_some(),
            still_works,
        }
    }
}
