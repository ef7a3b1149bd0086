//! The keys of skills, agents, plugins and marketplaces.

use super::keys::Shape;

pub const PLUGIN_PATH_KEYS: [&str; 6] =
    ["skills", "agents", "commands", "hooks", "mcpServers", "outputStyles"];

/// Without one of these, the marketplace cannot be added.
pub const MARKETPLACE_KEYS: [(&str, Shape); 4] = [
    ("name", Shape::Text),
    ("owner", Shape::Object),
    ("owner.name", Shape::Text),
    ("plugins", Shape::List),
];

/// Marketplaces that are part of Claude Code, or that it fills in without a record.
pub const RECORDLESS_MARKETPLACES: [&str; 4] = ["builtin", "inline", "synced", IN_SKILLS];

/// The marketplace of the plugins that lie under `skills/`.
pub const IN_SKILLS: &str = "skills-dir";

/// With `"strict": false`, an entry that has one of these cannot stand beside a `plugin.json`.
pub const ENTRY_PARTS: [&str; 6] =
    ["skills", "agents", "commands", "hooks", "outputStyles", "themes"];

/// A manifest with another value under one of these loses its plugin.
pub const MANIFEST_KEYS: [(&str, Shape); 4] = [
    ("name", Shape::Text),
    ("version", Shape::Text),
    ("userConfig", Shape::Object),
    ("dependencies", Shape::List),
];

/// What each option under `userConfig` needs.
pub const OPTION_KEYS: [&str; 3] = ["type", "title", "description"];

pub const OPTION_TYPES: Shape = Shape::OneOf(&["string", "number", "boolean", "file", "directory"]);

/// A plugin's agent has these in vain.
pub const IGNORED_IN_PLUGIN_AGENTS: [&str; 3] = ["hooks", "mcpServers", "permissionMode"];
