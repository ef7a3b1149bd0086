//! An engine's document, unchanged, plus a verdict: a section. Adapters grade nothing themselves.

pub mod built_in;
pub mod chores;
pub mod composed;
pub mod external;
mod section;
pub mod work_items;

pub use self::section::{Document, Headline, Section, Summary};
