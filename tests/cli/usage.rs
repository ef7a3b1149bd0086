//! Wrong flags, a wrong config and wrong variables: exit 2, with the cause and what to try.

use crate::world::World;

#[test]
fn a_flag_of_one_scope_is_refused_in_another() {
    let world = World::new();
    for (args, hint) in [
        ("--scope planet", "host, project, fleet"),
        ("--scope host --ports", "--scope fleet"),
        ("--scope host --section nope", "settings, hooks"),
        ("--scope host --live", "front door"),
        ("--scope fleet --dry-run", "--scope project"),
        ("--scope project --no-live", "--scope fleet"),
        ("--project .", "--scope host"),
        ("somewhere", "--scope project"),
        ("--scope fleet --ports --json", "view for people"),
        ("--scope fleet --ports --matrix", "cannot be used with"),
        ("--json --format prometheus", "different output"),
        ("--interval 1s", "--watch"),
        ("--scope host --project nowhere", "not a directory"),
        ("--scope project nowhere", "not a directory"),
    ] {
        assert_eq!(world.bob(&format!("status {args}")).exits(2).says(hint).out, "", "{args}");
    }
}

#[test]
fn a_config_error_has_its_line_and_the_nearest_name() {
    let world = World::new();
    for (config, cause) in [
        ("project_root = []", "unknown key `project_root`; the nearest is `project_roots`"),
        ("[fleet]\nshared = '~'", "the nearest is `share`"),
        ("[[ignore]]\nid = 'hook-mising'", "the nearest is `hook-missing`"),
        ("timeout = 'soon'", "a span above zero"),
        ("[host]\nexclude = ['[']", "error parsing glob"),
        ("[[fleet.machines]]\nname = '../x'", "a machine's name is"),
        ("[[fleet.machines]]\nname = 'a'\nssh = '-oProxyCommand=x'", "never starts with '-'"),
        ("[[fleet.machines]]\nname = 'a'\n[[fleet.machines]]\nname = 'a'", "declared twice"),
        ("[[engines]]\nname = 'host'\ncommand = ['x']", "built-in section"),
        ("[[engines]]\nname = 'x'\ncommand = []", "a program and its arguments"),
        ("[[engines]]\nname = 'x'\nscope = 'project'\ncommand = ['x']", "needs `projects`"),
    ] {
        world.config(&format!("# mine\n{config}\n"));
        let run = world.bob("status").exits(2).says(cause);
        let line = run
            .err
            .strip_prefix("error: ~/.config/bob/config.toml:")
            .and_then(|rest| rest.chars().next());
        assert!(matches!(line, Some('2'..='4')), "{}", run.err);
    }
}

#[test]
fn a_config_reads_as_people_save_it() {
    let mut world = World::new();
    world.unset("BOB_MACHINE");
    world.config("\u{feff}# mine\r\nmachine = \"attic\"");
    world.bob("status").exits(0).says("bob status — attic");
}

#[test]
fn a_wrong_variable_is_named() {
    for (variable, value) in [
        ("BOB_NOW", "noon"),
        ("BOB_MACHINE", "a/b"),
        ("BOB_SOURCE", "/gone"),
        ("BOB_HOME", "/gone"),
    ] {
        let mut world = World::new();
        world.set(variable, value);
        world.bob("doctor").exits(2).says(variable);
    }
}

#[test]
fn the_harness_gets_plan_and_warp_start() {
    let mut world = World::new();
    world.bob("plan build").exits(2).says("belongs to BoB's agent harness");
    world.source("");
    world.script("setup/bin/bob", "#!/bin/sh\necho \"harness $*\"; exit 1\n");
    world.bob("plan build --help").exits(1).says("harness plan build --help");
    world.bob("warp start --flightplan 7").exits(1).says("harness warp start --flightplan 7");
    world.script("setup/bin/bob", "#!/bin/sh\nexec bob \"$@\"\n");
    world.bob("plan build").exits(2).says("belongs to BoB's agent harness");
}

#[test]
fn a_source_that_was_only_discovered_is_never_run() {
    let world = World::new();
    world.init(".claude", "");
    world.script(".claude/bin/bob", "#!/bin/sh\nexit 0\n");
    world.bob("plan build").exits(2);
}
