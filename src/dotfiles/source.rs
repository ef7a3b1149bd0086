//! Finds the checkout that the home comes from, and the deployed tree inside it.

use std::path::{Path, PathBuf};

use super::base::Bases;
use super::chezmoi::{self, Chezmoi};
use super::stow::Stow;
use crate::claude::FRAMEWORK;
use crate::claude::facts::files::AUTHORED;
use crate::claude::facts::files::SETTINGS;
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::system::context::Context;
use crate::system::files::FileKind;
use crate::system::files::Files;
use crate::system::git::{self, Repo, Unreadable};

/// Where BoB keeps its source unless told otherwise, under the user's home folder.
const BOB_DEFAULT: &str = "projects/bigbrain";

/// Where `bob sync` puts its clone, under the same.
pub const CLONE: &str = ".local/share/bob-status/dotfiles";

pub const SOURCE_VARIABLE: &str = "BOB_SOURCE";

/// A folder that holds one of these is itself a deployed tree.
const TREE_MARKS: [&str; 4] = ["settings.json", "skills", "commands", "agents"];

#[derive(Clone, Debug, thiserror::Error)]
pub enum BadSource {
    #[error("{named_by} names {}, which is not a directory; correct or remove it", path.display())]
    NotADirectory { named_by: &'static str, path: PathBuf },
    #[error("the source cannot be read: {0}")]
    Unreadable(FileError),
    #[error(
        "{} is empty, but the set-up was deployed from there; mount its disk, or remove {} to forget it",
        folder.display(),
        record.display()
    )]
    Emptied { folder: PathBuf, record: PathBuf },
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

impl Tree {
    pub fn plain(folder: PathBuf) -> Self {
        Self { folder, chezmoi: None, stow: None }
    }

    /// The changes that give the source's `file` these `bytes`, and the execute bit if it is wanted.
    pub fn updated(
        &self,
        files: &Files,
        file: &Path,
        bytes: Option<Vec<u8>>,
        executable: bool,
    ) -> Result<Vec<FileChange>, FileError> {
        let before = files.state(&files.real_path(file))?;
        let after = bytes.map_or_else(|| before.clone(), |bytes| before.with_bytes(bytes));
        let renamed =
            Some(chezmoi::as_executable(file)).filter(|renamed| executable && renamed != file);
        let change =
            |after| FileChange { path: files.real_path(file), before: before.clone(), after };
        let mut changes = match (&self.chezmoi, renamed) {
            (Some(_), Some(renamed)) => {
                vec![FileChange::create(&renamed, after), files.removal(file)?]
            }
            (None, _) if executable && !after.is_executable() => {
                vec![change(after.made_executable())]
            }
            _ => vec![change(after)],
        };
        changes.retain(|change| !change.is_idle());
        Ok(changes)
    }

    /// Where the source keeps the home's `relative`, which is `file`, and how it stores that.
    pub fn stored(
        &self,
        files: &Files,
        home: &Path,
        relative: &Path,
        file: &FileState,
    ) -> (PathBuf, FileState) {
        match (&self.chezmoi, file) {
            (Some(_), FileState::File { bytes, mode }) => {
                let path = chezmoi::source_path(files, &self.folder, home, relative, *mode, bytes);
                (path, FileState::Absent.with_bytes(bytes.clone()))
            }
            _ => (self.folder.join(relative), file.clone()),
        }
    }
}

impl Source {
    pub fn repo(&self) -> Option<&Repo> {
        self.repo.as_ref().ok()?.as_ref()
    }

    /// Whether the user's own deploy command may be offered from it.
    pub fn is_trusted(&self) -> bool {
        let chezmoi = self.tree.as_ref().and_then(|tree| tree.chezmoi.as_ref());
        self.is_named || chezmoi.is_some_and(|chezmoi| chezmoi.is_default)
    }
}

pub fn find(context: &Context) -> Result<Option<Source>, BadSource> {
    let found = locate(context)?;
    if found.as_ref().is_some_and(|source| source.tree.is_some()) {
        return Ok(found);
    }
    let record = Bases::path(context);
    let bases = Bases::read(&context.files, &record).map_err(BadSource::Unreadable)?;
    let nearest =
        Path::new(&bases.tree).ancestors().find(|folder| context.files.is_present(folder));
    match nearest
        .filter(|folder| context.files.paths_in(folder).is_ok_and(|entries| entries.is_empty()))
    {
        Some(folder) if !bases.files.is_empty() => {
            Err(BadSource::Emptied { folder: folder.to_owned(), record })
        }
        _ => Ok(found),
    }
}

fn locate(context: &Context) -> Result<Option<Source>, BadSource> {
    let source = |root: &Path, is_named, tree| {
        Some(Source { root: root.to_owned(), is_named, repo: checkout_of(context, root), tree })
    };
    let home = context.files.real_path(&context.home);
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
        let tree = of_chezmoi(&root)
            .or_else(|| linked().or_else(|| conventional_tree(&context.files, &root)).map(plain));
        return Ok(source(&root, true, tree));
    }
    if git::is_root(&context.files, &home) {
        return Ok(source(&home, false, Some(plain(home.clone()))));
    }
    if let Some(root) = linked_checkout(context, &links) {
        let tree =
            of_chezmoi(root).or_else(|| tree_of_links(&context.files, &links, root).map(plain));
        if is_own(&links, root, tree.as_ref()) {
            return Ok(source(root, false, tree));
        }
    }
    let root = readable(&context.files, &chezmoi::source_folder(context))?;
    Ok(chezmoi_tree(context, &root).and_then(|tree| source(&root, false, Some(tree))))
}

/// The checkout that the home links into, where there is no source. It may be anybody's.
pub fn collection(context: &Context) -> Option<PathBuf> {
    let links = links_out_of(context, &context.files.real_path(&context.home));
    let root = linked_checkout(context, &links)?;
    tree_of_links(&context.files, &links, root).map(|_| root.to_owned())
}

fn linked_checkout<'a>(context: &Context, links: &'a [OutLink]) -> Option<&'a Path> {
    // Where the user's whole home folder is a checkout, every link leads into it, tracked or not.
    let is_tracked = |link: &OutLink, root: &Path| {
        let may_hold_anything = context.files.is_same_file(root, &context.user_home);
        !may_hold_anything || checkout_of(context, &link.target).is_ok_and(|repo| repo.is_some())
    };
    let root = |link: &'a OutLink| {
        git::root_above(&context.files, &link.target).filter(|root| is_tracked(link, root))
    };
    // The checkout that holds the settings is the user's, however many links lead into another.
    let of_settings = links.iter().find(|link| link.is_telling).and_then(root);
    of_settings.or_else(|| most_common(links.iter().filter_map(root)))
}

fn tree_of_links(files: &Files, links: &[OutLink], root: &Path) -> Option<PathBuf> {
    // A repository's own `.claude` is for working on it, and is not what its links deploy.
    linked_tree(links, root)
        .or_else(|| conventional_tree(files, root).filter(|tree| *tree != root.join(".claude")))
}

/// Whether a checkout that was only found through links is the user's own, and not a collection
/// of somebody else's agents or skills.
fn is_own(links: &[OutLink], root: &Path, tree: Option<&Tree>) -> bool {
    let is_package = |tree: &Tree| {
        let is_below_a_folder = folder_of(&tree.folder) != root;
        let is_named = |name: &str| tree.folder.ends_with(name) && tree.folder != root;
        tree.chezmoi.is_some()
            || is_named("claude")
            || is_named("dot-claude")
            || is_named(".claude") && is_below_a_folder
    };
    links.iter().any(|link| link.is_telling && link.target.starts_with(root))
        || tree.is_some_and(is_package)
}

fn named(context: &Context) -> Result<Option<PathBuf>, BadSource> {
    let by_variable = context.path_var(SOURCE_VARIABLE).map(|path| (SOURCE_VARIABLE, path));
    let by_config = || {
        context
            .config
            .source
            .as_ref()
            .map(|path| ("the config's `source`", context.configured(path)))
    };
    let is_folder = |path: &Path| {
        context
            .files
            .metadata(path)
            .map(|found| found.is_some_and(|found| found.is_dir()))
            .map_err(BadSource::Unreadable)
    };
    let [default, clone] = [BOB_DEFAULT, CLONE].map(|place| context.user_home.join(place));
    let root = match by_variable.or_else(by_config) {
        Some((named_by, path)) if !is_folder(&path)? => {
            return Err(BadSource::NotADirectory { named_by, path });
        }
        Some((_, path)) => Some(path),
        None if is_folder(&default)? => Some(default),
        None => is_folder(&clone)?.then_some(clone),
    };
    root.map(|root| readable(&context.files, &root)).transpose()
}

fn readable(files: &Files, folder: &Path) -> Result<PathBuf, BadSource> {
    files
        .metadata(&folder.join(".git"))
        .map(|_| files.real_path(folder))
        .map_err(BadSource::Unreadable)
}

/// A folder of which the checkout around it tracks nothing is not under git.
fn checkout_of(context: &Context, root: &Path) -> Result<Option<Repo>, Unreadable> {
    let is_tracked = |repo: &Repo| match root.strip_prefix(&repo.root) {
        Ok(inside) if repo.root != root => repo.tracks(context, inside).unwrap_or(true),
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
    /// It is the home itself or its settings, which nobody takes from a collection.
    is_telling: bool,
}

fn links_out_of(context: &Context, home: &Path) -> Vec<OutLink> {
    if context.files.is_link(&context.home)
        && context.files.presence(home).may_be_a_folder()
        && git::root_above(&context.files, home).is_some()
    {
        return vec![OutLink {
            target: home.to_owned(),
            tree: Some(home.to_owned()),
            is_telling: true,
        }];
    }
    let out_link = |name: &str| {
        let link = Some(home.join(name)).filter(|link| {
            context.files.is_link(link) && context.files.presence(link).is_surely_there()
        })?;
        let target =
            Some(context.files.real_path(&link)).filter(|target| !target.starts_with(home))?;
        // A `CLAUDE.md` or a `bin` can lie in any folder.
        let shows_a_home =
            AUTHORED.contains(&name) || is_marked(&context.files, folder_of(&target));
        let tree = (target.ends_with(name) && shows_a_home).then(|| folder_of(&target).to_owned());
        Some(OutLink { target, tree, is_telling: name == SETTINGS })
    };
    let links: Vec<_> = AUTHORED.into_iter().chain(FRAMEWORK).filter_map(out_link).collect();
    if links.is_empty() { Vec::from_iter(unfolded_link(&context.files, home)) } else { links }
}

/// Under `stow --no-folding`, once `settings.json` has become a plain file, only deeper links are left.
fn unfolded_link(files: &Files, home: &Path) -> Option<OutLink> {
    let of_entry = |name: &str| {
        let entries = files.list(&home.join(name)).ok()?;
        let link = entries.iter().find(|entry| entry.kind == FileKind::Link)?;
        let written = files
            .link_target(&home.join(name).join(&link.name))
            .filter(|written| written.is_relative())?;
        let target = files.real_path(&home.join(name).join(written));
        let tree =
            target.ancestors().nth(2).filter(|tree| tree.join(name).join(&link.name) == target)?;
        let is_package = (tree.ends_with(".claude") || tree.ends_with("dot-claude"))
            && !git::is_root(files, folder_of(tree));
        is_package.then(|| OutLink {
            tree: Some(tree.to_owned()),
            target: target.clone(),
            is_telling: false,
        })
    };
    ["hooks", "commands", "agents", "rules"].into_iter().find_map(of_entry)
}

fn linked_tree(links: &[OutLink], root: &Path) -> Option<PathBuf> {
    let trees = links.iter().filter_map(|link| link.tree.as_deref());
    most_common(trees.filter(|tree| tree.starts_with(root))).map(Path::to_owned)
}

fn is_marked(files: &Files, folder: &Path) -> bool {
    TREE_MARKS.iter().any(|mark| files.presence(folder.join(mark)).may_be_there())
}

fn conventional_tree(files: &Files, root: &Path) -> Option<PathBuf> {
    let folder = |name: &str| {
        Some(root.join(name)).filter(|folder| files.presence(folder).may_be_a_folder())
    };
    let marked_root = || is_marked(files, root).then(|| root.to_owned());
    let tree = folder("claude/.claude")
        .or_else(|| folder("claude/dot-claude"))
        .or_else(|| folder("dot-claude"))
        .or_else(|| folder("claude"))
        .or_else(marked_root)
        .or_else(|| folder(".claude"));
    tree.map(|tree| files.real_path(&tree))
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
