//! The ledger's format, and what damage to it does.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{LEDGER, Running, appended, break_guard, events, machine, round};
use crate::world::{NOW, World, each};

/// As released. It is only ever appended to.
const SAMPLE: &str = include_str!("../../samples/events.jsonl");

/// The same ledger, carried on with the types that came later.
const LATER: &str = include_str!("../../samples/events-continued.jsonl");

/// A ledger of these payloads, built as the manual describes.
fn chained(payloads: &[Value]) -> String {
    let mut hash = "0".repeat(64);
    let line = |(seq, payload): (u64, &Value)| {
        let mut entry = json!({"v": 1, "seq": seq, "at": NOW});
        entry.as_object_mut().unwrap().extend(payload.as_object().unwrap().clone());
        let mut content = entry.to_string();
        content.pop();
        let digest = Sha256::digest(format!("{hash}{content}"));
        hash = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{content},\"hash\":\"{hash}\"}}\n")
    };
    (1..).zip(payloads).map(line).collect()
}

#[test]
fn the_stored_sample_verifies_and_lists_whole() {
    let world = World::new();
    let sample = [SAMPLE, LATER].concat();
    world.write(LEDGER, &sample);
    let stored: Value =
        sample.lines().rev().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    let verified = world.bob("ledger verify --json").exits(0).json();
    assert_eq!(verified["last_good_hash"], stored[0]["hash"]);
    assert_eq!(events(&world, "--workspace --limit 1000"), stored);
    insta::assert_snapshot!(world.bob("events --workspace --limit 1000").screen());

    let schema = world.bob("schema events").json();
    jsonschema::validate(&schema, &json!({"events": stored})).unwrap();
    jsonschema::validate(&world.bob("schema ledger").json(), &verified).unwrap();
    let types = schema["$defs"]["Entry"]["oneOf"].as_array().unwrap().iter();
    let types: BTreeSet<_> =
        types.map(|kind| kind["properties"]["type"]["const"].as_str().unwrap()).collect();
    assert_eq!(types, each(&stored, "type").into_iter().collect());
    round(&world, "0s");
}

#[test]
fn no_ledger_is_sound_and_reading_makes_none() {
    let world = World::new();
    let before = world.fingerprint();
    world.bob("ledger verify").exits(0).says("nothing is recorded yet");
    assert_eq!(events(&world, ""), json!([]));
    assert_eq!(world.fingerprint(), before);
}

#[test]
fn later_types_and_fields_are_kept_and_passed_over() {
    let world = World::new();
    let later = [
        json!({"type": "eclipse", "moon": 1}),
        json!({"type": "notified", "about": "eclipse"}),
        json!({"type": "risk-ended", "why": 2}),
    ];
    world.write(LEDGER, chained(&later));
    assert_eq!(events(&world, "")[2]["moon"], 1);
    assert_eq!(appended(&world), ["graded"; 3]);
}

#[test]
fn every_command_fails_closed() {
    let sound = json!({"type": "risk-began"});
    let then = |payload| chained(&[sound.clone(), payload]);
    let whole = then(sound.clone());
    for (damaged, last_good, cause) in [
        (whole.replace("began", "ended"), 0, "does not match"),
        (whole.split_once('\n').unwrap().1.to_owned(), 0, "sequence 2 where 1 belongs"),
        (whole.trim_end().to_owned(), 1, "cut short"),
        (whole.clone() + "\n", 2, "not an event"),
        (whole.clone() + &"x".repeat(100_000), 2, "64 KiB"),
        (then(json!({"type": "graded", "section": "host", "verdict": "fine"})), 1, "not an event"),
        (then(json!({"type": "run-started"})), 1, "`project`"),
        (then(json!({"v": 2})), 1, "upgrade bob"),
    ] {
        let world = World::new();
        world.write(LEDGER, &damaged);
        let last_good = format!("the last good sequence is {last_good}");
        world.bob("ledger verify").exits(1).says(cause).says(&last_good);
        assert_eq!(world.bob("events --json").exits(2).says(cause).out, "");
        world.bob("monitor --once").exits(2).says(cause);
        assert_eq!(world.read(LEDGER), damaged);
    }
}

#[test]
fn setting_a_ledger_aside_as_told_loses_none() {
    let mut world = World::new();
    world.set("BOB_STATE_DIR", world.path("my state"));
    for number in 1..=2 {
        world.write("my state/events.jsonl", format!("damage {number}\n"));
        world.sh(world.bob("monitor --once").exits(2).err.lines().last().unwrap()).exits(0);
        round(&world, "0s");
    }
    assert_eq!(world.read("my state/events.1.damaged"), "damage 1\n");
    assert_eq!(world.read("my state/events.2.damaged"), "damage 2\n");
}

#[test]
fn a_write_that_does_not_fit_is_taken_back() {
    let world = machine();
    round(&world, "1h");
    let before = world.read(LEDGER);
    break_guard(&world);
    super::lock_out(&world, "code/shop/.claude");
    world.sh("ulimit -f 1; head -c 4096 /dev/zero > ~/block");
    let block = world.read("block").len();
    // More than a block is to be written, whatever its size on this system.
    (0..8).for_each(|number| world.write(format!(".claude/commands/c{number}.md"), "Go."));
    // The first limit lets no byte through, and the second some.
    for blocks in [before.len() / block, before.len() / block + 1] {
        world.sh(&format!("ulimit -f {blocks}; bob monitor --once")).exits(2).says("cannot record");
        assert_eq!(world.read(LEDGER), before);
    }
    assert_eq!(appended(&world)[9..], ["finding-raised", "finding-raised", "graded", "graded"]);
}

#[test]
fn a_running_monitor_stops_when_its_ledger_is_disturbed() {
    type Disturbance = fn(&World);
    let disturbances: [(Disturbance, &str); 3] = [
        (|world| world.write(LEDGER, ""), "truncated"),
        (
            |world| {
                world.write("copy", world.read(LEDGER));
                fs::rename(world.path("copy"), world.path(LEDGER)).unwrap();
            },
            "replaced",
        ),
        (
            |world| {
                let file = fs::File::options().write(true).open(world.path(LEDGER)).unwrap();
                std::os::unix::fs::FileExt::write_all_at(&file, b"[", 0).unwrap();
            },
            "set it aside",
        ),
    ];
    for (disturb, complaint) in disturbances {
        let world = machine();
        let mut monitor = Running::past_its_first_round(&world);
        disturb(&world);
        assert_eq!(monitor.exit_code(), Some(2));
        assert!(world.read("errors").contains(complaint), "{}", world.read("errors"));
    }
}

#[test]
fn a_ledger_that_cannot_be_reached_is_not_an_empty_one() {
    for link in [LEDGER, ".local/state"] {
        let world = World::new();
        world.link(link, "/unmounted/disk");
        world.bob("ledger verify").exits(2).says("leads nowhere");
    }
}
