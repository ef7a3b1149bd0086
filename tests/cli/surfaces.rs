//! Levels, actions, the workspace, the short formats and watching.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::{Signal, WaitOptions, waitpid};
use serde_json::{Value, json};

use crate::world::NOW;
use crate::world::{BOB, GUARD, SCRIPT, World, ago, each, hooks, section, wait_until};

fn break_guard(world: &World) {
    world.write(".claude/hooks/guard.sh", SCRIPT);
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
}

#[test]
fn the_level_follows_the_verdict_in_every_scope() {
    let mut world = World::new();
    break_guard(&world);
    assert_eq!(world.bob("status --scope host --json").json()["level"], "attention");
    world.set("BOB_SOURCE", "/gone");
    for scope in ["", "--scope host"] {
        let envelope = world.bob(&format!("status --json {scope}")).exits(2).json();
        assert_eq!(
            (&envelope["level"], each(&envelope["limits"], "capability")),
            (&json!("limited"), vec!["host"])
        );
        assert_ne!(envelope["limits"][0]["still_works"], json!([]));
    }
}

#[test]
fn actions_start_with_next_and_name_each_command_once() {
    let mut world = World::new();
    assert_eq!(world.bob("actions --json").exits(0).json(), json!({"actions": [], "waiting": []}));
    world.source("");
    world.remove(".claude/hooks");
    world.link(".claude/agents/a.md", "/gone.md");
    world.config("project_roots = ['~/code']\n");
    world.project("blog");
    world.write("code/blog/.claude/settings.json", "{,}");
    world.project("shop");
    assert_eq!(
        world.bob("actions --json").json()["actions"][0],
        world.bob("status --json").json()["next"]
    );
    insta::assert_snapshot!(world.bob("actions --workspace").screen());
}

#[test]
fn the_workspace_is_worst_first_and_folds_the_healthy() {
    let mut world = World::new();
    world.config("project_roots = ['~/code', '~/not-on-this-machine']\n");
    for name in ["api", "blog", "team/shop", "too/deep/down"] {
        world.project(name);
    }
    world.write("code/team/shop/.claude/settings.json", "{,}");
    world.cd("");
    let envelope = world.bob("status --workspace --json").exits(1).json();
    assert_eq!(
        each(&section(&envelope, "workspace")["document"]["projects"], "name"),
        ["shop", "api", "blog"]
    );
    insta::assert_snapshot!(world.bob("status --workspace").screen());
    world.write(".claude.json", "{");
    world.bob("status --workspace").exits(2).says(".claude.json:1:1").says("shop NOT READY");
}

#[test]
fn line_and_brief_always_exit_0() {
    let mut world = World::new();
    world.project("shop");
    let mut screens = String::new();
    let mut look = |world: &World| {
        for format in ["line", "brief"] {
            screens += &format!(
                "{format}:\n{}\n",
                world.bob(&format!("status --format {format}")).exits(0).screen()
            );
        }
    };
    look(&world);
    world.manage("shop", json!({"rituals": [{"key": "deps", "every_days": 7}]}));
    world.write(
        "code/shop/.claude/rituals.jsonl",
        json!({"key": "deps", "at": ago("8d")}).to_string(),
    );
    let chore = json!({"slug": "audit", "staleness": {"signal": "elapsed-time", "periodDays": 7, "graceDays": 1}});
    world.write_json("code/shop/.gzkit/chores/registry.json", &json!({"chores": [chore]}));
    look(&world);
    break_guard(&world);
    look(&world);
    world.config("not toml [");
    look(&world);
    insta::assert_snapshot!(screens);
}

#[test]
fn prometheus_exits_as_the_table_does() {
    let world = World::new();
    break_guard(&world);
    world.config("[fleet]\nshare = '~/share'\n");
    world.write_json(
        "share/a.json",
        &json!({"schema": "bob-fleet-snapshot/1", "machine": "a", "generated_at": ago("1m")}),
    );
    let run = world.bob("status --format prometheus").exits(1);
    for sample in [
        r#"bob_section_verdict{scope="all",section="host"} 1"#,
        r#"bob_findings{scope="all",section="hooks",severity="drift"} 1"#,
        r#"bob_machine_age_seconds{scope="all",machine="a"} 60"#,
    ] {
        assert!(run.out.lines().any(|line| line == sample), "{sample} is not in {}", run.out);
    }
}

#[test]
fn watching_prints_only_changes_and_ends_cleanly() {
    for interrupt in [true, false] {
        let mut world = World::new();
        world.unset("BOB_NOW");
        let fields = r#""at": "%s", "text": "checked at %s", "epoch": %s"#;
        let times = "$(date -u +%Y-%m-%dT%H:%M:%SZ) 12:00:00.$$ $(date +%s).$$";
        world.program("clock", &format!("printf '{{\\n  {fields}\\n}}' {times}"));
        world.config("[[engines]]\nname = 'clock'\ncommand = ['clock']\n");
        let args = ["status", "--watch", "--json", "--interval", "10ms"];
        let mut watch = world.command(BOB).args(args).stdout(Stdio::piped()).spawn().unwrap();
        let mut frames = BufReader::new(watch.stdout.take().unwrap()).lines();
        let mut verdict = || {
            serde_json::from_str::<Value>(&frames.next().unwrap().unwrap()).unwrap()["verdict"]
                .take()
        };
        assert_eq!(verdict(), "ok");
        wait_until("a few rounds have passed", || world.calls("clock").len() > 3);
        world.link(".claude/settings.json", "/gone");
        assert_eq!(verdict(), "drift");
        if interrupt {
            world.sh(&format!("kill -INT {}", watch.id()));
        } else {
            drop(frames);
        }
        wait_until("the watch has ended", || watch.try_wait().unwrap().is_some());
        assert!(watch.wait().unwrap().success());
    }
}

#[test]
fn watching_on_a_terminal_gives_the_screen_back_on_ctrl_z_and_at_the_end() {
    use rustix::pty;
    const ENTER: &str = "\x1b[?1049h";
    const LEAVE: &str = "\x1b[?1049l";
    let keyboard = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
    let name = pty::ptsname(&keyboard, []).unwrap().into_string().unwrap();
    let terminal = File::options().write(true).open(name).unwrap();
    let world = World::new();
    let mut watch = world.command(BOB).args(["--watch"]).stdout(terminal).spawn().unwrap();
    let mut shown = BufReader::new(File::from(keyboard)).bytes();
    let mut shows = |text: &str| {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            seen.push(shown.next().unwrap().unwrap());
        }
    };
    let pid = rustix::process::Pid::from_child(&watch);
    let send = |signal| rustix::process::kill_process(pid, signal).unwrap();
    shows("Ctrl-C ends");
    send(Signal::TSTP);
    let (_, status) = waitpid(Some(pid), WaitOptions::UNTRACED).unwrap().unwrap();
    assert!(status.stopped());
    send(Signal::CONT);
    send(Signal::INT);
    [LEAVE, ENTER, "Ctrl-C ends", LEAVE].into_iter().for_each(shows);
    assert!(watch.wait().unwrap().success());
}

#[test]
fn brief_gives_causes_and_says_what_it_could_not_read() {
    let mut world = World::new();
    world.project("shop");
    world.write("code/shop/.claude/settings.json", "{,}");
    world.write("code/shop/.gzkit/chores/registry.json", "{,}");
    world.bob("status --format brief").exits(0).says("settings.json:1: ").says("chores ERROR");
    world.bob("status --format=brief --bogus").exits(0).says("bob: ERROR");
}

#[test]
fn the_workspace_clears_an_outdated_record_and_actions_report_its_errors() {
    let mut world = World::new();
    world.config("project_roots = ['~/code']\n");
    world.project("shop");
    let record = json!({"schema": "project-ready/1", "ready": false, "generated_at": NOW});
    world.write_json("code/shop/.claude/.project-ready.json", &record);
    world.cd("");
    assert_eq!(
        world.bob("status --workspace").exits(0).last_line(),
        "next: bob ready --dry-run --record ~/code/shop"
    );
    world.write(".claude.json", "{");
    world.bob("actions --workspace").exits(0).says("run: bob status --workspace");
}

#[test]
#[cfg(target_os = "linux")]
fn two_paths_that_are_not_utf8_give_two_series() {
    use std::os::unix::ffi::OsStrExt;
    let world = World::new();
    world.config("project_roots = ['~/code']\n");
    for name in [b"code/\xfe", b"code/\xff"].map(|name| std::ffi::OsStr::from_bytes(name)) {
        world.init(name, "");
        world.write(std::path::Path::new(name).join(".claude/settings.json"), "{}");
    }
    world.bob("status --workspace --format prometheus").says(r#"/\\xfe"}"#).says(r#"/\\xff"}"#);
}
