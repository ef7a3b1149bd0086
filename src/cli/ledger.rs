//! `bob ledger verify`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::output::{JsonFlag, Output};
use crate::model::path::DocPath;
use crate::model::shell::ShellLine;
use crate::model::text::count;
use crate::model::verdict::Verdict;
use crate::monitor::ledger::{self, Reading};
use crate::render::page::{Page, Tone};
use crate::system::context::Context;

pub const SCHEMA: &str = "bob-ledger-verify/1";

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  bob ledger verify")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Check every event and the chain of hashes; exit 1 on any fault
    Verify(JsonFlag),
}

/// Whether the ledger is sound from end to end.
#[derive(Serialize, JsonSchema)]
pub struct Verification {
    schema: &'static str,
    path: DocPath,
    ok: bool,
    /// The last event before any fault; 0 when there is none.
    last_good_seq: u64,
    /// That event's hash.
    last_good_hash: Option<String>,
    /// The first fault, with its file and line.
    fault: Option<String>,
    /// The command that sets a failing ledger aside.
    fix: Option<ShellLine>,
}

pub fn run(context: &Context, output: &Output, args: &Args) -> Result<Verdict> {
    let Command::Verify(json) = args.command;
    let path = ledger::path(context);
    let (reading, ()) = ledger::read(&path, |(), _, _| {})?;
    let fault = reading.complaint(&path);
    let Reading { head, .. } = reading;
    let verification = Verification {
        schema: SCHEMA,
        ok: fault.is_none(),
        last_good_seq: head.seq,
        last_good_hash: (head.seq > 0).then_some(head.hash),
        fix: fault.is_some().then(|| ledger::setting_aside(&path)),
        fault,
        path: path.into(),
    };
    output.report(json, &verification, draw)?;
    Ok(Verdict::drift_if(!verification.ok))
}

fn draw(page: &mut Page, verification: &Verification) {
    let ledger = Tone::Strong.text("ledger ");
    let Some((fault, fix)) = verification.fault.as_ref().zip(verification.fix.as_ref()) else {
        let detail = match verification.last_good_seq {
            0 => "nothing is recorded yet".to_owned(),
            last => {
                let events = count(last.try_into().unwrap_or(usize::MAX), "event");
                format!("{events}; the last good sequence is {last}")
            }
        };
        return page.line(0, ledger.then(Tone::Good, "OK").plain(" — ").plain(detail));
    };
    page.wrap(0, 2, ledger.then(Tone::Bad, "FAILS").plain(" — ").plain(fault));
    page.command(0, "To set it aside:".into(), fix);
}
