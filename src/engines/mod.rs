//! Engines: each turns its inputs into its own document, and knows no section or terminal.

pub mod chores;
