//! Pure functions from reports and the envelope to text.

pub mod changes;
pub mod chores;
pub mod dash;
pub mod diff;
pub mod edit;
pub mod explain;
mod findings;
pub mod fleet;
pub mod fleet_diff;
pub mod front_door;
mod host;
pub mod lint;
pub mod page;
mod project;
pub mod prometheus;
pub mod prompt;
pub mod scoped;
pub mod show;
pub mod waiting;
pub mod warp;
pub mod why;
pub mod work_items;
