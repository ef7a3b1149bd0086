//! `bob show`.

use anyhow::Result;
use anyhow::bail;

use super::output::{JsonFlag, Output};
use super::since::{READING, SinceFlag};
use crate::engines::show;
use crate::engines::show::Overview;
use crate::engines::show::usage::usage;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render::show::{ShowTopic, screen};
use crate::system::context::Context;

const EXAMPLES: &str = "\
Examples:
  bob show          What is in effect in this folder, on one screen
  bob show hooks    Every hook, with its file and line
  bob show usage    What each session loads, and what you have not used

Exit codes: 0 everything could be read, 2 error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// List every item of this topic; the JSON has all topics, but usage only when it is named
    topic: Option<ShowTopic>,
    #[command(flatten)]
    since: SinceFlag,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let Context { cwd, now, .. } = machine.context;
    let usage = match args.topic {
        Some(ShowTopic::Usage) => {
            Some(output.waiting(READING, || usage(machine, cwd, args.since.start(*now)))?)
        }
        _ if args.since.since.is_some() => bail!("--since is only for: bob show usage"),
        _ => None,
    };
    let overview = Overview { usage, ..show::overview(machine, cwd) };
    output
        .report(args.json, &overview, |page, overview| screen(page, overview, args.topic, *now))?;
    Ok(if overview.errors.is_empty() { Verdict::Ok } else { Verdict::Error })
}
