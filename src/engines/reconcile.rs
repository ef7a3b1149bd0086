//! The reconcile preview: how a project's links differ from what its manifest lists.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use crate::claude::folder::ConfigFolder;
use crate::model::file_error::FileError;
use crate::model::path::{DocPath, folder_of, name_of};
use crate::project::provisions::{self, ProvisionState, Provisions};
use crate::project::roots::Project;
use crate::system::context::Context;

/// How a project's links differ from its manifest.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Reconciliation {
    pub summary: BTreeMap<Mismatch, usize>,
    pub findings: Vec<Mismatched>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Mismatched {
    pub kind: Mismatch,
    pub item: String,
    pub path: DocPath,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
    strum::Display,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mismatch {
    Missing,
    Dead,
    /// Linked from the registry, but not listed.
    Extra,
    /// A real file where a link belongs.
    Shadowed,
    /// Listed, but not in the registry.
    Unknown,
}

pub fn report(context: &Context, project: &Project<'_>) -> Result<Reconciliation> {
    project.manifest.map_err(FileError::clone)?;
    let Provisions { wanted, errors } = Provisions::of(context, project);
    errors.into_iter().next().map_or(Ok(()), Err)?;
    let mismatched = |kind, link: &Path| Mismatched {
        kind,
        item: name_of(link).trim_end_matches(".md").to_owned(),
        path: link.into(),
    };
    let mut findings = Vec::new();
    for provision in &wanted {
        let kind = match provision.state {
            ProvisionState::Linked => continue,
            ProvisionState::Missing => Mismatch::Missing,
            ProvisionState::Dead => Mismatch::Dead,
            ProvisionState::Shadowed => Mismatch::Shadowed,
            ProvisionState::Unknown => Mismatch::Unknown,
        };
        findings.push(mismatched(kind, &provision.link));
    }
    let registry = context.files.real_path(&provisions::registry(context));
    let leads_into_registry = |link: &Path| {
        let target = folder_of(link).join(context.files.link_target(link).unwrap_or_default());
        context.files.real_path(folder_of(&target)).starts_with(&registry)
            || target.starts_with(provisions::registry(context))
    };
    let folder = ConfigFolder::of_project(context, &project.root);
    let links = folder.inventory().links.iter().map(|link| link.path.as_path());
    for link in links.filter(|link| wanted.iter().all(|provision| provision.link != *link)) {
        if context.files.is_dead_link(link) {
            findings.push(mismatched(Mismatch::Dead, link));
        } else if leads_into_registry(link) {
            findings.push(mismatched(Mismatch::Extra, link));
        }
    }
    let count =
        |&kind: &Mismatch| (kind, findings.iter().filter(|finding| finding.kind == kind).count());
    Ok(Reconciliation { summary: Mismatch::VARIANTS.iter().map(count).collect(), findings })
}
