//! `bob why` against what the client does with the same call.

use std::{env, fs};

use rayon::prelude::*;
use serde_json::Value;

use crate::api::call_id;
use crate::assert_none;
use crate::client::{Client, Conversation, with_client};
use crate::fixture::Fixture;
use crate::generate::{self, HOOK_LOGS};
use crate::transcript::{Transcript, items, text};
use crate::world::{BOB, World};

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
            "unknown" if verdict != "not made" => self.unknown += 1,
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
        let mut conversation = Conversation::of(world, &calls);
        conversation
            .args
            .extend(fixture.mode.iter().map(|mode| format!("--permission-mode={mode}")));
        let transcript = client.converse(world, &conversation);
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
    fn assert_agreement(&self) {
        let Self { calls, unknown, differences } = self;
        eprintln!("{calls} calls: {} differences, {unknown} unknown", differences.len());
        assert_none(differences);
        assert!(unknown * 10 <= *calls, "more than a tenth are unknown");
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
    tally.assert_agreement();
}

#[test]
#[ignore = "needs Claude Code"]
fn the_client_gives_the_recorded_verdicts() {
    with_client(|client| {
        let mut tally = Tally::default();
        for fixture in Fixture::all("calls") {
            tally.replay(client, &fixture, &fixture.world());
        }
        tally.assert_agreement();
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn generated_calls() {
    with_client(|client| {
        let seed = env::var("BOB_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
        let mut tally = Tally::default();
        for fixture in generate::fixtures(seed) {
            let before = tally.differences.len();
            tally.replay(client, &fixture, &fixture.world());
            if tally.differences.len() > before {
                eprintln!("{} is {}", fixture.id, serde_json::to_string(&fixture.files).unwrap());
            }
        }
        tally.assert_agreement();
    });
}
