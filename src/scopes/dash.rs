//! The views of `bob dash status`: this machine only, for people only.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::adapters::{self, Section};
use crate::claude::Setup;
use crate::diagnose;
use crate::diagnostic::{Family, Finding, Location, group_findings};
use crate::engines::ready::{self, ReadyReport};
use crate::engines::rituals::{self, RitualsDue};
use crate::model::spelling::nearest;
use crate::model::text::joined;
use crate::model::verdict::Verdict;
use crate::project::Invocation;
use crate::project::manifests::ItemKind;
use crate::project::provisions::{ProvisionState, Provisions};
use crate::project::roots::Project;
use crate::project::{Machine, dashboards, dev};
use crate::system::files::Files;
use crate::system::parallel;

const PROJECTS_PER_THREAD: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Overview,
    Projects,
    Global,
    Matrix,
    Ports,
    Check(String),
}

pub enum View {
    Projects(Vec<ProjectRow>),
    Global(Vec<GlobalItem>),
    Matrix(ItemMatrix),
    Ports(Vec<Claim>),
    Check(Vec<Section>),
}

pub struct Dash {
    pub views: Vec<View>,
    /// What could not be read, and so may be missing from a view.
    pub problems: Vec<String>,
    pub verdict: Verdict,
}

pub struct ProjectRow {
    pub report: ReadyReport,
    /// `None` for a project without a manifest.
    pub rituals: Option<Result<RitualsDue>>,
}

/// A skill, agent, command or hook of the home, or a fault that keeps some from being seen.
pub struct GlobalItem {
    pub kind: String,
    pub name: String,
    pub fault: Option<Finding>,
}

pub struct ItemMatrix {
    pub projects: Vec<String>,
    /// Each listed item's state in each of `projects`.
    pub items: BTreeMap<(ItemKind, String), Vec<Option<ProvisionState>>>,
}

pub struct Claim {
    pub port: u16,
    pub project: String,
    pub purpose: String,
    pub listening: bool,
    /// Another repository claims this port too.
    pub contested: bool,
}

pub fn view(machine: &Machine<'_>, choice: &Choice) -> Result<Dash> {
    let roots =
        if *choice == Choice::Global { Default::default() } else { machine.project_roots() };
    let mut projects =
        parallel::map_busy(&roots.found, PROJECTS_PER_THREAD, |root| machine.project(root));
    projects.sort_by(|a, b| a.name.cmp(&b.name));
    let mut problems: Vec<_> = roots.problems.iter().map(ToString::to_string).collect();
    let views = match choice {
        Choice::Overview => vec![project_rows(machine, &projects), global(machine, &mut problems)],
        Choice::Projects => vec![project_rows(machine, &projects)],
        Choice::Global => vec![global(machine, &mut problems)],
        Choice::Matrix => vec![matrix(machine, &projects, &mut problems)],
        Choice::Ports => vec![ports(&machine.context.files, &projects, &mut problems)],
        Choice::Check(name) => check(machine, &projects, name)?,
    };
    // One project in full does not depend on finding the others.
    let is_whole = problems.is_empty() || matches!(choice, Choice::Check(_));
    let verdict = if is_whole && !views.iter().any(View::has_error) {
        Verdict::drift_if(views.iter().any(View::has_drift))
    } else {
        Verdict::Error
    };
    Ok(Dash { views, problems, verdict })
}

impl View {
    fn has_error(&self) -> bool {
        match self {
            Self::Projects(rows) => rows.iter().any(|row| row.report.unreadable().is_some()),
            Self::Check(sections) => {
                sections.iter().any(|section| section.graded && section.verdict == Verdict::Error)
            }
            _ => false,
        }
    }

    fn has_drift(&self) -> bool {
        match self {
            Self::Projects(rows) => rows.iter().any(|row| !row.report.ready),
            Self::Global(items) => items.iter().any(|item| item.fault.is_some()),
            Self::Matrix(_) => false,
            Self::Ports(claims) => claims.iter().any(|claim| claim.contested),
            Self::Check(sections) => {
                sections.iter().any(|section| section.graded && section.verdict != Verdict::Ok)
            }
        }
    }
}

fn project_rows(machine: &Machine<'_>, projects: &[Project<'_>]) -> View {
    View::Projects(parallel::map_busy(projects, PROJECTS_PER_THREAD, |project| ProjectRow {
        report: ready::grade(machine, project, Invocation::Interactive),
        rituals: project.may_be_managed().then(|| rituals::due(machine.context, project)),
    }))
}

fn global(machine: &Machine<'_>, problems: &mut Vec<String>) -> View {
    let checked = diagnose::host(machine, Invocation::Interactive);
    problems
        .extend(checked.errors.iter().map(|(_, error)| error.to_string()).collect::<BTreeSet<_>>());
    let mut faults = group_findings(checked.diagnostics.clone(), &machine.context.preferences());
    faults.retain(Finding::is_drift);
    let mut by_place = HashMap::new();
    for (index, fault) in faults.iter().enumerate().rev() {
        by_place.extend(fault.locations.iter().map(|place| match fault.id.family {
            Family::Extensions => (Location::of_file(&place.path), index),
            _ => (place.clone(), index),
        }));
    }
    let setup = Setup::new(&machine.home, None);
    let extensions = machine.home.folder.extensions().found.iter();
    let extensions = extensions
        .map(|found| (found.kind.to_string(), found.name.clone(), Location::of_file(found.path())));
    let hooks = setup
        .declared_hooks()
        .map(|hook| ("hook".to_owned(), hook.event.name.to_owned(), hook.span.location()));
    let mut shown = BTreeSet::new();
    let item = |(kind, name, place)| {
        let index = by_place.get(&place).copied();
        shown.extend(index);
        GlobalItem { kind, name, fault: index.map(|index| faults[index].clone()) }
    };
    let mut items: Vec<_> = extensions.chain(hooks).map(item).collect();
    for (_, fault) in faults.iter().enumerate().filter(|(index, _)| !shown.contains(index)) {
        let kind = if fault.id.family == Family::Symlinks { "link" } else { "settings file" };
        items.push(GlobalItem {
            kind: kind.to_owned(),
            name: fault.id.to_string(),
            fault: Some(fault.clone()),
        });
    }
    View::Global(items)
}

fn matrix(machine: &Machine<'_>, projects: &[Project<'_>], problems: &mut Vec<String>) -> View {
    problems
        .extend(projects.iter().filter_map(|project| Some(project.manifest.err()?.to_string())));
    let managed: Vec<_> =
        projects.iter().filter(|project| matches!(project.manifest, Ok(Some(_)))).collect();
    let mut items = BTreeMap::new();
    for (column, project) in managed.iter().enumerate() {
        let Provisions { wanted, errors } = Provisions::of(machine.context, project);
        problems.extend(errors.iter().map(ToString::to_string));
        for provision in wanted.into_iter().filter(|provision| provision.listed) {
            let row = items
                .entry((provision.kind, provision.item))
                .or_insert_with(|| vec![None; managed.len()]);
            row[column] = Some(provision.state);
        }
    }
    View::Matrix(ItemMatrix {
        projects: managed.iter().map(|project| project.name.clone()).collect(),
        items,
    })
}

fn ports(files: &Files, projects: &[Project<'_>], problems: &mut Vec<String>) -> View {
    // Worktrees of one repository share a git folder, and count once.
    let mut claims: BTreeMap<u16, BTreeMap<PathBuf, (&str, BTreeSet<String>)>> = BTreeMap::new();
    let mut main_first: Vec<_> = projects.iter().collect();
    main_first.sort_by_key(|project| project.main_checkout() != project.root);
    for project in main_first {
        let repository = project.repo().map_or(&project.root, |repo| &repo.common_dir);
        let (ports, faults) = dev::ports(files, &project.root)
            .unwrap_or_else(|error| (dev::Ports::new(), vec![error]));
        problems.extend(faults.iter().map(ToString::to_string));
        for (purpose, port) in ports {
            let claim = claims
                .entry(port)
                .or_default()
                .entry(repository.clone())
                .or_insert((&project.name, BTreeSet::new()));
            claim.1.insert(purpose);
        }
    }
    let mut rows = Vec::new();
    for (port, claimants) in claims {
        let (listening, contested) = (dashboards::is_listening(port), claimants.len() > 1);
        rows.extend(claimants.into_values().map(|(project, purposes)| Claim {
            port,
            project: project.to_owned(),
            purpose: joined(purposes),
            listening,
            contested,
        }));
    }
    View::Ports(rows)
}

/// Every checkout of that name: a project and its worktrees share one.
fn check(machine: &Machine<'_>, projects: &[Project<'_>], name: &str) -> Result<Vec<View>> {
    let in_full = |project: &Project<'_>| {
        let rituals =
            project.may_be_managed().then(|| adapters::rituals::section(machine.context, project));
        View::Check(
            [
                adapters::ready::section(machine, project),
                adapters::readiness::section(machine, project),
            ]
            .into_iter()
            .chain(rituals)
            .collect(),
        )
    };
    let views: Vec<_> =
        projects.iter().filter(|project| project.name == name).map(in_full).collect();
    match nearest(name, projects.iter().map(|project| project.name.as_str())) {
        _ if !views.is_empty() => Ok(views),
        Some((nearest, _)) => bail!(
            "no project here is called {name}\nThe nearest is {nearest}; bob dash status --projects-only lists them all."
        ),
        None => bail!(
            "no project here is called {name}\nThis machine has no projects; set project_roots in the config."
        ),
    }
}
