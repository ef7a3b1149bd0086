//! The `processes` section: notes on things that should be running, and are not quite.

use crate::discover::Site;
use crate::model::finding::{Consequence, Finding, Id};

pub fn check(site: &Site<'_>) -> Vec<Finding> {
    let mut notes = Vec::new();
    for dashboard in site.dashboards().iter().filter(|dashboard| !dashboard.responsive) {
        let (project, port) = (&dashboard.project, dashboard.port);
        let message = format!(
            "the dashboard of {project} accepts connections on port {port}, but serves no page"
        );
        notes.push(Finding::note(Id::DashboardUnresponsive, message).at(&dashboard.root));
    }
    let runs = site.warp_runs_here();
    for run in runs.going.iter().filter(|run| run.orphaned) {
        let message = format!(
            "the warp-drive run in {} is still recorded, but its process is gone",
            run.project
        );
        notes.push(
            Finding::note(Id::WarpOrphaned, message).at(&run.state_file()).fixed_by(run.clearing()),
        );
    }
    let effect = "whether a warp-drive run is going there is not known";
    notes.extend(
        runs.errors
            .iter()
            .map(|error| error.as_finding(Id::WarpUnreadable, Consequence::Advice, effect)),
    );
    notes
}
