//! Which sections make up each scope, and which step each suggests. Independent engines run at the
//! same time, and their sections keep a fixed order.

mod carried;
pub mod dash;
pub mod fleet;
pub mod front_door;
pub mod host;
mod next;
pub mod project;
pub mod snapshot;
pub mod standing;
mod waiting;
pub mod workspace;
