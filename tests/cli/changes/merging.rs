//! What counts as a removal, a rename and a conflict.

use serde_json::json;

use super::{PDF, commit_settings, deployed, guarded, rules};
use crate::world::{AGENT, GUARD, SCRIPT, SKILL, World, hooks, ids};

const SETTINGS: &str = ".claude/settings.json";

#[test]
fn no_reset_stash_or_branch_deletes_what_began_in_the_home() {
    for (commits, taking_back) in [
        (true, "git reset -q --hard HEAD~"),
        (true, "git checkout -q -b other HEAD~"),
        (false, "git stash -qu"),
        (false, "git checkout -q . && git clean -qfd"),
    ] {
        let world = deployed(rules(&[], &["Read(.env)"]));
        world.write(".claude/agents/reviewer.md", AGENT);
        world.write(format!(".claude/{PDF}"), format!("{SKILL}Mine.\n"));
        world.write_json(SETTINGS, &guarded(rules(&[], &["Read(.env)", "Bash(shred *)"])));
        let work = world.contents(".claude");
        world.bob("keep --all").exits(0);
        if commits {
            world.commit("setup");
        }
        world.bob("deploy").exits(0);
        world.sh(&format!("cd setup && {taking_back}")).exits(0);
        for _ in 0..2 {
            world.bob("deploy").exits(1);
            assert_eq!(world.contents(".claude"), work, "{taking_back}");
        }
    }
}

#[test]
fn a_reset_to_another_machines_edit_of_the_same_line_is_a_conflict() {
    let world = deployed(json!({}));
    world.write(format!(".claude/{PDF}"), format!("{SKILL}Mine.\n"));
    world.bob("keep --all").exits(0);
    world.commit("setup");
    world.bob("deploy").exits(0);
    world.git("setup", "reset -q --hard HEAD~");
    world.write(format!("setup/{PDF}"), format!("{SKILL}Theirs.\n"));
    world.commit("setup");
    world.bob("deploy").exits(1).says("both sides changed it");
}

#[test]
fn overwrite_settles_the_conflicts_and_merges_the_rest() {
    let world = deployed(json!({"cleanupPeriodDays": 10}));
    commit_settings(
        &world,
        json!({"cleanupPeriodDays": 20, "permissions": {"deny": ["Read(.env)"]}}),
    );
    world.write_json(
        SETTINGS,
        &guarded(json!({"cleanupPeriodDays": 30, "permissions": {"deny": ["Bash(shred *)"]}})),
    );
    world.bob("keep --all").exits(1);
    world.bob("deploy").exits(1).says("(cleanupPeriodDays): both sides changed it");
    world.bob("deploy --overwrite settings.json").exits(0);
    let merged =
        json!({"cleanupPeriodDays": 20, "permissions": {"deny": ["Bash(shred *)", "Read(.env)"]}});
    assert_eq!(world.read_json(SETTINGS), guarded(merged));
}

#[test]
fn a_hook_that_one_side_changed_and_the_other_removed_stays_a_conflict() {
    let world = deployed(json!({}));
    world.remove("setup/hooks");
    world.write_json("setup/settings.json", &json!({"language": "en"}));
    world.commit("setup");
    world.write_json(SETTINGS, &hooks(&[&format!("{GUARD} --strict")]));
    for _ in 0..2 {
        world.bob("deploy").exits(1).says("(hooks): both sides changed it");
        world.bob("keep --all").exits(1);
    }
    world.bob("keep --overwrite settings.json").exits(0);
    assert_eq!(world.read("setup/hooks/guard.sh"), SCRIPT);
}

#[test]
fn a_skill_that_was_renamed_and_edited_is_renamed_in_the_source() {
    for named in ["--all", "skills/papers"] {
        let world = deployed(json!({}));
        world.write("setup/skills/pdf/notes.md", "Old.\n");
        world.commit("setup");
        world.bob("deploy").exits(0);
        world.sh("mv .claude/skills/pdf .claude/skills/papers").exits(0);
        world.write(".claude/skills/papers/SKILL.md", SKILL.replace("pdf", "papers"));
        world.write(".claude/skills/papers/notes.md", "All new.\n");
        world.bob("deploy").exits(1).says("renamed here");
        world.bob(&format!("keep {named}")).exits(0);
        world.commit("setup");
        world.bob("deploy").exits(0);
        assert_eq!(world.sh("ls .claude/skills; git -C setup ls-files skills/pdf").out, "papers\n");
    }
}

#[test]
fn a_file_that_the_source_renamed_does_not_return_with_an_edit() {
    let world = deployed(json!({}));
    world.git("setup", "mv skills/pdf skills/papers");
    world.commit("setup");
    world.write(format!(".claude/{PDF}"), format!("{SKILL}Mine.\n"));
    world.bob("keep --all").exits(1).says("both sides changed it");
    assert!(!world.path("setup/skills/pdf").exists());
}

fn chezmoi() -> World {
    let world = World::new();
    world.init(".local/share/chezmoi", "");
    for side in [".local/share/chezmoi/dot_claude", ".claude"] {
        world.write(format!("{side}/settings.json"), "{}\n");
        world.write(format!("{side}/commands/go.md"), "Go.\n");
    }
    world.commit(".local/share/chezmoi");
    world
}

#[test]
fn what_chezmoi_forgets_stays_and_what_it_ignores_is_not_kept() {
    let world = chezmoi();
    world.remove(".local/share/chezmoi/dot_claude/commands");
    world.write(".local/share/chezmoi/.chezmoiignore", ".claude/agents\n");
    world.commit(".local/share/chezmoi");
    world.write(".claude/agents/reviewer.md", AGENT);
    world.bob("deploy").exits(0);
    world.bob("doctor").exits(0).says("no longer managed by chezmoi");
    assert_eq!(world.bob("keep --all --json").exits(0).json()["changes"], json!([]));
    assert_eq!(world.read(".claude/commands/go.md"), "Go.\n");
}

#[test]
fn an_empty_file_of_bases_is_as_none() {
    let world = deployed(json!({}));
    world.sh("for bases in .local/state/bob/journal/base-*; do : > $bases; done").exits(0);
    commit_settings(&world, json!({"language": "en"}));
    world.converges();
}

#[test]
fn keep_says_that_the_servers_stay() {
    let world = deployed(json!({}));
    world.write_json(".claude.json", &json!({"mcpServers": {"db": {"command": "true"}}}));
    world.bob("keep --all").exits(0).says("the MCP servers in ~/.claude.json").says("db");
}

#[test]
fn a_diff_shows_what_is_no_secret_also_where_a_comma_is_missing() {
    let world = deployed(json!({}));
    world.write(format!(".claude/{PDF}"), SKILL.replace("---\nRead", "color: blue\n---\nRead"));
    world.write(SETTINGS, "{\n  \"language\": \"french\"\n  \"env\": {\"A\": \"s3cret\"}\n}\n");
    let diff = world.bob("diff").says("color: blue").says("french");
    assert!(!diff.out.contains("s3cret"));
}

#[test]
fn the_front_door_says_when_a_torn_ledger_stops_the_monitor() {
    let world = World::new();
    world.bob("monitor --once").exits(0);
    world.sh("printf '{\"v\":1' >> .local/state/bob/events.jsonl").exits(0);
    world.bob("status").exits(1).says("cut short");
    assert_eq!(ids(&world.bob("doctor --json").json(), "drift"), ["ledger-cut-short"]);
    world.converges();
    world.bob("monitor --once").exits(0);
}

#[test]
fn an_undo_of_a_committed_keep_deletes_nothing_from_the_home() {
    let world = deployed(json!({}));
    world.write(".claude/commands/go.md", "Go.\n");
    world.bob("keep --all").exits(0);
    world.commit("setup");
    world.bob("undo").exits(0);
    for _ in 0..2 {
        world.bob("deploy").exits(0);
        assert_eq!(world.read(".claude/commands/go.md"), "Go.\n");
        world.commit("setup");
    }
}

#[test]
fn a_removal_in_the_source_reaches_the_machine_that_first_kept_the_file() {
    let world = deployed(json!({}));
    world.write(".claude/commands/go.md", "Go.\n");
    world.bob("keep --all").exits(0);
    world.commit("setup");
    world.bob("deploy").exits(0);
    world.git("setup", "rm commands/go.md");
    world.bob("deploy").exits(0).says("remove");
}

#[test]
fn the_commit_line_works_after_a_rename_of_what_was_never_committed() {
    for between in ["status", "add -A"] {
        let world = deployed(json!({}));
        world.write(".claude/commands/old.md", "Go.\n");
        world.bob("keep --all").exits(0);
        world.git("setup", between);
        world.sh("mv .claude/commands/old.md .claude/commands/new.md").exits(0);
        world.sh(world.bob("keep --all --json").json()["commit"].as_str().unwrap()).exits(0);
        assert_eq!(world.git("setup", "ls-files commands"), "commands/new.md");
    }
}

#[test]
fn one_script_that_each_side_gave_another_matcher_as_well_merges() {
    let also_on = |tool: &str| {
        let mut settings = hooks(&[GUARD]);
        let mut group = settings["hooks"]["PreToolUse"][0].clone();
        group["matcher"] = json!(tool);
        settings["hooks"]["PreToolUse"].as_array_mut().unwrap().push(group);
        settings
    };
    let world = deployed(json!({}));
    world.write_json("setup/settings.json", &also_on("WebFetch"));
    world.write_json(SETTINGS, &also_on("Edit"));
    world.bob("keep --all").exits(0);
    world.bob("deploy").exits(0);
    assert_eq!(world.read(SETTINGS).matches(GUARD).count(), 3);

    let world = deployed(json!({}));
    world.write_json("setup/settings.json", &also_on("Write|Edit"));
    world.write_json(SETTINGS, &also_on("Edit|Read"));
    world.bob("deploy").exits(1);
    assert_eq!(world.read(SETTINGS).matches(GUARD).count(), 2);
}
