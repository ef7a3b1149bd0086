//! `.claude/bob.toml` and `--accept`.

use serde_json::json;

use super::{OWN_GUARD, OWN_SCRIPT, SETTINGS, finds, shop};
use crate::world::{SCRIPT, hooks, ids};

const TEAM_FILE: &str = "code/shop/.claude/bob.toml";

#[test]
fn only_new_faults_fail_after_accept_in_any_clone() {
    let mut world = shop(&hooks(&[OWN_GUARD, "echo 'open"]));
    world.bob("lint --accept").exits(0).says("Accepted 2 problems");
    world.bob("lint --accept").exits(0).says("Nothing to accept");
    world.write(SETTINGS, format!("\n\n{}", hooks(&["true", "echo 'open", OWN_GUARD])));
    world.commit("code/shop");
    world.git(".", "clone -q code/shop 'other clone'");
    world.cd("other clone");
    world.bob("lint").exits(0).says("2 ignored");
    for new in [&OWN_GUARD.replace("guard", "other"), "echo \"open", "echo 'open"] {
        world.write_json(
            "other clone/.claude/settings.json",
            &hooks(&[OWN_GUARD, "echo 'open", new]),
        );
        world.bob("lint").exits(1).says("1 problem");
    }
}

#[test]
fn accept_keeps_what_is_there_and_is_undone() {
    let world = shop(&hooks(&[OWN_GUARD]));
    let by_hand = "# Ours\r\n[[ignore]]\r\nid = 'hook-crlf'";
    world.write(TEAM_FILE, by_hand);
    world.bob("lint --accept").exits(0).says("this entry for hook-crlf matches nothing");
    assert!(world.read(TEAM_FILE).starts_with(by_hand));
    assert!(world.read(TEAM_FILE).ends_with("\"\r\n"));
    world.bob("undo --list").says("lint --accept");
    world.bob("undo").exits(0);
    assert_eq!(world.read(TEAM_FILE), by_hand);
}

#[test]
fn accept_writes_nowhere_that_would_not_count() {
    let world = shop(&hooks(&[OWN_GUARD]));
    world.write("notes.toml", "");
    world.link(TEAM_FILE, "../../../notes.toml");
    world.bob("lint --accept").exits(2).says("leads out of the repository");
    assert_eq!(world.read("notes.toml"), "");
    world.remove(TEAM_FILE);
    world.write(TEAM_FILE, "ignore = []\n");
    world.bob("lint --accept").exits(2).says("as an [[ignore]] table");
    world.write("code/shop/.gitignore", "*.toml\n");
    world.bob("lint --accept").exits(2).says("git ignores .claude/bob.toml");
}

#[test]
fn doctor_ready_and_fix_honour_it_for_the_projects_own_files() {
    let world = shop(&hooks(&[OWN_GUARD]));
    world.write(OWN_SCRIPT, SCRIPT);
    world.bob("doctor --project").exits(1);
    world.bob("lint --accept").exits(0);
    world.bob("doctor --project").exits(0).says("ignored: in .claude/bob.toml");
    world.bob("ready").exits(0);
    world.bob("fix").exits(0).says("Nothing to fix");

    world.write(TEAM_FILE, "[[ignore]]\nid = 'hook-not-executable'\n");
    for command in ["~/mine.sh", OWN_GUARD] {
        world.write("mine.sh", SCRIPT);
        world.write_json(".claude/settings.json", &hooks(&[command]));
        world.write(SETTINGS, "{}");
        world.bob("doctor --project").exits(1);
    }
}

#[test]
fn an_entry_is_narrowed_by_path_and_text() {
    let world = shop(&hooks(&[OWN_GUARD]));
    for (condition, code) in [
        ("path = '.claude'", 0),
        ("path = 'apps'", 1),
        ("contains = 'hooks/guard.sh'", 0),
        ("contains = 'shop'", 1),
    ] {
        world.write(TEAM_FILE, format!("\u{feff}[[ignore]]\nid = 'hook-missing'\n{condition}\n"));
        world.bob("lint").exits(code);
    }
    finds(&world, &["hook-missing"], &["ignore-unused"]);
}

#[test]
fn anything_else_in_the_file_is_refused() {
    let world = shop(&json!({}));
    for (text, cause) in [
        (
            "[[engines]]\nname = 'x'\n",
            "bob.toml:1: this file holds only [[ignore]] and [[expect]] entries",
        ),
        ("[[ignore]]\nid = 'hook-mising'\n", "the nearest is `hook-missing`"),
        ("[[ignore]]\nid = 'hook-missing'\nreson = ''\n", "the nearest is `reason`"),
    ] {
        world.write(TEAM_FILE, text);
        world.bob("lint").exits(2).says(cause);
        let report = world.bob("doctor --project --json").exits(0).json();
        assert!(ids(&report, "note").contains(&"ignore-invalid"));
    }
}

#[test]
fn the_stored_sample_still_matches() {
    let world = shop(&hooks(&[OWN_GUARD]));
    world.write(TEAM_FILE, include_str!("../../samples/bob.toml"));
    finds(&world, &[], &["hook-missing"]);
}

#[test]
fn a_file_that_does_not_load_is_accepted_only_as_it_stands() {
    for (file, old, new) in [
        (SETTINGS, r#"{"env": {},}"#, r#"{"env": {"A": "b",}}"#),
        (SETTINGS, r#"{"env": {},}"#, r#"{"env": {},} }"#),
        (SETTINGS, r#"{"model": 5}"#, r#"{"model": 5, "permissions": {"deny": ["Bash"]}}"#),
        ("code/shop/.mcp.json", r#"{"a": 1,}"#, r#"{"mcpServers": {},}"#),
    ] {
        let world = shop(&json!({}));
        world.write(file, old);
        world.bob("lint --accept").exits(0).says("Accepted 1 problem");
        world.write(file, format!("\n{}", old.replace(": ", ":\n  ")));
        world.bob("lint").exits(0);
        world.write(file, new);
        world.bob("lint").exits(1);
        world.bob("doctor --project").exits(1);
    }
}

#[test]
fn the_same_text_under_another_event_or_list_is_new() {
    let hook = hooks(&[OWN_GUARD]).to_string().replace("PreToolUse", "PostToolUse");
    let rule = json!({"permissions": {"allow": ["bash(rm *)"]}}).to_string();
    let agent = "---\nname: a\ndescription: b\nhooks:\n  PostToolUse:\n    - hooks:\n        \
        - type: command\n          command: /home/ana/x.sh\n---\n";
    for (file, text, old, new) in [
        (SETTINGS, &*hook, "PostToolUse", "PreToolUse"),
        (SETTINGS, &*rule, "allow", "deny"),
        ("code/shop/.claude/agents/a.md", agent, "PostToolUse", "PreToolUse"),
    ] {
        let world = shop(&json!({}));
        world.write(file, text);
        world.bob("lint --accept").exits(0).says("Accepted 1 problem");
        world.write(file, text.replace(old, new));
        world.bob("lint").exits(1);
    }
}

#[test]
fn nothing_in_the_file_becomes_a_command_of_a_ci_log() {
    let world = shop(&hooks(&[OWN_GUARD, "'./##[error]a/##vso[task.complete]b'"]));
    let text = r"x\n::error::a ##[error]b ##vso[task.complete]c";
    for file in [
        format!("[[ignore]]\nid = \"{text}\""),
        format!("[[ignore]]\n\"{text}\" = 1"),
        format!("[[ignore]]\nid = 'hook-missing'\ncontains = 'guard'\nreason = \"{text}\""),
    ] {
        world.write(TEAM_FILE, file);
        for format in ["text", "json", "github", "sarif"] {
            let log = world.bob(&format!("lint -v --format {format}")).screen();
            let obeyed = log.lines().any(|line| line.trim_start().starts_with("::error::"));
            assert!(!obeyed && !log.contains("##[") && !log.contains("##vso["), "{log}");
        }
        assert!(!world.bob("doctor --project").out.contains("##vso[task.complete]c"));
    }
    let report = world.bob("lint --json").json();
    assert!(report["findings"][0]["path"].as_str().unwrap().ends_with("##vso[task.complete]b"));
}

#[test]
fn explain_names_the_file_where_an_entry_in_it_would_count() {
    let world = shop(&json!({}));
    world.bob("explain hook-missing").says("the repository's .claude/bob.toml");
    assert!(!world.bob("explain ignore-invalid").out.contains("For a whole team"));
}
