//! The ledger: an append-only file of events, each hashed together with the hash before it.

mod line;
mod place;
mod reader;
mod recent;
mod writer;

pub use self::place::{path, setting_aside};
pub use self::reader::{Reading, read};
pub use self::recent::recent_inventory_events;
pub use self::writer::Writer;
