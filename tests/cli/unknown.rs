//! What cannot be looked at is never taken for all being well.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::world::{SKILL, World, hooks, ids};

type Breakage = fn(&World);

const KINDS_OF_DRIFT: [(&str, Breakage); 7] = [
    ("doctor", |world| world.write(".claude/settings.json", "{,}")),
    ("doctor", |world| world.chmod(".claude/hooks/guard.sh", 0o644)),
    ("doctor", |world| world.write("projects/bigbrain/skills/new/SKILL.md", SKILL)),
    ("doctor", |world| world.remove("projects/bigbrain/skills")),
    ("status", |world| world.write(".claude/skills/pdf/SKILL.md", format!("{SKILL}Mine.\n"))),
    ("status --workspace", |world| {
        world.write_json("code/shop/.claude/settings.json", &hooks(&["~/gone.sh"]))
    }),
    ("status --workspace", |world| world.manage("shop", json!({"skills": ["none"]}))),
];

#[test]
fn no_path_that_is_closed_turns_drift_into_ok() {
    for (command, cause) in KINDS_OF_DRIFT {
        let mut world = World::new();
        world.source("");
        world.unset("BOB_SOURCE");
        world.sh("mkdir projects && mv setup projects/bigbrain").exits(0);
        world.project("shop");
        world.cd("");
        world.write_json(".claude.json", &json!({"projects": {world.abs("code/shop"): {}}}));
        world.bob("deploy").exits(0);
        world.bob(command).exits(0);
        cause(&world);
        world.as_ordinary_user();
        world.bob(command).exits(1);
        let is_wanted = |entry: &walkdir::DirEntry| {
            !entry.path().ends_with(".git/hooks") && !entry.path().ends_with("journal/contents")
        };
        let paths: Vec<_> = walkdir::WalkDir::new(&world.user)
            .min_depth(1)
            .into_iter()
            .filter_entry(is_wanted)
            .flatten()
            .collect();
        for entry in paths
            .iter()
            .filter(|entry| !entry.path().parent().unwrap().parent().unwrap().ends_with("objects"))
        {
            let mode = entry.path().symlink_metadata().unwrap().mode();
            world.chmod(entry.path(), 0);
            let run = world.bob(command);
            world.chmod(entry.path(), mode);
            assert_ne!(run.code, 0, "{command} with {:?} closed:\n{}", entry.path(), run.out);
        }
    }
}

#[test]
fn a_source_that_became_an_empty_mount_point_is_an_error() {
    let mut world = World::new();
    world.source("");
    world.bob("deploy").exits(0);
    world.sh("rm -rf setup && mkdir setup").exits(0);
    world.bob("status").exits(2).says("mount its disk");
    world.bob("keep --all").exits(2);
}

#[test]
fn a_source_whose_lag_cannot_be_known_is_noted() {
    let mut world = World::new();
    world.source("");
    world.git("setup", "remote add origin ../elsewhere");
    assert_eq!(ids(&world.bob("doctor --json").exits(0).json(), "note"), ["source-no-upstream"]);
}

#[test]
fn what_is_named_and_is_not_there_is_an_error() {
    for variable in ["BOB_CONFIG", "HOME"] {
        let mut world = World::new();
        world.set(variable, world.root.join("gone"));
        world.bob("doctor").exits(2).says("/gone").says(variable);
    }
    World::new()
        .sh("mkdir gone && cd gone && rmdir ../gone && bob ready")
        .exits(2)
        .says("has been deleted");
}

#[test]
fn a_shell_that_gives_no_answer_has_not_accepted_a_script() {
    let world = World::new();
    world.config("timeout = '200ms'\n");
    world.program("bash", "sleep 60");
    world.write("a.sh", "if true; then\n");
    world.write_json(".claude/settings.json", &hooks(&["bash ~/a.sh"]));
    world.bob("doctor").exits(2).says("its syntax is not known");
}

#[test]
fn the_config_has_its_own_folder_and_another_programs_is_passed_over() {
    let mut world = World::new();
    world.unset("BOB_MACHINE");
    let machine = |world: &World| world.bob("status --json").exits(0).json()["machine"].take();
    world.config("machine = 'old'\n");
    assert_eq!(machine(&world), "old");
    world.config("machin = 'old'\n");
    world.bob("status").exits(2);
    world.config("enable_nightly_info = true\n");
    machine(&world);
    world.write(".config/bob-status/config.toml", "machine = 'new'\n");
    world.set("BOB_CONFIG", world.path(".config/bob/config.toml"));
    assert_eq!(machine(&world), "new");
}
