//! Pure functions from reports and the envelope to text.

pub mod chores;
pub mod converge;
pub mod dash;
mod findings;
pub mod fleet;
pub mod front_door;
mod host;
pub mod page;
mod project;
pub mod prometheus;
pub mod prompt;
pub mod scoped;
pub mod warp;
pub mod work_items;
