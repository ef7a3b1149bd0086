//! How MCP servers are declared.

pub const SERVERS_KEY: &str = "mcpServers";

pub const TRANSPORTS: &[&str] = &["stdio", "http", "streamable-http", "sse", "ws"];

/// Transports that Claude Code sets up itself.
pub const INTERNAL_TRANSPORTS: [&str; 4] = ["sdk", "sse-ide", "ws-ide", "claudeai-proxy"];
