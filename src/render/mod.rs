//! Pure functions from reports and the envelope to text.

pub mod changes;
pub mod chores;
pub mod concerns;
pub mod dash;
pub mod diff;
pub mod edit;
pub mod events;
pub mod explain;
pub mod findings;
pub mod fleet;
pub mod fleet_diff;
pub mod front_door;
pub mod host;
mod line;
pub mod lint;
pub mod menu_bar;
pub mod page;
pub mod project;
pub mod prometheus;
pub mod prompt;
pub mod scoped;
pub mod show;
mod table;
pub mod waiting;
pub mod warp;
pub mod why;
pub mod work_items;
