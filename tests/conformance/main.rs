//! Compares `bob` with the real Claude Code. `docs/conformance.md` says how to run it.
//!
//! A test that needs the client is `#[ignore]`d, and does its work inside `with_client`.

#![allow(clippy::disallowed_methods, reason = "tests start programs and read the environment")]

mod api;
mod client;
mod commands;
mod contract;
mod decisions;
mod everyday;
mod facts;
mod fixes;
mod fixture;
mod front_matter;
mod generate;
mod guards;
mod loading;
mod records;
mod settings;
mod transcript;
mod versions;
#[allow(dead_code, reason = "the other test target uses the rest")]
#[path = "../cli/world.rs"]
mod world;

/// Fails with every difference, one to a line.
#[track_caller]
fn assert_none(differences: &[String]) {
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}
#[allow(dead_code, reason = "the other test target uses the rest")]
#[path = "../cli/screens/terminal.rs"]
mod terminal;
