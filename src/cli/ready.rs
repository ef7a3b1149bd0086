//! `bob ready`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::adapters;
use crate::change;
use crate::engines::ready;
use crate::model::verdict::Verdict;
use crate::project::Invocation;
use crate::project::Machine;
use crate::project::manifests::ItemName;
use crate::project::roots::Project;

const EXAMPLES: &str = "\
Examples:
  bob ready --dry-run            What is missing here?
  bob ready                      Mend what can be mended, and record the verdict
  bob ready --dry-run --record   Only record the verdict, for bob status
  bob ready --name shop          Give this project a manifest";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    project: Folder,
    /// Grade the project, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// With --dry-run, still store the verdict for the front door
    #[arg(long)]
    record: bool,
    /// The project's name; without a manifest, one of this name is written
    #[arg(long, value_parser = project_name)]
    name: Option<String>,
    /// Write an outline of docs/vision.md, if there is none
    #[arg(long)]
    vision: bool,
    #[command(flatten)]
    json: JsonFlag,
}

// The project that a command is about.
#[derive(Debug, clap::Args)]
pub struct Folder {
    /// A folder in the project [default: the current one]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    pub dir: Option<PathBuf>,
}

impl Folder {
    pub fn project<'a>(&self, machine: &'a Machine<'_>, name: Option<&str>) -> Result<Project<'a>> {
        machine.project_at(self.dir.as_deref(), name)
    }
}

/// The name becomes a file's.
pub fn project_name(name: &str) -> Result<String, &'static str> {
    ItemName::try_from(name.to_owned()).map(|name| name.0)
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let (context, name) = (machine.context, args.name.as_deref());
    let project = args.project.project(machine, name)?;
    output.say_if_waiting(machine.context, args.dry_run);
    let report = match args.dry_run {
        true => ready::grade(machine, &project, Invocation::Interactive),
        false => change::ready::converge(context, &project.root, name, args.vision)?,
    };
    let recorded =
        (args.record || !args.dry_run).then(|| change::record::record(context, &project, &report));
    let verdict = output.section(args.json, &adapters::ready::of_report(report), context.now)?;
    if let Some(reason) = recorded.transpose()?.flatten() {
        output.warning(format_args!("the verdict was not recorded: {reason}"));
    }
    Ok(verdict)
}
