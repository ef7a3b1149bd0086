//! What Claude Code's own records say about hooks and servers.

mod live;
mod month;
mod rows;

use std::path::PathBuf;

use serde_json::{Value, json};

use self::rows::{
    CRASH, SHOP, call, crash, failed, guarded, hook, mcp_log, outcome, prompt, session, session_in,
};
use crate::world::{GUARD, SCRIPT, World, ago, hooks};

/// The severity of each finding with this id.
fn found(world: &World, id: &str) -> Vec<String> {
    let report = world.bob("doctor --project --json").json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["id"] == id);
    findings.map(|it| it["severity"].as_str().unwrap().to_owned()).collect()
}

fn twice_in_two_sessions(world: &World, step: impl Fn() -> Vec<Value>) {
    session(world, "5h", [step(), step()]);
    session(world, "2h", [step(), step()]);
}

fn settings_of(event: &str, handlers: Value) -> Value {
    json!({"hooks": {event: [{"hooks": handlers}]}})
}

#[test]
fn a_guard_that_always_crashes_is_a_problem_on_every_surface() {
    let mut world = guarded();
    twice_in_two_sessions(&world, crash);
    insta::assert_snapshot!(world.bob("doctor").exits(1).screen());
    world.bob("why make").says("seen lately: 4 runs, 4 failed");
    world.bob("show hooks").says("seen lately: 4 runs, 4 failed");
    world.bob("lint").exits(0);
    for folder in [SHOP, ""] {
        world.cd(folder);
        let screen = world.bob("status").exits(1).out;
        assert_eq!(screen.matches("guard.sh failed").count(), 1, "{screen}");
    }
}

#[test]
fn the_last_runs_decide_between_drift_a_note_and_nothing() {
    let step = |letter| match letter {
        'F' => crash(),
        'T' => call(
            "make",
            [outcome(
                "hook_cancelled",
                "PreToolUse:Bash",
                json!({"command": GUARD, "timedOut": true}),
            )],
        ),
        'R' => call("make", [failed("PreToolUse:Bash", GUARD, 0, "Invalid answer")]),
        'e' => {
            call("make", [outcome("hook_cancelled", "PreToolUse:Bash", json!({"command": GUARD}))])
        }
        'b' => rows::ended(
            call("make", []),
            json!({"permissionDecision": {"decision": "reject", "source": "hook", "reasonType": "hook"}}),
            "Blocked",
        ),
        'i' => rows::ended(call("make", []), json!({}), "<tool_use_error>Invalid</tool_use_error>"),
        'r' => rows::tool("Read", json!({"file_path": "/a"}), []),
        _ => call("make", []),
    };
    // `.` succeeds silently and `b` blocks. `e` was interrupted, `i` was invalid, and `r` is not selected.
    for (earlier, later, expected) in [
        ("FF", "F", "drift"),
        ("..TT", "R", "drift"),
        ("FF", "Feirrr", "drift"),
        ("", "FFFF", "note"),
        ("F", "F", "note"),
        ("FFF", ".F", "note"),
        ("FF", "F..", "note"),
        ("FFF", "...", ""),
        ("FFF", "bbb", ""),
        ("eee", "eee", ""),
    ] {
        let world = guarded();
        session(&world, "5h", earlier.chars().map(step));
        session(&world, "2h", later.chars().map(step));
        assert_eq!(found(&world, "hook-failing").concat(), expected, "{earlier} {later}");
    }
}

#[test]
fn failures_from_over_a_week_ago_are_a_note() {
    let world = guarded();
    session(&world, "10d", [crash(), crash()]);
    session(&world, "8d", [crash(), crash()]);
    assert_eq!(found(&world, "hook-failing"), ["note"]);
}

#[test]
fn a_fork_repeats_no_failure() {
    let world = guarded();
    let first = session(&world, "2h", [crash(), crash()]);
    world.write(first.with_file_name("fork.jsonl"), world.read(&first));
    world.bob("doctor").exits(0).says("failed on its last 2 calls");
}

#[test]
fn each_kind_of_event_has_its_own_chances() {
    let stop = |outcomes: Vec<Value>| {
        let summary = json!({"type": "system", "toolUseID": rows::unique(), "hookInfos": [{"command": GUARD, "durationMs": 5}]});
        [rows::tied(outcomes, &summary["toolUseID"]), vec![summary]].concat()
    };
    let step = |event: &str, fails: bool| {
        let outcomes = Vec::from_iter(fails.then(|| failed(event, GUARD, 1, CRASH)));
        match event {
            "Stop" => stop(outcomes),
            "UserPromptSubmit" => [vec![prompt()], outcomes].concat(),
            "SessionStart:startup" => [outcomes, vec![prompt()]].concat(),
            _ => call("make", outcomes),
        }
    };
    for name in ["PostToolUse:Bash", "UserPromptSubmit", "SessionStart:startup", "Stop"] {
        let world = guarded();
        let event = name.split(':').next().unwrap();
        world.write_json(
            ".claude/settings.json",
            &settings_of(event, json!([{"type": "command", "command": GUARD}])),
        );
        for age in ["9h", "8h", "7h"] {
            session(&world, age, [step(name, true)]);
        }
        assert_eq!(found(&world, "hook-failing"), ["drift"], "{name}");
        for age in ["3h", "2h", "1h"] {
            session(&world, age, [step(name, false)]);
        }
        assert_eq!(found(&world, "hook-failing"), [""; 0], "{name}");
    }
}

#[test]
fn a_record_is_blamed_on_a_hook_only_where_no_other_fits() {
    let (own, other) = (
        json!({"type": "command", "command": GUARD}),
        json!({"type": "command", "command": "true"}),
    );
    let named =
        |command| json!({"type": "command", "command": command, "statusMessage": "Checking"});
    let nameless = || outcome("hook_cancelled", "PostToolUse:Bash", json!({}));
    let by = |text| failed("PostToolUse:Bash", text, 1, CRASH);
    let in_background = outcome("async_hook_response", "PostToolUse:Bash", json!({"exitCode": 1}));
    for (handlers, record, expected) in [
        (json!([own]), nameless(), 1),
        (json!([own, other]), nameless(), 0),
        (json!([named(GUARD), other]), by("Checking"), 1),
        (json!([named(GUARD), named("true")]), by("Checking"), 0),
        (json!([own, own]), by(GUARD), 1),
        (json!([other]), by(GUARD), 0),
        (json!([{"type": "command", "command": "echo", "args": ["a", "b"]}]), by("echo a b"), 1),
        (json!([{"type": "command", "command": GUARD, "if": "Bash(git *)"}]), by(GUARD), 0),
        (json!([{"type": "command", "command": GUARD, "async": true}, other]), in_background, 1),
    ] {
        let world = guarded();
        world.write_json(".claude/settings.json", &settings_of("PostToolUse", handlers.clone()));
        twice_in_two_sessions(&world, || call("make", [record.clone()]));
        assert_eq!(found(&world, "hook-failing"), vec!["drift"; expected], "{handlers}");
    }
}

#[test]
fn a_projects_hook_is_judged_by_that_projects_sessions() {
    let mut world = guarded();
    world.write(".claude/settings.json", "{}");
    world.write_json(format!("{SHOP}/.claude/settings.json"), &hooks(&[GUARD]));
    twice_in_two_sessions(&world, crash);
    world.project("blog");
    world.write_json("code/blog/.claude/settings.json", &hooks(&[GUARD]));
    for _ in 0..6 {
        session_in(&world, "code/blog", "1h", [call("make", [])]);
    }
    assert_eq!(found(&world, "hook-failing"), [""; 0]);
    world.cd(SHOP);
    assert_eq!(found(&world, "hook-failing"), ["drift"]);
}

#[test]
fn a_change_that_may_have_mended_the_hook_clears_it() {
    let timeout = |seconds| {
        settings_of(
            "PreToolUse",
            json!([{"type": "command", "command": GUARD, "timeout": seconds}]),
        )
    };
    let world = guarded();
    world.write_json(".claude/settings.json", &timeout(5));
    let record = json!({"command": GUARD, "timedOut": true, "timeoutMs": 5000});
    twice_in_two_sessions(&world, || {
        call("make", [outcome("hook_cancelled", "PreToolUse:Bash", record.clone())])
    });
    assert_eq!(found(&world, "hook-failing"), ["drift"]);
    world.write_json(".claude/settings.json", &timeout(30));
    assert_eq!(found(&world, "hook-failing"), [""; 0]);

    let command = "python3 ~/guard.py";
    for (changed, code, expected) in [
        ("guard.py", 1, 0),
        ("own.py", 1, 0),
        ("other.py", 1, 1),
        ("../bin/python3", 127, 0),
        ("../bin/python3", 1, 1),
    ] {
        let world = guarded();
        world.program("python3", "");
        world.write_json(".claude/settings.json", &hooks(&[command]));
        for name in ["guard.py", "own.py", "other.py"] {
            world.write(name, "import own\n");
        }
        twice_in_two_sessions(&world, || {
            call("make", [failed("PreToolUse:Bash", command, code, CRASH)])
        });
        rows::date(&world.path(changed), &ago("1h"));
        assert_eq!(found(&world, "hook-failing").len(), expected, "{changed} {code}");
    }
}

#[test]
fn a_cause_that_the_files_show_stands_alone() {
    let world = guarded();
    twice_in_two_sessions(&world, crash);
    world.chmod(".claude/hooks/guard.sh", 0o644);
    assert_eq!(
        crate::world::ids(&world.bob("doctor --json").json(), "drift"),
        ["hook-not-executable"]
    );
    world.bob("fix --dry-run").says("Would fix 1 problem");
}

#[test]
fn only_a_hook_that_holds_up_each_step_is_slow() {
    for (name, millis, runs, expected) in [
        ("PreToolUse:Bash", 1500, 5, 1),
        ("PreToolUse:Bash", 1500, 4, 0),
        ("PreToolUse:Bash", 900, 9, 0),
        ("Stop", 5000, 9, 0),
    ] {
        let world = guarded();
        let event = name.split(':').next().unwrap();
        world.write_json(
            ".claude/settings.json",
            &settings_of(event, json!([{"type": "command", "command": GUARD}])),
        );
        session(&world, "2h", (0..runs).map(|_| call("make", [hook(name, GUARD, millis, "done")])));
        assert_eq!(found(&world, "hook-slow"), vec!["note"; expected], "{name} {millis} {runs}");
    }
}

#[test]
fn a_prompt_whose_outcome_lies_in_the_unread_middle_is_no_success() {
    let world = guarded();
    world.write_json(
        ".claude/settings.json",
        &settings_of("UserPromptSubmit", json!([{"type": "command", "command": GUARD}])),
    );
    let filler = |size: usize| json!({"type": "attachment", "attachment": {"type": "skill_listing", "content": "x".repeat(size)}});
    let failure = || failed("UserPromptSubmit", GUARD, 1, CRASH);
    for age in ["5h", "2h"] {
        session(
            &world,
            age,
            [vec![
                prompt(),
                filler(50_000),
                failure(),
                filler(300_000),
                prompt(),
                failure(),
                prompt(),
                failure(),
            ]],
        );
    }
    assert_eq!(found(&world, "hook-failing"), ["drift"]);
}

#[test]
fn the_line_that_is_shown_names_the_cause() {
    for (stderr, said) in [
        (
            "Traceback (most recent call last):\n  File \"a\"\nKeyError: 'cwd'\n",
            json!("KeyError: 'cwd'"),
        ),
        (
            "node:1\n  throw err;\n\nError: Cannot find module 'a'\n    at b\n}\n\nNode.js v22\n",
            json!("Error: Cannot find module 'a'"),
        ),
        ("checking\n\u{1b}[31mno good\u{1b}[0m\n", json!("no good")),
        ("No stderr output", Value::Null),
    ] {
        let world = guarded();
        session(&world, "2h", [call("make", [failed("PreToolUse:Bash", GUARD, 1, stderr)])]);
        assert_eq!(world.bob("doctor --json").json()["findings"][0]["said"], said);
    }
}

#[test]
fn nothing_of_a_record_is_shown_but_one_masked_line_which_is_never_passed_on() {
    let token = format!("ghp_{}wxyz", "a1B2c3D4".repeat(4));
    let planted = format!("MARKED \u{1b}]0;title\u{7}\u{1b}[2J {token}");
    let world = guarded();
    world.write_json(".claude.json", &json!({"mcpServers": {"db": {"command": "cat"}}}));
    let step = || {
        let mut rows = rows::approved(call(
            &planted,
            [failed("PreToolUse:Bash", GUARD, 1, &format!("{planted}\nSAID {}", &planted[7..]))],
        ));
        rows.extend(rows::tool(
            "Skill",
            json!({"skill": planted}),
            [hook("PreToolUse:Skill", &planted, 5000, &planted)],
        ));
        rows.extend(rows::tool(&format!("mcp__{planted}"), json!({"command": planted}), []));
        rows.push(rows::typed(&planted));
        rows.iter_mut().for_each(|row| row["gitBranch"] = json!(planted));
        rows
    };
    twice_in_two_sessions(&world, step);
    for age in ["5h", "2h"] {
        mcp_log(&world, SHOP, "db", age, &[&format!("Connection failed: {planted}")]);
    }
    assert_eq!(found(&world, "mcp-failing"), ["note"]);
    let for_the_user = ["doctor", "doctor --json", "status --json", "ready --record"];
    let others = [
        "status --format brief",
        "fleet snapshot --json",
        "fleet publish",
        "monitor --once",
        "show usage --json",
        "show hooks",
        "why",
        "why --json",
        "why make",
    ];
    for args in for_the_user.into_iter().chain(others) {
        let run = world.bob(args);
        let shown = format!("{}{}", run.out, run.err);
        assert!(!shown.contains("Usage:"), "{shown}");
        assert_eq!(shown.contains("SAID"), for_the_user.contains(&args), "{args}: {shown}");
        assert!(
            !["MARKED", &token, "\u{1b}", "u001b"].iter().any(|it| shown.contains(it)),
            "{args}: {shown}"
        );
    }
    world.remove(".claude/projects");
    world.remove(".cache/claude-cli-nodejs");
    let stored = world.contents("");
    let holding = |text| {
        Vec::from_iter(
            stored.iter().filter(|(_, (content, _))| content.contains(text)).map(|(path, _)| path),
        )
    };
    assert_eq!([holding("SAID"), holding("MARKED")].concat(), Vec::<&PathBuf>::new());
    assert!(!holding("hook-failing").is_empty(), "{:#?}", stored.keys());
}

/// Rows of about this many kilobytes, in which nothing happens.
fn chatter(kilobytes: usize) -> Vec<Value> {
    vec![json!({"type": "system", "content": "-".repeat(1000)}); kilobytes * 1000 / 1150]
}

#[test]
fn a_failure_is_seen_behind_the_opening_rows_and_is_not_counted_across_what_is_unread() {
    for (steps, expected) in
        [(vec![chatter(60), crash(), chatter(200)], "drift"), (vec![crash(), chatter(900)], "")]
    {
        let world = guarded();
        for age in ["9h", "6h", "3h"] {
            session(&world, age, steps.iter().cloned());
        }
        assert_eq!(found(&world, "hook-failing").concat(), expected);
    }
}

#[test]
fn a_subagents_calls_belong_to_its_session() {
    let world = guarded();
    for age in ["5h", "2h"] {
        let mut rows = [crash(), crash()].concat();
        rows.iter_mut().for_each(|row| row["isSidechain"] = json!(true));
        let (own, parent) = (session(&world, age, [rows]), session(&world, age, [vec![prompt()]]));
        world.write(parent.with_extension("").join("subagents/agent-1.jsonl"), world.read(&own));
        world.remove(own);
    }
    assert_eq!(found(&world, "hook-failing"), ["drift"]);
}

#[test]
fn a_worktrees_sessions_count_for_its_project_and_a_namesakes_do_not() {
    for (folder, expected) in [("code/a-b/.claude/worktrees/gone", "drift"), ("code/a.b", "")] {
        let mut world = guarded();
        world.write(".claude/settings.json", "{}");
        for name in ["a.b", "a-b"] {
            world.project(name);
            world.write_json(format!("code/{name}/.claude/settings.json"), &hooks(&[GUARD]));
        }
        for age in ["5h", "2h"] {
            session_in(&world, folder, age, [crash(), crash()]);
        }
        assert_eq!(found(&world, "hook-failing").concat(), expected, "{folder}");
    }
}

#[test]
fn a_worktree_that_lacks_a_hook_does_not_vouch_for_it() {
    for (is_committed, expected) in [(false, "drift"), (true, "")] {
        let mut world = guarded();
        let worktree = "code/a/.claude/worktrees/new";
        world.write(".claude/settings.json", "{}");
        world.project("a");
        world.write_json("code/a/.claude/settings.json", &hooks(&[GUARD]));
        let settings = if is_committed { hooks(&[GUARD]) } else { json!({}) };
        world.write_json(format!("{worktree}/.claude/settings.json"), &settings);
        for age in ["5h", "2h"] {
            session_in(&world, "code/a", age, [crash(), crash()]);
        }
        session_in(&world, worktree, "1h", (0..3).map(|_| call("make", [])));
        assert_eq!(found(&world, "hook-failing").concat(), expected);
    }
}

#[test]
fn a_session_that_goes_on_is_the_newest_however_old_its_folder_is() {
    let world = guarded();
    for name in ["a", "b", "c", "d", "e"] {
        session_in(&world, &format!("code/{name}"), "5h", [crash()]);
    }
    let resumed = session_in(&world, "code/old", "1h", (0..3).map(|_| call("make", [])));
    rows::date(resumed.parent().unwrap(), &ago("9d"));
    assert_eq!(found(&world, "hook-failing"), ["drift"]);
    let typed = json!({"display": "Go on.", "project": world.abs("code/old")});
    world.write(".claude/history.jsonl", format!("{typed}\n"));
    assert_eq!(found(&world, "hook-failing"), [""; 0]);
}

#[test]
fn exit_2_is_a_failure_only_where_it_blocks_nothing_and_is_not_spelt_out() {
    for (script, expected) in [("grep a ~/absent", "drift"), ("echo Mind >&2; exit 2", "")] {
        let world = guarded();
        world.script(".claude/hooks/guard.sh", &format!("#!/bin/sh\n{script}\n"));
        let handlers = json!([{"type": "command", "command": GUARD}]);
        world.write_json(".claude/settings.json", &settings_of("SessionStart", handlers));
        for age in ["9h", "6h", "3h"] {
            session(
                &world,
                age,
                [vec![failed("SessionStart:startup", GUARD, 2, "Mind"), prompt()]],
            );
        }
        assert_eq!(found(&world, "hook-failing").concat(), expected, "{script}");
        assert_eq!(world.bob("show usage").out.contains("failed"), !expected.is_empty());
    }
}

#[test]
fn the_last_background_run_of_a_session_is_no_success() {
    let world = guarded();
    let handlers = json!([{"type": "command", "command": GUARD, "async": true}]);
    world.write_json(".claude/settings.json", &settings_of("Stop", handlers));
    let turn = || vec![prompt(), json!({"type": "system", "hookInfos": [{"command": GUARD}]})];
    let late = || vec![outcome("async_hook_response", "Stop", json!({"exitCode": 1}))];
    for age in ["5h", "2h"] {
        session(&world, age, [turn(), late(), turn(), late(), turn()]);
    }
    world.bob("doctor").exits(1).says("failed on its last 4 turns");
}

#[test]
fn a_change_to_the_declaration_outdates_what_cannot_be_tied_to_it() {
    let world = guarded();
    let handlers = json!([{"type": "command", "command": GUARD, "timeout": 60}]);
    world.write_json(".claude/settings.json", &settings_of("PostToolUse", handlers));
    let timed_out = || call("make", [outcome("hook_cancelled", "PostToolUse:Bash", json!({}))]);
    twice_in_two_sessions(&world, timed_out);
    assert_eq!(found(&world, "hook-failing"), ["drift"]);
    rows::date(&world.path(".claude/settings.json"), &ago("1h"));
    assert_eq!(found(&world, "hook-failing"), [""; 0]);

    let world = guarded();
    twice_in_two_sessions(&world, || call("make", []));
    world.bob("show hooks").says("4 runs, none failed");
    rows::date(&world.path(".claude/settings.json"), &ago("1h"));
    assert!(!world.bob("show hooks").out.contains("seen lately"));
}

#[test]
fn no_value_of_a_recorded_command_is_suggested_as_a_rule() {
    let world = guarded();
    for command in ["export DB=hunter", "./notify https://example.invalid/hunter", "cargo test"] {
        session(&world, "2h", (0..3).map(|_| rows::approved(call(command, []))));
    }
    assert!(!world.bob("why").says("Bash(cargo test *)").out.contains("hunter"));
}

#[test]
fn reading_can_be_turned_off() {
    let world = guarded();
    twice_in_two_sessions(&world, crash);
    world.config("[records]\nread = false\n");
    world.bob("doctor").exits(0).says("records are turned off");
    for args in ["why", "show usage"] {
        world.bob(args).exits(2).says("read = false");
    }
}

#[test]
fn damaged_records_spoil_nothing() {
    let world = guarded();
    session(&world, "5h", [crash(), crash()]);
    let newest = session(&world, "2h", [crash(), crash(), rows::approved(crash())]);
    let huge = format!(r#"{{"type":"user","a":"tool_use","b":"{}"}}"#, "x".repeat(9 << 20));
    let later = r#"{"type":"attachment","uuid":"a","timestamp":7,"attachment":{"type":"hook_new","hookEvent":{}}}"#;
    world.write(
        &newest,
        [huge.as_bytes(), b"\n\xff{\"torn\n", world.read(&newest).as_bytes(), later.as_bytes()]
            .concat(),
    );
    world
        .sh(&format!(
            "cd {:?} && mkfifo pipe.jsonl && mkdir folder.jsonl && ln -s loop.jsonl loop.jsonl",
            newest.parent().unwrap()
        ))
        .exits(0);
    assert_eq!(found(&world, "hook-failing"), ["drift"]);
    world.bob("show usage").exits(0).says("failed 5 times");
    world.bob("why").exits(0).says("asked 1 time");
}

#[test]
fn a_server_is_named_when_its_last_two_sessions_did_not_connect() {
    const FAILED: &[&str] = &["Connection failed (ENOENT)"];
    const LOGIN: &[&str] = &["Connection failed", "Authentication required for HTTP server"];
    const RETRIED: &[&str] = &["Connection failed", "Successfully connected"];
    const CUT_SHORT: &[&str] = &["Starting connection", "Server stderr: Connection failed"];
    for (logs, expected) in [
        (&[FAILED, FAILED][..], Some("did not connect")),
        (&[FAILED, LOGIN, CUT_SHORT], Some("waited for a login")),
        (&[FAILED], None),
        (&[FAILED, RETRIED], None),
        (&[FAILED, RETRIED, FAILED], None),
        (&[CUT_SHORT, CUT_SHORT], None),
    ] {
        let world = guarded();
        world.write_json(".claude.json", &json!({"mcpServers": {"my.db": {"command": "cat"}}}));
        session(&world, "1h", [vec![prompt()]]);
        for (texts, age) in logs.iter().zip(["3h", "2h", "1h"]) {
            mcp_log(&world, SHOP, "my-db", age, texts);
        }
        assert_eq!(found(&world, "mcp-failing").len(), expected.iter().len(), "{logs:?}");
        world.bob("doctor").exits(0).says(expected.unwrap_or("ok"));
    }
}

#[test]
fn a_projects_server_of_the_same_name_is_not_blamed_on_the_users() {
    let world = guarded();
    let servers = json!({"db": {"command": "cat"}});
    world.write_json(
        ".claude.json",
        &json!({"mcpServers": servers, "projects": {world.abs(SHOP): {"mcpServers": servers}}}),
    );
    session(&world, "1h", [vec![prompt()]]);
    for age in ["2h", "1h"] {
        mcp_log(&world, SHOP, "db", age, &["Connection failed"]);
    }
    assert!(!world.bob("doctor").out.contains("mcp-failing"));
    assert_eq!(found(&world, "mcp-failing"), ["note"]);
}

#[test]
fn the_newest_record_gives_the_version_where_the_install_does_not() {
    for (age, entrypoint, expected) in [("2h", "cli", 1), ("9d", "cli", 0), ("2h", "sdk-ts", 0)] {
        let world = guarded();
        world
            .write(".claude/settings.json", r#"{"permissions": {"denyInsteadOfPrompting": true}}"#);
        let mut row = prompt();
        (row["version"], row["entrypoint"]) = (json!("2.1.206"), json!(entrypoint));
        session(&world, age, [vec![row]]);
        assert_eq!(found(&world, "claude-version").len(), expected, "{age} {entrypoint}");
    }
}

#[test]
fn a_folder_with_a_long_name_has_its_records_too() {
    let mut world = guarded();
    let name = "é".repeat(120) + "/" + &"a".repeat(100);
    world.project(&name);
    world.write(".claude/settings.json", "{}");
    world.write_json(format!("code/{name}/.claude/settings.json"), &hooks(&["./a.sh"]));
    world.script(format!("code/{name}/a.sh"), SCRIPT);
    session_in(
        &world,
        &format!("code/{name}"),
        "2h",
        [call("make", [failed("PreToolUse:Bash", "./a.sh", 1, CRASH)])],
    );
    assert_eq!(found(&world, "hook-failing"), ["note"]);
}
