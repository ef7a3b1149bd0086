//! `bob fix`.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::{commit_settings, deployed, guarded, rules};
use crate::world::{AGENT, GUARD, SCRIPT, SKILL, World, each, hooks, ids};

const SETTINGS: &str = ".claude/settings.json";

/// Each has one right answer. They spoil different files, or different text of the settings.
const FAULTS: [fn(&World); 12] = [
    |world| world.chmod(".claude/hooks/guard.sh", 0o640),
    |world| world.script(".claude/hooks/b.sh", "#!/bin/sh\r\nexit 0\r\n"),
    |world| world.write(".claude/skills/late/SKILL.md", format!("\n\n{SKILL}")),
    |world| world.write(".claude/skills/lower/skill.md", format!("\n{SKILL}")),
    |world| {
        world.write(
            ".claude/agents/a.md",
            AGENT.replace("---\nReview", "allowed-tools: Read\n---\nReview"),
        )
    },
    |world| {
        world.write("store/x/SKILL.md", SKILL);
        world.link(".claude/skills/x", "/Users/someone/store/x");
    },
    |world| spoil(world, "\"PreToolUse\"", "\"preToolUse\""),
    |world| spoil(world, "\"matcher\": \"Bash\"", "\"matcher\": \"bash\""),
    |world| spoil(world, "Edit(.env)\"", "Write(.env)\","),
    |world| spoil(world, "Bash(rm *)", "bash(rm *)"),
    |world| spoil(world, ": 30", ": \"30\""),
    |world| spoil(world, "\"permissions\"", "\"permisions\""),
];

fn spoil(world: &World, right: &str, wrong: &str) {
    assert!(world.read(SETTINGS).contains(right));
    world.write(SETTINGS, world.read(SETTINGS).replace(right, wrong));
}

fn sound() -> World {
    let world = World::new();
    let mut settings = hooks(&[GUARD, "~/.claude/hooks/b.sh"]);
    settings["cleanupPeriodDays"] = json!(30);
    settings["permissions"] = json!({"deny": ["Bash(rm *)", "Edit(.env)"]});
    world.write(SETTINGS, format!("\u{feff}{settings:#}\n").replace('\n', "\r\n"));
    world.script(".claude/hooks/guard.sh", SCRIPT);
    world.script(".claude/hooks/b.sh", SCRIPT);
    world
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn fix_mends_everything_and_undo_gives_back_every_byte(faults in prop::sample::subsequence(&FAULTS[..], 1..=FAULTS.len())) {
        let world = sound();
        let right = world.read(SETTINGS);
        faults.iter().for_each(|spoil| spoil(&world));
        let before = world.contents(".claude");
        world.bob("fix").exits(0);
        world.bob("doctor").exits(0);
        prop_assert_eq!(world.read(SETTINGS), right);
        world.bob("undo").exits(0);
        prop_assert_eq!(world.contents(".claude"), before);
    }
}

#[test]
fn a_dry_run_shows_every_round_and_writes_nothing() {
    let world = sound();
    [0, 1, 2, 6, 8].iter().for_each(|&fault| FAULTS[fault](&world));
    let before = world.fingerprint();
    insta::assert_snapshot!(world.bob("fix --dry-run").screen());
    assert_eq!(world.fingerprint(), before);
}

#[test]
fn next_is_one_paste_for_all_that_is_fixable() {
    let world = sound();
    FAULTS.iter().for_each(|spoil| spoil(&world));
    assert_eq!(world.bob("status").says("bob fix mends").last_line(), "next: bob fix");
}

#[test]
fn what_grants_or_deletes_needs_its_id() {
    let world = World::new();
    let settings = json!({"enableAllProjectMcpServer": true, "permissions": {"allow": ["bash(curl *)"]}, "deny": ["Read(.env)"]});
    world.write_json(SETTINGS, &settings);
    world.link(".claude/skills/old", "/no/such/skill");
    let left = world.bob("fix --json").exits(1).json()["left"].take();
    assert_eq!(each(&left, "id"), ["settings-unknown-key", "permission-invalid", "link-dead"]);
    assert!(left.as_array().unwrap().iter().all(|finding| finding["fixable"] == false));
    world.bob("fix permission-invalid link-dead settings-unknown-key").exits(0);
    let mut mended = rules(&["Bash(curl *)"], &["Read(.env)"]);
    mended["enableAllProjectMcpServers"] = json!(true);
    assert_eq!(world.read_json(SETTINGS), mended);
    world.bob("fix link-ded").exits(2).says("the nearest is link-dead");
}

#[test]
fn a_fix_that_would_block_every_call_is_refused_and_no_longer_offered() {
    let world = World::new();
    world.program("python3", "exit 2");
    let mut settings = hooks(&["python3 ~/gone.py"]);
    settings["permissions"] = json!({"deny": ["bash(rm *)"]});
    world.write(SETTINGS, settings.to_string().replace("PreToolUse", "pretooluse"));
    world.bob("fix").exits(1).says("every Bash call will be blocked");
    assert_eq!(
        world.read(SETTINGS),
        settings.to_string().replace("PreToolUse", "pretooluse").replace("bash(", "Bash(")
    );
    assert_eq!(world.bob("status --json").json()["next"]["mutates"], false);
}

#[test]
fn what_a_dropped_file_was_hiding_does_not_stop_its_fix() {
    let world = World::new();
    world.write(SETTINGS, hooks(&["~/gone.sh"]).to_string().replace("}]}]", "},]}]"));
    assert_eq!(each(&world.bob("fix --json").exits(1).json()["left"], "id"), ["hook-missing"]);
}

#[test]
fn hooks_under_a_misspelt_event_join_those_under_the_right_one() {
    let world = World::new();
    let group = |command| json!([{"hooks": [{"type": "command", "command": command}]}]);
    world.write_json(SETTINGS, &json!({"hooks": {"Stop": group("true"), "stop": group("echo")}}));
    world.bob("fix").exits(0);
    assert_eq!(
        world.read_json(SETTINGS),
        json!({"hooks": {"Stop": [group("true")[0], group("echo")[0]]}})
    );
}

#[test]
fn a_path_with_a_space_is_quoted_and_the_hook_then_runs() {
    let mut world = World::new();
    world.project("shop");
    world.sh("mv ~/code/shop ~/'code/my shop'").exits(0);
    world.cd("code/my shop");
    world.script("code/my shop/a.sh", SCRIPT);
    world.script("a.sh", SCRIPT);
    world.write_json(
        "code/my shop/.claude/settings.json",
        &hooks(&["$CLAUDE_PROJECT_DIR/a.sh '$CLAUDE_PROJECT_DIR'", "sh \"~/a.sh\""]),
    );
    world.bob("fix").exits(0);
    let mended = ["\"$CLAUDE_PROJECT_DIR\"/a.sh '$CLAUDE_PROJECT_DIR'", "sh \"$HOME/a.sh\""];
    assert_eq!(world.read_json("code/my shop/.claude/settings.json"), hooks(&mended));
    world.sh(&format!("CLAUDE_PROJECT_DIR=$PWD; {}", mended.join(" && "))).exits(0);
}

#[test]
fn the_source_is_mended_in_its_own_text_and_gets_no_live_edit() {
    let world = deployed(rules(&[], &["bash(rm *)"]));
    world.write(SETTINGS, guarded(rules(&[], &["read(.env)", "bash(rm *)"])).to_string());
    world.bob("fix").exits(1);
    assert_eq!(world.read_json(SETTINGS), guarded(rules(&[], &["Read(.env)", "Bash(rm *)"])));
    assert_eq!(
        world.read("setup/settings.json"),
        format!("{:#}\n", guarded(rules(&[], &["Bash(rm *)"])))
    );
}

#[test]
fn an_old_version_is_deployed_and_not_fixed() {
    let world = deployed(rules(&[], &["bash(rm *)"]));
    commit_settings(&world, rules(&[], &["Bash(rm -r *)"]));
    world.bob("fix").exits(1).says("Nothing was fixed");
    world.converges();
}

#[test]
fn chezmoi_gets_its_own_name_and_a_template_is_only_named() {
    let world = World::new();
    let tree = ".local/share/chezmoi/dot_claude";
    world.init(".local/share/chezmoi", "");
    for (path, in_source, text) in [
        ("hooks/guard.sh", "hooks/private_guard.sh", SCRIPT.to_owned()),
        ("settings.json", "settings.json.tmpl", guarded(rules(&[], &["bash(rm *)"])).to_string()),
    ] {
        world.write(format!(".claude/{path}"), &text);
        world.write(format!("{tree}/{in_source}"), text);
    }
    world
        .bob("fix")
        .exits(1)
        .says("fix: vi +1 ~/.local/share/chezmoi/dot_claude/settings.json.tmpl");
    assert!(world.read(SETTINGS).contains("bash(rm *)"));
    assert_eq!(world.read(format!("{tree}/hooks/private_executable_guard.sh")), SCRIPT);
}

#[test]
fn a_clone_cannot_lead_a_fix_out_of_itself() {
    let mut world = World::new();
    world.project("shop");
    world.write("notes.json", r#"{"a": 1,}"#);
    world.write("own.sh", "#!/bin/sh\r\n");
    world.link("code/shop/.claude/settings.local.json", world.path("notes.json"));
    world.write_json("code/shop/.claude/settings.json", &hooks(&["~/own.sh"]));
    let before = world.contents("");
    world.bob("fix").exits(1);
    assert_eq!(world.contents(""), before);
}

#[test]
fn the_workspace_is_one_entry_and_what_is_ignored_stays() {
    let mut world = World::new();
    world.config(
        "project_roots = ['~/code']\n[[ignore]]\nid = 'settings-invalid'\ncontains = 'code/c/'\n",
    );
    for name in ["a", "b", "c"] {
        world.project(name);
        world.write(format!("code/{name}/.claude/settings.json"), r#"{"a": 1,}"#);
    }
    assert_eq!(
        world.bob("fix --workspace --json").exits(0).json()["changes"].as_array().unwrap().len(),
        2
    );
    world.bob("undo").exits(0);
    assert_eq!(ids(&world.bob("doctor ~/code/a --json").json(), "drift"), ["settings-invalid"]);
}

#[test]
fn a_file_that_is_not_utf_8_is_named_and_left() {
    let world = World::new();
    world.write(SETTINGS, b"{\"language\": \"fran\xe7ais\",}");
    let before = world.contents(".claude");
    world.bob("fix").exits(1).says("its file is not UTF-8");
    assert_eq!(world.contents(".claude"), before);
    assert_eq!(world.follow_next()["mutates"], false);
}
