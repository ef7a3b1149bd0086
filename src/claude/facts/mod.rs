//! What is known about Claude Code, as data. All of it was measured on `VERSION`; the conformance
//! test replays those measurements. A later version may know more names, so an unknown one is weak
//! evidence of a mistake.

pub mod commands;
pub mod contract;
pub mod defaults;
pub mod events;
pub mod extensions;
pub mod files;
pub mod hooks;
pub mod keys;
pub mod mistakes;
pub mod records;
pub mod servers;
pub mod sites;
pub mod switches;
pub mod tools;
pub mod versions;

pub const VERSION: &str = "2.1.358";

/// The words for `permissions.defaultMode` and an agent's `permissionMode`.
pub const MODES: &[&str] =
    &["acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"];

/// Variables that a project's `env` cannot set.
pub const RESERVED_VARIABLES: [&str; 2] = ["CLAUDE_CONFIG_DIR", "TMPDIR"];

/// Variables that tutorials hand to hooks, and that Claude Code never sets.
pub const INVENTED_VARIABLES: [&str; 5] =
    ["CLAUDE_FILE_PATH", "CLAUDE_TOOL_", "CLAUDE_USER_PROMPT", "TOOL_INPUT", "TOOL_OUTPUT"];

pub const BUILT_IN_AGENTS: [&str; 6] =
    ["claude", "claude-code-guide", "Explore", "general-purpose", "Plan", "statusline-setup"];

pub const BUILT_IN_STYLES: [&str; 5] =
    ["default", "explanatory", "learning", "proactive", "concise"];

#[rustfmt::skip]
pub const BUNDLED_SKILLS: [&str; 16] = [
    "batch", "claude-api", "code-review", "dataviz", "debug", "deep-research", "doctor",
    "fewer-permission-prompts", "loop", "plugin-authoring", "run", "run-skill-generator",
    "simplify", "update-config", "verify", "workflow-authoring",
];

/// The characters of one skill's description that reach the model.
pub const LONGEST_DESCRIPTION: usize = 1536;
/// The characters that all descriptions share, and those that the bundled skills take of them.
pub const DESCRIPTION_BUDGET: usize = 30_000;
pub const BUNDLED_DESCRIPTIONS: usize = 6000;

pub const LARGEST_MEMORY_FILE: u64 = 4 * 1024 * 1024;
pub const MOST_IMPORT_HOPS: usize = 4;

/// Keys whose value is a shell command, and what follows when it cannot start.
pub const HELPERS: [(&str, &str); 10] = [
    ("customHeadersHelper", "requests go out without their headers"),
    ("proxyAuthHelper", "the proxy gets no credentials"),
    ("statusLine.command", "the status line stays blank"),
    ("apiKeyHelper", "requests go out without a key"),
    ("awsAuthRefresh", "AWS credentials are not refreshed"),
    ("awsCredentialExport", "AWS credentials are not exported"),
    ("gcpAuthRefresh", "Google Cloud credentials are not refreshed"),
    ("otelHeadersHelper", "telemetry goes out without its headers"),
    ("fileSuggestion.command", "no files are suggested"),
    ("subagentStatusLine.command", "a subagent's status line stays blank"),
];

pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
pub const PLUGIN_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";

/// The shell that a command is handed to.
pub const SHELL: &str = "/bin/sh";

/// Moves the home.
pub const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

/// Keys whose value is one program, with no shell; and what follows when it is not there.
pub const PROGRAM_KEYS: [(&str, &str); 3] = [
    (POLICY_HELPER, "Claude Code does not start"),
    ("processWrapper", "background sessions do not start"),
    ("sandbox.ripgrep.command", "commands run outside the sandbox"),
];

/// What it prints takes the place of the managed settings.
pub const POLICY_HELPER: &str = "policyHelper.path";

/// The programs that the sandbox needs on Linux, each with the key that can name it.
pub const SANDBOX_PROGRAMS: [(&str, &str); 2] =
    [("bwrap", "sandbox.bwrapPath"), ("socat", "sandbox.socatPath")];

/// Each of these lists under `autoMode` replaces the built-in one, unless it has `AUTO_DEFAULTS`.
pub const AUTO_MODE_LISTS: [&str; 4] = ["allow", "soft_deny", "hard_deny", "environment"];
pub const AUTO_DEFAULTS: &str = "$defaults";

/// Each takes the place of a login.
pub const CREDENTIAL_VARIABLES: [&str; 2] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
pub const ENDPOINT_VARIABLE: &str = "ANTHROPIC_BASE_URL";
/// It beats the setting `model`.
pub const MODEL_VARIABLE: &str = "ANTHROPIC_MODEL";

/// What other agents call `PLUGIN_VARIABLE`.
pub const FOREIGN_PLUGIN_VARIABLES: [&str; 4] =
    ["PLUGIN_ROOT", "CODEX_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "extensionPath"];

/// The lines and characters of `MEMORY.md` that load.
pub const MEMORY_INDEX_LIMITS: (usize, usize) = (200, 25_000);
