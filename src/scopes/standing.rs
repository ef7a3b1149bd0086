//! The whole machine: the front door and the workspace side by side. The TUI, the web page and the
//! menu bars show this, since they are not tied to one project.

use super::{front_door, workspace};
use crate::adapters::Document;
use crate::adapters::composed::Workspace;
use crate::engines::ready::ReadyReport;
use crate::envelope::Concern;
use crate::envelope::{Envelope, Level};
use crate::model::next::{NextStep, Reason};
use crate::project::Machine;
use std::path::Path;

pub struct WholeMachine {
    pub front_door: Envelope,
    pub workspace: Envelope,
}

impl WholeMachine {
    pub fn grade(machine: &Machine<'_>, options: front_door::Options) -> Self {
        let front_door = front_door::grade(machine, options);
        Self { front_door, workspace: workspace::grade(machine, options.invocation) }
    }

    /// The worse of the two.
    pub fn level(&self) -> Level {
        match (self.front_door.level, self.workspace.level) {
            (Level::Limited, _) | (_, Level::Limited) => Level::Limited,
            (Level::Attention, _) | (_, Level::Attention) => Level::Attention,
            (Level::Healthy, Level::Healthy) => Level::Healthy,
        }
    }

    /// The front door's step, or else the workspace's. `None` when neither has one.
    pub fn next(&self) -> Option<&NextStep> {
        let mut steps = self.front_door.next.iter().chain(&self.workspace.next);
        steps.find(|step| step.finding != Reason::AllGreen)
    }

    /// Worst first.
    pub fn projects(&self) -> &[ReadyReport] {
        self.report().map_or(&[], |report| &report.projects)
    }

    /// The front door has those of the host, and of the project here.
    pub fn problems_of_other_projects(&self) -> impl Iterator<Item = &Concern> {
        let here = self.front_door.sections.iter().find_map(|section| section.current.as_ref());
        let is_other = move |root: &Path| here.is_none_or(|here| *here.path != *root);
        self.workspace
            .problems
            .iter()
            .filter(move |it| it.project.as_ref().is_some_and(|project| is_other(&project.root)))
    }

    /// What could not be read while looking for projects.
    pub fn unread(&self) -> &[String] {
        self.report().map_or(&[], |report| &report.problems)
    }

    fn report(&self) -> Option<&Workspace> {
        self.workspace.documents().find_map(|document| match document {
            Document::Workspace(report) => Some(report),
            _ => None,
        })
    }
}
