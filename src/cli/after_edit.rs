//! `bob after-edit`, the plugin's `PostToolUse` hook.

use std::io::{self, IsTerminal, Read};

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::Output;
use crate::engines::edit::{self, ToolUse};
use crate::model::file_error::MAX_BYTES;
use crate::model::verdict::Verdict;
use crate::system::context::Context;
use crate::{render, rules};

pub fn run(output: &Output) -> Result<Verdict> {
    ensure!(
        !io::stdin().is_terminal(),
        "bob after-edit reads a PostToolUse hook's JSON on standard input\nTo check by hand, run bob doctor --project."
    );
    // Claude Code shows a hook's failure after every edit, so this one never fails.
    let _ = tell(output).inspect_err(|error| output.warning(format_args!("{error:#}")));
    Ok(Verdict::Ok)
}

fn tell(output: &Output) -> Result<()> {
    let input = io::BufReader::new(io::stdin().take(MAX_BYTES as u64));
    let tool_use: ToolUse = serde_json::from_reader(input)?;
    let faults = edit::broken_by(&Context::capture(&rules::ids())?, &tool_use);
    if faults.is_empty() {
        return Ok(());
    }
    let told = render::edit::broken(&faults);
    output.json(
        &json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": told}}),
    )
}
