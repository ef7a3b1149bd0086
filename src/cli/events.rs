//! `bob events`.

use std::collections::VecDeque;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::output::{JsonFlag, Output};
use crate::engines::fleet::inventory::Kind;
use crate::model::path::name_of;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::monitor::event::{Change, Entry, Event, Gate, ItemState, Occasion, Topic};
use crate::monitor::{Name, gate_holder, ledger};
use crate::project::Site;
use crate::render::page::{Line, Page, Tone};
use crate::system::config::Interval;
use crate::system::read;

const DEFAULT_LIMIT: usize = 20;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  bob events\n  bob events --since 1d\n  bob events --workspace --limit 100 --json"
)]
pub struct Args {
    /// The most events to show [default: 20, or all with --since]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Only what happened within a span such as 1d, or since a time such as 2026-06-30
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<Since>,
    /// Include every project, not only this one
    #[arg(long)]
    workspace: bool,
    #[command(flatten)]
    json: JsonFlag,
}

#[derive(Clone, Copy, Debug)]
enum Since {
    Span(Interval),
    Time(Stamp),
}

fn since(text: &str) -> Result<Since, &'static str> {
    let span = || text.parse().ok().map(Since::Span);
    (Stamp::parse(text).map(Since::Time).or_else(span))
        .ok_or("expected a span such as 90m or 1d, or a time such as 2026-06-30T12:00Z")
}

impl Since {
    fn start(self, now: Stamp) -> Stamp {
        match self {
            Self::Span(span) => Stamp(now.0 - span.0),
            Self::Time(time) => time,
        }
    }
}

/// Recorded events, newest first. A later version may add types and fields.
#[derive(Serialize, JsonSchema)]
pub struct Events {
    #[schemars(with = "Vec<Entry>")]
    events: Vec<Value>,
}

pub fn run(site: &Site<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let root = site.root_here().map(read::real_path);
    let here = root.as_deref().map(Name::of_path);
    let repository = root.as_deref().map(|root| gate_holder(site.context, root));
    let is_of_here = |change: &Change| match change.subject().map(|subject| subject.topic) {
        _ if args.workspace || change.project.is_none() || change.project == here => true,
        topic => matches!(topic, Some(Topic::Gate(_))) && change.project == repository,
    };
    let start = args.since.map(|since| since.start(site.context.now));
    let limit = args.limit.unwrap_or(if start.is_some() { usize::MAX } else { DEFAULT_LIMIT });
    let keep_newest = |newest: &mut VecDeque<_>, entry: Entry, line: &[u8]| {
        if start.is_none_or(|start| entry.at >= start) && is_of_here(&entry.change) {
            newest.push_front((entry, line.to_owned()));
            newest.truncate(limit);
        }
    };
    let path = ledger::path(site.context);
    let (reading, newest) = ledger::read(&path, keep_newest)?;
    if let Some(complaint) = reading.complaint(&path) {
        bail!("{complaint}\nNothing is listed from a ledger that fails. Run bob ledger verify.");
    }
    if args.json.json {
        // From the lines themselves, so that what a later version wrote is listed whole.
        let events = newest.iter().map(|(_, line)| serde_json::from_slice(line));
        output.json(&Events { events: events.collect::<Result<_, _>>()? })?;
    } else if reading.head.seq == 0 {
        output.draw(|page| page.line(0, "Nothing is recorded yet. bob monitor does that."))?;
    } else if newest.is_empty() && start.is_some() {
        output.draw(|page| page.line(0, "Nothing was recorded in that time."))?;
    } else {
        output.draw(|page| newest.iter().for_each(|(entry, _)| draw(page, entry)))?;
    }
    Ok(Verdict::Ok)
}

/// `2026-06-30 12:00:00Z  shop: warp-drive run started`.
pub fn draw(page: &mut Page, entry: &Entry) {
    let time = format!("{}  ", entry.at.0.naive_utc().format("%Y-%m-%d %H:%M:%SZ"));
    let project = entry.change.project.as_ref().map(|root| name_of(root.as_path()) + ": ");
    let start = Tone::Dim.text(&time).then(Tone::Strong, project.unwrap_or_default());
    page.wrap(0, time.len(), start.join(described(&entry.change.event)));
}

fn described(event: &Event) -> Line {
    match event {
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
            Line::from(format!("machine {machine} is {state}"))
                .then(Tone::Warn, if *declared { "" } else { " (undeclared)" })
        }
        Event::MachineGone { machine } => format!("machine {machine} left the fleet").into(),
        Event::RiskBegan => Tone::Bad.text("a warp-drive run is at risk"),
        Event::RiskEnded => "no run is at risk any more".into(),
        Event::ItemAdded(item) => match value(item).filter(|_| item.is(Kind::Setting)) {
            Some(value) => format!("{} became {value}", item.title()).into(),
            None if item.active => format!("{} was added", item.title()).into(),
            None => format!("{} was added, but is not in effect", item.title()).into(),
        },
        Event::ItemChanged { item, was, was_active, protected } => {
            let what = match (value(item), was) {
                _ if *was_active && !item.active => "is no longer in effect".to_owned(),
                _ if !was_active && item.active => "is now in effect".to_owned(),
                (Some(value), Some(was)) => format!("became {value} (it was {was})"),
                (Some(value), None) => format!("became {value}"),
                (None, _) => "changed".to_owned(),
            };
            tone_of_loss(*protected && !item.protects).text(format!("{} {what}", item.title()))
        }
        Event::ItemRemoved(item) => {
            tone_of_loss(item.protects).text(format!("{} was removed", item.title()))
        }
        Event::Notified(Occasion::Risk) => "notified of the run at risk".into(),
        Event::Notified(Occasion::Gate(gate)) => format!("notified of {}", gate.work_item).into(),
        Event::Notified(Occasion::Machine { machine }) => format!("notified of {machine}").into(),
        Event::Notified(Occasion::Unknown) | Event::Unknown => {
            Tone::Dim.text("an event from a newer bob; --json shows it")
        }
    }
}

/// A setting's value, or a plugin's version.
fn value(item: &ItemState) -> Option<&Name> {
    item.text.as_ref().filter(|_| item.active && !item.is(Kind::Rule))
}

fn tone_of_loss(was_a_protection: bool) -> Tone {
    if was_a_protection { Tone::Warn } else { Tone::Plain }
}
