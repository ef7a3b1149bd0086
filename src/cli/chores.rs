//! `bob chores status`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::output::{JsonFlag, Output};
use crate::engines::chores;
use crate::model::verdict::Verdict;
use crate::render;
use crate::system::context::Context;

const EXAMPLES: &str = "\
Examples:
  bob chores status
  bob chores status ~/code/shop --json | jq .counts.overdue

Exit codes: 0 whatever the bands, 1 no readable registry or history, 2 usage error";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show which chores are due, without running any
    #[command(after_help = EXAMPLES)]
    Status {
        /// A folder in the project [default: the current one]
        #[arg(value_hint = clap::ValueHint::DirPath)]
        dir: Option<PathBuf>,
        #[command(flatten)]
        json: JsonFlag,
    },
}

/// Keeps gzkit's exit codes: no band fails the command, and having no board is 1.
pub fn run(context: &Context, output: &Output, args: Args) -> Result<Verdict> {
    let Command::Status { dir, json } = args.command;
    let folder = context
        .files
        .real_path(&dir.map_or_else(|| context.cwd.clone(), |dir| context.resolve(&dir)));
    ensure!(
        context.files.presence(&folder).is_surely_a_folder(),
        "{} is not a folder\nName a folder in the project.",
        folder.display()
    );
    let Some(root) = chores::root_above(&context.files, &folder) else {
        output.error(format_args!(
            "there is no chore registry: no .gzkit or .gzkit.json at or above {}\n\
             Run this in a project that `gz init` has set up, or name one.",
            folder.display()
        ));
        return Ok(Verdict::Drift);
    };
    match chores::board(context, root) {
        Ok(board) => output.report(json, &board, render::chores::board).map(|()| Verdict::Ok),
        Err(error) => {
            output.error(error);
            Ok(Verdict::Drift)
        }
    }
}
