//! Three machines edit, keep, commit, reset, switch branch, reinstall, deploy and undo at random.
//! None is ever locked out, and nothing is gone that nobody removed.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::deployed;
use crate::world::{SCRIPT, World, hooks};

#[derive(Clone, Copy, Debug)]
enum Step {
    AddRule,
    AddFile,
    AddHook,
    /// A rule or a hook.
    Remove,
    Keep,
    Commit,
    Reset,
    Stash,
    SwitchBranch,
    Reinstall,
    Deploy,
    Undo,
    /// Commits on `main`, takes the other machines' commits, and gives them these.
    Exchange,
}

#[rustfmt::skip]
const STEPS: [Step; 19] = {
    use Step::*;
    [
        AddRule, AddRule, AddFile, AddHook, Remove, Keep, Keep, Keep, Commit, Commit, Reset, Stash,
        SwitchBranch, Reinstall, Deploy, Deploy, Deploy, Undo, Exchange,
    ]
};

/// Deny rules, the commands of hooks, and the names of files.
type Things = BTreeSet<String>;

fn things_in(settings: &Value) -> Things {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let handlers =
        items(&settings["hooks"]["PreToolUse"]).into_iter().flat_map(|it| items(&it["hooks"]));
    let all = items(&settings["permissions"]["deny"])
        .into_iter()
        .chain(handlers.map(|it| it["command"].clone()));
    all.map(|thing| thing.as_str().unwrap().to_owned()).collect()
}

fn with_things(mut settings: Value, things: &Things) -> Value {
    let starting = |start| {
        things.iter().filter(|it| it.starts_with(start)).map(String::as_str).collect::<Vec<_>>()
    };
    let [rules, commands] = ["Bash(", "~/"].map(starting);
    if !rules.is_empty() || settings.get("permissions").is_some() {
        settings["permissions"] = json!({"deny": rules});
    }
    if !commands.is_empty() || settings.get("hooks").is_some() {
        settings["hooks"] = hooks(&commands)["hooks"].take();
    }
    settings
}

fn things(world: &World, side: &str) -> Things {
    let files = world.contents(format!("{side}/commands")).into_keys();
    let mut all = things_in(&world.read_json(format!("{side}/settings.json")));
    all.extend(files.map(|path| path.file_name().unwrap().to_str().unwrap().to_owned()));
    all
}

fn set_things(world: &World, things: &Things) {
    world.write_json(
        ".claude/settings.json",
        &with_things(world.read_json(".claude/settings.json"), things),
    );
}

/// Where git cannot merge the settings, its user merges them by hand.
fn exchange(world: &World) {
    world.commit("setup");
    world.git("setup", "checkout -q main");
    if world.sh("git -C setup pull -q --no-rebase origin main").code != 0 {
        let [base, ours, theirs] = [1, 2, 3].map(|stage| {
            things_in(
                &serde_json::from_str(&world.git("setup", &format!("show :{stage}:settings.json")))
                    .unwrap(),
            )
        });
        let merged = &(&ours | &theirs) - &(&base - &(&ours & &theirs));
        world.write_json("setup/settings.json", &with_things(json!({}), &merged));
        world.commit("setup");
    }
    world.git("setup", "push -q origin main");
}

/// Adds what the step takes away on purpose to `removed`.
fn take(step: Step, number: usize, world: &World, removed: &mut Things) {
    let (mut home, source) = (things(world, ".claude"), things(world, "setup"));
    match step {
        Step::AddRule => {
            home.insert(format!("Bash(rule{number})"));
            set_things(world, &home);
        }
        Step::AddFile => {
            world.write(format!(".claude/commands/c{number}.md"), format!("{number}\n"))
        }
        Step::AddHook => {
            world.script(format!(".claude/hooks/h{number}.sh"), &format!("{SCRIPT}# {number}\n"));
            home.insert(format!("~/.claude/hooks/h{number}.sh"));
            set_things(world, &home);
        }
        Step::Remove => {
            let declared = Vec::from_iter(things_in(&world.read_json(".claude/settings.json")));
            if let Some(thing) = number.checked_rem(declared.len()).map(|at| &declared[at]) {
                home.remove(thing);
                removed.insert(thing.clone());
                set_things(world, &home);
            }
        }
        Step::Keep => {
            assert_ne!(world.bob("keep --all").code, 2);
            assert_eq!(&(&source - &things(world, "setup")) - removed, Things::new());
        }
        Step::Deploy => {
            assert_ne!(world.bob("deploy").code, 2);
            assert_eq!(&(&home - &things(world, ".claude")) - removed, Things::new());
        }
        Step::Undo => {
            assert_ne!(world.bob("undo").code, 2);
            removed.extend(
                &(&home - &things(world, ".claude")) | &(&source - &things(world, "setup")),
            );
        }
        Step::Commit => world.commit("setup"),
        Step::Reset => {
            drop(world.sh("cd setup && git reset -q --hard origin/main && git clean -qfd").exits(0))
        }
        Step::Stash => drop(world.git("setup", "stash -qu")),
        Step::SwitchBranch => {
            world.commit("setup");
            let is_on_main = world.git("setup", "branch --show-current") == "main";
            world.git("setup", if is_on_main { "checkout -q old" } else { "checkout -q main" });
        }
        Step::Reinstall => {
            world.remove(".claude");
            world.write_json(".claude/settings.json", &json!({"theme": "dark"}));
        }
        Step::Exchange => exchange(world),
    }
}

#[track_caller]
fn assert_every_hook_starts(world: &World) {
    for hook in things(world, ".claude").iter().filter_map(|thing| thing.strip_prefix("~/")) {
        assert!(world.path(hook).exists(), "{hook} has gone");
    }
}

fn machines() -> [World; 3] {
    let first = deployed(json!({"permissions": {"deny": ["Bash(a)", "Bash(b)"]}}));
    first.git("", "clone -q --bare setup hub");
    let hub = first.abs("hub");
    first.sh(&format!("cd setup && git remote add origin {hub} && git fetch -q")).exits(0);
    let [second, third] = [(); 2].map(|()| {
        let mut world = World::new();
        world.git("", &format!("clone -q {hub} setup"));
        world.set("BOB_SOURCE", world.path("setup"));
        world.write(".claude/settings.json", "{}\n");
        world.bob("deploy").exits(0);
        world
    });
    let machines = [first, second, third];
    machines.iter().for_each(|world| drop(world.git("setup", "branch old")));
    machines
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn none_is_locked_out_and_all_that_nobody_removed_stays(
        // Each machine makes a few steps in a row, as a person does.
        turns in prop::collection::vec((0..3_usize, prop::collection::vec(prop::sample::select(&STEPS[..]), 3..10)), 3..8)
    ) {
        let (machines, mut removed) = (machines(), Things::new());
        let steps = turns.iter().flat_map(|(machine, steps)| steps.iter().map(|step| (&machines[*machine], *step)));
        for (number, (world, step)) in steps.enumerate() {
            take(step, number, world, &mut removed);
            assert_every_hook_starts(world);
        }
        let wanted: Things = machines.iter().flat_map(|world| things(world, ".claude")).collect();
        for world in machines.iter().chain(&machines) {
            for step in [Step::Exchange, Step::Keep, Step::Exchange, Step::Deploy] {
                take(step, 0, world, &mut removed);
                assert_every_hook_starts(world);
            }
        }
        for world in &machines {
            prop_assert_eq!(&(&wanted - &removed) - &things(world, ".claude"), Things::new());
        }
    }
}
