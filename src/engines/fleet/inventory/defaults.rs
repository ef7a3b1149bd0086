//! Settings that say what leaving them out would.

use crate::claude::facts::keys::{self, Shape};
use crate::syntax::json::{JsonType, Node};

/// Each default as JSON, and its keys. `permissions.defaultMode` has none: without it a terminal
/// starts in `auto`.
#[rustfmt::skip]
const DEFAULTS: [(&str, &str); 6] = [
    ("false",
        "disableAllHooks disableBundledSkills disableSkillShellExecution enableAllProjectMcpServers \
         allowManagedHooksOnly allowManagedPermissionRulesOnly allowManagedMcpServersOnly \
         skipDangerousModePermissionPrompt skipWebFetchPreflight syntaxHighlightingDisabled \
         prefersReducedMotion fastMode verbose sandbox.enabled sandbox.failIfUnavailable \
         sandbox.enableWeakerNestedSandbox sandbox.enableWeakerNetworkIsolation"),
    ("true",
        "includeCoAuthoredBy includeGitInstructions alwaysThinkingEnabled autoMemoryEnabled \
         respectGitignore spinnerTipsEnabled showTurnDuration terminalProgressBarEnabled \
         sandbox.autoAllowBashIfSandboxed sandbox.allowUnsandboxedCommands"),
    ("0", "statusLine.padding"),
    ("30", "cleanupPeriodDays"),
    ("\"default\"", "outputStyle"),
    ("\"latest\"", "autoUpdatesChannel"),
];

/// Lists that name all that is allowed, or that replace a built-in one. Empty is not absent there.
const EXHAUSTIVE: [&str; 5] =
    ["allowed", "availableModels", "httpHookAllowedEnvVars", "strictKnown", "autoMode."];

pub fn is_default(path: &str, value: Node<'_>) -> bool {
    let mut defaults = DEFAULTS.iter().filter(|(_, keys)| keys.split(' ').any(|key| key == path));
    let adds_up =
        matches!(keys::demands(path), Some((Shape::List | Shape::Texts | Shape::Object, _)))
            && !EXHAUSTIVE.iter().any(|start| path.starts_with(start));
    let is_empty = || value.children().all(|child| adds_nothing(path, child));
    defaults.any(|(json, _)| value.raw() == *json) || adds_up && is_empty()
}

/// Whether `part` of the setting at `path` could be left out. The sandbox's lists only ever add.
pub fn adds_nothing(path: &str, part: Node<'_>) -> bool {
    path.starts_with("sandbox.") && part.is(JsonType::List) && part.items().next().is_none()
}
