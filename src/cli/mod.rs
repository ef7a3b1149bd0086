//! The command line: clap definitions, and one file for each command.

mod check;
mod chores;
mod output;

use anyhow::Result;
use clap::Parser;

use self::output::Output;
use crate::model::verdict::Verdict;
use crate::system::context::Context;

#[derive(Debug, Parser)]
#[command(name = "bob", version)]
struct Cli {
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value_t)]
    color: clap::ColorChoice,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Chores(chores::Args),
    Check(check::Args),
}

/// Runs the command on the command line, and returns its exit code.
pub fn run() -> u8 {
    let cli = Cli::parse();
    let output = Output::new(cli.color);
    let verdict = dispatch(cli.command, &output).unwrap_or_else(|error| {
        output.error(format_args!("{error:#}"));
        Verdict::Error
    });
    verdict.exit_code()
}

fn dispatch(command: Command, output: &Output) -> Result<Verdict> {
    let context = Context::capture()?;
    match command {
        Command::Chores(args) => chores::run(&context, output, args),
        Command::Check(args) => check::run(&context, output, args),
    }
}
