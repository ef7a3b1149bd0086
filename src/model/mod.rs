//! Plain values that every layer shares. Nothing here does input or output.

pub mod bytes;
pub mod cadence;
pub mod change;
pub mod ci_log;
pub mod expectation;
pub mod file_error;
pub mod next;
pub mod path;
pub mod permission;
pub mod redacted;
pub mod secrets;
pub mod section;
pub mod shell;
pub mod spelling;
pub mod text;
pub mod time;
pub mod verdict;
