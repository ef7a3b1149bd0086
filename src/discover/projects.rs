//! Projects: the one at a folder, and all of this machine's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Site;
use super::manifests::{Broken, Manifest};
use crate::model::path::name_of;
use crate::system::context::Context;
use crate::system::git::{self, Repo, Unreadable};
use crate::system::json;
use crate::system::read::{self, FileError};

/// How far below each of `project_roots` a project may lie.
const SEARCH_LEVELS: usize = 2;

/// A folder to grade. It need not be a healthy project, or even a checkout.
pub struct Project<'a> {
    pub root: PathBuf,
    pub name: String,
    /// `--name` was given.
    pub is_renamed: bool,
    pub repo: Result<Option<Repo>, Unreadable>,
    /// `Err` when a manifest that seems to be this project's does not load.
    pub manifest: Result<Option<&'a Manifest>, &'a FileError>,
}

impl Project<'_> {
    pub fn repo(&self) -> Option<&Repo> {
        self.repo.as_ref().ok()?.as_ref()
    }

    /// It has a manifest, or seems to have one that does not load.
    pub fn may_be_managed(&self) -> bool {
        !matches!(self.manifest, Ok(None))
    }

    /// `root`, unless this is a linked worktree.
    pub fn main_checkout(&self) -> &Path {
        self.repo().map_or(&self.root, Repo::main_checkout)
    }

    /// Whether writing at `path` changes only this project's own files. A clone can commit a link
    /// that leads anywhere, into `.git` too.
    pub fn contains(&self, path: &Path) -> bool {
        let leads_nowhere =
            path.ancestors().take_while(|part| *part != self.root).any(read::is_dead_link);
        let is_own = |inside: &Path| inside.iter().all(|name| !name.eq_ignore_ascii_case(".git"));
        !leads_nowhere && read::physical(path).strip_prefix(&self.root).is_ok_and(is_own)
    }
}

/// The roots of this machine's projects, and what could not be read while looking.
#[derive(Debug, Default)]
pub struct Roots {
    pub found: Vec<PathBuf>,
    pub problems: Vec<FileError>,
}

impl Site<'_> {
    /// The project that the working directory is in.
    pub fn project_here(&self) -> Option<Project<'_>> {
        self.root_here().map(|root| self.project(root))
    }

    pub fn root_here(&self) -> Option<&Path> {
        let find =
            || git::root_above(&self.context.cwd).filter(|root| is_project(self.context, root));
        self.root_here.get_or_init(|| find().map(Path::to_owned)).as_deref()
    }

    /// The folder that the user named, or else the working directory, from its git root if it has one.
    pub fn project_at(&self, folder: Option<&Path>, name: Option<&str>) -> Result<Project<'_>> {
        let root = root_of(self.context, folder)?;
        ensure!(
            !holds_the_home(self.context, &root),
            "{} is not a project: its .claude/ is the home\nName a project's folder, or run bob doctor for the home.",
            root.display()
        );
        Ok(self.named_project(&root, name))
    }

    pub fn project(&self, root: &Path) -> Project<'_> {
        self.named_project(root, None)
    }

    pub fn named_project(&self, root: &Path, name: Option<&str>) -> Project<'_> {
        let repo = Repo::around(self.context, root);
        let main = repo.as_ref().ok().and_then(Option::as_ref).map_or(root, Repo::main_checkout);
        let manifests = self.manifests();
        let named_file = name.and_then(|name| manifests.file_for(name));
        let is_own = |broken: &&Broken| {
            let file = &broken.error.path;
            broken.is_of(main) || *file == manifests.folder || Some(file) == named_file.as_ref()
        };
        let managing = manifests.managing(main);
        let could_outrank = |broken: &&Broken| {
            managing.is_none_or(|manifest| {
                let is_above = |path: &PathBuf| manifest.path.starts_with(path);
                manifest.path != main && !broken.path.as_ref().is_some_and(is_above)
            })
        };
        let broken = manifests.broken.iter().filter(is_own).find(could_outrank);
        let manifest = broken.map_or(Ok(managing), |broken| Err(&broken.error));
        let declared = manifest.ok().flatten().and_then(|manifest| manifest.project.as_deref());
        Project {
            name: name.or(declared).map_or_else(|| name_of(root), String::from),
            is_renamed: name.is_some(),
            root: root.to_owned(),
            repo,
            manifest,
        }
    }

    /// The manifests' paths, those under `project_roots`, and those that Claude Code has opened.
    pub fn project_roots(&self) -> Roots {
        let context = self.context;
        let (broken, mut problems) = (&self.manifests().broken, Vec::new());
        let mut candidates: BTreeSet<_> =
            self.manifests().found.iter().map(|manifest| manifest.path.clone()).collect();
        candidates.extend(broken.iter().filter_map(|broken| broken.path.clone()));
        problems.extend(
            candidates.iter().filter_map(|root| read::metadata(&root.join(".claude")).err()),
        );
        for folder in &context.config.project_roots {
            search(&context.configured(folder), SEARCH_LEVELS, &mut candidates, &mut problems);
        }
        match opened_by_claude(context) {
            Ok(opened) => candidates.extend(opened),
            Err(error) => problems.push(error),
        }
        let projects = candidates.into_iter().filter(|root| is_project(context, root));
        let found: BTreeSet<_> = projects.map(|root| read::physical(&root)).collect();
        // A broken manifest hides a project only where it cannot be told whose it is.
        let unplaced = broken
            .iter()
            .filter(|broken| broken.path.is_none() && !found.iter().any(|root| broken.is_of(root)));
        problems.extend(unplaced.map(|broken| broken.error.clone()));
        Roots { found: found.into_iter().collect(), problems }
    }
}

/// The git root at or above `folder` (by default the working directory), or else that folder itself.
pub fn root_of(context: &Context, folder: Option<&Path>) -> Result<PathBuf> {
    let folder = folder.map_or_else(|| context.cwd.clone(), |folder| context.resolve(folder));
    ensure!(folder.is_dir(), "{} is not a directory\nName a project's folder.", folder.display());
    let folder = read::physical(&folder);
    Ok(git::root_above(&folder).unwrap_or(&folder).to_owned())
}

fn is_project(context: &Context, root: &Path) -> bool {
    root.join(".claude").is_dir() && git::is_root(root) && !holds_the_home(context, root)
}

pub fn holds_the_home(context: &Context, root: &Path) -> bool {
    let own = root.join(".claude");
    own == context.home
        || read::lead_to_same(&own, &context.home)
        || !own.exists() && read::physical(&own) == read::physical(&context.home)
}

fn search(
    folder: &Path,
    levels: usize,
    found: &mut BTreeSet<PathBuf>,
    problems: &mut Vec<FileError>,
) {
    let is_checkout = git::is_root(folder);
    if is_checkout {
        found.insert(folder.to_owned());
    }
    if levels == 0 {
        return;
    }
    match read::entries(folder) {
        Ok(entries) => {
            let visible = entries
                .iter()
                .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
            for entry in visible.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()))
            {
                search(&entry.path(), levels - 1, found, problems);
            }
        }
        Err(error) if levels == SEARCH_LEVELS => problems.push(error),
        // Someone else's folder below a root, such as `lost+found`, holds no project of this user.
        Err(_) => {}
    }
}

/// The keys of `projects` in `.claude.json`. The file holds credentials, so nothing else is kept.
fn opened_by_claude(context: &Context) -> Result<Vec<PathBuf>, FileError> {
    #[derive(Deserialize)]
    struct State {
        #[serde(default)]
        projects: Option<BTreeMap<PathBuf, IgnoredAny>>,
    }
    let path = context
        .path_var("CLAUDE_CONFIG_DIR")
        .unwrap_or_else(|| context.user_home.clone())
        .join(".claude.json");
    let Some(text) = read::text(&path)?.filter(|text| !text.trim().is_empty()) else {
        return Ok(Vec::new());
    };
    let state: State = json::parse(&path, &text)?;
    Ok(state.projects.unwrap_or_default().into_keys().filter(|path| path.is_absolute()).collect())
}
