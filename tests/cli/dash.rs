//! The views of `bob dash status`.

use serde_json::json;

use crate::world::{GUARD, SKILL, World, hooks};

fn two_projects() -> World {
    let mut world = World::new();
    world.write(".claude/registry/skills/pdf/SKILL.md", SKILL);
    world.write(".claude/skills/pdf/SKILL.md", SKILL);
    for name in ["blog", "shop"] {
        world.project(name);
        world.manage(name, json!({"skills": ["pdf"]}));
        world.write_json(
            world.cwd.join("dev.json"),
            &json!({"_bob_ports": {"_comment": "", "base": 1, "vite": 1, "docs": null}}),
        );
        world.commit(&world.cwd);
    }
    world.bob("ready").exits(0);
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    world
}

#[test]
fn each_view_is_the_same_through_both_commands() {
    let world = two_projects();
    let mut screens = String::new();
    for view in
        ["--projects-only", "--global-only", "--matrix", "--ports", "--check shop", "--check shpo"]
    {
        let screen = world.bob(&format!("dash status {view}")).screen();
        assert_eq!(world.bob(&format!("status --scope fleet {view}")).screen(), screen);
        screens += &format!("$ bob dash status {view}\n{screen}\n\n");
    }
    insta::assert_snapshot!(screens);
    let [projects, global] = ["--projects-only", "--global-only"]
        .map(|view| world.bob(&format!("dash status {view}")).out);
    assert_eq!(world.bob("dash status").exits(1).out, format!("{projects}\n{global}"));
}

#[test]
fn worktrees_of_one_repository_claim_a_port_once() {
    let world = two_projects();
    world.remove("code/blog");
    world.git("code/shop", "worktree add -q ../../feature");
    world.write_json(".claude.json", &json!({"projects": {world.abs("feature"): {}, "/gone": {}}}));
    world.bob("dash status --projects-only").says("~/feature");
    world.bob("dash status --ports").exits(0);
}

#[test]
fn a_view_that_could_not_read_something_is_not_ok() {
    let world = two_projects();
    world.write_json("code/blog/dev.json", &json!({"_bob_ports": {"vite": 1, "docs": "soon"}}));
    world.bob("dash status --ports").exits(2).says("conflict").says("_bob_ports.docs");
    world.manage("blog", json!({"skills": "pdf"}));
    world.bob("dash status --matrix").exits(2).says("skills: found a string");
}

#[test]
fn rituals_that_cannot_be_read_do_not_look_like_none() {
    let world = two_projects();
    world.manage("blog", json!({"rituals": [{"key": "deps"}]}));
    world.bob("dash status --projects-only").says("unreadable");
}
