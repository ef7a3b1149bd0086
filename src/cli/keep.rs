//! `bob keep`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::change::keep::{KeepRequest, keep};
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  bob keep --all --dry-run    What would reach my dotfiles?
  bob keep skills/mine        Only this skill

It never commits. Exit codes: 0 done, 1 an edit could not be kept, 2 error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files or folders in ~/.claude
    #[arg(value_name = "PATH", required_unless_present = "all", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Every edit, and everything that is only here
    #[arg(long, conflicts_with = "paths")]
    all: bool,
    /// Also values of `env` and `headers`, unless they look like secrets
    #[arg(long)]
    with_env: bool,
    /// Where both sides changed the same thing, keep what is here
    #[arg(long, conflicts_with = "all")]
    overwrite: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let Args { dry_run, with_env, overwrite, .. } = *args;
    output.say_if_waiting(machine.context, args.dry_run);
    let keeping = keep(
        machine,
        &KeepRequest {
            paths: args.paths.clone(),
            dry_run,
            with_env,
            overwrite,
            ..KeepRequest::default()
        },
    )?;
    output.report(args.json, &keeping, render::changes::keeping)?;
    Ok(keeping.verdict)
}
