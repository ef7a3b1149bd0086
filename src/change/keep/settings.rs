//! Which of the home's changes to the settings reach the source, and why the others do not.

use std::collections::HashMap;
use std::path::Path;

use super::objection::LeftOutReason;
use super::report::LeftOut;
use super::request::KeepRequest;
use crate::dotfiles::merge::leaves::Address;
use crate::dotfiles::merge::{Delta, SettingsMerge, Version};
use crate::model::redacted::Redacted;

pub struct SettingsChoice<'a> {
    pub settings: &'a SettingsMerge,
    request: &'a KeepRequest,
    /// What each of these would do to a new machine.
    pub harms: HashMap<&'a Address, Redacted>,
}

impl<'a> SettingsChoice<'a> {
    pub fn new(settings: &'a SettingsMerge, request: &'a KeepRequest) -> Self {
        Self { settings, request, harms: HashMap::new() }
    }

    /// Why `delta` stays here, whatever becomes of the others.
    pub fn objection(&self, delta: &Delta) -> Option<LeftOutReason> {
        if delta.is_conflict() && !self.request.overwrite {
            Some(LeftOutReason::Conflict)
        } else if delta.secret.is_some() {
            Some(LeftOutReason::Secret)
        } else if delta.is_private() && !self.request.with_env {
            Some(LeftOutReason::Private)
        } else {
            self.harms.contains_key(&delta.address).then_some(LeftOutReason::Harmful)
        }
    }

    pub fn outgoing(&self) -> impl Iterator<Item = &'a Delta> + use<'a> {
        self.settings.deltas.iter().filter(|delta| delta.is_outgoing())
    }

    /// The test for the deltas that are kept.
    pub fn taken(&self) -> impl Fn(&Delta) -> bool + use<'a> {
        self.taken_without(&|_| false)
    }

    pub fn taken_without(
        &self,
        is_left: &dyn Fn(&Delta) -> bool,
    ) -> impl Fn(&Delta) -> bool + use<'a> {
        let left: Vec<_> =
            self.outgoing().filter(|it| self.objection(it).is_some() || is_left(it)).collect();
        let is_left = self.settings.with_dependents(Version::Here, left.into_iter());
        move |delta| delta.is_outgoing() && !is_left(delta)
    }

    /// A line for each secret and each harm, and for each other reason one.
    pub fn left_out(&self, path: &Path) -> Vec<LeftOut> {
        let (mut found, mut places) = (Vec::<LeftOut>::new(), HashMap::new());
        for delta in self.outgoing() {
            let Some(reason) = self.objection(delta) else { continue };
            let secret = delta.secret.clone().filter(|_| reason == LeftOutReason::Secret);
            let harm = self.harms.get(&delta.address).cloned();
            let place =
                *places.entry((reason, secret.clone(), harm.clone())).or_insert_with(|| {
                    found.push(LeftOut { secret, harm, ..LeftOut::new(path, reason, false) });
                    found.len() - 1
                });
            let left = &mut found[place];
            left.values += 1;
            left.is_edit |= delta.is_edit() && (delta.source.is_some() || delta.key() == "hooks");
            left.is_drift |= reason == LeftOutReason::Harmful
                || reason != LeftOutReason::Secret && delta.is_edit();
            if left.keys.last().is_none_or(|last| last != delta.key()) {
                left.keys.push(delta.key().to_owned());
            }
        }
        found
    }
}
