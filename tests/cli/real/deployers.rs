//! Homes that GNU stow and chezmoi have really deployed.

use serde_json::{Value, json};

use crate::world::{AGENT, GUARD, SCRIPT, SKILL, World, hooks, ids};

const PACKAGE: &str = "dotfiles/claude/.claude";
const CHEZMOI: &str = ".local/share/chezmoi";
const EDIT: &str = "#!/bin/sh\n# edited in the home\n";
const NEWER: &str = "#!/bin/sh\n# changed in the source\n";

/// Asserts that a source was found and compared, and that exactly these findings are drift.
#[track_caller]
fn drifts(world: &World, expected: &[&str]) -> Value {
    let report = world.bob("doctor --json").exits((!expected.is_empty()).into()).json();
    assert!(report["source"].is_object(), "{report:#}");
    let mut found = ids(&report, "drift");
    found.sort_unstable();
    assert_eq!(found, expected, "{report:#}");
    report
}

/// How much of the package stow turns into one link.
#[derive(Clone, Copy)]
enum Folding {
    WholeHome,
    TopLevelEntries,
    None,
}

impl Folding {
    fn restow(self, world: &World) {
        let flag = if matches!(self, Self::None) { "--no-folding" } else { "" };
        world.sh(&format!("stow -d dotfiles -R {flag} claude")).exits(0);
    }
}

fn stowed(folding: Folding) -> World {
    let world = World::new();
    world.install("stow");
    world.init("dotfiles", "");
    world.write_json(format!("{PACKAGE}/settings.json"), &hooks(&[GUARD]));
    world.script(format!("{PACKAGE}/hooks/guard.sh"), SCRIPT);
    world.write(format!("{PACKAGE}/skills/pdf/SKILL.md"), SKILL);
    world.write(format!("{PACKAGE}/commands/old.md"), "Old.\n");
    world.write(format!("{PACKAGE}/commands/ship.md"), "Ship.\n");
    world.commit("dotfiles");
    if matches!(folding, Folding::WholeHome) {
        world.remove(".claude");
    }
    folding.restow(&world);
    drifts(&world, &[]);
    world
}

fn stow_still_owns_what_bob_deploys(folding: Folding) {
    let world = stowed(folding);
    world.write(format!("{PACKAGE}/agents/reviewer.md"), AGENT);
    world.write(format!("{PACKAGE}/skills/csv/SKILL.md"), SKILL.replace("pdf", "csv"));
    world.script(format!("{PACKAGE}/hooks/audit.sh"), SCRIPT);
    world.remove(format!("{PACKAGE}/commands/old.md"));
    world.commit("dotfiles");

    world.converges();
    assert_eq!(world.read(".claude/agents/reviewer.md"), AGENT);
    assert_eq!(world.read(".claude/hooks/audit.sh"), SCRIPT);
    assert!(world.path(".claude/skills/csv/SKILL.md").is_file());
    assert!(!world.path(".claude/commands/old.md").is_symlink());

    folding.restow(&world);
    drifts(&world, &[]);
    world.sh("stow -d dotfiles -D claude").exits(0);
    assert_eq!(world.sh("find .claude ! -type d").out, "");
    assert_eq!(world.git("dotfiles", "status --porcelain"), "");
}

#[test]
#[ignore = "needs stow"]
fn stow_with_the_home_as_one_link() {
    stow_still_owns_what_bob_deploys(Folding::WholeHome);
}

#[test]
#[ignore = "needs stow"]
fn stow_with_folded_folders() {
    stow_still_owns_what_bob_deploys(Folding::TopLevelEntries);
}

#[test]
#[ignore = "needs stow"]
fn stow_without_folding() {
    stow_still_owns_what_bob_deploys(Folding::None);
}

#[test]
#[ignore = "needs stow"]
fn an_edit_that_replaced_a_stowed_link_is_kept() {
    let world = stowed(Folding::None);
    world.remove(".claude/hooks/guard.sh");
    world.script(".claude/hooks/guard.sh", EDIT);
    world.script(format!("{PACKAGE}/hooks/guard.sh"), NEWER);
    world.write(format!("{PACKAGE}/agents/reviewer.md"), AGENT);
    world.commit("dotfiles");

    assert_eq!(world.follow_next()["mutates"], false);
    drifts(&world, &["deploy-edited"]);
    assert_eq!(world.read(".claude/hooks/guard.sh"), EDIT);
}

fn in_chezmoi(path: &str) -> String {
    format!("{CHEZMOI}/private_dot_claude/{path}")
}

/// A home that chezmoi has applied, with the hook's script under this name in the source.
fn applied(guard: &str) -> World {
    let world = World::new();
    world.install("chezmoi");
    world.init(CHEZMOI, "");
    world.write(format!("{CHEZMOI}/.chezmoiignore"), ".claude/commands/work.md\n");
    world.write_json(in_chezmoi("private_settings.json"), &hooks(&[GUARD]));
    world.write(in_chezmoi(&format!("hooks/{guard}")), SCRIPT);
    world.write(in_chezmoi("skills/pdf/SKILL.md"), SKILL);
    world.write(in_chezmoi("commands/os.md.tmpl"), "This is {{ .chezmoi.os }}.\n");
    world.write(in_chezmoi("commands/old.md"), "Old.\n");
    world.write(in_chezmoi("commands/work.md"), "Only at work.\n");
    world.commit(CHEZMOI);
    world.sh("chezmoi apply").exits(0);
    world
}

#[track_caller]
fn both_are_content(world: &World) {
    drifts(world, &[]);
    assert_eq!(world.sh("chezmoi status").exits(0).out, "");
}

#[test]
#[ignore = "needs chezmoi"]
fn a_fresh_chezmoi_home_is_green() {
    let world = applied("executable_guard.sh");
    assert!(!world.read(".claude/commands/os.md").contains("{{"));
    assert!(!world.path(".claude/commands/work.md").exists());
    both_are_content(&world);
}

#[test]
#[ignore = "needs chezmoi"]
fn chezmoi_is_offered_after_a_source_commit() {
    let world = applied("executable_guard.sh");
    world.write(in_chezmoi("hooks/executable_guard.sh"), NEWER);
    world.write(in_chezmoi("agents/private_reviewer.md"), AGENT);
    world.remove(in_chezmoi("commands/old.md"));
    world.commit(CHEZMOI);

    drifts(&world, &["deploy-behind", "deploy-missing"]);
    world.bob("actions").says("chezmoi apply");
    world.converges();
    assert_eq!(world.read(".claude/hooks/guard.sh"), NEWER);
    // chezmoi leaves it too.
    assert!(world.path(".claude/commands/old.md").exists());
    both_are_content(&world);
}

#[test]
#[ignore = "needs chezmoi"]
fn a_live_edit_outlasts_a_chezmoi_commit() {
    let world = applied("executable_guard.sh");
    world.script(".claude/hooks/guard.sh", EDIT);
    world.write(in_chezmoi("hooks/executable_guard.sh"), NEWER);
    world.write(in_chezmoi("agents/private_reviewer.md"), AGENT);
    world.commit(CHEZMOI);

    assert_eq!(world.follow_next()["mutates"], false);
    drifts(&world, &["deploy-edited"]);
    assert_eq!(world.read(".claude/hooks/guard.sh"), EDIT);
    assert_eq!(world.sh("chezmoi status").exits(0).out, "MM .claude/hooks/guard.sh\n");
}

#[test]
#[ignore = "needs chezmoi"]
fn this_machines_settings_outlast_a_chezmoi_commit() {
    let world = applied("executable_guard.sh");
    let with = |key: &str, value: Value| {
        let mut settings = hooks(&[GUARD]);
        settings[key] = value;
        settings
    };
    world.write_json(".claude/settings.json", &with("model", json!("opus")));
    drifts(&world, &[]);
    world.write_json(in_chezmoi("private_settings.json"), &with("env", json!({"PAGER": "cat"})));
    world.commit(CHEZMOI);

    world.converges();
    let settings: Value = serde_json::from_str(&world.read(".claude/settings.json")).unwrap();
    assert_eq!([&settings["model"], &settings["env"]["PAGER"]], ["opus", "cat"]);
}

#[test]
#[ignore = "needs chezmoi"]
fn a_lost_execute_bit_is_restored_in_a_chezmoi_home() {
    let world = applied("executable_guard.sh");
    world.chmod(".claude/hooks/guard.sh", 0o644);
    world.converges();
    both_are_content(&world);
}

#[test]
#[ignore = "needs chezmoi"]
fn a_deleted_hook_is_restored_in_a_chezmoi_home() {
    let world = applied("executable_guard.sh");
    world.remove(".claude/hooks/guard.sh");
    world.converges();
    both_are_content(&world);
}

#[test]
#[ignore = "needs chezmoi"]
fn a_file_that_bob_deployed_follows_the_next_chezmoi_commit() {
    let world = applied("executable_guard.sh");
    world.write(in_chezmoi("commands/old.md"), "Second.\n");
    world.commit(CHEZMOI);
    world.bob("deploy").exits(0);
    world.write(in_chezmoi("commands/old.md"), "Third.\n");
    world.commit(CHEZMOI);
    world.converges();
    both_are_content(&world);
}

#[test]
#[ignore = "needs chezmoi"]
fn a_hook_that_is_executable_on_neither_side_is_mended_on_both() {
    let world = applied("guard.sh");
    drifts(&world, &["hook-not-executable"]);
    world.converges();
    both_are_content(&world);
}

#[test]
#[ignore = "needs stow"]
fn what_stow_leaves_out_is_not_missing() {
    let world = stowed(Folding::None);
    world.write(format!("{PACKAGE}/skills/pdf/.gitignore"), "out\n");
    Folding::None.restow(&world);
    drifts(&world, &[]);
    world.write("dotfiles/claude/.stow-local-ignore", "draft.* # for now\n^/\\.claude/rules\n");
    world.write(format!("{PACKAGE}/commands/draft.md"), "Draft.\n");
    world.write(format!("{PACKAGE}/rules/own.md"), "Own.\n");
    drifts(&world, &["deploy-missing"]);
    Folding::None.restow(&world);
    assert!(!world.path(".claude/commands/draft.md").exists());
    drifts(&world, &[]);
}

#[test]
#[ignore = "needs chezmoi"]
fn what_chezmoi_ignores_is_not_missing_and_the_rest_is() {
    for patterns in [
        ".claude/skills/*\n!.claude/skills/pdf\n**/README.md\n",
        ".claude/commands/{{ .chezmoi.os }}.md\n",
        "{{ range list \"zshrc\" }}\n.{{ . }}\n{{ end }}\n{{ .chezmoi.os }} # a folder\n",
        "{{- if true }}\n./.claude/commands/linux.md\n{{- end }}\n",
        ".claude/skills/**\n!.claude/skills/pdf/README.md\n",
    ] {
        let world = applied("executable_guard.sh");
        world.write(format!("{CHEZMOI}/.chezmoiignore"), patterns);
        world.write(in_chezmoi("skills/pdf/README.md"), "Read.\n");
        world.write(in_chezmoi("commands/linux.md"), "Linux.\n");
        world.write(in_chezmoi("agents/reviewer.md"), AGENT);
        drifts(&world, &["deploy-missing"]);
        world.sh("chezmoi apply").exits(0);
        both_are_content(&world);
    }
}

#[test]
#[ignore = "needs chezmoi"]
fn the_offered_chezmoi_command_touches_only_what_lags() {
    let world = World::new();
    world.install("chezmoi");
    world.init(CHEZMOI, "");
    world.write(in_chezmoi("exact_commands/go.md"), "Go.\n");
    world.write(in_chezmoi("skills/pdf/SKILL.md"), SKILL);
    world.write(in_chezmoi("settings.json.tmpl"), "{}");
    world.commit(CHEZMOI);
    let own =
        [(".claude/commands/mine.md", "Mine.\n"), (".claude/settings.json", r#"{"env": {}}"#)];
    own.iter().for_each(|(path, text)| world.write(path, text));

    world.bob("status").says("next: bob deploy --save-only && chezmoi apply");
    world.converges();
    own.iter().for_each(|(path, text)| assert_eq!(world.read(path), *text));
}

#[test]
#[ignore = "needs chezmoi"]
fn settings_that_chezmoi_never_wrote_keep_this_machines_keys() {
    let world = World::new();
    world.install("chezmoi");
    world.init(CHEZMOI, "");
    world.write_json(in_chezmoi("settings.json"), &json!({"env": {}}));
    world.commit(CHEZMOI);
    world.write_json(".claude/settings.json", &json!({"model": "opus"}));
    world.converges();
    assert!(world.read(".claude/settings.json").contains("opus"));
}

#[test]
#[ignore = "needs chezmoi"]
fn a_home_that_chezmoi_links_is_still_chezmois() {
    let world = applied("executable_guard.sh");
    world.write(".config/chezmoi/chezmoi.toml", "mode = 'symlink'\n");
    world.write(in_chezmoi("CLAUDE.md"), "Be brief.\n");
    world.sh("chezmoi apply --force").exits(0);
    assert!(world.path(".claude/CLAUDE.md").is_symlink());
    both_are_content(&world);
    world.write(in_chezmoi("hooks/executable_guard.sh"), NEWER);
    world.commit(CHEZMOI);
    drifts(&world, &["deploy-behind"]);
}

#[test]
#[ignore = "needs chezmoi"]
fn new_settings_bring_the_script_that_only_chezmoi_can_render() {
    let world = applied("executable_guard.sh");
    world.write(in_chezmoi("hooks/executable_audit.sh.tmpl"), SCRIPT);
    let settings = hooks(&[GUARD, "~/.claude/hooks/audit.sh"]);
    world.write_json(in_chezmoi("private_settings.json"), &settings);
    world.commit(CHEZMOI);
    world.converges();
    both_are_content(&world);
}

#[test]
#[ignore = "needs stow"]
fn a_leftover_dot_claude_does_not_outrank_the_stowed_tree() {
    let world = stowed(Folding::TopLevelEntries);
    world.write("dotfiles/dot_claude/commands/gone.md", "Gone.\n");
    drifts(&world, &[]);
}

#[test]
#[ignore = "needs chezmoi"]
fn chezmoi_verifies_what_keep_brought_back() {
    let world = applied("executable_guard.sh");
    let mut settings = hooks(&[GUARD]);
    settings["permissions"] = json!({"deny": ["WebSearch"]});
    std::fs::write(world.path(".claude/settings.json"), settings.to_string()).unwrap();
    world.script(".claude/hooks/guard.sh", EDIT);
    world.script(".claude/skills/mine/run_me.sh", SCRIPT);
    for (name, mode) in [(".hidden", 0o644), ("a.tmpl", 0o600), ("fixed.txt", 0o444)] {
        world.write(format!(".claude/skills/mine/own/{name}"), "{{ text }}");
        world.chmod(format!(".claude/skills/mine/own/{name}"), mode);
    }
    world.write(".claude/skills/mine/empty", "");
    world.chmod(".claude/skills/mine/own", 0o700);
    world.bob("keep --all").exits(0);
    world.sh("chezmoi verify").exits(0);
    assert_eq!(world.sh("chezmoi unmanaged .claude").exits(0).out, "");

    world.remove(".claude/skills");
    world.bob("deploy").exits(0);
    world.sh("chezmoi verify").exits(0);
}

#[test]
#[ignore = "needs stow"]
fn stow_restows_what_keep_brought_back() {
    for folding in [Folding::TopLevelEntries, Folding::None] {
        let world = stowed(folding);
        world.remove(".claude/settings.json");
        world.write_json(".claude/settings.json", &hooks(&[GUARD, "true"]));
        world.write(".claude/agents/deep/reviewer.md", AGENT);
        world.write(".claude/skills/mine/SKILL.md", SKILL);
        world.bob("keep --all").exits(0);
        folding.restow(&world);
        world.bob("diff").exits(0);
        assert_eq!(world.read(format!("{PACKAGE}/agents/deep/reviewer.md")), AGENT);
        assert_eq!(world.read_json(".claude/settings.json"), hooks(&[GUARD, "true"]));
    }
}

#[test]
#[ignore = "needs stow"]
fn what_stows_options_ignore_or_rename_is_not_missing() {
    let world = stowed(Folding::None);
    world.write(".stowrc", "--ignore=\\.draft\n--dotfiles\n");
    for name in ["a.draft", "CVS/Root", "dot-env"] {
        world.write(format!("{PACKAGE}/skills/pdf/{name}"), "Text.\n");
    }
    drifts(&world, &["deploy-missing"]);
    Folding::None.restow(&world);
    assert_eq!(world.sh("ls -A .claude/skills/pdf").out, ".env\nSKILL.md\n");
    drifts(&world, &[]);
}

#[test]
#[ignore = "needs chezmoi"]
fn chezmois_config_is_read_as_chezmoi_reads_it() {
    for (name, text) in [
        ("chezmoi.yml", "sourcedir: ~/dots\n"),
        ("chezmoi.toml", "sourceDir = '~/dots'\n[data]\nsourceDir = '/none'\n"),
        ("chezmoi.jsonc", "{\n// Mine.\n\"sourceDir\": \"~/dots\"}"),
    ] {
        let world = applied("executable_guard.sh");
        world.sh(&format!("mv {CHEZMOI} dots")).exits(0);
        world.write(format!(".config/chezmoi/{name}"), text);
        world.write("dots/private_dot_claude/commands/blank.md", "\n".repeat(100));
        both_are_content(&world);
    }
}

#[test]
#[ignore = "needs stow"]
fn the_next_keep_finishes_one_that_was_killed() {
    for milliseconds in (0..24).map(|step| 5 * step) {
        let world = stowed(Folding::None);
        (0..20).for_each(|number| world.write(format!(".claude/skills/s{number}/SKILL.md"), SKILL));
        let mut keep = world.command(crate::world::BOB);
        let mut child =
            keep.args(["keep", "--all"]).stdout(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        child.kill().unwrap();
        child.wait().unwrap();
        world.bob("keep --all").exits(0);
        Folding::None.restow(&world);
        world.bob("diff").exits(0);
    }
}

#[test]
#[ignore = "needs stow"]
fn a_name_that_stow_would_change_is_not_kept() {
    let world = stowed(Folding::None);
    world.write(".stowrc", "--dotfiles\n");
    world.write(".claude/commands/dot-graph.md", "Draw.\n");
    world.bob("keep --all").says("stow would deploy it with a dot");
    Folding::None.restow(&world);
    assert!(!world.path(".claude/commands/.graph.md").exists());
}
