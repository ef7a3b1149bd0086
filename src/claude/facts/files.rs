//! The files and folders that Claude Code keeps.

/// In its home, these hold credentials or conversations.
pub const PRIVATE: [&str; 4] = [".credentials.json", ".claude.json", "history.jsonl", "projects"];
