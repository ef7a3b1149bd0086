//! The sessions that run now. This test's own process stands for one.

use serde_json::{Value, json};

use super::rows::{SHOP, date, guarded};
use crate::world::{World, ago};

fn open(world: &World, fields: Value) {
    let mut file = json!({"pid": std::process::id(), "cwd": world.abs(SHOP), "status": "waiting"});
    file.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    world.write_json(".claude/sessions/1.json", &file);
}

fn is_listed(world: &World) -> bool {
    world.bob("status --json").exits(0).json()["running"].get("sessions").is_some()
}

#[test]
fn a_session_at_a_prompt_waits_for_you_but_not_in_the_brief() {
    let world = guarded();
    open(&world, json!({}));
    let screen = world.bob("status").exits(0).says("a session in shop stands at a prompt");
    screen.says("running here: Claude Code ~/code/shop waiting");
    assert_eq!(world.bob("status --format brief").out, "");
    open(&world, json!({"waitingFor": "dialog open"}));
    assert_eq!(world.bob("status --json").json()["waiting"], json!([]));
    world.config("[records]\nread = false\n");
    assert!(!is_listed(&world));
}

#[test]
fn a_process_that_started_after_the_file_was_written_is_another() {
    let mut world = guarded();
    world.unset("BOB_NOW");
    open(&world, json!({}));
    assert!(is_listed(&world));
    date(&world.path(".claude/sessions/1.json"), &ago("1h"));
    assert!(!is_listed(&world));
}

#[cfg(target_os = "linux")]
#[test]
fn on_linux_the_start_time_and_the_namespace_must_be_the_recorded_ones() {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let start = stat.rsplit_once(')').unwrap().1.split_whitespace().nth(19).unwrap();
    let machine = std::fs::read_to_string("/etc/machine-id").unwrap_or_default();
    let here = format!(
        "linux:{}:{}",
        machine.trim(),
        std::fs::read_link("/proc/self/ns/pid").unwrap().display()
    );
    let world = guarded();
    for (start, domain, expected) in
        [(start, &*here, true), ("1", &here, false), (start, "linux:a:pid:[1]", false)]
    {
        open(&world, json!({"procStart": start, "pidDomain": domain}));
        assert_eq!(is_listed(&world), expected, "{start} {domain}");
    }
}

#[test]
fn for_the_monitor_a_session_is_work_at_risk() {
    let mut world = guarded();
    world.program("notify-send", "");
    world.write_json(".claude/settings.json", &crate::world::hooks(&["python3 ~/missing.py"]));
    let rounds = |world: &mut World, times: [&str; 2]| {
        for age in times {
            world.set("BOB_NOW", ago(age));
            world.bob("monitor --once");
        }
        world.calls("notify-send")
    };
    assert_eq!(rounds(&mut world, ["20m", "15m"]), [""; 0]);
    open(&world, json!({"status": "busy"}));
    let calls = rounds(&mut world, ["10m", "5m"]);
    assert!(
        matches!(&calls[..], [call] if call.contains("While a session is going in shop")),
        "{calls:?}"
    );
}
