//! The parts of shell text.

use std::ops::Range;

/// A command line, or a whole script file.
#[derive(Debug, Default)]
pub struct Script {
    pub body: Body,
    pub has_comment: bool,
    /// Some of it is not understood, and may be a syntax error.
    pub is_suspect: bool,
    /// The first piece of syntax that a plain POSIX shell may refuse, such as `<<<`.
    pub bash_syntax: Option<&'static str>,
    /// The limit that it is past. Its body is then empty.
    pub limit: Option<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Limit {
    #[strum(to_string = "longer than the limit of 256 KiB")]
    Length,
    #[strum(to_string = "nested deeper than the limit of 64 levels")]
    Nesting,
    #[strum(to_string = "too tangled to be read within the limit of 1 second")]
    Time,
}

/// Statements in order, each with what joins it to the next.
pub type Body = Vec<Statement>;

#[derive(Clone, Debug)]
pub struct Statement {
    pub command: Command,
    pub redirects: Vec<Redirect>,
    pub join: Join,
    /// `!` stands before it, and so before its whole pipeline.
    pub is_negated: bool,
    /// Its place in the text.
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Command {
    /// Assignments, a program and its arguments. `[ … ]` and `[[ … ]]` are among these.
    Simple(Vec<Word>),
    Group(Body),
    Subshell(Body),
    /// Each branch is a condition and what depends on it.
    If {
        branches: Vec<(Body, Body)>,
        otherwise: Option<Body>,
    },
    /// `head` is the variable and the words of a `for`.
    Loop {
        keyword: &'static str,
        head: Vec<Word>,
        condition: Body,
        body: Body,
    },
    /// Each arm is its patterns and its body.
    Case {
        subject: Vec<Word>,
        arms: Vec<(Vec<Word>, Body)>,
    },
    Function {
        name: String,
        body: Body,
    },
    /// `(( … ))`, with the names in it.
    Arithmetic(Vec<String>),
    /// Text that the grammar rejects, with the statements that it could make out inside.
    Unread(Body),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    And,
    Or,
    Pipe,
    Background,
    /// `;`, a new line or the end.
    Sequence,
}

#[derive(Clone, Debug)]
pub struct Redirect {
    /// With its descriptor, as in `2>>`.
    pub operator: String,
    /// For a here-document, its expansions.
    pub target: Word,
    /// The body of a here-document, as it is written.
    pub document: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub parts: Vec<WordPart>,
    /// As it is typed, quotes and all.
    pub raw: String,
    /// Where `raw` starts in the text.
    pub start: usize,
    /// The variables that expanding it may change, as `${A:=b}` and `$((A++))` do.
    pub may_assign: Vec<String>,
    /// The form of its first expansion that only bash has, such as `${a/b/c}`.
    pub bash_expansion: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub enum WordPart {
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
        span: Range<usize>,
    },
    /// `$0` or `$BASH_SOURCE`, and with `%/*` the folder of that.
    OwnPath {
        is_folder: bool,
    },
    /// `$(…)`, backticks, `<(…)` or `$((…))`.
    Substitution(Body),
    /// Any other expansion, whose value only running it would tell.
    Opaque,
}

impl Script {
    /// One program and its arguments, with no shell around it.
    pub fn of_words(words: Vec<Word>) -> Self {
        Self { body: vec![Statement::new(Command::Simple(words), 0..0)], ..Self::default() }
    }

    /// Its tree has all of it.
    pub fn is_whole(&self) -> bool {
        !self.is_suspect && self.limit.is_none()
    }

    /// Every statement at any depth, in substitutions too. One comes before those inside it.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        let mut pending: Vec<_> = self.body.iter().rev().collect();
        std::iter::from_fn(move || {
            let statement = pending.pop()?;
            let inner: Vec<_> =
                statement.substitutions().chain(statement.command.bodies()).collect();
            pending.extend(inner.into_iter().flatten().rev());
            Some(statement)
        })
    }

    /// Every part of every word, in defaults too.
    pub fn parts(&self) -> impl Iterator<Item = &WordPart> {
        self.statements().flat_map(Statement::all_words).flat_map(Word::all_parts)
    }
}

impl Statement {
    pub fn new(command: Command, span: Range<usize>) -> Self {
        Self { command, redirects: Vec::new(), join: Join::Sequence, is_negated: false, span }
    }

    /// Those of a simple command; none of any other.
    pub fn words(&self) -> &[Word] {
        match &self.command {
            Command::Simple(words) => words,
            _ => &[],
        }
    }

    /// The same, from the program on.
    pub fn call(&self) -> &[Word] {
        let words = self.words();
        &words[words.iter().take_while(|word| word.is_assignment()).count()..]
    }

    /// The program's name, if it has no quote and no expansion.
    pub fn program(&self) -> Option<&str> {
        self.call().first()?.bare()
    }

    /// Its own words, and those of its redirections.
    pub fn all_words(&self) -> impl Iterator<Item = &Word> {
        let own = match &self.command {
            Command::Loop { head: words, .. } | Command::Case { subject: words, .. } => words,
            _ => self.words(),
        };
        own.iter().chain(self.redirects.iter().map(|redirect| &redirect.target))
    }

    pub fn substitutions(&self) -> impl Iterator<Item = &Body> {
        self.all_words().flat_map(Word::substitutions)
    }
}

impl Command {
    /// The bodies directly inside it, in order.
    pub fn bodies(&self) -> Vec<&Body> {
        match self {
            Self::Simple(_) | Self::Arithmetic(_) => Vec::new(),
            Self::Group(body)
            | Self::Subshell(body)
            | Self::Unread(body)
            | Self::Function { body, .. } => vec![body],
            Self::If { branches, otherwise } => branches
                .iter()
                .flat_map(|(condition, body)| [condition, body])
                .chain(otherwise)
                .collect(),
            Self::Loop { condition, body, .. } => vec![condition, body],
            Self::Case { arms, .. } => arms.iter().map(|(_, body)| body).collect(),
        }
    }
}

impl Redirect {
    fn arrows(&self) -> &str {
        self.operator.trim_start_matches(|c: char| c.is_ascii_digit())
    }

    pub fn writes(&self) -> bool {
        !self.arrows().starts_with('<')
    }

    /// Whether it sends standard error elsewhere.
    pub fn takes_errors(&self) -> bool {
        self.operator.starts_with(['2', '&']) && self.writes()
    }

    /// Whether it sends standard output elsewhere.
    pub fn moves_output(&self) -> bool {
        self.operator.starts_with(['>', '1', '&']) && self.writes()
    }

    pub fn gives_input(&self) -> bool {
        self.operator.trim_start_matches('0').starts_with('<')
    }

    /// A here-document or a here-string.
    pub fn is_inline_text(&self) -> bool {
        self.arrows().starts_with("<<")
    }

    /// `None` where it names no file, as in `2>&1`.
    pub fn file(&self) -> Option<&Word> {
        let is_descriptor = |text: &str| matches!(text.as_bytes(), [b'0'..=b'9' | b'-']);
        let duplicates =
            self.arrows().ends_with('&') && self.target.bare().is_some_and(is_descriptor);
        (!duplicates && !self.is_inline_text()).then_some(&self.target)
    }
}

impl Word {
    pub fn of(parts: Vec<WordPart>) -> Self {
        Self { parts, ..Self::default() }
    }

    /// The word's text without its quotes, if nothing in it is expanded.
    pub fn literal(&self) -> Option<String> {
        self.parts.iter().map(WordPart::text).collect()
    }

    /// The word's text, if it has no quote and no expansion.
    pub fn bare(&self) -> Option<&str> {
        match &self.parts[..] {
            [WordPart::Text { text, quoted: false }] => Some(text),
            _ => None,
        }
    }

    /// The name, and the unquoted text straight after its `=`.
    fn split_at_equals(&self) -> Option<(&str, &str)> {
        let WordPart::Text { text, quoted: false } = self.parts.first()? else { return None };
        text.split_once('=').filter(|(name, _)| is_name(name))
    }

    /// The name, if this is `NAME+=value` or `NAME[1]=value`.
    pub fn appends_to(&self) -> Option<&str> {
        let (target, _) = self.raw.split_once('=')?;
        let (name, _) = target.split_once(['+', '['])?;
        (is_name(name) && !name.is_empty() && target.ends_with(['+', ']'])).then_some(name)
    }

    pub fn is_assignment(&self) -> bool {
        self.split_at_equals().is_some()
    }

    /// The name and the value, if this is `NAME=value`.
    pub fn assignment(&self) -> Option<(&str, Word)> {
        let (name, start) = self.split_at_equals()?;
        let start = WordPart::Text { text: start.to_owned(), quoted: false };
        Some((name, Word::of([start].into_iter().chain(self.parts[1..].iter().cloned()).collect())))
    }

    pub fn substitutions(&self) -> impl Iterator<Item = &Body> {
        self.all_parts().into_iter().filter_map(|part| match part {
            WordPart::Substitution(body) => Some(body),
            _ => None,
        })
    }

    /// Its parts, and those of each default among them.
    pub fn all_parts(&self) -> Vec<&WordPart> {
        let mut all = Vec::new();
        for part in &self.parts {
            all.push(part);
            if let WordPart::Variable { default: Some(default), .. } = part {
                all.extend(default.all_parts());
            }
        }
        all
    }
}

impl WordPart {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } => Some(text),
            _ => None,
        }
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
