//! The keys of a settings file: what each must hold, and what a wrong value costs.

use std::num::NonZeroU32;

use self::Shape::{
    Any, Boolean, List, Number, Object, Objects, OneOf, Positive, Text, Texts, Whole,
};
use self::Strictness::{Lenient, Nullable, Strict};
use super::MODES;
use crate::model::spelling::near_miss;
use crate::model::text::joined;
use crate::syntax::json::{JsonType, Node};

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Boolean,
    Number,
    Whole,
    /// A whole number above 0.
    Positive,
    Text,
    OneOf(&'static [&'static str]),
    List,
    /// A list of strings.
    Texts,
    /// A list of objects.
    Objects,
    Object,
    /// Several types work.
    Any,
}

impl Shape {
    pub fn admits(self, value: Node<'_>) -> bool {
        match self {
            Boolean => value.is(JsonType::Boolean),
            Number => value.is(JsonType::Number),
            Whole => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Positive => Whole.admits(value) && value.as_f64() > Some(0.0),
            Text => value.is(JsonType::Text),
            OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
            List => value.is(JsonType::List),
            Texts => List.admits(value) && value.items().all(|item| Text.admits(item)),
            Objects => List.admits(value) && value.items().all(|item| Object.admits(item)),
            Object => value.is(JsonType::Object),
            Any => !value.is(JsonType::Null),
        }
    }

    /// The JSON that a wrong `value` certainly stands for: `30` for `"30"`.
    pub fn meant_by(self, value: Node<'_>) -> Option<String> {
        match (self, value.as_str()) {
            (Boolean, Some(word @ ("true" | "false"))) => Some(word.to_owned()),
            (Number | Whole | Positive, Some(digits)) => {
                digits.parse::<NonZeroU32>().ok().map(|number| number.to_string())
            }
            (OneOf(words), Some(word)) => {
                near_miss(word, words.iter().copied()).map(|word| format!("\"{word}\""))
            }
            (OneOf([word]), None) if value.as_bool() == Some(true) => Some(format!("\"{word}\"")),
            _ => None,
        }
    }

    /// Completes "must be".
    pub fn description(self) -> String {
        match self {
            Boolean => "true or false".to_owned(),
            Number => "a number".to_owned(),
            Whole => "a whole number".to_owned(),
            Positive => "a whole number above 0".to_owned(),
            Text => "a string".to_owned(),
            OneOf([word]) => format!("\"{word}\""),
            OneOf(words) => format!("one of {}", joined(words)),
            List => "a list".to_owned(),
            Texts => "a list of strings".to_owned(),
            Objects => "a list of objects".to_owned(),
            Object => "an object".to_owned(),
            Any => "set to a value, or left out".to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// A wrong value drops the whole file, and so does `null`.
    Strict,
    /// A wrong value drops the whole file; `null` is as if the key were left out.
    Nullable,
    /// A wrong value costs only its key.
    Lenient,
}

/// Keys that work only in managed settings.
#[rustfmt::skip]
pub const MANAGED_ONLY: [&str; 18] = [
    "allowManagedHooksOnly", "allowManagedPermissionRulesOnly", "allowManagedMcpServersOnly", "claudeMd",
    "strictPluginOnlyCustomization", "strictKnownMarketplaces", "allowedMarketplaces", "blockedMarketplaces",
    "managedMcpServers", "policyHelper", "requiredMinimumVersion", "requiredMaximumVersion", "sandbox.bwrapPath",
    "sandbox.socatPath", "sandbox.enabledPlatforms", "sandbox.allowManagedExcludedCommandsOnly",
    "sandbox.network.allowManagedDomainsOnly", "sandbox.filesystem.allowManagedReadPathsOnly",
];

/// Keys that a project's settings cannot set.
#[rustfmt::skip]
pub const NOT_IN_PROJECTS: [&str; 12] = [
    "autoMode.allow", "autoMode.soft_deny", "autoMode.hard_deny", "autoMode.environment", "customHeadersHelper",
    "processWrapper", "sandbox.ripgrep", "sandbox.allowNestedUserNamespaces", "sandbox.allowNewRepositories",
    "sandbox.network.strictAllowlist", "sandbox.credentials.preset", "sandbox.credentials.allowPlaintextInject",
];

/// The values of `skillOverrides`. Any other drops the file.
pub const SKILL_OVERRIDES: Shape = OneOf(&["on", "name-only", "user-invocable-only", "off"]);

/// The names in each row are separated by spaces. A dot leads into an object.
#[rustfmt::skip]
const KEYS: &[(Shape, Strictness, &str)] = &[
    (Any, Lenient,
        "strictPluginOnlyCustomization inferenceIdpOidc theme"),
    (Any, Lenient,
        "sandbox.bwrapPath sandbox.socatPath sandbox.enabledPlatforms sandbox.limits \
         sandbox.network.covers sandbox.network.allow sandbox.network.ask sandbox.network.deny \
         sandbox.network.tlsTerminate sandbox.network.allowLocalPorts sandbox.network.trustGitOverSsh \
         sandbox.filesystem.allow sandbox.filesystem.ask sandbox.filesystem.deny \
         sandbox.credentials.preset \
         sandbox.credentials.awsPairs sandbox.credentials.sigv4 \
         sandbox.credentials.allowPlaintextInject"),
    (Boolean, Strict,
        "sandbox.network.strictAllowlist sandbox.network.allowManagedDomainsOnly \
         sandbox.network.allowAllUnixSockets sandbox.network.allowLocalBinding \
         sandbox.filesystem.allowManagedReadPathsOnly sandbox.filesystem.disabled"),
    (Number, Strict,
        "sandbox.network.httpProxyPort sandbox.network.socksProxyPort"),
    (Objects, Strict,
        "sandbox.credentials.files sandbox.credentials.envVars"),
    (Texts, Strict,
        "sandbox.excludedCommands sandbox.network.allowedDomains sandbox.network.deniedDomains \
         sandbox.network.allowUnixSockets sandbox.network.allowMachLookup \
         sandbox.filesystem.allowWrite sandbox.filesystem.denyWrite sandbox.filesystem.allowRead \
         sandbox.filesystem.denyRead"),
    (Any, Strict,
        "attribution forceLoginOrgUUID timeFormat"),
    (Boolean, Lenient,
        "ultracode"),
    (Boolean, Nullable,
        "syncClaudeAiSkills syncClaudeAiPlugins enforceAvailableModels \
         enableAllProjectMcpServers disableClaudeAiConnectors disableBundledSkills \
         disableDirectMcpSkills disableMcpEvents disableAgentView disableRemoteControl \
         disableWorkflows disableArtifact enableArtifact enableWorkflows \
         disableSkillShellExecution disableWindowsBashCommandSplit allowManagedHooksOnly \
         allowManagedPermissionRulesOnly allowManagedMcpServersOnly disableCommandPluginSources \
         disableSideloadFlags skipWebFetchPreflight fastModePerSessionOptIn channelsEnabled \
         skipDangerousModePermissionPrompt autoContinueAtUsageLimit fileCheckpointingEnabled \
         remoteControlAtStartup isolatePeerMachines autoUploadSessions skipAutoPermissionPrompt \
         useAutoModeDuringPlan"),
    (Boolean, Strict,
        "respectGitignore wslInheritsWindowsSettings includeCoAuthoredBy includeGitInstructions \
         disableAllHooks disableReplyCheck workflowKeywordTriggerEnabled bashEditDiffEnabled \
         respondToBashCommands allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp \
         allowNestedModelAccessUnderForceLogin forceRemoteSettingsRefresh spinnerTipsEnabled \
         syntaxHighlightingDisabled terminalTitleFromRename alwaysThinkingEnabled fastMode \
         promptSuggestionEnabled emojiCompletionEnabled showClearContextOnPlanAccept \
         prefersReducedMotion autoMemoryEnabled autoDreamEnabled showThinkingSummaries verbose \
         autoCompactEnabled precomputeCompactionEnabled idleCompaction switchModelsOnFlag \
         autoScrollEnabled wheelScrollAccelerationEnabled showTurnDuration \
         showMessageTimestamps terminalProgressBarEnabled todoFeatureEnabled \
         inputNeededNotifEnabled agentPushNotifEnabled voiceEnabled axScreenReader \
         attribution.sessionUrl autoMode.classifyAllShell \
         permissions.blockReadsOutsideWorkingDirectories \
         permissions.blockWritesOutsideWorkingDirectories permissions.denyInsteadOfPrompting \
         permissions.webFetchAllowRulesSkipAsk sandbox.allowAppleEvents \
         sandbox.allowManagedExcludedCommandsOnly sandbox.allowNestedUserNamespaces \
         sandbox.allowNewRepositories sandbox.allowUnsandboxedCommands \
         sandbox.autoAllowBashIfSandboxed sandbox.enableWeakerNestedSandbox \
         sandbox.enableWeakerNetworkIsolation sandbox.enabled sandbox.failIfUnavailable \
         statusLine.hideVimModeIndicator voice.autoSubmit voice.enabled"),
    (List, Lenient,
        "deniedModels allowedMcpServers deniedMcpServers footerLinksRegexes prependPlugins \
         appendPlugins allowedMarketplaces gatewayInternalNetworks allowedProviders \
         sshHostCommands"),
    (List, Nullable,
        "strictKnownMarketplaces blockedMarketplaces"),
    (List, Strict,
        "fallbackModel availableModels allowedHttpHookUrls httpHookAllowedEnvVars \
         pluginSuggestionMarketplaces allowedChannelPlugins sshConfigs claudeMdExcludes \
         autoMode.allow autoMode.environment autoMode.hard_deny autoMode.soft_deny \
         permissions.allow permissions.ask permissions.deny \
         spinnerVerbs.verbs worktree.sparsePaths worktree.symlinkDirectories"),
    (Number, Strict,
        "skillListingBudgetFraction feedbackSurveyRate statusLine.padding"),
    (Object, Lenient,
        "policyHelper attributionProjectPolicy modelPicker modelPricing managedMcpServers hooks \
         subagentStatusLine extraKnownMarketplaces additionalMarketplaces pluginRedirects \
         spinnerTipsOverride spellcheck modelSettings vimInsertModeRemaps"),
    (Object, Strict,
        "fileSuggestion env permissions modelOverrides skillOverrides worktree statusLine \
         enabledPlugins sandbox spinnerVerbs pluginConfigs remote voice autoMode \
         sandbox.credentials sandbox.filesystem sandbox.ignoreViolations sandbox.network \
         sandbox.ripgrep"),
    (Positive, Strict,
        "cleanupPeriodDays"),
    (Text, Lenient,
        "desktopMcpServersListScope forceLoginGatewayUrl"),
    (Text, Strict,
        "$schema apiKeyHelper customHeadersHelper proxyAuthHelper awsCredentialExport \
         awsAuthRefresh gcpAuthRefresh processWrapper attributionProject model prUrlTemplate \
         otelHeadersHelper outputStyle language advisorModel agent minimumVersion \
         requiredMinimumVersion requiredMaximumVersion downloadsMirrorUrl plansDirectory \
         timeZone autoMemoryDirectory claudeMd pluginTrustMessage attribution.commit \
         attribution.pr fileSuggestion.command remote.defaultEnvironmentId statusLine.command"),
    (Texts, Strict,
        "permissions.additionalDirectories enabledMcpjsonServers disabledMcpjsonServers \
         companyAnnouncements"),
    (Whole, Lenient,
        "bashOutputMaxChars taskOutputMaxChars maxProseWidth autoCompactWindow"),
    (Whole, Strict,
        "desktopSessionCleanupPeriodDays skillListingMaxDescChars"),
    (OneOf(&["5m", "1h"]), Lenient,
        "promptCacheTtl subagentPromptCacheTtl"),
    (OneOf(&["60s", "5m", "10m", "never"]), Lenient,
        "askUserQuestionTimeout dialogExpiry"),
    (OneOf(&["accept", "hold", "refuse"]), Lenient,
        "crossSessionInbound"),
    (OneOf(&["append", "replace"]), Strict,
        "spinnerVerbs.mode"),
    (OneOf(&["auto", "iterm2", "terminal_bell", "iterm2_with_bell", "kitty", "ghostty", "notifications_disabled"]), Lenient,
        "preferredNotifChannel"),
    (OneOf(&["auto", "tmux", "iterm2", "in-process"]), Lenient,
        "teammateMode"),
    (OneOf(&["bash", "powershell"]), Strict,
        "defaultShell"),
    (OneOf(&["chat", "transcript"]), Strict,
        "defaultView"),
    (OneOf(&["classic", "readline"]), Lenient,
        "keybindingFlavor"),
    (OneOf(&["claudeai", "console", "gateway"]), Lenient,
        "forceLoginMethod"),
    (OneOf(&["command"]), Strict,
        "fileSuggestion.type statusLine.type"),
    (OneOf(&["default", "fullscreen"]), Strict,
        "tui"),
    (OneOf(&["default", "verbose", "focus"]), Lenient,
        "viewMode"),
    (OneOf(&["disable"]), Nullable,
        "disableAutoMode disableDeepLinkRegistration"),
    (OneOf(&["disable"]), Strict,
        "permissions.disableAutoMode permissions.disableBypassPermissionsMode"),
    (OneOf(&["first-wins", "merge"]), Strict,
        "parentSettingsBehavior managedSourcesBehavior"),
    (OneOf(&["fresh", "head"]), Strict,
        "worktree.baseRef"),
    (OneOf(&["hold", "tap"]), Strict,
        "voice.mode"),
    (OneOf(&["latest", "stable", "rc"]), Strict,
        "autoUpdatesChannel"),
    (OneOf(&["low", "medium", "high", "xhigh", "max"]), Lenient,
        "maxEffortLevel"),
    (OneOf(&["low", "medium", "high", "xhigh"]), Lenient,
        "effortLevel lockedEffortLevel"),
    (OneOf(&["normal", "vim"]), Lenient,
        "editorMode"),
    (OneOf(&["notify", "quiet", "off"]), Nullable,
        "feedbackDrafts"),
    (OneOf(&["prefix", "exact"]), Lenient,
        "availableModelsMatch"),
    (OneOf(&["transient", "ask"]), Strict,
        "daemonColdStart"),
    (OneOf(&["unrestricted", "small", "medium", "large"]), Strict,
        "workflowSizeGuideline"),
    (OneOf(MODES), Strict,
        "permissions.defaultMode"),
];

/// Every key, with its dots.
pub fn all() -> impl Iterator<Item = &'static str> {
    KEYS.iter().flat_map(|(.., names)| names.split(' '))
}

pub fn demands(path: &str) -> Option<(Shape, Strictness)> {
    let has_it = |names: &str| names.contains(path) && names.split(' ').any(|name| name == path);
    KEYS.iter().find(|(.., names)| has_it(names)).map(|&(shape, strictness, _)| (shape, strictness))
}

/// Objects whose own keys are in the table.
pub const SECTIONS: [&str; 13] = [
    "attribution",
    "autoMode",
    "fileSuggestion",
    "permissions",
    "remote",
    "sandbox",
    "sandbox.credentials",
    "sandbox.filesystem",
    "sandbox.network",
    "spinnerVerbs",
    "statusLine",
    "voice",
    "worktree",
];

/// Each key of a settings file that the table could have, with the section that it stands in.
pub fn members(root: Node<'_>) -> impl Iterator<Item = (Option<&'static str>, Node<'_>)> {
    let inner = SECTIONS.into_iter().flat_map(move |section| {
        root.at(section).into_iter().flat_map(Node::members).map(move |it| (Some(section), it))
    });
    root.members().map(|member| (None, member)).chain(inner)
}

/// Whether `path` is one of `keys`, or lies inside one.
pub fn is_under(keys: &[&str], path: &str) -> bool {
    keys.iter()
        .any(|key| path.strip_prefix(key).is_some_and(|it| it.is_empty() || it.starts_with('.')))
}

/// Keys whose value can let Claude do more, or take a protection away.
#[rustfmt::skip]
const GRANTING: [&str; 16] = [
    "allow", "additionalDirectories", "defaultMode", "disableAllHooks", "enableAllProjectMcpServers",
    "enabledMcpjsonServers", "enabledPlugins", "skipDangerousModePermissionPrompt", "autoAllowBashIfSandboxed",
    "allowUnsandboxedCommands", "excludedCommands", "allowedDomains", "allowWrite", "allowRead", "allowed-tools",
    "permissionMode",
];

/// Whether giving effect to `value`, under the key at `path`, grants something, may loosen the
/// sandbox, or stops a whole tool.
pub fn is_far_reaching(path: &str, value: Option<Node<'_>>) -> bool {
    let is_empty = |value: Node<'_>| value.is(JsonType::List) && value.children().next().is_none();
    let below = |value: Node<'_>| {
        value
            .members()
            .any(|member| is_far_reaching(&format!("{path}.{}", member.key()), Some(member)))
    };
    let is_whole_tool = |rule: &str| {
        let (tool, specifier) = rule.split_once('(').unwrap_or((rule, ""));
        !tool.starts_with("mcp__") && !specifier.contains(char::is_alphanumeric)
    };
    match path.rsplit('.').next().unwrap_or(path) {
        "enabled" if path == "sandbox.enabled" => {
            value.is_none_or(|on| on.raw().trim_matches('"') != "true")
        }
        _ if path.starts_with("sandbox") => true,
        "deny" | "ask" => {
            let rules = value.into_iter().flat_map(|list| list.items().chain([list]));
            rules.filter_map(|rule| rule.as_str()).any(is_whole_tool)
        }
        // A plugin's switch is named `plugin@marketplace`.
        key if GRANTING.contains(&key) || path.contains('@') => !value.is_some_and(is_empty),
        _ => value.is_some_and(below),
    }
}

/// Objects that must say `"type": "command"` and name one.
pub const COMMAND_OBJECTS: [&str; 2] = ["statusLine", "fileSuggestion"];

/// Keys that Claude Code itself writes into `settings.local.json`, as answers to its questions.
pub const REMEMBERED_ANSWERS: [&str; 7] = [
    "permissions",
    "enabledMcpjsonServers",
    "disabledMcpjsonServers",
    "enableAllProjectMcpServers",
    "outputStyle",
    "spinnerTipsEnabled",
    "prefersReducedMotion",
];

pub const BLOCKS_READS: &str = "blockReadsOutsideWorkingDirectories";
pub const BLOCKS_WRITES: &str = "blockWritesOutsideWorkingDirectories";
pub const NEVER_PROMPTS: &str = "denyInsteadOfPrompting";
