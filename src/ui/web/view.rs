//! What the templates show. Text enters them as a `SafeLine` or a string, and they escape it.

use askama::Template;

use crate::diagnostic::Impact;
use crate::diagnostic::{Finding, Rule};
use crate::engines::ready::ReadyReport;
use crate::envelope::Level;
use crate::envelope::{Concern, Urgency};
use crate::model::bytes::hex;
use crate::model::next::NextStep;
use crate::model::text::count;
use crate::model::text::shortened;
use crate::monitor::timeline::Moment;
use crate::render::concerns;
use crate::render::page::{Line, Page, SafeLine, Tone};
use crate::render::{events, findings, project};
use crate::ui::matrix::Matrix;
use crate::ui::survey::Survey;
use sha2::{Digest, Sha256};

/// A longer page is slow to load and of no use to read.
const MOST_CONCERNS: usize = 100;
const MOST_PROJECTS: usize = 60;
const MOST_EVENTS: usize = 20;

/// A line of code is cut to this. The browser breaks it, so that its mark is in sight on a phone.
const FRAME_WIDTH: usize = 110;

/// The whole document.
#[derive(Template)]
#[template(path = "frame.html", config = "src/ui/web/askama.toml")]
pub struct Frame<'a> {
    pub content: &'a Content,
    pub version: &'a str,
}

/// The part that is replaced when something changes.
#[derive(Template)]
#[template(path = "content.html", config = "src/ui/web/askama.toml")]
pub struct Content {
    machine: String,
    level: Level,
    tally: String,
    next: Option<Advice>,
    /// The front door's lines.
    sections: Vec<(Tone, SafeLine)>,
    problems: Capped<Card>,
    waiting: Capped<Card>,
    notes: Capped<Card>,
    /// A card for each other machine that has problems.
    elsewhere: Capped<Card>,
    /// `None` when nothing could be checked.
    rest: Option<Rest>,
}

struct Rest {
    projects: Capped<ProjectTile>,
    ready: usize,
    matrix: Result<Matrix, SafeLine>,
    events: Result<Capped<TimelineRow>, SafeLine>,
}

impl Rest {
    fn has_machines(&self) -> bool {
        !self.matrix.as_ref().is_ok_and(|matrix| matrix.others == 0)
    }

    fn has_events(&self) -> bool {
        !self.events.as_ref().is_ok_and(|events| events.all == 0)
    }
}

struct Capped<T> {
    shown: Vec<T>,
    all: usize,
}

impl<T> Capped<T> {
    fn of<I>(items: impl IntoIterator<Item = I>, most: usize, show: impl Fn(I) -> T) -> Self {
        let mut items = items.into_iter();
        let shown: Vec<_> = items.by_ref().take(most).map(show).collect();
        Self { all: shown.len() + items.count(), shown }
    }

    fn left_out(&self) -> usize {
        self.all - self.shown.len()
    }
}

struct Advice {
    why: SafeLine,
    command: Option<String>,
}

struct Card {
    /// The same for the same concern in the next check, wherever its line has moved.
    key: String,
    scope: SafeLine,
    urgency: Urgency,
    heading: &'static str,
    /// What is lost, where that is worse than usual.
    impact: Option<&'static str>,
    message: SafeLine,
    rule: Option<&'static Rule>,
    place: Option<SafeLine>,
    /// Before, at and after the fault.
    code: Option<[String; 3]>,
    remarks: Vec<SafeLine>,
    explanation: Vec<SafeLine>,
    command: Option<String>,
}

struct ProjectTile {
    name: SafeLine,
    path: SafeLine,
    standing: SafeLine,
    /// Its own worst fault.
    cause: Option<SafeLine>,
}

struct TimelineRow {
    number: u64,
    at: String,
    time: String,
    ago: String,
    what: SafeLine,
}

impl Content {
    pub fn of(page: &Page, survey: &Survey) -> Self {
        let Survey { standing, concerns, history, .. } = survey;
        let envelope = &standing.front_door;
        let sections = concerns::headlines(envelope).into_iter();
        let moment = |moment @ Moment { entry, .. }: &Moment| TimelineRow {
            number: entry.seq,
            at: entry.at.to_string(),
            time: events::time(entry),
            ago: entry.at.relative_to(envelope.generated_at),
            what: page.safe(events::summary(moment)),
        };
        let rest = Rest {
            projects: Capped::of(standing.projects(), MOST_PROJECTS, |report| tile(page, report)),
            ready: standing.projects().iter().filter(|report| report.own_open_steps() == 0).count(),
            matrix: Matrix::of(page, survey),
            events: match &**history {
                Ok(entries) => Ok(Capped::of(entries, MOST_EVENTS, moment)),
                Err(cause) => Err(page.safe(cause)),
            },
        };
        Self {
            machine: envelope.machine.to_string(),
            next: concerns::next(standing, concerns).map(|step| advice(page, &step)),
            sections: sections.map(|(tone, line)| (tone, page.safe(line))).collect(),
            rest: Some(rest),
            ..Self::of_concerns(page, standing.level(), concerns)
        }
    }

    pub fn of_failure(page: &Page, cause: &str) -> Self {
        let concern = Concern::error("config", &cause.replace('\n', ". "));
        Self::of_concerns(page, Level::Limited, &[concern])
    }

    fn of_concerns(page: &Page, level: Level, concerns: &[Concern]) -> Self {
        let cards = |is_wanted: fn(Urgency) -> bool| {
            let wanted = concerns.iter().filter(|concern| is_wanted(concern.urgency));
            Capped::of(wanted, MOST_CONCERNS, |concern| card(page, concern))
        };
        Self {
            machine: String::new(),
            level,
            tally: concerns::tally(concerns),
            next: None,
            sections: Vec::new(),
            problems: cards(Urgency::is_problem),
            waiting: cards(|urgency| urgency == Urgency::Waiting),
            notes: cards(|urgency| urgency == Urgency::Note),
            elsewhere: cards(|urgency| urgency == Urgency::Elsewhere),
            rest: None,
        }
    }

    /// Another machine's problems do not move this one's level, but the page is not green beside them.
    fn mood(&self) -> Level {
        if self.level == Level::Healthy && self.elsewhere.all > 0 {
            Level::Attention
        } else {
            self.level
        }
    }

    fn heading(&self) -> &'static str {
        match self.level {
            Level::Healthy if self.elsewhere.all > 0 => "Another machine has problems",
            Level::Healthy => "Healthy",
            Level::Attention => "Needs attention",
            Level::Limited => "Limited",
        }
    }

    /// For the browser's tab.
    fn title(&self) -> String {
        let state = match self.problems.all {
            0 => self.heading().to_owned(),
            problems => count(problems, "problem"),
        };
        format!("{state} · bob {}", self.machine)
    }
}

fn advice(page: &Page, step: &NextStep) -> Advice {
    let command = step.command.as_ref().map(|command| page.to_shell_string(command));
    Advice { why: prose(page, &step.why), command }
}

fn card(page: &Page, concern: &Concern) -> Card {
    let finding = concern.finding();
    let span = finding.and_then(|finding| finding.diagnostic.span.as_ref());
    let location = finding.and_then(|finding| finding.diagnostic.location.as_ref());
    let impact = finding.filter(|it| it.is_drift()).and_then(|finding| match finding.impact {
        Impact::Blocked => Some("blocks Claude Code"),
        Impact::FileDropped => Some("whole file ignored"),
        Impact::Unprotected => Some("protection lost"),
        _ => None,
    });
    // The words of a finding that stands for many change with their number.
    let cause = finding
        .map(|it| (it.id.id, it.paths.is_empty().then_some((&it.path, &it.diagnostic.message))));
    let identity = format!(
        "{:?} {cause:?} {}",
        concern.group(),
        if cause.is_some() { "" } else { &concern.message }
    );
    let explanation = finding.into_iter().flat_map(|it| [it.id.explanation, it.id.fix]);
    Card {
        key: hex(&Sha256::digest(identity)[..6]),
        scope: page.safe(&concern.scope),
        urgency: concern.urgency,
        heading: concern.heading(),
        impact,
        message: prose(page, &concern.statement()),
        rule: finding.map(|finding| finding.id),
        place: location.map(|location| page.safe(location)),
        code: span
            .and_then(|span| findings::clipped_line(span, FRAME_WIDTH))
            .map(|parts| parts.map(|part| page.safe(part).text())),
        remarks: finding.into_iter().flat_map(remarks).map(|remark| prose(page, &remark)).collect(),
        explanation: explanation.map(|text| prose(page, text)).collect(),
        command: concern.command.as_ref().map(|command| page.to_shell_string(command)),
    }
}

fn remarks(finding: &Finding) -> impl Iterator<Item = String> {
    let related = finding.diagnostic.related.first();
    let ignored = finding.ignored.as_ref().map(|ignored| ignored.reason.as_deref());
    let remarks = [
        ignored.map(|reason| format!("ignored: {}", reason.unwrap_or("in the config"))),
        related.map(|(span, role)| format!("{role}: {}", span.location())),
        finding.diagnostic.unfixable.as_ref().map(|cause| format!("no fix is offered: {cause}")),
        finding.help.as_ref().map(|help| format!("help: {help}")),
    ];
    remarks.into_iter().flatten()
}

/// Text between a pair of backticks is set as code.
fn prose(page: &Page, text: &str) -> SafeLine {
    let text = page.for_people(text);
    if !text.matches('`').count().is_multiple_of(2) {
        return page.safe(text);
    }
    let parts = [Tone::Plain, Tone::Code].into_iter().cycle().zip(text.split('`'));
    page.safe(parts.fold(Line::default(), |line, (tone, part)| line.then(tone, part)))
}

fn tile(page: &Page, report: &ReadyReport) -> ProjectTile {
    ProjectTile {
        name: page.safe(&report.name),
        path: page.safe(report.path.display()),
        standing: page.safe(project::own_standing(report)),
        cause: report
            .own_faults()
            .first()
            .map(|fault| prose(page, &shortened(&fault.diagnostic.message, 120))),
    }
}
