//! The forms of the front door's lines, and the finding that each brings.

use super::recorded::Recalled;
use crate::adapters::{Document, Headline, Section, Summary, external};
use crate::engines::ready::ReadyReport;
use crate::model::next::Reason;
use crate::model::section::BuiltIn;
use crate::model::shell::ShellLine;
use crate::model::text::some_of;
use crate::model::verdict::Verdict;
use crate::project::roots::Project;
use crate::scopes::next::Trigger;
use crate::system::config::{Engine, EngineScope};
use crate::system::context::Context;

/// A section with its line, and the findings that it brings.
pub struct SummarisedSection {
    pub section: Section,
    pub triggers: Vec<Trigger>,
}

/// What follows a line's subject: a state, and a detail after a dash.
type Words = (Option<String>, Option<String>);

fn state(state: impl Into<String>) -> Words {
    (Some(state.into()), None)
}

fn remark(detail: impl Into<String>) -> Words {
    (None, Some(detail.into()))
}

/// A section in error says so, whatever `words` it would otherwise have.
fn line(
    mut section: Section,
    subject: &str,
    words: Words,
    triggers: Vec<Trigger>,
) -> SummarisedSection {
    let (state, detail) = match &section.error {
        Some(cause) => (Some("ERROR".to_owned()), Some(cause.clone())),
        None => words,
    };
    let finding = triggers.first().map(|triggers| triggers.finding);
    section.summary =
        Some(Summary { line: Headline { subject: subject.to_owned(), state, detail }, finding });
    SummarisedSection { section, triggers }
}

fn error_of(section: &Section, finding: Reason) -> Vec<Trigger> {
    section.error.iter().map(|cause| Trigger::new(finding, cause)).collect()
}

pub fn host(section: Section) -> SummarisedSection {
    let mut triggers = error_of(&section, Reason::HostError);
    let mut words = state("OK");
    if let Some(Document::Host(report)) = &section.document
        && report.verdict != Verdict::Ok
    {
        words = state(format!("DRIFT ({})", report.drift().count()));
        triggers.extend(report.drift().map(|finding| Trigger {
            fix: finding.fix.clone().map(|fix| (fix, finding.mutates)),
            ..Trigger::new(Reason::HostDrift, finding.message.as_str())
        }));
    }
    line(section, "host", words, triggers)
}

pub fn no_project() -> SummarisedSection {
    line(Section::blank(BuiltIn::Project), "project", remark("not in a project"), Vec::new())
}

pub fn graded_project(project: &Project<'_>, section: Section) -> SummarisedSection {
    if let Some(Document::Ready(report)) = &section.document
        && let Some(finding) = report.unreadable()
    {
        let fix = finding.fix.clone().map(|fix| (fix, false));
        let triggers =
            Trigger { fix, ..Trigger::new(Reason::ProjectError, finding.message.as_str()) };
        return line(section, &subject(project), Words::default(), vec![triggers]);
    }
    let open_steps = match &section.document {
        Some(Document::Ready(report)) => Some(report.open_steps().count()),
        _ => None,
    };
    project_verdict(project, section, open_steps, None)
}

pub fn recorded_project(
    context: &Context,
    project: &Project<'_>,
    recalled: Recalled,
    current: &ReadyReport,
) -> SummarisedSection {
    let unrecorded = |detail: String| {
        let triggers = Trigger::new(
            Reason::ProjectUnrecorded,
            format!("{} has no recorded verdict that applies", project.name),
        );
        line(Section::blank(BuiltIn::Project), &subject(project), remark(detail), vec![triggers])
    };
    match recalled {
        Recalled::Nothing => unrecorded("not graded yet".to_owned()),
        Recalled::Outdated(at) => unrecorded(format!(
            "changed since it was graded {}",
            at.min(context.now).relative_to(context.now)
        )),
        Recalled::Applies(record) => {
            let age =
                format!("graded {}", record.generated_at.min(context.now).relative_to(context.now));
            let age = if current.ready && !record.ready {
                format!("{age}; nothing is wrong now")
            } else {
                age
            };
            let section = Section::answered(
                BuiltIn::Project,
                Verdict::drift_if(!record.ready),
                Document::Raw(record.raw),
            );
            project_verdict(project, section, record.open_steps, Some(age))
        }
        Recalled::Unreadable(error) => {
            let section = Section::failed(BuiltIn::Project, error);
            let triggers = error_of(&section, Reason::ProjectError);
            line(section, &subject(project), Words::default(), triggers)
        }
    }
}

fn subject(project: &Project<'_>) -> String {
    format!("project {}", project.name)
}

fn project_verdict(
    project: &Project<'_>,
    section: Section,
    open_steps: Option<usize>,
    age: Option<String>,
) -> SummarisedSection {
    if section.verdict == Verdict::Ok {
        return line(section, &subject(project), (Some("READY".to_owned()), age), Vec::new());
    }
    let state = open_steps.map_or("NOT READY".to_owned(), |open| format!("NOT READY ({open})"));
    let triggers = Trigger::not_ready(&project.name);
    line(section, &subject(project), (Some(state), age), vec![triggers])
}

pub fn fleet(section: Section) -> SummarisedSection {
    let mut triggers = error_of(&section, Reason::FleetError);
    let mut words = remark("this machine only");
    let rows = section.fleet_rows();
    if rows.iter().any(|row| !row.is_own) {
        let stale: Vec<_> =
            rows.iter().filter(|row| !row.is_fresh()).map(|row| &row.machine).collect();
        words = state(format!("OK ({})", rows.len()));
        if !stale.is_empty() {
            words = state(format!("{} stale (of {})", stale.len(), rows.len()));
            triggers.push(Trigger::new(
                Reason::FleetStale,
                format!("no fresh snapshot of {}", some_of(&stale)),
            ));
        }
    }
    line(section, "fleet", words, triggers)
}

pub fn engine_not_run(engine: &Engine) -> SummarisedSection {
    line(external::not_run(engine), &engine.name, remark("not run (it needs --live)"), Vec::new())
}

pub fn engine(engine: &Engine, section: Section) -> SummarisedSection {
    let scope = ShellLine::new(match engine.scope {
        EngineScope::Host => "host",
        EngineScope::Project => "project",
    });
    let triggers = match (&section.error, section.verdict) {
        _ if !section.graded => None,
        (Some(cause), _) => {
            Some(Trigger::new(Reason::EngineError, format!("{}: {cause}", engine.name)))
        }
        (None, Verdict::Ok) => None,
        (None, _) => {
            Some(Trigger::new(Reason::EngineDrift, format!("{} reports drift", engine.name)))
        }
    };
    let words = (
        Some(section.verdict.to_string().to_uppercase()),
        (!section.graded).then(|| "not graded".to_owned()),
    );
    line(
        section,
        &engine.name,
        words,
        triggers.into_iter().map(|triggers| triggers.with_args(scope.clone())).collect(),
    )
}
