//! The other machines, and their rituals, as sections.

use super::{Document, Section};
use crate::engines::fleet::{self, Answers, Detail, Row};
use crate::model::section::BuiltIn;
use crate::model::verdict::Verdict;
use crate::system::context::Context;

/// Another machine's own drift is shown, but only a row's freshness is graded.
pub fn section(context: &Context, answers: Answers, detail: Detail) -> Section {
    let verdict = |rows: &Vec<Row>| Verdict::drift_if(!rows.iter().all(Row::is_fresh));
    Section::of_answer(
        BuiltIn::Fleet,
        fleet::rows(context, answers, detail),
        verdict,
        Document::Fleet,
    )
}

/// `None` when no machine reports rituals.
pub fn rituals(rows: &[Row]) -> Option<Section> {
    let roll_up = fleet::roll_up::roll_up(rows)?;
    let section = Section::answered(
        BuiltIn::Rituals,
        Verdict::drift_if(roll_up.counts.overdue > 0),
        Document::RollUp(roll_up),
    );
    Some(Section { engine: Section::blank(BuiltIn::Fleet).engine, schema: None, ..section })
}
