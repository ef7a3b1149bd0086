//! `bob deploy --save-only`.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Deployment;
use crate::change::apply::Transaction;
use crate::change::journal::{self, WritingCommand};
use crate::change::report::Changes;
use crate::claude::inventory;
use crate::dotfiles::base::Bases;
use crate::dotfiles::drift;
use crate::model::change::FileState;
use crate::project::Machine;
use crate::system::files::FileKind;
use crate::system::files::Visited;

/// Saves every file that another deploy command could replace or remove.
pub fn save_only(machine: &Machine<'_>, dry_run: bool) -> Result<Deployment> {
    let context = machine.context;
    let (source, tree) = machine.required_tree()?;
    let transaction =
        (!dry_run).then(|| Transaction::begin(context, WritingCommand::SaveOnly)).transpose()?;
    let comparison = drift::compare(&machine.home, source, tree, None);
    let mut changes = Changes::new(dry_run);
    comparison.errors.iter().for_each(|error| changes.fail(error));
    let differing =
        comparison.differences.iter().map(|found| &found.relative).chain(comparison.merges.keys());
    let mut plan = Vec::new();
    for relative in differing.chain(comparison.generated.keys()).collect::<BTreeSet<_>>() {
        let (path, file) = (context.home.join(relative), comparison.source_of(relative));
        if !context.files.is_present(&path) {
            continue;
        }
        // What the command is expected to leave, so that an undo can tell that from a later edit.
        let expected = file.map_or(Ok(FileState::Absent), |file| {
            context.files.state(&context.files.real_path(&file.path))
        })?;
        let top = if file.is_some() { context.files.real_path(&path) } else { path };
        let mut found = Vec::new();
        // What a package manager installed can be installed again.
        let errors = context.files.walk(&top, |Visited { path, kind, .. }| {
            if matches!(kind, FileKind::File | FileKind::Link) {
                found.push(path.to_owned());
            }
            kind == FileKind::Folder && !path.file_name().is_some_and(inventory::is_installed)
        });
        if let Some(error) = errors.into_iter().next() {
            return Err(error.into());
        }
        for path in found {
            plan.push(context.files.change(&path, |_| expected.clone())?);
        }
    }
    if let Some(mut transaction) = transaction {
        let saved = transaction.save_only(&plan).and_then(|()| {
            let bases = Bases {
                saved_for: Some(comparison.lag_digest(&context.files)),
                ..Bases::of(context, &tree.folder)?
            };
            journal::store_json(&context.files, &Bases::path(context), &bases)
        });
        saved.unwrap_or_else(|error| changes.fail(error));
        changes.saved_in = transaction.finish();
    }
    let saved = plan.into_iter().map(|change| change.path.into()).collect();
    Ok(Deployment {
        saved: Some(saved),
        ..Deployment::new(machine, &source.root, changes, Vec::new())
    })
}
