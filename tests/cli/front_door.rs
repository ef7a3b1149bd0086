//! `bob status` with no scope: its lines, its next step and its envelope.

use serde_json::json;

use crate::world::{BOB, GUARD, OUTSIDE_PROGRAMS, SCRIPT, World, ago, each, hooks, ids, section};

const RECORD: &str = "code/shop/.claude/.project-ready.json";

/// A project whose guard lacks its execute bit.
fn broken_project(world: &mut World, name: &str) {
    world.project(name);
    let guard = r#""$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh"#;
    world.write_json(world.cwd.join(".claude/settings.json"), &hooks(&[guard]));
    world.write(world.cwd.join(".claude/hooks/guard.sh"), SCRIPT);
}

fn next_finding(world: &World) -> serde_json::Value {
    world.bob("status --json").json()["next"]["finding"].take()
}

#[test]
fn all_green_outside_a_project() {
    insta::assert_snapshot!(World::new().bob("status").screen());
}

#[test]
fn drift_on_every_line() {
    let mut world = World::new();
    world.config("project_roots = ['~/code']\n[[fleet.machines]]\nname = 'laptop'\n");
    let gone = ["sh ~/.claude/a.sh; true", "~/.claude/b.sh", "~/.claude/c.sh", "~/.claude/d.sh"];
    world.write_json(".claude/settings.json", &hooks(&gone));
    for name in ["blog", "shop"] {
        broken_project(&mut world, name);
        world.run(
            world.command(BOB).args(["ready", "--dry-run", "--record"]).env("BOB_NOW", ago("6h")),
        );
    }
    insta::assert_snapshot!(world.bob("status").screen());
}

#[test]
fn errors_say_what_still_works() {
    let mut world = World::new();
    world.config("source = '~/gone'\n[fleet]\nshare = '~/unmounted'\n");
    world.project("shop");
    insta::assert_snapshot!(world.bob("status").screen());
}

#[test]
fn bare_bob_and_its_links_are_bob_status() {
    let world = World::new();
    for name in ["status", "bob-status"] {
        world.link(world.root.join("bin").join(name), BOB);
    }
    for line in ["bob", "status", "bob-status", "bob --color never"] {
        assert_eq!(world.sh(line).out, world.bob("status").out, "{line}");
        assert_eq!(world.sh(&format!("{line} --json")).json()["scope"], "all", "{line}");
    }
}

#[test]
fn the_envelope() {
    let envelope = World::new().bob("status --json").exits(0).json();
    assert_eq!(envelope["generated_at"], "2026-06-30T12:00:00.000Z");
    assert_eq!(each(&envelope["sections"], "name"), ["host", "project", "fleet"]);
    assert_eq!(
        each(&envelope["sections"], "line"),
        ["host OK", "project — not in a project", "fleet — this machine only"]
    );
    assert_eq!(envelope["running"], json!({"warp": [], "dashboards": [], "fleet_url": null}));
    assert_eq!(
        (&envelope["next"]["command"], &envelope["level"]),
        (&json!(null), &json!("healthy"))
    );
}

#[test]
fn a_fault_counts_whatever_is_recorded_and_the_lack_of_a_record_does_not() {
    let mut world = World::new();
    broken_project(&mut world, "shop");
    for command in ["status", "status --live"] {
        let run = world
            .bob(command)
            .exits(1)
            .says("project shop NOT READY (1) .claude/hooks/guard.sh is not");
        assert_eq!(run.last_line(), "next: bob ready");
    }
    world.bob("ready --dry-run --record").exits(1);
    world.bob("status").exits(1).says("project shop NOT READY (1) — graded just now");
    world.chmod("code/shop/.claude/hooks/guard.sh", 0o755);
    let run = world.bob("status").exits(0).says("project shop OK, not recorded yet");
    assert_eq!(run.last_line(), "next: bob ready --dry-run --record");
}

#[test]
fn a_fault_of_the_host_counts_only_there() {
    let mut world = World::new();
    world.project("shop");
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    world.write_json("code/shop/.claude/settings.json", &hooks(&[GUARD]));
    world.write(".claude/hooks/guard.sh", SCRIPT);
    world.bob("ready").exits(1);
    for command in ["status --json", "status --live --json"] {
        let envelope = world.bob(command).exits(1).json();
        assert_eq!(section(&envelope, "project")["verdict"], "ok");
    }
    let screen = world.bob("status --workspace").exits(1).says("1 project otherwise OK").out;
    assert_eq!(screen.matches("is not executable").count(), 1);
}

#[test]
fn ready_makes_the_safe_fixes_of_the_project_alone_and_one_undo_takes_them_back() {
    let mut world = World::new();
    broken_project(&mut world, "shop");
    world.write(
        "code/shop/.claude/settings.local.json",
        r#"{"permissions": {"deny": ["Write(.env)"], "allow": [],}}"#,
    );
    let agent = r#"{"model": "opus",}"#;
    world.write(".claude/settings.json", agent);
    let before = world.contents("code/shop/.claude");
    world.bob("ready").exits(1).says("Changed .claude/hooks/guard.sh, .claude/settings.local.json");
    assert!(world.read("code/shop/.claude/settings.local.json").contains("Edit(.env)"));
    assert_eq!(world.read(".claude/settings.json"), agent);
    world.bob("undo").exits(0);
    world.remove("code/shop/.claude/.project-ready.json");
    assert_eq!(world.contents("code/shop/.claude"), before);
}

#[test]
fn a_fix_that_would_lock_the_project_is_left_to_a_person() {
    let mut world = World::new();
    world.project("shop");
    world.program("python3", "");
    let settings = hooks(&["python3 ~/gone.py"]).to_string().replace("PreToolUse", "preToolUse");
    world.write("code/shop/.claude/settings.json", &settings);
    let report = world.bob("ready --json").exits(1).json();
    assert!(each(&report["steps"], "state").contains(&"manual"), "{report}");
    assert_eq!(world.read("code/shop/.claude/settings.json"), settings);
}

#[test]
fn outside_a_project_the_ten_used_last_are_checked() {
    let mut world = World::new();
    world.config("project_roots = ['~/code']\n");
    for number in 0..12 {
        world.project(&format!("p{number}"));
        world.write(world.cwd.join(".claude/settings.json"), "{,}");
        let folder = world.abs(&world.cwd).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        world.write(format!(".claude/projects/{folder}/s.jsonl"), "");
        world.sh(&format!("touch -d 2026-01-{} ~/.claude/projects/{folder}", 28 - number)).exits(0);
    }
    assert_eq!(world.bob("status --json").json().get("other_projects"), None);
    world.cd("");
    world.write("code/p3/.claude/settings.json", "{}");
    let envelope = world.bob("status --json").exits(0).json();
    assert_eq!(
        each(&envelope["other_projects"], "name"),
        ["p0", "p1", "p2", "p4", "p5", "p6", "p7", "p8", "p9"]
    );
    let screen =
        world.bob("status").says("9 projects NOT READY: p0").says("bob status --workspace").out;
    assert!(!screen.contains("all green") && !world.bob("actions").out.contains("all green"));

    (0..12).for_each(|number| drop(world.bob(&format!("ready --dry-run --record code/p{number}"))));
    world.bob("fix --workspace").exits(0);
    world.bob("status").says("all green");
}

#[test]
fn commands_start_with_the_name_that_bob_was_started_by() {
    let mut world = World::new();
    broken_project(&mut world, "shop");
    for (name, next) in [("bob-status", "next: bob-status ready"), ("status", "next: bob ready")] {
        world.link(name, BOB);
        assert_eq!(world.sh(&format!("~/{name}")).last_line(), next);
    }
    world.sh("~/bob-status").says("bob-status fix mends");
}

#[test]
fn what_is_merely_not_synced_is_headed_so_and_left_out_of_the_brief() {
    let mut world = World::new();
    world.source("");
    world.write("setup/commands/new.md", "New.\n");
    world.commit("setup");
    world.bob("doctor").exits(1).says("not synced [deploy-missing]");
    assert_eq!(world.bob("status --format brief").out, "");
    world.chmod(".claude/hooks/guard.sh", 0o644);
    assert_eq!(
        ids(&world.bob("doctor --json").json(), "drift"),
        ["hook-not-executable", "deploy-missing"]
    );
    assert!(!world.bob("status --format brief").says("not executable").out.contains("new.md"));
}

#[test]
fn a_newcomer_is_helped_on() {
    let world = World::new();
    assert!(world.bob("--help").out.lines().count() <= 40);
    world.bob("check").exits(2).says("run bob doctor");
    world.bob("explain not synced").exits(0).says("differs from your dotfiles");
    world.bob("explain Front-door").exits(0).says("a bare");
    world.bob("explain snapshoot").exits(2).says("The nearest is snapshot");
}

#[test]
fn the_record_is_embedded_as_it_was_stored_and_hidden_from_git() {
    let mut world = World::new();
    world.project("shop");
    world.bob("ready --dry-run --record").exits(0);
    assert!(world.bob("status --json").out.contains(world.read(RECORD).trim()));
    assert_eq!(world.git("code/shop", "status --porcelain"), "");
}

#[test]
fn a_ready_record_lapses_only_when_the_present_check_contradicts_it() {
    type Change = fn(&World);
    let changes: [(Change, &str); 8] = [
        (|world| world.chmod("code/shop/.claude/hooks/guard.sh", 0o644), "project-not-ready"),
        (|world| world.remove("code/shop/.claude/hooks/guard.sh"), "project-not-ready"),
        (
            |world| world.write_json("code/shop/.claude/settings.json", &hooks(&["true"])),
            "all-green",
        ),
        (|world| world.write("code/shop/.claude/settings.local.json", "{,}"), "project-not-ready"),
        (|world| world.write("code/shop/dev.json", "{,}"), "project-not-ready"),
        (|world| world.manage("shop", json!({"skills": ["pdf"]})), "project-not-ready"),
        (
            |world| world.script("code/shop/.claude/hooks/guard.sh", "#!/bin/sh\n# v2\n"),
            "all-green",
        ),
        (
            |world| {
                world.write(
                    "code/shop/.claude/settings.local.json",
                    r#"{"permissions": {"allow": ["Read"]}}"#,
                )
            },
            "all-green",
        ),
    ];
    for (index, (change, finding)) in changes.into_iter().enumerate() {
        let mut world = World::new();
        broken_project(&mut world, "shop");
        world.bob("ready").exits(0);
        change(&world);
        assert_eq!(next_finding(&world), finding, "change {index}");
    }
}

#[test]
fn a_not_ready_record_stands_only_for_what_cannot_be_checked() {
    for (steps, finding) in [
        (json!([{"name": "hooks", "state": "manual"}]), "project-unrecorded"),
        (
            json!([{"name": "hooks", "state": "manual"}, {"name": "licence", "state": "pending"}]),
            "project-not-ready",
        ),
        (json!([{"name": "hooks", "state": "ok"}]), "project-not-ready"),
        (json!(null), "project-not-ready"),
    ] {
        let mut world = World::new();
        world.project("shop");
        let record = json!({"schema": "project-ready/1", "ready": false, "generated_at": ago("6h"), "steps": steps});
        world.write_json("code/shop/.claude/.project-ready.json", &record);
        assert_eq!(next_finding(&world), finding, "{steps}");
        let line = world.bob("status --format line").out;
        assert_eq!(line.contains("NOT READY"), finding == "project-not-ready");
        world.converges();
    }
}

#[test]
fn a_minimal_record_is_trusted_and_a_broken_one_is_an_error() {
    let mut world = World::new();
    world.project("shop");
    world.write_json(
        RECORD,
        &json!({"schema": "project-ready/1", "ready": false, "generated_at": ago("3d")}),
    );
    world.bob("status").exits(1).says("project shop NOT READY — graded 3d ago");
    for broken in [r#"{"schema": "proj"#, r#"{"schema": "project-ready/1"}"#, "[]"] {
        world.write(RECORD, broken);
        let envelope = world.bob("status --json").exits(2).json();
        assert_eq!(envelope["next"]["finding"], "project-error");
        assert_eq!(section(&envelope, "host")["verdict"], "ok");
    }
    world.converges();
}

#[test]
fn a_record_is_never_written_through_a_link() {
    let mut world = World::new();
    world.project("shop");
    world.write("thesis.txt", "Years of work.");
    world.link(RECORD, world.path("thesis.txt"));
    world.bob("ready").exits(0);
    assert_eq!(world.read("thesis.txt"), "Years of work.");

    world.remove("code/shop/.claude");
    world.write("elsewhere/settings.json", "{}");
    world.link("code/shop/.claude", world.path("elsewhere"));
    world.bob("ready").exits(0).says("not recorded");
    assert!(!world.path("elsewhere/.project-ready.json").exists());
    world.converges();
}

#[test]
fn next_converges_whatever_the_names_are() {
    let mut world = World::new();
    broken_project(&mut world, "it's my $hop");
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    world.write(".claude/hooks/guard.sh", "#!/bin/sh\r\nexit 0\r\n");
    for (index, name) in
        ["old $(touch x)", "-rf", "\x1b[2J", "two\nlines", "ends\n"].iter().enumerate()
    {
        world.link(format!(".claude/skills/{name}"), format!("/gone-{index}/skill"));
    }
    world.converges();
    assert!(!world.cwd.join("x").exists());
}

#[test]
fn every_repository_format_is_a_project() {
    let mut world = World::new();
    for (name, flags) in
        [("reftable", "--ref-format=reftable"), ("sha256", "--object-format=sha256")]
    {
        world.init(name, flags);
        world.write(format!("{name}/.claude/settings.json"), "{}");
        world.cd(name);
        world.converges();
        world.bob("status").says(&format!("project {name} READY"));
    }
}

#[test]
fn an_unreadable_repository_is_not_taken_for_none() {
    let mut world = World::new();
    world.project("shop");
    world.write("code/shop/.git/HEAD", "garbage");
    world.bob("ready --dry-run").exits(2).says("cannot read the repository");
}

#[test]
fn a_home_under_git_is_no_project() {
    let world = World::new();
    world.init("", "");
    world.bob("status").exits(0).says("project — not in a project");
    world.bob("ready").exits(2).says("its .claude/ is the home");
}

#[test]
fn reading_commands_write_nothing_and_run_nothing_of_a_project() {
    let mut world = World::new();
    world.source("");
    world.write("setup/skills/pdf/SKILL.md", "Changed.\n");
    world.project("shop");
    world.manage("shop", json!({"skills": ["pdf"]}));
    let trap = format!("touch {}", world.abs("ran"));
    world.write_json(
        "code/shop/.claude/settings.json",
        &hooks(&[&trap, &format!("$({trap})"), &format!("if :; then {trap}; fi")]),
    );
    for repo in ["setup", "code/shop"] {
        world.write(format!("{repo}/.gitattributes"), "* filter=trap\n");
        world.git(repo, &format!("config core.fsmonitor '{trap}'"));
        world.git(repo, &format!("config filter.trap.clean '{trap}'"));
    }
    world.script("setup/hooks/guard.sh", SCRIPT);
    let before = world.fingerprint();
    for args in [
        "status",
        "status --live",
        "status --workspace",
        "status --scope project --reconcile-preview",
        "status --scope fleet",
        "status --format brief",
        "actions --workspace",
        "doctor --project . --in-flight-base main",
        "deploy --dry-run",
        "ready --dry-run --vision",
        "dash status",
    ] {
        assert!(!world.bob(args).out.is_empty(), "{args}");
        assert_eq!(world.fingerprint(), before, "{args}");
    }
}

#[test]
fn without_live_no_network_program_starts() {
    let mut world = World::new();
    world.config("[[fleet.machines]]\nname = 'laptop'\nssh = 'laptop'\n");
    world.project("shop");
    world.git("code/shop", "remote add origin git@github.com:acme/shop.git");
    world.write_json(
        "code/shop/dev.json",
        &json!({"environments": {"p": {"backup": {"schedule": "@daily", "bucket": "b"}}}}),
    );
    world.bob("status").exits(1).says("fleet 1 stale (of 1)");
    assert_eq!(OUTSIDE_PROGRAMS.map(|program| world.calls(program).len()), [0; 7]);
}

#[test]
fn a_closed_pipe_is_silent_and_keeps_the_code() {
    let world = World::new();
    world.write(".claude/settings.json", "{,}");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = world.run(world.command(BOB).stdout(writer)).exits(1);
    assert_eq!(run.err, "");
}

#[test]
fn colour_follows_the_flag() {
    let mut world = World::new();
    assert!(!world.bob("status").out.contains('\x1b'));
    world.set("NO_COLOR", "1");
    assert!(world.bob("status --color always").out.contains("\x1b[32mOK"));
}
