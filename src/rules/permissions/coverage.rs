//! Whether one rule covers another, tried on calls that the other one matches.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::claude::facts::tools;
use crate::claude::permissions::call::{Call, FilePath, Input};
use crate::claude::permissions::line::CommandLine;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::{Behavior, PermissionRule};

/// Stands for a wildcard's text. Only another wildcard can match it.
const ANYTHING: &str = "\u{e000}";

/// The working rules, each filed under a word that every call it matches must hold. That keeps
/// thousands of rules from being compared with each other.
pub struct Coverage<'a> {
    anchors: &'a Anchors,
    by_word: HashMap<String, Vec<&'a PermissionRule>>,
}

struct SampleCall {
    call: Call,
    text: String,
}

impl<'a> Coverage<'a> {
    pub fn new(anchors: &'a Anchors, rules: &[&'a PermissionRule]) -> Self {
        let mut by_word: HashMap<_, Vec<_>> = HashMap::new();
        for rule in rules {
            by_word.entry(required_word(rule)).or_default().push(*rule);
        }
        Self { anchors, by_word }
    }

    /// The deny or ask rule that matches every call that `allow` does.
    pub fn hiding(&self, allow: &PermissionRule) -> Option<&'a PermissionRule> {
        let specifier = allow.pattern.as_ref().ok()?.specifier.as_deref().unwrap_or_default();
        let candidates = self
            .candidates(&self.spelt_out(allow, specifier))
            .filter(|rule| rule.behavior != Behavior::Allow);
        let mut samples = None;
        candidates.into_iter().find(|rule| {
            samples
                .get_or_insert_with(|| self.samples(allow))
                .iter()
                .all(|sample| self.touches(rule, sample))
        })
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
                    .any(|rule| self.touches(rule, sample))
        })
    }

    fn touches(&self, rule: &PermissionRule, sample: &SampleCall) -> bool {
        rule.touches(self.anchors, &sample.call, &sample.call.spellings())
    }

    fn candidates(&self, text: &str) -> impl Iterator<Item = &'a PermissionRule> + use<'a, '_> {
        let text = text.to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric()).chain([""]);
        let mut filed: Vec<_> = words.filter_map(|word| self.by_word.get_key_value(word)).collect();
        filed.sort_unstable_by_key(|(word, _)| *word);
        filed.dedup_by_key(|(word, _)| *word);
        filed.into_iter().flat_map(|(_, rules)| rules).copied()
    }

    /// `specifier` with the folder that it starts at, if it is a path.
    fn spelt_out(&self, rule: &PermissionRule, specifier: &str) -> String {
        if rule.pattern.as_ref().is_ok_and(|pattern| tools::governed_by(&pattern.tool).is_none()) {
            return specifier.to_owned();
        }
        let (base, glob) = self.anchors.split(specifier, rule.layer);
        base.join(glob.trim_start_matches('/')).to_string_lossy().into_owned()
    }

    /// Calls at the edges of what `rule` matches: each wildcard as little and as much as it can be.
    fn samples(&self, rule: &PermissionRule) -> Vec<SampleCall> {
        let Ok(pattern) = &rule.pattern else { return Vec::new() };
        let sample = |text: String, input| SampleCall {
            call: Call { tool: pattern.tool.clone(), input },
            text,
        };
        let Some(specifier) = &pattern.specifier else {
            return vec![sample(String::new(), Input::Nothing)];
        };
        let filled = |text: &str| text.replace('*', ANYTHING);
        match pattern.tool.as_str() {
            "Read" | "Edit" => {
                let path = self.spelt_out(rule, specifier);
                let shallow = path.replace("**/", "");
                let paths = [
                    filled(&path.replace("**", "*/*")),
                    filled(&shallow),
                    shallow.replace("**", ANYTHING).replace('*', ""),
                ];
                let file = |path: &str| {
                    Input::File(FilePath {
                        written: PathBuf::from(path),
                        real: PathBuf::from(path),
                    })
                };
                paths.into_iter().map(|path| sample(path.clone(), file(&path))).collect()
            }
            "Bash" => {
                let open = specifier
                    .strip_suffix(":*")
                    .map_or_else(|| specifier.clone(), |prefix| format!("{prefix} *"));
                let lines = [filled(&open), filled(open.trim_end_matches([' ', '*']))];
                lines
                    .into_iter()
                    .map(|line| sample(line.clone(), Input::Command(CommandLine::parse(&line))))
                    .collect()
            }
            "WebFetch" => vec![sample(
                specifier.clone(),
                Input::Host(filled(specifier.trim_start_matches("domain:")).to_lowercase()),
            )],
            _ => vec![sample(specifier.clone(), Input::Name(filled(specifier)))],
        }
    }
}

/// The last whole word of its specifier; empty if it has none.
fn required_word(rule: &PermissionRule) -> String {
    let specifier = rule.pattern.as_ref().ok().and_then(|pattern| pattern.specifier.as_deref());
    let literal = specifier.filter(|text| !text.contains(['[', '\\'])).unwrap_or_default();
    let literal = literal.to_lowercase();
    let words = literal.split(|c: char| !c.is_alphanumeric() && c != '*' && c != '?');
    words
        .rev()
        .find(|word| !word.is_empty() && !word.contains(['*', '?']))
        .unwrap_or_default()
        .to_owned()
}
