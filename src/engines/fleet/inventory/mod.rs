//! The inventory: what a machine's user-level session holds, as names and digests. It goes to other
//! machines, so it holds no rule's text and no setting's value.

mod digest;
mod faults;
mod hooks;
mod model;
mod settings;
mod take;

pub use self::model::{Fault, Inventory, Item, Kind, VERSION};
pub use self::settings::value_with_digest;
pub use self::take::{protections, protections_in, take};
