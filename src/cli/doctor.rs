//! `bob doctor`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::output::{JsonFlag, Output};
use crate::adapters::{self, Document};
use crate::diagnostic::HostSection;
use crate::dotfiles::source::Source;
use crate::engines::host::HostRequest;
use crate::model::verdict::Verdict;
use crate::project::Invocation;
use crate::project::Machine;
use crate::project::roots::real_folder;

const EXAMPLES: &str = "\
Examples:
  bob doctor                            What applies in every folder
  bob doctor --project                  This project as well
  bob doctor --section hooks,settings   Only these
  bob doctor --in-flight-base main      On a branch: what it changes is no drift";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The same as --project DIR
    #[arg(conflicts_with = "project", value_hint = clap::ValueHint::DirPath)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    flags: HostFlags,
    #[command(flatten)]
    json: JsonFlag,
}

// Shared with `bob status --scope host`.
#[derive(Debug, clap::Args)]
pub struct HostFlags {
    /// Check what Claude Code loads when it starts in DIR [default: here]
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".", value_hint = clap::ValueHint::DirPath)]
    pub project: Option<PathBuf>,
    /// Check only these sections
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub section: Vec<HostSection>,
    /// Take what the source has changed since REF for work in flight
    #[arg(long, value_name = "REF")]
    pub in_flight_base: Option<String>,
}

impl HostFlags {
    pub fn request(&self, machine: &Machine<'_>) -> Result<HostRequest> {
        let mut request = HostRequest::whole(Invocation::Interactive);
        request
            .sections
            .retain(|section| self.section.is_empty() || self.section.contains(section));
        request.project = self
            .project
            .as_deref()
            .map(|folder| real_folder(machine.context, folder))
            .transpose()?;
        // A source that is named wrongly is the probe's own error, which says more.
        if let (Some(base), Ok(source)) = (&self.in_flight_base, machine.checked_source()) {
            let repo = source.and_then(Source::repo).context(
                "--in-flight-base needs a source under git\nSet BOB_SOURCE, or leave the flag out.",
            )?;
            let unknown = || {
                format!(
                    "{base} is no commit in {}\nName a branch, tag or commit of the source.",
                    repo.root.display()
                )
            };
            request.in_flight_base =
                Some(repo.commit_of(machine.context, base).with_context(unknown)?);
        }
        Ok(request)
    }
}

pub fn run(machine: &Machine<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    let mut request = args.flags.request(machine)?;
    if let Some(folder) = &args.dir {
        request.project = Some(real_folder(machine.context, folder)?);
    }
    let mut section = adapters::host::section(machine, &request);
    if let Some(Document::Host(report)) = &mut section.document {
        report.unchecked_project = request.project.is_none() && machine.root_here().is_some();
    }
    output.section(args.json, &section, machine.context.now)
}
