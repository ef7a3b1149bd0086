//! `bob status --watch`. Only the last round is kept, so memory stays flat.

use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::draw;
use super::request::Format;
use super::screen::Screen;
use super::timeless::without_time;
use crate::cli::output::Output;
use crate::envelope::Envelope;
use crate::model::verdict::Verdict;
use crate::render::page::Tone;
use crate::syntax::json;
use crate::system::context::Context;
use crate::ui::watch_list::WatchList;

/// How soon a closed pipe or a resized window is noticed.
const TICK: Duration = Duration::from_millis(100);

/// How often the files are looked at between two rounds.
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// A round starts after each `interval`, and as soon as a file that the last one read has changed.
/// Ends with 0 on Ctrl-C or a closed pipe: there is no one verdict to report.
pub fn watch(
    mut context: Context,
    output: &Output,
    interval: Duration,
    format: Format,
    grade: impl Fn(&Context) -> Result<Envelope>,
) -> Result<Verdict> {
    context.supervisor.stop_gently();
    let mut screen =
        (output.is_terminal && format == Format::Table).then(|| Screen::new(output)).transpose()?;
    let (mut printed, mut watched) = (None, WatchList::default());
    loop {
        let began = SystemTime::now();
        watched.look();
        let envelope = grade(&context)?;
        if interval > LOOK_EVERY {
            watched.replace(&context.files, began);
        }
        let is_over = || context.supervisor.is_interrupted() || output.is_closed();
        // A round whose children were just killed says nothing true.
        if screen.is_none() && !is_over() {
            print_if_changed(output, &envelope, format, &mut printed)?;
        }
        let (next_round, mut looked) = (Instant::now() + interval, Instant::now());
        screen.iter_mut().for_each(Screen::invalidate);
        loop {
            if is_over() {
                return Ok(Verdict::Ok);
            }
            if let Some(screen) = &mut screen {
                screen.keep_showing(|| frame(output, &envelope, interval))?;
            }
            let Some(left) = next_round.checked_duration_since(Instant::now()) else { break };
            context.supervisor.sleep(left.min(TICK));
            if looked.elapsed() >= LOOK_EVERY {
                looked = Instant::now();
                if watched.has_changed() {
                    break;
                }
            }
        }
        context.start_round();
    }
}

fn frame(output: &Output, envelope: &Envelope, interval: Duration) -> String {
    let mut page = output.page();
    draw(&mut page, envelope, Format::Table);
    page.gap();
    page.line(
        0,
        Tone::Dim.text(format!("every {}; Ctrl-C ends", humantime::format_duration(interval))),
    );
    output.coloured_as_chosen(&page)
}

fn print_if_changed(
    output: &Output,
    envelope: &Envelope,
    format: Format,
    printed: &mut Option<String>,
) -> Result<()> {
    let line = json::on_one_line(&serde_json::to_string(envelope)?);
    // A document that is too deep to take apart is compared as it is.
    let essence = serde_json::to_value(envelope).map_or_else(
        |_| line.clone(),
        |value| without_time(value, envelope.generated_at).to_string(),
    );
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
