//! `bob keep`: brings live edits, and files that are only in the home, into the source's work tree.

mod commit;
mod kept_file;
mod next_machine;
mod objection;
mod plan;
mod report;
mod request;
mod settings;
pub(super) mod uncommitted;
mod unshared;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use self::commit::commit_line;
pub use self::objection::LeftOutReason;
pub(super) use self::objection::{is_never_kept, spoilt};
use self::plan::KeepPlanner;
pub use self::report::{Keeping, LeftOut, SCHEMA};
pub use self::request::KeepRequest;
use self::request::chosen;
use super::apply::Transaction;
use super::journal;
use super::journal::WritingCommand;
use super::report::Changes;
use crate::claude::facts::files::SETTINGS;
use crate::claude::facts::servers::SERVERS_KEY;
use crate::claude::modules;
use crate::claude::scripts;
use crate::dotfiles::base::{Bases, linking_marker};
use crate::dotfiles::chezmoi;
use crate::dotfiles::drift;
use crate::dotfiles::drift::Change;
use crate::dotfiles::source::Tree;
use crate::model::file_error::FileError;
use crate::model::redacted::Redacted;
use crate::project::Machine;
use crate::system::context::Context;
use crate::system::write;

/// Where a new set-up goes in an empty repository. GNU stow can deploy it as it is.
pub(super) const NEW_TREE: &str = "claude/.claude";

pub fn keep(machine: &Machine<'_>, request: &KeepRequest) -> Result<Keeping> {
    machine.required_source()?;
    let begin = || Transaction::begin(machine.context, WritingCommand::Keep);
    let mut transaction = (!request.dry_run).then(begin).transpose()?;
    let keeping = keep_in(machine, request, transaction.as_mut());
    let saved_in = transaction.and_then(Transaction::finish);
    let mut keeping = keeping?;
    keeping.changes.saved_in = saved_in;
    Ok(keeping)
}

/// A dry run has no `transaction`.
pub(super) fn keep_in(
    machine: &Machine<'_>,
    request: &KeepRequest,
    mut transaction: Option<&mut Transaction<'_>>,
) -> Result<Keeping> {
    let context = machine.context;
    let source = machine.required_source()?;
    if let Some(operation) = source.repo().and_then(|repo| repo.unfinished()) {
        bail!(
            "{} is in the middle of a {operation}\nFinish or abort that first.",
            source.root.display()
        );
    }
    let new_tree = Tree::plain(source.root.join(NEW_TREE));
    let tree = match &source.tree {
        None if context.files.is_same_file(&source.root, &chezmoi::source_folder(context)) => {
            bail!(
                "chezmoi does not manage {} yet\nStart with: chezmoi add ~/.claude/settings.json",
                context.home.display()
            )
        }
        None if source.is_named => &new_tree,
        _ => machine.required_tree()?.1,
    };

    let comparison = drift::compare(&machine.home, source, tree, None);
    let mut changes = Changes::new(request.dry_run);
    comparison.errors.iter().for_each(|error| changes.fail(error));
    let scripts = scripts_of_settings(machine);
    let mut planner = KeepPlanner::new(&machine.home, source, tree, &comparison, request)?;
    let mut chosen = chosen(context, &comparison, &request.paths)?;
    chosen.extend(request.deleted.iter().cloned());
    let settings = chosen.take(Path::new(SETTINGS));
    // Settings bring along the scripts that they run.
    let is_only_here = |script: &&PathBuf| {
        let is_local = |part| {
            comparison
                .at(part)
                .iter()
                .any(|found| matches!(found.change, Change::Local | Change::Orphan))
        };
        script.ancestors().any(is_local) && !script.ancestors().any(|part| chosen.contains(part))
    };
    let needed = scripts.iter().filter(|_| settings.is_some()).filter(is_only_here);
    for relative in chosen.iter().chain(needed).chain(&settings) {
        planner.add(relative).unwrap_or_else(|error| changes.fail(format!("{error:#}")));
    }
    let (files, left_out) = planner.finish()?;

    let (marker, will_link) =
        (linking_marker(context), files.iter().any(|file| file.in_home.is_some()));
    if will_link && transaction.is_some() {
        write::cache(&context.files, &marker, b"")?;
    }
    let to_source: Vec<_> = files.iter().flat_map(|file| file.in_source.clone()).collect();
    let mut made = changes.make(transaction.as_deref_mut(), &to_source).into_iter();
    let is_kept = |count: usize, made: &mut dyn Iterator<Item = bool>| {
        made.take(count).filter(|is_made| *is_made).count() == count
    };
    let kept: Vec<_> =
        files.into_iter().filter(|file| is_kept(file.in_source.len(), &mut made)).collect();
    changes.make(
        transaction.as_deref_mut(),
        &kept.iter().filter_map(|file| file.in_home.clone()).collect::<Vec<_>>(),
    );
    let lifted_rules = kept.iter().flat_map(|file| file.lifted.clone()).collect();
    let needs_deploy = kept.iter().any(|file| file.lags);
    if let Some(transaction) = transaction {
        let commit = source.repo().and_then(|repo| repo.head(context).commit);
        let bases: Vec<_> = kept.into_iter().filter_map(|file| file.base).collect();
        if !bases.is_empty() {
            transaction
                .set_bases(&tree.folder, commit, bases, &[])
                .unwrap_or_else(|error| changes.fail(error));
        }
        if changes.errors.is_empty() {
            let _ = write::remove(&context.files, &marker);
        }
        remember_withheld(context, tree, &left_out).unwrap_or_else(|error| changes.fail(error));
    }
    Ok(Keeping {
        schema: SCHEMA,
        generated_at: context.now,
        home: context.home.as_path().into(),
        source: source.root.as_path().into(),
        verdict: changes.verdict(left_out.iter().any(|left| left.is_drift || left.is_edit)),
        commit: commit_line(context, source, tree, &changes),
        changes,
        left_out,
        lifted_rules,
        servers_left: if request.paths.is_empty() { own_servers(machine) } else { Vec::new() },
        needs_deploy,
    })
}

/// So that `bob doctor` knows which of the files that are only here to search.
fn remember_withheld(
    context: &Context,
    tree: &Tree,
    left_out: &[LeftOut],
) -> Result<(), FileError> {
    let secrets =
        left_out.iter().filter(|left| left.keys.is_empty()).filter_map(|left| left.secret.as_ref());
    let files = secrets.filter_map(|secret| secret.path.strip_prefix(&context.home).ok()?.to_str());
    let mut bases = Bases::of(context, &tree.folder)?;
    let known = bases.withheld.clone();
    bases.withheld.retain(|file| {
        !bases.files.contains_key(file) && context.files.is_present(&context.home.join(file))
    });
    bases.withheld.extend(files.map(String::from));
    if bases.withheld == known {
        Ok(())
    } else {
        journal::store_json(&context.files, &Bases::path(context), &bases)
    }
}

fn own_servers(machine: &Machine<'_>) -> Vec<Redacted> {
    let servers = machine.home.state().ok().and_then(|state| state.value(SERVERS_KEY));
    servers
        .iter()
        .flat_map(|file| file.root().members())
        .map(|server| server.key().into())
        .collect()
}

/// By their path in the home.
pub(super) fn scripts_of_settings(machine: &Machine<'_>) -> BTreeSet<PathBuf> {
    let mut used = scripts::in_home(&machine.home);
    used.retain(|used| used.settings_key.is_some());
    let files = &machine.context.files;
    let imported = used.iter().flat_map(|used| modules::loaded(files, &used.script));
    let all = imported.chain(used.iter().map(|used| used.script.clone()));
    all.filter_map(|script| Some(script.strip_prefix(&machine.context.home).ok()?.into())).collect()
}
