//! Fixes that move a file or rewrite a path: what they leave, and where they hold back.

use serde_json::{Value, json};

use crate::twins::{PROJECT, USER, hook, world_of};
use crate::world::{AGENT, SCRIPT, SKILL, World};

const FLAT: &str = ".claude/skills/pdf.md";
const PROPER: &str = ".claude/skills/pdf/SKILL.md";
const MANIFEST: &str = ".claude/skills/kit/.claude-plugin/plugin.json";

fn running(line: &str) -> Value {
    hook("Stop", json!({"command": line}))
}

fn with_agents(agents: Value) -> Value {
    json!({
        MANIFEST: {"name": "kit", "agents": agents},
        ".claude/skills/kit/agents/a.md": AGENT,
        ".claude/skills/kit/agents/b.md": AGENT.replace("reviewer", "tester"),
    })
}

#[test]
fn the_fix_leaves_the_sound_twin_and_undo_the_faulty_one() {
    let in_project = |line| json!({PROJECT: running(line), "code/shop/bin/done.sh": SCRIPT});
    let in_home = |line| json!({USER: running(line), ".claude/hooks/done.sh": SCRIPT});
    let listed = || with_agents(json!(["./agents/a.md", "./agents/b.md"]));
    #[rustfmt::skip]
    let rows = [
        ("skill-not-loaded", json!({FLAT: SKILL}), json!({PROPER: SKILL})),
        ("hook-relative-path", in_project("./bin/done.sh -q"), in_project("\"$CLAUDE_PROJECT_DIR/bin/done.sh\" -q")),
        ("hook-relative-path", in_project("bash 'bin/done.sh'"), in_project("bash \"$CLAUDE_PROJECT_DIR/bin/done.sh\"")),
        ("hook-missing", in_home("/Users/someone/.claude/hooks/done.sh -q"), in_home("\"$HOME/.claude/hooks/done.sh\" -q")),
        ("hook-missing", in_home("bash \"/home/someone/.claude/hooks/done.sh\""), in_home("bash \"$HOME/.claude/hooks/done.sh\"")),
        ("plugin-invalid", with_agents(json!("./agents")), listed()),
        ("plugin-invalid", with_agents(json!(["./agents/"])), listed()),
    ];
    for (id, faulty, sound) in rows {
        let world = world_of(&[&faulty]);
        let before = [".claude", "code"].map(|folder| world.contents(folder));
        assert_eq!(world.findings(), [id], "{faulty}");
        world.bob(&format!("fix {id}")).exits(0);
        assert_eq!(world.findings(), [""; 0], "{faulty}");
        for (path, content) in sound.as_object().unwrap() {
            let now =
                if content.is_string() { world.read(path).into() } else { world.read_json(path) };
            assert_eq!(now, *content);
        }
        world.bob("undo").exits(0);
        assert_eq!([".claude", "code"].map(|folder| world.contents(folder)), before);
    }
}

#[test]
fn nothing_changes_where_there_is_no_one_right_answer() {
    let moved = "cd ~/tools && ./done.sh";
    #[rustfmt::skip]
    let rows = [
        ("fix", json!({FLAT: SKILL})),
        ("fix skill-not-loaded", json!({FLAT: SKILL, PROPER: SKILL.replace("Read.", "Other.")})),
        ("fix hook-relative-path", json!({PROJECT: running(moved), "tools/done.sh": SCRIPT, "code/shop/done.sh": SCRIPT})),
        ("fix hook-missing", json!({USER: running("/Users/someone/.claude/hooks/gone.sh")})),
        ("fix plugin-invalid", with_agents(json!("./empty"))),
    ];
    for (command, files) in rows {
        let world = world_of(&[&files]);
        let before = [".claude", "code"].map(|folder| world.contents(folder));
        world.bob(command);
        assert_eq!([".claude", "code"].map(|folder| world.contents(folder)), before, "{files}");
    }
}

#[test]
fn no_fix_moves_what_is_in_use_or_widens_an_exclusion() {
    let world = World::new();
    for name in ["imported", "taken", "_template"] {
        world.write(format!(".claude/skills/{name}.md"), SKILL);
    }
    world.write(".claude/skills/taken/SKILL.md", SKILL);
    world.write(".claude/skills/notes.md", "No front matter.\n");
    world.write(".claude/CLAUDE.md", "@skills/imported.md\n");
    world.write(
        ".claude/settings.json",
        r#"{"claudeMdExcludes": ["~/CLAUDE.md", "CLAUDE.md", "$HOME/a/CLAUDE.md"]}"#,
    );
    let before = world.contents(".claude");
    world.bob("fix skill-not-loaded rule-paths").says("no fix");
    assert_eq!(world.contents(".claude"), before);
}

#[test]
fn a_list_of_the_wrong_things_drops_the_file() {
    for sandbox in [
        json!({"network": {"allowedDomains": [{"host": "a.test"}]}}),
        json!({"credentials": {"files": ["~/.aws"]}}),
    ] {
        let world = World::new();
        world.write_json(".claude/settings.json", &json!({"sandbox": sandbox}));
        assert_eq!(
            world.bob("doctor --json").exits(1).json()["findings"][0]["impact"],
            "file-dropped"
        );
    }
}
