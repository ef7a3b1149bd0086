//! `bob sync`.

use std::cell::RefCell;
use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};

use super::output::{JsonFlag, Output};
use crate::change::sync::{Attendant, Prefer, SyncReport, SyncRequest, sync};
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::render;

const EXAMPLES: &str = "\
Examples:
  bob sync git@example.com:me/dotfiles.git    The first time, on each machine
  bob sync                                    From then on
  bob sync --dry-run                          What would go out, and what would come in?

Exit codes: 0 done, 1 something conflicts, is held back or was declined, 2 error";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The git repository to clone, on a machine that has no dotfiles yet; it may be empty
    repository: Option<String>,
    /// Show both directions, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Also publish the variables in `env`, and headers; a secret never goes
    #[arg(long)]
    with_env: bool,
    /// Where both sides changed the same thing, take this side's
    #[arg(long, value_name = "SIDE")]
    prefer: Option<Prefer>,
    #[command(flatten)]
    json: JsonFlag,
}

struct User<'a> {
    output: &'a Output,
    args: &'a Args,
    /// The plan that is on the screen.
    shown: RefCell<String>,
}

impl User<'_> {
    fn drawn(&self, plan: &SyncReport) -> String {
        let mut page = self.output.page();
        render::sync::plan(&mut page, plan);
        page.as_str().to_owned()
    }
}

impl Attendant for User<'_> {
    fn agrees(&self, plan: &SyncReport) -> Result<bool> {
        if !self.args.json.json {
            self.output.draw(|page| render::sync::plan(page, plan))?;
            self.shown.replace(self.drawn(plan));
        }
        if self.args.yes {
            return Ok(true);
        }
        self.output.text(if plan.outgoing.is_empty() {
            "Deploy? [y/N] "
        } else {
            "Commit, push and deploy? [y/N] "
        })?;
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
    }

    fn is_asked(&self) -> bool {
        !self.args.yes
    }

    fn waiting<T>(&self, what: &'static str, work: impl FnOnce() -> T) -> T {
        self.output.announcing(what, work)
    }
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let can_ask = io::stdin().is_terminal() && io::stdout().is_terminal() && !args.json.json;
    ensure!(
        can_ask || args.yes || args.dry_run,
        "bob sync asks before it publishes, and cannot ask here\nGive --yes to go ahead, or --dry-run to see what it would do."
    );
    output.say_if_waiting(machine.context, args.dry_run);
    let request = SyncRequest {
        repository: args.repository.as_deref(),
        dry_run: args.dry_run,
        with_env: args.with_env,
        prefer: args.prefer,
    };
    let user = User { output, args, shown: RefCell::default() };
    let report = sync(machine.context, &request, &user)?;
    let is_shown = *user.shown.borrow() == user.drawn(&report);
    output
        .report(args.json, &report, |page, report| render::sync::ending(page, report, is_shown))?;
    Ok(report.verdict)
}
