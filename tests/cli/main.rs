//! Drives the real binary in throwaway homes. `world` is the one fixture builder.

#![allow(clippy::disallowed_methods, reason = "tests start programs and read the environment")]

mod check;
mod chores;
mod monitor;
mod world;
