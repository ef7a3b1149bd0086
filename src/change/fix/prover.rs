//! Tries fixes on drafts of the files, round after round, and keeps those that prove themselves.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::round::{Drafts, FixRound, Proved};
use crate::diagnose::proof::{Harm, sift};
use crate::diagnostic::{Diagnostic, Impact, Op, Span};
use crate::rules::settings::DUPLICATE_KEY;
use crate::system::context::Context;

/// A file that loads again shows faults that it hid, and so can a hook that then fires.
const MOST_ROUNDS: usize = 16;

/// A diagnostic, wherever its line has moved to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct DiagnosticKey(&'static str, Impact, Option<PathBuf>, String, String);

impl DiagnosticKey {
    fn of(found: &Diagnostic) -> Self {
        let text = found.span.as_ref().map_or("", |span| &span.file.text[span.range.clone()]);
        Self(
            found.rule.id,
            found.impact,
            found.path().map(Path::to_owned),
            found.message.to_string(),
            text.to_owned(),
        )
    }

    /// Of a fix, which stays the same one when its impact changes.
    fn of_fix(found: &Diagnostic) -> Self {
        let Self(id, _, path, message, text) = Self::of(found);
        Self(id, Impact::Advice, path, message, text)
    }
}

pub struct Prover<'a> {
    pub context: &'a Context,
    /// Everything that is wrong in the files of the given context.
    pub check: &'a dyn Fn(&Context) -> Vec<Diagnostic>,
    pub is_wanted: &'a dyn Fn(&Diagnostic) -> bool,

    /// What files hold before the first round, where that is not what the disk has.
    pub start: Drafts,
}

/// How an attempt ended.
struct Attempt {
    proof: Proved,
    /// What is worse than before.
    harms: Vec<Harm>,
    /// Fixes after which their finding is still there.
    vain: HashSet<DiagnosticKey>,
}

impl Prover<'_> {
    pub fn prove(&self) -> Proved {
        let mut refused: HashMap<DiagnosticKey, (Diagnostic, String)> = HashMap::new();
        loop {
            let Attempt { mut proof, harms, vain } =
                self.attempt(&|key| !refused.contains_key(key));
            let edits: Vec<_> = proof
                .fixed
                .iter()
                .filter(|found| {
                    found.fix.as_ref().is_some_and(|fix| fix.ops.iter().all(Op::follows_links))
                })
                .collect();
            let culprits: Vec<_> = if !vain.is_empty() {
                let culprits =
                    proof.fixed.iter().filter(|found| vain.contains(&DiagnosticKey::of_fix(found)));
                culprits.map(|found| (found, "its fix did not remove it".to_owned())).collect()
            } else if harms.is_empty() {
                Vec::new()
            } else {
                let keys: Vec<_> = edits.iter().map(|found| DiagnosticKey::of_fix(found)).collect();
                let harms = sift(keys.len(), |made| {
                    let left: HashSet<_> = keys
                        .iter()
                        .zip(made)
                        .filter(|(_, is_made)| !**is_made)
                        .map(|(key, _)| key)
                        .collect();
                    self.attempt(&|key| !refused.contains_key(key) && !left.contains(key)).harms
                });
                edits
                    .into_iter()
                    .zip(harms)
                    .filter_map(|(found, harm)| Some((found, harm?.as_consequence().into())))
                    .collect()
            };
            if culprits.is_empty() {
                proof.refused.extend(refused.into_values());
                proof.refused.sort_by(|(a, _), (b, _)| a.location.cmp(&b.location));
                return proof;
            }
            refused.extend(
                culprits
                    .into_iter()
                    .map(|(found, reason)| (DiagnosticKey::of_fix(found), (found.clone(), reason))),
            );
        }
    }

    fn attempt(&self, is_allowed: &dyn Fn(&DiagnosticKey) -> bool) -> Attempt {
        let mut proof = Proved { drafts: self.start.clone(), ..Proved::default() };
        let mut found = (self.check)(&proof.drafts.laid_over(self.context));
        let mut excused: HashSet<_> =
            found.iter().filter(|found| is_grave(found)).map(DiagnosticKey::of).collect();
        let (mut tried, mut impossible) = (HashSet::new(), HashSet::new());
        for _ in 0..MOST_ROUNDS {
            let is_open = |found: &&Diagnostic| {
                let key = DiagnosticKey::of_fix(found);
                found.fix.is_some()
                    && (self.is_wanted)(found)
                    && is_allowed(&key)
                    && !impossible.contains(&key)
            };
            let open: Vec<_> = found.iter().filter(is_open).collect();
            // While a file is dropped, nothing says what its other fixes would do.
            let dropped: HashSet<_> = open
                .iter()
                .filter(|found| found.impact == Impact::FileDropped)
                .filter_map(|found| found.path())
                .collect();
            let is_due = |found: &&&Diagnostic| {
                found.impact == Impact::FileDropped
                    || found.path().is_none_or(|path| !dropped.contains(path))
            };
            let mut round = FixRound::default();
            for diagnostic in open.iter().filter(is_due) {
                match round.add(&self.context.files, diagnostic, &mut proof) {
                    Ok(true) => {
                        tried.insert(DiagnosticKey::of_fix(diagnostic));
                        proof.fixed.push((*diagnostic).clone());
                    }
                    Ok(false) => {}
                    Err(reason) => {
                        impossible.insert(DiagnosticKey::of_fix(diagnostic));
                        proof.refused.push(((*diagnostic).clone(), reason));
                    }
                }
            }
            let opened: HashSet<_> = dropped
                .into_iter()
                .map(|path| self.context.files.real_path(path))
                .chain(round.scripts.iter().cloned())
                .collect();
            if !round.finish(&mut proof.drafts) {
                break;
            }
            found = (self.check)(&proof.drafts.laid_over(self.context));
            // What a file was hiding is not the doing of the fix that made it readable. But a hook
            // that blocks calls from then on is.
            let was_hidden = |found: &&Diagnostic| {
                let places = [found.path(), found.span.as_ref().map(Span::path)];
                found.impact != Impact::Blocked
                    && is_grave(found)
                    && places
                        .into_iter()
                        .flatten()
                        .any(|path| opened.contains(&self.context.files.real_path(path)))
            };
            excused.extend(found.iter().filter(was_hidden).map(DiagnosticKey::of));
        }
        let is_drafted =
            |found: &&Diagnostic| found.fix.iter().flat_map(|fix| &fix.ops).all(Op::follows_links);
        let mut vain: HashSet<_> = found
            .iter()
            .filter(is_drafted)
            .map(DiagnosticKey::of_fix)
            .filter(|key| tried.contains(key))
            .collect();
        // What a fix wrote must work: its rule has nothing against the new text either.
        let still_faulty: HashSet<_> = (found.iter().filter(|it| it.is_drift()))
            .map(|it| {
                let DiagnosticKey(id, _, path, _, text) = DiagnosticKey::of(it);
                (id, path, text)
            })
            .collect();
        let wrote_a_fault = |fixed: &&Diagnostic| {
            let written = fixed.replacement.clone();
            written.is_some_and(|text| {
                still_faulty.contains(&(fixed.rule.id, fixed.path().map(Path::to_owned), text))
            })
        };
        vain.extend(proof.fixed.iter().filter(wrote_a_fault).map(DiagnosticKey::of_fix));
        found.retain(|found| is_grave(found) && !excused.contains(&DiagnosticKey::of(found)));
        Attempt { proof, harms: found.iter().map(Harm::of).collect(), vain }
    }
}

/// It stops something that may work now.
fn is_grave(found: &Diagnostic) -> bool {
    found.is_drift() && (found.impact <= Impact::FileDropped || *found.rule == DUPLICATE_KEY)
}
