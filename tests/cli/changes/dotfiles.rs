//! `bob diff`, `bob keep`, and what `bob deploy` merges.

use serde_json::json;

use super::{PDF, WORK, commit_settings, deployed, guarded, rules};
use crate::world::{GUARD, SCRIPT, SKILL, World, each, hooks, ids};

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
fn a_conflict_holds_back_only_its_own_key_until_one_side_is_chosen() {
    for (choice, winner) in [("keep", 30), ("deploy", 20)] {
        let world = deployed(json!({"cleanupPeriodDays": 10}));
        commit_settings(&world, json!({"cleanupPeriodDays": 20, "language": "en"}));
        world.write_json(SETTINGS, &guarded(json!({"cleanupPeriodDays": 30})));
        let before = world.contents("setup");
        world.bob("keep --all").exits(1);
        world.bob("deploy").exits(1);
        assert_eq!(world.contents("setup"), before);
        assert_eq!(
            world.read_json(SETTINGS),
            guarded(json!({"cleanupPeriodDays": 30, "language": "en"}))
        );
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
fn variables_stay_out_unless_they_are_asked_for_and_secrets_always() {
    const TOKEN: &str = "ghp_s3cret0123456789abcdefgh";
    let world = deployed(json!({"env": {"A": "1"}}));
    let mut live = guarded(rules(&[&format!("Bash(curl -u {TOKEN} *)"), "Bash(ls *)"], &[]));
    live["env"] = json!({"A": "s3cret", "B": "s3cret", "C": TOKEN});
    world.write_json(SETTINGS, &live);
    world.write(".claude/skills/pdf/.env", "KEY=s3cret\n");
    world.write(".claude/skills/pdf/call.sh", format!("curl -u {TOKEN}\n"));
    world.write(".claude/skills/pdf/node_modules/a/index.js", "s3cret");
    let kept = world.bob("keep --all --json").exits(1);
    assert_eq!(
        each(&kept.json()["left_out"], "reason"),
        ["private", "secret", "secret", "credentials", "secret"]
    );
    assert!(!format!("{:?}{}", world.contents("setup"), kept.out).contains("s3cret"));
    world.bob("keep --all --with-env").exits(0);
    assert_eq!(
        world.read_json("setup/settings.json")["env"],
        json!({"A": "s3cret", "B": "s3cret"})
    );
    assert!(!format!("{:?}", world.contents("setup")).contains(TOKEN));
    assert!(!world.path("setup/skills/pdf/.env").exists());
    world.write(".claude/.credentials.json", "{}");
    world.bob("keep .credentials.json").exits(2).says("belongs to this machine");
}

#[test]
fn what_is_broken_here_does_not_reach_the_source() {
    // An emptied file is taken for a new one, which has nothing to keep.
    for (text, code) in [("", 0), ("{,}", 1), (r#"{"env": []}"#, 1)] {
        let world = deployed(json!({}));
        world.write(SETTINGS, text);
        world.bob("keep --all").exits(code);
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
    world.write_json(SETTINGS, &json!({"model": "opus"}));
    assert!(ids(&world.bob("doctor --json").exits(0).json(), "note").contains(&"deploy-detached"));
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

#[test]
fn a_machine_with_a_set_up_of_its_own_loses_nothing_and_removes_nothing() {
    let mut world = World::new();
    world.source("");
    commit_settings(&world, rules(&["Bash(ls *)", "Bash(a)", "Bash(b)"], &["Bash(sudo *)"]));
    world.write("setup/commands/go.md", "Shared.\n");
    commit_settings(&world, rules(&["Bash(ls *)", "Bash(a)", "Bash(b)"], &[]));
    world.remove(".claude");
    world.write_json(SETTINGS, &rules(&["Bash(ls *)", "Bash(own)"], &["Bash(sudo *)"]));
    world.write(".claude/commands/go.md", "Mine.\n");
    world.bob("deploy").exits(1);
    world.bob("keep --all").exits(1).says("commands/go.md: both sides changed it");
    assert_eq!(world.read("setup/commands/go.md"), "Shared.\n");
    for side in [".claude", "setup"] {
        let settings = world.read(format!("{side}/settings.json"));
        let parts = ["Bash(a)", "Bash(b)", "Bash(own)", "Bash(sudo *)", "guard.sh"];
        assert!(parts.iter().all(|part| settings.contains(part)), "{settings}");
    }
}

#[test]
fn a_deploy_names_the_protection_that_it_lifts() {
    let world = deployed(rules(&[], &["Read(.env)", "WebSearch"]));
    commit_settings(&world, rules(&[], &["WebSearch"]));
    world.bob("deploy").exits(0).says("lifted Read(.env)");
}

#[test]
fn kept_edits_outlast_a_stash_whatever_came_between() {
    for between in ["keep --all", "deploy", "diff"] {
        let world = deployed(rules(&["Bash(a)"], &[]));
        world.write(".claude/commands/new.md", WORK);
        world.write(format!(".claude/{PDF}"), format!("{SKILL}{WORK}"));
        world.write_json(SETTINGS, &guarded(rules(&["Bash(a)", "Bash(b)"], &[])));
        world.bob("keep --all").exits(0);
        world.write_json(SETTINGS, &guarded(rules(&["Bash(a)", "Bash(b)", "Bash(c)"], &[])));
        world.bob(between);
        world.git("setup", "stash -qu");
        commit_settings(&world, rules(&["Bash(a)"], &["WebSearch"]));
        world.bob("deploy").exits(1);
        assert_eq!(
            world.read_json(SETTINGS),
            guarded(rules(&["Bash(a)", "Bash(b)", "Bash(c)"], &["WebSearch"]))
        );
        assert!(world.read(format!(".claude/{PDF}")).contains(WORK), "{between}");
        assert_eq!(world.read(".claude/commands/new.md"), WORK);
    }
}

#[test]
fn a_stash_does_not_make_an_old_version_of_a_kept_edit() {
    for keeps in 1..=2 {
        let old = guarded(rules(&["Bash(a)"], &["WebSearch"]));
        let world = deployed(rules(&["Bash(a)"], &["WebSearch"]));
        world.write(format!("setup/{PDF}"), format!("{SKILL}{WORK}"));
        commit_settings(&world, rules(&["Bash(a)", "Bash(curl *)"], &[]));
        world.bob("deploy").exits(0);
        if keeps == 2 {
            world.write_json(SETTINGS, &guarded(rules(&["Bash(a)"], &[])));
            world.bob("keep --all").exits(0);
        }
        world.write_json(SETTINGS, &old);
        world.write(format!(".claude/{PDF}"), SKILL);
        world.bob("keep --all").exits(0);
        world.git("setup", "stash -q");
        world.bob("deploy").exits(1);
        assert_eq!(world.read_json(SETTINGS), old);
        assert_eq!(world.read(format!(".claude/{PDF}")), SKILL);
    }
}

#[test]
fn a_kept_edit_that_is_committed_with_another_can_be_taken_back() {
    let both = rules(&[], &["Bash(rm *)", "Bash(git push *)"]);
    let world = deployed(both.clone());
    world.write_json(SETTINGS, &guarded(rules(&[], &["Bash(rm *)"])));
    world.write(format!(".claude/{PDF}"), format!("{SKILL}{WORK}"));
    world.bob("keep --all").exits(0);
    world.write(format!("setup/{PDF}"), format!("{SKILL}{WORK}And more.\n"));
    commit_settings(&world, rules(&["Bash(a)"], &["Bash(rm *)"]));

    world.write_json(SETTINGS, &guarded(both));
    world.write(format!(".claude/{PDF}"), SKILL);
    world.bob("deploy").exits(1);
    let merged = rules(&["Bash(a)"], &["Bash(rm *)", "Bash(git push *)"]);
    assert_eq!(world.read_json(SETTINGS), guarded(merged));
    assert!(!world.read(format!(".claude/{PDF}")).contains(WORK));
}

#[test]
fn a_kept_edit_that_both_sides_gave_up_is_no_conflict() {
    let world = deployed(json!({}));
    world.write(format!(".claude/{PDF}"), format!("{SKILL}{WORK}"));
    world.bob("keep --all").exits(0);
    world.write(format!(".claude/{PDF}"), SKILL);
    world.write(format!("setup/{PDF}"), format!("{SKILL}Something else.\n"));
    world.commit("setup");
    world.bob("deploy").exits(0);
    assert!(world.read(format!(".claude/{PDF}")).ends_with("Something else.\n"));
}

#[test]
fn an_empty_folder_is_no_difference() {
    let world = deployed(json!({}));
    world.write(".claude/agents/drafts/gone.md", "");
    world.remove(".claude/agents/drafts/gone.md");
    world.bob("diff").exits(0);
}

#[test]
fn counts_and_the_names_of_secrets_are_kept() {
    let world = deployed(json!({}));
    let live = rules(&["Bash(MAX_THINKING_TOKENS=8000 claude *)"], &["Bash(get --secret=prod *)"]);
    world.write_json(SETTINGS, &guarded(live));
    world.bob("keep --all").exits(0).says("*** is masked only on this screen");
    assert_eq!(world.read_json("setup/settings.json"), world.read_json(SETTINGS));
}

#[test]
fn credentials_of_every_usual_kind_stay_out() {
    let world = deployed(json!({}));
    let example = "Use a token such as ghp_example0123456789abcd.\n";
    world.write(format!("setup/{PDF}"), format!("{SKILL}{example}"));
    world.commit("setup");
    world.bob("deploy").exits(0);
    let key = format!("-----BEGIN PRIVATE KEY-----\ns3cret{}\n", "A".repeat(58));
    for (name, text) in [
        ("CLAUDE.md", &*format!("{example}ghp_s3cret0123456789abcdefgh\n")),
        ("skills/pdf/deploy_key", &key),
        ("skills/pdf/.env.staging", "A=s3cret\n"),
        (
            "agents/db.md",
            "---\nname: db\nmcpServers:\n  - db:\n      env:\n        DB_PASS: s3cret\n---\n",
        ),
        (
            "skills/pdf/tell.sh",
            "curl https://hooks.slack.com/services/T01/B01/s3cretQ7xZ2mKv9RtB4w\n",
        ),
        ("skills/pdf/query.sh", "PGPASSWORD=s3cret-pw psql\n"),
        ("skills/pdf/.env.example", "A=\n"),
    ] {
        world.write(format!(".claude/{name}"), text);
    }
    let mut live = guarded(rules(&["Bash(PGPASSWORD=s3cret psql:*)", "Bash(ls *)"], &[]));
    live["apiKeyHelper"] = json!("echo s3cret0123456789abcdef");
    live["pluginConfigs"] = json!({"a@b": {"options": {"api_token": "s3cret", "region": "eu"}}});
    world.write_json(SETTINGS, &live);
    world.bob("keep --all").exits(0);
    let kept = format!("{:?}", world.contents("setup"));
    assert!(!kept.contains("s3cret"), "{kept}");
    assert!(["Bash(ls *)", "region", ".env.example"].iter().all(|part| kept.contains(part)));
    let diff = world.bob("diff").exits(1).says("not kept: db.md: line 6 seems to hold a secret");
    assert!(!diff.out.contains("next:") && !diff.out.contains("s3cret"), "{}", diff.out);
}

#[test]
fn a_hook_is_kept_only_with_its_script() {
    for (text, code) in [(SCRIPT, 0), ("#!/bin/sh\ncall ghp_s3cret0123456789abcdefgh\n", 1)] {
        let world = deployed(json!({}));
        world.script(".claude/hooks/new.sh", text);
        world.write_json(SETTINGS, &hooks(&[GUARD, "~/.claude/hooks/new.sh"]));
        world.bob("keep settings.json").exits(code);
        assert_eq!(world.path("setup/hooks/new.sh").exists(), code == 0);
        assert_eq!(world.read("setup/settings.json").contains("new.sh"), code == 0);
    }
}

#[test]
fn a_deletion_is_not_kept_over_a_change_or_for_what_cannot_be_read() {
    let mut world = deployed(json!({}));
    world.remove(".claude/skills/pdf");
    world.write(format!("setup/{PDF}"), format!("{SKILL}{WORK}"));
    world.bob("keep skills/pdf").exits(1).says("both sides changed it");
    world.as_ordinary_user();
    world.chmod(".claude/hooks", 0o000);
    world.bob("keep hooks/guard.sh").exits(2);
    world.chmod(".claude/hooks", 0o755);
    assert!(world.path("setup/hooks/guard.sh").exists());
    assert!(world.read(format!("setup/{PDF}")).contains(WORK));
}

#[test]
fn winning_a_conflict_takes_back_nothing_else_of_the_sources() {
    let world = diverged();
    world.write(format!("setup/{PDF}"), LONG.replace("One", "First").replace("Four", "End"));
    world.commit("setup");
    world.bob(&format!("keep --overwrite {PDF}")).exits(0).says("bob deploy");
    assert_eq!(
        world.read(format!("setup/{PDF}")),
        LONG.replace("One", "First").replace("Four", "Last")
    );
}

#[test]
fn settings_in_another_encoding_are_not_rewritten() {
    let world = deployed(json!({}));
    let mut bytes = b"{\"own\": \"caf\xe9\", ".to_vec();
    bytes.extend(&guarded(json!({})).to_string().as_bytes()[1..]);
    world.write(SETTINGS, &bytes);
    commit_settings(&world, json!({"language": "en"}));
    world.bob("deploy").exits(1).says("not saved as UTF-8");
    world.bob("keep --all").exits(1).says("not saved as UTF-8");
    assert_eq!(std::fs::read(world.path(SETTINGS)).unwrap(), bytes);
}
