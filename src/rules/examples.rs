//! Each rule's examples do what they say: the first raises it, and the second does not.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Fixture, Rule};
use crate::model::change::FileState;
use crate::project::{Invocation, Machine};
use crate::system::context::{Context, Variables};
use crate::system::files::Files;
use crate::system::write;

/// The ids that a set-up raises.
fn raised(fixtures: &[&[Fixture]]) -> HashSet<&'static str> {
    let files = &Files::live();
    let folder = tempfile::tempdir().unwrap();
    let root = files.real_path(folder.path());
    let (home, project, managed) = (root.join("me"), root.join("me/shop"), root.join("managed"));
    let place = |path: &str| -> PathBuf {
        let in_managed = path.strip_prefix("/etc/claude-code/").map(|rest| managed.join(rest));
        path.strip_prefix("~/")
            .map(|rest| home.join(rest))
            .or(in_managed)
            .unwrap_or_else(|| project.join(path))
    };
    let put = |path: &Path, text: &str, mode| {
        write::replace(files, path, text.as_bytes(), write::Mode::Exactly(mode)).unwrap();
    };
    let programs = [
        Fixture::Executable("~/bin/python3", ""),
        Fixture::Executable("~/bin/jq", ""),
        Fixture::Executable("~/bin/sh", ""),
    ];
    write::create_folders(files, &project.join(".claude")).unwrap();
    for fixture in programs.iter().chain(fixtures.iter().copied().flatten()) {
        match *fixture {
            Fixture::File(path, text) => put(&place(path), text, 0o644),
            Fixture::Executable(path, text) => put(&place(path), text, 0o755),
            Fixture::Symlink(path, target) => {
                write::save(files, &place(path), &FileState::Link(target.into())).unwrap();
            }
            Fixture::Removed(path) => write::remove(files, &place(path)).unwrap(),
        }
    }
    let variables =
        [("PATH", home.join("bin")), ("HOME", home.clone()), ("BOB_MANAGED_DIR", managed.clone())];
    let variables =
        Variables(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect());
    let context = Context::new(Files::disk(), variables, project.clone(), &home, &[]).unwrap();
    let machine = Machine::new(&context);
    let found = crate::diagnose::project(
        &machine,
        &machine.project(&project),
        &project,
        Invocation::Interactive,
    );
    assert_eq!(found.errors, []);
    found.diagnostics.iter().map(|diagnostic| diagnostic.rule.id).collect()
}

#[test]
fn each_example_raises_its_rule_and_its_sound_twin_does_not() {
    let is_wrong = |rule: &&Rule| {
        !raised(&[rule.fires]).contains(rule.id)
            || raised(&[rule.fires, rule.sound]).contains(rule.id)
    };
    let wrong: Vec<_> = super::all()
        .filter(|rule| !rule.fires.is_empty())
        .filter(is_wrong)
        .map(|rule| rule.id)
        .collect();
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn no_two_rules_share_an_id() {
    assert_eq!(super::ids().into_iter().collect::<HashSet<_>>().len(), super::all().count());
}
