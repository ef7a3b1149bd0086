//! What the header and the five tabs hold after one check.

use std::sync::Arc;

use super::listing::{Cataloguer, Listing, Sheet, drawing};
use super::{in_effect, machines};
use crate::diagnostic::Remedy;
use crate::engines::ready::ReadyReport;
use crate::engines::show;
use crate::engines::show::usage::Usage;
use crate::envelope::Concern;
use crate::envelope::{Envelope, Level};
use crate::model::next::NextStep;
use crate::model::path::name_of;
use crate::model::shell::ShellLine;
use crate::model::time::Stamp;
use crate::monitor::timeline::Moment;
use crate::project::Machine;
use crate::render::concerns;
use crate::render::page::{Line, Page, Tone};
use crate::render::{events, findings, project};
use crate::ui::survey::Survey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Tab {
    Problems,
    #[strum(to_string = "In effect")]
    InEffect,
    Projects,
    Machines,
    Events,
}

impl Cataloguer<'_> {
    fn concern(&self, concern: Concern) -> Listing {
        let concern = Arc::new(concern);
        let finding = concern.finding();
        let cause = finding.map_or(concern.message.as_str(), |finding| &finding.diagnostic.message);
        let location = finding.and_then(|finding| finding.diagnostic.location.as_ref());
        let names_its_file = finding.is_some_and(|finding| finding.diagnostic.subject.is_some());
        let file = location.filter(|_| !names_its_file);
        let file = file.map(|location| format!("  {}", name_of(&location.path)));
        let title = (concern.urgency.tone().text(concern.urgency.sign()))
            .plain(" ")
            .plain(cause)
            .then(Tone::Dim, file.unwrap_or_default());
        let shown = Arc::clone(&concern);
        let listing =
            self.listing(&concern.scope, title, drawing(move |page| concern_detail(page, &shown)));
        // The remedy may lead to the source's copy of the file.
        let editor = finding.and_then(|finding| match &finding.diagnostic.remedy {
            Some(Remedy::Edit { file, line }) => self.editor(file, Some(*line)),
            _ => (self.editor(finding.path.as_ref()?, finding.line))
                .or_else(|| self.editor(&location?.path, location?.line)),
        });
        let id = finding.map_or("", |finding| finding.id.id);
        let more =
            format!(" {id} {} {}", concern.heading(), self.page.for_people(&concern.message));
        Listing {
            key: format!("{} {id} {:?}", listing.key, finding.map(|finding| &finding.path)),
            words: listing.words.clone() + &more.to_lowercase(),
            editor,
            command: concern.command.clone(),
            concern: Some(concern),
            ..listing
        }
    }

    fn project(&self, report: &ReadyReport) -> Listing {
        let title = Line::from(format!("{:16}  ", report.name)).join(project::own_standing(report));
        let shown = report.clone();
        let listing = self.listing("", title, drawing(move |page| project::ready(page, &shown)));
        Listing {
            key: report.path.display().to_string(),
            command: (report.own_open_steps() > 0)
                .then(|| ShellLine::new("bob ready").path(&report.path)),
            ..listing
        }
    }

    fn event(&self, moment: &Moment, now: Stamp) -> Listing {
        let entry = &moment.entry;
        let age = Tone::Dim.text(format!("{:>8}  ", entry.at.relative_to(now)));
        let shown = moment.clone();
        let detail = drawing(move |page| events::detail(page, &shown));
        let listing = self.listing("", age.join(events::summary(moment)), detail);
        Listing { key: entry.seq.to_string(), ..listing }
    }
}

fn concern_detail(page: &mut Page, concern: &Concern) {
    let Some(finding) = concern.finding() else {
        let scope = format!(" [{}]", concern.scope);
        page.line(0, concern.urgency.tone().text(concern.heading()).then(Tone::Dim, scope));
        concern.message.lines().for_each(|line| page.wrap(2, 0, line));
        return concern.command.iter().for_each(|run| page.command(2, Tone::Dim.text("run:"), run));
    };
    findings::finding(page, 0, finding);
}

pub struct Header {
    pub machine: String,
    /// `None` until it is known.
    pub level: Option<Level>,
    pub tally: String,
    pub next: Option<NextStep>,
}

pub struct Tabs {
    pub header: Header,
    /// In the order of `Tab`.
    pub sheets: [Sheet; 5],
}

const CHECKING: &str = "Checking…";

impl Tabs {
    pub fn blank() -> Self {
        let header =
            Header { machine: String::new(), level: None, tally: String::new(), next: None };
        Self { header, sheets: std::array::from_fn(|_| Sheet::saying(CHECKING, Vec::new())) }
    }

    /// What can be shown while the other projects are being checked. That is never "healthy".
    pub fn of_front_door(page: &Page, machine: &Machine<'_>, envelope: &Envelope) -> Self {
        let cataloguer = Cataloguer::new(page, machine);
        let concerns = concerns::of_front_door(page, envelope).into_iter();
        let mut board = Self::blank();
        board.header.machine = envelope.machine.to_string();
        board.header.level = Some(envelope.level).filter(|level| *level != Level::Healthy);
        board.sheets[0].listings = concerns.map(|concern| cataloguer.concern(concern)).collect();
        board
    }

    pub fn of_failure(page: &Page, cause: &str, editor: &Option<ShellLine>) -> Self {
        let cataloguer = Cataloguer { page, editor: ShellLine::default() };
        let concern = Concern::error("config", cause);
        let mut board = Self::blank();
        board.header.level = Some(Level::Limited);
        board.header.tally = "nothing can be checked".to_owned();
        board.sheets = std::array::from_fn(|_| {
            Sheet::saying(
                CHECKING,
                vec![Listing { editor: editor.clone(), ..cataloguer.concern(concern.clone()) }],
            )
        });
        board
    }

    pub fn of(page: &Page, machine: &Machine<'_>, survey: Survey, usage: Option<&Usage>) -> Self {
        let cataloguer = Cataloguer::new(page, machine);
        let machines = machines::sheet(&cataloguer, &survey);
        let Survey { standing, concerns, history, .. } = survey;
        let envelope = &standing.front_door;
        let header = Header {
            machine: envelope.machine.to_string(),
            level: Some(standing.level()),
            tally: concerns::tally(&concerns),
            next: concerns::next(&standing, &concerns),
        };
        let lines = concerns::headlines(envelope);
        let problems = Sheet {
            listings: concerns.into_iter().map(|concern| cataloguer.concern(concern)).collect(),
            when_empty: drawing(move |page| {
                page.line(0, Tone::Good.text("✓ Nothing is wrong here."));
                page.gap();
                lines.iter().for_each(|(_, line)| page.wrap(2, 2, line.clone()));
            }),
        };
        let mut in_effect =
            in_effect::listings(&cataloguer, show::overview(machine, &machine.context.cwd));
        in_effect.extend(
            usage.into_iter().flat_map(|it| in_effect::usage(&cataloguer, it, machine.context.now)),
        );
        let unread = standing.unread().iter().map(|cause| cataloguer.unread(cause));
        let projects = unread.chain(standing.projects().iter().map(|one| cataloguer.project(one)));
        let events = match &*history {
            Ok(all) => {
                all.iter().map(|entry| cataloguer.event(entry, machine.context.now)).collect()
            }
            Err(cause) => vec![cataloguer.unread(cause)],
        };
        let sheets = [
            problems,
            Sheet::saying("Claude Code loads nothing of yours here.", in_effect),
            Sheet::saying(project::NO_PROJECTS, projects.collect()),
            machines,
            Sheet::saying(events::NOTHING_RECORDED, events),
        ];
        Self { header, sheets }
    }
}
