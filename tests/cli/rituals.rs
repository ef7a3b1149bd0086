//! `bob ritual due` and `done`.

use serde_json::json;

use crate::world::{World, ago, each};

const HISTORY: &str = "code/shop/.claude/rituals.jsonl";

fn with_rituals(keys: &[&str]) -> World {
    let mut world = World::new();
    world.project("shop");
    let rituals: Vec<_> =
        keys.iter().map(|key| json!({"key": key, "every_days": 7.0, "grace_days": 2})).collect();
    world.manage("shop", json!({"rituals": rituals}));
    world
}

fn run(key: &str, span: &str) -> String {
    json!({"key": key, "at": ago(span)}).to_string()
}

#[test]
fn each_boundary_belongs_to_the_quieter_side() {
    let world = with_rituals(&["edge", "past", "grace", "late", "never"]);
    let states = |code| {
        each(&world.bob("ritual due --json").exits(code).json()["rituals"], "state").join(" ")
    };
    assert_eq!(states(0), "unknown unknown unknown unknown unknown");
    let runs = [
        run("edge", "7d"),
        run("edge", "30d"),
        run("past", "7d 1s"),
        run("grace", "9d"),
        run("late", "9d 1s"),
    ];
    world.write(HISTORY, format!("\u{feff}{}", runs.join("\r\n")));
    assert_eq!(states(1), "upcoming due due overdue overdue");
    assert_eq!(world.bob("status --scope project --json").exits(0).json()["rituals_overdue"], 2);
    insta::assert_snapshot!(world.bob("ritual due").screen());
}

#[test]
fn done_appends_one_line_once() {
    let world = with_rituals(&["deps"]);
    world.write(HISTORY, run("deps", "30d"));
    for _ in 0..2 {
        world.bob("ritual done deps").exits(0);
    }
    assert_eq!(world.read(HISTORY), format!("{}\n{}\n", run("deps", "30d"), run("deps", "0s")));
    world.bob("ritual done dpes").exits(2).says("Its manifest declares: deps");
}

#[test]
fn a_broken_line_is_named_and_spoils_only_its_ritual() {
    let world = with_rituals(&["good", "bad", "torn"]);
    world.write(
        HISTORY,
        format!(
            "{}\n<<<<<<<\n{{\"key\": \"bad\", \"at\": \"01/02/2026\"}}\n{{\"key\": \"torn\", \"at",
            run("good", "8d")
        ),
    );
    let report = world.bob("ritual due --json").json();
    assert_eq!(each(&report["rituals"], "state"), ["due", "unknown", "unknown"]);
    world
        .bob("ritual due")
        .says("rituals.jsonl:2:1: this is not JSON")
        .says("rituals.jsonl:3: at: expected a time");
}

#[test]
fn a_run_in_the_future_does_not_silence_a_ritual() {
    let world = with_rituals(&["deps"]);
    world.write(HISTORY, format!("{}\n{}\n", run("deps", "30d"), run("deps", "-400d")));
    world.bob("ritual due").says("deps unknown").says("rituals.jsonl:2: at: is in the future");
}
