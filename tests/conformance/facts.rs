//! Names and behaviour that `bob` takes as given.

use serde_json::json;

use crate::client::with_client;
use crate::fixture::Fixture;
use crate::transcript::{items, text};
use crate::world::ids;

#[test]
#[ignore = "needs Claude Code"]
fn bob_knows_the_tools_styles_agents_and_skills_that_the_client_brings() {
    with_client(|client| {
        let world = Fixture::default().world();
        eprintln!("{}", client.run(&world, "--version").exits(0).out.trim());
        let real = client.session(&world, &[]);
        let listed = |key: &str| items(&real.init()[key]).map(text).collect::<Vec<_>>();
        let assert_quiet = || assert_eq!(world.bob("doctor --json").json()["findings"], json!([]));

        let (tools, skills) = (listed("tools").join(", "), listed("skills").join(", "));
        let agent =
            format!("---\nname: all\ndescription: All.\ntools: {tools}\nskills: {skills}\n---\n");
        world.write(".claude/agents/all.md", agent);
        let styles = real.answer("initialize")["available_output_styles"].as_array().unwrap();
        let styles = styles.iter().map(|style| json!({"outputStyle": style}));
        for settings in styles.chain(listed("agents").iter().map(|agent| json!({"agent": agent}))) {
            world.write_json(".claude/settings.json", &settings);
            assert_quiet();
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_style_with_a_name_is_found_only_by_it() {
    with_client(|client| {
        for (name, is_found) in [("Terse", true), ("short", false)] {
            let world = Fixture::with_settings(json!({"outputStyle": name})).world();
            world.write(".claude/output-styles/short.md", "---\nname: Terse\n---\nSay little.\n");
            let report = world.bob("doctor --project --json").json();
            assert_eq!(ids(&report, "drift").is_empty(), is_found, "{report}");
            assert_eq!(client.session(&world, &[]).told_model("Say little."), is_found);
        }
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_rule_among_an_agents_tools_neither_limits_nor_allows() {
    with_client(|client| {
        let settings = json!({"agent": "scout", "permissions": {"allow": ["Bash(make)"]}});
        let world = Fixture::with_settings(settings).world();
        let agent = "---\nname: scout\ndescription: Looks.\ntools: Bash(git *)\n---\nLook.\n";
        world.write(".claude/agents/scout.md", agent);
        world.bob("doctor").says("limits nothing");
        let real = client.session(&world, &["Bash(make)", "Bash(git push)", "Read(a.txt)"]);
        assert_eq!([0, 1, 2].map(|call| real.verdict(call)), ["allow", "ask", "deny"]);
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_tilde_in_the_config_folder_is_not_expanded() {
    with_client(|client| {
        let mut world = Fixture::default().world();
        world.write_json("elsewhere/settings.json", &json!({"language": "Basque"}));
        world.set("CLAUDE_CONFIG_DIR", "~/elsewhere");
        world.bob("doctor").says("does not expand");
        assert_eq!(client.session(&world, &[]).answer("get_settings")["sources"], json!([]));
    });
}
