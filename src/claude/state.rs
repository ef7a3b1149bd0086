//! `~/.claude.json`. It holds credentials and can be megabytes long, so it is skimmed, and only
//! the parts that a session needs are parsed. No part of it is ever quoted.

use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::claude::facts::CONFIG_VARIABLE;
use crate::claude::facts::files::STATE_FILE;
use crate::model::file_error::FileError;
use crate::syntax::json::{self, JsonFile};
use crate::syntax::source::SourceFile;
use crate::syntax::source::Span;
use crate::system::context::Context;
use crate::system::files::Files;

/// Where the value of each key starts.
type Parts = BTreeMap<String, usize>;

#[derive(Debug)]
pub struct StateFile {
    source: Arc<SourceFile>,
    top_level: Parts,
    projects: Parts,
}

impl StateFile {
    pub fn path(context: &Context) -> PathBuf {
        let folder = context.path_var(CONFIG_VARIABLE);
        folder.as_ref().unwrap_or(&context.user_home).join(STATE_FILE)
    }

    /// An absent or blank file is an empty one.
    pub fn read(files: &Files, path: &Path) -> Result<Self, FileError> {
        let text = files.text(path)?.unwrap_or_default();
        let TopLevel { others, projects } = match text.trim_start() {
            "" => TopLevel::default(),
            // A `projects` that is no object lists nothing, and is no fault.
            _ => json::skim(path, &text).or_else(|_| {
                json::skim(path, &text)
                    .map(|Keys(others)| TopLevel { others, ..TopLevel::default() })
            })?,
        };
        let [top_level, projects] = [others, projects].map(|members| places(&text, members));
        Ok(Self { source: SourceFile::new(path, text, None), top_level, projects })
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
        Some(self.source.span(self.value_at(*self.top_level.get(key)?)?))
    }

    /// A value in what is remembered about `folder`.
    pub fn project_value(&self, folder: &Path, key: &str) -> Option<JsonFile> {
        let project = self.value_at(*self.projects.get(folder.to_str()?)?)?;
        let SourceFile { path, text, .. } = &*self.source;
        let Keys(keys) = json::skim(path, &text[project]).ok()?;
        self.parse(places(text, keys).get(key)?)
    }

    fn value_at(&self, start: usize) -> Option<Range<usize>> {
        let mut values = serde_json::Deserializer::from_str(&self.source.text[start..])
            .into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        Some(start..start + values.byte_offset())
    }

    fn parse(&self, start: &usize) -> Option<JsonFile> {
        JsonFile::parse_part(Arc::clone(&self.source), self.value_at(*start)?).ok()?.ok()
    }
}

/// Where the values of the `keys`, which were read from `text`, start in it.
fn places(text: &str, keys: Vec<&RawValue>) -> Parts {
    let place = |key: &RawValue| {
        let after = &text[key.get().as_ptr().addr() - text.as_ptr().addr() + key.get().len()..];
        let value = after.trim_start().strip_prefix(':')?.trim_start();
        Some((serde_json::from_str(key.get()).ok()?, text.len() - value.len()))
    };
    keys.into_iter().filter_map(place).collect()
}

/// An object's keys. Its values are only passed over, since a raw value would be read twice.
#[derive(Default)]
struct Keys<'a>(Vec<&'a RawValue>);

impl<'a> Deserialize<'a> for Keys<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Keys<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut members: M) -> Result<Self, M::Error> {
        while let Some((key, IgnoredAny)) = members.next_entry()? {
            self.0.push(key);
        }
        Ok(self)
    }
}

/// `projects` is nearly all of the file, so it is taken apart in the same pass.
#[derive(Default)]
struct TopLevel<'a> {
    projects: Vec<&'a RawValue>,
    others: Vec<&'a RawValue>,
}

impl<'a> Deserialize<'a> for TopLevel<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for TopLevel<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut members: M) -> Result<Self, M::Error> {
        while let Some(key) = members.next_key::<&RawValue>()? {
            if key.get() == r#""projects""# {
                self.projects = members.next_value::<Keys<'_>>()?.0;
            } else {
                members.next_value::<IgnoredAny>()?;
                self.others.push(key);
            }
        }
        Ok(self)
    }
}
