//! `bob dash status`.

use anyhow::Result;

use super::output::Output;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;
use crate::scopes::dash::{self, Choice};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show one view; by default the projects, then the home's items
    #[command(after_help = "Examples:\n  bob dash status --ports\n  bob dash status --check shop")]
    Status(ViewFlags),
}

// Shared with `bob status --scope fleet`.
#[derive(Debug, clap::Args)]
#[group(multiple = false)]
pub struct ViewFlags {
    /// Each project: ready or not, links, overdue rituals
    #[arg(long)]
    projects_only: bool,
    /// The home's skills, agents, commands and hooks
    #[arg(long)]
    global_only: bool,
    /// Which project has which provisioned item
    #[arg(long)]
    matrix: bool,
    /// Each project's ports, and which are listening
    #[arg(long)]
    ports: bool,
    /// One project in full
    #[arg(long, value_name = "NAME")]
    check: Option<String>,
}

impl ViewFlags {
    /// The flag that was given, and its view.
    pub fn chosen(&self) -> Option<(&'static str, Choice)> {
        let views = [
            ("--projects-only", self.projects_only.then_some(Choice::Projects)),
            ("--global-only", self.global_only.then_some(Choice::Global)),
            ("--matrix", self.matrix.then_some(Choice::Matrix)),
            ("--ports", self.ports.then_some(Choice::Ports)),
            ("--check", self.check.clone().map(Choice::Check)),
        ];
        views.into_iter().find_map(|(flag, choice)| Some((flag, choice?)))
    }
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let Command::Status(flags) = &args.command;
    show(machine, output, &flags.chosen().map_or(Choice::Overview, |(_, choice)| choice))
}

pub fn show(machine: &Machine<'_>, output: &Output, choice: &Choice) -> Result<Verdict> {
    let dash = dash::view(machine, choice)?;
    output.draw(|page| render::dash::dash(page, &dash, machine.context.now))?;
    Ok(dash.verdict)
}
