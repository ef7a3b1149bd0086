//! Shell text is followed as the shell would follow it. The real shell is the judge of each case.

use serde_json::Value;

use crate::world::{World, each, hooks, ids};

const GONE: &str = "python3 ~/gone.py";
const SCRIPT: &str = "~/.claude/hooks/g.sh";

fn world() -> World {
    let world = World::new();
    world.install("bash");
    // What Python does for a script that is not there.
    world.program("python3", "exit 2");
    world
}

fn doctor(world: &World, command: &str) -> Value {
    world.write_json(".claude/settings.json", &hooks(&[command]));
    world.bob("doctor --json").json()
}

fn script(world: &World, body: &str) -> &'static str {
    world.script(".claude/hooks/g.sh", &format!("#!/usr/bin/env bash\n{body}"));
    SCRIPT
}

#[track_caller]
fn blocks(world: &World, command: &str, id: &str) {
    world.sh(command).exits(2);
    let report = doctor(world, command);
    assert_eq!(ids(&report, "drift"), [id], "{command}");
    assert_eq!(each(&report["findings"], "impact")[0], "blocked", "{command}");
}

#[track_caller]
fn is_sound(world: &World, command: &str) {
    world.sh(command).exits(0);
    assert_eq!(ids(&doctor(world, command), "drift"), [""; 0], "{command}");
}

#[test]
fn a_syntax_error_in_a_guard_blocks() {
    let world = world();
    for body in [
        "echo \"unclosed\n",
        "if [ -f x ]\necho a\nfi\n",
        "# extglob\nif true; then\necho a\n",
        "for a in b; do\necho\n",
        "case $a in b) true\nd) true;; esac\n",
        "f() {\necho a\n",
        "true | | true\n",
        "<<<<<<< HEAD\ntrue\n=======\nfalse\n>>>>>>> main\n",
    ] {
        blocks(&world, script(&world, body), "hook-script-broken");
    }
}

#[test]
fn what_only_the_grammar_rejects_is_sound() {
    let world = world();
    for body in [
        "cat <<A <<B\n1\nA\n2\nB\n",
        "shopt -s extglob\ncase a in @(a|b)) true;; esac\n",
        "echo $((2#101)) ${A/\\//-} >/dev/null\n",
        "exit 0\nthe rest is (not shell\n",
    ] {
        is_sound(&world, script(&world, body));
    }
}

#[test]
fn a_missing_script_is_found_wherever_it_always_runs() {
    let world = world();
    world.write(".claude/lib.sh", format!("{GONE}\n"));
    for command in [
        &format!("bash -c \"{GONE}\""),
        &format!("sh -c 'bash -ec \"{GONE}\"'"),
        &format!("{{ {GONE}; }}"),
        &format!("( {GONE} )"),
        &format!("guard() {{ {GONE}; }}; guard"),
        ". ~/.claude/lib.sh",
        script(&world, &format!("set -e\n{GONE}\necho done\n")),
    ] {
        blocks(&world, command, "hook-missing");
    }
}

#[test]
fn behind_a_condition_it_is_a_note_that_shows() {
    let world = world();
    for command in [
        format!("if [ -n \"$CI\" ]; then exit 0; fi; {GONE}"),
        format!("if [ -n \"$CI\" ]; then {GONE}; fi"),
        format!("case $CI in yes) {GONE};; esac"),
    ] {
        assert_eq!(ids(&doctor(&world, &command), "drift"), [""; 0], "{command}");
        world.bob("doctor").exits(0).says("gone.py");
    }
}

#[test]
fn what_never_runs_is_not_reported() {
    let world = world();
    for command in [
        format!("if [ -f ~/gone.py ]; then {GONE}; fi"),
        format!("exit 0; {GONE}"),
        format!("unused() {{ {GONE}; }}"),
        format!("echo '{GONE}' # {GONE}"),
    ] {
        is_sound(&world, &command);
        assert!(!world.bob("doctor").screen().contains("gone.py"), "{command}");
    }
}

#[test]
fn text_past_a_limit_is_not_checked_and_says_so() {
    let world = world();
    let deep = "{ ".repeat(5000) + "true" + &"; }".repeat(5000);
    for (body, limit) in [(deep.clone(), "64 levels"), ("true\n".repeat(2_000_000), "256 KiB")] {
        doctor(&world, script(&world, &body));
        let screen = world.bob("doctor").exits(0).says("g.sh").screen();
        let words = screen.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(words.contains("is not checked") && words.contains(limit), "{screen}");
    }
    assert_eq!(ids(&doctor(&world, &deep), "note"), ["hook-unchecked"]);
    let why =
        world.run(world.command(env!("CARGO_BIN_EXE_bob")).args(["why", &format!("Bash({deep})")]));
    why.says("unknown");
}

#[test]
fn a_token_in_a_scripts_path_is_shown_nowhere() {
    const TOKEN: &str = "ghp_a1B2c3D4a1B2c3D4a1B2c3D4a1B2c3D4wxyz";
    let world = world();
    world.write(format!("{TOKEN}/plain.sh"), "#!/bin/sh\n");
    for command in
        [format!("~/{TOKEN}/x.sh"), format!("~/{TOKEN}/plain.sh"), format!("python3 ~/{TOKEN}.py")]
    {
        assert_eq!(ids(&doctor(&world, &command), "drift").len(), 1);
        for args in [
            "status",
            "status --json",
            "doctor",
            "doctor --json",
            "show hooks",
            "show --json",
            "fix --dry-run",
            "fix --dry-run --json",
            "fleet snapshot --json",
            "monitor --once",
            "events --json",
        ] {
            assert!(!world.bob(args).screen().contains("a1B2"), "{command}: {args}");
        }
    }
}

#[test]
fn a_code_frame_shows_the_script_but_no_other_argument() {
    let world = world();
    world.write(".claude/hooks/start.ts", "");
    doctor(&world, "no-such-runtime ~/.claude/hooks/start.ts s3cret");
    world.bob("doctor").says("no-such-runtime ~/.claude/hooks/start.ts ***");
    doctor(&world, "no-such-runtime ~/s3cret/start.ts");
    assert!(!world.bob("doctor").says("no-such-runtime ***").screen().contains("s3cret"));
}

#[test]
fn a_finding_in_front_matter_points_at_its_own_line() {
    let world = world();
    let handler = "        - type: command\n          # old command: ~/was.sh\n          command: ~/gone.sh\n";
    let skill = format!(
        "---\ndescription: \"é hooks: command:\"\nhooks:\n  PreToolUse:\n    - hooks:\n{handler}---\n"
    );
    for text in [skill.clone(), skill.replace('\n', "\r\n")] {
        world.write(".claude/skills/pdf/SKILL.md", text);
        let report = world.bob("doctor --json").json();
        let place = &report["findings"][0]["locations"][0];
        assert_eq!((place["line"].as_u64(), place["column"].as_u64()), (Some(8), Some(20)));
    }
}

#[test]
fn what_a_script_can_do_without_is_no_drift() {
    let world = world();
    world.script(".claude/hooks/b.sh", "#!/bin/sh\n");
    for body in [
        "source ~/.nvm/nvm.sh 2>/dev/null\nexit 0\n",
        "source ~/.nvm/nvm.sh\nexit 0\n",
        "V=$(bun -v 2>/dev/null); [ -n \"$V\" ] || exit 0\n",
        "bun -v >/dev/null 2>&1\nif [ $? -ne 0 ]; then exit 0; fi\n",
        "echo \"bun: $(bun -v)\"\n",
        "set -e; x=a; y=${x:-$(bun -v)}\n",
        "set -e; D=~/.cl; export D+=aude; \"$D/hooks/b.sh\"\n",
        "set -e; need() { command -v \"$1\" >/dev/null || exit 0; }; need bun; bun -v\n",
        "trap 'exit 0' ERR\n~/.claude/hooks/optional.sh\n",
        "~/.claude/hooks/optional.sh &\nexit 0\n",
    ] {
        is_sound(&world, script(&world, body));
    }
}

#[test]
fn a_variable_that_may_have_changed_names_no_file() {
    let world = world();
    ["b.sh", "2.sh"]
        .iter()
        .for_each(|name| world.script(format!(".claude/hooks/{name}"), "#!/bin/sh\n"));
    for body in [
        r#": "${M:=b}"; "$H/${M:-a}.sh""#,
        r#"f() { "$H/${M:-a}.sh"; }; M=b f"#,
        r#"x=1; ((x++)); "$H/$x.sh""#,
        r#"x=1; : $((x += 1)); "$H/$x.sh""#,
        r#"H=~/.claude; H+=/hooks; "$H/b.sh""#,
    ] {
        is_sound(&world, script(&world, &format!("H=~/.claude/hooks\n{body}\n")));
        assert!(!world.bob("doctor").screen().contains("does not exist"), "{body}");
    }
}

#[test]
fn a_guard_that_stops_early_is_drift() {
    let world = world();
    for (body, id) in [
        ("if [[ $C =~ rm -rf ]]; then true; fi\n", "hook-script-broken"),
        ("[[ -n $a -a -n $b ]]\n", "hook-script-broken"),
        ("deny() {\n  cat <<E\na\n  E\n}\n", "hook-script-broken"),
        ("set -euo pipefail\nPATH=~/bin\nC=$(echo '{}' | jq -r .a)\n", "hook-program-missing"),
    ] {
        let command = script(&world, &format!("{body}echo reached\n"));
        assert!(!world.sh(command).screen().contains("reached"), "{body}");
        assert_eq!(ids(&doctor(&world, command), "drift"), [id], "{body}");
    }
}

#[test]
fn an_expansion_of_bash_blocks_where_sh_is_dash() {
    let world = world();
    for line in [
        "(: \"${x:0:1}\") 2>/dev/null && echo bash",
        "x=abc; echo ${x:0:1}",
        "echo ${HOME//a/b}",
        "echo \"${BASH_SOURCE[0]}\"",
    ] {
        world.script(".claude/hooks/g.sh", &format!("#!/bin/sh\n{line}\necho done\n"));
        match world.sh(SCRIPT).code {
            0 => is_sound(&world, SCRIPT),
            _ => blocks(&world, SCRIPT, "hook-script-broken"),
        }
    }
}
