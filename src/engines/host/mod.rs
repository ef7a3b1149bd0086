//! `bob doctor`: is the home sound, and is it what its source says? Reads local files and git, and
//! runs no hook.

mod checkout;
mod deploy;
mod own_command;
mod processes;
mod redirect;
mod report;
mod tools;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use strum::VariantArray;

pub use self::redirect::Redirector;
pub use self::report::{HostReport, SCHEMA, SectionReport, SectionVerdict, SourceReport};
use self::report::{Outcomes, SectionOutcome};
use self::tools::Tools;
use crate::claude::holds_the_home;
use crate::claude::records::recent::Recent;
use crate::diagnose;
use crate::diagnostic::Preferences;
use crate::diagnostic::{Diagnostic, Family, HostSection, Remedy, group_findings};
use crate::dotfiles::drift::Comparison;
use crate::dotfiles::source::{self, Source};
use crate::model::redacted::redacted;
use crate::project::{Checked, Invocation, Machine};
use crate::rules::{self, projects};
use crate::system::files::Files;
use crate::system::parallel;

/// What to probe, already checked against this machine.
#[derive(Clone, Debug)]
pub struct HostRequest {
    pub sections: Vec<HostSection>,
    /// The real folder whose session is checked. Without one, only what applies everywhere is.
    pub project: Option<PathBuf>,
    /// The commit against which a changed path counts as work in flight.
    pub in_flight_base: Option<String>,
    pub invocation: Invocation,
}

impl HostRequest {
    /// Every section of the home.
    pub fn whole(invocation: Invocation) -> Self {
        Self {
            sections: HostSection::VARIANTS.to_vec(),
            project: None,
            in_flight_base: None,
            invocation,
        }
    }

    fn wants(&self, section: HostSection) -> bool {
        self.sections.contains(&section)
    }
}

/// Fails only when the probe cannot run at all. A section that cannot be read is in the report.
pub fn probe(machine: &Machine<'_>, request: &HostRequest) -> Result<HostReport> {
    probe_with(machine, request, || (), || ()).0
}

/// A second thread compares the source and then does `aside`, while this one checks the home and
/// then does `here`.
pub fn probe_with<A: Send, B>(
    machine: &Machine<'_>,
    request: &HostRequest,
    aside: impl FnOnce() -> A + Send,
    here: impl FnOnce() -> B,
) -> (Result<HostReport>, A, B) {
    let check_source = || {
        if request.wants(HostSection::Settings) {
            // The other thread needs these soon, and has more to do.
            let _ = (machine.home.state(), machine.home.folder.inventory());
        }
        let source = request.wants(HostSection::Source).then(|| machine.source()).flatten();
        let comparison =
            || request.wants(HostSection::Deploy).then(|| compare(machine, request)).flatten();
        (checkout::check(machine.context, source, comparison), aside())
    };
    let (((of_source, comparison), aside), (outcomes, here)) =
        parallel::both(check_source, || (check_files(machine, request), here()));
    (report(machine, request, outcomes, of_source, comparison), aside, here)
}

fn compare(machine: &Machine<'_>, request: &HostRequest) -> Option<Comparison> {
    let source = machine.source()?;
    Some(diagnose::deploying::compare(
        machine,
        source,
        source.tree.as_ref()?,
        request.in_flight_base.as_deref(),
    ))
}

fn report(
    machine: &Machine<'_>,
    request: &HostRequest,
    mut outcomes: Outcomes,
    source_outcome: Option<SectionOutcome>,
    comparison: Option<Comparison>,
) -> Result<HostReport> {
    let context = machine.context;
    let source = machine.checked_source()?;
    let mut findings = Vec::from_iter(absent_home(machine, source)?);
    findings.extend(source.filter(|_| request.wants(HostSection::Deploy)).and_then(without_tree));
    if source.is_none() && request.wants(HostSection::Source) {
        findings.extend(collection(machine));
    }
    // No section that every check has is nearer to it.
    findings.extend(
        request.wants(HostSection::Settings).then(|| processes::stopped_monitor(context)).flatten(),
    );
    outcomes.record(HostSection::Source, source_outcome);

    // Fixes depend on the source even where its section was not asked for.
    let is_needed = !request.wants(HostSection::Deploy)
        && outcomes.diagnostics.iter().any(Diagnostic::is_drift);
    let comparison = if is_needed { compare(machine, request) } else { comparison };
    if let Some((source, comparison)) = source.zip(comparison.as_ref()) {
        let deploy = Redirector::new(context, source, comparison);
        outcomes.diagnostics.iter_mut().for_each(|finding| deploy.redirect(finding));
        if request.wants(HostSection::Deploy) {
            let mut outcome = deploy_outcome(&context.files, source, comparison, &deploy);
            drop_explained(&mut outcome.diagnostics, &outcomes.diagnostics, &context.preferences());
            outcomes.record(HostSection::Deploy, Some(outcome));
        }
    }
    findings.append(&mut outcomes.diagnostics);
    let findings = group_findings(findings, &context.preferences());
    let tools =
        if request.wants(HostSection::Tools) { tools::installed(context) } else { Tools::new() };
    let mut report =
        HostReport::new(context, source, &request.sections, &outcomes, findings, tools);
    report.sessions_read = machine.home.recent().map(Recent::sessions_read);
    Ok(report)
}

/// With no source, a default home that is not there has nothing to drift; a named one is a mistake.
fn absent_home(machine: &Machine<'_>, source: Option<&Source>) -> Result<Option<Diagnostic>> {
    let home = &machine.context.home;
    match (machine.context.files.metadata(home)?, machine.context.home_variable()) {
        (Some(found), _) if !found.is_dir() => {
            bail!("the home, {}, is not a directory", home.display())
        }
        (Some(_), _) => Ok(None),
        _ if source.is_some() => Ok(None),
        (None, Some(variable)) => {
            bail!("{variable} names {}, which does not exist; correct or unset it", home.display())
        }
        (None, None) if machine.context.files.metadata(&machine.context.user_home)?.is_none() => {
            bail!("HOME names {}, which does not exist", machine.context.user_home.display())
        }
        (None, None) if machine.context.files.is_link(home) => Ok(None),
        (None, None) => {
            let message =
                redacted!("{} does not exist yet, so there is nothing to check", home.display());
            Ok(Some(rules::settings::HOME_MISSING.about(home, message)))
        }
    }
}

/// A source that was named, and from which nothing can be compared, is probably the wrong folder.
fn without_tree(source: &Source) -> Option<Diagnostic> {
    let message =
        redacted!("{} holds no Claude Code set-up, so nothing is compared", source.root.display());
    (source.is_named && source.tree.is_none()).then(|| {
        rules::machine::deploy::UNCHECKED
            .about(&source.root, message)
            .help("bob keep --all copies this machine's into it")
    })
}

fn collection(machine: &Machine<'_>) -> Option<Diagnostic> {
    let root = source::collection(machine.context)?;
    let message = redacted!(
        "{} is taken for somebody else's collection, so it is not compared",
        root.display()
    );
    let help =
        redacted!("if it is yours, set `source` in {}", machine.context.config_file.display());
    Some(rules::machine::source::COLLECTION.about(&root, message).help(help))
}

/// The sections that need no source.
fn check_files(machine: &Machine<'_>, request: &HostRequest) -> Outcomes {
    const OF_SESSION: [HostSection; 4] =
        [HostSection::Settings, HostSection::Hooks, HostSection::Links, HostSection::Extensions];
    let mut outcomes = Outcomes::default();
    if request.wants(HostSection::Project)
        || OF_SESSION.iter().any(|section| request.wants(*section))
    {
        let Checked { diagnostics, errors } = check_setup(machine, request, &mut outcomes);
        OF_SESSION
            .iter()
            .for_each(|section| outcomes.record(*section, Some(SectionOutcome::default())));
        for (section, error) in errors {
            let is_the_hosts = || {
                diagnose::host(machine, request.invocation)
                    .errors
                    .iter()
                    .any(|(_, other)| *other == error)
            };
            let listed = outcomes
                .errors
                .entry(if is_the_hosts() { section } else { HostSection::Project })
                .or_default();
            listed.extend(Some(error.to_string()).filter(|error| !listed.contains(error)));
        }
        for diagnostic in
            diagnostics.into_iter().filter(|diagnostic| request.wants(diagnostic.section()))
        {
            outcomes.errors.entry(diagnostic.section()).or_default();
            outcomes.diagnostics.push(diagnostic);
        }
    }
    outcomes.record(
        HostSection::Tools,
        request.wants(HostSection::Tools).then(|| tools::check(machine.context).into()),
    );
    outcomes.record(
        HostSection::Processes,
        request.wants(HostSection::Processes).then(|| processes::check(machine).into()),
    );
    outcomes
}

fn check_setup(machine: &Machine<'_>, request: &HostRequest, outcomes: &mut Outcomes) -> Checked {
    let Some(start) = &request.project else {
        return diagnose::host(machine, request.invocation).clone();
    };
    let root = machine.root_around(start);
    let is_a_project = !holds_the_home(machine.context, root);
    outcomes.record(HostSection::Project, is_a_project.then(SectionOutcome::default));
    let mut checked = diagnose::project(machine, &machine.project(root), start, request.invocation);
    // Claude Code starts in any folder; only `bob ready` asks for a checkout with a `.claude/`.
    let is_only_for_ready = |found: &Diagnostic| {
        *found.rule == projects::NOT_A_CHECKOUT || *found.rule == projects::CLAUDE_DIR_MISSING
    };
    checked.diagnostics.retain(|found| {
        found.rule.family != Family::Projects || is_a_project && !is_only_for_ready(found)
    });
    checked
}

fn deploy_outcome(
    files: &Files,
    source: &Source,
    comparison: &Comparison,
    redirector: &Redirector<'_>,
) -> SectionOutcome {
    let mut diagnostics =
        deploy::check(files, source, comparison, |change| redirector.remedy(change));
    for found in &mut diagnostics {
        match found.remedy {
            Some(Remedy::Edit { .. }) => redirector.redirect(found),
            Some(Remedy::Run(_)) if redirector.has_own_command_failed() => {
                found.help = Some(
                    "your own deploy command changed nothing the last time, so it is not offered"
                        .into(),
                );
            }
            _ => {}
        }
    }
    SectionOutcome { diagnostics, errors: comparison.errors.clone() }
}

/// A script that is missing or cannot run is one finding, although it differs from the source too.
fn drop_explained(
    of_deploy: &mut Vec<Diagnostic>,
    others: &[Diagnostic],
    preferences: &Preferences<'_>,
) {
    use rules::hooks::start::{MISSING, NOT_EXECUTABLE};
    use rules::machine::deploy;
    let broken = others.iter().filter(|found| preferences.counts_as_drift(found));
    let broken: HashSet<_> =
        broken.filter_map(|it| Some((it.rule.id, it.subject.as_ref()?))).collect();
    of_deploy.retain(|found| {
        let same = [(&deploy::MODE, &NOT_EXECUTABLE), (&deploy::MISSING, &MISSING)];
        let cause = same.iter().find(|(rule, _)| *rule == found.rule).map(|(_, cause)| cause.id);
        !cause.zip(found.subject.as_ref()).is_some_and(|it| broken.contains(&it))
    });
}
