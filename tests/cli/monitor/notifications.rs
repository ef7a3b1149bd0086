//! The three notifications.

use serde_json::json;

use super::{
    CONFIG, WARP, WORK_ITEM, break_guard, lock_out, machine, publish_as, round, work_item_at,
};
use crate::world::World;

/// Does a round at each of these times, and returns how many notifications have been tried in all.
fn sent(world: &World, spans_ago: &[&str]) -> usize {
    spans_ago.iter().for_each(|span| drop(round(world, span)));
    world.calls("notify-send").len()
}

fn run_in_phase(world: &World, phase: &str) {
    world.write_json(WARP, &json!({"phase": phase}));
}

#[test]
fn the_minute_counts_only_while_a_run_is_going() {
    let mut world = machine();
    world.project("blog");
    lock_out(&world, "code/blog/.claude");
    assert_eq!(sent(&world, &["900s", "800s"]), 0);
    run_in_phase(&world, "coding");
    assert_eq!(sent(&world, &["700s", "650s"]), 0);
    run_in_phase(&world, "completed");
    assert_eq!(sent(&world, &["640s"]), 0);
    run_in_phase(&world, "coding");
    assert_eq!(sent(&world, &["600s", "540s 1ms"]), 0);
    assert_eq!(sent(&world, &["540s"]), 1);
    assert!(world.calls("notify-send")[0].contains("going in shop"));
}

#[test]
fn faults_that_overlap_are_one_episode() {
    let mut world = machine();
    run_in_phase(&world, "coding");
    lock_out(&world, ".claude");
    assert_eq!(sent(&world, &["900s"]), 0);
    world.set("BOB_SOURCE", "/no/such");
    assert_eq!(sent(&world, &["840s"]), 1);
    world.unset("BOB_SOURCE");
    assert_eq!(sent(&world, &["700s", "600s"]), 1);
    world.write(".claude/settings.json", "{}");
    assert_eq!(sent(&world, &["500s"]), 1);
    lock_out(&world, ".claude");
    assert_eq!(sent(&world, &["400s", "300s"]), 2);
}

#[test]
fn a_clock_that_is_set_back_starts_the_minute_again() {
    let world = machine();
    run_in_phase(&world, "coding");
    lock_out(&world, ".claude");
    assert_eq!((sent(&world, &["-1d", "60s"]), sent(&world, &["0s"])), (0, 1));
}

#[test]
fn plain_drift_and_an_orphaned_run_stay_passive() {
    let world = machine();
    run_in_phase(&world, "coding");
    break_guard(&world);
    assert_eq!(sent(&world, &["900s", "800s"]), 0);
    lock_out(&world, ".claude");
    world.write_json(WARP, &json!({"phase": "coding", "session": {"pid": i32::MAX}}));
    assert_eq!(sent(&world, &["700s", "600s"]), 0);
}

#[test]
fn a_work_item_notifies_once_at_each_wait() {
    let world = machine();
    for (node, expected) in [
        ("requirements-approval", 1),
        ("design", 1),
        ("requirements-approval", 2),
        ("design-approval", 3),
    ] {
        work_item_at(&world, WORK_ITEM, node);
        assert_eq!(sent(&world, &["1m", "0s"]), expected, "{node}");
    }
}

#[test]
fn a_gate_that_worktrees_share_notifies_once() {
    let mut world = machine();
    work_item_at(&world, WORK_ITEM, "requirements-approval");
    world.commit("code/shop");
    world.git("code/shop", "worktree add -q ../one");
    assert_eq!(sent(&world, &["3m"]), 1);
    world.git("code/shop", "worktree add -q ../two");
    work_item_at(&world, WORK_ITEM, "design");
    assert_eq!(sent(&world, &["2m"]), 1);
    work_item_at(&world, &WORK_ITEM.replace("shop", "two"), "design-approval");
    assert_eq!(sent(&world, &["1m"]), 2);
    world.cd("code/two");
    world.bob("events").says("issue-1 waits at design-approval");
}

#[test]
fn only_an_undeclared_machine_notifies() {
    let world = machine();
    world.config(&format!("{CONFIG}[[fleet.machines]]\nname = 'laptop'\n"));
    publish_as(&world, "laptop");
    world.write("share/stranger.json", "{\"sch");
    assert_eq!(sent(&world, &["2m", "1m"]), 0);
    publish_as(&world, "stranger");
    assert_eq!(sent(&world, &["0s", "-9d"]), 1, "growing stale is the same episode");
    world.remove("share/stranger.json");
    assert_eq!(sent(&world, &["-10d"]), 1);
    publish_as(&world, "stranger");
    assert_eq!(sent(&world, &["-11d"]), 2);
}

#[test]
fn a_new_machine_is_no_news_where_the_config_declares_none() {
    let world = machine();
    publish_as(&world, "stranger");
    assert_eq!(sent(&world, &["2m", "1m"]), 0);
}

#[test]
fn a_failed_delivery_is_tried_again() {
    let world = machine();
    world.config(&format!("{CONFIG}machines = [{{name = 'laptop'}}]\n"));
    publish_as(&world, "stranger");
    world.program("notify-send", "echo 'no desktop' >&2; exit 1");
    round(&world, "3m").says("cannot notify: notify-send failed: no desktop");
    assert!(!world.read(super::LEDGER).contains("notified"));
    world.program("notify-send", "");
    assert_eq!(sent(&world, &["2m", "1m"]), 2);
}

#[test]
fn text_stays_text_for_each_notifier() {
    let arguments = |program: &str, config: &str| {
        let mut world = machine();
        world.config(&format!("{CONFIG}{config}"));
        world.set("PATH", world.root.join("bin"));
        world.remove(world.root.join("bin/notify-send"));
        world.program(program, "printf '%s\\n' \"$@\" > \"$HOME/arguments\"");
        work_item_at(&world, &WORK_ITEM.replace("issue-1", "-x \"<b>\x1b"), "design-approval");
        round(&world, "0s");
        world.read("arguments").lines().map(String::from).collect::<Vec<_>>()
    };
    let title = "bob: a work item waits for you";
    let body = r#"In shop, -x "<b>\u{1b} has reached design-approval."#;
    assert_eq!(arguments("ping-me", "[notify]\ncommand = ['ping-me', '-u']"), ["-u", title, body]);
    let escaped = r#"In shop, -x "&lt;b&gt;\\u{1b} has reached design-approval."#;
    assert_eq!(arguments("notify-send", ""), ["--app-name=bob", "--", title, escaped]);
    let osascript = arguments("osascript", "");
    let (script, text) = osascript.split_at(6);
    assert_eq!(text, [title, body]);
    assert!(!script.concat().contains("shop"));
}
