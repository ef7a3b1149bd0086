//! The layout: a header, the tabs, a list with its detail, and the keys that apply now.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Borders, Padding, Paragraph};
use strum::VariantArray;

use super::app::{App, InputMode};
use super::board::Tab;
use super::dialog::Dialog;
use super::keys;
use super::list::ListRow;
use super::theme::Theme;
use crate::model::text::both_ends;
use crate::render::concerns::tone_of;
use crate::render::page::{LongWords, Page, SafeLine, Tone};

/// Columns and rows.
const SMALLEST: (u16, u16) = (36, 9);
/// From this width the panes stand side by side.
const WIDE: u16 = 100;
/// From this height there is room for `next:`.
const TALL: u16 = 16;
/// Prose is hard to read on longer lines.
const WIDEST_PAGE: usize = 110;

pub fn screen(frame: &mut Frame<'_>, app: &mut App, theme: Theme) {
    let area = frame.area();
    let mut painter = Painter { frame, app, theme, is_boxed: area.width >= WIDE };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        // Nobody agrees to a diff that they cannot see.
        if matches!(painter.app.mode, InputMode::Dialog(Dialog::Asking(_))) {
            painter.app.enter(InputMode::Browsing);
        }
        return painter.too_small(area);
    }
    let has_next = area.height >= TALL && painter.app.header.next.is_some();
    let rows = [Length(1), Length(1), Fill(1), Length(has_next.into()), Length(1)];
    let [header, tabs, body, next, footer] = Layout::vertical(rows).areas(area);
    painter.header(header);
    painter.tabs(tabs);
    painter.body(body);
    painter.next(next);
    painter.footer(footer);
}

struct Painter<'a, 'b> {
    frame: &'a mut Frame<'b>,
    app: &'a mut App,
    theme: Theme,
    /// Narrow panes have a rule above them, and no box.
    is_boxed: bool,
}

impl Painter<'_, '_> {
    fn too_small(&mut self, area: Rect) {
        let level = self.app.header.level;
        let level = level.map_or(Tone::Dim.text("checking…"), |level| tone_of(level).text(level));
        let mut page = self.app.page.blank(area.width.into());
        page.line(0, Tone::Strong.text("bob: ").join(level));
        page.wrap(
            0,
            0,
            format!("The window is too small; it needs {}×{}. q quits.", SMALLEST.0, SMALLEST.1),
        );
        let lines: Vec<_> = page.rows().iter().map(|row| self.theme.line(row)).collect();
        self.frame.render_widget(Paragraph::new(lines), area);
    }

    fn header(&mut self, area: Rect) {
        let (theme, header) = (self.theme, &self.app.header);
        let mut line = Line::from(theme.span(Tone::Strong, " bob "));
        if let Some(level) = header.level {
            let style = theme.style(tone_of(level)).bold().reversed();
            line.push_span(
                theme.span(Tone::Plain, format!(" {level} ").to_uppercase()).style(style),
            );
        }
        line.push_span(format!(" {}", header.tally));
        let aside = if self.app.is_checking { "checking…" } else { &header.machine };
        let aside = theme.span(Tone::Dim, format!(" {aside} "));
        if line.width() + aside.width() <= area.width.into() {
            self.frame.render_widget(aside.into_right_aligned_line(), area);
        }
        self.frame.render_widget(line, area);
    }

    fn tabs(&mut self, area: Rect) {
        let line = |has_names: bool| {
            let tab = |(number, tab): (usize, &Tab)| match *tab == self.app.tab {
                true => {
                    let style = self.theme.style(Tone::Verbatim).bold().reversed();
                    vec![self.theme.span(Tone::Plain, format!(" {number} {tab} ")).style(style)]
                }
                false => {
                    let name = if has_names { format!("{tab} ") } else { String::new() };
                    vec![self.theme.span(Tone::Dim, format!(" {number} ")), name.into()]
                }
            };
            (1..).zip(Tab::VARIANTS).flat_map(tab).collect::<Line<'_>>()
        };
        let whole = line(true);
        let fitting = if whole.width() <= area.width.into() { whole } else { line(false) };
        self.frame.render_widget(fitting, area);
    }

    fn body(&mut self, area: Rect) {
        let list = self.app.list();
        match &self.app.mode {
            InputMode::Dialog(dialog) => {
                let (title, content) = (dialog.title(), dialog.content());
                self.page(area, title, |_, page| content(page));
            }
            InputMode::Help => self.page(area, "Keys", |_, page| keys::help(page)),
            _ if list.listings.is_empty() => {
                self.page(area, "", |app, page| app.when_empty()(page))
            }
            _ if list.selected().is_none() => self.page(area, "", |_, page| {
                page.wrap(0, 0, Tone::Dim.text("Nothing matches the filter. Esc clears it."));
            }),
            InputMode::Reading => self.page(area, "Detail", App::detail),
            InputMode::Browsing | InputMode::Filtering | InputMode::GivingReason(..) => {
                let needed = u16::try_from(list.rows().len() + 1).unwrap_or(u16::MAX);
                let layout = match self.is_boxed {
                    true => Layout::horizontal([Percentage(42), Fill(1)]),
                    false => Layout::vertical([
                        Length(needed.min((area.height * 2 / 5).max(4))),
                        Fill(1),
                    ]),
                };
                let [list, detail] = layout.areas(area);
                self.list(list);
                self.page(detail, "Detail", App::detail);
            }
        }
    }

    fn block(&self, title: &str) -> Block<'static> {
        let block = Block::new()
            .borders(if self.is_boxed { Borders::ALL } else { Borders::TOP })
            .border_type(BorderType::Rounded)
            .border_style(self.theme.style(Tone::Dim))
            .title_style(self.theme.style(Tone::Plain).not_dim());
        let lead = if self.is_boxed { "" } else { "─" };
        if title.is_empty() { block } else { block.title(format!("{lead} {title} ")) }
    }

    fn list(&mut self, area: Rect) {
        let (number, all) = self.app.list().position().unwrap_or_default();
        let position = Line::from(format!(" {number}/{all} ")).right_aligned();
        let block = self.block(&self.app.tab.to_string()).title(position);
        let inner = block.inner(area);
        self.frame.render_widget(block, area);
        let in_sight = self.app.list_mut().in_sight(inner.height.into());
        let (list, theme) = (self.app.list(), self.theme);
        for (row, area) in in_sight.zip(inner.rows()) {
            let line = match list.rows()[row] {
                ListRow::Heading(first) => {
                    theme.span(Tone::Strong, format!(" {}", list.listings[first].group)).into()
                }
                ListRow::Entry(index) if Some(row) == list.selected_row() => {
                    let style = theme.style(Tone::Plain).reversed();
                    Line::styled(format!(" › {}", list.listings[index].title.text()), style)
                }
                ListRow::Entry(index) => {
                    let mut line = theme.line(&list.listings[index].title);
                    line.spans.insert(0, "   ".into());
                    line
                }
            };
            one_line(self.frame, line, area);
        }
    }

    fn page(&mut self, area: Rect, title: &str, draw: impl FnOnce(&App, &mut Page)) {
        let mut block = self.block(title).padding(Padding::horizontal(1));
        let inner = block.inner(area);
        let (width, height) = (usize::from(inner.width), usize::from(inner.height));
        let mut page = self.app.page.blank(width.min(WIDEST_PAGE));
        draw(self.app, &mut page);
        let folded = |row: &SafeLine| {
            let indent = row.text().bytes().take_while(|byte| *byte == b' ').count();
            row.wrapped(width, (indent + 2).min(width / 2), LongWords::Break)
        };
        let rows: Vec<_> = page.rows().iter().flat_map(folded).collect();
        let scroll = &mut self.app.scroll;
        (scroll.top, scroll.height) = (scroll.top.min(rows.len().saturating_sub(height)), height);
        if let below @ 1.. = rows.len().saturating_sub(scroll.top + height) {
            block = block.title(Line::from(format!(" ↓ {below} more (J) ")).right_aligned());
        }
        let lines = rows.iter().skip(scroll.top).take(height).map(|row| self.theme.line(row));
        self.frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()).block(block), area);
    }

    fn next(&mut self, area: Rect) {
        let Some(step) = self.app.header.next.as_ref().filter(|_| !area.is_empty()) else { return };
        let (page, label) = (&self.app.page, Tone::Strong.text(" next: "));
        let line = match &step.command {
            Some(command) => label.then(Tone::Verbatim, page.to_shell_string(command)),
            None => label.plain(&step.why),
        };
        one_line(self.frame, self.theme.line(&page.safe(line)), area);
    }

    fn footer(&mut self, area: Rect) {
        let (app, theme) = (&*self.app, self.theme);
        if let Some(notice) = &app.notice {
            let notice = app.page.safe(Tone::Plain.text(" ").join(notice.clone()));
            return one_line(self.frame, theme.line(&notice), area);
        }
        let mut line = Line::default();
        let filter = || format!(" /{}", app.list().filter);
        let (prompt, is_typing) = match &app.mode {
            InputMode::Filtering => (Some(filter()), true),
            InputMode::GivingReason(_, reason) => (
                Some(format!(" Why ignore it? {}", both_ends(reason, usize::from(area.width / 5)))),
                true,
            ),
            InputMode::Browsing if !app.list().filter.is_empty() => (Some(filter()), false),
            _ => (None, false),
        };
        if let Some(prompt) = prompt {
            line = theme.line(&app.page.safe(Tone::Verbatim.text(prompt)));
            if is_typing {
                let column = u16::try_from(line.width()).unwrap_or(u16::MAX).min(area.width - 1);
                self.frame.set_cursor_position((column, area.y));
            }
            line.push_span("  ");
        }
        // The last two are the ways out and to more help, so the others give way first.
        let mut hints = app.hints();
        let width = |hints: &[(&str, &str)]| -> usize {
            hints.iter().map(|(key, what)| key.len() + what.len() + 3).sum()
        };
        while hints.len() > 2 && line.width() + width(&hints) > area.width.into() {
            hints.remove(hints.len() - 3);
        }
        for (key, what) in hints {
            line.push_span(theme.span(Tone::Verbatim, format!(" {key} ")));
            line.push_span(theme.span(Tone::Dim, format!("{what} ")));
        }
        self.frame.render_widget(line, area);
    }
}

/// Ends in `…` where it is cut.
fn one_line(frame: &mut Frame<'_>, line: Line<'_>, area: Rect) {
    let is_cut = line.width() > area.width.into();
    frame.render_widget(line, area);
    if is_cut {
        frame.buffer_mut()[(area.right() - 1, area.y)].set_symbol("…");
    }
}
