//! `bob fix --dry-run` lists exactly what `bob fix` then does, also where one fix uncovers the next.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::world::{World, hooks};

const LATE_SKILL: &str = "\n---\ndescription: x\ndisable_model_invocation: true\n---\nHi.\n";

/// Each sets up a fault in the Claude Code folder that it is given.
const FAULTS: [fn(&World, &str); 8] = [
    // A rename, then two edits of the renamed file.
    |world, folder| world.write(format!("{folder}/skills/a/skill.md"), LATE_SKILL),
    |world, folder| world.write(format!("{folder}/skills/b/SKILL.md"), LATE_SKILL),
    // The edit goes through the link.
    |world, folder| {
        world.write(format!("{folder}/kept/c/skill.md"), LATE_SKILL);
        world.link(format!("{folder}/skills/c"), "../kept/c");
    },
    |world, folder| world.link(format!("{folder}/agents/gone.md"), "../kept/gone.md"),
    |world, folder| world.write(format!("{folder}/claude.md"), "Be brief.\n"),
    // The file must parse before its hook is seen, and the script must start before its line endings are.
    |world, folder| {
        world.write(format!("{folder}/hooks/g.sh"), "\u{feff}#!/bin/sh\r\nexit 0\r\n");
        let settings = hooks(&[&format!("~/{folder}/hooks/g.sh")]).to_string();
        world.write(format!("{folder}/settings.json"), settings.replace("]}]}}", "]}],},}"));
    },
    |world, folder| {
        let agent = "\n---\nname: a\ndescription: x\ndisallowed_tools: Bash\n---\nHi.\n";
        world.write(format!("{folder}/agents/a.md"), agent);
    },
    |world, _| world.write("code/shop/.mcp.json", r#"{"servers": {"a": {"command": "sh"},}}"#),
];

/// All that it says but for when and whether it was done.
fn outcome(mut report: Value) -> Value {
    let members = report.as_object_mut().unwrap();
    members.retain(|key, _| ["fixed", "changes", "refused", "errors"].contains(&key.as_str()));
    report
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_dry_run_lists_what_the_run_does(
        faults in prop::collection::btree_set((0..FAULTS.len(), any::<bool>()), 1..6),
        named in prop::sample::select(&["", "", "link-dead"][..]),
    ) {
        let mut world = World::new();
        world.project("shop");
        for (fault, is_in_project) in faults {
            FAULTS[fault](&world, if is_in_project { "code/shop/.claude" } else { ".claude" });
        }
        let before = world.contents("");
        let planned = outcome(world.bob(&format!("fix {named} --dry-run --json")).json());
        prop_assert_eq!(&world.contents(""), &before);
        let done = outcome(world.bob(&format!("fix {named} --json")).json());
        prop_assert_eq!(&planned, &done);

        let after = world.contents("");
        let mut changed: Vec<_> = before.keys().chain(after.keys()).filter(|it| before.get(*it) != after.get(*it)).collect();
        changed.retain(|path| !path.starts_with(world.path(".local")));
        let listed = done["changes"].to_string();
        for path in changed {
            prop_assert!(listed.contains(path.to_str().unwrap()), "{path:?} is not in {listed}");
        }
    }
}
