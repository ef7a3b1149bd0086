//! Strings in which Claude Code, and no shell, replaces variables.

use crate::syntax::shell::{Word, WordPart};

/// A piece of a string in which Claude Code, and no shell, replaces variables.
#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `${name}` or `${name:-default}`.
    Variable {
        name: &'a str,
        default: Option<&'a str>,
    },
}

pub fn pieces(mut template: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, (inside, after))) =
        template.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        pieces.extend([Piece::Text(before), Piece::Variable { name, default }]);
        template = after;
    }
    pieces.push(Piece::Text(template));
    pieces
}

/// Each `$NAME` or `${NAME}` in capitals, and whether it has braces. A short run of capitals is
/// passed over, since it may be part of a secret.
pub fn variables_in(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.split('$').skip(1).filter_map(|rest| {
        let inside = rest.strip_prefix('{');
        let start = inside.unwrap_or(rest);
        let is_in_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
        let (name, after) = start.split_at(start.find(|c| !is_in_name(c)).unwrap_or(start.len()));
        let ends = if inside.is_some() {
            after.starts_with('}')
        } else {
            after.is_empty() || after.starts_with([' ', '/', ':'])
        };
        (ends && name.len() > 2 && !name.starts_with(|c: char| c.is_ascii_digit()))
            .then_some((name, inside.is_some()))
    })
}

/// A word in which Claude Code replaces any `${NAME}`.
pub(super) fn with_variables(text: &str) -> Word {
    word_of(text, placeholder)
}

/// `variable` is given the name and the default of each one.
pub(super) fn word_of(text: &str, variable: impl Fn(&str, Option<&str>) -> WordPart) -> Word {
    let part = |piece| match piece {
        Piece::Text(text) => literal(text),
        Piece::Variable { name, default } => variable(name, default),
    };
    Word::of(pieces(text).into_iter().map(part).collect())
}

pub(super) fn literal(text: &str) -> WordPart {
    WordPart::Text { text: text.to_owned(), quoted: true }
}

pub(super) fn placeholder(name: &str, default: Option<&str>) -> WordPart {
    let default = default.map(|text| Word::of(vec![literal(text)]));
    WordPart::Variable { name: name.to_owned(), default, quoted: true, span: 0..0 }
}
