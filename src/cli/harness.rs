//! `bob plan` and `bob warp start` belong to BoB's agent harness, and are handed to it.

use std::ffi::{OsStr, OsString};

use anyhow::{Context as _, Result};

use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::system::process;

/// Holds the command for the harness, so that one which only calls this program back ends instead of looping.
const HANDED_OVER: &str = "BOB_HANDED_OVER";

#[derive(Debug, clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// Passed on unchanged
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

/// Returns only when there is no harness to take this process's place.
pub fn run(machine: &Machine<'_>, command: &[&str], args: &Args) -> Result<Verdict> {
    let words: Vec<_> =
        command.iter().map(OsString::from).chain(args.args.iter().cloned()).collect();
    let this_call = words.join(OsStr::new(" "));
    let is_called_back = machine.context.var(HANDED_OVER) == Some(&this_call);
    let missing = || {
        format!(
            "bob {} belongs to BoB's agent harness, and the source has no bin/bob to hand it to",
            command.join(" ")
        )
    };
    let harness = machine.harness().filter(|_| !is_called_back).with_context(missing)?;
    Err(process::hand_over(&harness, &words, (HANDED_OVER, &this_call)))
        .with_context(|| format!("cannot start {}", harness.display()))
}
