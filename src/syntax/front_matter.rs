//! Front matter, as Claude Code reads it. That is far more lenient than YAML: `description: Use
//! when: asked` and `argument-hint: [a] [b]` both load. So a block counts as lost only for the
//! faults that are known to lose it.

use super::json::JsonFile;
use super::source::SourceFile;
use std::sync::Arc;

/// Far more than anyone writes. The bound keeps a file of nothing but keys from filling the memory.
const MOST_FIELDS: usize = 10_000;

/// Why a block that was opened gives no fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Loss {
    #[strum(to_string = "a blank line comes before its front matter")]
    LateStart,
    #[strum(to_string = "text comes before its front matter, which must start on line 1")]
    TextBefore,
    #[strum(to_string = "its lines end in a carriage return alone")]
    CarriageReturns,
    #[strum(to_string = "its front matter is never closed")]
    NeverClosed,
    #[strum(to_string = "a quote in its front matter is never closed")]
    UnclosedQuote,
    #[strum(to_string = "a value in its front matter continues on an unindented line")]
    UnindentedLine,
    #[strum(
        to_string = "a value of several lines in its front matter has a colon, and no `|` before it"
    )]
    ColonInLongValue,
    #[strum(to_string = "a value in its front matter goes on after its closing quote")]
    TextAfterQuote,
}

/// One top-level key, with the text of its value and of the lines that continue it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub key: String,
    pub value: String,
    pub line: usize,
}

#[derive(Clone, Debug, Default)]
pub struct FrontMatter {
    /// What the author wrote, also where the block is lost.
    pub fields: Vec<Field>,
    /// The fault that loses the block, and its line.
    pub lost: Option<(Loss, usize)>,
}

impl FrontMatter {
    pub fn read(text: &str) -> Self {
        /// Further down, or after a code fence, dashes are part of a text about front matter.
        const MOST_LINES_BEFORE: usize = 8;
        if text.starts_with("---\r") && !text.contains('\n') {
            let fields = Self::read(&text.replace('\r', "\n")).fields;
            let fields = fields.into_iter().map(|field| Field { line: 1, ..field }).collect();
            return Self { fields, lost: Some((Loss::CarriageReturns, 1)) };
        }
        let mut lines = (1..).zip(text.lines());
        let mut start =
            lines.by_ref().take(MOST_LINES_BEFORE).take_while(|(_, line)| !line.starts_with("```"));
        // One key pressed by mistake can stand before the dashes.
        let is_slip = |number, line: &str| {
            number == 1
                && line.trim_end().chars().skip(1).eq("---".chars())
                && !line.starts_with('-')
        };
        let Some((opened_at, dashes)) =
            start.find(|(number, line)| line.trim_end() == "---" || is_slip(*number, line))
        else {
            return Self::default();
        };
        let is_late = opened_at > 1 || dashes.trim_end() != "---";
        let mut block = Self::default();
        let (mut closed, mut stray) = (false, None);
        for (number, line) in lines {
            if line.starts_with("---") {
                closed = true;
                break;
            }
            let is_full = block.fields.len() == MOST_FIELDS;
            let in_quote = block.fields.last().is_some_and(|field| quote_is_open(&field.value));
            match (key_and_value(line).filter(|_| !in_quote), block.fields.last_mut()) {
                (Some(_), _) if is_full => {}
                (Some((key, value)), _) => {
                    block.fields.push(Field { key: key.into(), value: value.into(), line: number })
                }
                (None, Some(field)) => {
                    stray = stray.or((!in_quote && !may_continue(line)).then_some(number));
                    field.value.extend(["\n", line]);
                }
                (None, None) if may_continue(line) => {}
                // Prose straight after the dashes: they are a rule, and open nothing.
                (None, None) => return Self::default(),
            }
        }
        let unclosed = block.fields.iter().find(|field| quote_is_unclosed(&field.value));
        block.lost = match unclosed {
            _ if block.fields.is_empty() => None,
            _ if is_late && text.trim_start().starts_with("---") => Some((Loss::LateStart, 1)),
            _ if is_late && closed && block.get("description").is_some() => {
                Some((Loss::TextBefore, 1))
            }
            _ if is_late => return Self::default(),
            // Claude Code also takes dashes at the end of a line as the close.
            _ if !closed && text.matches("---").nth(1).is_none() => Some((Loss::NeverClosed, 1)),
            _ if !closed => stray.map(|_| (Loss::NeverClosed, 1)).filter(|_| !ends_a_line(text)),
            Some(field) => Some((Loss::UnclosedQuote, field.line)),
            None => stray.map(|line| (Loss::UnindentedLine, line)).or_else(|| {
                block.fields.iter().find_map(|field| Some((loss_in(&field.value)?, field.line)))
            }),
        };
        block
    }

    /// The field called `key`, if it has a value.
    pub fn get(&self, key: &str) -> Option<&Field> {
        let is_empty = |field: &Field| {
            matches!(field.value.trim(), "" | "\"\"" | "''" | "|" | ">" | "|-" | ">-")
        };
        self.fields.iter().rfind(|field| field.key == key).filter(|field| !is_empty(field))
    }
}

impl Field {
    pub fn last_line(&self) -> usize {
        self.line + self.value.matches('\n').count()
    }

    /// An object with this one field, which stands in `source`. `None` where it is not valid YAML.
    pub fn as_yaml(&self, source: &Arc<SourceFile>) -> Option<JsonFile> {
        JsonFile::from_yaml(Arc::clone(source), source.lines_range(self.line, self.last_line()))
    }

    /// The value as one string, without its quotes or the mark of a folded block.
    pub fn text(&self) -> String {
        let value = self.value.trim().trim_start_matches(['|', '>']).trim_start_matches(['-', '+']);
        let value = if self.value.starts_with(['|', '>']) { value } else { self.value.trim() };
        let value = match value.starts_with(['"', '\'']) {
            true => value.trim_matches(['"', '\'']),
            false => value.split(" #").next().unwrap_or_default(),
        };
        value.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The items of a YAML list, or of a string that `separates` divides outside brackets.
    pub fn items(&self, separates: fn(char) -> bool) -> Vec<&str> {
        let value = self.value.trim();
        let value =
            value.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(value);
        let mut items = Vec::new();
        for line in value.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            let line = line.split(" #").next().unwrap_or_default();
            let mut depth = 0_usize;
            let ends_item = |c: char| {
                depth = match c {
                    '(' | '{' => depth + 1,
                    ')' | '}' => depth.saturating_sub(1),
                    _ => depth,
                };
                depth == 0 && separates(c)
            };
            let pieces = line.strip_prefix("- ").unwrap_or(line).split(ends_item);
            items.extend(pieces.map(|item| item.trim().trim_matches(['"', '\''])));
        }
        items.retain(|item| !["", ">", "|", ">-", "|-"].contains(item));
        items
    }
}

fn ends_a_line(text: &str) -> bool {
    text.lines().skip(1).any(|line| line.trim_end().ends_with("---"))
}

/// Claude Code puts a line that YAML refuses in quotes and tries again. These stay wrong.
fn loss_in(value: &str) -> Option<Loss> {
    const QUOTED_AGAIN: [char; 12] = ['{', '}', '[', ']', '*', '&', '#', '!', '|', '>', '%', '@'];
    let mut lines =
        value.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    let first = lines.next()?;
    if let Some(quote) = value.chars().next().filter(|c| ['"', '\''].contains(c)) {
        let after = after_quote(value)?.lines().next()?.trim();
        let is_saved = !first.ends_with(quote)
            && (first.contains(QUOTED_AGAIN) || first.contains('`') || first.contains(": "));
        return (!after.is_empty() && !after.starts_with('#') && !is_saved)
            .then_some(Loss::TextAfterQuote);
    }
    let has_colon = |line: &str| {
        line.split(" #").next().is_some_and(|it| it.contains(": ") || it.ends_with(':'))
    };
    let is_nested = value.starts_with(['\n', '#']) && (has_colon(first) || first.starts_with('-'));
    let is_plain = !is_nested && !first.starts_with(['|', '>', '[', '{', '"', '\'', '&', '!']);
    let mut rest = lines.peekable();
    let is_lost = is_plain && rest.peek().is_some() && (has_colon(first) || rest.any(has_colon));
    is_lost.then_some(Loss::ColonInLongValue)
}

/// Splits an unindented `key: value` line.
fn key_and_value(line: &str) -> Option<(&str, &str)> {
    if line.starts_with([' ', '\t', '#']) || line.starts_with("- ") {
        return None;
    }
    let ends_key = |(colon, _): &(usize, &str)| {
        line[colon + 1..].chars().next().is_none_or(char::is_whitespace)
    };
    let (colon, _) = line.match_indices(':').find(ends_key)?;
    Some((line[..colon].trim_end().trim_matches(['"', '\'']), line[colon + 1..].trim_start()))
}

/// Lines that YAML accepts below a key: indented, blank, a comment, a list item, a flow collection's part.
fn may_continue(line: &str) -> bool {
    line.trim().is_empty()
        || line.starts_with([' ', '\t', '#', '-', '[', ']', '{', '}'])
        || line.trim_end() == "..."
}

/// The text after the closing quote of a value that starts with one; `None` while it is open.
fn after_quote(value: &str) -> Option<&str> {
    let mut chars = value.char_indices().peekable();
    let Some((_, quote @ ('"' | '\''))) = chars.next() else { return Some("") };
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' if quote == '"' => drop(chars.next()),
            '\'' if quote == '\'' && chars.next_if(|&(_, next)| next == '\'').is_some() => {}
            _ if c == quote => return Some(&value[at + 1..]),
            _ => {}
        }
    }
    None
}

/// Whether the next line still belongs to a quoted value. A quote open for this long is a mistake,
/// and the bound keeps the reading linear.
fn quote_is_open(value: &str) -> bool {
    const LONGEST_QUOTE: usize = 16 * 1024;
    value.len() < LONGEST_QUOTE && after_quote(value).is_none()
}

/// Open to the end, or "closed" only by the opening quote of a later field.
fn quote_is_unclosed(value: &str) -> bool {
    after_quote(value).is_none_or(|rest| {
        let spans_lines = value[..value.len() - rest.len()].contains('\n');
        let trailing = rest.lines().next().unwrap_or_default().trim();
        spans_lines && !trailing.is_empty() && !trailing.starts_with('#')
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn endless_keys_load_and_are_not_all_kept() {
        let block = FrontMatter::read(&format!("---\n{}---\n", "a: b\n".repeat(2 * MOST_FIELDS)));
        assert_eq!((block.fields.len(), block.lost), (MOST_FIELDS, None));
    }

    #[test]
    fn what_claude_code_loads_is_not_lost() {
        for block in [
            "description: Use when: asked",
            "argument-hint: [a] [b]",
            "description: >\n  Folded\n  text",
            "description: \"Two\n  lines\"",
            "description: 'It''s fine'",
            "description: It's fine",
            "tools:\n- Read\n- Grep\n# comment",
            "tools: [\n  Read\n]",
        ] {
            let read =
                FrontMatter::read(&format!("---\r\nname: a\r\n{block}\n---\nBody: text\nmore\n"));
            assert_eq!((read.lost, read.fields.len()), (None, 2), "{block}");
        }
    }

    #[test]
    fn each_loss_has_its_line() {
        for (text, lost) in [
            ("\n---\nname: a\n---\n", (Loss::LateStart, 1)),
            ("<!-- a -->\n---\ndescription: a\n---\n", (Loss::TextBefore, 1)),
            ("---\rname: a\r---\r", (Loss::CarriageReturns, 1)),
            ("---\nname: a\nBody.\n", (Loss::NeverClosed, 1)),
            ("---\nname: a\ndescription: \"open\n---\n", (Loss::UnclosedQuote, 3)),
            ("---\nname: \"a\ndescription: \"b\"\n---\n", (Loss::UnclosedQuote, 2)),
            ("---\nname: a\ndescription: One\ntwo\n---\n", (Loss::UnindentedLine, 4)),
            ("---\nname: a\ndescription: \"Quoted\" and more\n---\n", (Loss::TextAfterQuote, 3)),
        ] {
            assert_eq!(FrontMatter::read(text).lost, Some(lost), "{text}");
        }
    }

    #[test]
    fn a_rule_above_prose_opens_nothing() {
        let read = FrontMatter::read("---\nJust a heading\nNote: this\n");
        assert_eq!((read.lost, read.fields.len()), (None, 0));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_line_that_is_named_exists(text in "(---|\n|\r\n|[a-c]: |[\"'\\\\#é ]|- ){0,30}") {
            let read = FrontMatter::read(&text);
            let mut named = read.fields.iter().map(|field| field.line).chain(read.lost.map(|(_, line)| line));
            prop_assert!(named.all(|line| line <= text.lines().count()));
        }
    }
}
