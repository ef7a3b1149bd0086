//! Every surface tells the same, present truth.

use serde_json::json;

use crate::world::{GUARD, World, each, hooks, ids, section};

const SETTINGS: &str = "code/shop/.claude/settings.json";

fn recorded_shop() -> World {
    let mut world = World::new();
    world.program("python3", "exit 0");
    world.project("shop");
    world.bob("ready").exits(0);
    world
}

#[test]
fn a_new_fault_shows_everywhere_whatever_is_recorded() {
    let world = recorded_shop();
    world.write(SETTINGS, "{\"model\": \"opus\",}");
    insta::assert_snapshot!(world.bob("status").exits(1).screen());
    let envelope = world.bob("status --json").json();
    assert_eq!((&envelope["verdict"], &envelope["level"]), (&json!("drift"), &json!("attention")));
    assert_eq!(section(&envelope, "project")["current"]["ready"], false);
    assert_eq!(world.bob("status --format line").out, "bob: project shop NOT READY (1)\n");
    world.bob("status --format brief").says("trailing comma");
    world.bob("status --format prometheus").says("/code/shop\"} 1");
    world.bob("actions").says("run: bob ready");
}

#[test]
fn a_mended_fault_is_not_repeated() {
    let world = recorded_shop();
    world.write(SETTINGS, "{,}");
    world.bob("ready --dry-run --record").exits(1);
    world.write(SETTINGS, "{}");
    world.bob("status").exits(0);
    assert_eq!(world.bob("status --format line").out, "bob: OK\n");
    assert_eq!(world.bob("status --format brief").out, "");
}

#[test]
fn a_fault_of_the_host_is_told_once() {
    let world = recorded_shop();
    world.write_json(".claude/settings.json", &hooks(&["python3 ~/gone.py"]));
    for args in ["status", "actions", "actions --workspace", "status --format brief"] {
        assert_eq!(world.bob(args).out.matches("gone.py").count(), 1, "{args}");
    }
    let envelope = world.bob("status --json").json();
    assert_eq!(each(&envelope["limits"], "capability"), ["host"]);
    assert_eq!(world.bob("status --format line").out, "bob: host BLOCKED\n");
}

#[test]
fn a_users_hook_that_fails_only_here_is_seen_by_every_command() {
    let world = recorded_shop();
    world.write_json(".claude/settings.json", &hooks(&["python3 \"$CLAUDE_PROJECT_DIR\"/gone.py"]));
    world.bob("doctor").exits(0).says("bob doctor --project");
    for args in [
        "doctor --project",
        "doctor .",
        "ready --dry-run",
        "status --live",
        "status --scope project",
    ] {
        world.bob(args).exits(1).says("gone.py does not exist; every Bash call will be blocked");
    }
}

#[test]
fn what_counts_as_a_project() {
    let mut world = World::new();
    world.init("api", "");
    world.write("api/.mcp.json", "{,}");
    world.cd("api");
    world.bob("status").says("project api").says(".mcp.json:1");

    world.write("notes/.claude/settings.json", "{}");
    world.cd("notes");
    world.bob("status").exits(0).says("not in a project");
    world.write_json(".claude.json", &json!({"projects": {world.abs("notes"): {}}}));
    world.bob("status").exits(0).says("project notes READY");
    world.converges();
}

#[test]
fn below_the_root_the_roots_files_are_still_checked() {
    let mut world = recorded_shop();
    world.write_json(SETTINGS, &hooks(&[GUARD]));
    world.write("code/shop/src/main.c", "");
    world.cd("code/shop/src");
    let document = world.bob("doctor --project --json").exits(1).json();
    assert_eq!(
        (ids(&document, "drift"), ids(&document, "note")),
        (vec!["hook-missing"], vec!["below-root"])
    );
}

#[test]
fn a_finding_keeps_every_location_and_an_ignore_its_reason() {
    let world = World::new();
    world.write_json(".claude/settings.json", &hooks(&["~/gone.sh a", "~/gone.sh b"]));
    world.config(
        "[[ignore]]\nid = 'hook-missing'\ncontains = '~/gone.sh'\nreason = 'laptop only'\n",
    );
    let finding = world.bob("doctor --json").exits(0).json()["findings"][0].take();
    assert_eq!(finding["ignored"], json!({"reason": "laptop only"}));
    assert_eq!(
        (&finding["locations"][0]["line"], &finding["locations"][1]["line"]),
        (&json!(9), &json!(13))
    );
}

#[test]
fn an_ordinary_projects_screen_is_quiet() {
    insta::assert_snapshot!(recorded_shop().bob("status --scope project").screen());
}

#[test]
fn findings_are_explained() {
    let world = World::new();
    insta::assert_snapshot!(world.bob("explain hook-not-executable").screen());
    world.bob("explain").exits(0).says("permission-never-matches");
    world.bob("explain hook-mising").exits(2).says("The nearest is hook-missing");
}
