//! The `processes` section: notes on things that should be running, and are not quite.

use crate::diagnostic::{Diagnostic, Impact};
use crate::model::redacted::redacted;
use crate::project::Machine;
use crate::rules::machine::processes::{DASHBOARD, WARP_ORPHANED, WARP_UNREADABLE};

pub fn check(machine: &Machine<'_>) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for dashboard in machine.dashboards().iter().filter(|dashboard| !dashboard.responsive) {
        let (project, port) = (&dashboard.project, dashboard.port);
        let message = redacted!(
            "the dashboard of {project} accepts connections on port {port}, but serves no page"
        );
        notes.push(DASHBOARD.about(&dashboard.root, message));
    }
    let runs = machine.warp_runs_here();
    for run in runs.going.iter().filter(|run| run.orphaned) {
        let message = redacted!(
            "the warp-drive run in {} is still recorded, but its process is gone",
            run.project
        );
        notes.push(WARP_ORPHANED.about(&run.state_file(), message).with_remedy(run.clearing()));
    }
    let effect = "whether a warp-drive run is going there is not known";
    notes.extend(
        runs.errors
            .iter()
            .map(|error| error.diagnostic(&WARP_UNREADABLE).so(Impact::Advice, effect)),
    );
    notes
}
