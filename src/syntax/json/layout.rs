//! Changing the white space of JSON text and nothing else, so that a document keeps its tokens.

use std::fmt::Write;

use crate::model::file_error::Problem;
use crate::model::text::is_unprintable;

/// Follows JSON text one character at a time, to tell strings from structure.
#[derive(Default)]
struct Strings {
    inside: bool,
    escaped: bool,
}

impl Strings {
    /// Whether `c`, the next character, belongs to a string (its quotes included).
    fn holds(&mut self, c: char) -> bool {
        let was_inside = self.inside;
        match c {
            _ if self.escaped => self.escaped = false,
            '\\' if self.inside => self.escaped = true,
            '"' => self.inside = !self.inside,
            _ => {}
        }
        was_inside || self.inside
    }
}

/// The first limit that `text` goes beyond, found before any of it is held in memory.
pub(super) fn excess(text: &str, most_levels: usize, most_values: usize) -> Option<Problem> {
    let mut strings = Strings::default();
    let (mut depth, mut values) = (0_usize, 0);
    text.bytes().map(char::from).filter(|&c| !strings.holds(c)).find_map(|c| {
        match c {
            '[' | '{' => (depth, values) = (depth + 1, values + 1),
            ']' | '}' => depth = depth.saturating_sub(1),
            ',' => values += 1,
            _ => return None,
        }
        (depth > most_levels)
            .then_some(Problem::TooDeep)
            .or((values > most_values).then_some(Problem::TooManyValues))
    })
}

/// The first character that JavaScript refuses and `jsonc-parser` lets pass, and why.
pub(super) fn stray_character(text: &str) -> Option<(usize, &'static str)> {
    let mut strings = Strings::default();
    text.char_indices().find_map(|(at, c)| match (strings.holds(c), c) {
        (true, '\n' | '\r') => Some((at, "a string is not closed on its line")),
        (true, ..' ') => Some((at, "a string holds a tab or control character; escape it")),
        (false, ' ' | '\t' | '\n' | '\r') | (true, _) => None,
        (false, '“' | '”' | '‘' | '’') => {
            Some((at, "curly quotes; JSON needs straight ones"))
        }
        (false, _) if c.is_whitespace() || c == '\u{feff}' => {
            Some((at, "an invisible character, such as a non-breaking space"))
        }
        (false, _) => None,
    })
}

/// The offset of each comma that follows the last value of a list or an object.
pub fn trailing_commas(text: &str) -> Vec<usize> {
    let mut strings = Strings::default();
    let is_last = |at: usize| text[at + 1..].trim_start().starts_with([']', '}']);
    text.char_indices()
        .filter(|&(at, c)| !strings.holds(c) && c == ',' && is_last(at))
        .map(|(at, _)| at)
        .collect()
}

/// `text` without the white space between its tokens.
pub fn on_one_line(text: &str) -> String {
    let mut strings = Strings::default();
    let mut line = text.to_owned();
    line.retain(|c| strings.holds(c) || !c.is_ascii_whitespace());
    line
}

/// `text` for a terminal: two spaces a level, and nothing unprintable left unescaped.
pub fn indented(text: &str) -> String {
    let compact = on_one_line(text);
    let mut out = String::new();
    let mut strings = Strings::default();
    let mut depth = 0_usize;
    let new_line = |out: &mut String, depth: usize| out.extend(["\n", &"  ".repeat(depth)]);
    let mut chars = compact.chars().peekable();
    while let Some(c) = chars.next() {
        match (strings.holds(c), c) {
            (true, c) if is_unprintable(c) => drop(write!(out, "\\u{:04x}", u32::from(c))),
            (false, '[' | '{') => {
                out.push(c);
                if let Some(close) = chars.next_if(|next| matches!(next, ']' | '}')) {
                    out.push(close);
                } else {
                    depth += 1;
                    new_line(&mut out, depth);
                }
            }
            (false, ']' | '}') => {
                depth = depth.saturating_sub(1);
                new_line(&mut out, depth);
                out.push(c);
            }
            (false, ',') => {
                out.push(c);
                new_line(&mut out, depth);
            }
            (false, ':') => out.push_str(": "),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text = || "[ -~\n\u{e9}]{0,8}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i64>().prop_map(Value::from),
            text().prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 32, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_white_space_changes(value in values()) {
            let (compact, pretty) = (value.to_string(), format!("{value:#}"));
            prop_assert_eq!(on_one_line(&pretty), compact.as_str());
            prop_assert_eq!(indented(&compact), pretty);
        }
    }

    #[test]
    fn numbers_and_repeated_keys_keep_their_spelling() {
        assert_eq!(on_one_line("{ \"a\": 1.10,\r\n \"a\": 1e3 }"), r#"{"a":1.10,"a":1e3}"#);
    }

    #[test]
    fn what_stands_in_strings_counts_towards_no_limit() {
        assert_eq!(excess(r#"[["[[\"[[,,"]]"#, 2, 2), None);
        assert_eq!(excess("[[[]]]", 2, 9), Some(Problem::TooDeep));
        assert_eq!(excess("[1, 2, 3]", 2, 2), Some(Problem::TooManyValues));
    }
}
