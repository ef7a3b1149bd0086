//! Raw mode and the alternate screen, given back on every way out.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;

use crossterm::clipboard::CopyToClipboard;
use crossterm::cursor::Show;
use crossterm::execute;
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

/// ratatui's own clean-up panics when the terminal has hung up, so it is never run.
pub struct FullScreen(ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>);

impl FullScreen {
    pub fn enter() -> io::Result<Self> {
        let backend = CrosstermBackend::new(BufWriter::with_capacity(64 * 1024, io::stdout()));
        let screen = Self(ManuallyDrop::new(Terminal::new(backend)?));
        // The message of a panic would vanish with the alternate screen.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
        take()?;
        Ok(screen)
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.0.draw(render).map(drop)
    }

    /// Runs `work` with the terminal as the shell left it.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let result = work();
        take()?;
        // The new screen is blank, so every cell has to be drawn again.
        let area = self.0.size()?.into();
        self.0.resize(area)?;
        Ok(result)
    }

    /// Ctrl-Z, which raw mode delivers as a key. Returns after `fg`.
    pub fn suspend(&mut self) -> io::Result<()> {
        Ok(self.lend(|| {
            rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)
        })??)
    }

    /// Asks the terminal to do it, which also works over SSH.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        give_back();
    }
}

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen)
}

/// A terminal that has gone needs no restoring.
fn give_back() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        let _ = terminal::disable_raw_mode();
        let _ = execute!(io::stdout(), LeaveAlternateScreen, Show);
    }
}
