//! What a hook gets from each event, and what Claude Code does with its answer.

pub struct Contract {
    pub event: &'static str,
    /// The fields of its input that not every event has, separated by spaces.
    pub fields: &'static str,
    /// The keys of `WRAPPER` beside `hookEventName`. `None` where the event takes no such object.
    pub answers: Option<&'static str>,
    pub output: Output,
}

/// What becomes of plain text on standard output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// The model gets up to `LONGEST_CONTEXT` of it.
    Context,
    /// People expect the model to get it, and it does not.
    Unseen,
    /// It is the path of the new worktree.
    Worktree,
    Other,
}

pub const WRAPPER: &str = "hookSpecificOutput";
/// The keys of `WRAPPER` that refuse or inform. An event ignores those that it does not take.
pub const WRAPPED_KEYS: [&str; 3] = ["permissionDecision", "additionalContext", "decision"];
pub const DECISIONS: [&str; 2] = ["approve", "block"];
pub const PERMISSION_DECISIONS: [&str; 4] = ["allow", "deny", "ask", "defer"];

/// In UTF-16 units. Of more, the model gets the first 2 KB and the path of a file.
pub const LONGEST_CONTEXT: usize = 10_000;

/// Exit code 2 on these sends Claude back to work.
pub const STOPS: [&str; 2] = ["Stop", "SubagentStop"];

const fn contract(
    event: &'static str,
    fields: &'static str,
    answers: Option<&'static str>,
    output: Output,
) -> Contract {
    Contract { event, fields, answers, output }
}

const CONTEXT: Option<&str> = Some("additionalContext");

#[rustfmt::skip]
static CONTRACTS: [Contract; 14] = [
    contract("PreToolUse", "tool_name tool_input",
        Some("permissionDecision permissionDecisionReason updatedInput additionalContext"), Output::Unseen),
    contract("PostToolUse", "tool_name tool_input tool_response", CONTEXT, Output::Unseen),
    contract("PostToolUseFailure", "tool_name tool_input", CONTEXT, Output::Unseen),
    contract("PermissionRequest", "tool_name tool_input", Some("decision"), Output::Other),
    contract("UserPromptSubmit", "prompt", CONTEXT, Output::Context),
    contract("SessionStart", "", CONTEXT, Output::Context),
    contract("SessionEnd", "", None, Output::Other),
    contract("Stop", "stop_hook_active", CONTEXT, Output::Unseen),
    contract("SubagentStart", "", CONTEXT, Output::Unseen),
    contract("SubagentStop", "stop_hook_active", CONTEXT, Output::Unseen),
    contract("PreCompact", "", None, Output::Other),
    contract("PostCompact", "", None, Output::Other),
    contract("Notification", "", CONTEXT, Output::Other),
    contract("WorktreeCreate", "", Some("worktreePath"), Output::Worktree),
];

/// `None` for an event that was not measured.
pub fn of(event: &str) -> Option<&'static Contract> {
    CONTRACTS.iter().find(|contract| contract.event == event)
}

/// Fields that scripts read, each with the real one that was meant.
pub const MEANT_FIELDS: [(&str, &str); 11] = [
    ("tool_name", "tool_name"),
    ("toolName", "tool_name"),
    ("tool_input", "tool_input"),
    ("toolInput", "tool_input"),
    ("tool_args", "tool_input"),
    ("tool_response", "tool_response"),
    ("tool_output", "tool_response"),
    ("tool_result", "tool_response"),
    ("toolOutput", "tool_response"),
    ("user_prompt", "prompt"),
    ("userPrompt", "prompt"),
];
