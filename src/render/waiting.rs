//! `waiting for you:`

use super::page::{Page, Tone};
use crate::envelope::Waiting;
use crate::model::shell::ShellLine;

const SHOWN_ON_THE_FRONT_DOOR: usize = 3;

pub fn all(page: &mut Page, waiting: &[Waiting]) {
    if !waiting.is_empty() {
        page.gap();
        page.line(0, Tone::Warn.text("waiting for you:"));
    }
    for Waiting { message, command, .. } in waiting {
        page.wrap(2, 2, message);
        page.command(4, Tone::Dim.text("see:"), command);
    }
}

pub fn first_few(page: &mut Page, waiting: &[Waiting]) {
    let (shown, more) = waiting.split_at(waiting.len().min(SHOWN_ON_THE_FRONT_DOOR));
    all(page, shown);
    if !more.is_empty() {
        page.line(
            2,
            Tone::Dim.text(format!("and {} more: {}", more.len(), ShellLine::new("bob actions"))),
        );
    }
}
