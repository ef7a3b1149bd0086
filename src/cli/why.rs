//! `bob why`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::claude::permissions::policy::PermissionMode;
use crate::engines::why;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  bob why 'Bash(git push --force)'
  bob why 'Read(~/.ssh/id_ed25519)'
  bob why --mode acceptEdits 'Edit(src/main.rs)'

Exit codes: 0 with any answer, 2 usage error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Bash(COMMAND), Read(PATH), Edit(PATH), Write(PATH), WebFetch(URL) or a tool's name
    call: String,
    /// The permission mode [default: the one that your settings choose]
    #[arg(long)]
    mode: Option<PermissionMode>,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    output.report(args.json, &why::explain(machine, &args.call, args.mode)?, |page, why| {
        page.shorten_below(&machine.context.cwd);
        render::why::answer(page, why);
    })?;
    Ok(Verdict::Ok)
}
