//! `bob backup status`, with stand-ins for the stores' programs.

use serde_json::{Value, json};

use crate::world::{World, ago, each, section};

/// The clock stands at 12:00, so the run at 03:00 is expected.
fn with_backup(mut backup: Value) -> World {
    let mut world = World::new();
    world.project("shop");
    backup.as_object_mut().unwrap().entry("schedule").or_insert(json!("0 3 * * *"));
    world.write_json(
        "code/shop/dev.json",
        &json!({"environments": {"production": {"backup": backup}, "staging": null}}),
    );
    world
}

fn marker(span: &str) -> String {
    format!("echo '{}'", json!({"created_at": ago(span)}))
}

#[test]
fn none_declared_is_null() {
    let mut world = World::new();
    world.project("shop");
    assert_eq!(world.bob("backup status --json").exits(0).out, "null\n");
}

#[test]
fn a_bucket() {
    let world = with_backup(json!({"bucket": "vault", "prefix": "db/"}));
    let missing =
        "printf '\\033[31mThe specified key does not exist.\\033[0m' >&2; exit 1".to_owned();
    for (get, info, code) in [
        (marker("9h"), "true", 0),
        (marker("9h 1s"), "true", 1),
        (marker("-4m"), "true", 0),
        (marker("-6m"), "true", 2),
        (missing.clone(), "true", 1),
        (missing, "exit 1", 2),
        ("echo '<html>'".to_owned(), "true", 2),
        ("echo 'bad token=s3cret' >&2; exit 1".to_owned(), "true", 2),
    ] {
        world.program(
            "wrangler",
            &format!("case \"$*\" in *'object get'*) {get};; *) {info};; esac"),
        );
        let run = world.bob("status --scope project --json").exits(code);
        assert_eq!(section(&run.json(), "backups")["graded"], true);
        assert!(!run.out.contains("s3cret"));
    }
    assert_eq!(
        world.calls("wrangler")[0],
        "wrangler r2 object get vault/db/latest.json --remote --pipe"
    );
}

#[test]
fn a_run_is_not_expected_until_its_grace_has_passed() {
    for (grace, expected) in [(30, "30m"), (31, "1d 30m")] {
        let world =
            with_backup(json!({"schedule": "30 11 * * *", "grace_minutes": grace, "bucket": "b"}));
        assert_eq!(
            world.bob("backup status --json").json()["environments"][0]["expected_at"],
            ago(expected)
        );
    }
}

#[test]
fn a_remote_is_as_new_as_its_newest_file_with_content() {
    let world = with_backup(json!({"rclone": "vault:db"}));
    let file =
        |size, span| json!({"Path": "x", "Size": size, "ModTime": ago(span), "IsDir": false});
    world.program(
        "rclone",
        &format!("echo '{}'", json!([file(9, "3d"), file(9, "2d"), file(0, "1h")])),
    );
    insta::assert_snapshot!(world.bob("backup status").screen());
    world.program("rclone", "echo '['; exit 3");
    world.bob("backup status").exits(2);
}

#[test]
fn a_directory_counts_no_tracked_empty_or_hidden_file() {
    let mut world = with_backup(json!({"schedule": "@daily", "directory": "backups"}));
    world.unset("BOB_NOW");
    world.bob("backup status").exits(2).says("is not a directory");
    world.write("code/shop/backups/README", "Dumps go here.");
    world.commit("code/shop");
    world.init("code/shop/backups/tools", "");
    world.write("code/shop/backups/tools/restore.sh", "true");
    world.write("code/shop/backups/.lock", "1");
    world.write("code/shop/backups/failed.sql", "");
    world.bob("backup status").exits(1).says("no backup yet");
    world.write("code/shop/backups/2026/dump.sql", "rows");
    world.bob("backup status").exits(0);
}

#[test]
fn nothing_in_dev_json_becomes_an_option_or_a_command() {
    for (backup, field) in [
        (json!({"rclone": ":sftp,ssh=\"touch x\":backups"}), "backup.rclone"),
        (json!({"rclone": "vault,ssh=x:backups"}), "backup.rclone"),
        (json!({"rclone": "--config=x:y"}), "backup.rclone"),
        (json!({"bucket": "--file=x"}), "backup.bucket"),
        (json!({"bucket": "b", "prefix": "../"}), "backup.prefix"),
        (json!({"bucket": "b", "schedule": "often"}), "backup.schedule"),
        (json!({"bucket": "b", "directory": "."}), "exactly one"),
    ] {
        let world = with_backup(backup);
        world.bob("backup status").exits(2).says("dev.json:").says(field);
        assert_eq!((world.calls("rclone"), world.calls("wrangler")), (vec![], vec![]));
    }
}

#[test]
fn the_worst_environment_decides_and_a_hung_store_spoils_only_its_own() {
    let world = with_backup(json!({}));
    let store = |key: &str| json!({"backup": {"schedule": "@daily", key: if key == "rclone" { "r:" } else { "b" }}});
    world.write_json(
        "code/shop/dev.json",
        &json!({"environments": {"a": store("bucket"), "b": store("rclone")}}),
    );
    world.config("timeout = '1s'\n");
    world.program("wrangler", &marker("1h"));
    world.program("rclone", "sleep 60");
    let report = world.bob("backup status --json").exits(2).says("rclone timed out").json();
    assert_eq!(each(&report["environments"], "state"), ["fresh", "unknown"]);
}
