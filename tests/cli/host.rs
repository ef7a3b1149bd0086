//! `bob doctor` on a home with no source: settings, links, extensions and bad input.

use serde_json::json;

use crate::world::{AGENT, GUARD, SCRIPT, SKILL, World, each, hooks, ids, section};

#[track_caller]
fn assert_drift(world: &World, expected: &[&str]) {
    let document = world.bob("doctor --json").exits((!expected.is_empty()).into()).json();
    assert_eq!(ids(&document, "drift"), expected, "{document}");
}

#[test]
fn the_screens() {
    let world = World::new();
    let mut settings = hooks(&[GUARD, "no-such-player done.aiff", "$HOME/.claude/hooks/guard.sh"]);
    settings["mcpServers"] = json!({"docs": {"command": "docs"}});
    world.write_json(".claude/settings.json", &settings);
    world.write(".claude/hooks/guard.sh", SCRIPT);
    world.write(".claude/agents/a.md", "---\nname: a\n---\n");
    insta::assert_snapshot!("doctor", world.bob("doctor").screen());
    insta::assert_snapshot!(
        "host_scope",
        world.bob("status --scope host --section links").screen()
    );
}

#[test]
fn the_section_is_what_doctor_prints() {
    let mut world = World::new();
    world.project("shop");
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    for (flags, code) in [("", 1), ("--project .", 1), ("--section links,settings", 0)] {
        let doctor = world.bob(&format!("doctor --json {flags}")).exits(code);
        let status = world.bob(&format!("status --scope host --json {flags}")).exits(code);
        assert!(status.out.contains(doctor.out.trim()), "{flags}");
    }
}

#[test]
fn settings_faults() {
    let world = World::new();
    for (text, id, says) in [
        ("{\n  \"model\": \"opus\",\n}\n", "settings-invalid", "settings.json:2: trailing comma"),
        ("{\n// mine\n}", "settings-invalid", "settings.json:2: comments are not allowed"),
        ("[]", "settings-shape", "the top level must be an object"),
        (r#"{"hooks": [1]}"#, "settings-shape", "`hooks` must be an object"),
        (
            r#"{"cleanupPeriodDays": "30"}"#,
            "settings-shape",
            "none of this file's hooks or permissions apply",
        ),
        (
            r#"{"permissions": {"allow": "Read"}}"#,
            "settings-shape",
            "`permissions.allow` must be a list",
        ),
        (
            r#"{"hooks": {"Stop": [{"matcher": {}, "hooks": []}]}}"#,
            "settings-shape",
            "that hook does not run",
        ),
        (
            r#"{"hooks": {"Stop": [{"type": "command", "command": "x"}]}}"#,
            "settings-shape",
            "needs its own `hooks` list",
        ),
        (
            "{\"hooks\": {\"Stop\": []},\n\"hooks\": {}}",
            "settings-duplicate-key",
            "its value on line 1 does not apply",
        ),
        (r#"{"hooks": {"pretooluse": [{}]}}"#, "settings-unknown-event", "write `\"PreToolUse\"`"),
    ] {
        world.write(".claude/settings.json", text);
        assert_drift(&world, &[id]);
        world.bob("doctor").says(says);
    }
}

#[test]
fn sound_settings() {
    let world = World::new();
    for text in [
        "",
        "\u{feff}{\r\n  \"model\": \"opus\"\r\n}",
        r#"{"half": "\ud83d", "keyOfTheFuture": [1], "env": {"N": 1}, "effortLevel": null}"#,
        r#"{"//": "one", "//": "two", "model": "a", "model": "a"}"#,
        r#"{"hooks": {"BrandNewEvent": 1, "Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}]}}"#,
    ] {
        world.write(".claude/settings.json", text);
        assert_drift(&world, &[]);
    }
}

#[test]
fn what_does_not_load() {
    for (path, text, id) in [
        ("agents/a.md", "---\nname: a\ndescription:\n---\n", "agent-not-loaded"),
        ("agents/team/a.md", "\n---\nname: a\ndescription: b\n---\n", "agent-not-loaded"),
        ("skills/c/SKILL.md", "---\nname: c\ndescription: \"open\n---\n", "skill-fields-lost"),
        ("../.claude.json", r#"{"mcpServers": {"a": {"url": "http://localhost"}}}"#, "mcp-invalid"),
        ("settings.json", r#"{"enabledPlugins": {"kit": true}}"#, "plugin-missing"),
    ] {
        let world = World::new();
        world.write(format!(".claude/{path}"), text);
        assert_drift(&world, &[id]);
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "its disks ignore letter case")]
fn a_lower_case_skill_file_is_renamed() {
    let world = World::new();
    world.write(".claude/skills/pdf/skill.md", SKILL);
    assert_drift(&world, &["skill-not-loaded"]);
    world.converges();
    assert_eq!(world.read(".claude/skills/pdf/SKILL.md"), SKILL);
}

#[test]
fn what_does_load_or_is_only_advice() {
    let world = World::new();
    for (path, text) in [
        (
            "agents/a.md",
            "---\nname: a\ndescription: Use when: asked\nargument-hint: [a] [b]\n---\n",
        ),
        ("agents/team/b.md", &format!("\u{feff}{}", AGENT.replace('\n', "\r\n"))),
        ("agents/README.md", "---\ntitle: Agents\n"),
        ("skills/README.md", "# Skills\n"),
        ("skills/bare/SKILL.md", "No front matter.\n"),
        ("skills/pack/inner/SKILL.md", "---\nname: never closed\n"),
        ("skills/synced/SKILL.md", "---\nname: never closed\n"),
        ("commands/go.md", "---\nnever: closed\n"),
        ("agents/theirs/.git/HEAD", ""),
        ("agents/theirs/docs/template.md", "---\nname: t\n---\n"),
        (
            ".mcp.json",
            r#"{"mcpServers": {"a": {"command": "${TOOL}"}, "b": {"type": "http", "url": "${URL}"}}}"#,
        ),
        ("CLAUDE.md", "Ask @team. See @gone.md, not `@code.md`.\n```\n@fenced.md\n```\n"),
    ] {
        world.write(format!(".claude/{path}"), text);
    }
    world.link(".claude/agents/.#a.md", "editor-lock");
    world.link(".claude/skills/bare/node_modules/.bin/x", "/gone");
    let document = world.bob("doctor --json").exits(0).json();
    assert_eq!(
        ids(&document, "note"),
        [
            "skill-fields-lost",
            "agent-not-loaded",
            "import-missing",
            "skill-not-loaded",
            "mcp-misplaced"
        ]
    );
    world.bob("doctor").says("the import @gone.md leads nowhere");
}

#[test]
fn a_relative_link_inside_a_linked_folder_is_pointed_at_its_intended_target() {
    let world = World::new();
    world.write(".agents/skills/pdf/SKILL.md", SKILL);
    world.link("deep/in/dotfiles/skills/pdf", "../../.agents/skills/pdf");
    world.link(".claude/skills", world.path("deep/in/dotfiles/skills"));
    assert_drift(&world, &["link-dead"]);
    world.converges();
    assert_eq!(world.read(".claude/skills/pdf/SKILL.md"), SKILL);
}

#[test]
fn many_links_into_an_absent_folder_are_listed_and_kept() {
    let world = World::new();
    for number in 0..20 {
        world.link(format!(".claude/skills/s{number}"), format!("/unmounted/skills/s{number}"));
    }
    assert_drift(&world, &["link-dead"]);
    let before = world.fingerprint();
    let end = world.follow_next();
    assert_eq!(world.sh(end["command"].as_str().unwrap()).out.lines().count(), 20);
    assert_eq!((&end["mutates"], world.fingerprint()), (&json!(false), before));
}

#[test]
fn ignore_turns_only_what_matches_into_a_note() {
    let world = World::new();
    world.write_json(".claude/settings.json", &hooks(&["afplay-of-mine a", "other-tool"]));
    world.config("[[ignore]]\nid = 'hook-program-missing'\ncontains = 'afplay'\n");
    assert_drift(&world, &["hook-program-missing"]);
    world.config("[[ignore]]\nid = 'hook-program-missing'\n");
    assert_drift(&world, &[]);
}

#[test]
fn the_home_is_where_the_variables_say() {
    let mut world = World::new();
    world.write("work/settings.json", "{,}");
    world.set("CLAUDE_CONFIG_DIR", world.path("work"));
    assert_drift(&world, &["settings-invalid"]);
    world.set("BOB_HOME", "~/.claude");
    assert_drift(&world, &[]);
}

#[test]
fn no_home_is_nothing_to_drift() {
    let world = World::new();
    world.remove(".claude");
    assert_eq!(ids(&world.bob("doctor --json").exits(0).json(), "note"), ["home-missing"]);
}

#[test]
fn a_missing_tool_is_a_note_and_no_tool_is_started() {
    let mut world = World::new();
    world.without_system_programs();
    world.remove(world.root.join("bin/gh"));
    world.program("codex", "exit 0");
    world.bob("doctor -v").exits(0).says("gh is not on PATH").says("claude, codex, git");
    assert!(world.calls("claude").is_empty());
}

#[test]
fn secrets_and_escapes_stay_out() {
    let world = World::new();
    let mut settings = hooks(&[
        &format!("A=s3cret {GUARD} --token s3cret"),
        "gone-tool s3cret",
        "if s3cret",
        "$SECRET_DIR/x.sh",
    ]);
    settings["env"] = json!({"SECRET_DIR": "/s3cret"});
    settings["cleanupPeriodDays"] = json!("s3cret");
    world.write_json(".claude/settings.json", &settings);
    world.link(".claude/skills/\x1b[2Jwipe", "/gone/\x1b]0;title\x07");
    for args in [
        "doctor",
        "doctor --json",
        "status",
        "actions",
        "status --format brief",
        "fleet snapshot --json",
        "dash status",
    ] {
        let screen = world.bob(args).screen();
        assert!(
            !screen.contains("s3cret") && !screen.contains(['\x1b', '\x07']),
            "{args}: {screen}"
        );
    }
}

#[test]
fn what_cannot_be_read_is_an_error_and_the_rest_still_reports() {
    type Spoil = fn(&World);
    let spoilers: [(Spoil, &str); 4] = [
        (|world| drop(world.sh("mkfifo .claude/settings.json").exits(0)), "not a regular file"),
        (
            |world| world.write(".claude/settings.json", "[".repeat(129) + &"]".repeat(129)),
            "limit of 128 levels",
        ),
        (
            |world| world.write(".claude/settings.json", format!("[{}0]", "0,".repeat(1_000_000))),
            "limit of 1000000 values",
        ),
        (
            |world| {
                std::fs::File::create(world.path(".claude/settings.json"))
                    .unwrap()
                    .set_len(65 << 20)
                    .unwrap()
            },
            "limit of 64 MiB",
        ),
    ];
    for (spoil, cause) in spoilers {
        let world = World::new();
        spoil(&world);
        world.link(".claude/skills/loop", "loop");
        world.link(".claude/agents/up", "..");
        let envelope = world.bob("status --json").exits(2).says(cause).json();
        let document = &section(&envelope, "host")["document"];
        assert_eq!(each(&document["sections"], "verdict")[..4], ["error", "error", "drift", "ok"]);
        assert_eq!(envelope["next"]["command"], "bob doctor");
    }
}

#[test]
fn runtime_data_is_never_visited() {
    let world = World::new();
    world.link(".claude/projects/x/dead", "/gone");
    world.sh("mkfifo .claude/history.jsonl").exits(0);
    assert_drift(&world, &[]);
}

#[test]
fn an_editor_that_does_not_parse_still_gives_a_command() {
    let mut world = World::new();
    world.set("EDITOR", "vim '");
    world.write(".claude/settings.json", "{\"a\" 1}");
    world.bob("doctor").exits(1).says("Fix: vi +1");
}
