//! What follows from a flaw, in settings, servers and hooks alike.

use crate::claude::document::{Cost, Flaw};
use crate::diagnostic::{Diagnostic, Fix, Impact, Op, Rule, Safety, Span};
use crate::syntax::json;

/// What the loss of a hook means.
pub fn hook_impact(can_block: bool) -> Impact {
    if can_block { Impact::Unprotected } else { Impact::NotLoaded }
}

/// The fix for a syntax error at `error`, if that is a trailing comma. It removes them all.
pub fn without_trailing_commas(error: &Span) -> Option<Fix> {
    let commas = json::trailing_commas(&error.file.text);
    let remove = |&at: &usize| Op::Edit(error.file.span(at..at + 1), String::new());
    commas
        .contains(&error.range.start)
        .then(|| Fix { safety: Safety::Safe, ops: commas.iter().map(remove).collect() })
}

pub fn of_flaw(rule: &'static Rule, flaw: &Flaw) -> Diagnostic {
    let diagnostic = rule
        .at(&flaw.span, &flaw.cause)
        .instead(flaw.meant.clone(), Safety::unless(flaw.is_far_reaching));
    match flaw.cost {
        Cost::File => diagnostic.so(Impact::FileDropped, FILE_DROPPED),
        Cost::Hook { can_block } => diagnostic.so(hook_impact(can_block), "that hook does not run"),
        Cost::Value => diagnostic.so(Impact::NotLoaded, "it is ignored"),
        Cost::UnknownWord => {
            diagnostic.so(Impact::NotLoaded, "it is ignored").note_if(flaw.meant.is_none())
        }
    }
}

pub const FILE_DROPPED: &str = "none of this file's hooks or permissions apply";
