//! The names of tools.

use super::commands;
use crate::model::spelling::near_miss;

#[rustfmt::skip]
pub const CURRENT: &[&str] = &[
    "Agent", "AskUserQuestion", "Bash", "CronCreate", "CronDelete", "CronList", "Edit",
    "EnterPlanMode", "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "ListAgents",
    "Monitor", "NotebookEdit", "Read", "ReportFindings", "ScheduleWakeup", "SendMessage", "Skill",
    "TaskStop", "ToolSearch", "WebFetch", "WebSearch", "Workflow", "Write",
    // Offered only in some modes, or on some systems.
    "AgentOutputTool", "Artifact", "BashOutput", "BashOutputTool", "Brief", "ListMcpResourcesTool",
    "LSP", "PowerShell", "PushNotification", "ReadMcpResourceTool", "RemoteTrigger", "SendUserFile",
    "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskUpdate", "TeamCreate", "TeamDelete",
    "TodoWrite",
];

/// Old names that still work, and the tool that each means.
pub const ALIASES: [(&str, &str); 4] = [
    ("Task", "Agent"),
    ("KillShell", "TaskStop"),
    ("KillBash", "TaskStop"),
    ("ListPeers", "ListAgents"),
];

/// Tools that are gone, and the one that does their work now.
pub const RETIRED: [(&str, &str); 5] = [
    ("LS", "Bash"),
    ("MultiEdit", "Edit"),
    ("NotebookRead", "Read"),
    ("SlashCommand", "Skill"),
    ("TodoRead", "TodoWrite"),
];

/// Tools that take a path, and the tool whose path rules govern each.
pub const GOVERNED_BY: [(&str, &str); 7] = [
    ("Read", "Read"),
    ("Glob", "Read"),
    ("Grep", "Read"),
    ("Edit", "Edit"),
    ("Write", "Edit"),
    ("MultiEdit", "Edit"),
    ("NotebookEdit", "Edit"),
];

pub const MCP_PREFIX: &str = "mcp__";

fn look_up(table: &[(&'static str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
}

pub fn canonical(name: &str) -> &str {
    look_up(&ALIASES, name).unwrap_or(name)
}

pub fn is_known(name: &str) -> bool {
    CURRENT.contains(&canonical(name))
}

pub fn successor(name: &str) -> Option<&'static str> {
    look_up(&RETIRED, name)
}

pub fn governed_by(name: &str) -> Option<&'static str> {
    look_up(&GOVERNED_BY, name)
}

/// Every name that works.
pub fn names() -> impl Iterator<Item = &'static str> {
    CURRENT.iter().copied().chain(ALIASES.map(|(alias, _)| alias))
}

/// The tool that `name` is a slip for. A program's name is none, though `head` is close to Read.
pub fn meant_by(name: &str) -> Option<&'static str> {
    let is_program = commands::is_program(&name.to_lowercase());
    near_miss(name, names()).filter(|tool| !is_program || tool.eq_ignore_ascii_case(name))
}

/// A server's name as it stands in the names of its tools.
pub fn server_segment(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// Tools that need no permission.
pub const NEED_NO_PERMISSION: [&str; 6] =
    ["Agent", "Glob", "Grep", "TodoWrite", "ToolSearch", "TaskStop"];

/// Names of a tool's input, which some write before the pattern.
pub const PARAMETERS: [(&str, &str); 5] = [
    ("Bash", "command:"),
    ("Read", "file_path:"),
    ("Read", "path:"),
    ("Edit", "file_path:"),
    ("Edit", "path:"),
];
