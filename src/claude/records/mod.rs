//! What Claude Code writes down about its sessions. Nothing promises these formats, so whatever
//! cannot be read or is not known is passed over. Nothing that is read here is stored.

pub mod archive;
pub mod connections;
pub mod live;
pub mod month;
mod occasions;
pub mod recent;
pub mod row;
pub mod runs;
