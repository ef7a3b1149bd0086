//! The gates of the built-in graphs that the recorded cases leave out.

use serde_json::json;

use super::{ITEM, REQUIREMENTS, app, at, node};
use crate::world::World;

const DESIGN: &str = "# Architecture\nA.\n# Security design\nB.\n# Testing strategy\nC.\n";

fn write(world: &World, name: &str, text: impl AsRef<[u8]>) {
    world.write(format!("{ITEM}/{name}"), text);
}

#[track_caller]
fn assert_node(world: &World, id: &str, start: &str) {
    let found = node(world, id);
    assert!(found.starts_with(start), "{found}");
}

/// A repository, made with `flags`, whose one commit has a spec and its explainer.
fn explained(flags: &str) -> World {
    let world = app(&at("spec-explainer"));
    world.init("app", flags);
    write(&world, "design.md", DESIGN);
    write(&world, "evidence/spec-explainer.md", "# Spec explainer\nFirst.\n");
    world.commit("app");
    world
}

#[test]
fn a_recorded_approval_counts_only_before_the_pointer_and_unforced() {
    for (pointer, forced, flags, code) in [
        ("design", false, "", 0),
        ("design", true, "", 1),
        ("design", false, "--recompute", 1),
        ("requirements-approval", false, "", 1),
    ] {
        let mut state = at(pointer);
        state["nodes"] =
            json!({"requirements-approval": {"outcome": "approved", "forced": forced}});
        let world = app(&state);
        write(&world, "requirements.md", REQUIREMENTS);
        write(&world, "design.md", DESIGN);
        let run = world.bob(&format!("check issue-1 {flags}")).exits(code);
        assert_eq!(run.out.contains("WAIT   requirements-approval"), code == 1);
    }
}

#[test]
fn opt_ins_handoffs_and_the_frozen_list_decide_what_is_skipped() {
    let frozen = json!([{"id": "import-handoff"}, {"id": "design-critic-review"}]);
    let world = app(&json!({
        "decisions": {"phase-selection": {"graph": {"nodes": frozen}}},
        "optIns": {"design-critic-review": {}},
        "handoff": {"from": "issue-0"},
        "skips": {"complete": {}, "design": {"by": "dev", "reason": "tiny"}},
    }));
    assert_node(&world, "import-handoff", "pass");
    assert_node(&world, "design-critic-review", "block");
    assert_node(&world, "self-review", "skip | not in the graph");
    assert_node(&world, "design", "skip | declared skipped, by: dev, reason: tiny");
    assert_node(&world, "complete", "pass | the state file skips this node, but it cannot");
}

#[test]
fn a_design_must_answer_boundaries_and_have_sound_diagrams() {
    let world = app(&at("design"));
    write(&world, "requirements.md", format!("{REQUIREMENTS}One Trust Boundary.\n"));
    write(&world, "design.md", DESIGN);
    assert_node(&world, "design", "block | `trust boundary` is raised in requirements.md");
    for (diagram, ruling) in [
        ("graph TD\nA[\"a\"] `b`\n```", "pass"),
        ("never closed", "pass"),
        ("\n```", "block | diagram 1 is empty"),
        ("A --> B\n```", "block | diagram 1 does not start with a type"),
        ("graph TD\nA[ \"a`b\"]\n```", "block | diagram 1 has a backtick"),
    ] {
        write(&world, "design.md", format!("{DESIGN}trust boundary\n```mermaid\n{diagram}\n"));
        assert_node(&world, "design", ruling);
    }
}

#[test]
fn an_artifact_that_cannot_be_read_blocks() {
    let world = app(&at("design"));
    write(&world, "design.md", b"# Architecture\n\xe9\n");
    assert_node(&world, "design", "block | cannot be read: not saved as UTF-8");
    world.sh("mkfifo docs/specs/issue-1/tasks.md").exits(0);
    assert_node(&world, "tasks-breakdown", "block | tasks.md is missing");
}

#[test]
fn an_impossible_date_in_front_matter_is_only_text() {
    let world = app(&at("design"));
    write(&world, "design.md", format!("---\n# Notes\nday: 2026-13-45\n---\n{DESIGN}"));
    assert_node(&world, "design", "pass");
}

#[test]
fn without_a_test_plan_verification_needs_its_own_evidence() {
    let world = app(&json!({"skips": {"test-planning": {}}}));
    assert_node(&world, "verification", "block | evidence/verification.md is missing");
    write(&world, "testing-plan.md", "# Verification results\n- [x] one\n- [ ] two\n");
    assert_node(&world, "verification", "block | 1 task not ticked yet");
    write(&world, "testing-plan.md", "# Verification results\n- [x] one\n");
    assert_node(&world, "verification", "pass");
}

#[test]
fn implementation_waits_for_a_complete_pull_request_in_each_repository() {
    let world = app(&json!({"repos": ["acme/kettle", " acme/pot "]}));
    world.init("app", "");
    world.git("app", "remote add origin git@example.invalid:Acme/Kettle.git");
    write(&world, "tasks.md", "- [x] all\n");
    write(&world, "pr-loops/pr-1/graph-state.json", "{");
    assert_eq!(
        node(&world, "implementation"),
        "wait | the pull request loop pr-1 is not complete | acme/pot has no pull request loop yet"
    );
    for file in ["pr-1/graph-state.json", "acme__pot/pr-2/work-item-state.json"] {
        write(&world, &format!("pr-loops/{file}"), r#"{"currentNode": "complete"}"#);
    }
    assert_node(&world, "implementation", "pass");
    write(&world, "work-item-state.json", r#"{"repos": ["acme/.."]}"#);
    assert_node(&world, "implementation", "block");
}

#[test]
fn the_explainer_must_be_committed_after_the_spec() {
    let world = explained("");
    write(&world, "testing-plan.md", "Untracked.\n");
    assert_node(&world, "spec-explainer", "pass");
    write(&world, "design.md", "Changed.\n");
    assert_node(&world, "spec-explainer", "block | the spec has uncommitted changes");
    world.commit("app");
    assert_node(&world, "spec-explainer", "block | the spec changed after the explainer");
    write(&world, "evidence/spec-explainer.md", "# Spec explainer\nSecond.\n");
    world.commit("app");
    assert_node(&world, "spec-explainer", "pass");
}

#[test]
fn a_merged_change_to_the_spec_counts_and_a_discarded_one_does_not() {
    for (strategy, ruling) in [("ort", "block | the spec changed"), ("ours", "pass")] {
        let world = explained("");
        world.git("app", "switch -q -c side");
        write(&world, "design.md", "Changed.\n");
        world.commit("app");
        world.git("app", "switch -q main");
        write(&world, "evidence/spec-explainer.md", "# Spec explainer\nSecond.\n");
        world.commit("app");
        world.git("app", &format!("merge -q --no-edit -s {strategy} side"));
        assert_node(&world, "spec-explainer", ruling);
    }
}

#[test]
fn line_endings_that_git_converts_are_no_change() {
    let world = explained("");
    world.git("app", "config core.autocrlf true");
    world.remove(format!("{ITEM}/design.md"));
    world.git("app", "restore .");
    assert!(world.read(format!("{ITEM}/design.md")).contains('\r'));
    assert_node(&world, "spec-explainer", "pass");
}

#[test]
fn history_is_read_without_a_program_or_a_write_or_not_at_all() {
    for (flags, ruling) in [("", "pass"), ("--object-format=sha256", "wait | not evaluated")] {
        let world = explained(flags);
        world.program("git", "exit 1");
        let before = world.fingerprint();
        assert_node(&world, "spec-explainer", ruling);
        assert_eq!(world.fingerprint(), before);
        assert_eq!(world.calls("git"), [""; 0]);
    }
}
