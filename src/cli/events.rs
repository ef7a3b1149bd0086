//! `bob events`.

use std::collections::VecDeque;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::output::{JsonFlag, Output};
use super::since::Since;
use crate::model::verdict::Verdict;
use crate::monitor::event::{Entry, PlacedEvent, Topic};
use crate::monitor::timeline::{Moment, Timeline};
use crate::monitor::{Name, gate_holder, ledger};
use crate::project::Machine;
use crate::render::events;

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
    #[arg(long, value_name = "WHEN")]
    since: Option<Since>,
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

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let root = machine.root_here().map(|path| machine.context.files.real_path(path));
    let here = root.as_deref().map(Name::of_path);
    let repository = root.as_deref().map(|root| gate_holder(machine.context, root));
    let is_of_here = |change: &PlacedEvent| match change.subject().map(|subject| subject.topic) {
        _ if args.workspace || change.project.is_none() || change.project == here => true,
        topic => matches!(topic, Some(Topic::Gate(_))) && change.project == repository,
    };
    let start = args.since.map(|since| since.start(machine.context.now));
    let limit = args.limit.unwrap_or(if start.is_some() { usize::MAX } else { DEFAULT_LIMIT });
    let is_literal = args.json.json || output.page().is_verbose;
    let keep_newest =
        |(newest, timeline): &mut (VecDeque<_>, Timeline), entry: Entry, line: &[u8]| {
            if start.is_some_and(|start| entry.at < start) || !is_of_here(&entry.change) {
                return;
            }
            if is_literal {
                newest.push_front((entry, line.to_owned()));
                newest.truncate(limit);
            } else {
                timeline.push(entry, limit);
            }
        };
    let path = ledger::path(machine.context);
    let (reading, (newest, timeline)) = ledger::read(&path, keep_newest)?;
    if let Some(complaint) = reading.complaint(&path) {
        bail!("{complaint}\nNothing is listed from a ledger that fails. Run bob ledger verify.");
    }
    let mut moments = timeline.finish(limit);
    moments.extend(newest.iter().map(|(entry, _)| Moment { entry: entry.clone(), folded: 0 }));
    if args.json.json {
        // From the lines themselves, so that what a later version wrote is listed whole.
        let events = newest.iter().map(|(_, line)| serde_json::from_slice(line));
        output.json(&Events { events: events.collect::<Result<_, _>>()? })?;
    } else if reading.head.seq == 0 {
        output.draw(|page| page.line(0, events::NOTHING_RECORDED))?;
    } else if moments.is_empty() && start.is_some() {
        output.draw(|page| page.line(0, "Nothing was recorded in that time."))?;
    } else {
        output.draw(|page| moments.iter().for_each(|moment| events::moment(page, moment)))?;
    }
    Ok(Verdict::Ok)
}
