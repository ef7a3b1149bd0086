//! What follows a conflict, a held file or an undo, and what must not be lost or left behind silently.

use serde_json::json;

use super::{LAYOUTS, Layout, Pair, SETTINGS, change, denied, deny, disagree, push_by_hand, token};
use crate::world::{SKILL, World};

const PDF: &str = ".claude/skills/pdf/SKILL.md";

/// The laptop has met a conflict on one key. With it, a rule has come in and another has gone out.
fn in_conflict(layout: Layout) -> Pair {
    let pair = Pair::new(layout);
    let Pair { desk, laptop, .. } = &pair;
    disagree(&pair);
    change(laptop, |it| it["env"] = json!({"API_TOKEN": token()}));
    deny(laptop, "Bash(dd *)");
    laptop.bob("sync --yes").exits(1).says("out settings.json + deny Bash(dd *)");
    desk.bob("sync --yes").exits(0);
    for world in [desk, laptop] {
        assert_eq!(denied(world), ["Bash(dd *)", "Bash(shred *)", "Read(.env)"], "{layout:?}");
    }
    assert!(!pair.pushed().contains(&token()), "{layout:?}");
    pair
}

fn remove_both_rules(world: &World) {
    change(world, |it| it["permissions"]["deny"] = json!(["Read(.env)"]));
}

#[test]
fn a_rule_that_was_exchanged_during_a_conflict_can_be_removed_on_either_side() {
    for layout in LAYOUTS {
        let pair = in_conflict(layout);
        remove_both_rules(&pair.desk);
        pair.desk.bob("sync --yes").exits(0);
        pair.laptop.bob("sync --yes --prefer there").exits(0);
        pair.sync_all();
        assert_eq!([&pair.desk, &pair.laptop].map(denied), [["Read(.env)"]; 2], "{layout:?}");

        let pair = in_conflict(layout);
        remove_both_rules(&pair.laptop);
        change(&pair.laptop, |it| it["cleanupPeriodDays"] = json!(20));
        pair.sync_all();
        assert_eq!([&pair.desk, &pair.laptop].map(denied), [["Read(.env)"]; 2], "{layout:?}");
    }
}

#[test]
fn settings_that_are_mended_upstream_arrive_whatever_was_tried_meanwhile() {
    for layout in &LAYOUTS[..3] {
        let pair = Pair::new(*layout);
        let mended = pair.desk.read(SETTINGS).replace("Read(.env)", "Read(.env.*)");
        push_by_hand(&pair, "settings.json", &format!("{mended},"));
        pair.laptop.bob("sync --yes --prefer here").exits(1).says("held back");
        push_by_hand(&pair, "settings.json", &mended);
        pair.laptop.bob("sync --yes").exits(0);
        assert_eq!(denied(&pair.laptop), ["Read(.env.*)"], "{layout:?}");
    }
}

#[test]
fn settings_that_do_not_load_here_are_never_replaced() {
    for layout in LAYOUTS {
        let pair = Pair::new(layout);
        let Pair { desk, laptop, .. } = &pair;
        deny(desk, "Bash(shred *)");
        desk.bob("sync --yes").exits(0);
        deny(laptop, "Bash(dd *)");
        let sound = laptop.read(SETTINGS);
        let broken = sound.replace("\"Bash(dd *)\"", "\"Bash(dd *)\",");
        laptop.write(SETTINGS, &broken);
        for command in ["sync --yes", "sync --yes --prefer there"] {
            laptop.bob(command).exits(1).says("it does not load here");
            assert_eq!(laptop.read(SETTINGS), broken, "{layout:?}");
        }
        laptop.write(SETTINGS, sound);
        pair.sync_all();
        assert_eq!([desk, laptop].map(|it| denied(it).len()), [3; 2], "{layout:?}");
    }
}

#[test]
fn a_new_file_with_conflict_markers_does_not_go_live() {
    for layout in &LAYOUTS[..3] {
        let Pair { desk, laptop, checkout, .. } = &Pair::new(*layout);
        let pdf = desk.git(checkout, "ls-files *SKILL.md");
        let new = format!("{checkout}/{}", pdf.replace("SKILL", "forms"));
        for (text, code) in [("<<<<<<< a\n=======\n>>>>>>> b\n", 1), ("Mended.\n", 0)] {
            desk.write(&new, text);
            desk.commit(checkout);
            desk.git(checkout, "push -q");
            laptop.bob("sync --yes").exits(code);
            let is_live = laptop.path(".claude/skills/pdf/forms.md").exists();
            assert_eq!(is_live, code == 0, "{layout:?}");
        }
    }
}

#[test]
fn a_file_that_undo_left_alone_is_no_conflict() {
    for layout in LAYOUTS {
        let pair = Pair::new(layout);
        let Pair { desk, laptop, .. } = &pair;
        desk.write(PDF, format!("{SKILL}Two.\n"));
        deny(desk, "Bash(shred *)");
        pair.sync_all();
        laptop.write(PDF, format!("{SKILL}Three.\n"));
        laptop.bob("undo").exits(1);
        pair.sync_all();
        assert!(desk.read(PDF).ends_with("Three.\n"), "{layout:?}");
    }
}

#[test]
fn an_undone_file_outside_the_set_up_comes_again() {
    let pair = Pair::new(Layout::HomeIsCheckout);
    push_by_hand(&pair, "README.md", "Two.\n");
    pair.sync_all();
    pair.laptop.bob("undo").exits(0);
    push_by_hand(&pair, "README.md", "Three.\n");
    pair.sync_all();
    assert_eq!(pair.laptop.read(".claude/README.md"), "Three.\n");
}

#[test]
fn a_file_that_was_kept_by_hand_and_then_deleted_comes_back() {
    let Pair { desk, .. } = &Pair::new(Layout::Copies);
    desk.write(".claude/commands/mine.md", "Hours of work.\n");
    desk.bob("keep --all").exits(0);
    desk.remove(".claude/commands/mine.md");
    desk.bob("sync --yes").exits(0).says("deleted here, comes back");
    assert_eq!(desk.read(".claude/commands/mine.md"), "Hours of work.\n");
}

#[test]
fn commit_hooks_cannot_push_what_stays_here() {
    let pair = Pair::new(Layout::Links);
    pair.git_hook(&pair.desk, "pre-commit", "git add -A");
    pair.git_hook(&pair.desk, "post-commit", "git push -q origin main");
    deny(&pair.desk, "Bash(shred *)");
    change(&pair.desk, |it| it["env"] = json!({"API_TOKEN": token()}));
    pair.desk.bob("sync --yes").exits(0);
    assert!(pair.pushed().contains("shred") && !pair.pushed().contains(&token()));
}

#[test]
fn a_file_that_a_hook_or_an_import_names_is_offered_and_goes_once_it_is_kept() {
    for layout in [Layout::Copies, Layout::Chezmoi] {
        let pair = Pair::new(layout);
        let Pair { desk, laptop, .. } = &pair;
        let guard = "#!/bin/sh\ngrep -f ~/.claude/blocked.txt >>~/.claude/guard.log && exit 2\n";
        desk.script(".claude/hooks/guard.sh", guard);
        desk.write(".claude/CLAUDE.md", "@notes/style.md\n");
        for name in ["blocked.txt", "guard.log", "notes/style.md"] {
            desk.write(format!(".claude/{name}"), "Text.\n");
        }
        let run = desk
            .bob("sync --yes")
            .exits(0)
            .says("bob keep ~/.claude/blocked.txt")
            .says("bob keep ~/.claude/notes/style.md");
        assert!(!run.out.contains("guard.log"), "{}", run.out);
        desk.bob("keep .claude/blocked.txt .claude/notes/style.md").exits(0);
        pair.sync_all();
        for name in ["blocked.txt", "notes/style.md"] {
            assert_eq!(laptop.read(format!(".claude/{name}")), "Text.\n", "{layout:?}");
        }
    }
}

#[test]
fn in_a_home_that_is_the_checkout_such_a_file_goes_once_it_is_added() {
    let pair = Pair::new(Layout::HomeIsCheckout);
    let Pair { desk, laptop, checkout, .. } = &pair;
    desk.script(".claude/hooks/guard.sh", "#!/bin/sh\ngrep -f ~/.claude/blocked.txt && exit 2\n");
    desk.write(".claude/blocked.txt", "One.\n");
    desk.bob("sync --yes").exits(0).says("git -C ~/.claude add -- blocked.txt");
    assert!(!pair.pushed().contains("One."));
    desk.git(checkout, "add -- blocked.txt");
    for text in ["One.\n", "Two.\n"] {
        desk.write(".claude/blocked.txt", text);
        pair.sync_all();
        assert_eq!(laptop.read(".claude/blocked.txt"), text);
    }
}

#[test]
fn a_published_rule_is_no_new_edit_after_an_undo() {
    for layout in LAYOUTS {
        let pair = in_conflict(layout);
        pair.laptop.bob("undo").exits(0);
        remove_both_rules(&pair.desk);
        pair.desk.bob("sync --yes").exits(0);
        pair.laptop.bob("sync --yes --prefer there").exits(0);
        pair.sync_all();
        assert_eq!([&pair.desk, &pair.laptop].map(denied), [["Read(.env)"]; 2], "{layout:?}");
    }
}

#[test]
fn linked_settings_can_replace_emptied_ones() {
    for blank in ["", "\n"] {
        let pair = Pair::new(Layout::Links);
        push_by_hand(&pair, "settings.json", blank);
        let preview = pair.laptop.bob("sync --dry-run --json --prefer here").json();
        assert_eq!(preview["out"][0]["path"], "settings.json", "{preview}");
        pair.laptop.bob("sync --yes --prefer here").exits(0);
        pair.sync_all();
        assert_eq!(denied(&pair.desk), ["Read(.env)"]);
    }
}

#[test]
fn an_excluded_file_is_not_listed_as_going_out() {
    let pair = Pair::new(Layout::Links);
    pair.laptop.write(".config/bob-status/config.toml", "[host]\nexclude = ['settings.json']\n");
    push_by_hand(&pair, "settings.json", "");
    let preview = pair.laptop.bob("sync --dry-run --json --prefer here").json();
    assert_eq!(preview["out"], json!([]));
}

#[test]
fn a_file_outside_the_set_up_is_not_listed_as_going_out() {
    let pair = Pair::new(Layout::HomeIsCheckout);
    push_by_hand(&pair, "README.md", "Two.\n");
    pair.sync_all();
    push_by_hand(&pair, "README.md", "");
    let preview = pair.laptop.bob("sync --dry-run --json --prefer here").json();
    assert_eq!(preview["out"], json!([]));
}

const READS_DATA: &str = "#!/bin/sh\ngrep -f ~/.claude/data/words.txt && exit 2\n";

#[test]
fn what_is_excluded_stays_here_also_in_a_folder_that_was_added() {
    let pair = Pair::new(Layout::HomeIsCheckout);
    let Pair { desk, laptop, checkout, .. } = &pair;
    desk.write(".config/bob-status/config.toml", "[host]\nexclude = ['data/private.txt']\n");
    desk.script(".claude/hooks/guard.sh", READS_DATA);
    desk.write(".claude/data/words.txt", "Shared.\n");
    desk.write(".claude/data/private.txt", "Private.\n");
    desk.write(".claude/data/node_modules/a.js", "// Private.\n");
    desk.git(checkout, "add -- data");
    desk.bob("sync --yes").exits(0);
    laptop.bob("sync --yes").exits(0);
    assert_eq!(laptop.read(".claude/data/words.txt"), "Shared.\n");
    assert!(!pair.pushed().contains("Private."));
}

#[test]
fn the_preview_lists_the_removal_of_a_file_that_is_new_in_a_named_folder() {
    let Pair { desk, laptop, checkout, .. } = &Pair::new(Layout::HomeIsCheckout);
    laptop.script(".claude/hooks/guard.sh", READS_DATA);
    desk.write(".claude/data/new.txt", "<<<<<<< a\n=======\n>>>>>>> b\n");
    desk.commit(checkout);
    desk.git(checkout, "push -q");
    let preview = laptop.bob("sync --dry-run --json --prefer here").json();
    assert!(preview["out"].to_string().contains("data/new.txt"), "{preview}");
}

#[test]
fn a_named_folder_goes_once_it_is_kept() {
    for layout in [Layout::Copies, Layout::Chezmoi, Layout::Links] {
        let pair = Pair::new(layout);
        let Pair { desk, laptop, .. } = &pair;
        desk.script(".claude/hooks/guard.sh", READS_DATA);
        desk.write(".claude/data/words.txt", "Shared.\n");
        desk.bob("sync --yes").exits(0).says("bob keep ~/.claude/data");
        desk.bob("keep .claude/data").exits(0);
        pair.sync_all();
        assert!(pair.pushed().contains("Shared."), "{layout:?}");
        assert_eq!(laptop.read(".claude/data/words.txt"), "Shared.\n", "{layout:?}");
    }
}

#[test]
fn an_edit_that_stays_here_is_not_called_agreement() {
    let Pair { desk, .. } = &Pair::new(Layout::Copies);
    desk.write(PDF, format!("{SKILL}Use {}.\n", token()));
    let run = desk.bob("sync --yes").exits(1).says("stays here");
    assert_eq!(run.last_line(), "Nothing was changed.");
}
