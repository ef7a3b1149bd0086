//! Pure functions from reports and the envelope to text.

pub mod chores;
pub mod page;
pub mod work_items;
