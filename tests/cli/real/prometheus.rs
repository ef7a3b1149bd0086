//! `--format prometheus`, as judged by Prometheus's own `promtool`.

use std::collections::HashSet;
use std::fs::File;

use serde_json::json;

use crate::world::{World, ago, installed};

const ODD_NAMES: [&str; 7] =
    ["say \"hi\"", "back\\slash", "a{b}=c,d", "größe 店", "two\nlines", "two\tlines", "# HELP"];

/// A machine on which every gauge has a sample.
fn world() -> World {
    let mut world = World::new();
    world.source("");
    world.remove(".claude/hooks/guard.sh");
    world.config("project_roots = [\"~/code\"]\n[fleet]\nshare = \"~/share\"\n");
    for (machine, age) in [("laptop", "1h"), ("old.box_2", "3days"), ("fast-clock", "-1h")] {
        let snapshot =
            json!({"schema": "bob-fleet-snapshot/1", "machine": machine, "generated_at": ago(age)});
        world.write_json(format!("share/{machine}.json"), &snapshot);
    }
    for name in ODD_NAMES {
        world.project(name);
    }
    world
}

/// Has `promtool` check the output, and returns how many samples of `gauge` it holds.
#[track_caller]
fn samples(world: &World, args: &str, gauge: &str) -> usize {
    let metrics = world.bob(&format!("status {args} --format prometheus")).out;
    world.write("bob.prom", &metrics);
    let mut promtool = world.command(installed("promtool"));
    promtool.args(["check", "metrics"]).stdin(File::open(world.path("bob.prom")).unwrap());
    let check = world.run(&mut promtool);
    assert_eq!(check.code, 0, "{}{}\n{metrics}", check.out, check.err);

    // `promtool` lets a repeated series pass, but node_exporter does not.
    let lines = metrics.lines().filter(|line| !line.starts_with('#'));
    let series: Vec<_> = lines.map(|line| line.rsplit_once(' ').unwrap().0).collect();
    assert_eq!(series.iter().collect::<HashSet<_>>().len(), series.len(), "{metrics}");
    series.iter().filter(|name| name.starts_with(&format!("{gauge}{{"))).count()
}

#[test]
#[ignore = "needs promtool"]
fn the_front_door_and_the_host_scope_are_accepted() {
    let world = world();
    world.bob("ready --dry-run --record");
    assert_ne!(samples(&world, "", "bob_section_verdict"), 0);
    assert_ne!(samples(&world, "--scope host", "bob_findings"), 0);
}

#[test]
#[ignore = "needs promtool"]
fn the_fleet_scope_is_accepted() {
    assert_eq!(samples(&world(), "--scope fleet", "bob_machine_age_seconds"), 4);
}

#[test]
#[ignore = "needs promtool"]
fn odd_project_names_are_accepted() {
    let mut world = world();
    assert_eq!(samples(&world, "--workspace", "bob_project_open_steps"), ODD_NAMES.len());
    for name in ODD_NAMES {
        world.cd(format!("code/{name}"));
        assert_eq!(samples(&world, "--scope project", "bob_project_open_steps"), 1);
    }
}
