//! What has changed between versions of Claude Code.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u32; 3]);

/// Nothing older was measured.
pub const OLDEST_KNOWN: Version = Version([2, 1, 119]);

/// Each has the last number of the first 2.1 version that behaves so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// A transcript says how a hook ended.
    HookRecords = 112,
    BypassWritesInGit = 126,
    HookArgs = 139,
    PluginsInSkills = 157,
    RequiredVersions = 163,
    CommaMatcher = 191,
    ManualMode = 200,
    OptionsRefusedInShell = 207,
    RootsLocalSettings = 211,
    ReadDenialStopsWrites = 228,
    /// A project cannot choose `bypassPermissions`, a hook's event at the top level drops its file,
    /// and reads outside the project can be blocked.
    StricterSettings = 257,
    AgentsFile = 281,
    /// A transcript says that a person was asked.
    PromptRecords = 294,
    OnFailure = 295,
    BlockingWrites = 314,
    NeverPrompting = 319,
    MovesAsk = 340,
}

/// Keys that an older version ignores.
pub const NEWER_KEYS: [(&str, Feature); 5] = [
    ("permissions.blockReadsOutsideWorkingDirectories", Feature::StricterSettings),
    ("permissions.blockWritesOutsideWorkingDirectories", Feature::BlockingWrites),
    ("permissions.denyInsteadOfPrompting", Feature::NeverPrompting),
    ("requiredMinimumVersion", Feature::RequiredVersions),
    ("requiredMaximumVersion", Feature::RequiredVersions),
];

impl Feature {
    pub fn since(self) -> Version {
        Version([2, 1, self as u32])
    }

    /// A version that is not known is taken for a recent one.
    pub fn is_in(self, version: Option<Version>) -> bool {
        version.is_none_or(|version| version >= self.since())
    }
}

impl Version {
    /// Three numbers, and perhaps a suffix such as `-beta`.
    pub fn parse(text: &str) -> Option<Self> {
        let numbers = text.split(['-', '+']).next()?.split('.').map(|number| number.parse().ok());
        Some(Self(numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
