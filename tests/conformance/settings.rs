//! Settings that do less than they seem to, or lose to another source.

use serde_json::json;

use crate::api::Api;
use crate::client::with_client;
use crate::fixture::Fixture;

const SETTINGS: &str = ".claude/settings.json";

#[test]
#[ignore = "needs Claude Code"]
fn an_http_hook_is_called_where_bob_lists_it_as_active() {
    with_client(|client| {
        for (patterns, is_called) in [
            (&["http://127.0.0.1:*/hooks/*"][..], true),
            (&["http://127.0.0.1:*"], true),
            (&["http://127.0.0.1:*/other/*"], false),
            (&["https://127.0.0.1:*/*"], false),
            (&[], false),
        ] {
            let receiver = Api::start(&[], 1);
            let handler = json!({"type": "http", "url": format!("{}/hooks/a", receiver.url())});
            let settings =
                json!({"allowedHttpHookUrls": patterns, "hooks": {"Stop": [{"hooks": [handler]}]}});
            let world = Fixture::with_settings(settings).world();
            assert_eq!(
                world.bob("show --json").json()["hooks"][0]["active"],
                is_called,
                "{patterns:?}"
            );
            client.session(&world, &[]);
            assert_eq!(receiver.stop().len(), usize::from(is_called), "{patterns:?}");
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_client_does_not_start_where_bob_says_so() {
    let sandbox = |fails| json!({"sandbox": {"enabled": true, "failIfUnavailable": fails, "bwrapPath": "@HOME@/gone"}});
    with_client(|client| {
        for (policy, starts) in [
            (sandbox(true), false),
            (sandbox(false), true),
            (json!({"policyHelper": {"path": "@HOME@/gone"}}), false),
            (json!({"processWrapper": "@HOME@/gone"}), true),
            (json!({"requiredMinimumVersion": "99.0.0"}), false),
            (json!({"requiredMaximumVersion": "2.0.0"}), false),
            (json!({"requiredMinimumVersion": "2.0.0", "requiredMaximumVersion": "99.0.0"}), true),
        ] {
            let world =
                Fixture::with_files(json!({"../managed/managed-settings.json": policy})).world();
            client.put_on_path(&world);
            let findings = world.bob("doctor --project --json").json()["findings"].take();
            assert_eq!(findings[0]["impact"] != "blocked", starts, "{policy}: {findings}");
            assert_eq!(!client.session(&world, &[]).requests.is_empty(), starts, "{policy}");
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn only_a_deny_rule_keeps_the_read_tool_from_a_file() {
    let sandbox = json!({"enabled": true, "filesystem": {"denyRead": ["@HOME@/code/shop/.env"]}});
    with_client(|client| {
        for (files, id) in [
            (json!({"code/shop/.claudeignore": ".env\n"}), Some("claudeignore")),
            (json!({SETTINGS: {"ignorePatterns": [".env"]}}), Some("claudeignore")),
            (json!({SETTINGS: {"sandbox": sandbox}}), Some("sandbox-gap")),
            (
                json!({SETTINGS: {"sandbox": sandbox, "permissions": {"deny": ["Read(.env)"]}}}),
                None,
            ),
        ] {
            let world = Fixture::with_files(files.clone()).world();
            // No command runs, so stand-ins will do.
            ["bwrap", "socat"].iter().for_each(|name| world.program(name, "exit 0"));
            assert_eq!(world.findings(), id.as_slice(), "{files}");
            let verdict = client.session(&world, &["Read(.env)"]).verdict(0);
            assert_eq!(verdict, if id.is_some() { "allow" } else { "deny" }, "{files}");
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_list_of_auto_mode_replaces_the_built_in_one_where_bob_says_so() {
    with_client(|client| {
        for key in ["allow", "soft_deny", "hard_deny", "environment"] {
            for (list, is_alone) in [(json!(["Mine"]), true), (json!(["$defaults", "Mine"]), false)]
            {
                let world = Fixture::with_settings(json!({"autoMode": {key: list}})).world();
                assert_eq!(world.findings() == ["auto-mode"], is_alone, "{key}");
                let config = client.run(&world, "auto-mode config").exits(0).json();
                assert_eq!(config[key] == json!(["Mine"]), is_alone, "{key}");
            }
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_model_is_the_one_that_bob_names() {
    let variable = |model: &str| json!({"env": {"ANTHROPIC_MODEL": model}});
    with_client(|client| {
        for (settings, used) in
            [(json!({"model": "m-key"}), "m-shell"), (variable("m-env"), "m-env")]
        {
            let mut world = Fixture::with_settings(settings).world();
            world.set("ANTHROPIC_MODEL", "m-shell");
            assert_eq!(world.findings(), ["setting-overridden"]);
            assert_eq!(client.session(&world, &[]).init()["model"], used);
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_server_works_as_ever_with_each_key_that_bob_calls_ignored() {
    with_client(|client| {
        for (key, value) in [
            ("cwd", json!("@HOME@/notes")),
            ("envFile", json!("@HOME@/db.env")),
            ("allowedTools", json!(["ping"])),
            ("disallowedTools", json!(["query"])),
            ("disabledTools", json!(["query"])),
            ("excludeTools", json!(["query"])),
        ] {
            let line = "echo \"$PWD$PORT\" > ~/seen; exec python3 ~/server.py";
            let server = json!({"command": "sh", "args": ["-c", line], key: value});
            let files = json!({".claude.json": {"mcpServers": {"db": server}}, "server.py": "@SERVER@", "db.env": "PORT=1\n"});
            let world = Fixture::with_files(files).world();
            assert_eq!(world.findings(), ["mcp-key-ignored"], "{key}");
            let tools = client.session(&world, &[]).init()["tools"].to_string();
            assert!(tools.contains("mcp__db__query"), "{key}");
            assert_eq!(world.read("seen").trim(), world.abs("code/shop"), "{key}");
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_index_of_notes_is_cut_where_bob_says() {
    let lines = |count: usize| "Note.\n".repeat(count - 1) + "T_end\n";
    let characters = |count: usize| "é".repeat(count - 6) + "\nT_end\n";
    with_client(|client| {
        for (index, is_whole) in [
            (lines(200), true),
            (lines(201), false),
            (format!("---\nname: notes\n---\n<!-- Old. -->\n{}", lines(200)), true),
            (characters(25_000), true),
            (characters(25_001), false),
        ] {
            let files =
                json!({SETTINGS: {"autoMemoryDirectory": "~/notes"}, "notes/MEMORY.md": index});
            let world = Fixture::with_files(files).world();
            assert_eq!(world.findings().is_empty(), is_whole);
            // The warning about a cut quotes the first line that is lost, so the line's end is looked for.
            let sent = client.session(&world, &[]).requests[0].to_string();
            assert_eq!(sent.contains(r"T_end\n"), is_whole);
        }
    });
}
