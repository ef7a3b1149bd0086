//! `bob diff`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::change::foresee::foresee;
use crate::engines::diff::diff;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  bob diff                  What differs, and which side changed it?
  bob diff settings.json    Only this file

Exit codes: 0 nothing differs, 1 something does, 2 error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files or folders in ~/.claude [default: all]
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let mut report = diff(machine, &args.paths)?;
    foresee(machine, &args.paths, &mut report)?;
    output.report(args.json, &report, render::diff::report)?;
    Ok(report.verdict)
}
