//! What a switch or a list turns off is not listed as active, and `bob doctor` says why.

use serde_json::{Value, json};

use crate::twins::{LOCAL, MANAGED, PROJECT, USER, active, assert_twins, graded, hook, world_of};
use crate::world::{AGENT, SKILL};

const SERVERS: &str = "code/shop/.mcp.json";
const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";

fn server(name: &str) -> Value {
    json!({"mcpServers": {name: {"command": "server", "args": [name]}}})
}

/// One of each part from the user, and most also from the organisation.
fn everything() -> Value {
    let stop = |line| hook("Stop", json!({"command": line}));
    json!({
        USER: stop(": user"),
        "../managed/managed-settings.d/hooks.json": stop(": managed"),
        ".claude/skills/a/SKILL.md": SKILL,
        "../managed/.claude/skills/b/SKILL.md": SKILL,
        ".claude/agents/a.md": AGENT,
        ".claude.json": server("own"),
        ".claude/CLAUDE.md": "Text.\n",
        "../managed/CLAUDE.md": "Text.\n",
    })
}

#[test]
fn each_switch_turns_off_its_own_parts() {
    const TOPICS: [&str; 5] = ["hooks", "skills", "agents", "mcp", "memory"];
    const BOTH: &str = "managed user";
    let all = [BOTH, BOTH, "user", "user", BOTH];
    let only = |word: &str| json!({MANAGED: {PLUGINS_ONLY: [word]}});
    let every_note = "extensions-disabled hooks-disabled mcp-excluded";
    #[rustfmt::skip]
    let rows = [
        (json!({}), all, ""),
        (json!({LOCAL: {"disableAllHooks": true}}), ["managed", BOTH, "user", "user", BOTH], "hooks-disabled"),
        (json!({MANAGED: {"disableAllHooks": true}}), ["", BOTH, "user", "user", BOTH], "hooks-disabled"),
        (json!({MANAGED: {"allowManagedHooksOnly": true}}), ["managed", BOTH, "user", "user", BOTH], "hooks-disabled"),
        (only("hooks"), ["managed", BOTH, "user", "user", BOTH], "hooks-disabled"),
        (only("skills"), [BOTH, "managed", "user", "user", BOTH], "extensions-disabled"),
        (only("agents"), [BOTH, BOTH, "", "user", BOTH], "extensions-disabled"),
        (only("mcp"), [BOTH, BOTH, "user", "", BOTH], "mcp-excluded"),
        (json!({MANAGED: {PLUGINS_ONLY: true}}), ["managed", "managed", "", "", BOTH], every_note),
        (json!({MANAGED: {PLUGINS_ONLY: false}}), all, ""),
        (json!({LOCAL: {PLUGINS_ONLY: true}}), all, "key-not-read"),
        (json!({"$CLAUDE_CODE_SIMPLE": "1"}), [""; 5], every_note),
        (json!({"$CLAUDE_CODE_SIMPLE": "0"}), all, ""),
        (json!({LOCAL: {"env": {"CLAUDE_CODE_SIMPLE": "1"}}}), all, ""),
        (json!({"$CLAUDE_CODE_SAFE_MODE": "true"}), ["managed", "", "", "", ""], every_note),
        (json!({LOCAL: {"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}}), [BOTH, BOTH, "user", "user", ""], ""),
        (json!({LOCAL: {"claudeMdExcludes": ["**/CLAUDE.md"]}}), [BOTH, BOTH, "user", "user", "managed"], ""),
        (json!({LOCAL: {"claudeMdExcludes": ["CLAUDE.md"]}}), all, "rule-paths"),
        (json!({LOCAL: {"skillOverrides": {"a": "off", "b": "name-only"}}}), [BOTH, "managed", "user", "user", BOTH], ""),
    ];
    for (switch, layers, findings) in rows {
        let world = world_of(&[&everything(), &switch]);
        let show = world.bob("show --json").json();
        assert_eq!(TOPICS.map(|topic| active(&show, topic, "layer")), layers, "{switch}");
        let mut found = world.findings();
        found.sort();
        assert_eq!(found.join(" "), findings, "{switch}");
    }
}

#[test]
fn the_lists_of_servers_go_by_name_command_and_url() {
    let web = json!({"type": "http", "url": "https://mcp.a.test/v1"});
    let base = json!({".claude.json": server("own"), SERVERS: {"mcpServers": {"web": web}}});
    let allowed = |entries: Value| json!({"allowedMcpServers": entries});
    let (own, by_name) = (json!({"serverName": "own"}), json!({"serverName": "web"}));
    let only_managed = json!({"allowManagedMcpServersOnly": true, "allowedMcpServers": [own]});
    #[rustfmt::skip]
    let rows = [
        (json!({MANAGED: allowed(json!([]))}), ""),
        (json!({MANAGED: allowed(json!([own]))}), "own"),
        (json!({MANAGED: allowed(json!([own])), USER: allowed(json!([by_name]))}), "own web"),
        (json!({MANAGED: only_managed, USER: allowed(json!([by_name]))}), "own"),
        (json!({MANAGED: allowed(json!([{"serverCommand": ["server", "own"]}, by_name]))}), "own web"),
        (json!({MANAGED: allowed(json!([{"serverCommand": ["server"]}, own, by_name]))}), "web"),
        (json!({MANAGED: allowed(json!([{"serverUrl": "https://*.a.test/*"}]))}), "web"),
        (json!({MANAGED: allowed(json!([{"serverUrl": "https://b.test/*"}, by_name]))}), ""),
        (json!({MANAGED: allowed(json!([own, by_name])), LOCAL: {"deniedMcpServers": [own]}}), "web"),
    ];
    for (lists, names) in rows {
        let world = world_of(&[&base, &lists]);
        assert_eq!(active(&world.bob("show --json").json(), "mcp", "name"), names, "{lists}");
        let is_noted = graded(&world).contains(&"note mcp-excluded".to_owned());
        assert_eq!(is_noted, names != "own web", "{lists}");
    }
}

#[test]
fn a_switch_or_a_key_that_does_not_do_what_was_meant() {
    let (refusal, approval) =
        (json!({"disabledMcpjsonServers": ["db"]}), json!({"enabledMcpjsonServers": ["db"]}));
    let with = |key: &str, value: Value| json!({".claude.json": {"mcpServers": {"db": {"command": "server", key: value}}}});
    let http = hook("Stop", json!({"url": "https://a.test/hooks/stop"}));
    let urls = |pattern: &str| json!({USER: http, MANAGED: {"allowedHttpHookUrls": [pattern]}});
    let notes = |lines| json!({USER: {"autoMemoryDirectory": "~/notes"}, "notes/MEMORY.md": "Note.\n".repeat(lines)});
    #[rustfmt::skip]
    assert_twins([
        ("note mcp-switch", json!({".claude.json": server("db"), LOCAL: refusal}), json!({".claude.json": {}, SERVERS: server("db")})),
        ("note mcp-switch", json!({SERVERS: server("db"), PROJECT: approval, LOCAL: refusal}), json!({LOCAL: {}})),
        ("note mcp-key-ignored", with("cwd", json!("/srv")), with("cwd", json!("."))),
        ("note mcp-key-ignored", with("disallowedTools", json!(["drop"])), with("disallowedTools", json!([]))),
        ("note mcp-key-ignored", with("envFile", json!(".env")), with("env", json!({"PORT": "1"}))),
        ("note hooks-disabled", urls("https://a.test/other/*"), urls("https://a.test/hooks/*")),
        ("note memory-not-read", notes(201), notes(200)),
        ("note memory-not-read", notes(201), json!({LOCAL: {"autoMemoryEnabled": false}})),
    ]);
}
