//! The project scope, `bob ready` and `bob reconcile`.

use serde_json::{Value, json};

use crate::world::{AGENT, SCRIPT, SKILL, World, each, hooks, section};

const MANIFEST: &str = ".config/bob/provisions/shop.json";

fn shop() -> World {
    let mut world = World::new();
    world.project("shop");
    world.write(".claude/registry/skills/pdf/SKILL.md", SKILL);
    world.write(".claude/registry/agents/reviewer.md", AGENT);
    world
}

fn state_of(world: &World, args: &str, step: &str) -> Value {
    let report = world.bob(&format!("ready --json {args}")).json();
    report["steps"].as_array().unwrap().iter().find(|found| found["name"] == step).unwrap()["state"]
        .clone()
}

#[test]
fn the_screens() {
    let world = shop();
    world.manage("shop", json!({"skills": ["pdf"], "agents": ["reviewer"], "rituals": [{"key": "deps", "every_days": 7}]}));
    world.write("code/shop/.claude/agents/local.md", "---\nname: local\n---\n");
    insta::assert_snapshot!(
        "scope",
        world.bob("status --scope project --reconcile-preview").screen()
    );
    insta::assert_snapshot!("ready", world.bob("ready").screen());
}

#[test]
fn each_section_is_what_its_own_command_prints() {
    let mut world = shop();
    world.manage("shop", json!({"skills": ["pdf"], "rituals": [{"key": "deps", "every_days": 7}]}));
    world.write_json(
        "code/shop/dev.json",
        &json!({"environments": {"p": {"backup": {"schedule": "@daily", "directory": "."}}}}),
    );
    let chore = json!({"slug": "deps", "staleness": {"signal": "elapsed-time", "periodDays": 7, "graceDays": 1}});
    world.write_json("code/shop/.gzkit/chores/registry.json", &json!({"chores": [chore]}));
    let blocked =
        json!({"currentNode": "requirements-definition", "decisions": {"phase-selection": true}});
    world.write_json("code/shop/docs/specs/issue-1/work-item-state.json", &blocked);
    world.commit("code/shop");
    world.cd("");
    let status =
        world.bob("status --scope project code/shop --dry-run --reconcile-preview --json").exits(1);
    let envelope = status.json();
    assert_eq!(
        each(&envelope["sections"], "verdict"),
        ["drift", "drift", "ok", "drift", "drift", "drift", "drift"]
    );
    for (name, command, code, graded) in [
        ("project", "ready code/shop --dry-run", 1, true),
        ("rituals", "ritual due code/shop", 0, false),
        ("backups", "backup status code/shop", 1, true),
        ("reconcile_preview", "reconcile code/shop --report", 1, false),
        ("chores", "chores status code/shop", 0, false),
        ("work_items", "check --all --repo code/shop", 1, false),
    ] {
        let own = world.bob(&format!("{command} --json")).exits(code);
        assert!(status.out.contains(&format!("\"document\":{}", own.out.trim())), "{name}");
        assert_eq!(section(&envelope, name)["graded"], graded, "{name}");
    }
}

#[test]
fn informational_sections_never_move_the_verdict() {
    let world = shop();
    let envelope = world.bob("status --scope project --json").exits(0).json();
    assert_eq!(each(&envelope["sections"], "name"), ["project", "readiness", "rituals", "backups"]);
    assert_eq!(
        (&section(&envelope, "rituals")["verdict"], &envelope["rituals_overdue"]),
        (&json!("error"), &json!(null))
    );
    world.bob("status --scope project").says("backups: none declared");
}

#[test]
fn converging_links_what_the_manifest_and_the_home_provide() {
    let world = shop();
    world.write(".claude/commands/go.md", "Go.\n");
    world.script(".claude/hooks/guard.sh", SCRIPT);
    world.manage("shop", json!({"skills": ["pdf"], "agents": ["reviewer"]}));
    world.link(
        "code/shop/.claude/agents/reviewer.md",
        "/Users/someone/.claude/registry/agents/reviewer.md",
    );
    world.link("code/shop/.claude/hooks/guard.sh", "/home/someone/.claude/hooks/guard.sh");
    assert_eq!(state_of(&world, "--dry-run", "links"), "pending");
    world.bob("doctor --project .").exits(1).says("link-missing");
    assert_eq!(state_of(&world, "", "links"), "done");
    for (path, content) in [
        ("skills/pdf/SKILL.md", SKILL),
        ("agents/reviewer.md", AGENT),
        ("commands/go.md", "Go.\n"),
        ("hooks/guard.sh", SCRIPT),
    ] {
        assert_eq!(world.read(format!("code/shop/.claude/{path}")), content);
    }
    assert_eq!(state_of(&world, "", "links"), "ok");
}

#[test]
fn the_preview_names_each_kind_of_mismatch() {
    let world = shop();
    world.write(".claude/registry/skills/unlisted/SKILL.md", SKILL);
    world.manage("shop", json!({"skills": ["pdf", "nowhere"], "agents": ["reviewer"]}));
    world.write("code/shop/.claude/agents/reviewer.md", AGENT.replace("Review.", "Mine."));
    world.link("code/shop/.claude/skills/unlisted", world.path(".claude/registry/skills/unlisted"));
    world.link("code/shop/.claude/commands/old.md", "/gone.md");
    let summary = world.bob("reconcile --report --json").exits(1).json()["summary"].take();
    assert_eq!(summary, json!({"missing": 1, "dead": 1, "extra": 1, "shadowed": 1, "unknown": 1}));
    assert_eq!(state_of(&world, "", "links"), "manual");
    assert!(world.read("code/shop/.claude/agents/reviewer.md").contains("Mine."));
}

#[test]
fn an_outside_preview_keeps_its_bytes() {
    let mut world = shop();
    let text = r#"{"summary": {"z": 1.10, "a": 1e3},   "findings": [1]}"#;
    world.program("node", &format!("echo '{text}'"));
    world.set("BOB_STATUS_REBOB", "/rebob/index.js");
    let run = world.bob("status --scope project --reconcile-preview --json").exits(0);
    assert!(run.out.contains(text));
    assert_eq!(section(&run.json(), "reconcile_preview")["verdict"], "drift");
    assert_eq!(
        world.calls("node"),
        [format!("node /rebob/index.js {} --report --json", world.abs("code/shop"))]
    );
}

#[test]
fn a_manifest_is_written_on_request_and_never_replaced() {
    let mut world = shop();
    assert_eq!(state_of(&world, "", "manifest"), "skipped");
    assert_eq!(state_of(&world, "--name shop", "manifest"), "done");
    let written = world.read(MANIFEST);
    assert!(written.contains(r#""path": "~/code/shop""#));
    world.project("old/shop");
    world.bob("ready --name shop").exits(1).says("--name shop-2");
    assert_eq!(world.read(MANIFEST), written);
    world.bob("ready --name ../escape").exits(2);
}

#[test]
fn a_source_with_provisions_expects_a_manifest_of_every_project() {
    let mut world = shop();
    world.source("");
    world.write("setup/provisions/ports.json", "not a manifest");
    assert_eq!(state_of(&world, "--dry-run", "manifest"), "pending");
    world.converges();
    assert!(world.path("setup/provisions/shop.json").exists());
}

#[test]
fn the_closest_manifest_wins_and_a_worktree_uses_its_main_checkouts() {
    let mut world = shop();
    world.write_json(
        ".config/bob/provisions/all.json",
        &json!({"_meta": {"project": "all", "path": "~/code"}}),
    );
    world.bob("status").says("project all");
    world.manage("shop", json!({}));
    world.git("code/shop", "worktree add -q ../../feature");
    world.write_json("code/shop/.claude/settings.json", &hooks(&["true"]));
    world.write("feature/.claude/settings.json", r#"{"model": "opus"}"#);
    world.git("feature", "commit -qam model");
    world.write("feature/src/main.c", "");
    world.cd("feature/src");
    world
        .bob("ready")
        .exits(0)
        .says("shop ~/feature")
        .says("this worktree lacks 1 hook")
        .says("below-root");
    assert_eq!(world.git("feature", "status --porcelain"), "?? src/");
}

#[test]
fn a_broken_part_is_named_and_spoils_only_what_depends_on_it() {
    let world = shop();
    world.write(".config/bob/provisions/other.json", "{,}");
    world.manage("shop", json!({"rituals": [{"key": "deps", "every_days": "weekly"}]}));
    let envelope = world.bob("status --scope project --json").exits(0).json();
    assert!(
        section(&envelope, "rituals")["error"]
            .as_str()
            .unwrap()
            .contains("shop.json:5: rituals[0].every_days: found a string")
    );

    world.manage("shop", json!({"skills": "pdf", "agents": ["reviewer"]}));
    world.bob("ready").exits(1).says("skills: found a string, expected a list");
    assert!(world.path("code/shop/.claude/agents/reviewer.md").exists());
    world.bob("ritual due").exits(0);

    world.write(MANIFEST, "{\n,}");
    world.bob("ready --dry-run").exits(1).says("shop.json:2: ");
}

#[test]
fn a_dev_json_that_does_not_load_is_manual_and_its_backups_are_not_ok() {
    let world = shop();
    for (text, code) in [("{,}", 1), ("\n", 1), (r#"{"environments": {"p": {"backup": "#, 2)] {
        world.write("code/shop/dev.json", text);
        assert_eq!(state_of(&world, "--dry-run", "dev"), "manual");
        assert_eq!(
            section(&world.bob("status --scope project --json").exits(code).json(), "backups")["verdict"],
            "error"
        );
    }
}

#[test]
fn outside_a_checkout_nothing_is_written() {
    let mut world = World::new();
    world.write("plain/file", "");
    world.cd("plain");
    let before = world.fingerprint();
    assert_eq!(state_of(&world, "--name plain --vision", "git"), "manual");
    assert_eq!(world.fingerprint(), before);
    world.init("plain", "");
    assert_eq!(state_of(&world, "", "claude-dir"), "done");
}

#[test]
fn a_clone_cannot_make_bob_write_outside_it() {
    let world = shop();
    world.write("outside/script.sh", SCRIPT);
    world.write(".claude/.credentials.json", "{}");
    world.write("code/shop/.git/hooks/pre-commit", SCRIPT);
    for link in [".claude/skills", "docs", "out"] {
        world.link(format!("code/shop/{link}"), world.path("outside"));
    }
    world.link("code/shop/.claude/rules/x.md", "/Users/someone/.claude/.credentials.json");
    world.link("code/shop/.claude/rituals.jsonl", world.path("outside/new"));
    world.write_json(
        "code/shop/.claude/settings.json",
        &hooks(&["out/script.sh", ".git/hooks/pre-commit"]),
    );
    world.manage("shop", json!({"skills": ["pdf"], "agents": ["../../../outside/x"], "rituals": [{"key": "a", "every_days": 1}]}));
    let guarded = || {
        let is_guarded = |path: &std::path::Path| {
            ["outside", "code/shop/.git/hooks", "code/shop/.claude/rules"]
                .iter()
                .any(|folder| path.starts_with(world.path(folder)))
        };
        world.fingerprint().into_iter().filter(|(path, _)| is_guarded(path)).collect::<Vec<_>>()
    };
    let before = guarded();
    world.bob("ready").exits(1);
    world.bob("ready --vision").exits(2).says("leads out of the project");
    world.bob("ritual done a").exits(2).says("leads out of the project");
    assert_eq!(guarded(), before);
}

#[test]
fn a_broken_manifest_is_known_by_its_path_whatever_its_name() {
    let world = shop();
    world.write(".config/bob/provisions/web.json", r#"{"_meta": {"path": "~/code/shop"},}"#);
    world.bob("ready").exits(1).says("web.json:1: trailing comma");
    world.bob("status --workspace").exits(1).says("shop NOT READY");
}

#[test]
fn the_next_step_converges_what_was_graded() {
    let mut world = shop();
    world.project("blog");
    let next =
        |args: &str| world.bob(&format!("status --scope project ~/code/shop --name web {args}"));
    assert_eq!(next("").last_line(), "next: bob ready ~/code/shop --name web");
    world.sh(next("--json").json()["next"]["command"].as_str().unwrap()).exits(0);
    next("").exits(0);
}

#[test]
fn a_clone_is_never_offered_a_link_to_a_private_file() {
    let world = shop();
    world.write(".claude/.credentials.json", "{}");
    world.link(
        "code/shop/.claude/agents/z.md",
        "/Users/someone/.claude/agents/../.credentials.json",
    );
    world.bob("ready").exits(1).says("fix: bob fix link-dead");
}

#[test]
fn a_broken_manifest_further_up_spoils_nothing() {
    let world = shop();
    world.write_json(MANIFEST, &json!({"_meta": {"path": "~/code"}}));
    world.write(".config/bob/provisions/all.json", r#"{"_meta": {"path": "~"},}"#);
    assert_eq!(state_of(&world, "--dry-run", "manifest"), "ok");
}

#[test]
fn a_repository_that_cannot_be_read_is_not_merely_ungraded() {
    let world = shop();
    world.remove("code/shop/.git");
    world.write("code/shop/.git", "gitdir: /gone\n");
    world.bob("status").exits(2).says("shop ERROR");
    world.bob("status --scope project").says("its repository cannot be read");
}
