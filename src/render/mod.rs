//! Pure functions from reports and the envelope to text.

pub mod chores;
pub mod page;
