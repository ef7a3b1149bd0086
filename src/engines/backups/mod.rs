//! Backup freshness: is each environment's newest backup as new as its schedule promises?

mod declaration;
mod stores;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::declaration::Backup;
use crate::model::file_error::FileError;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::project::dev;
use crate::project::roots::Project;
use crate::system::context::Context;
use crate::system::parallel;

/// The freshness of a project's declared backups.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Backups {
    /// The worst environment's.
    pub state: Freshness,
    pub environments: Vec<Environment>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Environment {
    pub environment: String,
    pub state: Freshness,
    pub schedule: Option<String>,
    pub newest_at: Option<Stamp>,
    /// The latest scheduled time whose grace has passed.
    pub expected_at: Option<Stamp>,
    pub reason: String,
}

/// Later variants are worse.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Freshness {
    Fresh,
    Stale,
    Unknown,
}

impl Freshness {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Fresh => Verdict::Ok,
            Self::Stale => Verdict::Drift,
            Self::Unknown => Verdict::Error,
        }
    }
}

/// Whether the stores may be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stores {
    Read,
    LeftAlone,
}

/// `dev.json` does not load, so what it declares is not known.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Undeclarable {
    cause: FileError,
    /// Its text speaks of a backup, or cannot be read at all.
    pub may_declare_one: bool,
}

impl Undeclarable {
    /// For a document that has no place for an error: unknown, unless nothing points to a backup.
    pub fn into_backups(self) -> Option<Backups> {
        self.may_declare_one
            .then(|| Backups { state: Freshness::Unknown, environments: Vec::new() })
    }
}

/// `None` when no backup is declared.
pub fn status(
    context: &Context,
    project: &Project<'_>,
    stores: Stores,
) -> Result<Option<Backups>, Undeclarable> {
    let declared = declaration::read(&context.files, &project.root).map_err(|cause| {
        let text = context.files.text(&dev::path(&project.root)).ok().flatten();
        Undeclarable { cause, may_declare_one: text.is_none_or(|text| text.contains("backup")) }
    })?;
    let environments = parallel::map_waiting(&declared, |(name, backup)| {
        let unknown = |reason| Environment {
            environment: name.clone(),
            state: Freshness::Unknown,
            schedule: None,
            newest_at: None,
            expected_at: None,
            reason,
        };
        match backup {
            Ok(backup) => grade(context, project, backup, stores, unknown(String::new())),
            Err(error) => unknown(error.to_string()),
        }
    });
    let worst = environments.iter().map(|environment| environment.state).max();
    Ok(worst.map(|state| Backups { state, environments }))
}

fn grade(
    context: &Context,
    project: &Project<'_>,
    backup: &Backup,
    stores: Stores,
    blank: Environment,
) -> Environment {
    let now = context.now;
    let end_of_grace = now.0.checked_sub_signed(TimeDelta::minutes(backup.grace_minutes.into()));
    let expected_at = end_of_grace
        .and_then(|end| backup.cron.find_previous_occurrence(&end, true).ok())
        .map(Stamp);
    let newest = match stores {
        Stores::Read => stores::newest(context, project, &backup.store),
        Stores::LeftAlone => Err(anyhow::anyhow!("the store is not read offline")),
    };
    let (state, reason) = match (&newest, expected_at) {
        (Err(error), _) => (Freshness::Unknown, format!("{error:#}")),
        (_, None) => (Freshness::Unknown, "the schedule names no time in the past".to_owned()),
        (Ok(None), _) => (Freshness::Stale, "no backup yet".to_owned()),
        (Ok(Some(newest)), _) if newest.is_ahead_of(now) => {
            (Freshness::Unknown, "the newest backup is dated in the future".to_owned())
        }
        (Ok(Some(newest)), Some(expected)) if *newest < expected => {
            (Freshness::Stale, "a scheduled run left no backup".to_owned())
        }
        (Ok(Some(_)), Some(_)) => (Freshness::Fresh, "on schedule".to_owned()),
    };
    Environment {
        state,
        schedule: Some(backup.schedule.clone()),
        newest_at: newest.ok().flatten(),
        expected_at,
        reason,
        ..blank
    }
}
