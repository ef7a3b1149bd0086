//! `bob sync`: two machines and one remote, with the real git.

mod unfinished;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::screens::terminal::Terminal;
use crate::world::{BOB, GUARD, SCRIPT, SKILL, World, hooks};

const SETTINGS: &str = ".claude/settings.json";

/// How the home comes from the repository.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Copies,
    /// As stow makes them.
    Links,
    HomeIsCheckout,
    Chezmoi,
}

const LAYOUTS: [Layout; 4] =
    [Layout::Copies, Layout::Links, Layout::HomeIsCheckout, Layout::Chezmoi];

pub struct Pair {
    pub desk: World,
    pub laptop: World,
    pub checkout: &'static str,
    pub remote: PathBuf,
}

fn token() -> String {
    format!("ghp_{}wxyz", "a1B2c3D4".repeat(4))
}

impl Pair {
    pub fn new(layout: Layout) -> Self {
        let (checkout, tree, guard) = match layout {
            Layout::Copies => (".local/share/bob-status/dotfiles", "claude/.claude", "guard.sh"),
            Layout::Links => ("dotfiles", "claude/.claude", "guard.sh"),
            Layout::HomeIsCheckout => (".claude", ".", "guard.sh"),
            Layout::Chezmoi => (".local/share/chezmoi", "dot_claude", "executable_guard.sh"),
        };
        let [desk, laptop] = ["desk", "laptop"].map(|name| {
            let mut world = World::new();
            world.set("BOB_MACHINE", name);
            world
        });
        let remote = desk.root.join("remote.git");
        desk.init(&remote, "--bare");
        desk.init("seed", "");
        let mut settings = hooks(&[GUARD]);
        (settings["cleanupPeriodDays"], settings["permissions"]) =
            (json!(10), json!({"deny": ["Read(.env)"]}));
        desk.write_json(format!("seed/{tree}/settings.json"), &settings);
        desk.script(format!("seed/{tree}/hooks/{guard}"), SCRIPT);
        desk.write(format!("seed/{tree}/skills/pdf/SKILL.md"), SKILL);
        desk.write("seed/README.md", "Mine.\n");
        desk.commit("seed");
        desk.git("seed", &format!("push -q {remote:?} main"));
        for world in [&desk, &laptop] {
            world.git("", &format!("clone -q {remote:?} {checkout}"));
            for entry in
                ["settings.json", "hooks", "skills"].iter().filter(|_| layout == Layout::Links)
            {
                world.link(format!(".claude/{entry}"), format!("../dotfiles/{tree}/{entry}"));
            }
            world.bob("sync --yes").exits(0);
        }
        Self { desk, laptop, checkout, remote }
    }

    fn pushed(&self) -> String {
        self.desk.git(&self.remote, "log --all -p")
    }

    pub fn sync_all(&self) {
        for world in [&self.desk, &self.laptop, &self.desk] {
            world.bob("sync --yes").exits(0);
        }
    }

    #[track_caller]
    fn assert_git_at_rest(&self, world: &World) {
        let git = world.path(self.checkout).join(".git");
        assert!(
            ["MERGE_HEAD", "index.lock", "rebase-merge"]
                .iter()
                .all(|name| !git.join(name).exists())
        );
        assert_eq!(
            world.git(self.checkout, "ls-files --unmerged")
                + &world.git(self.checkout, "stash list"),
            ""
        );
    }

    fn git_hook(&self, world: &World, name: &str, body: &str) {
        world.script(
            format!("{}/.git/hooks/{name}", self.checkout),
            &format!("#!/bin/sh\n{body}\n"),
        );
    }
}

fn change(world: &World, edit: impl FnOnce(&mut Value)) {
    let mut settings = world.read_json(SETTINGS);
    edit(&mut settings);
    world.write_json(SETTINGS, &settings);
}

pub fn deny(world: &World, rule: &str) {
    change(world, |it| it["permissions"]["deny"].as_array_mut().unwrap().push(json!(rule)));
}

pub fn denied(world: &World) -> Vec<String> {
    let mut rules: Vec<String> =
        serde_json::from_value(world.read_json(SETTINGS)["permissions"]["deny"].take()).unwrap();
    rules.sort();
    rules
}

#[test]
fn two_machines_start_from_an_empty_repository() {
    let (desk, laptop) = (World::new(), World::new());
    let remote = desk.root.join("remote.git");
    desk.init(&remote, "--bare");
    desk.script(".claude/hooks/guard.sh", SCRIPT);
    desk.write_json(SETTINGS, &hooks(&[GUARD]));
    laptop.write_json(SETTINGS, &json!({"model": "opus", "permissions": {"deny": ["Read(.env)"]}}));
    let before = desk.fingerprint();
    desk.bob(&format!("sync --dry-run {remote:?}")).exits(0).says("hooks/guard.sh new");
    desk.bob(&format!("sync {remote:?}")).exits(2).says("--yes");
    assert_eq!(desk.fingerprint(), before);
    for world in [&desk, &laptop, &desk] {
        world.bob(&format!("sync --yes {remote:?}")).exits(0);
        world.bob("status").exits(0);
    }
    assert_eq!(denied(&desk), ["Read(.env)"]);
    assert_eq!(
        [&desk, &laptop].map(|it| it.read_json(SETTINGS)["model"].take()),
        [Value::Null, json!("opus")]
    );
    assert_eq!(laptop.read(".claude/hooks/guard.sh"), SCRIPT);
    desk.bob("sync --yes elsewhere.git").exits(2).says("already has its dotfiles");
}

#[test]
fn it_shows_both_directions_and_asks_once() {
    let Pair { desk, laptop, .. } = &Pair::new(Layout::Copies);
    deny(desk, "Bash(shred *)");
    desk.script(".claude/hooks/guard.sh", "#!/bin/sh\n# newer\n");
    desk.bob("sync --yes").exits(0);
    change(laptop, |it| {
        (it["model"], it["permissions"]["allow"]) =
            (json!("opus"), json!(["Bash(cargo nextest *)"]))
    });
    laptop.write(".claude/skills/csv/SKILL.md", SKILL.replace("pdf", "csv"));
    laptop.write(".claude/skills/csv/more.md", "More.\n");
    laptop.write_json(".claude.json", &json!({"mcpServers": {"db": {"command": "cat"}}}));
    for (answer, code, rules) in [("n\n", 1, 1), ("y\n", 0, 2)] {
        let mut terminal = Terminal::running(laptop, laptop.command(BOB).arg("sync"), 80, 24);
        assert_eq!(terminal.prints("[y/N]").press(answer).wait().code(), Some(code));
        assert_eq!(denied(laptop).len(), rules);
        insta::assert_snapshot!(
            format!("answer_{code}"),
            terminal.prints(if code == 0 { "In sync" } else { "Nothing" }).text().trim_end()
        );
    }
    laptop.bob("sync --yes").exits(0).says("Nothing to do");
    desk.bob("diff").exits(0);
}

#[test]
fn what_changes_while_the_question_stands_is_asked_about_again() {
    let pair = Pair::new(Layout::Copies);
    deny(&pair.desk, "Bash(shred *)");
    let mut terminal = Terminal::running(&pair.desk, pair.desk.command(BOB).arg("sync"), 80, 24);
    terminal.prints("[y/N]");
    deny(&pair.desk, "Bash(unseen *)");
    terminal.press("y\n").prints("unseen").press("n\n").wait();
    assert!(!pair.pushed().contains("shred"));
}

#[test]
fn edits_of_both_machines_meet_and_secrets_and_other_work_stay() {
    for layout in LAYOUTS {
        let pair = Pair::new(layout);
        let Pair { desk, laptop, checkout, .. } = &pair;
        deny(desk, "Bash(shred *)");
        deny(laptop, "Bash(dd *)");
        change(laptop, |it| {
            (it["model"], it["env"]) = (json!("opus"), json!({"API_TOKEN": token()}))
        });
        laptop.write(".claude/skills/csv/SKILL.md", SKILL.replace("pdf", "csv"));
        laptop.write(".claude/skills/api/SKILL.md", format!("{SKILL}token: {}\n", token()));
        laptop.write(".claude/projects/a/1.jsonl", "private talk");
        laptop.write(format!("{checkout}/draft.txt"), "half a thought\n");
        laptop.git(checkout, "add draft.txt");
        laptop.write(format!("{checkout}/notes.txt"), "not ready\n");
        pair.sync_all();
        for world in [desk, laptop] {
            assert_eq!(denied(world), ["Bash(dd *)", "Bash(shred *)", "Read(.env)"], "{layout:?}");
            assert!(world.path(".claude/skills/csv/SKILL.md").exists(), "{layout:?}");
            world.bob("sync --yes").exits(0).says("Nothing to do");
        }
        assert_eq!(laptop.read_json(SETTINGS)["env"]["API_TOKEN"], token());
        let pushed = pair.pushed();
        assert!(
            ![&token(), "opus", "private talk", "half a thought", "not ready"]
                .iter()
                .any(|it| pushed.contains(it)),
            "{layout:?}\n{pushed}"
        );
        assert_eq!(laptop.git(checkout, "diff --cached --name-only"), "draft.txt", "{layout:?}");
    }
}

#[test]
fn a_true_conflict_names_both_values_and_either_command_settles_it() {
    for (layout, is_committed, (side, days)) in LAYOUTS.into_iter().flat_map(|it| {
        [
            (it, false, ("here", 30)),
            (it, false, ("there", 20)),
            (it, true, ("here", 30)),
            (it, true, ("there", 20)),
        ]
    }) {
        let pair = Pair::new(layout);
        let Pair { desk, laptop, .. } = &pair;
        change(laptop, |it| it["cleanupPeriodDays"] = json!(30));
        deny(laptop, "Bash(dd *)");
        if is_committed {
            pair.git_hook(laptop, "pre-push", "rm \"$0\"; exit 1");
            laptop.bob("sync --yes").exits(2).says("the push to origin/main failed");
        }
        change(desk, |it| it["cleanupPeriodDays"] = json!(20));
        desk.bob("sync --yes").exits(0);
        let run = laptop.bob("sync --yes").exits(1).says("cleanupPeriodDays here: 30 there: 20");
        pair.assert_git_at_rest(laptop);
        assert_eq!(laptop.read_json(SETTINGS)["cleanupPeriodDays"], 30);
        laptop
            .sh(&format!(
                "{} --yes",
                run.out
                    .lines()
                    .find_map(|line| line
                        .trim()
                        .strip_prefix(&format!("{side}: "))
                        .filter(|it| it.contains("bob")))
                    .unwrap()
            ))
            .exits(0);
        pair.sync_all();
        for world in [desk, laptop] {
            assert_eq!(
                world.read_json(SETTINGS)["cleanupPeriodDays"],
                days,
                "{layout:?} {is_committed}"
            );
            assert_eq!(denied(world), ["Bash(dd *)", "Read(.env)"], "{layout:?} {is_committed}");
        }
    }
}

#[test]
fn another_machine_may_push_between_the_fetch_and_the_push() {
    for layout in LAYOUTS {
        let pair = Pair::new(layout);
        let Pair { desk, laptop, .. } = &pair;
        deny(desk, "Bash(shred *)");
        deny(laptop, "Bash(dd *)");
        let as_desk = format!(
            "cd {0:?} && env -u GIT_INDEX_FILE HOME={0:?} BOB_MACHINE=desk bob sync --yes",
            desk.user
        );
        pair.git_hook(laptop, "post-commit", &format!("rm \"$0\"; {as_desk}"));
        laptop.bob("sync --yes").exits(0).says("shred");
        desk.bob("sync --yes").exits(0);
        assert_eq!([denied(desk).len(), denied(laptop).len()], [3, 3], "{layout:?}");
        assert_eq!(laptop.git(pair.checkout, "status --porcelain"), "", "{layout:?}");
    }
}

#[test]
fn after_a_failed_step_the_next_run_finishes() {
    for (layout, hook) in LAYOUTS.into_iter().flat_map(|it| [(it, "pre-commit"), (it, "pre-push")])
    {
        let pair = Pair::new(layout);
        deny(&pair.desk, "Bash(shred *)");
        pair.desk.write(".claude/skills/csv/SKILL.md", SKILL.replace("pdf", "csv"));
        pair.git_hook(&pair.desk, hook, "rm \"$0\"; echo not today >&2; exit 1");
        pair.desk.bob("sync --yes").exits(2).says("not today");
        assert!(!pair.pushed().contains("shred"));
        pair.sync_all();
        assert!(["shred", "csv"].iter().all(|it| pair.pushed().contains(it)), "{layout:?} {hook}");
    }
}

#[test]
fn a_remote_that_is_gone_or_silent_is_an_error() {
    let pair = Pair::new(Layout::Copies);
    pair.desk.remove(&pair.remote);
    pair.desk.bob("sync --yes").exits(2).says("origin/main could not be fetched");
    pair.desk.config("timeout = '200ms'");
    pair.desk.program("ssh", "sleep 600");
    pair.desk.git(pair.checkout, "remote set-url origin host.invalid:a.git");
    pair.desk.bob("sync --yes").exits(2).says("timed out");
}

#[test]
fn a_change_that_would_lock_this_machine_out_is_held_back() {
    for layout in LAYOUTS {
        let Pair { desk, laptop, checkout, .. } = &Pair::new(layout);
        change(desk, |it| {
            it["hooks"] = hooks(&[GUARD, "python3 ~/.claude/hooks/absent.py"])["hooks"].take()
        });
        desk.bob("sync --yes").exits(1).says("would break a hook");
        let path = desk.git(checkout, "ls-files *settings.json");
        desk.write(format!("{checkout}/{path}"), desk.read(SETTINGS));
        desk.commit(checkout);
        desk.git(checkout, "push -q");
        laptop.bob("sync --yes").exits(1).says("held back");
        assert!(!laptop.read(SETTINGS).contains("absent.py"), "{layout:?}");
    }
}

#[test]
fn undo_takes_back_what_it_did_to_the_home() {
    for layout in LAYOUTS {
        let Pair { desk, laptop, .. } = &Pair::new(layout);
        deny(desk, "Bash(shred *)");
        desk.script(".claude/hooks/guard.sh", "#!/bin/sh\n# newer\n");
        desk.write(".claude/skills/csv/SKILL.md", SKILL.replace("pdf", "csv"));
        desk.bob("sync --yes").exits(0);
        deny(laptop, "Bash(dd *)");
        laptop.bob("sync --yes").exits(0);
        laptop.bob("undo").exits(0);
        assert_eq!(denied(laptop), ["Bash(dd *)", "Read(.env)"], "{layout:?}");
        assert_eq!(laptop.read(".claude/hooks/guard.sh"), SCRIPT, "{layout:?}");
        assert!(!laptop.path(".claude/skills/csv/SKILL.md").exists(), "{layout:?}");
        laptop.bob("sync --yes").exits(0).says("in settings.json + deny Bash(shred *)");
        desk.bob("sync --yes").exits(0);
        for world in [desk, laptop] {
            assert_eq!(denied(world).len(), 3, "{layout:?}");
            assert!(world.path(".claude/skills/csv/SKILL.md").exists(), "{layout:?}");
            world.bob("sync --yes").exits(0).says("Nothing to do");
        }
    }
}

#[test]
fn the_users_own_commits_are_listed_and_their_unfinished_work_is_never_merged_over() {
    let pair = Pair::new(Layout::Copies);
    let Pair { desk, laptop, checkout, .. } = &pair;
    desk.write(format!("{checkout}/README.md"), "From the desk.\n");
    desk.git(checkout, "commit -qam 'Reword the readme'");
    desk.bob("sync --yes").exits(0).says("Reword the readme");
    laptop.write(format!("{checkout}/README.md"), "Unfinished.\n");
    laptop.bob("sync --yes").exits(1).says("README.md: it has uncommitted work");
    assert_eq!(laptop.read(format!("{checkout}/README.md")), "Unfinished.\n");
}

#[test]
fn a_commit_that_was_forced_out_of_the_upstream_is_not_brought_back() {
    let pair = Pair::new(Layout::Copies);
    deny(&pair.desk, "Bash(regretted *)");
    pair.sync_all();
    pair.desk.git(pair.checkout, "push -qf origin HEAD~:main");
    pair.laptop.bob("sync --yes").exits(2).says("commits have been removed");
    assert!(!pair.pushed().contains("regretted"));
}

#[test]
fn a_file_that_one_machine_removes_goes_from_the_other() {
    for layout in LAYOUTS.into_iter().filter(|it| *it != Layout::Chezmoi) {
        let pair = Pair::new(layout);
        pair.desk.remove(".claude/skills/pdf");
        pair.desk.bob("keep skills/pdf");
        pair.desk.bob("sync --yes").exits(0).says("removed");
        pair.laptop.bob("sync --yes").exits(0).says("in skills/pdf/SKILL.md removed");
        assert!(!pair.laptop.path(".claude/skills/pdf/SKILL.md").exists(), "{layout:?}");
    }
}

/// Commits and pushes `text` as the source's `name`, without bob.
fn push_by_hand(pair: &Pair, name: &str, text: &str) {
    let Pair { desk, checkout, .. } = pair;
    let path = desk.git(checkout, &format!("ls-files *{name}"));
    std::fs::write(desk.path(checkout).join(path), text).unwrap();
    desk.git(checkout, "commit -qam 'By hand'");
    desk.git(checkout, "push -q");
}

#[test]
fn a_commit_hook_may_format_a_kept_file_and_adds_nothing_else() {
    for layout in LAYOUTS {
        let pair = Pair::new(layout);
        let Pair { desk, checkout, .. } = &pair;
        let trim = "for file in $(git ls-files '*.md'); do text=$(sed 's/ *$//' $file); echo \"$text\" > $file; done";
        pair.git_hook(desk, "pre-commit", &format!("{trim}; git add -u"));
        deny(desk, "Bash(shred *)");
        change(desk, |it| it["env"] = json!({"API_TOKEN": token()}));
        desk.write(".claude/skills/pdf/SKILL.md", format!("{SKILL}Trailing.  \n"));
        desk.write(format!("{checkout}/README.md"), "Unfinished.\n");
        desk.bob("sync --yes").exits(0);
        let pushed = pair.pushed();
        assert!(pushed.contains("shred") && pushed.contains("Trailing.\n"), "{layout:?}");
        assert!(!pushed.contains(&token()) && !pushed.contains("Unfinished"), "{layout:?}");
        assert!(desk.read(".claude/skills/pdf/SKILL.md").ends_with("Trailing.\n"), "{layout:?}");
        desk.bob("sync --yes").exits(0).says("Nothing to do");
    }
}

#[test]
fn a_file_that_is_spoilt_upstream_never_goes_live_and_is_not_reverted_unasked() {
    let spoilt = [
        ("settings.json", "{\"permissions\": {,"),
        ("guard.sh", ""),
        ("SKILL.md", "<<<<<<< a\n=======\n>>>>>>> b\n"),
    ];
    for (layout, (name, text)) in LAYOUTS[..3].iter().flat_map(|it| spoilt.map(|case| (*it, case)))
    {
        let pair = Pair::new(layout);
        let live = || {
            [SETTINGS, ".claude/hooks/guard.sh", ".claude/skills/pdf/SKILL.md"]
                .map(|it| pair.laptop.read(it))
        };
        let before = live();
        push_by_hand(&pair, name, text);
        let pushed = pair.pushed();
        for _ in 0..2 {
            pair.laptop.bob("sync --yes").exits(1).says("held back");
        }
        assert_eq!((live(), pair.pushed()), (before, pushed), "{layout:?} {name}");
    }
}

/// The desk pushes a value and a rule, and the laptop sets another value.
fn disagree(Pair { desk, laptop, .. }: &Pair) {
    change(desk, |it| it["cleanupPeriodDays"] = json!(20));
    deny(desk, "Bash(shred *)");
    desk.bob("sync --yes").exits(0);
    change(laptop, |it| it["cleanupPeriodDays"] = json!(30));
}

#[test]
fn a_conflict_holds_back_only_its_own_key() {
    for layout in LAYOUTS {
        let pair = Pair::new(layout);
        let Pair { desk, laptop, .. } = &pair;
        disagree(&pair);
        laptop.write(".claude/skills/csv/SKILL.md", SKILL);
        for _ in 0..2 {
            laptop.bob("sync --yes").exits(1).says("cleanupPeriodDays here: 30 there: 20");
        }
        assert_eq!(denied(laptop), ["Bash(shred *)", "Read(.env)"], "{layout:?}");
        assert!(
            pair.pushed().contains("csv") && !pair.pushed().contains("Days\": 30"),
            "{layout:?}"
        );
        change(laptop, |it| it["cleanupPeriodDays"] = json!(20));
        laptop.bob("sync --yes").exits(0);
        change(laptop, |it| it["cleanupPeriodDays"] = json!(40));
        pair.sync_all();
        pair.sync_all();
        assert_eq!(desk.read_json(SETTINGS)["cleanupPeriodDays"], 40, "{layout:?}");
    }
}

#[test]
fn an_old_name_goes_only_where_the_new_one_comes() {
    for layout in LAYOUTS {
        let pair = Pair::new(layout);
        pair.desk.sh("mv .claude/skills/pdf .claude/skills/papers").exits(0);
        pair.desk.write(".claude/skills/papers/SKILL.md", format!("{SKILL}Run get.sh.\n"));
        pair.desk
            .script(".claude/skills/papers/get.sh", &format!("#!/bin/sh\nTOKEN={}\n", token()));
        pair.desk.bob("sync --yes").says("seems to hold a secret");
        pair.laptop.bob("sync --yes").exits(0).says("Nothing to do");
    }
}

#[test]
fn every_unpushed_commit_is_shown_and_one_with_a_secret_stays_here() {
    let pair = Pair::new(Layout::Links);
    let Pair { desk, checkout, .. } = &pair;
    desk.git(checkout, "commit -q --allow-empty -m 'Only a message'");
    desk.bob("sync --dry-run").exits(0).says("Only a message");
    for env in [json!({"API_TOKEN": token()}), json!({})] {
        change(desk, |it| it["env"] = env);
        desk.commit(checkout);
        desk.bob("sync --yes").exits(1).says("seems to hold a secret, in a commit");
    }
    assert!(!pair.pushed().contains(&token()));
}

#[test]
fn an_edit_of_a_file_that_the_upstream_removed_is_previewed_as_it_ends() {
    let Pair { desk, laptop, .. } = &Pair::new(Layout::Copies);
    desk.remove(".claude/skills/pdf");
    desk.bob("keep skills/pdf");
    desk.bob("sync --yes").exits(0);
    laptop.write(".claude/skills/pdf/SKILL.md", format!("{SKILL}More.\n"));
    for (flags, sizes) in
        [("", [0, 0, 1]), ("--prefer here", [1, 0, 0]), ("--prefer there", [0, 1, 0])]
    {
        let plan = laptop.bob(&format!("sync --dry-run --json {flags}")).json();
        assert_eq!(
            ["out", "in", "conflicts"].map(|it| plan[it].as_array().unwrap().len()),
            sizes,
            "{plan}"
        );
    }
    laptop.bob("sync --yes").exits(1).says("conflict: skills/pdf/SKILL.md");
}

#[test]
fn a_branch_that_the_remote_no_longer_has_is_an_error() {
    let pair = Pair::new(Layout::Copies);
    pair.desk.git(&pair.remote, "branch -m main trunk");
    pair.desk.bob("sync --yes").exits(2).says("origin/main could not be fetched");
}

#[test]
fn a_deleted_file_comes_back_with_a_hint_unless_it_was_never_committed() {
    let pair = Pair::new(Layout::Copies);
    let Pair { desk, checkout, .. } = &pair;
    desk.write(".claude/commands/private.md", "Client names.\n");
    pair.git_hook(desk, "pre-commit", "rm \"$0\"; exit 1");
    desk.bob("sync --yes").exits(2);
    desk.remove(".claude/commands/private.md");
    desk.remove(".claude/skills/pdf");
    desk.bob("sync --yes")
        .exits(0)
        .says("commands/private.md deleted here before it was committed")
        .says("deleted here, comes back")
        .says("bob keep ~/.claude/skills/pdf");
    assert!(
        !pair.pushed().contains("private") && !desk.path(".claude/commands/private.md").exists()
    );
    assert_eq!(desk.git(checkout, "status --porcelain"), "");
}

#[test]
fn a_new_machine_sees_what_the_settings_hold() {
    let (pair, new) = (Pair::new(Layout::Copies), World::new());
    new.bob(&format!("sync --dry-run {:?}", pair.remote))
        .exits(0)
        .says("+ deny Read(.env)")
        .says("PreToolUse");
}

#[test]
fn variables_go_only_when_asked_and_litter_never() {
    for layout in LAYOUTS {
        let pair = Pair::new(layout);
        change(&pair.desk, |it| it["env"] = json!({"REGION": "north"}));
        pair.desk.write(".claude/skills/pdf/.bob-unfinished-a.1.x", "litter");
        pair.desk.bob("sync --yes").says("bob sync --with-env");
        assert!(!pair.pushed().contains("north"), "{layout:?}");
        pair.desk.bob("sync --yes --with-env").exits(0);
        assert!(pair.pushed().contains("north") && !pair.pushed().contains("litter"), "{layout:?}");
    }
}

/// Kills it `rounds` times, each at a random moment of a run that has work in both directions.
pub fn survives_kills(layout: Layout, rounds: usize) {
    let pair = Pair::new(layout);
    let Pair { desk, laptop, checkout, .. } = &pair;
    let (mut random, mut whole_run) = (fastrand::Rng::with_seed(26), Duration::MAX);
    for round in 0..=rounds {
        deny(desk, &format!("Bash(desk{round} *)"));
        desk.write(format!(".claude/skills/d{round}/SKILL.md"), SKILL);
        desk.bob("sync --yes").exits(0);
        deny(laptop, &format!("Bash(laptop{round} *)"));
        laptop.write(format!(".claude/skills/l{round}/SKILL.md"), SKILL);
        if round > 0 {
            let mut command = laptop.command(BOB);
            let mut child = command
                .args(["sync", "--yes"])
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(whole_run.mul_f64(random.f64()));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        let began = Instant::now();
        laptop.bob("sync --yes").exits(0);
        whole_run = if round == 0 { began.elapsed() } else { whole_run };
        pair.assert_git_at_rest(laptop);
        assert_eq!(laptop.git(checkout, "status --porcelain"), "", "{layout:?} {round}");
        assert_eq!(denied(laptop).len(), 3 + 2 * round, "{layout:?} {round}");
    }
    desk.bob("sync --yes").exits(0);
    assert_eq!(denied(desk), denied(laptop));
    for world in [desk, laptop] {
        assert_eq!(
            world.path(".claude/skills").read_dir().unwrap().count(),
            3 + 2 * rounds,
            "{layout:?}"
        );
    }
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    survives_kills(Layout::Copies, 4);
    survives_kills(Layout::Links, 4);
}

#[test]
#[ignore = "takes minutes"]
fn nor_do_a_hundred_kills() {
    LAYOUTS.into_iter().for_each(|layout| survives_kills(layout, 25));
}
