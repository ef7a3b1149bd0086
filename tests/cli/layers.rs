//! Imports run one way, as `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex_lite::Regex;

/// Lowest first. A module imports only those before it.
#[rustfmt::skip]
const LAYERS: [&str; 18] = [
    "model", "syntax", "diagnostic", "system", "claude", "dotfiles", "project", "rules", "diagnose",
    "engines", "adapters", "envelope", "scopes", "change", "monitor", "render", "ui", "cli",
];

/// Modules that only these may import.
const RESERVED: [(&str, &[&str]); 5] = [
    ("system::write", &["system", "change", "monitor", "cli::serve"]),
    ("monitor", &["monitor", "render::events", "ui", "cli"]),
    ("engines::chores", &["engines::chores", "adapters::chores", "adapters::table", "cli::chores"]),
    (
        "engines::work_items",
        &["engines::work_items", "adapters::work_items", "adapters::table", "cli::check"],
    ),
    ("tree_sitter", &["syntax::shell"]),
];

/// A rule is a function of what was loaded, and its words are masked by their type.
const NOT_FOR_RULES: [&str; 6] =
    ["system", "model::secrets", "git2", "rustix", "std::fs", "std::process"];

/// The text of each module, by its path from the crate's root.
fn modules() -> BTreeMap<String, String> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&source).into_iter().flatten();
    let module = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(&source).unwrap().to_str()?.strip_suffix(".rs")?;
        let text = std::fs::read_to_string(file.path()).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next()?.to_owned();
        Some((name.trim_end_matches("/mod").replace('/', "::"), code))
    };
    let is_test = |name: &str| name.ends_with("::tests") || name.starts_with("examples");
    files.filter_map(module).filter(|(name, _)| !is_test(name)).collect()
}

fn is_in(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// Every path that `pattern` finds in a module, from the crate's root and with its braces spelt out.
fn paths_in(module: &str, text: &str, pattern: &Regex) -> Vec<String> {
    let mut paths = Vec::new();
    for found in pattern.captures_iter(text) {
        let mut steps: Vec<_> = module.split("::").collect();
        for (at, step) in found[1].split("::").enumerate() {
            match step {
                "super" => drop(steps.pop()),
                "self" | "" => {}
                "crate" => steps.clear(),
                _ if at == 0 => steps = vec![step],
                _ => steps.push(step),
            }
        }
        let items = found[2].trim_matches(['{', '}']).split(',');
        let items = items.filter_map(|item| item.split_whitespace().next());
        paths.extend(items.map(|item| [&steps[..], &[item]].concat().join("::")));
    }
    paths
}

/// Each module with each path that it names. One that is only passed on leads to its definition.
fn imports() -> Vec<(String, String)> {
    const PATH: &str =
        r"\b((?:crate|super|self|std|git2|rustix|tree_sitter)::(?:\w+::)*)(\{[^;]*?\}|\w+)";
    let (used, exported) =
        (Regex::new(PATH).unwrap(), Regex::new(&format!(r"pub\S* use {PATH}")).unwrap());
    let modules = modules();
    let mut origins = BTreeMap::new();
    for (module, text) in &modules {
        for origin in paths_in(module, text, &exported) {
            origins.insert(format!("{module}::{}", origin.rsplit("::").next().unwrap()), origin);
        }
    }
    let mut imports = Vec::new();
    for (module, text) in &modules {
        for mut path in paths_in(module, text, &used) {
            // An adapter is the way into its engine.
            while let Some(origin) = origins.get(&path).filter(|origin| {
                **origin != path && is_in(origin, "engines") == is_in(&path, "engines")
            }) {
                path.clone_from(origin);
            }
            imports.push((module.clone(), path));
        }
    }
    assert!(imports.len() > 1000);
    imports
}

#[test]
fn no_module_imports_one_above_it() {
    let layer = |path: &str| LAYERS.iter().position(|layer| is_in(path, layer));
    for (module, import) in imports().iter().filter(|(module, _)| module != "lib") {
        assert!(layer(import) <= layer(module), "{module} imports {import}");
    }
}

#[test]
fn leaves_and_writes_stay_where_they_belong() {
    for (module, import) in imports() {
        for (_, places) in RESERVED.iter().filter(|(reserved, _)| is_in(&import, reserved)) {
            assert!(places.iter().any(|place| is_in(&module, place)), "{module} imports {import}");
        }
    }
}

#[test]
fn no_engine_imports_another() {
    let engine = |path: &str| Some(path.strip_prefix("engines::")?.split("::").next()?.to_owned());
    for (module, import) in imports() {
        if let Some((own, other)) = engine(&module).zip(engine(&import)) {
            assert_eq!(own, other, "{module} imports {import}");
        }
    }
}

#[test]
fn rules_read_no_file_start_no_program_and_mask_nothing() {
    for (module, import) in imports().iter().filter(|(module, _)| is_in(module, "rules")) {
        assert!(!NOT_FOR_RULES.iter().any(|it| is_in(import, it)), "{module} imports {import}");
    }
    // These would reach the disk with no import.
    let way_out = Regex::new(r"context\(\)|\.context\b").unwrap();
    for (module, text) in modules().iter().filter(|(module, _)| is_in(module, "rules")) {
        assert_eq!(way_out.find(text).map(|it| it.as_str()), None, "{module}");
    }
}

/// A folder's `mod.rs` and the files in that folder are one module, and may use each other.
#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = modules();
    let mut edges = BTreeSet::new();
    for (module, import) in imports() {
        let file = modules.keys().filter(|it| is_in(&import, it)).max_by_key(|it| it.len());
        let file = file.filter(|file| !is_in(file, &module) && !is_in(&module, file));
        edges.extend(file.map(|file| (module, file.clone())));
    }
    // What is left when no edge starts or ends outside the others is made of circles.
    loop {
        let (from, to): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(module, import)| to.contains(module) && from.contains(import));
        if edges.len() == before {
            break;
        }
    }
    assert!(edges.is_empty(), "{edges:#?}");
}
