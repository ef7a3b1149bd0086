//! A file's text, places in it, and what of it may be shown.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::path::DocPath;
use crate::model::secrets::mask_tokens;

/// A part of a file that may hold a secret, and what is shown in its place.
#[derive(Clone, Debug)]
pub struct Redaction {
    pub range: Range<usize>,
    pub shown: String,
}

/// Finds the redactions of a whole text, in order.
pub type Redactor = Box<dyn Fn(&str) -> Vec<Redaction> + Send + Sync>;

/// Whoever reads a file says what in it is secret. Everything that quotes it goes through here.
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    /// Without one, no part of the file is ever quoted.
    redactor: Option<Redactor>,
    redactions: OnceLock<Vec<Redaction>>,
    newlines: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn new(path: &Path, text: String, redactor: Option<Redactor>) -> Arc<Self> {
        let (redactions, newlines) = Default::default();
        Arc::new(Self { path: path.to_owned(), text, redactor, redactions, newlines })
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.ceil_char_boundary(range.end.clamp(start, self.text.len()));
        Span { file: Arc::clone(self), range: start..end }
    }

    /// The line with this number, from its first word to its last.
    pub fn line_span(self: &Arc<Self>, line: usize) -> Span {
        let whole = self.line_range(line);
        let text = &self.text[whole.clone()];
        let start = whole.end - text.trim_start().len();
        self.span(start..start + text.trim().len())
    }

    /// The line with this number as it may be shown, cut where it is very long.
    pub fn shown_line(self: &Arc<Self>, line: usize) -> String {
        let Excerpt { before, marked, after } =
            self.span(self.line_range(line)).excerpt().unwrap_or_default();
        [before, marked, after].concat()
    }

    /// The bytes of the lines from `first` to `last`.
    pub fn lines_range(&self, first: usize, last: usize) -> Range<usize> {
        self.line_range(first).start..self.line_range(last).end
    }

    fn newlines(&self) -> &[usize] {
        self.newlines.get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at).collect())
    }

    fn line_range(&self, line: usize) -> Range<usize> {
        let end_of = |index: usize| self.newlines().get(index).copied().unwrap_or(self.text.len());
        let start = line.checked_sub(2).map_or(0, |before| end_of(before) + 1);
        start.min(self.text.len())..end_of(line.saturating_sub(1))
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// A range of bytes in a file.
#[derive(Clone, Debug)]
pub struct Span {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

/// A line with its secrets masked, cut where a span starts and ends.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Span {
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn line(&self) -> usize {
        self.file.newlines().partition_point(|&newline| newline < self.range.start) + 1
    }

    pub fn location(&self) -> Location {
        /// Counting every character of a minified file for each finding would be quadratic.
        const LONGEST_COUNTED: usize = 4096;
        let line = self.line();
        let before = &self.file.text[self.file.line_range(line).start..self.range.start];
        let column =
            if before.len() > LONGEST_COUNTED { before.len() } else { before.chars().count() };
        Location { path: self.path().into(), line: Some(line), column: Some(column + 1) }
    }

    /// The text around the span on its first line; `None` in a file that is never quoted.
    pub fn excerpt(&self) -> Option<Excerpt> {
        /// More than any screen shows on either side.
        const REACH: usize = 400;
        let SourceFile { text, redactor, redactions, .. } = &*self.file;
        let redactor = redactor.as_ref()?;
        let redactions = redactions.get_or_init(|| redactor(text));
        let line = self.file.line_range(self.line());
        let start = text.floor_char_boundary(self.range.start.saturating_sub(REACH));
        let end = text.floor_char_boundary(self.range.start + 2 * REACH).min(line.end);
        let mut at = start.max(line.start);
        let first = redactions.partition_point(|redaction| redaction.range.end <= at);
        let mut redactions = redactions[first..].iter().peekable();
        let mut excerpt = Excerpt::default();
        while at < end {
            let (shown, next) = match redactions.next_if(|next| next.range.start <= at) {
                Some(redaction) => (redaction.shown.as_str(), redaction.range.end.max(at)),
                None => {
                    let next = text.ceil_char_boundary(at + 1);
                    (&text[at..next], next)
                }
            };
            let piece = if next <= self.range.start {
                &mut excerpt.before
            } else if at < self.range.end.max(self.range.start + 1) {
                &mut excerpt.marked
            } else {
                &mut excerpt.after
            };
            piece.push_str(shown.trim_end_matches('\r'));
            at = next;
        }
        Some(excerpt)
    }
}

/// Where something is declared. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
pub struct Location {
    pub path: DocPath,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

impl Location {
    pub fn of_file(path: &Path) -> Self {
        Self { path: path.into(), line: None, column: None }
    }
}

/// `file:line`, which editors and terminals open.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&mask_tokens(&self.path.to_string_lossy()))?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_inside_a_secret_marks_its_mask() {
        let redactor: Redactor =
            Box::new(|_| vec![Redaction { range: 6..12, shown: "***".into() }]);
        let file = SourceFile::new(Path::new("f"), "a\né: s3cret,\r\nb".into(), Some(redactor));
        let span = file.span(8..9);
        let Excerpt { before, marked, after } = span.excerpt().unwrap();
        assert_eq!([before, marked, after], ["é: ", "***", ","]);
        assert_eq!((span.location().line, span.location().column), (Some(2), Some(6)));
    }

    #[test]
    fn a_file_without_a_redactor_is_never_quoted() {
        assert_eq!(SourceFile::new(Path::new("f"), "a".into(), None).span(0..1).excerpt(), None);
    }
}
