//! The one check: every family's rules on a session, and whose problem each result is.

use std::collections::HashSet;
use std::path::Path;

use super::{
    agents, checkout, extensions, hooks, layers, links, mcp, memory, offer, permissions, plugins,
    portable, projects, settings, team,
};
use crate::claude::document::ConfigFile;
use crate::claude::folder::ConfigFolder;
use crate::claude::state::StateFile;
use crate::claude::{Place, Setup};
use crate::diagnostic::{Diagnostic, HostSection, Reach, Remedy};
use crate::model::file_error::FileError;
use crate::project::roots::Project;
use crate::project::{AnyClone, Checked, Invocation, Machine};
use crate::system::files::Files;

/// Rules about one folder, whose result is the same in every session.
const OF_FOLDER: [fn(&mut Check<'_>, &ConfigFolder); 6] = [
    layers::check_folder,
    checkout::check_folder,
    links::check_folder,
    mcp::check_folder,
    extensions::check_folder,
    memory::check_folder,
];

const OF_SESSION: [fn(&mut Check<'_>); 10] = [
    layers::check,
    checkout::check,
    settings::check,
    permissions::check,
    hooks::check,
    mcp::check,
    plugins::check,
    extensions::check,
    agents::check,
    memory::check,
];

/// What rules look at, and where they leave what they find.
pub(super) struct Check<'a> {
    pub machine: &'a Machine<'a>,
    pub setup: &'a Setup<'a>,
    pub invocation: Invocation,
    found: Checked,
}

impl<'a> Check<'a> {
    fn new(machine: &'a Machine<'a>, setup: &'a Setup<'a>, invocation: Invocation) -> Self {
        Self { machine, setup, invocation, found: Checked::default() }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.found.diagnostics.push(diagnostic);
    }

    pub fn report_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.found.diagnostics.extend(diagnostics);
    }

    pub fn cannot_read<'e>(
        &mut self,
        section: HostSection,
        errors: impl IntoIterator<Item = &'e FileError>,
    ) {
        self.found.errors.extend(errors.into_iter().map(|error| (section, error.clone())));
    }

    pub fn require_readable(&mut self, section: HostSection, document: &ConfigFile) {
        if let ConfigFile::Unreadable(error) = document {
            self.cannot_read(section, [error]);
        }
    }

    fn folder(mut self, folder: &ConfigFolder) -> Checked {
        OF_FOLDER.iter().for_each(|check| check(&mut self, folder));
        self.found
    }
}

/// Everything that is wrong with `setup`, not yet told apart by whose it is.
pub fn check_setup(machine: &Machine<'_>, setup: &Setup<'_>, invocation: Invocation) -> Checked {
    let mut check = Check::new(machine, setup, invocation);
    OF_SESSION.iter().for_each(|family| family(&mut check));
    let mut found = check.found;
    let of_folder = |folder| Check::new(machine, setup, invocation).folder(folder);
    found
        .append(machine.checks.home_folder.get_or_init(|| of_folder(&machine.home.folder)).clone());
    setup.project_folders().iter().for_each(|folder| found.append(of_folder(folder)));
    found
}

fn fold_shared_causes(files: &Files, diagnostics: &mut Vec<Diagnostic>) {
    links::absorb_missing_scripts(diagnostics);
    hooks::start::group_absent_folders(files, diagnostics);
}

/// What is wrong in every folder.
pub fn check_host<'a>(machine: &'a Machine<'_>, invocation: Invocation) -> &'a Checked {
    machine.checks.host(invocation).get_or_init(|| {
        let mut found = check_setup(machine, &Setup::new(&machine.home, None), invocation);
        fold_shared_causes(&machine.context.files, &mut found.diagnostics);
        found.diagnostics.iter_mut().for_each(|diagnostic| offer::vet(machine, None, diagnostic));
        found
    })
}

/// What is wrong with a session at the root of `project`. If `start` lies below the root, also
/// what a session started there would lack.
pub fn check_project(
    machine: &Machine<'_>,
    project: &Project<'_>,
    start: &Path,
    invocation: Invocation,
) -> Checked {
    let at = |start: &Path| {
        let (root, main) = (project.root.clone(), project.main_checkout().to_owned());
        let place = Place { start: start.to_owned(), root, main };
        check_setup(machine, &Setup::new(&machine.home, Some(place)), invocation)
    };
    let mut found = at(&project.root);
    projects::check(machine, project, &mut found.diagnostics);
    fold_shared_causes(&machine.context.files, &mut found.diagnostics);
    if start != project.root && start.starts_with(&project.root) {
        add_from_below(&mut found, at(start), &project.root);
    }
    let of_host = check_host(machine, invocation).diagnostics.iter();
    let everywhere: HashSet<_> = of_host.map(Diagnostic::identity).collect();
    for diagnostic in &mut found.diagnostics {
        diagnostic.reach = match diagnostic.declared_in() {
            _ if everywhere.contains(&diagnostic.identity()) => Reach::Everywhere,
            Some(file) if is_the_machines(machine, file) && !file.starts_with(&project.root) => {
                Reach::Here
            }
            _ => Reach::Project,
        };
        offer::vet(machine, Some(project), diagnostic);
    }
    team::honour(&machine.context.files, &project.root, &mut found.diagnostics);
    found
}

/// What is wrong with `setup` in any clone of the repository that holds its files.
pub fn check_clone(machine: &Machine<'_>, clone: &AnyClone<'_>, setup: &Setup<'_>) -> Checked {
    let Checked { diagnostics, errors } = check_setup(machine, setup, Invocation::Interactive);
    let portable = diagnostics.into_iter().filter_map(|found| portable::in_any(clone, found));
    let mut diagnostics: Vec<_> = portable.collect();
    fold_shared_causes(&machine.context.files, &mut diagnostics);
    for diagnostic in &mut diagnostics {
        // `bob fix` mends what one machine loads, which these files need not be.
        diagnostic.fix = None;
        diagnostic.reach = Reach::Project;
        diagnostic.remedy = diagnostic.remedy.take().or(diagnostic.path().map(Remedy::inspect));
    }
    Checked { diagnostics, errors }
}

/// Where `bob` is run must not move a verdict, so what shows only below the root is a note,
/// unless a `.claude/` down there declares it.
fn add_from_below(found: &mut Checked, below: Checked, root: &Path) {
    let place = |diagnostic: &Diagnostic| {
        (
            diagnostic.rule.id,
            diagnostic.location.clone(),
            diagnostic.location.is_none().then(|| diagnostic.message.clone()),
        )
    };
    let known: HashSet<_> = found.diagnostics.iter().map(place).collect();
    let is_nested = |diagnostic: &Diagnostic| {
        let inside = diagnostic.declared_in().and_then(|file| file.strip_prefix(root).ok());
        inside.is_some_and(|inside| inside.iter().skip(1).any(|name| name == ".claude"))
    };
    let is_explained = |diagnostic: &Diagnostic| {
        *diagnostic.rule == links::DEAD && !is_nested(diagnostic)
            || found.diagnostics.iter().any(|link| links::explains(link, diagnostic))
    };
    let new: Vec<_> = (below.diagnostics.into_iter())
        .filter(|diagnostic| !known.contains(&place(diagnostic)) && !is_explained(diagnostic))
        .map(|diagnostic| if is_nested(&diagnostic) { diagnostic } else { diagnostic.note() })
        .collect();
    found.diagnostics.extend(new);
    for error in below.errors {
        if !found.errors.contains(&error) {
            found.errors.push(error);
        }
    }
}

fn is_the_machines(machine: &Machine<'_>, file: &Path) -> bool {
    file.starts_with(&machine.context.home)
        || file.starts_with(&machine.home.managed_folder)
        || file == StateFile::path(machine.context)
}
