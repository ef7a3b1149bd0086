//! How the app takes an operation from its preview, through the question, to its result.

use super::app::{App, Effect, InputMode};
use super::dialog::{Dialog, Preview};
use super::keys::Intent;
use super::operation::{Conclusion, Operation, Proposal};
use super::worker::Job;
use crate::diagnostic::Finding;
use crate::render::page::{Line, Tone};
use anyhow::Result;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::path::Path;
use std::sync::Arc;

impl App {
    /// The selection's fix, if `bob fix` has one.
    pub fn fix(&self) -> Option<Operation> {
        let concern = self.selected()?.concern.as_ref()?;
        Some(Operation::Fix(
            concern.fixable()?.clone().into(),
            concern.folder().map(Path::to_owned),
        ))
    }

    pub fn ignorable(&self) -> Option<&Finding> {
        self.selected()?.concern.as_ref()?.finding().filter(|finding| finding.ignored.is_none())
    }

    pub fn type_reason(&mut self, key: KeyEvent) -> Option<Effect> {
        let InputMode::GivingReason(finding, reason) = &mut self.mode else { return None };
        match key.code {
            KeyCode::Enter if !reason.trim().is_empty() => {
                let operation = Operation::Ignore(finding.clone(), reason.trim().to_owned());
                return Some(self.begin(operation));
            }
            KeyCode::Esc => self.mode = InputMode::Browsing,
            KeyCode::Backspace => drop(reason.pop()),
            KeyCode::Char(c) if !key.modifiers.contains(KeyModifiers::CONTROL) => reason.push(c),
            _ => {}
        }
        None
    }

    pub fn begin(&mut self, operation: Operation) -> Effect {
        let operation = Arc::new(operation);
        // The worker answers only the newest question.
        self.preview.iter_mut().for_each(Preview::outdate);
        self.enter(InputMode::Dialog(Dialog::Planning(Arc::clone(&operation))));
        Effect::Ask(Job::Propose(operation))
    }

    pub fn answer(&mut self, intent: Option<Intent>) -> Option<Effect> {
        match (&self.mode, intent) {
            (InputMode::Dialog(Dialog::Asking(proposal)), Some(Intent::Agree)) => {
                let job = Job::CarryOut(proposal.clone());
                self.enter(InputMode::Dialog(Dialog::Writing));
                return Some(Effect::Ask(job));
            }
            (InputMode::Dialog(Dialog::Writing), _) => {}
            (InputMode::Dialog(Dialog::Telling(_)), _)
            | (_, Some(Intent::Back | Intent::Quit | Intent::Decline)) => {
                self.enter(InputMode::Browsing);
            }
            _ => {}
        }
        None
    }

    /// Asks for the selection's diff, unless that has been done.
    pub fn wanted_preview(&mut self) -> Option<Job> {
        let operation =
            Arc::new(self.fix().filter(|_| !matches!(self.mode, InputMode::Dialog(_)))?);
        let key = self.selected()?.key.clone();
        let known = self.preview.take().filter(|preview| preview.key == key);
        let preview =
            self.preview.insert(known.unwrap_or(Preview { key, asked: None, diff: None }));
        if preview.asked.is_some() {
            return None;
        }
        preview.asked = Some(Arc::clone(&operation));
        Some(Job::Propose(operation))
    }

    pub fn proposed(&mut self, operation: &Arc<Operation>, proposal: Result<Proposal>) {
        let is_this = |asked: &Arc<Operation>| Arc::ptr_eq(asked, operation);
        if matches!(&self.mode, InputMode::Dialog(Dialog::Planning(asked)) if is_this(asked)) {
            let dialog =
                proposal.map_or_else(|error| Dialog::of_error(&error), Dialog::of_proposal);
            self.enter(InputMode::Dialog(dialog));
        } else if let Some(preview) = &mut self.preview
            && preview.asked.as_ref().is_some_and(is_this)
        {
            preview.diff = proposal.ok().map(|proposal| proposal.diff);
        }
    }

    pub fn concluded(&mut self, conclusion: Result<Conclusion>) {
        self.is_checking = true;
        let (mode, notice): (_, Option<Line>) = match conclusion {
            Ok(Conclusion::Done(line)) => (InputMode::Browsing, Some(line)),
            Ok(Conclusion::Outdated(proposal)) => {
                let hint = if proposal.essence.is_some() { " y agrees to this diff." } else { "" };
                let notice = Tone::Warn.text("Files changed meanwhile.").plain(hint);
                (InputMode::Dialog(Dialog::of_proposal(proposal)), Some(notice))
            }
            Ok(Conclusion::Incomplete(report)) => {
                (InputMode::Dialog(Dialog::Telling(report)), None)
            }
            Err(error) => (InputMode::Dialog(Dialog::of_error(&error)), None),
        };
        self.enter(mode);
        self.notice = notice;
    }
}
