//! `bob check`: which gates a work item has not met.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Output;
use super::output::JsonFlag;
use crate::engines::work_items::report::FailOn;
use crate::engines::work_items::{CheckOptions, Checker};
use crate::model::shell::ShellLine;
use crate::model::verdict::Verdict;
use crate::render::work_items as render;
use crate::system::context::Context;

const AFTER_HELP: &str = "\
Examples:
  bob check issue-117                   Where does this work item stand?
  bob check issue-117 --fail-on block   As a CI gate: waiting for a person passes
  bob check --all --recompute           Do the artifacts bear out the state files?

Exit codes: 0 nothing fails, 1 a work item fails, 2 the check could not run.";

#[derive(Debug, clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Its folder's name (issue-117) or its ref (github:OWNER/REPO#117, jira:SITE/KEY-117)
    work_item: Option<String>,
    /// Check every work item under the spec folder
    #[arg(long)]
    all: bool,
    /// The repository's root [default: this folder, or a ref's checkout in the session registry]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Where the repository keeps its work items [default: routing.graph.specDir, or docs/specs]
    #[arg(long, value_name = "DIR")]
    spec_dir: Option<OsString>,
    /// the-loop's CLI config [default: $THE_LOOP_CLI_CONFIG, or .the-loop/cli-config.yaml here or in ~]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = CheckFormat::Table)]
    format: CheckFormat,
    #[command(flatten)]
    json: JsonFlag,
    /// Take the position from the artifacts, and trust no recorded approval
    #[arg(long)]
    recompute: bool,
    /// What makes a work item fail
    #[arg(long, value_enum, value_name = "MODE", default_value_t = CheckMode::Unmet)]
    fail_on: CheckMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum CheckFormat {
    Table,
    Json,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum CheckMode {
    /// Any reached node that is not satisfied, even one that waits for a person
    Unmet,
    /// Only a reached node that an agent can mend
    Block,
}

pub fn run(context: &Context, output: &Output, args: Args) -> Result<Verdict> {
    let json = JsonFlag { json: args.json.json || args.format == CheckFormat::Json };
    let mode = match args.fail_on {
        CheckMode::Unmet => FailOn::Unmet,
        CheckMode::Block => FailOn::Block,
    };
    let options = CheckOptions {
        config: args.config,
        repo: args.repo,
        spec_dir: args.spec_dir.filter(|folder| !folder.is_empty()).map(PathBuf::from),
        recompute: args.recompute,
    };
    let checker = Checker::new(context, &context.cwd, options);
    checker.warnings().iter().for_each(|warning| output.warning(warning));
    let failed = match args.work_item.as_deref().unwrap_or_default().trim() {
        _ if args.all => {
            let reports = checker.all()?;
            output.report(json, &reports, |page, reports| render::summary(page, reports, mode))?;
            reports.iter().any(|report| report.fails(mode))
        }
        "" => {
            bail!(
                "no work item was given\nTo check your Claude Code set-up, run {}.\nFor a the-loop work item, name it, as in `bob check issue-117`, or pass --all.",
                ShellLine::new("bob doctor")
            )
        }
        name => {
            let report = checker.one(name)?;
            output.report(json, &report, render::one)?;
            report.fails(mode)
        }
    };
    Ok(Verdict::drift_if(failed))
}
