//! Projects: the one at a folder, and all of this machine's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Machine;
use super::manifests::{Broken, Manifest};
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::{Place, holds_the_home};
use crate::model::file_error::FileError;
use crate::model::path::name_of;
use crate::system::context::Context;
use crate::system::files::FileKind;
use crate::system::files::Files;
use crate::system::git::{self, Repo, Unreadable};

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
    pub fn contains(&self, files: &Files, path: &Path) -> bool {
        let leads_nowhere = path
            .ancestors()
            .take_while(|part| *part != self.root)
            .any(|path| files.is_dead_link(path));
        let is_own = |inside: &Path| inside.iter().all(|name| !name.eq_ignore_ascii_case(".git"));
        !leads_nowhere && files.real_path(path).strip_prefix(&self.root).is_ok_and(is_own)
    }
}

/// The roots of this machine's projects, and what could not be read while looking.
#[derive(Debug, Default)]
pub struct Roots {
    pub found: Vec<PathBuf>,
    pub problems: Vec<FileError>,
}

impl Machine<'_> {
    /// The project that the working directory is in.
    pub fn project_here(&self) -> Option<Project<'_>> {
        self.root_here().map(|root| self.project(root))
    }

    pub fn root_here(&self) -> Option<&Path> {
        let cwd = &self.context.cwd;
        let find = || match git::root_above(&self.context.files, cwd) {
            Some(root) => is_project(self, root).then_some(root),
            None => cwd.ancestors().find(|folder| is_project(self, folder)),
        };
        self.root_here.get_or_init(|| find().map(Path::to_owned)).as_deref()
    }

    /// The root of the project that a session in `start` belongs to. Outside a checkout, that is `start`.
    pub fn root_around<'p>(&self, start: &'p Path) -> &'p Path {
        let root = git::root_above(&self.context.files, start);
        root.filter(|root| !holds_the_home(self.context, root)).unwrap_or(start)
    }

    /// The folder that the user named, or else the working directory, from its git root if it has one.
    pub fn project_at(&self, folder: Option<&Path>, name: Option<&str>) -> Result<Project<'_>> {
        ensure!(
            !self.context.is_cwd_gone || folder.is_some_and(Path::is_absolute),
            "the folder that you are in has been deleted\nChange to another, or name a project by its whole path."
        );
        let root = match self.root_here().filter(|_| folder.is_none()) {
            Some(root) => root.to_owned(),
            None => {
                let folder = real_folder(self.context, folder.unwrap_or(&self.context.cwd))?;
                git::root_above(&self.context.files, &folder).unwrap_or(&folder).to_owned()
            }
        };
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
        for folder in &context.config.project_roots {
            search(
                &context.files,
                &context.configured(folder),
                SEARCH_LEVELS,
                &mut candidates,
                &mut problems,
            );
        }
        match self.home.state() {
            Ok(state) => candidates.extend(state.project_paths().map(Path::to_owned)),
            Err(error) => problems.push(error.clone()),
        }
        // Claude Code remembers every folder that has been deleted since.
        candidates.retain(|root| context.files.presence(root).may_be_there());
        problems.extend(
            candidates
                .iter()
                .filter_map(|root| context.files.metadata(&root.join(CLAUDE_FOLDER)).err()),
        );
        let projects = candidates.into_iter().filter(|root| is_project(self, root));
        let found: BTreeSet<_> = projects.map(|root| context.files.real_path(&root)).collect();
        // A broken manifest hides a project only where it cannot be told whose it is.
        let unplaced = broken
            .iter()
            .filter(|broken| broken.path.is_none() && !found.iter().any(|root| broken.is_of(root)));
        problems.extend(unplaced.map(|broken| broken.error.clone()));
        Roots { found: found.into_iter().collect(), problems }
    }
}

/// A folder from the command line, with its symlinks resolved.
pub fn real_folder(context: &Context, folder: &Path) -> Result<PathBuf> {
    let folder = context.resolve(folder);
    ensure!(
        context.files.presence(&folder).is_surely_a_folder(),
        "{} is not a directory\nName a project's folder.",
        folder.display()
    );
    Ok(context.files.real_path(&folder))
}

/// A checkout with a `.claude/` or an `.mcp.json`, a worktree of one, or a folder outside git that
/// has a `.claude/` and in which Claude Code has been started.
pub fn is_project(machine: &Machine<'_>, root: &Path) -> bool {
    let has_folder = |folder: &Path| {
        machine.context.files.presence(folder.join(CLAUDE_FOLDER)).is_surely_a_folder()
    };
    let has_set_up = |folder: &Path| {
        has_folder(folder)
            || machine.context.files.presence(folder.join(SERVERS_FILE)).is_surely_a_file()
    };
    let is_marked = match git::is_root(&machine.context.files, root) {
        true => {
            has_set_up(root) || {
                let main = Place::at(machine.context, root).main;
                main != root && has_set_up(&main) && !holds_the_home(machine.context, &main)
            }
        }
        false => {
            has_folder(root)
                && git::root_above(&machine.context.files, root).is_none()
                && machine.home.state().is_ok_and(|state| state.lists(root))
        }
    };
    is_marked && !holds_the_home(machine.context, root)
}

fn search(
    files: &Files,
    folder: &Path,
    levels: usize,
    found: &mut BTreeSet<PathBuf>,
    problems: &mut Vec<FileError>,
) {
    let is_checkout = git::is_root(files, folder);
    if is_checkout {
        found.insert(folder.to_owned());
    }
    if levels == 0 {
        return;
    }
    match files.list(folder) {
        Ok(entries) => {
            let visible =
                entries.iter().filter(|entry| !entry.name.as_encoded_bytes().starts_with(b"."));
            for entry in visible.filter(|entry| entry.kind != FileKind::File) {
                search(files, &folder.join(&entry.name), levels - 1, found, problems);
            }
        }
        Err(error) if levels == SEARCH_LEVELS => problems.push(error),
        // Someone else's folder below a root, such as `lost+found`, holds no project of this user.
        Err(_) => {}
    }
}
