//! `bob undo`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::change::undo;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  bob undo           Take back the last fix, sync, keep, deploy or ready
  bob undo --list    What can be taken back, newest first

Exit codes: 0 done or nothing to undo, 1 a file was edited since, 2 error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// List what can be taken back
    #[arg(long, conflicts_with = "dry_run")]
    list: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    if args.list {
        let list = undo::list(machine.context)?;
        output.report(args.json, &list, render::changes::undo_list)?;
        return Ok(if list.errors.is_empty() { Verdict::Ok } else { Verdict::Error });
    }
    output.say_if_waiting(machine.context, args.dry_run);
    let undoing = undo::undo(machine.context, args.dry_run)?;
    output.report(args.json, &undoing, render::changes::undoing)?;
    Ok(undoing.verdict)
}
