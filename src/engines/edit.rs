//! What one edit of Claude's has broken.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::holds_the_home;
use crate::diagnose;
use crate::diagnostic::{Diagnostic, Finding, Impact, group_findings};
use crate::model::change::FileChange;
use crate::model::change::FileState;
use crate::model::path::folder_of;
use crate::project::{Invocation, Machine};
use crate::system::context::Context;
use serde::Deserialize;
use serde_json::Value;

/// What Claude Code hands a `PostToolUse` hook, as far as it is needed.
#[derive(Debug, Deserialize)]
pub struct ToolUse {
    tool_input: ToolInput,
    #[serde(default)]
    tool_response: Value,
}

#[derive(Debug, Deserialize)]
struct ToolInput {
    file_path: PathBuf,
}

/// The faults of the edited file that it did not have before. That the whole file is ignored is
/// said after every edit, since none of them takes effect.
pub fn broken_by(context: &Context, edit: &ToolUse) -> Vec<Finding> {
    let spelt = context.resolve(&edit.tool_input.file_path);
    let (file, start) = (context.files.real_path(&spelt), start_for(context, &spelt));
    let mut faults = faults_of(context, &start, &file);
    let original = edit.tool_response["originalFile"].as_str().filter(|_| !faults.is_empty());
    if let Some(text) = original {
        let mode = context.files.state(&file).ok().and_then(|now| now.mode()).unwrap_or_default();
        let before = context
            .after([&FileChange::create(&file, FileState::File { bytes: text.into(), mode })]);
        let mut known: HashMap<_, usize> = HashMap::new();
        for fault in faults_of(&before, &start, &file) {
            *known.entry((fault.rule.id, fault.message)).or_default() += 1;
        }
        faults.retain(|fault| match known.get_mut(&(fault.rule.id, fault.message.clone())) {
            Some(left @ 1..) if fault.impact != Impact::FileDropped => {
                *left -= 1;
                false
            }
            _ => true,
        });
    }
    group_findings(faults, &context.preferences())
}

/// The folder of the session that loads `file`: the project that it configures, or Claude's own.
fn start_for(context: &Context, file: &Path) -> PathBuf {
    let mark =
        file.ancestors().find(|part| part.ends_with(CLAUDE_FOLDER) || part.ends_with(SERVERS_FILE));
    let configured = mark.map(folder_of).filter(|folder| !holds_the_home(context, folder));
    let own = || context.path_var("CLAUDE_PROJECT_DIR").unwrap_or_else(|| context.cwd.clone());
    context.files.real_path(&configured.map_or_else(own, Path::to_owned))
}

fn faults_of(context: &Context, start: &Path, file: &Path) -> Vec<Diagnostic> {
    let (machine, preferences) = (Machine::new(context), context.preferences());
    let root = machine.root_around(start);
    let mut found =
        diagnose::project(&machine, &machine.project(root), start, Invocation::Interactive)
            .diagnostics;
    found.retain(|found| {
        let mut paths = [found.declared_in(), found.path()].into_iter().flatten();
        preferences.counts_as_drift(found)
            && paths.any(|path| context.files.is_same_file(path, file))
    });
    found
}
