//! `~/.claude.json`. It holds credentials and can be megabytes long, so it is skimmed, and only
//! the parts that a session needs are parsed. No part of it is ever quoted.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::value::RawValue;

use crate::diagnostic::{SourceFile, Span};
use crate::system::context::Context;
use crate::system::json::{self, JsonFile};
use crate::system::read::{self, FileError};

pub const STATE_FILE: &str = ".claude.json";

type Parts = BTreeMap<String, Range<usize>>;

#[derive(Debug)]
pub struct StateFile {
    source: Arc<SourceFile>,
    top_level: Parts,
    projects: Parts,
}

impl StateFile {
    pub fn path(context: &Context) -> PathBuf {
        let folder = context.path_var("CLAUDE_CONFIG_DIR");
        folder.as_ref().unwrap_or(&context.user_home).join(STATE_FILE)
    }

    /// An absent or blank file is an empty one.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let text = read::text(path)?.unwrap_or_default();
        let top_level = match text.trim_start() {
            "" => Parts::new(),
            _ => parts(path, &text, 0..text.len())?,
        };
        let projects =
            top_level.get("projects").and_then(|part| parts(path, &text, part.clone()).ok());
        Ok(Self {
            source: SourceFile::new(path, text, None),
            top_level,
            projects: projects.unwrap_or_default(),
        })
    }

    /// The folders that Claude Code has been started in.
    pub fn project_paths(&self) -> impl Iterator<Item = &Path> {
        self.projects.keys().map(Path::new).filter(|path| path.is_absolute())
    }

    pub fn lists(&self, folder: &Path) -> bool {
        folder.to_str().is_some_and(|folder| self.projects.contains_key(folder))
    }

    pub fn value(&self, key: &str) -> Option<JsonFile> {
        self.parse(self.top_level.get(key)?)
    }

    pub fn span(&self, key: &str) -> Option<Span> {
        Some(self.source.span(self.top_level.get(key)?.clone()))
    }

    /// A value in what is remembered about `folder`.
    pub fn project_value(&self, folder: &Path, key: &str) -> Option<JsonFile> {
        let project = self.projects.get(folder.to_str()?)?;
        self.parse(parts(&self.source.path, &self.source.text, project.clone()).ok()?.get(key)?)
    }

    fn parse(&self, part: &Range<usize>) -> Option<JsonFile> {
        JsonFile::parse_part(Arc::clone(&self.source), part.clone()).ok()?.ok()
    }
}

/// Where each member of the object at `object` stands in `text`.
fn parts(path: &Path, text: &str, object: Range<usize>) -> Result<Parts, FileError> {
    let members: BTreeMap<String, &RawValue> = json::skim(path, &text[object])?;
    let place = |value: &str| {
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        start..start + value.len()
    };
    Ok(members.into_iter().map(|(key, value)| (key, place(value.get()))).collect())
}
