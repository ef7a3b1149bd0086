//! The places in a line where a secret can stand.

use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

use super::looks::{SHORTEST_RANDOM, pieces};
use crate::model::text::pattern;

/// What its surroundings say of a value, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// In the path of an ordinary URL, where ids of documents stand too.
    UrlPath,
    /// A word with nothing before it that says what it is.
    Bare,
    /// The value of a variable with any other name, such as `TODOIST`.
    Variable,
    /// After a name such as `key`, which harmless things have too.
    Key,
    /// After a name such as `token`, or in the URL of a webhook.
    Token,
    /// After a name such as `password`, or where a program takes one.
    Password,
    /// It starts as some service's tokens do.
    Prefixed,
}

pub struct Candidate {
    pub range: Range<usize>,
    pub place: Place,
}

/// Where programs and formats take a password. A pattern ends where the value starts, or has it as
/// its group. Compiling one takes longer than a whole check, so that waits until its sign is seen.
#[rustfmt::skip]
const SLOTS: [(&str, Place, &str); 18] = [
    ("@", Place::Password, r#"://[^/\s:"']*:([^/\s"']+)@"#),
    ("@", Place::Key, r#"://([^/\s:"']+)(?::[^/\s]*)?@"#),
    ("sudo", Place::Password, r#"\b(?:echo|printf)\s+(?:-n\s+|\S*%s\S*\s+)?\\?["']?([^|]+?)\\?["']?\s*\|\s*sudo\s(?:[^|;&]*?\s)?-\w*S"#),
    ("sudo", Place::Password, r"\bsudo\s+-\w*S\b[^|;&]*<<<\s*"),
    ("-stdin", Place::Password, r#"\b(?:echo|printf)\s+\\?["']?([^|\s]+?)\\?["']?\s*\|[^|;&]*--password-stdin"#),
    ("curl", Place::Password, r#"\bcurl\b.*?\s(?:-u|--user)[ =]?\\?["']?[^\s:]*:"#),
    ("sql", Place::Password, r"\b(?:mysql\w*\s(?:[^|;&]*?\s)?-p|sqlcmd\s(?:[^|;&]*?\s)?-P\s*|sqlplus\s+\w+/)"),
    ("mariadb", Place::Password, r"\bmariadb[\w-]*\s(?:[^|;&]*?\s)?-p"),
    ("mongo", Place::Password, r"\bmongo\w*\s(?:[^|;&]*?\s)?-p\s+"),
    ("sshpass", Place::Password, r"\bsshpass\s+-p\s*"),
    ("redis-cli", Place::Password, r"\bredis-cli\s(?:[^|;&]*?\s)?-a\s+"),
    ("ldap", Place::Password, r"\bldap\w+\s(?:[^|;&]*?\s)?-w\s+"),
    ("login", Place::Password, r"\b(?:docker|podman|az|oc|helm registry) login\s(?:[^|;&]*?\s)?-p\s+"),
    ("smbclient", Place::Password, r"\bsmbclient\s.*?-U\s*\S+?%"),
    ("login(", Place::Password, r#"login\([^,()]+,\s*["']([^"']+)["']"#),
    ("default", Place::Token, r#"(?:token|key|secret|password)["'].*\bdefault\s*[=:]\s*["']([^"']+)["']"#),
    ("machine", Place::Password, r"\bmachine\s.*\spassword\s+"),
    ("ookie:", Place::Token, r"[Cc]ookie:\s*(?:[\w.-]+=[^;]{0,15};\s*)*[\w.-]+="),
];

#[rustfmt::skip]
const PREFIXES: [&str; 36] = [
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-", "sk_live_", "rk_live_",
    "whsec_", "xoxb-", "xoxp-", "xoxa-", "xapp-", "tskey-", "AKIA", "ASIA", "AIza", "GOCSPX-", "ya29.", "hf_",
    "npm_", "pypi-", "dckr_pat_", "shpat_", "lin_api_", "sbp_", "ntn_", "gsk_", "tvly-", "pplx-",
    "dop_v1_", "SG.", "hvs.", "AGE-SECRET-KEY-",
];
/// A URL with one of these is itself the right to post or to read.
#[rustfmt::skip]
const WEBHOOK_SIGNS: [&str; 15] = [
    "hook", "/bot", "/ping", "-ping.", "ntfy", "notify", "/push", "trigger", "heartbeat", "api.day.app", "mcp.",
    "/mcp/", "alchemy.com", "infura.io", "quiknode",
];
/// On a line with one of these, a word with no secret's name before it is data.
#[rustfmt::skip]
const DATA_SIGNS: [&str; 14] = [
    "sha1", "sha2", "sha3", "sha5", "md5", "checksum", "digest", "hash", "integrity", "commit", "base64,",
    "ssh-rsa", "ssh-ed25519", "fingerprint",
];
/// A longer word is encoded data.
pub const LONGEST_BARE: usize = 200;
/// A shorter one is too often a name.
const SHORTEST_BARE: usize = 20;

pub fn slots(line: &str) -> Vec<Candidate> {
    static COMPILED: [OnceLock<Regex>; SLOTS.len()] = [const { OnceLock::new() }; SLOTS.len()];
    let mut found = Vec::new();
    for (&(sign, place, text), compiled) in SLOTS.iter().zip(&COMPILED) {
        if !line.contains(sign) || sign == "@" && !line.contains("://") {
            continue;
        }
        for groups in compiled.get_or_init(|| pattern(text)).captures_iter(line) {
            let following = || value_at(line, groups.get(0)?.end(), false);
            let range = groups.get(1).map(|value| value.range()).or_else(following);
            found.extend(range.map(|range| Candidate { range, place }));
        }
    }
    found
}

/// The value that starts at `start`, without its quotes.
pub fn value_at(line: &str, start: usize, needs_quotes: bool) -> Option<Range<usize>> {
    // As Python's `b'…'`.
    let is_marked = ["b'", "b\"", "r'", "r\""].iter().any(|mark| line[start..].starts_with(mark));
    let start = start + usize::from(is_marked);
    let rest = &line[start..];
    let quote =
        ["\"\"\"", "'''", "\"", "'", "`", "\\\""].into_iter().find(|quote| rest.starts_with(quote));
    if let Some(quote) = quote {
        let inner = start + quote.len();
        return Some(inner..inner + line[inner..].find(quote)?);
    }
    let end = rest.find(|c: char| c.is_whitespace() || "\"'`;,()<>\\|".contains(c));
    let (mut word, after) = rest.split_at(end.unwrap_or(rest.len()));
    // In a URL's query, `&` starts the next value.
    if let Some((own, next)) = word.split_once('&')
        && (next.contains('=') || next.starts_with('&'))
    {
        word = own;
    }
    let is_call = after.starts_with('(');
    let word = word.trim_end_matches(":*");
    let word = if word.contains(['{', '[']) { word } else { word.trim_end_matches(['}', ']']) };
    let word = if word.ends_with("..") { word } else { word.trim_end_matches('.') };
    (!needs_quotes && !is_call && !word.is_empty()).then(|| start..start + word.len())
}

/// The long words of `line`, with their offsets.
fn long_words<'a>(line: &'a str, signs: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let words = line.split(move |c: char| !c.is_ascii_alphanumeric() && !signs.contains(c));
    words.filter(|word| word.len() >= SHORTEST_RANDOM).map(move |word| (offset(line, word), word))
}

/// Tokens that are known by how they start, also inside a path.
pub fn prefixed(line: &str) -> impl Iterator<Item = Candidate> {
    long_words(line, "_-.").filter_map(|(start, word)| {
        let is_jwt = word.starts_with("eyJ") && word.matches('.').count() >= 2;
        let prefix = PREFIXES.iter().find(|prefix| word.starts_with(**prefix));
        let has_dots = is_jwt || prefix?.ends_with('.') || word.contains("...");
        let length = if has_dots { word.len() } else { word.find('.').unwrap_or(word.len()) };
        Some(Candidate { range: start..start + length, place: Place::Prefixed })
    })
}

/// Long words, and the long parts of URLs.
pub fn unnamed(line: &str) -> Vec<Candidate> {
    let mut found = Vec::new();
    let is_data = std::cell::LazyCell::new(|| has_any(line, &DATA_SIGNS));
    for (start, word) in long_words(line, "_-./+=:?&%@#~") {
        if let Some((_, address)) = word.split_once("://") {
            let path = address.find('/').map_or(word.len(), |at| word.len() - address.len() + at);
            let is_webhook = has_any(word, &WEBHOOK_SIGNS) && !address.contains("github");
            let place = if is_webhook { Place::Token } else { Place::UrlPath };
            for (at, part) in long_words(&word[path..], "_-") {
                let start = start + path + at;
                found.push(Candidate { range: start..start + part.len(), place });
            }
        } else if word.len() <= LONGEST_BARE && !*is_data {
            for (at, part) in long_words(word, "_-./+") {
                let before = &line[..start + at];
                if part.len() >= SHORTEST_BARE
                    && !part.starts_with('/')
                    && !part.contains('.')
                    && !is_named_as_open(before)
                {
                    let (start, length) = (start + at, part.len());
                    let place =
                        if ends_in_a_variable(before) { Place::Variable } else { Place::Bare };
                    found.push(Candidate { range: start..start + length, place });
                }
            }
        }
    }
    found
}

/// Words such as `Tulip47!`, which nothing but a password looks like.
pub fn marked_words(line: &str) -> impl Iterator<Item = Candidate> {
    const MARKS: [char; 3] = ['!', '%', '^'];
    let is_marked = |word: &&str| {
        word.contains(MARKS)
            && word.starts_with(char::is_alphabetic)
            && word.contains(char::is_numeric)
            && word.chars().all(|c| c.is_alphanumeric() || MARKS.contains(&c))
    };
    line.split([' ', '"', '\'', '(', ')']).filter(is_marked).map(|word| {
        let start = offset(line, word);
        Candidate { range: start..start + word.len(), place: Place::Key }
    })
}

/// Whether `before` ends in a name such as `--session-id`.
fn is_named_as_open(before: &str) -> bool {
    const NAMES: [&str; 15] = [
        "publicKey",
        "h1",
        "subscription",
        "name",
        "pubkey",
        "id",
        "ids",
        "uuid",
        "sha",
        "rev",
        "ref",
        "resume",
        "version",
        "address",
        "etag",
    ];
    let mut words = before.rsplit(|c: char| !c.is_ascii_alphanumeric());
    let word = words.find(|word| !word.is_empty()).unwrap_or_default();
    let mut names = pieces(word).last().into_iter().chain([word]);
    before.trim_end_matches(|c: char| !c.is_alphanumeric()).ends_with("public_key")
        || names.any(|name| NAMES.iter().any(|open| open.eq_ignore_ascii_case(name)))
}

fn ends_in_a_variable(before: &str) -> bool {
    let name = before.trim_end_matches([' ', '"', '\'']).strip_suffix(['=', ':']);
    name.is_some_and(|name| name.trim_end_matches('"').ends_with(char::is_uppercase))
}

fn has_any(text: &str, signs: &[&str]) -> bool {
    let lower = text.to_ascii_lowercase();
    signs.iter().any(|sign| lower.contains(sign))
}

/// Where `part`, a slice of `line`, starts in it.
pub fn offset(line: &str, part: &str) -> usize {
    part.as_ptr().addr() - line.as_ptr().addr()
}
