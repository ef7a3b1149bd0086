//! The terminal's alternate screen, held only while this process is in the foreground.

use anyhow::Result;

use crate::cli::output::Output;
use crate::system::signals::{self, Suspension};

const ENTER: &str = "\x1b[?1049h";
const LEAVE: &str = "\x1b[?1049l";
const TO_TOP: &str = "\x1b[H";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_BELOW: &str = "\x1b[J";

/// Stands for the lines that do not fit.
const CUT: &str = "…";

/// Rows and columns, where the terminal tells them.
type Size = Option<(usize, usize)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ScreenState {
    /// The user's own screen is showing.
    Away,
    Outdated,
    DrawnFor(Size),
}

/// Gives the user's own screen back when it is dropped.
pub struct Screen<'a> {
    output: &'a Output,
    suspension: Suspension,
    state: ScreenState,
}

impl<'a> Screen<'a> {
    pub fn new(output: &'a Output) -> Result<Self> {
        Ok(Self { output, suspension: Suspension::hold_back()?, state: ScreenState::Away })
    }

    pub fn invalidate(&mut self) {
        if self.state != ScreenState::Away {
            self.state = ScreenState::Outdated;
        }
    }

    /// Attends to Ctrl-Z and to the window's size, and draws `text` unless it is showing already.
    pub fn keep_showing(&mut self, text: impl FnOnce() -> String) -> Result<()> {
        if self.suspension.is_asked_for() {
            self.leave()?;
            self.suspension.grant()?;
        }
        let size = self.output.terminal_size();
        if self.state == ScreenState::DrawnFor(size) || signals::is_in_background() {
            return Ok(());
        }
        let enter = if self.state == ScreenState::Away { ENTER } else { "" };
        self.state = ScreenState::DrawnFor(size);
        self.output.text(&format!("{enter}{TO_TOP}{}{CLEAR_BELOW}", fitted(&text(), size)))
    }

    fn leave(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.state, ScreenState::Away) {
            ScreenState::Away => Ok(()),
            _ => self.output.text(LEAVE),
        }
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        let _ = self.leave();
    }
}

/// In a window that is too short, blank lines go first and then the middle, so that the verdicts
/// at the top and `next:` at the end stay in sight.
fn fitted(text: &str, size: Size) -> String {
    const KEPT_AT_END: usize = 2;
    let (rows, columns) = size.unwrap_or((usize::MAX, usize::MAX));
    let height = |line: &&str| textwrap::core::display_width(line).div_ceil(columns).max(1);
    let needed = |lines: &[&str]| lines.iter().map(height).sum::<usize>();
    let mut lines: Vec<_> = text.lines().collect();
    if needed(&lines) > rows {
        lines.retain(|line| !line.is_empty());
    }
    if needed(&lines) > rows {
        let end = lines.split_off(lines.len().saturating_sub(KEPT_AT_END));
        let mut room = rows.checked_sub(needed(&end) + height(&CUT));
        lines.retain(|line| {
            room = room.and_then(|room| room.checked_sub(height(line)));
            room.is_some()
        });
        lines.extend([CUT].into_iter().chain(end));
    }
    // A line that wraps also clears the further rows that it takes.
    let cleared =
        |line: &&str| format!("{}{line}", if height(line) > 1 { CLEAR_BELOW } else { CLEAR_LINE });
    lines.iter().map(cleared).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_window_keeps_both_ends_and_marks_the_cut() {
        let shown =
            |rows| fitted("a\nb\n\nc\nd\nnext\n\nend", Some((rows, 80))).replace(CLEAR_LINE, "");
        assert_eq!(shown(6), "a\nb\nc\nd\nnext\nend");
        assert_eq!(shown(5), "a\nb\n…\nnext\nend");
    }
}
