//! What Claude Code would load, with each value's origin. Nothing here judges: where a value does
//! not load, that is recorded as a fact, and `rules` says whether it matters.

pub mod any_clone;
pub mod checkout;
pub mod diff;
pub mod document;
pub mod extensions;
pub mod facts;
pub mod folder;

mod home;
pub mod hooks;
pub mod installed;
pub mod inventory;
pub mod launch;
pub mod libraries;
pub mod links;
pub mod mcp;
pub mod memory;
pub mod mentions;
pub mod modules;
mod origin;
pub mod permissions;
pub mod plugins;
pub mod records;
pub mod sandbox;
pub mod scripts;
pub mod secrecy;
mod session;
pub mod settings;
mod setup;
pub mod start;
pub mod state;
pub mod strays;
mod switches;
pub mod template;
mod url_pattern;

pub use self::home::{Home, is_provided, under_this_home};
pub use self::inventory::FRAMEWORK;
pub use self::origin::{LayerKind, Sourced};
pub use self::session::{Layer, Place, Session, holds_the_home};
pub use self::setup::Setup;
