//! What Claude Code writes down about its sessions.

use std::path::{Path, PathBuf};

use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::system::context::Context;

/// The folder of the transcripts of sessions that started in `start`.
pub(super) fn folder_of_project(context: &Context, start: &Path) -> PathBuf {
    let spelt =
        |unit| char::from_u32(u32::from(unit)).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let name: String = start.to_string_lossy().encode_utf16().map(spelt).collect();
    context.home.join("projects").join(name)
}

/// When the last session began at `root`; failing that, when its own files last changed. Any
/// session ranks above any such change.
pub fn last_use(context: &Context, root: &Path) -> [Option<(i64, i64)>; 2] {
    let changed = |folder: PathBuf| Some(context.files.metadata(&folder).ok()??.modified);
    [folder_of_project(context, root), root.join(CLAUDE_FOLDER)].map(changed)
}
