//! Drives the real binary in throwaway homes. `world` is the one fixture builder.

#![allow(clippy::disallowed_methods, reason = "tests start programs and read the environment")]

mod backups;
mod changes;
mod check;
mod chores;
mod contract;
mod convergence;
mod dash;
mod deploy;
mod engines;
mod fleet;
mod front_door;
mod generated;
mod hooks;
mod host;
mod layers;
mod lint;
mod manual;
mod monitor;
mod next_step;
mod permissions;
mod plugins;
mod project;
mod protections;
mod real;
mod records;
mod rituals;
mod rules;
mod running;
mod screens;
mod secrets;
mod session;
mod shell;
mod shipped;
mod source;
mod stored;
mod surfaces;
mod switches;
mod truth;
mod twins;
mod unknown;
mod usage;
mod versions;
mod waiting;
mod world;
