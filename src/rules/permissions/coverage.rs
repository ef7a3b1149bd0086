//! Whether one rule covers another, tried on calls that the other one matches.

use std::collections::HashMap;

use crate::claude::facts::tools;
use crate::claude::permissions::call::Input;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::samples::{self, SampleCall};
use crate::claude::permissions::{Behavior, PermissionRule};

/// The working rules, each filed under the rarest word that every call it matches must hold. That keeps
/// thousands of rules from being compared with each other.
pub struct Coverage<'a> {
    anchors: &'a Anchors,
    by_word: HashMap<String, Vec<&'a PermissionRule>>,
}

impl<'a> Coverage<'a> {
    pub fn new(anchors: &'a Anchors, rules: &[&'a PermissionRule]) -> Self {
        let mut by_word: HashMap<_, Vec<_>> = HashMap::new();
        let words: Vec<_> = rules.iter().map(|rule| required_words(rule)).collect();
        let mut uses = HashMap::<&str, usize>::new();
        words.iter().flatten().for_each(|word| *uses.entry(word).or_default() += 1);
        for (rule, words) in rules.iter().zip(&words) {
            let rarest = words.iter().min_by_key(|word| uses.get(word.as_str()));
            by_word.entry(rarest.cloned().unwrap_or_default()).or_default().push(*rule);
        }
        Self { anchors, by_word }
    }

    /// The deny or ask rule that matches every call that `allow` does.
    pub fn hiding(&self, allow: &PermissionRule) -> Option<&'a PermissionRule> {
        let candidates = self.about_the_same(allow).filter(|rule| rule.behavior != Behavior::Allow);
        let mut samples = None;
        candidates.into_iter().find(|rule| {
            samples
                .get_or_insert_with(|| self.samples(allow))
                .iter()
                .all(|sample| sample.is_touched_by(self.anchors, rule))
        })
    }

    /// Among these are all that could cover `rule`.
    pub fn about_the_same(
        &self,
        rule: &PermissionRule,
    ) -> impl Iterator<Item = &'a PermissionRule> + use<'a, '_> {
        let spelt_out = |pattern| samples::spelt_out(self.anchors, pattern, rule.layer);
        self.candidates(&rule.pattern.as_ref().map(spelt_out).unwrap_or_default())
    }

    /// Whether a rule that is at least as strong already does most of what `wanted` would.
    pub fn has(&self, wanted: &PermissionRule) -> bool {
        self.samples(wanted).iter().any(|sample| {
            let is_free = matches!(&sample.call.input, Input::File(file)
                if sample.call.tool == "Read" && file.written.starts_with(&self.anchors.working));
            let is_as_strong = |rule: &&PermissionRule| match wanted.behavior {
                Behavior::Allow => rule.behavior == Behavior::Allow,
                behavior => rule.behavior <= behavior,
            };
            is_free && wanted.behavior == Behavior::Allow
                || self
                    .candidates(&sample.text)
                    .filter(is_as_strong)
                    .any(|rule| sample.is_touched_by(self.anchors, rule))
        })
    }

    /// Whether `rule` is about a whole tool, or about work that a project cannot do without.
    pub fn stops_ordinary_work(&self, rule: &PermissionRule) -> bool {
        rule.pattern
            .as_ref()
            .is_ok_and(|pattern| pattern.specifier.is_none() && tools::is_known(&pattern.tool))
            || samples::of_ordinary_work(self.anchors)
                .iter()
                .any(|sample| sample.is_touched_by(self.anchors, rule))
    }

    fn samples(&self, rule: &PermissionRule) -> Vec<SampleCall> {
        let at_edges =
            |pattern| samples::at_edges(self.anchors, pattern, rule.layer, rule.behavior);
        rule.pattern.as_ref().map(at_edges).unwrap_or_default()
    }

    fn candidates(&self, text: &str) -> impl Iterator<Item = &'a PermissionRule> + use<'a, '_> {
        let text = text.to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric()).chain([""]);
        let mut filed: Vec<_> = words.filter_map(|word| self.by_word.get_key_value(word)).collect();
        filed.sort_unstable_by_key(|(word, _)| *word);
        filed.dedup_by_key(|(word, _)| *word);
        filed.into_iter().flat_map(|(_, rules)| rules).copied()
    }
}

/// The whole words of its specifier.
fn required_words(rule: &PermissionRule) -> Vec<String> {
    let specifier = rule.pattern.as_ref().ok().and_then(|pattern| pattern.specifier.as_deref());
    let literal = specifier.filter(|text| !text.contains(['[', '\\'])).unwrap_or_default();
    let literal = literal.to_lowercase();
    let words = literal.split(|c: char| !c.is_alphanumeric() && c != '*' && c != '?');
    words.filter(|word| !word.is_empty() && !word.contains(['*', '?'])).map(String::from).collect()
}
