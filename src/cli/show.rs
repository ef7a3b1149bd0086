//! `bob show`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::engines::show;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render::show::{ShowTopic, screen};

const EXAMPLES: &str = "\
Examples:
  bob show          What is in effect in this folder, on one screen
  bob show hooks    Every hook, with its file and line

Exit codes: 0 everything could be read, 2 error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// List every item of this topic; the JSON always has all topics
    topic: Option<ShowTopic>,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let overview = show::overview(machine, &machine.context.cwd);
    output.report(args.json, &overview, |page, overview| screen(page, overview, args.topic))?;
    Ok(if overview.errors.is_empty() { Verdict::Ok } else { Verdict::Error })
}
