//! The sections that `bob status` has built in.

/// A built-in section's name. A configured engine cannot take one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum BuiltIn {
    Host,
    Project,
    Readiness,
    Rituals,
    Backups,
    ReconcilePreview,
    Chores,
    WorkItems,
    Snapshot,
    Fleet,
    Workspace,
}
