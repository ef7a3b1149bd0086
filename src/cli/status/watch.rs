//! `bob status --watch`. Only the last round is kept, so memory stays flat.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::draw;
use super::request::Format;
use crate::cli::output::Output;
use crate::envelope::Envelope;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::render::page::Tone;
use crate::system::context::Context;
use crate::system::json;
use crate::system::signals::Suspension;

/// How soon a closed pipe or a resized window is noticed.
const TICK: Duration = Duration::from_millis(100);

const ENTER_SCREEN: &str = "\x1b[?1049h";
const LEAVE_SCREEN: &str = "\x1b[?1049l";
const TO_TOP: &str = "\x1b[H";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_BELOW: &str = "\x1b[J";

/// Ends with 0 on Ctrl-C or a closed pipe: there is no one verdict to report.
pub fn watch(
    mut context: Context,
    output: &Output,
    interval: Duration,
    format: Format,
    grade: impl Fn(&Context) -> Result<Envelope>,
) -> Result<Verdict> {
    context.supervisor.stop_gently();
    let screen = (output.is_terminal && format == Format::Table)
        .then(|| Screen::enter(output))
        .transpose()?;
    let mut printed = None;
    loop {
        let envelope = grade(&context)?;
        let is_over = || context.supervisor.is_interrupted() || output.is_closed();
        // A round whose children were just killed says nothing true.
        if screen.is_none() && !is_over() {
            print_if_changed(output, &envelope, format, &mut printed)?;
        }
        let next_round = Instant::now() + interval;
        let mut drawn_for = None;
        loop {
            if is_over() {
                return Ok(Verdict::Ok);
            }
            if let Some(screen) = &screen
                && (screen.suspend_if_asked()? || drawn_for != Some(output.terminal_size()))
            {
                drawn_for = Some(output.terminal_size());
                screen.redraw(&envelope, interval)?;
            }
            let Some(left) = next_round.checked_duration_since(Instant::now()) else { break };
            context.supervisor.sleep(left.min(TICK));
        }
        context.advance_clock();
    }
}

fn print_if_changed(
    output: &Output,
    envelope: &Envelope,
    format: Format,
    printed: &mut Option<String>,
) -> Result<()> {
    let line = json::on_one_line(&serde_json::to_string(envelope)?);
    // A document that is too deep to take apart is compared as it is.
    let essence = serde_json::from_str(&line)
        .map_or_else(|_| line.clone(), |value| without_time(value).to_string());
    if printed.as_ref() == Some(&essence) {
        return Ok(());
    }
    let is_first = printed.replace(essence).is_none();
    match format {
        Format::Json => output.text(&(line + "\n")),
        Format::Table if !is_first => {
            output.text("\n").and_then(|()| output.draw(|page| draw(page, envelope, format)))
        }
        _ => output.draw(|page| draw(page, envelope, format)),
    }
}

fn without_time(value: Value) -> Value {
    match value {
        Value::String(text) if text.contains(':') && Stamp::parse(&text).is_some() => {
            Value::Bool(true)
        }
        Value::Array(items) => items.into_iter().map(without_time).collect(),
        Value::Object(fields) => {
            // A section's line can hold an age.
            let is_section = fields.contains_key("graded") && fields.contains_key("engine");
            let is_age = |name: &str| name == "age_seconds" || is_section && name == "line";
            fields
                .into_iter()
                .filter(|(name, _)| !is_age(name))
                .map(|(name, value)| (name, without_time(value)))
                .collect()
        }
        other => other,
    }
}

/// The terminal's alternate screen, which gives the user's own back when it is dropped.
struct Screen<'a> {
    output: &'a Output,
    suspension: Suspension,
}

impl<'a> Screen<'a> {
    fn enter(output: &'a Output) -> Result<Self> {
        let suspension = Suspension::hold_back()?;
        output.text(ENTER_SCREEN).map(|()| Self { output, suspension })
    }

    /// Gives the shell its screen for as long as Ctrl-Z stops this process. True when that
    /// happened, and the screen is blank again.
    fn suspend_if_asked(&self) -> Result<bool> {
        let is_asked_for = self.suspension.is_asked_for();
        if is_asked_for {
            self.output.text(LEAVE_SCREEN)?;
            self.suspension.grant()?;
            self.output.text(ENTER_SCREEN)?;
        }
        Ok(is_asked_for)
    }

    /// In a window that is too short the middle gives way, so that `next:` stays in sight.
    fn redraw(&self, envelope: &Envelope, interval: Duration) -> Result<()> {
        const KEPT_AT_END: usize = 3;
        let mut page = self.output.page();
        draw(&mut page, envelope, Format::Table);
        page.gap();
        page.line(
            0,
            Tone::Dim.text(format!("every {}; Ctrl-C ends", humantime::format_duration(interval))),
        );
        let text = self.output.coloured_as_chosen(&page);
        let mut lines: Vec<_> = text.lines().collect();
        let (rows, columns) = self.output.terminal_size().unwrap_or((usize::MAX, usize::MAX));
        let height = |line: &&str| textwrap::core::display_width(line).div_ceil(columns).max(1);
        let mut needed: usize = lines.iter().map(height).sum();
        while needed > rows && lines.len() > KEPT_AT_END {
            needed -= height(&lines.remove(lines.len() - KEPT_AT_END - 1));
        }
        // A line that wraps also clears the further rows that it takes.
        let frame: Vec<_> = lines
            .iter()
            .map(|line| {
                if height(line) > 1 {
                    format!("{CLEAR_BELOW}{line}")
                } else {
                    format!("{CLEAR_LINE}{line}")
                }
            })
            .collect();
        self.output.text(&format!("{TO_TOP}{}{CLEAR_BELOW}", frame.join("\n")))
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        let _ = self.output.text(LEAVE_SCREEN);
    }
}
