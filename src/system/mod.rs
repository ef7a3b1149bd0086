//! The outside world: environment, config, files, child processes and git.

pub mod access;

pub mod config;
pub mod context;
mod cores;
pub mod files;
pub mod git;

pub mod ledger_file;
pub mod parallel;

pub mod process;

pub mod signals;
pub mod terminal;
pub mod write;
