//! Each writer leaves out the part of its plan that would break a hook, and makes the rest.

use serde_json::json;

use super::{commit_settings, deployed, rules};
use crate::world::{GUARD, SCRIPT, SKILL, World, each, hooks, ids};

const SETTINGS: &str = ".claude/settings.json";
const NEW: &str = "~/.claude/hooks/new.sh";
const BROKEN: &str = "#!/bin/sh\nif true; then\n";
const SOURCING: &str = "#!/bin/sh\n. \"$HOME/.claude/hooks/lib.sh\" || exit 2\n";
const TOKEN: &str = "ghp_Q7xZ2mKv9RtB4wLp8Hq2XcVb3Kd8NsW1yT6f";

fn commit_with_hooks(world: &World, commands: &[&str]) {
    let mut settings = hooks(commands);
    settings["permissions"] = json!({"deny": ["Read(.env)"]});
    world.write_json("setup/settings.json", &settings);
    world.commit("setup");
}

#[test]
fn deploy_holds_a_new_hook_that_cannot_work_and_brings_the_rest() {
    for (script, cause) in
        [(None, "does not exist"), (Some(BROKEN), "syntax error"), (Some(SOURCING), "lib.sh")]
    {
        for has_settings in [true, false] {
            let world = deployed(json!({}));
            script.iter().for_each(|text| world.script("setup/hooks/new.sh", text));
            commit_with_hooks(&world, &[GUARD, NEW]);
            if !has_settings {
                world.remove(SETTINGS);
            }
            world.bob("deploy").exits(1).says(cause);
            let settings = world.read(SETTINGS);
            assert!(
                settings.contains("Read(.env)")
                    && settings.contains(GUARD)
                    && !settings.contains(NEW)
            );
            assert!(world.follow_next()["command"].as_str().unwrap().starts_with("bob diff"));
            // It was never here, so it does not count as removed.
            world.bob("keep --all");
            world.script("setup/hooks/new.sh", SCRIPT);
            world.bob("deploy").exits(0);
            assert!(world.read(SETTINGS).contains(NEW));
        }
    }
}

#[test]
fn deploy_keeps_the_guard_whose_replacement_is_held() {
    let world = deployed(json!({}));
    world.remove("setup/hooks/guard.sh");
    world.script("setup/hooks/new.sh", BROKEN);
    commit_with_hooks(&world, &[NEW]);
    world.bob("deploy").exits(1);
    assert!(world.read(SETTINGS).contains(GUARD));
    assert_eq!(world.read(".claude/hooks/guard.sh"), SCRIPT);
}

#[test]
fn deploy_does_not_break_a_script_even_when_told_to_overwrite() {
    let world = deployed(json!({}));
    world.script("setup/hooks/guard.sh", BROKEN);
    world.write("setup/commands/go.md", "Go.\n");
    world.commit("setup");
    world.bob("deploy --overwrite hooks/guard.sh").exits(1).says("every Bash call will be blocked");
    assert_eq!(world.read(".claude/hooks/guard.sh"), SCRIPT);
    assert_eq!(world.read(".claude/commands/go.md"), "Go.\n");
}

#[test]
fn a_guard_that_goes_is_named() {
    let world = deployed(rules(&[], &["Read(.env)"]));
    world.write_json(SETTINGS, &rules(&[], &[]));
    let kept = world.bob("keep --all --json").exits(0).json();
    assert_eq!(kept["lifted_rules"], json!(["Read(.env)", "the PreToolUse hook guard.sh on Bash"]));
}

#[test]
fn keep_leaves_a_hook_here_that_would_lock_out_a_new_machine() {
    type SetUp = fn(&World) -> String;
    let cases: [(SetUp, &str); 3] = [
        (
            |world| {
                world.script(".claude/hooks/new.sh", SOURCING);
                world.write("code/lib.sh", "true\n");
                world.link(".claude/hooks/lib.sh", world.path("code/lib.sh"));
                NEW.into()
            },
            "lib.sh does not exist",
        ),
        (
            |world| {
                world.write(".claude/hooks/new.py", "pass\n");
                format!("python3 {}", world.abs(".claude/hooks/new.py"))
            },
            "write ~ in its place",
        ),
        (
            |world| {
                world.write("code/new.py", "pass\n");
                "python3 ~/code/new.py".into()
            },
            "~/code/new.py does not exist",
        ),
    ];
    for (set_up, cause) in cases {
        let world = deployed(json!({}));
        world.program("python3", "");
        let mut settings = hooks(&[GUARD, &set_up(&world)]);
        settings["permissions"] = json!({"deny": ["Read(.env)"]});
        world.write_json(SETTINGS, &settings);
        world.bob("keep --all").exits(1).says(cause);
        let kept = world.read("setup/settings.json");
        assert!(kept.contains("Read(.env)") && !kept.contains("new."), "{kept}");
    }
}

#[test]
fn keep_does_not_delete_or_break_a_script_that_the_source_runs() {
    let world = deployed(json!({}));
    world.script(".claude/hooks/guard.sh", BROKEN);
    world.bob("keep --all").exits(1).says("syntax error");
    world.remove(".claude/hooks/guard.sh");
    world.bob("keep hooks/guard.sh").exits(1).says("still runs it");
    assert_eq!(world.read("setup/hooks/guard.sh"), SCRIPT);
}

#[test]
fn neither_ready_nor_next_makes_a_broken_script_executable() {
    let mut world = World::new();
    world.project("shop");
    world.write("code/shop/.claude/guard.sh", BROKEN);
    world.write_json(
        "code/shop/.claude/settings.json",
        &hooks(&["\"$CLAUDE_PROJECT_DIR\"/.claude/guard.sh"]),
    );
    world.bob("ready").exits(1).says("no fix is offered");
    world.follow_next();
    world.sh("test -x .claude/guard.sh").exits(1);
}

#[test]
fn undo_leaves_a_script_that_a_later_hook_runs() {
    let world = deployed(json!({}));
    world.script("setup/hooks/new.sh", SCRIPT);
    world.write("setup/commands/go.md", "Go.\n");
    world.bob("deploy").exits(0);
    world.write_json(SETTINGS, &hooks(&[GUARD, NEW]));
    world.bob("undo").exits(1).says("hook still runs it");
    assert!(
        world.path(".claude/hooks/new.sh").exists() && !world.path(".claude/commands").exists()
    );
}

#[test]
fn undo_of_unchanged_files_names_what_stops_working() {
    let world = deployed(json!({}));
    world.remove(".claude/hooks/guard.sh");
    world.bob("deploy").exits(0);
    world.bob("undo").exits(0).says("breaks").says("guard.sh does not exist");
}

#[test]
fn undo_leaves_settings_that_do_not_parse_and_the_scripts_that_they_may_run() {
    let world = deployed(json!({}));
    world.script("setup/hooks/new.sh", SCRIPT);
    commit_with_hooks(&world, &[GUARD, NEW]);
    world.bob("deploy").exits(0);
    let broken = world.read(SETTINGS) + ",";
    world.write(SETTINGS, &broken);
    world.bob("undo").exits(1);
    assert_eq!(world.read(SETTINGS), broken);
    assert!(world.path(".claude/hooks/new.sh").exists());
}

#[test]
fn undo_in_a_home_of_links_keeps_a_later_edit() {
    let mut world = World::new();
    world.init("dotfiles", "");
    world.write("dotfiles/claude/.claude/CLAUDE.md", "Be brief.\n");
    world.link(".claude/CLAUDE.md", "../dotfiles/claude/.claude/CLAUDE.md");
    world.set("BOB_SOURCE", world.path("dotfiles"));
    world.write_json(SETTINGS, &rules(&[], &["Read(.env)"]));
    world.bob("keep --all").exits(0);
    let later = rules(&[], &["Read(.env)", "Bash(shred *)"]);
    world.write_json(SETTINGS, &later);
    world.bob("undo").exits(1);
    assert_eq!(world.read_json(SETTINGS), later);
}

#[test]
fn a_secret_holds_back_its_skill_and_its_hook_and_is_only_a_note() {
    let world = deployed(json!({}));
    world.write(".claude/skills/pdf/SKILL.md", format!("{SKILL}Run query.py.\n"));
    world.write(".claude/skills/pdf/query.py", format!("\nTOKEN = '{TOKEN}'\n"));
    world.write(".claude/skills/mine/SKILL.md", SKILL);
    world.write(".claude/skills/mine/debug.log", TOKEN);
    world.script(".claude/hooks/new.sh", &format!("#!/bin/sh\necho {TOKEN}\n"));
    let mut settings = hooks(&[GUARD, NEW]);
    settings["permissions"] = json!({"allow": [format!("Bash(gh --token {TOKEN})"), "Bash(ls *)"]});
    settings["env"] = json!({"DISABLE_TELEMETRY": "1", "REGION": "eu"});
    world.write_json(SETTINGS, &settings);
    world
        .bob("keep --all")
        .says("skills/pdf: ~/.claude/skills/pdf/query.py:2 seems to hold a secret");
    let mut kept = hooks(&[GUARD]);
    kept["permissions"] = json!({"allow": ["Bash(ls *)"]});
    kept["env"] = json!({"DISABLE_TELEMETRY": "1"});
    assert_eq!(world.read_json("setup/settings.json"), kept);
    assert_eq!(
        [world.read("setup/skills/pdf/SKILL.md"), world.read("setup/skills/mine/SKILL.md")],
        [SKILL; 2]
    );
    assert!(!format!("{:?}", world.contents("setup")).contains(TOKEN));
    world.commit("setup");
    assert_eq!(ids(&world.bob("doctor --json").exits(0).json(), "note"), ["deploy-secret"]);
    world.bob("deploy").exits(0);
}

#[test]
fn the_ledger_and_the_teams_file_hold_only_the_program_of_an_allow_rule() {
    let mut world = World::new();
    world.project("shop");
    world.write_json(
        ".claude.json",
        &json!({"projects": {world.abs("code/shop"): {"hasTrustDialogAccepted": true}}}),
    );
    world.bob("monitor --once").exits(0);
    world.write_json(SETTINGS, &rules(&["Bash(unlock opensesame)"], &[]));
    world.write_json("code/shop/.claude/settings.json", &rules(&["bash(unlock opensesame)"], &[]));
    world.bob("monitor --once").exits(0);
    world.bob("events").says("Bash(unlock …)");
    world.bob("lint --accept").exits(0);
    let stored =
        format!("{:?}{}", world.contents(".local/state"), world.read("code/shop/.claude/bob.toml"));
    assert!(!stored.contains("opensesame"), "{stored}");
}

#[test]
fn lint_fails_on_a_tracked_credential_and_offers_the_fix_that_there_is() {
    let mut world = World::new();
    world.project("shop");
    let allowed = [&*format!("Bash(gh --token {TOKEN})"), "Bash(PGPASSWORD=postgres psql *)"];
    world.write_json("code/shop/.claude/settings.json", &rules(&allowed, &["Write(.env)"]));
    let run = world.bob("lint --json").exits(1);
    assert!(!run.out.contains(TOKEN));
    assert_eq!(ids(&run.json(), "drift"), ["settings-secret", "permission-never-matches"]);
    world.sh(each(&run.json()["findings"], "fix")[1]).exits(0);
    assert_eq!(ids(&world.bob("lint --json").json(), "drift"), ["settings-secret"]);
}

#[test]
fn a_writer_says_that_it_waits() {
    use std::io::{BufRead, BufReader};
    let world = deployed(json!({}));
    commit_settings(&world, json!({"language": "en"}));
    let lock = std::fs::File::open(world.path(".local/state/bob/journal")).unwrap();
    lock.lock().unwrap();
    let mut deploy = world.command(crate::world::BOB);
    let mut child = deploy
        .arg("deploy")
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.next().unwrap().unwrap().starts_with("waiting:"));
    drop(lock);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_bare_fix_neither_stops_ordinary_work_nor_turns_the_sandbox_off() {
    for (file, settings) in [
        (SETTINGS, rules(&[], &["Read($HOME/**)"])),
        (SETTINGS, rules(&[], &["Write(**/*.*)"])),
        (SETTINGS, rules(&[], &["Grep(*.rs)"])),
        (SETTINGS, rules(&[], &["Grep(src/**)"])),
        (SETTINGS, json!({"disableAllHooks": true, "cleanupPeriodDays": "30"})),
        (SETTINGS, json!({"deny": ["Bash"]})),
        (SETTINGS, json!({"deny": ["WebFetch"]})),
        (SETTINGS, json!({"sandbox": {"enableWeakerNestedSandbox": "true"}})),
        (SETTINGS, json!({"permisions": {"deny": ["Read"]}})),
        ("code/shop/.claude/settings.json", json!({"sandbox": {"Enabled": false}})),
        ("code/shop/.claude/settings.json", json!({"sandbox": {"enabled": "false"}})),
    ] {
        let mut world = World::new();
        world.project("shop");
        world.write_json(SETTINGS, &json!({"sandbox": {"enabled": true}}));
        world.write_json(file, &settings);
        assert_ne!(world.bob("status --json").json()["next"]["command"], "bob fix", "{settings}");
        world.bob("fix").exits(1);
        assert_eq!(world.read_json(file), settings);
    }
}

#[test]
fn a_comma_is_removed_whatever_rules_the_file_has() {
    let world = World::new();
    world.write(SETTINGS, r#"{"permissions": {"ask": ["Bash"], "deny": ["Grep(*.pem)"],}}"#);
    world.bob("fix").exits(0);
    assert_eq!(world.read_json(SETTINGS)["permissions"]["deny"], json!(["Read(*.pem)"]));
}

#[test]
fn a_module_is_needed_in_each_form_of_import_but_only_while_nothing_replaces_it() {
    for (script, text, module, other_form) in [
        ("g.mjs", "import {\n  a,\n} from \"./lib.mjs\";", "lib.mjs", None),
        ("g.js", "require('./conf.json')", "conf.json", None),
        ("g.js", "const u = require('./util')", "util.js", Some("util/index.js")),
        ("g", "#!/usr/bin/env python3\nimport lib", "lib.py", Some("lib/__init__.py")),
        ("g.py", "from utils import (\n  a,\n  more,\n)", "utils/more.py", None),
        ("g.py", "try:\n  import lib\nexcept ImportError:\n  sys.exit(1)", "lib.py", None),
        ("g.py", "from utils.a import b", "utils/conf.py", None),
    ] {
        let world = deployed(json!({}));
        let program = if script.ends_with("js") { "node" } else { "python3" };
        world.program(program, "");
        world.write(format!("setup/hooks/{script}"), text);
        world.write("setup/hooks/utils/a.py", "from utils.conf import b\n");
        world.write(format!("setup/hooks/{module}"), "\n");
        commit_with_hooks(&world, &[&format!("{program} ~/.claude/hooks/{script}")]);
        world.bob("deploy").exits(0);
        world.remove(format!("setup/hooks/{module}"));
        world.commit("setup");
        world.bob("deploy").exits(1).says("which does not exist");
        if let Some(other) = other_form {
            world.write(format!("setup/hooks/{other}"), "\n\n");
            world.commit("setup");
            world.bob("deploy").exits(0);
        }
    }
}

#[test]
fn a_module_that_is_only_tried_may_stay_behind() {
    let world = deployed(json!({}));
    world.program("python3", "");
    world.write(".claude/hooks/g.py", "try:\n    import own\nexcept ImportError:\n    pass\n");
    world.write(".claude/hooks/own.py", format!("TOKEN = '{TOKEN}'\n"));
    world.write_json(SETTINGS, &hooks(&["python3 ~/.claude/hooks/g.py"]));
    world.bob("keep --all");
    assert!(world.read("setup/settings.json").contains("g.py"));
}

#[test]
fn a_module_travels_with_its_script_from_any_folder() {
    let world = deployed(json!({}));
    world.program("node", "");
    world.write(".claude/hooks/g.js", "require('../common/u.js')\n");
    world.write(".claude/common/u.js", "// u\n");
    world.write_json(SETTINGS, &hooks(&["node ~/.claude/hooks/g.js"]));
    world.bob("keep --all").exits(0);
    world.commit("setup");
    world.sh("rm -r .claude/* .local/state").exits(0);
    world.bob("deploy").exits(0);
    assert_eq!(world.read(".claude/common/u.js"), "// u\n");
}

#[test]
fn a_guard_is_not_parted_from_a_module_that_it_imports() {
    let world = deployed(json!({}));
    world.program("python3", "");
    world.write("setup/hooks/guard.py", "import json, lib\n");
    world.write("setup/hooks/lib.py", "pass\n");
    commit_with_hooks(&world, &["python3 ~/.claude/hooks/guard.py"]);
    world.bob("deploy").exits(0);
    world.write(".claude/hooks/guard.py", "import json, lib, conf\n");
    world.write(".claude/hooks/conf.py", format!("TOKEN = '{TOKEN}'\n"));
    world.bob("keep --all").exits(1).says("conf.py, which does not exist");
    world.remove("setup/hooks/lib.py");
    world.commit("setup");
    world.bob("deploy").exits(1).says("lib.py, which does not exist");
}
