//! What `dev.json` declares. A clone wrote it, so nothing in it may become an option or a command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use serde::Deserialize;
use serde_json::Value;

use crate::model::file_error::FileError;
use crate::project::dev;
use crate::syntax::json::{self, JsonFile};
use crate::system::config::{PLAIN_NAME, is_plain_name};
use crate::system::files::Files;

const DEFAULT_GRACE_MINUTES: u32 = 60;

#[derive(Debug)]
pub struct Backup {
    pub schedule: String,
    pub cron: Cron,
    pub grace_minutes: u32,
    pub store: Store,
}

#[derive(Debug)]
pub enum Store {
    Bucket {
        bucket: String,
        prefix: String,
        /// Such as `eu`.
        jurisdiction: Option<String>,
    },
    /// `remote:path`, where the remote is one that the user has named in rclone's own config.
    Rclone(String),
    Directory(PathBuf),
}

#[derive(Deserialize)]
struct DeclarationFields {
    schedule: String,
    grace_minutes: Option<u32>,
    bucket: Option<String>,
    prefix: Option<String>,
    jurisdiction: Option<String>,
    rclone: Option<String>,
    directory: Option<PathBuf>,
}

/// An environment's name and its backup. A fault in one leaves the others readable.
pub type Declared = (String, Result<Backup, FileError>);

pub fn read(files: &Files, root: &Path) -> Result<Vec<Declared>, FileError> {
    let Some(file) = dev::read(files, root)? else { return Ok(Vec::new()) };
    let environments = file.field::<BTreeMap<String, Value>>("/environments")?.unwrap_or_default();
    let declared = |name: String| {
        let backup = backup(&file, &format!("{}/backup", json::child("/environments", &name)))
            .transpose()?;
        Some((name, backup))
    };
    Ok(environments.into_keys().filter_map(declared).collect())
}

fn backup(file: &JsonFile, pointer: &str) -> Result<Option<Backup>, FileError> {
    let Some(fields) = file.field::<DeclarationFields>(pointer)? else { return Ok(None) };
    let fault = |field: &str, cause: &str| file.fault(&format!("{pointer}{field}"), cause);
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .sloppy_ranges(true)
        .build();
    let cron = parser
        .parse(fields.schedule.trim())
        .map_err(|_| fault("/schedule", "expected five cron fields, or a name such as @daily"))?;
    let prefix = fields.prefix.unwrap_or_default();
    if fields.jurisdiction.as_deref().is_some_and(|name| !is_plain_name(name)) {
        return Err(fault("/jurisdiction", "expected a name such as eu"));
    }
    let store = match (fields.bucket, fields.rclone, fields.directory) {
        (Some(bucket), None, None) if !is_plain_name(&bucket) => {
            return Err(fault("/bucket", &format!("a bucket's name is {PLAIN_NAME}")));
        }
        (Some(_), None, None)
            if prefix.contains(char::is_control) || prefix.split('/').any(|part| part == "..") =>
        {
            return Err(fault("/prefix", "holds `..` or a control character"));
        }
        (Some(bucket), None, None) => {
            Store::Bucket { bucket, prefix, jurisdiction: fields.jurisdiction }
        }
        (None, ..) if !prefix.is_empty() => {
            return Err(fault("/prefix", "belongs only with a bucket"));
        }
        (None, None, Some(directory)) if directory.as_os_str().is_empty() => {
            return Err(fault("/directory", "is empty"));
        }
        (None, None, Some(directory)) if is_an_address(&directory) => {
            return Err(fault(
                "/directory",
                "expected a folder; for another machine, use `rclone`",
            ));
        }
        (None, Some(target), None) if is_named_remote(&target) => Store::Rclone(target),
        (None, Some(_), None) => {
            return Err(fault(
                "/rclone",
                "expected remote:path with a named remote; a connection string can run commands",
            ));
        }
        (None, None, Some(directory)) => Store::Directory(directory),
        _ => return Err(fault("", "needs exactly one of bucket, rclone and directory")),
    };
    Ok(Some(Backup {
        schedule: fields.schedule,
        cron,
        grace_minutes: fields.grace_minutes.unwrap_or(DEFAULT_GRACE_MINUTES),
        store,
    }))
}

/// A URL or `user:password@host`, which no message may quote.
fn is_an_address(directory: &Path) -> bool {
    let text = directory.to_string_lossy();
    let start = text.split('/').next().unwrap_or_default();
    text.contains("://") || start.contains(':') && text.contains('@')
}

/// `:sftp:` and `remote,ssh=…:` both carry settings, which can name a program to start.
fn is_named_remote(target: &str) -> bool {
    let is_name_char = |c: char| c.is_alphanumeric() || "_.+@ -".contains(c);
    target.split_once(':').is_some_and(|(remote, path)| {
        remote.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && remote.chars().all(is_name_char)
            && !path.contains(char::is_control)
    })
}
