//! Asking before a change, and the diff that a finding's detail shows.

use std::sync::Arc;

use super::listing::{Drawing, drawing};
use super::operation::{Operation, Proposal};
use crate::render::page::Tone;

/// The steps of one change.
pub enum Dialog {
    /// No key agrees to anything yet, so typing ahead cannot apply a diff that was never shown.
    Planning(Arc<Operation>),
    Asking(Proposal),
    Writing,
    /// There was nothing to do, or it did not all succeed.
    Telling(Drawing),
}

/// The diff of one entry's fix.
pub struct Preview {
    pub key: String,
    /// `None` once a new check has made `diff` doubtful.
    pub asked: Option<Arc<Operation>>,
    pub diff: Option<Drawing>,
}

impl Preview {
    pub fn diff_of(&self, key: &str) -> Option<&Drawing> {
        self.diff.as_ref().filter(|_| self.key == key)
    }

    pub fn outdate(&mut self) {
        self.asked = None;
    }
}

impl Dialog {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Asking(proposal) => match *proposal.operation {
                Operation::Fix(..) => "Apply this fix?",
                Operation::Ignore(..) => "Ignore this finding?",
                Operation::Undo => "Undo this?",
            },
            Self::Planning(_) | Self::Writing | Self::Telling(_) => "",
        }
    }

    pub fn content(&self) -> Drawing {
        let busy = |text| drawing(move |page| page.line(0, Tone::Dim.text(text)));
        match self {
            Self::Planning(_) => busy("Planning…"),
            Self::Writing => busy("Writing…"),
            Self::Asking(Proposal { whole: content, .. }) | Self::Telling(content) => {
                content.clone()
            }
        }
    }

    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        match self {
            Self::Planning(_) => vec![("Esc", "cancel")],
            Self::Asking(_) => vec![("j/k", "scroll"), ("y", "yes"), ("n", "no")],
            Self::Writing => Vec::new(),
            Self::Telling(_) => vec![("j/k", "scroll"), ("Esc", "back")],
        }
    }

    pub fn of_proposal(proposal: Proposal) -> Self {
        if proposal.essence.is_some() {
            Self::Asking(proposal)
        } else {
            Self::Telling(proposal.whole)
        }
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        Self::Telling(drawing(move |page| {
            page.line(0, Tone::Bad.text("error"));
            message.lines().for_each(|line| page.wrap(2, 0, line));
        }))
    }
}
