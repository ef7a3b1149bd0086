//! `settings.json`, merged by key at any depth, and its rules and hooks one by one.

use std::collections::HashSet;

use serde_json::Value;

use super::delta::{ChangedIn, Delta, HookKey, Version};
use super::leaves::{self, Address, Leaves, Segment, differing, is_same};
use super::{Ancestry, guess, hooks};
use crate::claude::facts::files::SETTINGS;
use crate::claude::secrecy::is_switch_or_number;
use crate::claude::settings::fatal_flaw;
use crate::model::redacted::{Redacted, redacted};
use crate::syntax::json::{self, JsonFile};

#[derive(Debug)]
pub struct SettingsMerge {
    pub here: JsonFile,
    source: JsonFile,
    local_keys: Vec<String>,
    /// The hooks that both sides have replaced or removed.
    gone_hooks: Vec<(Address, Value)>,
    pub deltas: Vec<Delta>,
    /// The home's file is new, and no edit of what was deployed.
    pub is_reinstalled: bool,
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
                deltas.push(Delta {
                    address: address.clone(),
                    here,
                    source,
                    base: None,
                    origin,
                    secret: None,
                    harm: None,
                });
            }
        }
        Self {
            here,
            source,
            local_keys: local_keys.to_vec(),
            gone_hooks: Vec::new(),
            deltas,
            is_reinstalled: false,
        }
    }

    /// Of two files that both come from `base`. `None` where one is no JSON object; a blank one is an empty object.
    pub fn of_three(
        base: &[u8],
        here: &[u8],
        source: &[u8],
        local_keys: &[String],
    ) -> Option<Self> {
        let parsed = |bytes: &[u8]| {
            let bytes = if bytes.is_empty() { b"{}\n" } else { bytes };
            let file = JsonFile::from_bytes(SETTINGS.as_ref(), bytes.into()).ok()?;
            (file.value().is_object() && str::from_utf8(bytes).is_ok()).then_some(file)
        };
        let mut merge = Self::new(parsed(here)?, parsed(source)?, local_keys);
        merge.trace_from(parsed(base)?.value());
        Some(merge)
    }

    /// The changes that made `after` of `before`, as the home's.
    pub fn of_edit(before: &[u8], after: &[u8], local_keys: &[String]) -> Option<Self> {
        Self::of_three(before, after, before, local_keys)
    }

    /// Says of each difference which side made it.
    pub fn trace(&mut self, ancestry: &Ancestry<Value>) {
        self.is_reinstalled = self.is_new_beside(ancestry.known.as_ref());
        self.trace_each_key(ancestry);
    }

    /// The same, where both sides surely descend from `base`.
    pub fn trace_from(&mut self, base: &Value) {
        self.trace_each_key(&Ancestry::without_history(Some(base.clone())));
    }

    fn trace_each_key(&mut self, ancestry: &Ancestry<Value>) {
        let nothing = Value::Null;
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
            let exact = if self.is_reinstalled {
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
            let [ours, theirs] = [Version::Here, Version::Source].map(|side| {
                deltas
                    .iter()
                    .filter(|it| is_guess && it.value(side).is_some())
                    .filter_map(Delta::hook)
                    .collect::<HashSet<_>>()
            });
            let rewritten = &ours & &theirs;
            for delta in deltas.iter_mut() {
                let was = base.values.get(&delta.address).copied();
                // A guess is not enough to take a protection off any machine.
                let is_rewritten = || delta.hook().is_some_and(|hook| rewritten.contains(&hook));
                let was = was.filter(|_| !is_guess || !delta.is_protection() || is_rewritten());
                delta.base = was.cloned();
                delta.origin =
                    match [&delta.here, &delta.source].map(|now| is_same(was, now.as_ref())) {
                        _ if is_new => ChangedIn::OnlyHere,
                        [false, true] if is_new_switch(delta) => ChangedIn::OnlyHere,
                        [true, _] => ChangedIn::Source,
                        [_, true] => ChangedIn::Here,
                        [_, false] => ChangedIn::Both,
                    };
            }
            if key == "hooks" {
                self.gone_hooks =
                    hooks::mark_rivals(deltas, &base, [self.here.value(), self.source.value()]);
            }
        }
        self.mark_what_cannot_combine();
    }

    /// A file that has none of its `base`'s keys, as after a reinstall, is new and not edited. So is
    /// one that has since got such a key again, with nothing in it of all that the base had.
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
        let (mut had, mut has) = (0, 0);
        for (key, _) in &shared {
            let [ours, old] = [Some(here), base].map(|side| Leaves::of(side.unwrap_or(here), key));
            if ours.order.iter().any(|address| old.values.contains_key(address)) {
                return false;
            }
            (had, has) = (had + old.order.len(), has + ours.order.len());
        }
        let lost_keys = shared.iter().filter(|(key, _)| here.get(key).is_none()).count();
        if lost_keys == shared.len() {
            return lost_keys > 0 && !is_one_removal;
        }
        // All under one key can be replaced by hand, and two values can be removed.
        shared.len() > 1 && (had > 2 || had == 2 && has > 0)
    }

    /// Each side's changes can be sound, and the two together still not load.
    fn mark_what_cannot_combine(&mut self) {
        if !self.has(Delta::is_incoming)
            || !self.has(Delta::is_edit)
            || self.in_home(Delta::is_incoming).is_some()
        {
            return;
        }
        for deltas in self.deltas.chunk_by_mut(|a, b| a.key() == b.key()) {
            if deltas.iter().any(Delta::is_edit) && deltas.iter().any(Delta::is_incoming) {
                let changes = deltas.iter_mut().filter(|it| it.is_edit() || it.is_incoming());
                changes.for_each(|delta| delta.origin = ChangedIn::Both);
            }
        }
    }

    /// Lets the source win each conflict.
    pub fn settle_for_source(&mut self) {
        for delta in self.deltas.iter_mut().filter(|delta| delta.is_conflict()) {
            delta.origin = ChangedIn::Source;
        }
    }

    pub fn has(&self, is_wanted: impl Fn(&Delta) -> bool) -> bool {
        self.deltas.iter().any(is_wanted)
    }

    /// Of the changes that lead to the version `to`, those that are `left` out and those that cannot
    /// go without them: the removal of what such a one replaces, and the rest of its object.
    pub fn with_dependents<'a>(
        &'a self,
        to: Version,
        left: impl Iterator<Item = &'a Delta>,
    ) -> impl Fn(&Delta) -> bool + 'a {
        let (mut addresses, mut lists, mut hooks, mut objects) =
            (HashSet::new(), HashSet::new(), HashSet::new(), HashSet::new());
        for delta in left {
            addresses.insert(&delta.address);
            if delta.value(to).is_none() {
                continue;
            }
            hooks.extend(delta.hook());
            // A grant that was taken back must not live on elsewhere.
            lists.extend(delta.list().filter(|_| delta.keys() != ["permissions", "allow"]));
            if let [object @ .., Segment::Key(key)] = &delta.address[..]
                && !object.is_empty()
                && ["command", "args", "url"].contains(&key.as_str())
            {
                objects.insert(object);
            }
        }
        move |delta| {
            let is_replaced = || {
                delta.list().is_some_and(|list| lists.contains(list))
                    || !hooks.is_empty() && delta.hook().is_some_and(|hook| hooks.contains(&hook))
            };
            addresses.contains(&delta.address)
                || delta.value(to).is_none() && is_replaced()
                || (1..delta.address.len()).any(|end| objects.contains(&delta.address[..end]))
        }
    }

    /// The deny rules, ask rules and blocking hooks that go, where the deltas that are `taken` get
    /// their version `to`.
    pub fn lifted(&self, to: Version, taken: impl Fn(&Delta) -> bool) -> Vec<Redacted> {
        let protections = self.deltas.iter().filter(|delta| delta.is_protection() && taken(delta));
        let (coming, going): (Vec<_>, Vec<_>) =
            protections.partition(|delta| delta.value(to).is_some());
        let heirs: Vec<_> =
            coming.into_iter().filter_map(|it| Some((it.hook()?, it.selected()))).collect();
        let lives_on = |hook: &HookKey, selected: &[String]| {
            let mut lists = heirs.iter().filter(|(heir, _)| heir == hook).map(|(_, names)| names);
            let is_taken = |name: &String| lists.clone().any(|names| names.contains(name));
            !selected.is_empty() && selected.iter().all(is_taken) || lists.any(Vec::is_empty)
        };
        let name = |delta: &Delta| match delta.hook() {
            Some(hook) if lives_on(&hook, &delta.selected()) => None,
            Some(hook) => Some(
                redacted!("the {} hook ", hook.event).and(Redacted::program(&hook.script)).and(
                    match delta.selected().join("|") {
                        all if all.is_empty() => all,
                        names => format!(" on {names}"),
                    },
                ),
            ),
            None if delta.key() == "hooks" => Some(redacted!("a {} hook", delta.keys().last()?)),
            None => Some(delta.here.as_ref().or(delta.source.as_ref())?.as_str()?.into()),
        };
        going.into_iter().filter_map(name).collect()
    }

    /// What both sides have in common, given the `version` in which they agree on each delta.
    pub fn base(&self, version: impl Fn(&Delta) -> Version) -> Option<String> {
        let changed = self.deltas.iter().filter(|delta| version(delta) != Version::Source);
        let mut changes: Vec<_> =
            changed.map(|delta| (&delta.address, delta.value(version(delta)))).collect();
        if self.has(|delta| delta.key() == "hooks" && version(delta) == Version::Base) {
            changes.extend(self.gone_hooks.iter().map(|(address, hook)| (address, Some(hook))));
        }
        let value = changed_value(&self.source, &self.here, &changes)?;
        Some(json::rewritten(&self.source, &value, Some(&self.here)))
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

fn is_new_switch(delta: &Delta) -> bool {
    delta.key() == "env"
        && delta.source.is_none()
        && delta.here.as_ref().is_some_and(is_switch_or_number)
}

/// The value of `file` with the `changes`. `None` where one of them has no place in it.
fn changed_value(
    file: &JsonFile,
    other: &JsonFile,
    changes: &[(&Address, Option<&Value>)],
) -> Option<Value> {
    let mut value = file.value().clone();
    // A removal comes last, so that a list which also gains something keeps its place, unless it is in the way.
    let mut waiting = Vec::new();
    for (address, leaf) in changes {
        waiting.extend(
            leaf.filter(|leaf| leaves::put(&mut value, address, leaf).is_none())
                .map(|leaf| (address, leaf)),
        );
    }
    let removed: Vec<_> = changes
        .iter()
        .filter(|(_, leaf)| leaf.is_none())
        .map(|(address, _)| &address[..])
        .collect();
    leaves::take(&mut value, &removed, other.value());
    waiting.into_iter().try_for_each(|(address, leaf)| leaves::put(&mut value, address, leaf))?;
    Some(value)
}

/// `None` where the result would not load, though `file` does.
fn patched(
    file: &JsonFile,
    other: &JsonFile,
    changes: Vec<(&Address, Option<&Value>)>,
) -> Option<String> {
    let text = json::rewritten(file, &changed_value(file, other, &changes)?, Some(other));
    let result = JsonFile::from_bytes(file.path(), text.clone().into_bytes()).ok()?;
    (fatal_flaw(result.root()).is_none() || fatal_flaw(file.root()).is_some()).then_some(text)
}
