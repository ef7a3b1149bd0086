//! The `tools` section: which programs are on `PATH`. None is started.

use std::collections::BTreeMap;
use std::path::Path;

use crate::diagnostic::{Diagnostic, Impact};
use crate::model::path::DocPath;
use crate::model::redacted::redacted;
use crate::rules::machine::tools::MISSING;
use crate::system::context::Context;

/// Each program, and what its absence costs, where that is worth a note.
const TOOLS: [(&str, Option<&str>); 5] = [
    ("claude", Some("Claude Code cannot be started from this shell")),
    ("git", Some("a source and its history cannot be read")),
    ("gh", Some("a project's next step cannot use its issues")),
    ("codex", None),
    ("copilot", None),
];

pub type Tools = BTreeMap<&'static str, Option<DocPath>>;

pub fn installed(context: &Context) -> Tools {
    TOOLS
        .iter()
        .map(|(name, _)| (*name, context.find_program(Path::new(name)).map(DocPath::from)))
        .collect()
}

pub fn check(context: &Context) -> Vec<Diagnostic> {
    let missing = |(name, cost): &(&str, Option<&str>)| {
        let cost = cost.filter(|_| context.find_program(Path::new(name)).is_none())?;
        Some(
            MISSING
                .says(redacted!("{name} is not on PATH"))
                .so(Impact::Advice, cost)
                .quiet_if(*name == "gh"),
        )
    };
    TOOLS.iter().filter_map(missing).collect()
}
