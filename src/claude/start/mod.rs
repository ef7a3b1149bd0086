//! Whether a hook, a helper or a server can start. Nothing is run: `plan` follows its shell text to
//! list what it needs, `inspect` looks for each of those, and `exit` says how it ends without one.

mod any_clone;
mod exit;
pub mod expand;
mod handover;
mod inspect;
mod obstacle;
pub mod plan;
pub mod quoting;
mod script;
pub mod shells;
mod syntax;
pub mod variables;

pub use self::exit::ExitStatus;
pub use self::inspect::inspect;
pub use self::obstacle::{Fault, Inspection, Obstacle, ScriptFault};
