//! Stores a project's verdict.

use crate::engines::ready::ReadyReport;
use crate::engines::ready::record::{self, RECORD};
use crate::project::roots::Project;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::write::{self, Mode};
use anyhow::Result;
use std::path::Path;

/// Stores `report` where the front door looks for it. Returns why not, where there is no place for it.
pub fn record(
    context: &Context,
    project: &Project<'_>,
    report: &ReadyReport,
) -> Result<Option<&'static str>> {
    let path = record::path(&project.root);
    let repo = match record::repo_for(&context.files, project) {
        Ok(repo) => repo,
        Err(obstacle) => return Ok(Some(obstacle)),
    };
    // What a hook said comes from a private transcript, and is not stored.
    let mut report = report.clone();
    report.steps.iter_mut().flat_map(|step| &mut step.findings).for_each(|it| it.said = None);
    write::sweep(&context.files, &repo.common_dir.join("info"));
    if repo.ignored(context, &[Path::new(RECORD)]).unwrap_or_default().is_empty() {
        exclude_record(
            &context.files,
            &context.files.real_path(&repo.common_dir.join("info/exclude")),
        )?;
    }
    write::replace(
        &context.files,
        &path,
        (serde_json::to_string(&report)? + "\n").as_bytes(),
        Mode::Ordinary,
    )?;
    Ok(None)
}

fn exclude_record(files: &Files, exclude: &Path) -> Result<()> {
    let rule = format!("/{RECORD}");
    let is_listed =
        files.text(exclude)?.is_some_and(|rules| rules.lines().any(|line| line == rule));
    if !is_listed {
        write::append_line(files, exclude, &rule)?;
    }
    Ok(())
}
