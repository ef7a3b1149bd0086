//! The ledger's events in words.

use super::page::{Line, Page, Tone};
use crate::engines::fleet::RowState;
use crate::engines::fleet::inventory::Kind;
use crate::model::path::name_of;
use crate::model::section::BuiltIn;
use crate::model::shell::ShellLine;
use crate::model::verdict::Verdict;
use crate::monitor::Name;
use crate::monitor::event::{Entry, Event, Gate, ItemState, Occasion};
use crate::monitor::timeline::Moment;

pub const NOTHING_RECORDED: &str = "Nothing is recorded yet. bob monitor does that.";

/// `2026-06-30 12:00:00Z  shop: warp-drive run started`.
pub fn line(page: &mut Page, entry: &Entry) {
    timed(page, entry, sentence(entry));
}

pub fn moment(page: &mut Page, moment: &Moment) {
    timed(page, &moment.entry, summary(moment));
}

fn timed(page: &mut Page, entry: &Entry, words: Line) {
    let time = format!("{}  ", time(entry));
    page.wrap(0, time.len(), Tone::Dim.text(&time).join(words));
}

pub fn summary(Moment { entry, folded }: &Moment) -> Line {
    let what = match entry.change.event {
        _ if *folded == 0 => return sentence(entry),
        Event::ItemRemoved(_) => "removed",
        _ => "added",
    };
    let hint = format!(" ({} lists them)", ShellLine::new("bob events -v"));
    Line::from(format!("{} allow rules were {what}", folded + 1)).then(Tone::Dim, hint)
}

pub fn detail(page: &mut Page, moment: &Moment) {
    let entry = &moment.entry;
    page.wrap(0, 0, summary(moment));
    page.gap();
    let facts = [
        ("time", Some(time(entry))),
        ("project", entry.change.project.as_ref().map(ToString::to_string)),
        ("number", Some(entry.seq.to_string())),
    ];
    let row =
        |(label, fact): (&str, Option<String>)| Some(vec![Tone::Dim.text(label), fact?.into()]);
    page.table(0, &[], facts.into_iter().filter_map(row));
}

pub fn time(entry: &Entry) -> String {
    entry.at.0.naive_utc().format("%Y-%m-%d %H:%M:%SZ").to_string()
}

fn sentence(entry: &Entry) -> Line {
    let project = entry.change.project.as_ref().map(|root| name_of(root.as_path()) + ": ");
    Tone::Strong.text(project.unwrap_or_default()).join(described(&entry.change.event))
}

fn described(event: &Event) -> Line {
    let is_project = |section: &Name| *section == Name::new(BuiltIn::Project);
    match event {
        // It can be NOT READY all the same, for a problem of the host's.
        Event::Graded { section, verdict: Verdict::Ok, .. } if is_project(section) => {
            Tone::Good.text("no problems").plain(" of its own")
        }
        Event::Graded { section, verdict: Verdict::Drift, .. } if is_project(section) => {
            Line::from("project ").then(Tone::Warn, "NOT READY")
        }
        Event::Graded { section, verdict, error } => Line::from(format!("{section} "))
            .then(Tone::of(*verdict), verdict.to_string().to_uppercase())
            .plain(error.as_ref().map(|error| format!(" — {error}")).unwrap_or_default()),
        Event::SectionGone { section } => format!("{section} is no longer graded").into(),
        Event::FindingRaised(fault) => Tone::Warn.text("found ").plain(&fault.message),
        Event::FindingCleared(fault) => {
            let path = fault.path.as_ref().map(|path| format!(" at {path}"));
            Tone::Good.text("cleared ").plain(&fault.id).plain(path.unwrap_or_default())
        }
        Event::RunStarted => "warp-drive run started".into(),
        Event::RunEnded => "warp-drive run ended".into(),
        Event::GateReached(Gate { work_item, gate }) => {
            format!("{work_item} waits at {gate}").into()
        }
        Event::GateLeft(Gate { work_item, gate }) => format!("{work_item} left {gate}").into(),
        Event::MachineSeen { machine, state, declared } => {
            let state = match state.as_str() == <&str>::from(RowState::NeverPublished) {
                true => "has never published".to_owned(),
                false => format!("is {state}"),
            };
            Line::from(format!("machine {machine} {state}"))
                .then(Tone::Warn, if *declared { "" } else { " (undeclared)" })
        }
        Event::MachineGone { machine } => format!("machine {machine} left the fleet").into(),
        Event::RiskBegan => Tone::Bad.text("a session or a warp-drive run is at risk"),
        Event::RiskEnded => "nothing is at risk any more".into(),
        Event::ItemAdded(item) => match value(item).filter(|_| item.is(Kind::Setting)) {
            Some(value) => format!("{} became {value}", item.title()).into(),
            None if item.active => format!("{} was added", item.title()).into(),
            None => format!("{} was added, but is not in effect", item.title()).into(),
        },
        Event::ItemChanged { item, was, was_active, protected } => {
            // A setting that is not active has its default.
            let is_switched = *was_active != item.active && !item.is(Kind::Setting);
            let what = match (value(item), was) {
                _ if is_switched && *was_active => "is no longer in effect".to_owned(),
                _ if is_switched => "is now in effect".to_owned(),
                // What changed is masked, or lies in its script.
                (Some(value), Some(was)) if value.as_str() == was.as_str() => "changed".to_owned(),
                (Some(value), Some(was)) => format!("became {value} (it was {was})"),
                (Some(value), None) => format!("became {value}"),
                (None, _) => "changed".to_owned(),
            };
            tone_of_loss(*protected && !item.protects).text(format!("{} {what}", item.title()))
        }
        Event::ItemRemoved(item) => {
            tone_of_loss(item.protects).text(format!("{} was removed", item.title()))
        }
        Event::Notified(Occasion::Risk) => "notified of the risk".into(),
        Event::Notified(Occasion::Gate(gate)) => format!("notified of {}", gate.work_item).into(),
        Event::Notified(Occasion::Machine { machine }) => format!("notified of {machine}").into(),
        Event::Notified(Occasion::Unknown) | Event::Unknown => {
            Tone::Dim.text("an event from a newer bob; --json shows it")
        }
    }
}

/// A setting's value, or a plugin's version.
fn value(item: &ItemState) -> Option<&Name> {
    item.text.as_ref().filter(|_| item.is(Kind::Setting) || item.active && !item.is(Kind::Rule))
}

fn tone_of_loss(was_a_protection: bool) -> Tone {
    if was_a_protection { Tone::Warn } else { Tone::Plain }
}
