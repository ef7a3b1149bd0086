//! How MCP servers are declared.

pub const SERVERS_KEY: &str = "mcpServers";

pub const TRANSPORTS: &[&str] = &["stdio", "http", "streamable-http", "sse", "ws"];

/// Transports that Claude Code sets up itself.
pub const INTERNAL_TRANSPORTS: [&str; 4] = ["sdk", "sse-ide", "ws-ide", "claudeai-proxy"];

/// Keys of other tools' servers, and what follows from Claude Code's ignoring each.
pub const IGNORED_KEYS: [(&str, &str); 6] = [
    ("cwd", "it starts in the project"),
    ("envFile", "it does not get those variables"),
    ("allowedTools", "Claude gets all of its tools"),
    ("disallowedTools", "Claude gets all of its tools"),
    ("disabledTools", "Claude gets all of its tools"),
    ("excludeTools", "Claude gets all of its tools"),
];

/// In the managed folder. It keeps every other server out.
pub const MANAGED_FILE: &str = "managed-mcp.json";
