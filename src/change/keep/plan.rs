//! The changes that keep one path of the home.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::objection::is_ignored_in_home;
use super::objection::{LeftOutReason, objection};
use super::{KeepRequest, LeftOut};
use crate::change::apply::NewBase;
use crate::claude::facts::files::SETTINGS;
use crate::claude::facts::files::SYNCED_SKILLS;
use crate::claude::inventory;
use crate::dotfiles::base::Bases;
use crate::dotfiles::drift::{Comparison, Deployable};
use crate::dotfiles::merge::{Ancestry, Delta, Merge, Relation, SettingsMerge};
use crate::dotfiles::placement::Placement;
use crate::dotfiles::source::{Source, Tree};
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::{FileError, Problem};
use crate::model::path::UNFINISHED_PREFIX;
use crate::model::text::digest;
use crate::syntax::json::JsonFile;
use crate::system::context::Context;
use crate::system::git;

#[derive(Default)]
pub struct KeptFile {
    pub in_source: Vec<FileChange>,
    /// The link that takes the file's place.
    pub in_home: Option<FileChange>,
    pub base: Option<NewBase>,
    /// The source has changes to it that the home lacks.
    pub lags: bool,
}

pub struct KeepPlanner<'a> {
    context: &'a Context,
    source: &'a Source,
    tree: &'a Tree,
    comparison: &'a Comparison,
    request: &'a KeepRequest,
    /// Those that the home's settings run, by their path in it.
    scripts: &'a BTreeSet<PathBuf>,
    placement: Placement<'a>,
    bases: Bases,
    is_uncommitted: Box<dyn Fn(&Path) -> bool + 'a>,
    files: Vec<KeptFile>,
    left_out: Vec<LeftOut>,
}

impl<'a> KeepPlanner<'a> {
    pub fn new(
        context: &'a Context,
        source: &'a Source,
        tree: &'a Tree,
        comparison: &'a Comparison,
        request: &'a KeepRequest,
        scripts: &'a BTreeSet<PathBuf>,
    ) -> Result<Self> {
        let placement = Placement::new(&context.files, &context.home, tree);
        let in_repo = source.repo().map(|repo| repo.uncommitted(context, &tree.folder));
        Ok(Self {
            context,
            source,
            tree,
            comparison,
            request,
            scripts,
            placement,
            bases: Bases::of(context, &tree.folder)?,
            is_uncommitted: Box::new(move |path| in_repo.as_ref().is_some_and(|test| test(path))),
            files: Vec::new(),
            left_out: Vec::new(),
        })
    }

    /// The settings come last, since they depend on which scripts are kept.
    pub fn add(&mut self, relative: &Path) -> Result<()> {
        if relative == Path::new(SETTINGS) {
            self.leave_ignored()?;
        }
        let path = self.context.home.join(relative);
        match (self.comparison.source_of(relative), self.comparison.merges.get(relative)) {
            (Some(file), Some(merge)) => self.add_edit(relative, Some(file), merge)?,
            (Some(file), None) if self.context.files.own_metadata(&path)?.is_none() => {
                self.add_deletion(relative, file)?
            }
            (Some(_), None) => self.leave(relative, LeftOutReason::Conflict, true),
            _ if self.comparison.generated.contains_key(relative) => {
                self.leave(relative, LeftOutReason::Generated, true)
            }
            // It is the source's own, through a link.
            _ if self.context.files.real_path(&path).starts_with(&self.tree.folder) => {}
            _ => self.add_new(relative)?,
        }
        Ok(())
    }

    fn leave(&mut self, relative: &Path, reason: LeftOutReason, is_drift: bool) {
        self.left_out.push(LeftOut {
            path: self.context.home.join(relative).into(),
            keys: Vec::new(),
            reason,
            is_drift,
        });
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
            false => self.files.push(KeptFile { in_source: vec![removal], ..KeptFile::default() }),
        }
        Ok(())
    }

    /// Lists the settings that stay out of the source, and returns the test for them.
    fn withhold(
        &mut self,
        relative: &Path,
        settings: &SettingsMerge,
    ) -> impl Fn(&Delta) -> bool + use<> {
        let (with_env, home) = (self.request.with_env, &self.context.home);
        // A hook that reaches another machine without its script can block every call there.
        let lacking = self.left_out.iter().filter(|left| left.reason != LeftOutReason::Generated);
        let lacking: Vec<_> =
            lacking.filter_map(|left| left.path.strip_prefix(home).ok()).collect();
        let is_lacking = |script: &&PathBuf| {
            self.comparison.source_of(script).is_none()
                && lacking.iter().any(|path| script.starts_with(path))
        };
        let scripts: Vec<_> = self
            .scripts
            .iter()
            .filter(is_lacking)
            .map(|script| format!("/{}", script.display()))
            .collect();
        let reason_for = move |delta: &Delta| match delta.is_secret() && !with_env {
            true => Some(LeftOutReason::Secret),
            false => scripts
                .iter()
                .any(|script| delta.names(script))
                .then_some(LeftOutReason::NeedsScript),
        };
        for reason in [LeftOutReason::Secret, LeftOutReason::NeedsScript] {
            let is_withheld = settings.withheld(|delta| reason_for(delta) == Some(reason));
            let keys = settings.keys(|delta| delta.is_outgoing() && is_withheld(delta));
            let is_drift = settings.has(|delta| {
                (delta.is_edit() || reason == LeftOutReason::NeedsScript) && is_withheld(delta)
            });
            let path = home.join(relative).into();
            self.left_out.extend((!keys.is_empty()).then_some(LeftOut {
                path,
                keys,
                reason,
                is_drift,
            }));
        }
        move |delta| reason_for(delta).is_some()
    }

    /// Without a `file`, the source does not have it yet.
    fn add_edit(
        &mut self,
        relative: &Path,
        file: Option<&Deployable>,
        merge: &Merge,
    ) -> Result<()> {
        let overwrite = self.request.overwrite;
        let (here, settings) = (merge.here.bytes().unwrap_or_default(), merge.settings());
        let has_nothing = settings.map_or(matches!(merge.relation, Relation::Behind), |settings| {
            !settings.has(Delta::is_outgoing)
        });
        if has_nothing && file.is_some() {
            return Ok(());
        }
        // Settings that cannot be taken apart would bring their secrets along.
        let is_opaque = settings.is_none() && relative == Path::new(SETTINGS);
        let objection = objection(self.request, relative, &merge.source, here)
            .or(is_opaque.then_some(LeftOutReason::Broken));
        if let Some(reason) =
            objection.or((merge.is_conflict() && !overwrite).then_some(LeftOutReason::Conflict))
        {
            self.leave(relative, reason, file.is_some());
            return Ok(());
        }
        let must_stay = settings.map(|settings| self.withhold(relative, settings));
        let must_stay =
            |delta: &Delta| must_stay.as_ref().is_some_and(|must_stay| must_stay(delta));
        let Some(kept) = merge.kept(overwrite, &must_stay) else {
            self.leave(relative, LeftOutReason::Broken, true);
            return Ok(());
        };
        let lags = merge.has_incoming() || settings.is_none() && kept.source != here;
        // chezmoi compares bytes, so it gets the home's own.
        let is_verbatim = kept.is_whole && !lags && (self.tree.chezmoi.is_some() || file.is_none());
        let bytes = if is_verbatim { here.to_vec() } else { kept.source };
        let uncommitted = self.source.repo().map(|_| bytes.clone());
        let in_source = match file {
            Some(file) => self.updated(file, merge, bytes)?,
            None => vec![self.created(relative, &merge.here.with_bytes(bytes))],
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
        // Stow refuses a plain file where it has one, so what is kept becomes a link like its neighbours.
        let mut above = top.ancestors().filter(|part| !part.as_os_str().is_empty());
        let model = above.find_map(|part| {
            let link = self.placement.link_at(part, &self.tree.folder.join(part))?;
            (part == top || link.target.is_relative()).then_some(link)
        });
        let mut pending = vec![top.to_owned()];
        while let Some(relative) = pending.pop() {
            let (path, name) = (home.join(&relative), relative.file_name().unwrap_or_default());
            let is_litter = inventory::is_installed(name)
                || name == ".DS_Store"
                || name.to_string_lossy().starts_with(UNFINISHED_PREFIX);
            if is_litter
                || relative == Path::new(SYNCED_SKILLS)
                || self.context.config.host.exclude.cover(&relative)
            {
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
                here => {
                    let relation = self
                        .relation_to_nothing(&relative, &here)
                        .with_context(|| format!("{} was not kept", path.display()))?;
                    self.add_edit(
                        &relative,
                        None,
                        &Merge { here, source: Vec::new(), relation, link },
                    )?;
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

    fn relation_to_nothing(&self, relative: &Path, here: &FileState) -> Result<Relation> {
        if relative != Path::new(SETTINGS) {
            return Ok(Relation::Edited);
        }
        let [ours, nothing] = [here.bytes().unwrap_or_default(), b"{}\n"]
            .map(|bytes| JsonFile::from_bytes(relative, bytes.into()));
        let mut settings =
            SettingsMerge::new(ours?, nothing?, &self.context.config.host.local_keys);
        settings.trace(&Ancestry::without_history(None));
        Ok(Relation::Settings(Box::new(settings)))
    }

    pub fn finish(mut self) -> Result<(Vec<KeptFile>, Vec<LeftOut>)> {
        self.leave_ignored()?;
        self.left_out.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((self.files, self.left_out))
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
