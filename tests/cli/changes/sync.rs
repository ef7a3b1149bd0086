//! `bob diff`, `bob keep`, and what `bob deploy` merges.

use serde_json::json;

use super::{PDF, WORK, commit_settings, deployed, guarded, rules};
use crate::world::{SCRIPT, SKILL, World, each, ids};

const SETTINGS: &str = ".claude/settings.json";
const LONG: &str = "---\nname: pdf\ndescription: Reads PDFs\n---\nOne.\nTwo.\nThree.\nFour.\n";

/// Both sides have changed the settings and a skill, and the home has a skill of its own.
fn diverged() -> World {
    let world = deployed(rules(&["Bash(ls *)"], &[]));
    world.write(format!("setup/{PDF}"), LONG);
    world.commit("setup");
    world.bob("deploy").exits(0);
    world.write(format!("setup/{PDF}"), LONG.replace("One", "First"));
    commit_settings(&world, rules(&["Bash(ls *)"], &["Read(.env)"]));
    world.write(format!(".claude/{PDF}"), LONG.replace("Four", "Last"));
    let mut live = guarded(rules(&["Bash(make *)", "Bash(ls *)"], &[]));
    (live["model"], live["env"]) = (json!("opus"), json!({"KEY": "s3cret"}));
    world.write_json(SETTINGS, &live);
    world.write(".claude/skills/mine/SKILL.md", SKILL);
    world
}

#[test]
fn the_screens() {
    let world = diverged();
    let screens =
        ["diff", "keep --all", "deploy --dry-run", "deploy", "diff", "undo --list", "undo"];
    insta::assert_snapshot!(
        screens.map(|args| format!("$ bob {args}\n{}\n", world.bob(args).screen())).join("\n")
    );
}

#[test]
fn keep_and_deploy_end_alike_in_either_order() {
    for order in [["keep --all", "deploy"], ["deploy", "keep --all"]] {
        let world = diverged();
        world.bob(order[0]);
        world.bob(order[1]).exits(0);
        world.bob("diff").exits(0);
        assert_eq!(
            world.read_json("setup/settings.json"),
            guarded(rules(&["Bash(ls *)", "Bash(make *)"], &["Read(.env)"]))
        );
        assert_eq!(world.read_json(SETTINGS)["env"]["KEY"], "s3cret");
        assert_eq!(
            world.read(format!("setup/{PDF}")),
            LONG.replace("One", "First").replace("Four", "Last")
        );
    }
}

#[test]
fn a_conflict_changes_neither_side_until_one_is_chosen() {
    for (choice, winner) in [("keep", 30), ("deploy", 20)] {
        let world = deployed(json!({"cleanupPeriodDays": 10}));
        commit_settings(&world, json!({"cleanupPeriodDays": 20, "language": "en"}));
        world.write_json(SETTINGS, &guarded(json!({"cleanupPeriodDays": 30})));
        let before = [".claude", "setup"].map(|side| world.contents(side));
        world.bob("keep --all").exits(1);
        world.bob("deploy").exits(1);
        assert_eq!([".claude", "setup"].map(|side| world.contents(side)), before);
        world
            .bob("diff")
            .exits(1)
            .says("source ! cleanupPeriodDays 20 here ! cleanupPeriodDays 30");
        world.bob(&format!("{choice} --overwrite settings.json")).exits(0);
        world.converges();
        assert_eq!(
            world.read_json(SETTINGS),
            guarded(json!({"cleanupPeriodDays": winner, "language": "en"}))
        );
    }
}

#[test]
fn what_is_set_back_is_an_edit_and_what_another_tool_deployed_is_not() {
    let world = deployed(json!({"language": "a"}));
    commit_settings(&world, json!({"language": "b"}));
    world.bob("deploy").exits(0);
    for language in ["c", "d"] {
        commit_settings(&world, json!({"language": language}));
    }
    for (language, finding) in [("a", "deploy-edited"), ("c", "deploy-behind")] {
        world.write_json(SETTINGS, &guarded(json!({"language": language})));
        assert_eq!(ids(&world.bob("doctor --json").json(), "drift"), [finding]);
    }
}

#[test]
fn a_kept_edit_that_git_discards_is_an_edit_again() {
    let world = deployed(json!({}));
    world.write(format!(".claude/{PDF}"), format!("{SKILL}{WORK}"));
    world.write(".claude/commands/new.md", WORK);
    world.bob("keep --all").exits(0);
    world.git("setup", "stash -qu");
    let before = world.contents(".claude");
    world.bob("deploy").exits(1);
    assert_eq!(world.contents(".claude"), before);
}

#[test]
fn secrets_stay_out_unless_they_are_asked_for() {
    const TOKEN: &str = "ghp_s3cret0123456789abcdefgh";
    let world = deployed(json!({"env": {"A": "1"}}));
    let mut live = guarded(rules(&[&format!("Bash(curl -u {TOKEN} *)"), "Bash(ls *)"], &[]));
    live["env"] = json!({"A": "s3cret", "B": "s3cret"});
    world.write_json(SETTINGS, &live);
    world.write(".claude/skills/pdf/.env", "KEY=s3cret\n");
    world.write(".claude/skills/pdf/call.sh", format!("curl -u {TOKEN}\n"));
    world.write(".claude/skills/pdf/node_modules/a/index.js", "s3cret");
    let kept = world.bob("keep --all --json").exits(1);
    assert_eq!(each(&kept.json()["left_out"], "reason"), ["secret", "credentials", "secret"]);
    assert!(!format!("{:?}{}", world.contents("setup"), kept.out).contains("s3cret"));
    world.bob("keep --all --with-env").exits(0);
    assert_eq!(world.read_json("setup/settings.json")["env"], live["env"]);
    assert!(!world.path("setup/skills/pdf/.env").exists());
    world.write(".claude/.credentials.json", "{}");
    world.bob("keep .credentials.json").exits(2).says("belongs to this machine");
}

#[test]
fn what_is_broken_here_does_not_reach_the_source() {
    for text in ["", "{,}", r#"{"env": []}"#] {
        let world = deployed(json!({}));
        world.write(SETTINGS, text);
        world.bob("keep --all").exits(1);
        assert_eq!(world.git("setup", "status --porcelain"), "", "{text}");
    }
}

#[test]
fn a_deletion_is_kept_only_by_name() {
    let world = deployed(json!({}));
    world.remove(".claude/skills/pdf");
    world.bob("keep --all").exits(0).says("Nothing was kept");
    world.bob("keep skills/pdf").exits(0);
    assert_eq!(world.git("setup", "status --porcelain"), format!("D {PDF}"));
}

#[test]
fn a_link_that_became_a_file_is_drift_and_keep_restores_it() {
    let world = World::new();
    world.init("dotfiles", "");
    world.write("dotfiles/claude/.claude/settings.json", "{}\n");
    world.write(format!("dotfiles/claude/.claude/{PDF}"), SKILL);
    world.commit("dotfiles");
    world.link(".claude/skills", "../dotfiles/claude/.claude/skills");
    world.write(SETTINGS, "{}\n");
    assert_eq!(ids(&world.bob("doctor --json").json(), "drift"), ["deploy-unlinked"]);
    world.write_json(SETTINGS, &rules(&[], &["WebSearch"]));
    assert_eq!(ids(&world.bob("doctor --json").json(), "drift"), ["deploy-edited"]);
    world.bob("keep --all").exits(0);
    assert!(world.path(SETTINGS).is_symlink());
    assert_eq!(world.read_json(SETTINGS)["permissions"]["deny"], json!(["WebSearch"]));
}

#[test]
fn a_bare_home_becomes_a_repository_that_sets_up_the_next_machine() {
    let mut first = World::new();
    let settings = json!({"statusLine": {"type": "command", "command": "~/.claude/line.sh 2>~/.claude/line.log"}, "model": "opus"});
    first.write_json(SETTINGS, &settings);
    first.script(".claude/line.sh", SCRIPT);
    first.write(".claude/CLAUDE.md", "@style.md\n");
    first.write(".claude/style.md", "Be brief.\n");
    first.write(format!(".claude/{PDF}"), format!("{SKILL}Run ~/.claude/scripts/read.sh.\n"));
    first.script(".claude/scripts/read.sh", SCRIPT);
    for private in ["line.log", ".credentials.json", "history.jsonl", "projects/p/s.jsonl"] {
        first.write(format!(".claude/{private}"), "\"s3cret\"");
    }
    first.init("dotfiles", "");
    first.set("BOB_SOURCE", first.path("dotfiles"));
    first.sh(first.bob("keep --all --json").exits(0).json()["commit"].as_str().unwrap()).exits(0);
    first.bob("diff").exits(0);

    let mut second = World::new();
    second.git("", &format!("clone -q {} dotfiles", first.abs("dotfiles")));
    second.write("dotfiles/claude/.claude/notes/a.md", "Unused.\n");
    second.commit("dotfiles");
    second.set("BOB_SOURCE", second.path("dotfiles"));
    second.converges();
    let names: Vec<_> = second
        .contents(".claude")
        .into_keys()
        .map(|path| path.strip_prefix(second.path(".claude")).unwrap().to_owned())
        .collect();
    assert_eq!(
        names,
        ["CLAUDE.md", "line.sh", "scripts/read.sh", "settings.json", PDF, "style.md"]
            .map(std::path::Path::new)
    );
    assert_eq!(
        ids(&second.bob("doctor --json").json(), "note"),
        ["source-unpushed", "deploy-unused"]
    );
    assert!(!second.read(SETTINGS).contains("opus"));
}
