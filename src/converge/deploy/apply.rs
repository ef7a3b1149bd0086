//! Carries out one difference at a time.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::Value;

use super::placement::Placement;
use super::{Action, Applied};
use crate::dotfiles::drift::{Change, Comparison, Deployable, Difference, Seen};
use crate::dotfiles::source::Tree;
use crate::model::path::folder_of;
use crate::system::context::Context;
use crate::system::json::JsonFile;
use crate::system::read;
use crate::system::write::{self, Mode};

pub struct Deployer<'a> {
    context: &'a Context,
    comparison: &'a Comparison,
    placement: Placement<'a>,
    dry_run: bool,
    /// Links made so far. One can provide many files.
    linked: HashSet<PathBuf>,
    removed: Vec<PathBuf>,
    saved_in: Option<PathBuf>,
}

impl<'a> Deployer<'a> {
    pub fn new(
        context: &'a Context,
        tree: &'a Tree,
        comparison: &'a Comparison,
        dry_run: bool,
    ) -> Self {
        let placement = Placement::new(&context.home, tree);
        Self {
            context,
            comparison,
            placement,
            dry_run,
            linked: HashSet::new(),
            removed: Vec::new(),
            saved_in: None,
        }
    }

    /// Clears what a killed deploy left. A leftover that stays does no harm.
    pub fn sweep(&mut self) {
        for leftover in self.comparison.leftovers.iter().filter(|_| !self.dry_run) {
            let _ = write::remove(leftover).or_else(|_| write::remove_empty_folder(leftover));
            self.removed.push(leftover.clone());
        }
    }

    /// `None` where an earlier link has already provided the file.
    pub fn apply(&mut self, difference: &Difference) -> Result<Option<Applied>> {
        let Difference { relative, change, keys, .. } = difference;
        let path = self.context.home.join(relative);
        let (path, action) = match (change, self.comparison.source_of(relative)) {
            (Change::Orphan, _) | (_, None) => (path.clone(), self.remove(difference, &path)?),
            (Change::Missing, _) if path.ancestors().any(|part| self.linked.contains(part)) => {
                return Ok(None);
            }
            (Change::Missing, Some(source)) => self.install(relative, source)?,
            (Change::Mode, _) => (
                path.clone(),
                self.unless_dry(Action::Chmod, || Ok(write::make_executable(&path)?))?,
            ),
            (_, Some(source)) => (path.clone(), self.update(difference, &path, source)?),
        };
        Ok(Some(Applied { path: path.into(), was: *change, action, keys: keys.clone() }))
    }

    /// Removes the folders that were emptied, and returns where things were saved.
    pub fn finish(self) -> Option<PathBuf> {
        for path in &self.removed {
            let mut folders =
                path.ancestors().skip(1).take_while(|folder| *folder != self.context.home);
            // It fails at the first folder that still holds something, which is where to stop.
            let _ = folders.try_for_each(write::remove_empty_folder);
        }
        self.saved_in
    }

    fn unless_dry(&self, action: Action, write: impl FnOnce() -> Result<()>) -> Result<Action> {
        if self.dry_run { Ok(action) } else { write().map(|()| action) }
    }

    fn remove(&mut self, difference: &Difference, path: &Path) -> Result<Action> {
        if !self.dry_run {
            self.save(difference, path, path.read_link().ok())?;
            write::remove(path)?;
            self.removed.push(path.to_owned());
        }
        Ok(Action::Remove)
    }

    fn install(&mut self, relative: &Path, source: &Deployable) -> Result<(PathBuf, Action)> {
        let path = self.context.home.join(relative);
        // It may lead to a disk that is not mounted.
        if let Some(dead) = path.ancestors().find(|part| read::is_dead_link(part)) {
            bail!("{} is a dead link; mend or remove it, then deploy again", dead.display());
        }
        if !self.dry_run && path.is_dir() {
            remove_empty_folders(&path)?;
        }
        // A submodule or a linked folder is listed as one entry, which cannot be copied file by file.
        let whole_folder = || source.path.is_dir().then(|| (path.clone(), source.path.clone()));
        if let Some((link, target)) = self.placement.link_for(relative).or_else(whole_folder) {
            let action = self.unless_dry(Action::Link, || Ok(write::link(&link, &target)?))?;
            self.linked.insert(link.clone());
            return Ok((link, action));
        }
        let action = self.unless_dry(Action::Copy, || {
            Ok(write::create(&path, open(&source.path)?, Mode::Exactly(source.mode()))?)
        })?;
        Ok((path, action))
    }

    fn update(
        &mut self,
        difference: &Difference,
        path: &Path,
        source: &Deployable,
    ) -> Result<Action> {
        ensure!(
            path.is_file(),
            "{} cannot be deployed: move what is in its way aside",
            path.display()
        );
        if self.dry_run {
            return Ok(Action::Update);
        }
        let own_mode = write::mode_of(path).unwrap_or(source.mode());
        let mode = Mode::Exactly(if source.is_executable() {
            write::with_execute(own_mode)
        } else {
            own_mode
        });
        let merged = (!difference.keys.is_empty())
            .then(|| merge_settings(path, &source.path, &difference.keys))
            .transpose()?;
        self.save(difference, path, None)?;
        // The real path, so that a link stays one.
        match merged.flatten() {
            Some(text) => write::replace(&read::real_path(path), text.as_bytes(), mode)?,
            None => write::replace(&read::real_path(path), open(&source.path)?, mode)?,
        }
        Ok(Action::Update)
    }

    /// Keeps a copy of `path`, or of the link to `link_target`, and checks that it is still what was judged.
    fn save(
        &mut self,
        difference: &Difference,
        path: &Path,
        link_target: Option<PathBuf>,
    ) -> Result<()> {
        let copy = self.folder_for_copies()?.join(&difference.relative);
        match link_target {
            Some(target) => write::link(&copy, &target)?,
            None => write::create(
                &copy,
                open(path)?,
                write::mode_of(path).map_or(Mode::Ordinary, Mode::Exactly),
            )?,
        }
        let now = read::metadata(path)?.map(|found| Seen::from(&found));
        ensure!(
            difference.seen.is_none() || now == difference.seen,
            "{} was written meanwhile, and was left alone; deploy again",
            path.display()
        );
        Ok(())
    }

    /// A new folder for each deploy, which only this user can read: settings can hold secrets.
    fn folder_for_copies(&mut self) -> Result<&Path> {
        let folder = match self.saved_in.take() {
            Some(folder) => folder,
            None => {
                let stem = self.context.now.0.format("replaced/%Y%m%dT%H%M%SZ");
                let numbered =
                    (1..).map(|number| self.context.state_dir.join(format!("{stem}-{number}")));
                let folder = numbered
                    .into_iter()
                    .find(|folder| !read::is_present(folder))
                    .unwrap_or_default();
                write::create_private_folders(&folder)?;
                folder
            }
        };
        Ok(self.saved_in.insert(folder))
    }
}

fn open(path: &Path) -> Result<File> {
    let found = read::metadata(path)?.with_context(|| format!("{} has gone", path.display()))?;
    Ok(read::open(path, &found)?)
}

/// The home's settings with `keys` as the source has them. `None` where that is the source's file itself.
fn merge_settings(path: &Path, source: &Path, keys: &[String]) -> Result<Option<String>> {
    let read = |path: &Path| match JsonFile::read_object(path)?.map(|file| file.value().clone()) {
        Some(Value::Object(settings)) => Ok(settings),
        _ => bail!("{} has gone", path.display()),
    };
    let (mut ours, theirs) = (read(path)?, read(source)?);
    for key in keys {
        match theirs.get(key) {
            Some(value) => ours.insert(key.clone(), value.clone()),
            None => ours.shift_remove(key),
        };
    }
    Ok((ours != theirs).then(|| format!("{:#}\n", Value::Object(ours))))
}

/// Clears the folder that has a file's place, once its orphans have gone.
fn remove_empty_folders(folder: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(folder).contents_first(true) {
        let entry = entry?;
        write::remove_empty_folder(entry.path())
            .with_context(|| format!("{} is in the way", folder_of(entry.path()).display()))?;
    }
    Ok(())
}
