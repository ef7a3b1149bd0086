//! Adapters: an engine's document, unchanged, plus a verdict.

pub mod chores;
pub mod work_items;
