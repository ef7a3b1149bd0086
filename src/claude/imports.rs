//! `@path` imports in `CLAUDE.md`. A package or a handle looks the same, so a miss is only a note.

use std::path::Path;

use crate::model::finding::{Finding, Id, Remedy};
use crate::model::path::folder_of;
use crate::model::text::outside_code_fences;
use crate::system::context::Context;
use crate::system::read::{self, FileError};

pub fn check(context: &Context, memory: &Path) -> Result<Vec<Finding>, FileError> {
    let Some(text) = read::text(memory)?.filter(|text| text.contains('@')) else {
        return Ok(Vec::new());
    };
    let physical = read::physical(memory);
    let resolves = |import: &str| {
        [memory, &physical]
            .iter()
            .any(|file| context.resolve_from(folder_of(file), Path::new(import)).exists())
    };
    let mut findings = Vec::new();
    for (line, prose) in outside_code_fences(&text) {
        for import in imports(prose).filter(|import| !resolves(import)) {
            let message =
                format!("{}:{line}: the import @{import} leads nowhere", memory.display());
            let plural = format!("imports in {} lead nowhere", memory.display());
            let note = Finding::note(Id::ImportMissing, message).at_line(memory, line);
            findings.push(note.fixed_by(Remedy::edit(memory, line)).one_of(
                memory.to_string_lossy(),
                import,
                plural,
            ));
        }
    }
    Ok(findings)
}

/// The words outside code spans that start with `@` and look like a path.
fn imports(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split('`').step_by(2).flat_map(str::split_whitespace);
    words
        .filter_map(|word| word.strip_prefix('@')?.split('#').next())
        .map(|path| path.trim_end_matches(['.', ',', ';', ':', ')', '!', '?', '*']))
        .filter(|path| path.starts_with(['~', '/', '.']) || Path::new(path).extension().is_some())
}
