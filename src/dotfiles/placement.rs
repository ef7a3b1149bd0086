//! Whether something missing is linked or copied: it follows its neighbours.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::claude::folder::CLAUDE_FOLDER;
use crate::claude::{AUTHORED, FRAMEWORK};
use crate::dotfiles::source::Tree;
use crate::model::path::{folder_of, relative_path};
use crate::system::read;

/// How a folder's links into the source are written. GNU stow owns only relative ones.
#[derive(Clone, Copy)]
enum LinkStyle {
    Relative,
    Absolute,
}

pub struct Placement<'a> {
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
    pub fn like(&self, path: &Path, target: &Path) -> Self {
        let target = match self.target.is_relative() {
            true => relative_path(&read::real_path(folder_of(path)), target),
            false => target.to_owned(),
        };
        Self { path: path.to_owned(), target }
    }
}

impl<'a> Placement<'a> {
    pub fn new(home: &'a Path, tree: &'a Tree) -> Self {
        Self { home, tree, styles: HashMap::new() }
    }

    /// The link that provides the missing `relative`, whose source is `file`; `None` for a copy.
    pub fn link_for(&mut self, relative: &Path, file: &Path) -> Option<Link> {
        let is_missing = |(part, _): &(&Path, &Path)| {
            !part.as_os_str().is_empty() && !read::is_present(&self.home.join(part))
        };
        let (topmost, target) =
            relative.ancestors().zip(file.ancestors()).take_while(is_missing).last()?;
        self.link_at(topmost, target)
    }

    /// The link to `target` that belongs at `relative`, whatever stands there now.
    pub fn link_at(&mut self, relative: &Path, target: &Path) -> Option<Link> {
        let Self { home, tree, styles } = self;
        let path = Some(home.join(relative)).filter(|_| tree.chezmoi.is_none())?;
        let folder = folder_of(&path);
        let style = *styles.entry(folder.to_owned()).or_insert_with(|| {
            style_in(folder, home, tree).or_else(|| unfolded(folder, home, tree))
        });
        let target = match style? {
            LinkStyle::Relative => relative_path(&read::real_path(folder), target),
            LinkStyle::Absolute => target.to_owned(),
        };
        Some(Link { path, target })
    }
}

fn style_in(folder: &Path, home: &Path, tree: &Tree) -> Option<LinkStyle> {
    let neighbours: Vec<_> = match folder == home {
        true => AUTHORED.into_iter().chain(FRAMEWORK).map(|entry| home.join(entry)).collect(),
        false => read::entries(folder).ok()?.iter().map(|entry| entry.path()).collect(),
    };
    neighbours.iter().find_map(|neighbour| {
        let written = neighbour.read_link().ok()?;
        let leads_into_source = read::real_path(&folder.join(&written)).starts_with(&tree.folder);
        leads_into_source.then_some(if written.is_relative() {
            LinkStyle::Relative
        } else {
            LinkStyle::Absolute
        })
    })
}

/// Under `stow --no-folding` every folder is real, so the links lie further down.
fn unfolded(folder: &Path, home: &Path, tree: &Tree) -> Option<LinkStyle> {
    // A script can link inside these too, so the source must also be laid out as a package.
    let is_package = tree.folder.ends_with(CLAUDE_FOLDER) || tree.folder.ends_with("dot-claude");
    let tops = match folder == home {
        true if is_package => AUTHORED.map(|entry| home.join(entry)).to_vec(),
        true => Vec::new(),
        false => vec![folder.to_owned()],
    };
    let below = tops.into_iter().flat_map(|top| WalkDir::new(top).max_depth(2));
    let folders = below.flatten().filter(|entry| entry.file_type().is_dir());
    folders
        .filter_map(|entry| style_in(entry.path(), home, tree))
        .find(|style| matches!(style, LinkStyle::Relative))
}
