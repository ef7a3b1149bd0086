//! Whether something missing is linked or copied: it follows its neighbours.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::claude::{AUTHORED, FRAMEWORK};
use crate::dotfiles::source::Tree;
use crate::model::path::{folder_of, way_between};
use crate::system::read;

/// How a folder's links into the source are written. GNU stow owns only relative ones.
#[derive(Clone, Copy)]
enum Style {
    Relative,
    Absolute,
}

pub struct Placement<'a> {
    home: &'a Path,
    tree: &'a Tree,
    styles: HashMap<PathBuf, Option<Style>>,
}

impl<'a> Placement<'a> {
    pub fn new(home: &'a Path, tree: &'a Tree) -> Self {
        Self { home, tree, styles: HashMap::new() }
    }

    /// The link that provides the missing `relative`, and what to write in it; `None` for a copy.
    pub fn link_for(&mut self, relative: &Path) -> Option<(PathBuf, PathBuf)> {
        let is_missing =
            |part: &&Path| !part.as_os_str().is_empty() && !read::is_present(&self.home.join(part));
        let topmost = relative
            .ancestors()
            .take_while(is_missing)
            .last()
            .filter(|_| self.tree.chezmoi.is_none())?;
        let (link, target) = (self.home.join(topmost), self.tree.folder.join(topmost));
        let folder = folder_of(&link);
        let style = *self.styles.entry(folder.to_owned()).or_insert_with(|| {
            style_in(folder, self.home, self.tree)
                .or_else(|| unfolded(folder, self.home, self.tree))
        });
        let written = match style? {
            Style::Relative => way_between(&read::real_path(folder), &target),
            Style::Absolute => target,
        };
        Some((link, written))
    }
}

fn style_in(folder: &Path, home: &Path, tree: &Tree) -> Option<Style> {
    let neighbours: Vec<_> = match folder == home {
        true => AUTHORED.into_iter().chain(FRAMEWORK).map(|entry| home.join(entry)).collect(),
        false => read::entries(folder).ok()?.iter().map(|entry| entry.path()).collect(),
    };
    neighbours.iter().find_map(|neighbour| {
        let written = neighbour.read_link().ok()?;
        let leads_into_source = read::real_path(&folder.join(&written)).starts_with(&tree.folder);
        leads_into_source.then_some(if written.is_relative() {
            Style::Relative
        } else {
            Style::Absolute
        })
    })
}

/// Under `stow --no-folding` every folder is real, so the links lie further down.
fn unfolded(folder: &Path, home: &Path, tree: &Tree) -> Option<Style> {
    let below = (folder != home).then(|| WalkDir::new(folder).min_depth(1).max_depth(2))?;
    let folders = below.into_iter().flatten().filter(|entry| entry.file_type().is_dir());
    folders
        .filter_map(|entry| style_in(entry.path(), home, tree))
        .find(|style| matches!(style, Style::Relative))
}
