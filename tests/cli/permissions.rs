//! Permission rules and matchers: the findings, and `bob why`.

use serde_json::{Value, json};

use crate::world::{World, hooks, ids};

fn with_rules(permissions: &Value) -> World {
    let mut world = World::new();
    world.project("shop");
    world.write_json(".claude/settings.json", &json!({"permissions": permissions}));
    world
}

#[test]
fn each_dead_rule_comes_with_one_that_works() {
    for (rule, meant, call) in [
        ("bash(rm *)", "Bash(rm *)", "Bash(rm x)"),
        ("Bash(rm *", "Bash(rm *)", "Bash(rm x)"),
        ("Bash (rm *)", "Bash(rm *)", "Bash(rm x)"),
        ("Bash(git push :*)", "Bash(git push *)", "Bash(git push x)"),
        ("Bash(git * --force:*)", "Bash(git * --force*)", "Bash(git push --force)"),
        ("Bash(rm *), Bash(dd *)", r#"Bash(rm *)", "Bash(dd *)"#, "Bash(dd x)"),
        ("Read(/etc/ssl/**)", "Read(//etc/ssl/**)", "Read(/etc/ssl/key)"),
        ("Write(/etc/ssl/**)", "Edit(//etc/ssl/**)", "Write(/etc/ssl/key)"),
        ("Read($HOME/vault/**)", "Read(~/vault/**)", "Read(~/vault/key)"),
        ("Read(*.{pem,key})", r#"Read(*.pem)", "Read(*.key)"#, "Read(a.key)"),
        ("WebFetch(https://a.test/*)", "WebFetch(domain:a.test)", "WebFetch(https://a.test/x)"),
        ("mcp__db__.*", "mcp__db__*", "mcp__db__query"),
        ("mcp__db(query)", "mcp__db__query", "mcp__db__query"),
    ] {
        let world = with_rules(&json!({"deny": [rule]}));
        let finding = world.bob("doctor --json").exits(1).json()["findings"][0].take();
        assert_eq!(
            (&finding["impact"], &finding["help"]),
            (&json!("unprotected"), &json!(format!("write `\"{meant}\"`"))),
            "{rule}"
        );
        let why = world.bob(&format!("why --json '{call}'")).json();
        assert!(why["verdict"] != "deny" && why["near_misses"][0]["text"] == rule, "{why}");

        world.write(
            ".claude/settings.json",
            format!(r#"{{"permissions": {{"deny": ["{meant}"]}}}}"#),
        );
        assert_eq!(world.bob("doctor --json").exits(0).json()["findings"], json!([]), "{meant}");
        world.bob(&format!("why '{call}'")).says("deny: a deny rule matches");
    }
}

#[test]
fn rules_that_only_look_wrong() {
    for rule in [
        "Bash(rm -rf /*:*)",
        "Bash(npm run test:* -w)",
        "Bash(rm -rf .*)",
        "Bash(echo ${HOME})",
        "Read(//etc/**)",
        "Write(*)",
        "Task(Plan)",
        "mcp__*",
    ] {
        assert_eq!(
            with_rules(&json!({"deny": [rule]})).bob("doctor --json").json()["findings"],
            json!([]),
            "{rule}"
        );
    }
}

#[test]
fn a_dead_rule_beside_one_that_works_is_a_note() {
    let world = with_rules(&json!({"deny": ["Write(./.env*)", "Read(**/.env)"]}));
    world.bob("doctor").exits(0).says("it is not needed");
}

#[test]
fn only_an_allow_rule_that_is_wholly_covered_is_shadowed() {
    for (allow, ask, is_shadowed) in [
        ("Bash(git push origin:*)", "Bash(git push *)", true),
        ("Edit(src/**/*.rs)", "Edit(src/**)", true),
        ("Bash(git *)", "Bash(git push *)", false),
        ("Bash(git push *)", "Bash(git push)", false),
        ("Edit(**/*.rs)", "Edit(/*.rs)", false),
    ] {
        let report =
            with_rules(&json!({"allow": [allow], "ask": [ask]})).bob("doctor --json").json();
        assert_eq!(
            ids(&report, "note").contains(&"permission-shadowed"),
            is_shadowed,
            "{allow} under {ask}"
        );
    }
}

#[test]
fn matchers() {
    let world = World::new();
    for (matcher, severity) in [
        ("bash", Some("drift")),
        ("Edit Write", Some("drift")),
        ("Edit|Bash(git *)", Some("drift")),
        ("mcp__db", Some("drift")),
        ("*.ts", Some("drift")),
        ("MultiEdit", Some("note")),
        ("^(a+)+$", Some("note")),
        ("Edit|Write|MultiEdit", None),
        ("Notebook.*", None),
        ("Task(Create|Update)", None),
        ("mcp__db__.*", None),
    ] {
        let mut settings = hooks(&["true"]);
        settings["hooks"]["PreToolUse"][0]["matcher"] = json!(matcher);
        world.write_json(".claude/settings.json", &settings);
        assert_eq!(
            world.bob("doctor --json").json()["findings"][0]["severity"].as_str(),
            severity,
            "{matcher}"
        );
    }
}

#[test]
fn the_screens_of_why() {
    let world = with_rules(&json!({}));
    let mut settings = hooks(&["true"]);
    settings["permissions"] = json!({"allow": ["Bash(make *)"], "deny": ["Read(/etc/ssl/**)"]});
    world.write_json(".claude/settings.json", &settings);
    world.write_json(
        "code/shop/.claude/settings.json",
        &json!({"permissions": {"allow": ["Bash(cargo *)"]}}),
    );
    let calls = [
        "Bash(make test && ls)",
        "Bash(cargo build)",
        "Read(/etc/ssl/key)",
        "bash(ls)",
        "git push",
    ];
    let screens = calls.map(|call| {
        format!("$ bob why '{call}'\n{}", world.bob(&format!("why '{call}'")).screen())
    });
    insta::assert_snapshot!(screens.join("\n\n"));
}

#[test]
fn a_hook_that_fails_closed_denies() {
    let world = with_rules(&json!({}));
    world.program("python3", "exit 2");
    world.write_json(".claude/settings.json", &hooks(&["python3 ~/gone.py"]));
    world.bob("why Bash(ls)").exits(0).says("deny: a hook fails");
    world.bob("why Read(x)").exits(0).says("allow:");
}

#[test]
fn a_hooks_if_fires_wherever_the_command_is_unclear() {
    let world = with_rules(&json!({}));
    for (condition, command, fires) in [
        ("Bash(git *)", "sudo git diff", true),
        ("Bash(git push *)", "git 'push' origin", true),
        ("Bash(git *)", "make $FLAGS", false),
        ("Bash(git *)", "make 'a b' $FLAGS", true),
        ("Bash(git *)", "cd src && make $FLAGS", true),
        ("Bash(git *)", "make 2>&1 # why", true),
        ("Bash(git)", "make $FLAGS", true),
        ("Bash(git push *)", "make $HOME", false),
    ] {
        let mut settings = hooks(&["true"]);
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["if"] = json!(condition);
        world.write_json(".claude/settings.json", &settings);
        let why = world.bob(&format!("why --json \"Bash({command})\"")).json();
        assert_eq!(why["hooks"][0].is_object(), fires, "{condition} on {command}");
    }
}

#[test]
fn matchers_of_events_without_a_tool() {
    let world = World::new();
    for (event, matcher, id) in [
        ("InstructionsLoaded", "session_start|include", None),
        ("InstructionsLoaded", "CLAUDE.md", Some("hook-matcher")),
        ("ConfigChange", "user_setting", Some("hook-matcher")),
        ("FileChanged", ".envrc|.env", None),
        ("FileChanged", "*.txt", Some("hook-matcher")),
        ("Notification", "permission_prompt", None),
        ("TaskCompleted", "deploy", Some("hook-matcher-ignored")),
    ] {
        let group = json!({"matcher": matcher, "hooks": [{"type": "command", "command": "true"}]});
        world.write_json(".claude/settings.json", &json!({"hooks": {event: [group]}}));
        let report = world.bob("doctor --json").json();
        assert_eq!(report["findings"][0]["id"].as_str(), id, "{event} {matcher}");
    }
}

#[test]
fn plan_mode_does_not_go_by_an_allow_rule_for_an_mcp_tool() {
    let world = with_rules(&json!({"allow": ["mcp__db"], "deny": ["mcp__db__drop"]}));
    world.bob("why mcp__db__ping").says("allow:");
    world.bob("why --mode plan mcp__db__ping").says("unknown:");
    world.bob("why --mode plan mcp__db__drop").says("deny:");
}

#[test]
fn a_hooks_if_cannot_select_a_domain_an_agent_or_a_server() {
    let world = with_rules(&json!({}));
    for (condition, call, fires) in [
        ("WebFetch", "WebFetch(https://a.test/)", true),
        ("WebFetch(domain:a.test)", "WebFetch(https://a.test/)", false),
        ("Agent(Plan)", "Agent(Plan)", false),
        ("mcp__db__ping", "mcp__db__ping", true),
        ("mcp__db__*", "mcp__db__ping", false),
    ] {
        let hook = json!({"type": "command", "command": "true", "if": condition});
        world.write_json(
            ".claude/settings.json",
            &json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}),
        );
        let why = world.bob(&format!("why --json '{call}'")).json();
        assert_eq!(why["hooks"][0].is_object(), fires, "{condition}");
        world.bob("doctor").exits(if fires { 0 } else { 1 });
    }
}

#[test]
fn a_hook_lifts_no_deny_rule() {
    let world = with_rules(&json!({}));
    let mut settings = hooks(&["true"]);
    settings["permissions"] = json!({"deny": ["Bash(rm *)"]});
    world.write_json(".claude/settings.json", &settings);
    world.bob("why 'Bash(rm x)'").says("runs first, but cannot allow this call");
    world.bob("why --mode dontAsk 'Bash(make)'").says("deny:").says("may decide otherwise");
}

#[test]
fn a_program_is_no_misspelt_tool_and_a_guess_is_no_help() {
    for (rule, meant) in [
        ("ls", Some("Bash(ls *)")),
        ("head", Some("Bash(head *)")),
        ("kill", Some("Bash(kill *)")),
        ("grep", Some("Grep")),
        ("raed", Some("Read")),
        ("Head", None),
        ("ls(-la)", None),
        ("Bash(:*|sh)", None),
        ("Bash(:* x)", None),
        ("Bash(curl:*|sh:*)", None),
    ] {
        let report = with_rules(&json!({"deny": [rule]})).bob("doctor --json").json();
        let help = meant.map(|meant| format!("write `\"{meant}\"`"));
        assert_eq!(report["findings"][0].get("help"), Some(&json!(help)), "{rule}");
    }
}

#[test]
fn a_bare_command_is_denied_with_any_arguments_once_it_is_fixed() {
    let world = with_rules(&json!({"allow": ["Bash"], "deny": ["git push", "rm -rf", "sudo"]}));
    world.bob("fix").exits(0);
    for call in ["git push", "git push origin main", "rm -rf build", "sudo ls"] {
        assert_eq!(world.bob(&format!("why 'Bash({call})' --json")).json()["verdict"], "deny");
    }
}

#[test]
fn manual_is_a_mode() {
    let world = with_rules(&json!({"defaultMode": "manual"}));
    assert!(!world.bob("why make").out.contains("no mode is set"));
}

#[test]
fn a_runner_without_arguments_runs_nothing() {
    for (rule, is_open) in
        [("Bash(awk)", false), ("Bash(ssh -V *)", false), ("Bash(python3)", true)]
    {
        let world = with_rules(&json!({"allow": [rule], "deny": ["Read(.env)"]}));
        assert_eq!(world.findings().contains(&"permission-bypassed".to_owned()), is_open, "{rule}");
    }
}
