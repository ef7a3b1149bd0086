//! Stored snapshots: this machine's cache, and the folder that the machines share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Origin;
use super::received::{Detail, Received, Refusal};
use crate::system::config::MachineName;
use crate::system::context::Context;
use crate::system::{parallel, read};

const MACHINES_PER_THREAD: usize = 16;

/// What is stored about one machine.
#[derive(Debug, Default)]
pub struct Stored {
    /// The newer readable copy.
    pub best: Option<(Origin, Received)>,
    /// Why each other copy is unreadable.
    pub faults: Vec<Refusal>,
    pub file_in_share: Option<PathBuf>,
}

pub fn cache(context: &Context) -> PathBuf {
    context.state_dir.join("fleet")
}

/// The share, if one is configured. It is never created: an absent one may be an unmounted disk.
pub fn share(context: &Context) -> Result<Option<PathBuf>> {
    let Some(share) = context.config.fleet.share.as_ref().map(|share| context.configured(share))
    else {
        return Ok(None);
    };
    // Through `.`, so that a folder which may not be entered is an error too.
    let is_folder = read::metadata(&share.join("."))?.is_some();
    ensure!(is_folder, "the share, {}, is not a directory; mount or create it", share.display());
    Ok(Some(share))
}

pub fn file_in(folder: &Path, machine: &MachineName) -> PathBuf {
    folder.join(format!("{machine}.json"))
}

fn copy_in(
    folder: &Path,
    machine: &MachineName,
    detail: Detail,
) -> Option<Result<Received, Refusal>> {
    let file = file_in(folder, machine);
    let text = read::text(&file).map_err(Refusal::from).transpose()?;
    Some(text.and_then(|text| Received::parse(&file, &text, machine, detail)))
}

/// Whether the cache has a readable copy.
pub fn is_cached(context: &Context, machine: &MachineName) -> bool {
    matches!(copy_in(&cache(context), machine, Detail::Age), Some(Ok(_)))
}

/// The fleet: each declared machine, each with a snapshot in the share, and this one if it has a copy.
pub fn read(context: &Context, detail: Detail) -> Result<BTreeMap<MachineName, Stored>> {
    let (share, cache) = (share(context)?, cache(context));
    let declared: BTreeSet<_> =
        context.config.fleet.machines().map(|machine| machine.name.clone()).collect();
    let mut candidates = declared.clone();
    candidates.insert(context.machine.clone());
    for entry in share.as_deref().map(read::entries).transpose()?.unwrap_or_default() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let stem = name.strip_suffix(".json").filter(|stem| !stem.contains(".sync-conflict-"));
        candidates.extend(stem.and_then(|stem| MachineName::try_from(stem.to_owned()).ok()));
    }
    let candidates: Vec<_> = candidates.into_iter().collect();
    let stored = parallel::map_busy(&candidates, MACHINES_PER_THREAD, |machine| {
        let copy_in = |folder: &Path| copy_in(folder, machine, detail);
        let shared = share.as_deref().and_then(copy_in);
        let is_in_share = !matches!(shared, None | Some(Err(Refusal::Foreign(_))));
        let is_own = *machine == context.machine;
        let cached = (is_in_share || is_own || declared.contains(machine))
            .then(|| copy_in(&cache))
            .flatten();
        (is_in_share || declared.contains(machine) || cached.is_some()).then(|| {
            let file_in_share =
                shared.as_ref().and(share.as_deref()).map(|share| file_in(share, machine));
            Stored {
                file_in_share,
                ..best_of(context, [(Origin::Cache, cached), (Origin::Share, shared)])
            }
        })
    });
    Ok(candidates
        .into_iter()
        .zip(stored)
        .filter_map(|(machine, stored)| Some((machine, stored?)))
        .collect())
}

/// A copy from the future never hides one with a sound date. Of equals, the later one is taken.
fn best_of(context: &Context, copies: [(Origin, Option<Result<Received, Refusal>>); 2]) -> Stored {
    let mut faults = Vec::new();
    let readable = copies.into_iter().filter_map(|(origin, copy)| {
        copy?.map(|snapshot| (origin, snapshot)).map_err(|refusal| faults.push(refusal)).ok()
    });
    let best = readable.max_by_key(|(_, snapshot)| {
        (!snapshot.generated_at.is_ahead_of(context.now), snapshot.generated_at)
    });
    Stored { best, faults, file_in_share: None }
}
