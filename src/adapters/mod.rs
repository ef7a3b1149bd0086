//! An engine's document, unchanged, plus a verdict: a section. A command and its section get their
//! verdict from one place here, so their exit codes cannot differ.

pub mod backups;
pub mod chores;
pub mod composed;
pub mod external;
pub mod fleet;
pub mod host;
pub mod readiness;
pub mod ready;
pub mod reconcile;
pub mod rituals;
mod section;
mod table;
pub mod whole_machine;
pub mod work_items;

pub use self::section::{Headline, Section, Summary};
pub use self::table::Document;
