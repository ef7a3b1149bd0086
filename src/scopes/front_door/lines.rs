//! The forms of the front door's lines, and the finding that each brings.

use crate::adapters;
use crate::adapters::{Document, Headline, Section, Summary, external};
use crate::engines::ready::ReadyReport;
use crate::engines::ready::record::Record;
use crate::model::file_error::FileError;
use crate::model::next::Reason;
use crate::model::section::BuiltIn;
use crate::model::shell::ShellLine;
use crate::model::text::some_of;
use crate::model::verdict::Verdict;
use crate::rules::projects::UNREADABLE;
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

/// `record` is `None` where the project is graded now, whatever is stored.
pub fn project(
    context: &Context,
    current: &ReadyReport,
    record: Option<Result<Option<Record>, FileError>>,
) -> SummarisedSection {
    let subject = format!("project {}", current.name);
    let open = current.own_open_steps();
    let answer = |is_ready: bool, document| {
        Section::answered(BuiltIn::Project, Verdict::drift_if(!is_ready), document)
    };
    let now = || answer(open == 0, Document::Ready(current.clone()));
    let age = |record: &Record| {
        Some(format!("graded {}", record.generated_at.min(context.now).relative_to(context.now)))
    };
    let not_ready = |section, open: Option<usize>, age| {
        let state = open.map_or("NOT READY".to_owned(), |open| format!("NOT READY ({open})"));
        line(section, &subject, (Some(state), age), vec![Trigger::not_ready(&current.name)])
    };
    // A recorded verdict says nothing about a file that cannot be read now.
    if let Some(finding) = current.own_faults().into_iter().find(|it| *it.id == UNREADABLE) {
        let fix = finding.fix.clone().map(|fix| (fix, false));
        let trigger =
            Trigger { fix, ..Trigger::new(Reason::ProjectError, finding.message.as_str()) };
        let section = adapters::ready::of_report(current.clone());
        return line(section, &subject, Words::default(), vec![trigger]);
    }
    match record {
        Some(Err(error)) => {
            let section = Section::failed(BuiltIn::Project, error);
            let triggers = error_of(&section, Reason::ProjectError);
            line(section, &subject, Words::default(), triggers)
        }
        Some(Ok(Some(record))) if !record.ready && (open > 0 || record.stands()) => {
            let (open, age) =
                (Some(open).filter(|&open| open > 0).or(record.open_steps), age(&record));
            not_ready(answer(false, Document::Raw(record.raw)), open, age)
        }
        _ if open > 0 => not_ready(now(), Some(open), None),
        None => {
            line(now(), &subject, state(if current.ready { "READY" } else { "OK" }), Vec::new())
        }
        Some(Ok(Some(record))) if record.ready => {
            let words = (Some("READY".to_owned()), age(&record));
            line(answer(true, Document::Raw(record.raw)), &subject, words, Vec::new())
        }
        Some(Ok(_)) => {
            let why = format!("{} has no recorded verdict that applies", current.name);
            let trigger = Trigger::new(Reason::ProjectUnrecorded, why);
            line(
                Section::blank(BuiltIn::Project),
                &subject,
                state("OK, not recorded yet"),
                vec![trigger],
            )
        }
    }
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
