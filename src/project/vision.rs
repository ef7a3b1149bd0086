//! A project's `docs/vision.md`.

use std::path::{Path, PathBuf};

use crate::model::file_error::FileError;
use crate::system::files::Files;

/// Stands in the file until someone has worked through the outline.
pub const DRAFT_MARKER: &str = "<!-- vision-draft -->";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vision {
    Absent,
    Draft,
    Written,
}

pub fn path(root: &Path) -> PathBuf {
    root.join("docs/vision.md")
}

pub fn read(files: &Files, root: &Path) -> Result<Vision, FileError> {
    Ok(match files.text(&path(root))? {
        None => Vision::Absent,
        Some(text) if text.contains(DRAFT_MARKER) => Vision::Draft,
        Some(_) => Vision::Written,
    })
}
