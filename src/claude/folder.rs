//! One folder of configuration: the home, or a project's `.claude/`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::extensions::Extensions;
use super::inventory::AuthoredFiles;
use super::origin::LayerKind;
use crate::system::files::Files;

pub const CLAUDE_FOLDER: &str = ".claude";

pub struct ConfigFolder {
    pub path: PathBuf,
    /// The folder that holds it; `None` for the home.
    pub project: Option<PathBuf>,
    files: Files,
    inventory: OnceLock<AuthoredFiles>,
    extensions: OnceLock<Extensions>,
}

impl ConfigFolder {
    pub(super) fn new(files: &Files, path: PathBuf, project: Option<PathBuf>) -> Self {
        Self {
            path,
            project,
            files: files.clone(),
            inventory: OnceLock::new(),
            extensions: OnceLock::new(),
        }
    }

    pub fn of_project(files: &Files, root: &Path) -> Self {
        Self::new(files, root.join(CLAUDE_FOLDER), Some(root.to_owned()))
    }

    pub fn layer(&self) -> LayerKind {
        if self.project.is_some() { LayerKind::Project } else { LayerKind::User }
    }

    pub fn inventory(&self) -> &AuthoredFiles {
        self.inventory
            .get_or_init(|| AuthoredFiles::of(&self.files, &self.path, self.project.as_deref()))
    }

    pub fn extensions(&self) -> &Extensions {
        self.extensions.get_or_init(|| {
            Extensions::read(&self.files, &self.path, self.layer(), self.inventory())
        })
    }

    /// The Markdown files at any depth of one entry, such as `rules`.
    pub fn markdown_in(&self, entry: &str) -> impl Iterator<Item = &Path> {
        let folder = self.path.join(entry);
        let files = self.inventory().markdown.iter().map(|file| file.path.as_path());
        files.filter(move |path| path.starts_with(&folder))
    }
}
