//! Where the transcripts lie, and which are the newest.

use std::cmp::Reverse;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::Deserialize;

use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::records::{HISTORY, LONGEST_NAME, PROJECTS, SUBAGENTS};
use crate::model::path::{folder_of, name_of};
use crate::system::context::Context;
use crate::system::files::{FileKind, Files};

/// What is read of a file's start, where the hooks of a session's start have their records.
const HEAD: u64 = 32 * 1024;
/// What is read of its end. Of a session's own transcript it is more: the first prompt alone fills 150 KB.
pub(super) const TAIL: u64 = 128 * 1024;
pub(super) const TAIL_OF_SESSION: u64 = 512 * 1024;
const TAIL_OF_HISTORY: u64 = 4 * 1024;
pub(super) const GAP: &[u8] = b"...";

pub struct Archive {
    /// Not watched: a session appends to its transcript all the time.
    pub(super) files: Files,
    projects: PathBuf,
}

/// A transcript or a server's log.
#[derive(Clone)]
pub struct Log {
    pub path: PathBuf,
    pub len: u64,
    pub modified: (i64, i64),
}

impl Archive {
    /// `None` where the user has turned reading off.
    pub fn open(context: &Context) -> Option<Self> {
        context.config.records.read.then(|| Self {
            files: context.files.unwatched(),
            projects: context.home.join(PROJECTS),
        })
    }

    /// For a command that has nothing else to go on.
    pub fn required(context: &Context) -> anyhow::Result<Self> {
        let config = context.config_file.display();
        Self::open(context).with_context(|| {
            format!("this needs Claude Code's records, and {config} says `[records] read = false`")
        })
    }

    /// One for each folder in which a session has started.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        self.files.paths_in(&self.projects).unwrap_or_default()
    }

    /// Those in which a session has started most lately.
    pub(super) fn newest_folders(&self, most: usize) -> Vec<PathBuf> {
        let mut found =
            self.files.metadata_in(&self.projects, |entry| entry.kind != FileKind::File);
        found.sort_by_key(|(_, folder)| Reverse(folder.modified));
        found.into_iter().take(most).map(|(name, _)| self.projects.join(name)).collect()
    }

    pub(super) fn folders_of(&self, start: &Path) -> Vec<PathBuf> {
        folders_named_after(&self.files, &self.projects, start)
    }

    /// Those that may be of sessions in `root` or below it.
    pub(super) fn folders_below(&self, root: &Path) -> Vec<PathBuf> {
        let name = folder_name(root);
        let mut folders = self.folders();
        folders.retain(|folder| name_of(folder).starts_with(&name));
        folders
    }

    pub(super) fn logs_in(&self, folder: &Path) -> Vec<Log> {
        let found = self.files.metadata_in(folder, |entry| is_log(entry.name.as_ref()));
        let regular = found.into_iter().filter(|(_, file)| file.is_file() && file.len > 0);
        regular
            .map(|(name, file)| Log {
                path: folder.join(name),
                len: file.len,
                modified: file.modified,
            })
            .collect()
    }

    pub(super) fn newest_in(&self, folders: &[PathBuf], most: usize) -> Vec<Log> {
        let mut logs: Vec<_> = folders.iter().flat_map(|folder| self.logs_in(folder)).collect();
        logs.sort_by_key(|log| Reverse(log.modified));
        logs.truncate(most);
        logs
    }

    /// The newest transcripts of the subagents of `session`.
    pub(super) fn subagents_of(&self, session: &Log, most: usize) -> Vec<Log> {
        self.newest_in(&[session.path.with_extension("").join(SUBAGENTS)], most)
    }

    /// Where the last prompt was typed. A session that goes on leaves no other trace outside its own file.
    pub(super) fn last_prompted_in(&self) -> Option<PathBuf> {
        #[derive(Deserialize)]
        struct Typed {
            project: PathBuf,
        }
        let path = self.projects.with_file_name(HISTORY);
        let len = self.files.metadata(&path).ok()?.filter(|it| it.is_file())?.len;
        let (mut file, mut lines) = (self.files.open(&path).ok()?, Vec::new());
        file.seek(SeekFrom::Start(len.saturating_sub(TAIL_OF_HISTORY))).ok()?;
        file.take(TAIL_OF_HISTORY).read_to_end(&mut lines).ok()?;
        let mut rows = lines.rsplit(|&byte| byte == b'\n');
        rows.find_map(|line| serde_json::from_slice::<Typed>(line).ok()).map(|it| it.project)
    }

    /// The start of `log` and its last `tail` bytes, with the line `GAP` between them. The lines that are cut do not parse.
    pub(super) fn open_ends(&self, log: &Log, tail: u64) -> io::Result<Box<dyn Read>> {
        if log.len <= HEAD {
            let whole = self.files.head(&log.path, HEAD as usize).map_err(io::Error::other)?;
            return Ok(Box::new(Cursor::new(whole.unwrap_or_default())));
        }
        let mut file = self.files.open(&log.path).map_err(io::Error::other)?;
        if log.len <= HEAD + tail {
            return Ok(Box::new(file.take(log.len)));
        }
        let mut head = Vec::with_capacity(HEAD as usize + GAP.len() + 2);
        file.by_ref().take(HEAD).read_to_end(&mut head)?;
        head.extend([b"\n", GAP, b"\n"].concat());
        file.seek(SeekFrom::Start(log.len - tail))?;
        Ok(Box::new(Cursor::new(head).chain(file.take(tail))))
    }

    pub(super) fn ends(&self, log: &Log, tail: u64) -> Vec<u8> {
        let mut lines = Vec::with_capacity(log.len.min(HEAD + tail) as usize);
        // What was read before an error still counts.
        let _ = self.open_ends(log, tail).and_then(|mut ends| ends.read_to_end(&mut lines));
        lines
    }
}

impl Log {
    /// Where its session started, given the working folder of any row, which follows `cd`.
    pub fn start_above<'p>(&self, cwd: &'p Path) -> Option<&'p Path> {
        let spells = |start: &&Path| {
            let name = folder_name(start);
            let is_its_folder = |folder: &Path| match name.len() {
                LONGEST_NAME => name_of(folder).starts_with(&name),
                _ => name_of(folder) == name,
            };
            // A subagent's transcript lies two folders further down.
            folder_of(&self.path).ancestors().take(3).any(is_its_folder)
        };
        cwd.ancestors().find(spells).filter(|start| start.is_absolute())
    }
}

pub(super) fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "jsonl")
}

/// Two paths can have the same name, so it cannot be turned back into one.
pub(super) fn folder_name(path: &Path) -> String {
    let spelt =
        |unit| char::from_u32(u32::from(unit)).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    path.to_string_lossy().encode_utf16().take(LONGEST_NAME).map(spelt).collect()
}

pub(super) fn folders_named_after(files: &Files, parent: &Path, start: &Path) -> Vec<PathBuf> {
    let name = folder_name(start);
    if name.len() < LONGEST_NAME {
        return vec![parent.join(name)];
    }
    let all = files.paths_in(parent).unwrap_or_default();
    all.into_iter().filter(|folder| name_of(folder).starts_with(&name)).collect()
}

/// The folder of the transcripts of sessions that started in `start`.
pub(in crate::claude) fn folder_of_project(context: &Context, start: &Path) -> PathBuf {
    let projects = context.home.join(PROJECTS);
    let found = folders_named_after(&context.files, &projects, start).pop();
    found.unwrap_or_else(|| projects.join(folder_name(start)))
}

/// When the last session began at `root`; failing that, when its own files last changed. Any
/// session ranks above any such change.
pub fn last_use(context: &Context, root: &Path) -> [Option<(i64, i64)>; 2] {
    let changed = |folder: PathBuf| Some(context.files.metadata(&folder).ok()??.modified);
    [folder_of_project(context, root), root.join(CLAUDE_FOLDER)].map(changed)
}
