//! The fleet scope. Asking machines stores nothing, so it ends with what would refresh the stored copies.

use anyhow::{Result, bail, ensure};

use super::carried::Earlier;
use super::snapshot::{self, Purpose};
use super::waiting;
use crate::adapters;
use crate::adapters::composed::Snapshot;
use crate::engines::fleet::diff::{FleetDiff, OwnSetUp};
use crate::engines::fleet::rule_texts::RuleTexts;
use crate::engines::fleet::runners::{self, CLAUDE};
use crate::engines::fleet::{
    self, Answers, Detail, LastingFault, Origin, Row, RowState, inventory, ssh,
};
use crate::envelope::{Envelope, Scope};
use crate::model::next::{NextStep, Reason};
use crate::model::shell::ShellLine;
use crate::model::text::some_of;
use crate::project::{Invocation, Machine};
use crate::system::config::MachineName;
use crate::system::context::Context;
use crate::system::parallel;

/// This machine's snapshot, and what it and every machine with an `ssh` say now.
pub fn ask_everyone(machine: &Machine<'_>) -> (Snapshot, Answers) {
    let context = machine.context;
    let (mut answers, own) =
        parallel::both(|| ssh::ask_all(context), || snapshot::build(machine, Purpose::Answer));
    answers.insert(context.machine.clone(), Ok(own.as_received()));
    (own, answers)
}

/// This machine's side of a comparison, which can be held against any number of rows.
pub fn own_set_up(machine: &Machine<'_>) -> OwnSetUp {
    let context = machine.context;
    let ask_version = || {
        let claude = runners::locate(context, CLAUDE, &Earlier::read(context).runners)?;
        runners::version_of(context, &claude)
    };
    let (claude_version, inventory) =
        parallel::both(ask_version, || inventory::take(machine, Invocation::Interactive));
    let commit = machine.source().and_then(|source| source.repo()?.head(context).commit);
    OwnSetUp { machine: context.machine.clone(), inventory, claude_version, commit }
}

/// Compares this machine with `machine`, which is asked now if `live` and it has an `ssh`.
pub fn diff(machine: &Machine<'_>, name: &MachineName, live: bool) -> Result<FleetDiff> {
    let context = machine.context;
    ensure!(
        *name != context.machine,
        "{name} is this machine\nName another; bob fleet view lists them."
    );
    let reachable = ssh::reachable(context).find(|(declared, _)| live && declared.name == *name);
    let ask = || reachable.map(|(declared, target)| ssh::ask(context, declared, target));
    let (answer, own) = parallel::both(ask, || own_set_up(machine));
    if let Some(row) = fleet::row_of(context, name, answer)? {
        let mut diff = FleetDiff::of(&own, &row);
        if let Some((declared, target)) = reachable.filter(|_| row.source == Some(Origin::Ssh))
            && let Some(rules) = ssh::ask_for_rules(context, declared, target, diff.unnamed_rules())
        {
            diff.name_rules(&rules);
        }
        return Ok(diff);
    }
    let rows = fleet::rows(context, Answers::new(), Detail::Header)?;
    let others: Vec<_> = rows.iter().filter(|row| !row.is_own).map(|row| &row.machine).collect();
    let hint = match others[..] {
        [] => format!("Add it under [[fleet.machines]] in {}.", context.config_file.display()),
        _ => format!("The others are {}.", some_of(&others)),
    };
    bail!("the fleet has no machine called {name}\n{hint}")
}

pub fn grade(machine: &Machine<'_>, live: bool) -> Envelope {
    let context = machine.context;
    let (own, answers) = live.then(|| ask_everyone(machine)).unzip();
    let fleet = adapters::fleet::section(context, answers.unwrap_or_default(), Detail::Whole);
    let rows = fleet.fleet_rows();
    let rituals = adapters::fleet::rituals(rows);
    let step = rows
        .iter()
        .filter_map(|row| refreshing(context, row, live))
        .min_by_key(|step| (!step.mutates, step.command.is_none()));
    let waiting = waiting::undeclared_machines(context, rows);
    let sections = [own.map(adapters::whole_machine::snapshot), Some(fleet), rituals]
        .into_iter()
        .flatten()
        .collect();
    let mut envelope = Envelope::new(context, Scope::Fleet, sections)
        .with_steps(Vec::from_iter(step))
        .with_waiting(waiting);
    envelope.live = live;
    envelope
}

/// What would make this machine's row fresh, both now and for the front door.
fn refreshing(context: &Context, row: &Row, live: bool) -> Option<NextStep> {
    if row.is_fresh() && row.stored_state == RowState::Fresh {
        return None;
    }
    let machine = &row.machine;
    let step = |command, mutates, why| {
        Some(NextStep { finding: Reason::FleetStale, command, why, mutates, ask: None })
    };
    let declared = context.config.fleet.machines().find(|declared| declared.name == *machine);
    let reachable = declared.and_then(|declared| Some((declared, declared.ssh.as_ref()?)));
    // A machine that can be asked may have had its clock put right since.
    if let Some(obstacle) =
        row.obstacle.filter(|obstacle| *obstacle != LastingFault::Clock || reachable.is_none())
    {
        return step(
            None,
            false,
            match obstacle {
                LastingFault::Name => format!(
                    "set machine = \"{machine}\" in the config on {machine}, or correct its name here"
                ),
                LastingFault::Version => format!("upgrade bob on this machine, to read {machine}"),
                LastingFault::Clock => {
                    format!("correct the clock on {machine}, then run bob fleet publish there")
                }
            },
        );
    }
    let retire = match &row.file_in_share {
        Some(file) if declared.is_none() => format!("delete {}", file.display()),
        Some(file) => {
            format!("delete {} and its entry in {}", file.display(), context.config_file.display())
        }
        None => format!("delete its entry in {}", context.config_file.display()),
    };
    let has_share = context.config.fleet.share.is_some();
    match reachable {
        Some(_) if !live || row.source == Some(Origin::Ssh) && row.is_fresh() => step(
            Some(ShellLine::new("bob fleet pull")),
            true,
            format!("the stored snapshot of {machine} is not fresh"),
        ),
        Some(_) if row.source == Some(Origin::Ssh) => {
            step(None, false, format!("correct the clock on {machine}"))
        }
        Some((declared, target)) if !has_share => {
            let by_hand = ShellLine::new("ssh").arg(&target.0).arg(ssh::remote_command(declared));
            step(
                Some(by_hand),
                false,
                format!(
                    "{machine} gave no snapshot, and this shows why; if it is retired, {retire}"
                ),
            )
        }
        _ if has_share => step(
            None,
            false,
            format!("run bob fleet publish on {machine}, or if it is retired {retire}"),
        ),
        _ => step(
            None,
            false,
            format!(
                "set up a share and run bob fleet publish on {machine}, or if it is retired {retire}"
            ),
        ),
    }
}

pub fn rule_texts(machine: &Machine<'_>, digests: &[String]) -> RuleTexts {
    RuleTexts::of(&inventory::take(machine, Invocation::Interactive), digests)
}
