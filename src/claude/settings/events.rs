//! Hook events, and what a hook on each can do to a session.

use super::fault_at;
use crate::model::finding::{Consequence, Finding, Id};
use crate::model::text::nearest;
use crate::system::json::{self, JsonFile};

/// The events of Claude Code 2.1.358. A later version may know more, so an unknown one is no fault.
const EVENTS: [&str; 35] = [
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "Notification",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "SessionStart",
    "SessionEnd",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "PreModelSwitch",
    "PostModelSwitch",
    "PermissionRequest",
    "PermissionDenied",
    "Setup",
    "TeammateIdle",
    "TaskCreated",
    "TaskCompleted",
    "Elicitation",
    "ElicitationResult",
    "ConfigChange",
    "WorktreeCreate",
    "WorktreeRemove",
    "InstructionsLoaded",
    "CwdChanged",
    "FileChanged",
    "DirectoryAdded",
    "MessageDisplay",
    "PreSkillShellCommand",
];

/// A name this close to a known one is a slip, not a new event.
const MOST_EDITS_IN_A_SLIP: usize = 2;

/// What a hook on an event stands in front of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    /// Exit code 2 denies this, every time.
    Blocks(&'static str),
    Observes,
}

/// `None` for an event that Claude Code does not know, whose hooks never run.
pub fn power_of(event: &str) -> Option<Power> {
    match event {
        "PreToolUse" => Some(Power::Blocks("tool call")),
        "UserPromptSubmit" => Some(Power::Blocks("prompt")),
        _ => EVENTS.contains(&event).then_some(Power::Observes),
    }
}

pub fn check(file: &JsonFile) -> Vec<Finding> {
    let events = file.value["hooks"].as_object().into_iter().flat_map(|events| events.keys());
    let unknown = |event: &String| {
        let slip = nearest(event, EVENTS).filter(|&(_, edits)| edits <= MOST_EDITS_IN_A_SLIP);
        let (cause, effect) = match slip {
            Some((known, _)) => (format!("should be {known}"), "its hooks never run"),
            None => (
                "not a known event".to_owned(),
                "its hooks run only on a Claude Code that knows it",
            ),
        };
        fault_at(
            file,
            &json::child("/hooks", event),
            Id::SettingsUnknownEvent,
            Consequence::GuardOff,
            &cause,
            effect,
        )
        .note_if(slip.is_none())
    };
    events.filter(|event| power_of(event).is_none()).map(unknown).collect()
}
