//! Stored snapshots: this machine's cache, and the folder that the machines share.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::received::{Detail, Origin, Received, SnapshotError};
use crate::model::file_error::MAX_BYTES;
use crate::model::path::name_of;
use crate::model::shell::ShellLine;
use crate::system::config::MachineName;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::parallel;

const MACHINES_PER_THREAD: usize = 16;

/// `bob` writes a snapshot as one line, and all that the front door needs comes before this field.
const END_OF_HEADER: &str = r#","global":"#;
const HEADER_BYTES: usize = 2048;

/// What is stored about one machine.
#[derive(Debug, Default)]
pub struct Stored {
    /// The newer readable copy.
    pub best: Option<(Origin, Received)>,
    /// Why each other copy is unreadable.
    pub faults: Vec<SnapshotError>,
    pub file_in_share: Option<PathBuf>,
}

pub fn cache(context: &Context) -> PathBuf {
    context.state_dir.join("fleet")
}

/// Holds the path of the share, once that has held a snapshot.
pub fn share_note(context: &Context) -> PathBuf {
    context.state_dir.join("last-share")
}

pub fn has_held_snapshots(context: &Context, share: &Path) -> bool {
    let noted = context.files.bytes(&share_note(context)).ok().flatten();
    noted.is_some_and(|noted| noted == share.as_os_str().as_encoded_bytes())
}

/// Any entry shows that the disk is there, but for one that a file browser leaves.
pub fn is_bare(files: &Files, share: &Path) -> Result<bool> {
    Ok(files.list(share)?.iter().all(|entry| entry.name == ".DS_Store"))
}

/// The share, if one is configured. It is never created: an absent one may be an unmounted disk.
pub fn share(context: &Context) -> Result<Option<PathBuf>> {
    let Some(share) = context.config.fleet.share.as_ref().map(|share| context.configured(share))
    else {
        return Ok(None);
    };
    // Through `.`, so that a folder which may not be entered is an error too.
    let is_folder = context.files.metadata(&share.join("."))?.is_some();
    ensure!(is_folder, "the share, {}, is not a directory; mount or create it", share.display());
    ensure!(
        !(has_held_snapshots(context, &share) && is_bare(&context.files, &share)?),
        "the share, {}, held snapshots and is now empty; mount it, or if you emptied it run {}",
        share.display(),
        ShellLine::new("rm").path(&share_note(context)).to_shell_string(Some(&context.user_home))
    );
    Ok(Some(share))
}

pub fn file_in(folder: &Path, machine: &MachineName) -> PathBuf {
    folder.join(format!("{machine}.json"))
}

fn copy_in(
    files: &Files,
    folder: &Path,
    machine: &MachineName,
    detail: Detail,
) -> Option<Result<Received, SnapshotError>> {
    let file = file_in(folder, machine);
    let parse = |text: &str| Received::parse(&file, text, machine, detail);
    let header = if detail == Detail::Header { header_of(files, &file) } else { None };
    if let Some(Ok(snapshot)) = header.as_deref().map(parse)
        && snapshot.summary.host.verdict.is_some()
    {
        return Some(Ok(snapshot));
    }
    let text = files.text(&file).map_err(SnapshotError::from).transpose()?;
    Some(text.and_then(|text| parse(&text)))
}

/// The start of a large snapshot as a document of its own, if the file's end shows that it is all there.
fn header_of(files: &Files, path: &Path) -> Option<String> {
    let found = files.metadata(path).ok()??;
    let length = Some(found.len)
        .filter(|length| (HEADER_BYTES as u64..=MAX_BYTES as u64).contains(length))?;
    let file = files.open(path).ok()?;
    let (mut start, mut end) = ([0; HEADER_BYTES], [0; 2]);
    file.read_exact_at(&mut start, 0)
        .and_then(|()| file.read_exact_at(&mut end, length - 2))
        .ok()?;
    let start = String::from_utf8_lossy(&start);
    let (header, _) = start.split_once(END_OF_HEADER).filter(|_| end == *b"}\n")?;
    Some(format!("{header}}}"))
}

/// What this machine last published.
pub fn own_copy(context: &Context) -> Option<Received> {
    copy_in(&context.files, &cache(context), &context.machine, Detail::Whole)?.ok()
}

/// Whether the cache has a readable copy.
pub fn is_cached(context: &Context, machine: &MachineName) -> bool {
    matches!(copy_in(&context.files, &cache(context), machine, Detail::Header), Some(Ok(_)))
}

/// The fleet: each declared machine, each with a snapshot in the share, and this one if it has a copy.
pub fn read(context: &Context, detail: Detail) -> Result<BTreeMap<MachineName, Stored>> {
    let share = share(context)?;
    let declared: BTreeSet<_> =
        context.config.fleet.machines().map(|machine| machine.name.clone()).collect();
    let mut candidates = declared.clone();
    candidates.insert(context.machine.clone());
    for file in
        share.as_deref().map(|path| context.files.paths_in(path)).transpose()?.unwrap_or_default()
    {
        let name = name_of(&file);
        let stem = name.strip_suffix(".json").filter(|stem| !stem.contains(".sync-conflict-"));
        candidates.extend(stem.and_then(|stem| MachineName::try_from(stem.to_owned()).ok()));
    }
    let candidates: Vec<_> = candidates.into_iter().collect();
    let stored = parallel::map_busy(&candidates, MACHINES_PER_THREAD, |machine| {
        stored(context, share.as_deref(), machine, declared.contains(machine), detail)
    });
    Ok(candidates
        .into_iter()
        .zip(stored)
        .filter_map(|(machine, stored)| Some((machine, stored?)))
        .collect())
}

/// `None` when the fleet has no such machine.
pub fn read_one(context: &Context, machine: &MachineName) -> Result<Option<Stored>> {
    let is_declared = context.config.fleet.machines().any(|declared| declared.name == *machine);
    Ok(stored(context, share(context)?.as_deref(), machine, is_declared, Detail::Whole))
}

fn stored(
    context: &Context,
    share: Option<&Path>,
    machine: &MachineName,
    is_declared: bool,
    detail: Detail,
) -> Option<Stored> {
    let copy_in = |folder: &Path| copy_in(&context.files, folder, machine, detail);
    let shared = share.and_then(copy_in);
    let is_listed = is_declared || !matches!(shared, None | Some(Err(SnapshotError::Foreign(_))));
    let cached =
        if is_listed || *machine == context.machine { copy_in(&cache(context)) } else { None };
    let file_in_share = shared.as_ref().and(share).map(|share| file_in(share, machine));
    (is_listed || cached.is_some()).then(|| Stored {
        file_in_share,
        ..best_of(context, [(Origin::Cache, cached), (Origin::Share, shared)])
    })
}

/// A copy from the future never hides one with a sound date. Of equals, the later one is taken.
fn best_of(
    context: &Context,
    copies: [(Origin, Option<Result<Received, SnapshotError>>); 2],
) -> Stored {
    let mut faults = Vec::new();
    let readable = copies.into_iter().filter_map(|(origin, copy)| {
        copy?.map(|snapshot| (origin, snapshot)).map_err(|refusal| faults.push(refusal)).ok()
    });
    let best = readable.max_by_key(|(_, snapshot)| {
        (!snapshot.generated_at.is_ahead_of(context.now), snapshot.generated_at)
    });
    Stored { best, faults, file_in_share: None }
}
