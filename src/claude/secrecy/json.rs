//! What is hidden of a JSON file, also of one that does not parse.

use super::command::ScriptFinder;
use super::values::{is_a_name, shown_value};
use crate::model::secrets::MASK;
use crate::syntax::json::{self, JsonFile, JsonType, Node};
use crate::syntax::source::{Redaction, SourceFile};

pub(super) fn in_json(text: &str, scripts: Option<&ScriptFinder>) -> Vec<Redaction> {
    let mut redactions = Vec::new();
    let fixed = without_slips(text, &mut redactions);
    // With a brace too few at the end, a value is at worst taken to lie below `env`.
    let parse = |end: &str| {
        JsonFile::parse(SourceFile::new("".as_ref(), fixed.clone() + end, None)).ok()?.ok()
    };
    match parse("").or_else(|| parse("}")) {
        Some(file) => redact(file.root(), &mut Vec::new(), scripts, &mut redactions),
        None => {
            redactions.clear();
            redact_all_but_keys(text, &mut redactions);
        }
    }
    redactions.sort_by_key(|redaction| redaction.range.start);
    redactions
}

/// `text` at the same length, without the slips that leave no doubt about what each string is: a
/// comma too many or too few at the end of a line, and a line of comment, which is masked.
fn without_slips(text: &str, redactions: &mut Vec<Redaction>) -> String {
    let (mut fixed, mut open_end) = (String::new(), None);
    for line in text.split_inclusive('\n') {
        let (start, content) = (fixed.len() + line.len() - line.trim_start().len(), line.trim());
        if content.starts_with("//") {
            redactions.push(Redaction {
                range: start..start + content.len(),
                shown: format!("// {MASK}"),
            });
            fixed += &" ".repeat(line.len());
            continue;
        }
        if let Some(newline) = open_end.filter(|_| content.starts_with(['"', '{'])) {
            fixed.replace_range(newline..=newline, ",");
        }
        fixed += line;
        if !content.is_empty() {
            open_end = (line.ends_with('\n') && !content.ends_with([',', ':', '[', '{']))
                .then(|| fixed.len() - 1);
        }
    }
    json::trailing_commas(&fixed).into_iter().for_each(|at| fixed.replace_range(at..=at, " "));
    fixed
}

pub(super) fn redact<'a>(
    node: Node<'a>,
    keys: &mut Vec<&'a str>,
    scripts: Option<&ScriptFinder>,
    redactions: &mut Vec<Redaction>,
) {
    if !is_a_name(node.key()) {
        redactions.push(Redaction { range: node.key_span().range, shown: format!("\"{MASK}\"") });
    }
    if node.is(JsonType::Text) || node.is(JsonType::Number) {
        let value = node.to_value();
        let shown = shown_value(keys, &value, scripts);
        if shown != value {
            let shown = if value.is_string() { shown.to_string() } else { MASK.to_owned() };
            redactions.push(Redaction { range: node.span().range, shown });
        }
    }
    let depth = keys.len();
    for child in node.children() {
        // The items of a list are judged by the list's key, but a command's are arguments.
        if !node.is(JsonType::List) {
            keys.push(child.key());
        } else if keys.last() == Some(&"command") {
            keys.push("args");
        }
        redact(child, keys, scripts, redactions);
        keys.truncate(depth);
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
