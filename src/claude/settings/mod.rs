//! `settings.json` and `settings.local.json`: whether they load, and what they say.

mod events;
mod shape;

use std::path::Path;

use serde_json::Value;

pub use self::events::{Power, power_of};
use super::hooks::Hook;
use super::{Checked, mcp};
use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::system::json::{self, JsonFile, Repeat};
use crate::system::read::FileError;

/// Weakest first.
const FILES: [&str; 2] = ["settings.json", "settings.local.json"];

const WHOLE_FILE_LOST: &str = "none of this file's hooks or permissions apply";

#[derive(Debug, Default)]
pub struct Settings {
    files: Vec<JsonFile>,
    errors: Vec<FileError>,
}

impl Settings {
    pub fn read(folder: &Path) -> Self {
        let mut settings = Self::default();
        for name in FILES {
            match JsonFile::read(&folder.join(name)) {
                Ok(file) => settings.files.extend(file),
                Err(error) => settings.errors.push(error),
            }
        }
        settings
    }

    /// The value that applies at `pointer`.
    pub fn value(&self, pointer: &str) -> Option<&Value> {
        self.files.iter().rev().find_map(|file| file.value.pointer(pointer))
    }

    pub fn hooks(&self) -> Vec<Hook> {
        self.files.iter().flat_map(Hook::in_settings).collect()
    }

    /// Files that could not be read at all, as opposed to being read and found wrong.
    pub fn unreadable(&self) -> impl Iterator<Item = &FileError> {
        self.errors.iter().filter(|error| !error.is_malformed())
    }

    pub fn check(&self) -> Checked {
        let invalid = |error: &FileError| {
            error.as_finding(Id::SettingsInvalid, Consequence::SettingsDropped, WHOLE_FILE_LOST)
        };
        let mut findings: Vec<_> =
            self.errors.iter().filter(|error| error.is_malformed()).map(invalid).collect();
        for file in &self.files {
            findings.extend(shape::check(file));
            findings.extend(file.repeats().iter().map(|repeat| repeated_key(file, repeat)));
            findings.extend(events::check(file));
            findings.extend(mcp::declared_in(file));
            if file.has_bom {
                let message = format!(
                    "{} starts with a byte-order mark, which some other tools refuse",
                    file.path.display()
                );
                findings.push(Finding::note(Id::SettingsBom, message).at(&file.path));
            }
        }
        Checked { findings, errors: self.unreadable().cloned().collect() }
    }
}

/// The first value whose type makes Claude Code drop the whole of `file`.
pub fn lost_by(file: &JsonFile) -> Option<FileError> {
    let drops_all = |finding: &Finding| {
        finding.is_drift() && finding.consequence == Consequence::SettingsDropped
    };
    match shape::check(file).into_iter().find(drops_all)?.remedy? {
        Remedy::Edit { pointer, .. } => {
            Some(file.fault(&pointer?, "has a type that keeps the file from loading"))
        }
        _ => None,
    }
}

/// A fault in the value at `pointer`, for a person to mend.
fn fault_at(
    file: &JsonFile,
    pointer: &str,
    id: Id,
    consequence: Consequence,
    cause: &str,
    effect: &str,
) -> Finding {
    let remedy = Remedy::Edit {
        file: file.path.clone(),
        line: file.line_of(pointer),
        pointer: Some(pointer.to_owned()),
    };
    file.fault(pointer, cause).as_finding(id, consequence, effect).fixed_by(remedy)
}

fn repeated_key(file: &JsonFile, repeat: &Repeat) -> Finding {
    let cause = format!("`{}` is repeated", json::field_name(&repeat.pointer));
    let effect = format!("its value on line {} does not apply", repeat.earlier_line);
    let key = repeat.pointer.rsplit('/').next().unwrap_or_default();
    // JSON has no comments, so people repeat keys such as `//` and `_comment` on purpose.
    let is_comment = !key.starts_with(char::is_alphanumeric) || key.eq_ignore_ascii_case("comment");
    FileError::malformed(&file.path, Some(repeat.line), cause)
        .as_finding(Id::SettingsDuplicateKey, Consequence::SettingsDropped, &effect)
        .note_if(repeat.same_value || is_comment)
}
