//! `--format xbar` and `--format waybar`.

use super::{healthy, troubled};
use crate::world::{World, hooks};

fn xbar(world: &World) -> String {
    let menu = world.bob("status --format xbar").exits(0).out;
    regex_lite::Regex::new(r"bash=(.?)/\S+").unwrap().replace(&menu, "bash=$1/bin/bob").into()
}

#[test]
fn both_mirror_the_whole_machine_from_any_folder() {
    let mut screens = String::new();
    for mut world in [healthy(&[]), troubled(&[])] {
        world.cd("");
        // Where the tests are built decides whether there is an action.
        screens.extend(xbar(&world).split_inclusive('\n').filter(|line| !line.contains("bash=")));
        screens += &world.bob("status --format waybar").exits(0).out;
    }
    insta::assert_snapshot!(screens);
}

#[test]
fn a_name_cannot_start_a_parameter_a_line_or_a_submenu() {
    let mut world = World::new();
    world.link(".claude/skills/a\\n | bash=evil\n---\nb", "/gone");
    world.program("failing", "exit 1");
    world.config("[[engines]]\nname = 'x'\ncommand = ['failing']\n");
    for (variable, keys) in [
        ("XBARDarkMode", " emojize=false ansi=false"),
        ("ARGOS_VERSION", " emojize=false ansi=false useMarkup=false unescape=false"),
        ("SWIFTBAR", " emojize=false symbolize=false"),
    ] {
        world.set(variable, "1");
        let menu = xbar(&world);
        let named: Vec<_> = menu.lines().filter(|line| line.contains("evil")).collect();
        assert!(named[0].starts_with("--! "), "{menu}");
        assert!(named.iter().all(|line| line.split_once('|').unwrap().1 == keys), "{menu}");
        assert_eq!(named[0].contains(r"a\\n"), variable == "SWIFTBAR");
        assert_eq!(menu.lines().filter(|line| *line == "---").count(), 4);
    }
}

#[test]
fn markup_is_escaped_for_waybar() {
    let mut world = World::new();
    world.project("a<b>&c");
    world.write("code/a<b>&c/.claude/settings.json", "{,}");
    let module = world.bob("status --format waybar").exits(0).json();
    let tooltip = module["tooltip"].as_str().unwrap();
    assert!(tooltip.contains("a&lt;b&gt;&amp;c") && !tooltip.contains('<'), "{tooltip}");
}

#[test]
fn a_program_that_only_the_bars_path_lacks_is_no_alarm() {
    let world = World::new();
    world.write_json(".claude/settings.json", &hooks(&["only-in-the-shell"]));
    world.bob("status").exits(1);
    assert_eq!(world.bob("status --format waybar").json()["class"], "healthy");
}

#[test]
fn a_failure_is_shown_in_the_bar() {
    let world = World::new();
    for (config, flags, cause) in [
        ("not toml [", "", "config.toml:1"),
        ("", "--bogus", "--bogus"),
        ("", "--scope host", "whole machine"),
        ("", "--watch", "--watch cannot"),
    ] {
        world.config(config);
        let waybar = world.bob(&format!("status --format waybar {flags}")).exits(0).says(cause);
        assert_eq!(waybar.json()["class"], "limited");
        let xbar = world.bob(&format!("status --format=xbar {flags}")).exits(0);
        assert!(xbar.out.starts_with("bob ✗ |"), "{}", xbar.out);
        assert!(xbar.out.lines().all(|line| line == "---" || !line.starts_with('-')));
    }
}

#[test]
fn another_machines_problems_are_listed_and_move_no_level() {
    let world = healthy(&["laptop", "studio"]);
    let menu = xbar(&world);
    assert!(menu.starts_with("bob ✓\n") && menu.contains("1 faulty machine"), "{menu}");
    let problem = "! studio has 1 problem: hook-not-executable";
    assert!(menu.contains(problem) && !menu.contains("laptop"), "{menu}");
    world.bob("status --format waybar").says(problem);
}
