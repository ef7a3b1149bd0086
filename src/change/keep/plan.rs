//! The changes that keep one path of the home.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::kept_file::KeptFile;
use super::next_machine::NextMachine;
use super::objection::{LeftOutReason, is_never_kept, objection};
use super::report::LeftOut;
use super::request::KeepRequest;
use super::settings::SettingsChoice;
use super::unshared;
use crate::change::apply::NewBase;
use crate::claude::Home;
use crate::claude::facts::files::SETTINGS;
use crate::dotfiles::base::Bases;
use crate::dotfiles::drift::Change;
use crate::dotfiles::drift::SecretFinder;
use crate::dotfiles::drift::{Comparison, Deployable};
use crate::dotfiles::ignored::is_ignored_in_home;
use crate::dotfiles::merge::Version;
use crate::dotfiles::merge::{Delta, Merge, Relation};
use crate::dotfiles::placement::Placement;
use crate::dotfiles::plan::DeployPlanner;
use crate::dotfiles::source::{Source, Tree};
use crate::model::bytes::digest;
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::{FileError, Problem};
use crate::system::context::Context;
use crate::system::git;

pub struct KeepPlanner<'a> {
    context: &'a Context,
    source: &'a Source,
    tree: &'a Tree,
    comparison: &'a Comparison,
    request: &'a KeepRequest,
    home: &'a Home<'a>,
    secrets: SecretFinder<'a>,
    /// Settings that the source does not have yet.
    new_settings: Option<Merge>,
    wants_settings: bool,
    placement: Placement<'a>,
    bases: Bases,
    is_uncommitted: Box<dyn Fn(&Path) -> bool + 'a>,
    files: Vec<KeptFile>,
    left_out: Vec<LeftOut>,
}

impl<'a> KeepPlanner<'a> {
    pub fn new(
        home: &'a Home<'a>,
        source: &'a Source,
        tree: &'a Tree,
        comparison: &'a Comparison,
        request: &'a KeepRequest,
    ) -> Result<Self> {
        let context = home.context;
        let placement = Placement::new(&context.files, &context.home, tree);
        let in_repo = source.repo().map(|repo| repo.uncommitted(context, &tree.folder));
        Ok(Self {
            context,
            source,
            tree,
            comparison,
            request,
            home,
            secrets: SecretFinder::new(&context.files, comparison),
            new_settings: None,
            wants_settings: false,
            placement,
            bases: Bases::of(context, &tree.folder)?,
            is_uncommitted: Box::new(move |path| in_repo.as_ref().is_some_and(|test| test(path))),
            files: Vec::new(),
            left_out: Vec::new(),
        })
    }

    pub fn add(&mut self, relative: &Path) -> Result<()> {
        let path = self.context.home.join(relative);
        let differences = self.comparison.at(relative);
        match (self.comparison.source_of(relative), self.comparison.merges.get(relative)) {
            (Some(file), Some(merge)) => self.add_edit(relative, Some(file), merge)?,
            (Some(file), None) if self.context.files.own_metadata(&path)?.is_none() => {
                self.add_deletion(relative, file)?
            }
            (Some(_), None) if differences.iter().any(|found| found.change == Change::Unlinked) => {
                let in_home = DeployPlanner::new(&self.context.files, self.comparison, self.tree)
                    .plan(&differences[0])?
                    .pop();
                self.files.push(KeptFile {
                    in_home,
                    ..KeptFile::new(relative, self.context.files.state(&path)?)
                });
            }
            (Some(_), None) => self.leave(relative, LeftOutReason::Conflict, true),
            (None, Some(merge)) => self.add_edit(relative, None, merge)?,
            // The source has deleted or renamed it.
            _ if differences.iter().any(|found| found.is_conflict) && !self.request.overwrite => {
                self.leave(relative, LeftOutReason::Conflict, true)
            }
            _ if self.comparison.generated.contains_key(relative) => {
                self.leave(relative, LeftOutReason::Generated, true)
            }
            // It is the source's own, through a link.
            _ if self.context.files.real_path(&path).starts_with(&self.tree.folder) => {}
            _ => self.add_new(relative)?,
        }
        Ok(())
    }

    /// For a file that is gone from the home and from the source's work tree alike.
    pub fn add_gone(&mut self, relative: &Path) {
        self.files.push(KeptFile::new(relative, FileState::Absent));
    }

    fn leave(&mut self, relative: &Path, reason: LeftOutReason, is_drift: bool) {
        self.left_out.push(LeftOut::new(&self.context.home.join(relative), reason, is_drift));
    }

    /// Removing the file would throw away a change of the source's that this machine never had.
    fn add_deletion(&mut self, relative: &Path, file: &Deployable) -> Result<()> {
        let removal = self.context.files.removal(&file.path)?;
        let has_changed = match self.bases.get(relative) {
            Some(base) => removal.before.bytes().is_some_and(|bytes| digest(bytes) != base.digest),
            None => (self.is_uncommitted)(&file.path),
        };
        match has_changed && !self.request.overwrite {
            true => self.leave(relative, LeftOutReason::Conflict, true),
            false => self.files.push(KeptFile {
                in_source: vec![removal],
                ..KeptFile::new(relative, FileState::Absent)
            }),
        }
        Ok(())
    }

    /// Without a `file`, the source does not have it yet. Settings wait for the proof.
    fn add_edit(
        &mut self,
        relative: &Path,
        file: Option<&Deployable>,
        merge: &Merge,
    ) -> Result<()> {
        let (here, settings) = (merge.here.bytes().unwrap_or_default(), merge.settings());
        let has_nothing = settings.map_or(matches!(merge.relation, Relation::Behind), |settings| {
            !settings.has(Delta::is_outgoing)
        });
        if has_nothing && file.is_some() {
            return Ok(());
        }
        // Settings that cannot be taken apart would bring their secrets along.
        let is_opaque = settings.is_none() && relative == Path::new(SETTINGS);
        let is_conflict = settings.is_none() && merge.is_conflict() && !self.request.overwrite;
        let objection = (objection(self.request, relative, &merge.source, here))
            .or(is_opaque.then_some(LeftOutReason::Broken))
            .or(is_conflict.then_some(LeftOutReason::Conflict));
        if let Some(reason) = objection {
            self.leave(relative, reason, file.is_some());
        } else if settings.is_some() {
            self.wants_settings = true;
        } else if let Some((whole, secret)) = self.secrets.holding_back(relative) {
            let left = LeftOut::new(&self.context.home.join(whole), LeftOutReason::Secret, false);
            self.left_out.push(LeftOut { secret: Some(secret), is_edit: file.is_some(), ..left });
        } else {
            self.add_merged(relative, merge, &|_| true)?;
        }
        Ok(())
    }

    /// Of settings, only the deltas that are `taken`.
    fn add_merged(
        &mut self,
        relative: &Path,
        merge: &Merge,
        is_taken: &dyn Fn(&Delta) -> bool,
    ) -> Result<()> {
        let (file, settings) = (self.comparison.source_of(relative), merge.settings());
        let here = merge.here.bytes().unwrap_or_default();
        let Some(kept) = merge.kept(is_taken) else {
            self.leave(relative, LeftOutReason::Broken, true);
            return Ok(());
        };
        let lags = merge.has_incoming() || settings.is_none() && kept.source != here;
        // chezmoi compares bytes, so it gets the home's own.
        let is_verbatim = kept.is_whole && !lags && (self.tree.chezmoi.is_some() || file.is_none());
        let bytes = if is_verbatim { here.to_vec() } else { kept.source };
        let content = merge.here.with_bytes(bytes.clone());
        let uncommitted = self.source.repo().map(|_| bytes.clone());
        let in_source = match file {
            Some(file) => self.updated(file, merge, bytes)?,
            None => vec![self.created(relative, &content)],
        };
        let link = merge.link.clone().filter(|_| kept.is_whole);
        let in_home = link.map(|link| FileChange {
            path: link.path,
            before: merge.here.clone(),
            after: FileState::Link(link.target),
        });
        let earlier = uncommitted.as_ref().and_then(|_| self.earlier_base(relative, file?, merge));
        let base =
            NewBase { relative: relative.to_owned(), content: kept.base, uncommitted, earlier };
        self.files.push(KeptFile {
            base: (!in_source.is_empty()).then_some(base),
            in_source,
            lags: lags && in_home.is_none(),
            in_home,
            lifted: settings.map(|it| it.lifted(Version::Here, is_taken)).unwrap_or_default(),
            ..KeptFile::new(relative, content)
        });
        Ok(())
    }

    /// A stash takes back every `keep` since the last commit, so the first one's base stands.
    fn earlier_base(&self, relative: &Path, file: &Deployable, merge: &Merge) -> Option<Vec<u8>> {
        match self.bases.get(relative) {
            Some(old) if old.uncommitted.is_some() && (self.is_uncommitted)(&file.path) => {
                old.earlier_content(self.context)
            }
            _ => merge.unedited(),
        }
    }

    fn updated(&self, file: &Deployable, merge: &Merge, bytes: Vec<u8>) -> Result<Vec<FileChange>> {
        let mut changes = self.tree.updated(
            &self.context.files,
            &file.path,
            Some(bytes),
            merge.here.is_executable() && !file.is_executable(&self.context.files),
        )?;
        // The merge was made of these bytes, so any others are somebody's newer save.
        for change in changes.iter_mut().filter(|change| change.before.bytes().is_some()) {
            change.before = change.before.with_bytes(merge.source.clone());
        }
        Ok(changes)
    }

    fn created(&self, relative: &Path, file: &FileState) -> FileChange {
        let (path, stored) =
            self.tree.stored(&self.context.files, &self.context.home, relative, file);
        FileChange::create(&path, stored)
    }

    fn add_new(&mut self, top: &Path) -> Result<()> {
        let home = &self.context.home;
        let model = self.placement.link_like_above(top, &self.tree.folder.join(top));
        let mut pending = vec![top.to_owned()];
        while let Some(relative) = pending.pop() {
            let path = home.join(&relative);
            if is_never_kept(self.context, &relative) {
                continue;
            }
            let link = model.as_ref().map(|model| {
                model.like(&self.context.files, &path, &self.tree.folder.join(&relative))
            });
            if let Some(reason) = self.obstacle(&relative) {
                self.leave(&relative, reason, false);
                continue;
            }
            let state = match self.context.files.state(&path) {
                Ok(state) => state,
                Err(FileError { problem: Problem::NotRegular | Problem::TooLarge, .. }) => {
                    self.leave(&relative, LeftOutReason::NotAFile, false);
                    continue;
                }
                Err(error) => return Err(error.into()),
            };
            match state {
                FileState::Absent => {}
                FileState::Folder { .. } if !git::is_root(&self.context.files, &path) => {
                    pending.extend(
                        self.context
                            .files
                            .list(&path)?
                            .iter()
                            .rev()
                            .map(|entry| relative.join(&entry.name)),
                    );
                }
                FileState::Folder { .. } | FileState::Link(_) => {
                    self.leave(&relative, LeftOutReason::Elsewhere, false)
                }
                here if relative == Path::new(SETTINGS) => {
                    let (bytes, local_keys) =
                        (here.bytes().unwrap_or_default(), &self.context.config.host.local_keys);
                    let mut relation = Relation::of_new_settings(bytes, b"{}\n", local_keys)
                        .with_context(|| format!("{} was not kept", path.display()))?;
                    if let Relation::Settings(settings) = &mut relation {
                        self.secrets.mark(self.home, settings);
                    }
                    let merge = Merge { here, source: Vec::new(), relation, link };
                    self.add_edit(&relative, None, &merge)?;
                    self.new_settings = Some(merge);
                }
                here => {
                    let merge =
                        Merge { here, source: Vec::new(), relation: Relation::Edited, link };
                    self.add_edit(&relative, None, &merge)?;
                }
            }
        }
        Ok(())
    }

    /// Why a new path would not reach the next machine as it is here, or is not meant to.
    fn obstacle(&self, relative: &Path) -> Option<LeftOutReason> {
        let (files, home) = (&self.context.files, &self.context.home);
        if self.tree.stow.as_ref().is_some_and(|stow| stow.would_rename(relative)) {
            return Some(LeftOutReason::Renamed);
        }
        // A rule may exempt a file inside a folder that it covers.
        let is_file = files.presence(home.join(relative)).is_surely_a_file();
        if is_file && self.tree.chezmoi.as_ref().is_some_and(|chezmoi| chezmoi.ignores(relative)) {
            return Some(LeftOutReason::IgnoredByChezmoi);
        }
        is_ignored_in_home(files, home, relative).then_some(LeftOutReason::IgnoredHere)
    }

    /// Leaves out what would harm a new machine, and then adds the settings.
    pub fn finish(mut self) -> Result<(Vec<KeptFile>, Vec<LeftOut>)> {
        self.leave_ignored()?;
        self.finish_renames();
        let (relative, new_settings) = (Path::new(SETTINGS), self.new_settings.take());
        let merge = new_settings.as_ref().or(self.comparison.merges.get(relative));
        let merge = merge.filter(|_| self.wants_settings);
        let mut choice =
            merge.and_then(Merge::settings).map(|it| SettingsChoice::new(it, self.request));
        let next_machine = NextMachine::new(self.home, self.source, self.tree, self.comparison);
        let harms = next_machine.sift(&self.files, choice.as_mut());
        for (file, harm) in std::mem::take(&mut self.files).into_iter().zip(harms) {
            match harm {
                None => self.files.push(file),
                Some(harm) => self
                    .left_out
                    .push(LeftOut::harmful(&self.context.home.join(file.relative), harm)),
            }
        }
        self.finish_renames();
        if let Some((merge, choice)) = merge.zip(choice) {
            self.left_out.extend(choice.left_out(&self.context.home.join(relative)));
            self.add_merged(relative, merge, &choice.taken())?;
            self.leave_ignored()?;
        }
        for relative in
            unshared::needed_by(self.home, self.source, self.tree, self.comparison, &self.files)
        {
            let path = self.context.home.join(&relative);
            if self.left_out.iter().all(|left| !path.starts_with(&*left.path)) {
                let is_in_source =
                    self.context.files.real_path(&path).starts_with(&self.tree.folder);
                self.left_out.push(LeftOut::unshared(&self.context.home, &relative, is_in_source));
            }
        }
        self.left_out.sort_by(|a, b| (&a.path, !a.is_edit).cmp(&(&b.path, !b.is_edit)));
        self.left_out
            .dedup_by(|a, b| a.keys.is_empty() && (&a.path, a.reason) == (&b.path, b.reason));
        Ok((self.files, self.left_out))
    }

    /// An old name goes only where the new one comes.
    fn finish_renames(&mut self) {
        let kept: HashSet<_> = self.files.iter().map(|file| file.relative.clone()).collect();
        self.files.retain(|file| {
            let new = self
                .comparison
                .at(&file.relative)
                .first()
                .and_then(|found| found.renamed_to.as_ref());
            new.is_none_or(|new| kept.contains(new))
        });
    }

    /// A new file that git ignores would never reach another machine.
    fn leave_ignored(&mut self) -> Result<()> {
        let Some(repo) = self.source.repo() else { return Ok(()) };
        let new_path = |file: &KeptFile| -> Option<PathBuf> {
            let [change] = &file.in_source[..] else { return None };
            Some(
                change
                    .path
                    .strip_prefix(&repo.root)
                    .ok()
                    .filter(|_| change.before == FileState::Absent)?
                    .to_owned(),
            )
        };
        let new: Vec<_> = self.files.iter().filter_map(new_path).collect();
        if new.is_empty() {
            return Ok(());
        }
        let ignored =
            repo.ignored(self.context, &new.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
        let is_ignored =
            |file: &mut KeptFile| new_path(file).is_some_and(|path| ignored.contains(&path));
        let left: Vec<_> =
            self.files.extract_if(.., is_ignored).filter_map(|file| file.base).collect();
        left.iter().for_each(|base| self.leave(&base.relative, LeftOutReason::Ignored, false));
        Ok(())
    }
}
