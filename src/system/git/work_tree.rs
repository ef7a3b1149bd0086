//! Questions about the work tree. The `git` program answers them: git2 misreads sparse checkouts,
//! split indexes and filtered files. Paths are relative to the checkout's root.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use git2::{IndexEntry, IndexEntryExtendedFlag};

use super::nul_separated;
use super::{Repo, Version, entry_in, fields, matches, path_from, program};
use crate::model::path::PathSet;
use crate::model::path::below;
use crate::system::context::Context;
use crate::system::files::FileKind;
use crate::system::files::Visited;
use crate::system::parallel;
use crate::system::process::{Finished, RunError};

/// `git status`, as far as it is needed.
#[derive(Debug, Default)]
pub struct GitStatus {
    pub upstream: Option<String>,
    /// Commits that the upstream, as last fetched, lacks.
    pub ahead: usize,
    /// Commits that only the upstream has.
    pub behind: usize,
    /// Changed and untracked paths. A wholly untracked folder is one path.
    pub dirty: Vec<PathBuf>,
}

/// A file that git does not ignore.
#[derive(Debug)]
pub struct ListedFile {
    pub path: PathBuf,
    /// A sparse checkout may leave it off the disk without its having been deleted.
    pub sparse: bool,
}

/// A listing that is whole.
pub(super) fn complete(listing: Finished) -> Result<Vec<u8>, RunError> {
    // git only warns about a folder that it cannot open.
    match memchr::memmem::find(&listing.stderr, b"could not open directory") {
        Some(_) => Err(listing.failure()),
        None => listing.success(),
    }
}

impl Repo {
    /// The state of `within`, or of the whole checkout when that is empty.
    pub fn status(&self, context: &Context, within: &[PathBuf]) -> Result<GitStatus, RunError> {
        self.status_with(context, "--untracked-files=normal", within)
    }

    /// Whether a file below `folder` differs from HEAD. Git runs at the first question, and where it
    /// fails, every file may.
    pub fn uncommitted<'a>(
        &'a self,
        context: &'a Context,
        folder: &'a Path,
    ) -> impl Fn(&Path) -> bool {
        let status = LazyCell::new(|| {
            let within = Path::new(".").join(folder.strip_prefix(&self.root).ok()?);
            self.status(context, &[within]).ok()
        });
        move |file| match (&*status, file.strip_prefix(&self.root)) {
            (Some(status), Ok(path)) => status.dirty.iter().any(|dirty| path.starts_with(dirty)),
            _ => true,
        }
    }

    /// Each file under `within` that is changed, staged or new.
    pub fn dirty_files(
        &self,
        context: &Context,
        within: &[PathBuf],
    ) -> Result<Vec<PathBuf>, RunError> {
        match self.clean_status(within) {
            Some(_) => Ok(Vec::new()),
            None => Ok(self.status_with(context, "--untracked-files=all", within)?.dirty),
        }
    }

    /// Every tracked file that has changed.
    pub fn changed(&self, context: &Context) -> Result<HashSet<PathBuf>, RunError> {
        let listed = self.status_with(context, "--untracked-files=no", &[])?.dirty;
        Ok(listed.into_iter().chain(self.changed_unseen(context)?).collect())
    }

    /// Changed files that `git status` has been told to overlook, and that still stop a merge.
    fn changed_unseen(&self, context: &Context) -> Result<Vec<PathBuf>, RunError> {
        let output =
            self.git(context).args(self.list_index(context)).args(["-v", "--stage"]).output()?;
        let overlooked = |record| match entry_in(record)? {
            (["S" | "s" | "h", mode, blob, _], path) => Version::new(path, mode, blob),
            _ => None,
        };
        let has_changed = |staged: &Version| {
            let path = self.root.join(&staged.path);
            context.files.is_present(&path) && !staged.is_on_disk_at(&context.files, &path)
        };
        let changed = fields(&output).filter_map(overlooked).filter(has_changed);
        Ok(changed.map(|staged| staged.path).collect())
    }

    fn status_with(
        &self,
        context: &Context,
        untracked: &str,
        within: &[PathBuf],
    ) -> Result<GitStatus, RunError> {
        let flags = ["--porcelain=v2", "-z", "--branch", "--ahead-behind", "--no-renames"];
        let quick = [untracked, "--ignore-submodules=all", "--"];
        let output = self
            .git(context)
            .args(self.without_filters(context)?)
            .args(["status"])
            .args(flags)
            .args(quick)
            .args(within)
            .output()?;
        let mut status = GitStatus::default();
        for record in fields(&output) {
            let after = |words: usize| {
                record.splitn(words + 1, |&byte| byte == b' ').last().unwrap_or_default()
            };
            let text = String::from_utf8_lossy(record);
            match text.split(' ').collect::<Vec<_>>()[..] {
                ["#", "branch.upstream", upstream] => status.upstream = Some(upstream.to_owned()),
                ["#", "branch.ab", ahead, behind] => {
                    let number =
                        |signed: &str| signed.trim_start_matches(['+', '-']).parse().unwrap_or(0);
                    (status.ahead, status.behind) = (number(ahead), number(behind));
                }
                ["1", ..] => status.dirty.push(path_from(after(8))),
                ["u", ..] => status.dirty.push(path_from(after(10))),
                ["?", ..] => status.dirty.push(path_from(after(1))),
                _ => {}
            }
        }
        Ok(status)
    }

    /// Tracked files under `within`, and untracked ones that are not ignored. What a plan adds is taken not to be.
    pub fn unignored(
        &self,
        context: &Context,
        within: &[PathBuf],
    ) -> Result<Vec<ListedFile>, RunError> {
        let mut listed = self.unignored_on_disk(context, within)?;
        let added = context.files.planned();
        let mut planned: BTreeSet<_> =
            added.iter().filter_map(|path| below(path, &self.root)).collect();
        if !planned.is_empty() {
            for file in &listed {
                planned.remove(&*file.path);
            }
            planned.retain(|path| {
                within.iter().any(|top| path.starts_with(top.strip_prefix(".").unwrap_or(top)))
            });
            listed.extend(
                planned.into_iter().map(|path| ListedFile { path: path.to_owned(), sparse: false }),
            );
        }
        Ok(listed)
    }

    fn unignored_on_disk(
        &self,
        context: &Context,
        within: &[PathBuf],
    ) -> Result<Vec<ListedFile>, RunError> {
        if let Some(tracked) = self.indexed(within)
            && self.holds_only(&PathSet::of(tracked.iter().map(|file| &*file.path)), within)
        {
            return Ok(tracked);
        }
        let list = ["-t", "--cached", "--others", "--exclude-standard", "--"];
        let output = complete(
            self.git(context).args(self.list_index(context)).args(list).args(within).run()?,
        )?;
        let listed = |record: &[u8]| {
            Some(ListedFile { path: path_from(record.get(2..)?), sparse: record.starts_with(b"S") })
        };
        Ok(fields(&output).filter_map(listed).collect())
    }

    /// Whether any file at or under `path` is tracked.
    pub fn tracks(&self, context: &Context, path: &Path) -> Result<bool, RunError> {
        match self.indexed(&[path.to_owned()]) {
            Some(tracked) => Ok(!tracked.is_empty()),
            None => Ok(!self.tracked(context, path)?.is_empty()),
        }
    }

    /// The files under `within` that the index has as executable.
    pub fn executables(
        &self,
        context: &Context,
        within: &[PathBuf],
    ) -> Result<HashSet<PathBuf>, RunError> {
        let output = self
            .git(context)
            .args(self.list_index(context))
            .args(["--stage", "--"])
            .args(within)
            .output()?;
        let executable = |record| match entry_in(record)? {
            (["100755", _, _], path) => Some(path_from(path)),
            _ => None,
        };
        Ok(fields(&output).filter_map(executable).collect())
    }

    /// The index's entries under `within`, where git2 can read it.
    pub fn indexed(&self, within: &[PathBuf]) -> Option<Vec<ListedFile>> {
        let listed = |entry: &IndexEntry| ListedFile {
            sparse: IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended)
                .is_skip_worktree(),
            path: path_from(&entry.path),
        };
        Some(self.index()?.within(within).map(listed).collect())
    }

    /// Whether nothing but the `known` files is under `within`. Then no ignore rule matters, and `git`,
    /// which alone reads those rules faithfully, need not be started.
    pub(super) fn holds_only(&self, known: &PathSet<'_>, within: &[PathBuf]) -> bool {
        const FOLDERS_PER_THREAD: usize = 48;
        // The walk then finds them listed.
        let folders: Vec<_> =
            known.folders().filter(|folder| !folder.as_os_str().is_empty()).collect();
        if folders.len() >= 2 * FOLDERS_PER_THREAD {
            parallel::map_busy(&folders, FOLDERS_PER_THREAD, |it| {
                self.files.list(&self.root.join(it)).is_ok()
            });
        }
        let mut has_others = false;
        for start in within {
            let start = self.root.join(start.strip_prefix(".").unwrap_or(start));
            let errors =
                self.files.walk(start.components().as_path(), |Visited { path, kind, .. }| {
                    let inside = below(path, &self.root).unwrap_or(path);
                    if has_others || inside.as_os_str() == ".git" {
                        return false;
                    }
                    // A folder where a file is tracked holds untracked files, or is a submodule.
                    let is_folder = kind == FileKind::Folder;
                    has_others =
                        if is_folder { !known.has_folder(inside) } else { !known.has_file(inside) };
                    is_folder && !has_others
                });
            has_others |= !errors.is_empty();
        }
        !has_others
    }

    /// False if no tracked file has a name that ends so. It is far quicker than asking.
    pub fn may_track(&self, ending: &str) -> bool {
        let folder = self.with_library(|repository| repository.path().to_owned());
        let index = folder.and_then(|folder| self.files.bytes(&folder.join("index")).ok());
        // A split index keeps its entries in another file, which its `link` extension names.
        let mentions = |index: &[u8]| {
            [ending, "link\0"]
                .iter()
                .any(|text| memchr::memmem::find(index, text.as_bytes()).is_some())
        };
        index.is_none_or(|index| index.as_deref().is_some_and(mentions))
    }

    /// Those of `paths` that are tracked, or that `git add -A` would add.
    pub fn exposed(&self, context: &Context, paths: &[PathBuf]) -> Result<Vec<PathBuf>, RunError> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let list = [
            "--cached",
            "--others",
            "--exclude-standard",
            "--directory",
            "--no-empty-directory",
            "--",
        ];
        let output =
            self.git(context).args(self.list_index(context)).args(list).args(paths).output()?;
        let listed: Vec<_> = fields(&output).map(path_from).collect();
        let is_listed = |path: &&PathBuf| {
            listed.iter().any(|entry| entry.starts_with(path) || path.starts_with(entry))
        };
        Ok(paths.iter().filter(is_listed).cloned().collect())
    }

    /// Tracked files under `folder`.
    pub fn tracked(&self, context: &Context, folder: &Path) -> Result<HashSet<PathBuf>, RunError> {
        let output = self
            .git(context)
            .args(self.list_index(context))
            .args(["--"])
            .args([Path::new(".").join(folder)])
            .output()?;
        Ok(fields(&output).map(path_from).collect())
    }

    /// Those of `paths` that an ignore rule matches, whether or not they exist.
    pub fn ignored(
        &self,
        context: &Context,
        paths: &[&Path],
    ) -> Result<HashSet<PathBuf>, RunError> {
        let input = nul_separated(paths.iter().copied());
        let check = ["check-ignore", "-z", "--stdin", "--no-index"];
        let answer = program(context, &self.root).args(check).input(input).run()?;
        Ok(fields(&matches(answer)?).map(path_from).collect())
    }
}
