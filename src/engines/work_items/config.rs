//! the-loop's CLI config, read only for the keys that a check needs, whatever its version.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::yaml;
use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::system::context::Context;
use crate::system::files::Files;

/// the-loop's own folder, in a project or in the user's home.
pub const FOLDER: &str = ".the-loop";
const FILE: &str = "cli-config.yaml";
const VARIABLE: &str = "THE_LOOP_CLI_CONFIG";
const DEFAULT_SPEC_DIR: &str = "docs/specs";

pub struct LoopConfig {
    pub path: PathBuf,
    /// Null where the file is absent or unread.
    pub value: Value,
    /// Why a file that is there counts as empty.
    pub unread: Option<FileError>,
    pub spec_dir: PathBuf,
    /// Holds a record for each work item that has a session.
    pub registry_dir: PathBuf,
    /// Holds the records that outlive a checkout.
    pub archive_dir: PathBuf,
    user_home: PathBuf,
}

impl LoopConfig {
    /// The first of: the `named` file, the variable's, the one in `cwd`, and the user's.
    pub fn find(context: &Context, cwd: &Path, named: Option<&Path>) -> Self {
        let path = named
            .or_else(|| context.var(VARIABLE).map(Path::new))
            .map(|path| context.resolve_from(cwd, path))
            .or_else(|| {
                Some(cwd.join(FOLDER).join(FILE))
                    .filter(|path| context.files.presence(path).may_be_there())
            })
            .unwrap_or_else(|| context.user_home.join(FOLDER).join(FILE));
        let (value, unread) = match load(&context.files, &path) {
            Ok(value) => (value, None),
            Err(error) => (Value::Null, Some(error)),
        };
        let setting = |pointer: &str, default: &Path| {
            let text = value.pointer(pointer).and_then(Value::as_str);
            text.filter(|text| !text.is_empty()).map_or(default, Path::new).to_owned()
        };
        let folder = folder_of(&path);
        let base = if folder.ends_with(FOLDER) { folder_of(folder) } else { folder };
        let state_root = context.resolve_from(base, &setting("/state/root", Path::new(FOLDER)));
        let registry_dir = setting("/routing/registryDir", &state_root.join("local"));
        Self {
            spec_dir: setting("/routing/graph/specDir", Path::new(DEFAULT_SPEC_DIR)),
            registry_dir: context.resolve_from(cwd, &registry_dir),
            archive_dir: state_root.join("portable"),
            user_home: context.user_home.clone(),
            path,
            value,
            unread,
        }
    }

    /// A path that the config gives, which starts at the config's own folder.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~")
            .map_or_else(|_| folder_of(&self.path).join(path), |rest| self.user_home.join(rest))
    }
}

fn load(files: &Files, path: &Path) -> Result<Value, FileError> {
    files.text(path)?.map_or(Ok(Value::Null), |text| yaml::parse(path, &text))
}
