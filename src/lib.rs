//! `bob`: is my Claude Code set-up healthy, and if not, what do I run?
//!
//! `docs/architecture.md` describes the layers; each imports only those below it.

mod adapters;
mod change;
mod claude;
mod cli;
mod diagnose;
mod diagnostic;
mod dotfiles;
mod engines;
mod envelope;
#[cfg(test)]
mod examples;

mod model;
mod monitor;
mod project;
mod render;
mod rules;
mod scopes;
mod syntax;
mod system;
mod ui;

/// Runs the command line that this process was started with.
pub fn run() -> std::process::ExitCode {
    cli::run().into()
}

/// The same few cases on every run, so that a property test is quick and never flaky.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
