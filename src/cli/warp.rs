//! `bob warp status`, and the hand-over of `bob warp start`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::harness;
use super::output::{JsonFlag, Output};
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::project::warp::WarpRun;
use crate::render;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  bob warp status")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show the runs in this project, and in each whose dashboard is up
    Status(JsonFlag),
    /// Hand over to BoB's agent harness
    Start(harness::Args),
}

/// The warp-drive runs that are going here.
#[derive(Serialize, JsonSchema)]
pub struct WarpStatus {
    warp: Vec<WarpRun>,
    /// State files that could not be read.
    errors: Vec<String>,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let json = match &args.command {
        Command::Status(json) => *json,
        Command::Start(args) => return harness::run(machine, &["warp", "start"], args),
    };
    let runs = machine.warp_runs_here();
    let status = WarpStatus {
        warp: runs.going,
        errors: runs.errors.iter().map(ToString::to_string).collect(),
    };
    // "No run is going" would be a guess while a state file is unread.
    if json.json || status.errors.is_empty() || !status.warp.is_empty() {
        output.report(json, &status, |page, status| {
            render::warp::runs(page, &status.warp, machine.context.now)
        })?;
    }
    status.errors.iter().for_each(|error| output.error(error));
    Ok(if status.errors.is_empty() { Verdict::Ok } else { Verdict::Error })
}
