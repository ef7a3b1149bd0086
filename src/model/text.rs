//! Making text safe to show, and small pieces of English.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex_lite::Regex;

/// Whether `c` could move the cursor, or reorder or hide what a terminal shows.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each unprintable character spelt out, as in `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let spell = |c: char| if is_unprintable(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spell).collect()
}

/// `text` with `~` wherever a path starts with `user_home`.
pub fn with_tilde(text: &str, user_home: &Path) -> String {
    let Some(home) = user_home.to_str().filter(|home| home.len() > 1) else {
        return text.to_owned();
    };
    let continues_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let mut pieces = text.split(home);
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for after in pieces {
        // In a permission rule, `~` and the path that it stands for do not mean the same.
        let is_in_rule = shown
            .trim_end_matches('/')
            .strip_suffix('(')
            .is_some_and(|tool| tool.ends_with(char::is_alphabetic));
        let whole =
            !shown.ends_with(continues_name) && !after.starts_with(continues_name) && !is_in_rule;
        shown.extend([if whole { "~" } else { home }, after]);
    }
    shown
}

/// Compiles a pattern that is written in this program, never one from input.
pub fn pattern(literal: &'static str) -> Regex {
    Regex::new(literal).unwrap_or_else(|error| unreachable!("{literal}: {error}"))
}

/// A table of patterns and their replacements, applied in order.
pub struct Rewrites(Vec<(Regex, &'static str)>);

impl Rewrites {
    pub fn new(table: &[(&'static str, &'static str)]) -> Self {
        Self(table.iter().map(|&(from, to)| (pattern(from), to)).collect())
    }

    pub fn apply(&self, text: &str) -> String {
        self.0
            .iter()
            .fold(text.to_owned(), |text, (from, to)| from.replace_all(&text, *to).into_owned())
    }
}

/// The first `most` characters, with an ellipsis when more follow.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// The first and the last `most` characters: a program puts a failure's cause at either end.
pub fn both_ends(text: &str, most: usize) -> String {
    let cut = text.char_indices().nth_back(most).map_or(0, |(cut, _)| cut);
    shortened(&text[..cut], most) + &text[cut..]
}

/// The lines of Markdown that no code fence holds, with their numbers.
pub fn outside_code_fences(markdown: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_fenced =
        |event: &Event<'_>| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    let blocks =
        Parser::new(markdown).into_offset_iter().filter(move |(event, _)| is_fenced(event));
    let mut blocks = blocks.map(|(_, range)| range).peekable();
    let mut end = 0;
    (1..).zip(markdown.split_inclusive('\n')).filter_map(move |(number, line)| {
        end += line.len();
        while blocks.next_if(|block| block.end <= end - line.len()).is_some() {}
        let is_outside = blocks.peek().is_none_or(|block| block.start >= end);
        is_outside.then(|| (number, line.trim_end_matches(['\n', '\r'])))
    })
}

/// `1 file`, `2 files`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `30 ms`, `1.5 s`.
pub fn seconds(millis: u64) -> String {
    if millis < 1000 {
        format!("{millis} ms")
    } else {
        format!("{}.{} s", millis / 1000, millis % 1000 / 100)
    }
}

/// `812 B`, `12 KB`.
pub fn size(bytes: u64) -> String {
    if bytes < 1000 { format!("{bytes} B") } else { format!("{} KB", bytes.div_ceil(1000)) }
}

/// `a, b, c and 4 more`.
pub fn some_of<T: Display>(items: &[T]) -> String {
    first_of(items, 3)
}

/// The first `most` items, and how many more there are.
pub fn first_of<T: Display>(items: &[T], most: usize) -> String {
    let shown = joined(items.iter().take(most));
    match items.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// `a, b, c`.
pub fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The line and column, from 1, of the byte at `offset`.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_spelt_out() {
        assert_eq!(printable("a\x1b[2J\r\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\u{9b}\u{202e}é");
    }
}
