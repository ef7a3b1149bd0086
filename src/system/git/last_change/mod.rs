//! When paths last changed, in history or in the work tree. The `git` program answers, with
//! plumbing commands that keep the user's settings out of it.

mod pathspec;
mod survey;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

pub use self::survey::RecentCommits;
use super::{Repo, fields, path_from, program};
use crate::system::context::Context;
use crate::system::process::{Program, RunError};

/// How far back a question looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LookBack {
    /// To the first commit that touches the paths.
    Latest,
    /// Along each line of history, to its first commit dated before this.
    Since(DateTime<Utc>),
}

impl LookBack {
    fn flag(self) -> String {
        match self {
            Self::Latest => "--max-count=1".to_owned(),
            Self::Since(start) => format!("--since=@{} +0000", start.timestamp().max(0)),
        }
    }
}

/// A commit that touches the paths asked about.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub committed: DateTime<Utc>,
    /// A shallow clone ends here, so this commit seems to add every file that it holds.
    pub at_boundary: bool,
}

/// Why a question about history has no answer.
#[derive(Clone, Debug)]
pub enum Unanswered {
    /// git does not accept one of the pathspecs.
    Refused(RunError),
    /// A partial clone would have to fetch the answer.
    NotFetched,
    Unreadable(RunError),
}

/// A checkout's history, seen from one of its folders. Paths start at that folder.
pub struct Timeline<'a> {
    context: &'a Context,
    repo: Repo,
    folder: &'a Path,
    /// `None` before the first commit.
    head: Option<String>,
    boundary: HashSet<String>,
}

impl<'a> Timeline<'a> {
    /// `None` where the real `folder` is in no checkout.
    pub fn around(context: &'a Context, folder: &'a Path) -> anyhow::Result<Option<Self>> {
        let Some(repo) = Repo::around(context, folder)? else { return Ok(None) };
        let head = repo.head(context).commit;
        if head.is_none() {
            // This succeeds for a branch with no commit yet, and fails for a damaged one.
            repo.git(context).args(["symbolic-ref", "HEAD"]).output()?;
        }
        let shallow = context.files.text(&repo.common_dir.join("shallow"))?.unwrap_or_default();
        let boundary = shallow.lines().map(String::from).collect();
        Ok(Some(Self { context, repo, folder, head, boundary }))
    }

    /// The commits that `git log -- PATHSPECS` lists by default, in its order.
    pub fn touches(&self, pathspecs: &[String], reach: LookBack) -> Result<Vec<Touch>, Unanswered> {
        let Some(head) = &self.head else { return Ok(Vec::new()) };
        let walk = self.git().args(["rev-list", "--timestamp", &reach.flag(), head, "--"]);
        let listed =
            walk.args(pathspecs).output().map_err(|error| self.explain(error, pathspecs))?;
        let touch = |line: &str| line.split_once(' ').and_then(|(at, id)| self.touch(at, id));
        Ok(String::from_utf8_lossy(&listed).lines().filter_map(touch).collect())
    }

    /// Those of `files` that are edited, staged, or untracked and not ignored by the repository.
    pub fn uncommitted(&self, files: &[&Path]) -> Result<HashSet<PathBuf>, RunError> {
        let settings = ["-c", "core.excludesFile=/dev/null", "--literal-pathspecs"];
        let status = ["status", "--porcelain=v1", "-z", "--no-renames", "--no-branch"];
        let scope = ["--untracked-files=all", "--ignore-submodules=all", "--"];
        let git = self.git().args(self.repo.without_filters(self.context)?);
        let output = git.args(settings).args(status).args(scope).args(files).output()?;
        let changed: HashSet<_> = fields(&output)
            .filter_map(|record| Some(self.repo.root.join(path_from(record.get(3..)?))))
            .collect();
        let is_changed = |file: &&&Path| changed.contains(&self.folder.join(file));
        Ok(files.iter().filter(is_changed).map(|file| file.to_path_buf()).collect())
    }

    /// Those of `files` that a sparse checkout keeps off the disk, though nobody deleted them.
    pub fn left_out(&self, files: &[&Path]) -> Result<HashSet<PathBuf>, RunError> {
        let Some(head) = &self.head else { return Ok(HashSet::new()) };
        let git = || self.git().args(["--literal-pathspecs"]);
        let in_head =
            git().args(["ls-tree", "-z", "--name-only", head, "--"]).args(files).output()?;
        let mut absent: HashSet<_> = fields(&in_head).map(path_from).collect();
        absent.retain(|file| !self.context.files.is_present(&self.folder.join(file)));
        if absent.is_empty() {
            return Ok(absent);
        }
        let tops: HashSet<_> = absent.iter().filter_map(|file| file.iter().next()).collect();
        let index = git()
            .args(self.repo.list_index(self.context))
            .args(["-t", "--"])
            .args(&tops)
            .output()?;
        let skipped = fields(&index).filter_map(|record| record.strip_prefix(b"S ")).map(path_from);
        let skipped: HashSet<_> = skipped.collect();
        absent.retain(|file| file.ancestors().any(|path| skipped.contains(path)));
        Ok(absent)
    }

    fn touch(&self, seconds: &str, commit: &str) -> Option<Touch> {
        let committed = DateTime::from_timestamp(seconds.parse().ok()?, 0)?;
        Some(Touch { committed, at_boundary: self.boundary.contains(commit) })
    }

    fn git(&self) -> Program<'a> {
        program(self.context, self.folder).args(["-c", "core.useReplaceRefs=true"])
    }

    fn explain(&self, error: RunError, pathspecs: &[String]) -> Unanswered {
        // With no commit to show, git does no more than read the pathspecs.
        let parse = || self.git().args(["rev-list", "-0", "HEAD", "--"]);
        match error {
            RunError::Failed { .. } if parse().output().is_err() => Unanswered::Unreadable(error),
            RunError::Failed { .. } if parse().args(pathspecs).output().is_err() => {
                Unanswered::Refused(error)
            }
            RunError::Failed { .. } if self.repo.is_partial() => Unanswered::NotFetched,
            _ => Unanswered::Unreadable(error),
        }
    }
}
