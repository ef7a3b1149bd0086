//! `bob sync`: fetches, shows both directions, and asks once. Then it merges the upstream, keeps,
//! commits, deploys and pushes. Each step leaves a state from which the next run goes on.

mod checkout;
mod commit;
mod first;
mod merge;
mod preview;
mod report;
mod request;
mod three_way;
mod undone;
mod unpushed;

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use self::checkout::{Checkout, intent_file};
use self::commit::commit;
use self::merge::UpstreamMerge;
use self::preview::{Plan, add_difference, plan};
pub use self::report::{Conflict, SCHEMA, SyncOutcome, SyncReport, Transfer, TransferKind};
pub use self::request::{Prefer, SyncRequest};
pub use self::undone::count_what_is_committed;
use super::apply::Transaction;
use super::deploy::deploy_in;
use super::journal::{self, WritingCommand};
use super::keep::{LeftOutReason, keep_in};
use super::lagging::{self};
use crate::dotfiles::base::journal_folder;
use crate::dotfiles::source::{CLONE, SOURCE_VARIABLE};
use crate::engines::diff;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::system::context::Context;
use crate::system::write;

/// How often another machine may push first.
const MOST_ROUNDS: usize = 4;

/// The person who runs it.
pub trait Attendant {
    /// Shows what is about to be done.
    fn agrees(&self, plan: &SyncReport) -> Result<bool>;
    /// Whether `agrees` waits for an answer.
    fn is_asked(&self) -> bool;
    fn waiting<T>(&self, what: &'static str, work: impl FnOnce() -> T) -> T;
}

pub fn sync(
    context: &Context,
    request: &SyncRequest<'_>,
    attendant: &impl Attendant,
) -> Result<SyncReport> {
    let report = exchange(context, request, attendant)?;
    if !request.dry_run && report.outcome != SyncOutcome::Declined {
        follow_conflicts(context, &report)?;
    }
    Ok(report)
}

/// A conflict that is settled by hand leaves nothing to do, but later edits count from what was agreed.
fn follow_conflicts(context: &Context, report: &SyncReport) -> Result<()> {
    let marker = journal_folder(context).join("in-conflict");
    if !report.conflicts.is_empty() {
        write::create_private_folders(&context.files, &journal_folder(context))?;
        write::cache(&context.files, &marker, b"")?;
    } else if report.verdict == Verdict::Ok && context.files.is_present(&marker) {
        let transaction = Transaction::begin(context, WritingCommand::Sync)?;
        afresh(context, |checkout| deploy_in(checkout.machine, &[], Some(transaction)))?;
        write::remove(&context.files, &marker)?;
    }
    Ok(())
}

fn exchange(
    context: &Context,
    request: &SyncRequest<'_>,
    attendant: &impl Attendant,
) -> Result<SyncReport> {
    let mut agreed = None;
    let mut is_fetched = false;
    if let Some(repository) = request.repository
        && first::is_needed(context, repository)?
    {
        if request.dry_run || attendant.is_asked() {
            let trial = attendant.waiting("cloning", || first::trial(context, repository))?;
            let mut report =
                preview(&context.with_variable(SOURCE_VARIABLE, trial.path()), request)?.report;
            report.source = context.user_home.join(CLONE).into();
            if request.dry_run {
                return Ok(report.end(SyncOutcome::DryRun));
            } else if !attendant.agrees(&report)? {
                return Ok(report.end(SyncOutcome::Declined));
            }
            agreed = Some(report);
        }
        attendant.waiting("cloning", || first::install(context, repository))?;
        is_fetched = true;
    }
    if !is_fetched {
        attendant.waiting("fetching", || fetch(context))?;
    }

    let (mut rounds, mut deployed) = (0, Vec::new());
    loop {
        let mut plan = preview(context, request)?;
        if plan.is_idle() && rounds > 0 && plan.merge.is_stopped {
            plan.report.incoming = deployed;
            return Ok(plan.report.end(SyncOutcome::Failed));
        } else if plan.is_idle() {
            if !request.dry_run && !plan.merge.is_stopped {
                lagging::store(context, &plan.merge.still_lagging)?;
            }
            return Ok(plan.report.end(SyncOutcome::Idle));
        } else if request.dry_run {
            return Ok(plan.report.end(SyncOutcome::DryRun));
        }
        let is_agreed = |it: &SyncReport| {
            (&it.outgoing, &it.incoming) == (&plan.report.outgoing, &plan.report.incoming)
        };
        if !agreed.take().as_ref().is_some_and(is_agreed) {
            if !attendant.agrees(&plan.report)? {
                return Ok(plan.report.end(SyncOutcome::Declined));
            } else if attendant.is_asked() {
                // Files can change while the question stands, and only what was shown may go.
                agreed = Some(plan.report);
                continue;
            }
        }
        let Plan { mut report, .. } = carry_out(context, plan, request);
        rounds += 1;
        let pushed =
            report.errors.is_empty().then(|| attendant.waiting("pushing", || push(context)));
        deployed.append(&mut report.incoming);
        report.incoming.clone_from(&deployed);
        match pushed {
            Some(Ok(Push::Done)) => return Ok(report.end(SyncOutcome::Done)),
            Some(Ok(Push::Overtaken)) if rounds < MOST_ROUNDS => continue,
            Some(Ok(Push::Overtaken)) => {
                report.errors.push("other machines keep pushing first".to_owned())
            }
            Some(Err(error)) => report.errors.push(format!("{error:#}")),
            None => {}
        }
        return Ok(report.end(SyncOutcome::Failed));
    }
}

/// Does `step` with the files and the repository as they are now.
fn afresh<T>(context: &Context, step: impl FnOnce(&Checkout<'_>) -> Result<T>) -> Result<T> {
    context.files.forget();
    step(&Checkout::of(&Machine::new(context))?)
}

fn fetch(context: &Context) -> Result<()> {
    afresh(context, |checkout| checkout.repo.fetch(context, &checkout.upstream))
}

fn preview(context: &Context, request: &SyncRequest<'_>) -> Result<Plan> {
    wait_for_git(context)?;
    afresh(context, |checkout| plan(checkout, request))
}

/// The git that a killed run had started finishes by itself.
fn wait_for_git(context: &Context) -> Result<()> {
    const PAUSE: Duration = Duration::from_millis(50);
    const MOST_PAUSES: usize = 40;
    let mut pauses = 0;
    while let Some(lock) = afresh(context, |checkout| Ok(checkout.repo.lock_file()))? {
        ensure!(
            pauses < MOST_PAUSES,
            "{} stops git; remove it if no git is running",
            lock.display()
        );
        context.supervisor.sleep(PAUSE);
        pauses += 1;
    }
    Ok(())
}

/// What fails is added to the report's errors.
fn carry_out(context: &Context, mut plan: Plan, request: &SyncRequest<'_>) -> Plan {
    if let Err(error) = steps(context, &mut plan, request) {
        plan.report.errors.push(format!("{error:#}"));
    }
    plan
}

fn steps(
    context: &Context,
    Plan { merge, kept, report }: &mut Plan,
    request: &SyncRequest<'_>,
) -> Result<()> {
    let mut transaction = Transaction::begin(context, WritingCommand::Sync)?;
    afresh(context, |checkout| merge.carry_out(checkout, &mut transaction))?;

    afresh(context, |checkout| {
        let to_keep = request.for_keep(false, checkout.withdrawn()?);
        journal::store_json(&context.files, &intent_file(context), &checkout.own_changes(kept)?)?;
        // What is committed is no change to the home.
        let keeping = transaction.for_good(|it| keep_in(checkout.machine, &to_keep, Some(it)))?;
        report.left_out = keeping
            .left_out
            .into_iter()
            .filter(|left| left.reason != LeftOutReason::Conflict)
            .collect();
        match keeping.changes.errors.first() {
            Some(error) => bail!("{error}"),
            None => Ok(()),
        }
    })?;
    afresh(context, |checkout| {
        commit(checkout, request, &merge.still_lagging, &mut transaction, report)
    })?;
    write::remove(&context.files, &intent_file(context))?;

    afresh(context, |checkout| {
        if checkout.tree().is_some() {
            find_what_is_left(checkout, merge, report)?;
            let settled = if request.prefer == Some(Prefer::There) {
                report.conflicting_paths()
            } else {
                Vec::new()
            };
            report.errors.extend(deploy_in(checkout.machine, &settled, Some(transaction))?.errors);
        }
        Ok(())
    })?;
    afresh(context, |checkout| {
        checkout.tree().map_or(Ok(()), |_| find_what_is_left(checkout, merge, report))
    })
}

fn find_what_is_left(
    checkout: &Checkout<'_>,
    merge: &UpstreamMerge,
    report: &mut SyncReport,
) -> Result<()> {
    let incoming = std::mem::take(&mut report.incoming);
    (report.conflicts, report.held) = (merge.conflicts.clone(), merge.held.clone());
    diff::diff(checkout.machine, &[])?
        .files
        .iter()
        .for_each(|file| add_difference(report, checkout, file, None));
    report.incoming = incoming;
    Ok(())
}

enum Push {
    Done,
    /// Another machine pushed first. Its commits are fetched.
    Overtaken,
}

fn push(context: &Context) -> Result<Push> {
    afresh(context, |Checkout { repo, upstream, .. }| {
        let tip = || repo.tip(context, &upstream.tracking_ref());
        let known = tip();
        if repo.head(context).commit == known {
            return Ok(Push::Done);
        }
        match repo.push(context, upstream) {
            Ok(()) => Ok(Push::Done),
            Err(_) if repo.fetch(context, upstream).is_ok() && tip() != known => {
                Ok(Push::Overtaken)
            }
            Err(error) => Err(error),
        }
    })
}
