//! From proved fixes to changes of files, in the home and in its source alike.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::FixRequest;
use super::prover::Prover;
use super::round::{Draft, Drafts, Proved};
use crate::diagnose;
use crate::diagnose::offer::changes_for;
use crate::diagnostic::{Diagnostic, Op, Reach};
use crate::dotfiles::drift;
use crate::dotfiles::drift::Comparison;
use crate::dotfiles::source::Tree;
use crate::engines::host::Redirector;
use crate::model::change::{FileChange, FileState};
use crate::model::path::folder_of;
use crate::project::{Invocation, Machine};
use crate::system::context::Context;

#[derive(Default)]
pub struct FixPlan {
    pub fixed: Vec<Diagnostic>,
    /// Each with the reason.
    pub refused: Vec<(Diagnostic, String)>,
    pub changes: Vec<FileChange>,
}

/// A file that is linked or renamed only then shows its own faults, so each pass looks at the files
/// as the ones before would leave them.
pub fn plan(context: &Context, request: &FixRequest) -> Result<FixPlan> {
    const MOST_PASSES: usize = 4;
    let mut plan = FixPlan::default();
    for _ in 0..MOST_PASSES {
        let (proof, changes) = pass(&context.after(&plan.changes), request)?;
        plan.changes.extend(changes);
        plan.fixed.extend(proof.fixed);
        plan.refused = proof.refused;
        if proof.moves.is_empty() {
            break;
        }
    }
    plan.changes = FileChange::composed(plan.changes);
    Ok(plan)
}

fn pass(context: &Context, request: &FixRequest) -> Result<(Proved, Vec<FileChange>)> {
    let (machine, preferences) = (Machine::new(context), context.preferences());
    let source = machine.checked_source()?.and_then(|source| Some((source, source.tree.as_ref()?)));
    let compared = source
        .map(|(source, tree)| (source, tree, drift::compare(&machine.home, source, tree, None)));
    let check = |drafted: &Context| {
        let mut found = diagnostics(drafted, &request.projects);
        if let Some((source, _, comparison)) = &compared {
            let redirector = Redirector::new(context, source, comparison);
            found
                .iter_mut()
                .filter(|found| found.fix.is_some())
                .for_each(|found| redirector.redirect(found));
        }
        found
    };
    let is_wanted = |found: &Diagnostic| request.selection.wants(found, &preferences);

    let proof =
        Prover { context, check: &check, is_wanted: &is_wanted, start: Drafts::default() }.prove();
    let drafted =
        proof.originals.iter().zip(proof.drafts.0.values()).map(|((path, before), draft)| {
            FileChange {
                path: path.clone(),
                before: before.clone(),
                after: FileState::File { bytes: draft.bytes.clone(), mode: draft.mode },
            }
        });
    let drafted: Vec<_> = drafted.filter(|change| !change.is_idle()).collect();
    // The source comes first: after a kill the home is then only behind, which loses nothing.
    let (mut changes, mut moves) = (Vec::new(), Vec::new());
    if let Some((_, tree, comparison)) = &compared {
        let mirror =
            Mirror { context, tree, comparison, home: context.files.real_path(&context.home) };
        changes = mirror.of_drafts(&drafted, &proof.fixed)?;
        moves.extend(proof.moves.iter().filter_map(|op| mirror.of_move(op)));
    }
    changes.extend(drafted);
    // A file that is renamed takes its edits along.
    let edited = context.files.after(&changes);
    for op in moves.iter().chain(&proof.moves) {
        changes.extend(changes_for(&edited, op)?);
    }
    Ok((proof, changes))
}

fn diagnostics(context: &Context, projects: &[PathBuf]) -> Vec<Diagnostic> {
    let machine = Machine::new(context);
    let mut found = diagnose::host(&machine, Invocation::Interactive).diagnostics.clone();
    for start in projects {
        let root = machine.root_around(start);
        let checked =
            diagnose::project(&machine, &machine.project(root), start, Invocation::Interactive);
        found.extend(
            checked.diagnostics.into_iter().filter(|found| found.reach != Reach::Everywhere),
        );
    }
    found
}

/// Finds the same faults in the source's own copies.
struct Mirror<'a> {
    context: &'a Context,
    tree: &'a Tree,
    comparison: &'a Comparison,
    /// Its real path.
    home: PathBuf,
}

impl Mirror<'_> {
    fn relative<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.strip_prefix(&self.home).or_else(|_| path.strip_prefix(&self.context.home)).ok()
    }

    fn of_drafts(&self, drafted: &[FileChange], fixed: &[Diagnostic]) -> Result<Vec<FileChange>> {
        let (mut changes, mut differing) = (Vec::new(), Drafts::default());
        let mut files = Vec::new();
        for change in drafted {
            let Some(relative) = self.relative(&change.path) else { continue };
            let executable = change.after.is_executable() && !change.before.is_executable();
            if let Some(template) = self.comparison.generated.get(relative) {
                changes.extend(self.tree.updated(
                    &self.context.files,
                    template,
                    None,
                    executable,
                )?);
            }
            let Some(file) = self
                .comparison
                .source_of(relative)
                // Not by inode: a write splits a hard link.
                .filter(|file| self.context.files.real_path(&file.path) != change.path)
            else {
                continue;
            };
            let theirs = self.context.files.bytes(&file.path)?.unwrap_or_default();
            if change.before.bytes() != Some(&theirs)
                && change.before.bytes() != change.after.bytes()
            {
                differing.0.insert(
                    change.path.clone(),
                    Draft { bytes: theirs.clone(), mode: change.after.mode().unwrap_or_default() },
                );
            }
            files.push((
                change,
                file,
                theirs,
                executable && !file.is_executable(&self.context.files),
            ));
        }
        // A copy with other text takes the home's place for a moment, and the same rules mend it.
        let is_wanted = |found: &Diagnostic| {
            let is_in_copy = |op: &Op| {
                op.follows_links()
                    && differing.0.contains_key(&self.context.files.real_path(op.path()))
            };
            let safety = |found: &Diagnostic| found.fix.as_ref().map(|fix| fix.safety);
            fixed.iter().any(|done| done.rule == found.rule && safety(done) == safety(found))
                && found.fix.iter().flat_map(|fix| &fix.ops).all(is_in_copy)
        };
        let prover = Prover {
            context: self.context,
            check: &|drafted| diagnostics(drafted, &[]),
            is_wanted: &is_wanted,

            start: differing.clone(),
        };
        let mut mended_copies =
            if differing.0.is_empty() { Drafts::default() } else { prover.prove().drafts };
        for (change, file, theirs, executable) in files {
            let same = change
                .after
                .bytes()
                .filter(|_| change.before.bytes() == Some(&theirs))
                .map(Vec::from);
            let bytes = mended_copies.0.remove(&change.path).map(|draft| draft.bytes).or(same);
            let mut updated =
                self.tree.updated(&self.context.files, &file.path, bytes, executable)?;
            for change in updated.iter_mut().filter(|change| change.before.bytes().is_some()) {
                change.before = change.before.with_bytes(theirs.clone());
            }
            changes.extend(updated);
        }
        Ok(changes)
    }

    fn of_move(&self, op: &Op) -> Option<Op> {
        let file = &self.comparison.source_of(self.relative(op.path())?)?.path;
        if self.context.files.is_same_file(folder_of(file), folder_of(op.path())) {
            return None;
        }
        match op {
            Op::Rename { from, to } => {
                let name = file
                    .file_name()?
                    .to_str()?
                    .replace(from.file_name()?.to_str()?, to.file_name()?.to_str()?);
                let to = Some(file.with_file_name(name))
                    .filter(|to| !self.context.files.is_present(to))?;
                Some(Op::Rename { from: file.clone(), to })
            }
            Op::Link { link, target }
                if self.context.files.link_target(file) == self.context.files.link_target(link) =>
            {
                Some(Op::Link { link: file.clone(), target: target.clone() })
            }
            _ => None,
        }
    }
}
