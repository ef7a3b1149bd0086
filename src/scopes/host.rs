//! The host scope: `bob doctor`, and the user's own host engines.

use crate::adapters::{self, external};
use crate::engines::host::HostRequest;
use crate::envelope::{Envelope, Scope};
use crate::project::Machine;
use crate::system::config::EngineScope;
use crate::system::parallel;

pub fn grade(machine: &Machine<'_>, request: &HostRequest) -> Envelope {
    let context = machine.context;
    let engines = external::configured(context, EngineScope::Host, None);
    let run_engines =
        || parallel::map_waiting(&engines, |engine| external::run(context, engine, None));
    let (others, host) = parallel::both(run_engines, || adapters::host::section(machine, request));
    Envelope::new(context, Scope::Host, [host].into_iter().chain(others).collect())
}
