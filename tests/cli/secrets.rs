//! A marked secret stands wherever one can, and no command shows or stores it.

use serde_json::{Value, json};

use crate::world::{World, each};

const SECRET: &str = "s3cret";

/// The commands that need more words than their name, or that would not end without them.
const ARGUMENTS: [(&str, &[&str]); 21] = [
    ("status", &["", "--live", "--workspace", "--scope host", "--scope project", "--scope fleet"]),
    ("doctor", &["", "--project"]),
    ("fix", &["--dry-run", ""]),
    ("keep", &["--all --dry-run", "--all --with-env --dry-run", "--all"]),
    ("deploy", &["--dry-run --overwrite settings.json", "--save-only", ""]),
    ("undo", &["--list", "--dry-run", ""]),
    ("why", &["Bash(ls)"]),
    ("fleet", &["snapshot", "publish", "view", "diff farm-01 --no-live"]),
    ("monitor", &["--once"]),
    ("events", &["--workspace"]),
    ("ledger", &["verify"]),
    ("backup", &["status"]),
    ("ritual", &["due"]),
    ("chores", &["status"]),
    ("check", &["--all"]),
    ("warp", &["status"]),
    ("dash", &["", "global"]),
    ("reconcile", &["--report"]),
    ("completions", &["bash"]),
    ("serve", &["--help"]),
    ("tui", &["--help"]),
];

fn settings(secret: &str) -> Value {
    let url = format!("https://me:{secret}@example.invalid/{secret}?a={secret}");
    let commands = [
        format!("~/gone.sh --key {secret}"),
        format!("'/opt/notify --key {secret}'"),
        format!("KEY={secret} absent-program {secret}"),
        format!("KEY= {secret}"),
        format!("notify --key\n{secret}"),
        format!("echo https://example.invalid/?a=1&{secret}"),
        format!("$HOME/a.sh {secret} <<< {secret}"),
        url.clone(),
    ];
    let mut hooks: Vec<_> =
        commands.iter().map(|command| json!({"type": "command", "command": command})).collect();
    hooks.push(
        json!({"type": "command", "command": format!("/opt/notify -H {secret}"), "args": [secret]}),
    );
    hooks.push(json!({"type": "http", "url": url, "headers": {"X-Key": secret}}));
    hooks.push(json!({"type": "prompt", "prompt": secret}));
    json!({
        "env": {"KEY": secret, "PATHS": format!("$HOME/{secret}")},
        "Env": {"KEY": secret},
        "apiKeyHelper": format!("get-key {secret}"),
        "statusLine": {"type": "command", "command": format!("~/line.sh {secret}")},
        "hooks": {"Stop": [{"hooks": hooks}], "stop": [{"hooks": [{"type": "command", "command": format!("true {secret}")}]}]},
        "permissions": {"deny": ["bash(rm *)"]},
    })
}

fn planted() -> World {
    let mut world = World::new();
    world.source("");
    world.project("shop");
    let servers = json!({
        "a": {"command": "absent-server", "args": [SECRET], "env": {"KEY": SECRET}},
        "b": {"type": "http", "url": format!("https://example.invalid/{SECRET}"), "headers": {"X-Key": SECRET}},
        "c": {"command": format!("npx server --key {SECRET}")},
    });
    world.write_json("setup/settings.json", &settings(&format!("old-{SECRET}")));
    world.commit("setup");
    for file in [
        ".claude/settings.json",
        "code/shop/.claude/settings.json",
        "../managed/managed-settings.json",
    ] {
        world.write_json(file, &settings(SECRET));
    }
    world.write(
        "code/shop/.claude/settings.local.json",
        format!("{:#}", settings(SECRET)).replace("\n}", ",\n}"),
    );
    world.write_json("code/shop/.mcp.json", &json!({"mcpServers": servers}));
    let project =
        json!({"hasTrustDialogAccepted": true, "mcpServers": servers, "history": [SECRET]});
    world.write_json(".claude.json", &json!({"oauthAccount": {"emailAddress": SECRET}, "mcpServers": servers, "projects": {world.abs("code/shop"): project}}));
    let hook = format!(
        "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: ~/gone.sh {SECRET}\n"
    );
    world.write(
        ".claude/skills/pdf/SKILL.md",
        format!("\n---\ndescription: Reads PDFs\n{hook}---\nRead.\n"),
    );
    let backup = json!({"schedule": "@daily", "directory": format!("sftp://me:{SECRET}@example.invalid/db")});
    world.write_json(
        "code/shop/dev.json",
        &json!({"environments": {"production": {"backup": backup}}}),
    );
    world.git("code/shop", &format!("remote add origin https://me:{SECRET}@github.com/acme/shop"));
    world.config(&format!(
        "[fleet]\nshare = '~/share'\n[notify]\ncommand = ['absent {SECRET}', '{SECRET}']\n\
         [[engines]]\nname = 'x'\ngraded = true\ncommand = ['false', '{SECRET}']\n\
         [[engines]]\nname = 'y'\ncommand = ['absent --key {SECRET}']\n"
    ));
    world.write("share/.keep", "");
    world
}

#[test]
fn no_command_or_format_shows_or_stores_one() {
    let world = planted();
    assert!(each(&world.bob("doctor --project --json").json()["findings"], "id").len() > 10);
    let before = world.contents("");
    let mut runs = Vec::new();
    // From the help, so that a new command joins by itself.
    for command in crate::world::commands(&world.bob("--help").out) {
        let more =
            ARGUMENTS.iter().find(|(name, _)| *name == command).map_or(&[""][..], |(_, more)| more);
        runs.extend(
            more.iter()
                .flat_map(|more| ["-v", "--json"].map(|flag| format!("{command} {more} {flag}"))),
        );
    }
    for command in ["status", "lint"] {
        let refusal = world.bob(&format!("{command} --format none")).err;
        let formats = refusal
            .split_once("possible values: ")
            .map_or("", |(_, formats)| formats.split(']').next().unwrap());
        runs.extend(
            formats.split_terminator(", ").map(|format| format!("{command} --format {format}")),
        );
    }
    assert!(runs.len() > 80);
    for args in &runs {
        let run = world.bob(args);
        assert!(
            !format!("{}{}", run.out, run.err).contains(SECRET),
            "bob {args}:\n{}{}",
            run.out,
            run.err
        );
    }
    // The journal is there to give files back whole, and only its owner can read it.
    let is_a_copy = |path: &std::path::Path| {
        ["replaced", "journal/contents"]
            .iter()
            .any(|name| path.starts_with(world.path(".local/state/bob").join(name)))
    };
    for (path, (content, _)) in world
        .contents("")
        .iter()
        .filter(|(path, _)| !before.contains_key(*path) && !is_a_copy(path))
    {
        assert!(!content.contains(SECRET), "{path:?}");
    }
}

#[test]
fn a_config_error_quotes_no_command_line() {
    let world = World::new();
    world.config(&format!("[notify]\ncommand = 'notify -u me:{SECRET}'\n"));
    let run = world.bob("status").exits(2).says("a list in square brackets");
    assert!(!run.err.contains(SECRET));
}
