//! Kills, a full disk and an editor's saves, under each command that writes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use super::{deployed, is_somewhere};
use crate::world::{BOB, SKILL, World};

const COMMANDS: [&str; 4] = ["fix", "keep --all", "deploy", "undo"];
const FILES: usize = 6;

type Contents = BTreeMap<PathBuf, (String, u32)>;

fn skill(number: usize) -> String {
    format!("skills/s{number}/SKILL.md")
}

/// A world in which `command` has `FILES` files of about 20 kB to change.
fn before(command: &str) -> World {
    let world = deployed(json!({}));
    let text = format!("{SKILL}{}", "A line.\n".repeat(2500));
    let write = |side: &str, text: &str| {
        (0..FILES).for_each(|number| world.write(format!("{side}/{}", skill(number)), text))
    };
    write("setup", &text);
    world.commit("setup");
    world.bob("deploy").exits(0);
    match command {
        "fix" => [".claude", "setup"].iter().for_each(|side| write(side, &format!("\n{text}"))),
        "keep --all" => write(".claude", &format!("{text}Mine.\n")),
        _ => write("setup", &format!("{text}More.\n")),
    }
    if command == "undo" {
        world.bob("deploy").exits(0);
    }
    world.sh("mkdir copy && cp -a .claude setup .local copy/").exits(0);
    world
}

fn reset(world: &World) {
    world.sh("rm -rf .claude setup .local && cp -a copy/. .").exits(0);
}

fn sides(world: &World) -> Contents {
    world.contents(".claude").into_iter().chain(world.contents("setup")).collect()
}

/// Runs `command` once, and returns the files before and after it and how long it took.
fn rehearse(world: &World, command: &str) -> (Contents, Contents, Duration) {
    let (old, start) = (sides(world), Instant::now());
    world.bob(command).exits(0);
    let (new, took) = (sides(world), start.elapsed());
    assert_ne!(old, new);
    (old, new, took)
}

#[track_caller]
fn is_whole_and_can_be_finished(world: &World, command: &str, old: &Contents, new: &Contents) {
    let now = sides(world);
    for (path, content) in old {
        assert!(
            now.get(path) == Some(content) || now.get(path) == new.get(path),
            "{command}: {path:?} is not whole"
        );
    }
    // A second undo would take back the run before.
    let entries = world.bob("undo --list --json").json()["entries"].as_array().unwrap().len();
    if command != "undo" || entries == 2 {
        world.bob(command).exits(0);
    }
    let differing: Vec<_> = sides(world)
        .into_iter()
        .filter(|(path, content)| new.get(path) != Some(content))
        .map(|(path, _)| path)
        .collect();
    assert_eq!(differing, [""; 0].map(PathBuf::from), "{command}");
}

fn kill_at_moments(moments: u32) {
    for command in COMMANDS {
        let world = before(command);
        let (old, new, took) = rehearse(&world, command);
        for moment in 0..moments {
            reset(&world);
            let mut child =
                world.command(BOB).args(command.split(' ')).stdout(Stdio::null()).spawn().unwrap();
            std::thread::sleep(took * moment / moments);
            child.kill().unwrap();
            child.wait().unwrap();
            is_whole_and_can_be_finished(&world, command, &old, &new);
        }
    }
}

#[test]
fn a_kill_leaves_whole_files_and_the_next_run_finishes() {
    kill_at_moments(6);
}

#[test]
#[ignore = "takes minutes"]
fn so_it_does_at_200_moments() {
    kill_at_moments(200);
}

#[test]
fn a_write_that_finds_no_room_leaves_whole_files_and_the_next_run_finishes() {
    for command in COMMANDS {
        let world = before(command);
        let (old, new, _) = rehearse(&world, command);
        // Nothing fits; then the journal's entry does, but no file.
        for blocks in [0, 16] {
            reset(&world);
            world
                .sh(&format!("trap '' XFSZ; ulimit -f {blocks}; exec bob {command}"))
                .exits(2)
                .says("too large");
            is_whole_and_can_be_finished(&world, command, &old, &new);
        }
    }
}

/// An editor saves each file once while the command runs, in place or by renaming.
fn race(rounds: u32) {
    for command in COMMANDS {
        let world = before(command);
        let (_, _, took) = rehearse(&world, command);
        let side = if command == "keep --all" { "setup" } else { ".claude" };
        for round in 0..rounds {
            reset(&world);
            let has_started = AtomicBool::new(false);
            let text = |number| format!("Saved in round {round}, file {number}.\n");
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    while !has_started.load(Ordering::SeqCst) {
                        std::thread::yield_now();
                    }
                    std::thread::sleep(took * round / rounds);
                    for number in 0..FILES {
                        let path = world.path(side).join(skill(number));
                        let written =
                            if number % 2 == 0 { path.clone() } else { world.path("swap") };
                        std::fs::write(&written, text(number)).unwrap();
                        std::fs::rename(written, path).unwrap();
                        std::thread::sleep(took / 40);
                    }
                });
                has_started.store(true, Ordering::SeqCst);
                world.bob(command);
            });
            for number in 0..FILES {
                let is_in_place = world.read(format!("{side}/{}", skill(number))) == text(number);
                assert!(
                    is_in_place || is_somewhere(&world, &text(number)),
                    "{command} lost {}",
                    text(number)
                );
            }
        }
    }
}

#[test]
fn no_save_is_lost_to_a_command_that_runs_meanwhile() {
    race(6);
}

#[test]
#[ignore = "takes minutes"]
fn nor_is_any_of_1000() {
    race(1000_u32.div_ceil(FILES as u32));
}
