//! The `source` section: the source's checkout against its upstream, as last fetched.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::report::SectionOutcome;
use crate::claude::FRAMEWORK;
use crate::claude::facts::files::AUTHORED;
use crate::diagnostic::{Diagnostic, Impact, Remedy};
use crate::dotfiles::source::Source;
use crate::model::redacted::redacted;
use crate::model::shell::ShellLine;
use crate::model::text::{count, some_of};
use crate::rules::machine::source::{BEHIND, DIRTY, UNPUSHED, UNTRACKED};
use crate::system::access;
use crate::system::context::Context;
use crate::system::git::{GitStatus, Repo};
use crate::system::parallel;

/// The section, which a source that is no checkout lacks, and the result of `meanwhile`. That runs
/// while `git` is waited for, if it has to be asked at all.
pub fn check<T>(
    context: &Context,
    source: Option<&Source>,
    meanwhile: impl FnOnce() -> T,
) -> (Option<SectionOutcome>, T) {
    let failed = |error: String| SectionOutcome { diagnostics: Vec::new(), errors: vec![error] };
    let repo = match source.map(|source| &source.repo) {
        Some(Ok(Some(repo))) => repo,
        Some(Err(unreadable)) => return (Some(failed(unreadable.to_string())), meanwhile()),
        Some(Ok(None)) | None => return (None, meanwhile()),
    };
    let within = authored_part(context, repo);
    let (status, result) = match repo.clean_status(&within) {
        Some(status) => (Ok(status), meanwhile()),
        None => parallel::both(|| repo.status(context, &within), meanwhile),
    };
    let outcome = status.map_or_else(
        |error| failed(error.to_string()),
        |status| findings(context, repo, &status).into(),
    );
    (Some(outcome), result)
}

fn findings(context: &Context, repo: &Repo, status: &GitStatus) -> Vec<Diagnostic> {
    let upstream = status.upstream.as_deref().unwrap_or("its upstream");
    let git = || ShellLine::new("git -C").path(&repo.root);
    let show_status = || Remedy::Show(git().syntax("status -sb"));
    let mut findings = Vec::new();
    if status.behind > 0 {
        let lag = format!("the source is {} behind {upstream}", count(status.behind, "commit"));
        findings.push(match obstacle(context, repo, status) {
            None => (BEHIND
                .about(&repo.root, lag)
                .so(Impact::Outdated, "this machine lacks those changes"))
            .with_remedy(Remedy::Run(git().syntax("merge --ff-only --no-overwrite-ignore '@{u}'"))),
            Some(obstacle) => BEHIND
                .about(&repo.root, redacted!("{lag}, and {obstacle}"))
                .with_impact(Impact::Outdated)
                .with_remedy(show_status()),
        });
    }
    if status.upstream.is_none() && repo.has_remote(context) {
        let cause = match repo.head(context).branch {
            Some(branch) => format!("its branch {branch} has no upstream"),
            None => "it is on no branch".to_owned(),
        };
        let message = redacted!("whether the source lags is not known, because {cause}");
        findings.push(UNTRACKED.about(&repo.root, message).with_remedy(show_status()));
    }
    if !status.dirty.is_empty() {
        let paths: Vec<_> = status.dirty.iter().map(|path| path.display()).collect();
        let message = redacted!(
            "the source has uncommitted changes, which other machines lack: {}",
            some_of(&paths)
        );
        findings.push(DIRTY.about(&repo.root, message).with_remedy(show_status()));
    }
    if status.ahead > 0 {
        let message =
            redacted!("the source has {} that {upstream} lacks", count(status.ahead, "commit"));
        let help = redacted!(
            "{} pushes, and merges what other machines have changed",
            ShellLine::new("bob sync")
        );
        findings.push(UNPUSHED.about(&repo.root, message).help(help).with_remedy(show_status()));
    }
    findings
}

/// Where the checkout holds the home itself, it also holds runtime data, which git is kept out of.
fn authored_part(context: &Context, repo: &Repo) -> Vec<PathBuf> {
    match context.files.real_path(&context.home).strip_prefix(&repo.root) {
        Ok(home) => AUTHORED.into_iter().chain(FRAMEWORK).map(|entry| home.join(entry)).collect(),
        Err(_) => Vec::new(),
    }
}

/// Why a fast-forward would fail, or would replace a file that git ignores here.
fn obstacle(context: &Context, repo: &Repo, status: &GitStatus) -> Option<String> {
    if status.ahead > 0 {
        return Some(format!(
            "has {} of its own, so they have diverged",
            count(status.ahead, "commit")
        ));
    }
    if let Some(operation) = repo.unfinished() {
        return Some(format!("is in the middle of a {operation}"));
    } else if let Some(lock) = repo.lock_file() {
        return Some(format!("{} stops git; remove it if no git is running", lock.display()));
    } else if let Err(cause) = [repo.root.join("file"), repo.common_dir.join("file")]
        .iter()
        .try_for_each(|path| access::to_replace(&context.files, path))
    {
        return Some(format!("cannot be updated, because {cause}"));
    }
    match first_clash(context, repo) {
        Ok(clash) => {
            clash.map(|path| format!("they change {}, which is changed here too", path.display()))
        }
        Err(error) => Some(format!("what they change cannot be read ({error})")),
    }
}

/// A path that the upstream changes and that has work in it here.
fn first_clash(context: &Context, repo: &Repo) -> anyhow::Result<Option<PathBuf>> {
    let (added, changed): (Vec<_>, Vec<_>) = repo
        .changes(context, Some("HEAD"), "@{upstream}")?
        .into_iter()
        .partition(|incoming| incoming.before.is_none());
    let changed: HashSet<_> = changed.into_iter().map(|incoming| incoming.path).collect();
    let dirty = repo.changed(context)?.intersection(&changed).min().cloned();
    let is_taken = |path: &PathBuf| {
        let is_in_the_way = |folder: &Path| {
            context.files.presence(repo.root.join(folder)).is_surely_a_file()
                && !changed.contains(folder)
        };
        context.files.is_present(&repo.root.join(path)) || path.ancestors().any(is_in_the_way)
    };
    Ok(dirty.or_else(|| added.into_iter().map(|incoming| incoming.path).find(is_taken)))
}
