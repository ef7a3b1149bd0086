//! Backup freshness, through the real `rclone`: on a folder, and on its own S3 server on loopback.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use chrono::DateTime;
use serde_json::{Value, json};

use super::{ClosedPort, PATIENT, Running};
use crate::world::{World, ago, installed};

const RCLONE_CONFIG: &str = ".config/rclone/rclone.conf";

/// A project, and a folder `store` that holds one empty bucket, `dumps`.
fn world() -> World {
    let mut world = World::new();
    world.install("rclone");
    world.set("AWS_EC2_METADATA_DISABLED", "true");
    world.config(PATIENT);
    world.project("shop");
    fs::create_dir_all(world.path("store/dumps")).unwrap();
    world
}

fn folder_remote(world: &World) {
    world.write(RCLONE_CONFIG, format!("[vault]\ntype = alias\nremote = {}\n", world.abs("store")));
}

fn s3_remote(world: &World, port: u16, secret: &str) {
    let remote = format!(
        "[vault]\ntype = s3\nprovider = Rclone\nendpoint = http://127.0.0.1:{port}\n\
         access_key_id = tester\nsecret_access_key = {secret}\n"
    );
    world.write(RCLONE_CONFIG, remote);
}

/// Serves `store` on a port that the system picks, and makes it the remote.
fn serve_s3(world: &World) -> (Running, u16) {
    let mut command = world.command(installed("rclone"));
    command.args(["serve", "s3", &world.abs("store"), "--addr=127.0.0.1:0"]);
    command.args(["--auth-key=tester,dummy", "--dir-cache-time=0"]);
    let mut server = Running(command.stderr(Stdio::piped()).spawn().unwrap());
    let log = BufReader::new(server.0.stderr.as_mut().unwrap()).lines();
    let port = log
        .map(Result::unwrap)
        .find_map(|line| line.split_once("http://127.0.0.1:")?.1.split('/').next()?.parse().ok());
    let port = port.expect("rclone did not start: `serve s3` needs version 1.65 or later");
    s3_remote(world, port, "dummy");
    (server, port)
}

fn store(world: &World, name: &str, content: &str, age: &str) {
    let path = world.path("store/dumps").join(name);
    world.write(&path, content);
    let written = DateTime::parse_from_rfc3339(&ago(age)).unwrap();
    File::open(path).unwrap().set_modified(written.into()).unwrap();
}

/// Grades a backup to `target` that was last due nine hours ago.
#[track_caller]
fn grade(world: &World, target: &str, state: &str, exit: i32) -> Value {
    let backup = json!({"schedule": "0 3 * * *", "rclone": target});
    world.write_json(
        "code/shop/dev.json",
        &json!({"environments": {"production": {"backup": backup}}}),
    );
    let mut report = world.bob("backup status --json").exits(exit).json();
    assert_eq!(report["state"], state, "{report}");
    report["environments"][0].take()
}

#[track_caller]
fn is_unknown(world: &World, target: &str, reason: &str) {
    let environment = grade(world, target, "unknown", 2);
    assert!(environment["reason"].as_str().unwrap().contains(reason), "{environment}");
}

/// Fills the bucket step by step, from empty to fresh.
fn follows_the_newest_file(world: &World) {
    assert_eq!(grade(world, "vault:dumps", "stale", 1)["reason"], "no backup yet");
    store(world, "old.sql", "data", "30h");
    assert_eq!(grade(world, "vault:dumps", "stale", 1)["newest_at"], ago("30h"));
    store(world, "failed.sql", "", "1h");
    assert_eq!(grade(world, "vault:dumps", "stale", 1)["newest_at"], ago("30h"));
    store(world, "2026/06/night run.sql", "data", "8h");
    assert_eq!(grade(world, "vault:dumps", "fresh", 0)["newest_at"], ago("8h"));
}

#[test]
#[ignore = "needs rclone"]
fn a_folder_goes_from_empty_through_stale_to_fresh() {
    let world = world();
    folder_remote(&world);
    follows_the_newest_file(&world);
}

#[test]
#[ignore = "needs rclone"]
fn a_missing_folder_or_remote_is_unknown() {
    let world = world();
    folder_remote(&world);
    is_unknown(&world, "vault:absent", "directory not found");
    is_unknown(&world, "other:dumps", "didn't find section");
}

#[test]
#[ignore = "needs rclone 1.65 or later"]
fn a_bucket_goes_from_empty_through_stale_to_fresh() {
    let world = world();
    let _server = serve_s3(&world);
    follows_the_newest_file(&world);
}

#[test]
#[ignore = "needs rclone 1.65 or later"]
fn a_missing_bucket_or_a_wrong_key_is_unknown() {
    let world = world();
    store(&world, "new.sql", "data", "8h");
    let (_server, port) = serve_s3(&world);
    is_unknown(&world, "vault:absent", "directory not found");
    s3_remote(&world, port, "mistyped");
    is_unknown(&world, "vault:dumps", "403");
}

#[test]
#[ignore = "needs rclone 1.65 or later"]
fn a_refused_connection_is_unknown() {
    let world = world();
    let port = ClosedPort::new();
    s3_remote(&world, port.number(), "dummy");
    is_unknown(&world, "vault:dumps", "connection refused");
}
