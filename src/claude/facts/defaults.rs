//! What holds where a setting is left out.

/// Keys with their default, which an ignored key leaves in force.
pub const FRONT_MATTER_DEFAULTS: [(&str, &str); 2] =
    [("disable-model-invocation", "false"), ("user-invocable", "true")];

/// Each default as JSON, and its keys. `permissions.defaultMode` has none: without it a terminal
/// starts in `auto`.
#[rustfmt::skip]
pub const SETTING_DEFAULTS: [(&str, &str); 6] = [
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

pub fn is_exhaustive(path: &str) -> bool {
    EXHAUSTIVE.iter().any(|start| path.starts_with(start))
}
