//! The commits that a push would publish. They may have been made by hand, so `keep` has not looked at them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::checkout::Checkout;
use super::report::Transfer;
use crate::claude::secrecy::new_credential;
use crate::model::redacted::{Redacted, redacted};
use crate::model::shell::ShellLine;
use crate::system::git::exchange::Commit;

const SHORT_ID: usize = 7;
pub const LONGEST_SUBJECT: usize = 72;

pub fn listed(commit: &Commit) -> Transfer {
    let id = commit.id.get(..SHORT_ID).unwrap_or_default();
    Transfer::new(
        format!("commit {id}").as_ref(),
        Redacted::shortened(&commit.subject, LONGEST_SUBJECT),
    )
}

/// The files of the set-up that have, in any of the commits since the upstream's `tip`, a secret that it lacks.
pub fn with_secrets(checkout: &Checkout<'_>, tip: Option<&str>) -> Result<Vec<Transfer>> {
    let Checkout { context, repo, .. } = checkout;
    let versions = repo.history(context, &[checkout.prefix()], tip).versions;
    let published = tip.map(|tip| checkout.entries(tip)).transpose()?.unwrap_or_default();
    let old = versions.iter().filter_map(|version| Some(&published.get(&version.path)?.blob));
    let blobs: Vec<_> = versions.iter().map(|version| &version.blob).chain(old).collect();
    let (contents, _) = repo.contents(context, &blobs);
    let mut lines = BTreeMap::new();
    for version in &versions {
        let Some((relative, new)) =
            checkout.in_home(&version.path).zip(contents.get(&version.blob))
        else {
            continue;
        };
        let old = published.get(&version.path).and_then(|entry| contents.get(&entry.blob));
        if let Some(line) = new_credential(&relative, old.map_or(&[], Vec::as_slice), new) {
            lines.insert(relative, line);
        }
    }
    let push = ShellLine::new("git -C").path(&repo.root);
    let held = |(relative, line): (PathBuf, usize)| {
        let reason = redacted!(
            "line {line} seems to hold a secret, in a commit that is not pushed yet; take it out of that commit, or publish it with {push} push"
        );
        Transfer::new(&relative, reason)
    };
    Ok(lines.into_iter().map(held).collect())
}
