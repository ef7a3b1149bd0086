//! Text to trees, with spans. Nothing here reads a file.

pub mod front_matter;
pub mod json;
pub mod source;
