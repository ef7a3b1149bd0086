//! Transcripts and logs in the shapes that Claude Code writes.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use chrono::{DateTime, TimeDelta};
use serde_json::{Value, json};

use crate::world::{GUARD, SCRIPT, World, ago, hooks};

pub const SHOP: &str = "code/shop";
pub const CRASH: &str = "ModuleNotFoundError: No module named 'yaml'";

/// In a project, with a guard of the user's.
pub fn guarded() -> World {
    let mut world = World::new();
    world.project("shop");
    world.script(".claude/hooks/guard.sh", SCRIPT);
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    world
}

pub fn unique() -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("id-{:08}", NEXT.fetch_add(1, Ordering::Relaxed))
}

pub fn date(path: &Path, stamp: &str) {
    File::open(path)
        .unwrap()
        .set_modified(DateTime::parse_from_rfc3339(stamp).unwrap().into())
        .unwrap();
}

fn folder_name(path: &str) -> String {
    let name = path.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    name.get(..200).map_or(name.clone(), |start| format!("{start}-hash"))
}

fn with(mut row: Value, more: Value) -> Value {
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row
}

pub fn session(world: &World, age: &str, steps: impl IntoIterator<Item = Vec<Value>>) -> PathBuf {
    session_in(world, SHOP, age, steps)
}

/// It began `age` ago, and has a row each second.
pub fn session_in(
    world: &World,
    folder: &str,
    age: &str,
    steps: impl IntoIterator<Item = Vec<Value>>,
) -> PathBuf {
    let (cwd, start) = (world.abs(folder), DateTime::parse_from_rfc3339(&ago(age)).unwrap());
    let line = |(second, row)| {
        let at = (start + TimeDelta::seconds(second)).to_rfc3339();
        let common = json!({"uuid": unique(), "timestamp": at, "cwd": cwd, "version": "2.1.358", "entrypoint": "cli"});
        format!("{}\n", with(common, row))
    };
    let path = world.path(format!(".claude/projects/{}/{}.jsonl", folder_name(&cwd), unique()));
    world.write(&path, (0..).zip(steps.into_iter().flatten()).map(line).collect::<String>());
    for made in [&path, path.parent().unwrap()] {
        date(made, &ago(age));
    }
    path
}

pub fn mcp_log(world: &World, folder: &str, server: &str, age: &str, texts: &[&str]) {
    let cache = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let (cwd, at) = (world.abs(folder), ago(age));
    let line = |text: &&str| {
        let key = if text.contains("failed") { "error" } else { "debug" };
        format!("{}\n", json!({key: text, "timestamp": at, "cwd": cwd}))
    };
    let path =
        format!("{cache}/claude-cli-nodejs/{}/mcp-logs-{server}/{at}.jsonl", folder_name(&cwd));
    world.write(path, texts.iter().map(line).collect::<String>());
}

pub fn prompt() -> Value {
    json!({"type": "user", "message": {"content": "Go on."}, "permissionMode": "default"})
}

pub fn typed(name: &str) -> Value {
    let text =
        format!("<command-message>{name}</command-message>\n<command-name>/{name}</command-name>");
    json!({"type": "user", "message": {"content": text}})
}

/// `name` is the event, with its tool where it has one: `PreToolUse:Bash`.
pub fn outcome(kind: &str, name: &str, fields: Value) -> Value {
    let common = json!({"type": kind, "hookName": name, "hookEvent": name.split(':').next()});
    json!({"type": "attachment", "attachment": with(common, fields)})
}

pub fn hook(name: &str, command: &str, millis: u64, stdout: &str) -> Value {
    outcome(
        "hook_success",
        name,
        json!({"command": command, "exitCode": 0, "durationMs": millis, "stdout": stdout}),
    )
}

pub fn failed(name: &str, command: &str, code: i32, stderr: &str) -> Value {
    let stderr = format!("Failed with non-blocking status code: {stderr}");
    outcome(
        "hook_non_blocking_error",
        name,
        json!({"command": command, "exitCode": code, "stderr": stderr}),
    )
}

/// The record of an async hook names no call.
pub fn tied(mut outcomes: Vec<Value>, id: &Value) -> Vec<Value> {
    for row in outcomes.iter_mut().filter(|row| row["attachment"]["type"] != "async_hook_response")
    {
        row["attachment"]["toolUseID"] = id.clone();
    }
    outcomes
}

/// A call that ran, with the `outcomes` of its hooks.
pub fn tool(name: &str, input: Value, outcomes: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let id = json!(unique());
    let used = json!({"type": "tool_use", "id": id, "name": name, "input": input});
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": "ok"});
    let (before, after): (Vec<_>, Vec<_>) = tied(outcomes.into_iter().collect(), &id)
        .into_iter()
        .partition(|row| row["attachment"]["hookEvent"] == "PreToolUse");
    let row = |kind, block| vec![json!({"type": kind, "message": {"content": [block]}})];
    [row("assistant", used), before, row("user", result), after].concat()
}

pub fn call(command: &str, outcomes: impl IntoIterator<Item = Value>) -> Vec<Value> {
    tool("Bash", json!({"command": command}), outcomes)
}

pub fn crash() -> Vec<Value> {
    call("make", [failed("PreToolUse:Bash", GUARD, 1, CRASH)])
}

/// The same call with further `fields` on its result, which is an `error` unless that is empty.
pub fn ended(mut call: Vec<Value>, fields: Value, error: &str) -> Vec<Value> {
    let result = call.iter_mut().find(|row| row["type"] == "user").unwrap();
    let block = &mut result["message"]["content"][0];
    (block["is_error"], block["content"]) = (json!(!error.is_empty()), json!(error));
    *result = with(result.take(), fields);
    call
}

pub fn approved(call: Vec<Value>) -> Vec<Value> {
    ended(
        call,
        json!({"permissionDecision": {"decision": "accept", "source": "user_temporary"}}),
        "",
    )
}

pub fn refused(call: Vec<Value>) -> Vec<Value> {
    ended(call, json!({"toolDenialKind": "user-rejected", "toolDenialByPerson": true}), "No")
}
