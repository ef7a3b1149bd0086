//! `bob doctor` as a section.

use super::{Document, Section};
use crate::engines::host;
use crate::model::section::BuiltIn;
use crate::project::Machine;

pub fn section(machine: &Machine<'_>, request: &host::HostRequest) -> Section {
    of_probe(host::probe(machine, request))
}

pub fn of_probe(probe: anyhow::Result<host::HostReport>) -> Section {
    match probe {
        Ok(report) => {
            let error = report.error().map(String::from);
            Section::answered(BuiltIn::Host, report.verdict, Document::Host(report))
                .with_error(error)
        }
        Err(error) => Section::failed(BuiltIn::Host, error),
    }
}
