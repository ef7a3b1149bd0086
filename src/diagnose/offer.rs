//! Which fixes are offered, and the command for each. None is offered that cannot work, or that a
//! clone's link would lead out of its project.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::proof::{Proof, chosen, sift};
use crate::claude::state::StateFile;
use crate::diagnostic::Impact;
use crate::diagnostic::{Diagnostic, Op, Reach, Remedy, Safety};
use crate::dotfiles::base::journal_folder;
use crate::model::bytes::digest;
use crate::model::change::{FileChange, FileState};
use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::model::shell::ShellLine;
use crate::project::Machine;
use crate::project::roots::Project;
use crate::system::access::{self, Unwritable};
use crate::system::context::Context;
use crate::system::files::Files;

pub(super) fn vet(
    machine: &Machine<'_>,
    project: Option<&Project<'_>>,
    diagnostic: &mut Diagnostic,
) {
    let Some(mut fix) = diagnostic.fix.take() else { return };
    if turns_hooks_off(diagnostic) {
        fix.safety = Safety::WhenNamed;
        diagnostic.help = Some("once it loads, its `disableAllHooks` turns every hook off".into());
    }
    if let Some((op, cause)) =
        fix.ops.iter().find_map(|op| Some((op, can_work(&machine.context.files, op).err()?)))
    {
        if !fix.edits_text() {
            diagnostic.remedy = Some(Remedy::inspect(op.path()));
        }
        diagnostic.unfixable = Some(cause.to_string().into());
        return;
    }
    if fix.safety == Safety::ByReady {
        return diagnostic.fix = Some(fix);
    }
    let project = project.filter(|_| diagnostic.reach != Reach::Everywhere);
    let is_own = |op: &Op| match project.filter(|_| diagnostic.reach == Reach::Project) {
        Some(project) => project.contains(
            &machine.context.files,
            if op.follows_links() { op.path() } else { folder_of(op.path()) },
        ),
        None => is_the_users(machine, op.path()),
    };
    let is_offered = diagnostic.certain && fix.ops.iter().all(is_own);
    let elsewhere = project
        .map(|project| project.root.as_path())
        .filter(|root| machine.root_here() != Some(root));
    let bob_fix = |rule| Remedy::BobFix { rule, project: elsewhere.map(Path::to_owned) };
    diagnostic.was_refused = refusals(machine).contains(&refusal_key(diagnostic));
    let remedy = match &fix.ops[..] {
        _ if diagnostic.was_refused => None,
        [Op::MakeExecutable(script)] => Some(Remedy::Run(ShellLine::new("chmod +x").path(script))),
        _ if !is_offered => None,
        _ if fix.safety == Safety::Safe && diagnostic.is_drift() => Some(bob_fix(None)),
        // What grants something is not for pasting without a look.
        _ if fix.edits_text() => None,
        _ => Some(bob_fix(Some(diagnostic.rule))),
    };
    let by_hand = || Remedy::inspect(fix.ops.first().map_or(Path::new("."), Op::path));
    diagnostic.remedy = remedy.or(diagnostic.remedy.take()).or_else(|| Some(by_hand()));
    diagnostic.fix = Some(fix).filter(|_| is_offered);
}

/// It is about a dropped settings file that would do so.
fn turns_hooks_off(diagnostic: &Diagnostic) -> bool {
    let span = diagnostic.span.as_ref().filter(|_| diagnostic.impact == Impact::FileDropped);
    let rest = span.and_then(|span| span.file.text.split_once("\"disableAllHooks\""));
    rest.is_some_and(|(_, value)| value.trim_start_matches([' ', ':']).starts_with("true"))
}

/// Lists, a line each, the fixes that the last `bob fix` could not prove. Those are for a person.
pub fn refusals_path(context: &Context) -> PathBuf {
    journal_folder(context).join("refused")
}

pub fn refusal_key(diagnostic: &Diagnostic) -> String {
    let path = diagnostic.path().unwrap_or(Path::new("")).display();
    digest(format!("{} {path} {}", diagnostic.rule, diagnostic.message).as_bytes())
}

fn refusals<'a>(machine: &'a Machine<'_>) -> &'a HashSet<String> {
    let read = || {
        machine
            .context
            .files
            .text(&refusals_path(machine.context))
            .ok()
            .flatten()
            .unwrap_or_default()
    };
    machine.checks.refusals.get_or_init(|| read().lines().map(String::from).collect())
}

fn can_work(files: &Files, op: &Op) -> Result<(), Unwritable> {
    match op {
        Op::MakeExecutable(script) => access::to_make_executable(files, script),
        _ if op.follows_links() => access::to_replace(files, &files.real_path(op.path())),
        _ => access::to_replace(files, op.path()),
    }
}

/// Claude Code rewrites its own state and its copies of plugins, and managed files are the administrator's.
fn is_the_users(machine: &Machine<'_>, path: &Path) -> bool {
    let context = machine.context;
    let others = [
        StateFile::path(context),
        context.home.join("plugins"),
        machine.home.managed_folder.clone(),
    ];
    !others
        .iter()
        .any(|other| path.starts_with(other) || path.starts_with(context.files.real_path(other)))
}

/// What carries out an `op` that edits no text.
pub fn changes_for(files: &Files, op: &Op) -> Result<Vec<FileChange>, FileError> {
    let relink = |link: &Path, after: FileState| {
        // Only a link is ever replaced, whatever has come in its place since the check.
        let before = files.link_target(link).map_or(FileState::Absent, FileState::Link);
        vec![FileChange { path: link.to_owned(), before, after }]
    };
    Ok(match op {
        Op::Rename { from, to } => {
            // By their real names, as edits are, so that one file has one change.
            let removal = files.removal(&files.real_name(from))?;
            vec![FileChange::create(&files.real_name(to), removal.before.clone()), removal]
        }
        Op::Link { link, target } => relink(link, FileState::Link(target.clone())),
        Op::RemoveLink(link) => relink(link, FileState::Absent),
        Op::CreateFolder(folder) => vec![FileChange::create(folder, FileState::FOLDER)],
        Op::CreateFile(path, text) => vec![FileChange::create(path, FileState::text(text))],
        Op::MakeExecutable(script) => {
            vec![files.change(script, |file| file.clone().made_executable())?]
        }
        Op::Edit(..) | Op::StripCarriageReturns(_) | Op::StripByteOrderMark(_) => Vec::new(),
    })
}

/// Withdraws each execute bit and each link after which a hook would block calls. Both can be pasted
/// or made by `bob ready`, with no later check.
pub(super) fn withdraw_harmful(
    machine: &Machine<'_>,
    project: Option<&Project<'_>>,
    diagnostics: &mut [Diagnostic],
) {
    let context = machine.context;
    let mut offered = Vec::new();
    for diagnostic in diagnostics {
        if let Some(op @ (Op::MakeExecutable(_) | Op::Link { .. })) =
            diagnostic.fix.iter().flat_map(|fix| &fix.ops).next()
        {
            offered.push((changes_for(&context.files, op).unwrap_or_default(), diagnostic));
        }
    }
    if offered.is_empty() {
        return;
    }
    let roots = Vec::from_iter(project.map(|project| project.root.clone()));
    let proof =
        Proof::new(context, roots, |found| found.is_drift() && found.impact == Impact::Blocked);
    let harms = sift(offered.len(), |made| {
        proof.harms_of(chosen(&offered, made).flat_map(|(plan, _)| plan))
    });
    for ((_, diagnostic), harm) in offered.into_iter().zip(harms) {
        let Some(harm) = harm else { continue };
        let op = diagnostic.fix.take().and_then(|fix| fix.ops.into_iter().next());
        diagnostic.remedy = op.map(|op| match op {
            Op::MakeExecutable(script) => Remedy::edit(&script, 1),
            link => Remedy::inspect(link.path()),
        });
        diagnostic.unfixable = Some(harm.as_consequence());
    }
}
