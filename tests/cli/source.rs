//! Finding the source, and the `source` section.

use crate::world::{GUARD, SCRIPT, SKILL, World, hooks, ids};

const PDF: &str = "skills/pdf/SKILL.md";

fn found(world: &World) -> Option<String> {
    world.bob("doctor --json").json()["source"]["path"].as_str().map(String::from)
}

#[test]
fn the_tree_is_found_by_convention() {
    for tree in ["claude/.claude", "claude", ".", ".claude"] {
        let world = World::new();
        world.init("projects/bigbrain", "");
        world.write(format!("projects/bigbrain/{tree}/{PDF}"), SKILL);
        world.commit("projects/bigbrain");
        world.converges();
        assert_eq!(world.read(format!(".claude/{PDF}")), SKILL, "{tree}");
    }
}

#[test]
fn the_variable_outranks_the_config() {
    let mut world = World::new();
    world.source("");
    world.init("other", "");
    world.config("source = '~/other'\n");
    assert_eq!(found(&world), Some(world.abs("setup")));
    world.unset("BOB_SOURCE");
    assert_eq!(found(&world), Some(world.abs("other")));
}

#[test]
fn a_top_level_link_names_a_source_and_a_deeper_one_does_not() {
    let world = World::new();
    world.init("dotfiles", "");
    world.write(format!("dotfiles/claude/{PDF}"), SKILL);
    world.write("dotfiles/claude/commands/go.md", "Go.\n");
    world.commit("dotfiles");
    world.link(".claude/skills/pdf", world.path("dotfiles/claude/skills/pdf"));
    assert_eq!(found(&world), None);

    world.remove(".claude/skills");
    world.link(".claude/skills", "../dotfiles/claude/skills");
    assert_eq!(found(&world), Some(world.abs("dotfiles")));
    world.converges();
    assert_eq!(
        world.path(".claude/commands").read_link().unwrap().to_str(),
        Some("../dotfiles/claude/commands")
    );
}

#[test]
fn a_repositorys_own_claude_folder_is_not_what_a_renamed_link_deploys() {
    let world = World::new();
    world.init("dotfiles", "");
    world.write("dotfiles/AGENTS.md", "Be brief.\n");
    world.write(format!("dotfiles/.claude/{PDF}"), SKILL);
    world.link(".claude/CLAUDE.md", world.path("dotfiles/AGENTS.md"));
    world.bob("doctor").exits(0).says("deploy skipped");
}

#[test]
fn chezmoi_names_are_decoded_and_templates_left_alone() {
    let world = World::new();
    let (source, tree) = (".local/share/chezmoi", ".local/share/chezmoi/home/private_dot_claude");
    world.program("chezmoi", "exit 1");
    world.init(source, "");
    world.write(format!("{source}/.chezmoiroot"), "home\n");
    world.write(
        format!("{source}/home/.chezmoiignore"),
        "{{ if .work }}\n.claude/skills/** # private\n{{ end }}\n",
    );
    world.write(format!("{tree}/exact_hooks/executable_guard.sh"), SCRIPT);
    world.write(format!("{tree}/settings.json.tmpl"), "{{ .settings }}");
    world.write(format!("{tree}/{PDF}"), SKILL);
    world.write(format!("{tree}/exact_hooks/.chezmoiignore"), "work.sh\n");
    world.write(format!("{tree}/exact_hooks/executable_work.sh"), SCRIPT);
    world.commit(source);
    world.write_json(".claude/settings.json", &hooks(&[GUARD]));
    let document = world.bob("doctor --json").json();
    assert_eq!(ids(&document, "drift"), ["hook-missing"]);
    assert_eq!(ids(&document, "note"), ["deploy-unchecked"]);
    assert_eq!(
        document["fix"],
        format!(
            "bob deploy --save-only && chezmoi apply --no-tty {} </dev/null && bob deploy",
            world.abs(".claude/hooks")
        )
    );
    world.bob("deploy").exits(0);
    world.bob("doctor").exits(0);
    assert!(!world.path(".claude/hooks/work.sh").exists());
    assert!(world.calls("chezmoi").is_empty());
}

/// The home as a clone that is one commit behind, which changes the skill and adds a command.
fn behind_its_upstream() -> World {
    let world = World::new();
    world.init("upstream", "");
    world.write(format!("upstream/{PDF}"), SKILL);
    world.write("upstream/notes.txt", "");
    world.commit("upstream");
    world.git("", "clone -q upstream .claude");
    world.write(format!("upstream/{PDF}"), format!("{SKILL}More.\n"));
    world.write("upstream/commands/go.md", "Go.\n");
    world.commit("upstream");
    world.git(".claude", "fetch -q");
    world
}

#[test]
fn a_source_behind_its_upstream_is_pulled() {
    let world = behind_its_upstream();
    world.write(".claude/notes.txt", "Not in the way.");
    world.git(".claude", "config pull.rebase true");
    assert_eq!(ids(&world.bob("doctor --json").json(), "drift"), ["source-behind"]);
    world.converges();
}

#[test]
fn a_pull_that_would_fail_or_lose_a_file_is_not_offered() {
    let obstacles: [fn(&World); 4] = [
        |world| {
            world.git(".claude", &format!("update-index --skip-worktree {PDF}"));
            world.write(format!(".claude/{PDF}"), "Mine, and overlooked.\n");
        },
        |world| world.commit(".claude"),
        |world| world.write(format!(".claude/{PDF}"), "Mine.\n"),
        |world| {
            world.write(".claude/.git/info/exclude", "commands\n");
            world.write(".claude/commands/go.md", "Mine, and ignored.\n");
        },
    ];
    for obstruct in obstacles {
        let world = behind_its_upstream();
        obstruct(&world);
        let finding = world.bob("doctor --json").exits(1).json()["findings"][0].take();
        assert!(
            finding["fix"].as_str().unwrap().ends_with("status -sb") && finding["mutates"] == false,
            "{finding}"
        );
    }
}

#[test]
fn uncommitted_and_unpushed_work_are_notes() {
    let world = behind_its_upstream();
    world.converges();
    world.commit(".claude");
    world.write(".claude/projects/runtime.jsonl", "");
    assert_eq!(
        ids(&world.bob("doctor --json").exits(0).json(), "note"),
        ["secrets-in-git", "source-unpushed"]
    );
    world.write(".claude/.git/info/exclude", "projects\n");
    world.write(".claude/commands/new.md", "New.\n");
    assert_eq!(
        ids(&world.bob("doctor --json").exits(0).json(), "note"),
        ["source-dirty", "source-unpushed"]
    );
}

#[test]
fn git_that_hangs_is_an_error_and_not_a_wait() {
    let mut world = World::new();
    world.source("");
    world.config("timeout = '200ms'\n");
    world.write("setup/untracked", "");
    world.program("git", "sleep 60");
    world.bob("doctor").exits(2).says("git timed out after 200ms").says("hooks ok");
}

#[test]
fn a_linked_memory_file_does_not_make_its_folder_a_home() {
    let world = World::new();
    world.init("dotfiles", "");
    world.write("dotfiles/CLAUDE.md", "Be brief.\n");
    world.write("dotfiles/themes/nord.conf", "");
    world.link(".claude/CLAUDE.md", world.path("dotfiles/CLAUDE.md"));
    world.bob("doctor").exits(0);
    world.write(format!("dotfiles/claude/{PDF}"), SKILL);
    world.bob("doctor").exits(1).says("SKILL.md is in the source");
}

#[test]
fn a_checkout_of_the_whole_user_folder_claims_only_what_it_tracks() {
    let mut world = World::new();
    world.init("", "");
    world.write(".gitignore", "*\n");
    world.write(format!(".agents/{PDF}"), SKILL);
    world.write(".agents/rules/a.md", "Theirs.\n");
    world.link(".claude/skills", "../.agents/skills");
    assert_eq!(found(&world), None);
    world.set("BOB_SOURCE", world.path(".agents"));
    world.bob("doctor").exits(1).says("rules/a.md is in the source");
}

#[test]
fn a_named_source_with_nothing_to_compare_is_noted() {
    let mut world = World::new();
    world.init("wrong", "");
    world.set("BOB_SOURCE", world.path("wrong"));
    assert_eq!(ids(&world.bob("doctor --json").exits(0).json(), "note"), ["deploy-unchecked"]);
}

#[test]
fn a_fifo_among_gits_files_costs_a_deadline_and_no_more() {
    for file in [".gitconfig", "setup/.git/config", "setup/.git/index"] {
        let mut world = World::new();
        world.source("");
        world.unset("GIT_CONFIG_GLOBAL");
        world.config("timeout = '200ms'\n");
        world.sh(&format!("rm -f {file} && mkfifo {file}")).exits(0);
        world.bob("doctor").exits(2).says("timed out");
    }
}
