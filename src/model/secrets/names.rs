//! Values that stand after a secret's name: `TOKEN=…`, `"apiKey": "…"`, `--password …`.

use super::looks::pieces;
use super::places::{Candidate, Place, offset, value_at};

/// The last word of a name, and what it says of the value.
#[rustfmt::skip]
const LAST_WORDS: [(Place, &[&str]); 3] = [
    (Place::Password, &["password", "storepass", "keypass", "passwd", "passphrase", "pass", "pwd", "pw", "secret"]),
    (Place::Token, &[
        "token", "apikey", "accesskey", "privatekey", "secretkey", "pat", "authorization", "bearer",
        "cookie", "credential", "credentials",
    ]),
    (Place::Key, &["key", "auth", "basic", "sig", "signature", "session", "sessionid", "sid", "salt", "dsn", "jwt"]),
];
/// These also end a word that is written as one, such as `PGPASSWORD` or `authtoken`.
const SHORTEST_ENDING: usize = 5;
/// What makes a `key` a credential, or no secret at all.
const PRIVATE_KEYS: [&str; 9] =
    ["api", "access", "private", "secret", "auth", "account", "license", "signing", "encryption"];
const OPEN_WORDS: [&str; 11] = [
    "project",
    "sort",
    "public",
    "pub",
    "publishable",
    "cache",
    "idempotency",
    "page",
    "next",
    "item",
    "site",
];
/// These can follow the word that counts: `DB_PASSWORD_PROD`.
#[rustfmt::skip]
const QUALIFIERS: [&str; 10] =
    ["prod", "production", "dev", "staging", "live", "local", "old", "new", "value", "default"];

/// A name with such an end, as `TOKEN_FILE`, says where a secret is or what it is for.
#[rustfmt::skip]
const ABOUT_SECRETS: [&str; 12] =
    ["file", "files", "path", "dir", "pattern", "name", "id", "url", "type", "address", "hash", "version"];

/// What stands between a name and its value, and whether that value has to be in quotes.
#[rustfmt::skip]
const LINKS: [(&str, bool); 11] = [
    (":-", false), (":=", false), ("=>", true), ("=", false), (":", false), (">", false),
    ("||", true), ("??", true), (",", true), ("or ", true), ("is ", false),
];
const SCHEMES: [&str; 5] = ["bearer ", "basic ", "token ", "bot ", "apikey "];

/// What `name` says of its value.
pub fn place_of(name: &str) -> Option<Place> {
    let is_among =
        |word: &str, words: &[&str]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
    let counts = |word: &&str| !is_among(word, &QUALIFIERS) && !word.starts_with(char::is_numeric);
    let (before, last) = pieces(name).filter(counts).fold(("", ""), |(_, last), word| (last, word));
    let is_last = |word: &&str| {
        let start =
            if word.len() < SHORTEST_ENDING { 0 } else { last.len().saturating_sub(word.len()) };
        last[start..].eq_ignore_ascii_case(word)
    };
    let Some(&(place, _)) = LAST_WORDS.iter().find(|(_, words)| words.iter().any(is_last)) else {
        let speaks_of_one =
            pieces(name).any(|word| is_among(word, &["password", "secret", "token"]));
        return (speaks_of_one && !is_among(last, &ABOUT_SECRETS)).then_some(Place::Key);
    };
    match place {
        Place::Key | Place::Token if is_among(before, &OPEN_WORDS) => None,
        Place::Key if is_among(before, &PRIVATE_KEYS) => Some(Place::Token),
        place => Some(place),
    }
}

/// The value of each name in `line` that speaks of a secret.
pub fn candidates(line: &str) -> impl Iterator<Item = Candidate> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let names = line.split(move |c| !is_in_name(c)).filter(|name| name.len() > 1);
    names.filter_map(|name| after(line, name, place_of(name)?))
}

/// In a list with an item on each line, the value of the flag that is all of the `previous` one.
pub fn after_flag(previous: &str, line: &str) -> Option<Candidate> {
    fn item(line: &str) -> &str {
        line.trim().trim_start_matches("- ").trim_matches(['"', '\'', ',', '\\', ' '])
    }
    let (flag, value) = (item(previous), item(line));
    let is_flag = flag.starts_with("--") && !flag.contains([' ', '=']);
    let place =
        (is_flag && !value.starts_with('-') && !value.contains(' ')).then(|| place_of(flag))??;
    let start = offset(line, value);
    Some(Candidate { range: start..start + value.len(), place })
}

fn after(line: &str, name: &str, mut place: Place) -> Option<Candidate> {
    let rest = &line[offset(line, name) + name.len()..];
    let unquoted = rest.trim_start_matches(['"', '\'', '\\', '`', '*', ']', ')']);
    let spaced = unquoted.trim_start();
    let link =
        LINKS.iter().find_map(|(link, quoted)| Some((*link, spaced.strip_prefix(link)?, *quoted)));
    let (mut value, mut needs_quotes) = match link {
        // In code, a word after ` = ` is a variable.
        Some(("=", value, _)) => (value, spaced.len() < unquoted.len() && !is_last_word(value)),
        Some(("," | "||" | "??" | "or ", ..))
            if !name.contains(['_', '-']) && place != Place::Password =>
        {
            return None;
        }
        Some((_, value, needs_quotes)) => (value, needs_quotes),
        None if spaced.len() == unquoted.len() => return None,
        None => {
            // In prose any word can follow, so only a generated one counts.
            if !name.starts_with('-') {
                place = Place::Key;
            }
            (spaced.trim_start_matches('|'), false)
        }
    };
    if matches!(link, Some(("is ", ..))) && place == Place::Token {
        place = Place::Key;
    }
    if line[..offset(line, name)].ends_with(['?', '&']) {
        place = place.max(Place::Token);
    }
    value = value.trim_start_matches("** ").trim_start();
    // `token: str = "…"`
    if let Some(default) = value.trim_start_matches(char::is_alphabetic).strip_prefix(" = ") {
        (value, needs_quotes) = (default, true);
    }
    let mut range = value_at(line, offset(line, value), needs_quotes)?;
    let has = |scheme: &&&str| {
        line.get(range.start..range.start + scheme.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(scheme))
    };
    if let Some(scheme) = SCHEMES.iter().find(has) {
        range = value_at(line, range.start + scheme.len(), false)?;
    }
    let is_next_flag = link.is_none() && line[range.start..].starts_with('-');
    let is_type = matches!(link, Some((":", ..))) && line[range.end..].trim_end() == ";";
    (!is_next_flag && !is_type).then_some(Candidate { range, place })
}

/// As in an `.ini` file: `password = Tulip4711x`.
fn is_last_word(rest: &str) -> bool {
    !rest.trim().contains([' ', '.', '(', '_', ';', ','])
}
