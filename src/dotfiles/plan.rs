//! The changes that deploy one file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use crate::dotfiles::chezmoi;
use crate::dotfiles::drift::{Change, Comparison, Deployable, Difference};
use crate::dotfiles::merge::Delta;
use crate::dotfiles::placement::{Link, Placement};
use crate::dotfiles::source::Tree;
use crate::model::change::{FileChange, FileState};
use crate::system::files::FileKind;
use crate::system::files::Files;

pub struct DeployPlanner<'a> {
    files: &'a Files,
    comparison: &'a Comparison,
    tree: &'a Tree,
    placement: Placement<'a>,
    /// Links planned so far. One can provide many files.
    links: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
}

impl<'a> DeployPlanner<'a> {
    pub fn new(files: &'a Files, comparison: &'a Comparison, tree: &'a Tree) -> Self {
        let placement = Placement::new(files, &comparison.home, tree);
        Self { files, comparison, tree, placement, links: HashSet::new(), folders: HashSet::new() }
    }

    pub fn plan(&mut self, difference: &Difference) -> Result<Vec<FileChange>> {
        let (relative, path) =
            (&difference.relative, self.comparison.home.join(&difference.relative));
        let Some(source) = self.comparison.source_of(relative) else {
            let before = difference.seen.clone().map_or_else(|| self.files.state(&path), Ok)?;
            return Ok(vec![FileChange { path, before, after: FileState::Absent }]);
        };
        let change = match difference.change {
            Change::Missing if path.ancestors().any(|part| self.links.contains(part)) => {
                return Ok(Vec::new());
            }
            Change::Missing if !self.comparison.merges.contains_key(relative) => {
                return self.install(relative, source);
            }
            Change::Edited if difference.renamed_to.is_some() => {
                return self.install(relative, source);
            }
            Change::Mode => self
                .files
                .change(&self.files.real_path(&path), |file| file.clone().made_executable())?,
            Change::Unlinked => {
                let link = self
                    .placement
                    .link_like_above(relative, &source.path)
                    .context("its neighbours are no longer symlinks")?;
                let seen = self.comparison.merges.get(relative).map(|merge| merge.here.clone());
                let before = seen.map_or_else(|| same_as_source(self.files, &path, source), Ok)?;
                FileChange { path, before, after: FileState::Link(link.target) }
            }
            _ => self.update(relative, &|delta| delta.harm.is_some())?,
        };
        Ok(Vec::from_iter(Some(change).filter(|change| !change.is_idle())))
    }

    fn install(&mut self, relative: &Path, source: &Deployable) -> Result<Vec<FileChange>> {
        let path = self.comparison.home.join(relative);
        // It may lead to a disk that is not mounted.
        if let Some(dead) = path.ancestors().find(|part| self.files.is_dead_link(part)) {
            bail!("{} is a dead link; mend or remove it, then deploy again", dead.display());
        }
        // A folder in a file's place holds only folders by now: its orphans have gone.
        let folders =
            self.files.tree(&path)?.into_iter().rev().filter(|(_, kind)| *kind == FileKind::Folder);
        let folders = folders.map(|(folder, _)| self.files.removal(&folder));
        let mut changes = folders.collect::<Result<Vec<_>, _>>()?;
        // A submodule or a linked folder is listed as one entry, which cannot be copied file by file.
        let is_folder = self.files.metadata(&source.path)?.is_some_and(|found| found.is_dir());
        let whole_folder =
            is_folder.then(|| Link { path: path.clone(), target: source.path.clone() });
        if let Some(Link { path, target }) =
            self.placement.link_for(relative, &source.path).or(whole_folder)
        {
            changes.push(FileChange::create(&path, FileState::Link(target)));
            self.links.insert(path);
            return Ok(changes);
        }
        let above: Vec<_> = path
            .ancestors()
            .zip(source.path.ancestors())
            .skip(1)
            .take(relative.iter().count())
            .collect();
        for (folder, in_source) in above.into_iter().rev().filter(|_| self.tree.chezmoi.is_some()) {
            if !self.files.is_present(folder) && self.folders.insert(folder.to_owned()) {
                changes.push(FileChange::create(
                    folder,
                    FileState::Folder { private: chezmoi::is_private_folder(in_source) },
                ));
            }
        }
        let bytes = self
            .files
            .bytes(&source.path)?
            .with_context(|| format!("{} has gone", source.path.display()))?;
        changes.push(FileChange::create(
            &path,
            FileState::File { bytes, mode: source.mode(self.files) },
        ));
        Ok(changes)
    }

    /// The settings that are `left` stay as they are.
    pub fn update(&self, relative: &Path, left: &dyn Fn(&Delta) -> bool) -> Result<FileChange> {
        let path = self.comparison.home.join(relative);
        let (merge, source) = (self.comparison.merges.get(relative))
            .zip(self.comparison.source_of(relative))
            .with_context(|| {
                format!("{} cannot be deployed: move what is in its way aside", path.display())
            })?;
        let (bytes, is_in_step) = (merge.deployed(left)).with_context(|| {
            format!(
                "{} would not load with the source's changes, so it was left alone",
                path.display()
            )
        })?;
        // chezmoi compares bytes, so it gets its own.
        let bytes =
            if is_in_step && self.tree.chezmoi.is_some() { merge.source.clone() } else { bytes };
        let after = match &merge.link {
            Some(link) if is_in_step && link.target.is_relative() => {
                FileState::Link(link.target.clone())
            }
            _ if source.is_executable(self.files) && !merge.here.is_executable() => {
                merge.here.with_bytes(bytes).made_executable()
            }
            _ => merge.here.with_bytes(bytes),
        };
        // The real path, so that a link stays one.
        Ok(FileChange { path: self.files.real_path(&path), before: merge.here.clone(), after })
    }
}

/// The home's file as it was judged: with the source's bytes.
fn same_as_source(files: &Files, path: &Path, source: &Deployable) -> Result<FileState> {
    Ok(files.state(path)?.with_bytes(files.bytes(&source.path)?.unwrap_or_default()))
}
