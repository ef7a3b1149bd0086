//! Files that hold credentials, by their text or their name.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::model::path::name_of;
use crate::model::secrets::{Writing, credentials};
use crate::model::text::pattern;
use crate::syntax::front_matter::{Field, FrontMatter};

/// In files with these endings a password is seldom an example.
#[rustfmt::skip]
const CODE: [&str; 16] = [
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "ps1", "json", "yaml", "yml", "toml", "ini",
];

/// The credentials in the `text` of the file at `path`.
pub fn credentials_in(path: &Path, text: &str) -> BTreeSet<String> {
    let is_markdown = path.extension().is_some_and(|ending| ending == "md");
    let head = &text[..if is_markdown { front_matter_length(text) } else { 0 }];
    // What is nested in front matter configures a hook or a server, as settings do.
    let is_nested = |line: &&str| line.starts_with([' ', '\t']);
    let is_one_word = |(_, value): &(&str, &str)| !value.trim().contains(' ');
    let pairs = head.lines().filter(is_nested).filter_map(|line| line.split_once(": "));
    let nested: String =
        pairs.filter(is_one_word).map(|(key, value)| format!("{key}={}\n", value.trim())).collect();
    let is_code = path.extension().is_some_and(|ending| CODE.iter().any(|it| ending == *it))
        || text.starts_with("#!");
    let writing = if is_code { Writing::Code } else { Writing::Prose };
    let found = [credentials(text, writing), credentials(&nested, Writing::Setting)];
    found.into_iter().flatten().map(str::to_owned).collect()
}

/// Whether a file of this name is made to hold secrets.
pub fn is_credential_file(path: &Path) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(\.env([._-].+)?|cookies?\.(txt|json)|\.(envrc|netrc|npmrc|pypirc|pgpass|git-credentials)|id_(rsa|dsa|ecdsa|ed25519)|\.?(credentials?|secrets?|tokens?|auth)(\.(json|ya?ml|toml|txt))?|.*\.(env|pem|key|p12|pfx))$",
        )
    });
    let name = name_of(path);
    let is_example = name
        .rsplit(['.', '-', '_'])
        .next()
        .is_some_and(|end| ["example", "sample", "template", "dist"].contains(&end));
    !is_example && NAMES.is_match(&name)
}

pub(super) fn front_matter_length(text: &str) -> usize {
    let lines = FrontMatter::read(text).fields.last().map_or(0, Field::last_line);
    text.split_inclusive('\n').take(lines).map(str::len).sum()
}
