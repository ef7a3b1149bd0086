//! The outside world: environment, config, files, child processes and git.

pub mod access;
pub mod change;
pub mod config;
pub mod context;
pub mod drafts;
pub mod git;

pub mod parallel;
pub mod presence;
pub mod process;
pub mod read;
pub mod shared;
pub mod signals;
pub mod terminal;
pub mod write;
