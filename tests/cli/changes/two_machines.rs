//! Two machines that edit, keep, commit, pull and deploy at random end alike, and lose nothing.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::deployed;
use crate::world::World;

#[derive(Clone, Copy, Debug)]
enum Step {
    AddRule,
    RemoveRule,
    AddFile,
    Keep,
    Deploy,
    /// Commits, takes the other machine's commits, and gives it these.
    Exchange,
}

const STEPS: [Step; 7] = [
    Step::AddRule,
    Step::AddRule,
    Step::RemoveRule,
    Step::AddFile,
    Step::Keep,
    Step::Deploy,
    Step::Exchange,
];

fn denied(world: &World, side: &str) -> Vec<String> {
    serde_json::from_value(
        world.read_json(format!("{side}/settings.json"))["permissions"]["deny"].take(),
    )
    .unwrap_or_default()
}

fn set_denied(world: &World, rules: &[String]) {
    let mut settings = world.read_json(".claude/settings.json");
    settings["permissions"] = json!({"deny": rules});
    world.write_json(".claude/settings.json", &settings);
}

/// Where git cannot merge two lists, its user merges them by hand.
fn exchange(world: &World, hub: &str) {
    world.commit("setup");
    if world.sh(&format!("git -C setup pull -q --no-rebase {hub} main")).code != 0 {
        let side = |stage| -> BTreeSet<String> {
            let settings: serde_json::Value =
                serde_json::from_str(&world.git("setup", &format!("show :{stage}:settings.json")))
                    .unwrap();
            serde_json::from_value(settings["permissions"]["deny"].clone()).unwrap_or_default()
        };
        let [base, ours, theirs] = [1, 2, 3].map(side);
        let merged = &(&ours | &theirs) - &(&base - &(&ours & &theirs));
        world.write_json(
            "setup/settings.json",
            &super::guarded(json!({"permissions": {"deny": merged}})),
        );
        world.commit("setup");
    }
    world.git("setup", &format!("push -q {hub} main"));
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn they_end_alike_with_all_that_nobody_removed(steps in prop::collection::vec((0..2_usize, prop::sample::select(&STEPS[..])), 4..20)) {
        let first = deployed(json!({"permissions": {"deny": ["Bash(a)", "Bash(b)"]}}));
        first.git("", "clone -q --bare setup hub");
        let (mut second, hub) = (World::new(), first.abs("hub"));
        second.git("", &format!("clone -q {hub} setup"));
        second.set("BOB_SOURCE", second.path("setup"));
        second.bob("deploy").exits(0);
        let machines = [first, second];
        let mut wanted: BTreeSet<_> = denied(&machines[0], ".claude").into_iter().collect();
        let mut files = Vec::new();
        for (number, (machine, step)) in steps.into_iter().enumerate() {
            let world = &machines[machine];
            let mut rules = denied(world, ".claude");
            match step {
                Step::AddRule => {
                    rules.push(format!("Bash(rule{number})"));
                    wanted.extend(rules.last().cloned());
                    set_denied(world, &rules);
                }
                Step::RemoveRule if !rules.is_empty() => {
                    wanted.remove(&rules.remove(number % rules.len()));
                    set_denied(world, &rules);
                }
                Step::RemoveRule => {}
                Step::AddFile => {
                    files.push(format!(".claude/commands/c{number}.md"));
                    world.write(&files[files.len() - 1], "Go.\n");
                }
                Step::Keep => drop(world.bob("keep --all").exits(0)),
                Step::Deploy => prop_assert_ne!(world.bob("deploy").code, 2),
                Step::Exchange => exchange(world, &hub),
            }
        }
        for world in machines.iter().chain(&machines) {
            world.bob("keep --all").exits(0);
            exchange(world, &hub);
            world.bob("deploy").exits(0);
        }
        for world in &machines {
            world.bob("diff").exits(0);
            prop_assert_eq!(&denied(world, ".claude").into_iter().collect::<BTreeSet<_>>(), &wanted);
            prop_assert!(files.iter().all(|file| world.path(file).exists()));
        }
    }
}
