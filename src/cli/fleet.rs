//! `bob fleet snapshot`, `view`, `diff`, `publish` and `pull`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::adapters;
use crate::change::publish::{self, Publication};
use crate::engines::fleet::Detail;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::scopes::snapshot::Purpose;
use crate::system::config::MachineName;
use crate::{render, scopes};

const EXAMPLES: &str = "\
Examples:
  bob fleet view          Ask every machine now
  bob fleet pull          Do that, and keep the answers for bob status
  bob fleet diff studio   What behaves otherwise on studio?
  bob fleet publish       Put this machine's snapshot in the shared folder";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Grade this machine and its projects, offline; exit 0 whatever it finds
    Snapshot(JsonFlag),
    /// Show a row for each machine; exit 1 when one is not fresh
    View {
        /// Ask no machine, and read only stored snapshots
        #[arg(long)]
        no_live: bool,
        #[command(flatten)]
        json: JsonFlag,
    },
    /// Compare this machine with another; exit 1 when they behave otherwise
    #[command(after_help = "Exit codes: 0 alike, 1 they differ, 2 it cannot be told")]
    Diff {
        /// The other machine, as bob fleet view names it
        #[arg(value_parser = |name: &str| MachineName::try_from(name.to_owned()))]
        name: MachineName,
        /// Do not ask it, and read only its stored snapshot
        #[arg(long)]
        no_live: bool,
        #[command(flatten)]
        json: JsonFlag,
    },
    /// Show the rules that another machine's bob fleet diff names by their digests
    Rules {
        /// [default: all of this machine's]
        #[arg(value_name = "DIGEST")]
        digests: Vec<String>,
        #[command(flatten)]
        json: JsonFlag,
    },
    /// Store this machine's snapshot in the cache and in the share (writes)
    Publish(JsonFlag),
    /// Publish, and store the snapshot of each machine that answers (writes)
    Pull(JsonFlag),
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let context = machine.context;
    let report = |json, publication: Publication| {
        output
            .report(json, &publication, render::changes::publication)
            .map(|()| publication.verdict)
    };
    match args.command {
        Command::Snapshot(json) => {
            let section = adapters::whole_machine::snapshot(scopes::snapshot::build(
                machine,
                Purpose::Answer,
            ));
            output.section(json, &section, context.now).map(|_| Verdict::Ok)
        }
        Command::Rules { ref digests, json } => {
            let rules = scopes::fleet::rule_texts(machine, digests);
            output.report(json, &rules, render::fleet_diff::rules).map(|()| Verdict::Ok)
        }
        Command::View { no_live, json } => {
            let answers = (!no_live).then(|| {
                output.waiting("asking the machines", || scopes::fleet::ask_everyone(machine).1)
            });
            output.section(
                json,
                &adapters::fleet::section(context, answers.unwrap_or_default(), Detail::Whole),
                context.now,
            )
        }
        Command::Diff { ref name, no_live, json } => {
            let diff =
                output.waiting("comparing", || scopes::fleet::diff(machine, name, !no_live))?;
            output.report(json, &diff, |page, diff| {
                render::fleet_diff::diff(page, diff, context.now)
            })?;
            Ok(diff.verdict)
        }
        Command::Publish(json) => report(
            json,
            output
                .waiting("grading this machine", || publish::publish(machine, Purpose::Publish))?,
        ),
        Command::Pull(json) => {
            report(json, output.waiting("asking the machines", || publish::pull(machine))?)
        }
    }
}
