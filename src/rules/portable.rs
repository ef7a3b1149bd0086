//! Which results of the one check hold on any machine.

use super::hooks::start;
use super::{layers, mcp, plugins, settings};
use crate::claude::any_clone::AnyClone;
use crate::diagnostic::{Diagnostic, Rule};

/// As notes, these say only that something is not in the repository: a variable, a plugin, an
/// agent, or one person's trust.
static NOTES_ABOUT_A_MACHINE: [&Rule; 6] = [
    &layers::UNTRUSTED,
    &mcp::VARIABLE_UNSET,
    &plugins::MISSING,
    &settings::AGENT_MISSING,
    &settings::STYLE_MISSING,
    &start::UNCHECKED,
];

/// Whether `diagnostic` holds for every clone.
pub fn holds_in(clone: &AnyClone<'_>, diagnostic: &Diagnostic) -> bool {
    let is_about_a_machine =
        !diagnostic.is_drift() && NOTES_ABOUT_A_MACHINE.contains(&diagnostic.rule);
    !is_about_a_machine && diagnostic.declared_in().is_some_and(|file| clone.declares(file))
}
