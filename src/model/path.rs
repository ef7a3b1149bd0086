//! Paths inside documents, and arithmetic on paths that touches no disk.

use super::secrets::mask_tokens;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// Starts the name of a file that is still being written. A killed run can leave one behind.
pub const UNFINISHED_PREFIX: &str = ".bob-unfinished-";

/// A path that can always be written as JSON: bytes that are not UTF-8 become U+FFFD, and a token in
/// it is masked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(inline, description = "An absolute path.")]
pub struct DocPath(PathBuf);

impl Serialize for DocPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&mask_tokens(&self.0.to_string_lossy()))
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

/// Relative files and the folders above them. Paths are compared as bytes, which is several times
/// faster than by component, so they must be spelt without `.`, `..` or a final slash.
#[derive(Debug, Default)]
pub struct PathSet<'a> {
    files: HashSet<&'a OsStr>,
    folders: HashSet<&'a OsStr>,
}

impl<'a> PathSet<'a> {
    pub fn of(files: impl Iterator<Item = &'a Path>) -> Self {
        let mut set =
            Self { files: HashSet::with_capacity(files.size_hint().0), ..Self::default() };
        for file in files {
            set.files.insert(file.as_os_str());
            let _all_new =
                file.ancestors().skip(1).all(|folder| set.folders.insert(folder.as_os_str()));
        }
        set
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.files.contains(path.as_os_str())
    }

    pub fn folders(&self) -> impl Iterator<Item = &'a Path> {
        self.folders.iter().map(|folder| Path::new(*folder))
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        self.folders.contains(path.as_os_str())
    }

    pub fn forget(&mut self, path: &Path) {
        self.files.remove(path.as_os_str());
        self.folders.remove(path.as_os_str());
    }
}

/// `Path::starts_with`, for paths spelt as in a `PathSet`.
pub fn is_within(path: impl AsRef<Path>, folder: impl AsRef<Path>) -> bool {
    below(path.as_ref(), folder.as_ref()).is_some()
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
pub fn normalize_lexically(path: &Path) -> PathBuf {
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
pub fn relative_path(folder: &Path, target: &Path) -> PathBuf {
    let shared = folder.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(target.components().skip(shared)).collect()
}

/// An absolute path, cut at its last slash. Unlike `Path::parent`, it keeps a final `.` or `/`.
pub fn split_last(path: &Path) -> (&Path, &OsStr) {
    let bytes = path.as_os_str().as_bytes();
    let slash = memchr::memrchr(b'/', bytes).unwrap_or(0);
    let (folder, name) = (&bytes[..slash.max(1).min(bytes.len())], bytes.get(slash + 1..));
    (Path::new(OsStr::from_bytes(folder)), OsStr::from_bytes(name.unwrap_or_default()))
}

/// `Path::strip_prefix`, for paths spelt as in a `PathSet`.
pub fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let folder = folder.as_os_str().as_bytes();
    let rest = match path.as_os_str().as_bytes().strip_prefix(folder)? {
        rest if rest.is_empty() || folder.is_empty() || folder == b"/" => rest,
        rest => rest.strip_prefix(b"/")?,
    };
    Some(Path::new(OsStr::from_bytes(rest)))
}
