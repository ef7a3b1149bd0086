//! The `processes` section: notes on things that should be running, and are not quite.

use crate::diagnostic::Remedy;
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::redacted::redacted;
use crate::project::Machine;
use crate::rules::machine::monitor::LEDGER_CUT;
use crate::rules::machine::processes::{DASHBOARD, WARP_ORPHANED, WARP_UNREADABLE};
use crate::system::context::Context;
use crate::system::ledger_file;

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

/// It costs next to nothing, so the front door asks too.
pub fn stopped_monitor(context: &Context) -> Option<Diagnostic> {
    let ledger = ledger_file::path(context);
    ledger_file::is_cut_short(&context.files, &ledger).then(|| {
        (LEDGER_CUT.about(&ledger, redacted!("the last line of {} is cut short", ledger.display())))
            .so(Impact::NotLoaded, "the monitor records and notifies nothing")
            .with_remedy(Remedy::Run(ledger_file::setting_aside(&ledger)))
    })
}
