//! Set-ups as data, so that a table can put a faulty one beside its sound twin.

use serde_json::{Value, json};

use crate::world::{SCRIPT, World, ids};

pub const USER: &str = ".claude/settings.json";
pub const PROJECT: &str = "code/shop/.claude/settings.json";
pub const LOCAL: &str = "code/shop/.claude/settings.local.json";
pub const MANAGED: &str = "../managed/managed-settings.json";

/// A trusted project with each of `layers` laid over it, and with none of the real machine's programs.
///
/// A key is a path, or `$NAME` for a variable. A value is JSON, text, a script, or null for no file.
/// `@HOME@` is the user's folder.
pub fn world_of(layers: &[&Value]) -> World {
    let mut world = World::new();
    world.project("shop");
    world.without_system_programs();
    world.install("bash");
    let tools = ["jq", "cat", "grep", "server", "bwrap", "socat"];
    tools.iter().for_each(|name| world.script(format!("../bin/{name}"), SCRIPT));
    let trust = json!({world.abs("code/shop"): {"hasTrustDialogAccepted": true}});
    world.write_json(".claude.json", &json!({"projects": trust}));
    for (key, value) in layers.iter().flat_map(|layer| layer.as_object().unwrap()) {
        let text = value.as_str().map_or_else(|| format!("{value:#}\n"), String::from);
        let text = text.replace("@HOME@", world.user.to_str().unwrap());
        match key.strip_prefix('$') {
            Some(variable) => world.set(variable, text),
            None if value.is_null() => world.remove(key),
            None if text.starts_with("#!") => world.script(key, &text),
            None => world.write(key, text),
        }
    }
    world
}

/// Each finding here, as `drift ID` or `note ID`.
pub fn graded(world: &World) -> Vec<String> {
    let report = world.bob("doctor --project --json").json();
    let of =
        |severity| ids(&report, severity).into_iter().map(move |id| format!("{severity} {id}"));
    of("drift").chain(of("note")).filter(|it| it != "note hook-unchecked").collect()
}

/// Each row has the one finding of a set-up, the set-up, and the change after which it has none.
#[track_caller]
pub fn assert_twins(rows: impl IntoIterator<Item = (&'static str, Value, Value)>) {
    let mut wrong = Vec::new();
    for (finding, faulty, change) in rows {
        let found = [graded(&world_of(&[&faulty])), graded(&world_of(&[&faulty, &change]))];
        if found != [vec![finding], vec![]] {
            wrong.push(format!("{finding}: {found:?}\n  {faulty}\n  {change}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The `field` of each item that `bob show` lists as active under `topic`, sorted and joined.
pub fn active(show: &Value, topic: &str, field: &str) -> String {
    let items = show[topic].as_array().unwrap().iter().filter(|item| item["active"] == true);
    let mut values = Vec::from_iter(items.map(|item| item[field].as_str().unwrap()));
    values.sort_unstable();
    values.join(" ")
}

/// Settings with one hook. `handler` needs no `type`.
pub fn hook(event: &str, mut handler: Value) -> Value {
    handler["type"] = json!(if handler["url"].is_null() { "command" } else { "http" });
    json!({"hooks": {event: [{"hooks": [handler]}]}})
}
