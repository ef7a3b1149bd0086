//! `bob fix`.

use std::path::Path;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::output::{JsonFlag, Output};
use crate::change::fix::{FixRequest, Selection, fix};
use crate::claude::facts::files::PLUGIN_MANIFEST;
use crate::model::spelling::nearest;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::project::roots::real_folder;
use crate::system::context::Context;
use crate::system::git;
use crate::{render, rules};

const EXAMPLES: &str = "\
Examples:
  bob fix --dry-run     Show the diff, and write nothing
  bob fix               Apply every safe fix, in ~/.claude and in this project
  bob fix link-dead     Apply this rule's fixes, also those that delete or grant
  bob undo              Take it back

Exit codes: 0 no problem is left, 1 some are, 2 error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Fix only findings with these ids
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Fix the project in DIR [default: the one you are in]
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".", value_hint = clap::ValueHint::DirPath)]
    project: Option<PathBuf>,
    /// Fix every project on this machine
    #[arg(long, conflicts_with = "project")]
    workspace: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let known = rules::ids();
    if let Some(id) = args.ids.iter().find(|id| !known.contains(&id.as_str())) {
        let (nearest, _) = nearest(id, known.iter().copied()).unwrap_or_default();
        bail!("no finding has the id {id}; the nearest is {nearest}\nbob explain lists them all.");
    }
    let (mut projects, mut unread) = (Vec::new(), Vec::new());
    match &args.project {
        Some(folder) => projects.push(real_folder(machine.context, folder)?),
        None if args.workspace => {
            let roots = machine.project_roots();
            (projects, unread) = (roots.found, roots.problems);
        }
        None => {
            let Context { files, cwd, .. } = machine.context;
            let is_plugin = |root: &&Path| files.is_present(&root.join(PLUGIN_MANIFEST));
            let root = machine.root_here().or(git::root_above(files, cwd).filter(is_plugin));
            projects.extend(root.map(|_| cwd.clone()));
        }
    }
    let selection =
        if args.ids.is_empty() { Selection::Safe } else { Selection::Named(args.ids.clone()) };
    output.say_if_waiting(machine.context, args.dry_run);
    let mut report =
        fix(machine.context, &FixRequest { selection, projects, dry_run: args.dry_run })?;
    for problem in unread {
        report.changes.fail(problem);
        report.verdict = Verdict::Error;
    }
    output.report(args.json, &report, render::changes::report)?;
    Ok(report.verdict)
}
