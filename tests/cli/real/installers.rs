//! The hook under the real `pre-commit`, and the wheel under `pip` and `uvx`.

use serde_json::json;

use crate::lint::{OWN_GUARD, shop};
use crate::shipped::REPOSITORY;
use crate::world::{SCRIPT, hooks};

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_refuses_the_commit_that_deletes_a_guard() {
    let world = shop(&hooks(&[OWN_GUARD]));
    world.install("pre-commit");
    world.init("hooks", "");
    world.write("hooks/.pre-commit-hooks.yaml", include_str!("../../../.pre-commit-hooks.yaml"));
    world.commit("hooks");
    let (repo, rev) = (world.abs("hooks"), world.git("hooks", "rev-parse HEAD"));
    let config = json!({"repos": [{"repo": repo, "rev": rev, "hooks": [{"id": "bob-lint"}]}]});
    world.write_json("code/shop/.pre-commit-config.yaml", &config);
    world.script("code/shop/.claude/hooks/guard.sh", SCRIPT);
    world.sh("pre-commit install && git add -A && git commit -qm add").exits(0).says("Passed");
    world
        .sh("git rm -q .claude/hooks/guard.sh && git commit -qm drop")
        .exits(1)
        .says("guard.sh does not exist");
}

#[test]
#[ignore = "needs the wheel that .ci/run builds, uv and Python's venv"]
fn the_wheel_runs_without_rust() {
    let mut world = shop(&hooks(&[OWN_GUARD]));
    world.set("WHEELS", format!("{REPOSITORY}/target/wheels-dev"));
    world.install("uvx");
    world.install("uv");
    world.program("bob", "exit 9");
    world
        .sh("python3 -m venv ~/venv && ~/venv/bin/pip install -q --no-index \"$WHEELS\"/*.whl")
        .exits(0);
    world.link("elsewhere/bob-status", world.path("venv/bin/bob-status"));
    let uvx = "uvx --offline --from \"$WHEELS\"/*.whl";
    for program in [
        "~/venv/bin/bob",
        "~/elsewhere/bob-status",
        &format!("{uvx} bob"),
        &format!("{uvx} bob-status"),
    ] {
        world.sh(&format!("{program} lint")).exits(1).says("[hook-missing]");
        world.sh(program).says("next:");
    }
}
