//! Paths inside documents, and arithmetic on paths that touches no disk.

use std::ops::Deref;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// Starts the name of a file that is still being written. A killed run can leave one behind.
pub const UNFINISHED_PREFIX: &str = ".bob-unfinished-";

/// A path that can always be written as JSON: bytes that are not UTF-8 become U+FFFD.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(inline, description = "An absolute path.")]
pub struct DocPath(PathBuf);

impl Serialize for DocPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0.display())
    }
}

impl Deref for DocPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl<P: AsRef<Path>> From<P> for DocPath {
    fn from(path: P) -> Self {
        Self(path.as_ref().to_owned())
    }
}

/// The last component, as text.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// The folder that holds `path`; the root holds itself.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The deepest folder that holds all of `paths`.
pub fn common_folder<'a>(paths: impl IntoIterator<Item = &'a Path>) -> PathBuf {
    let above_both =
        |a: &'a Path, b| a.ancestors().find(|folder| Path::starts_with(b, folder)).unwrap_or(a);
    paths.into_iter().map(folder_of).reduce(above_both).map(Path::to_owned).unwrap_or_default()
}

/// Resolves `.` and `..` by spelling alone, as someone would who is unaware of any link.
pub fn by_spelling(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

/// The way from the absolute `folder` to the absolute `target`.
pub fn way_between(folder: &Path, target: &Path) -> PathBuf {
    let shared = folder.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(target.components().skip(shared)).collect()
}
