//! What of Claude Code's files may be shown. A string is hidden unless its key is known to hold no
//! secret, so that a misspelt `env` gives nothing away either.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use super::facts::HELPERS;
use super::facts::keys::{self, Shape};
use crate::model::path::name_of;
use crate::model::secrets::{MASK, Writing, credentials, mask_command, mask_secrets, mask_url};
use crate::model::text::decode;
use crate::model::text::pattern;
use crate::syntax::front_matter::{Field, FrontMatter};
use crate::syntax::json::{self, JsonFile, JsonType, Node};
use crate::syntax::source::{Redaction, SourceFile};

/// Nothing below these is shown but the names of keys.
pub const HIDDEN_BELOW: [&str; 4] = ["env", "headers", "args", "pluginConfigs"];

/// Rules, matchers and names, wherever they stand.
#[rustfmt::skip]
const PLAIN: [&str; 26] = [
    "allow", "ask", "deny", "disallowedTools", "allowedTools", "matcher", "if", "type", "event",
    "shell", "onFailure", "advisorModel", "fallbackModel", "minimumVersion", "timeZone", "defaultMode", "model", "outputStyle", "agent",
    "language", "theme", "name", "agents", "skills", "commands", "enabledMcpjsonServers",
];

/// The keys of front matter whose values are shown.
#[rustfmt::skip]
const PLAIN_IN_MARKDOWN: [&str; 11] = [
    "description", "tools", "allowed-tools", "allowed_tools", "permissionMode", "paths", "globs",
    "disable-model-invocation", "disable_model_invocation", "user-invocable", "user_invocable",
];

pub fn hides_all_below(key: &str) -> bool {
    HIDDEN_BELOW.iter().any(|hidden| hidden.eq_ignore_ascii_case(key))
}

/// How the string at `key` may be shown.
pub fn shown(key: &str, text: &str) -> String {
    let shape = keys::demands(key).map(|(shape, _)| shape);
    // Text where a number or a switch belongs could be anything.
    let is_a_value =
        matches!(text, "true" | "false") || text.len() < 10 && text.parse::<f64>().is_ok();
    let is_scalar = match shape {
        Some(Shape::Boolean | Shape::Number | Shape::Whole | Shape::Positive) => is_a_value,
        Some(Shape::OneOf(_)) => true,
        _ => is_a_value && matches!(key, "timeout" | "async"),
    };
    match key {
        _ if text.is_empty() => String::new(),
        "command" | "statusLine" => mask_command(text),
        _ if key.ends_with("Helper") || HELPERS.iter().any(|(helper, _)| *helper == key) => {
            mask_command(text)
        }
        _ if key == "url" || key.ends_with("Url") || key == "$schema" => mask_url(text),
        _ if PLAIN.contains(&key) || is_scalar => mask_secrets(text),
        _ => MASK.to_owned(),
    }
}

/// Long names of settings and variables look like tokens, but have no mixed-in digits or no small letters.
pub fn is_a_name(key: &str) -> bool {
    let is_wordy = key.chars().all(|c| c.is_ascii_alphabetic())
        || key.contains('_') && !key.contains(char::is_lowercase);
    is_wordy || mask_secrets(key) == key
}

pub fn in_json(text: &str) -> Vec<Redaction> {
    // A trailing comma leaves no doubt about what each string is.
    let mut fixed = text.to_owned();
    json::trailing_commas(text).into_iter().for_each(|at| fixed.replace_range(at..=at, " "));
    let source = SourceFile::new("".as_ref(), fixed, None);
    let mut redactions = Vec::new();
    match JsonFile::parse(source) {
        Ok(Ok(file)) => redact(file.root(), "", false, &mut redactions),
        _ => redact_all_but_keys(text, &mut redactions),
    }
    redactions
}

fn redact(node: Node<'_>, key: &str, is_hidden: bool, redactions: &mut Vec<Redaction>) {
    let mut hide = |range, shown| redactions.push(Redaction { range, shown });
    if !is_a_name(node.key()) {
        hide(node.key_span().range, format!("\"{MASK}\""));
    }
    let is_hidden = is_hidden || hides_all_below(key);
    match node.as_str() {
        Some(_) if is_hidden => hide(node.span().range, format!("\"{MASK}\"")),
        Some(text) => {
            let shown = shown(key, text);
            if shown != text {
                hide(node.span().range, serde_json::Value::from(shown).to_string());
            }
        }
        None if is_hidden && node.is(JsonType::Number) => hide(node.span().range, MASK.to_owned()),
        None => {
            for child in node.children() {
                // The items of a list are judged by the list's key, but a command's are arguments.
                let is_item = node.is(JsonType::List);
                let key = if is_item { key } else { child.key() };
                redact(child, key, is_hidden || is_item && key == "command", redactions);
            }
        }
    }
}

/// In a broken file nothing says what a string is. One lost quote even turns strings inside out.
fn redact_all_but_keys(text: &str, redactions: &mut Vec<Redaction>) {
    let is_syntax = |c: char| c.is_whitespace() || "{}[],:".contains(c);
    let mut at = 0;
    while let Some(start) = text[at..].find(|c| !is_syntax(c)).map(|skipped| at + skipped) {
        let rest = &text[start..];
        let line_end = || rest.find('\n').unwrap_or(rest.len());
        let (length, shown) = match rest.strip_prefix('"').and_then(string_length) {
            Some(length) => {
                let (name, after) = (&rest[1..length], rest[length + 1..].trim_start());
                let is_name = name.chars().all(|c| c.is_alphanumeric() || "_-$@.".contains(c));
                let is_key = is_name && after.starts_with(':') && is_a_name(name);
                (length + 1, if is_key { format!("\"{name}\"") } else { format!("\"{MASK}\"") })
            }
            None if rest.starts_with("//") => (line_end(), format!("// {MASK}")),
            None => match ["true", "false", "null"].into_iter().find(|word| rest.starts_with(word))
            {
                Some(word) => (word.len(), word.to_owned()),
                None if rest.starts_with(|c: char| c.is_ascii_digit()) => {
                    (rest.find(is_syntax).unwrap_or(rest.len()), MASK.to_owned())
                }
                None => (line_end(), MASK.to_owned()),
            },
        };
        at = start + length;
        redactions.push(Redaction { range: start..at, shown });
    }
}

/// The length of a string's content and closing quote, if it closes on its line.
fn string_length(rest: &str) -> Option<usize> {
    let mut is_escaped = false;
    for (at, c) in rest.char_indices().take_while(|(_, c)| *c != '\n') {
        if c == '"' && !is_escaped {
            return Some(at + 1);
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    None
}

/// For a file with prose: only token-shaped text is masked.
pub fn in_prose(text: &str) -> Vec<Redaction> {
    by_line(text, mask_secrets)
}

/// For front matter, where hooks and servers can have arguments and variables.
pub fn in_front_matter(text: &str) -> Vec<Redaction> {
    let mut top_key = String::new();
    by_line(text, |line| {
        let is_top = !line.starts_with([' ', '\t', '-']);
        let (key, value) = line.split_once(": ").unwrap_or((line.trim_end_matches(':'), ""));
        if is_top {
            key.clone_into(&mut top_key);
        }
        let name = key.trim_start_matches([' ', '\t', '-']);
        let is_name = name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        match value.trim().trim_matches(['"', '\'']) {
            _ if PLAIN_IN_MARKDOWN.contains(&top_key.as_str()) || top_key == "skills" => {
                mask_secrets(line)
            }
            "" if name.is_empty() || is_name && line.ends_with(':') => line.to_owned(),
            value if is_name && !value.is_empty() => format!("{key}: {}", shown(name, value)),
            _ => format!("{}{MASK}", &key[..key.len() - name.len()]),
        }
    })
}

fn front_matter_length(text: &str) -> usize {
    let lines = FrontMatter::read(text).fields.last().map_or(0, Field::last_line);
    text.split_inclusive('\n').take(lines).map(str::len).sum()
}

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
    let is_shell = path.extension().is_some_and(|ending| ending == "sh")
        || text.lines().next().is_some_and(|line| line.starts_with("#!") && line.ends_with("sh"));
    let writing = if is_shell { Writing::Code } else { Writing::Prose };
    let found = [credentials(text, writing), credentials(&nested, Writing::Setting)];
    found.into_iter().flatten().map(str::to_owned).collect()
}

/// For a whole Markdown file.
fn in_markdown(text: &str) -> Vec<Redaction> {
    let head = front_matter_length(text);
    let shifted = |Redaction { range, shown }| Redaction {
        range: range.start + head..range.end + head,
        shown,
    };
    in_front_matter(&text[..head])
        .into_iter()
        .chain(in_prose(&text[head..]).into_iter().map(shifted))
        .collect()
}

/// The text of the file at `path`, of whatever kind, ready to be quoted.
pub fn quotable(path: &Path, bytes: &[u8]) -> Arc<SourceFile> {
    let redactor = match path.extension().and_then(OsStr::to_str) {
        _ if is_credential_file(path) => None,
        Some("json" | "jsonc") => Some(in_json as fn(&str) -> _),
        Some("md") => Some(in_markdown as _),
        _ => Some(in_prose as _),
    };
    SourceFile::new(path, decode(bytes), redactor)
}

/// Whether a file of this name is made to hold secrets.
pub fn is_credential_file(path: &Path) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(\.env(\..+)?|\.(envrc|netrc|npmrc|pypirc|pgpass|git-credentials)|id_(rsa|dsa|ecdsa|ed25519)|\.?(credentials?|secrets?|tokens?|auth)(\.(json|ya?ml|toml|txt))?|.*\.(env|pem|key|p12|pfx))$",
        )
    });
    let name = name_of(path);
    let is_example =
        [".example", ".sample", ".template", ".dist"].iter().any(|end| name.ends_with(end));
    !is_example && NAMES.is_match(&name)
}

fn by_line(text: &str, mut show: impl FnMut(&str) -> String) -> Vec<Redaction> {
    let mut start = 0;
    let redact = |whole: &str| {
        let line = whole.trim_end();
        let range: Range<usize> = start..start + line.len();
        start += whole.len();
        let shown = show(line);
        // What stays the same at the start is left alone, so that a span in it keeps its place.
        let same = line.chars().zip(shown.chars()).take_while(|(a, b)| a == b);
        let same: usize = same.map(|(c, _)| c.len_utf8()).sum();
        let same = line[..same].rfind(' ').map_or(0, |space| space + 1);
        (shown != line).then(|| Redaction {
            range: range.start + same..range.end,
            shown: shown[same..].to_owned(),
        })
    };
    text.split_inclusive('\n').filter_map(redact).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    type Redactor = fn(&str) -> Vec<Redaction>;

    fn as_shown(text: &str, redactor: Redactor) -> String {
        let file = SourceFile::new("f".as_ref(), text.to_owned(), Some(redactor));
        let line = |number| file.line_span(number).excerpt().unwrap();
        let lines = (1..=text.lines().count()).map(line);
        lines.map(|line| line.before + &line.marked + &line.after + "\n").collect()
    }

    const SETTINGS: &str = r#"{"env": {"model": "s3cret"}, "Env2": {"A": "s3cret"},
        "statusLine": {"command": "~/l.sh s3cret"}, "apiKeyHelper": "K=s3cret get",
        "a": {"url": "https://me:s3cret@x.test/s3cret", "args": ["s3cret"], "command": ["a", "s3cret"]},
        "permissions": {"deny": ["Bash(rm *)"]}}"#;

    #[test]
    fn json_keeps_its_keys_rules_and_programs() {
        let shown = as_shown(SETTINGS, in_json);
        assert!(!shown.contains("s3cret"), "{shown}");
        assert!(
            ["Bash(rm *)", "~/l.sh ***", "https://x.test/***"]
                .iter()
                .all(|kept| shown.contains(kept))
        );
    }

    #[test]
    fn a_trailing_comma_hides_no_more() {
        let shown = as_shown(r#"{"model": "opus", "env": {"A": "s3cret",},}"#, in_json);
        assert_eq!(shown, "{\"model\": \"opus\", \"env\": {\"A\": \"***\",},}\n");
    }

    #[test]
    fn front_matter_keeps_no_argument() {
        let text = "---\ntools: Read\nhooks:\n  - command: a.sh s3cret\n    args:\n      - s3cret\n    env:\n      K: s3cret\n    x: |\n      s3cret\n";
        let shown = as_shown(text, in_front_matter);
        assert!(!shown.contains("s3cret") && shown.contains("command: a.sh ***"), "{shown}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_lost_character_gives_no_secret_away(at in 0..SETTINGS.len()) {
            let mut text = SETTINGS.to_owned();
            let syntax = text[at..].find(['"', '{', '}', '[', ']', ',']).unwrap();
            text.remove(at + syntax);
            let shown = as_shown(&text, in_json);
            prop_assert!(!shown.contains("s3cret"), "{shown}");
        }
    }
}
