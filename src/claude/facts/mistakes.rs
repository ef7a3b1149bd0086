//! Keys that people write, and that Claude Code does not read.

/// Names from flags, other tools and older versions, and the key that does their work.
pub const MISTAKEN_SETTINGS: [(&str, &str); 12] = [
    ("allowedTools", "permissions.allow"),
    ("disallowedTools", "permissions.deny"),
    ("deniedTools", "permissions.deny"),
    ("permissionMode", "permissions.defaultMode"),
    ("permissions.allowed", "permissions.allow"),
    ("permissions.allowedTools", "permissions.allow"),
    ("permissions.denied", "permissions.deny"),
    ("permissions.block", "permissions.deny"),
    ("permissions.disallow", "permissions.deny"),
    ("permissions.disallowedTools", "permissions.deny"),
    ("permissions.mode", "permissions.defaultMode"),
    ("permissions.hooks", "hooks"),
];

/// Keys that are ignored, each with the one that was meant.
pub const MISSPELT_IN_SKILLS: [(&str, &str); 5] = [
    ("disable_model_invocation", "disable-model-invocation"),
    ("disableModelInvocation", "disable-model-invocation"),
    ("user_invocable", "user-invocable"),
    ("allowed_tools", "allowed-tools"),
    ("allowedTools", "allowed-tools"),
];

pub const MISSPELT_IN_AGENTS: [(&str, &str); 6] = [
    ("allowed-tools", "tools"),
    ("allowed_tools", "tools"),
    ("allowedTools", "tools"),
    ("disallowed-tools", "disallowedTools"),
    ("disallowed_tools", "disallowedTools"),
    ("permission-mode", "permissionMode"),
];

pub const MISSPELT_MEMORY: [&str; 3] = ["claude.md", "Claude.md", "CLAUDE.MD"];

/// A bare `bob fix` takes a key that is a letter or two from one of these for that key. No other
/// word is so close to one of them, and none of them loosens anything by itself.
#[rustfmt::skip]
pub const SAFE_TO_CORRECT: [&str; 9] = [
    "permissions", "permissions.deny", "permissions.ask", "hooks", "statusLine", "cleanupPeriodDays",
    "includeCoAuthoredBy", "outputStyle", "disabledMcpjsonServers",
];

/// Earlier versions wrote these into the settings, so they are no misspelling.
pub const RETIRED_SETTINGS: [&str; 4] =
    ["feedbackSurveyState", "autoUpdates", "autoUpdaterStatus", "learnMode"];

/// People write these to keep files from Claude, and nothing reads them.
pub const IGNORE_FILE: &str = ".claudeignore";
pub const IGNORE_KEY: &str = "ignorePatterns";
