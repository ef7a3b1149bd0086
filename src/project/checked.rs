//! The result of checking a session.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::diagnostic::{Diagnostic, HostSection};
use crate::model::file_error::FileError;
use crate::system::files::Files;
use crate::system::process::RunError;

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

/// Whether this shell, with these flags, rejected this text.
type SyntaxAnswers = HashMap<(String, Vec<u8>), Result<bool, RunError>>;

/// The results that the sessions of one round share.
#[derive(Default)]
pub struct Checks {
    pub home_folder: OnceLock<Checked>,
    host: [OnceLock<Checked>; 2],
    /// The fixes that could not be proved.
    pub refusals: OnceLock<HashSet<String>>,
    pub syntax: Mutex<SyntaxAnswers>,
    scripts: Mutex<HashMap<OsString, Arc<[u8]>>>,
}

impl Checks {
    /// The script at `path`, which is read once however many hooks and sessions run it.
    pub fn script(&self, files: &Files, path: &Path) -> Result<Arc<[u8]>, FileError> {
        /// More of a file than this is data.
        const LONGEST_SCRIPT: usize = 256 * 1024;
        let mut scripts = self.scripts.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Arc::clone(match scripts.entry(path.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(files.head(path, LONGEST_SCRIPT)?.unwrap_or_default().into())
            }
        }))
    }

    pub fn host(&self, invocation: Invocation) -> &OnceLock<Checked> {
        &self.host[invocation as usize]
    }
}
