//! The files that a script loads, as far as it spells their names out.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::model::text::pattern;

pub const MOST_NAMES: usize = 256;

/// How a script names a file, and the endings with which that name is tried.
const REFERENCES: [(&str, &[&str]); 4] = [
    (r"([\w.~/*-]+\.(?:sh|bash|zsh|py|[cm]?[jt]s|rb|pl))\b", &[""]),
    (r#"(?:^|[\s;&|])(?:source|\.)\s[^;&|>]*?([\w.~/*-]+)["']?(?:\s*(?:$|[;&|])|\s+\d?>)"#, &[""]),
    (
        r#"(?:require\(|import\(|from |import )["'](\.[\w./-]+)["']"#,
        &[".js", ".ts", ".mjs", ".cjs", "/index.js", "/index.ts"],
    ),
    (r#"require_relative[ (]["']([\w./-]+)["']"#, &[".rb"]),
];

pub fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    /// A longer line is a bundle's, which loads nothing of the user's.
    const LONGEST_LINE: usize = 500;
    text.lines().map(str::trim).filter(|line| {
        line.len() <= LONGEST_LINE && !line.starts_with('#') && !line.starts_with("//")
    })
}

/// The names of the files that `text` may load, each once.
pub fn references(text: &str) -> Vec<String> {
    static SHAPES: LazyLock<[Regex; 4]> = LazyLock::new(|| REFERENCES.map(|(it, _)| pattern(it)));
    let mut names = Vec::new();
    for line in code_lines(text) {
        for (shape, (_, endings)) in SHAPES.iter().zip(REFERENCES) {
            for found in shape.captures_iter(line) {
                names.extend(endings.iter().map(|ending| format!("{}{ending}", &found[1])));
            }
        }
        names.extend(python_modules(line));
    }
    // A bare `*.py` is a pattern for the files that a hook is about.
    let mut seen = HashSet::new();
    names.retain(|name| !name.starts_with('*') && seen.insert(name.clone()));
    names.truncate(MOST_NAMES);
    names
}

/// In `from a import b`, `b` may be a module too.
fn python_modules(line: &str) -> Vec<String> {
    let (package, members) = python_import(line);
    let modules = members.map(|member| format!("{package}.{member}")).chain([package.to_owned()]);
    let paths = modules.map(|module| module.trim_matches('.').replace('.', "/"));
    let paths = paths.filter(|path| !path.is_empty());
    paths.flat_map(|path| [format!("./{path}.py"), format!("./{path}/__init__.py")]).collect()
}

/// What stands after `from`, if anything, and the names after `import`.
pub(super) fn python_import(line: &str) -> (&str, impl Iterator<Item = &str>) {
    let (package, listed) = match line.strip_prefix("from ") {
        Some(rest) => rest.split_once(" import ").unwrap_or_default(),
        None => ("", line.strip_prefix("import ").unwrap_or_default()),
    };
    (package, listed.split(',').filter_map(|member| member.split_whitespace().next()))
}
