//! Front matter: the model gets a description unless `bob doctor` reports the file.

use crate::assert_none;
use crate::client::with_client;
use crate::fixture::Fixture;

/// What stands before the first dashes, and the description.
const BLOCKS: [(&str, &str); 20] = [
    ("", "WORDS"),
    ("x", "WORDS"),
    ("\u{feff}", "WORDS"),
    ("", "WORDS when: asked"),
    ("", "WORDS\n  and more"),
    ("", "WORDS when: asked\n  and more"),
    ("", "WORDS\n  when: asked"),
    ("", "WORDS\n  Examples:\n  one"),
    ("", "WORDS\n  at https://a.test/"),
    ("", "\n  WORDS\n  when: asked"),
    ("", "|\n  WORDS\n  when: asked"),
    ("", ">-\n  WORDS\n  when: asked"),
    ("", "\"WORDS\n  when: asked\""),
    ("", "\"WORDS\" and more"),
    ("", "'WORDS' and more"),
    ("", "\"WORDS\" # more"),
    ("", "\"WORDS\" when: asked"),
    ("", "\"WORDS\" or \"more\""),
    ("", "'WORDS isn't more'"),
    ("", "'WORDS isn''t more'"),
];

const KINDS: [&str; 3] = ["skills/NAME/SKILL.md", "commands/NAME.md", "agents/NAME.md"];

#[test]
#[ignore = "needs Claude Code"]
fn a_description_reaches_the_model_unless_it_is_reported() {
    with_client(|client| {
        let mut differences = Vec::new();
        for kind in KINDS {
            let words = |index: usize| format!("T_{index:02}");
            let files = BLOCKS.iter().enumerate().map(|(index, (before, description))| {
                let (name, description) =
                    (format!("n{index}"), description.replace("WORDS", &words(index)));
                let text =
                    format!("{before}---\nname: {name}\ndescription: {description}\n---\nBody.\n");
                (format!(".claude/{}", kind.replace("NAME", &name)), text.into())
            });
            let files = Vec::from_iter(files);
            let world = |files: &[(String, serde_json::Value)]| {
                Fixture { files: files.iter().cloned().collect(), ..Fixture::default() }.world()
            };
            let real = client.session(&world(&files), &[]);
            for (index, block) in BLOCKS.iter().enumerate() {
                let (is_told, found) =
                    (real.told_model(&words(index)), world(&files[index..=index]).findings());
                if is_told != found.is_empty() {
                    differences.push(format!("{kind} {block:?}: told: {is_told}; bob: {found:?}"));
                }
            }
        }
        assert_none(&differences);
    });
}
