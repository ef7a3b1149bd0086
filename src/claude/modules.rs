//! The modules that a Python or JavaScript hook imports from beside itself.

use std::path::{Path, PathBuf};

use super::libraries::{MOST_NAMES, code_lines, python_import};
use crate::model::bytes::decode;
use crate::model::path::{folder_of, normalize_lexically};
use crate::system::files::Files;

const LONGEST_READ: usize = 256 * 1024;

/// How far after `try` its handler is looked for.
const LINES_OF_A_TRY: usize = 5;

/// What `./name` is tried with. TypeScript writes `.js` for its own files.
const JAVASCRIPT_ENDINGS: [&str; 8] =
    ["", ".js", ".ts", ".mjs", ".cjs", ".json", "/index.js", "/index.ts"];

/// One imported name.
pub struct Import {
    /// Any one of these files satisfies it. Often none is there: nothing tells `import json` from
    /// a module of one's own.
    pub candidates: Vec<PathBuf>,
    /// It opens a `try` block, and the script goes on without it.
    pub is_optional: bool,
}

#[derive(Clone, Copy)]
enum Language {
    Python,
    JavaScript,
}

impl Language {
    fn of(files: &Files, file: &Path) -> Option<Self> {
        const SIGNS: [(Language, &[&str], &[&str]); 2] = [
            (Language::Python, &["py"], &["python", "uv run"]),
            (Language::JavaScript, &["js", "mjs", "cjs", "ts"], &["node", "bun", "deno", "tsx"]),
        ];
        let found = match file.extension() {
            Some(ending) => SIGNS.iter().find(|(_, all, _)| all.iter().any(|it| ending == *it)),
            None => {
                let head = decode(&files.head(file, 128).ok()??);
                let line = head.strip_prefix("#!")?.lines().next()?;
                SIGNS.iter().find(|(.., programs)| programs.iter().any(|it| line.contains(it)))
            }
        };
        found.map(|(language, ..)| *language)
    }
}

/// Those of `script`, and of each module that it reaches.
pub fn imports(files: &Files, script: &Path) -> Vec<Import> {
    let (mut reached, mut found, mut next) = (vec![script.to_owned()], Vec::new(), 0);
    while let Some(file) = reached.get(next).filter(|_| next < MOST_NAMES) {
        let own = imports_of(files, file, folder_of(script));
        for path in own.iter().flat_map(|import| &import.candidates) {
            if !reached.contains(path) && files.presence(path).is_surely_a_file() {
                reached.push(path.clone());
            }
        }
        found.extend(own);
        next += 1;
    }
    found
}

/// The modules of `script` that exist.
pub fn loaded(files: &Files, script: &Path) -> Vec<PathBuf> {
    let paths = imports(files, script).into_iter().flat_map(|import| import.candidates);
    paths.filter(|path| files.presence(path).is_surely_a_file()).collect()
}

/// Python looks for modules in `start`, the folder of the script that was run.
fn imports_of(files: &Files, file: &Path, start: &Path) -> Vec<Import> {
    let Some(language) = Language::of(files, file) else { return Vec::new() };
    let text = decode(&files.head(file, LONGEST_READ).ok().flatten().unwrap_or_default());
    let text = with_imports_on_one_line(&text);
    let lines: Vec<_> = code_lines(&text).collect();
    let (mut found, mut is_optional) = (Vec::new(), false);
    for (at, line) in lines.iter().enumerate() {
        let names = match language {
            Language::Python => in_python(line, folder_of(file), start),
            Language::JavaScript => in_javascript(line, folder_of(file)),
        };
        let opens_try =
            line.strip_prefix("try").is_some_and(|rest| rest.starts_with([':', ' ', '{']));
        let gives_up = || {
            let mut near = lines[at..].iter().take(LINES_OF_A_TRY);
            near.any(|line| ["exit(", "raise", "throw"].iter().any(|word| line.contains(word)))
        };
        is_optional = opens_try && !gives_up() || is_optional && !names.is_empty();
        found.extend(names.into_iter().map(|candidates| Import { candidates, is_optional }));
    }
    found.truncate(MOST_NAMES);
    found
}

/// Python's `import (`, with a name on each line.
fn with_imports_on_one_line(text: &str) -> String {
    let mut parts = text.split(" import (");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let (names, rest) = part.split_once(')').unwrap_or((part, ""));
        format!("{text} import {}{rest}", names.replace('\n', " "))
    })
}

fn in_python(line: &str, own_folder: &Path, start: &Path) -> Vec<Vec<PathBuf>> {
    let (package, members) = python_import(line);
    let name = package.trim_start_matches('.');
    let folder = match package.len() - name.len() {
        0 => start,
        dots => own_folder.ancestors().nth(dots - 1).unwrap_or(own_folder),
    };
    let path = |base: &Path, name: &str| base.join(name.replace('.', "/"));
    let forms = |module: &Path| [module.with_extension("py"), module.join("__init__.py")];
    let mut found = Vec::new();
    for member in members {
        let member = forms(&path(&path(folder, name), member));
        if name.is_empty() {
            found.extend(
                (!package.is_empty())
                    .then(|| [&[folder.join("__init__.py")], &member[..]].concat()),
            );
            found.push(member.into());
            continue;
        }
        // The member may be a module of a package, which needs no `__init__.py`, or only a name in one.
        let [module, init] = forms(&path(folder, name));
        found.push([&member[..], std::slice::from_ref(&module)].concat());
        found.push([&[module, init], &member[..]].concat());
    }
    found
}

fn in_javascript(line: &str, folder: &Path) -> Vec<Vec<PathBuf>> {
    let parts: Vec<_> = line.split(['"', '\'']).collect();
    let is_import = |before: &str| {
        let before = before.trim_end_matches([' ', '(']);
        ["require", "import", "from"].iter().any(|word| before.ends_with(word))
    };
    let names = parts.windows(2).filter(|pair| is_import(pair[0]) && pair[1].starts_with('.'));
    let candidates = |name: &str| {
        let typed = name.strip_suffix(".js").map(|stem| format!("{stem}.ts"));
        let names = JAVASCRIPT_ENDINGS.iter().map(|ending| format!("{name}{ending}")).chain(typed);
        names.map(|name| normalize_lexically(&folder.join(name))).collect()
    };
    names.map(|pair| candidates(pair[1])).collect()
}
