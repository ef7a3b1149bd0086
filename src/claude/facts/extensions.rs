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
pub const RECORDLESS_MARKETPLACES: [&str; 4] = ["builtin", "inline", "synced", "skills-dir"];
