//! Settings and variables that turn a whole part of a set-up off.

use self::Part::{Agents, AutoMemory, Commands, Hooks, Memory, PluginsInSkills, Servers, Skills};
use self::Trigger::{Listing, Off, On, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Hooks,
    Skills,
    Commands,
    Agents,
    Servers,
    Memory,
    AutoMemory,
    PluginsInSkills,
}

#[derive(Clone, Copy)]
pub enum Trigger {
    On,
    Off,
    /// `true`, or a list with this word.
    Listing(&'static str),
    /// A variable of the shell's, or in `env`.
    Variable {
        in_project: bool,
    },
}

/// Whose parts stay on.
#[derive(Clone, Copy)]
pub enum Spared {
    Nobody,
    Managed,
    Plugins,
    ManagedAndPlugins,
}

const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";
const BY_USER: Trigger = Variable { in_project: false };
const BY_ANYONE: Trigger = Variable { in_project: true };
pub const SIMPLE: &str = "CLAUDE_CODE_SIMPLE";
pub const NO_AUTO_MEMORY: &str = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";

/// `disableAllHooks` is not here, since its effect depends on the file that has it.
#[rustfmt::skip]
pub const SWITCHES: [(&str, Trigger, &[Part], Spared); 12] = [
    ("allowManagedHooksOnly", On, &[Hooks], Spared::Managed),
    (PLUGINS_ONLY, Listing("hooks"), &[Hooks, PluginsInSkills], Spared::ManagedAndPlugins),
    (PLUGINS_ONLY, Listing("skills"), &[Skills, PluginsInSkills], Spared::ManagedAndPlugins),
    (PLUGINS_ONLY, Listing("skills"), &[Commands], Spared::Plugins),
    (PLUGINS_ONLY, Listing("agents"), &[Agents, PluginsInSkills], Spared::ManagedAndPlugins),
    (PLUGINS_ONLY, Listing("mcp"), &[Servers, PluginsInSkills], Spared::ManagedAndPlugins),
    (SIMPLE, BY_USER, &[Hooks, Skills, Commands, Agents, Servers, Memory, AutoMemory, PluginsInSkills], Spared::Nobody),
    ("CLAUDE_CODE_SAFE_MODE", BY_USER, &[Skills, Commands, Agents, Servers, Memory, AutoMemory, PluginsInSkills], Spared::Nobody),
    ("CLAUDE_CODE_SAFE_MODE", BY_USER, &[Hooks], Spared::Managed),
    ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", BY_ANYONE, &[Memory, AutoMemory], Spared::Nobody),
    (NO_AUTO_MEMORY, BY_ANYONE, &[AutoMemory], Spared::Nobody),
    ("autoMemoryEnabled", Off, &[AutoMemory], Spared::Nobody),
];

/// Whether a variable with this value counts as set.
pub fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].iter().any(|word| value.trim().eq_ignore_ascii_case(word))
}

/// The settings that leave a tool out of a session, with the value that does.
pub const WITHOUT_TOOL: [(&str, bool, &str); 2] =
    [("disableWorkflows", true, "Workflow"), ("enableWorkflows", false, "Workflow")];

/// All that `SIMPLE` leaves.
pub const SIMPLE_TOOLS: [&str; 3] = ["Bash", "Edit", "Read"];
