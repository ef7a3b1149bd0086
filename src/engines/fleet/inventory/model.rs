//! The inventory as a snapshot carries it.

use crate::model::secrets::mask_tokens;
use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Rises whenever names or digests are made in another way.
pub const VERSION: u32 = 2;

/// What Claude Code loads in every folder of one machine.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Inventory {
    /// Digests of two versions can differ for the same item.
    pub version: u32,
    pub items: Vec<Item>,
    /// The problems that are not about one item.
    #[serde(default)]
    pub faults: Vec<Fault>,
    /// The settings keys that belong to that machine.
    #[serde(default)]
    pub local_keys: Vec<String>,
    /// The kinds of which items may be missing, each with what could not be read.
    #[serde(default)]
    pub unread: BTreeMap<Kind, String>,
    /// A settings file is there and does not load, so what it declares is only out of sight.
    #[serde(skip)]
    pub has_dropped_file: bool,
}

/// In the order in which they are shown.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(rename = "ItemKind")]
pub enum Kind {
    Hook,
    Rule,
    Setting,
    Server,
    Plugin,
    Skill,
    Agent,
    Command,
    Memory,
    Style,
    /// A kind from a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// What tells an item from the others, on every machine.
pub type Key<'a> = (Kind, &'a str);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "InventoryItem")]
pub struct Item {
    pub kind: Kind,
    /// For a permission rule, its list and its digest.
    pub name: String,
    /// Of its text, with secrets masked and the home's path normalised.
    pub digest: String,
    /// Claude Code loads it; a setting, to another effect than its default. It can still have a `fault`.
    pub active: bool,
    /// The plugin that brings it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// A rule's text or a setting's value, masked. Only this machine's own items have one.
    #[serde(skip)]
    pub text: Option<String>,
    /// It is a deny rule, or a hook that can block in every session.
    #[serde(skip)]
    pub protects: bool,
    #[serde(skip)]
    pub hook: Option<HookId>,
}

/// What a hook is known by, however its path is spelt. Its item's name says the same in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HookId {
    /// The name of its script, or else of its program.
    pub runs: String,
    pub event: String,
    /// Empty where it selects everything. A long one is cut.
    pub matcher: String,
}

impl fmt::Display for HookId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, event, matcher } = self;
        write!(f, "{runs} ({event}{}{matcher})", if matcher.is_empty() { "" } else { " " })
    }
}

/// A finding, without its message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "InventoryFault")]
pub struct Fault {
    pub id: String,
    pub impact: String,
    /// The file or program concerned.
    pub subject: Option<String>,
}

impl Item {
    pub(super) fn new(kind: Kind, name: impl Into<String>, digest: String) -> Self {
        let (plugin, fault, text, protects, hook) = Default::default();
        Self {
            kind,
            name: mask_tokens(&name.into()),
            digest,
            active: true,
            plugin,
            fault,
            text,
            protects,
            hook,
        }
    }

    pub fn key(&self) -> Key<'_> {
        (self.kind, &self.name)
    }

    /// The list that a permission rule stands in: `deny`, `ask` or `allow`.
    pub fn rule_list(&self) -> Option<&str> {
        self.name.split(' ').next().filter(|_| self.kind == Kind::Rule)
    }

    /// The top-level settings key that declares it.
    pub fn settings_key(&self) -> Option<&str> {
        match self.kind {
            _ if self.plugin.is_some() => Some("enabledPlugins"),
            Kind::Plugin => Some("enabledPlugins"),
            Kind::Setting => self.name.split('.').next(),
            Kind::Rule => Some("permissions"),
            Kind::Hook => Some("hooks"),
            _ => None,
        }
    }

    pub fn is_under(&self, keys: &[String]) -> bool {
        keys.iter().any(|key| Some(&**key) == self.settings_key())
    }
}

impl Inventory {
    pub fn by_key(&self) -> BTreeMap<Key<'_>, &Item> {
        self.items.iter().map(|item| (item.key(), item)).collect()
    }
}
