//! `bob lint`.

use std::path::PathBuf;

use anyhow::Result;

use super::output::Output;
use crate::change::accept::accept;
use crate::engines::lint::{LintReport, lint};
use crate::model::ci_log;
use crate::model::verdict::Verdict;
use crate::project::roots::real_folder;
use crate::render::lint::{self as render, github, sarif};
use crate::system::context::{Context, Variables};

const EXAMPLES: &str = "\
Examples:
  bob lint                    Check this repository's Claude Code files
  bob lint --format github    The same, as annotations in GitHub Actions
  bob lint --accept           Let today's problems pass, so only new ones fail

Exit codes: 0 no problem, 1 some, 2 error or nothing to check";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Check only this folder [default: the whole repository]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: Option<PathBuf>,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: LintFormat,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// List each present problem in .claude/bob.toml (writes)
    #[arg(long)]
    accept: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum LintFormat {
    Text,
    Json,
    Github,
    Sarif,
}

pub fn run(output: &Output, args: &Args) -> Result<Verdict> {
    let format = if args.json { LintFormat::Json } else { args.format };
    let (accepted, report) = match check(args) {
        Err(error) if format == LintFormat::Github => {
            output.text(&github::error(&format!("{error:#}")))?;
            return Ok(Verdict::Error);
        }
        other => other?,
    };
    let mut page = output.page();
    let is_verbose = page.is_verbose;
    match format {
        LintFormat::Text => {
            render::text(&mut page, &report);
            accepted.into_iter().for_each(|faults| render::accepted(&mut page, faults));
            output.text(&ci_log::defused(&output.coloured_as_chosen(&page)))
        }
        LintFormat::Json => output.json_for_log(&report),
        LintFormat::Github => output.text(&github::annotations(&report, is_verbose)),
        LintFormat::Sarif => {
            let is_in_github_actions = Variables::capture().get("GITHUB_ACTIONS").is_some();
            output.json_for_log(&sarif::log(&report, is_verbose, is_in_github_actions))
        }
    }?;
    Ok(report.verdict)
}

/// The report, after the number of faults that were accepted if that was asked for.
fn check(args: &Args) -> Result<(Option<usize>, LintReport)> {
    let context = Context::capture_without_config()?;
    let folder = args.dir.as_deref().map(|folder| real_folder(&context, folder)).transpose()?;
    if args.accept {
        return accept(&context, folder.as_deref()).map(|(faults, report)| (Some(faults), report));
    }
    Ok((None, lint(&context, folder.as_deref())?))
}
