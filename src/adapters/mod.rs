//! An engine's document, unchanged, plus a verdict.

pub mod work_items;
