//! `settings.json`, merged by key at any depth, and its rules and hooks one by one.

use std::collections::HashSet;

use serde_json::Value;

use super::leaves::{self, Address, Leaves, Segment, differing, is_same};
use super::{Ancestry, guess};
use crate::claude::facts::HELPERS;
use crate::claude::settings::fatal_flaw;
use crate::model::secrets::{Writing, credentials, is_random};
use crate::syntax::json::{self, JsonFile};
use crate::syntax::shell::{self, Statement};

/// Why one value differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangedIn {
    Source,
    Here,
    /// Both changed it, in different ways.
    Both,
    /// It is under a top-level key that the source has never had.
    OnlyHere,
    /// `local_keys` lists its key.
    Local,
}

#[derive(Debug)]
pub struct Delta {
    pub address: Address,
    pub here: Option<Value>,
    pub source: Option<Value>,
    pub origin: ChangedIn,
}

impl Delta {
    pub fn key(&self) -> &str {
        match self.address.first() {
            Some(Segment::Key(key)) => key,
            _ => "",
        }
    }

    fn list(&self) -> Option<&[Segment]> {
        self.address
            .split_last()
            .filter(|(last, _)| matches!(last, Segment::Item(_)))
            .map(|(_, list)| list)
    }

    /// This machine's value may be a credential.
    pub fn is_secret(&self) -> bool {
        let is_header = self.address.contains(&Segment::Key("headers".into()));
        let is_helper = HELPERS.iter().any(|(helper, _)| *helper == self.key());
        let writing = if is_protection(&self.address) { Writing::Code } else { Writing::Setting };
        let holds_one = |text: &str| {
            let named = match self.address.last() {
                Some(Segment::Key(name)) if !is_helper => format!("{name}={text}"),
                _ => text.to_owned(),
            };
            let is_key = |word: &str| is_random(word) && !word.contains(['/', '.']);
            !credentials(&named, writing).is_empty()
                || is_helper && text.split([' ', '"', '\'']).any(is_key)
        };
        self.here.as_ref().is_some_and(|value| {
            self.key() == "env"
                || is_header
                || has_literal_header(value)
                || has_text(value, &holds_one)
        })
    }

    /// Whether this machine's value has `text` in it.
    pub fn names(&self, text: &str) -> bool {
        self.here.as_ref().is_some_and(|value| has_text(value, &|own| own.contains(text)))
    }

    /// The deny or ask rule that the source has removed, and the home still has.
    pub fn lifted_protection(&self) -> Option<&str> {
        let is_lifted = self.origin == ChangedIn::Source && is_protection(&self.address);
        self.here.as_ref().filter(|_| is_lifted)?.as_str()
    }

    /// It belongs to this machine: a local key, or a variable that the source does not set.
    pub fn stays(&self) -> bool {
        let is_own_variable =
            self.key() == "env" && self.source.is_none() && self.origin != ChangedIn::Source;
        self.origin == ChangedIn::Local || is_own_variable && self.origin != ChangedIn::Both
    }

    /// `keep` may take it.
    pub fn is_outgoing(&self) -> bool {
        !matches!(self.origin, ChangedIn::Source | ChangedIn::Local)
    }

    pub fn is_edit(&self) -> bool {
        matches!(self.origin, ChangedIn::Here | ChangedIn::Both) && !self.stays()
    }
}

fn has_text(value: &Value, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_wanted(text),
        Value::Array(items) => {
            // In `args`, a flag and its value are two items.
            let line: String =
                items.iter().filter_map(Value::as_str).flat_map(|word| [" ", word]).collect();
            items.iter().any(|item| has_text(item, is_wanted)) || is_wanted(&line)
        }
        Value::Object(members) => members.values().any(|member| has_text(member, is_wanted)),
        _ => false,
    }
}

fn has_literal_header(hook: &Value) -> bool {
    let headers = hook["headers"].as_object().into_iter().flatten();
    headers
        .filter(|(name, _)| !name.eq_ignore_ascii_case("content-type"))
        .any(|(_, value)| !value.to_string().contains('$'))
}

#[derive(Debug)]
pub struct SettingsMerge {
    here: JsonFile,
    source: JsonFile,
    local_keys: Vec<String>,
    pub deltas: Vec<Delta>,
}

impl SettingsMerge {
    /// Until `trace` is called, every difference counts as a conflict.
    pub fn new(here: JsonFile, source: JsonFile, local_keys: &[String]) -> Self {
        let mut seen = HashSet::new();
        let keys = source.root().members().chain(here.root().members()).map(|member| member.key());
        let mut deltas = Vec::new();
        for key in keys.filter(|key| seen.insert(*key)) {
            let origin = if local_keys.iter().any(|local| local == key) {
                ChangedIn::Local
            } else {
                ChangedIn::Both
            };
            let (ours, theirs) = (Leaves::of(here.value(), key), Leaves::of(source.value(), key));
            for address in differing(&theirs, &ours) {
                let [here, source] =
                    [&ours, &theirs].map(|side| side.values.get(address).copied().cloned());
                deltas.push(Delta { address: address.clone(), here, source, origin });
            }
        }
        Self { here, source, local_keys: local_keys.to_vec(), deltas }
    }

    /// Says of each difference which side made it.
    pub fn trace(&mut self, ancestry: &Ancestry<Value>) {
        let (nothing, is_reinstalled) = (Value::Null, self.is_new_beside(ancestry.known.as_ref()));
        for deltas in self.deltas.chunk_by_mut(|a, b| a.key() == b.key()) {
            let key = deltas[0].key().to_owned();
            if deltas[0].origin == ChangedIn::Local {
                continue;
            }
            let has_had_it = |version: &Value| version.get(&key).is_some();
            if !ancestry
                .versions
                .iter()
                .chain(&ancestry.known)
                .chain([self.source.value()])
                .any(has_had_it)
            {
                deltas.iter_mut().for_each(|delta| delta.origin = ChangedIn::OnlyHere);
                continue;
            }
            let exact = if is_reinstalled {
                Some(&nothing)
            } else {
                guess::exact(self.here.value(), &key, ancestry)
            };
            let base = exact.or(ancestry.known.as_ref());
            let is_guess = base.is_none();
            let base = base.or_else(|| guess::nearest(self.here.value(), &key, ancestry));
            let is_new = self.source.value().get(&key).is_none()
                && base.is_none_or(|base| base.get(&key).is_none());
            let base = Leaves::of(base.unwrap_or(&nothing), &key);
            for delta in deltas.iter_mut() {
                let was = base.values.get(&delta.address).copied();
                // A guess is not enough to take a protection off any machine.
                let was = was.filter(|_| !is_guess || !is_protection(&delta.address));
                delta.origin =
                    match [&delta.here, &delta.source].map(|now| is_same(was, now.as_ref())) {
                        _ if is_new => ChangedIn::OnlyHere,
                        [true, _] => ChangedIn::Source,
                        [_, true] => ChangedIn::Here,
                        [_, false] => ChangedIn::Both,
                    };
            }
            if key == "hooks" {
                mark_rival_rewrites(deltas, &base, [self.here.value(), self.source.value()]);
            }
        }
        self.mark_what_cannot_combine();
    }

    /// A file that has none of its `base`'s keys, as after a reinstall, is new and not edited.
    fn is_new_beside(&self, base: Option<&Value>) -> bool {
        let here = self.here.value();
        let members = base
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
            .filter(|(key, _)| !key.starts_with('$'));
        let (local, shared): (Vec<_>, Vec<_>) =
            members.partition(|(key, _)| self.local_keys.contains(key));
        // One key that went, while the rest stayed as it was, is an edit.
        let is_one_removal = shared.len() == 1
            && !local.is_empty()
            && local.iter().all(|(key, value)| here.get(key) == Some(value));
        !shared.is_empty()
            && !is_one_removal
            && shared.iter().all(|(key, _)| here.get(key).is_none())
    }

    /// Each side's changes can be sound, and the two together still not load.
    fn mark_what_cannot_combine(&mut self) {
        let is_mixed =
            self.has(|delta| delta.origin == ChangedIn::Source) && self.has(Delta::is_edit);
        if is_mixed && self.in_home(|delta| delta.origin == ChangedIn::Source).is_none() {
            for delta in self.deltas.iter_mut().filter(|delta| delta.is_edit()) {
                delta.origin = ChangedIn::Both;
            }
        }
    }

    pub fn has(&self, is_wanted: impl Fn(&Delta) -> bool) -> bool {
        self.deltas.iter().any(is_wanted)
    }

    pub fn keys(&self, is_wanted: impl Fn(&Delta) -> bool) -> Vec<String> {
        let mut keys: Vec<_> = self
            .deltas
            .iter()
            .filter(|delta| is_wanted(delta))
            .map(|delta| delta.key().to_owned())
            .collect();
        keys.dedup();
        keys
    }

    /// The edits that `keep` leaves out: those that `must_stay`, and the removal of what such a
    /// one replaces.
    pub fn withheld(&self, must_stay: impl Fn(&Delta) -> bool) -> impl Fn(&Delta) -> bool {
        let is_outgoing = |delta: &&Delta| delta.origin != ChangedIn::Source && must_stay(delta);
        let mut lists: HashSet<_> =
            self.deltas.iter().filter(is_outgoing).filter_map(Delta::list).collect();
        // A grant that was taken back must not live on elsewhere.
        lists.retain(|list| list.last() != Some(&Segment::Key("allow".into())));
        move |delta| {
            must_stay(delta)
                || delta.here.is_none() && delta.list().is_some_and(|list| lists.contains(list))
        }
    }

    /// The home's text, with the source's value for each delta that is `taken`.
    pub fn in_home(&self, taken: impl Fn(&Delta) -> bool) -> Option<String> {
        let changes = self.deltas.iter().filter(|delta| taken(delta));
        patched(
            &self.here,
            &self.source,
            changes.map(|delta| (&delta.address, delta.source.as_ref())).collect(),
        )
    }

    /// The source's text, with the home's value for each delta that is `taken`.
    pub fn in_source(&self, taken: impl Fn(&Delta) -> bool) -> Option<String> {
        let changes = self.deltas.iter().filter(|delta| taken(delta));
        patched(
            &self.source,
            &self.here,
            changes.map(|delta| (&delta.address, delta.here.as_ref())).collect(),
        )
    }
}

/// `None` where the result would not load, though `file` does.
fn patched(
    file: &JsonFile,
    other: &JsonFile,
    changes: Vec<(&Address, Option<&Value>)>,
) -> Option<String> {
    let mut value = file.value().clone();
    // A removal comes last, so that a list which also gains something keeps its place, unless it is in the way.
    let mut waiting = Vec::new();
    for (address, leaf) in &changes {
        waiting.extend(
            leaf.filter(|leaf| leaves::put(&mut value, address, leaf).is_none())
                .map(|leaf| (address, leaf)),
        );
    }
    for (address, _) in changes.iter().filter(|(_, leaf)| leaf.is_none()) {
        leaves::take(&mut value, address, other.value());
    }
    waiting.into_iter().try_for_each(|(address, leaf)| leaves::put(&mut value, address, leaf))?;
    let text = json::rewritten(file, &value, Some(other));
    let result = JsonFile::from_bytes(file.path(), text.clone().into_bytes()).ok()?;
    (fatal_flaw(result.root()).is_none() || fatal_flaw(file.root()).is_some()).then_some(text)
}

fn is_protection(address: &Address) -> bool {
    matches!(&address[..], [Segment::Key(top), Segment::Key(list), _] if top == "permissions" && (list == "deny" || list == "ask"))
}

/// The name of the first file that the command of `hook` names.
fn script_of(hook: &Value) -> Option<String> {
    let script = shell::parse(hook.get("command")?.as_str()?);
    let path =
        script.statements().flat_map(Statement::words).find(|word| word.raw.contains('/'))?;
    Some(path.raw.rsplit('/').next()?.replace(['"', '\''], ""))
}

/// Where both sides replaced the same hook, taking both replacements would run it twice.
fn mark_rival_rewrites(deltas: &mut [Delta], base: &Leaves<'_>, sides: [&Value; 2]) {
    let sides = sides.map(|side| Leaves::of(side, "hooks"));
    let gone = base
        .order
        .iter()
        .filter(|address| sides.iter().all(|side| !side.values.contains_key(*address)));
    for address in gone {
        let (list, script) = (
            &address[..address.len() - 1],
            base.values.get(address).and_then(|hook| script_of(hook)),
        );
        // A hook is known by its event and its script, whatever becomes of its matcher.
        let is_heir = |delta: &Delta| {
            let hook = delta.here.as_ref().or(delta.source.as_ref());
            delta.list() == Some(list)
                || delta.address.get(1) == address.get(1)
                    && script.is_some()
                    && hook.and_then(script_of) == script
        };
        let is_added = |delta: &Delta| is_heir(delta) && !base.values.contains_key(&delta.address);
        let adds = |origin| deltas.iter().any(|delta| is_added(delta) && delta.origin == origin);
        if adds(ChangedIn::Here) && adds(ChangedIn::Source) {
            deltas
                .iter_mut()
                .filter(|delta| is_added(delta))
                .for_each(|delta| delta.origin = ChangedIn::Both);
        }
    }
}
