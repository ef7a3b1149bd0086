//! The `chores` section: the chore board of a project that has a registry.

use std::path::Path;

use super::{Document, Section};
use crate::engines::chores::{self, ChoresError};
pub use crate::engines::chores::{Band, Board, ChoreRow, Moment};
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::project::roots::Project;
use crate::system::context::Context;

/// `None` where the project has no registry of its own; folders above it are not searched.
pub fn read(context: &Context, project_root: &Path) -> Option<Result<Board, String>> {
    match chores::board(context, project_root) {
        Err(ChoresError::NoRegistry(_)) => None,
        board => Some(board.map_err(|error| error.to_string())),
    }
}

impl Board {
    /// Drift when a chore is overdue.
    pub fn verdict(&self) -> Verdict {
        Verdict::drift_if(self.counts.overdue > 0)
    }

    /// The overdue chores, then the due ones.
    pub fn pressing(&self) -> impl Iterator<Item = &ChoreRow> {
        self.chores.iter().filter(|row| matches!(row.band, Band::Overdue | Band::Due))
    }
}

/// `None` where the project has no chores.
pub fn section(context: &Context, project: &Project<'_>) -> Option<Section> {
    Some(Section::of_answer(
        BuiltIn::Chores,
        read(context, &project.root)?,
        Board::verdict,
        Document::Chores,
    ))
}
