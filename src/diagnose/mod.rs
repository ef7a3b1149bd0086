//! Loads a set-up, runs the rules on it, and says whose problem each result is and which fix can work.

pub mod deploying;
pub mod offer;
pub mod proof;

use std::collections::HashSet;
use std::path::Path;

use crate::claude::Session;
use crate::claude::any_clone::AnyClone;
use crate::claude::facts::files::PLUGIN_MANIFEST;
use crate::claude::state::StateFile;
use crate::claude::{Place, Setup};
use crate::diagnostic::Family;
use crate::diagnostic::Op;
use crate::diagnostic::{Diagnostic, Reach, Remedy};
use crate::model::file_error::FileError;
use crate::project::facts::ProjectFacts;
use crate::project::roots::Project;
use crate::project::{Checked, Invocation, Machine};
use crate::rules::expectations;
use crate::rules::team::{self, TEAM_FILE, TeamFile};
use crate::rules::{self, fold_shared_causes, links, portable, projects};
use crate::system::context::Context;
use crate::system::files::Files;

/// Everything that is wrong with `setup`, not yet told apart by whose it is.
pub fn setup(machine: &Machine<'_>, setup: &Setup<'_>, invocation: Invocation) -> Checked {
    setup.parse_scripts();
    let mut found = rules::check(setup, invocation);
    let Context { config, config_file, .. } = machine.context;
    found.append(expectations::check(setup, config_file, &config.text, &config.expect));
    let of_home = || rules::check_folder(setup, &machine.home.folder);
    found.append(machine.checks.home_folder.get_or_init(of_home).clone());
    for folder in setup.project_folders() {
        found.append(rules::check_folder(setup, folder));
    }
    found
}

/// What is wrong in every folder.
pub fn host<'a>(machine: &'a Machine<'_>, invocation: Invocation) -> &'a Checked {
    machine.checks.host(invocation).get_or_init(|| {
        let mut found = setup(machine, &Setup::new(&machine.home, None), invocation);
        fold_shared_causes(&mut found.diagnostics);
        found.diagnostics.iter_mut().for_each(|diagnostic| offer::vet(machine, None, diagnostic));
        offer::withdraw_harmful(machine, None, &mut found.diagnostics);
        found
    })
}

/// What is wrong with a session at the root of `project`. If `start` lies below the root, also
/// what a session started there would lack.
pub fn project(
    machine: &Machine<'_>,
    project: &Project<'_>,
    start: &Path,
    invocation: Invocation,
) -> Checked {
    let files = &machine.context.files;
    let team = team_file(files, &project.root);
    let at = |start: &Path| {
        let (root, main) = (project.root.clone(), project.main_checkout().to_owned());
        let session =
            Setup::new(&machine.home, Some(Place { start: start.to_owned(), root, main }));
        let mut found = setup(machine, &session, invocation);
        team.iter()
            .filter(|_| start == project.root)
            .for_each(|team| found.append(team.check_expectations(&session)));
        found
    };
    let mut found = at(&project.root);
    if let Err(error) = &team {
        let text = files.text(&error.path).ok().flatten().unwrap_or_default();
        found.diagnostics.push(team::invalid(error, &text));
    }
    found.diagnostics.extend(own_plugin(machine, &project.root, invocation));
    projects::check(&ProjectFacts::load(machine, project), &mut found.diagnostics);
    fold_shared_causes(&mut found.diagnostics);
    if start != project.root && start.starts_with(&project.root) {
        add_from_below(&mut found, at(start), &project.root);
    }
    let of_host = host(machine, invocation).diagnostics.iter();
    let everywhere: HashSet<_> = of_host.clone().map(Diagnostic::identity).collect();
    // A project can name a script of the home's, which then has one fault and not two.
    let scripts: HashSet<_> = of_host
        .filter(|it| it.is_drift() && it.subject.is_some())
        .map(|it| (it.rule.id, it.message.as_str()))
        .collect();
    for diagnostic in &mut found.diagnostics {
        diagnostic.reach = match diagnostic.declared_in() {
            _ if everywhere.contains(&diagnostic.identity()) => Reach::Everywhere,
            _ if scripts.contains(&(diagnostic.rule.id, diagnostic.message.as_str())) => {
                Reach::Everywhere
            }
            // The user's expectation holds elsewhere, so it is the project that breaks it.
            _ if *diagnostic.rule == expectations::UNMET => Reach::Project,
            Some(file) if is_the_machines(machine, file) && !file.starts_with(&project.root) => {
                Reach::Here
            }
            _ => Reach::Project,
        };
        offer::vet(machine, Some(project), diagnostic);
    }
    offer::withdraw_harmful(machine, Some(project), &mut found.diagnostics);
    team.iter().for_each(|team| drop(team.apply(&mut found.diagnostics)));
    found
}

/// Where the project is itself a plugin: what would keep that from loading.
fn own_plugin(machine: &Machine<'_>, root: &Path, invocation: Invocation) -> Vec<Diagnostic> {
    if !machine.context.files.is_present(&root.join(PLUGIN_MANIFEST)) {
        return Vec::new();
    }
    let mut found =
        rules::check(&Session::of_plugin(&machine.home, root).into(), invocation).diagnostics;
    found.retain(|it| {
        matches!(it.rule.family, Family::Plugins | Family::Extensions)
            && it.declared_in().is_some_and(|file| file.starts_with(root))
    });
    found
}

/// What is wrong with `setup` in any clone of the repository that holds its files, which may be
/// those of a `project`.
pub fn any_clone(
    machine: &Machine<'_>,
    clone: &AnyClone<'_>,
    setup: &Setup<'_>,
    project: Option<&Path>,
) -> Checked {
    let Checked { mut diagnostics, errors } = self::setup(machine, setup, Invocation::Interactive);
    diagnostics.retain(|found| portable::holds_in(clone, found));
    fold_shared_causes(&mut diagnostics);
    for diagnostic in &mut diagnostics {
        // `bob fix` mends a project, but a home or a plugin only as this machine has it.
        let is_inside = |op: &Op| {
            op.follows_links()
                && machine.context.disk.real_path(op.path()).starts_with(clone.root())
        };
        let is_fixable = diagnostic.is_fixable()
            && diagnostic.fix.iter().flat_map(|fix| &fix.ops).all(is_inside);
        match project.filter(|_| is_fixable) {
            Some(root) => {
                let elsewhere = (root != machine.context.cwd).then(|| root.to_owned());
                diagnostic.remedy = Some(Remedy::BobFix { rule: None, project: elsewhere });
            }
            None => diagnostic.fix = None,
        }
        diagnostic.reach = Reach::Project;
        diagnostic.remedy = diagnostic.remedy.take().or(diagnostic.path().map(Remedy::inspect));
    }
    Checked { diagnostics, errors }
}

/// The `.claude/bob.toml` of the project at `root`.
pub fn team_file(files: &Files, root: &Path) -> Result<TeamFile, FileError> {
    TeamFile::parse(root, files.text(&root.join(TEAM_FILE))?.unwrap_or_default())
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
        || file == machine.context.config_file
}
