//! What `bob fix` is asked for.

use crate::diagnostic::Reach;
use crate::diagnostic::{Diagnostic, Finding, Location, Preferences, Safety};
use std::path::PathBuf;

/// Which fixes to apply.
#[derive(Clone, Debug)]
pub enum Selection {
    Safe,
    /// The safe ones in the projects' own files.
    OfProject,
    /// All fixes of these rules, also those that delete or grant something.
    Named(Vec<String>),
    /// Those of one finding.
    One(Box<Finding>),
}

impl Selection {
    pub(super) fn wants(&self, found: &Diagnostic, preferences: &Preferences<'_>) -> bool {
        let is_chosen = match self {
            Self::Safe => found.is_fixable(),
            Self::OfProject => found.is_fixable() && found.reach == Reach::Project,
            Self::Named(ids) => ids.iter().any(|id| id == found.rule.id),
            Self::One(finding) => {
                let is_its_place = |place: &Location| match &found.location {
                    Some(own) => place == own,
                    None => found.path() == Some(&place.path),
                };
                finding.id == found.rule && finding.locations.iter().any(is_its_place)
            }
        };
        is_chosen
            && found.fix.as_ref().is_some_and(|fix| fix.safety != Safety::ByReady)
            && !preferences.ignores(found)
    }
}

#[derive(Clone, Debug)]
pub struct FixRequest {
    pub selection: Selection,
    /// The real folders whose sessions are mended, as well as the home.
    pub projects: Vec<PathBuf>,
    pub dry_run: bool,
}
