//! `await-inner-loops`: each repository needs a pull request, and each of those must be complete.

use std::path::{Path, PathBuf};

use super::{GateResult, WorkItem};
use crate::engines::work_items::artifacts::read_utf8;
use crate::engines::work_items::state::FILE_NAMES;
use crate::model::file_error::FileError;
use crate::model::path::name_of;
use crate::syntax::json;
use crate::system::files::Files;

const FOLDER: &str = "pr-loops";
const LOOP_PREFIX: &str = "pr-";
const LAST_NODE: &str = "complete";

/// One pull request's state file.
struct InnerLoop {
    /// The folder of its repository, as in `acme__kettle`; `None` for the origin's.
    repo: Option<String>,
    name: String,
    is_complete: bool,
}

pub fn run(item: &WorkItem<'_>) -> GateResult {
    let files = item.artifacts.files;
    let repos = item.state.repos();
    if let Some(repo) = repos.iter().find(|repo| !is_repo_name(repo)) {
        return GateResult::Block(vec![format!("`repos` has {repo}, which is not OWNER/REPO")]);
    }
    let loops = match loops_in(files, &item.artifacts.folder.join(FOLDER)) {
        Ok(loops) => loops,
        Err(unreadable) => return GateResult::Block(vec![unreadable.to_string()]),
    };
    let origin = match (!repos.is_empty()).then(|| item.checkouts.origin_url(item.root)).transpose()
    {
        Ok(url) => url.flatten().and_then(|url| owner_and_repo(&url)),
        Err(unreadable) => return GateResult::unevaluated(unreadable),
    };
    let has_loop = |repo: &String| {
        let folder = (origin.as_ref() != Some(repo)).then(|| repo.replace('/', "__"));
        loops.iter().any(|inner| inner.repo == folder)
    };
    let pending = loops.iter().filter(|inner| !inner.is_complete);
    let missing = repos.iter().filter(|repo| !has_loop(repo));
    let mut messages: Vec<_> = pending
        .map(|inner| format!("the pull request loop {} is not complete", inner.name))
        .chain(missing.map(|repo| format!("{repo} has no pull request loop yet")))
        .collect();
    messages.dedup();
    if messages.is_empty() { GateResult::Pass } else { GateResult::Wait(messages) }
}

fn loops_in(files: &Files, top: &Path) -> Result<Vec<InnerLoop>, FileError> {
    let mut loops = Vec::new();
    for folder in files.paths_in(top)? {
        loops.extend(loops_at(files, &folder, None));
        for below in files.paths_in(&folder)? {
            loops.extend(loops_at(files, &below, Some(&name_of(&folder))));
        }
    }
    Ok(loops)
}

/// One for each state file in `folder`. A file that cannot be read is not complete.
fn loops_at(files: &Files, folder: &Path, repo: Option<&str>) -> Vec<InnerLoop> {
    let name = name_of(folder);
    if !name.starts_with(LOOP_PREFIX) {
        return Vec::new();
    }
    let inner = |file: PathBuf| {
        let state = read_utf8(files, &file).and_then(|text| json::value_in(&file, &text));
        InnerLoop {
            repo: repo.map(String::from),
            name: repo.map_or_else(|| name.clone(), |repo| format!("{repo}/{name}")),
            is_complete: state.is_ok_and(|state| state["currentNode"] == LAST_NODE),
        }
    };
    let states = FILE_NAMES.iter().map(|file| folder.join(file));
    states.filter(|file| files.is_present(file)).map(inner).collect()
}

fn is_repo_name(text: &str) -> bool {
    let is_part = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    text.contains('/') && text.split('/').all(is_part)
}

/// The last two parts of a remote's URL, in lower case.
fn owner_and_repo(url: &str) -> Option<String> {
    let path = url.trim().trim_end_matches('/');
    let mut parts = path.strip_suffix(".git").unwrap_or(path).rsplit(['/', ':']);
    let (repo, owner) = (parts.next()?, parts.next()?);
    Some(format!("{owner}/{repo}").to_lowercase())
}
