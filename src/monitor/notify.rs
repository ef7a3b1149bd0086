//! The words of a notification, and the program that delivers them.

use std::path::Path;

use super::clipped::Name;
use super::event::{Event, Gate, PlacedEvent};
use super::observe::Observation;
use crate::model::path::name_of;
use crate::model::secrets::mask_tokens;
use crate::model::text::{printable, some_of, with_tilde};
use crate::system::context::Context;
use crate::system::process::{Program, RunError};

/// The text arrives as arguments, so none of it is ever read as AppleScript.
const APPLESCRIPT: [&str; 6] = [
    "-e",
    "on run argv",
    "-e",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "-e",
    "end run",
];

/// `notify-send` reads backslash escapes in a body, and the desktop reads markup.
const BODY_ESCAPES: [(&str, &str); 4] =
    [("\\", "\\\\"), ("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")];

pub fn deliver(context: &Context, about: &PlacedEvent, seen: &Observation) -> Result<(), RunError> {
    let (title, body) = words(about, seen);
    let mut body = printable(&with_tilde(&body, &context.user_home)).into_owned();
    let is_installed = |program: &str| context.find_program(Path::new(program)).is_some();
    let program = match &context.config.notify.command {
        Some(command) if command.program.contains('/') => {
            Program::new(context, context.configured(command.program.as_ref())).args(&command.args)
        }
        Some(command) => Program::new(context, &command.program).args(&command.args),
        None if !is_installed("notify-send") && is_installed("osascript") => {
            Program::new(context, "osascript").args(APPLESCRIPT)
        }
        None => {
            body = BODY_ESCAPES.iter().fold(body, |body, (from, to)| body.replace(from, to));
            Program::new(context, "notify-send").args(["--app-name=bob", "--"])
        }
    };
    program.args([title, &body]).in_folder(Path::new("/")).output().map(drop)
}

/// A title and a body. Each starts with fixed words, so neither can pass for an option.
fn words(about: &PlacedEvent, seen: &Observation) -> (&'static str, String) {
    match &about.event {
        Event::GateReached(Gate { work_item, gate }) => (
            "bob: a work item waits for you",
            format!("In {}, {work_item} has reached {gate}.", place(about.project.as_ref())),
        ),
        Event::MachineSeen { machine, .. } => (
            "bob: a new machine is in the share",
            format!("The config does not declare {machine}. See bob fleet view."),
        ),
        _ if seen.seen.values().any(|it| *it == Event::RunStarted) => {
            ("bob: a warp-drive run is at risk", risk("run", seen))
        }
        _ => ("bob: a Claude Code session is at risk", risk("session", seen)),
    }
}

fn risk(work: &str, observation: &Observation) -> String {
    let (mut runs, mut causes) = (Vec::new(), Vec::new());
    for (subject, event) in &observation.seen {
        match event {
            Event::RunStarted => runs.push(place(subject.project.as_ref())),
            Event::FindingRaised(fault) if fault.blocking => causes.push(fault.message.to_string()),
            Event::Graded { section, error: Some(error), .. } => {
                causes.push(format!("{section}: {error}"));
            }
            _ => {}
        }
    }
    if runs.is_empty() {
        runs.extend(observation.sessions.iter().map(|session| mask_tokens(&name_of(&session.cwd))));
    }
    format!("While a {work} is going in {}: {}", some_of(&runs), some_of(&causes))
}

fn place(project: Option<&Name>) -> String {
    project.map(|root| name_of(root.as_path())).unwrap_or_default()
}
