//! `bob monitor`.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::output::Output;
use crate::change::publish;
use crate::model::verdict::Verdict;
use crate::monitor::Monitor;
use crate::project::Machine;
use crate::render::events;
use crate::scopes::snapshot::Purpose;
use crate::system::config::Interval;
use crate::system::context::Context;

const PUBLISH_EVERY: Duration = Duration::from_secs(10 * 60);

const EXAMPLES: &str = "\
Examples:
  bob monitor           Keep running, as a user service does
  bob monitor --once    One round, as cron does

Exit codes: 0 it could record, whatever it found; 2 it could not";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Do one round, publish, and end
    #[arg(long)]
    once: bool,
    /// The pause between rounds
    #[arg(long, value_name = "SPAN", default_value = "30s")]
    interval: Interval,
}

pub fn run(mut context: Context, output: &Output, args: &Args) -> Result<Verdict> {
    let mut monitor = Monitor::start(&context)?;
    let supervisor = context.supervisor.clone();
    supervisor.stop_gently();
    let (mut rounds, mut publishing) = (Task::every(args.interval.0), Task::every(PUBLISH_EVERY));
    while !supervisor.is_interrupted() {
        context.start_round();
        let machine = Machine::new(&context);
        rounds.run_if_due(output, || round(&mut monitor, &machine, output))?;
        if !supervisor.is_interrupted() {
            publishing.run_if_due(output, || Ok(publish(&machine)))?;
        }
        if args.once {
            break;
        }
        supervisor.sleep(rounds.due.min(publishing.due).saturating_duration_since(Instant::now()));
    }
    // A signal is how a service is meant to end, but it leaves `--once` undone.
    ensure!(!(args.once && supervisor.is_interrupted()), "interrupted before the round was over");
    Ok(Verdict::Ok)
}

type Warnings = BTreeSet<String>;

/// Only a terminal is shown the events: cron would mail them.
fn round(monitor: &mut Monitor, machine: &Machine<'_>, output: &Output) -> Result<Warnings> {
    let round = monitor.round(machine)?;
    if output.is_terminal {
        output.draw(|page| round.recorded.iter().for_each(|entry| events::line(page, entry)))?;
    }
    let warning = |error| {
        format!(
            "cannot notify: {error}\nIt is tried again each round. [notify] in the config names another command."
        )
    };
    Ok(round.undelivered.iter().map(warning).collect())
}

fn publish(machine: &Machine<'_>) -> Warnings {
    let errors = match publish::publish(machine, Purpose::Service) {
        Ok(publication) => publication.failed.into_iter().map(|failure| failure.error).collect(),
        Err(error) => vec![format!("{error:#}")],
    };
    errors.iter().map(|error| format!("cannot publish: {error}")).collect()
}

/// Work that recurs. A warning is given once for as long as it lasts, so that a log does not fill.
struct Task {
    pause: Duration,
    due: Instant,
    warned: Warnings,
}

impl Task {
    fn every(pause: Duration) -> Self {
        Self { pause, due: Instant::now(), warned: Warnings::new() }
    }

    fn run_if_due(
        &mut self,
        output: &Output,
        work: impl FnOnce() -> Result<Warnings>,
    ) -> Result<()> {
        if Instant::now() >= self.due {
            let warnings = work()?;
            warnings.difference(&self.warned).for_each(|warning| output.warning(warning));
            self.warned = warnings;
            self.due = Instant::now() + self.pause;
        }
        Ok(())
    }
}
