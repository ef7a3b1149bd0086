//! `bob why`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::claude::permissions::policy::PermissionMode;
use crate::engines::why;
use crate::model::shell::ShellLine;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  bob why pnpm build
  bob why 'git push --force'
  bob why 'Read(~/.ssh/id_ed25519)'
  bob why --mode acceptEdits 'Edit(src/main.rs)'

Exit codes: 0 with any answer, 2 usage error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A shell command, Read(PATH), Edit(PATH), Write(PATH), WebFetch(URL) or a tool's name
    ///
    /// Put a command that has flags in quotes, or after --.
    #[arg(required = true)]
    call: Vec<String>,
    /// The permission mode [default: the one that your settings choose]
    #[arg(long)]
    mode: Option<PermissionMode>,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    // The shell has taken the quotes off a word with spaces.
    let word = |word: &String| match args.call.len() > 1 && word.contains(char::is_whitespace) {
        true => ShellLine::default().arg(word).to_string(),
        false => word.clone(),
    };
    let call = args.call.iter().map(word).collect::<Vec<_>>().join(" ");
    output.report(args.json, &why::explain(machine, &call, args.mode)?, |page, why| {
        page.shorten_below(&machine.context.cwd);
        render::why::answer(page, why);
    })?;
    Ok(Verdict::Ok)
}
