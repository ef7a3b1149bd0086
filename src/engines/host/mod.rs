//! `bob doctor`: is the home sound, and is it what its source says? Reads local files and git, and
//! runs no hook.

mod checkout;
pub mod drift;
mod processes;
mod project;
mod redirect;
mod report;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use strum::VariantArray;

use self::drift::Comparison;
pub use self::report::{HostReport, SCHEMA, SectionReport, SectionVerdict, SourceReport};
use self::report::{Outcome, Outcomes};
use self::tools::Tools;
use crate::claude::{Depth, Session, Setup, absorb_missing_hooks};
use crate::discover::Site;
use crate::discover::projects::holds_the_home;
use crate::discover::source::Source;
use crate::model::finding::{Finding, HostSection, Id, Remedy, settle};
use crate::system::parallel;
use crate::system::read;

/// What to probe, already checked against this machine.
#[derive(Clone, Debug)]
pub struct Request {
    pub sections: Vec<HostSection>,
    /// The root of a project to check as well.
    pub project: Option<PathBuf>,
    /// The commit against which a changed path counts as work in flight.
    pub in_flight_base: Option<String>,
    pub depth: Depth,
}

impl Request {
    /// Every section of the home.
    pub fn whole(depth: Depth) -> Self {
        Self {
            sections: HostSection::VARIANTS.to_vec(),
            project: None,
            in_flight_base: None,
            depth,
        }
    }

    fn wants(&self, section: HostSection) -> bool {
        self.sections.contains(&section)
    }
}

/// Fails only when the probe cannot run at all. A section that cannot be read is in the report.
pub fn probe(site: &Site<'_>, request: &Request) -> Result<HostReport> {
    let context = site.context;
    let compare = || drift::compare(site, site.source()?, request.in_flight_base.as_deref());
    let check_source =
        || checkout::check(context, site.source().filter(|_| request.wants(HostSection::Source))?);
    let check_home = || {
        parallel::both(
            || request.wants(HostSection::Deploy).then(compare),
            || check_files(site, request),
        )
    };
    // The source is found, and git is waited for, while this thread reads the home.
    let (source_outcome, (comparison, mut outcomes)) = parallel::both(check_source, check_home);
    let source = site.checked_source()?;
    let mut findings = Vec::from_iter(absent_home(site, source)?);
    findings.extend(source.filter(|_| request.wants(HostSection::Deploy)).and_then(without_tree));
    outcomes.record(HostSection::Source, source_outcome);

    // Fixes depend on the source even where its section was not asked for.
    let comparison = comparison.unwrap_or_else(|| outcomes.has_drift().then(compare).flatten());
    if let Some((source, comparison)) = source.zip(comparison.as_ref()) {
        let deploy = redirect::Deploy::new(context, source, comparison);
        outcomes.findings.iter_mut().for_each(|finding| deploy.redirect(finding));
        if request.wants(HostSection::Deploy) {
            outcomes.record(HostSection::Deploy, Some(deploy_outcome(comparison, &deploy)));
        }
    }
    findings.append(&mut outcomes.findings);
    absorb_missing_hooks(&mut findings);
    let findings = settle(findings, &context.config.ignore);
    let tools =
        if request.wants(HostSection::Tools) { tools::installed(context) } else { Tools::new() };
    Ok(HostReport::new(context, source, &request.sections, &outcomes, findings, tools))
}

/// With no source, a default home that is not there has nothing to drift; a named one is a mistake.
fn absent_home(site: &Site<'_>, source: Option<&Source>) -> Result<Option<Finding>> {
    let home = &site.context.home;
    match (read::metadata(home)?, site.context.home_variable()) {
        (Some(found), _) if !found.is_dir() => {
            bail!("the home, {}, is not a directory", home.display())
        }
        (Some(_), _) => Ok(None),
        _ if source.is_some() => Ok(None),
        (None, Some(variable)) => {
            bail!("{variable} names {}, which does not exist; correct or unset it", home.display())
        }
        (None, None) if home.is_symlink() => Ok(None),
        (None, None) => {
            let message =
                format!("{} does not exist yet, so there is nothing to check", home.display());
            Ok(Some(
                Finding::note(Id::HomeMissing, message).at(home).in_section(HostSection::Settings),
            ))
        }
    }
}

/// A source that was named, and from which nothing can be compared, is probably the wrong folder.
fn without_tree(source: &Source) -> Option<Finding> {
    let message = format!(
        "{} holds nothing that looks like a home, so nothing is compared",
        source.root.display()
    );
    let note = Finding::note(Id::DeployUnchecked, message)
        .at(&source.root)
        .in_section(HostSection::Deploy);
    (source.is_named && source.tree.is_none()).then_some(note)
}

/// The sections that need no source.
fn check_files(site: &Site<'_>, request: &Request) -> Outcomes {
    let (context, home) = (site.context, &site.home);
    let root: Option<&Path> = request.project.as_deref();
    let own = root
        .filter(|root| !holds_the_home(context, root))
        .map(|root| (root, Setup::of_project(root)));
    let setups = [home].into_iter().chain(own.as_ref().map(|(_, setup)| setup)).collect();
    let session = Session { context, project: root, setups, depth: request.depth };
    let mut outcomes = Outcomes::default();
    for &section in &request.sections {
        let outcome: Option<Outcome> = match section {
            HostSection::Settings => Some(home.check_settings().into()),
            HostSection::Hooks => Some(home.check_hooks(&session).into()),
            HostSection::Links => Some(home.check_links(context).into()),
            HostSection::Extensions => Some(home.check_extensions(context).into()),
            HostSection::Tools => Some(tools::check(context).into()),
            HostSection::Processes => Some(processes::check(site).into()),
            HostSection::Project => {
                own.as_ref().map(|(root, setup)| project::check(site, root, setup, &session).into())
            }
            HostSection::Source | HostSection::Deploy => None,
        };
        outcomes.record(section, outcome);
    }
    outcomes
}

fn deploy_outcome(comparison: &Comparison, deploy: &redirect::Deploy<'_>) -> Outcome {
    let mut findings = drift::findings(comparison, |change| deploy.remedy(change));
    let needs_editing =
        |finding: &&mut Finding| matches!(finding.remedy, Some(Remedy::Edit { .. }));
    findings.iter_mut().filter(needs_editing).for_each(|finding| deploy.redirect(finding));
    Outcome { findings, errors: comparison.errors.clone() }
}
