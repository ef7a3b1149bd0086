//! `bob show`: what a session loads, and from where.

use serde_json::{Value, json};

use crate::world::{AGENT, GUARD, SCRIPT, SKILL, World, each, hooks, ids};

const KIT: &str = ".claude/plugins/cache/team/kit/1.0.0";

/// Something in every layer.
fn layered() -> World {
    let mut world = World::new();
    world.project("shop");
    let mut settings = hooks(&[&format!("{GUARD} --token s3cret")]);
    settings["model"] = json!("opus");
    settings["env"] = json!({"TOKEN": "s3cret"});
    settings["enabledPlugins"] = json!({"kit@team": true});
    settings["permissions"] = json!({"deny": ["Bash(rm *)", "Write(./.env)"]});
    world.write_json(".claude/settings.json", &settings);
    world.script(".claude/hooks/guard.sh", SCRIPT);
    world.write_json("code/shop/.claude/settings.json", &json!({"model": "sonnet"}));
    world.write_json("code/shop/.claude/settings.local.json", &json!({"model": "haiku"}));
    world.write_json("../managed/managed-settings.json", &json!({"cleanupPeriodDays": 7}));
    let server = json!({"command": "/s3cret/db", "args": ["s3cret"], "env": {"KEY": "${s3cret}"}});
    world.write_json(
        ".claude.json",
        &json!({"userID": "s3cret", "mcpServers": {"db": server, "docs": server}}),
    );
    world.write_json("code/shop/.mcp.json", &json!({"mcpServers": {"docs": {"type": "http", "url": "https://s3cret@example.com/s3cret"}}}));
    world.write_json(
        ".claude/plugins/known_marketplaces.json",
        &json!({"team": {"installLocation": "/home/other/.claude/plugins/marketplaces/team"}}),
    );
    world.write(".claude/plugins/marketplaces/team/README.md", "");
    world.write_json(
        ".claude/plugins/installed_plugins.json",
        &json!({"plugins": {"kit@team": [{"installPath": world.abs(KIT)}]}}),
    );
    for folder in [KIT, ".claude", "code/shop/.claude"] {
        world.write(format!("{folder}/skills/pdf/SKILL.md"), format!("{SKILL}{folder}"));
        world.write(format!("{folder}/agents/reviewer.md"), AGENT);
    }
    world.write("code/shop/CLAUDE.md", "See @docs/style.md and @docs/gone.md\n");
    world.write("code/shop/docs/style.md", "Use tabs.\n");
    world
}

fn active(list: &Value) -> Vec<String> {
    let items = list.as_array().unwrap().iter().filter(|item| item["active"] == true);
    items
        .map(|item| {
            format!("{} {}", item["layer"].as_str().unwrap(), item["name"].as_str().unwrap())
        })
        .collect()
}

#[test]
fn the_screens() {
    let world = layered();
    let topics =
        ["", "settings", "permissions", "hooks", "mcp", "plugins", "skills", "commands", "memory"];
    let screens = topics.map(|topic| {
        format!("$ bob show {topic}\n{}", world.bob(&format!("show {topic}")).screen())
    });
    insta::assert_snapshot!(screens.join("\n\n"));
}

#[test]
fn who_hides_whom() {
    let shown = layered().bob("show --json").exits(0).json();
    assert_eq!(active(&shown["skills"]), ["user pdf", "plugin kit:pdf"]);
    assert_eq!(active(&shown["agents"]), ["project reviewer", "plugin kit:reviewer"]);
    assert_eq!(active(&shown["mcp"]), ["user db", "project docs"]);
}

#[test]
fn a_dropped_file_contributes_nothing() {
    let world = layered();
    world.write_json(
        "code/shop/.claude/settings.local.json",
        &json!({"model": "haiku", "verbose": "yes"}),
    );
    world.bob("show settings").exits(0).says("local dropped").says("model = sonnet");
}

#[test]
fn a_plugin_that_is_off_lists_its_items_as_inactive() {
    let world = layered();
    world.write_json(
        "code/shop/.claude/settings.json",
        &json!({"enabledPlugins": {"kit@team": false}}),
    );
    world.bob("show skills").says("kit:pdf").says("its plugin is off");
    assert_eq!(active(&world.bob("show --json").json()["skills"]), ["user pdf"]);
}

#[test]
fn a_layer_that_cannot_be_read_is_named_and_the_others_still_report() {
    let world = layered();
    world.remove("../managed/managed-settings.json");
    world.write("../managed/managed-settings.json/x", "");
    let shown = world.bob("show --json").exits(2).json();
    assert!(each(&shown["layers"], "state").contains(&"unreadable"));
    assert_eq!(each(&shown["settings"], "key"), ["model", "env.TOKEN"]);
    let report = world
        .bob("doctor --json")
        .exits(2)
        .says("managed-settings.json: not a regular file")
        .json();
    assert!(ids(&report, "drift").contains(&"permission-never-matches"));
    world.bob("why Read").exits(0).says("unknown: a settings file cannot be read");
}

#[test]
fn no_secret_is_shown() {
    let world = layered();
    for args in [
        "show --json",
        "show settings",
        "show hooks",
        "show mcp",
        "doctor --project -v",
        "doctor --project --json",
        "why Bash(ls)",
    ] {
        let screen = world.bob(args).screen();
        assert!(!screen.contains("s3cret"), "{args}: {screen}");
    }
}

#[test]
fn private_files_in_git_are_notes() {
    let mut world = layered();
    world.git("code/shop", "add -f .claude/settings.local.json");
    world.bob("doctor --project").says("rm --cached .claude/settings.local.json");
    world.write("work/settings.json", "{}");
    world.set("CLAUDE_CONFIG_DIR", world.path("work"));
    world.bob("doctor").exits(0).says("does not read settings.json, skills, agents in ~/.claude");
    world.write("work/settings.json", r#"{"model": "opus"}"#);
    world.bob("doctor").exits(0).says("does not read settings.json");
}
