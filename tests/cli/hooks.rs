//! The hook check: what cannot start is found, and what can is left alone.

use serde_json::{Value, json};

use crate::world::{GUARD, SCRIPT, World, hooks, ids};

fn world() -> World {
    let world = World::new();
    world.script(".claude/hooks/good.sh", SCRIPT);
    world.script(".claude/hooks/bare", "exit 0\n");
    world.write(".claude/hooks/plain.sh", SCRIPT);
    world.write(".claude/hooks/dos.py", "#!/usr/bin/env python3\r\npass\r\n");
    world.write(".claude/hooks/index.js", "");
    world.script(".claude/hooks/dos.sh", "#!/bin/sh\r\nexit 0\r\n");
    world.script(".claude/hooks/odd", "#!/usr/bin/env -S no-such-lang --fast\n");
    world.script("tools/own-tool", SCRIPT);
    for program in ["uv", "python3", "node", "bun", "npx", "jq", "timeout"] {
        world.program(program, "exit 0");
    }
    world
}

fn doctor(world: &World, settings: &Value) -> Value {
    world.write_json(".claude/settings.json", settings);
    world.bob("doctor --json").json()
}

#[test]
fn faults() {
    let world = world();
    for (command, id) in [
        (GUARD, "hook-missing"),
        (r#"bash "$HOME/.claude/hooks/gone.sh" --fast"#, "hook-missing"),
        ("bash -euo pipefail ~/.claude/hooks/gone.sh", "hook-missing"),
        ("uv run --with requests --script ~/.claude/hooks/gone.py", "hook-missing"),
        ("uv run python -u ~/.claude/hooks/gone.py", "hook-missing"),
        ("npx -y tsx ~/.claude/hooks/gone.ts", "hook-missing"),
        ("cd ~/.claude && ./hooks/gone.sh", "hook-missing"),
        ("D=~/.claude; export A=1; \"$D\"/hooks/gone.sh", "hook-missing"),
        ("env A=1 timeout 5 ~/.claude/hooks/gone.sh 2>/dev/null || true", "hook-missing"),
        ("jq . | ~/.claude/hooks/gone.sh", "hook-missing"),
        ("echo a > ~/log; ~/.claude/hooks/gone.sh ~/log", "hook-missing"),
        ("~/.claude/hooks/good.sh && exec ~/.claude/hooks/gone.sh", "hook-missing"),
        ("${CLAUDE_CONFIG_DIR:-$HOME/.claude}/hooks/gone.sh", "hook-missing"),
        ("/Users/someone/.claude/hooks/good.sh", "hook-missing"),
        (r#""~/.claude/hooks/good.sh""#, "hook-missing"),
        ("'$HOME/.claude/hooks/good.sh'", "hook-missing"),
        ("~/.claude/hooks", "hook-missing"),
        ("cd ~/gone && ./run.sh", "hook-missing"),
        ("nice uv run --script ~/.claude/hooks/gone", "hook-missing"),
        ("LEVEL=2 $HOME/.claude/hooks/plain.sh", "hook-not-executable"),
        ("[ -f ~/.claude/hooks/plain.sh ] && ~/.claude/hooks/plain.sh", "hook-not-executable"),
        ("~/.claude/hooks/dos.sh", "hook-crlf"),
        ("no-such-program notify", "hook-program-missing"),
        ("/opt/nowhere/bin/node ~/.claude/hooks/index.js", "hook-program-missing"),
        ("~/.claude/hooks/odd", "hook-program-missing"),
        ("if true; then echo a", "hook-shell-syntax"),
        ("echo 'open", "hook-shell-syntax"),
        ("true &&", "hook-shell-syntax"),
        ("", "hook-missing"),
        ("${CLAUDE_PLUGIN_ROOT}/x.sh", "hook-variable-unset"),
        ("echo \"$CLAUDE_FILE_PATHS\"", "hook-variable-unset"),
        ("bash ~/.claude/hooks", "hook-missing"),
        (r#"bash "C:\Users\me\g.sh""#, "hook-missing"),
    ] {
        assert_eq!(ids(&doctor(&world, &hooks(&[command])), "drift"), [id], "{command}");
    }
}

#[test]
fn sound_hooks() {
    let world = world();
    world.write(".profile", "PATH=$(tools):$PATH\n");
    for command in [
        "~/.claude/hooks/good.sh --strict || true",
        r#""${NOT_SET:-$HOME}"/.claude/hooks/good.sh"#,
        "~/.claude/hooks/bare",
        "bash ~/.claude/hooks/plain.sh",
        "python3 ~/.claude/hooks/dos.py",
        "python3 -m some.module /no/such.py",
        "node ~/.claude/hooks/index",
        "node --require missing/pkg.js ~/.claude/hooks/index.js",
        "bun run lint",
        "echo true > ~/made.sh; sh ~/made.sh",
        "cd /tmp && cd - && true",
        "jobs",
        "npx -y @scope/tool@latest hook",
        "uv run --directory /elsewhere main.py",
        "bash -lc 'no-such-program'",
        "PATH=~/tools:$PATH own-tool",
        "export PATH=\"$HOME/tools:$PATH\"; own-tool",
        ". ~/.profile; no-such-program",
        "[ -x ~/.claude/hooks/plain.sh ] && ~/.claude/hooks/plain.sh",
        "test -f ~/later.sh || exit 0; ~/later.sh",
        "command -v no-such-program >/dev/null && no-such-program",
        "no-such-program done || printf '\\a' >&2 || another",
        "if [ -f ~/later.sh ]; then ~/later.sh; fi",
        "jq -r .x | grep -q rm && ~/.claude/hooks/gone.sh",
        "input=$(cat); echo \"$input\" | no-such-program",
        "\"$(git rev-parse --show-toplevel)\"/gone.sh",
        "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/theirs.sh",
        "$UNKNOWN_DIR/x.sh",
        "{{HOOKS}}/x.sh",
        ".claude/hooks/theirs.sh",
        "# explain\necho done",
        "cat /no/such/data.aiff",
        "cd ~/gone || exit 0; ./run.sh",
    ] {
        world.write_json(".claude/settings.json", &hooks(&[command]));
        world.bob("doctor").exits(0);
    }
}

#[test]
fn fragile_hooks_are_notes() {
    let world = world();
    for (command, id) in [
        ("$HOME/.claude/hooks/good.sh", "hook-unquoted-path"),
        (&world.abs(".claude/hooks/good.sh"), "hook-absolute-home"),
        ("./x.sh", "hook-relative-path"),
        ("node -e 'x()'", "hook-unchecked"),
    ] {
        assert!(ids(&doctor(&world, &hooks(&[command])), "note").contains(&id), "{command}");
    }
}

#[test]
fn the_message_says_what_follows() {
    let world = world();
    for (event, command, effect) in [
        ("PreToolUse", "python3 ~/gone.py", "every Bash call will be blocked"),
        ("UserPromptSubmit", "uv run ~/gone.py", "every prompt will be blocked"),
        ("PreToolUse", "~/gone.sh || exit 2", "every Bash call will be blocked"),
        ("PreToolUse", "python3 ~/gone.py || true", "this PreToolUse hook does not run"),
        ("PreToolUse", "node ~/gone.js", "this PreToolUse hook does not run"),
        ("PreToolUse", "python2.1 ~/gone.py", "this PreToolUse hook does not run"),
        ("Stop", "python3 ~/gone.py", "this Stop hook does not run"),
    ] {
        let settings = json!({"hooks": {event: hooks(&[command])["hooks"]["PreToolUse"]}});
        let message = doctor(&world, &settings)["findings"][0]["message"].take();
        assert!(message.as_str().unwrap().ends_with(effect), "{command}: {message}");
    }
}

#[test]
fn being_locked_out_comes_first_and_one_cause_is_one_finding() {
    let world = world();
    let plain = "~/.claude/hooks/plain.sh";
    let document =
        doctor(&world, &hooks(&["gone-tool a", "gone-tool b", plain, plain, "python3 ~/gone.py"]));
    assert_eq!(
        ids(&document, "drift"),
        ["hook-missing", "hook-program-missing", "hook-not-executable"]
    );
}

#[test]
fn many_scripts_in_an_absent_folder_are_one_fault() {
    let commands: Vec<_> = (0..6).map(|number| format!("~/kit/hooks/{number}.sh")).collect();
    let world = world();
    assert_eq!(
        ids(
            &doctor(&world, &hooks(&commands.iter().map(String::as_str).collect::<Vec<_>>())),
            "drift"
        ),
        ["hook-missing"]
    );
    world.bob("status").says("6 scripts are in ~/kit/hooks, which does not exist");
}

#[test]
fn without_a_shell_only_the_braced_placeholder_is_replaced() {
    let mut world = world();
    world.project("my shop");
    world.script("code/my shop/guard.sh", SCRIPT);
    for (command, args, drift) in [
        ("${CLAUDE_PROJECT_DIR}/guard.sh", json!([]), 0),
        ("bash", json!(["${CLAUDE_PROJECT_DIR}/guard.sh", "; if"]), 0),
        ("bash", json!(["${CLAUDE_PROJECT_DIR}/gone.sh"]), 1),
        ("~/.claude/hooks/good.sh", json!([]), 1),
    ] {
        let handler = json!({"type": "command", "command": command, "args": args});
        world.write_json(
            "code/my shop/.claude/settings.json",
            &json!({"hooks": {"Stop": [{"hooks": [handler]}]}}),
        );
        world.bob("doctor --project .").exits(drift);
    }
}

#[test]
fn an_unquoted_variable_is_a_fault_only_where_its_value_has_a_space() {
    for (name, drift) in [("shop", vec![]), ("my shop", vec!["hook-unquoted-path"])] {
        let mut world = World::new();
        world.project(name);
        world.script(world.cwd.join("guard.sh"), SCRIPT);
        world.write_json(
            world.cwd.join(".claude/settings.json"),
            &hooks(&["${CLAUDE_PROJECT_DIR}/guard.sh"]),
        );
        assert_eq!(ids(&world.bob("doctor --project . --json").json(), "drift"), drift);
    }
}

#[test]
fn a_home_hook_is_checked_against_the_project_that_is_given() {
    let mut world = World::new();
    world.project("shop");
    world.write_json(".claude/settings.json", &hooks(&[r#""$CLAUDE_PROJECT_DIR"/guard.sh"#]));
    world.bob("doctor --verbose").exits(0).says("depends on the project");
    world.bob("doctor --project .").exits(1).says("~/code/shop/guard.sh does not exist");
}

#[test]
fn the_status_line_and_front_matter_are_checked_too() {
    let world = World::new();
    world.write_json(
        ".claude/settings.json",
        &json!({"statusLine": {"type": "command", "command": "~/line.sh"}}),
    );
    let hook = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: >-\n            ~/gone.sh\n            --fast";
    world.write(
        ".claude/agents/a.md",
        format!("---\nname: a\ndescription: Use when: asked\n{hook}\n---\n"),
    );
    world
        .bob("doctor")
        .exits(1)
        .says("the status line stays blank")
        .says("+8 ~/.claude/agents/a.md");
}

#[test]
fn settings_can_switch_hooks_off_or_extend_their_path() {
    let world = world();
    let mut settings = hooks(&["own-tool"]);
    assert_eq!(doctor(&world, &settings)["verdict"], "drift");
    for (key, value) in
        [("disableAllHooks", json!(true)), ("env", json!({"PATH": world.abs("tools")}))]
    {
        settings = hooks(&["own-tool"]);
        settings[key] = value;
        assert_eq!(doctor(&world, &settings)["verdict"], "ok", "{key}");
    }
}

#[test]
fn a_script_behind_a_dead_link_is_one_fault() {
    let world = World::new();
    world.link(".claude/hooks", "/unmounted/hooks");
    let document = doctor(&world, &hooks(&[GUARD, "~/.claude/hooks/other.sh"]));
    assert_eq!(ids(&document, "drift"), ["link-dead"]);
    assert!(
        document["findings"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with("this PreToolUse hook does not run")
    );
}

#[test]
fn stripping_line_endings_keeps_the_mode_and_the_link() {
    let world = World::new();
    world.script("scripts/guard.sh", "#!/bin/sh\r\necho 'a\rb'\r\n");
    world.link(".claude/hooks/guard.sh", world.path("scripts/guard.sh"));
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    world.converges();
    assert_eq!(world.sh(GUARD).out, "a\rb\n");
    assert!(world.path(".claude/hooks/guard.sh").is_symlink());
}

#[test]
fn exec_excuses_only_what_the_shell_never_reads() {
    let world = World::new();
    for (body, is_broken) in [
        ("if true; then\nexec jq .\n", true),
        ("exec 2>/dev/null\nif true; then\n", true),
        ("echo \"$BASH_VERSION\"\nif true; then\n", true),
        ("usage() { echo \"usage: sh $0\"; }\nif true; then\n", true),
        ("# exec bash \"$0\"\ndocker exec web true\nif true; then\n", true),
        ("if true; then\n  exec \"$(dirname \"$0\")/other.sh\" \"$@\"\n", true),
        ("[ -n \"$BASH_VERSION\" ] || exec bash ~/.claude/hooks/guard.sh\na=(1 2)\n", false),
        ("[ -n \"$BASH\" ] || exec bash \\\n  \"$0\"\na=(1 2)\n", false),
        ("[ -n \"$BASH\" ] || exec /usr/bin/env bash -- \"$S\"\na=(1 2)\n", false),
        ("[ -n \"$BASH\" ] || { bash \"$0\" \"$@\"; exit $?; }\na=(1 2)\n", false),
        ("exec cat\nif this is data\n", false),
        ("[ -n \"$BASH\" ] || exec bash \"$0\" \"$@\"\ncat <<< a\n", false),
        ("me=$0\nif [ -z \"$BASH\" ]; then\n  exec /bin/bash \"$me\"\nfi\ncat <<< a\n", false),
        ("''''exec python3 \"$0\" #'''\nif True:\n  pass\n", false),
    ] {
        world.script(".claude/hooks/guard.sh", &format!("#!/bin/sh\n{body}"));
        let report = doctor(&world, &hooks(&[GUARD]));
        assert_eq!(ids(&report, "drift") == ["hook-script-broken"], is_broken, "{body}");
    }
}

#[test]
fn bash_words_in_a_script_are_judged_as_this_shell_runs_them() {
    let world = World::new();
    for (body, is_certain) in [
        ("# Guards.\nLOG=a\nset -euo pipefail\n", true),
        ("(set -o pipefail) 2>/dev/null && set -o pipefail\nexit 0\n", true),
        ("exit 0\nset -o pipefail\n", true),
        ("echo set -o pipefail '[[' source\n", true),
        ("set -o pipefail 2>/dev/null || true\n", true),
        ("log() { echo x; }\nset -o pipefail\n", true),
        ("die() { exit 2; }\nset -o pipefail\n", true),
        ("die() { exit 2; }\nset -e\nsource /dev/null\n", true),
        ("cd / || exit 0\nset -o pipefail\n", false),
        ("cd / || exit 0\nset -e\nsource /dev/null\n", false),
        ("set -e\nsource() { . \"$@\"; }\nsource /dev/null\n", true),
        ("set -e\n! [[ -f a ]]\nfalse\n", false),
        ("[ -z a ] &&\n  set -o pipefail\nif false; then set -o pipefail; fi\n", true),
        ("case $1 in\n  eval|source|exec) exit 2;;\nesac\n", true),
        ("echo '(eval|source |exec )'\ncat <<E\nsource = 1\nE\n", true),
        ("set -e\nsource /dev/null\ntrue\n", true),
        ("set -e\n[[ -n a ]]\n", true),
        ("set -e\n[[ -n a ]] && true\n", false),
        ("source /dev/null\n", false),
    ] {
        world.script(".claude/hooks/guard.sh", &format!("#!/bin/sh\n{body}"));
        let fails = world.sh(&format!("{GUARD} || echo failed")).out.contains("failed");
        let report = doctor(&world, &hooks(&[GUARD]));
        let has = |severity| ids(&report, severity).contains(&"hook-script-broken");
        assert_eq!(
            [has("drift"), has("note")],
            [fails && is_certain, fails && !is_certain],
            "{body}"
        );
    }
}
