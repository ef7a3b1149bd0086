//! The inventory: what a machine's user-level session holds, as names and digests. It goes to other
//! machines, so it holds no rule's text and no setting's value.

mod defaults;
mod digest;
mod faults;
mod hooks;
mod model;
mod protections;
mod rules;
mod scripts;
mod settings;
mod skeleton;
mod take;
mod weight;

pub use self::model::{Fault, HookId, Inventory, Item, Key, Kind, VERSION};
pub use self::protections::{protections, protections_in, still_denies, still_guards};
pub use self::settings::value_with_digest;
pub use self::take::take;
pub use self::weight::Weight;
