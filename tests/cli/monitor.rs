//! `bob monitor`: what it records, and how it runs.

mod changes;
mod ledger;
mod notifications;

use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::world::{BOB, GUARD, Run, SCRIPT, World, ago, each, hooks};

const LEDGER: &str = ".local/state/bob/events.jsonl";
const CONFIG: &str = "project_roots = ['~/code']\n[fleet]\nshare = '~/share'\n";
const WORK_ITEM: &str = "code/shop/docs/specs/issue-1/work-item-state.json";
const WARP: &str = "code/shop/.claude/.warp-drive-state.json";

/// A healthy machine with the project `shop`, an empty share and a `notify-send` that works.
fn machine() -> World {
    let mut world = World::new();
    world.config(CONFIG);
    world.write("share/.keep", "");
    world.program("notify-send", "");
    world.project("shop");
    world
}

fn round(world: &World, span_ago: &str) -> Run {
    world.run(world.command(BOB).args(["monitor", "--once"]).env("BOB_NOW", ago(span_ago))).exits(0)
}

/// Does a round, and returns the types that it appended.
fn appended(world: &World) -> Vec<String> {
    let before = std::fs::read_to_string(world.path(LEDGER)).unwrap_or_default();
    round(world, "0s");
    let kind = |line| serde_json::from_str::<Value>(line).unwrap()["type"].as_str().unwrap().into();
    world.read(LEDGER).strip_prefix(&before).unwrap().lines().map(kind).collect()
}

fn events(world: &World, flags: &str) -> Value {
    world.bob(&format!("events --json {flags}")).exits(0).json()["events"].take()
}

/// Drift that blocks nothing.
fn break_guard(world: &World) {
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    world.write(".claude/hooks/guard.sh", SCRIPT);
}

/// A hook whose shell exits 2, which Claude Code reads as "deny".
fn lock_out(world: &World, folder: &str) {
    world.write_json(format!("{folder}/settings.json"), &hooks(&["echo 'unclosed"]));
}

fn work_item_at(world: &World, file: &str, node: &str) {
    world.write_json(file, &json!({"version": 1, "currentNode": node}));
}

fn publish_as(world: &World, machine: &str) {
    let snapshot =
        json!({"schema": "bob-fleet-snapshot/1", "machine": machine, "generated_at": ago("5h")});
    world.write_json(format!("share/{machine}.json"), &snapshot);
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// A monitor that keeps running. Dropping it sends SIGKILL.
struct Running(Child);

impl Running {
    fn start(world: &World) -> Self {
        let errors = std::fs::File::create(world.path("errors")).unwrap();
        let mut command = world.command(BOB);
        command.args(["monitor", "--interval", "20ms"]).stdout(Stdio::null()).stderr(errors);
        Self(command.spawn().unwrap())
    }

    fn past_its_first_round(world: &World) -> Self {
        let running = Self::start(world);
        eventually(|| world.path("share/farm-01.json").exists());
        running
    }

    fn exit_code(&mut self) -> Option<i32> {
        eventually(|| self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn only_changes_are_recorded() {
    let world = machine();
    publish_as(&world, "laptop");
    round(&world, "4h");
    assert_eq!(appended(&world), [""; 0]);
    break_guard(&world);
    assert_eq!(appended(&world), ["item-added", "finding-raised", "graded"]);
    assert_eq!(appended(&world), [""; 0]);
    world.chmod(".claude/hooks/guard.sh", 0o755);
    assert_eq!(appended(&world), ["finding-cleared", "graded"]);
    world.remove("code/shop/.claude");
    world.remove("share/laptop.json");
    assert_eq!(appended(&world), ["section-gone", "machine-gone"]);
}

#[test]
fn a_program_missing_from_a_service_path_is_no_fault() {
    let world = machine();
    round(&world, "1h");
    for folder in [".claude", "code/shop/.claude"] {
        world.write_json(format!("{folder}/settings.json"), &hooks(&["only-in-my-shell"]));
    }
    assert_eq!(appended(&world), ["item-added"]);
}

#[test]
fn what_cannot_be_read_is_neither_gone_nor_mended() {
    let mut world = machine();
    break_guard(&world);
    lock_out(&world, "code/shop/.claude");
    publish_as(&world, "laptop");
    work_item_at(&world, WORK_ITEM, "requirements-approval");
    world.write_json(WARP, &json!({"phase": "coding"}));
    round(&world, "1h");

    world.set("BOB_SOURCE", "/no/such");
    world.config(&CONFIG.replace("~/share", "~/unmounted"));
    for file in [WORK_ITEM, WARP, "code/shop/.claude/settings.json"] {
        world.write(file, "{");
    }
    assert_eq!(appended(&world), ["finding-raised", "graded", "graded"]);

    std::fs::rename(world.path("code"), world.path("elsewhere")).unwrap();
    world.cd("");
    assert_eq!(appended(&world), [""; 0]);

    // The project is no longer found, but then the search itself has failed.
    world.config("[fleet]\nshare = '~/unmounted'\n");
    world.write(".claude.json", "{");
    assert_eq!(appended(&world), ["graded"]);
}

#[test]
fn only_graded_offline_engines_are_run() {
    let world = machine();
    let engine = |name: &str, more: &str| {
        world.program(name, "echo \"failed at $BOB_NOW\" >&2; exit 3");
        format!("[[engines]]\nname = '{name}'\nscope = 'host'\ncommand = ['{name}']\n{more}\n")
    };
    let engines = [
        engine("near", "graded = true"),
        engine("far", "graded = true\nlive = true"),
        engine("aside", ""),
    ];
    world.config(&(CONFIG.to_owned() + &engines.concat()));
    round(&world, "1h");
    assert_eq!(appended(&world), [""; 0]);
    assert_eq!(["near", "far", "aside"].map(|name| world.calls(name).len()), [2, 0, 0]);
    world.bob("events").says("near ERROR");
}

#[test]
fn once_always_publishes_and_a_failure_to_is_only_a_warning() {
    let world = machine();
    for span in ["2m", "1m"] {
        assert_eq!(round(&world, span).screen(), "[exit 0]");
        assert!(world.read("share/farm-01.json").contains(&ago(span)));
    }
    world.remove("share");
    round(&world, "0s").says("cannot publish");
}

#[test]
fn a_second_monitor_is_refused_until_the_first_is_killed() {
    let world = machine();
    let first = Running::past_its_first_round(&world);
    world.remove("share/farm-01.json");
    world.bob("monitor --once").exits(2).says("already running");
    break_guard(&world);
    eventually(|| world.read(LEDGER).contains("finding-raised"));
    world.bob("ledger verify").exits(0);
    assert!(!world.path("share/farm-01.json").exists(), "it publishes every round");
    drop(first);
    assert_eq!(appended(&world), [""; 0]);
}

#[test]
fn an_interrupted_round_records_nothing() {
    let world = machine();
    world.program("slow", "sleep 60");
    world.config("timeout = '60s'\n[[engines]]\nname = 'slow'\nscope = 'host'\ncommand = ['slow']\ngraded = true");
    let mut monitor = Running::start(&world);
    eventually(|| !world.calls("slow").is_empty());
    kill_process(Pid::from_child(&monitor.0), Signal::TERM).unwrap();
    assert_eq!((monitor.exit_code(), world.read(LEDGER)), (Some(0), String::new()));
}

#[test]
fn events_are_the_hosts_and_this_projects_newest_first() {
    let mut world = machine();
    world.project("blog");
    round(&world, "2h");
    break_guard(&world);
    round(&world, "1h");
    lock_out(&world, "code/shop/.claude");
    round(&world, "0s");
    let before = world.fingerprint();
    assert_eq!(each(&events(&world, "--limit 4"), "at")[2..], [ago("1h"), ago("2h")]);
    assert!(!events(&world, "").to_string().contains("code/shop"));
    assert_eq!(events(&world, "--workspace --limit 1")[0]["project"], world.abs("code/shop"));
    assert_eq!(events(&world, "--limit 0"), json!([]));
    world.cd("code/shop/.claude");
    assert_eq!(events(&world, "")[0]["at"], ago("0s"));
    assert_eq!(world.fingerprint(), before);
}
