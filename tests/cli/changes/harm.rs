//! What a writer must not do under its default settings.

use serde_json::{Value, json};

use crate::world::{GUARD, SCRIPT, World, hooks, ids};

const SETTINGS: &str = ".claude/settings.json";
const SKILL: &str = "---\ndescription: Reads PDFs.\n---\n";

/// The project's settings after a bare `bob fix`.
fn after_fix(settings: &Value) -> Value {
    let mut world = World::new();
    world.project("shop");
    world.write_json("code/shop/.claude/settings.json", settings);
    world.bob("fix");
    world.read_json("code/shop/.claude/settings.json")
}

/// An empty repository as the source. Returns the folder that `bob keep` fills.
fn empty_source(world: &mut World) -> &'static str {
    world.init("dotfiles", "");
    world.set("BOB_SOURCE", world.path("dotfiles"));
    "dotfiles/claude/.claude"
}

#[test]
fn a_fix_that_writes_another_fault_is_not_made() {
    let with = |condition| {
        let mut settings = hooks(&["true"]);
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["if"] = json!(condition);
        settings
    };
    assert_eq!(after_fix(&with("ls*")), with("Bash(ls*)"));
    assert_eq!(after_fix(&with("read(*.ts)")), with("read(*.ts)"));
}

#[test]
fn a_bare_fix_denies_no_ordinary_work() {
    for rule in
        ["Read(../**)", "Grep(**/*)", "Glob(**)", "Bash()", "WebFetch(https://a.test/private)"]
    {
        let settings = json!({"permissions": {"deny": [rule]}});
        assert_eq!(after_fix(&settings), settings);
    }
    let fixed = after_fix(&json!({"permissions": {"deny": ["Write(.env)"]}}));
    assert_eq!(fixed["permissions"]["deny"], json!(["Edit(.env)"]));
}

#[test]
fn a_bare_fix_guesses_no_key_and_loosens_no_sandbox() {
    for settings in [
        json!({"mode": "plan"}),
        json!({"agents": {"a": {}}}),
        json!({"feedbackSurveyState": {"lastShownTime": 1}}),
        json!({"sandbox": {"enabled": true, "netwrok": {"allowAllUnixSockets": true}}}),
    ] {
        assert_eq!(after_fix(&settings), settings);
    }
    assert_eq!(after_fix(&json!({"Model": "opus"})), json!({"model": "opus"}));
}

#[test]
fn the_matcher_for_every_server_is_fixed_to_one_that_fires() {
    let mut settings = hooks(&["true"]);
    settings["hooks"]["PreToolUse"][0]["matcher"] = "mcp__".into();
    assert_eq!(after_fix(&settings)["hooks"]["PreToolUse"][0]["matcher"], "mcp__.*");
}

#[test]
fn a_bare_fix_takes_no_tool_from_an_agent() {
    for (tools, key) in
        [("find_orders", "allowedTools"), ("Read, mcp__*", "allowedTools"), ("Read, Grep", "tools")]
    {
        let world = World::new();
        let agent = |key| format!("---\nname: a\ndescription: b\n{key}: {tools}\n---\n");
        world.write(".claude/agents/a.md", agent("allowedTools"));
        world.bob("fix");
        assert_eq!(world.read(".claude/agents/a.md"), agent(key));
    }
}

#[test]
fn a_fix_starts_no_hook_that_blocks_every_call() {
    let world = World::new();
    world.write(".claude/hooks/guard.sh", "#!/bin/sh\nif true; then\n");
    world.write_json(SETTINGS, &hooks(&[GUARD]));
    assert!(world.bob("status").last_line().ends_with("guard.sh"));
    assert!(!world.bob("status").last_line().contains("chmod"));
    world.bob("fix").exits(1).says("every Bash call will be blocked");
    world.sh(GUARD).exits(126);
    assert!(!world.bob("doctor").screen().contains("chmod"));
    assert!(!world.bob("status").screen().contains("bob fix mends"));

    world.program("python3", "exit 2");
    let with_comma = hooks(&["python3 ~/gone.py"]).to_string().replace("]}]}}", "]}]},}");
    world.write(SETTINGS, &with_comma);
    world.bob("fix").exits(1);
    assert_eq!(world.read(SETTINGS), with_comma);
}

#[test]
fn keep_leaves_out_only_what_cannot_or_should_not_travel() {
    let mut world = World::new();
    let tree = empty_source(&mut world);
    world.write(".claude/skills/pdf/SKILL.md", SKILL);
    world.write(".claude/skills/pdf/.gitignore", "data/\n*.log\n!kept.log\n");
    for name in ["data/history.txt", "a.log", "kept.log"] {
        world.write(format!(".claude/skills/pdf/{name}"), "text\n");
    }
    world.sh("mkfifo ~/.claude/skills/pdf/bell").exits(0);
    world.bob("keep --all").says("not a regular file").says("a .gitignore");
    let kept = world.contents(tree).into_keys();
    let kept: Vec<_> =
        kept.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
    assert_eq!(kept, [".gitignore", "SKILL.md", "kept.log"]);
}

#[test]
fn the_commit_line_names_only_what_was_written() {
    let mut world = World::new();
    let tree = empty_source(&mut world);
    world.write(format!("{tree}/.env"), "A=b\n");
    "abcdefghijkl"
        .chars()
        .for_each(|name| world.write(format!(".claude/commands/{name}.md"), "Do it.\n"));
    let report = world.bob("keep --all --json").json();
    assert!(report["commit"].as_str().unwrap().ends_with("/commands"), "{report}");
    world.sh(report["commit"].as_str().unwrap()).exits(0);
    let committed = world.git("dotfiles", "ls-files");
    assert!(committed.lines().count() == 12 && !committed.contains(".env"), "{committed}");
}

#[test]
fn an_empty_list_that_forbids_everything_is_deployed() {
    let mut world = World::new();
    let tree = empty_source(&mut world);
    for settings in [
        json!({"model": "a"}),
        json!({"allowedMcpServers": []}),
        json!({"allowedMcpServers": [{"serverName": "a"}]}),
        json!({"allowedMcpServers": []}),
    ] {
        world.write_json(format!("{tree}/settings.json"), &settings);
        world.commit("dotfiles");
        world.bob("deploy").exits(0);
        assert_eq!(world.read_json(SETTINGS)["allowedMcpServers"], settings["allowedMcpServers"]);
    }
}

#[test]
fn installed_packages_are_not_saved() {
    let mut world = World::new();
    let tree = empty_source(&mut world);
    world.write(format!("{tree}/skills/pdf/SKILL.md"), SKILL);
    world.commit("dotfiles");
    world.write(".claude/skills/mine/SKILL.md", SKILL);
    world.write(".claude/skills/mine/node_modules/a/index.js", "");
    let saved = world.bob("deploy --save-only --json").json()["saved"].take();
    assert_eq!(saved, json!([world.abs(".claude/skills/mine/SKILL.md")]));
}

#[test]
fn one_damaged_record_hides_no_other_run() {
    let world = World::new();
    for name in ["first", "second"] {
        world.write(format!(".claude/hooks/{name}.sh"), SCRIPT);
        world.write_json(SETTINGS, &hooks(&[&format!("~/.claude/hooks/{name}.sh")]));
        world.bob("fix").exits(0);
    }
    let records = world.contents(".local/state/bob/journal");
    let (first, _) = records.iter().find(|(_, (text, _))| text.contains("first.sh")).unwrap();
    world.write(first, "{");
    world.bob("undo --list").exits(2).says("second.sh").says("not read:");
}

#[test]
fn an_accepted_entry_is_not_unused_while_its_file_is_dropped() {
    let mut world = World::new();
    world.project("shop");
    let file = "code/shop/.claude/settings.json";
    world.write_json(file, &json!({"permissions": {"deny": ["Write(db/**)"]}}));
    world.bob("lint --accept").exits(0);
    world.write(file, world.read(file) + ",");
    assert!(!ids(&world.bob("lint --json").json(), "note").contains(&"ignore-unused"));
}

/// A home with a guard and these `permissions`, kept, committed and deployed.
fn shared(permissions: &Value) -> (World, &'static str) {
    let mut world = World::new();
    let tree = empty_source(&mut world);
    world.script(".claude/hooks/guard.sh", SCRIPT);
    world.write_json(SETTINGS, &guarded(GUARD, permissions));
    world.bob("keep --all").exits(0);
    world.commit("dotfiles");
    world.bob("deploy").exits(0);
    (world, tree)
}

fn guarded(command: &str, permissions: &Value) -> Value {
    let mut settings = hooks(&[command]);
    settings["permissions"] = permissions.clone();
    settings
}

#[test]
fn a_reinstalled_home_is_joined_with_the_source() {
    let (world, tree) = shared(&json!({"deny": ["Read(.env)"]}));
    let before = world.read_json(SETTINGS);
    world.write(SETTINGS, "{}");
    world.bob("keep --all");
    world.bob("deploy").exits(0);
    assert_eq!(world.read_json(format!("{tree}/settings.json")), before);
    assert_eq!(world.read_json(SETTINGS), before);
}

#[test]
fn one_hook_that_both_sides_changed_is_a_conflict() {
    let (world, tree) = shared(&json!({}));
    world.write_json(
        format!("{tree}/settings.json"),
        &guarded(&format!("{GUARD} --strict"), &json!({})),
    );
    world.commit("dotfiles");
    world.write(SETTINGS, world.read(SETTINGS).replace("\"Bash\"", "\"Bash|Edit\""));
    world.bob("deploy").exits(1);
    assert_eq!(world.read(SETTINGS).matches("guard.sh").count(), 1);
}

#[test]
fn a_revoked_rule_is_kept_beside_a_secret() {
    let (world, tree) = shared(&json!({"allow": ["Bash(make *)", "Bash(curl *)"]}));
    let mut mine =
        guarded(GUARD, &json!({"allow": ["Bash(make *)", "Bash(PGPASSWORD=Tulip4711x psql:*)"]}));
    mine["hooks"]["Stop"] = json!([{"hooks": [{"type": "command", "command": "true", "args": ["--token", "Tulip4711x"]}]}]);
    world.write_json(SETTINGS, &mine);
    world.bob("keep --all");
    let expected = guarded(GUARD, &json!({"allow": ["Bash(make *)"]}));
    assert_eq!(world.read_json(format!("{tree}/settings.json")), expected);
}

#[test]
fn a_source_that_has_moved_keeps_its_bases() {
    let (mut world, tree) = shared(&json!({"allow": ["Bash(make *)"]}));
    let before = world.read_json(SETTINGS);
    let more = guarded(GUARD, &json!({"allow": ["Bash(make *)", "Bash(curl *)"]}));
    world.write_json(format!("{tree}/settings.json"), &more);
    world.commit("dotfiles");
    world.bob("deploy").exits(0);
    world.write_json(SETTINGS, &before);
    world.sh("mv ~/dotfiles ~/dots").exits(0);
    world.set("BOB_SOURCE", world.path("dots"));
    world.bob("deploy");
    assert_eq!(world.read_json(SETTINGS), before);
}

#[test]
fn a_hook_whose_script_lies_elsewhere_stays_here() {
    let mut world = World::new();
    let tree = empty_source(&mut world);
    world.script("code/guard.sh", SCRIPT);
    world.link(".claude/hooks/guard.sh", world.path("code/guard.sh"));
    world.write_json(SETTINGS, &guarded(GUARD, &json!({"deny": ["Read(.env)"]})));
    world.bob("keep --all").exits(1).says("guard.sh does not exist");
    assert!(!world.read(format!("{tree}/settings.json")).contains("guard.sh"));
}

#[test]
fn an_undo_takes_a_hook_out_of_edited_settings_along_with_its_script() {
    let mut world = World::new();
    let tree = empty_source(&mut world);
    world.script(format!("{tree}/hooks/guard.sh"), SCRIPT);
    world.write_json(format!("{tree}/settings.json"), &hooks(&[GUARD]));
    world.commit("dotfiles");
    world.bob("deploy").exits(0);
    world.write_json(SETTINGS, &guarded(GUARD, &json!({"allow": ["Bash(make *)"]})));
    world.bob("undo").exits(0);
    assert_eq!(world.read_json(SETTINGS), json!({"permissions": {"allow": ["Bash(make *)"]}}));
    assert!(!world.path(".claude/hooks/guard.sh").exists());
}

#[test]
fn a_secret_in_code_stays_here_and_an_example_travels() {
    const KEY: &str = "Zq7made0up4Key8for2these6Cases1x";
    for (name, text, is_kept) in [
        ("a.py", format!("key = os.getenv(\"WEATHER_API_KEY\", \"{KEY}\")"), false),
        ("a.js", format!("const key = process.env.API_TOKEN || '{KEY}'"), false),
        ("a.py", "URL = 'postgresql://app:Tulip4711x@db.internal/app'".into(), false),
        ("a.yaml", "password: 'Tulip4711x'".into(), false),
        (".env-prod", "A=b".into(), false),
        (".env-example", "A=".into(), true),
        ("a.py", "HASH_PASSWORD = 'sha256'".into(), true),
        ("a.py", "os.environ.get('CACHE_KEY', 'claude-sonnet-4-5-20250929')".into(), true),
        ("a.py", "login(password='password123')".into(), true),
        ("a.py", "key = os.getenv('API_KEY', 'not-set-in-this-environment')".into(), true),
        ("a.md", "\"signature\": \"9f31c07b55aa02de...\"".into(), true),
    ] {
        let mut world = World::new();
        let tree = empty_source(&mut world);
        world.write(format!(".claude/skills/a/{name}"), &text);
        world.bob("keep --all");
        assert_eq!(world.path(format!("{tree}/skills/a/{name}")).exists(), is_kept, "{text}");
    }
}

#[test]
fn a_password_in_an_approved_command_is_neither_shown_nor_recorded() {
    let world = World::new();
    world.write(SETTINGS, "{}");
    world.bob("monitor --once");
    let allow = [
        "Bash(echo 'Tulip4711x' | sudo -S apt update)",
        "Bash(mongosh -u me -p Tulip4711x)",
        "Bash(isql 'Uid=me;Pwd=Tulip4711x')",
    ];
    world.write_json(SETTINGS, &json!({"permissions": {"allow": allow}}));
    world.bob("monitor --once");
    let shown =
        world.bob("show permissions").says("sudo -S").screen() + &world.bob("events").screen();
    assert!(!format!("{shown}{:?}", world.contents(".local/state")).contains("Tulip"));
}

#[test]
fn a_fix_reaches_a_source_that_is_hard_linked() {
    let (world, tree) = shared(&json!({"deny": ["Write(.env)"]}));
    world.sh(&format!("ln -f ~/{tree}/settings.json ~/{SETTINGS}")).exits(0);
    world.bob("fix").exits(0);
    let source = world.read_json(format!("{tree}/settings.json"));
    assert_eq!(source["permissions"]["deny"], json!(["Edit(.env)"]));
}

#[test]
fn removing_the_only_shared_key_is_an_edit() {
    let mut world = World::new();
    let tree = empty_source(&mut world);
    world.write_json(
        format!("{tree}/settings.json"),
        &json!({"model": "opus", "permissions": {"allow": ["Bash(rm *)"]}}),
    );
    world.commit("dotfiles");
    world.bob("deploy").exits(0);
    world.write_json(SETTINGS, &json!({"model": "opus"}));
    world.bob("deploy");
    assert_eq!(world.read_json(SETTINGS), json!({"model": "opus"}));
}
