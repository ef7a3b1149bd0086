//! The client writes the records, and `bob` reads them.

use std::time::Duration;

use serde_json::{Value, json};

use crate::client::{Client, Conversation, with_client};
use crate::world::{World, wait_until};

/// Each hook's script, with what `bob` is to say of it.
const HOOKS: [(&str, &str, Option<&str>); 6] = [
    ("crash.py", "import no_such_module\n", Some("failed")),
    ("repaired.py", "import no_such_module\n", Some("failed")),
    ("slow.py", "import time\ntime.sleep(9)\n", Some("timed out")),
    ("answer.py", "print('{\"decision\": \"maybe\"}')\n", Some("had its answer rejected")),
    ("silent.py", "", None),
    ("blocks.py", "import sys\nsys.exit(2 * ('second' in sys.stdin.read()))\n", None),
];

/// Answers `initialize`, and so connects.
const SERVER: &str = r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "a", "version": "1"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

fn at_the_present() -> World {
    let mut world = World::new();
    world.unset("BOB_NOW");
    world.project("shop");
    world
}

fn findings(world: &World) -> Vec<(String, String)> {
    let report = world.bob("doctor --project --json").json();
    let is_recorded = |it: &&Value| it["id"].as_str().unwrap().ends_with("-failing");
    let findings = report["findings"].as_array().unwrap().iter().filter(is_recorded);
    findings
        .map(|it| {
            (it["severity"].as_str().unwrap().into(), format!("{} {}", it["message"], it["said"]))
        })
        .collect()
}

fn names_each_failure_and_no_sound_hook(client: &Client) {
    let world = at_the_present();
    let handler = |(name, code, _): (&str, &str, _)| {
        world.write(name, code);
        json!({"type": "command", "command": format!("python3 ~/{name}"), "timeout": if name == "slow.py" { 1 } else { 30 }})
    };
    let hooks = json!({"PreToolUse": [{"matcher": "Bash", "hooks": HOOKS.map(handler)}]});
    world.write_json(".claude/settings.json", &json!({"hooks": hooks}));
    let python = |code| json!({"command": "python3", "args": ["-c", code]});
    world.write_json(
        ".claude.json",
        &json!({"mcpServers": {"dies": python("exit(1)"), "sound": python(SERVER)}}),
    );
    let session = |calls: &[&str]| {
        client.converse(
            &world,
            &Conversation { per_turn: 1, is_recorded: true, ..Conversation::of(&world, calls) },
        );
    };
    session(&["Bash(echo first)", "Bash(echo second)"]);
    session(&["Bash(echo first)", "Bash(echo second)"]);

    let found = findings(&world);
    for (name, _, expected) in HOOKS {
        let own: Vec<_> = found.iter().filter(|(_, text)| text.contains(name)).collect();
        let is_named = |what| matches!(&own[..], [(severity, text)] if severity == "drift" && text.contains(&format!("{what} on its last 4 calls")));
        assert!(expected.map_or(own.is_empty(), is_named), "{name}: {found:#?}");
    }
    let says = |text| found.iter().filter(|(_, message)| message.contains(text)).count();
    assert_eq!(
        [says("No module named"), says("server dies"), says("server sound")],
        [2, 1, 0],
        "{found:#?}"
    );

    world.write("repaired.py", "");
    let is_silent = || findings(&world).iter().all(|(_, text)| !text.contains("repaired.py"));
    assert!(is_silent());
    session(&["Bash(echo first)"]);
    assert!(is_silent());
    world.bob("why ls").says("seen lately: 5 runs, 5 failed");
}

#[test]
#[ignore = "needs Claude Code"]
fn failing_hooks_and_servers_are_named() {
    with_client(names_each_failure_and_no_sound_hook);
}

#[test]
#[ignore = "needs Claude Code"]
fn so_they_are_on_an_older_version() {
    with_client(|client| names_each_failure_and_no_sound_hook(&client.older()));
}

#[test]
#[ignore = "needs Claude Code"]
fn prompts_that_a_person_approves_in_a_terminal_give_a_rule() {
    with_client(|client| {
        let world = at_the_present();
        world.program("just", "");
        world.write(".claude/settings.json", r#"{"permissions": {"defaultMode": "default"}}"#);
        let calls = ["one", "two", "three"].map(|word| format!("Bash(just lint {word})"));
        client.in_terminal(
            &world,
            &Conversation { per_turn: 1, ..Conversation::of(&world, &calls) },
            |terminal| {
                for approved in 0..calls.len() {
                    terminal.prints("Do you want");
                    wait_until("bob sees the session wait", || {
                        world.bob("status --json").json()["waiting"][0]["kind"] == "session"
                    });
                    // It passes over a key that comes just after the question.
                    wait_until("the call has run", || {
                        std::thread::sleep(Duration::from_secs(1));
                        let has_run = world.calls("just").len() > approved;
                        terminal.prints("").press(if has_run { "" } else { "1" });
                        has_run
                    });
                }
                wait_until("the last result is recorded", || {
                    terminal.prints("");
                    world.bob("why --json").json()["prompts"] == calls.len()
                });
            },
        );
        let suggestion = world.bob("why --json").json()["suggestions"][0].take();
        assert_eq!(
            [&suggestion["rule"], &suggestion["prompts"]],
            [&json!("Bash(just lint *)"), &json!(3)]
        );
    });
}
