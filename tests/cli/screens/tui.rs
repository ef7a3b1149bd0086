//! `bob tui`.

use std::fs::File;

use rustix::process::Signal;

use super::many_projects;
use super::terminal::Terminal;
use super::{GUARD_FILE, failing, guarded, healthy, troubled};
use crate::generated::assert_current;
use crate::world::{SKILL, World, hooks, wait_until};

const ESCAPE: &str = "\x1b";

#[test]
fn each_tab_at_two_sizes() {
    let world = troubled(&["laptop", "studio"]);
    let before = world.fingerprint();
    for (columns, rows) in [(80, 24), (60, 12)] {
        let mut terminal = Terminal::open(&world, 120, 40);
        let mut screens = String::new();
        // The diff comes later than the rest, and may lie below the pane.
        terminal.shows("The fix").resize(columns, rows);
        for (number, tab) in (1..).zip(["Problems", "In effect", "Projects", "Machines", "Events"])
        {
            screens += &terminal.press(&number.to_string()).shows(&format!("─ {tab} ─")).text();
            screens += "\n";
        }
        insta::assert_snapshot!(format!("tabs_{columns}x{rows}"), screens);
    }
    assert_eq!(world.fingerprint(), before);
}

#[test]
fn every_kind_of_concern_is_listed_worst_first() {
    insta::assert_snapshot!(Terminal::open(&failing(), 120, 24).shows("1 waiting").text());
}

#[test]
fn the_manual_shows_the_real_screen() {
    let world = troubled(&["laptop", "studio"]);
    let screen = Terminal::open(&world, 112, 26).shows("The fix").coloured();
    let picture = anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE);
    assert_current("docs/tui.svg", &picture.render_svg(screen.trim_end()));
}

#[test]
fn a_hook_is_fixed_after_its_diff_and_a_second_key_and_that_is_undone() {
    let world = guarded();
    world.chmod(GUARD_FILE, 0o644);
    world.write(".claude/skills/pdf/skill.md", SKILL);
    let before = world.fingerprint();
    let is_executable = || world.sh(&format!("test -x {GUARD_FILE}")).code == 0;
    let mut terminal = Terminal::open(&world, 80, 24);
    terminal.shows("2 problems").press("u").shows("Nothing to undo.").press("x");
    terminal.shows("The fix").press("f").shows("Apply this fix?").shows("chmod   ~/.claude/hooks");
    terminal.shows("guard.sh: 644 → 755");
    terminal.press("\rf").press("n").shows("─ Problems");
    assert_eq!(world.fingerprint(), before);

    terminal.press("f").shows("Apply this fix?").press("y").shows("1 problem").shows("✓ Fixed");
    assert!(is_executable() && world.path(".claude/skills/pdf/skill.md").exists());
    terminal.resize(120, 30).shows("╭ Detail").press("u").shows("Undo this?");
    assert!(is_executable() && !terminal.shows("takes back bob fix").text().contains("dry run"));
    terminal.press("y").shows("2 problems").shows("✓ Undone");
    assert!(!is_executable());
    terminal.press("q").ends_as_it_began();
}

#[test]
fn only_the_diff_that_was_shown_is_applied_also_in_another_project() {
    const FILE: &str = "code/blog/.claude/settings.json";
    let world = healthy(&[]);
    world.write(FILE, "{\n  \"model\": \"opus\",\n}\n");
    let mut terminal = Terminal::open(&world, 100, 24);
    terminal.shows("bob fix --project ~/code/blog").press("f").shows("Apply this fix?");
    world.write(FILE, "{\n  \"theme\": \"opus\",\n}\n");
    terminal.press("y").shows("Files changed meanwhile").shows("theme");
    assert!(world.read(FILE).contains(','));
    terminal.press("y").shows("HEALTHY");
    assert_eq!(world.read(FILE), "{\n  \"theme\": \"opus\"\n}\n");
}

#[test]
fn the_terminal_is_left_as_it_was() {
    let world = World::new();
    let open = || {
        let mut terminal = Terminal::open(&world, 80, 24);
        assert!(terminal.shows("Nothing is wrong").screen().alternate_screen());
        terminal
    };
    open().press("q").ends_as_it_began();
    open().press("/\x03").ends_as_it_began();
    open().signal(Signal::TERM).ends_as_it_began();
    assert_ne!(open().hang_up().code(), Some(101));
}

#[test]
fn it_follows_the_disk_and_keeps_the_selection() {
    let world = guarded();
    let mut terminal = Terminal::open(&world, 120, 24);
    terminal.shows("HEALTHY");
    world.link(".claude/skills/notes", "/gone");
    terminal.shows("1 problem").shows("[link-dead]");
    world.chmod(GUARD_FILE, 0o644);
    terminal.shows("2 problems").shows(" 2/2 ").shows("[link-dead]");
    world.config("not toml [");
    terminal.shows("LIMITED").shows("config.toml:1").shows("e edit");
    world.config("");
    terminal.shows("2 problems");
}

#[test]
fn the_filter_narrows_thousands_of_findings() {
    let world = World::new();
    let scripts: Vec<_> = (0..2000).map(|number| format!("~/hook-{number}.sh")).collect();
    let scripts: Vec<_> = scripts.iter().map(String::as_str).collect();
    world.write_json(".claude/settings.json", &hooks(&scripts));
    let mut terminal = Terminal::open(&world, 80, 24);
    terminal.shows("─ 1/2000\n").press("G").shows("─ 2000/2000\n");
    terminal.press("/HOOK-1234.\r").shows("─ 1/1\n").shows("\"~/hook-1234.sh\"");
    terminal.press("/q").shows("Nothing matches").press("\x7f\r").shows("─ 1/1\n");
    terminal.press(ESCAPE).shows("─ 1235/2000\n");
}

#[test]
fn the_editor_gets_the_terminal_and_the_line() {
    let mut world = World::new();
    world.write(".claude/settings.json", "{\n  \"model\": opus\n}\n");
    world.program("editor", "read -r text; echo \"$text\" > \"$3\"");
    world.set("EDITOR", "editor --wait");
    let mut terminal = Terminal::open(&world, 80, 24);
    terminal.shows("1 problem").press("e");
    wait_until("the editor runs", || !world.calls("editor").is_empty());
    terminal.press("{}\r").shows("HEALTHY").press("q");
    assert_eq!(
        world.calls("editor"),
        [format!("editor --wait +2 {}", world.abs(".claude/settings.json"))]
    );
}

#[test]
fn ctrl_c_in_the_editor_is_the_editors() {
    let mut world = World::new();
    world.write(".claude/settings.json", "{\n  \"model\": opus\n}\n");
    world.set("EDITOR", "editor");
    for (on_interrupt, after) in
        [("-", "The editor failed"), ("'echo {} > \"$2\"; exit'", "HEALTHY")]
    {
        let body = format!("trap {on_interrupt} INT; mkdir ~/ready; while :; do read -r _; done");
        world.program("editor", &body);
        let mut terminal = Terminal::open(&world, 80, 24);
        terminal.shows("1 problem").press("e");
        wait_until("the editor runs", || world.path("ready").exists());
        terminal.press("\x03").shows(after).press("?").shows("─ Keys");
        world.remove("ready");
    }
}

#[test]
fn a_note_without_a_command_says_what_to_do() {
    let mut world = World::new();
    world.without_system_programs();
    world.install("perl");
    world.remove(world.root.join("bin/claude"));
    let mut terminal = Terminal::open(&world, 120, 24);
    terminal.shows("claude is not on PATH").shows("Install the program, or add its folder");
}

#[test]
fn keys_work_while_a_check_hangs_and_quitting_ends_that_too() {
    let world = World::new();
    world.program(
        "hang",
        r#"cd; exec perl -e 'open F, ">held"; flock F, 2; mkdir "ready"; sleep 90'"#,
    );
    world.config("timeout = '10m'\n[[engines]]\nname = 'hang'\ncommand = ['hang']\n");
    let mut terminal = Terminal::open(&world, 80, 24);
    wait_until("the engine runs", || world.path("ready").exists());
    terminal.press("q").ends_as_it_began();
    wait_until("the engine has ended", || {
        File::open(world.path("held")).unwrap().try_lock().is_ok()
    });
}

#[test]
fn a_command_is_copied_and_not_run() {
    let world = guarded();
    world.chmod(GUARD_FILE, 0o644);
    let mut terminal = Terminal::open(&world, 80, 24);
    terminal.shows("1 problem").press("yc").shows("clipboard: chmod +x ~/.claude/hooks/guard.sh");
    let request = "\x1b]52;c;Y2htb2QgK3ggfi8uY2xhdWRlL2hvb2tzL2d1YXJkLnNo";
    assert!(String::from_utf8_lossy(&terminal.received).contains(request));
    world.bob("status").exits(1);
}

#[test]
fn names_stay_text_and_it_reads_without_colour() {
    let mut world = World::new();
    world.set("NO_COLOR", "1");
    world.project("\x1b]0;title\x07");
    world.write(".claude/settings.json", hooks(&["/gone.sh --key s3cret"]).to_string());
    let mut terminal = Terminal::open(&world, 120, 24);
    terminal.shows("› ! ").press("2").shows("─ 1/").press("3").shows(r"\u{1b}]0;title\u{7}");
    let received = String::from_utf8_lossy(&terminal.received);
    for unwanted in ["\x1b]0;", "s3cret", "\x1b[38;"] {
        assert!(!received.contains(unwanted), "{unwanted:?}");
    }
}

#[test]
fn a_tiny_window_says_so_and_no_size_ends_it() {
    let world = troubled(&[]);
    let mut terminal = Terminal::open(&world, 20, 5);
    terminal.shows("bob: attention").shows("small");
    terminal.resize(36, 9).shows("q quit").press("?").shows("─ Keys");
    terminal.resize(2, 2).press("x2jG\rJ").resize(200, 50).shows("╭ Detail ");
    terminal.press("qq").ends_as_it_began();
}

#[test]
fn without_a_terminal_it_names_bob_status() {
    assert_eq!(World::new().bob("tui").exits(2).says("use bob status").out, "");
}

#[test]
fn a_finding_is_ignored_with_a_reason_and_its_twin_is_not() {
    let world = many_projects(2, 1);
    let mut terminal = Terminal::open(&world, 80, 24);
    terminal.shows("2 problems").press("i").shows("Why ignore it?");
    terminal.press("an old \"clone\"\r").shows("Ignore this finding?").shows("[[ignore]]");
    world.bob("doctor --project code/project-00").exits(1);
    terminal.press("y").shows("1 problem ");
    world.bob("doctor --project code/project-00").exits(0).says("ignored: an old \"clone\"");
    world.bob("doctor --project code/project-01").exits(1);
    terminal.press("u").shows("Undo this?").press("y").shows("2 problems");
}

#[test]
fn a_fix_leaves_the_other_entries_in_their_order() {
    let world = many_projects(2, 1);
    world.link("code/project-00/.claude/skills/old", "/gone");
    let mut terminal = Terminal::open(&world, 120, 24);
    terminal.shows("3 problems").press("f").shows("Apply this fix?").press("y").shows("2 problems");
    let screen = terminal.text();
    let place = |name| screen.find(&format!("project {name}")).unwrap();
    assert!(place("project-00") < place("project-01"), "{screen}");
}

#[test]
fn a_long_line_of_code_is_cut_around_its_fault() {
    let world = guarded();
    let rules = "\"Bash(長い名前 *)\", ".repeat(30);
    world.write(
        ".claude/settings.json",
        format!(r#"{{"permissions": {{"deny": [{rules}"bash(rm *)", {rules}"Read(a)"]}}}}"#),
    );
    let mut terminal = Terminal::open(&world, 50, 30);
    let screen = terminal.shows("^^^").text();
    let lines: Vec<_> = screen.lines().skip_while(|line| !line.contains("1 | …")).collect();
    assert!(lines[0].contains("\"bash(rm *)\"") && lines[1].ends_with(&"^".repeat(12)), "{screen}");
}
