//! Why something of the home's must not reach the source.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::request::KeepRequest;
use crate::claude::facts::files::{SETTINGS, SYNCED_SKILLS};
use crate::claude::inventory::is_installed;
use crate::claude::secrecy::is_credential_file;
use crate::claude::settings::fatal_flaw;
use crate::dotfiles::drift::has_conflict_markers;
use crate::model::path::{UNFINISHED_PREFIX, name_of};
use crate::syntax::json::JsonFile;
use crate::system::context::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum LeftOutReason {
    #[strum(to_string = "both sides changed it")]
    Conflict,
    #[strum(to_string = "it seems to hold a secret")]
    Secret,
    #[strum(to_string = "variables and headers stay here, unless you give --with-env")]
    Private,
    #[strum(to_string = "files of this name hold credentials")]
    Credentials,
    #[strum(to_string = "it is empty, and the source's file is not")]
    Emptied,
    #[strum(to_string = "it would not load; bob doctor says why")]
    Broken,
    #[strum(to_string = "it has conflict markers")]
    ConflictMarkers,
    #[strum(to_string = "it is a symlink to somewhere else, or a repository of its own")]
    Elsewhere,
    #[strum(to_string = "it comes from a template or a script, which you have to edit")]
    Generated,
    #[strum(to_string = "git ignores it in the source")]
    Ignored,
    #[strum(to_string = "it would break a hook on a new machine")]
    #[serde(rename = "needs-script")]
    Harmful,
    #[strum(to_string = "it, or the source's file, is not saved as UTF-8")]
    NotUtf8,
    #[strum(to_string = "it is not a regular file, or is larger than the limit of 64 MiB")]
    NotAFile,
    #[strum(to_string = "stow would deploy it with a dot in place of `dot-`")]
    Renamed,
    #[strum(to_string = ".chezmoiignore excludes it")]
    IgnoredByChezmoi,
    #[strum(to_string = "a .gitignore beside or above it lists it")]
    IgnoredHere,
    #[strum(to_string = "a hook or an import names it")]
    Unshared,
}

/// Litter, and what the user has excluded. Nothing is said of these.
pub fn is_never_kept(context: &Context, relative: &Path) -> bool {
    let name = name_of(relative);
    relative.iter().any(is_installed)
        || name == ".DS_Store"
        || name.starts_with(UNFINISHED_PREFIX)
        || relative.starts_with(SYNCED_SKILLS)
        || context.config.host.exclude.cover(relative)
}

/// Why the home's `bytes` must not replace the source's `old` ones.
pub fn objection(
    request: &KeepRequest,
    relative: &Path,
    old: &[u8],
    bytes: &[u8],
) -> Option<LeftOutReason> {
    if old.is_empty() && is_credential_file(relative) {
        return Some(LeftOutReason::Credentials);
    }
    let may_empty = request.overwrite && !request.paths.is_empty();
    let is_other_encoding = relative == Path::new(SETTINGS)
        && [old, bytes].iter().any(|it| str::from_utf8(it).is_err());
    spoilt(relative, old, bytes, may_empty).or(is_other_encoding.then_some(LeftOutReason::NotUtf8))
}

/// What is wrong with a file's new `bytes`, and was not with its `old` ones.
pub fn spoilt(relative: &Path, old: &[u8], bytes: &[u8], may_empty: bool) -> Option<LeftOutReason> {
    let is_new = |has: &dyn Fn(&[u8]) -> bool| has(bytes) && !has(old);
    let is_broken = |bytes: &[u8]| {
        !JsonFile::from_bytes(relative, bytes.into())
            .is_ok_and(|file| fatal_flaw(file.root()).is_none())
    };
    let faults = [
        (LeftOutReason::Emptied, !may_empty && is_new(&|bytes| bytes.trim_ascii().is_empty())),
        (LeftOutReason::ConflictMarkers, is_new(&|bytes| has_conflict_markers(relative, bytes))),
        (LeftOutReason::Broken, relative == Path::new(SETTINGS) && is_new(&is_broken)),
    ];
    faults.into_iter().find(|(_, applies)| *applies).map(|(reason, _)| reason)
}
