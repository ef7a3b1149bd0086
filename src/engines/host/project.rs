//! The `project` section: the home's checks, on one project's files.

use std::path::Path;

use crate::claude::{Checked, Session, Setup};
use crate::discover::Site;
use crate::discover::provisions::Provisions;
use crate::model::finding::{Consequence, Id};

pub fn check(site: &Site<'_>, root: &Path, setup: &Setup, session: &Session<'_>) -> Checked {
    let project = site.project(root);
    let mut links = setup.check_links(site.context);
    links.findings = Provisions::of(site.context, &project).findings(&project, links.findings);
    if let Err(error) = project.manifest {
        links.findings.push(error.as_finding(
            Id::ManifestInvalid,
            Consequence::NotLoaded,
            "its items are not linked",
        ));
    }
    let mut all = Checked::from_iter([
        setup.check_settings(),
        setup.check_hooks(session),
        links,
        setup.check_extensions(site.context),
    ]);
    all.errors.dedup_by(|a, b| a.path == b.path);
    all
}
