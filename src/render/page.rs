//! A screen as toned lines. Everything that enters a page is escaped, so no renderer can forget to.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use unicode_width::UnicodeWidthStr;

pub use super::line::{Line, LongWords, SafeLine, Tone};
use super::table::Table;
use crate::model::shell::ShellLine;
use crate::model::text::with_tilde;

#[derive(Clone, Debug)]
enum Block {
    Line(SafeLine),
    Table(Table),
}

/// A screen being written.
#[derive(Clone, Debug)]
pub struct Page {
    /// Each with its indent.
    blocks: Vec<(usize, Block)>,
    ansi: OnceLock<String>,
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
        let (blocks, ansi) = Default::default();
        Self { blocks, ansi, width, user_home, folder: None, is_verbose: false }
    }

    /// An empty page that shortens paths as this one does.
    pub fn blank(&self, width: usize) -> Self {
        let (folder, is_verbose) = (self.folder.clone(), self.is_verbose);
        Self { folder, is_verbose, ..Self::new(width, self.user_home.as_deref()) }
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

    /// For the TUI and HTML.
    pub fn rows(&self) -> Vec<SafeLine> {
        let mut all = Vec::new();
        for (indent, block) in &self.blocks {
            let rows = match block {
                Block::Line(line) => vec![line.clone()],
                Block::Table(table) => table.rows(),
            };
            let margin = || SafeLine::default().padded(*indent);
            all.extend(
                rows.into_iter().map(|row| margin().followed_by(row).without_final_spaces()),
            );
        }
        all
    }

    /// For a terminal, with colours; the output strips them where they are unwanted.
    pub fn as_str(&self) -> &str {
        self.ansi.get_or_init(|| {
            let mut text = String::new();
            for (indent, block) in &self.blocks {
                let painted = match block {
                    Block::Line(line) => line.ansi(),
                    Block::Table(table) => table.ansi(),
                };
                for row in painted.split('\n') {
                    text.extend([format!("{:indent$}{row}", "").trim_end_matches(' '), "\n"]);
                }
            }
            text
        })
    }

    /// An empty line, unless the page is empty or already ends in one.
    pub fn gap(&mut self) {
        if self
            .blocks
            .last()
            .is_some_and(|(_, last)| !matches!(last, Block::Line(line) if line.is_empty()))
        {
            self.push(0, SafeLine::default());
        }
    }

    /// Draws `content` two columns further in.
    pub fn indented(&mut self, content: impl FnOnce(&mut Self)) {
        let mut inner = self.blank(self.width.saturating_sub(2));
        content(&mut inner);
        inner.blocks.into_iter().for_each(|(indent, block)| self.add(indent + 2, block));
    }

    /// One line, never broken.
    pub fn line(&mut self, indent: usize, line: impl Into<Line>) {
        self.push(indent, self.safe(line));
    }

    /// Prose, broken at spaces to fit. Lines after the first are indented by `hang` more.
    pub fn wrap(&mut self, indent: usize, hang: usize, line: impl Into<Line>) {
        let room = self.width.saturating_sub(indent);
        for row in self.safe(line).wrapped(room, hang, LongWords::Overflow) {
            self.push(indent, row);
        }
    }

    /// Names something that could not be read.
    pub fn unread(&mut self, cause: &str) {
        self.wrap(0, 2, Tone::Warn.text("not read: ").plain(cause));
    }

    /// A label and a command on one line, so that it can be pasted.
    pub fn command(&mut self, indent: usize, label: Line, command: &ShellLine) {
        self.line(indent, label.plain(" ").then(Tone::Verbatim, self.to_shell_string(command)));
    }

    /// A command as a person would type it.
    pub fn to_shell_string(&self, command: &ShellLine) -> String {
        command.to_shell_string(self.user_home.as_deref())
    }

    /// Aligned columns that fit the page; the widest gives way first. `header` may be empty.
    pub fn table(
        &mut self,
        indent: usize,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<Line>>,
    ) {
        let header = header.iter().map(|title| Tone::Dim.text(title)).collect::<Vec<_>>();
        let rows: Vec<Vec<_>> = (Some(header).filter(|header| !header.is_empty()).into_iter())
            .chain(rows)
            .map(|row| row.into_iter().map(|cell| self.safe(cell)).collect())
            .collect();
        if !rows.is_empty() {
            self.add(
                indent,
                Block::Table(Table::fitting(&rows, self.width.saturating_sub(indent))),
            );
        }
    }

    /// Whether `text` fits on one line after `indent`.
    pub fn fits(&self, indent: usize, text: &str) -> bool {
        indent + text.width() <= self.width
    }

    fn push(&mut self, indent: usize, row: SafeLine) {
        self.add(indent, Block::Line(row.without_final_spaces()));
    }

    fn add(&mut self, indent: usize, block: Block) {
        self.ansi.take();
        self.blocks.push((indent, block));
    }

    /// `line` as this page would hold it: escaped, and with its paths shortened.
    pub fn safe(&self, line: impl Into<Line>) -> SafeLine {
        SafeLine::new(line.into(), |text| self.for_people(text))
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
        let rows: Vec<_> = page.rows().iter().map(SafeLine::text).collect();
        assert_eq!(Vec::from_iter(page.as_str().lines()), rows);
    }
}
