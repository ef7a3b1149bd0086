//! What `bob diff` says of a `bob keep` that has not run yet.

use super::keep::{KeepRequest, LeftOut, LeftOutReason, keep};
use crate::engines::diff::DiffReport;
use crate::project::Machine;
use anyhow::Result;
use std::path::PathBuf;

/// Says in `report` what `keep` would leave out, and suggests it only where it would do something.
pub fn foresee(machine: &Machine<'_>, paths: &[PathBuf], report: &mut DiffReport) -> Result<()> {
    if !report.has_something_to_keep() {
        return Ok(());
    }
    let request = KeepRequest { paths: paths.to_vec(), dry_run: true, ..KeepRequest::default() };
    // It refuses as a whole in the middle of a merge.
    let Ok(keeping) = keep(machine, &request) else {
        report.next = report.next_without_keep();
        return Ok(());
    };
    // The diff itself shows conflicts, and the variables that stay here.
    let is_told = |left: &&LeftOut| {
        left.reason != LeftOutReason::Conflict
            && (left.is_drift || left.reason != LeftOutReason::Private)
    };
    for left in keeping.left_out.iter().filter(is_told) {
        let Some(file) = report.files.iter_mut().find(|file| left.path.starts_with(&*file.path))
        else {
            continue;
        };
        let below = left.path.strip_prefix(&*file.path)?.display().to_string();
        let part = if below.is_empty() { left.part() } else { below };
        let separator = if part.is_empty() { "" } else { ": " };
        file.not_kept.push(format!("{part}{separator}{}", left.cause()));
    }
    if keeping.changes.changes.is_empty() {
        report.next = report.next_without_keep();
    }
    Ok(())
}
