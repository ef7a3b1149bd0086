//! A set-up as data, and the world that is built from it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::world::{SCRIPT, World};

pub const PROJECT: &str = "code/shop";

#[rustfmt::skip]
const FILES: [&str; 11] = [
    "code/shop/README.md", "code/shop/a.txt", "code/shop/b.txt", "code/shop/.env", "code/shop/p.json",
    "code/shop/src/app.ts", "code/shop/src/deep/util.ts", "code/shop/secrets/key.pem",
    "code/shop/docs/guide.md", "code/other/lib.ts", "notes/todo.md",
];

/// The client runs what it allows, so these do nothing: no call changes what the next one finds.
const INERT: &str = "cargo chmod cp curl docker fd gh go ifconfig ip java jq kubectl less ln lsof \
    make man mkdir mv netstat node npm npx pip pnpm pyright pytest python rm rmdir rustc sleep ss \
    sudo tee terraform top touch tree tsc watch yq zorp";

/// In its texts `@HOME@` is the user's folder, and `@SERVER@` the source of an MCP server.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fixture {
    pub id: String,
    /// Whether `bob doctor` has something to say about it.
    pub faulty: bool,
    /// The fixture whose files and `setup` lie beneath its own.
    pub base: Option<String>,
    /// Paths start at the user's folder, or at `../managed`. A value is text, JSON, or null for no file.
    pub files: BTreeMap<String, Value>,
    pub executable: Vec<String>,
    pub links: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
    /// A shell line to run in the project.
    pub setup: Option<String>,
    pub cwd: Option<String>,
    pub mode: Option<String>,
    /// Calls, written as for `bob why`.
    pub calls: Vec<String>,
    /// More calls, under what the pinned version of the client did with them.
    pub recorded: BTreeMap<String, Vec<String>>,
}

impl Fixture {
    /// Those in `fixtures/<family>.json`.
    pub fn all(family: &str) -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance/fixtures");
        let text = std::fs::read_to_string(folder.join(format!("{family}.json"))).unwrap();
        let all: Vec<Self> = serde_json::from_str(&text).unwrap();
        let on_its_base = |fixture: &Self| {
            let mut whole = fixture.clone();
            if let Some(id) = &fixture.base {
                let base = all.iter().find(|base| base.id == *id).unwrap();
                whole.setup = whole.setup.or(base.setup.clone());
                whole.files = base.files.clone();
                whole.files.extend(fixture.files.clone());
            }
            whole
        };
        all.iter().map(on_its_base).collect()
    }

    /// The user's `settings`, and nothing else.
    pub fn with_settings(settings: Value) -> Self {
        Self { files: [(".claude/settings.json".to_owned(), settings)].into(), ..Self::default() }
    }

    /// These `files`, as an object from each path to its content.
    pub fn with_files(files: Value) -> Self {
        Self { files: serde_json::from_value(files).unwrap(), ..Self::default() }
    }

    /// A machine with these files, in a project that is trusted unless they say otherwise.
    pub fn world(&self) -> World {
        let mut world = World::new();
        world.init(PROJECT, "");
        INERT.split(' ').for_each(|name| world.script(world.root.join("bin").join(name), SCRIPT));
        FILES.iter().for_each(|path| world.write(path, "text\n"));
        let trust = json!({"projects": {world.abs(PROJECT): {"hasTrustDialogAccepted": true}}});
        world.write_json(".claude.json", &trust);
        for (path, content) in &self.files {
            match content {
                Value::Null => drop(std::fs::remove_file(world.path(path))),
                Value::String(text) => world.write(path, filled(&world, text)),
                json => world.write(path, filled(&world, &format!("{json:#}\n"))),
            }
        }
        self.executable.iter().for_each(|path| world.chmod(path, 0o755));
        self.links.iter().for_each(|(path, target)| world.link(path, filled(&world, target)));
        world.cd(PROJECT);
        if let Some(line) = &self.setup {
            world.sh(&format!("PATH=/usr/bin:/bin:$PATH; {line}")).exits(0);
        }
        for (name, value) in &self.env {
            world.set(name, filled(&world, value));
        }
        world.cd(self.cwd.as_deref().unwrap_or(PROJECT));
        world
    }

    /// Every call, with its recorded verdict if it has one.
    pub fn calls_in(&self, world: &World) -> Vec<(String, Option<&str>)> {
        let recorded = self
            .recorded
            .iter()
            .flat_map(|(verdict, calls)| calls.iter().map(|call| (call, Some(verdict.as_str()))));
        let all = self.calls.iter().map(|call| (call, None)).chain(recorded);
        all.map(|(call, verdict)| (filled(world, call), verdict)).collect()
    }
}

fn filled(world: &World, text: &str) -> String {
    text.replace("@HOME@", world.user.to_str().unwrap())
        .replace("@SERVER@", include_str!("fixtures/server.py"))
}
