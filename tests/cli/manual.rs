//! The README and the pages under `docs/`.

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::generated::{assert_current, in_repository};
use crate::world::World;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([in_repository("README.md")]).collect()
}

/// The anchors that GitHub gives to the headings of `page`.
fn anchors(page: &Path) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_leads_somewhere() {
    let mut followed = 0;
    for page in pages() {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if dest_url.contains("://") {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = target.exists()
                && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
            assert!(is_there, "{}: {dest_url}", page.display());
            followed += 1;
        }
    }
    assert!(followed > 0);
}

/// A `console` block of a page.
struct Example {
    /// The word after `console`. Without one, the example goes on where the one before it ended.
    scene: Option<String>,
    /// Where the block's text is in the page.
    place: Range<usize>,
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    for (event, block) in Parser::new(page).into_offset_iter() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        let Some(scene) = info.strip_prefix("console").map(str::trim) else { continue };
        let start = block.start + page[block.clone()].find('\n').unwrap() + 1;
        let scene = (!scene.is_empty()).then(|| scene.to_owned());
        examples.push(Example { scene, place: start..block.end - "```".len() });
    }
    examples
}

/// Sets up the scene of the first example, types the commands of them all, and returns each as it is now.
fn replay(page: &str, examples: &[Example]) -> Vec<String> {
    const END_OF_EXAMPLE: &str = "\u{1e}";
    let scene = examples[0].scene.as_ref().expect("a page's first example names its scene");
    let mut world = World::new();
    world.set("SCENES", in_repository("tests/manual"));
    let mut script = format!(
        "set -e\n{{ . \"$SCENES/common.sh\"; . \"$SCENES/{scene}.sh\"; }} >&2\nset +e\nexec 2>&1\n"
    );
    for example in examples {
        for command in page[example.place.clone()].lines().filter_map(|it| it.strip_prefix("$ ")) {
            // The exit code is kept for an `echo $?`.
            let typed = shlex::try_quote(command).unwrap();
            writeln!(script, "code=$?; printf '$ %s\\n' {typed}; (exit $code)\n{command}").unwrap();
        }
        writeln!(script, "printf '{END_OF_EXAMPLE}'").unwrap();
    }
    let run = world.run(world.command("bash").args(["-c", &script])).exits(0);
    let screen = run.out.replace(world.user.to_str().unwrap(), "/home/you");
    screen.split_terminator(END_OF_EXAMPLE).map(String::from).collect()
}

#[test]
fn every_console_example_shows_what_bob_prints() {
    let mut replayed = 0;
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let (mut current, mut copied) = (String::new(), 0);
        for session in examples(&page).chunk_by(|_, next| next.scene.is_none()) {
            let screens = replay(&page, session);
            assert_eq!(screens.len(), session.len(), "{}", path.display());
            for (example, screen) in session.iter().zip(screens) {
                current += &page[copied..example.place.start];
                current += &screen;
                copied = example.place.end;
                replayed += 1;
            }
        }
        assert_current(path.to_str().unwrap(), &(current + &page[copied..]));
    }
    assert!(replayed > 0);
}
