//! Text in tones. The terminal, the TUI and HTML each paint a tone in their own way.

use std::fmt::Display;
use std::ops::Range;

use owo_colors::{OwoColorize, Style};
use unicode_width::UnicodeWidthStr;

use crate::model::secrets::mask_tokens;
use crate::model::text::printable;
use crate::model::verdict::Verdict;

/// What a piece of text means. Its words always say so too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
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

    fn ansi(self, text: &str) -> String {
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

/// A line with no control character and no token left in it. Only these are ever painted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SafeLine(Vec<(Tone, String)>);

/// What becomes of a word that is wider than a whole row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LongWords {
    /// A terminal folds it by itself, and a path can still be clicked.
    Overflow,
    Break,
}

impl SafeLine {
    /// `reword` is applied to all but what is shown exactly as it is.
    pub(super) fn new(line: Line, reword: impl Fn(&str) -> String) -> Self {
        let piece = |(tone, text): (Tone, String)| match tone {
            Tone::Verbatim | Tone::Code => (tone, printable(&mask_tokens(&text)).into_owned()),
            _ => (tone, printable(&mask_tokens(&reword(&text))).into_owned()),
        };
        Self(line.0.into_iter().filter(|(_, text)| !text.is_empty()).map(piece).collect())
    }

    pub fn pieces(&self) -> impl Iterator<Item = (Tone, &str)> {
        self.0.iter().map(|(tone, text)| (*tone, text.as_str()))
    }

    /// Its words, without their tones.
    pub fn text(&self) -> String {
        self.pieces().map(|(_, text)| text).collect()
    }

    pub fn width(&self) -> usize {
        self.pieces().map(|(_, text)| text.width()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// With a terminal's colour codes.
    pub fn ansi(&self) -> String {
        self.pieces().map(|(tone, text)| tone.ansi(text)).collect()
    }

    /// Broken at spaces into rows of `width`. Rows after the first are indented by `hang`.
    pub fn wrapped(&self, width: usize, hang: usize, long_words: LongWords) -> Vec<Self> {
        if self.width() <= width {
            return vec![self.clone()];
        }
        let (text, margin) = (self.text(), " ".repeat(hang));
        let options = textwrap::Options::new(width)
            .subsequent_indent(&margin)
            .break_words(long_words == LongWords::Break)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let mut end = 0;
        let toned = |(number, row): (usize, &str)| {
            let indent = if number == 0 { 0 } else { hang };
            let words = row.get(indent..).unwrap_or_default();
            let start = end + text[end..].find(words).unwrap_or_default();
            end = start + words.len();
            Self::default().padded(indent).followed_by(self.part(start..end))
        };
        textwrap::wrap(&text, options).iter().map(AsRef::as_ref).enumerate().map(toned).collect()
    }

    /// With spaces at its end, until it is `width` wide.
    pub(super) fn padded(mut self, width: usize) -> Self {
        if let missing @ 1.. = width.saturating_sub(self.width()) {
            self.0.push((Tone::Plain, " ".repeat(missing)));
        }
        self
    }

    pub(super) fn followed_by(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    pub(super) fn without_final_spaces(mut self) -> Self {
        while let Some((_, text)) = self.0.last_mut() {
            text.truncate(text.trim_end_matches(' ').len());
            if !text.is_empty() {
                break;
            }
            self.0.pop();
        }
        self
    }

    /// These bytes of `text()`.
    fn part(&self, range: Range<usize>) -> Self {
        let mut offset = 0;
        let cut = |(tone, text): (Tone, &str)| {
            let within = |at: usize| at.saturating_sub(offset).min(text.len());
            let kept = text.get(within(range.start)..within(range.end));
            offset += text.len();
            kept.filter(|kept| !kept.is_empty()).map(|kept| (tone, kept.to_owned()))
        };
        Self(self.pieces().filter_map(cut).collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn toned_letters(rows: &[SafeLine]) -> Vec<(Tone, char)> {
        let pieces = rows.iter().flat_map(SafeLine::pieces);
        let letters = pieces.flat_map(|(tone, text)| text.chars().map(move |c| (tone, c)));
        letters.filter(|(_, c)| *c != ' ').collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn wrapping_fits_and_keeps_each_letter_in_its_tone(
            texts in prop::array::uniform3("[ab é漢\n]{0,20}"),
            width in 6..30_usize,
            hang in 0..4_usize,
        ) {
            let [good, plain, code] = texts;
            let line = Tone::Good.text(good).plain(plain).then(Tone::Code, code);
            let line = SafeLine::new(line, str::to_owned);
            let rows = line.wrapped(width, hang, LongWords::Break);
            prop_assert!(rows.iter().all(|row| row.width() <= width));
            prop_assert_eq!(toned_letters(&rows), toned_letters(&[line]));
        }
    }
}
