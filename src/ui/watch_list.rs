//! Notices changes on disk by looking at a few hundred paths. Unlike the system's notifications, that
//! follows symlinks, works on a network share, has no limit on folders, and slows no other command's start.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use crate::adapters::work_items;
use crate::claude::folder::CLAUDE_FOLDER;
use crate::claude::mcp::PROJECT_FILE;
use crate::claude::state::StateFile;
use crate::claude::{AUTHORED, scripts};
use crate::engines::fleet::store;
use crate::monitor::ledger;
use crate::project::Machine;
use crate::render::concerns::Concern;
use crate::scopes::standing::WholeMachine;
use crate::system::read;

const BESIDE_AUTHORED: [&str; 3] = ["settings.local.json", "CLAUDE.md", "plugins"];
const IN_PROJECT: [&str; 3] = [PROJECT_FILE, "CLAUDE.md", "dev.json"];

/// Enough for `skills/NAME/SKILL.md`. What lies deeper waits for the timed check.
const LEVELS: usize = 2;

/// What differs after any write, rename or `chmod`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Absent,
    Present { inode: u64, size: u64, mode: u32, changed: (i64, i64) },
}

impl Mark {
    pub fn of(path: &Path) -> Self {
        let present = |found: Metadata| Self::Present {
            inode: found.ino(),
            size: found.size(),
            mode: found.mode(),
            changed: (found.ctime(), found.ctime_nsec()),
        };
        read::metadata(path).ok().flatten().map_or(Self::Absent, present)
    }

    fn may_be_after(self, moment: SystemTime) -> bool {
        /// A file's time comes from a coarser clock.
        const SLACK: Duration = Duration::from_millis(10);
        let since = (moment - SLACK).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let since = (since.as_secs().cast_signed(), i64::from(since.subsec_nanos()));
        matches!(self, Self::Present { changed, .. } if changed >= since)
    }
}

/// Paths as the last check saw them; `None` where that is not known.
#[derive(Default)]
pub struct WatchList(HashMap<PathBuf, Option<Mark>>);

impl WatchList {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn has_changed(&self) -> bool {
        self.0.iter().any(|(path, mark)| *mark != Some(Mark::of(path)))
    }

    /// Call this before a check, so that what changes during it counts as a change.
    pub fn look(&mut self) {
        self.0.iter_mut().for_each(|(path, mark)| *mark = Some(Mark::of(path)));
    }

    /// Watches these `paths` from now on. They come from a check that `began` at that moment.
    pub fn replace(&mut self, paths: Vec<PathBuf>, began: SystemTime) {
        let marked = |path: PathBuf| {
            let first_look = || Some(Mark::of(&path)).filter(|mark| !mark.may_be_after(began));
            let mark = self.0.get(&path).copied().unwrap_or_else(first_look);
            (path, mark)
        };
        self.0 = paths.into_iter().map(marked).collect();
    }
}

/// The files that a check depends on, and their folders, which change when a file comes or goes.
pub fn paths(machine: &Machine<'_>, standing: &WholeMachine, concerns: &[Concern]) -> Vec<PathBuf> {
    let context = machine.context;
    let mut paths = vec![
        context.config_file.clone(),
        StateFile::path(context),
        ledger::path(context),
        store::cache(context),
        machine.home.managed_folder.clone(),
    ];
    paths.extend(store::share(context).ok().flatten());
    paths.extend(machine.home.managed().0.iter().map(|file| file.path.clone()));
    paths.extend(scripts::in_home(&machine.home).into_iter().map(|used| used.script));
    let findings = concerns.iter().filter_map(|concern| concern.finding.as_ref());
    paths.extend(findings.filter_map(|finding| Some(finding.path.as_ref()?.to_path_buf())));

    let source = machine.source().and_then(|source| Some(&source.tree.as_ref()?.folder));
    for folder in [&context.home].into_iter().chain(source) {
        paths.push(folder.clone());
        paths.extend(authored_in(folder));
    }
    for root in standing.projects().into_iter().map(|report| &report.path) {
        let folder = root.join(CLAUDE_FOLDER);
        paths.extend(IN_PROJECT.map(|name| root.join(name)));
        paths.extend(below(&folder, 1).chain(authored_in(&folder)));
        paths.push(folder);
        paths.extend(work_items::state_paths(context, root));
    }
    paths
}

fn authored_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let authored = AUTHORED.into_iter().flat_map(|name| below(&folder.join(name), LEVELS));
    authored.chain(BESIDE_AUTHORED.into_iter().flat_map(|name| below(&folder.join(name), 1)))
}

fn below(top: &Path, levels: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(top).follow_links(true).max_depth(levels);
    walk.into_iter().flatten().map(walkdir::DirEntry::into_path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scopes::front_door::Options;
    use crate::system::context::{Context, Variables};

    #[test]
    #[expect(clippy::disallowed_methods, reason = "it makes its own fixture")]
    fn a_work_items_state_file_is_watched() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let (root, item) = (home.join("shop"), home.join("shop/docs/specs/issue-7"));
        git2::Repository::init(&root).unwrap();
        for folder in [&item, &root.join(CLAUDE_FOLDER)] {
            std::fs::create_dir_all(folder).unwrap();
        }
        let state = item.join("work-item-state.json");
        std::fs::write(&state, "{}").unwrap();
        let variables = Variables([("BOB_MANAGED_DIR".into(), home.join("managed").into())].into());
        let context = Context::new(variables, root, &home, &[]).unwrap();
        let machine = Machine::new(&context);
        let watched = paths(&machine, &WholeMachine::grade(&machine, Options::default()), &[]);
        assert!(watched.contains(&state) && watched.contains(&item), "{watched:?}");
    }
}
