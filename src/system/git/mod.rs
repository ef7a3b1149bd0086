//! The git interface. git2 answers questions about discovery, refs and config; the `git` program
//! answers those about the work tree and history, and takes over where git2 cannot open a repository.

mod clone;
pub mod exchange;
mod folder_history;
mod history;
pub mod in_process;
mod index;
pub mod last_change;
pub mod lines;
mod simplify;

mod work_tree;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::{Mutex, PoisonError};

use git2::{Repository, RepositoryOpenFlags};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::history::{BlobId, Gap, Hashed, History, Lineage, Version};
pub use self::work_tree::GitStatus;
use super::context::Context;
use super::process::{Finished, Program, RunError};
use crate::model::path::folder_of;
use crate::system::files::Files;
use crate::system::files::Presence;

/// Always empty, for `--config-env`.
const BLANK_VARIABLE: &str = "BOB_BLANK";

/// Keeps git from writing the index, fetching objects, prompting or translating its messages.
const READ_ONLY_ENV: [(&str, &str); 5] = [
    (BLANK_VARIABLE, ""),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
];

/// Set inside git's own hooks, or by the user; each would change which repository or paths are meant.
const FOREIGN_ENV: [&str; 10] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Overrides config that would run a program, reach a network or change what a log lists.
const INERT_CONFIG: [&str; 7] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "protocol.allow=never",
    "safe.bareRepository=explicit",
    "log.showSignature=false",
    "log.follow=false",
    "color.ui=false",
];

/// `git`, about to run in `folder`, unable to write, fetch or prompt.
pub fn program<'a>(context: &'a Context, folder: &Path) -> Program<'a> {
    Program::new(context, "git")
        .in_folder(folder)
        .env(&READ_ONLY_ENV)
        .without_env(&FOREIGN_ENV)
        .args(INERT_CONFIG.into_iter().flat_map(|setting| ["-c", setting]))
}

/// The nearest folder at or above the real `folder` that has a `.git`.
pub fn root_above<'a>(files: &Files, folder: &'a Path) -> Option<&'a Path> {
    folder.ancestors().find(|folder| is_root(files, folder))
}

/// Whether `folder` has a `.git` file, or a `.git` folder that is more than an empty leftover.
pub fn is_root(files: &Files, folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    match files.presence(&dot_git) {
        Presence::File => true,
        Presence::Folder => files.presence(dot_git.join("HEAD")).may_be_there(),
        Presence::Absent | Presence::Other | Presence::Unknown => false,
    }
}

/// The linked worktrees that the main checkout at `root` has on record, and that are still there.
pub fn worktrees_of(files: &Files, root: &Path) -> Vec<PathBuf> {
    let worktree = |record: &PathBuf| {
        let dot_git = files.bytes(&record.join("gitdir")).ok()??;
        let folder = files.real_path(record.join(path_from(dot_git.trim_ascii_end())).parent()?);
        is_root(files, &folder).then_some(folder)
    };
    let records = files.paths_in(&root.join(".git/worktrees")).unwrap_or_default();
    records.iter().filter_map(worktree).collect()
}

/// git2 has no deadline, so it is kept from a repository where it would wait on a FIFO for ever.
fn open_in_process(files: &Files, root: &Path) -> Result<Repository, git2::Error> {
    let own = ["config", "HEAD", "index", "packed-refs"].map(|name| root.join(".git").join(name));
    let of_user = [git2::Config::find_global(), git2::Config::find_xdg()].into_iter().flatten();
    let is_fifo =
        |file: &PathBuf| files.presence(file) == Presence::Other && file != Path::new("/dev/null");
    match own.into_iter().chain(of_user).find(is_fifo) {
        Some(file) => Err(git2::Error::from_str(&format!("{} is a FIFO", file.display()))),
        None => Repository::open_ext(root, RepositoryOpenFlags::NO_SEARCH, None::<&OsStr>),
    }
}

/// A repository that is there, but that neither git2 nor `git` can read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot read the repository at {}: {cause}", root.display())]
pub struct Unreadable {
    pub root: PathBuf,
    cause: RunError,
}

/// Where HEAD stands. Neither field is set for every repository: a new one has no commit, and a
/// detached one no branch.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Head {
    pub commit: Option<String>,
    pub branch: Option<String>,
}

/// A checkout.
pub struct Repo {
    /// The real top of the work tree.
    pub root: PathBuf,
    /// The git folder that all of the repository's worktrees share.
    pub common_dir: PathBuf,
    repository: Option<Mutex<Repository>>,
    index: OnceLock<Option<index::Index>>,
    files: Files,
}

impl Repo {
    /// The checkout that holds the real `folder`; `None` when there is none.
    pub fn around(context: &Context, folder: &Path) -> Result<Option<Self>, Unreadable> {
        root_above(&context.disk, folder).map(|root| Self::open(context, root)).transpose()
    }

    fn open(context: &Context, root: &Path) -> Result<Self, Unreadable> {
        let (common_dir, repository) = match open_in_process(&context.disk, root) {
            Ok(repository) if repository.find_reference("HEAD").is_ok() => {
                (repository.commondir().to_owned(), Some(Mutex::new(repository)))
            }
            _ => {
                let answer =
                    program(context, root).args(["rev-parse", "--git-common-dir"]).output();
                let answer = answer.map_err(|cause| Unreadable { root: root.to_owned(), cause })?;
                (root.join(OsStr::from_bytes(answer.trim_ascii_end())), None)
            }
        };
        Ok(Self {
            root: root.to_owned(),
            common_dir: context.disk.real_path(&common_dir),
            repository,
            index: OnceLock::new(),
            files: context.disk.clone(),
        })
    }

    /// The main checkout: `root`, unless this is a linked worktree.
    pub fn main_checkout(&self) -> &Path {
        match self.common_dir.parent() {
            Some(checkout) if self.common_dir.ends_with(".git") => checkout,
            _ => &self.root,
        }
    }

    /// Whether `git worktree add` made this checkout, also from a bare repository.
    pub fn is_linked(&self) -> bool {
        let pointer = self.files.bytes(&self.root.join(".git")).ok().flatten().unwrap_or_default();
        folder_of(&path_from(pointer.trim_ascii_end())).ends_with("worktrees")
    }

    /// The folder with this checkout's own index and HEAD.
    fn own_dir(&self) -> PathBuf {
        let dot_git = self.root.join(".git");
        let pointer = self.files.bytes(&dot_git).ok().flatten().unwrap_or_default();
        match pointer.trim_ascii_end().strip_prefix(b"gitdir: ") {
            Some(folder) => self.root.join(path_from(folder)),
            None => dot_git,
        }
    }

    /// The operation that git is in the middle of, during which the work tree is nobody's intention.
    pub fn unfinished(&self) -> Option<&'static str> {
        const MARKS: [(&str, &str); 6] = [
            ("MERGE_HEAD", "merge"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ];
        let folder = self.own_dir();
        MARKS
            .into_iter()
            .find(|(mark, _)| self.files.is_present(&folder.join(mark)))
            .map(|(_, name)| name)
    }

    /// The lock that keeps git from changing the work tree, if it is there.
    pub fn lock_file(&self) -> Option<PathBuf> {
        let locks = ["index.lock", "HEAD.lock"].map(|name| self.own_dir().join(name));
        locks.into_iter().find(|lock| self.files.is_present(lock))
    }

    /// Whether the config sets `key` to false.
    pub fn is_off(&self, context: &Context, key: &str) -> bool {
        self.switch(context, key) == Some(false)
    }

    fn switch(&self, context: &Context, key: &str) -> Option<bool> {
        self.with_library(|repository| repository.config().and_then(|it| it.get_bool(key)).ok())
            .unwrap_or_else(|| {
                self.one_line(context, &["config", "--type=bool", key])?.parse().ok()
            })
    }

    /// Lists the index. Without `--sparse`, git writes trees to expand a sparse one; with it, a folder
    /// that is left out stands for its files. git 2.34 lacks the flag, so it is given only there.
    fn list_index(&self, context: &Context) -> impl Iterator<Item = &'static str> + use<> {
        let is_sparse = self.switch(context, "index.sparse") == Some(true);
        ["ls-files", "-z"].into_iter().chain(is_sparse.then_some("--sparse"))
    }

    pub fn has_remote(&self, context: &Context) -> bool {
        self.with_library(|repository| repository.remotes().is_ok_and(|names| !names.is_empty()))
            .unwrap_or_else(|| {
                self.one_line(context, &["remote"]).is_some_and(|names| !names.is_empty())
            })
    }

    pub fn head(&self, context: &Context) -> Head {
        let from_library = |repository: &Repository| Head {
            commit: repository.refname_to_id("HEAD").ok().map(|id| id.to_string()),
            branch: repository.find_reference("HEAD").ok().and_then(|head| {
                Some(head.symbolic_target().ok()??.strip_prefix("refs/heads/")?.to_owned())
            }),
        };
        self.with_library(from_library).unwrap_or_else(|| Head {
            commit: self.commit_of(context, "HEAD"),
            branch: self.one_line(context, &["symbolic-ref", "--quiet", "--short", "HEAD"]),
        })
    }

    /// The commit that `revision` names.
    pub fn commit_of(&self, context: &Context, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        self.one_line(context, &["rev-parse", "--quiet", "--verify", "--end-of-options", &commit])
    }

    /// The URL of `origin`. It can hold a password, so it is never shown or stored.
    pub fn origin_url(&self, context: &Context) -> Option<String> {
        self.with_library(|repository| {
            Some(repository.find_remote("origin").ok()?.url().ok()?.to_owned())
        })
        .unwrap_or_else(|| self.one_line(context, &["remote", "get-url", "origin"]))
    }

    /// Flags that switch off every content filter, which git would run to compare a file.
    fn without_filters(&self, context: &Context) -> Result<Vec<OsString>, RunError> {
        const FILTER_KEYS: &str = r"^filter\..*\.(clean|process|required)$";
        let from_library = |repository: &Repository| {
            let mut keys = Vec::new();
            let config = repository.config().ok()?;
            let mut add = |entry: &git2::ConfigEntry<'_>| keys.push(entry.name_bytes().to_vec());
            config.entries(Some(FILTER_KEYS)).ok()?.for_each(&mut add).ok()?;
            Some(keys)
        };
        let keys = match self.with_library(from_library).flatten() {
            Some(keys) => keys,
            None => {
                let list = ["config", "-z", "--name-only", "--get-regexp", FILTER_KEYS];
                // GIT_CONFIG would point this one command at another file.
                let found = self.git(context).without_env(&["GIT_CONFIG"]).args(list).run()?;
                fields(&matches(found)?).map(Vec::from).collect()
            }
        };
        // Unlike `-c`, this form copes with a filter that has `=` in its name.
        let blank =
            |key: &Vec<u8>| [b"--config-env=", &key[..], b"=", BLANK_VARIABLE.as_bytes()].concat();
        Ok(keys.iter().map(blank).map(OsString::from_vec).collect())
    }

    /// Asks git2; `None` where it cannot open this repository.
    fn with_library<T>(&self, ask: impl FnOnce(&Repository) -> T) -> Option<T> {
        Some(ask(&self.repository.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// `git` at the top of this checkout, taking paths as they are written.
    fn git<'a>(&self, context: &'a Context) -> Program<'a> {
        program(context, &self.root).args(["--literal-pathspecs"])
    }

    fn one_line(&self, context: &Context, args: &[&str]) -> Option<String> {
        let answer = self.git(context).args(args).output().ok()?;
        Some(String::from_utf8_lossy(&answer).trim().to_owned())
    }
}

/// The output of a search, for which exit code 1 only means that nothing matched.
fn matches(search: Finished) -> Result<Vec<u8>, RunError> {
    if search.code == Some(1) { Ok(Vec::new()) } else { search.success() }
}

/// The fields of `-z` output.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

/// A record of `ls-tree` or `ls-files --stage`: some words, a tab and a path.
fn entry_in<const WORDS: usize>(record: &[u8]) -> Option<([&str; WORDS], &[u8])> {
    let (words, path) = record.split_at(record.iter().position(|&byte| byte == b'\t')?);
    let words: Vec<_> = str::from_utf8(words).ok()?.split(' ').collect();
    Some((words.try_into().ok()?, &path[1..]))
}

fn path_from(bytes: &[u8]) -> PathBuf {
    PathBuf::from(OsStr::from_bytes(bytes))
}

fn nul_separated<'p>(paths: impl IntoIterator<Item = &'p Path>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect()
}
