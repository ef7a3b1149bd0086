//! Commands that name a home folder, and the help for each kind of command.

use serde_json::json;

use super::{OWN_GUARD, OWN_SCRIPT, SETTINGS, finds, repository, shop};
use crate::world::{each, hooks};

#[test]
fn an_interpreter_in_the_project_is_in_nobodys_home() {
    let world = shop(&hooks(&["\"$CLAUDE_PROJECT_DIR\"/.venv/bin/python -m guard"]));
    finds(&world, &[], &[]);
    world.write_json(SETTINGS, &hooks(&[OWN_GUARD]));
    world.script(OWN_SCRIPT, &format!("#!{}\n", world.abs("code/shop/.venv/bin/python")));
    world.commit("code/shop");
    finds(&world, &["hook-program-missing"], &[]);
}

#[test]
fn a_home_is_drift_only_where_it_is_a_path_on_this_disk() {
    let world = shop(&json!({}));
    for (command, code) in [
        ("jq -r .x|grep -q '/root/'", 0),
        ("/usr/bin/egrep -q \"/root/|/etc/\"", 0),
        ("x=$(grep -c /root/ log)", 0),
        ("bash -c 'rg /root/'", 0),
        ("case $1 in /root/*) exit 2;; esac", 0),
        ("[ \"$1\" = /root/x ] && exit 2", 0),
        ("sudo /usr/bin/docker run -w /home/app lint", 0),
        ("docker-compose exec web /root/check.sh", 0),
        ("true # as in /home/ana/x", 0),
        ("/home/ana/x.sh | grep y", 1),
        ("grep -q /root/ && /home/ana/x.sh", 1),
        ("echo a >> /home/ana/log", 1),
        ("[ -x /home/ana/x.sh ] && /home/ana/x.sh", 1),
    ] {
        world.write_json(SETTINGS, &hooks(&[command]));
        assert_eq!(world.bob("lint").says("[hook-absolute-home]").code, code, "{command}");
    }
    world.write(SETTINGS, "{}");
    let server = json!({"command": "/usr/local/bin/docker", "args": ["run", "-w", "/root", "db"]});
    world.write_json("code/shop/.mcp.json", &json!({"mcpServers": {"db": server}}));
    world.bob("lint").exits(0);
}

#[test]
fn one_home_is_one_finding_with_an_annotation_for_each_command() {
    let world = shop(&hooks(&["/Users/ana/a.sh", "/Users/ana/b.sh", "/home/bo/c.sh"]));
    finds(&world, &["hook-absolute-home"; 2], &[]);
    world.bob("lint").says("2 commands spell out the home folder of ana");
    assert_eq!(world.bob("lint --format github").out.matches("::error").count(), 3);
}

#[test]
fn the_help_for_a_plugins_server_is_about_the_plugin() {
    let world =
        repository(&[(".claude-plugin/plugin.json", r#"{"name": "kit"}"#), (".gitignore", "*.sh")]);
    for (script, help) in [
        ("/Users/ana/db.sh", "start the path with ${CLAUDE_PLUGIN_ROOT}"),
        ("~/db.sh", "no shell takes part here, so start the path with ${CLAUDE_PLUGIN_ROOT}"),
        ("${CLAUDE_PLUGIN_ROOT}/db.sh", "commit it"),
    ] {
        world.write_json("repo/.mcp.json", &json!({"db": {"command": "bash", "args": [script]}}));
        assert_eq!(each(&world.bob("lint --json").exits(1).json()["findings"], "help"), [help]);
    }
}
