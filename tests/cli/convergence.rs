//! Whatever has happened to a home and its source, pasting `next:` ends safely.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::world::World;

/// Settings keys are written `settings.json#key`.
const PLACES: [&str; 6] = [
    "hooks/guard.sh",
    "hooks/other.sh",
    "commands/go.md",
    "skills/deep/er/x.md",
    "settings.json#a",
    "settings.json#b",
];

#[derive(Clone, Copy, Debug)]
enum Event {
    Commit,
    DeleteInSource,
    LiveEdit,
    LoseMode,
    DeleteInHome,
    Deploy,
}

const EVENTS: [Event; 7] = [
    Event::Commit,
    Event::Commit,
    Event::DeleteInSource,
    Event::LiveEdit,
    Event::LoseMode,
    Event::DeleteInHome,
    Event::Deploy,
];

fn settings(world: &World, side: &str) -> Value {
    serde_json::from_str(&world.read(format!("{side}/settings.json"))).unwrap()
}

fn get(world: &World, side: &str, place: &str) -> Option<String> {
    match place.split_once('#') {
        Some((_, key)) => settings(world, side)[key].as_str().map(String::from),
        None => std::fs::read_to_string(world.path(side).join(place)).ok(),
    }
}

fn put(world: &World, side: &str, place: &str, content: Option<&str>) {
    let path = world.path(side).join(place);
    match (place.split_once('#'), content) {
        (Some((file, key)), _) => {
            let mut settings = settings(world, side);
            settings[key] = json!(content);
            settings.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            world.write_json(format!("{side}/{file}"), &settings);
        }
        (None, Some(content)) if place.ends_with(".sh") => world.script(path, content),
        (None, Some(content)) => world.write(path, content),
        (None, None) => drop(std::fs::remove_file(path)),
    }
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn next_ends_green_or_at_a_decision_and_loses_no_edit(
        history in prop::collection::vec((prop::sample::select(&EVENTS[..]), prop::sample::select(&PLACES[..])), 1..12)
    ) {
        let mut world = World::new();
        world.source("");
        let mut edits = BTreeMap::new();
        for (number, (event, place)) in history.into_iter().enumerate() {
            let content = format!("#!/bin/sh\n# {event:?} {number}\n");
            match event {
                Event::Commit => put(&world, "setup", place, Some(&content)),
                Event::DeleteInSource => put(&world, "setup", place, None),
                Event::LiveEdit => put(&world, ".claude", place, Some(edits.entry(place).insert_entry(content).get())),
                Event::LoseMode => drop(world.sh(&format!("chmod -x .claude/{place}"))),
                Event::DeleteInHome => {
                    edits.remove(place);
                    put(&world, ".claude", place, None);
                }
                Event::Deploy => drop(world.bob("deploy")),
            }
            world.commit("setup");
        }
        let end = world.follow_next();
        prop_assert_eq!(&end["mutates"], &json!(false), "{}", end);
        for (place, edit) in &edits {
            prop_assert_eq!(get(&world, ".claude", place), Some(edit.clone()));
        }
        if end["finding"] == "all-green" {
            for place in PLACES.into_iter().filter(|place| !edits.contains_key(place)) {
                prop_assert_eq!(get(&world, ".claude", place), get(&world, "setup", place), "{}", place);
            }
        } else {
            // Only an edit, or a guard that the source has deleted, can need a person.
            prop_assert!(!edits.is_empty() || get(&world, "setup", PLACES[0]).is_none(), "{}", end);
        }
    }
}

/// A file of the project, a faulty text for it, and whether `bob` can mend that.
const PROJECT_FAULTS: [(&str, &str, bool); 8] = [
    (".claude/settings.json", r#"{"permissions": {"deny": ["Write(.env)"],}}"#, true),
    (
        ".claude/settings.json",
        r#"{"hooks": {"stop": [{"hooks": [{"type": "command", "command": "./tools/a.sh"}]}]}}"#,
        true,
    ),
    (".claude/settings.json", r#"{"model": "opus" "a": 1}"#, false),
    (".claude/settings.local.json", r#"{"cleanupPeriodDays": "30"}"#, true),
    (".claude/agents/a.md", "\n---\nname: a\ndescription: b\n---\n", true),
    (".claude/agents/b.md", "---\nname: b\n---\n", false),
    (".claude/skills/pdf/skill.md", "---\nname: pdf\ndescription: b\n---\n", true),
    (".mcp.json", r#"{"mcpServers": {},}"#, true),
];

proptest! {
    #![proptest_config(Config { cases: 30, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn next_mends_a_project_or_ends_at_what_needs_a_person(
        history in prop::collection::vec((prop::sample::select(&PROJECT_FAULTS[..]), 0..6), 1..6)
    ) {
        let mut world = World::new();
        world.source("");
        world.project("shop");
        world.write("code/shop/tools/a.sh", "#!/bin/sh\n");
        let mut faults = BTreeMap::new();
        for ((file, text, is_fixable), then) in history {
            // A skill that is mended has another name.
            world.sh("rm -rf .claude/skills/pdf/SKILL.md");
            world.write(world.cwd.join(file), text);
            faults.insert(file, is_fixable);
            match then {
                0 => drop(world.bob("ready --dry-run --record")),
                1 => drop(world.bob("ready")),
                2 => world.chmod(".claude/hooks/guard.sh", 0o644),
                3 => {
                    world.remove(world.cwd.join(file));
                    faults.remove(file);
                }
                _ => {}
            }
            let envelope = world.bob("status --json").json();
            let is_sound = world.bob("doctor --project").code == 0;
            prop_assert_eq!(&envelope["ok"], &json!(is_sound), "{}", envelope);
        }

        let end = world.follow_next();
        if faults.values().all(|is_fixable| *is_fixable) {
            prop_assert_eq!(&end["finding"], "all-green", "{}", end);
        } else {
            prop_assert_eq!(&end["command"], "bob ready");
            let screen = world.bob("ready").exits(1).says("Fix: vi +").out;
            prop_assert!(!screen.contains("pending"), "{}", screen);
        }
    }
}
