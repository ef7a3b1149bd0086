//! What changed between versions: the client and `bob` both have it from its `since`, and not before.

use serde_json::{Value, json};

use self::Sign::{Found, Loads, Verdict};
use crate::assert_none;
use crate::client::{Client, with_client};
use crate::fixture::Fixture;
use crate::world::hooks;

const PROJECT: &str = "code/shop/.claude/settings.json";
const MANIFEST: &str = ".claude/skills/kit/.claude-plugin/plugin.json";
const CACHED_MANIFEST: &str = ".claude/plugins/cache/mine/kit/1.0.0/.claude-plugin/plugin.json";

/// How the newer behaviour shows.
enum Sign {
    /// The call gets this verdict, from the client and from `bob why`.
    Verdict(&'static str, &'static str),
    /// `Bash(ls)` gets this verdict from the client, and `bob doctor` finds this or nothing.
    Found(&'static str, Option<&'static str>),
    /// The model gets `T_new`, and `bob show` has something active under this topic.
    Loads(&'static str),
}

/// Each starts with the last number of its `since`.
#[rustfmt::skip]
fn cases() -> Vec<(u32, Fixture, Sign)> {
    let (files, user) = (Fixture::with_files, Fixture::with_settings);
    let permissions = |table: Value| user(json!({"permissions": table}));
    let guard = |matcher: &str, mut handler: Value| {
        handler["type"] = json!("command");
        user(json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [handler]}]}}))
    };
    let option = json!({"type": "string", "title": "Port", "description": "Port."});
    let mut with_option = Fixture::all("plugins").swap_remove(0);
    with_option.files.extend(files(json!({
        CACHED_MANIFEST: {"name": "kit", "userConfig": {"port": option}, "hooks": hooks(&["exit 2 # ${user_config.port}"])["hooks"]},
        ".claude/settings.json": {"enabledPlugins": {"kit@mine": true}, "pluginConfigs": {"kit@mine": {"options": {"port": "1"}}}},
    })).files);
    let below_root = files(json!({"code/shop/.claude/settings.local.json": {"permissions": {"deny": ["Bash(ls)"]}}}));
    vec![
        (126, permissions(json!({"defaultMode": "bypassPermissions"})), Verdict("Write(.git/note)", "allow")),
        (139, guard("Bash", json!({"command": "sh", "args": ["-c", "exit 2"]})), Found("deny", None)),
        (157, files(json!({MANIFEST: {"name": "kit"}, ".claude/skills/kit/skills/a/SKILL.md": "---\ndescription: T_new\n---\n"})), Loads("plugins")),
        (163, files(json!({"../managed/managed-settings.json": {"requiredMinimumVersion": "99.0.0"}})), Found("not made", Some("does not start"))),
        (191, guard("Bash,Edit", json!({"command": "exit 2"})), Found("deny", None)),
        (200, permissions(json!({"defaultMode": "manual", "deny": ["Bash(ls)"]})), Verdict("Bash(ls)", "deny")),
        (207, with_option, Found("allow", Some("is refused in a shell line"))),
        (211, Fixture { cwd: Some("code/shop/src".into()), ..below_root }, Verdict("Bash(ls)", "deny")),
        (228, permissions(json!({"defaultMode": "acceptEdits", "deny": ["Read(new.env)"]})), Verdict("Write(new.env)", "deny")),
        (257, files(json!({PROJECT: {"permissions": {"defaultMode": "bypassPermissions"}}})), Verdict("Bash(zorp)", "ask")),
        (257, user(json!({"PreToolUse": hooks(&["true"])["hooks"]["PreToolUse"], "permissions": {"deny": ["Bash(ls)"]}})), Verdict("Bash(ls)", "allow")),
        (257, permissions(json!({"blockReadsOutsideWorkingDirectories": true})), Verdict("Read(~/notes/todo.md)", "deny")),
        (281, files(json!({"code/shop/AGENTS.md": "T_new\n"})), Loads("memory")),
        (295, guard("Bash", json!({"command": "false", "onFailure": "block"})), Found("deny", None)),
        (314, permissions(json!({"blockWritesOutsideWorkingDirectories": true})), Verdict("Write(~/notes/new.md)", "deny")),
        (319, permissions(json!({"denyInsteadOfPrompting": true})), Verdict("Bash(zorp)", "deny")),
        (340, permissions(json!({"defaultMode": "acceptEdits"})), Verdict("Bash(mv a.txt c.txt)", "ask")),
    ]
}

/// Whether the client behaves in the newer way, and whether `bob` says that it does.
fn is_new(client: &Client, fixture: &Fixture, sign: &Sign) -> [bool; 2] {
    let world = fixture.world();
    client.put_on_path(&world);
    let gives = |call, verdict| client.session(&world, &[call]).verdict(0) == verdict;
    // `bob` goes first, since the client changes the world.
    let by_bob = match *sign {
        Verdict(call, verdict) => {
            world.bob(&format!("why --json '{call}'")).json()["verdict"] == verdict
        }
        Found(_, None) => world.findings().is_empty(),
        Found(_, Some(words)) => world.bob("doctor --project --json").out.contains(words),
        Loads(topic) => world.bob("show --json").json()[topic][0]["active"] == true,
    };
    let by_client = match *sign {
        Verdict(call, verdict) => gives(call, verdict),
        Found(verdict, _) => gives("Bash(ls)", verdict),
        Loads(_) => client.session(&world, &[]).told_model("T_new"),
    };
    [by_client, by_bob]
}

#[test]
#[ignore = "needs Claude Code"]
fn each_change_is_in_the_versions_that_bob_says() {
    with_client(|client| {
        let mut differences = Vec::new();
        for client in [client, &client.older()] {
            let said = client.run(&Fixture::default().world(), "--version").exits(0).out;
            let version = said.split(' ').next().unwrap();
            let numbers = Vec::from_iter(version.split('.').map(|it| it.parse::<u32>().unwrap()));
            for (since, fixture, sign) in cases() {
                let [by_client, by_bob] = is_new(client, &fixture, &sign);
                if [by_client, by_bob] != [numbers >= vec![2, 1, since]; 2] {
                    differences.push(format!(
                        "{version} has the change of 2.1.{since}: Claude Code: {by_client}; bob: {by_bob}: {}",
                        json!(fixture.files)
                    ));
                }
            }
        }
        assert_none(&differences);
    });
}
