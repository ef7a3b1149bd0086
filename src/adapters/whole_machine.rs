//! The snapshot and the workspace as sections.

use super::composed::{Snapshot, Workspace};
use super::{Document, Section};
use crate::model::section::BuiltIn;
use crate::model::text::some_of;
use crate::model::verdict::Verdict;

pub fn snapshot(snapshot: Snapshot) -> Section {
    Section::answered(BuiltIn::Snapshot, snapshot.host.verdict, Document::Snapshot(snapshot.into()))
}

pub fn workspace(workspace: Workspace) -> Section {
    let verdict = Verdict::drift_if(workspace.projects.iter().any(|project| !project.ready));
    let unreadable = workspace
        .projects
        .iter()
        .filter_map(|project| Some(project.unreadable()?.message.as_str()));
    let problems: Vec<_> =
        workspace.problems.iter().map(String::as_str).chain(unreadable).collect();
    let error = (!problems.is_empty()).then(|| some_of(&problems));
    Section::answered(BuiltIn::Workspace, verdict, Document::Workspace(workspace)).with_error(error)
}
