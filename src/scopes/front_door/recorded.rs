//! Recorded verdicts, and whether they still apply.

use crate::discover::Site;
use crate::discover::projects::Project;
use crate::engines::ready;
use crate::engines::ready::record::{self, Record};
use crate::envelope::OtherProject;
use crate::model::time::Stamp;
use crate::system::read::FileError;

pub enum Recalled {
    Nothing,
    /// It was READY at this time, but what was judged has changed since.
    Outdated(Stamp),
    /// A NOT READY verdict stands until the project is graded again.
    Applies(Record),
    Unreadable(FileError),
}

pub fn recall(site: &Site<'_>, project: &Project<'_>) -> Recalled {
    let has_changed = |record: &Record| {
        record.inputs.as_ref().is_some_and(|then| *then != ready::inputs(site, project))
    };
    match record::read(&project.root) {
        Ok(None) => Recalled::Nothing,
        Ok(Some(record)) if record.ready && has_changed(&record) => {
            Recalled::Outdated(record.generated_at)
        }
        Ok(Some(record)) => Recalled::Applies(record),
        Err(error) => Recalled::Unreadable(error),
    }
}

pub fn not_ready_elsewhere(site: &Site<'_>) -> Vec<OtherProject> {
    let elsewhere = site
        .project_roots()
        .found
        .into_iter()
        .filter(|root| Some(root.as_path()) != site.root_here());
    elsewhere
        .filter(|root| record::says_not_ready(root))
        .map(|root| OtherProject { name: site.project(&root).name, path: root.into() })
        .collect()
}
