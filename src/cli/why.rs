//! `bob why`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use super::since::{READING, SinceFlag};
use crate::claude::permissions::policy::PermissionMode;
use crate::engines::why;
use crate::engines::why::prompts;
use crate::model::shell::ShellLine;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  bob why                What you were asked most, and the rules that would end it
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
    /// Put a command that has flags in quotes, or after --. Without a call, it reads
    /// the prompts of the last 30 days from Claude Code's records.
    #[arg(conflicts_with = "since")]
    call: Vec<String>,
    /// The permission mode [default: the one that your settings choose]
    #[arg(long, requires = "call")]
    mode: Option<PermissionMode>,
    #[command(flatten)]
    since: SinceFlag,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    if args.call.is_empty() {
        let now = machine.context.now;
        let report = output.waiting(READING, || prompts::report(machine, args.since.start(now)))?;
        output.report(args.json, &report, |page, report| {
            page.shorten_below(&machine.context.cwd);
            render::why::prompts(page, report, now);
        })?;
        return Ok(Verdict::Ok);
    }
    // The shell has taken the quotes off. A word such as `&&` or `2>&1` alone is meant as syntax.
    let is_special = |c: char| c.is_whitespace() || ";&|<>()".contains(c);
    let is_operator = |word: &str| word.chars().all(|c| ";&|<>12".contains(c));
    let word = |word: &String| match args.call.len() > 1
        && word.contains(is_special)
        && !is_operator(word)
    {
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
