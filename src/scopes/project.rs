//! The project scope: its sections and its next step. It takes as long as its slowest call.

use super::next::{self, Trigger};
use super::waiting;
use crate::adapters::{self, Section, external};
use crate::claude::holds_the_home;
use crate::engines::forge::{self, Unread, Work};
use crate::envelope::{Envelope, Scope};
use crate::model::file_error::FileError;
use crate::model::next::Reason;
use crate::model::section::BuiltIn;
use crate::model::shell::ShellLine;
use crate::model::text::count;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::project::roots::Project;
use crate::project::vision::{self, Vision};
use crate::project::warp::WarpRun;
use crate::system::config::EngineScope;
use crate::system::{git, parallel};

type Adapter<'a> = Box<dyn Fn() -> Option<Section> + Sync + 'a>;

pub fn grade(machine: &Machine<'_>, project: &Project<'_>, reconcile_preview: bool) -> Envelope {
    let context = machine.context;
    let mut adapters: Vec<Adapter<'_>> = vec![
        Box::new(|| Some(adapters::ready::section(machine, project))),
        Box::new(|| {
            let section = adapters::readiness::section(machine, project);
            Some(Section {
                applies: project.may_be_managed() || section.verdict != Verdict::Ok,
                ..section
            })
        }),
        Box::new(|| {
            Some(Section {
                applies: project.may_be_managed(),
                ..adapters::rituals::section(context, project)
            })
        }),
        Box::new(|| Some(adapters::backups::section(context, project))),
        Box::new(|| reconcile_preview.then(|| adapters::reconcile::section(context, project))),
        Box::new(|| adapters::chores::section(context, project)),
        Box::new(|| adapters::work_items::section(context, project)),
    ];
    for engine in external::configured(context, EngineScope::Project, Some(&project.root)) {
        adapters.push(Box::new(move || Some(external::run(context, engine, Some(&project.root)))));
    }
    let run = machine.warp_run(&project.root);
    // A run that is going wins before anything else is read.
    let read_forge =
        || if matches!(run, Ok(Some(_))) { Work::default() } else { forge::read(context, project) };
    let (mut work, sections) =
        parallel::both(read_forge, || parallel::map_waiting(&adapters, |adapter| adapter()));
    let sections: Vec<_> = sections.into_iter().flatten().collect();

    let mut unread = |part: &str, error: FileError| {
        work.unread.push(Unread {
            part: part.to_owned(),
            reason: error.to_string(),
            is_absent: false,
        })
    };
    let run = run.map_err(|error| unread("warp", error)).ok().flatten();
    let vision =
        vision::read(&context.files, &project.root).map_err(|error| unread("vision", error));
    let is_ready = sections
        .iter()
        .all(|section| !section.is(BuiltIn::Project) || section.verdict == Verdict::Ok);
    let steps = next::steps(
        &next::PROJECT,
        &triggers(
            machine,
            project,
            &Facts { run, is_ready, is_draft: vision == Ok(Vision::Draft) },
            &work,
        ),
    );
    let mut envelope = Envelope::new(context, Scope::Project, sections)
        .with_steps(steps)
        .with_waiting(waiting::at_gates(machine, std::slice::from_ref(&project.root), false));
    envelope.next_unread = Some(work.unread);
    envelope
}

/// What the checkout itself says about the next step.
struct Facts {
    run: Option<WarpRun>,
    is_ready: bool,
    is_draft: bool,
}

fn triggers(
    machine: &Machine<'_>,
    project: &Project<'_>,
    Facts { run, is_ready, is_draft }: &Facts,
    work: &Work,
) -> Vec<Trigger> {
    let needs_harness = if machine.harness().is_some() { "" } else { "; this command needs BoB" };
    let number = |number: u64| ShellLine::default().arg(number.to_string());
    let blocking_ask = work.blocking_ask.as_ref().map(|(ask, held_up)| {
        let why = format!("#{} ({}) holds up {}", ask.number, ask.title, count(*held_up, "item"));
        let args = number(ask.number).syntax("--repo").arg(&ask.repo);
        Trigger { ask: Some(ask.clone()), ..Trigger::new(Reason::BlockingAsk, why).with_args(args) }
    });
    let runnable_plan = work.runnable_plan.map(|plan| {
        let why = format!("flight plan #{plan} has an item that can start{needs_harness}");
        Trigger::new(Reason::PlanRunnable, why).with_args(number(plan))
    });
    let unplanned = format!(
        "{} and no open flight plan{needs_harness}",
        count(work.unplanned, "approved issue")
    );

    let draft = "docs/vision.md is still a draft; type this command into Claude Code";
    let mut triggers: Vec<_> = [
        run.as_ref().map(Trigger::warp_run),
        blocking_ask,
        (!is_ready).then(|| not_ready(machine, project)),
        runnable_plan,
        (work.unplanned > 0).then(|| Trigger::new(Reason::ApprovedUnplanned, unplanned)),
        is_draft.then(|| Trigger::new(Reason::VisionDraft, draft)),
    ]
    .into_iter()
    .flatten()
    .collect();
    if !machine.context.cwd.starts_with(&project.root) {
        for step in triggers.iter_mut().filter(|step| step.finding != Reason::BlockingAsk) {
            step.why.push_str(&format!("; run it in {}", project.root.display()));
        }
    }
    triggers
}

/// Plain `bob ready`, unless that would do something else than what was graded.
fn not_ready(machine: &Machine<'_>, project: &Project<'_>) -> Trigger {
    let mut args = ShellLine::default();
    let here = git::root_above(&machine.context.files, &machine.context.cwd)
        .filter(|here| !holds_the_home(machine.context, here));
    if here.is_some_and(|here| here != project.root) {
        args = args.path(&project.root);
    }
    if project.is_renamed {
        args = args.syntax("--name").arg(&project.name);
    }
    Trigger::not_ready(&project.name).with_args(args)
}
