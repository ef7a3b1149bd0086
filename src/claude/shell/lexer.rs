//! Splits a command into simple commands and words, by a POSIX shell's quoting rules. It stops at
//! the first construct that needs more, such as `case`, a function or a here-document.

use std::mem::take;

use super::syntax::{
    Compound, Join, Redirect, Script, SimpleCommand, Word, WordPart, is_name, is_name_char,
};

/// What a reserved word does at the start of a command.
#[derive(Clone, Copy)]
enum Keyword {
    Opens(Compound),
    Continues,
    Closes,
    Unsupported,
}

const KEYWORDS: [(Keyword, &[&str]); 6] = [
    (Keyword::Opens(Compound::If), &["if"]),
    (Keyword::Opens(Compound::Loop), &["for", "while", "until"]),
    (Keyword::Opens(Compound::Braces), &["{"]),
    (Keyword::Continues, &["then", "elif", "else", "do"]),
    (Keyword::Closes, &["fi", "done", "}"]),
    (Keyword::Unsupported, &["case", "esac", "in", "!", "[[", "function"]),
];

/// How deep `${a:-${b:-…}}` is followed.
const DEEPEST_DEFAULT: usize = 8;

pub fn split(command: &str) -> Script {
    let mut lexer = Lexer {
        rest: command,
        plain: !command.contains('\0'),
        open: Vec::new(),
        script: Script::default(),
    };
    let whole = lexer.commands().is_some() && lexer.open.is_empty();
    Script { whole, surely_valid: whole && lexer.plain, ..lexer.script }
}

/// A piece of a command, whatever the grammar makes of it.
pub enum Token {
    Word(Word),
    /// A line break is `;`.
    Operator(&'static str),
    /// Such as `2>`. The next word is its target.
    Redirection(String),
}

/// The tokens of any command, and the text inside its substitutions. Unlike `split`, this goes on
/// after what it cannot read.
pub fn tokens(command: &str) -> (Vec<Token>, Vec<String>) {
    const OPERATORS: [&str; 8] = ["&&", "||", "&", "|", ";", "\n", "(", ")"];
    let mut lexer =
        Lexer { rest: command, plain: true, open: Vec::new(), script: Script::default() };
    let mut tokens = Vec::new();
    loop {
        lexer.skip_blanks();
        let rest = lexer.rest;
        let after_descriptor = rest.strip_prefix(|c: char| c.is_ascii_digit() || c == '&');
        let arrows = after_descriptor.unwrap_or(rest);
        if rest.is_empty() {
            return (tokens, lexer.script.substitutions);
        } else if rest.starts_with('#') {
            while lexer.next_if(|c| c != '\n').is_some() {}
        } else if arrows.starts_with(['<', '>']) {
            lexer.rest = arrows.trim_start_matches(['<', '>', '&']);
            tokens.push(Token::Redirection(rest[..rest.len() - lexer.rest.len()].to_owned()));
        } else if let Some(operator) = OPERATORS.into_iter().find(|it| rest.starts_with(it)) {
            lexer.rest = &rest[operator.len()..];
            tokens.push(Token::Operator(if operator == "\n" { ";" } else { operator }));
        } else {
            tokens.extend(lexer.word().map(Token::Word));
        }
    }
}

/// Each method returns `None` where it cannot go on.
struct Lexer<'a> {
    rest: &'a str,
    plain: bool,
    open: Vec<Compound>,
    script: Script,
}

impl Lexer<'_> {
    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next_if(&mut self, wanted: impl FnOnce(char) -> bool) -> Option<char> {
        let c = self.peek().filter(|&c| wanted(c))?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn next(&mut self) -> Option<char> {
        self.next_if(|_| true)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.next_if(|c| c == wanted).is_some()
    }

    fn skip_blanks(&mut self) {
        while let Some(rest) =
            [" ", "\t", "\\\n"].iter().find_map(|blank| self.rest.strip_prefix(blank))
        {
            self.rest = rest;
        }
    }

    fn commands(&mut self) -> Option<()> {
        let (mut words, mut redirects) = (Vec::new(), Vec::new());
        // A compound command that has just closed takes redirections and a join, like a simple one.
        let (mut started, mut closed) = (false, None);
        loop {
            self.skip_blanks();
            let next = self.peek();
            match next {
                Some('#') => {
                    self.script.has_comment = true;
                    while self.next_if(|c| c != '\n').is_some() {}
                }
                Some('\n') if !started => drop(self.next()),
                None if !started => {
                    let is_finished = |last: &SimpleCommand| {
                        matches!(last.join, Join::Sequence | Join::Background)
                    };
                    return self.script.commands.last().is_none_or(is_finished).then_some(());
                }
                None | Some('\n' | ';' | '&' | '|' | ')') if started => {
                    let join = if next == Some(')') { Join::Sequence } else { self.join() };
                    let within = closed.take().or(self.open.last().copied());
                    let (words, redirects) = (take(&mut words), take(&mut redirects));
                    self.script.commands.push(SimpleCommand { words, redirects, join, within });
                    started = false;
                }
                Some('(') if !started => {
                    self.next();
                    self.open.push(Compound::Subshell);
                    self.plain = false;
                }
                Some(')') => {
                    self.next();
                    (started, closed) = (true, Some(self.open.pop()?));
                }
                None | Some(';' | '&' | '|' | '(') => return None,
                Some('<' | '>') => {
                    redirects.extend(self.redirection()?);
                    started = true;
                }
                Some(_) => {
                    let word = self.word()?;
                    let keyword = KEYWORDS
                        .iter()
                        .find(|(_, names)| word.bare().is_some_and(|word| names.contains(&word)));
                    let keyword = keyword.filter(|_| words.is_empty()).map(|(keyword, _)| *keyword);
                    self.plain &= keyword.is_none();
                    match keyword {
                        Some(Keyword::Opens(compound)) => self.open_compound(compound, &word)?,
                        Some(Keyword::Continues) if !self.open.is_empty() => {}
                        Some(Keyword::Closes) => (started, closed) = (true, Some(self.open.pop()?)),
                        Some(Keyword::Unsupported | Keyword::Continues) => return None,
                        None if word.bare().is_some_and(is_descriptor)
                            && self.rest.starts_with(['<', '>']) => {}
                        None => {
                            words.push(word);
                            started = true;
                        }
                    }
                }
            }
        }
    }

    fn open_compound(&mut self, compound: Compound, keyword: &Word) -> Option<()> {
        self.open.push(compound);
        // The head of a `for` loop is no command.
        while keyword.raw == "for" && !self.eat(';') && !self.eat('\n') {
            self.skip_blanks();
            self.word().filter(|word| !word.raw.is_empty())?;
            self.skip_blanks();
        }
        Some(())
    }

    fn join(&mut self) -> Join {
        match self.next() {
            Some('&') if self.eat('&') => Join::And,
            Some('&') => Join::Background,
            Some('|') if self.eat('|') => Join::Or,
            Some('|') => Join::Pipe,
            _ => Join::Sequence,
        }
    }

    /// The inner `None` is for one that names no file, such as `2>&1`.
    fn redirection(&mut self) -> Option<Option<Redirect>> {
        let reads = self.next() == Some('<');
        if reads && self.eat('<') {
            return None;
        }
        let duplicates = self.eat('&');
        let _appends_or_forces = !duplicates && (self.eat('>') || !reads && self.eat('|'));
        self.skip_blanks();
        let file = self.word().filter(|file| !file.parts.is_empty())?;
        let is_odd = |text: &str| text.starts_with('#') || is_descriptor(text) && !duplicates;
        self.plain &= !duplicates || file.bare().is_some_and(is_descriptor);
        self.plain &= !matches!(file.parts.first(), Some(WordPart::Text { text, quoted: false }) if is_odd(text));
        let names_file =
            !duplicates || file.bare().is_none_or(|text| !is_descriptor(text) && text != "-");
        Some(names_file.then_some(Redirect { writes: !reads, file }))
    }

    fn word(&mut self) -> Option<Word> {
        let start = self.rest;
        let word = self.parts(|c| " \t\n;&|<>()".contains(c), false, 0)?;
        Some(Word { raw: start[..start.len() - self.rest.len()].to_owned(), ..word })
    }

    /// Reads up to, but not including, an unquoted character that `ends`.
    fn parts(&mut self, ends: fn(char) -> bool, quoted: bool, depth: usize) -> Option<Word> {
        let mut word = Word::default();
        while let Some(c) = self.next_if(|c| !ends(c)) {
            match c {
                '\\' => match self.next()? {
                    '\n' => {}
                    kept if quoted && !"$`\"\\".contains(kept) => {
                        ['\\', kept].into_iter().for_each(|c| word.push(c, true))
                    }
                    escaped => word.push(escaped, true),
                },
                '\'' if !quoted => {
                    word.parts.push(WordPart::Text { text: self.until('\'')?, quoted: true })
                }
                '"' => {
                    word.parts.push(WordPart::Text { text: String::new(), quoted: true });
                    word.parts.extend(self.parts(|c| c == '"', true, depth)?.parts);
                    self.next()?;
                }
                '`' => {
                    let inner = self.until('`').filter(|inner| !inner.contains('\\'))?;
                    self.script.substitutions.push(inner);
                    word.parts.push(self.opaque());
                }
                '$' => word.parts.push(self.dollar(quoted, depth)?),
                '~' if !quoted && word.expands_tilde() => {
                    let is_own = self.peek().is_none_or(|next| next == '/' || ends(next));
                    word.parts.push(if is_own { WordPart::Tilde } else { WordPart::Opaque });
                }
                _ => word.push(c, quoted),
            }
        }
        Some(word)
    }

    /// The text before `close`, which is consumed too.
    fn until(&mut self, close: char) -> Option<String> {
        let text = std::iter::from_fn(|| self.next_if(|c| c != close)).collect();
        self.next().map(|_| text)
    }

    fn name(&mut self) -> String {
        std::iter::from_fn(|| self.next_if(is_name_char)).collect()
    }

    fn opaque(&mut self) -> WordPart {
        self.plain = false;
        WordPart::Opaque
    }

    fn dollar(&mut self, quoted: bool, depth: usize) -> Option<WordPart> {
        match self.peek() {
            Some('(') => self.skip_substitution().map(|()| self.opaque()),
            Some('{') => self.braced(quoted, depth),
            Some('\'' | '"') if !quoted => None,
            Some(c) if c.is_ascii_digit() || "@*#?-$!".contains(c) => {
                self.next().map(|_| WordPart::Opaque)
            }
            Some(c) if is_name_char(c) => {
                Some(WordPart::Variable { name: self.name(), default: None, quoted })
            }
            _ => Some(WordPart::Text { text: "$".to_owned(), quoted: true }),
        }
    }

    fn braced(&mut self, quoted: bool, depth: usize) -> Option<WordPart> {
        self.next();
        let name = self.name();
        if is_name(&name) && self.eat('}') {
            return Some(WordPart::Variable { name, default: None, quoted });
        }
        let _also_when_empty = self.eat(':');
        let has_default = is_name(&name) && self.eat('-');
        if depth == DEEPEST_DEFAULT {
            return None;
        }
        let rest = self.parts(|c| c == '}', quoted, depth + 1)?;
        self.next()?;
        Some(if has_default {
            WordPart::Variable { name, default: Some(rest), quoted }
        } else {
            self.opaque()
        })
    }

    /// Skips `(…)`. A `case`, a comment or a here-document can hold an unmatched bracket or quote.
    fn skip_substitution(&mut self) -> Option<()> {
        let mut closers = Vec::new();
        let start = self.rest;
        let mut previous = '$';
        loop {
            let c = self.next()?;
            let in_quotes = closers.last() == Some(&'"');
            match c {
                '\\' => drop(self.next()),
                '\'' if !in_quotes => drop(self.until('\'')?),
                _ if closers.last() == Some(&c) => drop(closers.pop()),
                '"' => closers.push('"'),
                '(' if !in_quotes || previous == '$' => closers.push(')'),
                _ => {}
            }
            previous = c;
            if closers.is_empty() {
                let skipped = &start[1..start.len() - self.rest.len() - 1];
                self.script.substitutions.push(skipped.to_owned());
                return ["case ", "<<", " #", "\n#"]
                    .iter()
                    .all(|risk| !skipped.contains(risk))
                    .then_some(());
            }
        }
    }
}

fn is_descriptor(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'9'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn bare_words(command: &str) -> Vec<Vec<String>> {
        let text = |word: &Word| word.bare().unwrap_or("?").to_owned();
        split(command)
            .commands
            .iter()
            .map(|command| command.words.iter().map(text).collect())
            .collect()
    }

    #[test]
    fn redirections_and_comments_are_not_words() {
        assert_eq!(
            bare_words("a b 2>&1 >>log | c <in # d\ne \\\n f"),
            [vec!["a", "b"], vec!["c"], vec!["e", "f"]]
        );
    }

    #[test]
    fn a_substitution_is_part_of_one_word() {
        assert_eq!(bare_words(r#"x=$(a "b)" $(c; d)) e"#), [["?", "e"]]);
    }

    #[test]
    fn the_commands_in_a_compound_one_are_found() {
        let command = "a; if b; then (c && d); fi; for e in f g; do h; done";
        assert_eq!(bare_words(command).concat(), ["a", "b", "c", "d", "h"]);
        assert_eq!((split(command).leading().0.len(), split(command).whole), (1, true));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        #[expect(clippy::disallowed_methods, reason = "a real shell is the judge")]
        fn what_is_surely_valid_is_valid_to_a_shell(
            command in "(a|b=|2| | |\n|;|&|\\||>|<|\"|'|\\\\|#|~|\\$|\\$\\{a:-|\\}|\\(|\\)|`|if |é){0,9}"
        ) {
            if split(&command).surely_valid {
                let shell = std::process::Command::new("/bin/sh").args(["-n", "-c", &command]).output()?;
                prop_assert!(shell.status.success(), "{command:?}");
            }
        }
    }
}
