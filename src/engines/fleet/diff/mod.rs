//! `bob fleet diff`: where another machine behaves otherwise than this one.

mod comparison;
mod items;
mod words;

pub use self::comparison::{FleetDiff, OwnSetUp, SCHEMA};
pub use self::items::{Aspect, Behavior, Contrast};
