//! One set of findings in each format.

use std::collections::HashSet;

use serde_json::json;

use super::{OWN_GUARD, shop};
use crate::world::{World, hooks};

fn faulty_shop() -> World {
    let mut settings = hooks(&[OWN_GUARD, "./other.sh"]);
    settings["permissions"] = json!({"deny": ["bash(x)\n::stop-commands::x"]});
    let world = shop(&settings);
    world.write("code/shop/team/a, b.md", "---\nname: a\n---\n");
    world.link("code/shop/.claude/agents", "../team");
    world
}

#[test]
fn the_screen_and_the_annotations() {
    let mut world = faulty_shop();
    world.cd("code/shop/team");
    insta::assert_snapshot!("text", world.bob("lint").screen());
    insta::assert_snapshot!("github", world.bob("lint --format github").screen());
}

#[test]
fn sarif_names_real_files_from_the_root() {
    let log = faulty_shop().bob("lint --format sarif").exits(1).json();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let place = |id: &str| {
        let result = results.iter().find(|result| result["ruleId"] == id).unwrap();
        result["locations"][0]["physicalLocation"].clone()
    };
    assert_eq!(place("agent-not-loaded")["artifactLocation"]["uri"], "team/a%2C%20b.md");
    assert_eq!(
        place("hook-missing")["region"],
        json!({"startLine": 9, "endLine": 9, "startColumn": 24, "endColumn": 72})
    );
}

#[test]
fn a_sarif_fingerprint_outlasts_moved_lines_and_tells_twins_apart() {
    let prints = |world: &World| {
        let log = world.bob("lint --format sarif").exits(1).json();
        let results = log["runs"][0]["results"].as_array().unwrap().iter();
        let faults = results.filter(|result| result["level"] == "error");
        faults.map(|result| result["partialFingerprints"].clone()).collect::<Vec<_>>()
    };
    let deny = json!({"deny": ["Write(.env)", "Write(.env)", "Write(keys)"]});
    let before = prints(&shop(&json!({"permissions": deny})));
    let hashes: HashSet<_> =
        before.iter().map(|print| print["primaryLocationLineHash"].as_str().unwrap()).collect();
    assert_eq!(hashes.len(), 3);
    let mut moved = shop(&json!({"model": "opus", "permissions": deny}));
    assert_eq!(prints(&moved), before);
    moved.set("GITHUB_ACTIONS", "true");
    assert_eq!(prints(&moved)[0], json!({"declaration/v1": before[0]["declaration/v1"]}));
}

#[test]
#[ignore = "needs the SARIF schema, which .ci/run fetches"]
fn sarif_satisfies_its_schema() {
    let path = std::env::var_os("SARIF_SCHEMA").expect("SARIF_SCHEMA names the schema's file");
    let text = std::fs::read_to_string(path).unwrap();
    // The schema's pattern for a language has a stray bracket, which a strict validator refuses.
    let schema = serde_json::from_str(&text.replace("{2}]?$", "{2}$")).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    assert!(!validator.is_valid(&json!({"version": "2.1.0", "runs": [{}]})));
    let unreadable = shop(&json!({}));
    unreadable.write("code/shop/.mcp.json", "[".repeat(200));
    for (world, code) in [(shop(&json!({})), 0), (faulty_shop(), 1), (unreadable, 2)] {
        validator.validate(&world.bob("lint --format sarif").exits(code).json()).unwrap();
    }
}
