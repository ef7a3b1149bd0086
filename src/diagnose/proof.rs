//! The one proof. A writer lays its plan over the files, and what the set-up would then do is
//! compared with what it does now. The parts of the plan that do harm are found, so that the rest
//! can go ahead.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::claude::Home;
use crate::claude::Place;
use crate::claude::Setup;
use crate::claude::modules::{self, Import};
use crate::claude::scripts::{self, ScriptUse};
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::change::{FileChange, FileState};
use crate::model::redacted::{Redacted, redacted};
use crate::project::Machine;
use crate::rules;
use crate::rules::hooks::start::MISSING;
use crate::system::context::Context;

/// Something that a plan would break.
#[derive(Clone, Debug)]
pub struct Harm {
    /// The same for one harm, wherever its lines move to.
    key: String,
    /// A sentence that says what would be so.
    pub statement: Redacted,
    /// It speaks of a script that goes as "it".
    pub is_removal: bool,
}

impl Harm {
    pub fn of(found: &Diagnostic) -> Self {
        let subject = found.subject.as_ref().map(|path| path.display().to_string());
        let subject = subject
            .or(found.cause().map(String::from))
            .unwrap_or_else(|| found.message.to_string());
        let key = format!("{} {subject} {:?} {:?}", found.rule, found.declared_in(), found.effect);
        Self { key, statement: found.statement(), is_removal: false }
    }

    fn of_removal(used: &ScriptUse) -> Self {
        let statement = redacted!("a {} hook still runs it", used.trigger);
        Self { key: used.script.display().to_string(), statement, is_removal: true }
    }

    /// To follow the name of the change that would do it.
    pub fn as_consequence(&self) -> Redacted {
        if self.is_removal {
            self.statement.clone()
        } else {
            redacted!("then ").and(&self.statement)
        }
    }
}

/// A hook blocks calls because it is broken, or is left without a script or a file that it sources.
fn is_harm(found: &Diagnostic) -> bool {
    found.is_drift() && (found.impact == Impact::Blocked || *found.rule == MISSING)
}

/// The set-up as it is, to compare plans with.
pub struct Proof<'a> {
    now: &'a Context,
    /// The roots whose sessions count, as well as the home's.
    projects: Vec<PathBuf>,
    counts: fn(&Diagnostic) -> bool,
    /// Whether a path that an import may mean is a file of the user's own.
    pub is_own_module: Box<dyn Fn(&Path) -> bool + 'a>,
    present: OnceCell<HashSet<String>>,
}

impl<'a> Proof<'a> {
    pub fn new(now: &'a Context, projects: Vec<PathBuf>, counts: fn(&Diagnostic) -> bool) -> Self {
        let is_own_module = Box::new(|path: &Path| now.files.presence(path).is_surely_a_file());
        Self { now, projects, counts, is_own_module, present: OnceCell::new() }
    }

    /// For `plan` and any part of it, on this machine: in the home, and in each project that runs
    /// one of the files which it replaces or removes.
    pub fn for_plan(machine: &Machine<'a>, plan: &[FileChange]) -> Self {
        let files = &machine.context.files;
        let is_text =
            |path: &Path| path.extension().is_some_and(|ending| ending == "md" || ending == "json");
        let touched = plan.iter().filter(|it| it.before != FileState::Absent && !is_text(&it.path));
        let touched: HashSet<_> = touched.map(|change| files.real_path(&change.path)).collect();
        let mut roots = Vec::new();
        if !touched.is_empty() {
            roots = machine.project_roots().found;
            roots.push(machine.root_here().unwrap_or(&machine.context.user_home).to_owned());
        }
        let is_touched = |used: &ScriptUse| {
            files.real_path(&used.script).ancestors().any(|it| touched.contains(it))
        };
        roots.retain(|root| scripts::in_project(&machine.home, root).iter().any(is_touched));
        Self::new(machine.context, roots, is_harm)
    }

    pub fn harms_of<'c>(&self, plan: impl IntoIterator<Item = &'c FileChange>) -> Vec<Harm> {
        self.harms_in(&self.now.after(plan))
    }

    /// What is broken `after` a plan, and is not now.
    pub fn harms_in(&self, after: &Context) -> Vec<Harm> {
        let home = Home::new(after);
        // Also where the hook's file does not load today, or the hook would go on without it.
        let mut used = scripts::in_home(&home);
        used.extend(self.projects.iter().flat_map(|root| scripts::in_project(&home, root)));
        used.retain(|it| {
            after.files.presence(&it.script).is_surely_absent()
                && self.now.files.presence(&it.script).is_surely_a_file()
        });
        let mut faults = self.faults(&home);
        faults.retain(|harm| {
            let present =
                || self.faults(&Home::new(self.now)).into_iter().map(|it| it.key).collect();
            !self.present.get_or_init(present).contains(&harm.key)
        });
        used.iter().map(Harm::of_removal).chain(faults).collect()
    }

    fn faults(&self, home: &Home<'_>) -> Vec<Harm> {
        let places = self.projects.iter().map(|root| Some(Place::at(home.context, root)));
        let found = ([None].into_iter().chain(places))
            .flat_map(|place| rules::check_hooks(&Setup::new(home, place)).diagnostics);
        let mut harms: Vec<_> = found.filter(self.counts).map(|found| Harm::of(&found)).collect();
        let files = &home.context.files;
        for ScriptUse { script, trigger, .. } in scripts::in_home(home) {
            let is_unmet = |import: &Import| {
                !import.is_optional
                    && import.candidates.iter().all(|it| !files.presence(it).is_surely_a_file())
            };
            let unmet = modules::imports(files, &script).into_iter().filter(is_unmet);
            for module in
                unmet.filter_map(|it| it.candidates.into_iter().find(|it| (self.is_own_module)(it)))
            {
                let statement = redacted!(
                    "{} imports {}, which does not exist; this {trigger} hook fails",
                    script.display(),
                    module.display()
                );
                harms.push(Harm {
                    key: module.display().to_string(),
                    statement,
                    is_removal: false,
                });
            }
        }
        harms
    }
}

/// For each of a plan's `count` parts, the harm for which it has to be left out. `harms_with` is
/// told which parts are made. Where two do harm only together, the later one is left out.
pub fn sift(count: usize, harms_with: impl Fn(&[bool]) -> Vec<Harm>) -> Vec<Option<Harm>> {
    let mut refused: Vec<Option<Harm>> = vec![None; count];
    // What is left out can be what another part relied on.
    loop {
        let allowed: Vec<_> = refused.iter().map(Option::is_none).collect();
        let mut keys: HashSet<_> = harms_with(&allowed).into_iter().map(|harm| harm.key).collect();
        let mut made = vec![false; count];
        if !keys.is_empty() {
            for harm in harms_with(&made) {
                keys.remove(&harm.key);
            }
        }
        if keys.is_empty() {
            return refused;
        }
        // Halves, so that a few bad parts among thousands take few tries.
        let mut pending = vec![0..count; 1];
        while let Some(range) = pending.pop() {
            made[range.clone()].copy_from_slice(&allowed[range.clone()]);
            let Some(harm) = harms_with(&made).into_iter().find(|harm| keys.contains(&harm.key))
            else {
                continue;
            };
            made[range.clone()].fill(false);
            match range.start + range.len() / 2 {
                middle if middle > range.start => {
                    pending.extend([middle..range.end, range.start..middle])
                }
                only => refused[only] = Some(harm),
            }
        }
        if refused.iter().map(Option::is_none).eq(allowed) {
            return refused;
        }
    }
}

/// Those of `parts` that are `made`.
pub fn chosen<'p, T>(parts: &'p [T], made: &'p [bool]) -> impl Iterator<Item = &'p T> + Clone {
    parts.iter().zip(made).filter(|(_, is_made)| **is_made).map(|(part, _)| part)
}
