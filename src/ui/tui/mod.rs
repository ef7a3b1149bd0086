//! `bob tui`. This thread only draws and acts on keys; `worker` checks and fixes.

mod app;
mod board;
mod dialog;
mod draw;
mod in_effect;
mod keys;
mod list;
mod listing;
mod machines;
mod operating;
mod operation;
mod terminal;
mod theme;
mod worker;

use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{io, thread};

use anyhow::{Context as _, Result, bail};
use crossterm::event::{self, Event, KeyEventKind};

use self::app::{App, Effect};
use self::terminal::FullScreen;
use self::theme::Theme;
use self::worker::{Job, Update, Worker};
use super::Follower;
use crate::system::terminal::run_attached;

/// How soon a signal is noticed.
const TICK: Duration = Duration::from_millis(100);

enum LoopEvent {
    Input(io::Result<Event>),
    Update(Update),
}

/// Runs until the user quits or `is_over`, and leaves the terminal as it was.
pub fn run(follower: Follower, has_colour: bool, is_over: impl Fn() -> bool) -> Result<()> {
    let (sender, messages) = mpsc::channel();
    let mut app = App::new(follower.page.clone());
    let supervisor = follower.supervisor.clone();
    let updates = sender.clone();
    let worker =
        Worker::start(follower, move |update| drop(updates.send(LoopEvent::Update(update))));
    let mut screen = FullScreen::enter().context("cannot use the terminal")?;
    let read_next = read_input(sender);
    let theme = Theme { has_colour };
    // Nothing is drawn until the first message or tick, so a quick check shows no empty frame.
    let mut is_drawn = false;
    while !is_over() {
        match messages.recv_timeout(TICK) {
            Ok(LoopEvent::Update(update)) => app.update(update),
            Ok(LoopEvent::Input(event)) => {
                let effect = match event.context("cannot read the keyboard")? {
                    Event::Key(key) if key.kind != KeyEventKind::Release => app.press(key),
                    _ => None,
                };
                match effect {
                    None => {}
                    Some(Effect::Quit) => break,
                    Some(Effect::Suspend) => screen.suspend()?,
                    Some(Effect::Copy(text)) => screen.copy(&text)?,
                    Some(Effect::Ask(job)) => worker.ask(job),
                    Some(Effect::Edit(editor)) => {
                        let ended = screen.lend(|| run_attached(&supervisor, &editor))?;
                        app.edited(&editor, ended.is_ok_and(|status| status.success()));
                        worker.ask(Job::Check);
                    }
                }
                let _ = read_next.send(());
            }
            Err(_) if worker.has_ended() => bail!("the check ended unexpectedly"),
            Err(_) if is_drawn => continue,
            Err(_) => {}
        }
        let drawn = screen.draw(|frame| draw::screen(frame, &mut app, theme));
        if !is_over() {
            drawn.context("cannot draw")?;
        }
        is_drawn = true;
        app.wanted_preview().into_iter().for_each(|job| worker.ask(job));
    }
    Ok(())
}

/// Reads one event for each `()` that it is sent, so that it takes no key from an editor.
fn read_input(messages: Sender<LoopEvent>) -> Sender<()> {
    let (read_next, wanted) = mpsc::channel();
    thread::spawn(move || {
        while messages.send(LoopEvent::Input(event::read())).is_ok() && wanted.recv().is_ok() {}
    });
    read_next
}
