//! An operator's own graphs and hooks.

use insta::assert_snapshot;
use serde_json::json;

use super::{CONFIG, ITEM, app, node};
use crate::world::World;

const DECLARED: &str = "graphs: [{name: notes, path: graphs/notes.yaml}]\n";

/// A world whose work item follows `graph`.
fn following(graph: &str) -> World {
    let world = app(&json!({"loop": "notes"}));
    world.write(CONFIG, DECLARED);
    world.write("app/.the-loop/graphs/notes.yaml", graph);
    world
}

#[test]
fn a_declared_graph_is_judged_with_its_options() {
    let world = following(
        "
start: draft
nodes:
  - {id: ideas, optIn: yes}
  - id: draft
    produces: note.md | memo.md
    exit:
      - hook: validate-artifacts
        with: {locked: true, frontMatter: {round: 2}, sections: [Summary]}
      - {hook: lint-artifacts, with: {maxLineLength: 20}}
  - {id: sign-off, actor: human, exit: [classify-feedback, record-feedback]}
edges:
  - {from: ideas, to: draft, on: skipped}
",
    );
    let memo = format!("{ITEM}/memo.md");
    world.write(&memo, "---\nstatus: draft\n---\n");
    assert_snapshot!(world.bob("check issue-1").screen(), @r"
    issue-1: UNMET (at draft)
      state: /user/app/docs/specs/issue-1/work-item-state.json
      BLOCK  draft
             · front matter needs `status: approved`, not `draft` (docs/specs/issue-1/memo.md)
             · front matter needs `round: 2` (docs/specs/issue-1/memo.md)
             · section is missing: Summary (docs/specs/issue-1/memo.md)
      ····   1 node(s) not reached yet
    [exit 1]
    ");
    let approved = "---\nstatus: approved\nround: '2'\n---\n# Summary\n";
    world.write(&memo, format!("{approved}More than twenty characters.\n"));
    world.bob("check issue-1").exits(1).says("line 6 is over 20 characters");
    world.write(&memo, format!("{approved}Short.\n"));
    world.bob("check issue-1").exits(0).says("ok (at draft)");
}

#[test]
fn hooks_that_would_run_code_wait_unevaluated() {
    let world = following(
        "
nodes:
  - {id: idle, exit: [verify-tests]}
  - {id: tests, exit: [{hook: verify-tests, with: {command: touch ran}}]}
  - {id: own, exit: [x-licence]}
",
    );
    assert_eq!(node(&world, "idle"), "pass");
    assert!(node(&world, "tests").starts_with("wait | not evaluated: verify-tests"));
    assert!(node(&world, "own").starts_with("wait | not evaluated: x-licence"));
    assert!(!world.path("app/ran").exists());
}

#[test]
fn an_attached_hook_ends_the_exit_chain_of_the_graphs_that_it_names() {
    let world = app(&json!({}));
    world.write(
        CONFIG,
        "
routing:
  graph:
    hooks:
      modules: [{path: hooks.py}]
      attach:
        - {hook: x-a, node: complete}
        - {hook: x-b, node: design}
        - {hook: x-c, node: cleanup, boundary: entry}
        - {hook: x-d, node: escalated, loops: [pdlc-adhoc-loop]}
",
    );
    assert!(node(&world, "complete").starts_with("wait | not evaluated: x-a"));
    assert!(node(&world, "design").starts_with("block | design.md is missing"));
    assert_eq!([node(&world, "cleanup"), node(&world, "escalated")], ["pass", "pass"]);
}

#[test]
fn a_malformed_graph_stops_the_check_and_names_the_fault() {
    for (graph, fault) in [
        ("nodes: []", "it has no nodes"),
        ("nodes: [{id: a}\nb", "notes.yaml:"),
        ("nodes: [{id: a}, {id: a}]", "nodes[1] has the id of an earlier node"),
        ("nodes: [{id: a, actor: robot}]", "nodes[0].actor"),
        ("nodes: [{id: a, exit: [validate]}]", "there is no hook called validate"),
        ("nodes: [{id: a, produces: 'a.md|'}]", "a file name is empty"),
        ("nodes: [{id: a, required: true, optIn: true}]", "is required"),
        ("nodes: [{id: a, skippable: true}]", "no edge `on: skipped`"),
        ("nodes: [{id: a}]\nedges: [{from: a, to: b, on: pass}]", "names b, which is not a node"),
        ("name: other\nnodes: [{id: a}]", "is declared as notes"),
    ] {
        assert_eq!(following(graph).bob("check --all --json").exits(2).says(fault).out, "");
    }
}

#[test]
fn a_malformed_declaration_stops_the_check_and_names_the_fault() {
    let world = app(&json!({"loop": "notes"}));
    let attach = |entry: &str| format!("routing: {{graph: {{hooks: {{attach: [{entry}]}}}}}}");
    for (config, fault) in [
        (DECLARED.to_owned(), "the graph notes is not there"),
        ("graphs: [{name: notes}]".to_owned(), "graphs[0]: missing field `path`"),
        ("graphs: [{name: pdlc-mine, path: a}]".to_owned(), "not with pdlc-"),
        ("routing: {graph: {hooks: [x-a]}}".to_owned(), "routing.graph.hooks must be a mapping"),
        (attach("{hook: notify, node: design}"), "only x-* hooks"),
        (attach("{hook: x-a, node: desing}"), "not a node of pdlc-work-item-loop"),
        (attach("{hook: x-a, node: design, loops: [none]}"), "none, which is not a graph"),
    ] {
        world.write(CONFIG, config);
        world.bob("check issue-1").exits(2).says(fault);
    }
}

#[test]
fn a_repository_cannot_replace_a_graph() {
    let world = app(&json!({}));
    world.write("app/.the-loop/graph.yaml", "nodes: [{id: done}]");
    world.bob("check issue-1").exits(1).says("at phase-selection").says("warning: ignoring");
}
