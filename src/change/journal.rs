//! The journal: one entry for each run that changed a file, written before the change.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claude::facts::files::{LOCAL_SETTINGS, SETTINGS};
use crate::dotfiles::base::{Base, Bases, contents_folder, journal_folder};
use crate::model::bytes::digest;
use crate::model::change::FileState;
use crate::model::file_error::FileError;
use crate::model::path::name_of;
use crate::model::time::Stamp;
use crate::syntax::json;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::write::{self, Mode};

const SCHEMA: &str = "bob-journal/1";
const KEPT_DAYS: i64 = 90;
const KEPT_ENTRIES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum WritingCommand {
    Fix,
    Keep,
    Deploy,
    Sync,
    #[strum(to_string = "deploy --save-only")]
    SaveOnly,
    Ready,
    #[strum(to_string = "lint --accept")]
    Accept,
    #[strum(to_string = "tui (ignore)")]
    Ignore,
    /// It keeps what an undo replaced, and is not itself undone.
    Undo,
}

/// A path that need not be UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl StoredPath {
    pub fn of(path: &Path) -> Self {
        path.to_str().map_or_else(
            || Self::Bytes(path.as_os_str().as_encoded_bytes().into()),
            |text| Self::Text(text.into()),
        )
    }

    pub fn to_path(&self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => OsString::from_vec(bytes.clone()).into(),
        }
    }
}

/// A `FileState` without the file's bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Fingerprint {
    Absent,
    Folder { private: bool },
    Link { target: StoredPath },
    File { digest: String, mode: u32 },
}

impl Fingerprint {
    pub fn of(state: &FileState) -> Self {
        match state {
            FileState::Absent => Self::Absent,
            FileState::Folder { private } => Self::Folder { private: *private },
            FileState::Link(target) => Self::Link { target: StoredPath::of(target) },
            FileState::File { bytes, mode } => Self::File { digest: digest(bytes), mode: *mode },
        }
    }

    /// Equal but for the mode.
    pub fn has_content_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { digest: a, .. }, Self::File { digest: b, .. }) => a == b,
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            _ => self == other,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangeRecord {
    pub path: StoredPath,
    pub before: Fingerprint,
    pub after: Fingerprint,
    /// The copy of `before`, inside the entry's folder under `replaced/`.
    pub copy: Option<StoredPath>,
    /// For a link that takes a file's place, the digest of what it led to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leads_to: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JournalEntry {
    schema: String,
    #[serde(skip)]
    pub number: u64,
    pub at: Stamp,
    pub command: WritingCommand,
    /// The name of its folder under `replaced/`.
    folder: String,
    pub records: Vec<ChangeRecord>,
    /// The name of the file of bases that it changed, and what they were before.
    pub bases: Option<(String, BTreeMap<String, Option<Base>>)>,
    pub undone: bool,
    /// The digest of the home's settings after the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<String>,
    /// The linked files that a sync merged into, each with what it descended from.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub merged_from: BTreeMap<PathBuf, Descent>,
}

/// What a linked file and the source's commit both come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Descent {
    Commit(String),
    /// Of settings: the commit's, with the old value of each key on which the two disagree.
    Settings {
        text: String,
    },
}

/// The journal also holds what was written to such a file, so that an undo can merge.
pub fn is_settings(path: &Path) -> bool {
    let name = name_of(path);
    name.ends_with(SETTINGS) || name.ends_with(LOCAL_SETTINGS)
}

pub fn settings_digest(context: &Context) -> String {
    digest(&context.files.bytes(&context.home.join(SETTINGS)).ok().flatten().unwrap_or_default())
}

fn entries_folder(context: &Context) -> PathBuf {
    journal_folder(context).join("entries")
}

/// Of all entries, newest first.
pub fn numbers(context: &Context) -> Result<Vec<u64>, FileError> {
    let number = |file: PathBuf| name_of(&file).strip_suffix(".json")?.parse().ok();
    let mut numbers: Vec<u64> =
        context.files.paths_in(&entries_folder(context))?.into_iter().filter_map(number).collect();
    numbers.sort_unstable_by(|a, b| b.cmp(a));
    Ok(numbers)
}

impl JournalEntry {
    /// The caller holds the journal's lock.
    pub fn next(context: &Context, command: WritingCommand) -> Result<Self, FileError> {
        let number = numbers(context)?.first().map_or(1, |newest| newest.saturating_add(1));
        let name = |number: u64| format!("{}-{number}", context.now.0.format("%Y%m%dT%H%M%SZ"));
        let is_free = |name: &String| {
            !context.files.is_present(&context.state_dir.join("replaced").join(name))
        };
        let folder = (number..).map(name).find(is_free).unwrap_or_default();
        let (records, bases, undone, settings, merged_from) = Default::default();
        Ok(Self {
            schema: SCHEMA.to_owned(),
            number,
            at: context.now,
            command,
            folder,
            records,
            bases,
            undone,
            settings,
            merged_from,
        })
    }

    fn path(context: &Context, number: u64) -> PathBuf {
        entries_folder(context).join(format!("{number:06}.json"))
    }

    pub fn read(context: &Context, number: u64) -> Result<Self, FileError> {
        let path = Self::path(context, number);
        let entry: Self = json::parse(&path, &context.files.text(&path)?.unwrap_or_default())?;
        let is_one_name = !entry.folder.is_empty() && !entry.folder.contains(['/', '.']);
        match entry.schema == SCHEMA && is_one_name {
            true => Ok(Self { number, ..entry }),
            false => Err(FileError::malformed(&path, None, format!("not a {SCHEMA} entry"))),
        }
    }

    pub fn saved_in(&self, context: &Context) -> PathBuf {
        context.state_dir.join("replaced").join(&self.folder)
    }

    pub fn store(&self, context: &Context) -> Result<(), FileError> {
        write::create_private_folders(&context.files, &entries_folder(context))?;
        store_json(&context.files, &Self::path(context, self.number), self)
    }

    /// Its copies go first, so that none is left without an entry to prune it by.
    pub fn delete(&self, context: &Context) {
        let _ = write::remove_tree(&context.files, &self.saved_in(context));
        self.forget(context);
    }

    pub fn forget(&self, context: &Context) {
        let _ = write::remove(&context.files, &Self::path(context, self.number));
    }
}

pub fn store_json(files: &Files, path: &Path, document: &impl Serialize) -> Result<(), FileError> {
    let text = serde_json::to_string(document)
        .map_err(|error| FileError::malformed(path, None, error.to_string()))?;
    write::replace(files, path, (text + "\n").as_bytes(), Mode::PRIVATE)
}

/// Removes old entries, and then the contents that no base needs any more. Folders under
/// `replaced/` that no entry names are left alone.
pub fn prune(context: &Context) -> Result<(), FileError> {
    let numbers = numbers(context)?;
    let is_old = |entry: &JournalEntry| context.now.seconds_since(entry.at) > KEPT_DAYS * 24 * 3600;
    let oldest_first = numbers
        .iter()
        .skip(KEPT_ENTRIES)
        .rev()
        .map_while(|&number| JournalEntry::read(context, number).ok());
    let old: Vec<_> = oldest_first.take_while(is_old).collect();
    if old.is_empty() {
        return Ok(());
    }
    old.iter().for_each(|entry| entry.delete(context));
    let mut needed = HashSet::new();
    for &number in &numbers[..numbers.len() - old.len()] {
        let entry = JournalEntry::read(context, number)?;
        needed.extend(entry.records.into_iter().filter_map(|record| match record.after {
            Fingerprint::File { digest, .. } => Some(digest),
            _ => None,
        }));
        let bases = entry.bases.into_iter().flat_map(|(_, bases)| bases.into_values());
        needed.extend(bases.flatten().flat_map(Base::into_digests));
    }
    for path in context.files.paths_in(&journal_folder(context))? {
        if name_of(&path).starts_with("base-") {
            needed.extend(
                Bases::read(&context.files, &path)?
                    .files
                    .into_values()
                    .flat_map(Base::into_digests),
            );
        }
    }
    let contents = context.files.paths_in(&contents_folder(context))?.into_iter();
    contents
        .filter(|path| !needed.contains(&name_of(path)))
        .try_for_each(|path| write::remove(&context.files, &path))
}
