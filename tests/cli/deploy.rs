//! Drift between the home and its source, and `bob deploy`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::world::{GUARD, SCRIPT, SKILL, World, hooks, ids};

const PDF: &str = "skills/pdf/SKILL.md";

fn deployed() -> World {
    let mut world = World::new();
    world.source("");
    world
}

#[track_caller]
fn assert_drift(world: &World, expected: &[&str]) -> Value {
    let document = world.bob("doctor --json").json();
    assert_eq!(ids(&document, "drift"), expected, "{document}");
    document
}

fn commit(world: &World, path: &str, content: &str) {
    world.write(format!("setup/{path}"), content);
    world.commit("setup");
}

fn settings_with(more: Value) -> String {
    let mut settings = more;
    settings["hooks"] = hooks(&[GUARD])["hooks"].take();
    settings.to_string()
}

fn saved(world: &World) -> Vec<String> {
    let files =
        walkdir::WalkDir::new(world.path(".local/state/bob/replaced")).into_iter().flatten();
    files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect()
}

#[test]
fn the_screens() {
    let world = deployed();
    world.write("setup/commands/old.md", "Old.\n");
    world.write(".claude/commands/old.md", "Old.\n");
    world.commit("setup");
    world.remove("setup/commands");
    world.write("setup/settings.json", settings_with(json!({"language": "en"})));
    commit(&world, "agents/README.md", "Agents.\n");
    world.chmod(".claude/hooks/guard.sh", 0o644);
    world.write(format!(".claude/{PDF}"), "Mine.\n");
    insta::assert_snapshot!("drift", world.bob("doctor --section deploy").screen());
    insta::assert_snapshot!("dry_run", world.bob("deploy --dry-run").screen());
    insta::assert_snapshot!("deploy", world.bob("deploy").screen());
}

#[test]
fn what_belongs_to_one_side_is_no_drift() {
    let world = deployed();
    world.config("[host]\nexclude = ['skills/draft-*']\n");
    for path in ["README.md", "docs/notes.md", "skills/pdf/cache.tmp", "skills/draft-1/SKILL.md"] {
        world.write(format!("setup/{path}"), "Only here.\n");
    }
    world.write("setup/.gitignore", "*.tmp\n");
    world.write("setup/themes/dark.json", r#"{"a": 1.0, "b": 2}"#);
    commit(&world, "settings.json", &settings_with(json!({"model": "sonnet"})));
    world.write(".claude/themes/dark.json", "\u{feff}{\"b\": 2,\r\n \"a\": 1}");
    world.write(
        ".claude/settings.json",
        settings_with(json!({"stateOfTheFuture": 1, "model": "opus"})),
    );
    world.write(".claude/skills/pdf/cache.tmp", "Different.\n");
    world.write(".claude/skills/mine/SKILL.md", SKILL);
    assert_eq!(ids(&assert_drift(&world, &[]), "note"), ["deploy-local", "deploy-unused"]);
}

#[test]
fn every_kind_of_checkout_gives_the_same_answers() {
    let setups = [
        ("--ref-format=reftable", "clone -q --ref-format=reftable setup clone"),
        ("--object-format=sha256", "clone -q setup clone"),
        ("", "-C setup worktree add -q ../clone"),
        ("", "clone -q setup clone;-C clone update-index --split-index"),
        ("", "clone -q setup clone;-C clone sparse-checkout set --sparse-index skills commands"),
        (
            "",
            "-C setup config uploadpack.allowFilter true;clone -q --filter=blob:none --no-local setup clone",
        ),
    ];
    for (flags, steps) in setups {
        let mut world = World::new();
        world.source(flags);
        for base in ["setup", ".claude"] {
            world.write(format!("{base}/commands/old.md"), "Old.\n");
        }
        commit(&world, "commands/go.md", "Go.\n");
        world.remove("setup/commands/old.md");
        commit(&world, PDF, "Newer.\n");
        world.write(".claude/commands/go.md", "Mine.\n");
        steps.split(';').for_each(|step| drop(world.git("", step)));
        world.set("BOB_SOURCE", world.path("clone"));
        // git itself dates a split index's shared part anew whenever it reads it.
        let fingerprint = || {
            world
                .fingerprint()
                .into_iter()
                .filter(|(path, _)| !path.to_string_lossy().contains("sharedindex"))
                .collect::<Vec<_>>()
        };
        let before = fingerprint();
        assert_drift(&world, &["deploy-behind", "deploy-orphan", "deploy-edited"]);
        assert_eq!(fingerprint(), before, "{steps}");
    }
}

#[test]
fn history_that_cannot_be_read_makes_an_edit() {
    for clone in ["--depth=1", "--filter=tree:0"] {
        let mut world = deployed();
        commit(&world, PDF, "Newer.\n");
        world.git("setup", "config uploadpack.allowFilter true");
        world.git("", &format!("clone -q {clone} --no-local setup clone"));
        world.set("BOB_SOURCE", world.path("clone"));
        let before = world.fingerprint();
        assert_drift(&world, &["deploy-edited"]);
        assert_eq!(world.fingerprint(), before, "{clone}");
    }
}

#[test]
fn a_version_on_a_merged_branch_counts_and_one_on_an_unmerged_branch_does_not() {
    let world = deployed();
    world.git("setup", "switch -qc side");
    commit(&world, PDF, "Side.\n");
    world.git("setup", "switch -q main");
    world.write(format!(".claude/{PDF}"), "Side.\n");
    assert_drift(&world, &["deploy-edited"]);
    world.git("setup", "merge -q -s ours side -m merge");
    assert_drift(&world, &["deploy-behind"]);
}

#[test]
fn settings_are_judged_and_deployed_key_by_key() {
    let world = deployed();
    commit(
        &world,
        "settings.json",
        &settings_with(json!({"env": {"A": "1"}, "language": "en", "dropped": 1})),
    );
    commit(
        &world,
        "settings.json",
        &settings_with(json!({"env": {"A": "2"}, "language": "en", "added": 1})),
    );
    world.write(
        ".claude/settings.json",
        settings_with(json!({"model": "opus", "env": {"A": "1"}, "language": "fr", "dropped": 1})),
    );
    world.chmod(".claude/settings.json", 0o600);
    assert_drift(&world, &["deploy-behind", "deploy-edited"]);
    let live = || serde_json::from_str::<Value>(&world.read(".claude/settings.json")).unwrap();
    let wanted = |language| json!({"model": "opus", "env": {"A": "2"}, "language": language, "added": 1, "hooks": hooks(&[GUARD])["hooks"]});
    world.bob("deploy").exits(1);
    assert_eq!(live(), wanted("fr"));
    world.bob("deploy --overwrite settings.json").exits(1).says("settles only conflicts");
    assert_eq!(live(), wanted("fr"));
    assert_eq!(
        world.path(".claude/settings.json").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn settings_that_do_not_load_never_replace_ones_that_do() {
    let world = deployed();
    let before = world.read(".claude/settings.json");
    for (text, place) in [("{,}", "1:2"), ("[]", "1"), (r#"{"env": []}"#, "1: `env`")] {
        commit(&world, "settings.json", text);
        world.bob("deploy").exits(2).says(&format!("~/setup/settings.json:{place}"));
        assert_eq!(world.read(".claude/settings.json"), before);
    }
}

#[test]
fn the_users_own_command_is_offered_only_while_nothing_is_edited() {
    let world = deployed();
    world.script("setup/scripts/deploy.sh", SCRIPT);
    world.remove(".claude/hooks");
    let document = assert_drift(&world, &["hook-missing"]);
    assert_eq!(
        document["findings"][0]["fix"],
        format!("bob deploy --save-only && {} && bob deploy", world.abs("setup/scripts/deploy.sh"))
    );
    world.write(".claude/settings.json", settings_with(json!({"permissions": {"deny": ["Bash"]}})));
    assert_eq!(world.bob("doctor --json").json()["fix"], "bob deploy");
    world.write(".claude/settings.json", settings_with(json!({})));
    world.write(format!(".claude/{PDF}"), "Mine.\n");
    world.config("[[ignore]]\nid = 'deploy-edited'\n");
    assert_eq!(world.bob("doctor --section hooks --json").json()["fix"], "bob deploy");
}

#[test]
fn a_live_edit_is_shown_and_replaced_only_on_request() {
    let world = deployed();
    world.write(format!(".claude/{PDF}"), "Mine.\n");
    world.bob("deploy").exits(1);
    world.sh(world.follow_next()["command"].as_str().unwrap()).says("+Mine.");
    world.bob("deploy --overwrite skills/typo").exits(2);
    world.bob(&format!("deploy --overwrite ~/.claude/{PDF}")).exits(0);
    assert_eq!(
        (world.read(format!(".claude/{PDF}")), saved(&world)),
        (SKILL.to_owned(), vec!["Mine.\n".to_owned()])
    );
}

#[test]
fn orphans_go_with_their_empty_folders_unless_they_are_edited() {
    let world = deployed();
    world.remove("setup/skills");
    world.commit("setup");
    world.write(format!(".claude/{PDF}"), "Mine.\n");
    assert_drift(&world, &["deploy-edited"]);
    world.write(format!(".claude/{PDF}"), SKILL);
    assert_drift(&world, &["deploy-orphan"]);
    world.converges();
    assert!(!world.path(".claude/skills").exists());
    assert_eq!(saved(&world), [SKILL]);
}

#[test]
fn nothing_is_deleted_through_a_link_or_because_it_is_now_ignored() {
    let world = deployed();
    for path in ["setup/skills", "setup/hooks", "setup/settings.json", ".claude/skills"] {
        world.remove(path);
    }
    commit(&world, ".gitignore", "hooks/\n");
    world.write(format!("theirs/{PDF}"), SKILL);
    world.link(".claude/skills/pdf", world.path("theirs/skills/pdf"));
    world.write("setup/commands/.keep", "");
    world.bob("deploy").exits(0);
    for path in [".claude/hooks/guard.sh", ".claude/settings.json", "theirs/skills/pdf/SKILL.md"] {
        assert!(world.path(path).exists(), "{path}");
    }
}

#[test]
fn a_file_and_a_folder_can_change_places() {
    let world = deployed();
    world.remove("setup/skills/pdf");
    commit(&world, "skills/pdf", "A file now.\n");
    world.converges();
    world.remove("setup/skills/pdf");
    commit(&world, PDF, SKILL);
    world.write(".claude/skills/pdf", "Mine.\n");
    world.bob("deploy").exits(1);
    world.write(".claude/skills/pdf", "A file now.\n");
    world.converges();
    assert_eq!(world.read(format!(".claude/{PDF}")), SKILL);
}

#[test]
fn a_write_follows_a_link_in_the_home() {
    let world = deployed();
    world.write("elsewhere.md", SKILL);
    world.remove(format!(".claude/{PDF}"));
    world.link(format!(".claude/{PDF}"), world.path("elsewhere.md"));
    commit(&world, PDF, "Newer.\n");
    world.converges();
    assert_eq!(world.read("elsewhere.md"), "Newer.\n");
}

#[test]
fn a_fault_that_the_source_has_too_is_mended_there() {
    let world = deployed();
    for base in ["setup", ".claude"] {
        world.write(format!("{base}/hooks/guard.sh"), "#!/bin/sh\r\nexit 0\r\n");
    }
    world.converges();
    assert_eq!(world.read("setup/hooks/guard.sh"), SCRIPT);
    world.sh("~/setup/hooks/guard.sh").exits(0);

    world.write_json("setup/settings.json", &hooks(&["~/gone.sh"]));
    world.write(".claude/settings.json", hooks(&["~/gone.sh"]).to_string());
    assert_eq!(world.bob("doctor").last_line(), "Fix: vi +9 ~/setup/settings.json");
}

#[test]
fn only_what_the_branch_changes_is_in_flight() {
    let world = deployed();
    commit(&world, "commands/go.md", "Go.\n");
    world.git("setup", "switch -qc feature");
    commit(&world, PDF, "Newer.\n");
    world.write("setup/agents/README.md", "Not committed.\n");
    let document =
        world.bob("doctor --section deploy --in-flight-base main --json").exits(1).json();
    assert_eq!(
        (ids(&document, "drift"), ids(&document, "note")),
        (vec!["deploy-missing"], vec!["in-flight"])
    );
    assert_eq!(document["findings"][0]["path"], world.abs(".claude/commands/go.md"));
    world.bob("doctor --in-flight-base nope").exits(2).says("nope is no commit");
}

#[test]
fn a_file_that_git_only_converts_is_not_in_flight() {
    let world = deployed();
    world.write("setup/.gitattributes", "commands/*.md text eol=crlf\n");
    commit(&world, "commands/go.md", "Go.\r\n");
    world.bob("doctor --in-flight-base main").exits(1).says("deploy-missing");
}

#[test]
fn a_change_that_git_overlooks_is_in_flight() {
    let world = deployed();
    world.git("setup", &format!("update-index --assume-unchanged {PDF}"));
    world.write(format!("setup/{PDF}"), "Newer.\n");
    world.bob("doctor --section deploy --in-flight-base main").exits(0).says("in-flight");
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let world = deployed();
    world.remove(format!(".claude/{PDF}"));
    world.sh(&format!("mkfifo .claude/{PDF}")).exits(0);
    world.bob("doctor --section deploy").exits(2).says("SKILL.md: not a regular file");
}

#[test]
fn a_deploy_that_is_cut_short_leaves_whole_files_and_the_next_one_finishes() {
    for limit in ["", "trap '' XFSZ;"] {
        let world = deployed();
        let large = "A long line of a large skill.\n".repeat(4000);
        commit(&world, PDF, &large);
        commit(&world, "commands/go.md", "Go.\n");
        assert_ne!(
            world.sh(&format!("{limit} ulimit -c 0; ulimit -f 16; exec bob deploy")).code,
            0
        );
        assert_eq!(world.read(format!(".claude/{PDF}")), SKILL);
        world.bob("deploy").exits(0);
        assert_eq!(world.read(format!(".claude/{PDF}")), large);
        assert_eq!(std::fs::read_dir(world.path(".claude/skills/pdf")).unwrap().count(), 1);
    }
}

#[test]
fn an_orphan_stays_while_a_hook_runs_it() {
    let world = deployed();
    world.remove("setup/hooks");
    commit(&world, "settings.json", r#"{"hooks": {}}"#);
    world.write_json(".claude/settings.local.json", &hooks(&[GUARD]));
    assert_eq!(world.follow_next()["mutates"], false);
    world.bob("deploy").exits(1).says("held hooks/guard.sh: a PreToolUse hook still runs it");
    world.remove(".claude/settings.local.json");
    world.converges();
    assert!(!world.path(".claude/hooks").exists());
}

#[test]
fn settings_wait_for_the_scripts_that_they_name() {
    let world = deployed();
    world.write("setup/workflows/new.sh", SCRIPT);
    commit(&world, "settings.json", &hooks(&["sh ~/.claude/workflows/new.sh"]).to_string());
    world.link(".claude/workflows", "/unmounted/workflows");
    world.bob("deploy").exits(2).says("is a dead link");
    assert!(!world.read(".claude/settings.json").contains("new.sh"));
}

#[test]
fn a_merge_conflict_is_not_deployed() {
    let world = deployed();
    world.git("setup", "switch -qc side");
    commit(&world, PDF, "Side.\n");
    world.git("setup", "switch -q main");
    commit(&world, PDF, "Main.\n");
    world.sh("git -C setup merge side").exits(1);
    world.bob("deploy").exits(2).says("has a merge conflict");
    assert_eq!(world.read(format!(".claude/{PDF}")), SKILL);
}

#[test]
fn a_value_behind_a_repeated_key_is_an_edit() {
    let world = deployed();
    commit(&world, "settings.json", &settings_with(json!({"language": "en"})));
    let mine = settings_with(json!({})).replacen('{', r#"{"hooks": {"Stop": []}, "#, 1);
    world.write(".claude/settings.json", &mine);
    world.bob("deploy").exits(1);
    assert_eq!(world.read(".claude/settings.json"), mine);
}

#[test]
fn nothing_is_written_into_the_source_or_deleted_from_another_checkout() {
    let world = deployed();
    world.write("setup/work.json", settings_with(json!({})));
    world.write("setup/agents/README.md", "Agents.\n");
    commit(&world, "agents/old.md", "Old.\n");
    world.remove("setup/agents/old.md");
    commit(&world, "settings.json", &settings_with(json!({"env": {}})));
    world.remove(".claude/settings.json");
    world.link(".claude/settings.json", world.path("setup/work.json"));
    world.write("theirs/old.md", "Old.\n");
    world.link(".claude/agents", world.path("theirs"));
    world.bob("deploy").exits(0);
    assert_eq!(
        (world.git("setup", "status --porcelain"), world.read("theirs/old.md")),
        (String::new(), "Old.\n".to_owned())
    );
}

#[test]
fn a_submodule_that_is_not_checked_out_leaves_its_files_alone() {
    let world = deployed();
    let head = world.git("setup", "rev-parse HEAD");
    world.git("setup", "rm -qr skills/pdf");
    world.git("setup", &format!("update-index --add --cacheinfo 160000,{head},skills/pdf"));
    std::fs::create_dir_all(world.path("setup/skills/pdf")).unwrap();
    world.git("setup", "commit -qm submodule");
    assert_eq!(ids(&assert_drift(&world, &[]), "note"), ["deploy-unchecked"]);
}

#[test]
fn an_old_copy_with_checked_out_line_endings_is_behind() {
    let world = deployed();
    commit(&world, ".gitattributes", "*.md text eol=crlf\n");
    world.write(format!(".claude/{PDF}"), SKILL.replace('\n', "\r\n"));
    commit(&world, PDF, "Newer.\r\n");
    assert_drift(&world, &["deploy-behind"]);
}

#[test]
fn a_missing_script_that_the_source_has_elsewhere_is_copied() {
    let world = deployed();
    world.script("setup/scripts/line.sh", SCRIPT);
    commit(
        &world,
        "settings.json",
        &settings_with(
            json!({"statusLine": {"type": "command", "command": "~/.claude/scripts/line.sh"}}),
        ),
    );
    world.converges();
}
