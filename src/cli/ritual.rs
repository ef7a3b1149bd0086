//! `bob ritual due` and `bob ritual done`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use super::ready::Folder;
use crate::adapters;
use crate::change;
use crate::model::verdict::Verdict;
use crate::project::Machine;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  bob ritual due\n  bob ritual done deps")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show where each ritual stands; exit 1 when one is overdue
    Due {
        #[command(flatten)]
        project: Folder,
        #[command(flatten)]
        json: JsonFlag,
    },
    /// Record that a ritual was done just now (writes)
    Done {
        /// The ritual's key in the manifest
        key: String,
        #[command(flatten)]
        project: Folder,
        #[command(flatten)]
        json: JsonFlag,
    },
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let context = machine.context;
    match &args.command {
        Command::Due { project, json } => output.section(
            *json,
            &adapters::rituals::section(context, &project.project(machine, None)?),
            context.now,
        ),
        Command::Done { key, project, json } => {
            let run = change::ritual::done(context, &project.project(machine, None)?, key)?;
            output.report(*json, &run, |page, run| {
                page.line(0, format!("Recorded {} at {}.", run.key, run.at))
            })?;
            Ok(Verdict::Ok)
        }
    }
}
