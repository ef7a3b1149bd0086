//! What is wrong now. The envelope lists it once, and every surface shows that list.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::adapters::{Document, Section};
use crate::diagnostic::{Finding, HostSection, Impact, Remedy, Safety, bob_fix};
use crate::engines::ready::{ReadyReport, StepName};
use crate::model::shell::ShellLine;
use crate::model::verdict::Verdict;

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
    pub fn is_problem(self) -> bool {
        self <= Self::Drift
    }
}

/// Where in its report a finding stands.
#[derive(Clone, Copy, Debug, strum::Display)]
pub enum ReportPart {
    #[strum(transparent)]
    Host(HostSection),
    #[strum(transparent)]
    Project(StepName),
}

#[derive(Clone, Debug)]
pub struct ProjectRef {
    pub name: String,
    pub root: PathBuf,
    /// The folder whose session was checked.
    pub folder: PathBuf,
}

/// A problem, a note, or something that waits for a person.
#[derive(Clone, Debug)]
pub struct Concern {
    /// The name of the envelope's section that has it.
    pub section: String,
    /// What it is listed under: `host`, `project shop`, `fleet`, an engine's name, `notes`.
    pub scope: String,
    /// Set where it is a project's own.
    pub project: Option<ProjectRef>,
    pub urgency: Urgency,
    pub message: String,
    pub command: Option<ShellLine>,
    pub finding: Option<(ReportPart, Finding)>,
    /// No more is known than that its section is not ok.
    pub is_bare: bool,
}

impl Concern {
    pub fn error(scope: &str, message: &str) -> Self {
        let (section, project, command, finding, is_bare) = Default::default();
        let (scope, message) = (scope.to_owned(), message.to_owned());
        Self {
            section,
            scope,
            project,
            urgency: Urgency::Error,
            message,
            command,
            finding,
            is_bare,
        }
    }

    fn of_finding(section: &Section, Placed { part, finding, project }: Placed<'_>) -> Self {
        let project =
            project.filter(|_| !finding.is_the_hosts()).map(|(report, folder)| ProjectRef {
                name: report.name.clone(),
                root: report.path.to_path_buf(),
                folder: folder.to_owned(),
            });
        let scope = project.as_ref().map_or("host".to_owned(), |it| format!("project {}", it.name));
        let (scope, urgency) = match finding.impact {
            _ if !finding.is_drift() => ("notes".to_owned(), Urgency::Note),
            Impact::Blocked => (scope, Urgency::Blocked),
            _ => (scope, Urgency::Drift),
        };
        let mut finding = finding.clone();
        // This may be pasted in any folder, so it names the project.
        if let Some(Remedy::BobFix { rule, project: None }) = finding.diagnostic.remedy {
            finding.fix = Some(bob_fix(rule, project.as_ref().map(|it| &*it.folder)));
        }
        Self {
            section: section.name.clone(),
            project,
            urgency,
            command: finding.fix.clone().filter(|_| finding.ignored.is_none()),
            finding: Some((part, finding.clone())),
            ..Self::error(&scope, &finding.message)
        }
    }

    pub fn finding(&self) -> Option<&Finding> {
        self.finding.as_ref().map(|(_, finding)| finding)
    }

    /// Its finding, if `bob fix` has a fix for that.
    pub fn fixable(&self) -> Option<&Finding> {
        let finding = self.finding().filter(|finding| finding.ignored.is_none())?;
        (finding.diagnostic.fix.as_ref()?.safety != Safety::ByReady).then_some(finding)
    }

    pub fn folder(&self) -> Option<&Path> {
        self.project.as_ref().map(|project| &*project.folder)
    }
}

#[derive(Clone, Copy)]
struct Placed<'a> {
    part: ReportPart,
    finding: &'a Finding,
    project: Option<(&'a ReadyReport, &'a Path)>,
}

/// All of a section's findings, worst first in each report. The host's own stand once.
fn findings<'a>(section: &'a Section, folder: &'a Path) -> Vec<Placed<'a>> {
    let of_project = |report: &'a ReadyReport, folder: &'a Path| {
        let mut placed = Vec::new();
        for step in &report.steps {
            let (part, project) = (ReportPart::Project(step.name), Some((report, folder)));
            placed.extend(step.findings.iter().map(|finding| Placed { part, finding, project }));
        }
        placed.sort_by_key(|it| it.finding.rank());
        placed
    };
    let of_host = |finding: &'a Finding| Placed {
        part: ReportPart::Host(finding.section),
        finding,
        project: None,
    };
    let mut seen = HashSet::new();
    match (&section.current, &section.document) {
        // On the front door, the host has a section of its own.
        (Some(current), _) => of_project(current, folder)
            .into_iter()
            .filter(|it| !it.finding.is_the_hosts())
            .collect(),
        (None, Some(Document::Host(report))) => report.findings.iter().map(of_host).collect(),
        (None, Some(Document::Ready(report))) => of_project(report, &report.path),
        (None, Some(Document::Workspace(workspace))) => {
            let all = workspace.projects.iter().flat_map(|report| of_project(report, &report.path));
            all.filter(|it| !it.finding.is_the_hosts() || seen.insert(&it.finding.message))
                .collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn notes<'a>(section: &'a Section, folder: &'a Path) -> impl Iterator<Item = Concern> {
    let notes = findings(section, folder).into_iter().filter(|it| !it.finding.is_drift());
    notes.map(|placed| Concern::of_finding(section, placed))
}

pub(super) fn present(section: &Section, folder: &Path) -> Vec<Concern> {
    let drift = findings(section, folder).into_iter().filter(|it| it.finding.is_drift());
    let mut problems: Vec<_> = drift.map(|placed| Concern::of_finding(section, placed)).collect();
    let headline = section.summary.as_ref().map(|summary| &summary.line);
    let scope = headline.map_or(&section.name, |line| &line.subject);
    let project = section.current.as_ref().map(|current| ProjectRef {
        name: current.name.clone(),
        root: current.path.to_path_buf(),
        folder: folder.to_owned(),
    });
    let of_section = |message: &str| Concern {
        section: section.name.clone(),
        project,
        ..Concern::error(scope, message)
    };
    if !section.graded {
        return problems;
    }
    if let Some(cause) = &section.error {
        // A project's error is one of its findings.
        match problems
            .iter_mut()
            .find(|problem| problem.finding.is_some() && problem.message == *cause)
        {
            Some(problem) => problem.urgency = Urgency::Error,
            None => problems.insert(0, of_section(cause)),
        }
    } else if problems.is_empty() && section.verdict != Verdict::Ok {
        let words = section.complaint.clone().or(headline.map(ToString::to_string));
        let problem = of_section(&words.unwrap_or_else(|| section.verdict.to_string()));
        problems.push(Concern {
            urgency: Urgency::Drift,
            is_bare: section.complaint.is_none(),
            ..problem
        });
    }
    problems
}
