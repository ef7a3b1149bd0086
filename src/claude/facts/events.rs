//! Hook events, and what a hook on each can do to a session.

/// What an event's matcher is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matched {
    Tool,
    Agent,
    /// One of these words.
    Words(&'static [&'static str]),
    /// A name of which no list is kept: a command's, a file's, a model's, or a kind of error or notice.
    Name,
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
pub const POST_TOOL_USE: &str = "PostToolUse";
pub const POST_TOOL_USE_FAILURE: &str = "PostToolUseFailure";
pub const USER_PROMPT_SUBMIT: &str = "UserPromptSubmit";
pub const SESSION_START: &str = "SessionStart";
pub const STOP: &str = "Stop";

const START_SOURCES: &[&str] = &["startup", "resume", "clear", "compact", "fork"];
const END_REASONS: &[&str] =
    &["clear", "resume", "logout", "prompt_input_exit", "bypass_permissions_disabled", "other"];

const LOAD_REASONS: &[&str] =
    &["session_start", "nested_traversal", "path_glob_match", "include", "compact"];
const CONFIG_SOURCES: &[&str] =
    &["user_settings", "project_settings", "local_settings", "policy_settings", "skills"];

pub static EVENTS: [HookEvent; 35] = [
    HookEvent { can_block: true, is_strict: true, ..event(PRE_TOOL_USE, Matched::Tool) },
    HookEvent { is_strict: true, ..event("PermissionRequest", Matched::Tool) },
    HookEvent { can_block: true, ..event(USER_PROMPT_SUBMIT, Matched::Nothing) },
    HookEvent {
        unsupported: &["http", "prompt", "agent"],
        ..event(SESSION_START, Matched::Words(START_SOURCES))
    },
    event("SessionEnd", Matched::Words(END_REASONS)),
    event(POST_TOOL_USE, Matched::Tool),
    event(POST_TOOL_USE_FAILURE, Matched::Tool),
    event("PermissionDenied", Matched::Tool),
    event("SubagentStart", Matched::Agent),
    event("SubagentStop", Matched::Agent),
    event("PreCompact", Matched::Words(&["manual", "auto"])),
    event("PostCompact", Matched::Words(&["manual", "auto"])),
    event("Setup", Matched::Words(&["init", "maintenance"])),
    event(STOP, Matched::Nothing),
    event("PostToolBatch", Matched::Nothing),
    event("CwdChanged", Matched::Nothing),
    event("MessageDisplay", Matched::Nothing),
    event("Notification", Matched::Name),
    event("UserPromptExpansion", Matched::Name),
    event("StopFailure", Matched::Name),
    event("Interrupt", Matched::Unmeasured),
    event("PreModelSwitch", Matched::Name),
    event("PostModelSwitch", Matched::Name),
    event("TeammateIdle", Matched::Unmeasured),
    event("TaskCreated", Matched::Nothing),
    event("TaskCompleted", Matched::Nothing),
    event("Elicitation", Matched::Unmeasured),
    event("ElicitationResult", Matched::Unmeasured),
    event("ConfigChange", Matched::Words(CONFIG_SOURCES)),
    event("WorktreeCreate", Matched::Unmeasured),
    event("WorktreeRemove", Matched::Unmeasured),
    event("InstructionsLoaded", Matched::Words(LOAD_REASONS)),
    event("FileChanged", Matched::Name),
    event("DirectoryAdded", Matched::Unmeasured),
    event("PreSkillShellCommand", Matched::Tool),
];

pub fn named(name: &str) -> Option<&'static HookEvent> {
    EVENTS.iter().find(|event| event.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    EVENTS.iter().map(|event| event.name)
}

/// Whether each call or each prompt waits for its hooks.
pub fn holds_up_each_step(event: &HookEvent) -> bool {
    [PRE_TOOL_USE, POST_TOOL_USE, USER_PROMPT_SUBMIT].contains(&event.name)
}

/// What one run of its hooks is for, where a transcript shows each of these, and so also the runs that left no record.
pub fn counted_as(event: &HookEvent) -> Option<&'static str> {
    match event.name {
        PRE_TOOL_USE | POST_TOOL_USE | POST_TOOL_USE_FAILURE => Some("call"),
        USER_PROMPT_SUBMIT => Some("prompt"),
        SESSION_START => Some("start"),
        STOP | "SubagentStop" => Some("turn"),
        _ => None,
    }
}
