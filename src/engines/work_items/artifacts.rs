//! The files in a work item's folder, each looked for and parsed at most once.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;

use super::markdown::Markdown;
use crate::model::file_error::{FileError, Problem};
use crate::system::files::Files;

/// One artifact, under any of its names: `requirements.md|bugfix.md`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Slot(Vec<String>);

impl Slot {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl TryFrom<String> for Slot {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let names: Vec<_> = text.split('|').map(|name| name.trim().to_owned()).collect();
        if names.iter().any(String::is_empty) {
            return Err("a file name is empty; write alternatives as a.md|b.md");
        }
        Ok(Self(names))
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" or "))
    }
}

const MOST_LINES: usize = 2_000_000;

pub struct Artifacts<'a> {
    pub files: &'a Files,
    root: &'a Path,
    pub folder: &'a Path,
    seen: RefCell<HashMap<String, Option<Rc<Artifact>>>>,
}

/// A file that is there.
pub struct Artifact {
    pub name: String,
    /// Its path from the repository's root.
    shown: PathBuf,
    path: PathBuf,
    files: Files,
    document: OnceCell<Result<Markdown, FileError>>,
}

impl<'a> Artifacts<'a> {
    pub fn new(files: &'a Files, root: &'a Path, folder: &'a Path) -> Self {
        Self { files, root, folder, seen: RefCell::default() }
    }

    /// The files that are there, of those that `slots` name.
    pub fn present<'s>(&self, slots: impl IntoIterator<Item = &'s Slot>) -> Vec<Rc<Artifact>> {
        slots.into_iter().flat_map(Slot::names).filter_map(|name| self.find(name)).collect()
    }

    /// `message`, followed by the path of the file for `slot`; of the folder, if it has several names.
    pub fn about(&self, slot: &Slot, message: impl Display) -> String {
        let path = match slot.0.as_slice() {
            [only] => self.folder.join(only),
            _ => self.folder.to_owned(),
        };
        format!("{message} ({})", self.shown(&path).display())
    }

    fn shown<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.root).unwrap_or(path)
    }

    fn find(&self, name: &str) -> Option<Rc<Artifact>> {
        let look = || {
            let path = self.folder.join(name);
            // What cannot be looked at may be there, and will be reported as unreadable.
            let is_there = self
                .files
                .metadata(&path)
                .map_or(true, |found| found.is_some_and(|found| found.is_file()));
            is_there.then(|| {
                let (name, shown) = (name.to_owned(), self.shown(&path).to_owned());
                Rc::new(Artifact {
                    name,
                    shown,
                    path,
                    files: self.files.clone(),
                    document: OnceCell::new(),
                })
            })
        };
        self.seen.borrow_mut().entry(name.to_owned()).or_insert_with(look).clone()
    }
}

impl Artifact {
    /// Its contents, or the message that says why there are none.
    pub fn document(&self) -> Result<&Markdown, String> {
        let read =
            self.document.get_or_init(|| read_utf8(&self.files, &self.path).map(Markdown::new));
        read.as_ref().map_err(|error| self.about(format_args!("cannot be read: {}", error.problem)))
    }

    /// `message`, followed by this file's path.
    pub fn about(&self, message: impl Display) -> String {
        format!("{message} ({})", self.shown.display())
    }
}

/// A file that must be there and be UTF-8, without its byte-order mark.
pub fn read_utf8(files: &Files, path: &Path) -> Result<String, FileError> {
    let bytes = files.bytes(path)?.ok_or_else(|| FileError::new(path, Problem::NotRegular))?;
    // A line of two bytes can take a hundred to hold.
    if memchr::memchr_iter(b'\n', &bytes).count().max(memchr::memchr_iter(b'\r', &bytes).count())
        > MOST_LINES
    {
        return Err(FileError::new(path, Problem::TooManyLines(MOST_LINES)));
    }
    let (text, is_malformed) = encoding_rs::UTF_8.decode_with_bom_removal(&bytes);
    if is_malformed {
        Err(FileError::malformed(path, None, "not saved as UTF-8"))
    } else {
        Ok(text.into_owned())
    }
}
