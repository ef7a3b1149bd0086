//! The fleet: your machines, their snapshots, and how they differ.

pub mod diff;
pub mod inventory;
pub mod received;
pub mod reported;
pub mod roll_up;
mod row;
pub mod rule_texts;
pub mod runners;
pub mod ssh;
pub mod store;

pub use self::received::{Answers, Detail, Origin, Received, SCHEMA};
pub use self::row::{LastingFault, Row, RowState, row_of, rows};
