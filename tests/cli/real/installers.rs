//! The hook under the real `pre-commit`, and the wheel under `pip` and `uvx`.

use serde_json::json;

use crate::lint::{OWN_GUARD, shop};
use crate::shipped::REPOSITORY;
use crate::world::{BOB, SCRIPT, hooks};

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_refuses_the_commit_that_deletes_a_guard() {
    for (id, builds) in [("bob-lint", 1), ("bob-lint-system", 0)] {
        let world = shop(&hooks(&[OWN_GUARD]));
        world.install("pre-commit");
        if builds > 0 {
            // A real build takes minutes, so this one has the binary ready.
            world.remove("../bin/bob");
            world.program(
                "cargo",
                &format!(
                    r#"[ "$1" != install ] || {{ mkdir -p "$4/bin" && ln -s {BOB} "$4/bin/bob"; }}"#
                ),
            );
        }
        world.init("hooks", "");
        world
            .write("hooks/.pre-commit-hooks.yaml", include_str!("../../../.pre-commit-hooks.yaml"));
        world.commit("hooks");
        let (repo, rev) = (world.abs("hooks"), world.git("hooks", "rev-parse HEAD"));
        let config = json!({"repos": [{"repo": repo, "rev": rev, "hooks": [{"id": id}]}]});
        world.write_json("code/shop/.pre-commit-config.yaml", &config);
        world.script("code/shop/.claude/hooks/guard.sh", SCRIPT);
        world.sh("pre-commit install && git add -A && git commit -qm add").exits(0).says("Passed");
        world
            .sh("git rm -q .claude/hooks/guard.sh && git commit -qm drop")
            .exits(1)
            .says("guard.sh does not exist");
        assert_eq!(world.calls("cargo").iter().filter(|it| it.contains("install")).count(), builds);
    }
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

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the wheel that .ci/run builds, and unshare"]
fn the_archive_runs_in_a_root_that_has_no_c_library() {
    let mut world = crate::world::World::new();
    world.set("REPOSITORY", REPOSITORY);
    world.write("root/home/.claude/settings.json", "{,}");
    world
        .sh(r#""$REPOSITORY/.packaging/build-archive" "$REPOSITORY"/target/wheels-dev/*.whl bob.tar.gz && tar -xzf bob.tar.gz -C root"#)
        .exits(0);
    world
        .sh("HOME=/home unshare --map-root-user --root=root --wd=/home /bob-status doctor")
        .exits(1)
        .says("[settings-invalid]");
}
