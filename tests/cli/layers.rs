//! Imports run one way, as `docs/architecture.md` says.

use std::path::Path;

/// Lowest first. A module imports only those before it.
const LAYERS: [&str; 18] = [
    "model",
    "syntax",
    "diagnostic",
    "system",
    "claude",
    "dotfiles",
    "project",
    "rules",
    "diagnose",
    "engines",
    "adapters",
    "envelope",
    "scopes",
    "change",
    "monitor",
    "render",
    "ui",
    "cli",
];

/// Modules that only these places may import.
const RESERVED: [(&str, &[&str]); 4] = [
    ("system::write", &["change/", "monitor/", "rules/examples.rs", "cli/serve.rs"]),
    ("monitor", &["monitor/", "render/events.rs", "ui/", "cli/"]),
    ("engines::chores", &["engines/chores/", "adapters/chores.rs", "cli/chores.rs"]),
    ("engines::work_items", &["engines/work_items/", "adapters/work_items.rs", "cli/check.rs"]),
];

/// Each source file, with the first two steps of every path that it takes from the crate's root.
fn imports() -> Vec<(String, String)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let path = regex_lite::Regex::new(r"crate::(?:(\w+)::)?(\{[^;]*\}|\w+)").unwrap();
    let mut imports = Vec::new();
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .flatten()
        .filter(|file| file.file_type().is_file())
    {
        let name = file.path().strip_prefix(&source).unwrap().to_str().unwrap();
        for found in path.captures_iter(&std::fs::read_to_string(file.path()).unwrap()) {
            let above =
                found.get(1).map_or(String::new(), |module| format!("{}::", module.as_str()));
            let listed = found[2].trim_matches(['{', '}']).split(',').map(str::trim);
            imports.extend(listed.map(|item| (name.to_owned(), format!("{above}{item}"))));
        }
    }
    assert!(imports.len() > 100);
    imports
}

#[test]
fn no_module_imports_one_above_it() {
    let layer = |path: &str| LAYERS.iter().position(|layer| path.starts_with(layer));
    for (file, import) in imports() {
        assert!(layer(&import) <= layer(&file), "{file} imports {import}");
    }
}

#[test]
fn leaves_and_writes_stay_where_they_belong() {
    for (file, import) in imports() {
        for (_, places) in RESERVED.iter().filter(|(module, _)| import.starts_with(module)) {
            assert!(places.iter().any(|place| file.starts_with(place)), "{file} imports {import}");
        }
    }
}

#[test]
fn no_engine_imports_another() {
    for (file, import) in imports() {
        if let Some((own, other)) =
            file.strip_prefix("engines/").zip(import.strip_prefix("engines::"))
        {
            assert!(own.starts_with(other), "{file} imports {import}");
        }
    }
}
