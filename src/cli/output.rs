//! The one handle that commands print through.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context as _, Result, bail};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::adapters::Section;
use crate::change;
use crate::model::ci_log;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::render::page::{Page, Tone};
use crate::render::scoped;
use crate::syntax::json;
use crate::system::context::Context;
use crate::system::context::Variables;
use crate::system::files::Files;

const DEFAULT_WIDTH: usize = 80;
/// Prose is hard to read on longer lines, and breaks up on shorter ones.
const WIDTHS: std::ops::RangeInclusive<usize> = 40..=120;

// `--json`, which every reporting command takes.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct JsonFlag {
    /// Print the document as JSON
    #[arg(long)]
    pub json: bool,
}

/// Standard output and standard error.
pub struct Output {
    color: ColorChoice,
    pub is_terminal: bool,
    columns: Option<usize>,
    user_home: Option<std::path::PathBuf>,
    is_verbose: bool,
    closed: std::cell::Cell<bool>,
}

impl Output {
    pub fn new(color: clap::ColorChoice, is_verbose: bool) -> Self {
        let variables = Variables::capture();
        Self {
            color: match color {
                clap::ColorChoice::Auto => ColorChoice::Auto,
                clap::ColorChoice::Always => ColorChoice::Always,
                clap::ColorChoice::Never => ColorChoice::Never,
            },
            is_terminal: io::stdout().is_terminal(),
            columns: variables.get("COLUMNS").and_then(|columns| columns.to_str()?.parse().ok()),
            user_home: // A home folder that is not there has to be spelt out.
            std::env::home_dir().filter(|home| Files::live().presence(home).may_be_there()).map(|home| home.components().collect()),
            is_verbose,
            closed: false.into(),
        }
    }

    /// The terminal's rows and columns at this moment.
    pub fn terminal_size(&self) -> Option<(usize, usize)> {
        let size =
            rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0)?;
        Some((size.ws_row.into(), size.ws_col.into()))
    }

    /// An empty page as wide as the terminal.
    pub fn page(&self) -> Page {
        let width = self
            .terminal_size()
            .map(|(_, columns)| columns)
            .or(self.columns)
            .unwrap_or(DEFAULT_WIDTH);
        let mut page =
            Page::new(width.clamp(*WIDTHS.start(), *WIDTHS.end()), self.user_home.as_deref());
        page.is_verbose = self.is_verbose;
        page
    }

    /// Prints `document` as JSON, or as `render` draws it.
    pub fn report<D: Serialize>(
        &self,
        json: JsonFlag,
        document: &D,
        render: impl FnOnce(&mut Page, &D),
    ) -> Result<()> {
        if json.json { self.json(document) } else { self.draw(|page| render(page, document)) }
    }

    /// Prints a section's document as its engine's own command does. An engine that gave none is an error.
    pub fn section(&self, json: JsonFlag, section: &Section, now: Stamp) -> Result<Verdict> {
        match (&section.document, &section.error) {
            (None, Some(error)) => bail!("{error}"),
            (document, _) if json.json => self.json(document)?,
            (Some(document), _) => self.draw(|page| scoped::document(page, document, now))?,
            (None, None) => self.draw(|page| scoped::titled(page, section, now))?,
        }
        Ok(section.verdict)
    }

    pub fn draw(&self, render: impl FnOnce(&mut Page)) -> Result<()> {
        let mut page = self.page();
        render(&mut page);
        self.text(&self.coloured_as_chosen(&page))
    }

    /// A page's text, with its colours only where the terminal and the user want them.
    pub fn coloured_as_chosen(&self, page: &Page) -> String {
        match self.has_colour() {
            true => page.as_str().to_owned(),
            false => anstream::adapter::strip_str(page.as_str()).to_string(),
        }
    }

    pub fn has_colour(&self) -> bool {
        AutoStream::new(io::stdout(), self.color).current_choice() != ColorChoice::Never
    }

    /// One line for a pipe; indented for a terminal.
    pub fn json(&self, document: &impl Serialize) -> Result<()> {
        if self.is_terminal {
            return self.text(&(json::indented(&serde_json::to_string(document)?) + "\n"));
        }
        self.write(|stdout| {
            serde_json::to_writer(&mut *stdout, document)?;
            stdout.write_all(b"\n")
        })
    }

    /// As `json`, for a document that a CI log may show.
    pub fn json_for_log(&self, document: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(document)?;
        let json = if self.is_terminal { json::indented(&line) } else { line };
        self.text(&(ci_log::defused_json(&json) + "\n"))
    }

    /// Prints text that is already safe, as it is.
    pub fn text(&self, text: &str) -> Result<()> {
        self.write(|stdout| stdout.write_all(text.as_bytes()))
    }

    /// A closed pipe is no error: scripts read the exit code, which stays the verdict's.
    fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut stdout = io::BufWriter::with_capacity(64 * 1024, io::stdout().lock());
        match write(&mut stdout).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.closed.set(true);
                Ok(())
            }
            other => other.context("cannot write the output"),
        }
    }

    /// Whether the reader has gone, even if nothing has been written since.
    pub fn is_closed(&self) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let stdout = io::stdout();
        let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
        let answered = poll(&mut watched, Some(&Timespec::default())).is_ok();
        self.closed.get()
            || answered && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }

    /// Says on standard error why a command failed. Later lines of `message` are hints or details.
    pub fn error(&self, message: impl Display) {
        self.complain(Tone::Bad, "error:", &message.to_string());
    }

    /// For a command that is about to write, unless it is a `dry_run`.
    pub fn say_if_waiting(&self, context: &Context, dry_run: bool) {
        if !dry_run && change::is_busy(context) {
            self.complain(
                Tone::Dim,
                "waiting:",
                "another bob is changing files; this one starts when that ends",
            );
        }
    }

    pub fn warning(&self, message: impl Display) {
        self.complain(Tone::Warn, "warning:", &message.to_string());
    }

    fn complain(&self, tone: Tone, label: &str, message: &str) {
        let mut page = self.page();
        let message = ci_log::defused(message);
        let mut lines = message.lines();
        page.line(0, tone.text(label).plain(" ").plain(lines.next().unwrap_or_default()));
        lines.for_each(|line| page.line(2, line));
        // With standard error gone there is nowhere left to say so.
        let _ = AutoStream::new(io::stderr(), self.color).write_all(page.as_str().as_bytes());
    }

    /// Like `waiting`, but it stands still, since `work` may ask for a password.
    pub fn announcing<T>(&self, what: &'static str, work: impl FnOnce() -> T) -> T {
        let line = ProgressBar::new_spinner().with_message(format!("{what} …"));
        line.tick();
        let result = work();
        line.finish_and_clear();
        result
    }

    /// Does `work` under a spinner, which only a terminal's standard error shows.
    pub fn waiting<T>(&self, message: &'static str, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() {
            return work();
        }
        let spinner = ProgressBar::new_spinner().with_message(message);
        spinner.enable_steady_tick(Duration::from_millis(100));
        let result = work();
        spinner.finish_and_clear();
        result
    }
}
