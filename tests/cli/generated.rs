//! Files under `docs/` that are made from the code. `BOB_BLESS=1 cargo test` rewrites them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::world::{BOB, GUARD, SCRIPT, World, ago, hooks, section};

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
pub fn assert_current(path: &str, generated: &str) {
    let file = in_repository(path);
    if fs::read_to_string(&file).is_ok_and(|current| current == generated) {
        return;
    }
    if std::env::var_os("BOB_BLESS").is_some() {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, generated).unwrap();
        return;
    }
    panic!("{path} is stale: run BOB_BLESS=1 cargo test");
}

/// The help of `command`, then that of each command below it.
fn reference(world: &World, command: &str) -> String {
    let help = world.bob(&format!("help {command}")).exits(0).out;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
    let listed = listed.filter(|line| line.starts_with("  ") && !line.starts_with("   "));
    let names = match command {
        "" => crate::world::commands(&help),
        _ => listed.filter_map(|line| line.split_whitespace().next()).collect(),
    };
    let below: String = names
        .into_iter()
        .filter(|name| *name != "help")
        .map(|name| reference(world, &format!("{command} {name}")))
        .collect();
    let own = if command.is_empty() {
        &help
    } else {
        &regex_lite::Regex::new(r"\nGlobal options:\n( .*\n|\n +.*\n)*")
            .unwrap()
            .replace(&help, "")
            .into_owned()
    };
    let own: Vec<_> = own.trim_end().lines().map(str::trim_end).collect();
    format!("\n## bob{command}\n\n```text\n{}\n```\n{below}", own.join("\n"))
}

#[test]
fn the_cli_reference() {
    let heading =
        "# Command reference\n\nGenerated from `bob help`. Every command takes `--color`.\n";
    assert_current("docs/cli.md", &(heading.to_owned() + &reference(&World::new(), "")));
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    let world = World::new();
    world.config("not toml [");
    for args in ["completions bash", "completions zsh", "completions fish", "man"] {
        assert!(
            world.bob(args).exits(0).out.replace(r"\-", "-").contains("in-flight-base"),
            "{args}"
        );
    }
}

/// A machine with something to say in every document.
fn busy_world() -> World {
    let mut world = World::new();
    world.source("");
    world.init("remote.git", "--bare");
    world.git("setup", "remote add origin ../remote.git");
    world.git("setup", "push -qu origin main");
    world.config("[fleet]\nshare = '~/share'\n[[fleet.machines]]\nname = 'laptop'\nssh = 'laptop'\n[[engines]]\nname = 'x'\ncommand = ['true']\n");
    world.write_json(
        "share/a.json",
        &json!({"schema": "bob-fleet-snapshot/1", "machine": "a", "generated_at": ago("9d")}),
    );
    world.write(".claude/hooks/guard.sh", "Mine.\n");
    world.remove(".claude/skills");
    world.project("shop");
    world.manage("shop", json!({"skills": ["pdf"], "rituals": [{"key": "deps", "every_days": 7}]}));
    world.write_json(
        "code/shop/dev.json",
        &json!({"environments": {"p": {"backup": {"schedule": "@daily", "bucket": "b"}}}}),
    );
    world.write_json("code/shop/.claude/.warp-drive-state.json", &json!({"phase": "coding"}));
    world.write_json(
        "code/shop/.gzkit/chores/registry.json",
        &json!({"chores": [{"slug": "deps"}]}),
    );
    world.write_json(
        "code/shop/docs/specs/issue-1/work-item-state.json",
        &json!({"currentNode": "design"}),
    );
    world.bob("monitor --once").exits(0);
    world
}

/// Each schema, with the commands that print it; `#name` picks one section's document.
const DOCUMENTS: &[(&str, &[&str])] = &[
    (
        "status",
        &[
            "status",
            "status --live",
            "status --workspace",
            "status --scope host",
            "status --scope project",
            "status --scope fleet",
        ],
    ),
    ("actions", &["actions"]),
    ("doctor", &["doctor", "doctor --project ."]),
    ("show", &["show", "show usage"]),
    ("why", &["why Bash(ls)"]),
    ("prompts", &["why"]),
    ("lint", &["lint"]),
    ("fix", &["fix --dry-run"]),
    ("undo", &["undo --dry-run"]),
    ("undo-list", &["undo --list"]),
    ("diff", &["diff"]),
    ("keep", &["keep --all --dry-run"]),
    ("deploy", &["deploy --save-only", "deploy --dry-run", "deploy"]),
    ("sync", &["sync --dry-run"]),
    ("ready", &["ready --dry-run", "ready"]),
    ("readiness", &["status --scope project #readiness"]),
    ("reconcile", &["reconcile --report"]),
    ("rituals", &["ritual due"]),
    ("ritual-run", &["ritual done deps"]),
    ("backups", &["backup status"]),
    ("chores", &["chores status"]),
    ("check", &["check issue-1"]),
    ("check-all", &["check --all"]),
    ("workspace", &["status --workspace #workspace"]),
    ("snapshot", &["fleet snapshot"]),
    ("fleet", &["fleet view"]),
    ("fleet-diff", &["fleet diff laptop --no-live"]),
    ("fleet-rules", &["fleet rules"]),
    ("fleet-rituals", &["status --scope fleet #rituals"]),
    ("publish", &["fleet pull"]),
    ("warp", &["warp status"]),
    ("events", &["events --workspace"]),
    ("ledger", &["ledger verify"]),
];

#[test]
fn the_schemas_are_current_and_real_output_satisfies_them() {
    let world = busy_world();
    assert_eq!(
        world.bob("schema").out.lines().collect::<Vec<_>>(),
        DOCUMENTS.iter().map(|(name, _)| *name).collect::<Vec<_>>()
    );
    for (name, commands) in DOCUMENTS {
        let schema = world.bob(&format!("schema {name}")).exits(0);
        assert_current(&format!("docs/schemas/{name}.json"), &schema.out);
        let validator = jsonschema::validator_for(&schema.json()).unwrap();
        assert!(!validator.is_valid(&json!({"unrelated": true})), "{name} accepts anything");
        for command in *commands {
            let (args, part) = command
                .split_once(" #")
                .map_or((*command, None), |(args, part)| (args, Some(part)));
            let printed = world.bob(&format!("{args} --json")).json();
            let document: &Value =
                part.map_or(&printed, |part| &section(&printed, part)["document"]);
            validator.validate(document).unwrap_or_else(|error| panic!("{command}: {error}"));
        }
    }
    assert_eq!(world.bob("schema bob-status/1").out, world.bob("schema status").out);
}

#[test]
fn the_manual_describes_every_finding() {
    assert_current("docs/findings.md", &World::new().bob("explain --markdown").exits(0).out);
}

#[test]
fn the_readme_shows_the_real_front_door() {
    let mut world = World::new();
    world.config("[fleet]\nshare = '~/share'\n");
    for (machine, age) in [("laptop", "2h"), ("studio", "3d"), ("farm-01", "1h")] {
        let snapshot =
            json!({"schema": "bob-fleet-snapshot/1", "machine": machine, "generated_at": ago(age)});
        world.write_json(format!("share/{machine}.json"), &snapshot);
    }
    world.project("shop");
    world.run(world.command(BOB).arg("ready").env("BOB_NOW", ago("6h"))).exits(0);
    let mut settings = hooks(&[GUARD]);
    settings["permissions"] = json!({"deny": ["Write(**/.env)"]});
    world.write_json(".claude/settings.json", &settings);
    world.write(".claude/hooks/guard.sh", SCRIPT);
    world.write("code/shop/.claude/settings.json", "{\n  \"model\": \"opus\",\n}\n");
    let screen =
        format!("\x1b[2m$\x1b[0m bob\n{}", world.bob("status --color always").exits(1).out);
    let picture = anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE).min_width_px(640);
    assert_current("docs/front-door.svg", &picture.render_svg(screen.trim_end()));
}
