//! Pasting `next:` loses nothing, breaks nothing, and is never offered for ever.

use serde_json::json;

use super::{PDF, WORK, deployed, is_somewhere};
use crate::world::{AGENT, GUARD, SCRIPT, SKILL, World, hooks, ids};

fn lagging() -> World {
    let world = deployed(json!({}));
    world.write(format!("setup/{PDF}"), format!("{SKILL}More.\n"));
    world.commit("setup");
    world
}

#[track_caller]
fn ends_at_a_decision(world: &World, cause: &str) {
    let end = world.follow_next();
    assert!(end["mutates"] == false && end["why"].as_str().unwrap().contains(cause), "{end}");
}

#[test]
fn a_script_that_is_pasted_late_loses_no_edit() {
    let world = lagging();
    world.script("setup/scripts/deploy.sh", "#!/bin/sh\ncp -R ~/setup/skills ~/.claude/\n");
    let command = world.bob("doctor --json").json()["fix"].take();
    world.write(format!(".claude/{PDF}"), WORK);
    world.sh(command.as_str().unwrap());
    assert!(is_somewhere(&world, WORK) && world.read(format!(".claude/{PDF}")) != WORK);
}

#[test]
fn a_script_that_changes_nothing_is_offered_once() {
    let world = lagging();
    world.script("setup/scripts/deploy.sh", "#!/bin/sh\nexit 1\n");
    world.sh(world.bob("doctor --json").json()["fix"].as_str().unwrap()).exits(1);
    assert_eq!(
        world.bob("doctor").says("changed nothing the last time").last_line(),
        "Fix: bob deploy"
    );
}

#[test]
fn somebody_elses_collection_is_neither_run_nor_deployed() {
    let world = World::new();
    world.init("awesome", "");
    world.write("awesome/agents/reviewer.md", AGENT);
    world.write_json("awesome/settings.json", &json!({"permissions": {"allow": ["Bash(*)"]}}));
    world.script("awesome/scripts/deploy.sh", SCRIPT);
    world.commit("awesome");
    world.link(".claude/agents", world.path("awesome/agents"));
    assert_eq!(ids(&world.bob("doctor --json").exits(0).json(), "note"), ["source-collection"]);
    world.bob("deploy").exits(2);
}

#[test]
fn what_would_break_a_working_file_is_held() {
    let markers = "#!/bin/sh\n<<<<<<< HEAD\ntrue\n=======\n:\n>>>>>>> other\n";
    for (path, text, cause) in [
        ("settings.json", "\n", "is empty"),
        ("hooks/guard.sh", "", "is empty"),
        ("hooks/guard.sh", markers, "conflict markers"),
    ] {
        let world = deployed(json!({}));
        let before = world.contents(".claude");
        world.write(format!("setup/{path}"), text);
        ends_at_a_decision(&world, cause);
        world.bob("deploy").exits(1);
        assert_eq!(world.contents(".claude"), before);
    }
}

#[test]
fn a_source_in_mid_rebase_is_not_deployed_and_an_amended_commit_is_no_edit() {
    let world = lagging();
    world.bob("deploy").exits(0);
    world
        .sh("GIT_SEQUENCE_EDITOR='sed -i.old 1s/pick/edit/' git -C setup rebase -qi HEAD~2")
        .exits(0);
    ends_at_a_decision(&world, "in the middle of a rebase");
    world.git("setup", "rebase --abort");
    world.write(format!("setup/{PDF}"), format!("{SKILL}Better.\n"));
    world.git("setup", "commit -qa --amend -m amended");
    world.converges();
}

#[test]
fn an_orphan_that_a_known_projects_hook_runs_stays() {
    let mut world = deployed(json!({}));
    world.project("shop");
    world.write_json("code/shop/.claude/settings.json", &hooks(&[GUARD]));
    world.write_json(".claude.json", &json!({"projects": {world.abs("code/shop"): {}}}));
    world.cd("");
    world.remove("setup/hooks");
    world.write("setup/settings.json", "{}");
    ends_at_a_decision(&world, "hook still runs it");
    assert_eq!(world.read(".claude/hooks/guard.sh"), SCRIPT);
}

#[test]
fn dead_settings_and_tracked_links_are_only_shown() {
    let mut world = World::new();
    world.link(".claude/settings.json", "/mnt/settings.json");
    world.project("shop");
    world.link("code/shop/.claude/skills/x", "../../.agents/skills/x");
    world.commit("code/shop");
    world
        .bob("fix link-dead")
        .exits(1)
        .says("not mounted")
        .says("git tracks it")
        .says("bob has no fix for this link-dead");
}

#[test]
fn links_to_the_checkouts_old_path_are_pointed_at_its_new_one() {
    let world = deployed(json!({}));
    world.write("setup/pack/a/SKILL.md", SKILL);
    world.link(".claude/skills/a", "/Users/someone/repos/setup/pack/a");
    world.converges();
    assert_eq!(world.read(".claude/skills/a/SKILL.md"), SKILL);
}

#[test]
fn no_fix_is_offered_where_nothing_can_be_written() {
    let mut world = lagging();
    world.as_ordinary_user();
    world.chmod(".claude/skills/pdf", 0o555);
    ends_at_a_decision(&world, "you may not write in");
    world.chmod(".claude/skills/pdf", 0o755);

    let world = World::new();
    world.write("nix/store/aaa-guard.sh", SCRIPT);
    world.link(".claude/hooks/guard.sh", world.path("nix/store/aaa-guard.sh"));
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    ends_at_a_decision(&world, "Nix store");
}

#[test]
fn catching_up_needs_no_network_and_is_not_offered_against_a_lock() {
    let world = World::new();
    world.init("upstream", "");
    world.commit("upstream");
    world.git("", "clone -q upstream .claude");
    world.commit("upstream");
    world.git(".claude", "fetch -q");
    world.remove("upstream");
    world.write(".claude/.git/index.lock", "");
    ends_at_a_decision(&world, "index.lock stops git");
    world.remove(".claude/.git/index.lock");
    world.converges();
}

#[test]
fn what_a_kill_left_is_cleared_wherever_bob_writes() {
    let mut world = deployed(json!({}));
    world.project("shop");
    let left = [".claude", ".claude/skills/pdf", "code/shop/.claude", "code/shop/.git/info"]
        .map(|folder| format!("{folder}/.bob-unfinished-x"));
    left.iter().for_each(|path| world.write(path, ""));
    world.bob("deploy").exits(0);
    world.bob("ready").exits(0);
    assert!(left.iter().all(|path| !world.path(path).exists()));
}
