//! `bob undo`, and the journal.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{PDF, WORK, commit_settings, deployed};
use crate::world::{SKILL, World, ago, each, ids};

const STATE: &str = ".local/state/bob";

#[test]
fn each_undo_takes_back_one_run_and_restores_who_changed_what() {
    let world = deployed(json!({}));
    let first = world.contents(".claude");
    world.write("setup/commands/deep/go.md", "Go.\n");
    commit_settings(&world, json!({"language": "en"}));
    world.bob("deploy").exits(0);
    let second = world.contents(".claude");
    world.remove("setup/skills");
    world.commit("setup");
    world.bob("deploy").exits(0);
    assert_eq!(
        each(&world.bob("undo --list --json").json()["entries"], "command"),
        ["deploy", "deploy"]
    );
    for expected in [second, first] {
        world.bob("undo").exits(0);
        assert_eq!(world.contents(".claude"), expected);
    }
    assert!(!world.path(".claude/commands").exists());
    assert_eq!(
        ids(&world.bob("doctor --json").json(), "drift"),
        ["deploy-missing", "deploy-behind", "deploy-orphan"]
    );
    world.bob("undo").exits(0).says("Nothing to undo.");
}

#[test]
fn a_later_edit_is_left_and_named() {
    let world = deployed(json!({}));
    world.write(format!("setup/{PDF}"), format!("{SKILL}More.\n"));
    commit_settings(&world, json!({"language": "en"}));
    world.bob("deploy").exits(0);
    world.write(format!(".claude/{PDF}"), WORK);
    world.bob("undo").exits(1).says("SKILL.md: it was edited since");
    assert_eq!(world.read(format!(".claude/{PDF}")), WORK);
    assert!(!world.read(".claude/settings.json").contains("language"));
}

#[test]
fn what_a_script_replaced_after_save_only_comes_back() {
    let world = deployed(json!({}));
    world.write(format!(".claude/{PDF}"), WORK);
    world.script(".claude/skills/mine/run.sh", WORK);
    let before = world.contents(".claude");
    world
        .sh("bob deploy --save-only && rm -r .claude/skills && cp -R setup/skills .claude/")
        .exits(0);
    world.bob("undo").exits(0);
    assert_eq!(world.contents(".claude"), before);
}

#[test]
fn what_ready_made_is_taken_back() {
    let mut world = World::new();
    world.write(".claude/commands/go.md", "Go.\n");
    world.project("shop");
    world.bob("ready --name shop").exits(0);
    world.bob("undo").exits(0);
    assert_eq!(
        (world.git("code/shop", "status --porcelain"), world.contents(".config").len()),
        (String::new(), 0)
    );
}

#[test]
fn only_its_owner_can_read_the_journal() {
    let world = deployed(json!({"language": "en"}));
    for entry in walkdir::WalkDir::new(world.path(STATE)).min_depth(1) {
        let entry = entry.unwrap();
        assert_eq!(
            entry.path().symlink_metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{entry:?}"
        );
    }
    assert!(world.contents(STATE).len() > 3);
}

#[test]
fn old_entries_go_but_the_last_twenty_and_older_releases_copies_stay() {
    let mut world = World::new();
    let released = format!("{STATE}/replaced/20250101T000000Z-1/settings.json");
    world.write(&released, "{}");
    for (age, runs) in [("100d", 23), ("1d", 1)] {
        world.set("BOB_NOW", ago(age));
        for _ in 0..runs {
            world.write(".claude/settings.json", r#"{"a": 1,}"#);
            world.bob("fix").exits(0);
        }
    }
    assert_eq!(world.bob("undo --list --json").json()["entries"].as_array().unwrap().len(), 20);
    assert_eq!(world.contents(format!("{STATE}/replaced")).len(), 21);
    assert_eq!(world.read(released), "{}");
}
