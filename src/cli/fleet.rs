//! `bob fleet snapshot`, `view`, `publish` and `pull`.

use anyhow::Result;

use super::output::{JsonFlag, Output};
use crate::adapters;
use crate::engines::backups::Stores;
use crate::engines::fleet::Detail;
use crate::fix::publish::{self, Publication};
use crate::model::verdict::Verdict;
use crate::project::Site;
use crate::{render, scopes};

const EXAMPLES: &str = "\
Examples:
  bob fleet view       Ask every machine now
  bob fleet pull       Do that, and keep the answers for bob status
  bob fleet publish    Put this machine's snapshot in the shared folder";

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
    /// Store this machine's snapshot in the cache and in the share (writes)
    Publish(JsonFlag),
    /// Publish, and store the snapshot of each machine that answers (writes)
    Pull(JsonFlag),
}

pub fn run(site: &Site<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let context = site.context;
    let report = |json, publication: Publication| {
        output
            .report(json, &publication, render::changes::publication)
            .map(|()| publication.verdict)
    };
    match args.command {
        Command::Snapshot(json) => {
            let section =
                adapters::composed::snapshot(scopes::snapshot::build(site, Stores::LeftAlone));
            output.section(json, &section, context.now).map(|_| Verdict::Ok)
        }
        Command::View { no_live, json } => {
            let answers = (!no_live).then(|| {
                output.waiting("asking the machines", || scopes::fleet::ask_everyone(site).1)
            });
            output.section(
                json,
                &adapters::fleet::section(context, answers.unwrap_or_default(), Detail::Whole),
                context.now,
            )
        }
        Command::Publish(json) => {
            report(json, output.waiting("grading this machine", || publish::publish(site))?)
        }
        Command::Pull(json) => {
            report(json, output.waiting("asking the machines", || publish::pull(site))?)
        }
    }
}
