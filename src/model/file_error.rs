//! Why a file gave no answer, and the limits on what is read.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The most that is read of one file or of one child's output.
pub const MAX_BYTES: usize = 64 * 1024 * 1024;

/// The deepest nesting that is parsed.
pub const MAX_DEPTH: usize = 128;

/// The most values in a JSON text that is held as a tree, where each can take a thousand bytes.
pub const MAX_VALUES: usize = 1_000_000;

/// Why a file gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(String),
    #[error("not a regular file")]
    NotRegular,
    #[error("larger than the limit of 64 MiB")]
    TooLarge,
    #[error("nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("holds more than the limit of {MAX_VALUES} values")]
    TooManyValues,
    #[error("longer than the limit of {0} lines")]
    TooManyLines(usize),
    /// It was read, and what it says is wrong.
    #[error("{0}")]
    Malformed(String),
}

/// A problem and its place: `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct FileError {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub problem: Problem,
}

impl FileError {
    pub fn new(path: &Path, problem: Problem) -> Self {
        Self { path: path.to_owned(), line: None, column: None, problem }
    }

    pub fn io(path: &Path, error: &io::Error) -> Self {
        let text = error.to_string();
        let cause = text.split(" (os error").next().unwrap_or_default();
        Self::new(path, Problem::Io(cause.to_lowercase()))
    }

    pub fn malformed(path: &Path, line: Option<usize>, cause: impl Into<String>) -> Self {
        Self { line, ..Self::new(path, Problem::Malformed(cause.into())) }
    }

    pub fn is_malformed(&self) -> bool {
        matches!(self.problem, Problem::Malformed(_))
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        for number in [self.line, self.column].into_iter().flatten() {
            write!(f, ":{number}")?;
        }
        write!(f, ": {}", self.problem)
    }
}

/// Names the file in an I/O error.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T, FileError>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, FileError> {
        self.map_err(|error| FileError::io(path, &error))
    }
}
