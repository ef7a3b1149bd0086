//! Tones as styles. Only the terminal's own 16 colours are used, so they suit its theme.

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use crate::render::page::{SafeLine, Tone};

#[derive(Clone, Copy)]
pub struct Theme {
    pub has_colour: bool,
}

impl Theme {
    pub fn style(self, tone: Tone) -> Style {
        let (style, colour) = match tone {
            Tone::Plain | Tone::Code => (Style::new(), None),
            Tone::Strong => (Style::new().bold(), None),
            Tone::Dim => (Style::new().dim(), None),
            Tone::Good => (Style::new(), Some(Color::Green)),
            Tone::Warn => (Style::new().bold(), Some(Color::Yellow)),
            Tone::Bad => (Style::new().bold(), Some(Color::Red)),
            Tone::Verbatim => (Style::new(), Some(Color::Cyan)),
        };
        colour.filter(|_| self.has_colour).map_or(style, |colour| style.fg(colour))
    }

    pub fn span<'a>(self, tone: Tone, text: impl Into<std::borrow::Cow<'a, str>>) -> Span<'a> {
        Span::styled(text, self.style(tone))
    }

    pub fn line(self, line: &SafeLine) -> Line<'static> {
        line.pieces().map(|(tone, text)| self.span(tone, text.to_owned())).collect()
    }
}
