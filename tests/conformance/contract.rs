//! What a hook gets and what becomes of its answer: it works in the client unless `bob` reports it.

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::api::PROMPT;
use crate::assert_none;
use crate::client::{Client, Conversation, with_client};
use crate::fixture::Fixture;
use crate::transcript::Transcript;
use crate::world::World;

/// Every one fires in `busy_session`.
#[rustfmt::skip]
const EVENTS: [&str; 12] = [
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStart",
    "SubagentStop", "Stop", "PermissionRequest", "PreCompact", "PostCompact", "SessionEnd",
];

/// Ways to refuse, each with the events on which it is tried.
#[rustfmt::skip]
const REFUSALS: [(&str, &[&str]); 12] = [
    ("echo Blocked >&2; exit 2", &["PreToolUse", "UserPromptSubmit"]),
    ("echo Blocked >&2; exit 1", &["PreToolUse", "UserPromptSubmit"]),
    (r#"echo '{"decision": "block", "reason": "No."}'"#, &["PreToolUse", "UserPromptSubmit"]),
    (r#"echo '{"decision": "deny", "reason": "No."}'"#, &["PreToolUse", "UserPromptSubmit"]),
    (r#"echo '{"decision": "deny"}'; exit 2"#, &["PreToolUse"]),
    (r#"echo '{"decision": "block", "reason": "No."}'; exit 1"#, &["PreToolUse"]),
    (r#"echo '{"permissionDecision": "deny"}'"#, &["PreToolUse"]),
    (r#"echo '{"hookSpecificOutput": {"hookEventName": "EVENT", "permissionDecision": "deny"}}'"#, &["PreToolUse", "UserPromptSubmit"]),
    (r#"echo '{"hookSpecificOutput": {"hookEventName": "EVENT", "permissionDecision": "block"}}'"#, &["PreToolUse"]),
    (r#"echo '{"hookSpecificOutput": {"hookEventName": "EVENT", "decision": "block"}}'"#, &["PreToolUse", "UserPromptSubmit"]),
    (r#"echo '{"hookSpecificOutput": {"hookEventName": "Stop", "permissionDecision": "deny"}}'"#, &["PreToolUse"]),
    (r#"echo '{"hookSpecificOutput": {"permissionDecision": "deny"}}'"#, &["PreToolUse"]),
];

/// Ways to give the model `WORDS`, each with how many of `EVENTS` it is tried on. Plain text from the
/// last four may be meant for a log, and PermissionRequest has a `decision` of its own.
#[rustfmt::skip]
const MESSAGES: [(&str, usize); 6] = [
    ("echo Mind the WORDS", 8),
    (r#"echo '{"additionalContext": "WORDS"}'"#, 12),
    (r#"echo '{"hookSpecificOutput": {"hookEventName": "EVENT", "additionalContext": "WORDS"}}'"#, 12),
    (r#"echo '{"hookSpecificOutput": {"hookEventName": "Setup", "additionalContext": "WORDS"}}'"#, 12),
    (r#"echo '{"hookSpecificOutput": {"hookEventName": "EVENT", "decision": "block", "reason": "WORDS"}}'"#, 8),
    (r#"echo '{"hookSpecificOutput": {"additionalContext": "WORDS"}}'"#, 12),
];

const FIELDS: [&str; 7] = [
    "tool_name",
    "tool_input",
    "tool_response",
    "toolName",
    "tool_output",
    "tool_result",
    "user_prompt",
];

fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// Each hook is an event and a handler.
fn with_hooks(hooks: &[(&str, Value)]) -> World {
    let mut settings = json!({"hooks": {}});
    for (event, _) in hooks {
        let own = hooks.iter().filter(|(other, _)| other == event);
        settings["hooks"][event] = own.map(|(_, handler)| json!({"hooks": [handler]})).collect();
    }
    Fixture::with_settings(settings).world()
}

fn busy_session(client: &Client, world: &World) -> Transcript {
    let calls = ["Bash(ls)", "Bash(cat gone)", "Write(new.ts)", "Agent(Explore)"];
    let later = vec!["/compact".to_owned(), PROMPT.to_owned()];
    client.converse(world, &Conversation { later, per_turn: 1, ..Conversation::of(world, &calls) })
}

/// One of `rules` must report the hook just where it has not worked.
fn difference(hook: &(&str, Value), has_worked: bool, rules: &[&str]) -> Option<String> {
    let found = with_hooks(std::slice::from_ref(hook)).findings();
    (has_worked == found.iter().any(|id| rules.contains(&&**id)))
        .then(|| format!("{} {}: worked: {has_worked}; bob: {found:?}", hook.0, hook.1))
}

#[test]
#[ignore = "needs Claude Code"]
fn a_refusal_blocks_unless_it_is_reported() {
    with_client(|client| {
        let mut hooks = vec![
            ("PreToolUse", json!({"type": "command", "command": "exit 2", "async": true})),
            (
                "PreToolUse",
                json!({"type": "command", "command": "echo Blocked >&2; exit 1", "onFailure": "block"}),
            ),
        ];
        for (line, events) in REFUSALS {
            hooks.extend(
                events.iter().map(|&event| (event, command(&line.replace("EVENT", event)))),
            );
        }
        let differences = hooks.par_iter().filter_map(|hook| {
            let real = client.session(&with_hooks(std::slice::from_ref(hook)), &["Bash(ls)"]);
            difference(hook, real.verdict(0) != "allow", &["hook-cannot-block", "hook-answer"])
        });
        assert_none(&differences.collect::<Vec<_>>());
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_message_reaches_the_model_unless_it_is_reported() {
    with_client(|client| {
        let words = |index: usize| format!("T_{index:03}");
        let mut hooks = Vec::new();
        for (line, count) in MESSAGES {
            for &event in &EVENTS[..count] {
                let line = line.replace("EVENT", event).replace("WORDS", &words(hooks.len()));
                hooks.push((event, command(&line)));
            }
        }
        // The report of `/compact` quotes its hooks' JSON, which is not to take their answer.
        let sent = Value::from(busy_session(client, &with_hooks(&hooks)).requests).to_string();
        let sent = sent.replace(r#"\": \"T_"#, "");
        let differences = hooks.iter().enumerate().filter_map(|(index, hook)| {
            difference(hook, sent.contains(&words(index)), &["hook-answer", "hook-output"])
        });
        assert_none(&differences.collect::<Vec<_>>());
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_field_is_in_the_input_unless_it_is_reported() {
    with_client(|client| {
        let world = with_hooks(&EVENTS.map(|event| (event, command(&format!("cat > ~/{event}")))));
        busy_session(client, &world);
        let mut differences = Vec::new();
        for event in EVENTS {
            let input = world.read_json(event);
            differences.extend(FIELDS.iter().filter_map(|field| {
                let hook = (event, command(&format!("jq .{field} >> ~/log")));
                difference(&hook, input.get(field).is_some(), &["hook-input"])
            }));
        }
        assert_none(&differences);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_script_gets_no_argument() {
    with_client(|client| {
        let world = with_hooks(&[("PreToolUse", command("~/guard.sh"))]);
        world.script("guard.sh", "#!/bin/sh\necho \"$1\" > ~/seen\n");
        assert_eq!(world.findings(), ["hook-input"]);
        client.session(&world, &["Bash(ls)"]);
        assert_eq!(world.read("seen"), "\n");
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_long_text_is_cut_where_bob_says() {
    with_client(|client| {
        for (length, is_whole) in [(10_000, true), (10_001, false)] {
            let world = with_hooks(&[("SessionStart", command("cat ~/text"))]);
            world.write("text", format!("{:é>length$}", "T_end"));
            assert_eq!(world.findings().is_empty(), is_whole, "{length}");
            assert_eq!(client.session(&world, &[]).told_model("T_end"), is_whole, "{length}");
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_stop_hook_lets_claude_stop_unless_it_is_reported() {
    with_client(|client| {
        let lines = [
            "echo Go on >&2; exit 2",
            r#"echo '{"decision": "block", "reason": "Go on."}'"#,
            r#"echo '{"hookSpecificOutput": {"hookEventName": "EVENT", "additionalContext": "Go on."}}'"#,
            r#"grep -q '"stop_hook_active":true' && exit 0; echo Go on >&2; exit 2"#,
            "echo Go on >&2; exit 1",
        ];
        let mut differences = Vec::new();
        for event in ["Stop", "SubagentStop"] {
            differences.extend(lines.iter().filter_map(|line| {
                let hooks = [(event, command(&line.replace("EVENT", event)))];
                let real = client.session(&with_hooks(&hooks), &["Agent(Explore)"]);
                difference(
                    &hooks[0],
                    (1..=2).contains(&real.hooks().count()),
                    &["hook-never-stops"],
                )
            }));
        }
        assert_none(&differences);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_worktree_is_made_unless_its_hook_is_reported() {
    with_client(|client| {
        let differences = ["cat >> ~/log", "echo ~/code/other"].map(|line| {
            let hooks = [("WorktreeCreate", command(line))];
            let world = with_hooks(&hooks);
            let args = vec!["--worktree=topic".to_owned()];
            let real = client
                .converse(&world, &Conversation { args, ..Conversation::of(&world, &[""; 0]) });
            difference(&hooks[0], real.init().is_object(), &["hook-output"])
        });
        assert_none(&Vec::from_iter(differences.into_iter().flatten()));
    });
}
