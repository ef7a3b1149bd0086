//! Finds the checkout that the home comes from, and the deployed tree inside it.

use std::path::{Path, PathBuf};

use super::chezmoi::{self, Chezmoi};
use super::stow::Stow;
use crate::claude::{AUTHORED, FRAMEWORK};
use crate::model::path::folder_of;
use crate::system::context::Context;
use crate::system::git::{self, Repo, Unreadable};
use crate::system::read::{self, FileError};

/// Where BoB keeps its source unless told otherwise, under the user's home folder.
const BOB_DEFAULT: &str = "projects/bigbrain";

/// A folder that holds one of these is itself a deployed tree.
const TREE_MARKS: [&str; 4] = ["settings.json", "skills", "commands", "agents"];

#[derive(Clone, Debug, thiserror::Error)]
pub enum BadSource {
    #[error("{named_by} names {}, which is not a directory; correct or remove it", path.display())]
    NotADirectory { named_by: &'static str, path: PathBuf },
    #[error("the source cannot be read: {0}")]
    Unreadable(FileError),
}

pub struct Source {
    pub root: PathBuf,
    /// The user chose it, or it is at BoB's own default place, so its programs may be run.
    pub is_named: bool,
    pub repo: Result<Option<Repo>, Unreadable>,
    /// `None` when nothing in the source looks like a home.
    pub tree: Option<Tree>,
}

/// The folder of the source whose contents belong in the home.
pub struct Tree {
    pub folder: PathBuf,
    /// Set where file names carry chezmoi's attributes.
    pub chezmoi: Option<Chezmoi>,
    /// Set where GNU stow seems to deploy it.
    pub stow: Option<Stow>,
}

impl Source {
    pub fn repo(&self) -> Option<&Repo> {
        self.repo.as_ref().ok()?.as_ref()
    }
}

pub fn find(context: &Context) -> Result<Option<Source>, BadSource> {
    let source = |root: &Path, is_named, tree| {
        Some(Source { root: root.to_owned(), is_named, repo: checkout_of(context, root), tree })
    };
    let home = read::real_path(&context.home);
    let links = links_out_of(context, &home);
    let plain = |folder: PathBuf| {
        let is_linked = links.iter().any(|link| link.tree.as_ref() == Some(&folder));
        Tree { stow: Stow::of(context, &folder, is_linked), folder, chezmoi: None }
    };
    // chezmoi makes links too, but a `dot_claude` that is left over beside a linked tree is not in use.
    let of_chezmoi = |root: &Path| {
        chezmoi_tree(context, root).filter(|tree| {
            tree.chezmoi.as_ref().is_some_and(|chezmoi| chezmoi.is_default)
                || linked_tree(&links, root).is_none_or(|linked| linked == tree.folder)
        })
    };
    if let Some(root) = named(context)? {
        let linked = || linked_tree(&links, &root).or((root == home).then(|| home.clone()));
        let tree =
            of_chezmoi(&root).or_else(|| linked().or_else(|| conventional_tree(&root)).map(plain));
        return Ok(source(&root, true, tree));
    }
    if git::is_root(&home) {
        return Ok(source(&home, false, Some(plain(home.clone()))));
    }
    // Where the user's whole home folder is a checkout, every link leads into it, tracked or not.
    let is_tracked = |link: &OutLink, root: &Path| {
        let may_hold_anything = read::lead_to_same(root, &context.user_home);
        !may_hold_anything || checkout_of(context, &link.target).is_ok_and(|repo| repo.is_some())
    };
    let roots = links
        .iter()
        .filter_map(|link| git::root_above(&link.target).filter(|root| is_tracked(link, root)));
    if let Some(root) = most_common(roots) {
        // A repository's own `.claude` is for working on it, and is not what its links deploy.
        let conventional = || conventional_tree(root).filter(|tree| *tree != root.join(".claude"));
        let tree =
            of_chezmoi(root).or_else(|| linked_tree(&links, root).or_else(conventional).map(plain));
        return Ok(source(root, false, tree));
    }
    let root = readable(&chezmoi::source_folder(context))?;
    Ok(chezmoi_tree(context, &root).and_then(|tree| source(&root, false, Some(tree))))
}

fn named(context: &Context) -> Result<Option<PathBuf>, BadSource> {
    let by_variable = context.path_var("BOB_SOURCE").map(|path| ("BOB_SOURCE", path));
    let by_config = || {
        context
            .config
            .source
            .as_ref()
            .map(|path| ("the config's `source`", context.configured(path)))
    };
    let root = match by_variable.or_else(by_config) {
        Some((named_by, path)) if !path.is_dir() => {
            return Err(BadSource::NotADirectory { named_by, path });
        }
        Some((_, path)) => Some(path),
        None => Some(context.user_home.join(BOB_DEFAULT)).filter(|path| path.is_dir()),
    };
    root.map(|root| readable(&root)).transpose()
}

fn readable(folder: &Path) -> Result<PathBuf, BadSource> {
    read::metadata(&folder.join(".git"))
        .map(|_| read::real_path(folder))
        .map_err(BadSource::Unreadable)
}

/// A folder of which the checkout around it tracks nothing is not under git.
fn checkout_of(context: &Context, root: &Path) -> Result<Option<Repo>, Unreadable> {
    let is_tracked = |repo: &Repo| match root.strip_prefix(&repo.root) {
        Ok(inside) if repo.root != root => {
            !repo.tracked(context, inside).is_ok_and(|files| files.is_empty())
        }
        _ => true,
    };
    Ok(Repo::around(context, root)?.filter(is_tracked))
}

/// The home itself, or one of its top-level entries, as a link. A deeper link says nothing: it may
/// be one skill from someone else's repository.
struct OutLink {
    target: PathBuf,
    /// The folder that stands for the home at the other end, where the link shows one.
    tree: Option<PathBuf>,
}

fn links_out_of(context: &Context, home: &Path) -> Vec<OutLink> {
    if context.home.is_symlink() && home.is_dir() && git::root_above(home).is_some() {
        return vec![OutLink { target: home.to_owned(), tree: Some(home.to_owned()) }];
    }
    let out_link = |name: &str| {
        let link = Some(home.join(name)).filter(|link| link.is_symlink())?;
        let target = link.canonicalize().ok().filter(|target| !target.starts_with(home))?;
        // A `CLAUDE.md` or a `bin` can lie in any folder.
        let shows_a_home = AUTHORED.contains(&name) || is_marked(folder_of(&target));
        let tree = (target.ends_with(name) && shows_a_home).then(|| folder_of(&target).to_owned());
        Some(OutLink { target, tree })
    };
    AUTHORED.into_iter().chain(FRAMEWORK).filter_map(out_link).collect()
}

fn linked_tree(links: &[OutLink], root: &Path) -> Option<PathBuf> {
    let trees = links.iter().filter_map(|link| link.tree.as_deref());
    most_common(trees.filter(|tree| tree.starts_with(root))).map(Path::to_owned)
}

fn is_marked(folder: &Path) -> bool {
    TREE_MARKS.iter().any(|mark| folder.join(mark).exists())
}

fn conventional_tree(root: &Path) -> Option<PathBuf> {
    let folder = |name: &str| Some(root.join(name)).filter(|folder| folder.is_dir());
    let marked_root = || is_marked(root).then(|| root.to_owned());
    let tree = folder("claude/.claude")
        .or_else(|| folder("claude"))
        .or_else(marked_root)
        .or_else(|| folder(".claude"));
    tree.map(|tree| read::real_path(&tree))
}

/// The path that stands most often; of equals, the first.
fn most_common<'a>(paths: impl Iterator<Item = &'a Path>) -> Option<&'a Path> {
    let paths: Vec<_> = paths.collect();
    paths
        .iter()
        .rev()
        .copied()
        .max_by_key(|path| paths.iter().filter(|other| *other == path).count())
}

fn chezmoi_tree(context: &Context, root: &Path) -> Option<Tree> {
    let (folder, chezmoi) = chezmoi::tree_in(context, root)?;
    Some(Tree { folder, chezmoi: Some(chezmoi), stow: None })
}
