//! The ledger: an append-only file of events, each hashed together with the hash before it.

mod line;
mod reader;
mod recent;
mod writer;

pub use self::reader::{Reading, read};
pub use self::recent::recent_inventory_events;
pub use self::writer::Writer;
pub use crate::system::ledger_file::{path, setting_aside};
