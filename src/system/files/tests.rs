//! Every form of `Files` answers as the system does.
#![expect(clippy::disallowed_methods, reason = "the system is the judge")]

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;

use super::{Files, Recorded};
use crate::model::change::{FileChange, FileState};

fn states() -> impl Strategy<Value = Vec<(String, FileState)>> {
    let state = prop_oneof![
        Just(FileState::FOLDER),
        "[xy]".prop_map(FileState::text),
        "[ab](/[ab.]|/\\.\\.|/){0,2}".prop_map(|target| FileState::Link(target.into())),
    ];
    prop::collection::vec(("[abc](/[ab])?", state), 0..8)
}

/// Makes each state whose name is free and whose folder is a real one, and returns those.
fn create(root: &Path, states: Vec<(String, FileState)>) -> Vec<FileChange> {
    let mut made = Vec::new();
    for (name, state) in states {
        let path = root.join(name);
        let is_in_folder = path.parent().unwrap().symlink_metadata().is_ok_and(|it| it.is_dir());
        if !is_in_folder || path.symlink_metadata().is_ok() {
            continue;
        }
        match &state {
            FileState::Link(target) => std::os::unix::fs::symlink(target, &path).unwrap(),
            FileState::File { bytes, .. } => fs::write(&path, bytes).unwrap(),
            _ => fs::create_dir(&path).unwrap(),
        }
        made.push(FileChange::create(&path, state));
    }
    made
}

type Answers = (Option<PathBuf>, Option<Vec<u8>>, Option<PathBuf>, Vec<PathBuf>);

fn of_system(path: &Path) -> Answers {
    let entries = fs::read_dir(path).into_iter().flatten();
    let mut entries: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    (fs::canonicalize(path).ok(), fs::read(path).ok(), fs::read_link(path).ok(), entries)
}

fn of_files(files: &Files, path: &Path) -> Answers {
    (
        files.presence(path).is_surely_there().then(|| files.real_path(path)),
        files.bytes(path).ok().flatten(),
        files.link_target(path),
        files.paths_in(path).unwrap(),
    )
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn each_form_follows_links_as_the_system_does(
        states in states(),
        paths in prop::collection::vec("[abc](/[ab.]|/){0,3}", 8),
    ) {
        let folder = tempfile::tempdir()?;
        let root = folder.path().canonicalize()?;
        let before = Files::disk();
        before.list(&root)?;
        let made = create(&root, states);
        let in_memory = made.iter().map(|change| (change.path.clone(), change.after.clone()));
        for files in [Files::disk(), before.after(&made), Files::in_memory(in_memory)] {
            for path in paths.iter().map(|path| root.join(path)) {
                let expected = of_system(&path);
                if expected.0.as_ref().is_none_or(|real| real.starts_with(&root)) {
                    prop_assert_eq!(of_files(&files, &path), expected, "{:?}", path);
                }
            }
        }
    }
}

#[test]
fn an_overlay_renames_and_replaces_a_link_by_a_folder() {
    let files = Files::in_memory([
        ("/a/old".into(), FileState::text("x")),
        ("/link".into(), FileState::Link("a".into())),
    ]);
    let planned = files.after(&[
        FileChange::create("/link/new".as_ref(), FileState::text("x")),
        files.removal("/a/old".as_ref()).unwrap(),
        files.change("/link".as_ref(), |_| FileState::FOLDER).unwrap(),
    ]);
    assert_eq!(planned.paths_in("/a".as_ref()).unwrap(), [Path::new("/a/new")]);
    assert!(planned.paths_in("/link".as_ref()).unwrap().is_empty());
    assert_eq!(files.paths_in("/a".as_ref()).unwrap(), [Path::new("/a/old")]);
}

#[test]
fn the_disk_is_read_once_until_it_is_forgotten() {
    let folder = tempfile::tempdir().unwrap();
    let (files, path) = (Files::disk(), folder.path().canonicalize().unwrap().join("a"));
    let text_after_writing = |text: &str| {
        fs::write(&path, text).unwrap();
        files.text(&path).unwrap().unwrap()
    };
    assert_eq!([text_after_writing("1"), text_after_writing("2")], ["1", "1"]);
    assert!(files.recorded().contains(&Recorded { path: path.clone(), is_listed: false }));
    files.forget();
    assert_eq!(text_after_writing("3"), "3");
}
