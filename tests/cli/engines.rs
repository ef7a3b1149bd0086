//! `[[engines]]`: any command as a section.

use serde_json::json;

use crate::world::{World, each, section};

const BY_POINTER: &str =
    "verdict = { pointer = '/status/level', ok = ['healthy'], drift = ['attention'] }";

fn with_engine(more: &str, body: &str) -> World {
    let world = World::new();
    world.config(&format!("timeout = '60s'\n[[engines]]\nname = 'sync'\nscope = 'host'\ncommand = ['sync-tool', 'status']\n{more}\n"));
    world.program("sync-tool", body);
    world
}

#[test]
fn the_exit_code_is_the_verdict_and_only_a_graded_engine_moves_the_scope() {
    for (code, verdict, scope_code) in [(0, "ok", 0), (1, "drift", 1), (7, "error", 2)] {
        let body = format!("echo 'plain text'; exit {code}");
        let envelope = with_engine("graded = true", &body)
            .bob("status --scope host --json")
            .exits(scope_code)
            .json();
        assert_eq!(section(&envelope, "sync")["verdict"], verdict);
        assert_eq!(
            section(&envelope, "sync")["document"],
            if code < 2 { json!("plain text") } else { json!(null) }
        );
        with_engine("", &body).bob("status --scope host").exits(0);
    }
}

#[test]
fn a_document_keeps_its_bytes_and_gives_its_schema() {
    let document = "{ \"schema\": \"sync/3\",\n  \"n\": 1.10, \"n\": 123456789012345678901234567890,\t\"e\": \"\\u00e9\" }";
    let world = with_engine("", "cat document");
    world.write("document", format!("\n{document}\n"));
    let run = world.bob("status --scope host --json");
    assert!(run.out.contains(&format!("\"document\":{document},")));
    assert_eq!(section(&run.json(), "sync")["schema"], "sync/3");
}

#[test]
fn a_pointer_reads_the_verdict_and_an_unlisted_value_is_an_error() {
    for (status, code) in [
        (json!({"level": "healthy"}), 0),
        (json!({"level": "attention"}), 1),
        (json!({"level": "new"}), 2),
        (json!("failed"), 2),
    ] {
        let world = with_engine(
            &format!("graded = true\n{BY_POINTER}"),
            &format!("echo '{}'", json!({"status": status, "code": "s3cret"})),
        );
        assert!(!world.bob("status --scope host").exits(code).out.contains("s3cret"));
    }
}

#[test]
fn an_engine_that_misbehaves_is_one_error_section() {
    for (more, body, cause) in [
        ("", "head -c 70000000 /dev/zero", "sync-tool"),
        ("", r"printf '\377\000'", "not text"),
        (BY_POINTER, "echo garbage", "not JSON"),
        (BY_POINTER, r#"echo '{"status": {"level": "healthy"}}'; kill -9 $$"#, "ended by a signal"),
        ("", "echo 'Authorization: Bearer abcdefgh123' >&2; exit 3", "Bearer ***"),
    ] {
        let envelope = with_engine(more, body).bob("status --json").exits(0).says(cause).json();
        assert_eq!(each(&envelope["sections"], "verdict"), ["ok", "ok", "ok", "error"]);
    }
}

#[test]
fn an_engine_that_hangs_is_cut_off() {
    let world = with_engine("", "sleep 60 & sleep 60");
    world.config(
        "timeout = '1s'\n[[engines]]\nname = 'sync'\nscope = 'host'\ncommand = ['sync-tool']\n",
    );
    let envelope = world.bob("status --json").says("timed out after 1s").json();
    assert_eq!(section(&envelope, "sync")["verdict"], "error");
}

#[test]
fn a_helper_that_an_engine_leaves_behind_does_not_hold_up_its_answer() {
    with_engine("graded = true", "sleep 90 & echo done").bob("status").exits(0).says("sync OK");
}

#[test]
fn the_front_door_runs_a_live_engine_only_when_it_is_live() {
    let world = with_engine("graded = true\nlive = true", "exit 1");
    world.bob("status").exits(0).says("sync — not run");
    assert!(world.calls("sync-tool").is_empty());
    assert_eq!(
        world.bob("status --live").exits(1).says("sync DRIFT").last_line(),
        "next: bob status --scope host"
    );
}

#[test]
fn a_project_engine_runs_only_in_its_own_projects() {
    let mut world = World::new();
    world.config("[[engines]]\nname = 'where'\nscope = 'project'\nprojects = ['~/code/shop']\ncommand = ['pwd']\n");
    world.project("shop");
    assert_eq!(
        section(&world.bob("status --scope project --json").json(), "where")["document"],
        world.abs("code/shop")
    );
    world.project("blog");
    assert!(!world.bob("status --scope project --json").out.contains("where"));
}

#[test]
fn a_relative_path_entry_never_finds_a_projects_program() {
    let mut world = World::new();
    world.project("shop");
    world.script("code/shop/claude", &format!("#!/bin/sh\ntouch '{}'\n", world.abs("ran")));
    world.set("PATH", ".::/usr/bin:/bin");
    world.bob("fleet snapshot").exits(0);
    assert!(!world.path("ran").exists());
}

#[test]
fn a_drifting_engines_complaint_is_shown() {
    with_engine("graded = true", "echo 'two files differ' >&2; exit 1")
        .bob("status --scope host")
        .exits(1)
        .says("two files differ");
}

#[test]
fn the_front_door_runs_an_engine_in_a_checkout_that_is_no_project() {
    let mut world = World::new();
    world.config("[[engines]]\nname = 'gate'\nscope = 'project'\nprojects = ['~/tool']\ncommand = ['false']\ngraded = true\n");
    world.init("tool", "");
    world.bob("status").exits(0);
    world.cd("tool");
    world.bob("status").exits(1).says("gate DRIFT");
}

#[test]
fn half_an_emoji_does_not_hide_the_verdict() {
    let body = r#"printf %s '{"cut": "\ud83d", "status": {"level": "healthy"}}'"#;
    with_engine(&format!("graded = true\n{BY_POINTER}"), body).bob("status --scope host").exits(0);
}

#[test]
fn time_spent_stopped_does_not_count_against_an_engine() {
    let world = with_engine(
        "graded = true",
        "kill -STOP $PPID; (sleep 1.5; kill -CONT $PPID) & seq 100000",
    );
    world.bob("status --scope host --json").exits(0);
}
