//! Fixes paste in every common shell.

use crate::world::{SCRIPT, World, hooks, installed};

#[test]
#[ignore = "needs zsh and fish"]
fn each_kind_of_fix_pastes_in_bash_zsh_and_fish() {
    for shell in ["bash", "zsh", "fish"] {
        let mut world = World::new();
        world.source("");
        world.set("EDITOR", "my-editor --wait");
        world.program("my-editor", "sed -i.old s/absent-program/true/ \"$3\"; rm \"$3.old\"");
        world.write("it's a (test)/*.sh", SCRIPT);
        world.write_json(
            "setup/settings.json",
            &hooks(&["absent-program", "~/\"it's a (test)/*.sh\""]),
        );
        world.script("setup/scripts/deploy.sh", SCRIPT);
        world.commit("setup");
        world.git("", "clone -q setup upstream");
        world.commit("upstream");
        world.sh("cd setup && git remote add origin ../upstream && git fetch -q && git branch -qu origin/main").exits(0);
        world.link(".claude/skills/old", "/no/such/skill");
        for _ in 0..12 {
            let screen = world.bob("status");
            if screen.code != 0 {
                let line = screen.last_line().trim_start_matches("next: ");
                world.run(world.command(installed(shell)).args(["-c", line]));
            }
        }
        assert_eq!(world.bob("status").last_line(), "next: nothing — all green", "{shell}");
    }
}
