//! Finding and reading `registry.json`. Only what grading uses is validated.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::moment::Moment;
use super::staleness::{EntryFault, Staleness, Trigger};
use super::{ChoresError, run_log};
use crate::model::file_error::FileError;
use crate::syntax::json::{self, JsonFile};
use crate::system::files::Files;

const CONFIG: &str = ".gzkit.json";
const DEFAULT_CHORES_FOLDER: &str = ".gzkit/chores";

#[derive(Debug)]
pub struct Chore {
    pub slug: String,
    /// Where its proofs are kept.
    folder: PathBuf,
    pub staleness: Option<Staleness>,
}

impl Chore {
    /// What makes it come due, unless it is undeclared or paused.
    pub fn active_trigger(&self) -> Option<&Trigger> {
        self.staleness.as_ref().filter(|rule| !rule.paused).map(|rule| &rule.trigger)
    }

    /// Its latest passing run. The log is left unread where runs do not date the chore.
    pub fn last_pass(&self, files: &Files) -> Result<Option<Moment>, FileError> {
        match self.active_trigger() {
            Some(Trigger::Period { records, .. }) if !records.is_empty() => Ok(None),
            None | Some(Trigger::Backlog) => Ok(None),
            Some(_) => run_log::last_pass(files, &self.folder),
        }
    }
}

/// The nearest folder at or above `folder` that gzkit has set up.
pub fn root_above<'a>(files: &Files, folder: &'a Path) -> Option<&'a Path> {
    folder.ancestors().find(|root| {
        files.presence(root.join(CONFIG)).may_be_there()
            || files.presence(root.join(".gzkit")).may_be_a_folder()
    })
}

/// The chores that apply to the project at `root`. A fault in any entry fails them all.
pub fn load(files: &Files, root: &Path) -> Result<Vec<Chore>, ChoresError> {
    let folder = chores_folder(files, root)?;
    let path = folder.join("registry.json");
    let Some(file) = files.json_object(&path)? else {
        return Err(ChoresError::NoRegistry(path));
    };
    let Some(entries) = file.value().get("chores").and_then(Value::as_array) else {
        return Err(file.fault("/chores", "must be a list of chores").into());
    };
    let mut reader = RegistryReader { root, folder: &folder, slugs: HashSet::new() };
    let (mut chores, mut faults) = (Vec::new(), Vec::new());
    for (index, entry) in entries.iter().enumerate() {
        match reader.chore(entry) {
            Ok(chore) => chores.extend(applies(files, entry, root).then_some(chore)),
            Err(found) => faults.extend(found.iter().map(|at| describe(&file, index, entry, at))),
        }
    }
    if faults.is_empty() { Ok(chores) } else { Err(ChoresError::Invalid { path, faults }) }
}

fn chores_folder(files: &Files, root: &Path) -> Result<PathBuf, ChoresError> {
    let config = files.json_object(&root.join(CONFIG))?;
    let named = config.map(|config| config.field::<String>("/paths/chores")).transpose()?.flatten();
    Ok(root.join(named.as_deref().unwrap_or(DEFAULT_CHORES_FOLDER)))
}

/// A chore for one vendor's agent applies only where that agent is set up.
fn applies(files: &Files, entry: &Value, root: &Path) -> bool {
    let vendor = entry.get("vendor").and_then(Value::as_str);
    vendor.is_none_or(|vendor| {
        vendor.trim() == "claude" && files.presence(root.join(".claude")).may_be_a_folder()
    })
}

fn slug_of(entry: &Value) -> Option<&str> {
    let slug = entry.get("slug")?.as_str()?;
    Some(slug.strip_suffix('\n').unwrap_or(slug))
}

fn is_slug(text: &str) -> bool {
    let is_word = |word: &str| word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    text.split('-').all(|word| !word.is_empty() && is_word(word))
}

/// `line 7: deps: staleness.graceDays: is required`.
fn describe(
    file: &JsonFile,
    index: usize,
    entry: &Value,
    EntryFault { at, cause }: &EntryFault,
) -> String {
    let line = file.line_of(&format!("/chores/{index}{at}"));
    let chore = match slug_of(entry) {
        Some(slug) if is_slug(slug) => slug.to_owned(),
        Some(other) => format!("{other:?}"),
        None => format!("chores[{index}]"),
    };
    let field = if at.is_empty() { String::new() } else { json::field_name(at) + ": " };
    format!("line {line}: {chore}: {field}{cause}")
}

struct RegistryReader<'a> {
    root: &'a Path,
    folder: &'a Path,
    slugs: HashSet<&'a str>,
}

impl<'a> RegistryReader<'a> {
    fn chore(&mut self, entry: &'a Value) -> Result<Chore, Vec<EntryFault>> {
        let fault = |at: &str, cause: &str| vec![EntryFault { at: at.into(), cause: cause.into() }];
        if !entry.is_object() {
            return Err(fault("", "must be an object"));
        }
        let slug = self.slug(entry).map_err(|cause| fault("/slug", cause));
        let path = path_of(entry).map_err(|cause| fault("/path", cause));
        let staleness = entry.get("staleness").map(Staleness::read).transpose();
        match (slug, path, staleness) {
            (Ok(slug), Ok(path), Ok(staleness)) => Ok(Chore {
                slug: slug.to_owned(),
                folder: path.map_or_else(|| self.folder.join(slug), |path| self.root.join(path)),
                staleness,
            }),
            (slug, path, staleness) => Err([slug.err(), path.err(), staleness.err()]
                .into_iter()
                .flatten()
                .flatten()
                .collect()),
        }
    }

    fn slug(&mut self, entry: &'a Value) -> Result<&'a str, &'static str> {
        match slug_of(entry) {
            None => Err("is required, as a string"),
            Some(slug) if !is_slug(slug) => Err("must be a-z and 0-9, joined by single hyphens"),
            Some(slug) if !self.slugs.insert(slug) => Err("an earlier chore has it too"),
            Some(slug) => Ok(slug),
        }
    }
}

fn path_of(entry: &Value) -> Result<Option<&str>, &'static str> {
    match entry.get("path") {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(path)) if !path.trim().is_empty() => Ok(Some(path.trim())),
        Some(_) => Err("must name a folder"),
    }
}
