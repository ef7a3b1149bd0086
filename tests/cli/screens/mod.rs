//! The TUI, the web page and the menu bars, and the set-ups that they are shown with.

mod bars;
mod serve;
pub mod server;
mod terminal;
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
