//! The proof of `keep`: a new machine that has the source, and nothing else of this one's.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::kept_file::KeptFile;
use super::settings::SettingsChoice;
use crate::claude::Home;
use crate::claude::facts::files::{CLAUDE_FOLDER, RUNTIME, SETTINGS};
use crate::claude::modules;
use crate::claude::{inventory, scripts};
use crate::diagnose::proof::{Harm, Proof, chosen, sift};
use crate::diagnostic::{Diagnostic, Impact};
use crate::dotfiles::drift::Comparison;
use crate::dotfiles::merge::Delta;
use crate::dotfiles::source::{Source, Tree};
use crate::model::change::{FileChange, FileState};
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::rules::hooks::start::{MISSING, PROGRAM_MISSING};
use crate::system::context::{Context, NO_HOME};

/// How far scripts that only the source's settings lead to are followed.
const MOST_ROUNDS: usize = 8;

pub struct NextMachine<'a> {
    home: &'a Home<'a>,
    source: &'a Source,
    tree: &'a Tree,
    comparison: &'a Comparison,
}

/// By their path in the home.
type Planned<'a> = HashMap<&'a Path, &'a FileState>;

fn its_home() -> PathBuf {
    Path::new(NO_HOME).join(CLAUDE_FOLDER)
}

/// Programs, and scripts outside the home, are for that machine's owner to install. They count
/// only where their absence locks that person out, and a path into another home where a guard is lost.
fn is_the_sources_fault(found: &Diagnostic) -> bool {
    let is_own = |path: &Path| {
        path.starts_with(its_home())
            || found.impact == Impact::Unprotected
                && !path.starts_with(NO_HOME)
                && path.iter().any(|name| name == CLAUDE_FOLDER)
    };
    let lacks_own_script = *found.rule == MISSING && found.path().is_some_and(is_own);
    found.is_drift()
        && (lacks_own_script || found.impact == Impact::Blocked && *found.rule != PROGRAM_MISSING)
}

impl<'a> NextMachine<'a> {
    pub fn new(
        home: &'a Home<'a>,
        source: &'a Source,
        tree: &'a Tree,
        comparison: &'a Comparison,
    ) -> Self {
        Self { home, source, tree, comparison }
    }

    /// Gives the `settings` their harms, and returns that of each of the `files`.
    pub fn sift(
        &self,
        files: &[KeptFile],
        settings: Option<&mut SettingsChoice<'_>>,
    ) -> Vec<Option<Redacted>> {
        let choice = settings.as_deref();
        let may_harm = |it: &&Delta| {
            it.key() != "permissions" && choice.is_some_and(|choice| choice.objection(it).is_none())
        };
        let deltas: Vec<_> =
            choice.iter().flat_map(|choice| choice.outgoing()).filter(may_harm).collect();
        let needed = self.needed_here();
        let is_idle = |file: &KeptFile| {
            file.relative.extension().is_some_and(|ending| ending == "md")
                && !needed.contains(&its_home().join(&file.relative))
        };
        let Some(before) = (!deltas.is_empty() || !files.iter().all(is_idle))
            .then(|| self.deployed(&needed, &Planned::new()))
            .flatten()
        else {
            return vec![None; files.len()];
        };
        // Scripts come before the hooks that run them, and go after those.
        let (mut parts, mut deletions): (Vec<_>, Vec<_>) =
            (0..files.len()).partition(|&at| files[at].content != FileState::Absent);
        parts.extend(files.len()..files.len() + deltas.len());
        parts.append(&mut deletions);
        let mut proof = Proof::new(&before, Vec::new(), is_the_sources_fault);
        let here = self.home.context;
        proof.is_own_module = Box::new(|path| {
            let is_here = |relative| {
                here.files.presence(here.home.join(relative)).is_surely_a_file()
                    || self.comparison.source_of(relative).is_some()
            };
            path.strip_prefix(its_home()).is_ok_and(is_here)
        });
        let harms = sift(parts.len(), |made| {
            let kept = chosen(&parts, made).filter_map(|&at| files.get(at));
            let mut planned: Planned<'_> =
                kept.map(|file| (&*file.relative, &file.content)).collect();
            let taken: HashSet<_> = chosen(&parts, made)
                .filter_map(|at| Some(&deltas[at.checked_sub(files.len())?].address))
                .collect();
            let text = choice.and_then(|it| {
                it.settings.in_source(it.taken_without(&|delta| !taken.contains(&delta.address)))
            });
            let text = text.map(FileState::text);
            planned.extend(text.as_ref().map(|text| (Path::new(SETTINGS), text)));
            self.deployed(&needed, &planned).map(|after| proof.harms_in(&after)).unwrap_or_default()
        });
        let mut by_part = vec![None; parts.len()];
        for (at, harm) in parts.into_iter().zip(harms) {
            by_part[at] = harm.map(|harm| reason(&harm, &here.user_home));
        }
        let of_deltas = by_part.split_off(files.len());
        if let Some(settings) = settings {
            settings.harms.extend(
                deltas
                    .into_iter()
                    .zip(of_deltas)
                    .filter_map(|(delta, harm)| Some((&delta.address, harm?))),
            );
        }
        by_part
    }

    /// The files that declare this machine's hooks and those that they run, at the new one's paths.
    fn needed_here(&self) -> BTreeSet<PathBuf> {
        let context = self.home.context;
        let there = |path: &Path| match path.strip_prefix(&context.home) {
            Ok(relative) => Some(its_home().join(relative)),
            Err(_) => Some(Path::new(NO_HOME).join(path.strip_prefix(&context.user_home).ok()?)),
        };
        let used = scripts::in_home(self.home);
        let paths = used.iter().flat_map(|used| [&*used.script, used.span.path()]);
        paths.filter_map(there).chain([its_home().join(SETTINGS)]).collect()
    }

    /// The new machine once it has deployed the source as `planned`. Only what hooks need is there.
    fn deployed(&self, needed: &BTreeSet<PathBuf>, planned: &Planned<'_>) -> Option<Context> {
        let here = self.home.context;
        let mut changes =
            vec![FileChange::create(&here.files.real_path(&here.user_home), FileState::Absent)];
        changes.retain(|change| change.path.parent().is_some());
        let (mut tried, mut wanted) = (HashSet::new(), Vec::from_iter(needed.iter().cloned()));
        let mut machine = None;
        for _ in 0..MOST_ROUNDS {
            wanted.retain(|path| tried.insert(path.clone()));
            let known = changes.len();
            changes.extend(
                wanted.iter().filter_map(|path| {
                    Some(FileChange::create(path, self.provided(path, planned)?))
                }),
            );
            if machine.is_some() && changes.len() == known {
                break;
            }
            let there =
                machine.insert(here.on_any_machine(&here.files.after(&changes), None).ok()?);
            wanted =
                scripts::in_home(&Home::new(there)).into_iter().map(|used| used.script).collect();
            wanted.extend(
                wanted
                    .iter()
                    .flat_map(|it| modules::imports(&there.files, it))
                    .flat_map(|import| import.candidates)
                    .collect::<Vec<_>>(),
            );
        }
        machine
    }

    /// What the new machine has at `path`.
    fn provided(&self, path: &Path, planned: &Planned<'_>) -> Option<FileState> {
        let (context, files) = (self.home.context, &self.home.context.files);
        let in_checkout = |path: &Path| {
            let real = files.real_path(path);
            files
                .state(&real)
                .ok()
                .filter(|state| real.starts_with(&self.source.root) && state.bytes().is_some())
        };
        let Ok(relative) = path.strip_prefix(its_home()) else {
            return in_checkout(&context.user_home.join(path.strip_prefix(NO_HOME).ok()?));
        };
        if let Some(&state) = planned.get(relative) {
            return Some(state.clone());
        }
        if let Some(file) = self.comparison.source_of(relative) {
            return Some(FileState::File {
                bytes: in_checkout(&file.path)?.bytes()?.to_vec(),
                mode: file.mode(files),
            });
        }
        // Through a link, the checkout holds it before it is committed.
        if self.comparison.merges.contains_key(relative) {
            return None;
        }
        let own = context.home.join(relative);
        let comes_another_way = relative.iter().any(inventory::is_installed)
            || RUNTIME.iter().any(|entry| relative.starts_with(entry))
            || self.comparison.generated.contains_key(relative);
        if comes_another_way {
            return files.state(&files.real_path(&own)).ok();
        }
        in_checkout(&self.tree.folder.join(relative)).or_else(|| in_checkout(&own))
    }
}

/// In the words of this machine.
fn reason(Harm { statement, .. }: &Harm, user_home: &Path) -> Redacted {
    let spelt_out = format!("{}/", user_home.display());
    let path = statement.split_whitespace().find(|word| word.contains(&spelt_out));
    let Some(path) = path else { return statement.replace(NO_HOME, "~").into() };
    let name = name_of(Path::new(path.trim_end_matches([',', ';', ':'])));
    redacted!("the path of {name} spells out this machine's home folder; write ~ in its place")
}
