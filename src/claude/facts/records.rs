//! How Claude Code records its sessions. It promises none of this.

/// In the home: a folder of transcripts for each folder in which a session has started.
pub const PROJECTS: &str = "projects";
/// A longer folder name is cut here, and gets a hash.
pub const LONGEST_NAME: usize = 200;
/// Below a folder that is named as its session's transcript is.
pub const SUBAGENTS: &str = "subagents";
/// In the home: a row for each prompt that was typed in a terminal.
pub const HISTORY: &str = "history.jsonl";
/// In a project: where `claude --worktree` starts its sessions.
pub const WORKTREES: &str = ".claude/worktrees";
/// Records are kept for this long, unless a setting says otherwise.
pub const KEPT_DAYS: i64 = 30;

/// Text that a line with such a fact holds. Quoted in a message, its quotes would be escaped.
pub const OF_HOOKS: [&str; 2] = [r#""hookEvent""#, r#""hookInfos""#];
pub const OF_CALLS: &str = r#""tool_use""#;
pub const OF_USES: [&str; 4] = [r#""Skill""#, r#""subagent_type""#, r#""mcp__"#, "<command-name>"];
pub const OF_REPLIES: [&str; 4] =
    [r#""user_temporary""#, r#""user_permanent""#, r#""user_reject""#, r#""toolDenialByPerson""#];

/// The `entrypoint` of a session in a terminal, and of `claude -p`.
pub const TERMINAL: &str = "cli";
pub const HEADLESS: &str = "sdk-cli";

/// What Claude Code puts before a hook's standard error, and in the place of none.
pub const LEAD: &str = "Failed with non-blocking status code:";
pub const NOTHING_SAID: &str = "No stderr output";

/// How the error of a rejected answer starts, where its exit code is given as 1.
pub const REJECTIONS: [&str; 2] = ["Hook JSON output validation", "Failed to run: Hook returned"];
pub const BLOCKING_CODE: i64 = 2;

/// These put a question of Claude's to the user, which is no permission prompt.
pub const QUESTIONS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];
