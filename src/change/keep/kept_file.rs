//! What keeping one file takes.

use crate::change::apply::NewBase;
use crate::model::change::{FileChange, FileState};
use crate::model::redacted::Redacted;
use std::path::{Path, PathBuf};

pub struct KeptFile {
    pub relative: PathBuf,
    /// What the next machine gets.
    pub content: FileState,
    pub in_source: Vec<FileChange>,
    /// The link that takes the file's place.
    pub in_home: Option<FileChange>,
    pub base: Option<NewBase>,
    /// The source has changes to it that the home lacks.
    pub lags: bool,
    /// The deny rules, ask rules and blocking hooks that it takes out of the source.
    pub lifted: Vec<Redacted>,
}

impl KeptFile {
    pub fn new(relative: &Path, content: FileState) -> Self {
        let (in_source, in_home, base, lags, lifted) = Default::default();
        Self { relative: relative.to_owned(), content, in_source, in_home, base, lags, lifted }
    }
}
