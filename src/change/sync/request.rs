//! What `bob sync` is asked for.

use std::path::PathBuf;

use crate::change::keep::KeepRequest;

pub struct SyncRequest<'a> {
    pub repository: Option<&'a str>,
    pub dry_run: bool,
    pub with_env: bool,
    pub prefer: Option<Prefer>,
}

/// The side that wins a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Prefer {
    /// This machine's
    Here,
    /// The repository's
    There,
}

impl SyncRequest<'_> {
    pub(super) fn for_keep(&self, dry_run: bool, deleted: Vec<PathBuf>) -> KeepRequest {
        let overwrite = self.prefer == Some(Prefer::Here);
        KeepRequest { paths: Vec::new(), dry_run, with_env: self.with_env, overwrite, deleted }
    }
}
