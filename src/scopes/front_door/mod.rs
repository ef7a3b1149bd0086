//! The front door: a line each for the host, the project and the fleet, and one next step. Unless
//! it is `live`, it reads only local files.

mod lines;
mod others;

use std::cmp::Reverse;
use std::path::Path;

use self::lines::SummarisedSection;
use super::next::{self, Trigger};
use super::{fleet, waiting};
use crate::adapters::{self, Document, Section, external};
use crate::claude::facts::versions::Version;
use crate::diagnostic::Reach;
use crate::engines::fleet::runners;
use crate::engines::fleet::runners::Runners;
use crate::engines::fleet::{Detail, Row};
use crate::engines::ready::record;
use crate::engines::{host, ready, running};
use crate::envelope::{Envelope, OtherMachine, Scope};
use crate::model::next::{NextStep, Reason};
use crate::model::shell::ShellLine;
use crate::model::verdict::Verdict;
use crate::project::Invocation;
use crate::project::Machine;
use crate::project::roots::Project;
use crate::system::config::{Engine, EngineScope};
use crate::system::{git, parallel};

/// How much of the front door a surface needs, and who is asking.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Grade the project now, ask the other machines, and run engines that use the network.
    pub live: bool,
    /// Keep each machine's snapshot, not only its header.
    pub snapshots: bool,
    /// Add what is only listed: engines that are not graded, and the other projects.
    pub ungraded: bool,
    /// Add only the other projects: those that are not ready, and what waits in them.
    pub other_projects: bool,
    /// Add the project's rituals and chores.
    pub reminders: bool,
    /// Its commands may be pasted in any folder, so they name the project.
    pub is_shown_elsewhere: bool,
    pub invocation: Invocation,
}

pub fn grade(machine: &Machine<'_>, options: Options) -> Envelope {
    grade_with(machine, options, Vec::new())
}

/// `more` are findings from beyond the front door, to be ranked among its own.
pub(super) fn grade_with(machine: &Machine<'_>, options: Options, more: Vec<Trigger>) -> Envelope {
    let context = machine.context;
    if options.live {
        machine.home.version_or(|| {
            let program = context.find_program(Path::new(runners::CLAUDE))?;
            Version::parse(&runners::version_of(context, &program)?)
        });
    }
    // An engine can be listed for a checkout that has no `.claude/`.
    let root = git::root_above(&context.files, &context.cwd);
    let mut engines = [EngineScope::Host, EngineScope::Project]
        .map(|scope| external::configured(context, scope, root))
        .concat();
    engines.retain(|engine| engine.graded || options.ungraded);
    let engine_line = |engine: &&Engine| match engine.live && !options.live {
        true => lines::engine_not_run(engine),
        false => lines::engine(engine, external::run(context, engine, root)),
    };
    let local = || {
        let project = machine.project_here();
        let reminders = project
            .as_ref()
            .filter(|_| options.reminders)
            .map(|project| reminders(machine, project));
        (project_line(machine, project.as_ref(), options), reminders)
    };
    let listed = || {
        let mut roots = Vec::from_iter(machine.root_here().map(Path::to_owned));
        let here = roots.len();
        if options.ungraded || options.other_projects {
            roots.extend(
                machine
                    .project_roots()
                    .found
                    .into_iter()
                    .filter(|root| Some(&**root) != machine.root_here()),
            );
        }
        let others = (options.ungraded || options.other_projects)
            .then(|| others::not_ready_among(machine, &roots[here..], options.invocation));
        (
            others,
            waiting::at_gates(machine, &roots, options.is_shown_elsewhere),
            running::here(machine),
        )
    };
    let fleet = || fleet_line(machine, options);
    let request = host::HostRequest::whole(options.invocation);
    let (host, (listed, ((fleet, runners), engines)), (project, reminders)) =
        if options.live || !engines.is_empty() {
            // Only what waits is worth threads of its own.
            let waiting = || parallel::both(fleet, || parallel::map_waiting(&engines, engine_line));
            let (answers, (host, listed, local)) =
                parallel::both(waiting, || host::probe_with(machine, &request, listed, local));
            (host, (listed, answers), local)
        } else {
            host::probe_with(machine, &request, || (listed(), (fleet(), Vec::new())), local)
        };
    let host = lines::host(adapters::host::of_probe(host));
    let (others, mut waiting, running) = listed;
    waiting.splice(..0, waiting::at_prompts(context, &running.sessions));
    waiting.extend(waiting::undeclared_machines(context, fleet.section.fleet_rows()));
    let other_machines = worth_a_look(fleet.section.fleet_rows(), &host.section);

    let (mut sections, mut triggers) = (Vec::new(), Vec::new());
    for line in [host, project, fleet].into_iter().chain(engines) {
        sections.push(line.section);
        triggers.extend(line.triggers);
    }
    sections.extend(reminders.into_iter().flatten());
    triggers.extend(running.warp.iter().map(Trigger::warp_run).chain(more));
    let mut envelope = Envelope::new(context, Scope::All, sections)
        .with_steps(next::steps(&next::FRONT_DOOR, &triggers))
        .with_waiting(waiting);
    add_fixes(&mut envelope);
    envelope.other_projects = others.unwrap_or_default();
    let has_others = !envelope.other_projects.is_empty();
    envelope.next.get_or_insert_with(|| all_green(has_others));
    if has_others && envelope.steps.iter().all(|step| step.finding != Reason::ProjectNotReady) {
        let command = Some(ShellLine::new("bob status --workspace"));
        envelope.steps.push(NextStep {
            finding: Reason::ProjectNotReady,
            command,
            ..all_green(true)
        });
    }
    envelope.running = Some(running);
    envelope.other_machines = other_machines;
    envelope.runners = runners;
    envelope.live = options.live;
    envelope
}

fn project_line(
    machine: &Machine<'_>,
    project: Option<&Project<'_>>,
    options: Options,
) -> SummarisedSection {
    let Some(project) = project else { return lines::no_project() };
    let current = ready::grade(machine, project, options.invocation);
    let files = &machine.context.files;
    let is_recorded = !options.live && record::repo_for(files, project).is_ok();
    let record = is_recorded.then(|| record::read(files, &project.root));
    let mut line = lines::project(machine.context, &current, record);
    if options.is_shown_elsewhere {
        line.triggers.iter_mut().for_each(|it| it.args = ShellLine::default().path(&project.root));
    }
    line.section.current = Some(current);
    line
}

/// The project's present faults, each with its own fix. They follow the table's steps.
fn add_fixes(envelope: &mut Envelope) {
    let current = envelope.sections.iter().filter_map(|section| section.current.as_ref());
    let faults = current.flat_map(|report| report.own_faults());
    // `bob ready` has those that can be fixed.
    for fault in faults.filter(|fault| !fault.fixable || fault.diagnostic.reach != Reach::Project) {
        if envelope.steps.iter().all(|step| step.command != fault.fix) {
            let (command, why) = (fault.fix.clone(), fault.message.to_string());
            envelope.steps.push(NextStep {
                finding: Reason::ProjectNotReady,
                command,
                why,
                mutates: fault.mutates,
                ask: None,
            });
        }
    }
}

/// With this machine's agents, which are asked whenever the other machines are.
fn fleet_line(machine: &Machine<'_>, options: Options) -> (SummarisedSection, Option<Runners>) {
    let (own, answers) = options.live.then(|| fleet::ask_everyone(machine)).unzip();
    let detail = if options.snapshots { Detail::Whole } else { Detail::Header };
    let section = adapters::fleet::section(machine.context, answers.unwrap_or_default(), detail);
    (lines::fleet(section), own.map(|snapshot| snapshot.runners))
}

/// The other machines that have faults or run another commit; those with the most faults first.
fn worth_a_look(rows: &[Row], host: &Section) -> Vec<OtherMachine> {
    let own_commit = match &host.document {
        Some(Document::Host(report)) => {
            report.source.as_ref().and_then(|it| it.head.commit.as_ref())
        }
        _ => None,
    };
    let of_row = |Row { machine, summary, .. }: &Row| {
        let verdict = summary.host.verdict.unwrap_or(Verdict::Ok);
        let commits = own_commit.zip(summary.source.commit.as_ref());
        let other_commit = commits.is_some_and(|(ours, theirs)| ours != theirs);
        (verdict != Verdict::Ok || other_commit).then(|| OtherMachine {
            machine: machine.clone(),
            verdict,
            faults: summary.host.findings.len(),
            other_commit,
            command: ShellLine::new("bob fleet diff").arg(machine.as_str()),
        })
    };
    let mut machines: Vec<_> = rows.iter().filter(|row| !row.is_own).filter_map(of_row).collect();
    machines.sort_by_key(|other| Reverse((other.verdict, other.faults)));
    machines
}

fn reminders(machine: &Machine<'_>, project: &Project<'_>) -> Vec<Section> {
    let rituals =
        project.may_be_managed().then(|| adapters::rituals::section(machine.context, project));
    [rituals, adapters::chores::section(machine.context, project)].into_iter().flatten().collect()
}

fn all_green(has_others: bool) -> NextStep {
    NextStep {
        finding: Reason::AllGreen,
        command: None,
        why: if has_others { "other projects are NOT READY" } else { "all green" }.to_owned(),
        mutates: false,
        ask: None,
    }
}
