//! Hook events, and what a hook on each can do to a session.

/// What an event's matcher is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matched {
    Tool,
    Agent,
    /// One of these words.
    Words(&'static [&'static str]),
    /// The matcher is ignored, and the hook always fires.
    Nothing,
    Unmeasured,
}

#[derive(Debug, PartialEq, Eq)]
pub struct HookEvent {
    pub name: &'static str,
    pub matched: Matched,
    /// Exit code 2 refuses the prompt or the tool call.
    pub can_block: bool,
    /// Rather than run without a malformed hook, Claude Code drops its whole settings file.
    pub is_strict: bool,
    /// Types of handler that it never runs.
    pub unsupported: &'static [&'static str],
}

const fn event(name: &'static str, matched: Matched) -> HookEvent {
    HookEvent { name, matched, can_block: false, is_strict: false, unsupported: &[] }
}

pub const PRE_TOOL_USE: &str = "PreToolUse";

const START_SOURCES: &[&str] = &["startup", "resume", "clear", "compact", "fork"];
const END_REASONS: &[&str] =
    &["clear", "resume", "logout", "prompt_input_exit", "bypass_permissions_disabled", "other"];

pub static EVENTS: [HookEvent; 35] = [
    HookEvent { can_block: true, is_strict: true, ..event(PRE_TOOL_USE, Matched::Tool) },
    HookEvent { is_strict: true, ..event("PermissionRequest", Matched::Tool) },
    HookEvent { can_block: true, ..event("UserPromptSubmit", Matched::Nothing) },
    HookEvent {
        unsupported: &["http", "prompt", "agent"],
        ..event("SessionStart", Matched::Words(START_SOURCES))
    },
    event("SessionEnd", Matched::Words(END_REASONS)),
    event("PostToolUse", Matched::Tool),
    event("PostToolUseFailure", Matched::Tool),
    event("PermissionDenied", Matched::Tool),
    event("SubagentStart", Matched::Agent),
    event("SubagentStop", Matched::Agent),
    event("PreCompact", Matched::Words(&["manual", "auto"])),
    event("PostCompact", Matched::Words(&["manual", "auto"])),
    event("Setup", Matched::Words(&["init", "maintenance"])),
    event("Stop", Matched::Nothing),
    event("PostToolBatch", Matched::Nothing),
    event("CwdChanged", Matched::Nothing),
    event("MessageDisplay", Matched::Nothing),
    event("Notification", Matched::Unmeasured),
    event("UserPromptExpansion", Matched::Unmeasured),
    event("StopFailure", Matched::Unmeasured),
    event("Interrupt", Matched::Unmeasured),
    event("PreModelSwitch", Matched::Unmeasured),
    event("PostModelSwitch", Matched::Unmeasured),
    event("TeammateIdle", Matched::Unmeasured),
    event("TaskCreated", Matched::Unmeasured),
    event("TaskCompleted", Matched::Unmeasured),
    event("Elicitation", Matched::Unmeasured),
    event("ElicitationResult", Matched::Unmeasured),
    event("ConfigChange", Matched::Unmeasured),
    event("WorktreeCreate", Matched::Unmeasured),
    event("WorktreeRemove", Matched::Unmeasured),
    event("InstructionsLoaded", Matched::Unmeasured),
    event("FileChanged", Matched::Unmeasured),
    event("DirectoryAdded", Matched::Unmeasured),
    event("PreSkillShellCommand", Matched::Unmeasured),
];

pub fn named(name: &str) -> Option<&'static HookEvent> {
    EVENTS.iter().find(|event| event.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    EVENTS.iter().map(|event| event.name)
}
