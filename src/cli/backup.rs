//! `bob backup status`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use super::ready::Folder;
use crate::adapters;
use crate::model::verdict::Verdict;
use crate::project::Machine;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Ask each store that dev.json declares for its newest backup
    #[command(
        after_help = "Example:\n  bob backup status ~/code/shop\n\nExit codes: 0 fresh or none declared, 1 stale, 2 unknown"
    )]
    Status {
        #[command(flatten)]
        project: Folder,
        #[command(flatten)]
        json: JsonFlag,
    },
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let Command::Status { project, json } = &args.command;
    let project = project.project(machine, None)?;
    let section = output
        .waiting("asking the stores", || adapters::backups::section(machine.context, &project));
    output.section(*json, &section, machine.context.now)
}
