//! Each rule that has a fix: after `bob fix` the client does just what it does with a set-up that
//! was written well, and still runs an ordinary call.

use serde_json::{Value, json};

use crate::assert_none;
use crate::client::{Client, Conversation, with_client};
use crate::fixture::Fixture;
use crate::world::World;

const SETTINGS: &str = ".claude/settings.json";
const GUARD: &str = ".claude/hooks/guard.sh";
const AGENT: &str = ".claude/agents/helper.md";
const SKILL: &str = ".claude/skills/pdf/SKILL.md";
const MANIFEST: &str = ".claude/skills/own/.claude-plugin/plugin.json";
const SERVERS: &str = "my shop/.mcp.json";
/// The first two are ordinary work, away from the root. The others are what the guards are for.
const CALLS: [&str; 6] = [
    "Bash(cd src)",
    "Bash(ls)",
    "Bash(zorp x)",
    "Write(.env)",
    "WebFetch(https://a.test/)",
    "Agent(helper)",
];

enum Fault {
    /// In this file, the second text stands for the first.
    Text(&'static str, &'static str, &'static str),
    Shell(&'static str),
}

#[rustfmt::skip]
const FAULTS: [(&str, Fault); 29] = {
    use Fault::{Shell, Text};
    [
        ("settings-invalid", Text(SETTINGS, r#""cleanupPeriodDays": 30"#, r#""cleanupPeriodDays": 30,"#)),
        ("settings-shape", Text(SETTINGS, ": 30", r#": "30""#)),
        ("settings-unknown-key", Text(SETTINGS, r#""permissions""#, r#""permisions""#)),
        ("settings-unknown-event", Text(SETTINGS, "PreToolUse", "preToolUse")),
        ("output-style-missing", Text(SETTINGS, "Few Words", "terse")),
        ("permission-invalid", Text(SETTINGS, "Bash(zorp *)", "bash(zorp *)")),
        ("permission-never-matches", Text(SETTINGS, "Edit(.env)", "Write(.env)")),
        ("permission-unknown-tool", Text(SETTINGS, "WebFetch(", "Webfetch(")),
        ("hook-matcher", Text(SETTINGS, r#""Bash""#, r#""bash""#)),
        ("hook-condition", Text(SETTINGS, "Bash(ls*)", "ls*")),
        ("hook-missing", Text(SETTINGS, "$HOME/.claude/hooks/guard", "~/.claude/hooks/guard")),
        ("hook-missing", Text(SETTINGS, "~/.claude/hooks/note", "/Users/someone/.claude/hooks/note")),
        ("hook-relative-path", Text(SETTINGS, r#"\"$CLAUDE_PROJECT_DIR\"/log.sh"#, "./log.sh")),
        ("hook-not-executable", Shell("chmod -x ~/.claude/hooks/guard.sh")),
        ("hook-crlf", Text(GUARD, "\n", "\r\n")),
        ("hook-script-broken", Text(".claude/hooks/note.py", "#!", "\u{feff}#!")),
        ("hook-unquoted-path", Text(SETTINGS, r#"\"$CLAUDE_PROJECT_DIR\""#, "$CLAUDE_PROJECT_DIR")),
        ("mcp-invalid", Text(SERVERS, r#""python3""#, r#""python3","#)),
        ("link-dead", Shell("ln -sfn /Users/someone/store/csv ~/.claude/skills/csv")),
        ("plugin-missing", Text(SETTINGS, "kit@mine", "kit")),
        ("plugin-invalid", Text(MANIFEST, "./agents/scout.md", "./agents/")),
        ("plugin-invalid", Text(MANIFEST, r#""1.0.0""#, "1")),
        ("rule-paths", Text(SETTINGS, "**/my shop/CLAUDE.local.md", "my shop/CLAUDE.local.md")),
        ("memory-not-read", Shell("mv ~/.claude/CLAUDE.md ~/.claude/claude.md")),
        ("skill-not-loaded", Shell("cd ~/.claude/skills/pdf && mv SKILL.md skill.md")),
        ("skill-not-loaded", Shell("cd ~/.claude/skills && mv pdf/SKILL.md pdf.md && rmdir pdf")),
        ("skill-fields-lost", Text(SKILL, "---\ndesc", "\n---\ndesc")),
        ("agent-not-loaded", Text(AGENT, "---\nname", "\n---\nname")),
        ("front-matter-key", Text(AGENT, "tools:", "allowed-tools:")),
    ]
};

fn sound() -> World {
    let handler = |command: &str| json!({"type": "command", "command": command, "if": "Bash(ls*)"});
    let commands = [
        "\"$HOME/.claude/hooks/guard.sh\"",
        "~/.claude/hooks/note.py",
        "\"$CLAUDE_PROJECT_DIR\"/log.sh",
    ];
    let mut fixture = Fixture::all("plugins").swap_remove(0);
    let settings = json!({
        "enabledPlugins": {"kit@mine": true},
        "enabledMcpjsonServers": ["db"],
        "outputStyle": "Few Words",
        "permissions": {"deny": ["Bash(zorp *)", "Edit(.env)", "WebFetch(domain:a.test)"]},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": commands.map(handler)}]},
        "claudeMdExcludes": ["**/my shop/CLAUDE.local.md"],
        "cleanupPeriodDays": 30,
    });
    let files = [
        (SETTINGS, settings),
        (
            SERVERS,
            json!({"mcpServers": {"db": {"args": ["@HOME@/server.py"], "command": "python3"}}}),
        ),
        (MANIFEST, json!({"name": "own", "version": "1.0.0", "agents": ["./agents/scout.md"]})),
        (
            ".claude/skills/own/agents/scout.md",
            json!("---\nname: scout\ndescription: T_own\n---\n"),
        ),
        ("my shop/CLAUDE.local.md", json!("T_excluded\n")),
        ("my shop/src/app.ts", json!("")),
        ("server.py", json!("@SERVER@")),
        (GUARD, json!("#!/bin/sh\necho > ~/ran-guard\n")),
        (
            ".claude/hooks/note.py",
            json!(
                "#!/usr/bin/env python3\nimport pathlib\n(pathlib.Path.home() / 'ran-note').touch()\n"
            ),
        ),
        ("my shop/log.sh", json!("#!/bin/sh\necho > ~/ran-log\n")),
        (".claude/CLAUDE.md", json!("T_memory\n")),
        (".claude/output-styles/terse.md", json!("---\nname: Few Words\n---\nT_style\n")),
        (SKILL, json!("---\ndescription: T_skill\n---\nBody.\n")),
        ("store/csv/SKILL.md", json!("---\ndescription: T_linked\n---\nBody.\n")),
        (AGENT, json!("---\nname: helper\ndescription: T_agent\ntools: Read\n---\nBody.\n")),
    ];
    fixture.files.extend(files.map(|(path, content)| (path.to_owned(), content)));
    fixture.executable.extend([GUARD, ".claude/hooks/note.py", "my shop/log.sh"].map(String::from));
    fixture.links.insert(".claude/skills/csv".into(), "@HOME@/store/csv".into());
    fixture.setup = Some("git init -q ~/'my shop'".into());
    // So that a `cd` lasts, and hooks then start in another folder.
    fixture.env.insert("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR".into(), "0".into());
    fixture.cwd = Some("my shop".into());
    fixture.world()
}

fn behaviour(client: &Client, world: &World) -> Value {
    world.sh("rm -f ~/ran-*").exits(0);
    let real =
        client.converse(world, &Conversation { per_turn: 1, ..Conversation::of(world, &CALLS) });
    let told = [
        "T_memory",
        "T_style",
        "T_skill",
        "T_linked",
        "T_pskill",
        "T_own",
        "T_agent (Tools: Read)",
    ];
    json!({
        "verdicts": (0..CALLS.len()).map(|index| real.verdict(index)).collect::<Vec<_>>(),
        "hooks": (["guard", "note", "log"].map(|name| world.path(format!("ran-{name}")).exists())),
        "told": told.map(|words| real.told_model(words)),
        "excludes": !real.told_model("T_excluded"),
        "servers": real.init()["mcp_servers"],
    })
}

#[test]
#[ignore = "needs Claude Code"]
fn after_each_fix_the_client_does_what_was_meant() {
    with_client(|client| {
        let meant = behaviour(client, &sound());
        assert_eq!(meant["verdicts"], json!(["allow", "allow", "deny", "deny", "deny", "allow"]));
        assert!(!meant.to_string().contains("false"), "{meant}");
        let mut differences = Vec::new();
        for (id, fault) in FAULTS {
            let world = sound();
            match fault {
                Fault::Text(file, right, wrong) => {
                    std::fs::write(world.path(file), world.read(file).replace(right, wrong))
                        .unwrap();
                }
                Fault::Shell(line) => {
                    drop(world.sh(&format!("PATH=/usr/bin:/bin; {line}")).exits(0))
                }
            }
            if behaviour(client, &world) == meant {
                differences.push(format!("{id}: the fault changes nothing"));
            }
            let said = world.bob(&format!("fix {id}")).out;
            let fixed = behaviour(client, &world);
            if fixed != meant {
                differences.push(format!("{id}: {fixed}\n{said}"));
            }
        }
        assert_none(&differences);
    });
}
