//! When surfaces and scan records changed. Chores are graded side by side, and git is asked each
//! question once, when the first of them needs it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use chrono::{DateTime, Utc};

use super::moment::Moment;
use super::registry::Chore;
use super::staleness::Trigger;
use crate::system::context::Context;
use crate::system::git::last_change::{LookBack, RecentCommits, Timeline, Touch, Unanswered};
use crate::system::process::RunError;

/// Why a change has no date.
#[derive(Clone, Debug)]
pub enum Undated {
    /// This checkout cannot say, for this reason. Other chores are not affected.
    Unknown(String),
    /// The repository could not be read.
    Failed(String),
}

type Dated<T> = Result<T, Undated>;
type Question = (Vec<String>, LookBack);
type LazyDate<T> = OnceLock<Dated<T>>;

pub struct ChangeDates<'a> {
    context: &'a Context,
    root: &'a Path,
    /// Those of all active chores together, so that one question covers them all.
    records: Vec<PathBuf>,
    surfaces: Vec<&'a String>,
    /// The earliest run that any surface is compared with.
    earliest_run: Option<DateTime<Utc>>,
    survey: OnceLock<Option<RecentCommits>>,
    in_head: OnceLock<HashSet<&'a String>>,
    timeline: LazyDate<Option<Timeline<'a>>>,
    uncommitted: LazyDate<HashSet<PathBuf>>,
    left_out: LazyDate<HashSet<PathBuf>>,
    walks: Mutex<HashMap<Question, Arc<LazyDate<Vec<Touch>>>>>,
}

impl<'a> ChangeDates<'a> {
    /// `runs` holds each chore with its latest passing run.
    pub fn new(context: &'a Context, root: &'a Path, runs: &[(&'a Chore, Option<Moment>)]) -> Self {
        let (mut all_records, mut all_surfaces, mut compared) =
            (Vec::new(), Vec::new(), Vec::new());
        for (chore, last_pass) in runs {
            match chore.active_trigger() {
                Some(Trigger::Period { records, .. }) => {
                    let paths = records.iter().map(|record| as_git_lists(record));
                    all_records.extend(paths.filter(|path| path.file_name().is_some()));
                }
                Some(Trigger::Change { surfaces }) => {
                    all_surfaces.extend(surfaces);
                    compared.extend(last_pass.map(|run| run.0.to_utc()));
                }
                Some(Trigger::Backlog) | None => {}
            }
        }
        Self {
            context,
            root,
            records: all_records,
            surfaces: all_surfaces,
            earliest_run: compared.into_iter().min(),
            survey: OnceLock::new(),
            in_head: OnceLock::new(),
            timeline: LazyDate::new(),
            uncommitted: LazyDate::new(),
            left_out: LazyDate::new(),
            walks: Mutex::default(),
        }
    }

    pub fn in_repository(&self) -> Dated<bool> {
        Ok(self.timeline()?.is_some())
    }

    /// Whether any commit touches `surfaces`.
    pub fn have_history(&self, surfaces: &[String]) -> Dated<bool> {
        let timeline = self.timeline()?;
        let list = || timeline.and_then(|timeline| timeline.in_head(&self.surfaces));
        let in_head = self.in_head.get_or_init(|| list().unwrap_or_default());
        // Magic can exclude what another of the surfaces names.
        let has_magic = surfaces.iter().any(|surface| surface.starts_with(':'));
        let is_sure = !has_magic && surfaces.iter().any(|surface| in_head.contains(surface));
        Ok(is_sure || !self.touches(surfaces, LookBack::Latest)?.is_empty())
    }

    /// The earliest commit to `surfaces` that is later than `run`.
    pub fn first_after(
        &self,
        surfaces: &[String],
        run: DateTime<Utc>,
    ) -> Dated<Option<DateTime<Utc>>> {
        let timeline = self.timeline()?;
        let survey =
            self.survey.get_or_init(|| timeline?.survey(&self.surfaces, self.earliest_run?));
        let surveyed = survey.as_ref().and_then(|survey| survey.touches(surfaces, run));
        let touches = surveyed.map_or_else(|| self.touches(surfaces, LookBack::Since(run)), Ok)?;
        let later = touches.into_iter().filter(|touch| touch.committed > run);
        Ok(later.map(date_of).collect::<Dated<Vec<_>>>()?.into_iter().min())
    }

    /// When `records` were last written: now, if that is not yet committed. Deleted ones are left out.
    pub fn last_written(&self, records: &[String]) -> Dated<Option<DateTime<Utc>>> {
        let mut kept = Vec::new();
        for record in records {
            let path = as_git_lists(record);
            let on_disk = self.context.files.presence(self.root.join(&path)).is_surely_a_file();
            if on_disk && self.listed(&self.uncommitted, Timeline::uncommitted, &path)? {
                return Ok(Some(self.context.now.0));
            }
            if on_disk || self.listed(&self.left_out, Timeline::left_out, &path)? {
                kept.push(format!(":(literal){record}"));
            }
        }
        if kept.is_empty() {
            return Ok(None);
        }
        self.touches(&kept, LookBack::Latest)?.into_iter().next().map(date_of).transpose()
    }

    fn timeline(&self) -> Dated<Option<&Timeline<'a>>> {
        let open = || Timeline::around(self.context, self.root).map_err(failed);
        self.timeline.get_or_init(open).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// Whether `record` is in the list that `ask` picks from all the records.
    fn listed(
        &self,
        slot: &LazyDate<HashSet<PathBuf>>,
        ask: impl FnOnce(&Timeline<'a>, &[&Path]) -> Result<HashSet<PathBuf>, RunError>,
        record: &Path,
    ) -> Dated<bool> {
        let Some(timeline) = self.timeline()? else { return Ok(false) };
        let list = slot.get_or_init(|| {
            ask(timeline, &Vec::from_iter(self.records.iter().map(PathBuf::as_path)))
                .map_err(failed)
        });
        list.as_ref().map(|list| list.contains(record)).map_err(Clone::clone)
    }

    fn touches(&self, pathspecs: &[String], reach: LookBack) -> Dated<Vec<Touch>> {
        let Some(timeline) = self.timeline()? else { return Ok(Vec::new()) };
        let mut walks = self.walks.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(walks.entry((pathspecs.to_vec(), reach)).or_default());
        drop(walks);
        slot.get_or_init(|| Ok(timeline.touches(pathspecs, reach)?)).clone()
    }
}

/// `record` without any `.` component.
fn as_git_lists(record: &str) -> PathBuf {
    let path = Path::new(".").join(record);
    path.components().skip(1).collect()
}

fn date_of(touch: Touch) -> Dated<DateTime<Utc>> {
    if touch.at_boundary {
        return Err(Undated::Unknown("this shallow clone does not reach back far enough".into()));
    }
    Ok(touch.committed)
}

fn failed(cause: impl ToString) -> Undated {
    Undated::Failed(cause.to_string())
}

impl From<Unanswered> for Undated {
    fn from(unanswered: Unanswered) -> Self {
        match unanswered {
            Unanswered::Refused(error) => Self::Unknown(error.to_string()),
            Unanswered::NotFetched => {
                Self::Unknown("this partial clone has not fetched enough history".into())
            }
            Unanswered::Unreadable(error) => failed(error),
        }
    }
}
