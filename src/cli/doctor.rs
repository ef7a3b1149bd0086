//! `bob doctor`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::output::{JsonFlag, Output};
use crate::adapters::built_in;
use crate::claude::Depth;
use crate::discover::Site;
use crate::discover::projects::root_of;
use crate::discover::source::Source;
use crate::engines::host::Request;
use crate::model::finding::HostSection;
use crate::model::verdict::Verdict;

const EXAMPLES: &str = "\
Examples:
  bob doctor                            Everything about the home
  bob doctor --project .                This project's .claude/ as well
  bob doctor --section hooks,settings   Only these
  bob doctor --in-flight-base main      On a branch: what it changes is no drift";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    flags: HostFlags,
    #[command(flatten)]
    json: JsonFlag,
}

// Shared with `bob status --scope host`.
#[derive(Debug, clap::Args)]
pub struct HostFlags {
    /// Check this project's .claude/ too
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub project: Option<PathBuf>,
    /// Check only these sections
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub section: Vec<HostSection>,
    /// Take what the source has changed since REF for work in flight
    #[arg(long, value_name = "REF")]
    pub in_flight_base: Option<String>,
}

impl HostFlags {
    pub fn request(&self, site: &Site<'_>) -> Result<Request> {
        let mut request = Request::whole(Depth::Interactive);
        request
            .sections
            .retain(|section| self.section.is_empty() || self.section.contains(section));
        request.project = self
            .project
            .as_deref()
            .map(|folder| root_of(site.context, Some(folder)))
            .transpose()?;
        // A source that is named wrongly is the probe's own error, which says more.
        if let (Some(base), Ok(source)) = (&self.in_flight_base, site.checked_source()) {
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
                Some(repo.commit_of(site.context, base).with_context(unknown)?);
        }
        Ok(request)
    }
}

pub fn run(site: &Site<'_>, output: &Output, args: &Args) -> Result<Verdict> {
    output.section(args.json, &built_in::host(site, &args.flags.request(site)?), site.context.now)
}
