//! What the repository ships beside the program: the plugin, the action and the wheel.

use std::path::Path;

use serde_json::{Value, json};

use crate::lint::{OWN_GUARD, shop};
use crate::world::{BOB, Run, World, hooks};

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const SETTINGS: &str = "code/shop/.claude/settings.json";

fn shipped_json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(Path::new(REPOSITORY).join(path)).unwrap()).unwrap()
}

/// Runs the plugin's hook for `event` as Claude Code does.
fn plugin_hook(world: &mut World, event: &str, input: &Value) -> Run {
    let file = shipped_json(".claude-plugin/bob/hooks/hooks.json");
    let command = file["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
    world.set("CLAUDE_PLUGIN_ROOT", format!("{REPOSITORY}/.claude-plugin/bob"));
    world.write_json("input.json", input);
    let run = world.sh(&format!("{command} < ~/input.json")).exits(0);
    assert_eq!(run.err, "");
    run
}

/// What the plugin tells Claude after it has written `text` to `path`.
fn told_after(world: &mut World, path: &str, text: &str) -> String {
    let original = std::fs::read_to_string(world.path(path)).ok();
    world.write(path, text);
    let input = json!({"tool_input": {"file_path": world.abs(path)}, "tool_response": {"originalFile": original}});
    match plugin_hook(world, "PostToolUse", &input) {
        run if run.out.is_empty() => run.out,
        run => run.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned(),
    }
}

#[test]
fn the_plugin_tells_only_what_an_edit_broke() {
    let mut world = shop(&hooks(&[OWN_GUARD]));
    assert_eq!(told_after(&mut world, "code/shop/main.rs", "{,}"), "");
    assert_eq!(told_after(&mut world, SETTINGS, &hooks(&["true", OWN_GUARD]).to_string()), "");
    let told = told_after(&mut world, SETTINGS, &hooks(&["~/new.sh", OWN_GUARD]).to_string());
    assert!(told.contains("new.sh does not exist") && !told.contains("guard.sh"), "{told}");
    let told = told_after(&mut world, "code/shop/.claude/hooks/guard.sh", "#!/bin/sh\n");
    assert!(told.contains("[hook-not-executable]"), "{told}");
    for path in [SETTINGS, SETTINGS, ".claude/settings.json", "code/other/.claude/settings.json"] {
        assert!(
            told_after(&mut world, path, "{\"a\": 1,}").contains("[settings-invalid]"),
            "{path}"
        );
    }
}

#[test]
fn the_plugin_briefs_and_never_fails() {
    let mut world = shop(&json!({}));
    world.bob("ready").exits(0);
    assert_eq!(plugin_hook(&mut world, "SessionStart", &json!({})).out, "");
    assert_eq!(plugin_hook(&mut world, "PostToolUse", &json!([])).out, "");
    world.write(".claude/settings.json", "{,}");
    plugin_hook(&mut world, "SessionStart", &json!({})).says("needs attention");

    world.program("bob", "echo 'unrecognized subcommand' >&2; exit 2");
    assert_eq!(told_after(&mut world, SETTINGS, "{,}"), "");
    world.link("../bin/bob-status", BOB);
    assert_ne!(told_after(&mut world, SETTINGS, "{,}"), "");
    world.remove("../bin");
    assert_eq!(plugin_hook(&mut world, "SessionStart", &json!({})).out, "");
}

#[test]
fn the_plugin_has_the_programs_version_and_passes_its_lint() {
    let manifest = shipped_json(".claude-plugin/bob/.claude-plugin/plugin.json");
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    let world = World::new();
    world.init("copy", "");
    world
        .run(world.command("cp").args(["-R", &format!("{REPOSITORY}/.claude-plugin"), "copy/"]))
        .exits(0);
    assert_eq!(
        world.bob("lint -v copy").exits(0).out,
        "No problems in the marketplace and the plugin .claude-plugin/bob.\n"
    );
}

/// Runs one of the action's scripts with what a runner would set.
fn action_step(world: &mut World, script: &str) -> Run {
    for name in ["GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_PATH"] {
        world.set(name, world.path(name));
    }
    world.set("RUNNER_TEMP", world.path(""));
    world.run(&mut world.command(format!("{REPOSITORY}/.github/actions/lint/{script}")))
}

#[test]
fn the_action_annotates_summarises_and_fails() {
    let mut world = shop(&hooks(&[OWN_GUARD]));
    world.set("FOLDER", ".");
    world.set("WANTS_SARIF", "true");
    action_step(&mut world, "lint.sh").exits(1).says("::error file=.claude/settings.json,line=9,");
    assert!(world.read("GITHUB_STEP_SUMMARY").starts_with("    broken [hook-missing]"));
    let sarif = world.read(world.read("GITHUB_OUTPUT").trim().strip_prefix("sarif=").unwrap());
    assert!(sarif.contains("hook-missing"));
    world.write(SETTINGS, "{}");
    action_step(&mut world, "lint.sh").exits(0);
    world.set("FOLDER", "--accept");
    action_step(&mut world, "lint.sh").exits(2).says("is not a directory");
}

#[test]
#[ignore = "needs shasum"]
fn the_action_installs_only_an_archive_that_matches_its_checksum() {
    let mut world = World::new();
    world.script("release/bob", "#!/bin/sh\necho released\n");
    let archive = "bob-aarch64-apple-darwin.tar.gz";
    world
        .sh(&format!(
            "cd release && tar -czf {archive} bob && shasum -a 256 {archive} > SHA256SUMS"
        ))
        .exits(0);
    world.program("gh", "cp ~/release/*.gz ~/release/SHA256SUMS .");
    for (name, value) in [("VERSION", "v1"), ("RUNNER_OS", "macOS"), ("RUNNER_ARCH", "ARM64")] {
        world.set(name, value);
    }
    action_step(&mut world, "install.sh").exits(0);
    world.sh("\"$(cat GITHUB_PATH)/bob\"").says("released");
    world.write(format!("release/{archive}"), "cut short");
    action_step(&mut world, "install.sh").exits(1).says("FAILED");
}
