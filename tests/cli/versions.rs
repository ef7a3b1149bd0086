//! `bob` answers for the installed version of Claude Code.

use serde_json::{Value, json};

use crate::twins::{LOCAL, MANAGED, PROJECT, USER, active, graded, hook, world_of};
use crate::world::World;

/// As the native installer leaves it.
fn install(world: &World, version: &str, link: &str) {
    let program = format!(".local/share/claude/versions/{version}");
    world.script(&program, "#!/bin/sh\n: > ~/started\n");
    world.link(link, world.path(program));
}

/// A machine with 2.1.`last`.
fn on(last: u32, files: &Value) -> World {
    let world = world_of(&[files, &json!({"../bin/claude": null})]);
    install(&world, &format!("2.1.{last}"), "../bin/claude");
    world
}

fn permissions(table: Value) -> Value {
    json!({USER: {"permissions": table}})
}

#[test]
fn what_is_too_new_is_drift_until_the_version_that_the_finding_names() {
    let guard = |handler| json!({USER: hook("PreToolUse", handler)});
    let mut with_comma = guard(json!({"command": "true"}));
    with_comma[USER]["hooks"]["PreToolUse"][0]["matcher"] = json!("Bash,Edit");
    for (since, id, files) in [
        (139, "claude-version", guard(json!({"command": "server", "args": ["check"]}))),
        (191, "claude-version", with_comma),
        (200, "settings-shape", permissions(json!({"defaultMode": "manual"}))),
        (257, "claude-version", permissions(json!({"blockReadsOutsideWorkingDirectories": true}))),
        (295, "claude-version", guard(json!({"command": "true", "onFailure": "block"}))),
        (300, "claude-version", json!({MANAGED: {"requiredMinimumVersion": "2.1.300"}})),
        (314, "claude-version", permissions(json!({"blockWritesOutsideWorkingDirectories": true}))),
        (319, "claude-version", permissions(json!({"denyInsteadOfPrompting": true}))),
    ] {
        let older = on(since - 1, &files);
        assert_eq!(graded(&older), [format!("drift {id}")], "{files}");
        older.bob("doctor").exits(1).says(&format!("2.1.{since}"));
        assert!(!older.path("started").exists());
        assert_eq!(graded(&on(since, &files)), [""; 0], "{files}");
        assert_eq!(graded(&world_of(&[&files])), [""; 0], "an unknown version counts as recent");
    }
}

#[test]
fn a_version_bound_binds_only_a_client_that_knows_the_key() {
    let files = json!({MANAGED: {"requiredMaximumVersion": "2.1.150"}});
    for (last, is_refused) in [(150, false), (162, false), (163, true)] {
        assert_eq!(on(last, &files).bob("doctor").out.contains("not start"), is_refused, "{last}");
    }
}

#[test]
fn a_verdict_changes_with_the_version() {
    let bypass = json!({"permissions": {"defaultMode": "bypassPermissions"}});
    #[rustfmt::skip]
    let rows = [
        (126, json!({USER: bypass}), "Write(.git/note)", ["ask", "allow"]),
        (200, permissions(json!({"defaultMode": "manual", "deny": ["Bash(ls)"]})), "ls", ["allow", "deny"]),
        (228, permissions(json!({"deny": ["Read(.env)"]})), "Write(.env)", ["ask", "deny"]),
        (257, json!({PROJECT: bypass}), "make", ["allow", "ask"]),
        (319, permissions(json!({"denyInsteadOfPrompting": true})), "make", ["ask", "deny"]),
        (340, permissions(json!({"defaultMode": "acceptEdits"})), "mv a b", ["allow", "ask"]),
    ];
    for (since, files, call, verdicts) in rows {
        let verdict =
            |last| on(last, &files).bob(&format!("why --json '{call}'")).json()["verdict"].take();
        assert_eq!([since - 1, since].map(verdict), verdicts, "{call}");
    }
}

#[test]
fn what_loads_changes_with_the_version() {
    let rule = json!({"permissions": {"deny": ["Bash(make)"]}});
    for (since, topic, files) in [
        (157, "plugins", json!({".claude/skills/kit/.claude-plugin/plugin.json": {"name": "kit"}})),
        (211, "permissions", json!({LOCAL: rule})),
        (281, "memory", json!({"code/shop/AGENTS.md": "Text.\n"})),
    ] {
        let loads = |last| {
            let mut world = on(last, &files);
            world.write("code/shop/src/app.ts", "");
            world.cd("code/shop/src");
            !active(&world.bob("show --json").json(), topic, "layer").is_empty()
        };
        assert_eq!([since - 1, since].map(loads), [false, true], "{topic}");
    }
}

#[test]
fn a_client_that_is_very_old_or_hides_a_newer_one_is_a_note() {
    for (first, second, is_noted) in
        [(118, 118, true), (119, 119, false), (206, 358, true), (358, 206, false)]
    {
        let mut world = on(first, &json!({}));
        install(&world, &format!("2.1.{second}"), "later/claude");
        world.set("PATH", format!("{}/bin:{}", world.root.display(), world.abs("later")));
        let expected = is_noted.then_some("note claude-version");
        assert_eq!(graded(&world), expected.as_slice(), "{first} before {second}");
    }
}

#[test]
fn live_asks_a_client_whose_place_does_not_tell() {
    let world = world_of(&[&permissions(json!({"denyInsteadOfPrompting": true}))]);
    world.program("claude", "echo '2.1.100 (Claude Code)'");
    world.bob("status").exits(0);
    world
        .bob("status --live")
        .exits(1)
        .says("older than bob knows")
        .says("needs Claude Code 2.1.319");
}
