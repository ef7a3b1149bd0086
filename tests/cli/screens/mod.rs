//! The TUI, the web page and the menu bars, and the set-ups that they are shown with.

mod bars;
mod serve;
pub mod server;
pub mod terminal;
mod tui;

use serde_json::json;

use crate::world::{AGENT, BOB, GUARD, SCRIPT, SKILL, World, ago, hooks};

pub const GUARD_FILE: &str = ".claude/hooks/guard.sh";

/// A working guard hook, and nothing else.
pub fn guarded() -> World {
    let world = World::new();
    world.script(GUARD_FILE, SCRIPT);
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    world
}

fn settings(world: &World, deny: &[&str]) {
    let mut settings = hooks(&[GUARD]);
    settings["model"] = json!("opus");
    settings["permissions"] = json!({"allow": ["Bash(cargo test:*)"], "deny": deny});
    world.write_json(".claude/settings.json", &settings);
}

const DENIED: [&str; 2] = ["Bash(rm -rf:*)", "Read(**/.env)"];

/// Three projects and these `others` machines, with nothing wrong here. Of the others, the first
/// lacks a deny rule, and the second has a broken hook.
pub fn healthy(others: &[&str]) -> World {
    let mut world = guarded();
    world.config("project_roots = ['~/code']\n[fleet]\nshare = '~/share'\n");
    std::fs::create_dir(world.path("share")).unwrap();
    world.write(".claude/skills/pdf/SKILL.md", SKILL);
    world.write(".claude/agents/reviewer.md", AGENT);
    for name in ["api", "blog", "shop"] {
        world.project(name);
    }
    for (number, name) in others.iter().enumerate() {
        settings(&world, &DENIED[usize::from(number == 0)..]);
        world.chmod(GUARD_FILE, if number == 1 { 0o644 } else { 0o755 });
        let mut publish = world.command(BOB);
        publish.args(["fleet", "publish"]).env("BOB_MACHINE", name);
        world.run(publish.env("BOB_NOW", ago(&format!("{}m", 10 + 25 * number)))).exits(0);
    }
    settings(&world, &DENIED);
    world.chmod(GUARD_FILE, 0o755);
    world.bob("fleet publish").exits(0);
    world.run(world.command(BOB).arg("ready").env("BOB_NOW", ago("6h"))).exits(0);
    world
}

/// The same after a bad day, which the monitor has recorded.
pub fn troubled(others: &[&str]) -> World {
    let world = healthy(others);
    let monitor = |age| {
        world.run(world.command(BOB).args(["monitor", "--once"]).env("BOB_NOW", ago(age))).exits(0);
    };
    monitor("5m");
    settings(&world, &["Bash(rm -rf:*)", "Read(**/.env)", "Write(**/.env)"]);
    world.chmod(GUARD_FILE, 0o644);
    world.write("code/blog/.claude/settings.json", "{\n  \"alwaysThinkingEnabled\": true,\n}\n");
    world.write_json("code/shop/.claude/settings.local.json", &json!({"model": "sonnet"}));
    world.link(".claude/skills/notes", world.path("old-dotfiles/skills/notes"));
    monitor("2m");
    world
}

/// Every kind of concern at once, with names that are too long for any line.
pub fn failing() -> World {
    let world = troubled(&["laptop", "stranger"]);
    world.program("scanner", "echo 'cannot open the database' >&2; exit 3");
    world.config(
        "project_roots = ['~/code']\n[[engines]]\nname = 'scanner'\ncommand = ['scanner']\ngraded = true\n\
         [fleet]\nshare = '~/share'\nmachines = [{name = 'laptop'}, {name = 'attic'}]\n",
    );
    let long = "a-very-long-name".repeat(9);
    world.write_json("code/api/.claude/settings.json", &hooks(&[&format!("sh ~/{long}.sh")]));
    world.link(format!(".claude/agents/{long}.md"), "/gone.md");
    world
}

/// A fleet of `size`. Many have allow rules of their own, two lack a deny rule, and one each has
/// another mode, a guard that cannot start, and a clock that is ahead.
pub fn crowd(size: usize) -> World {
    let world = healthy(&[]);
    let usual = world.read_json(".claude/settings.json");
    for number in 2..=size {
        let mut own = usual.clone();
        let permissions = &mut own["permissions"];
        match number {
            3 => permissions["defaultMode"] = json!("bypassPermissions"),
            7 | 11 => permissions["deny"] = json!(DENIED[1..]),
            _ if number % 2 == 0 => {
                let more = (0..7).map(|rule| json!(format!("Bash(tool-{number}-{rule} *)")));
                permissions["allow"].as_array_mut().unwrap().extend(more);
            }
            _ => {}
        }
        world.write_json(".claude/settings.json", &own);
        world.chmod(GUARD_FILE, if number == 5 { 0o644 } else { 0o755 });
        let mut publish = world.command(BOB);
        publish.args(["fleet", "publish"]).env("BOB_MACHINE", format!("farm-{number:02}"));
        let at = if number == 9 { "2026-07-04T00:00:00Z".to_owned() } else { ago("1h") };
        world.run(publish.env("BOB_NOW", at)).exits(0);
    }
    world.write_json(".claude/settings.json", &usual);
    world.chmod(GUARD_FILE, 0o755);
    world
}

/// Twenty projects, of which the first `broken` have `each` faults.
pub fn many_projects(broken: usize, each: usize) -> World {
    let mut world = guarded();
    world.config("project_roots = ['~/code']\n");
    for number in 0..20 {
        world.project(&format!("project-{number:02}"));
        for fault in (0..each).filter(|_| number < broken) {
            let mut settings = hooks(&Vec::from_iter(["true"]));
            settings["hooks"]["PreToolUse"][0]["matcher"] = json!("bash");
            match fault {
                0 => world.write(
                    world.cwd.join(".claude/settings.local.json"),
                    "{\n  \"model\": \"opus\",\n}",
                ),
                1 => world.write_json(world.cwd.join(".claude/settings.json"), &settings),
                2 => world.link(world.cwd.join(".claude/skills/old"), "/gone"),
                3 => world.write(world.cwd.join(".mcp.json"), "{\"mcpServers\": {},}"),
                _ => world.write(world.cwd.join(".claude/agents/a.md"), "---\nname: a\n---\n"),
            }
        }
    }
    world.cd("");
    world
}
