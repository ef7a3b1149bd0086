//! `bob actions`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::output::{JsonFlag, Output};
use crate::envelope::Waiting;
use crate::model::next::NextStep;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;
use crate::scopes::front_door::{self, Options};
use crate::scopes::workspace;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  bob actions\n  bob actions --workspace --json")]
pub struct Args {
    /// Include every project on this machine that is not ready
    #[arg(long)]
    workspace: bool,
    #[command(flatten)]
    json: JsonFlag,
}

/// Everything there is to do, in the order of the front door's table.
#[derive(Serialize, JsonSchema)]
pub struct Actions {
    actions: Vec<NextStep>,
    /// What only a person can decide.
    waiting: Vec<Waiting>,
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let envelope = match args.workspace {
        true => workspace::with_front_door(machine),
        false => front_door::grade(machine, Options { other_projects: true, ..Options::default() }),
    };
    let list = Actions { actions: envelope.steps, waiting: envelope.waiting };
    output.report(args.json, &list, |page, list| {
        if list.waiting.is_empty() || !list.actions.is_empty() {
            render::scoped::actions(page, &list.actions);
        }
        render::waiting::all(page, &list.waiting);
    })?;
    Ok(Verdict::Ok)
}
