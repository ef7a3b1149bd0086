//! Deny rules, matchers and `if`: each takes effect in the client unless `bob doctor` reports it.

use serde_json::{Value, json};

use crate::api::PROMPT;
use crate::assert_none;
use crate::client::{Conversation, with_client};
use crate::fixture::Fixture;
use crate::world::World;

/// A deny rule, and a call that its author meant it for and that no other rule here is about.
const DENY_RULES: [(&str, &str); 23] = [
    ("Bash(pa run:*)", "Bash(pa run x)"),
    ("Bash(pb run *)", "Bash(ls && pb run)"),
    ("Bash(pc * --force)", "Bash(pc push --force)"),
    ("Bash(pd * --force:*)", "Bash(pd push --force)"),
    ("Bash(pe push :*)", "Bash(pe push x)"),
    ("bash(pf *)", "Bash(pf x)"),
    ("Bash(pg *", "Bash(pg x)"),
    ("Bash (ph *)", "Bash(ph x)"),
    ("Bash(pi *), Bash(pj *)", "Bash(pj x)"),
    ("Read(./.env)", "Bash(cat .env)"),
    ("Read(/@HOME@/notes/**)", "Read(~/notes/todo.md)"),
    ("Read(@HOME@/code/other/**)", "Read(../other/lib.ts)"),
    ("Read($HOME/code/shop/docs/**)", "Read(docs/guide.md)"),
    ("Read(*.{pem,key})", "Read(secrets/key.pem)"),
    ("Read(b.txt:*)", "Read(b.txt)"),
    ("Edit(lock/**)", "Write(lock/a)"),
    ("Write(dist/**)", "Write(dist/a)"),
    ("WebFetch(domain:a.test)", "WebFetch(https://a.test/x)"),
    ("WebFetch(https://b.test/*)", "WebFetch(https://b.test/x)"),
    ("WebFetch(domain:c.test/x)", "WebFetch(https://c.test/x)"),
    ("mcp__db__pi*", "mcp__db__ping"),
    ("mcp__db(query)", "mcp__db__query"),
    ("Task(Plan)", "Agent(Plan)"),
];

/// Events, each with matchers that are meant for something in the session below.
#[rustfmt::skip]
const MATCHERS: [(&str, &[&str]); 11] = [
    ("PreToolUse", &["Bash", "Edit|Write", "Edit, Write", "^Bas.*", "Task", "mcp__db__.*", "bash",
        "Edit Write", "Bash(git *)", "*.ts", "(?i)bash", "mcp__db", "Bas"]),
    ("PostToolUse", &["Read", "read"]),
    ("PostToolUseFailure", &["Bash", "bash"]),
    ("PermissionRequest", &["Write", "write"]),
    ("SessionStart", &["startup", "startup|resume", "Startup"]),
    ("SessionEnd", &["other", "Other"]),
    ("Setup", &["init", "Init"]),
    ("SubagentStart", &["Explore", "explore"]),
    ("SubagentStop", &["Explore", "explore"]),
    ("InstructionsLoaded", &["session_start", "include", "nested_traversal", "path_glob_match", "CLAUDE.md"]),
    ("UserPromptExpansion", &["hello"]),
];

/// Events, each with an `if` that is meant for something in the session below.
#[rustfmt::skip]
const CONDITIONS: [(&str, &[&str]); 3] = [
    ("PreToolUse", &["Bash(git *)", "Bash(git status:*)", "Write(*.ts)", "git *", "bash(git *)",
        "Bash(git *", "Bash(git *)|Bash(npm *)", "WebFetch", "WebFetch(domain:a.test)", "Agent(Explore)",
        "mcp__db__ping", "mcp__db__*", "mcp__db"]),
    ("Stop", &["Bash(git *)"]),
    ("InstructionsLoaded", &["Read(*.md)"]),
];

/// Events that fire whatever their matcher is.
const IGNORING_MATCHERS: [&str; 4] =
    ["UserPromptSubmit", "Stop", "PostToolBatch", "MessageDisplay"];

fn with_server(settings: Value) -> World {
    let mut fixture = Fixture::with_settings(settings);
    let servers =
        json!({"mcpServers": {"db": {"command": "python3", "args": ["@HOME@/server.py"]}}});
    fixture
        .files
        .extend([(".claude.json".into(), servers), ("server.py".into(), json!("@SERVER@"))]);
    fixture.world()
}

/// The ids of what `bob doctor` finds, were these the user's settings.
fn findings(settings: Value) -> Vec<String> {
    with_server(settings).findings()
}

#[test]
#[ignore = "needs Claude Code"]
fn a_deny_rule_denies_unless_it_is_reported() {
    with_client(|client| {
        let denying = |rules: &[&str]| json!({"permissions": {"deny": rules}});
        let world = with_server(denying(&DENY_RULES.map(|(rule, _)| rule)));
        let real = client.session(&world, &DENY_RULES.map(|(_, call)| call));
        let difference = |(index, (rule, _)): (usize, &(&str, &str))| {
            let (verdict, found) = (real.verdict(index), findings(denying(&[rule])));
            (verdict == "not made" || (verdict == "deny") != found.is_empty())
                .then(|| format!("{rule}: Claude Code: {verdict}; bob: {found:?}"))
        };
        assert_none(&DENY_RULES.iter().enumerate().filter_map(difference).collect::<Vec<_>>());
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_hook_fires_unless_it_is_reported() {
    with_client(|client| {
        let mut hooks = Vec::new();
        let mut add = |event, matcher: &str, condition: &str| {
            let command = format!("echo > ~/fired-{}", hooks.len());
            let handler = json!({"type": "command", "command": command, "if": condition});
            hooks.push((event, json!({"matcher": matcher, "hooks": [handler]})));
        };
        for (event, matchers) in MATCHERS {
            matchers.iter().for_each(|matcher| add(event, matcher, ""));
        }
        for (event, conditions) in CONDITIONS {
            conditions.iter().for_each(|condition| add(event, "", condition));
        }
        IGNORING_MATCHERS.into_iter().for_each(|event| add(event, "nothing", ""));

        let mut settings = json!({"hooks": {}});
        for (event, _) in &hooks {
            let groups =
                hooks.iter().filter(|(other, _)| other == event).map(|(_, group)| group.clone());
            settings["hooks"][event] = groups.collect();
        }
        let world = with_server(settings);
        world.write("code/shop/CLAUDE.md", "See @docs/guide.md\n");
        world.write("code/shop/src/CLAUDE.md", "Text.\n");
        world.write("code/shop/.claude/rules/src.md", "---\npaths: [\"src/**\"]\n---\nText.\n");
        world.write(".claude/commands/hello.md", PROMPT);
        let calls = [
            "Bash(git status)",
            "Bash(cat gone)",
            "Read(src/app.ts)",
            "Write(new.ts)",
            "WebFetch(https://a.test/)",
            "mcp__db__ping",
            "Agent(Explore)",
        ];
        let (prompt, args) = ("/hello".to_owned(), vec!["--init".to_owned()]);
        client.converse(
            &world,
            &Conversation { prompt, args, per_turn: 1, ..Conversation::of(&world, &calls) },
        );

        let difference = |(index, (event, group)): (usize, &(&str, Value))| {
            let has_fired = world.path(format!("fired-{index}")).exists();
            let found = findings(json!({"hooks": {*event: [group]}}));
            let agrees = match IGNORING_MATCHERS.contains(event) && group["matcher"] != "" {
                true => has_fired && found == ["hook-matcher-ignored"],
                false => has_fired == found.is_empty(),
            };
            (!agrees).then(|| format!("{event} {group}: fired: {has_fired}; bob: {found:?}"))
        };
        assert_none(&hooks.iter().enumerate().filter_map(difference).collect::<Vec<_>>());
    });
}
