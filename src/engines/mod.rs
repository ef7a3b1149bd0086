//! One module for each engine: from its inputs to its own document.

pub mod work_items;
