//! `bob ritual due` and `bob ritual done`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use super::ready::Folder;
use crate::adapters;
use crate::fix;
use crate::model::verdict::Verdict;
use crate::project::Site;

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

pub fn run(site: &Site<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let context = site.context;
    match &args.command {
        Command::Due { project, json } => output.section(
            *json,
            &adapters::rituals::section(context, &project.project(site, None)?),
            context.now,
        ),
        Command::Done { key, project, json } => {
            let run = fix::ritual::done(context, &project.project(site, None)?, key)?;
            output.report(*json, &run, |page, run| {
                page.line(0, format!("Recorded {} at {}.", run.key, run.at))
            })?;
            Ok(Verdict::Ok)
        }
    }
}
