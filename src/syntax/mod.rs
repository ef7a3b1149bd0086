//! Text to trees, with spans. Nothing here reads a file.

pub mod front_matter;
pub mod json;
pub mod shell;
pub mod source;
pub mod toml;
