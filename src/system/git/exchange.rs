//! What `bob sync` has git do: fetch, commit, merge and push, with the user's own config, hooks and
//! credentials. A merge is made among git's objects, so the checkout is never in the middle of one.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::nul_separated;
use super::{BlobId, FOREIGN_ENV, Repo, entry_in, fields, path_from};
use crate::model::bytes::decode;
use crate::model::time::Stamp;
use crate::system::context::Context;
use crate::system::process::Program;

const NO_MODE: &str = "000000";

/// A post-commit hook must not publish a commit before it is confined. git has no switch for that,
/// but hooks inherit `-c`, and only a push reads this key and fails on its value.
const NO_PUSH: [&str; 2] = ["-c", "push.gpgSign=bob-pushes-after-checking-the-commit"];

/// The branch of a remote that the checked-out branch follows.
pub struct Upstream {
    pub remote: String,
    /// Its name on the remote, as in `refs/heads/main`.
    pub branch: String,
}

/// A file as a commit has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub mode: String,
    pub blob: BlobId,
}

/// `None` where the file is not there.
pub struct TreeChange {
    pub path: PathBuf,
    pub before: Option<TreeEntry>,
    pub after: Option<TreeEntry>,
}

pub struct Commit {
    pub id: String,
    pub at: Option<Stamp>,
    pub author: String,
    pub subject: String,
    pub paths: Vec<PathBuf>,
}

/// What the index, or a new commit, is to have at a path.
pub type Placed = (PathBuf, Option<TreeEntry>);

impl Upstream {
    /// As in `origin/main`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.remote, self.branch.trim_start_matches("refs/heads/"))
    }

    pub fn tracking_ref(&self) -> String {
        format!("refs/remotes/{}", self.name())
    }
}

fn as_the_user<'a>(context: &'a Context, folder: &Path) -> Program<'a> {
    Program::new(context, "git").in_folder(folder).without_env(&FOREIGN_ENV).left_to_finish()
}

/// For a command that may need a password or a passphrase.
fn asking<'a>(context: &'a Context, folder: &Path) -> Program<'a> {
    match io::stdin().is_terminal() || io::stderr().is_terminal() {
        true => as_the_user(context, folder).at_the_terminal(),
        false => as_the_user(context, folder).env(&[("GIT_TERMINAL_PROMPT", "0")]),
    }
}

pub fn clone(context: &Context, repository: &str, into: &Path) -> Result<()> {
    let clone = asking(context, &context.cwd).args([
        "clone",
        "--quiet",
        "--origin=origin",
        "--",
        repository,
    ]);
    clone.args([into]).output().context("the repository could not be cloned")?;
    // A new bare repository can name a default branch that nobody has pushed.
    let list = ["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/origin"];
    let branches = decode(&as_the_user(context, into).args(list).output()?);
    if let [only] = branches.lines().collect::<Vec<_>>()[..] {
        as_the_user(context, into).args(["switch", "--quiet", only]).output()?;
    }
    Ok(())
}

fn text(output: &[u8]) -> String {
    decode(output).trim().to_owned()
}

fn tree_entry(mode: &str, blob: &str) -> Option<TreeEntry> {
    let mode = mode.trim_start_matches(':');
    (mode != NO_MODE).then(|| TreeEntry { mode: mode.to_owned(), blob: BlobId(blob.to_owned()) })
}

impl Repo {
    pub fn upstream(&self, context: &Context) -> Option<Upstream> {
        let own = self.head(context).branch?;
        let value = |key| self.setting(context, &format!("branch.{own}.{key}"));
        Some(Upstream { remote: value("remote").filter(|it| it != ".")?, branch: value("merge")? })
    }

    pub fn setting(&self, context: &Context, key: &str) -> Option<String> {
        let known = self
            .with_library(|repository| repository.config().and_then(|it| it.get_string(key)).ok());
        known.unwrap_or_else(|| self.one_line(context, &["config", key]))
    }

    /// The commit that the whole name of a ref leads to.
    pub fn tip(&self, context: &Context, name: &str) -> Option<String> {
        let known =
            self.with_library(|repository| Some(repository.refname_to_id(name).ok()?.to_string()));
        known.unwrap_or_else(|| self.commit_of(context, name))
    }

    /// Every commit that this ref has led to, as far as its log goes.
    pub fn former_tips(&self, name: &str) -> HashSet<String> {
        let log = self.with_library(|repository| repository.reflog(name).ok()).flatten();
        log.iter().flat_map(|log| log.iter().map(|entry| entry.id_old().to_string())).collect()
    }

    pub fn fetch(&self, context: &Context, upstream: &Upstream) -> Result<()> {
        // By its name, a branch that the remote no longer has is an error. A new remote has none yet.
        let branch = self.tip(context, &upstream.tracking_ref()).map(|_| &upstream.branch);
        let fetch = asking(context, &self.root).args(["fetch", "--quiet", "--", &upstream.remote]);
        fetch
            .args(branch)
            .output()
            .map(drop)
            .with_context(|| format!("{} could not be fetched", upstream.name()))
    }

    pub fn push(&self, context: &Context, upstream: &Upstream) -> Result<()> {
        let refs = format!("HEAD:{}", upstream.branch);
        let push =
            asking(context, &self.root).args(["push", "--quiet", "--", &upstream.remote, &refs]);
        push.output().map(drop).with_context(|| format!("the push to {} failed", upstream.name()))
    }

    pub fn merge_base(&self, context: &Context, one: &str, other: &str) -> Option<String> {
        self.one_line(context, &["merge-base", one, other])
    }

    /// The commits of `tip` that `known` lacks, newest first.
    pub fn commits(
        &self,
        context: &Context,
        tip: &str,
        known: Option<&str>,
    ) -> Result<Vec<Commit>> {
        let flags = [
            "log",
            "-z",
            "--name-only",
            "--no-renames",
            "--format=%x01%H%x00%at%x00%an%x00%s",
            tip,
        ];
        let output = self
            .git(context)
            .args(flags)
            .args(known.map(|it| format!("^{it}")))
            .args(["--"])
            .output()?;
        let commit = |record: &[u8]| {
            let mut parts = record.split(|&byte| byte == 0);
            let [id, at, author, subject] =
                [(); 4].map(|()| text(parts.next().unwrap_or_default()));
            let paths = parts
                .map(<[u8]>::trim_ascii_start)
                .filter(|it| !it.is_empty())
                .map(path_from)
                .collect();
            Commit {
                id,
                at: at.parse().ok().and_then(|seconds| Stamp::from_unix((seconds, 0))),
                author,
                subject,
                paths,
            }
        };
        Ok(output.split(|&byte| byte == 1).skip(1).map(commit).collect())
    }

    /// Without `from`, everything in `to` is new.
    pub fn changes(
        &self,
        context: &Context,
        from: Option<&str>,
        to: &str,
    ) -> Result<Vec<TreeChange>> {
        let Some(from) = from else {
            let new = |(path, after)| TreeChange { path, before: None, after };
            return Ok(self.entries(context, to, Path::new("."))?.into_iter().map(new).collect());
        };
        let output =
            self.git(context).args(["diff-tree", "-r", "-z", "--no-renames", from, to]).output()?;
        let change =
            |pair: &[&[u8]]| match str::from_utf8(pair[0]).ok()?.split(' ').collect::<Vec<_>>()[..]
            {
                [old_mode, mode, old_blob, blob, _] => Some(TreeChange {
                    path: path_from(pair.get(1)?),
                    before: tree_entry(old_mode, old_blob),
                    after: tree_entry(mode, blob),
                }),
                _ => None,
            };
        Ok(fields(&output).collect::<Vec<_>>().chunks(2).filter_map(change).collect())
    }

    /// The files that `commit` has under `folder`.
    pub fn entries(&self, context: &Context, commit: &str, folder: &Path) -> Result<Vec<Placed>> {
        let output = self
            .git(context)
            .args(["ls-tree", "-r", "-z", commit, "--"])
            .args([folder])
            .output()?;
        let placed = |record| {
            entry_in(record)
                .map(|([mode, _, blob], path)| (path_from(path), tree_entry(mode, blob)))
        };
        Ok(fields(&output).filter_map(placed).collect())
    }

    /// As a checkout would write it at `path`: through the repository's filters.
    pub fn checked_out(
        &self,
        context: &Context,
        path: &Path,
        entry: &TreeEntry,
    ) -> Result<Vec<u8>> {
        let git = as_the_user(context, &self.root).args(["cat-file", "--filters", "--path"]);
        Ok(git.args([path]).args([&entry.blob.0]).output()?)
    }

    /// Stores `bytes` as `git add` would from a file at `path`.
    pub fn store(
        &self,
        context: &Context,
        path: &Path,
        bytes: Vec<u8>,
        mode: &str,
    ) -> Result<TreeEntry> {
        let git = as_the_user(context, &self.root).args(["hash-object", "-w", "--stdin", "--path"]);
        let blob = BlobId(text(&git.args([path]).input(bytes).output()?));
        Ok(TreeEntry { mode: mode.to_owned(), blob })
    }

    pub fn stage(&self, context: &Context, placed: &[Placed]) -> Result<()> {
        update_index(|| as_the_user(context, &self.root), placed)
    }

    /// Stages `paths` as the work tree has them, and returns what the index then holds.
    pub fn stage_files(&self, context: &Context, paths: &[&Path]) -> Result<Vec<Placed>> {
        let add = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        as_the_user(context, &self.root)
            .args(add)
            .input(nul_separated(paths.iter().copied()))
            .output()?;
        let output = self.git(context).args(self.list_index(context)).args(["--stage"]).output()?;
        let listed = fields(&output).filter_map(entry_in);
        let mut staged: HashMap<_, _> = listed
            .map(|([mode, blob, _], path)| (path_from(path), tree_entry(mode, blob)))
            .collect();
        Ok(paths.iter().map(|&path| (path.to_owned(), staged.remove(path).flatten())).collect())
    }

    /// Commits `placed`, and nothing else that is staged. The index must have it already. A commit
    /// hook may rewrite the `whole` files; of any other it would stage work that nobody has agreed to.
    pub fn commit(
        &self,
        context: &Context,
        placed: &[Placed],
        whole: &[&Path],
        message: &str,
    ) -> Result<()> {
        let parent = self.head(context).commit;
        let (index, tree) = self.tree_with(context, parent.as_deref(), placed)?;
        if self.committed_tree(context) == Some(tree.clone()) {
            return Ok(());
        }
        let mut commit = asking(context, &self.root).env(&index.variable());
        if self.dirty_files(context, &[])?.iter().any(|path| !whole.contains(&path.as_path())) {
            commit = commit.args(NO_PUSH);
        }
        let made =
            commit.args(["commit", "--quiet", "-m", message]).output().context("the commit failed");
        let made = made
            .and_then(|_| self.confine_commit(context, parent.as_deref(), &tree, placed, whole));
        let reset = [
            "--literal-pathspecs",
            "reset",
            "--quiet",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ];
        let paths = nul_separated(placed.iter().map(|(path, _)| path.as_path()));
        let unstaged = as_the_user(context, &self.root).args(reset).input(paths).output();
        made.and(unstaged.map(drop).map_err(Into::into))
    }

    fn committed_tree(&self, context: &Context) -> Option<String> {
        self.one_line(context, &["rev-parse", "--quiet", "--verify", "HEAD^{tree}"])
    }

    /// Takes out of the new commit what a hook has added to the `meant` tree, but for the `whole` files.
    fn confine_commit(
        &self,
        context: &Context,
        parent: Option<&str>,
        meant: &str,
        placed: &[Placed],
        whole: &[&Path],
    ) -> Result<()> {
        let Some(made) = self.committed_tree(context).filter(|made| made != meant) else {
            return Ok(());
        };
        let rewritten = self.changes(context, Some(meant), &made)?.into_iter();
        let rewritten = rewritten.filter(|change| whole.contains(&change.path.as_path()));
        let mut wanted: HashMap<_, _> = placed.iter().cloned().collect();
        wanted.extend(rewritten.map(|change| (change.path, change.after)));
        let (index, tree) = self.tree_with(context, parent, &Vec::from_iter(wanted))?;
        if tree != made {
            let amend = ["commit", "--quiet", "--amend", "--allow-empty", "--no-edit"];
            let git = asking(context, &self.root).env(&index.variable());
            git.args(["-c", "core.hooksPath=/dev/null"])
                .args(amend)
                .output()
                .context("the commit failed")?;
        }
        Ok(())
    }

    /// A commit with both `parents`, which is the first of them with `placed`. No ref leads to it yet.
    pub fn merge_commit(
        &self,
        context: &Context,
        parents: [&str; 2],
        placed: &[Placed],
        message: &str,
    ) -> Result<String> {
        let (_, tree) = self.tree_with(context, Some(parents[0]), placed)?;
        let signing = (self.switch(context, "commit.gpgSign") == Some(true)).then_some("-S");
        let git = asking(context, &self.root).args([
            "commit-tree",
            "-p",
            parents[0],
            "-p",
            parents[1],
            "-m",
            message,
        ]);
        Ok(text(
            &git.args(signing).args([tree]).output().context("the merge could not be committed")?,
        ))
    }

    /// git leaves a file alone if the index already has it as `commit` does. It refuses to touch any other work.
    pub fn fast_forward(&self, context: &Context, commit: &str) -> Result<()> {
        let merge =
            ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit];
        as_the_user(context, &self.root).args(merge).output().map(drop).context("the merge failed")
    }

    fn tree_with(
        &self,
        context: &Context,
        commit: Option<&str>,
        placed: &[Placed],
    ) -> Result<(OwnIndex, String)> {
        let index = OwnIndex(tempfile::tempdir()?);
        let git = || {
            as_the_user(context, &self.root)
                .env(&index.variable())
                .args(["-c", "core.splitIndex=false"])
        };
        git().args(["read-tree", commit.unwrap_or("--empty")]).output()?;
        update_index(git, placed)?;
        let tree = text(&git().args(["write-tree"]).output()?);
        Ok((index, tree))
    }
}

/// An index apart from the user's.
struct OwnIndex(tempfile::TempDir);

impl OwnIndex {
    fn variable(&self) -> [(&'static str, PathBuf); 1] {
        [("GIT_INDEX_FILE", self.0.path().join("index"))]
    }
}

fn update_index<'a>(git: impl Fn() -> Program<'a>, placed: &[Placed]) -> Result<()> {
    let gone = placed.iter().filter(|(_, entry)| entry.is_none()).map(|(path, _)| path.as_path());
    let line = |(path, entry): &Placed| {
        let TreeEntry { mode, blob } = entry.as_ref()?;
        Some(
            [format!("{mode} {}\t", blob.0).as_bytes(), path.as_os_str().as_bytes(), b"\0"]
                .concat(),
        )
    };
    let present = placed.iter().filter_map(line).flatten().collect();
    for (flags, input) in
        [(["--force-remove", "--stdin"], nul_separated(gone)), (["--add", "--index-info"], present)]
    {
        if !input.is_empty() {
            git().args(["update-index", "-z"]).args(flags).input(input).output()?;
        }
    }
    Ok(())
}
