//! `bob fleet diff`, and the front door's line about other machines.

use serde_json::{Value, json};

use crate::world::{GUARD, Run, SCRIPT, SKILL, World, ago, each, hooks};

const SETTINGS: &str = ".claude/settings.json";
const GUARD_ITEM: &str = "guard.sh (PreToolUse Bash)";
const STUDIO: &str = "share/studio.json";

fn settings(more: Value) -> Value {
    let mut settings = hooks(&[GUARD]);
    settings["permissions"] = json!({"deny": ["Bash(shred *)", "Read(**/.env)"]});
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    settings
}

/// This machine and `studio`, each with its own home, alike and sharing a folder.
struct Pair {
    here: World,
    there: World,
}

impl Pair {
    fn new() -> Self {
        let (here, mut there) = (World::new(), World::new());
        there.set("BOB_MACHINE", "studio");
        here.write("share/.keep", "");
        for world in [&here, &there] {
            world.config(&format!("[fleet]\nshare = '{}'\n", here.abs("share")));
            world.write_json(".claude/settings.json", &settings(json!({})));
            world.script(".claude/hooks/guard.sh", SCRIPT);
        }
        Self { here, there }
    }

    fn diff(&self, flags: &str) -> Run {
        self.there.bob("fleet publish").exits(0);
        self.here.bob(&format!("fleet diff studio {flags}"))
    }

    #[track_caller]
    fn differs_in(&self, names: &[&str]) {
        let diff = self.diff("--json").exits(i32::from(!names.is_empty())).json();
        assert_eq!(each(&diff["differences"], "name"), names);
    }

    /// Changes the snapshot that studio has published.
    fn tamper(&self, change: impl FnOnce(&mut Value)) {
        self.there.bob("fleet publish").exits(0);
        let mut snapshot = serde_json::from_str(&self.here.read(STUDIO)).unwrap();
        change(&mut snapshot);
        self.here.write(STUDIO, format!("{snapshot}\n"));
    }
}

#[test]
fn the_screen() {
    let pair = Pair::new();
    let mut theirs = settings(json!({"permissions": {
        "deny": ["Read(**/.env)"], "allow": ["Bash(curl *)"], "defaultMode": "bypassPermissions",
    }}));
    theirs["env"] = json!({"DEBUG": "1"});
    pair.there.write_json(".claude/settings.json", &theirs);
    for world in [&pair.here, &pair.there] {
        world.script(".claude/hooks/guard.sh", "#!/usr/bin/env only-here\n");
    }
    pair.here.program("only-here", "");
    pair.there.write(".claude/skills/mine/SKILL.md", SKILL);
    pair.there.program("claude", "echo '2.1.240 (Claude Code)'");
    insta::assert_snapshot!(pair.diff("").screen());
    let schema = pair.here.bob("schema fleet-diff").json();
    jsonschema::validate(&schema, &pair.diff("--json").json()).unwrap();
}

#[test]
fn spelling_order_secrets_and_local_keys_are_no_difference() {
    let pair = Pair::new();
    for (world, guard, secret, newline) in [
        (&pair.here, GUARD.to_owned(), "Q7xZ2mKv9RtB4wLp8Hq2Xc", "\n"),
        (&pair.there, pair.there.abs(".claude/hooks/guard.sh"), "Vb3Kd8NsW1yT6fGz0JmR5u", "\r\n"),
    ] {
        let mut deny = ["Bash(shred *)".to_owned(), format!("Read(/{}/**)", world.abs(".ssh"))];
        deny.rotate_left(usize::from(newline == "\r\n"));
        let mut settings = hooks(&[&format!("{guard} --key {secret}")]);
        settings["permissions"] = json!({"deny": deny, "additionalDirectories": [world.abs("x")]});
        settings["env"] = json!({"KEY": secret});
        settings["model"] = json!(secret);
        settings["language"] = json!(if newline == "\n" { "en" } else { "fr" });
        world.write_json(".claude/settings.json", &settings);
        world.write(".claude/CLAUDE.md", format!("See {}.{newline}token={secret}", world.abs("x")));
        let server = json!({"command": "true", "args": [secret], "env": {"KEY": secret}});
        world.write_json(".claude.json", &json!({"mcpServers": {"db": server}}));
    }
    pair.differs_in(&["language"]);
    let config = pair.there.read(".config/bob/config.toml");
    pair.there.config(&format!("{config}[host]\nlocal_keys = ['language']\n"));
    pair.differs_in(&[]);
}

#[test]
fn each_kind_of_change_is_a_difference() {
    let with = |more| settings(more).to_string();
    let domains = |host| with(json!({"sandbox": {"network": {"allowedDomains": [host]}}}));
    let server = |program| json!({"mcpServers": {"db": {"command": program}}}).to_string();
    let agent = |text| format!("---\nname: a\ndescription: A\n---\n{text}");
    for (file, ours, theirs, name) in [
        (".claude/hooks/guard.sh", SCRIPT.to_owned(), "#!/bin/sh\nexit 2\n".to_owned(), GUARD_ITEM),
        (".claude/settings.json", domains("a.test"), domains("b.test"), "sandbox.network"),
        (".claude/skills/a/SKILL.md", "One.".into(), "Two.".into(), "skills/a"),
        (".claude/agents/a.md", agent("One."), agent("Two."), "agents/a"),
        (".claude/commands/git/a.md", "One.".into(), "Two.".into(), "commands/git:a"),
        (".claude/rules/a.md", "One.".into(), "Two.".into(), "rules/a.md"),
        (".claude.json", server("true"), server("false"), "server db"),
    ] {
        let pair = Pair::new();
        pair.here.script(file, &ours);
        pair.there.script(file, &theirs);
        pair.differs_in(&[name]);
    }
}

#[test]
fn a_skill_differs_by_the_files_that_it_names() {
    for (file, names) in [("scripts/fill.py", &["skills/a"][..]), ("last-run.txt", &[])] {
        let pair = Pair::new();
        for (world, text) in [(&pair.here, "one"), (&pair.there, "two")] {
            world.write(".claude/skills/a/SKILL.md", "Run `scripts/fill.py`.");
            world.write(format!(".claude/skills/a/{file}"), text);
        }
        pair.differs_in(names);
    }
}

#[test]
fn what_is_there_and_does_not_work_is_a_difference() {
    let pair = Pair::new();
    pair.there.write_json(".claude/settings.json", &settings(json!({"disableAllHooks": true})));
    pair.diff("").exits(1).says("guard.sh (PreToolUse Bash) can start switched off");
    pair.there.write(".claude/settings.json", "{,}");
    pair.diff("").exits(1).says("settings-invalid").says("no such rule");
}

#[test]
fn a_missing_plugin_is_one_row() {
    let pair = Pair::new();
    let root = ".claude/plugins/cache/team/kit/1.0.0";
    pair.here.write(format!("{root}/skills/a/SKILL.md"), SKILL);
    let market = json!({"team": {"installLocation": pair.here.abs(".claude/plugins")}});
    pair.here.write_json(".claude/plugins/known_marketplaces.json", &market);
    let record = json!({"kit@team": [{"scope": "user", "installPath": pair.here.abs(root)}]});
    let records = json!({"version": 2, "plugins": record});
    pair.here.write_json(".claude/plugins/installed_plugins.json", &records);
    pair.differs_in(&[]);
    let enabled = settings(json!({"enabledPlugins": {"kit@team": true}}));
    pair.here.write_json(".claude/settings.json", &enabled);
    pair.differs_in(&["plugin kit@team"]);
}

#[test]
fn no_rule_value_or_argument_leaves_the_machine() {
    let pair = Pair::new();
    let mut settings =
        hooks(&["true s3cret", "'~/gone.sh https://x.test/s3cret'", "K=s3cret true"]);
    settings["hooks"]["Stop"] = json!([{"matcher": "Bash(s3cret)", "hooks": [
        {"type": "http", "url": "https://me:s3cret@x.test/s3cret", "if": "Bash(s3cret)"},
        {"type": "prompt", "prompt": "s3cret"},
    ]}]);
    settings["permissions"] =
        json!({"allow": ["Bash(s3cret *)", "s3cret"], "deny": ["Write(s3cret)"]});
    settings["model"] = json!("s3cret");
    settings["apiKeyHelper"] = json!("echo s3cret");
    pair.there.write_json(".claude/settings.json", &settings);
    let server = json!({"command": "/gone/s3cret", "args": ["s3cret"]});
    pair.there.write_json(".claude.json", &json!({"mcpServers": {"db": server}}));
    pair.diff("").exits(1);
    assert!(!pair.here.read(STUDIO).contains("s3cret"), "{}", pair.here.read(STUDIO));
}

#[test]
fn a_bad_inventory_spoils_only_that_comparison_and_says_why() {
    let pair = Pair::new();
    let holding = |item| json!({"version": 1, "items": [item]});
    let later = json!({"kind": "theme", "name": "a", "digest": "b", "active": true});
    for (inventory, cause) in [
        (Value::Null, "from an older bob"),
        (json!("s3cret"), "damaged: found a string"),
        (json!({"version": 1}), "damaged: missing field `items`"),
        (holding(json!(7)), "is damaged"),
        (json!({"version": 3, "items": 7}), "has version 3"),
        (holding(later), "upgrade bob here"),
    ] {
        pair.tamper(|snapshot| snapshot["inventory"] = inventory);
        assert!(!pair.here.bob("fleet diff studio").exits(2).says(cause).out.contains("s3cret"));
        assert_eq!(pair.here.bob("fleet diff studio --json").exits(2).json()["verdict"], "error");
        pair.here.bob("status").exits(0).says("fleet OK (1)");
        pair.here.bob("fleet view").exits(0);
    }
}

#[test]
fn another_machines_names_stay_text_and_fit_the_screen() {
    let pair = Pair::new();
    let text = format!("\u{1b}[2J\u{9b}\r{}", "x".repeat(5000));
    let fault = json!({"id": text, "impact": text, "subject": text});
    let item = |number| json!({"kind": "hook", "name": format!("{number}{text}"), "digest": text, "active": true, "fault": fault});
    pair.tamper(|snapshot| {
        snapshot["inventory"]["items"] = (0..300).map(item).collect();
        snapshot["source"] = json!({"commit": text});
        snapshot["host"] = json!({"verdict": "drift", "findings": [text]});
    });
    let screen = pair.here.bob("fleet diff studio").exits(1).says("more, which --json lists").out;
    assert!(!screen.contains(['\x1b', '\u{9b}', '\r']));
    assert!(screen.lines().all(|line| line.chars().count() <= 80));
}

#[test]
fn what_is_unread_or_stale_is_never_alike() {
    let pair = Pair::new();
    pair.there.write(".claude.json", "{");
    pair.diff("").exits(2).says("not read on studio: ~/.claude.json");
    pair.there.remove(".claude.json");
    pair.tamper(|snapshot| snapshot["generated_at"] = ago("3d").into());
    pair.here.bob("fleet diff studio").exits(2).says("is stale");
}

#[test]
fn a_wrong_name_is_refused_with_the_right_ones() {
    let pair = Pair::new();
    pair.diff("").exits(0).says("farm-01 and studio behave alike");
    pair.here.bob("fleet diff stdio").exits(2).says("The others are studio");
    pair.here.bob("fleet diff farm-01").exits(2).says("is this machine");
    pair.here.bob("fleet diff ../studio").exits(2).says("a machine's name is");
}

#[test]
fn only_that_machine_is_asked_and_its_stored_snapshot_stands_in() {
    let pair = Pair::new();
    let declared = |name| format!("[[fleet.machines]]\nname = '{name}'\nssh = '{name}'\n");
    let config = pair.here.read(".config/bob/config.toml");
    pair.here.config(&[config, declared("studio"), declared("attic")].concat());
    pair.diff("--no-live").exits(0);
    assert_eq!(pair.here.calls("ssh").len(), 0);
    pair.diff("").exits(0).says("not reachable");
    assert_eq!(pair.here.calls("ssh").len(), 1);
    pair.here.bob("fleet diff attic").exits(2).says("there is no snapshot of attic");
}

#[test]
fn the_front_door_points_at_a_machine_with_faults_or_another_commit() {
    let mut pair = Pair::new();
    pair.here.source("");
    pair.diff("");
    assert!(!pair.here.bob("status").exits(0).out.contains("studio"));
    pair.there.chmod(".claude/hooks/guard.sh", 0o644);
    pair.tamper(|snapshot| snapshot["source"] = json!({"commit": "2222222bb"}));
    let line = "studio has 1 problem and runs another commit: bob fleet diff studio";
    pair.here.bob("status").exits(0).says(line);
    let envelope = pair.here.bob("status --json").exits(0).json();
    assert_eq!(each(&envelope["other_machines"], "command"), ["bob fleet diff studio"]);
    assert_eq!(envelope["level"], "healthy");
}

#[test]
fn the_front_door_reads_the_ends_of_a_large_snapshot_and_notices_a_cut() {
    let pair = Pair::new();
    (0..50).for_each(|number| pair.there.write(format!(".claude/commands/c{number}.md"), "Go."));
    pair.diff("");
    let whole = pair.here.read(STUDIO);
    pair.here.write(STUDIO, whole.replace("\"projects\":", "unread"));
    pair.here.bob("status").exits(0).says("fleet OK (1)");
    pair.here.write(STUDIO, &whole[..whole.rfind("},").unwrap() + 1]);
    pair.here.bob("status").exits(1).says("fleet 1 stale");
}

#[test]
fn a_hooks_shell_logic_is_a_difference() {
    for (ours, theirs) in [("", "|| true"), ("", "&"), ("|| exit 2", "|| exit 0")] {
        let pair = Pair::new();
        pair.here.write_json(SETTINGS, &hooks(&[&format!("{GUARD} {ours}")]));
        pair.there.write_json(SETTINGS, &hooks(&[&format!("{GUARD} {theirs}")]));
        pair.differs_in(&[GUARD_ITEM]);
    }
}

#[test]
fn the_code_that_a_command_reaches_is_compared() {
    let status_line = json!({"statusLine": {"type": "command", "command": "sh ~/.claude/line.sh"}});
    let guarded = hooks(&[&format!("if [ -x {GUARD} ]; then {GUARD}; fi")]);
    for (more, guard, file, name) in [
        (status_line, "", "line.sh", "statusLine.command"),
        (json!({}), "", "output-styles/terse.md", "output-styles/terse"),
        (guarded, "", "hooks/guard.sh", GUARD_ITEM),
        (json!({}), r#". "$(dirname "$0")/lib/rules.sh""#, "hooks/lib/rules.sh", GUARD_ITEM),
        (json!({}), "source $HOME/.claude/bin/common", "bin/common", GUARD_ITEM),
        (json!({}), r#"for f in $DIR/../lib/*.sh; do . "$f"; done"#, "lib/a.sh", GUARD_ITEM),
        (json!({}), ". ~/.claude/hooks/common 2>/dev/null", "hooks/common", GUARD_ITEM),
        (json!({}), "exec ~/.claude/hooks/check", "hooks/check", GUARD_ITEM),
        (json!({}), r#""$(dirname "$0")/check" "$@""#, "hooks/check", GUARD_ITEM),
        (json!({}), "from utils.rules import check", "hooks/utils/rules.py", GUARD_ITEM),
        (json!({}), "const rules = require('./rules')", "hooks/rules.js", GUARD_ITEM),
    ] {
        let pair = Pair::new();
        for world in [&pair.here, &pair.there] {
            world.write_json(SETTINGS, &settings(more.clone()));
            world.script(".claude/hooks/guard.sh", &format!("#!/bin/sh\n{guard}\n"));
            world.script(format!(".claude/{file}"), SCRIPT);
        }
        pair.differs_in(&[]);
        pair.there.script(format!(".claude/{file}"), "#!/bin/sh\nexit 2\n");
        pair.differs_in(&[name]);
    }
}

#[test]
fn a_helper_that_cannot_be_executed_is_a_difference() {
    let pair = Pair::new();
    for world in [&pair.here, &pair.there] {
        world.script(".claude/hooks/guard.sh", "#!/bin/sh\nexec ~/.claude/hooks/check.sh\n");
        world.script(".claude/hooks/check.sh", SCRIPT);
    }
    pair.there.chmod(".claude/hooks/check.sh", 0o644);
    pair.differs_in(&[GUARD_ITEM]);
    for (line, differs) in [
        ("out=$(timeout 5 ~/.claude/hooks/check.sh) || exit 2", true),
        (". ~/.claude/hooks/check.sh", false),
        ("out=$(bash ~/.claude/hooks/check.sh)", false),
    ] {
        for world in [&pair.here, &pair.there] {
            world.script(".claude/hooks/guard.sh", &format!("#!/bin/sh\n{line}\n"));
        }
        pair.differs_in(if differs { &[GUARD_ITEM] } else { &[] });
    }
}

#[test]
fn code_about_secrets_is_compared_and_secrets_are_not() {
    for (ours, theirs, differs) in [
        ("SECRET_PATTERNS='AKIA'", "SECRET_PATTERNS='ghp_'", true),
        ("SECRETS='.env|.ssh'", "SECRETS='.env|.aws'", true),
        ("llm --max-tokens=100", "llm --max-tokens=9000", true),
        ("PGPASSWORD=s3cret psql", "PGPASSWORD=an0ther psql", false),
    ] {
        let pair = Pair::new();
        pair.here.script(".claude/hooks/guard.sh", &format!("#!/bin/sh\n{ours}\n"));
        pair.there.script(".claude/hooks/guard.sh", &format!("#!/bin/sh\n{theirs}\n"));
        pair.differs_in(if differs { &[GUARD_ITEM] } else { &[] });
    }
}

#[test]
fn a_machines_own_files_are_no_libraries() {
    let pair = Pair::new();
    for (world, text) in [(&pair.here, "A=1"), (&pair.there, "A=2")] {
        let guard =
            "#!/bin/sh\n. ~/.bashrc\n. ~/.claude/.env\n# see old.sh\necho >> $DIR/log.txt\n";
        world.script(".claude/hooks/guard.sh", guard);
        for file in [".bashrc", ".claude/.env", ".claude/hooks/old.sh", ".claude/hooks/log.txt"] {
            world.write(file, text);
        }
    }
    pair.differs_in(&[]);
}

#[test]
fn other_words_for_the_same_are_no_difference() {
    let pair = Pair::new();
    let with = |matcher, deny, more: Value| {
        let mut settings = settings(more);
        settings["hooks"]["PreToolUse"][0]["matcher"] = json!(matcher);
        settings["permissions"]["deny"] = deny;
        settings
    };
    let ours = json!(["Bash(shred:*)", "Read(./.env)", "WebSearch(*)", "Task(Plan)"]);
    let theirs = json!(["Bash(shred *)", "Read(.env)", "WebSearch", "Agent(Plan)"]);
    let stated = json!({
        "disableAllHooks": false, "cleanupPeriodDays": 30, "includeCoAuthoredBy": true, "env": {},
        "permissions": {"allow": [], "additionalDirectories": []}, "enabledMcpjsonServers": [],
        "sandbox": {"enabled": false, "network": {"allowedDomains": []}},
    });
    pair.here.write_json(SETTINGS, &with("Edit|Write", ours, json!({})));
    for matcher in ["Write|Edit", "Write, Edit", "^(Write|Edit)$"] {
        pair.there.write_json(SETTINGS, &with(matcher, theirs.clone(), stated.clone()));
        pair.differs_in(&[]);
    }
    // An empty list of what is allowed forbids everything.
    let unlike = json!({"availableModels": [], "includeCoAuthoredBy": false});
    pair.there.write_json(SETTINGS, &with("Edit|Write", theirs, unlike));
    pair.differs_in(&["availableModels", "includeCoAuthoredBy"]);
}

#[test]
fn a_rule_is_one_row_and_its_strongest_list_decides() {
    let pair = Pair::new();
    let with = |permissions| settings(json!({"permissions": permissions}));
    pair.here.write_json(SETTINGS, &with(json!({"deny": ["Bash(shred *)"]})));
    pair.there.write_json(SETTINGS, &with(json!({"allow": ["Bash(shred:*)"]})));
    pair.diff("").exits(1).says("Bash(shred *) denied allowed 1 difference");
    let both = json!({"deny": ["Bash(shred *)"], "ask": ["Bash(shred *)"]});
    pair.there.write_json(SETTINGS, &with(both));
    pair.differs_in(&[]);
}

#[test]
fn what_only_the_other_machines_local_keys_leave_out_is_noted() {
    let pair = Pair::new();
    let config = pair.there.read(".config/bob/config.toml");
    pair.there.config(&format!("{config}[host]\nlocal_keys = ['permissions', 'model']\n"));
    let theirs = json!({"permissions": {"deny": ["Read(**/.env)"]}, "model": "haiku"});
    pair.there.write_json(SETTINGS, &settings(theirs));
    pair.diff("").exits(0).says("local_keys on studio leaves out 1 difference: Bash(shred *)");
}

#[test]
fn a_missing_program_there_shows_on_the_front_door_here() {
    let pair = Pair::new();
    pair.there.write_json(SETTINGS, &hooks(&["not-installed run"]));
    for command in ["monitor --once", "fleet publish"] {
        pair.there.bob(command).exits(0);
        pair.here.bob("status").exits(0).says("studio has 1 problem: bob fleet diff studio");
    }
}

#[test]
fn the_worst_difference_comes_first_and_allow_rules_are_counted() {
    let pair = Pair::new();
    let allow: Vec<_> = (0..7).map(|number| format!("Bash(tool{number} *)")).collect();
    let permissions =
        json!({"allow": allow, "deny": ["Bash(shred *)"], "defaultMode": "bypassPermissions"});
    pair.there.write_json(SETTINGS, &json!({"permissions": permissions, "cleanupPeriodDays": 9}));
    let screen =
        pair.diff("").exits(1).says("allow rules (-v lists them) 0 of its own 7 of its own").out;
    let rows: Vec<_> = screen.lines().skip(1).filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        rows[..5],
        ["permissions.defaultMode", "Read(**/.env)", "guard.sh", "cleanupPeriodDays", "allow"]
    );

    pair.diff("-v").says("(run bob fleet rules on");
    let differences = pair.diff("--json").json()["differences"].take();
    let digest = each(&differences, "name")[4].strip_prefix("allow rule ").unwrap();
    let told = pair.there.bob(&format!("fleet rules {digest} --json")).exits(0).json();
    assert!(matches!(each(&told["rules"], "text")[..], [text] if text.starts_with("Bash(tool")));
}
