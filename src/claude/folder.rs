//! One folder of configuration: the home, or a project's `.claude/`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::extensions::Extensions;
use super::inventory::AuthoredFiles;
use super::origin::LayerKind;
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::model::path::name_of;
use crate::syntax::front_matter::{Field, FrontMatter};
use crate::system::context::Context;

pub struct ConfigFolder {
    pub path: PathBuf,
    /// The folder that holds it; `None` for the home.
    pub project: Option<PathBuf>,
    layer: LayerKind,
    context: Context,
    inventory: OnceLock<AuthoredFiles>,
    extensions: OnceLock<Extensions>,
}

pub struct OutputStyle {
    /// Its file's name, without the ending.
    pub stem: String,
    /// `None` where the file cannot be read.
    pub name: Option<String>,
}

impl ConfigFolder {
    pub(super) fn new(context: &Context, path: PathBuf, layer: LayerKind) -> Self {
        Self {
            path,
            project: None,
            layer,
            context: context.clone(),
            inventory: OnceLock::new(),
            extensions: OnceLock::new(),
        }
    }

    pub fn of_project(context: &Context, root: &Path) -> Self {
        Self {
            project: Some(root.to_owned()),
            ..Self::new(context, root.join(CLAUDE_FOLDER), LayerKind::Project)
        }
    }

    pub fn layer(&self) -> LayerKind {
        self.layer
    }

    pub fn inventory(&self) -> &AuthoredFiles {
        self.inventory.get_or_init(|| {
            AuthoredFiles::of(&self.context.files, &self.path, self.project.as_deref())
        })
    }

    pub fn extensions(&self) -> &Extensions {
        self.extensions.get_or_init(|| {
            Extensions::read(&self.context, &self.path, self.layer(), self.inventory())
        })
    }

    /// The folders under `skills/` that are whole plugins.
    pub fn plugin_roots(&self) -> impl Iterator<Item = &Path> {
        self.inventory().plugins.iter().map(PathBuf::as_path)
    }

    pub fn output_styles(&self) -> impl Iterator<Item = OutputStyle> {
        self.markdown_in("output-styles").map(|file| {
            let (stem, text) =
                (name_of(&file.with_extension("")), self.context.files.text(file).ok().flatten());
            let name = text.map(|text| {
                FrontMatter::read(&text).get("name").map_or_else(|| stem.clone(), Field::text)
            });
            OutputStyle { stem, name }
        })
    }

    /// The Markdown files at any depth of one entry, such as `rules`.
    pub fn markdown_in(&self, entry: &str) -> impl Iterator<Item = &Path> {
        let folder = self.path.join(entry);
        let files = self.inventory().markdown.iter().map(|file| file.path.as_path());
        files.filter(move |path| path.starts_with(&folder))
    }
}
