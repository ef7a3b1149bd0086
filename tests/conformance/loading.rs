//! `bob show` and `bob doctor` against what the client loads and runs, for each family of fixtures.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::assert_none;
use crate::client::with_client;
use crate::decisions::Tally;
use crate::fixture::Fixture;
use crate::transcript::{Transcript, items, text};
use crate::world::each;

/// Findings that say nothing against a set-up.
const REMARKS: [&str; 2] = ["hook-unchecked", "settings-bom"];

const LAYERS: [&str; 4] = ["managed", "user", "project", "plugin"];

type Names = BTreeSet<String>;

/// A topic, with what the client did and what `bob` says.
type Comparison = (&'static str, Names, Names);

fn names<'a>(values: impl Iterator<Item = &'a Value>) -> Names {
    values.map(|value| text(value).to_owned()).collect()
}

fn yes_or_no(topic: &'static str, client: bool, bob: bool) -> Comparison {
    (topic, [client.to_string()].into(), [bob.to_string()].into())
}

fn replay(family: &str) {
    with_client(|client| {
        let bundled = client.session(&Fixture::default().world(), &[]);
        assert!(bundled.init().is_object(), "the client does not start: {}", bundled.errors);
        let (mut tally, fixtures) = (Tally::default(), Fixture::all(family));
        for fixture in &fixtures {
            let world = fixture.world();
            let show = world.bob("show --json").json();
            let doctor = world.bob("doctor --project --json").json();
            let real = tally.replay(client, fixture, &world);
            let mut comparisons = effects(fixture, &real, &doctor);
            if !real.requests.is_empty() {
                comparisons.extend(settings(&real, &show));
                comparisons.extend(contents(&real, &bundled, &show));
            }
            let differing = comparisons.into_iter().filter(|(_, client, bob)| client != bob);
            tally.differences.extend(differing.map(|(topic, client, bob)| {
                format!("{}: {topic}: Claude Code: {client:?}; bob: {bob:?}", fixture.id)
            }));
        }
        eprintln!("{family}: {} set-ups, {} differences", fixtures.len(), tally.differences.len());
        assert_none(&tally.differences);
    });
}

/// What went wrong in the client, beside what `bob doctor` foresaw.
fn effects(fixture: &Fixture, real: &Transcript, doctor: &Value) -> Vec<Comparison> {
    let findings =
        || items(&doctor["findings"]).filter(|finding| !REMARKS.contains(&text(&finding["id"])));

    let is_blocked = real.requests.is_empty()
        || real.events.iter().any(|event| event["message"].to_string().contains("PreToolUse:"));
    let has_hook_finding = findings().any(|finding| finding["section"] == "hooks");
    let has_failed = real.hooks().any(|hook| hook["outcome"] != "success");
    vec![
        yes_or_no("has a fault", fixture.faulty, findings().next().is_some()),
        yes_or_no(
            "is blocked",
            is_blocked,
            findings().any(|finding| finding["impact"] == "blocked"),
        ),
        yes_or_no("a hook fails", has_failed, has_failed && has_hook_finding),
    ]
}

fn settings(real: &Transcript, show: &Value) -> Vec<Comparison> {
    const KEYS: [&str; 3] = ["model", "language", "cleanupPeriodDays"];
    let answer = real.answer("get_settings");
    let layer = |source: &Value| {
        text(&source["source"]).replace("Settings", "").replace("policy", "managed")
    };
    let loaded = items(&show["layers"]).filter(|file| {
        file["state"] == "loaded"
            && file["layer"] != "plugin"
            && !text(&file["path"]).ends_with(".claude.json")
    });
    let shown = items(&show["settings"]).filter(|row| KEYS.contains(&text(&row["key"])));
    let effective =
        KEYS.into_iter().filter_map(|key| Some(format!("{key}={}", answer["effective"].get(key)?)));
    vec![
        (
            "settings files",
            items(&answer["sources"]).map(layer).collect(),
            names(loaded.map(|file| &file["layer"])),
        ),
        (
            "values",
            effective.collect(),
            shown.map(|row| format!("{}={}", text(&row["key"]), row["value"])).collect(),
        ),
    ]
}

/// `bundled` is a session with nothing set up.
fn contents(real: &Transcript, bundled: &Transcript, show: &Value) -> Vec<Comparison> {
    let active = |topic: &'static str| items(&show[topic]).filter(|item| item["active"] == true);
    let shown = |topic| names(active(topic).map(|item| &item["name"]));
    let own = |key: &str| {
        let of = |session: &Transcript| {
            names(items(&session.init()[key]).map(|item| item.get("source").unwrap_or(item)))
        };
        (&of(real) - &of(bundled)).into_iter().filter(|name| !name.ends_with("@builtin")).collect()
    };
    let servers = || items(&real.answer("mcp_status")["mcpServers"]);
    let connected = servers().filter(|server| server["status"] == "connected");
    let working = active("mcp").filter(|server| server["problem"].is_null());
    let sent = real.requests[0].to_string();
    let memory = sent
        .split("Contents of ")
        .skip(1)
        .filter_map(|rest| rest.split(':').next()?.split(" (").next());
    // The managed folder has two names.
    let place =
        |path: &str| path.rsplit("/managed").next().unwrap().replace("/etc/claude-code", "");
    let memory = memory.filter(|path| path.starts_with('/')).map(place);
    // A hook of the form `basename LAYER` tells whose hooks run.
    let printed = real.hooks().map(|hook| text(&hook["stdout"]).trim());
    let printing = active("hooks").filter(|hook| text(&hook["program"]).starts_with("basename"));
    vec![
        (
            "hooks",
            printed.filter(|output| LAYERS.contains(output)).map(String::from).collect(),
            names(printing.map(|hook| &hook["layer"])),
        ),
        ("skills and commands", own("slash_commands"), &shown("skills") | &shown("commands")),
        ("agents", own("agents"), shown("agents")),
        ("plugins", own("plugins"), shown("plugins")),
        ("servers", names(servers().map(|server| &server["name"])), shown("mcp")),
        (
            "working servers",
            names(connected.map(|server| &server["name"])),
            names(working.map(|server| &server["name"])),
        ),
        (
            "memory",
            memory.collect(),
            active("memory").map(|file| place(text(&file["path"]))).collect(),
        ),
    ]
}

macro_rules! families {
    ($($family:ident),*) => {
        mod family {$(
            #[test]
            #[ignore = "needs Claude Code"]
            fn $family() {
                super::replay(stringify!($family));
            }
        )*}
    };
}

families!(settings, layers, hooks, mcp, plugins, extensions, memory, switches);

#[test]
fn a_manifest_replaces_or_loses_what_the_client_was_seen_to() {
    let fixtures = Fixture::all("plugins");
    for (id, agents, commands) in [
        ("plugin-own-folders", &["kit:extra"][..], &["kit:ship"][..]),
        ("plugin-command-table", &[], &["kit:send"]),
        ("plugin-agents-folder", &[], &[]),
    ] {
        let fixture = fixtures.iter().find(|fixture| fixture.id == id).unwrap();
        let show = fixture.world().bob("show --json").json();
        assert_eq!(each(&show["agents"], "name"), agents, "{id}");
        assert_eq!(each(&show["commands"], "name"), commands, "{id}");
        assert_eq!(show["plugins"][0]["active"], !fixture.faulty, "{id}");
    }
}
