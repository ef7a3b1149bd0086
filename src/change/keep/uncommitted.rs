//! What `bob sync` may commit of files that are changed in the source's work tree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::objection::LeftOutReason;
use super::plan::KeepPlanner;
use super::report::LeftOut;
use super::request::KeepRequest;
use crate::claude::Home;
use crate::claude::facts::files::SETTINGS;
use crate::claude::secrecy::new_credential;
use crate::diagnostic::Location;
use crate::dotfiles::drift::Comparison;
use crate::dotfiles::drift::linked::LinkedFile;
use crate::dotfiles::merge::SettingsMerge;
use crate::dotfiles::source::{Source, Tree};
use crate::model::change::{FileChange, FileState};
use crate::system::context::Context;

/// Below the source's root, and only ever in an overlay.
const COMMITTED: &str = ".bob-committed";

pub struct Uncommitted {
    /// From the top of the repository.
    pub path: PathBuf,
    /// Its path in the home.
    pub relative: PathBuf,
    pub committed: FileState,
    pub wanted: FileState,
    /// The home's file is this very file, so `keep` has never looked at its edits.
    pub is_linked: bool,
}

/// Leaves of each file what `keep` would have written, and takes out those of which that is nothing.
pub fn vet(
    context: &Context,
    source: &Source,
    tree: &Tree,
    request: &KeepRequest,
    files: &mut Vec<Uncommitted>,
) -> Result<Vec<LeftOut>> {
    let (kept, mut left_out) = of_linked(context, source, tree, request, files)?;
    files.retain_mut(|file| {
        if file.is_linked {
            let kept = kept.get(&file.relative).unwrap_or(&file.committed);
            // Otherwise another order of the same rules would stay as a change for ever.
            if file.relative != Path::new(SETTINGS) || !means_the_same(kept, &file.wanted) {
                file.wanted = kept.clone();
            }
        } else if let Some(line) = new_credential(
            &file.relative,
            file.committed.bytes().unwrap_or_default(),
            file.wanted.bytes().unwrap_or_default(),
        ) {
            // It was edited in the source after `keep` wrote it.
            let path = source.root.join(&file.path);
            let secret = Some(Location { line: Some(line), ..Location::of_file(&path) });
            left_out.push(LeftOut { secret, ..LeftOut::new(&path, LeftOutReason::Secret, true) });
            return false;
        }
        !file.wanted.is_same_to_git(&file.committed)
    });
    Ok(left_out)
}

/// A repeated key hides a value, which nothing has looked at.
fn means_the_same(kept: &FileState, whole: &FileState) -> bool {
    let edit = kept
        .bytes()
        .zip(whole.bytes())
        .and_then(|(kept, whole)| SettingsMerge::of_edit(kept, whole, &[]));
    edit.is_some_and(|it| it.deltas.is_empty() && it.here.repeats().is_empty())
}

fn of_linked(
    context: &Context,
    source: &Source,
    tree: &Tree,
    request: &KeepRequest,
    files: &[Uncommitted],
) -> Result<(HashMap<PathBuf, FileState>, Vec<LeftOut>)> {
    let linked: Vec<_> = files.iter().filter(|file| file.is_linked).collect();
    if linked.is_empty() {
        return Ok(Default::default());
    }
    let place = |relative: &Path| source.root.join(COMMITTED).join(relative);
    let committed: Vec<_> = linked
        .iter()
        .map(|file| FileChange::create(&place(&file.relative), file.committed.clone()))
        .collect();
    let context = context.after(&committed);
    let home = Home::new(&context);
    let as_copy = |file: &&Uncommitted| LinkedFile {
        relative: file.relative.clone(),
        committed: file.committed.bytes().map(|_| place(&file.relative)),
        here: file.wanted.clone(),
    };
    let comparison = Comparison::of_linked(&home, linked.iter().map(as_copy).collect());

    let mut planner = KeepPlanner::new(&home, source, tree, &comparison, request)?;
    for file in &linked {
        match file.wanted {
            FileState::Absent => planner.add_gone(&file.relative),
            _ => planner.add(&file.relative)?,
        }
    }
    let (kept, left_out) = planner.finish()?;
    Ok((kept.into_iter().map(|file| (file.relative, file.content)).collect(), left_out))
}
