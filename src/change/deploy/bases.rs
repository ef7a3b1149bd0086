//! What the home and the source have in common after a deploy.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::change::apply::{NewBase, Transaction};
use crate::dotfiles::base::Bases;
use crate::dotfiles::drift::{Comparison, Deployable, Difference};
use crate::project::Machine;

/// Makes the source's files the new bases, apart from the `unsettled` ones.
pub fn record(
    machine: &Machine<'_>,
    comparison: &Comparison,
    deployed: &[&Difference],
    unsettled: &HashSet<&Path>,
    transaction: &mut Transaction<'_>,
) -> Result<()> {
    let (context, (source, tree)) = (machine.context, machine.required_tree()?);
    if !comparison.errors.is_empty()
        || source.repo().is_some_and(|repo| repo.unfinished().is_some())
    {
        return Ok(());
    }
    let old = Bases::of(context, &tree.folder)?;
    let is_uncommitted = source.repo().map(|repo| repo.uncommitted(context, &tree.folder));
    let base = |(relative, file): (&Path, &Deployable)| {
        let here = comparison.home.join(relative);
        let content = match comparison.merges.get(relative) {
            Some(merge) => merge.deployed_base()?,
            None if context.files.is_same_file(&file.path, &here) => return None,
            None => (context.files.bytes(&here).ok()?).filter(|here| {
                context.files.bytes(&file.path).ok().flatten().as_ref() == Some(here)
            })?,
        };
        let only_kept = old.get(relative).filter(|old| {
            old.uncommitted.is_some()
                && is_uncommitted.as_ref().is_some_and(|is_uncommitted| is_uncommitted(&file.path))
        });
        let uncommitted = only_kept.map(|_| {
            comparison.merges.get(relative).map_or(&content, |merge| &merge.source).clone()
        });
        let earlier = only_kept.and_then(|old| old.earlier_content(context));
        Some(NewBase { relative: relative.to_owned(), content, uncommitted, earlier })
    };
    let settled = comparison.files().filter(|(relative, _)| !unsettled.contains(relative));
    let is_gone = |relative: &&Path| {
        comparison.source_of(relative).is_none() && !unsettled.contains(relative)
    };
    let deployed = deployed.iter().map(|found| found.relative.as_path());
    let gone: Vec<_> = deployed.filter(is_gone).map(Path::to_owned).collect();
    let commit = source.repo().and_then(|repo| repo.head(context).commit);
    Ok(transaction.set_bases(&tree.folder, commit, settled.filter_map(base).collect(), &gone)?)
}
