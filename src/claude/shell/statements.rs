//! The commands of a script file, with as much of their place in it as tokens can tell.

use std::mem::take;

use super::lexer::{self, Token};
use super::syntax::Word;

/// Reserved words that may stand before a command, and by how much each changes the nesting.
#[rustfmt::skip]
const NESTING: [(&str, isize); 15] = [
    ("if", 1), ("case", 1), ("for", 1), ("while", 1), ("until", 1), ("{", 1),
    ("fi", -1), ("esac", -1), ("done", -1), ("}", -1),
    ("then", 0), ("elif", 0), ("else", 0), ("do", 0), ("!", 0),
];

pub struct Statement {
    /// From its program on.
    pub words: Vec<Word>,
    /// The script's own shell runs it, under no condition.
    pub is_top_level: bool,
    /// It has `!` before it, or `&&` or `||` after it, so `set -e` lets it fail.
    pub is_tested: bool,
}

impl Statement {
    pub fn program(&self) -> Option<&str> {
        self.words.first()?.bare()
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.words.iter().skip(1).map(|word| word.raw.as_str())
    }
}

/// Those before the first here-document, which may be in any language.
pub fn of(script: &str) -> Vec<Statement> {
    let (mut statements, mut words) = (Vec::new(), Vec::new());
    let (mut blocks, mut parentheses) = (0_isize, 0_usize);
    let (mut before, mut has_started, mut is_target) = (";", false, false);
    let mut is_negated = false;
    for token in lexer::tokens(script).0.into_iter().chain([Token::Operator(";")]) {
        match token {
            Token::Redirection(arrows) if arrows.contains("<<") => break,
            Token::Redirection(_) => is_target = true,
            Token::Word(_) if take(&mut is_target) => {}
            Token::Word(word) if !words.is_empty() => words.push(word),
            Token::Word(word) => {
                has_started = true;
                is_negated |= word.bare() == Some("!");
                match NESTING.iter().find(|(it, _)| word.bare() == Some(it)) {
                    Some((_, change)) => blocks += change,
                    None => words.extend(word.assignment().is_none().then_some(word)),
                }
            }
            // A line may end after `&&`.
            Token::Operator(";") if !has_started && matches!(before, "&&" | "||" | "|") => {}
            Token::Operator(after) => {
                let is_alone = before == ";" && !matches!(after, "|" | "&");
                statements.extend((!words.is_empty()).then(|| Statement {
                    words: take(&mut words),
                    is_top_level: is_alone && blocks == 0 && parentheses == 0,
                    is_tested: take(&mut is_negated) || matches!(after, "&&" | "||"),
                }));
                // A pattern of `case` closes one that never opened.
                parentheses = (parentheses + usize::from(after == "("))
                    .saturating_sub(usize::from(after == ")"));
                (before, has_started) = (after, false);
            }
        }
    }
    statements
}
