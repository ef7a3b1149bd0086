//! The handlers of hooks, and their keys.

use super::keys::Shape;

/// Each type of handler, and the strings that it needs.
pub const HANDLERS: [(&str, &[&str]); 5] = [
    ("command", &["command"]),
    ("http", &["url"]),
    ("mcp_tool", &["server", "tool"]),
    ("prompt", &["prompt"]),
    ("agent", &["prompt"]),
];

pub const HANDLER_TYPES: &[&str] = &["command", "http", "mcp_tool", "prompt", "agent"];

/// The keys that a handler may leave out.
pub const OPTIONAL_KEYS: [(&str, Shape); 8] = [
    ("timeout", Shape::Number),
    ("args", Shape::Texts),
    ("if", Shape::Text),
    ("async", Shape::Boolean),
    ("once", Shape::Boolean),
    ("statusMessage", Shape::Text),
    ("shell", Shape::OneOf(&["bash", "powershell"])),
    ("onFailure", Shape::OneOf(&["block", "continue"])),
];
