//! Settings that protect less than they seem to, need a program, or lose to another source.

use serde_json::{Value, json};

use crate::twins::{LOCAL, MANAGED, PROJECT, USER, assert_twins, hook, world_of};
use crate::world::SCRIPT;

fn sandbox(mut table: Value) -> Value {
    table["enabled"] = json!(true);
    json!({USER: {"sandbox": table}})
}

#[test]
fn a_protection_that_is_none() {
    let excluded = |names: Value| sandbox(json!({"excludedCommands": names}));
    let hidden = |path: &str| sandbox(json!({"filesystem": {"denyRead": [path]}}));
    let denied = json!({PROJECT: {"permissions": {"deny": ["Read(.env)"]}}});
    let auto = |list: Value| json!({"autoMode": {"soft_deny": list}});
    let allowed =
        |mode, rule| json!({USER: {"permissions": {"defaultMode": mode, "allow": [rule]}}});
    let ignore_file = json!({"code/shop/.claudeignore": ".env\n"});
    #[rustfmt::skip]
    assert_twins([
        ("note sandbox-gap", excluded(json!(["docker"])), excluded(json!(["docker *"]))),
        ("note sandbox-gap", excluded(json!(["docker"])), excluded(json!(["docker", "docker:*"]))),
        ("note sandbox-gap", excluded(json!(["docker"])), json!({USER: {"sandbox": {"excludedCommands": ["docker"]}}})),
        ("note sandbox-gap", hidden("./.env"), denied),
        ("note sandbox-gap", hidden("./.env"), hidden("~/.ssh")),
        ("note auto-mode", json!({USER: auto(json!(["No deploys"]))}), json!({USER: auto(json!(["$defaults", "No deploys"]))})),
        ("note auto-mode", allowed("auto", "Bash(npm run *)"), allowed("auto", "Bash(npm run lint *)")),
        ("note auto-mode", allowed("auto", "Bash(npm run *)"), allowed("default", "Bash(npm run *)")),
        ("drift key-not-read", json!({PROJECT: auto(json!(["$defaults"]))}), json!({PROJECT: {}, USER: auto(json!(["$defaults"]))})),
        ("note claudeignore", ignore_file.clone(), json!({"code/shop/.claudeignore": null})),
        ("note claudeignore", ignore_file, json!({USER: hook("PreToolUse", json!({"command": "grep -qf .claudeignore"}))})),
        ("note claudeignore", json!({PROJECT: {"ignorePatterns": [".env"]}}), json!({PROJECT: {"ignorePatterns": []}})),
        ("drift keybindings-invalid", json!({".claude/keybindings.json": "{\"bindings\": [}"}), json!({".claude/keybindings.json": {"bindings": []}})),
        ("drift setting-program-missing", json!({USER: {"processWrapper": "@HOME@/wrap"}}), json!({"wrap": SCRIPT})),
        ("drift setting-program-missing", json!({MANAGED: {"policyHelper": {"path": "@HOME@/policy"}}}), json!({"policy": SCRIPT})),
    ]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_sandbox_needs_both_of_its_programs() {
    for program in ["bwrap", "socat"] {
        let without = |table| {
            let mut files = sandbox(table);
            files[format!("../bin/{program}")] = Value::Null;
            files
        };
        let elsewhere =
            json!({MANAGED: {"sandbox": {format!("{program}Path"): "@HOME@/own"}}, "own": SCRIPT});
        let changes = [json!({format!("../bin/{program}"): SCRIPT}), elsewhere, json!({USER: {}})];
        assert_twins(changes.map(|it| ("drift setting-program-missing", without(json!({})), it)));
        for (fails, effect) in [(false, "commands run outside it"), (true, "does not start")] {
            let world = world_of(&[&without(json!({"failIfUnavailable": fails}))]);
            world.bob("doctor").exits(1).says(&format!("needs {program},")).says(effect);
            world.bob("why make").says("ask:");
        }
    }
    world_of(&[&sandbox(json!({}))]).bob("why make").says("the sandbox may run it");
}

#[test]
fn two_sources_for_one_thing() {
    let key = json!({".claude.json": {"oauthAccount": {}}, "$ANTHROPIC_API_KEY": "dummy"});
    let endpoint = json!({LOCAL: {"env": {"ANTHROPIC_BASE_URL": "https://a.test"}}, "$ANTHROPIC_BASE_URL": "https://b.test"});
    let model = json!({USER: {"model": "opus"}, "$ANTHROPIC_MODEL": "haiku"});
    world_of(&[&model]).bob("show").says("ANTHROPIC_MODEL is used");
    let rows = [
        (&key, json!({"$ANTHROPIC_API_KEY": ""})),
        (&key, json!({".claude.json": {}})),
        (&key, json!({"$ANTHROPIC_BASE_URL": "https://a.test"})),
        (&endpoint, json!({"$ANTHROPIC_BASE_URL": "https://a.test"})),
        (&model, json!({"$ANTHROPIC_MODEL": "opus"})),
    ];
    assert_twins(rows.map(|(faulty, change)| ("note setting-overridden", faulty.clone(), change)));
}

#[test]
fn policy_that_cannot_be_read_is_named_in_why_and_show() {
    const CACHE: &str = ".claude/remote-settings.json";
    for (files, named) in [
        (json!({CACHE: {"model": "opus"}}), Some(CACHE)),
        (json!({CACHE: "{"}), Some(CACHE)),
        (
            json!({MANAGED: {"policyHelper": {"path": "@HOME@/policy"}}, "policy": SCRIPT}),
            Some("policy"),
        ),
        (json!({CACHE: {}}), None),
    ] {
        let world = world_of(&[&files]);
        for command in ["why ls", "show"] {
            let paths = world.bob(&format!("{command} --json")).json()["unread_policy"].take();
            assert_eq!(paths, json!(named.map(|path| world.abs(path)).as_slice()), "{files}");
            assert_eq!(world.bob(command).out.contains("may override"), named.is_some(), "{files}");
        }
    }
}
