//! `bob check`: the recorded cases, finding a work item, unreadable input and the table.

mod gates;
mod graphs;

use std::fs;
use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::world::{World, each};

const ITEM: &str = "app/docs/specs/issue-1";
const CONFIG: &str = "app/.the-loop/cli-config.yaml";
const REQUIREMENTS: &str = "# Requirements\nBoil.\n# Security considerations\nNone.\n";

/// A world that stands in `app`, whose work item `issue-1` has this `state`.
fn app(state: &Value) -> World {
    let mut world = World::new();
    world.write_json(format!("{ITEM}/work-item-state.json"), state);
    world.cd("app");
    world
}

/// The state of a work item whose phases are chosen, and whose pointer is at `node`.
fn at(node: &str) -> Value {
    json!({"currentNode": node, "decisions": {"phase-selection": {"by": "dev"}}})
}

/// The status and messages of one node of `issue-1`, as a line.
fn node(world: &World, id: &str) -> String {
    let report = world.bob("check issue-1 --json").json();
    let node = report["nodes"].as_array().unwrap().iter().find(|node| node["node"] == id).unwrap();
    let words = [&node["status"]].into_iter().chain(node["messages"].as_array().unwrap());
    words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" | ")
}

/// `report`, cut down to what `wanted` speaks of, with its nodes as a map to their statuses.
fn as_far_as(report: &Value, wanted: &Value) -> Value {
    match (report, wanted) {
        (Value::Array(reports), Value::Array(wanted)) if reports.len() == wanted.len() => {
            reports.iter().zip(wanted).map(|(report, wanted)| as_far_as(report, wanted)).collect()
        }
        (Value::Array(_), Value::Object(_)) => {
            each(report, "node").into_iter().zip(each(report, "status")).collect()
        }
        (_, Value::Object(fields)) => {
            fields.iter().map(|(key, wanted)| (key, as_far_as(&report[key], wanted))).collect()
        }
        _ => report.clone(),
    }
}

/// Each case's `expect` is what the-loop 20.10.2 answered, unless it has a `differs`.
#[test]
fn the_recorded_cases_hold() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/work-items");
    for file in fs::read_dir(cases).unwrap() {
        let case: Value = serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap();
        let mut world = World::new();
        fs::create_dir(world.path("app")).unwrap();
        world.cd("app");
        for (path, text) in case["files"].as_object().unwrap() {
            world.write(format!("app/{path}"), text.as_str().unwrap());
        }
        let args = case["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
        let run = world.bob(&format!("check {}", shlex::try_join(args).unwrap()));
        let (about, wanted) = (&case["about"], &case["expect"]["report"]);
        assert_eq!(run.code, case["expect"]["exit"], "{about}");
        if wanted.is_null() {
            assert!(run.out.is_empty() && run.err.starts_with("error:"), "{about}");
        } else {
            // As text, so that the order of the nodes counts.
            assert_eq!(as_far_as(&run.json(), wanted).to_string(), wanted.to_string(), "{about}");
        }
    }
}

#[test]
fn the_table_splits_the_nodes_at_the_pointer() {
    let world = app(&at("design"));
    world.write(format!("{ITEM}/requirements.md"), REQUIREMENTS);
    world.write(format!("{ITEM}/design.md"), "# Architecture\n# Security design\nNone.\n");
    assert_snapshot!(world.bob("check issue-1").screen(), @r"
    issue-1: UNMET (at design)
      state: /user/app/docs/specs/issue-1/work-item-state.json
      WAIT   requirements-approval
             · waiting on a human gate
      BLOCK  design
             · section is empty: Architecture (docs/specs/issue-1/design.md)
             · section is missing: Testing strategy (docs/specs/issue-1/design.md)
      ····   16 node(s) not reached yet
    [exit 1]
    ");
    assert_snapshot!(world.bob("check issue-1 --recompute --fail-on block").screen(), @r"
    issue-1: UNMET (at requirements-approval)
      state: /user/app/docs/specs/issue-1/work-item-state.json (pointer at design; position derived from the artifacts)
      WAIT   requirements-approval
             · waiting on a human gate
      ····   17 node(s) not reached yet
    [exit 0]
    ");
}

#[test]
fn the_state_line_says_when_there_is_no_recorded_position() {
    let world = app(&at("design"));
    world.write("app/docs/specs/issue-2/notes.md", "");
    let runs = ["issue-2", "issue-2 --recompute", "issue-3", "issue-1 --repo typo --fail-on block"];
    let screens = runs.map(|args| world.bob(&format!("check {args}")).screen());
    assert_snapshot!(screens.join("\n"), @r"
    issue-2: ok (at phase-selection)
      state: /user/app/docs/specs/issue-2/work-item-state.json (not found — the work item has not entered the graph; reporting its start node)
      ····   19 node(s) not reached yet
    [exit 0]
    issue-2: UNMET (at phase-selection)
      state: /user/app/docs/specs/issue-2/work-item-state.json (not found; position derived from the artifacts)
      WAIT   phase-selection
             · waiting on a human gate
      ····   19 node(s) not reached yet
    [exit 1]
    issue-3: UNMET (at phase-selection)
      state: /user/app/docs/specs/issue-3/work-item-state.json (not found; its directory does not exist — run from the checkout, or pass --repo)
      WAIT   phase-selection
             · waiting on a human gate
      ····   19 node(s) not reached yet
    [exit 1]
    issue-1: UNREAD — /user/app/typo is not a directory
    [exit 1]
    ");
}

#[test]
fn the_summary_shows_each_first_finding_and_counts_by_the_mode() {
    let world = app(&at("design"));
    world.write_json("app/docs/specs/issue-2/work-item-state.json", &json!({}));
    world.write("app/docs/specs/issue-3/work-item-state.json", "{\n  \"currentNode\": ,\n}");
    world.write("app/docs/specs/issue-4/notes.md", "");
    assert_snapshot!(world.bob("check --all").screen(), @r"
    issue-1: UNMET (at design)
      BLOCK  requirements-definition
             · requirements.md or bugfix.md is missing (docs/specs/issue-1)
    issue-2: UNMET (at phase-selection)
      WAIT   phase-selection
             · waiting on a human gate
    issue-3: UNREAD — /user/app/docs/specs/issue-3/work-item-state.json:2:18: unexpected comma
    issue-4: ok (at phase-selection)

    1/4 work items satisfied
    [exit 1]
    ");
    assert_eq!(world.bob("check --all --fail-on block").last_line(), "2/4 work items satisfied");
}

#[test]
fn a_ref_is_followed_to_its_session_in_either_shape_of_record() {
    let mut world = app(&at("brainstorming"));
    world.cd("");
    let (name, cwd) = ("github:acme/kettle#1", world.abs("app"));
    let record = ".the-loop/local/github-acme-kettle-1.json";
    world.write_json(record, &json!({"workItem": name, "sessions": {name: {"cwd": cwd}}}));
    assert_snapshot!(world.bob(&format!("check {name}")).screen(), @r"
    issue-1: ok (at brainstorming)
      repo: /user/app (from the session registry)
      state: /user/app/docs/specs/issue-1/work-item-state.json
      ····   19 node(s) not reached yet
    [exit 0]
    ");
    world.bob(&format!("check {name} --repo .")).exits(1).says("does not exist");

    let mut older = json!({"workItem": {"ref": name}, "harness": "claude", "cwd": "app"});
    world.write_json(record, &older);
    world.bob(&format!("check {name}")).exits(1).says("does not exist");
    older["harnessSessionId"] = json!("1");
    world.write_json(record, &older);
    world.bob(&format!("check {name}")).exits(0).says("from the session registry");
}

#[test]
fn an_ended_work_item_is_answered_from_the_archive() {
    let world = app(&at("brainstorming"));
    let terminal = json!({
        "node": "complete", "completed": true, "completedAt": "2026-03-01T09:59:00+00:00",
        "selections": {"skipped": ["design", "spec-quiz"], "optedIn": ["design-critic-review"], "harness": "codex"},
        "pullRequests": [{"ref": "github:acme/kettle#4", "state": "merged", "url": "https://example.invalid/4"}],
        "specDir": "docs/specs/issue-3", "evidence": ["verification.md"],
    });
    let ended = json!({"ended": {
        "state": "closed", "reason": "issue-closed", "at": "2026-03-01T10:00:00Z", "actor": "dev",
        "terminal": terminal,
    }});
    world.write_json(".the-loop/portable/github-acme-kettle-1.json", &ended);
    world.write_json(".the-loop/portable/github-acme-kettle-3.json", &ended);
    world.write_json(".the-loop/portable/jira-acme.test-OPS-5.json", &json!({"ended": {}}));
    assert_snapshot!(world.bob("check github:acme/kettle#3").screen(), @r"
    issue-3: ARCHIVED — completed (at complete)
      state: /user/app/docs/specs/issue-3/work-item-state.json (not found; reporting the terminal record this machine kept when the work item ended)
      ended: closed by dev at 2026-03-01T10:00:00Z (issue-closed)
      completed: 2026-03-01T09:59:00+00:00
      selections: skipped design, spec-quiz; opted in design-critic-review
      choices: harness codex
      pull request: github:acme/kettle#4 (merged) https://example.invalid/4
      evidence: docs/specs/issue-3/evidence/ — verification.md
    [exit 0]
    ");
    assert_snapshot!(world.bob("check jira:acme.test/OPS-5").screen(), @r"
    jira-ops-5: ARCHIVED — unknown
      state: /user/app/docs/specs/jira-ops-5/work-item-state.json (not found; reporting the terminal record this machine kept when the work item ended)
      ended: closed by an unnamed actor at ? (no reason)
      detail: unavailable — no terminal record was kept when it closed
    [exit 1]
    ");
    world.bob("check github:acme/kettle#1").says("issue-1: ok (at brainstorming)");
    world.bob("check issue-3").says("issue-3: UNMET");
}

#[test]
fn the_first_config_found_is_the_only_one_read() {
    let mut world = app(&json!({}));
    let spec_dir = |name: &str| format!("version: 0.1.0\nrouting: {{graph: {{specDir: {name}}}}}");
    world.write(".the-loop/cli-config.yaml", spec_dir("users"));
    world.bob("check issue-1").says("app/users/issue-1");
    world.write(CONFIG, format!("\u{feff}{}", spec_dir("projects")));
    world.bob("check issue-1 --spec-dir ''").says("app/projects/issue-1");
    world.write("variable.yaml", spec_dir("variables"));
    world.set("THE_LOOP_CLI_CONFIG", "../variable.yaml");
    world.bob("check issue-1").says("app/variables/issue-1");
    world.write("app/flag.yaml", spec_dir("flags"));
    world.bob("check issue-1 --config flag.yaml").says("app/flags/issue-1");
}

#[test]
fn a_config_that_cannot_be_parsed_counts_as_empty_with_a_warning() {
    let world = app(&at("brainstorming"));
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let bomb = "a0: &a0 [x]\n".to_owned() + &(1..12).map(level).collect::<String>();
    for (text, cause) in [
        ("a: b\n c: d\n".to_owned(), "cli-config.yaml:2:"),
        ("- ".repeat(5000) + "x", "limit of 128 levels"),
        (bomb, "alias"),
    ] {
        world.write(CONFIG, text);
        world.bob("check issue-1").exits(0).says("warning: ignoring").says(cause);
    }
}

#[test]
fn an_unreadable_state_file_fails_both_modes_and_hides_nothing() {
    let world = app(&at("brainstorming"));
    let state = |name: &str| format!("app/docs/specs/{name}/work-item-state.json");
    world.write(state("blank"), "");
    world.write(state("count"), r#"{"nodes": {"design": {"attempts": null}}}"#);
    world.write(state("deep"), "[".repeat(5000));
    world.link(state("dead-link"), "nowhere");
    world.sh("mkdir docs/specs/fifo && mkfifo docs/specs/fifo/work-item-state.json").exits(0);
    world.write(state("latin-1"), b"{\"by\": \"\xe9\"}");
    world.write(state("repos"), r#"{"repos": "acme/kettle"}"#);
    assert_snapshot!(world.bob("check --all --fail-on block").screen(), @r"
    blank: UNREAD — /user/app/docs/specs/blank/work-item-state.json:1: the file is empty
    count: UNREAD — /user/app/docs/specs/count/work-item-state.json: nodes.design.attempts must be a whole number
    dead-link: UNREAD — /user/app/docs/specs/dead-link/work-item-state.json: not a regular file
    deep: UNREAD — /user/app/docs/specs/deep/work-item-state.json: nested deeper than the limit of 128 levels
    fifo: UNREAD — /user/app/docs/specs/fifo/work-item-state.json: not a regular file
    issue-1: ok (at brainstorming)
    latin-1: UNREAD — /user/app/docs/specs/latin-1/work-item-state.json: not saved as UTF-8
    repos: UNREAD — /user/app/docs/specs/repos/work-item-state.json: repos must be a list

    1/8 work items satisfied
    [exit 1]
    ");
    let report = world.bob("check fifo --json").exits(1).json();
    assert_eq!((&report["ok"], &report["nodes"]), (&json!(false), &json!([])));
    assert!(report["error"].as_str().unwrap().ends_with("not a regular file"));
}

#[test]
fn many_work_items_keep_their_order() {
    let world = app(&at("design"));
    let mut names: Vec<_> = (1..=64).map(|number| format!("issue-{number}")).collect();
    for name in &names {
        world.write_json(format!("app/docs/specs/{name}/work-item-state.json"), &at(name));
    }
    names.sort();
    let reports = world.bob("check --all --json").json();
    assert_eq!(each(&reports, "workItem"), names);
    assert_eq!(each(&reports, "pointer"), names);
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let world = app(&at("\u{1b}[2J\u{7}"));
    world.write("app/docs/specs/a\u{1b}[2J/work-item-state.json", "{");
    for args in ["check issue-1", "check --all"] {
        let run = world.bob(&format!("--color always {args}")).says(r"(at \u{1b}[2J\u{7})");
        assert!(!run.out.contains("\u{1b}[2J") && !run.out.contains('\u{7}'));
    }
}
