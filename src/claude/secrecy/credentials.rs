//! Files that hold credentials, by their text or their name.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::model::bytes::decode;
use crate::model::path::name_of;
use crate::model::secrets::{Writing, is_lone_secret, mask_tokens, secrets};
use crate::model::text::pattern;
use crate::syntax::front_matter::{Field, FrontMatter};

/// In files with these endings a password is often an example.
const PROSE: [&str; 7] = ["md", "mdx", "markdown", "rst", "html", "txt", "ipynb"];
/// Programs write these, about what really happened.
const RECORDS: [&str; 5] = ["log", "out", "err", "cookies", "npmrc"];
/// What an editor or a person puts after the name of an old copy.
const COPIES: [&str; 6] = [".bak", ".backup", ".old", ".orig", ".save", "~"];

/// The name of the file at `path`, or of the one that it is an old copy of.
fn original_name(path: &Path) -> String {
    let name = name_of(path);
    COPIES.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

pub fn writing_of(path: &Path) -> Writing {
    let name = original_name(path);
    match name.rsplit('.').find(|ending| ending.parse::<u8>().is_err()).unwrap_or_default() {
        ending if RECORDS.contains(&ending) || name.contains("cookie") && ending == "txt" => {
            Writing::Setting
        }
        ending if PROSE.contains(&ending) => Writing::Prose,
        _ => Writing::Code,
    }
}

/// Whether it is a log, an old copy or a file of credentials, none of which a set-up needs.
pub fn is_by_product(path: &Path) -> bool {
    writing_of(path) == Writing::Setting
        || original_name(path) != name_of(path)
        || is_credential_file(path)
}

/// Where the `text` of the file at `path` has secrets, in order.
fn secret_ranges(path: &Path, text: &str) -> Vec<Range<usize>> {
    let word = text.trim();
    if !word.contains(char::is_whitespace) && is_lone_secret(&name_of(path), word) {
        return vec![0..text.len(); 1];
    }
    let mut found: Vec<_> = secrets(text, writing_of(path)).map(|secret| secret.range).collect();
    // What is nested in front matter configures a hook or a server, as settings do.
    if original_name(path).ends_with(".md") {
        let mut start = 0;
        for line in text[..front_matter_length(text)].split_inclusive('\n') {
            let is_prose = line.split_whitespace().count() > 3 && !line.contains(": ");
            if line.starts_with([' ', '\t']) && !is_prose {
                let ranges = secrets(line, Writing::Setting).map(|secret| secret.range);
                found.extend(ranges.map(|range| start + range.start..start + range.end));
            }
            start += line.len();
        }
        found.sort_by_key(|range| range.start);
    }
    found
}

/// The line of the first secret that the file at `path` has in its `new` version, and not in its `old` one.
pub fn new_credential(path: &Path, old: &[u8], new: &[u8]) -> Option<usize> {
    let (old, new) = (decode(old), decode(new));
    // Compiled data is all random, so only a token with a known prefix counts.
    if new.contains('\0') {
        return (mask_tokens(&new) != new && mask_tokens(&old) == old).then_some(1);
    }
    let mut ranges = secret_ranges(path, &new).into_iter();
    let first = ranges.find(|range| !old.contains(new[range.clone()].trim()))?;
    Some(new[..first.start].matches('\n').count() + 1)
}

/// Whether a file of this name is made to hold secrets.
pub fn is_credential_file(path: &Path) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(\.env([._-].+)?|\.?cookies?([._-]?jar)?(\.(txt|json|sqlite))?|\.(envrc|netrc|pypirc|pgpass|git-credentials)|id_(rsa|dsa|ecdsa|ed25519)|\.?(credentials?|secrets?|token|auth)(\.(json|ya?ml|toml|txt))?|.*\.(env|pem|key|p12|pfx))$",
        )
    });
    let name = original_name(path);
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
