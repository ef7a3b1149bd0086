//! The files and folders that Claude Code keeps.

/// In its home, these hold credentials or conversations.
pub const PRIVATE: [&str; 4] = [".credentials.json", ".claude.json", "history.jsonl", "projects"];

pub const CLAUDE_FOLDER: &str = ".claude";

pub const SETTINGS: &str = "settings.json";

pub const LOCAL_SETTINGS: &str = "settings.local.json";

pub const STATE_FILE: &str = ".claude.json";

pub const SERVERS_FILE: &str = ".mcp.json";

pub const SKILL_FILE: &str = "SKILL.md";

pub const MEMORY_FILE: &str = "CLAUDE.md";

pub const LOCAL_MEMORY_FILE: &str = "CLAUDE.local.md";

pub const AGENTS_FILE: &str = "AGENTS.md";

/// Imports of these are skipped.
pub const NOT_IMPORTED: [&str; 10] =
    ["pdf", "png", "jpg", "jpeg", "gif", "webp", "ico", "zip", "docx", "xlsx"];

pub const PLUGIN_FOLDER: &str = ".claude-plugin";

pub const PLUGIN_MANIFEST: &str = ".claude-plugin/plugin.json";

pub const MANAGED_FOLDER: &str = match cfg!(target_os = "macos") {
    true => "/Library/Application Support/ClaudeCode",
    false => "/etc/claude-code",
};

/// Folders in `~/.claude` where a session may use some files of its own without asking.
pub const SESSION_FOLDERS: [&str; 5] = ["agent-memory", "plans", "projects", "tasks", "teams"];

/// What Claude Code loads from the home and people write by hand.
pub const AUTHORED: [&str; 10] = [
    "settings.json",
    "keybindings.json",
    "rules",
    "skills",
    "commands",
    "agents",
    "hooks",
    "output-styles",
    "workflows",
    "themes",
];

/// What Claude Code keeps in the home for one machine: sessions, caches and approvals.
#[rustfmt::skip]
pub const RUNTIME: [&str; 23] = [
    "projects", "plugins", "history.jsonl", "todos", "tasks", "teams", "plans", "statsig", "telemetry",
    "shell-snapshots", "session-env", "sessions", "file-history", "debug", "logs", "cache", "paste-cache",
    "backups", "ide", "local", "downloads", "stats-cache.json", "settings.local.json",
];

/// Claude Code fills this folder itself.
pub const SYNCED_SKILLS: &str = "skills/synced";

/// Authored files that belong to one machine or one project.
pub const LOCAL: [&str; 3] = ["settings.local.json", ".mcp.json", "CLAUDE.local.md"];

pub const KEY_BINDINGS: &str = "keybindings.json";

/// In the home: the last policy that an organisation's server sent.
pub const REMOTE_SETTINGS: &str = "remote-settings.json";

/// The policy of a managed Mac.
pub const DEVICE_PROFILE: &str = "/Library/Managed Preferences/com.anthropic.claudecode.plist";
