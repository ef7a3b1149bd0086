//! What an earlier release stored still opens whole. The samples are never regenerated.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::world::{GUARD, SCRIPT, World, each, hooks, section};

fn parsed(sample: &str) -> Value {
    serde_json::from_str(sample).unwrap()
}

#[test]
fn a_ready_record() {
    let sample = include_str!("../samples/project-ready.json");
    let mut world = World::new();
    world.project("shop");
    world.write("code/shop/.claude/.project-ready.json", sample);
    world.write("code/shop/.claude/agents/a.md", "---\nname: a\n---\n");
    let envelope = world.bob("status --json").exits(1).json();
    assert_eq!(section(&envelope, "project")["line"], "project shop NOT READY (1) — graded 6h ago");
    assert_eq!(section(&envelope, "project")["document"], parsed(sample));
}

#[test]
fn a_snapshot() {
    let sample = include_str!("../samples/snapshot.json");
    let world = World::new();
    world.config("[fleet]\nshare = '~/share'\n");
    world.write("share/laptop.json", sample);
    let envelope = world.bob("status --scope fleet --no-live --json").exits(0).json();
    assert_eq!(section(&envelope, "fleet")["document"][0]["snapshot"], parsed(sample));
    assert_eq!(section(&envelope, "rituals")["document"]["upcoming"], 1);
    world.bob("fleet view --no-live").says("laptop fresh 6h ok c76d35d 2.1.358 share");
}

#[test]
fn a_snapshot_with_an_inventory_beside_one_without() {
    let world = World::new();
    world.config("[fleet]\nshare = '~/share'\n");
    world.write("share/laptop.json", include_str!("../samples/snapshot.json"));
    world.write("share/studio.json", include_str!("../samples/snapshot-with-inventory.json"));
    let mut settings = hooks(&[GUARD]);
    settings["permissions"] = json!({"deny": ["Bash(shred *)"], "allow": ["Bash(make *)"]});
    world.write_json(".claude/settings.json", &settings);
    world.script(".claude/hooks/guard.sh", SCRIPT);
    world.bob("status").exits(0).says("fleet OK (2)");
    world.bob("fleet diff studio").exits(0);
    world.bob("fleet diff laptop").exits(2).says("from an older bob");
}

#[test]
fn a_ritual_history() {
    let mut world = World::new();
    world.project("shop");
    world.manage("shop", json!({"rituals": [{"key": "deps", "every_days": 7}]}));
    world.write("code/shop/.claude/rituals.jsonl", include_str!("../samples/rituals.jsonl"));
    assert_eq!(
        each(&world.bob("ritual due --json").exits(0).json()["rituals"], "last_run"),
        ["2026-06-30T06:00:00.000Z"]
    );
}

/// The sample is of two deploys and a keep.
#[test]
fn a_journal_with_its_bases_and_copies() {
    const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/state");
    let mut world = World::new();
    let user = world.abs("").trim_end_matches('/').to_owned();
    let [was, is] = ["/home/dev", &user].map(|user| {
        let digest = Sha256::digest(format!("{user}/.claude"));
        digest[..6].iter().map(|byte| format!("{byte:02x}")).collect::<String>()
    });
    let files = walkdir::WalkDir::new(SAMPLE).into_iter().map(Result::unwrap);
    for file in files.filter(|entry| entry.file_type().is_file()) {
        let name = file.path().to_str().unwrap().replace(SAMPLE, ".local/state/bob");
        let text = std::fs::read_to_string(file.path()).unwrap();
        let moved = text.replace("\"/home/dev", &format!("\"{user}")).replace(&was, &is);
        world.write(name.replace(&was, &is), moved);
    }
    world.set("BOB_SOURCE", world.path("setup"));
    for side in ["setup", ".claude"] {
        world.write(format!("{side}/settings.json"), "{\"language\": \"fr\"}\n");
        world.write(format!("{side}/commands/go.md"), "Go on.\n");
    }
    let runs = world.bob("undo --list --json").exits(0).json();
    assert_eq!(each(&runs["entries"], "command"), ["keep", "deploy", "deploy"]);
    world.bob("undo").exits(0);
    world.bob("undo").exits(0);
    assert_eq!(world.read("setup/commands/go.md"), "Go.\n");
    assert_eq!(world.read_json(".claude/settings.json"), json!({"language": "en"}));
    // There is no history here, so only the bases can say which side changed.
    let diff = world.bob("diff --json").exits(1).json();
    assert_eq!(each(&diff["files"], "status"), ["changed-here", "changed-in-source"]);
}

#[test]
fn digests_of_an_older_inventory_are_no_difference() {
    let world = World::new();
    world.config("[fleet]\nshare = '~/share'\n");
    world.write("share/studio.json", include_str!("../samples/snapshot-with-inventory.json"));
    let mut settings = hooks(&[&format!("{GUARD} --mode block")]);
    settings["permissions"] = json!({"deny": ["Bash(shred *)"], "allow": ["Bash(make *)"]});
    world.write_json(".claude/settings.json", &settings);
    world.script(".claude/hooks/guard.sh", SCRIPT);
    let diff = world.bob("fleet diff studio --json").exits(2).says("upgrade bob there").json();
    assert_eq!(diff["differences"], json!([]));
}
