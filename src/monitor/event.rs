//! What the ledger records. This is a released format: types and fields are only ever added.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::clipped::{Clipped, Identifier, Message, Name};
use crate::engines::fleet::RowState;
use crate::engines::fleet::inventory::Kind;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;

/// One line of the ledger, less its hash.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// The version of the line's format.
    pub v: u32,
    /// Counts from 1, without gaps.
    pub seq: u64,
    pub at: Stamp,
    #[serde(flatten)]
    pub change: PlacedEvent,
}

/// An event, and where it happened.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlacedEvent {
    #[serde(flatten)]
    pub event: Event,
    /// The project's root; absent for the host and the fleet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Name>,
}

/// Most events come in pairs: one says that something is so, and its ending that it no longer is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Event {
    /// A section's first verdict, or another than before.
    Graded {
        section: Name,
        verdict: Verdict,
        error: Option<Message>,
    },
    /// A project is gone, or an engine is no longer configured.
    SectionGone {
        section: Name,
    },
    FindingRaised(ObservedFault),
    FindingCleared(ObservedFault),
    RunStarted,
    RunEnded,
    GateReached(Gate),
    GateLeft(Gate),
    /// Another machine's first state, or another than before.
    MachineSeen {
        machine: Name,
        state: Identifier,
        declared: bool,
    },
    MachineGone {
        machine: Name,
    },
    /// A session or a run is going while there is a graded error or a blocking hook fault.
    RiskBegan,
    RiskEnded,
    /// Something came into what Claude Code loads in every folder.
    ItemAdded(ItemState),
    /// It has another digest, or was switched on or off.
    ItemChanged {
        #[serde(flatten)]
        item: ItemState,
        /// Its `text`, `active` and `protects` before.
        was: Option<Identifier>,
        was_active: bool,
        protected: bool,
    },
    ItemRemoved(ItemState),
    /// A notification was delivered.
    Notified(Occasion),
    /// A type from a later version, which is listed and otherwise passed over.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// The drift findings that share a section, an id and a path. The worst speaks for them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ObservedFault {
    /// The section of `bob doctor`, or the step of `bob ready`.
    pub section: Identifier,
    pub id: Identifier,
    pub path: Option<Name>,
    pub message: Message,
    /// It makes Claude Code deny what the hook guards.
    pub blocking: bool,
    /// How many findings or paths this stands for.
    pub count: usize,
}

/// A setting, rule, hook, server, plugin, skill, agent, command, memory file or output style.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ItemState {
    pub kind: Identifier,
    /// As in a snapshot's inventory.
    pub name: Name,
    /// A rule's text, a setting's value or a plugin's version, where it is no secret.
    pub text: Option<Name>,
    pub digest: Identifier,
    pub active: bool,
    /// It is an active deny rule, or an active hook that can block.
    pub protects: bool,
    /// The plugin that brings it.
    pub plugin: Option<Clipped<100>>,
    /// For a hook, the parts of its `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook: Option<HookState>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HookState {
    /// The name of its script, or else of its program.
    pub runs: Clipped<84>,
    pub event: Identifier,
    pub matcher: Clipped<48>,
}

impl ItemState {
    pub fn is(&self, kind: Kind) -> bool {
        self.kind == Identifier::new(kind)
    }

    /// `deny rule Bash(rm *)`, `skill pdf`.
    pub fn title(&self) -> String {
        match (&self.text, self.name.as_str().split_once(' ')) {
            (Some(text), Some((list, _))) if self.is(Kind::Rule) => format!("{list} rule {text}"),
            _ => format!("{} {}", self.kind, self.name),
        }
    }
}

/// A work item, and the node at which it waits for a person.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    pub work_item: Name,
    pub gate: Name,
}

/// What a notification was about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "about", rename_all = "kebab-case")]
pub enum Occasion {
    Risk,
    Gate(Gate),
    Machine {
        machine: Name,
    },
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// What an event is about. A round's events are recorded in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Finding { section: Identifier, id: Identifier, path: Option<Name> },
    Section(Name),
    Run,
    Gate(Gate),
    Machine(Name),
    Risk,
}

/// A topic, in a project or on the machine as a whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub topic: Topic,
    pub project: Option<Name>,
}

impl PlacedEvent {
    pub fn subject(&self) -> Option<Subject> {
        Some(Subject { topic: self.event.topic()?, project: self.project.clone() })
    }

    /// Whether it has a project where its type needs one, and none where it cannot have one.
    pub fn is_well_placed(&self) -> bool {
        match self.event.topic() {
            Some(Topic::Run | Topic::Gate(_)) => self.project.is_some(),
            Some(Topic::Machine(_) | Topic::Risk) => self.project.is_none(),
            _ => true,
        }
    }
}

impl Event {
    fn topic(&self) -> Option<Topic> {
        Some(match self.clone() {
            Self::Graded { section, .. } | Self::SectionGone { section } => Topic::Section(section),
            Self::FindingRaised(ObservedFault { section, id, path, .. })
            | Self::FindingCleared(ObservedFault { section, id, path, .. }) => {
                Topic::Finding { section, id, path }
            }
            Self::RunStarted | Self::RunEnded => Topic::Run,
            Self::GateReached(gate)
            | Self::GateLeft(gate)
            | Self::Notified(Occasion::Gate(gate)) => Topic::Gate(gate),
            Self::MachineSeen { machine, .. }
            | Self::MachineGone { machine }
            | Self::Notified(Occasion::Machine { machine }) => Topic::Machine(machine),
            Self::RiskBegan | Self::RiskEnded | Self::Notified(Occasion::Risk) => Topic::Risk,
            Self::ItemAdded(_)
            | Self::ItemChanged { .. }
            | Self::ItemRemoved(_)
            | Self::Notified(Occasion::Unknown)
            | Self::Unknown => return None,
        })
    }

    /// The item of the inventory that this is about.
    pub fn item(&self) -> Option<&ItemState> {
        match self {
            Self::ItemAdded(item) | Self::ItemChanged { item, .. } | Self::ItemRemoved(item) => {
                Some(item)
            }
            _ => None,
        }
    }

    /// The other of the pair; `None` unless this event says that something is so.
    pub fn ending(&self) -> Option<Self> {
        Some(match self.clone() {
            Self::Graded { section, .. } => Self::SectionGone { section },
            Self::FindingRaised(fault) => Self::FindingCleared(fault),
            Self::RunStarted => Self::RunEnded,
            Self::GateReached(gate) => Self::GateLeft(gate),
            Self::MachineSeen { machine, .. } => Self::MachineGone { machine },
            Self::RiskBegan => Self::RiskEnded,
            _ => return None,
        })
    }

    /// Whether this adds nothing to `earlier`, of the same subject. Messages are not compared: they
    /// hold ages, and whatever another program printed.
    pub fn repeats(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Graded { verdict, .. }, Self::Graded { verdict: before, .. }) => {
                verdict == before
            }
            (Self::FindingRaised(now), Self::FindingRaised(before)) => {
                (now.blocking, now.count) == (before.blocking, before.count)
            }
            _ => self == earlier,
        }
    }

    /// Whether this is a graded error or a blocking hook fault.
    pub fn endangers_a_run(&self) -> bool {
        matches!(
            self,
            Self::Graded { verdict: Verdict::Error, .. }
                | Self::FindingRaised(ObservedFault { blocking: true, .. })
        )
    }

    /// The notification that this calls for. All else stays passive.
    pub fn occasion(&self) -> Option<Occasion> {
        match self {
            Self::RiskBegan => Some(Occasion::Risk),
            Self::GateReached(gate) => Some(Occasion::Gate(gate.clone())),
            // A stray or half-copied file is not known to be a machine's.
            Self::MachineSeen { machine, state, declared: false }
                if *state != Identifier::new(RowState::Unreadable) =>
            {
                Some(Occasion::Machine { machine: machine.clone() })
            }
            _ => None,
        }
    }
}

/// Whether work is going on, in a session or in a run, while `events` hold something that endangers it.
pub fn is_at_risk<'a>(
    has_session: bool,
    mut events: impl Iterator<Item = &'a Event> + Clone,
) -> bool {
    events.clone().any(Event::endangers_a_run)
        && (has_session || events.any(|event| *event == Event::RunStarted))
}
