//! What Claude Code would load, with each value's origin. Nothing here judges: where a value does
//! not load, that is recorded as a fact, and `rules` says whether it matters.

pub mod diff;
pub mod document;
pub mod extensions;
pub mod facts;
pub mod folder;

mod home;
pub mod hooks;
pub mod inventory;
pub mod mcp;
pub mod memory;
pub mod mentions;
mod origin;
pub mod permissions;
pub mod plugins;
pub mod scripts;
pub mod secrecy;
pub mod settings;
mod setup;
pub mod shell;
pub mod state;

pub use self::home::{Home, is_provided, under_this_home};
pub use self::inventory::{AUTHORED, FRAMEWORK, RUNTIME, SYNCED_SKILLS};
pub use self::origin::{LayerKind, Sourced};
pub use self::setup::{Layer, Place, Setup, holds_the_home};
