//! What files held in the past. Each question is one run of `git` for all paths together, and
//! reads no file contents unless asked, so a blobless clone can answer it.

use std::collections::HashMap;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use git2::{ErrorClass, ErrorCode, Repository};
use sha1::Sha1;
use sha2::digest::Output;
use sha2::{Digest, Sha256};

use super::{Repo, entry_in, fields, path_from};
use crate::model::bytes::hex;
use crate::model::file_error::FileError;
use crate::model::time::Stamp;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::process::RunError;

/// The name of a file's contents, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobId(pub(super) String);

impl BlobId {
    /// Whether this names `content`, under whichever hash function the repository uses.
    pub fn names(&self, content: &Hashed<'_>) -> bool {
        const SHA1_DIGITS: usize = 40;
        let Hashed { bytes, id } = content;
        let hash = || match self.0.len() {
            SHA1_DIGITS => hex(&hash_of::<Sha1>("blob", bytes)),
            _ => hex(&hash_of::<Sha256>("blob", bytes)),
        };
        *id.get_or_init(hash) == self.0
    }
}

/// The name that git gives an object of this `kind`.
pub(super) fn hash_of<D: Digest>(kind: &str, content: &[u8]) -> Output<D> {
    D::new().chain_update(format!("{kind} {}\0", content.len())).chain_update(content).finalize()
}

/// Contents that are hashed once, however many ids of one repository they are compared with.
pub struct Hashed<'a> {
    bytes: &'a [u8],
    id: std::cell::OnceCell<String>,
}

impl<'a> Hashed<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, id: std::cell::OnceCell::new() }
    }
}

/// One state of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub path: PathBuf,
    pub blob: BlobId,
    pub executable: bool,
}

impl Version {
    /// `None` for a side of a change where there is no file: added, deleted, or a submodule.
    pub(super) fn new(path: &[u8], mode: &str, blob: &str) -> Option<Self> {
        matches!(mode, "100644" | "100755" | "120000").then(|| Self {
            path: path_from(path),
            blob: BlobId(blob.to_owned()),
            executable: mode == "100755",
        })
    }

    /// Whether the file at `path` has exactly these bytes and this mode.
    pub fn is_on_disk_at(&self, files: &Files, path: &Path) -> bool {
        content_as_git_stores_it(files, path)
            .is_ok_and(|bytes| self.blob.names(&Hashed::new(&bytes)))
            && (files.is_link(path) || self.executable == files.is_executable(path))
    }
}

fn content_as_git_stores_it(files: &Files, path: &Path) -> Result<Vec<u8>, FileError> {
    match files.link_target(path) {
        Some(target) => Ok(target.into_os_string().into_vec()),
        None => Ok(files.bytes(path)?.unwrap_or_default()),
    }
}

/// Why a file may have had versions that were not found.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Gap {
    #[error("it is not under git")]
    NoRepository,
    #[error("it is a shallow clone")]
    Shallow,
    #[error("it is a partial clone, and some old versions are not on this disk")]
    Partial,
    #[error("its history cannot be read: {0}")]
    Unreadable(RunError),
}

/// Every version that could be found, newest first.
#[derive(Debug, Default)]
pub struct History {
    pub versions: Vec<Version>,
    pub gap: Option<Gap>,
}

impl Repo {
    /// The versions of the files under `within` that are reachable from HEAD, merged branches
    /// included. With `since`, only those that came after that commit.
    pub fn history(&self, context: &Context, within: &[PathBuf], since: Option<&str>) -> History {
        let shallow = self.is_shallow().then_some(Gap::Shallow);
        if since.is_none()
            && let Some(Some(versions)) = self.with_library(|it| short_history(it, within))
        {
            return History { versions, gap: shallow };
        }
        let walk = [
            "log",
            "--full-history",
            "--diff-merges=separate",
            "--root",
            "--format=",
            "--topo-order",
        ];
        // A new repository has no HEAD yet, and a commit that was amended may have been pruned.
        let raw = [
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-relative",
            "--ignore-missing",
            "HEAD",
        ];
        let older = since.map(|commit| format!("^{commit}"));
        let log = match self
            .git(context)
            .args(walk)
            .args(raw)
            .args(older)
            .args(["--"])
            .args(within)
            .run()
        {
            Ok(log) => log,
            Err(error) => {
                return History { versions: Vec::new(), gap: Some(Gap::Unreadable(error)) };
            }
        };
        let mut versions = Vec::new();
        let mut records = fields(&log.stdout);
        while let (Some(change), Some(path)) = (records.next(), records.next()) {
            let change = String::from_utf8_lossy(change);
            if let [old_mode, mode, old_blob, blob, _] =
                change.trim_start_matches(['\n', ':']).split(' ').collect::<Vec<_>>()[..]
            {
                versions.extend(Version::new(path, mode, blob));
                versions.extend(Version::new(path, old_mode, old_blob).filter(|_| since.is_none()));
            }
        }
        let gap = match log.code {
            Some(0) => shallow,
            _ if self.is_partial() => Some(Gap::Partial),
            _ => Some(Gap::Unreadable(log.failure())),
        };
        History { versions, gap }
    }

    pub(super) fn is_partial(&self) -> bool {
        let packs = self.files.paths_in(&self.common_dir.join("objects/pack")).unwrap_or_default();
        packs.iter().any(|pack| pack.extension().is_some_and(|ending| ending == "promisor"))
    }

    /// The short name and the time of the newest commit that changed `path`.
    pub fn newest_commit(&self, context: &Context, path: &Path) -> Option<(String, Stamp)> {
        let log = self.git(context).args(["log", "-1", "--format=%h %cI", "--"]).args([path]);
        let answer = String::from_utf8(log.output().ok()?).ok()?;
        let (commit, time) = answer.trim().split_once(' ')?;
        Some((commit.to_owned(), Stamp::parse(time)?))
    }

    /// The files under `within` as `commit` has them.
    pub fn files_at(
        &self,
        context: &Context,
        commit: &str,
        within: &[PathBuf],
    ) -> Result<Vec<Version>, RunError> {
        let output =
            self.git(context).args(["ls-tree", "-r", "-z", commit, "--"]).args(within).output()?;
        let version = |record| {
            let ([mode, _, blob], path) = entry_in(record)?;
            Version::new(path, mode, blob)
        };
        Ok(fields(&output).filter_map(version).collect())
    }

    /// The contents of those `blobs` that are on this disk, and why some are not.
    pub fn contents(
        &self,
        context: &Context,
        blobs: &[&BlobId],
    ) -> (HashMap<BlobId, Vec<u8>>, Option<Gap>) {
        let mut found = HashMap::new();
        let mut wanted = blobs;
        let mut failure = None;
        // Some versions of git stop at a blob that a partial clone lacks, so the rest are asked again.
        while !wanted.is_empty() {
            let input =
                wanted.iter().flat_map(|blob| format!("{}\n", blob.0).into_bytes()).collect();
            let batch = match self.git(context).args(["cat-file", "--batch"]).input(input).run() {
                Ok(batch) => batch,
                Err(error) => return (found, Some(Gap::Unreadable(error))),
            };
            failure = Some(batch.failure());
            let answered = read_batch(&batch.stdout, &mut found);
            wanted = wanted.get(answered + 1..).unwrap_or_default();
        }
        let gap = failure.filter(|_| blobs.iter().any(|blob| !found.contains_key(blob)));
        (
            found,
            gap.map(|error| if self.is_partial() { Gap::Partial } else { Gap::Unreadable(error) }),
        )
    }
}

/// The versions of a few `files`, where history is one line that is read sooner than `git` starts.
fn short_history(repository: &Repository, files: &[PathBuf]) -> Option<Vec<Version>> {
    const MOST_COMMITS: usize = 24;
    const MOST_FILES: usize = 4;
    if repository.references_glob("refs/replace/*").ok()?.next().is_some() {
        return None;
    }
    let head = repository
        .head()
        .ok()?
        .peel_to_commit()
        .ok()
        .filter(|_| (1..=MOST_FILES).contains(&files.len()));
    let line = std::iter::successors(head, |commit| commit.parent(0).ok());
    let commits: Vec<_> = line.take(MOST_COMMITS).collect();
    if commits.last()?.parent_count() > 0 || commits.iter().any(|commit| commit.parent_count() > 1)
    {
        return None;
    }
    let mut versions = Vec::new();
    for commit in commits {
        let tree = commit.tree().ok()?;
        for file in files {
            let entry = match tree.get_path(file) {
                Err(error)
                    if error.code() == ErrorCode::NotFound
                        && error.class() == ErrorClass::Tree
                        && !file.starts_with(".") =>
                {
                    continue;
                }
                entry => entry.ok()?,
            };
            // A folder is left to `git`.
            let mode = format!("{:o}", entry.filemode());
            versions.push(Version::new(
                file.as_os_str().as_encoded_bytes(),
                &mode,
                &entry.id().to_string(),
            )?);
        }
    }
    versions.dedup();
    Some(versions)
}

/// Collects the blobs in `cat-file --batch` output, and returns how many requests it answers.
fn read_batch(mut output: &[u8], found: &mut HashMap<BlobId, Vec<u8>>) -> usize {
    let mut answered = 0;
    while let Some(end) = output.iter().position(|&byte| byte == b'\n') {
        let header = String::from_utf8_lossy(&output[..end]);
        output = &output[end + 1..];
        if let [blob, _, size] = header.split(' ').collect::<Vec<_>>()[..] {
            let Some((content, rest)) =
                size.parse().ok().and_then(|size| output.split_at_checked(size))
            else {
                break;
            };
            found.insert(BlobId(blob.to_owned()), content.to_vec());
            output = rest.get(1..).unwrap_or_default();
        }
        answered += 1;
    }
    answered
}

/// How a commit stands to HEAD.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lineage {
    InHistory,
    /// A reset, a rebase or another branch has left it behind. They last agreed at this commit.
    Left(Option<String>),
}

impl Repo {
    pub fn lineage(&self, context: &Context, commit: &str) -> Lineage {
        let in_process = |repository: &Repository| {
            let (head, commit) = (repository.refname_to_id("HEAD").ok()?, commit.parse().ok()?);
            Some(
                if head == commit { head } else { repository.merge_base(head, commit).ok()? }
                    .to_string(),
            )
        };
        let shared = (self.with_library(in_process).flatten()).or_else(|| {
            self.one_line(context, &["merge-base", "--end-of-options", commit, "HEAD"])
        });
        match shared {
            Some(shared) if shared == commit => Lineage::InHistory,
            // A shallow clone forgets where each update came from, and a HEAD that cannot be read says nothing.
            None if self.is_shallow() || self.head(context).commit.is_none() => Lineage::InHistory,
            shared => Lineage::Left(shared),
        }
    }

    fn is_shallow(&self) -> bool {
        self.files.is_present(&self.common_dir.join("shallow"))
    }
}
