//! `bob deploy`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::change::deploy::{deploy, save_only};
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  bob deploy --dry-run                      What would change?
  bob deploy --overwrite hooks/guard.sh     Drop this live edit, keeping a copy

Exit codes: 0 done, 1 something was left alone, 2 error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace this live edit too, or in settings each conflict; may be repeated
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::FilePath)]
    overwrite: Vec<PathBuf>,
    /// Only save what another deploy command could replace, for bob undo
    #[arg(long, conflicts_with = "overwrite")]
    save_only: bool,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    output.say_if_waiting(machine.context, args.dry_run);
    let deployment = match args.save_only {
        true => save_only(machine, args.dry_run)?,
        false => deploy(machine, args.dry_run, &args.overwrite)?,
    };
    output.report(args.json, &deployment, render::changes::deployment)?;
    Ok(deployment.verdict)
}
