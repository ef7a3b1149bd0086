//! `bob backup status` as a section.

use super::{Document, Section};
use crate::engines::backups::{self, Freshness, Stores};
use crate::model::section::BuiltIn;
use crate::project::roots::Project;
use crate::system::context::Context;

/// Graded only where a backup is, or may be, declared.
pub fn section(context: &Context, project: &Project<'_>) -> Section {
    match backups::status(context, project, Stores::Read) {
        Ok(None) => Section { applies: false, ..Section::blank(BuiltIn::Backups) },
        Ok(Some(report)) => {
            let unknown = report
                .environments
                .iter()
                .find(|environment| environment.state == Freshness::Unknown);
            let error =
                unknown.map(|unknown| format!("{}: {}", unknown.environment, unknown.reason));
            Section::answered(BuiltIn::Backups, report.state.verdict(), Document::Backups(report))
                .with_error(error)
        }
        Err(error) => {
            Section { graded: error.may_declare_one, ..Section::failed(BuiltIn::Backups, error) }
        }
    }
}
