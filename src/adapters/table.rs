//! The built-in engines, a row each.

use serde::Serialize;
use serde_json::value::RawValue;

use super::composed::{SNAPSHOT_SCHEMA, Snapshot, WORKSPACE_SCHEMA, Workspace};

use crate::engines::{
    backups, chores, fleet, host, readiness, ready, reconcile, rituals, work_items,
};
use crate::model::section::BuiltIn;

macro_rules! engines {
    ($($name:ident: $document:ident($report:ty), $command:literal, $schema:expr, graded: $graded:literal;)+) => {
        /// A built-in engine's typed report, or bytes that something else wrote.
        #[derive(Debug, Serialize)]
        #[serde(untagged)]
        pub enum Document {
            $($document($report),)+
            RollUp(fleet::roll_up::RollUp),
            /// A stored record, or an outside command's JSON.
            Raw(Box<RawValue>),
            /// An outside command's output that is not JSON.
            Text(String),
        }

        /// The command that prints a section's document, its schema, and whether it is graded.
        pub(super) fn declaration(name: BuiltIn) -> (&'static str, Option<&'static str>, bool) {
            match name {
                $(BuiltIn::$name => ($command, $schema, $graded),)+
            }
        }
    };
}

engines! {
    Host: Host(host::HostReport), "bob doctor", Some(host::SCHEMA), graded: true;
    Project: Ready(ready::ReadyReport), "bob ready --dry-run", Some(ready::SCHEMA), graded: true;
    Readiness: Readiness(readiness::Readiness), "bob status", None, graded: false;
    Rituals: Rituals(rituals::RitualsDue), "bob ritual due", Some(rituals::SCHEMA), graded: false;
    Backups: Backups(backups::Backups), "bob backup status", None, graded: true;
    ReconcilePreview: Reconciliation(reconcile::Reconciliation), "bob reconcile --report", None, graded: false;
    Chores: Chores(chores::Board), "bob chores status", None, graded: false;
    WorkItems: WorkItems(Vec<work_items::report::Report>), "bob check --all", None, graded: false;
    Snapshot: Snapshot(Box<Snapshot>), "bob fleet snapshot", Some(SNAPSHOT_SCHEMA), graded: false;
    Fleet: Fleet(Vec<fleet::Row>), "bob fleet view", None, graded: true;
    Workspace: Workspace(Workspace), "bob ready --dry-run", Some(WORKSPACE_SCHEMA), graded: true;
}
