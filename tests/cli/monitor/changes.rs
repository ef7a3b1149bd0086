//! Changes to what Claude Code loads: as events, and in the brief.

use serde_json::{Value, json};

use super::{LEDGER, appended, events, machine, round};
use crate::world::{GUARD, SCRIPT, SKILL, World, ago, each, hooks};

const SETTINGS: &str = ".claude/settings.json";
const BASELINE: &str = ".local/state/bob/inventory.json";

fn guarded() -> Value {
    let mut settings = hooks(&[GUARD]);
    settings["permissions"] = json!({"deny": ["Bash(shred *)"], "allow": ["Bash(make *)"]});
    settings
}

/// The monitor has seen a guard and a deny rule.
fn watched() -> World {
    let world = machine();
    world.write_json(SETTINGS, &guarded());
    world.script(".claude/hooks/guard.sh", SCRIPT);
    round(&world, "3d");
    world
}

fn brief(world: &World) -> String {
    world.bob("status --format brief").exits(0).out
}

#[test]
fn changes_are_listed_and_stay_passive() {
    let world = watched();
    let mut settings = hooks(&["true --key s3cret"]);
    settings["permissions"] = json!({"defaultMode": "plan"});
    settings["env"] = json!({"KEY": "s3cret"});
    settings["model"] = json!("haiku");
    world.write_json(SETTINGS, &settings);
    round(&world, "2h");
    settings["permissions"]["defaultMode"] = json!("bypassPermissions");
    world.write_json(SETTINGS, &settings);
    world.write(".claude/skills/pdf/SKILL.md", SKILL);
    round(&world, "30m");
    insta::assert_snapshot!(world.bob("events --since 1d").screen() + "\n" + &brief(&world));
    assert!(!(world.read(LEDGER) + &world.read(BASELINE)).contains("s3cret"));
    assert_eq!((appended(&world).len(), world.calls("notify-send").len()), (0, 0));
}

#[test]
fn since_takes_a_span_or_a_time_and_lifts_the_limit() {
    let world = watched();
    (0..25).for_each(|number| world.write(format!(".claude/commands/c{number}.md"), "Go."));
    round(&world, "2h");
    for (flags, listed) in
        [("2h", 25), ("119m", 0), ("2026-06-30", 25), (&ago("1h"), 0), ("1d --limit 2", 2)]
    {
        assert_eq!(each(&events(&world, &format!("--since {flags}")), "type").len(), listed);
    }
    world.bob("events --since 1h").says("Nothing was recorded in that time");
    world.bob("events --since yesterday").exits(2).says("a span such as");
}

#[test]
fn the_first_round_after_an_upgrade_reports_nothing_as_new() {
    let world = machine();
    world.write(LEDGER, include_str!("../../samples/events.jsonl"));
    world.write_json(SETTINGS, &guarded());
    assert!(appended(&world).iter().all(|kind| !kind.starts_with("item-")));
    world.write_json(SETTINGS, &hooks(&[GUARD]));
    assert_eq!(appended(&world), ["item-removed"; 2]);
    world.bob("ledger verify").exits(0);
}

#[test]
fn the_stored_baseline_is_carried_on() {
    let world = machine();
    let sample = include_str!("../../samples/inventory.json");
    world.write(BASELINE, sample.replace("/home/me", world.user.to_str().unwrap()));
    world.write_json(SETTINGS, &hooks(&[GUARD]));
    world.script(".claude/hooks/guard.sh", SCRIPT);
    round(&world, "0s");
    let listed = events(&world, "");
    let items = listed.as_array().unwrap().iter().filter(|event| event.get("digest").is_some());
    assert_eq!(each(&items.cloned().collect(), "text"), ["Bash(shred *)", "Bash(make *)"]);
}

#[test]
fn a_broken_file_takes_nothing_away() {
    let world = watched();
    world.write(SETTINGS, "{,}");
    assert_eq!(appended(&world), ["finding-raised", "graded"]);
    world.write_json(SETTINGS, &guarded());
    assert_eq!(appended(&world), ["finding-cleared", "graded"]);
}

#[test]
fn a_baseline_that_was_not_saved_or_is_damaged_repeats_nothing() {
    let world = watched();
    let before = world.read(BASELINE);
    world.write(SETTINGS, "{}");
    assert_eq!(appended(&world), ["item-removed"; 3]);
    for baseline in [before.as_str(), "{"] {
        world.write(BASELINE, baseline);
        assert_eq!(appended(&world), [""; 0]);
    }
}

#[test]
fn the_brief_names_a_loss_for_a_day_or_until_it_is_back() {
    let mut world = watched();
    let mut settings = guarded();
    settings["disableAllHooks"] = json!(true);
    world.write_json(SETTINGS, &settings);
    round(&world, "23h");
    // Enough later events that the first look at the ledger's end does not reach it.
    (0..100).for_each(|number| world.write(format!(".claude/commands/c{number}.md"), "Go."));
    round(&world, "1h");
    assert!(brief(&world).contains("hook guard.sh (PreToolUse Bash), which went 23h ago"));
    world.set("BOB_NOW", ago("-2h"));
    assert_eq!(brief(&world), "");
    world.set("BOB_NOW", ago("0s"));
    world.write_json(SETTINGS, &guarded());
    assert_eq!(brief(&world), "");
}

#[test]
fn the_brief_quotes_no_line_that_was_altered() {
    let world = watched();
    world.write(SETTINGS, "{}");
    round(&world, "1h");
    world.write(LEDGER, world.read(LEDGER).replace("shred", "other"));
    assert!(brief(&world).contains("guard.sh") && !brief(&world).contains("other"));
}

#[test]
fn the_brief_passes_over_what_the_source_removed() {
    for is_linked in [false, true] {
        let mut world = machine();
        world.source("");
        if is_linked {
            world.remove(SETTINGS);
            world.link(SETTINGS, world.path("setup/settings.json"));
        }
        world.write_json("setup/settings.json", &guarded());
        world.commit("setup");
        let mut own = guarded();
        own["permissions"]["deny"] = json!(["Bash(shred *)", "Bash(never-committed *)"]);
        world.write_json(SETTINGS, &own);
        round(&world, "2h");
        world.write_json(SETTINGS, &hooks(&[GUARD]));
        round(&world, "1h");
        assert!(brief(&world).contains("deny rule Bash(shred *), which went"));
        world.write_json("setup/settings.json", &hooks(&[GUARD]));
        world.commit("setup");
        assert!(!brief(&world).contains("shred") && brief(&world).contains("never-committed"));
    }
}

#[test]
fn a_change_to_shell_logic_or_a_script_is_an_event_and_a_respelling_is_none() {
    let world = watched();
    let mut settings = guarded();
    settings["permissions"]["deny"] = json!(["Bash(shred:*)"]);
    settings["includeCoAuthoredBy"] = json!(true);
    world.write_json(SETTINGS, &settings);
    assert_eq!(appended(&world), [""; 0]);
    settings["statusLine"] = json!({"type": "command", "command": "~/.claude/line.sh"});
    world.script(".claude/line.sh", SCRIPT);
    world.write_json(SETTINGS, &settings);
    round(&world, "0s");
    settings["hooks"] = hooks(&[&format!("{GUARD} || true")])["hooks"].take();
    settings["includeCoAuthoredBy"] = json!(false);
    world.write_json(SETTINGS, &settings);
    world.script(".claude/line.sh", "#!/bin/sh\necho hi\n");
    round(&world, "0s");
    (world.bob("events").says("hook guard.sh (PreToolUse Bash) changed"))
        .says("setting statusLine.command changed")
        .says("setting includeCoAuthoredBy became false (it was true)");
}

#[test]
fn the_brief_tells_a_wider_rule_from_a_narrower_one() {
    for (before, after, is_lost) in [
        ("Bash(rm -rf *)", "Bash(rm:*)", false),
        ("Bash(rm -rf:*)", "Bash", false),
        ("Read(./.env)", "Read(**/.env*)", false),
        ("Read(~/.ssh/id_*)", "Read(~/.ssh/**)", false),
        ("WebFetch(domain:a.example.invalid)", "WebFetch(domain:*.example.invalid)", false),
        ("mcp__db__drop", "mcp__db", false),
        ("Bash(rm *)", "Bash(rm -rf *)", true),
        ("Bash(rm *)", "Bash(rm)", true),
        ("Read(~/.ssh/**)", "Read(~/.ssh/id_*)", true),
        ("Read(**/.env)", "Edit(**/.env)", true),
    ] {
        let world = machine();
        for (rule, age) in [(before, "2h"), (after, "1h")] {
            world.write_json(SETTINGS, &json!({"permissions": {"deny": [rule]}}));
            round(&world, age);
        }
        assert_eq!(brief(&world).contains("no longer in effect"), is_lost, "{before} {after}");
    }
}

#[test]
fn the_brief_tells_a_wider_or_renamed_hook_from_a_lost_one() {
    for (matchers, script, is_lost) in [
        (&["Bash|Edit|Write"][..], "guard.sh", false),
        (&["*"], "guard.sh", false),
        (&["Edit", "Bash"], "guard.sh", false),
        (&["Bash|Edit"], "renamed.sh", false),
        (&["Edit"], "guard.sh", true),
        (&["*"], "other.sh", true),
    ] {
        let world = machine();
        for (name, text) in [("guard", SCRIPT), ("renamed", SCRIPT), ("other", "#!/bin/sh\n")] {
            world.script(format!(".claude/hooks/{name}.sh"), text);
        }
        for (matchers, script, age) in
            [(&["Edit|Bash"][..], "guard.sh", "2h"), (matchers, script, "1h")]
        {
            let handlers =
                json!([{"type": "command", "command": format!("~/.claude/hooks/{script}")}]);
            let groups: Value = matchers
                .iter()
                .map(|matcher| json!({"matcher": matcher, "hooks": handlers}))
                .collect();
            world.write_json(SETTINGS, &json!({"hooks": {"PreToolUse": groups}}));
            round(&world, age);
        }
        assert_eq!(brief(&world).contains("no longer in effect"), is_lost, "{matchers:?} {script}");
    }
}

#[test]
fn a_machine_that_never_published_is_named_so() {
    let world = World::new();
    world.config("[[fleet.machines]]\nname = 'attic'\n");
    round(&world, "1h");
    world.bob("events").says("machine attic has never published");
    world.bob("status").says("fleet 1 stale (of 2) never published: attic");
}

#[test]
fn the_first_round_after_an_upgrade_takes_no_new_digest_for_a_change() {
    let world = machine();
    let sample = include_str!("../../samples/inventory.json")
        .replace("/home/me", world.user.to_str().unwrap());
    // Long names of tools were masked.
    world.write(BASELINE, sample.replace("Bash(shred *)", "***"));
    let mut settings = hooks(&[&format!("{GUARD} --mode block")]);
    settings["permissions"] =
        json!({"deny": ["mcp__github__create_or_update_file"], "allow": ["Bash(make *)"]});
    world.write_json(SETTINGS, &settings);
    world.script(".claude/hooks/guard.sh", SCRIPT);
    round(&world, "0s");
    assert!(
        events(&world, "").as_array().unwrap().iter().all(|event| event.get("digest").is_none())
    );
    world.write_json(SETTINGS, &hooks(&[&format!("{GUARD} --mode warn")]));
    assert_eq!(appended(&world), ["item-changed", "item-removed", "item-removed"]);
}
