//! The fleet scope, with a stand-in for `ssh`.

mod diff;
mod publishing;

use serde_json::{Value, json};

use crate::world::{BOB, World, ago, each, hooks, section, wait_until};

const CACHE: &str = ".local/state/bob/fleet";

fn snapshot(machine: &str, age: &str) -> Value {
    json!({"schema": "bob-fleet-snapshot/1", "machine": machine, "generated_at": ago(age)})
}

fn declare(world: &World, names: &[&str], ssh: bool) {
    let machine = |name: &&str| {
        format!(
            "[[fleet.machines]]\nname = '{name}'\n{}",
            if ssh { format!("ssh = '{name}'\n") } else { String::new() }
        )
    };
    world.config(&format!(
        "timeout = '60s'\n[fleet]\nshare = '~/share'\n{}",
        names.iter().map(machine).collect::<String>()
    ));
    world.write("share/.stfolder", "");
}

fn rows(world: &World, flags: &str) -> Value {
    world.bob(&format!("fleet view --json {flags}")).json()
}

#[test]
fn the_machine_that_differs_stands_out() {
    let world = World::new();
    declare(&world, &["attic", "laptop", "studio"], false);
    for (name, age, commit, claude, verdict) in [
        ("laptop", "2h", "1111111aa", "2.1.358", "ok"),
        ("desk", "5m", "1111111aa", "2.1.358", "ok"),
        ("studio", "3d", "2222222bb", "2.1.240", "drift"),
    ] {
        let mut document = snapshot(name, age);
        document["source"] = json!({"commit": commit});
        document["tools"] = json!({"claude": claude});
        document["host"] = json!({"verdict": verdict});
        world.write_json(format!("share/{name}.json"), &document);
    }
    insta::assert_snapshot!("stored", world.bob("status --scope fleet --no-live").screen());
    insta::assert_snapshot!("live", world.bob("fleet view").screen());
}

#[test]
fn alone() {
    let world = World::new();
    let envelope = world.bob("status --scope fleet --json").exits(0).json();
    assert_eq!(
        section(&envelope, "fleet")["document"][0]["snapshot"],
        section(&envelope, "snapshot")["document"]
    );
    assert_eq!(section(&envelope, "snapshot")["document"]["tools"]["claude"], "2.1.358");
    assert_eq!(rows(&world, "--no-live"), json!([]));
    world.run(world.command(BOB).args(["fleet", "publish"]).env("BOB_NOW", ago("9d"))).exits(0);
    assert_eq!(each(&rows(&world, "--no-live"), "state"), ["fresh"]);
    world.bob("status").exits(0).says("fleet — this machine only");
}

#[test]
fn a_bad_snapshot_spoils_only_its_own_row_and_says_why() {
    let world = World::new();
    let whole = |name, age| snapshot(name, age).to_string();
    let cases = [
        ("a", whole("a", "24h").replace('}', r#","projects":7,"host":[]}"#), "fresh", ""),
        ("b", whole("b", "24h 1s"), "stale", ""),
        ("c", whole("c", "-6m"), "stale", "in the future"),
        (
            "d",
            whole("d", "1h").replace('}', r#","projects":[{"name":"sh"#),
            "unreadable",
            "ends too early",
        ),
        ("e", whole("e", "1h").replace("/1", "/2"), "unreadable", "newer than this bob"),
        ("f", whole("a", "1h"), "unreadable", "a snapshot of a, not of f"),
        ("g", whole("../g", "1h"), "unreadable", "no valid machine"),
        ("h", String::new(), "unreadable", "64 MiB"),
    ];
    declare(&world, &["a", "b", "c", "d", "e", "f", "g", "h", "i"], false);
    cases.iter().for_each(|(name, text, ..)| world.write(format!("share/{name}.json"), text));
    std::fs::File::create(world.path("share/h.json")).unwrap().set_len(65 << 20).unwrap();
    world.write("share/a (copy).json", whole("a", "9d"));
    world.write("share/a.conflict-1.json", whole("a", "9d"));
    world.write("share/package.json", "{}");
    let rows = rows(&world, "--no-live");
    for (row, (name, _, state, cause)) in rows.as_array().unwrap().iter().zip(&cases) {
        assert_eq!((&row["machine"], &row["state"]), (&json!(name), &json!(state)));
        assert!(row["error"].as_str().unwrap_or_default().contains(cause), "{row}");
    }
    assert_eq!(rows[8]["state"], "never-published");
    world.bob("status").exits(1).says("fleet 8 stale (of 9)");
}

#[test]
fn the_newer_readable_copy_answers() {
    let world = World::new();
    declare(&world, &["a"], false);
    world.write_json(format!("{CACHE}/a.json"), &snapshot("a", "2h"));
    for (shared, source) in [
        (snapshot("a", "1h"), "share"),
        (snapshot("a", "3h"), "cache"),
        (snapshot("a", "-1d"), "cache"),
        (json!([]), "cache"),
    ] {
        world.write_json("share/a.json", &shared);
        assert_eq!(each(&rows(&world, "--no-live"), "source"), [source]);
    }
}

#[test]
fn another_machines_text_cannot_move_the_cursor() {
    let world = World::new();
    declare(&world, &[], false);
    let mut document = snapshot("a", "1h");
    document["tools"] = json!({"claude": "\u{1b}[2J\u{9b}1"});
    document["projects"] =
        json!([{"name": "\u{1b}]0;x\u{7}\r", "rituals": {"summary": {"overdue": 1}}}]);
    world.write_json("share/a.json", &document);
    assert!(
        !world.bob("status --scope fleet").exits(0).out.contains(['\x1b', '\u{9b}', '\x07', '\r'])
    );
}

#[test]
fn a_live_status_stores_nothing_and_says_what_would() {
    let world = World::new();
    declare(&world, &["laptop"], true);
    world.program(
        "ssh",
        &format!("echo 'Welcome {{back}}'; echo '{}'; echo Bye", snapshot("laptop", "0s")),
    );
    let before = world.fingerprint();
    assert_eq!(world.bob("status --scope fleet").exits(0).last_line(), "next: bob fleet pull");
    world.bob("status --live").exits(0).says("fleet OK (2)");
    assert_eq!(world.fingerprint(), before);
    assert!(world.calls("ssh")[0].contains("-o BatchMode=yes"));
    world.bob("status").exits(1);
    world.bob("fleet pull").exits(0);
    world.bob("status").exits(0);
}

#[test]
fn a_failed_pull_keeps_the_good_snapshot() {
    let world = World::new();
    declare(&world, &["laptop"], true);
    world.write_json(format!("{CACHE}/laptop.json"), &snapshot("laptop", "1h"));
    let good = world.read(format!("{CACHE}/laptop.json"));
    for (ssh, cause) in [
        ("echo 'Connection refused' >&2; exit 255".to_owned(), "Connection refused"),
        ("exit 127".to_owned(), "bob was not found there"),
        ("echo \"unrecognized subcommand 'fleet'\" >&2; exit 2".to_owned(), "another program"),
        (r#"echo '{"schema": "bob-fleet-snapshot/1", "mach'"#.to_owned(), "no whole snapshot"),
        (format!("echo '{}'", snapshot("other", "0s")), "a snapshot of other"),
        (format!("echo '{}'", snapshot("laptop", "-1h")), "clock"),
        ("yes".to_owned(), "ssh"),
    ] {
        world.program("ssh", &ssh);
        world.bob("fleet pull").exits(1).says(cause);
        assert_eq!(world.read(format!("{CACHE}/laptop.json")), good);
    }
}

#[test]
fn hung_machines_wait_together() {
    let world = World::new();
    let names: Vec<_> = (0..32).map(|number| format!("m{number}")).collect();
    declare(&world, &names.iter().map(String::as_str).collect::<Vec<_>>(), true);
    // Each gives up only once all have started, which they could not if they took turns.
    world.program("ssh", &format!("until [ $(grep -c ^ssh '{}/calls') -ge 32 ]; do sleep 0.2; done; echo together >&2; exit 255", world.root.display()));
    assert_eq!(world.bob("fleet view --json").exits(1).out.matches("together").count(), 32);
}

#[test]
fn no_child_outlives_a_deadline_or_ctrl_c() {
    for interrupt in [false, true] {
        let world = World::new();
        declare(&world, &["laptop"], true);
        if !interrupt {
            world.config(&world.read(".config/bob/config.toml").replace("60s", "2s"));
        }
        world.sh("mkfifo alive").exits(0);
        world.program("ssh", &format!("sleep 600 > '{}' & wait", world.abs("alive")));
        let mut bob = world
            .command(BOB)
            .args(["fleet", "view"])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let mut alive = std::fs::File::open(world.path("alive")).unwrap();
        if interrupt {
            world.sh(&format!("kill -INT {}", bob.id()));
        }
        // The pipe ends only when the grandchild that holds it has gone.
        let reader = std::thread::spawn(move || std::io::copy(&mut alive, &mut std::io::sink()));
        wait_until("the grandchild is gone", || reader.is_finished());
        assert!(!bob.wait().unwrap().success());
    }
}

#[test]
fn a_share_that_is_gone_is_an_error_and_is_not_created() {
    let world = World::new();
    world.config("[fleet]\nshare = '~/unmounted'\n");
    assert_eq!(world.bob("status --json").exits(2).json()["next"]["finding"], "fleet-error");
    world.bob("fleet publish").exits(2).says("mount or create it");
    assert!(!world.path("unmounted").exists());
}

#[test]
fn a_snapshot_is_offline_and_holds_no_secret() {
    let mut world = World::new();
    declare(&world, &[], false);
    let mut settings = hooks(&["off-this-path s3cret"]);
    settings["env"] = json!({"KEY": "s3cret"});
    world.write_json(".claude/settings.json", &settings);
    world.project("shop");
    world.manage("shop", json!({}));
    world.git("code/shop", "remote add origin https://me:s3cret@example.invalid/shop.git");
    world.write_json(
        "code/shop/dev.json",
        &json!({"environments": {"p": {"backup": {"schedule": "@daily", "bucket": "b"}}}}),
    );
    world.program("wrangler", &format!("echo '{}'", json!({"created_at": ago("1h")})));
    let offline = world.bob("fleet snapshot --json").exits(0).json();
    assert_eq!(
        (&offline["host"]["verdict"], &offline["projects"][0]["backups"]["state"]),
        (&json!("drift"), &json!("unknown"))
    );
    world.bob("fleet publish").exits(0);
    let published = world.read("share/farm-01.json");
    assert!(published.contains(r#""state":"fresh""#) && !published.contains("s3cret"));
}

#[test]
fn publishers_at_once_never_leave_half_a_file() {
    let world = World::new();
    declare(&world, &[], false);
    world.bob("fleet publish").exits(0);
    let mut publishers: Vec<_> = (0..6)
        .map(|_| {
            world
                .command(BOB)
                .args(["fleet", "publish"])
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap()
        })
        .collect();
    while publishers.iter_mut().any(|publisher| publisher.try_wait().unwrap().is_none()) {
        serde_json::from_str::<Value>(&world.read("share/farm-01.json")).unwrap();
    }
}

#[test]
fn the_roll_up_counts_a_project_once() {
    let world = World::new();
    declare(&world, &[], false);
    for (machine, age, state) in
        [("a", "1h", "unknown"), ("b", "2h", "overdue"), ("c", "3h", "due")]
    {
        let mut document = snapshot(machine, age);
        document["projects"] = json!([{"name": "shop", "rituals": {"summary": {state: 1}, "rituals": [{"key": "deps", "state": state}]}}]);
        world.write_json(format!("share/{machine}.json"), &document);
    }
    let envelope = world.bob("status --scope fleet --no-live --json").exits(0).json();
    let overdue = json!([{"name": "shop", "machine": "b", "keys": ["deps"]}]);
    let expected = json!({"projects": 1, "overdue": 1, "due": 0, "upcoming": 0, "unknown": 0, "overdue_projects": overdue});
    assert_eq!(
        (&section(&envelope, "rituals")["document"], &envelope["rituals_overdue"]),
        (&expected, &json!(1))
    );
}

#[test]
fn next_names_what_another_pull_would_not_mend() {
    let world = World::new();
    declare(&world, &["laptop"], true);
    for (answer, step) in [
        (snapshot("macbook", "0s").to_string(), "next: set machine = \"laptop\""),
        (snapshot("laptop", "0s").to_string().replace("/1", "/2"), "next: upgrade bob"),
        (snapshot("laptop", "-1h").to_string(), "next: correct the clock"),
        (snapshot("laptop", "-2s").to_string(), "laptop fresh 0s"),
    ] {
        world.program("ssh", &format!("echo '{answer}'"));
        world.bob("status --scope fleet").says(step);
    }
}

#[test]
fn the_roll_up_counts_each_repository_and_no_worktree_beside_it() {
    let world = World::new();
    declare(&world, &[], false);
    let checkout = |state: &str, worktree: bool| json!({"name": "code", "worktree": worktree, "rituals": {"summary": {state: 1}}});
    let mut document = snapshot("laptop", "1h");
    document["projects"] = json!([
        null,
        checkout("overdue", true),
        checkout("upcoming", false),
        checkout("overdue", false)
    ]);
    world.write_json("share/laptop.json", &document);
    let envelope = world.bob("status --scope fleet --no-live --json").json();
    let roll_up = &section(&envelope, "rituals")["document"];
    assert_eq!([&roll_up["projects"], &roll_up["overdue"]], [2, 1]);
}

#[test]
fn a_wrongly_dated_answer_is_better_than_none_and_a_pull_replaces_it() {
    let world = World::new();
    declare(&world, &["laptop"], true);
    world.program("ssh", &format!("echo '{}'", snapshot("laptop", "-1h")));
    world.bob("fleet pull").exits(1).says("clock");
    world.bob("status --scope fleet --no-live").says("laptop stale").says("next: bob fleet pull");
    world.program("ssh", &format!("echo '{}'", snapshot("laptop", "0s")));
    world.bob("fleet pull").exits(0);
    world.bob("status").exits(0);
}

#[test]
fn a_snapshot_tells_worktrees_from_checkouts() {
    let mut world = World::new();
    world.config("project_roots = ['~/code']\n");
    world.project("shop");
    world.git("", "clone -q --bare code/shop bare");
    world.git("bare", "worktree add -q ../code/topic");
    let projects = world.bob("fleet snapshot --json").json()["projects"].take();
    assert_eq!([&projects[0]["worktree"], &projects[1]["worktree"]], [false, true]);
}
