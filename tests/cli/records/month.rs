//! `bob show usage`, and a bare `bob why`.

use serde_json::{Value, json};

use super::rows::{
    SHOP, approved, call, crash, ended, guarded, hook, prompt, refused, session, session_in, tool,
    typed,
};
use crate::world::{AGENT, SKILL, World};

fn suggested(world: &World) -> Value {
    let report = world.bob("why --json").exits(0).json();
    report["suggestions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["rule"], it["prompts"]]))
        .collect()
}

fn approvals(command: &str, times: usize) -> Vec<Value> {
    (0..times).flat_map(|_| approved(call(command, []))).collect()
}

#[test]
fn usage_says_what_is_loaded_and_what_was_used_here() {
    let world = guarded();
    for name in ["pdf", "idle", "old", "elsewhere"] {
        world.write(format!(".claude/skills/{name}/SKILL.md"), SKILL.replace("pdf", name));
    }
    world.write(".claude/agents/reviewer.md", AGENT);
    world.write_json(
        ".claude.json",
        &json!({"mcpServers": {"my.db": {"command": "cat"}, "my": {"command": "cat"}}}),
    );
    world.write(format!("{SHOP}/CLAUDE.md"), "See @style.md\n");
    world.write(format!("{SHOP}/style.md"), "Be brief.\n".repeat(500));
    let context = json!({"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "date"}]}]}});
    world.write_json(format!("{SHOP}/.claude/settings.json"), &context);
    world.bob("show usage").exits(0).says("what is used is not known");

    let skill = |name| tool("Skill", json!({"skill": name}), []);
    session(&world, "40d", [skill("old")]);
    session_in(&world, "code/shop-two", "1h", [skill("elsewhere")]);
    let added = vec![prompt(), hook("UserPromptSubmit", "date", 1500, &"x".repeat(2000))];
    let agent = tool("Agent", json!({"subagent_type": "reviewer"}), []);
    let main = session(&world, "2h", [skill("pdf"), vec![typed("pdf")], added, agent, crash()]);
    world.write(main.with_file_name("fork.jsonl"), world.read(&main));
    let inner = session(&world, "2h", [tool("mcp__my_db__query", json!({}), [])]);
    world.write(main.with_extension("").join("subagents/agent-a.jsonl"), world.read(&inner));
    world.remove(inner);

    insta::assert_snapshot!(world.bob("show usage").screen());
    world.bob("show usage --since 60d").says("2 skills: elsewhere, idle");
    assert_eq!(world.bob("show --json").json().get("usage"), None);
    world.bob("show hooks --since 1d").exits(2);
}

#[test]
fn a_rule_goes_into_the_users_settings_when_several_projects_need_it() {
    let mut world = guarded();
    world.project("blog");
    world.cd(SHOP);
    world.bob("why").exits(0).says("recorded no permission prompt in 30 days");
    session(
        &world,
        "2h",
        [
            approvals("cargo test --lib", 2),
            approvals("just lint src", 3),
            approvals("make docs", 2),
        ],
    );
    session_in(&world, "code/blog", "1h", [approvals("cargo test a | tail -5", 2)]);
    session(&world, "40d", [approvals("make docs", 5)]);
    insta::assert_snapshot!(world.bob("why").screen());

    world.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(cargo test *)"]}}"#);
    assert_eq!(suggested(&world), json!([["Bash(just lint *)", 3]]));
}

#[test]
fn no_rule_is_suggested_that_would_not_help_or_is_not_wanted() {
    let decided = |fields: Value| {
        (0..3).flat_map(|_| ended(call("just lint a", []), fields.clone(), "")).collect()
    };
    let by_person = json!({"decision": "accept", "source": "user_temporary"});
    for (steps, permissions) in [
        (
            [1, 2, 3].map(|it| approvals(&format!("uv run python -c 'print({it})'"), 1)).into(),
            json!({}),
        ),
        (
            vec![approvals("git push origin a", 3), refused(call("make && git push --force", []))],
            json!({}),
        ),
        (vec![approvals("git push origin a", 3)], json!({"ask": ["Bash(git push *)"]})),
        (
            ["a", "b", "c"].map(|it| approvals(&format!("just lint && ./{it}.sh"), 1)).into(),
            json!({}),
        ),
        (
            vec![decided(json!({"permissionDecision": by_person, "entrypoint": "sdk-cli"}))],
            json!({}),
        ),
        (
            vec![decided(
                json!({"permissionDecision": {"decision": "accept", "source": "user_permanent", "reasonType": "rule"}}),
            )],
            json!({}),
        ),
        (
            vec![decided(
                json!({"permissionDecision": {"decision": "accept", "source": "user_temporary", "reasonCode": "hook:PreToolUse"}}),
            )],
            json!({}),
        ),
    ] {
        let world = guarded();
        world.write_json(".claude/settings.json", &json!({"permissions": permissions}));
        session(&world, "2h", steps.clone());
        assert_eq!(suggested(&world), json!([]), "{steps:?}");
    }
}
