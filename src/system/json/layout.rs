//! Changing the white space of JSON text and nothing else, so that a document keeps its tokens.

use std::fmt::Write;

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

pub(super) fn is_deeper_than(text: &str, limit: usize) -> bool {
    let mut strings = Strings::default();
    let mut depth = 0_usize;
    text.bytes().map(char::from).filter(|&c| !strings.holds(c)).any(|c| {
        match c {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > limit
    })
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
    fn brackets_in_strings_are_not_depth() {
        assert!(!is_deeper_than(r#"[["[[\"[["]]"#, 2));
        assert!(is_deeper_than("[[[]]]", 2));
    }
}
