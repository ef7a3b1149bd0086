//! Where the config is. A Neovim version manager is also called `bob`, and it too uses
//! `~/.config/bob/` and `BOB_CONFIG`.

use std::path::{Path, PathBuf};

use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::system::files::Files;

/// Named as the config, it stands for the defaults.
pub const NO_FILE: &str = "/dev/null";
const FILE: &str = "config.toml";
const PROVISIONS: &str = "provisions";

/// A file with one of these and none of ours is the other program's. Any other unknown key may be
/// a slip, which must not pass in silence.
const OTHER_PROGRAMS_KEYS: [&str; 9] = [
    "enable_nightly_info",
    "enable_release_build",
    "downloads_location",
    "installation_location",
    "version_sync_file_location",
    "rollback_limit",
    "github_mirror",
    "add_neovim_binary_to_path",
    "ignore_running_instances",
];

const OWN_KEYS: [&str; 12] = [
    "machine",
    "source",
    "project_roots",
    "timeout",
    "ignore",
    "expect",
    "host",
    "fleet",
    "labels",
    "notify",
    "records",
    "engines",
];

pub struct ConfigPlace {
    /// It need not exist.
    pub file: PathBuf,
    pub provisions: PathBuf,
}

impl ConfigPlace {
    /// `named` is what `BOB_CONFIG` says, and `folder` is `~/.config`.
    pub fn find(files: &Files, named: Option<PathBuf>, folder: &Path) -> Result<Self, FileError> {
        if let Some(file) = named.filter(|file| !is_another_programs(files, file)) {
            if file != Path::new(NO_FILE) && files.own_metadata(&file)?.is_none() {
                return Err(FileError::malformed(
                    &file,
                    None,
                    "BOB_CONFIG names it, but it does not exist",
                ));
            }
            return Ok(Self { provisions: folder_of(&file).join(PROVISIONS), file });
        }
        let (own, shared) = (folder.join("bob-status"), folder.join("bob"));
        let has = |folder: &Path, name| !matches!(files.own_metadata(&folder.join(name)), Ok(None));
        let is_shared_in_use = !has(&own, FILE)
            && has(&shared, FILE)
            && !is_another_programs(files, &shared.join(FILE));
        let are_provisions_own =
            has(&own, PROVISIONS) || has(&own, FILE) && !has(&shared, PROVISIONS);
        Ok(Self {
            file: if is_shared_in_use { &shared } else { &own }.join(FILE),
            provisions: if are_provisions_own { own } else { shared }.join(PROVISIONS),
        })
    }
}

fn is_another_programs(files: &Files, file: &Path) -> bool {
    let text = files
        .presence(file)
        .is_surely_a_file()
        .then(|| files.text(file).ok()?)
        .flatten()
        .unwrap_or_default();
    if !OTHER_PROGRAMS_KEYS.iter().any(|key| text.contains(key)) {
        return false;
    }
    // It can be JSON too.
    let keys = toml::from_str::<serde_json::Value>(&text)
        .ok()
        .or_else(|| serde_json::from_str(&text).ok());
    keys.is_some_and(|keys| {
        OTHER_PROGRAMS_KEYS.iter().any(|key| keys.get(key).is_some())
            && OWN_KEYS.iter().all(|key| keys.get(key).is_none())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_own_keys_are_those_of_the_config() {
        let error = toml::from_str::<super::super::Config>("unknown = 1").unwrap_err();
        let expected: Vec<_> = error.message().split('`').skip(3).step_by(2).collect();
        assert_eq!(expected, OWN_KEYS);
    }
}
