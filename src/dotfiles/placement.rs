//! Whether something missing is linked or copied: it follows its neighbours.

use crate::claude::FRAMEWORK;
use crate::claude::facts::files::AUTHORED;
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::dotfiles::source::Tree;
use crate::model::path::{folder_of, relative_path};
use crate::system::files::FileKind;
use crate::system::files::Files;
use crate::system::files::Visited;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// How a folder's links into the source are written. GNU stow owns only relative ones.
#[derive(Clone, Copy)]
enum LinkStyle {
    Relative,
    Absolute,
}

pub struct Placement<'a> {
    files: &'a Files,
    home: &'a Path,
    tree: &'a Tree,
    styles: HashMap<PathBuf, Option<LinkStyle>>,
}

/// A link into the source.
#[derive(Clone, Debug)]
pub struct Link {
    pub path: PathBuf,
    /// As it is written.
    pub target: PathBuf,
}

impl Link {
    /// Another link, written in the same way.
    pub fn like(&self, files: &Files, path: &Path, target: &Path) -> Self {
        let target = match self.target.is_relative() {
            true => relative_path(&files.real_path(folder_of(path)), target),
            false => target.to_owned(),
        };
        Self { path: path.to_owned(), target }
    }
}

impl<'a> Placement<'a> {
    pub fn new(files: &'a Files, home: &'a Path, tree: &'a Tree) -> Self {
        Self { files, home, tree, styles: HashMap::new() }
    }

    /// The link that provides the missing `relative`, whose source is `file`; `None` for a copy.
    pub fn link_for(&mut self, relative: &Path, file: &Path) -> Option<Link> {
        let is_missing = |(part, _): &(&Path, &Path)| {
            !part.as_os_str().is_empty() && !self.files.is_present(&self.home.join(part))
        };
        let (topmost, target) =
            relative.ancestors().zip(file.ancestors()).take_while(is_missing).last()?;
        self.link_at(topmost, target)
    }

    /// As `link_at`. Stow refuses a plain file where it has one, so its links further up count too.
    pub fn link_like_above(&mut self, relative: &Path, target: &Path) -> Option<Link> {
        let mut above = relative.ancestors().filter(|part| !part.as_os_str().is_empty());
        let model = above.find_map(|part| {
            let link = self.link_at(part, &self.tree.folder.join(part))?;
            (part == relative || link.target.is_relative()).then_some(link)
        })?;
        Some(model.like(self.files, &self.home.join(relative), target))
    }

    /// The link to `target` that belongs at `relative`, whatever stands there now.
    pub fn link_at(&mut self, relative: &Path, target: &Path) -> Option<Link> {
        let Self { files, home, tree, styles } = self;
        let path = Some(home.join(relative)).filter(|_| tree.chezmoi.is_none())?;
        let folder = folder_of(&path);
        let style = *styles.entry(folder.to_owned()).or_insert_with(|| {
            style_in(files, folder, home, tree).or_else(|| unfolded(files, folder, home, tree))
        });
        let target = match style? {
            LinkStyle::Relative => relative_path(&files.real_path(folder), target),
            LinkStyle::Absolute => target.to_owned(),
        };
        Some(Link { path, target })
    }
}

fn style_in(files: &Files, folder: &Path, home: &Path, tree: &Tree) -> Option<LinkStyle> {
    let neighbours: Vec<_> = match folder == home {
        true => AUTHORED.into_iter().chain(FRAMEWORK).map(|entry| home.join(entry)).collect(),
        false => files.paths_in(folder).ok()?,
    };
    neighbours.iter().find_map(|neighbour| {
        let written = files.link_target(neighbour)?;
        let leads_into_source = files.real_path(&folder.join(&written)).starts_with(&tree.folder);
        leads_into_source.then_some(if written.is_relative() {
            LinkStyle::Relative
        } else {
            LinkStyle::Absolute
        })
    })
}

/// Under `stow --no-folding` every folder is real, so the links lie further down.
fn unfolded(files: &Files, folder: &Path, home: &Path, tree: &Tree) -> Option<LinkStyle> {
    // A script can link inside these too, so the source must also be laid out as a package.
    let is_package = tree.folder.ends_with(CLAUDE_FOLDER) || tree.folder.ends_with("dot-claude");
    let tops = match folder == home {
        true if is_package => AUTHORED.map(|entry| home.join(entry)).to_vec(),
        true => Vec::new(),
        false => vec![folder.to_owned()],
    };
    let mut folders = Vec::new();
    for top in tops {
        // A folder that cannot be read shows no style.
        let _ = files.walk(&top, |Visited { path, kind, depth }| {
            folders.extend((kind == FileKind::Folder).then(|| path.to_owned()));
            depth == 0 || depth == 1 && kind == FileKind::Folder
        });
    }
    folders
        .iter()
        .filter_map(|folder| style_in(files, folder, home, tree))
        .find(|style| matches!(style, LinkStyle::Relative))
}
