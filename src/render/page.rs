//! Text for a terminal. Everything that enters a page is escaped, so no renderer can forget to.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use owo_colors::{OwoColorize, Style};
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::peaker::Priority;
use tabled::settings::{Padding, Width};
use unicode_width::UnicodeWidthStr;

use crate::model::shell::ShellLine;
use crate::model::text::{printable, with_tilde};
use crate::model::verdict::Verdict;

/// What a piece of text means. Its words always say so too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Dim,
    Good,
    Warn,
    Bad,
    /// Something to copy, which is shown exactly as it is.
    Verbatim,
    /// A line of a file, also shown exactly as it is.
    Code,
}

impl Tone {
    pub fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Ok => Self::Good,
            Verdict::Drift => Self::Warn,
            Verdict::Error => Self::Bad,
        }
    }

    /// A line that starts with `text` in this tone.
    pub fn text(self, text: impl Display) -> Line {
        Line::default().then(self, text)
    }

    fn paint(self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let style = match self {
            Self::Plain | Self::Code => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Dim => Style::new().dimmed(),
            Self::Good => Style::new().green(),
            Self::Warn => Style::new().yellow().bold(),
            Self::Bad => Style::new().red().bold(),
            Self::Verbatim => Style::new().cyan(),
        };
        text.style(style).to_string()
    }
}

/// Pieces of text, each in its tone.
#[derive(Clone, Debug, Default)]
pub struct Line(Vec<(Tone, String)>);

impl Line {
    pub fn then(mut self, tone: Tone, text: impl Display) -> Self {
        self.0.push((tone, text.to_string()));
        self
    }

    pub fn join(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    pub fn plain(self, text: impl Display) -> Self {
        self.then(Tone::Plain, text)
    }
}

impl<T: Display> From<T> for Line {
    fn from(text: T) -> Self {
        Tone::Plain.text(text)
    }
}

/// A screen being written. It always holds colours; the output strips them where they are unwanted.
#[derive(Clone, Debug)]
pub struct Page {
    text: String,
    width: usize,
    user_home: Option<PathBuf>,
    /// Paths below this folder are shown from it.
    folder: Option<String>,
    /// Notes that their owner can rarely act on are shown too.
    pub is_verbose: bool,
}

impl Page {
    pub fn new(width: usize, user_home: Option<&Path>) -> Self {
        let user_home = user_home.filter(|home| home.parent().is_some()).map(Path::to_owned);
        Self { text: String::new(), width, user_home, folder: None, is_verbose: false }
    }

    /// Shows paths below `folder` without it, unless that is the home folder or lies above it.
    pub fn shorten_below(&mut self, folder: &Path) {
        let is_own = self.user_home.as_ref().is_none_or(|home| !home.starts_with(folder))
            && folder.parent().is_some();
        self.folder = folder.to_str().filter(|_| is_own).map(|folder| format!("{folder}/"));
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// An empty line, unless the page is empty or already ends in one.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Draws `content` two columns further in.
    pub fn indented(&mut self, content: impl FnOnce(&mut Self)) {
        let mut inner = Self {
            text: String::new(),
            width: self.width.saturating_sub(2),
            user_home: self.user_home.clone(),
            folder: self.folder.clone(),
            is_verbose: self.is_verbose,
        };
        content(&mut inner);
        inner.text.lines().for_each(|row| self.push(if row.is_empty() { 0 } else { 2 }, row));
    }

    /// One line, never broken.
    pub fn line(&mut self, indent: usize, line: impl Into<Line>) {
        let painted = self.paint(line.into());
        self.push(indent, &painted);
    }

    /// Prose, broken at spaces to fit. Lines after the first are indented by `hang` more.
    pub fn wrap(&mut self, indent: usize, hang: usize, line: impl Into<Line>) {
        let (first, rest) = (" ".repeat(indent), " ".repeat(indent + hang));
        let options = textwrap::Options::new(self.width)
            .initial_indent(&first)
            .subsequent_indent(&rest)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for row in textwrap::wrap(&self.paint(line.into()), options) {
            self.push(0, &row);
        }
    }

    /// Names something that could not be read.
    pub fn unread(&mut self, cause: &str) {
        self.wrap(0, 2, Tone::Warn.text("not read: ").plain(cause));
    }

    /// A label and a command on one line, so that it can be pasted.
    pub fn command(&mut self, indent: usize, label: Line, command: &ShellLine) {
        let spelt = command.spelt(self.user_home.as_deref());
        self.line(indent, label.plain(" ").then(Tone::Verbatim, spelt));
    }

    /// Aligned columns that fit the page; the widest gives way first. `header` may be empty.
    pub fn table(
        &mut self,
        indent: usize,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<Line>>,
    ) {
        let mut builder = Builder::default();
        if !header.is_empty() {
            builder.push_record(header.iter().map(|title| self.paint(Tone::Dim.text(title))));
        }
        for row in rows {
            builder.push_record(row.into_iter().map(|cell| self.paint(cell)));
        }
        let mut table = builder.build();
        table.with(tabled::settings::Style::empty()).with(Padding::new(0, 2, 0, 0));
        table.modify(Columns::last(), Padding::zero());
        let room = self.width.saturating_sub(indent).max(table.count_columns() * 4);
        if table.total_width() > room {
            table.with(Width::wrap(room).keep_words(true).priority(Priority::max(true)));
        }
        for row in table.to_string().lines() {
            self.push(indent, row);
        }
    }

    /// Whether `text` fits on one line after `indent`.
    pub fn fits(&self, indent: usize, text: &str) -> bool {
        indent + text.width() <= self.width
    }

    fn push(&mut self, indent: usize, row: &str) {
        self.text.extend([&" ".repeat(indent), row.trim_end_matches(' '), "\n"]);
    }

    fn paint(&self, line: Line) -> String {
        let piece = |(tone, text): (Tone, String)| match tone {
            Tone::Verbatim | Tone::Code => tone.paint(&printable(&text)),
            _ => tone.paint(&printable(&self.for_people(&text))),
        };
        line.0.into_iter().map(piece).collect()
    }

    pub fn for_people(&self, text: &str) -> String {
        let text = match &self.folder {
            Some(folder) => {
                text.strip_prefix(folder).unwrap_or(text).replace(&format!(" {folder}"), " ")
            }
            None => text.to_owned(),
        };
        self.user_home.as_ref().map(|home| with_tilde(&text, home)).unwrap_or(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_home_itself_becomes_a_tilde() {
        let mut page = Page::new(80, Some(Path::new("/home/me")));
        page.line(0, "/home/me/a /home/mel/a /mnt/home/me/a (/home/me)");
        assert_eq!(page.as_str(), "~/a /home/mel/a /mnt/home/me/a (~)\n");
    }

    #[test]
    fn a_wide_table_is_made_to_fit() {
        let mut page = Page::new(30, None);
        page.table(2, &[], [vec!["name".into(), "word ".repeat(12).into()]]);
        assert!(page.as_str().lines().all(|row| row.len() <= 30));
        assert_eq!(page.as_str().matches("word").count(), 12);
    }
}
