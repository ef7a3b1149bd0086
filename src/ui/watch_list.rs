//! Notices changes on disk by looking again at the paths that the last check read. Unlike the system's
//! notifications, that works on a network share, has no limit on folders, and slows no other command's start.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use crate::system::files::{Files, Metadata, Recorded};

/// What differs after any write, rename or `chmod` that a check could notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Absent,
    /// A folder that was only passed through. What else comes and goes in it does not matter.
    Passed {
        inode: u64,
        mode: u32,
    },
    Read(Metadata),
}

impl Mark {
    pub fn of(files: &Files, Recorded { path, is_listed }: &Recorded) -> Self {
        match files.own_metadata(path) {
            Ok(Some(found)) if found.is_dir() && !is_listed => {
                Self::Passed { inode: found.inode, mode: found.mode }
            }
            Ok(Some(found)) => Self::Read(found),
            Ok(None) | Err(_) => Self::Absent,
        }
    }

    fn may_be_after(self, moment: SystemTime) -> bool {
        /// A file's time comes from a coarser clock.
        const SLACK: Duration = Duration::from_millis(10);
        let since = (moment - SLACK).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let since = (since.as_secs().cast_signed(), i64::from(since.subsec_nanos()));
        matches!(self, Self::Read(found) if found.changed >= since)
    }
}

/// Paths as the last check saw them; `None` where that is not known.
#[derive(Default)]
pub struct WatchList(HashMap<Recorded, Option<Mark>>);

impl WatchList {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn has_changed(&self) -> bool {
        let files = Files::live();
        self.0.iter().any(|(path, mark)| *mark != Some(Mark::of(&files, path)))
    }

    /// Call this before a check, so that what changes during it counts as a change.
    pub fn look(&mut self) {
        let files = Files::live();
        for (path, mark) in &mut self.0 {
            *mark = Some(Mark::of(&files, path));
        }
    }

    /// From now on, watches what was read from `checked` by a check that `began` at that moment.
    pub fn replace(&mut self, checked: &Files, began: SystemTime) {
        let files = Files::live();
        let marked = |path: Recorded| {
            let first_look =
                || Some(Mark::of(&files, &path)).filter(|mark| !mark.may_be_after(began));
            let mark = self.0.get(&path).copied().unwrap_or_else(first_look);
            (path, mark)
        };
        self.0 = checked.recorded().into_iter().map(marked).collect();
    }
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "it makes its own fixture")]
mod tests {
    use std::fs;

    use super::*;
    use crate::project::Machine;
    use crate::scopes::front_door::Options;
    use crate::scopes::standing::WholeMachine;
    use crate::system::context::{Context, Variables};

    #[test]
    fn whatever_a_check_read_is_watched_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let root = home.join("shop");
        git2::Repository::init(&root).unwrap();
        let hook = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./tools/a/b.sh"}]}]}}"#;
        let read = [
            ("tools/a/b.sh", ""),
            ("docs/specs/issue-7/work-item-state.json", "{}"),
            (".claude/settings.json", hook),
        ];
        for (name, text) in read {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        let variables = Variables([("BOB_MANAGED_DIR".into(), home.join("managed").into())].into());
        let context = Context::new(Files::disk(), variables, root.clone(), &home, &[]).unwrap();
        WholeMachine::grade(&Machine::new(&context), Options::default());
        let mut watched = WatchList::default();
        watched.replace(&context.files, SystemTime::now() + Duration::from_secs(1));
        fs::write(root.join("tools/a/unread"), "").unwrap();
        assert!(!watched.has_changed());
        for (name, _) in read {
            watched.look();
            fs::remove_file(root.join(name)).unwrap();
            assert!(watched.has_changed(), "{name}");
        }
    }
}
