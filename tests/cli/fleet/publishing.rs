//! What a published snapshot knows of the agents and the backups, also when a service makes it.

use serde_json::{Value, json};

use super::declare;
use crate::world::{World, ago, hooks, installed};

fn published(world: &World, command: &str) -> Value {
    world.bob(command).exits(0);
    serde_json::from_str(&world.read("share/farm-01.json")).unwrap()
}

/// Answers as Claude Code 2.1.358 does.
fn claude(world: &World, is_signed_in: bool) {
    let status = json!({"loggedIn": is_signed_in, "email": "s3cret@example.invalid"});
    let code = u8::from(!is_signed_in);
    let auth = format!("[ \"$1\" = auth ] && {{ echo '{status}'; exit {code}; }}");
    world.program("claude", &format!("{auth}; echo '2.1.358 (Claude Code)'"));
}

#[test]
fn runners_are_asked_only_live_and_move_nothing() {
    let world = World::new();
    world.program("codex", "echo 'codex-cli 0.46.0'");
    claude(&world, false);
    assert!(!world.bob("status").out.contains("runners") && world.calls("claude").is_empty());
    let line = "runners claude 2.1.358 signed out (claude auth login), codex 0.46.0";
    world.bob("status --live").exits(0).says(line);
    claude(&world, true);
    let run = world.bob("status --live --json").exits(0);
    assert_eq!(run.json()["runners"]["claude"]["signed_in"], true);
    assert!(!run.out.contains("s3cret"));
    world.program("claude", "echo 'unknown command'; exit 1");
    assert_eq!(
        world.bob("status --live --json").json()["runners"]["claude"]["signed_in"],
        Value::Null
    );
}

#[test]
fn a_shorter_path_loses_no_version_and_invents_no_fault() {
    let mut world = World::new();
    declare(&world, &[], false);
    world.program("only-in-my-shell", "");
    world.write_json(".claude/settings.json", &hooks(&["only-in-my-shell"]));
    let by_hand = published(&world, "fleet publish");
    world.link("../service/git", installed("git"));
    world.set("PATH", world.root.join("service"));
    for command in ["monitor --once", "fleet publish", "monitor --once"] {
        let by_service = published(&world, command);
        for part in ["tools", "runners", "host", "inventory"] {
            assert_eq!(by_service[part], by_hand[part]);
        }
    }
    world.remove(world.root.join("bin/claude"));
    assert_eq!(published(&world, "monitor --once")["tools"]["claude"], "2.1.358");
    assert_eq!(published(&world, "fleet publish")["tools"]["claude"], Value::Null);
}

#[test]
fn a_service_looks_for_each_program_again_where_the_shell_would() {
    let mut world = World::new();
    declare(&world, &[], false);
    world.program("only-in-my-shell", "");
    published(&world, "fleet publish");
    world.set("PATH", "/usr/bin:/bin");
    world.write_json(".claude/settings.json", &hooks(&["only-in-my-shell"]));
    assert_eq!(published(&world, "monitor --once")["host"]["verdict"], "ok");
    world.remove(world.root.join("bin/only-in-my-shell"));
    let snapshot = published(&world, "monitor --once");
    assert_eq!(snapshot["host"]["findings"], json!(["hook-program-missing"]));
    assert_eq!(snapshot["inventory"]["items"][0]["fault"]["id"], "hook-program-missing");
}

#[test]
fn over_ssh_the_usual_folders_stand_in_until_a_shell_has_published() {
    let mut world = World::new();
    world.script(".local/bin/mine", "#!/bin/sh\n");
    world.write_json(".claude/settings.json", &hooks(&["mine"]));
    let verdict =
        |world: &World| world.bob("fleet snapshot --json").json()["host"]["verdict"].take();
    world.set("SSH_CONNECTION", "127.0.0.1 50000 127.0.0.1 22");
    assert_eq!(verdict(&world), "ok");
    world.set("SSH_TTY", "/dev/pts/1");
    world.bob("fleet publish").exits(0);
    world.unset("SSH_TTY");
    assert_eq!(verdict(&world), "drift");
}

#[test]
fn a_backup_that_the_monitor_cannot_see_stays_fresh_only_until_another_is_due() {
    let mut world = World::new();
    declare(&world, &[], false);
    world.project("shop");
    world.manage("shop", json!({}));
    let backup = json!({"schedule": "@daily", "bucket": "b"});
    world.write_json("code/shop/dev.json", &json!({"environments": {"p": {"backup": backup}}}));
    world.program("wrangler", &format!("echo '{}'", json!({"created_at": ago("1h")})));
    let backups =
        |world: &World, command| published(world, command)["projects"][0]["backups"].take();
    let by_hand = backups(&world, "fleet publish");
    world.program("wrangler", "echo 'no token' >&2; exit 1");
    assert_eq!(backups(&world, "monitor --once"), by_hand);
    world.set("BOB_NOW", ago("-1d"));
    let later = backups(&world, "monitor --once");
    assert_eq!([&later["state"], &later["environments"][0]["newest_at"]], ["unknown", &ago("1h")]);
}

#[test]
fn an_address_as_a_backup_directory_is_never_quoted() {
    let mut world = World::new();
    declare(&world, &[], false);
    world.project("shop");
    world.manage("shop", json!({}));
    for directory in ["sftp://me:s3cret@example.invalid/db", "me:s3cret@example.invalid:/db"] {
        let backup = json!({"schedule": "@daily", "directory": directory});
        world.write_json("code/shop/dev.json", &json!({"environments": {"p": {"backup": backup}}}));
        let snapshot = published(&world, "fleet publish").to_string();
        assert!(snapshot.contains("expected a folder") && !snapshot.contains("s3cret"));
    }
}

#[test]
fn a_share_that_has_become_empty_is_an_error_and_gets_nothing() {
    let world = World::new();
    declare(&world, &[], false);
    world.remove("share/.stfolder");
    world.bob("status").exits(0);
    world.bob("fleet publish").exits(0);
    world.remove("share/farm-01.json");
    world.bob("status").exits(2).says("held snapshots and is now empty");
    world.bob("monitor --once").exits(0).says("cannot publish");
    world.bob("fleet publish").exits(2).says("rm ~/.local/state/bob/last-share");
    assert!(!world.path("share/farm-01.json").exists());
    world.remove(".local/state/bob/last-share");
    world.bob("fleet publish").exits(0);
}
