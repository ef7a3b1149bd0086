//! What the plugin and the runner line promise, seen from the client's side.

use serde_json::json;

use crate::client::{Conversation, with_client};
use crate::fixture::Fixture;
use crate::world::World;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

#[test]
#[ignore = "needs Claude Code"]
fn the_plugin_is_valid_and_tells_the_model_of_a_dropped_settings_file() {
    with_client(|client| {
        let settings = json!({"permissions": {"defaultMode": "bypassPermissions"}});
        let world = Fixture::with_settings(settings).world();
        for folder in ["", "/.claude-plugin/bob"] {
            client
                .run(&world, &format!("plugin validate --strict '{REPOSITORY}{folder}'"))
                .exits(0);
        }
        client.run(&world, &format!("plugin marketplace add '{REPOSITORY}'")).exits(0);
        client.run(&world, "plugin install bob@bob-status").exits(0);
        let is_told_after_writing = |name: &str, content: &str| {
            let input = json!({"file_path": world.cwd.join(name), "content": content});
            let calls = vec![("Write".to_owned(), input)];
            let real = client
                .converse(&world, &Conversation { calls, ..Conversation::of(&world, &[""; 0]) });
            assert_eq!(real.verdict(0), "allow");
            real.told_model("[settings-invalid]")
        };
        assert!(!is_told_after_writing(".claude/settings.local.json", "{}"));
        assert!(is_told_after_writing(".claude/settings.json", "{\"model\": \"opus\",}"));
    });
}

#[test]
#[ignore = "needs Claude Code"]
fn a_client_that_is_signed_out_is_shown_so() {
    with_client(|client| {
        let world = World::new();
        client.put_on_path(&world);
        world.bob("status --live").exits(0).says("signed out");
    });
}
