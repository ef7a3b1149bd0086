//! The commands that change files, and the journal behind them.

mod dotfiles;
mod dry_run;
mod faults;
mod fix;
mod harm;
mod losses;
mod mends;
mod merging;
mod proof;
mod three_machines;
mod undo;

use serde_json::{Value, json};

use crate::world::{GUARD, World, hooks};

const PDF: &str = "skills/pdf/SKILL.md";
const WORK: &str = "Two hours of work.\n";

fn rules(allow: &[&str], deny: &[&str]) -> Value {
    json!({"permissions": {"allow": allow, "deny": deny}})
}

/// `settings`, with the guard that `World::source` has.
fn guarded(mut settings: Value) -> Value {
    settings["hooks"] = hooks(&[GUARD])["hooks"].take();
    settings
}

fn commit_settings(world: &World, settings: Value) {
    world.write_json("setup/settings.json", &guarded(settings));
    world.commit("setup");
}

/// A source with these settings, which `bob` has deployed.
fn deployed(settings: Value) -> World {
    let mut world = World::new();
    world.source("");
    commit_settings(&world, settings);
    world.bob("deploy").exits(0);
    world
}

/// Whether any file under the user's folder, the journal included, has `text`.
fn is_somewhere(world: &World, text: &str) -> bool {
    let text = text.as_bytes().escape_ascii().to_string();
    world.contents("").values().any(|(content, _)| content.contains(&text))
}
