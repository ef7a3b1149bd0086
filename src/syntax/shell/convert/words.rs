//! Words. The grammar says where each quotation and expansion starts and ends. How it cuts up the
//! plain text between those differs from place to place, so that is read by its blanks.

use std::mem::take;
use std::ops::Range;

use tree_sitter::Node;

use super::{Converter, between, children};
use crate::syntax::shell::tree::{Word, WordPart, is_name};

/// Nodes that are not plain text.
#[rustfmt::skip]
const PIECES: [&str; 10] = [
    "string", "raw_string", "ansi_c_string", "simple_expansion", "expansion", "command_substitution",
    "process_substitution", "arithmetic_expansion", "array", "comment",
];
/// Other nodes of which a word is made.
#[rustfmt::skip]
const WORDS: [&str; 7] = [
    "word", "number", "concatenation", "brace_expression", "translated_string", "variable_name", "command_name",
];

/// How a script names its own file.
const OWN_NAMES: [&str; 3] = ["0", "BASH_SOURCE", "BASH_SOURCE[0]"];

pub(super) fn is_word(node: Node<'_>) -> bool {
    node.kind() != "comment" && (PIECES.contains(&node.kind()) || WORDS.contains(&node.kind()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Blanks end a word.
    Bare,
    /// The default of `${name:-…}`, outside quotes.
    Default,
    Quoted,
}

/// The outermost pieces at or below the `nodes` that lie in `range`, in order.
fn pieces_in<'t>(range: &Range<usize>, nodes: &[Node<'t>]) -> Vec<Node<'t>> {
    let (mut pieces, mut pending): (_, Vec<_>) =
        (Vec::new(), nodes.iter().rev().copied().collect());
    while let Some(node) = pending.pop() {
        if node.end_byte() <= range.start || node.start_byte() >= range.end {
            continue;
        }
        if PIECES.contains(&node.kind()) {
            pieces.push(node);
        } else if node.child_count() > 0 {
            pending.extend(children(node).into_iter().rev());
        }
    }
    pieces
}

fn push_char(word: &mut Word, c: char, quoted: bool) {
    match word.parts.last_mut() {
        Some(WordPart::Text { text, quoted: was_quoted }) if *was_quoted == quoted => text.push(c),
        _ => word.parts.push(WordPart::Text { text: c.into(), quoted }),
    }
}

/// `~` expands at the start of a word, and after the `=` or a `:` of an assignment.
fn expands_tilde(word: &Word) -> bool {
    match word.parts.last() {
        None => true,
        Some(WordPart::Text { text, quoted: false }) => {
            text.ends_with(['=', ':']) && word.is_assignment()
        }
        Some(_) => false,
    }
}

impl Converter<'_> {
    /// The words that the `nodes` span.
    pub(super) fn words_of(&mut self, nodes: &[Node<'_>]) -> Vec<Word> {
        let nodes: Vec<_> = nodes.iter().filter(|node| node.kind() != "comment").copied().collect();
        match nodes.first().zip(nodes.last()) {
            Some((first, last)) => self.words(first.start_byte()..last.end_byte(), &nodes),
            None => Vec::new(),
        }
    }

    /// The words in `range`, of which the `nodes` are the grammar's reading.
    pub(super) fn words(&mut self, range: Range<usize>, nodes: &[Node<'_>]) -> Vec<Word> {
        self.read(range, nodes, Place::Bare)
    }

    /// What is expanded inside `node`, without the text around it.
    pub(super) fn expansions_in(&mut self, node: Node<'_>) -> Vec<WordPart> {
        let mut word = Word::default();
        self.nested(|converter| {
            for piece in pieces_in(&node.byte_range(), &children(node)) {
                converter.add_piece(&mut word, piece, true);
            }
        });
        word.parts
            .retain(|part| matches!(part, WordPart::Variable { .. } | WordPart::Substitution(_)));
        word.parts
    }

    fn one_word(&mut self, range: Range<usize>, nodes: &[Node<'_>], place: Place) -> Word {
        self.nested(|converter| converter.read(range, nodes, place).pop().unwrap_or_default())
    }

    fn read(&mut self, range: Range<usize>, nodes: &[Node<'_>], place: Place) -> Vec<Word> {
        let text = self.text;
        // Only here do operators and line breaks stand among a command's words.
        let is_conditional = nodes.first().is_some_and(|first| first.kind() == "[[");
        let mut pieces = pieces_in(&range, nodes).into_iter().peekable();
        let (mut words, mut word, mut at) = (Vec::new(), Word::default(), range.start);
        let mut end_word = |word: &mut Word, end: usize| {
            if !word.parts.is_empty() {
                word.raw = text.get(word.start..end).unwrap_or_default().to_owned();
                words.push(take(word));
            }
        };
        while let Some(rest) = text.get(at..range.end)
            && let Some(c) = rest.chars().next()
        {
            if word.parts.is_empty() {
                word.start = at;
            }
            // The grammar sometimes counts blanks before a piece as its own.
            if !c.is_ascii_whitespace()
                && let Some(piece) = pieces.next_if(|it| it.start_byte() <= at)
            {
                self.suspect_if(
                    text.get(piece.start_byte()..at).is_none_or(|it| !it.trim().is_empty()),
                );
                self.add_piece(&mut word, piece, place == Place::Quoted);
                at = piece.end_byte().max(at);
                continue;
            }
            let next = rest[c.len_utf8()..].chars().next();
            match (c, next) {
                ('\\', Some(escaped)) => {
                    if place == Place::Quoted && !"$`\"\\\n".contains(escaped) {
                        push_char(&mut word, c, true);
                    }
                    if escaped != '\n' {
                        push_char(&mut word, escaped, true);
                    }
                    at += escaped.len_utf8();
                }
                (' ' | '\t' | '\n', _) if place == Place::Bare => {
                    self.suspect_if(
                        c == '\n' && !is_conditional && !self.is_blank(range.start..at),
                    );
                    end_word(&mut word, at);
                }
                ('~', _) if place != Place::Quoted && expands_tilde(&word) => {
                    let is_own = next.is_none_or(|next| next == '/' || next.is_ascii_whitespace());
                    word.parts.push(if is_own { WordPart::Tilde } else { WordPart::Opaque });
                }
                // An expansion that the grammar has missed.
                ('$', Some(next)) if next.is_ascii_alphanumeric() || "_{(\"".contains(next) => {
                    self.suspect_if(matches!(next, '{' | '('));
                    word.parts.push(WordPart::Opaque);
                }
                ('$', _) => push_char(&mut word, c, true),
                _ => {
                    let is_operator = place == Place::Bare && ";&|<>()".contains(c);
                    if is_operator && is_conditional {
                        self.uses_bash("[[");
                    }
                    let is_quote = c == '`' || c == '"' || c == '\'' && place != Place::Quoted;
                    self.suspect_if(is_quote || is_operator && !is_conditional);
                    push_char(&mut word, c, place == Place::Quoted);
                }
            }
            at += c.len_utf8();
        }
        end_word(&mut word, range.end);
        words
    }

    fn is_blank(&self, range: Range<usize>) -> bool {
        self.text.get(range).is_some_and(|text| text.trim_start().is_empty())
    }

    fn add_piece(&mut self, word: &mut Word, node: Node<'_>, quoted: bool) {
        let source = self.text.get(node.byte_range()).unwrap_or_default().trim_start();
        let (start, end) = (node.end_byte() - source.len(), node.end_byte());
        let inside = (start + 1).min(end)..end.saturating_sub(1).max(start + 1).min(end);
        match node.kind() {
            "comment" => {
                self.script.has_comment = true;
                self.suspect_if(!word.parts.is_empty());
            }
            "raw_string" => {
                let text = if quoted { source } else { self.text.get(inside).unwrap_or_default() };
                word.parts.push(WordPart::Text { text: text.to_owned(), quoted: true });
            }
            "string" => {
                word.parts.push(WordPart::Text { text: String::new(), quoted: true });
                let inner = self.one_word(inside, &children(node), Place::Quoted);
                word.parts.extend(inner.parts);
                word.may_assign.extend(inner.may_assign);
                word.bash_expansion = word.bash_expansion.or(inner.bash_expansion);
            }
            "simple_expansion" => word.parts.push(named(
                source.get(1..).unwrap_or_default(),
                None,
                quoted,
                start..end,
            )),
            "expansion" => self.add_expansion(word, node, start..end, quoted),
            "command_substitution" | "process_substitution" => {
                let nodes = children(node);
                let open = nodes.first().map_or("", Node::kind);
                if let Some(syntax) = ["<(", ">("].into_iter().find(|it| *it == open) {
                    self.uses_bash(syntax);
                }
                word.parts.push(WordPart::Substitution(self.body(between(
                    &nodes,
                    open,
                    &[")", "`"],
                ))));
            }
            "arithmetic_expansion" => {
                if source.contains('=') || source.contains("++") || source.contains("--") {
                    word.may_assign.extend(names_in(source));
                }
                word.parts.push(WordPart::Substitution(Vec::new()));
                word.parts.extend(self.expansions_in(node).into_iter().filter(is_substitution));
            }
            kind => {
                self.uses_bash(if kind == "array" { "=(" } else { "$'" });
                word.parts.push(WordPart::Opaque);
                word.parts.extend(self.expansions_in(node).into_iter().filter(is_substitution));
            }
        }
    }

    /// `${…}`, which stands at `span`.
    fn add_expansion(&mut self, word: &mut Word, node: Node<'_>, span: Range<usize>, quoted: bool) {
        let source = self.text.get(span.clone()).unwrap_or_default();
        let inside =
            source.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_[]".contains(c);
        let (name, operation) =
            inside.split_at(inside.find(|c| !is_in_name(c)).unwrap_or(inside.len()));
        word.bash_expansion = word.bash_expansion.or(bash_form(name, operation));
        if operation.trim_start_matches(':').starts_with('=') {
            word.may_assign.push(name.to_owned());
        }
        let default = operation.strip_prefix(":-").or(operation.strip_prefix('-'));
        match (operation, default) {
            ("", _) => word.parts.push(named(name, None, quoted, span)),
            ("%/*", _) if OWN_NAMES.contains(&name) => {
                word.parts.push(WordPart::OwnPath { is_folder: true })
            }
            (_, Some(default)) if is_name(name) || OWN_NAMES.contains(&name) => {
                let place = if quoted { Place::Quoted } else { Place::Default };
                let default = self.one_word(
                    span.end - 1 - default.len()..span.end - 1,
                    &children(node),
                    place,
                );
                word.parts.push(named(name, Some(default), quoted, span));
            }
            _ => {
                word.parts.push(WordPart::Opaque);
                word.parts.extend(self.expansions_in(node).into_iter().filter(is_substitution));
            }
        }
    }
}

fn named(name: &str, default: Option<Word>, quoted: bool, span: Range<usize>) -> WordPart {
    if OWN_NAMES.contains(&name) {
        WordPart::OwnPath { is_folder: false }
    } else if is_name(name) {
        WordPart::Variable { name: name.to_owned(), default, quoted, span }
    } else {
        WordPart::Opaque
    }
}

/// The form of `${` `name` `operation` `}`, if dash stops at it.
fn bash_form(name: &str, operation: &str) -> Option<&'static str> {
    match operation.as_bytes() {
        _ if name.contains('[') => Some("${a[0]}"),
        [b'!', _, ..] if name.is_empty() => Some("${!a}"),
        _ if name.is_empty() => None,
        [b'/', ..] => Some("${a/b/c}"),
        [b'^' | b',', ..] => Some("${a,,}"),
        [b':', b'0'..=b'9' | b' ' | b'$', ..] => Some("${a:1:2}"),
        _ => None,
    }
}

pub(super) fn names_in(arithmetic: &str) -> Vec<String> {
    let words = arithmetic.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty() && is_name(word)).map(String::from).collect()
}

fn is_substitution(part: &WordPart) -> bool {
    matches!(part, WordPart::Substitution(_))
}
