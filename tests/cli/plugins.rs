//! Plugins under `skills/`, dependencies, and what a marketplace's entry adds.

use serde_json::{Value, json};

use crate::twins::{MANAGED, USER, active, assert_twins, hook, world_of};
use crate::world::{AGENT, SCRIPT, SKILL};

const OWN: &str = ".claude/skills/kit/.claude-plugin/plugin.json";
const OFFERED: &str = "market/kit/.claude-plugin/plugin.json";
const MARKET: &str = "market/.claude-plugin/marketplace.json";

fn in_skills(mut manifest: Value) -> Value {
    manifest["name"] = json!("kit");
    json!({OWN: manifest, ".claude/skills/kit/skills/pdf/SKILL.md": SKILL})
}

fn in_market(mut entry: Value) -> Value {
    (entry["name"], entry["source"]) = (json!("kit"), json!("./kit"));
    let source = json!({"source": "directory", "path": "@HOME@/market"});
    json!({
        USER: {"enabledPlugins": {"kit@mine": true}},
        ".claude/plugins/known_marketplaces.json": {"mine": {"source": source, "installLocation": "@HOME@/market"}},
        MARKET: {"name": "mine", "owner": {"name": "me"}, "plugins": [entry]},
        OFFERED: {"name": "kit"},
        "market/kit/more/a.md": AGENT,
    })
}

fn and(mut files: Value, path: &str, content: Value) -> Value {
    files[path] = content;
    files
}

#[test]
fn a_plugin_gets_the_rules_that_anything_else_does() {
    let plain = || in_skills(json!({}));
    let guarded = |handler| in_skills(hook("PreToolUse", handler));
    let run = |line: &str| guarded(json!({"command": line}));
    let policy = |settings| and(plain(), MANAGED, settings);
    let parts = |strict| in_market(json!({"strict": strict, "agents": ["./more/a.md"]}));
    let skill = ".claude/skills/kit/skills/pdf/SKILL.md";
    #[rustfmt::skip]
    assert_twins([
        ("drift hook-missing", run("\"${CLAUDE_PLUGIN_ROOT}/guard.sh\""), json!({".claude/skills/kit/guard.sh": SCRIPT})),
        ("drift skill-fields-lost", and(plain(), skill, json!(format!("\n{SKILL}"))), plain()),
        ("drift plugin-invalid", in_skills(json!({"version": 1})), in_skills(json!({"version": "1"}))),
        ("drift plugin-invalid", json!({OWN: {"name": "my kit"}}), plain()),
        ("drift plugin-invalid", run("server ${user_config.port}"), guarded(json!({"command": "server", "args": ["${user_config.port}"]}))),
        ("drift plugin-missing", in_skills(json!({"dependencies": ["base"]})), json!({".claude/skills/base/.claude-plugin/plugin.json": {"name": "base"}})),
        ("note plugin-missing", policy(json!({"strictKnownMarketplaces": []})), policy(json!({"strictKnownMarketplaces": [{"source": "skills-dir"}]}))),
        ("note plugin-missing", policy(json!({"strictPluginOnlyCustomization": ["hooks"]})), policy(json!({"strictPluginOnlyCustomization": []}))),
        ("drift plugin-invalid", parts(false), parts(true)),
        ("drift plugin-invalid", parts(false), json!({OFFERED: null})),
    ]);
}

#[test]
fn its_parts_are_listed_only_while_it_loads() {
    let off = json!({"enabledPlugins": {"kit@skills-dir": false}});
    for (files, topic, names) in [
        (in_skills(json!({})), "skills", "kit:pdf"),
        (and(in_skills(json!({})), USER, off), "skills", ""),
        (in_skills(json!({"defaultEnabled": false})), "skills", ""),
        (in_skills(json!({"dependencies": ["gone"]})), "skills", ""),
        (and(in_skills(json!({})), "$CLAUDE_CODE_SAFE_MODE", json!("1")), "plugins", ""),
        (in_market(json!({})), "agents", ""),
        (in_market(json!({"agents": ["./more/a.md"]})), "agents", "kit:reviewer"),
    ] {
        let show = world_of(&[&files]).bob("show --json").json();
        assert_eq!(active(&show, topic, "name"), names, "{files}");
    }
}
