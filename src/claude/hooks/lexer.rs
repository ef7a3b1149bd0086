//! Splits a command into simple commands and words, by a POSIX shell's quoting rules. It stops at
//! the first construct that needs a real grammar, such as `if`, a subshell or a here-document.

use std::iter::Peekable;
use std::mem::take;
use std::str::Chars;

/// Words that start or end a compound command, in `sh` or in bash.
const RESERVED: [&str; 18] = [
    "if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac",
    "in", "{", "}", "!", "[[", "function",
];

/// How deep `${a:-${b:-…}}` is followed.
const DEEPEST_DEFAULT: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    /// `~` where the shell expands it.
    Tilde,
    Variable {
        name: String,
        default: Option<Word>,
        quoted: bool,
    },
    /// A substitution, or any other expansion whose value only running it would tell.
    Opaque,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word(pub Vec<Part>);

impl Word {
    /// The word's text, if it has no quote and no expansion.
    pub fn bare(&self) -> Option<&str> {
        match &self.0[..] {
            [Part::Text { text, quoted: false }] => Some(text),
            _ => None,
        }
    }

    /// The name and the value, if this is `NAME=value`.
    pub fn assignment(&self) -> Option<(&str, Word)> {
        let (Part::Text { text, quoted: false }, rest) = self.0.split_first()? else { return None };
        let (name, start) = text.split_once('=').filter(|(name, _)| is_name(name))?;
        let start = Part::Text { text: start.to_owned(), quoted: false };
        Some((name, Word([start].into_iter().chain(rest.iter().cloned()).collect())))
    }

    fn push(&mut self, c: char, quoted: bool) {
        match self.0.last_mut() {
            Some(Part::Text { text, quoted: was_quoted }) if *was_quoted == quoted => text.push(c),
            _ => self.0.push(Part::Text { text: c.into(), quoted }),
        }
    }

    /// `~` expands at the start of a word, and after the `=` or a `:` of an assignment.
    fn expands_tilde(&self) -> bool {
        let after_separator = matches!(self.0.last(), Some(Part::Text { text, quoted: false }) if text.ends_with(['=', ':']));
        let assigns = matches!(self.0.first(), Some(Part::Text { text, .. }) if text.split_once('=').is_some_and(|(name, _)| is_name(name)));
        self.0.is_empty() || after_separator && assigns
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// What joins a command to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    And,
    Or,
    Pipe,
    /// `;`, `&`, a new line or the end.
    Sequence,
}

/// One simple command.
#[derive(Debug)]
pub struct Command {
    pub words: Vec<Word>,
    /// The files that its redirections write.
    pub writes: Vec<Word>,
    pub join: Join,
}

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<Command>,
    /// Nothing follows `commands`.
    pub whole: bool,
    /// It is so plain that every shell accepts it, which saves asking one.
    pub surely_valid: bool,
}

pub fn split(command: &str) -> Script {
    let mut lexer = Lexer { chars: command.chars().peekable(), plain: !command.contains('\0') };
    let mut commands = Vec::new();
    let whole = lexer.commands(&mut commands).is_some();
    Script { commands, whole, surely_valid: whole && lexer.plain }
}

/// Each method returns `None` where it cannot go on.
struct Lexer<'a> {
    chars: Peekable<Chars<'a>>,
    plain: bool,
}

impl Lexer<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.chars.next_if_eq(&wanted).is_some()
    }

    fn skip_blanks(&mut self) {
        loop {
            while self.eat(' ') || self.eat('\t') {}
            let mut ahead = self.chars.clone();
            if (ahead.next(), ahead.next()) != (Some('\\'), Some('\n')) {
                return;
            }
            self.chars = ahead;
        }
    }

    fn commands(&mut self, commands: &mut Vec<Command>) -> Option<()> {
        let (mut words, mut writes) = (Vec::new(), Vec::new());
        let mut started = false;
        loop {
            self.skip_blanks();
            let next = self.chars.peek().copied();
            let join = match next {
                Some('#') => {
                    while self.chars.next_if(|&c| c != '\n').is_some() {}
                    continue;
                }
                Some('\n') if !started => {
                    self.chars.next();
                    continue;
                }
                None if !started => {
                    return commands
                        .last()
                        .is_none_or(|last| last.join == Join::Sequence)
                        .then_some(());
                }
                None | Some('\n' | ';' | '&' | '|') if started => self.join(),
                None | Some(';' | '&' | '|' | '(' | ')') => return None,
                Some(c) => {
                    if matches!(c, '<' | '>') {
                        self.redirection(&mut writes)?
                    } else {
                        self.word_into(&mut words)?
                    }
                    started = true;
                    continue;
                }
            };
            commands.push(Command { words: take(&mut words), writes: take(&mut writes), join });
            started = false;
        }
    }

    fn join(&mut self) -> Join {
        match self.chars.next() {
            Some('&') if self.eat('&') => Join::And,
            Some('|') if self.eat('|') => Join::Or,
            Some('|') => Join::Pipe,
            _ => Join::Sequence,
        }
    }

    fn word_into(&mut self, words: &mut Vec<Word>) -> Option<()> {
        let word = self.word()?;
        match word.bare() {
            Some(text) if words.is_empty() && RESERVED.contains(&text) => return None,
            Some(text) if is_descriptor(text) && matches!(self.chars.peek(), Some('<' | '>')) => {}
            _ => words.push(word),
        }
        Some(())
    }

    fn redirection(&mut self, writes: &mut Vec<Word>) -> Option<()> {
        let reads = self.chars.next() == Some('<');
        if reads && self.eat('<') {
            return None;
        }
        let duplicates = self.eat('&');
        let _appends_or_forces = !duplicates && (self.eat('>') || !reads && self.eat('|'));
        self.skip_blanks();
        let target = self.word().filter(|target| !target.0.is_empty())?;
        let is_odd = |text: &str| text.starts_with('#') || is_descriptor(text) && !duplicates;
        self.plain &= if duplicates { target.bare().is_some_and(is_descriptor) } else { true };
        self.plain &=
            !matches!(target.0.first(), Some(Part::Text { text, quoted: false }) if is_odd(text));
        writes.extend((!reads && !duplicates).then_some(target));
        Some(())
    }

    fn word(&mut self) -> Option<Word> {
        self.parts(|c| " \t\n;&|<>()".contains(c), false, 0)
    }

    /// Reads up to, but not including, an unquoted character that `ends`.
    fn parts(&mut self, ends: fn(char) -> bool, quoted: bool, depth: usize) -> Option<Word> {
        let mut word = Word::default();
        while let Some(c) = self.chars.next_if(|&c| !ends(c)) {
            match c {
                '\\' => match self.chars.next()? {
                    '\n' => {}
                    kept if quoted && !"$`\"\\".contains(kept) => {
                        ['\\', kept].into_iter().for_each(|c| word.push(c, true))
                    }
                    escaped => word.push(escaped, true),
                },
                '\'' if !quoted => {
                    word.0.push(Part::Text { text: self.until('\'')?, quoted: true })
                }
                '"' => {
                    word.0.push(Part::Text { text: String::new(), quoted: true });
                    word.0.extend(self.parts(|c| c == '"', true, depth)?.0);
                    self.chars.next()?;
                }
                '`' => {
                    self.until('`').filter(|inner| !inner.contains('\\'))?;
                    word.0.push(self.opaque());
                }
                '$' => word.0.push(self.dollar(quoted, depth)?),
                '~' if !quoted && word.expands_tilde() => {
                    let is_own = self.chars.peek().is_none_or(|&next| next == '/' || ends(next));
                    word.0.push(if is_own { Part::Tilde } else { Part::Opaque });
                }
                _ => word.push(c, quoted),
            }
        }
        Some(word)
    }

    /// The text before `close`, which is consumed too.
    fn until(&mut self, close: char) -> Option<String> {
        let text = std::iter::from_fn(|| self.chars.next_if(|&c| c != close)).collect();
        self.chars.next().map(|_| text)
    }

    fn name(&mut self) -> String {
        std::iter::from_fn(|| self.chars.next_if(|&c| is_name_char(c))).collect()
    }

    fn opaque(&mut self) -> Part {
        self.plain = false;
        Part::Opaque
    }

    fn dollar(&mut self, quoted: bool, depth: usize) -> Option<Part> {
        match self.chars.peek() {
            Some('(') => self.skip_substitution().map(|()| self.opaque()),
            Some('{') => self.braced(quoted, depth),
            Some('\'' | '"') if !quoted => None,
            Some(&c) if c.is_ascii_digit() || "@*#?-$!".contains(c) => {
                self.chars.next().map(|_| Part::Opaque)
            }
            Some(&c) if is_name_char(c) => {
                Some(Part::Variable { name: self.name(), default: None, quoted })
            }
            _ => Some(Part::Text { text: "$".to_owned(), quoted: true }),
        }
    }

    fn braced(&mut self, quoted: bool, depth: usize) -> Option<Part> {
        self.chars.next();
        let name = self.name();
        if is_name(&name) && self.eat('}') {
            return Some(Part::Variable { name, default: None, quoted });
        }
        let _also_when_empty = self.eat(':');
        let has_default = is_name(&name) && self.eat('-');
        let rest =
            (depth < DEEPEST_DEFAULT).then(|| self.parts(|c| c == '}', quoted, depth + 1))??;
        self.chars.next()?;
        Some(if has_default {
            Part::Variable { name, default: Some(rest), quoted }
        } else {
            self.opaque()
        })
    }

    /// Skips `(…)`. A `case`, a comment or a here-document can hold an unmatched bracket or quote.
    fn skip_substitution(&mut self) -> Option<()> {
        let mut closers = Vec::new();
        let mut skipped = String::new();
        loop {
            let c = self.chars.next()?;
            let in_quotes = closers.last() == Some(&'"');
            match c {
                '\\' => drop(self.chars.next()),
                '\'' if !in_quotes => drop(self.until('\'')?),
                _ if closers.last() == Some(&c) => drop(closers.pop()),
                '"' => closers.push('"'),
                '(' if !in_quotes || skipped.ends_with('$') => closers.push(')'),
                _ => {}
            }
            skipped.push(c);
            if closers.is_empty() {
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
    fn it_stops_before_a_compound_command() {
        let script = split("a; if b; then c; fi");
        assert_eq!((script.commands.len(), script.whole), (1, false));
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
