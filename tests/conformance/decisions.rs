//! `bob why` against what the client does with the same call.

use std::{env, fs};

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::api::call_id;
use crate::assert_none;
use crate::client::{Client, Conversation, with_client};
use crate::everyday;
use crate::fixture::Fixture;
use crate::generate::{self, HOOK_LOGS};
use crate::transcript::{Transcript, items, text};
use crate::world::{BOB, World};

const LOCAL: &str = "code/shop/.claude/settings.local.json";

#[derive(Default)]
pub struct Tally {
    calls: usize,
    unknown: usize,
    pub differences: Vec<String>,
}

impl Tally {
    fn add(&mut self, fixture: &Fixture, call: &str, why: &Value, verdict: &str) {
        self.calls += 1;
        match text(&why["verdict"]) {
            "unknown" if verdict != "not made" => {
                self.unknown += 1;
                eprintln!("unknown: {call:?} ({verdict})");
            }
            said if said == verdict => {}
            said => self.differ(
                fixture,
                call,
                format!("Claude Code: {verdict}; bob: {said} ({})", text(&why["reason"])),
            ),
        }
    }

    fn differ(&mut self, fixture: &Fixture, call: &str, how: String) {
        self.differences.push(format!("{}: {call:?}: {how}", fixture.id));
    }

    /// Puts the fixture's calls to `bob`, and then to the client, which changes the world.
    pub fn replay(&mut self, client: &Client, fixture: &Fixture, world: &World) -> Transcript {
        let (calls, recorded): (Vec<_>, Vec<_>) = fixture.calls_in(world).into_iter().unzip();
        let answers: Vec<_> = calls.par_iter().map(|call| why(world, fixture, call)).collect();
        let transcript = converse(client, fixture, world, &calls);
        let logs = fs::read_dir(world.path(HOOK_LOGS)).into_iter().flatten();
        let logs: Vec<_> = logs.map(|log| world.read(log.unwrap().path())).collect();
        for (index, (call, why)) in calls.iter().zip(&answers).enumerate() {
            let verdict = transcript.verdict(index);
            match recorded[index] {
                Some(before) if before != verdict => self.differ(
                    fixture,
                    call,
                    format!("Claude Code changed from {before} to {verdict}"),
                ),
                _ => self.add(fixture, call, why, verdict),
            }
            // Some denials come before the hooks.
            if !logs.is_empty() && verdict != "deny" {
                let ran = logs.iter().filter(|log| log.contains(&call_id(index))).count();
                let listed = items(&why["hooks"]).count();
                if ran != listed {
                    self.differ(fixture, call, format!("{ran} hooks ran; bob lists {listed}"));
                }
            }
        }
        transcript
    }

    #[track_caller]
    fn assert_agreement(&self, most_unknown_percent: usize) {
        let Self { calls, unknown, differences } = self;
        eprintln!("{calls} calls: {} differences, {unknown} unknown", differences.len());
        assert_none(differences);
        assert!(unknown * 100 <= calls * most_unknown_percent, "too many are unknown");
    }
}

fn why(world: &World, fixture: &Fixture, call: &str) -> Value {
    let mode = fixture.mode.iter().map(|mode| format!("--mode={mode}"));
    world.run(world.command(BOB).args(["why", "--json", call]).args(mode)).exits(0).json()
}

#[test]
fn bob_gives_the_recorded_verdicts() {
    let mut tally = Tally::default();
    for fixture in Fixture::all("calls") {
        let world = fixture.world();
        let calls = fixture.calls_in(&world);
        let answers: Vec<_> =
            calls.par_iter().map(|(call, _)| why(&world, &fixture, call)).collect();
        for ((call, verdict), why) in calls.iter().zip(&answers) {
            tally.add(&fixture, call, why, verdict.unwrap());
        }
    }
    tally.assert_agreement(10);
}

#[test]
#[ignore = "needs Claude Code"]
fn the_client_gives_the_recorded_verdicts() {
    with_client(|client| {
        let mut tally = Tally::default();
        for fixture in Fixture::all("calls") {
            tally.replay(client, &fixture, &fixture.world());
        }
        tally.assert_agreement(10);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn generated_calls() {
    with_client(|client| {
        replay_all(client, &generate::fixtures(seed())).assert_agreement(10);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn everyday_commands() {
    with_client(|client| replay_all(client, &everyday::fixtures(seed())).assert_agreement(1));
}

#[test]
#[ignore = "needs Claude Code"]
fn auto_mode_drops_the_rules_that_bob_says() {
    const PREFIXES: &str = "python,python -m pytest,node,node build.js,npx,npx tsc,npm,npm run,npm run lint,\
        npm exec,pnpm dlx,sudo,xargs,env,make,cargo run,go run,docker run,uv run,awk,git,gh api";
    with_client(|client| {
        let mut tally = Tally::default();
        // Each third has no rule that covers a call of another.
        for third in 0..3 {
            let prefixes = Vec::from_iter(PREFIXES.split(',').skip(third).step_by(3));
            let allow = Vec::from_iter(prefixes.iter().map(|it| format!("Bash({it} *)")));
            let fixture = Fixture {
                mode: Some("auto".to_owned()),
                calls: prefixes.iter().map(|it| format!("Bash({it} zorp)")).collect(),
                ..Fixture::with_settings(json!({"permissions": {"allow": allow}}))
            };
            let (world, calls) = (fixture.world(), &fixture.calls);
            for (call, verdict) in calls.iter().zip(verdicts(client, &fixture, &world, calls)) {
                let said = why(&world, &fixture, call)["verdict"].take();
                if said != verdict {
                    tally.differ(&fixture, call, format!("Claude Code: {verdict}; bob: {said}"));
                }
            }
        }
        assert_none(&tally.differences);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn the_suggested_rules_end_each_prompt() {
    with_client(|client| {
        let mut tried = 0;
        for fixture in everyday::fixtures(seed()).iter().take(6) {
            let world = fixture.world();
            let (mut calls, mut settings) =
                (vec![everyday::WARM_UP.to_owned()], world.read_json(LOCAL));
            for (call, _) in fixture.calls_in(&world) {
                let suggested = why(&world, fixture, &call)["suggestions"].take();
                calls.extend(items(&suggested).next().map(|_| call));
                settings["permissions"]["allow"]
                    .as_array_mut()
                    .unwrap()
                    .extend(items(&suggested).cloned());
            }
            world.write_json(LOCAL, &settings);
            let verdicts = verdicts(client, fixture, &world, &calls);
            let asked = calls.iter().zip(verdicts).filter(|(_, verdict)| *verdict != "allow");
            assert_none(&Vec::from_iter(asked.map(|it| format!("{}: {it:?}", fixture.id))));
            tried += calls.len();
        }
        eprintln!("{tried} prompts ended");
        assert!(tried >= 40);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn removing_the_redundant_rules_changes_no_verdict() {
    with_client(|client| {
        let mut removed = 0;
        for fixture in everyday::fixtures(seed()).iter().take(8) {
            let [before, after] = [false, true].map(|is_tidied| {
                let world = fixture.world();
                let rules = || items(&world.bob("show --json").json()["permissions"]).count();
                if is_tidied {
                    let all = rules();
                    world.bob("fix permission-redundant");
                    removed += all - rules();
                }
                let calls: Vec<_> =
                    fixture.calls_in(&world).into_iter().map(|(call, _)| call).collect();
                verdicts(client, fixture, &world, &calls)
            });
            assert_eq!(before, after, "{}", fixture.id);
        }
        eprintln!("{removed} rules removed");
        assert!(removed >= 30);
    });
}

fn seed() -> u64 {
    env::var("BOB_TEST_SEED").map_or(1, |seed| seed.parse().unwrap())
}

fn replay_all(client: &Client, fixtures: &[Fixture]) -> Tally {
    let mut tally = Tally::default();
    for fixture in fixtures {
        let before = tally.differences.len();
        tally.replay(client, fixture, &fixture.world());
        if tally.differences.len() > before {
            eprintln!("{} is {}", fixture.id, serde_json::to_string(&fixture.files).unwrap());
        }
    }
    tally
}

fn converse(client: &Client, fixture: &Fixture, world: &World, calls: &[String]) -> Transcript {
    let mut conversation = Conversation::of(world, calls);
    conversation.args.extend(fixture.mode.iter().map(|mode| format!("--permission-mode={mode}")));
    client.converse(world, &conversation)
}

fn verdicts(
    client: &Client,
    fixture: &Fixture,
    world: &World,
    calls: &[String],
) -> Vec<&'static str> {
    let transcript = converse(client, fixture, world, calls);
    (0..calls.len()).map(|index| transcript.verdict(index)).collect()
}
