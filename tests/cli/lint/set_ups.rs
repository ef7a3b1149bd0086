//! Which set-ups a repository has, and what each is checked as.

use serde_json::json;

use super::{OWN_GUARD, finds, marketplace, repository};
use crate::world::{SCRIPT, each, hooks};

const MARKETPLACE: &str = "repo/.claude-plugin/marketplace.json";

#[test]
fn one_sign_of_a_home_does_not_make_dotfiles_of_a_project() {
    let from_home = "~/.claude/hooks/own.sh";
    for (beside, commands, kind) in [
        (&[".profile"][..], &[OWN_GUARD][..], "project"),
        (&[".profile", ".gitconfig"], &["./scripts/guard"], "project"),
        (&[".tmux.conf"], &[OWN_GUARD], "project"),
        (&[".gitconfig", "package.json"], &[], "project"),
        (&[], &[from_home, "bash .claude/hooks/guard.sh"], "project"),
        (&["Cargo.toml"], &[from_home], "project"),
        (&[".zshrc"], &[".claude/hooks/own.sh"], "project"),
        (&[], &[from_home], "dotfiles"),
        (&[".gitconfig"], &[], "dotfiles"),
        (&[".gitconfig", ".tmux.conf", "package.json"], &[from_home], "dotfiles"),
        (&[".zshrc"], &[OWN_GUARD], "dotfiles"),
        (&[".zshrc", "package.json"], &[from_home, OWN_GUARD], "dotfiles"),
    ] {
        let world = repository(&[(".claude/settings.json", &hooks(commands).to_string())]);
        world.script("repo/.claude/hooks/own.sh", SCRIPT);
        beside.iter().for_each(|name| world.write(format!("repo/{name}"), ""));
        let report = world.bob("lint --json").json();
        assert_eq!(each(&report["checked"], "kind"), [kind], "{beside:?} {commands:?}");
    }
}

#[test]
fn what_a_nested_project_inherits_is_judged_where_it_is_written() {
    let servers = json!({"mcpServers": {"db": {"command": "node", "args": ["tools/db.js"]}}});
    let world = repository(&[
        (".mcp.json", &servers.to_string()),
        ("tools/db.js", ""),
        ("web/.claude/settings.json", "{}"),
    ]);
    finds(&world, &[], &[]);
    world.remove("repo/tools");
    finds(&world, &["mcp-cannot-start"], &[]);
    world.write_json("repo/web/.mcp.json", &servers);
    finds(&world, &["mcp-cannot-start"; 2], &["mcp-shadowed"]);
}

#[test]
fn a_marketplace_that_cannot_be_added() {
    let world = repository(&[]);
    for (text, cause) in [
        (r#"{"name": "team",}"#, "trailing comma"),
        (r#"{"name": "my team", "owner": {"name": "Ana"}, "plugins": []}"#, "cannot have a space"),
        (r#"{"name": "a/b", "owner": {"name": "Ana"}, "plugins": []}"#, "cannot have `/`"),
        (r#"{"name": "team", "plugins": []}"#, "needs `owner`"),
        (r#"{"name": "team", "owner": {}, "plugins": []}"#, "needs `owner.name`"),
        (r#"{"name": "team", "owner": {"name": "Ana"}, "plugins": {}}"#, "`plugins` must be"),
    ] {
        world.write(MARKETPLACE, text);
        world.bob("lint").exits(1).says(cause).says("nobody can add this marketplace");
    }
    world.bob("lint --accept").exits(0);
    world.write(MARKETPLACE, "[".repeat(200));
    world.bob("lint").exits(2);
}

#[test]
fn a_marketplace_entry_that_cannot_be_installed() {
    let world = repository(&[
        ("plugins/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("ignored/README.md", ""),
        (".gitignore", "ignored/"),
    ]);
    world.git("repo", &format!("update-index --add --cacheinfo 160000,{},sub", "1".repeat(40)));
    for (source, base, works) in [
        (json!("./plugins/kit"), None, true),
        (json!("./sub"), None, true),
        (json!({"source": "github", "repo": "a/b"}), None, true),
        (json!("kit"), Some("./plugins"), true),
        (json!("./kit"), Some("./plugins"), false),
        (json!("./gone"), None, false),
        (json!("./ignored"), None, false),
        (json!("plugins/kit"), None, false),
        (json!("./../repo/plugins/kit"), None, false),
        (json!(null), None, false),
        (json!({"type": "github", "repo": "a/b"}), None, false),
        (json!({"source": "local", "path": "./plugins/kit"}), None, false),
    ] {
        let mut listing = marketplace(&source);
        base.into_iter().for_each(|base| listing["metadata"] = json!({"pluginRoot": base}));
        world.write_json(MARKETPLACE, &listing);
        finds(&world, if works { &[] } else { &["marketplace-invalid"] }, &[]);
    }
    for (key, value) in [
        ("author", json!("Ana")),
        ("author", json!({})),
        ("name", json!(null)),
        ("name", json!("my kit")),
    ] {
        let mut listing = marketplace(&json!("./plugins/kit"));
        listing["plugins"][0][key] = value;
        world.write_json(MARKETPLACE, &listing);
        world.bob("lint").exits(1).says(&format!("`{key}`"));
    }
}

#[test]
fn the_screen_says_what_was_checked_and_what_was_skipped() {
    let world = repository(&[("examples/a/.mcp.json", "{}")]);
    world.bob("lint").exits(2).says("examples/a looks like a sample");
    world.write("repo/web/.claude/settings.json", "{,}");
    assert_eq!(world.bob("lint").out.lines().last(), Some("1 problem in the project web."));
    world.write("repo/CLAUDE.md", "");
    world.write("repo/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let run = world.bob("lint");
    assert_eq!(run.last_line(), "1 problem in the plugin kit and 2 projects (., web).");
    assert!(!run.out.contains("skipped"));
    world.bob("lint -v").says("skipped: examples/a looks like a sample");
    assert_eq!(world.bob("lint --json").json()["skipped"], json!([world.abs("repo/examples/a")]));
}
