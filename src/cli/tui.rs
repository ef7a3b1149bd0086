//! `bob tui`.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};

use super::output::Output;
use crate::model::verdict::Verdict;
use crate::system::context::Context;
use crate::ui::{Follower, tui};

const KEYS: &str = "\
Keys:
  j k, 1-5, Tab   Move, and change tabs
  f, u            Fix or undo; each shows its diff and asks first
  e, c, i         Open in the editor; copy the command; ignore a finding
  /, ?, q         Filter, help, quit";

#[derive(Debug, clap::Args)]
#[command(after_help = KEYS)]
pub struct Args {}

/// Ends with 0: there is no one verdict to report.
pub fn run(context: &Context, output: &Output) -> Result<Verdict> {
    let is_dumb = context.var("TERM").is_some_and(|name| name == "dumb");
    ensure!(
        output.is_terminal && io::stdin().is_terminal() && !is_dumb,
        "bob tui needs a terminal\nFor a pipe or a script, use bob status."
    );
    let mut page = output.page();
    page.shorten_below(&context.cwd);
    context.supervisor.stop_gently();
    let follower = Follower::new(context.supervisor.clone(), page);
    let is_over = || context.supervisor.is_interrupted() || output.is_closed();
    let ended = tui::run(follower, output.has_colour(), is_over);
    context.supervisor.end_all();
    ended.map(|()| Verdict::Ok)
}
