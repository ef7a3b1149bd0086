//! `bob lint`: what it finds, and that nothing of the machine moves it.

mod commands;
mod formats;
mod ignores;
mod set_ups;

use serde_json::{Value, json};

use crate::world::{GUARD, SCRIPT, World, each, hooks, ids};

pub const OWN_GUARD: &str = "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh";
const SETTINGS: &str = "code/shop/.claude/settings.json";
const OWN_SCRIPT: &str = "code/shop/.claude/hooks/guard.sh";

pub fn shop(settings: &Value) -> World {
    let mut world = World::new();
    world.project("shop");
    world.write_json(SETTINGS, settings);
    world
}

fn repository(files: &[(&str, &str)]) -> World {
    let mut world = World::new();
    world.init("repo", "");
    files.iter().for_each(|(path, text)| world.write(format!("repo/{path}"), text));
    world.cd("repo");
    world
}

fn marketplace(source: &Value) -> Value {
    json!({"name": "team", "owner": {"name": "Ana"}, "plugins": [{"name": "kit", "source": source}]})
}

#[track_caller]
fn finds(world: &World, drift: &[&str], notes: &[&str]) {
    let report = world.bob("lint --json").exits(i32::from(!drift.is_empty())).json();
    assert_eq!(
        (&ids(&report, "drift")[..], &ids(&report, "note")[..]),
        (drift, notes),
        "{report:#}"
    );
}

#[test]
fn nothing_of_the_machine_counts_and_nothing_is_written() {
    let mut settings = hooks(&[
        "no-such-formatter --check",
        "~/bin/mine.sh",
        "/opt/tools/check",
        "\"$CLAUDE_PROJECT_DIR\"/node_modules/.bin/prettier",
    ]);
    settings["permissions"] = json!({"allow": ["Bash(ls)"]});
    settings["enabledPlugins"] = json!({"kit@team": true});
    let world = shop(&settings);
    let server = json!({"command": "no-such-server", "env": {"KEY": "${DB_KEY}"}});
    world.write_json("code/shop/.mcp.json", &json!({"mcpServers": {"db": server}}));
    world.write("code/shop/CLAUDE.md", "@~/.claude/mine.md\n");
    for file in [
        ".claude/settings.json",
        ".claude.json",
        "code/.mcp.json",
        "../managed/managed-settings.json",
    ] {
        world.write(file, "{,}");
    }
    world.config("not toml [");
    let before = world.fingerprint();
    finds(&world, &[], &[]);
    assert_eq!(world.fingerprint(), before);
}

#[test]
fn a_fresh_clone_and_a_used_one_get_the_same_answer() {
    for index in ["--no-split-index", "--split-index", "--index-version 4"] {
        let world = shop(&hooks(&[OWN_GUARD]));
        world.write("code/shop/guard.sh", SCRIPT);
        world.link(OWN_SCRIPT, "../../guard.sh");
        world.write("code/shop/.gitignore", "build.log\n");
        world.git("code/shop", "add -A");
        world.git("code/shop", &format!("update-index {index}"));
        world.chmod("code/shop/guard.sh", 0o755);
        finds(&world, &["hook-not-executable"], &[]);
        world.write("code/shop/build.log", "");
        finds(&world, &["hook-not-executable"], &[]);
    }
}

#[test]
fn an_ignored_file_neither_fails_nor_hides_nor_mends() {
    let world = shop(&hooks(&[OWN_GUARD]));
    world.write("code/shop/.gitignore", "*.local.json\n.claude/hooks/\n.claude/agents/\n");
    world.write("code/shop/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    world.write("code/shop/.claude/agents/mine.md", "---\nname: mine\n---\n");
    let in_a_clone = world.bob("lint").exits(1).says("is ignored by git").out;
    world.script(OWN_SCRIPT, SCRIPT);
    finds(&world, &["hook-missing"], &[]);
    assert_eq!(world.bob("lint").out, in_a_clone);
}

#[test]
fn a_built_script_and_bash_syntax_are_only_notes() {
    let world = shop(&hooks(&["node \"$CLAUDE_PROJECT_DIR\"/dist/guard.js"]));
    world.write("code/shop/.gitignore", "dist/\n");
    finds(&world, &[], &["hook-missing"]);
    world.write_json(SETTINGS, &hooks(&["jq . <<< x"]));
    world.bob("lint").exits(0);
    world.write_json(SETTINGS, &hooks(&["echo 'open"]));
    finds(&world, &["hook-shell-syntax"], &[]);
}

#[test]
fn one_persons_home_is_drift_wherever_it_is_named() {
    let world = shop(&json!({}));
    world.script("bin/guard.sh", SCRIPT);
    for command in
        [&world.abs("bin/guard.sh"), "/Users/ana/.nvm/bin/node x.js", "fmt -c /home/ana/rc"]
    {
        world.write_json(SETTINGS, &hooks(&[command]));
        finds(&world, &["hook-absolute-home"], &[]);
    }
    world.write(SETTINGS, "{}");
    let server = json!({"command": "node", "args": ["/Users/ana/db.js"]});
    world.write_json("code/shop/.mcp.json", &json!({"mcpServers": {"db": server}}));
    world.write("code/shop/CLAUDE.md", "@/Users/ana/style.md\n");
    world.link("code/shop/.claude/commands", world.path("bin"));
    finds(&world, &["mcp-cannot-start", "import-missing", "link-dead"], &[]);
}

#[test]
fn the_mode_is_gits_and_the_fix_changes_it_there() {
    let world = shop(&hooks(&[OWN_GUARD]));
    world.script(OWN_SCRIPT, SCRIPT);
    finds(&world, &[], &["hook-missing"]);
    world.git("code/shop", "config core.fileMode false");
    finds(&world, &["hook-not-executable"], &["hook-missing"]);
    world.commit("code/shop");
    let report = world.bob("lint --json").exits(1).json();
    world.sh(each(&report["findings"], "fix")[0]).exits(0);
    world.chmod(OWN_SCRIPT, 0o644);
    finds(&world, &[], &[]);
}

#[test]
fn a_commit_hook_sees_the_mode_that_is_being_committed() {
    let world = shop(&hooks(&[OWN_GUARD]));
    world.write(OWN_SCRIPT, SCRIPT);
    world.commit("code/shop");
    world.script("code/shop/.git/hooks/pre-commit", "#!/bin/sh\nexec bob lint\n");
    world.sh("git commit -q --allow-empty -m x").exits(1).says("not executable in git");
    world.chmod(OWN_SCRIPT, 0o755);
    world.sh("git commit -qam x").exits(0);
}

#[test]
fn a_script_that_was_not_added_is_a_note_and_stops_a_commit() {
    let world = shop(&hooks(&[OWN_GUARD]));
    world.script(OWN_SCRIPT, SCRIPT);
    finds(&world, &[], &["hook-missing"]);
    world.script("code/shop/.git/hooks/pre-commit", "#!/bin/sh\nexec bob lint\n");
    world.sh("git commit -qam x").exits(1).says("has not been added to git");
    world.git("code/shop", "add .claude/settings.json");
    world.sh("git commit -qm x").exits(1).says("has not been added to git");
    world.sh(each(&world.bob("lint --json").json()["findings"], "fix")[0]).exits(0);
    world.sh("git commit -qm x").exits(0);

    // A set-up that is wholly new is no part of the commit.
    world.write_json("code/shop/web/.claude/settings.json", &hooks(&[OWN_GUARD]));
    world.script("code/shop/web/.claude/hooks/guard.sh", SCRIPT);
    world.sh("git commit -q --allow-empty -m x").exits(0);
}

#[test]
fn a_link_that_depends_on_where_the_clone_lies_is_dead() {
    let mut world = shop(&hooks(&[OWN_GUARD]));
    world.set("HOME", world.root.join("elsewhere"));
    world.script("code/shop/tools/guard.sh", SCRIPT);
    world.link("code/shop/hop", world.path("code/shop/tools"));
    for target in [&world.abs("code/shop/tools"), "../../shop/tools", "../hop", "../hop/"] {
        world.link("code/shop/.claude/hooks", target);
        world.commit("code/shop");
        finds(&world, &["link-dead"], &[]);
        world.bob("lint").says("a path that only this clone has");
        world.remove("code/shop/.claude/hooks");
    }
    world.write_json(SETTINGS, &hooks(&["\"$CLAUDE_PROJECT_DIR\"/hop/guard.sh"]));
    world.bob("lint").exits(1).says("a symlink that works only in this clone");
}

#[test]
fn the_links_that_a_package_manager_makes_are_its_own_affair() {
    let world = shop(&hooks(&["\"$CLAUDE_PROJECT_DIR\"/node_modules/.bin/guard"]));
    world.write("code/shop/.gitignore", "node_modules\n");
    world.script("code/shop/tools/guard.sh", SCRIPT);
    world.commit("code/shop");
    for target in ["../../tools/guard.sh", &world.abs("code/shop/tools/guard.sh")] {
        world.link("code/shop/node_modules/.bin/guard", target);
        finds(&world, &[], &[]);
        world.remove("code/shop/node_modules");
    }
}

#[test]
fn links_inside_the_repository_are_followed_and_submodules_are_not() {
    let world = shop(&hooks(&[OWN_GUARD, "\"$CLAUDE_PROJECT_DIR\"/kit/run.sh"]));
    world.link("code/shop/.claude/hooks", "../tools");
    world.link("code/shop/.claude/skills", "../kit/skills");
    world.script("code/shop/tools/guard.sh", SCRIPT);
    world
        .git("code/shop", &format!("update-index --add --cacheinfo 160000,{},kit", "1".repeat(40)));
    world.git("code/shop", "add .claude tools");
    finds(&world, &[], &[]);
    world.git("code/shop", "update-index --chmod=-x tools/guard.sh");
    finds(&world, &["hook-not-executable"], &[]);
}

#[test]
fn each_layout_of_dotfiles_stands_for_the_home() {
    let mut settings = hooks(&[GUARD]);
    settings["permissions"] = json!({"defaultMode": "bypassPermissions"});
    for tree in ["claude/.claude", "claude/dot-claude", "claude", ".", ".claude"] {
        let world = repository(&[
            (&format!("{tree}/settings.json"), &settings.to_string()),
            (".zshrc", ""),
        ]);
        world.script(".claude/hooks/guard.sh", SCRIPT);
        finds(&world, &["hook-missing"], &[]);
        world.script(format!("repo/{tree}/hooks/guard.sh"), SCRIPT);
        finds(&world, &[], &[]);
    }
}

#[test]
fn chezmois_names_give_the_modes() {
    let world = repository(&[
        ("dot_claude/private_settings.json", &hooks(&[GUARD, "~/.claude/hooks/b.sh"]).to_string()),
        ("dot_claude/hooks/guard.sh", SCRIPT),
        ("dot_claude/hooks/executable_b.sh.tmpl", "{{ if }}"),
        ("dot_claude/skills/pdf/SKILL.md.tmpl", ""),
    ]);
    let report = world.bob("lint --json").json();
    assert_eq!(ids(&report, "drift"), ["hook-not-executable"]);
    world.sh(each(&report["findings"], "fix")[0]).exits(0);
    finds(&world, &[], &[]);
}

#[test]
fn plugins_and_nested_projects_are_checked_but_samples_are_not() {
    let world = repository(&[
        (".claude-plugin/marketplace.json", &marketplace(&json!("./plugins/kit")).to_string()),
        ("plugins/kit/hooks/hooks.json", &hooks(&["\"${CLAUDE_PLUGIN_ROOT}\"/run.sh"]).to_string()),
        ("plugins/kit/.mcp.json", r#"{"db": {"command": "npx -y db"}}"#),
        ("apps/web/.claude/settings.json", "{,}"),
        ("tests/broken/.claude/settings.json", "{,}"),
    ]);
    finds(&world, &["settings-invalid", "hook-missing", "mcp-cannot-start"], &[]);
    assert_eq!(ids(&world.bob("lint apps --json").json(), "drift"), ["settings-invalid"]);
    world.bob("lint tests/broken/.claude").exits(1);
}

#[test]
fn a_gate_that_checked_nothing_has_not_passed() {
    let world = repository(&[
        ("settings.json", r#"{"editor.tabSize": 2,}"#),
        ("claude/client.py", ""),
        (".claude/bob.toml", ""),
        (".gitignore", ".mcp.json\n"),
        (".mcp.json", "{}"),
    ]);
    for format in ["text", "json", "github", "sarif"] {
        world.bob(&format!("lint --format {format}")).exits(2).says("nothing to check");
    }
    world.bob("lint ~/.claude").exits(2).says("not in a git repository");
    world.write("repo/.claude/settings.json", "[".repeat(200));
    world.bob("lint").exits(2).says("nested deeper");
}
