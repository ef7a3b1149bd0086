//! A digest of what the steps judge. It starts no program, and leaves out what changes all day
//! without mattering: granted permissions, and the bodies of scripts and skills.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::steps::Grader;
use crate::claude::{Depth, Setup};
use crate::discover::projects::Project;
use crate::discover::{Site, dev};
use crate::model::text::hex;
use crate::system::read;

const DIGEST_BYTES: usize = 16;

pub fn inputs(site: &Site<'_>, project: &Project<'_>) -> String {
    digest(site, project, &Setup::of_project(&project.root))
}

pub(super) fn digest(site: &Site<'_>, project: &Project<'_>, setup: &Setup) -> String {
    let mut hasher = Sha256::new();
    let mut add = |bytes: &[u8]| {
        hasher.update(bytes.len().to_le_bytes());
        hasher.update(bytes);
    };
    let in_project =
        |path: &Path| path.strip_prefix(&project.root).unwrap_or(path).display().to_string();
    for step in Grader::new(site, project, setup, Depth::FilesOnly).steps() {
        for fault in step.findings.iter().filter(|finding| finding.is_drift()) {
            add(format!("{} {:?}", fault.id, fault.path.as_deref().map(in_project)).as_bytes());
        }
    }
    for hook in setup.hooks() {
        add(hook.judged_text().as_bytes());
    }
    for extension in setup.extensions() {
        add(format!("{} {}", in_project(&extension.path), extension.judged_text()).as_bytes());
    }
    for link in setup.links() {
        add(format!("{} {:?}", in_project(link), link.read_link().ok()).as_bytes());
    }
    for file in [setup.mcp_file(), dev::path(&project.root)] {
        add(&read::bytes(&file).ok().flatten().unwrap_or_default());
    }
    add(project.manifest.ok().flatten().map_or("", |manifest| &manifest.file.text).as_bytes());
    hex(&hasher.finalize()[..DIGEST_BYTES])
}
