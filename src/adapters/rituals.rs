//! `bob ritual due` as a section.

use super::{Document, Section};
use crate::engines::rituals;
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::project::roots::Project;
use crate::system::context::Context;

pub fn section(context: &Context, project: &Project<'_>) -> Section {
    Section::of_answer(
        BuiltIn::Rituals,
        rituals::due(context, project),
        |due| Verdict::drift_if(due.summary.overdue > 0),
        Document::Rituals,
    )
}
