//! The result of checking a session.

use std::collections::HashSet;
use std::sync::OnceLock;

use crate::diagnostic::{Diagnostic, HostSection};
use crate::model::file_error::FileError;

/// Who started `bob`, which decides what its `PATH` is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Invocation {
    /// The user, whose `PATH` is the one that Claude Code will have.
    #[default]
    Interactive,
    /// A service or a menu bar, so a program that is missing from `PATH` is only a note.
    Unattended,
}

/// What was found, and what could not be read.
#[derive(Clone, Debug, Default)]
pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    pub errors: Vec<(HostSection, FileError)>,
}

impl Checked {
    pub fn append(&mut self, other: Self) {
        self.diagnostics.extend(other.diagnostics);
        self.errors.extend(other.errors);
    }
}

/// The results that the sessions of one round share.
#[derive(Default)]
pub struct Checks {
    pub home_folder: OnceLock<Checked>,
    host: [OnceLock<Checked>; 2],
    /// The fixes that could not be proved.
    pub refusals: OnceLock<HashSet<String>>,
}

impl Checks {
    pub fn host(&self, invocation: Invocation) -> &OnceLock<Checked> {
        &self.host[invocation as usize]
    }
}
