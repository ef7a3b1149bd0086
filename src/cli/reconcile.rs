//! `bob reconcile --report`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use super::ready::Folder;
use crate::adapters;
use crate::model::verdict::Verdict;
use crate::project::Machine;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  bob reconcile --report\n  bob reconcile ~/code/shop --report --json"
)]
pub struct Args {
    #[command(flatten)]
    project: Folder,
    /// Only report; it is bob ready that makes the links
    #[arg(long, required = true)]
    report: bool,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let section =
        adapters::reconcile::section(machine.context, &args.project.project(machine, None)?);
    output.section(args.json, &section, machine.context.now)
}
