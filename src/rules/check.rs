//! The one check: every family's rules on a set-up.

use super::connections;
use super::{
    agents, checkout, credentials, extensions, hooks, layers, links, mcp, memory, permissions,
    plugins, settings,
};
use super::{client, protections};
use crate::claude::Setup;
use crate::claude::document::ConfigFile;
use crate::claude::folder::ConfigFolder;
use crate::claude::strays::Strays;
use crate::diagnostic::{Diagnostic, HostSection};
use crate::diagnostic::{Impact, Location};
use crate::model::file_error::FileError;
use crate::project::{Checked, Invocation};

const OF_FOLDER: [fn(&mut Check<'_>, &ConfigFolder); 3] =
    [checkout::check_folder, links::check_folder, extensions::check_folder];
const OF_STRAYS: [fn(&mut Check<'_>, &Strays); 4] =
    [layers::check_strays, protections::check_strays, mcp::check_strays, memory::check_strays];

const OF_SESSION: [fn(&mut Check<'_>); 15] = [
    layers::check,
    checkout::check,
    settings::check,
    protections::check,
    client::check,
    credentials::check,
    permissions::check,
    hooks::check,
    mcp::check,
    plugins::check,
    extensions::check,
    agents::check,
    memory::check,
    hooks::recorded::check,
    connections::check,
];

/// What rules look at, and where they leave what they find.
pub(super) struct Check<'a> {
    pub setup: &'a Setup<'a>,
    pub invocation: Invocation,
    found: Checked,
}

impl Check<'_> {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.found.diagnostics.push(diagnostic);
    }

    /// Whether a fault at `place` has been reported already, with or without doubt.
    pub fn explains(&self, place: &Location, must_be_certain: bool) -> bool {
        let mut faults = self.found.diagnostics.iter().filter(|it| it.impact != Impact::Advice);
        faults.any(|it| it.location.as_ref() == Some(place) && (it.certain || !must_be_certain))
    }

    /// For a symptom. A doubtful cause hides it only if it is doubtful too.
    pub fn report_unless_explained(&mut self, symptom: Diagnostic) {
        if !symptom.location.as_ref().is_some_and(|place| self.explains(place, symptom.is_drift()))
        {
            self.report(symptom);
        }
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
}

/// What is wrong with a session, apart from what `check_folder` finds in each of its folders.
pub fn check(setup: &Setup<'_>, invocation: Invocation) -> Checked {
    let mut check = Check { setup, invocation, found: Checked::default() };
    OF_SESSION.iter().for_each(|family| family(&mut check));
    check.found
}

/// What is wrong in one folder. The result is the same in every session that has it.
pub fn check_folder(setup: &Setup<'_>, folder: &ConfigFolder) -> Checked {
    let mut check = Check { setup, invocation: Invocation::default(), found: Checked::default() };
    OF_FOLDER.iter().for_each(|family| family(&mut check, folder));
    let strays = setup.strays(folder);
    OF_STRAYS.iter().for_each(|family| family(&mut check, &strays));
    check.found
}

pub fn fold_shared_causes(diagnostics: &mut Vec<Diagnostic>) {
    links::absorb_missing_scripts(diagnostics);
    hooks::start::group_absent_folders(diagnostics);
}

/// Only what is wrong with the session's hooks and helpers.
pub fn check_hooks(setup: &Setup<'_>) -> Checked {
    let mut check = Check { setup, invocation: Invocation::Interactive, found: Checked::default() };
    hooks::check(&mut check);
    check.found
}
