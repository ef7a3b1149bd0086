//! The changes that keep one path of the home.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::{KeepRequest, LeftOut};
use crate::claude::secrecy::is_credential_file;
use crate::claude::settings::{SETTINGS, fatal_flaw};
use crate::claude::{SYNCED_SKILLS, inventory};
use crate::dotfiles::drift::{Comparison, Deployable, has_conflict_markers};
use crate::dotfiles::merge::{Ancestry, ChangedIn, Delta, Merge, Relation, SettingsMerge};
use crate::dotfiles::placement::Placement;
use crate::dotfiles::source::{Source, Tree};
use crate::fix::apply::NewBase;
use crate::model::path::UNFINISHED_PREFIX;
use crate::model::text::{digest, has_credential};
use crate::system::change::{FileChange, FileState};
use crate::system::context::Context;
use crate::system::json::JsonFile;
use crate::system::{git, read};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum LeftOutReason {
    #[strum(to_string = "both sides changed it")]
    Conflict,
    #[strum(to_string = "it may hold a secret; --with-env takes it all the same")]
    Secret,
    #[strum(to_string = "files of this name hold credentials")]
    Credentials,
    #[strum(to_string = "it is empty, and the source's file is not")]
    Emptied,
    #[strum(to_string = "it would not load; bob doctor says why")]
    Broken,
    #[strum(to_string = "it has conflict markers")]
    ConflictMarkers,
    #[strum(to_string = "it is a symlink to somewhere else, or a repository of its own")]
    Elsewhere,
    #[strum(to_string = "it comes from a template or a script, which you have to edit")]
    Generated,
    #[strum(to_string = "git ignores it in the source")]
    Ignored,
}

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
    placement: Placement<'a>,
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
    ) -> Self {
        let placement = Placement::new(&context.home, tree);
        Self {
            context,
            source,
            tree,
            comparison,
            request,
            placement,
            files: Vec::new(),
            left_out: Vec::new(),
        }
    }

    pub fn add(&mut self, relative: &Path) -> Result<()> {
        let path = self.context.home.join(relative);
        match (self.comparison.source_of(relative), self.comparison.merges.get(relative)) {
            (Some(file), Some(merge)) => self.add_edit(relative, Some(file), merge)?,
            (Some(file), None) if !read::is_present(&path) => {
                self.files.push(KeptFile {
                    in_source: vec![FileChange::remove(&file.path)?],
                    ..KeptFile::default()
                });
            }
            (Some(_), None) => self.leave(relative, LeftOutReason::Conflict, true),
            _ if self.comparison.generated.contains_key(relative) => {
                self.leave(relative, LeftOutReason::Generated, true)
            }
            // It is the source's own, through a link.
            _ if read::real_path(&path).starts_with(&self.tree.folder) => {}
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

    /// Why the home's `bytes` must not replace the source's `old` ones.
    fn objection(&self, relative: &Path, old: &[u8], bytes: &[u8]) -> Option<LeftOutReason> {
        let is_new = |has: &dyn Fn(&[u8]) -> bool| has(bytes) && !has(old);
        let is_broken = |bytes: &[u8]| {
            !JsonFile::from_bytes(relative, bytes.into())
                .is_ok_and(|file| fatal_flaw(file.root()).is_none())
        };
        let is_settings = relative == Path::new(SETTINGS);
        let objections = [
            (LeftOutReason::Credentials, old.is_empty() && is_credential_file(relative)),
            (
                LeftOutReason::Emptied,
                !self.request.overwrite && is_new(&|bytes| bytes.trim_ascii().is_empty()),
            ),
            (
                LeftOutReason::ConflictMarkers,
                is_new(&|bytes| has_conflict_markers(relative, bytes)),
            ),
            (LeftOutReason::Broken, is_settings && is_new(&is_broken)),
            (
                LeftOutReason::Secret,
                !is_settings
                    && !self.request.with_env
                    && is_new(&|bytes| has_credential(&String::from_utf8_lossy(bytes))),
            ),
        ];
        objections.into_iter().find(|(_, applies)| *applies).map(|(reason, _)| reason)
    }

    /// Without a `file`, the source does not have it yet.
    fn add_edit(
        &mut self,
        relative: &Path,
        file: Option<&Deployable>,
        merge: &Merge,
    ) -> Result<()> {
        let KeepRequest { overwrite, with_env, .. } = *self.request;
        let (here, settings) = (merge.here.bytes().unwrap_or_default(), merge.settings());
        let is_outgoing =
            |delta: &Delta| !matches!(delta.origin, ChangedIn::Source | ChangedIn::Local);
        let has_nothing = settings.map_or(matches!(merge.relation, Relation::Behind), |settings| {
            !settings.has(is_outgoing)
        });
        if has_nothing && file.is_some() {
            return Ok(());
        }
        // Settings that cannot be taken apart would bring their secrets along.
        let is_opaque = settings.is_none() && relative == Path::new(SETTINGS);
        let objection = self
            .objection(relative, &merge.source, here)
            .or(is_opaque.then_some(LeftOutReason::Broken));
        if let Some(reason) =
            objection.or((merge.is_conflict() && !overwrite).then_some(LeftOutReason::Conflict))
        {
            self.leave(relative, reason, file.is_some());
            return Ok(());
        }
        let Some(kept) = merge.kept(overwrite, with_env) else {
            return {
                self.leave(relative, LeftOutReason::Broken, true);
                Ok(())
            };
        };
        if let Some(settings) = settings.filter(|_| !with_env) {
            let is_withheld = settings.withheld();
            let keys = settings.keys(|delta| is_outgoing(delta) && is_withheld(delta));
            let is_drift = settings.has(|delta| delta.is_edit() && is_withheld(delta));
            let path = self.context.home.join(relative).into();
            self.left_out.extend((!keys.is_empty()).then_some(LeftOut {
                path,
                keys,
                reason: LeftOutReason::Secret,
                is_drift,
            }));
        }
        let lags = merge.has_incoming();
        // chezmoi compares bytes, so it gets the home's own.
        let is_verbatim = kept.is_whole && !lags && (self.tree.chezmoi.is_some() || file.is_none());
        let bytes = if is_verbatim { here.to_vec() } else { kept.source };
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
        let kept_over = Some(file.map(|_| digest(&merge.source)).unwrap_or_default())
            .filter(|_| !in_source.is_empty());
        let base = NewBase { relative: relative.to_owned(), content: kept.base, kept_over };
        self.files.push(KeptFile {
            in_source,
            lags: lags && in_home.is_none(),
            in_home,
            base: Some(base),
        });
        Ok(())
    }

    fn updated(&self, file: &Deployable, merge: &Merge, bytes: Vec<u8>) -> Result<Vec<FileChange>> {
        let mut changes = self.tree.updated(
            &file.path,
            Some(bytes),
            merge.here.is_executable() && !file.is_executable(),
        )?;
        // The merge was made of these bytes, so any others are somebody's newer save.
        for change in changes.iter_mut().filter(|change| change.before.bytes().is_some()) {
            change.before = change.before.with_bytes(merge.source.clone());
        }
        Ok(changes)
    }

    fn created(&self, relative: &Path, file: &FileState) -> FileChange {
        let (path, stored) = self.tree.stored(&self.context.home, relative, file);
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
            let link =
                model.as_ref().map(|model| model.like(&path, &self.tree.folder.join(&relative)));
            match FileState::read(&path)? {
                FileState::Absent => {}
                FileState::Folder { .. } if !git::is_root(&path) => {
                    pending.extend(
                        read::entries(&path)?
                            .iter()
                            .rev()
                            .map(|entry| relative.join(entry.file_name())),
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

    fn relation_to_nothing(&self, relative: &Path, here: &FileState) -> Result<Relation> {
        if relative != Path::new(SETTINGS) {
            return Ok(Relation::Edited);
        }
        let [ours, nothing] = [here.bytes().unwrap_or_default(), b"{}\n"]
            .map(|bytes| JsonFile::from_bytes(relative, bytes.into()));
        let mut settings =
            SettingsMerge::new(ours?, nothing?, &self.context.config.host.local_keys);
        settings.trace(&Ancestry { known: None, versions: Vec::new(), is_whole: true });
        Ok(Relation::Settings(Box::new(settings)))
    }

    /// A new file that git ignores would never reach another machine.
    pub fn finish(mut self) -> Result<(Vec<KeptFile>, Vec<LeftOut>)> {
        let Some(repo) = self.source.repo().filter(|_| !self.files.is_empty()) else {
            return Ok((self.files, self.left_out));
        };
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
        let ignored =
            repo.ignored(self.context, &new.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
        let is_ignored =
            |file: &mut KeptFile| new_path(file).is_some_and(|path| ignored.contains(&path));
        let left: Vec<_> =
            self.files.extract_if(.., is_ignored).filter_map(|file| file.base).collect();
        left.iter().for_each(|base| self.leave(&base.relative, LeftOutReason::Ignored, false));
        Ok((self.files, self.left_out))
    }
}
