//! The project's next step, with a stand-in for `gh`.

use serde_json::{Value, json};

use crate::world::{World, ago, each};

fn on_a_forge() -> World {
    let mut world = World::new();
    world.project("shop");
    world.git("code/shop", "remote add origin git@github.com:acme/shop.git");
    world
}

/// Higher numbers are newer.
fn issue(number: u64, labels: &str, body: &str) -> Value {
    let labels: Vec<_> = labels.split(' ').map(|name| json!({"name": name})).collect();
    json!({"number": number, "title": format!("Issue {number}"), "url": "u", "body": body, "labels": labels, "createdAt": ago(&format!("{}h", 9000 - number))})
}

fn status(world: &World, issues: &[Value]) -> Value {
    let mut script = "case \"$*\" in".to_owned();
    for (filter, labels) in [
        ("label:todo,brief", "todo brief"),
        ("--label flightplan", "flightplan"),
        ("--label approved", "approved"),
    ] {
        let listed: Vec<_> = issues
            .iter()
            .filter(|issue| each(&issue["labels"], "name").iter().any(|name| labels.contains(name)))
            .collect();
        let answer = world.root.join(labels);
        world.write_json(&answer, &json!(listed));
        script += &format!(" *'{filter}'*) cat '{}';;", answer.display());
    }
    world.program("gh", &(script + " esac"));
    world.bob("status --scope project --json").json()
}

fn command(world: &World, issues: &[Value]) -> Value {
    status(world, issues)["next"]["command"].take()
}

#[test]
fn nothing_to_do_takes_three_calls_about_origin() {
    let world = on_a_forge();
    world.git("code/shop", "remote add upstream git@github.com:other/shop.git");
    let envelope = status(&world, &[]);
    assert_eq!((&envelope["next"], &envelope["next_unread"]), (&json!(null), &json!([])));
    assert_eq!(
        world
            .calls("gh")
            .iter()
            .filter(|call| call.contains("--repo github.com/acme/shop"))
            .count(),
        3
    );
    assert_eq!(
        world.bob("status --scope project").last_line(),
        "next: nothing to do here right now"
    );
}

#[test]
fn each_rule_outranks_the_ones_after_it() {
    let world = on_a_forge();
    world.bob("ready --vision").exits(0);
    let mut issues = vec![issue(2, "flightplan", "- [x] #3")];
    assert_eq!(command(&world, &issues), "/vision");
    issues.push(issue(1, "approved", ""));
    assert_eq!(command(&world, &issues), "/vision");
    assert_eq!(command(&world, &issues[1..]), "bob plan build");
    issues.extend([
        issue(20, "flightplan", "- [ ] #8"),
        issue(21, "flightplan", "- [x] #4\n- [ ] #5 (after #4)"),
    ]);
    assert_eq!(command(&world, &issues), "bob warp start --flightplan 21");
    assert!(status(&world, &issues)["next"]["why"].as_str().unwrap().contains("needs BoB"));
    world.write("code/shop/.claude/settings.json", "{,}");
    issues.extend([
        issue(30, "todo completed", "Unblocks: #1, #8"),
        issue(31, "todo", "Unblocks: #3, #99"),
    ]);
    assert_eq!(command(&world, &issues), "bob ready");
    issues.extend([
        issue(34, "brief completed", "Unblocks: #1, #8"),
        issue(32, "todo", "Unblocks: #1"),
        issue(35, "todo", "Unblocks: #5, #8"),
    ]);
    let step = status(&world, &issues)["next"].take();
    assert_eq!(
        (&step["command"], &step["ask"]["ref"]),
        (&json!("gh issue view 34 --repo acme/shop"), &json!("acme/shop#34"))
    );

    world.write_json("code/shop/.claude/.warp-drive-state.json", &json!({"phase": "coding"}));
    let calls = world.calls("gh").len();
    assert_eq!(
        (command(&world, &issues), world.calls("gh").len()),
        (json!("bob warp status"), calls)
    );
}

#[test]
fn only_the_five_newest_plans_count() {
    let mut plans: Vec<_> = (2..=6).map(|number| issue(number, "flightplan", "- [x] #9")).collect();
    plans.push(issue(1, "flightplan", "- [ ] #9"));
    assert_eq!(command(&on_a_forge(), &plans), json!(null));
}

#[test]
fn a_flight_plan_engine_answers_instead_and_its_failure_is_named() {
    let mut world = on_a_forge();
    world.program("plans", r#"[ "$2" = 1 ] && echo '{"runnable": [7]}'"#);
    world.set("BOB_STATUS_FLIGHTPLAN", world.root.join("bin/plans"));
    let envelope =
        status(&world, &[issue(1, "flightplan", ""), issue(2, "flightplan", "- [ ] #3")]);
    assert_eq!(envelope["next"]["command"], "bob warp start --flightplan 1");
    assert_eq!(each(&envelope["next_unread"], "part"), ["plan #2"]);
}

#[test]
fn a_forge_that_cannot_be_read_is_never_nothing_to_do() {
    let world = on_a_forge();
    world.config("timeout = '500ms'\n");
    for (gh, reason) in [
        ("exit 4", "gh auth login"),
        ("sleep 60 & sleep 60", "gh timed out"),
        ("echo '<html>'", "gh's answer"),
    ] {
        world.program("gh", gh);
        let run = world.bob("status --scope project").exits(0).says(reason);
        assert_eq!(run.last_line(), "next: not known — could not read asks, plans, approved");
    }
}

#[test]
fn plan_build_needs_the_plans_to_have_been_read() {
    let world = on_a_forge();
    world.program(
        "gh",
        &format!(
            "case \"$*\" in *flightplan*) exit 1;; *) echo '{}';; esac",
            json!([issue(1, "approved", "")])
        ),
    );
    assert_eq!(
        world.bob("status --scope project").last_line(),
        "next: not known — could not read plans"
    );
}

#[test]
fn a_list_that_reached_its_limit_is_named() {
    let asks: Vec<_> = (1..=1000).map(|number| issue(number, "todo", "")).collect();
    assert_eq!(each(&status(&on_a_forge(), &asks)["next_unread"], "part"), ["asks"]);
}
