//! `bob events`.

use std::collections::VecDeque;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::output::{JsonFlag, Output};
use crate::model::path::name_of;
use crate::model::verdict::Verdict;
use crate::monitor::event::{Entry, Event, Gate, Occasion};
use crate::monitor::{Name, ledger};
use crate::project::Site;
use crate::render::page::{Line, Page, Tone};
use crate::system::read;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  bob events\n  bob events --workspace --limit 100 --json")]
pub struct Args {
    /// The most events to show
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Include every project, not only this one
    #[arg(long)]
    workspace: bool,
    #[command(flatten)]
    json: JsonFlag,
}

/// Recorded events, newest first. A later version may add types and fields.
#[derive(Serialize, JsonSchema)]
pub struct Events {
    #[schemars(with = "Vec<Entry>")]
    events: Vec<Value>,
}

pub fn run(site: &Site<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let here = site.root_here().map(|root| Name::of_path(&read::real_path(root)));
    let keep_newest = |newest: &mut VecDeque<_>, entry: Entry, line: &[u8]| {
        if args.workspace || entry.change.project.is_none() || entry.change.project == here {
            newest.push_front((entry, line.to_owned()));
            newest.truncate(args.limit);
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
        Event::Notified(Occasion::Risk) => "notified of the run at risk".into(),
        Event::Notified(Occasion::Gate(gate)) => format!("notified of {}", gate.work_item).into(),
        Event::Notified(Occasion::Machine { machine }) => format!("notified of {machine}").into(),
        Event::Notified(Occasion::Unknown) | Event::Unknown => {
            Tone::Dim.text("an event from a newer bob; --json shows it")
        }
    }
}
