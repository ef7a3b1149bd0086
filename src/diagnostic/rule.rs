//! What a rule declares about itself. `bob explain` and `docs/findings.md` are made from this.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

/// One kind of finding.
#[derive(Debug)]
pub struct Rule {
    /// Stable: programs and `[[ignore]]` entries name it.
    pub id: &'static str,
    pub family: Family,
    pub summary: &'static str,
    /// Why it matters, and when it is only a note.
    pub explanation: &'static str,
    pub fix: &'static str,
    /// A set-up that raises it.
    pub fires: &'static [Fixture],
    /// Written over `fires`, these give the nearest set-up that does not raise it.
    pub sound: &'static [Fixture],
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id)
    }
}

impl JsonSchema for Rule {
    fn schema_name() -> Cow<'static, str> {
        "Id".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let description =
            "A finding's stable id. `bob explain` lists them; later versions add more.";
        schemars::json_schema!({"description": description, "type": "string"})
    }
}

/// A step in making an example. A path starts at the project, at `~/`, or at `/etc/claude-code/`.
#[derive(Clone, Copy, Debug)]
pub enum Fixture {
    File(&'static str, &'static str),
    Executable(&'static str, &'static str),
    Symlink(&'static str, &'static str),
    Removed(&'static str),
    /// A file in whose text `…` stands for this many characters.
    Long(&'static str, &'static str, usize),
    /// All that is in this folder so far is committed to git.
    Commit(&'static str),
    /// How the repository in this folder stands to its remote.
    Remote(&'static str, Upstream),
    Variable(&'static str, &'static str),
    /// Something answers on this port with this HTTP status.
    Server(u16, u16),
    /// In each of the project's last two sessions, three hook runs left this record.
    Recorded(&'static str),
    /// In each of those, the log of the server with this name says this.
    Connected(&'static str, &'static str),
    /// The working folder, where that is not the project's root.
    WorkingFolder(&'static str),
    /// The command that reports it, where that is not `bob doctor --project`.
    ReportedBy(Reporter),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Upstream {
    #[strum(to_string = "the same as its upstream")]
    Same,
    #[strum(to_string = "a commit ahead of its upstream")]
    Ahead,
    #[strum(to_string = "a commit behind its upstream")]
    Behind,
    #[strum(to_string = "on a branch with no upstream")]
    Unset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Reporter {
    #[strum(to_string = "bob lint")]
    Lint,
    #[strum(to_string = "bob doctor --in-flight-base HEAD")]
    InFlight,
}

/// What a rule is about, in the order of the manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Family {
    Layers,
    Settings,
    Permissions,
    Hooks,
    Symlinks,
    #[strum(to_string = "MCP servers")]
    Mcp,
    Plugins,
    #[strum(to_string = "Skills, agents and commands")]
    Extensions,
    Memory,
    #[strum(to_string = "The dotfiles repository")]
    Source,
    #[strum(to_string = "Deployed files")]
    Deploy,
    Tools,
    Processes,
    Projects,
}

impl Family {
    pub fn section(self) -> HostSection {
        match self {
            Self::Layers | Self::Settings | Self::Permissions => HostSection::Settings,
            Self::Hooks => HostSection::Hooks,
            Self::Symlinks => HostSection::Links,
            Self::Mcp | Self::Plugins | Self::Extensions | Self::Memory => HostSection::Extensions,
            Self::Source => HostSection::Source,
            Self::Deploy => HostSection::Deploy,
            Self::Tools => HostSection::Tools,
            Self::Processes => HostSection::Processes,
            Self::Projects => HostSection::Project,
        }
    }
}

/// A section of `bob doctor`, in the order of its report.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HostSection {
    Settings,
    Hooks,
    Links,
    Extensions,
    Source,
    Deploy,
    Tools,
    Processes,
    Project,
}

impl HostSection {
    /// It is about what Claude Code loads, and not about the machine around that.
    pub fn is_of_a_session(self) -> bool {
        !matches!(self, Self::Source | Self::Deploy | Self::Tools | Self::Processes)
    }
}
