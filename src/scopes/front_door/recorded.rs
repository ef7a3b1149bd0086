//! Recorded verdicts, and whether they still apply.

use std::path::PathBuf;

use crate::engines::ready::ReadyReport;
use crate::engines::ready::record::{self, Record};
use crate::envelope::OtherProject;
use crate::model::file_error::FileError;
use crate::model::time::Stamp;
use crate::project::Machine;
use crate::project::roots::Project;
use crate::system::files::Files;

pub enum Recalled {
    Nothing,
    /// It was READY at this time, but has a fault now.
    Outdated(Stamp),
    /// A NOT READY verdict stands until the project is graded again.
    Applies(Record),
    Unreadable(FileError),
}

pub fn recall(files: &Files, project: &Project<'_>, current: &ReadyReport) -> Recalled {
    match record::read(files, &project.root) {
        Ok(None) => Recalled::Nothing,
        Ok(Some(record)) if record.ready && !current.own_faults().is_empty() => {
            Recalled::Outdated(record.generated_at)
        }
        Ok(Some(record)) => Recalled::Applies(record),
        Err(error) => Recalled::Unreadable(error),
    }
}

pub fn not_ready_among(machine: &Machine<'_>, roots: &[PathBuf]) -> Vec<OtherProject> {
    roots
        .iter()
        .filter(|root| record::says_not_ready(&machine.context.files, root))
        .map(|root| OtherProject { name: machine.project(root).name, path: root.into() })
        .collect()
}
