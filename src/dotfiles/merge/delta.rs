//! One value in which the home's settings differ from the source's.

use serde_json::Value;

use super::leaves::{Address, Segment};
use crate::claude::facts::events;
use crate::claude::secrecy::{certainty_in, is_switch_or_number};
use crate::model::secrets::Certainty;
use crate::syntax::shell::{self, Statement};
use crate::syntax::source::Location;

/// Why one value differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangedIn {
    Source,
    Here,
    /// Both changed it, in different ways.
    Both,
    /// It is under a top-level key that the source has never had, or is a new switch in `env`.
    OnlyHere,
    /// `local_keys` lists its key.
    Local,
}

/// One of the three versions of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Here,
    Source,
    Base,
}

#[derive(Debug)]
pub struct Delta {
    pub address: Address,
    pub here: Option<Value>,
    pub source: Option<Value>,
    /// What both sides had before.
    pub base: Option<Value>,
    pub origin: ChangedIn,
    /// The secret for which this machine's change stays here: in it, or in a script that it runs.
    pub secret: Option<Location>,
    /// Why the source's change is not deployed.
    pub harm: Option<String>,
}

impl Delta {
    pub fn key(&self) -> &str {
        match self.address.first() {
            Some(Segment::Key(key)) => key,
            _ => "",
        }
    }

    pub fn keys(&self) -> Vec<&str> {
        let keys = self.address.iter().filter_map(|segment| match segment {
            Segment::Key(key) => Some(key.as_str()),
            _ => None,
        });
        keys.collect()
    }

    pub fn value(&self, version: Version) -> Option<&Value> {
        match version {
            Version::Here => self.here.as_ref(),
            Version::Source => self.source.as_ref(),
            Version::Base => self.base.as_ref(),
        }
    }

    /// The list that it is an item of.
    pub(super) fn list(&self) -> Option<&[Segment]> {
        let (last, list) = self.address.split_last()?;
        matches!(last, Segment::Item(_)).then_some(list)
    }

    pub(super) fn hook(&self) -> Option<HookKey> {
        HookKey::of(&self.address, self.here.as_ref().or(self.source.as_ref())?)
    }

    /// The names in the matcher of a hook; none where it selects everything.
    pub(super) fn selected(&self) -> Vec<String> {
        let Some(Segment::Group(group)) = self.address.get(2) else { return Vec::new() };
        let group: Value = serde_json::from_str(group).unwrap_or_default();
        let names = group["matcher"]
            .as_str()
            .unwrap_or_default()
            .trim_matches(['^', '(', ')', '$'])
            .split('|');
        names.filter(|name| !["", "*", ".*"].contains(name)).map(String::from).collect()
    }

    /// This machine's value has a secret in its own text.
    pub fn has_secret(&self) -> bool {
        let certainty = self.here.as_ref().and_then(|value| certainty_in(&self.keys(), value));
        certainty >= Some(Certainty::Likely)
    }

    /// This machine's value is a variable or a header, which can be a secret without looking like one.
    pub fn is_private(&self) -> bool {
        let keys = self.keys();
        self.here.as_ref().is_some_and(|value| {
            keys.contains(&"env") && !is_switch_or_number(value)
                || keys.contains(&"headers")
                || has_literal_header(value)
        })
    }

    /// The command that this machine's value runs, if it is a hook or a helper.
    pub fn command(&self) -> Option<&str> {
        let value = self.here.as_ref()?;
        value.get("command").unwrap_or(value).as_str()
    }

    /// A deny or ask rule, or a hook that can block.
    pub(super) fn is_protection(&self) -> bool {
        match self.keys()[..] {
            ["permissions", "deny" | "ask"] => true,
            ["hooks", event] => events::named(event).is_some_and(|event| event.can_block),
            _ => false,
        }
    }

    /// It belongs to this machine: a local key, or a variable that the source does not set.
    pub fn stays(&self) -> bool {
        let is_own_variable = self.key() == "env"
            && self.source.is_none()
            && self.here.as_ref().is_some_and(|value| !is_switch_or_number(value))
            && matches!(self.origin, ChangedIn::Here | ChangedIn::OnlyHere);
        self.origin == ChangedIn::Local || is_own_variable
    }

    /// `keep` may take it.
    pub fn is_outgoing(&self) -> bool {
        !matches!(self.origin, ChangedIn::Source | ChangedIn::Local)
    }

    /// `deploy` may take it.
    pub fn is_incoming(&self) -> bool {
        self.origin == ChangedIn::Source
    }

    pub fn is_conflict(&self) -> bool {
        self.origin == ChangedIn::Both
    }

    pub fn is_edit(&self) -> bool {
        matches!(self.origin, ChangedIn::Here | ChangedIn::Both) && !self.stays()
    }
}

fn has_literal_header(hook: &Value) -> bool {
    let headers = hook["headers"].as_object().into_iter().flatten();
    headers
        .filter(|(name, _)| !name.eq_ignore_ascii_case("content-type"))
        .any(|(_, value)| !value.to_string().contains('$'))
}

/// What a hook is known by, whatever becomes of its matcher, its arguments and its options.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct HookKey {
    pub event: String,
    /// The name of the first file that it names, or else its whole command.
    pub script: String,
    pub is_file: bool,
}

impl HookKey {
    pub fn of(address: &[Segment], hook: &Value) -> Option<Self> {
        let [Segment::Key(top), Segment::Key(event), ..] = address else { return None };
        let command = hook.get("command").filter(|_| top == "hooks")?.as_str()?;
        let script = shell::parse(command);
        let words = script.statements().flat_map(Statement::words).map(|word| word.raw.as_str());
        let args = hook["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let is_own_file = |word: &&str| {
            word.contains('/')
                && !word.contains([' ', ':'])
                && !["/usr/", "/bin/", "/opt/", "/dev/"]
                    .iter()
                    .any(|system| word.starts_with(system))
        };
        let name = words.chain(args).find(is_own_file).and_then(|path| path.rsplit('/').next());
        Some(Self {
            is_file: name.is_some(),
            event: event.clone(),
            script: name.unwrap_or(command).replace(['"', '\''], ""),
        })
    }
}
