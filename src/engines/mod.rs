//! One module for each engine: from its inputs to its own document. An engine writes nothing,
//! knows no section or terminal, and calls no other engine.

pub mod backups;
pub mod chores;
pub mod diff;
pub mod edit;
pub mod fleet;
pub mod forge;
pub mod host;
pub mod lint;
pub mod readiness;
pub mod ready;
pub mod reconcile;
pub mod rituals;
pub mod running;
pub mod show;
pub mod why;
pub mod work_items;
