//! Hooks that start, and then break their event's contract.

use serde_json::{Value, json};

use crate::twins::{PROJECT, USER, assert_twins, graded, hook, world_of};
use crate::world::ids;

fn inline(event: &str, line: &str) -> Value {
    json!({USER: hook(event, json!({"command": line}))})
}

fn script(event: &str, text: &str) -> Value {
    let mut files = inline(event, "~/hook.sh");
    files["hook.sh"] = json!(format!("#!/bin/sh\n{text}\n"));
    files
}

fn wrapped(event: &str, key: &str, value: &str) -> String {
    format!("echo '{}'", json!({"hookSpecificOutput": {"hookEventName": event, key: value}}))
}

#[test]
fn a_fault_is_found_in_a_command_and_in_its_script() {
    let refuse = |code| format!("if grep -q rm; then echo Blocked >&2; exit {code}; fi");
    let print = |answer: Value| format!("echo '{answer}'");
    let deny = wrapped("PreToolUse", "permissionDecision", "deny");
    let block = print(json!({"decision": "block"}));
    let text = |event| wrapped(event, "additionalContext", "Mind the tests.");
    let bare_text = print(json!({"additionalContext": "Mind the tests."}));
    let once = |line: &str| format!("jq -e .stop_hook_active && exit 0; {line}");
    let log = |path| format!("jq -r '{path}' >> ~/log");
    #[rustfmt::skip]
    let rows = [
        ("note hook-cannot-block", "PreToolUse", refuse(1), refuse(2)),
        ("note hook-cannot-block", "UserPromptSubmit", refuse(1), refuse(2)),
        ("note hook-cannot-block", "PreToolUse", refuse(1), "cd ~ || exit 1".into()),
        ("drift hook-answer", "PreToolUse", print(json!({"decision": "deny"})), block.clone()),
        ("drift hook-answer", "PreToolUse", print(json!({"decision": "deny"})), print(json!({"decision": "deny"})) + "; exit 2"),
        ("drift hook-answer", "PreToolUse", print(json!({"permissionDecision": "deny"})), deny.clone()),
        ("drift hook-answer", "PreToolUse", "cat <<E\n{\"decision\": \"deny\"}\nE".into(), "cat <<E\n{\"decision\": \"block\"}\nE".into()),
        ("drift hook-answer", "PreToolUse", r#"jq -n --arg r no '{decision: "deny", reason: $r}'"#.into(), r#"jq -n --arg r no '{decision: "block", reason: $r}'"#.into()),
        ("drift hook-answer", "PreToolUse", format!("echo Checking; {deny}"), format!("echo Checking >&2; {deny}")),
        ("drift hook-answer", "PreToolUse", format!("{deny} >&2"), format!("{deny} >&2; exit 2")),
        ("note hook-answer", "PreToolUse", format!("c=2; {}; exit $c", print(json!({"decision": "deny"}))), deny.clone()),
        ("note hook-answer", "PreToolUse", format!("if test -f a; then {}; else {deny}; fi", print(json!({"decision": "deny"}))), deny.clone()),
        ("drift hook-answer", "PreToolUse", print(json!({"hookSpecificOutput": {"permissionDecision": "deny"}})), deny.clone()),
        ("drift hook-answer", "PreToolUse", wrapped("Stop", "permissionDecision", "deny"), deny.clone()),
        ("drift hook-answer", "PreToolUse", wrapped("PreToolUse", "permissionDecision", "block"), deny.clone()),
        ("drift hook-answer", "PreToolUse", wrapped("PreToolUse", "decision", "block"), deny.clone()),
        ("drift hook-answer", "UserPromptSubmit", wrapped("UserPromptSubmit", "permissionDecision", "deny"), block.clone()),
        ("drift hook-answer", "Stop", once(&wrapped("Stop", "decision", "block")), once(&block)),
        ("drift hook-answer", "SessionStart", bare_text.clone(), text("SessionStart")),
        ("drift hook-answer", "PreCompact", text("PreCompact"), "true".into()),
        ("drift hook-answer", "PreCompact", bare_text.clone(), format!("jq -e '.hook_event_name == \"Setup\"' && {bare_text}")),
        ("note hook-answer", "PreToolUse", print(json!({"decision": "allow"})), print(json!({"decision": "approve"}))),
        ("note hook-input", "PostToolUse", log(".tool_output"), log(".tool_response")),
        ("note hook-input", "PreToolUse", log(".toolInput.command"), log(".toolInput.command // .tool_input.command")),
        ("note hook-input", "UserPromptSubmit", log(".user_prompt"), log(".prompt")),
        ("note hook-input", "Stop", log(".tool_name"), log(".session_id")),
        ("note hook-never-stops", "Stop", "exit 2".into(), once("exit 2")),
        ("note hook-never-stops", "SubagentStop", block.clone(), once(&block)),
        ("note hook-never-stops", "Stop", text("Stop"), once(&text("Stop"))),
        ("note hook-output", "WorktreeCreate", "cat >> ~/log".into(), "echo ~/trees/a".into()),
    ];
    for form in [inline, script] {
        let twins = rows.iter().map(|(finding, event, faulty, sound)| {
            (*finding, form(event, faulty), form(event, sound))
        });
        assert_twins(twins);
    }
}

#[test]
fn a_fault_is_found_in_what_surrounds_the_command() {
    let guard = |more: Value| json!({USER: hook("PreToolUse", more)});
    let mut long = inline("SessionStart", "cat ~/text");
    long["text"] = json!("é".repeat(10_001));
    let by_argument = script("PreToolUse", "case \"$1\" in rm*) exit 2;; esac");
    let (url, headers) = ("https://a.test/", json!({"Authorization": "Bearer $MY_TOKEN"}));
    #[rustfmt::skip]
    assert_twins([
        ("note hook-cannot-block", guard(json!({"command": "exit 2", "async": true})), guard(json!({"command": "exit 2"}))),
        ("note hook-cannot-block", inline("PreToolUse", "echo Denied; exit 1"), guard(json!({"command": "echo Denied; exit 1", "onFailure": "block"}))),
        ("note hook-output", inline("PostToolUse", "echo Run the tests"), inline("SessionStart", "echo Run the tests")),
        ("note hook-output", inline("PostToolUse", "echo Run the tests"), inline("PostToolUse", "echo Run the tests >> ~/log")),
        ("note hook-output", long, json!({"text": "é".repeat(10_000)})),
        ("drift hook-input", by_argument, inline("PreToolUse", "~/hook.sh \"$(jq -r .tool_input.command)\"")),
        ("drift hook-variable-unset", guard(json!({"url": url, "headers": headers})), guard(json!({"url": url, "headers": headers, "allowedEnvVars": ["MY_TOKEN"]}))),
    ]);
}

#[test]
fn a_finding_in_a_script_names_its_line() {
    let world =
        world_of(&[&script("PreToolUse", "grep -q rm || exit 0\necho Blocked >&2\nexit 1")]);
    world.bob("doctor").exits(0).says("~/hook.sh:4:").says("write `exit 2`");
}

#[test]
fn lint_notes_what_the_bash_of_a_mac_lacks() {
    for (line, is_too_new) in [
        ("mapfile -t lines", true),
        ("declare -A seen", true),
        ("name=A; : \"${name,,}\"", true),
        ("declare -a seen", false),
        ("name=A; : \"${name//,/}\"", false),
        ("((BASH_VERSINFO[0] >= 4)) || exit 0; mapfile -t lines", false),
    ] {
        let settings = hook("Stop", json!({"command": "\"$CLAUDE_PROJECT_DIR\"/done.sh"}));
        let text = format!("#!/usr/bin/env bash\n{line}\n");
        let world = world_of(&[&json!({PROJECT: settings, "code/shop/done.sh": text})]);
        world.commit("code/shop");
        let report = world.bob("lint --json").exits(0).json();
        assert_eq!(ids(&report, "note") == ["hook-old-bash"], is_too_new, "{line}: {report}");
        // This machine's `bash` is the world's own, which is never the one of macOS.
        world.program("bash", "exit 0");
        assert_eq!(graded(&world), [""; 0], "{line}");
    }
}

#[test]
fn input_is_looked_for_where_it_is() {
    let found = |text: &str| {
        let report = world_of(&[&script("PreToolUse", text)]).bob("doctor --json").json();
        ids(&report, "drift").contains(&"hook-input")
    };
    assert!(found(r#"echo "$1" | grep -q rm && exit 2"#));
    assert!(!found(r#"[ "$1" = -v ] && set -x; exit 0"#));
    assert_eq!(found("input=$(cat /dev/stdin)"), cfg!(target_os = "linux"));
    for sound in [
        r#"input=$(cat); echo "$input" | jq -r .tool_input.command /dev/stdin"#,
        r#"input=$(cat /dev/stdin 2>/dev/null || cat)"#,
        r#"input=$(cat); cat /dev/stdin < ~/.claude/settings.json"#,
        r#"mode="$1"; input=$(timeout 5 cat); echo "$input" | grep -q rm && exit 2"#,
        r#"mode="$1"; tr -d x | grep -q rm && exit 2"#,
        r#"mode="$1"; printf %s "$(cat)" | grep -q rm && exit 2"#,
        r#"case "$1" in --help) echo Usage;; esac"#,
    ] {
        assert!(!found(sound), "{sound}");
    }
}

#[test]
fn what_only_looks_like_a_spoilt_answer_is_none() {
    let deny = r#"echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}'"#;
    for (event, text) in [
        ("PreToolUse", &*format!(r#"echo '{{"decision": "deny"}}' >&2; {deny}"#)),
        ("PreToolUse", r#"echo '{"decision": "block"}' >&2; python3 -c 'import sys; sys.exit(2)'"#),
        ("PreToolUse", r#"inner=$(cat); printf '{"hookSpecificOutput":%s}' "$inner""#),
        ("UserPromptSubmit", r#"echo "Current policy:"; echo '{"mode": "ask"}'"#),
    ] {
        let world = world_of(&[&script(event, text)]);
        assert!(!world.findings().contains(&"hook-answer".to_owned()), "{text}");
    }
}
