//! The outside world: environment, config, files, child processes and git.

pub mod config;
pub mod context;
pub mod git;
pub mod json;
pub mod parallel;
pub mod process;
pub mod read;
pub mod signals;
pub mod write;
