//! `waiting for you`.

use serde_json::json;

use crate::world::{World, ago, each};

fn at_a_gate(work_item: &str) -> World {
    let mut world = World::new();
    world.config("project_roots = ['~/code']\n");
    world.project("shop");
    let state = json!({"version": 1, "currentNode": "design-approval"});
    world.write_json(format!("code/shop/docs/specs/{work_item}/work-item-state.json"), &state);
    world.commit("code/shop");
    world.bob("ready").exits(0);
    world
}

#[test]
fn a_gate_shows_on_every_surface_and_moves_only_the_level() {
    let world = at_a_gate("issue-7");
    insta::assert_snapshot!(world.bob("status").screen());
    for command in ["actions", "actions --json", "status --workspace", "status --format brief"] {
        world.bob(command).exits(0).says("issue-7 in shop is at design-approval");
    }
    world.bob("status --format line").says("bob: OK, 1 waiting");
    for flags in ["", "--workspace"] {
        let envelope = world.bob(&format!("status --json {flags}")).exits(0).json();
        assert_eq!([&envelope["verdict"], &envelope["level"]], ["ok", "attention"]);
        assert_eq!(each(&envelope["waiting"], "work_item"), ["issue-7"]);
        jsonschema::validate(&world.bob("schema status").json(), &envelope).unwrap();
    }
}

#[test]
fn a_gate_shows_once_from_any_folder_with_a_command_that_works_there() {
    let mut world = at_a_gate("-x $(y)");
    world.git("code/shop", "worktree add -q ../topic");
    for folder in ["", "code/shop/docs", "code/topic"] {
        world.cd(folder);
        let envelope = world.bob("status --json").json();
        let [command] = each(&envelope["waiting"], "command")[..] else { panic!("{envelope}") };
        world.sh(command).exits(1).says("design-approval");
    }
}

#[test]
fn an_undeclared_machine_waits_only_where_others_are_declared() {
    let world = World::new();
    for machine in ["laptop", "stranger"] {
        let snapshot = json!({"schema": "bob-fleet-snapshot/1", "machine": machine, "generated_at": ago("1h")});
        world.write_json(format!("share/{machine}.json"), &snapshot);
    }
    let declare = |name| {
        world.config(&format!("[fleet]\nshare = '~/share'\n[[fleet.machines]]\nname = '{name}'\n"))
    };
    declare("farm-01");
    assert_eq!(world.bob("status --json").json()["waiting"], json!([]));
    declare("laptop");
    for command in ["status", "status --workspace", "status --scope fleet", "actions"] {
        let document = world.bob(&format!("{command} --json")).exits(0).json();
        assert_eq!(each(&document["waiting"], "machine"), ["stranger"]);
    }
}
