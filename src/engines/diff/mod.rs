//! `bob diff`: how the home differs from its source, and which side changed what.

mod settings;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::settings::{SettingDiff, Side, described};
use crate::claude::diff::TextDiff;
use crate::diagnose::deploying;
use crate::dotfiles::drift::{Change, Comparison, Difference};
use crate::dotfiles::merge::{Merge, Relation};
use crate::dotfiles::source::Source;
use crate::model::path::DocPath;
use crate::model::shell::ShellLine;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::system::context::Context;

pub const SCHEMA: &str = "bob-diff/1";

#[derive(Debug, Serialize, JsonSchema)]
pub struct DiffReport {
    schema: &'static str,
    pub generated_at: Stamp,
    pub home: DocPath,
    pub source: DocPath,
    /// Drift when something differs.
    pub verdict: Verdict,
    pub files: Vec<FileDiff>,
    /// Paths that come from templates, scripts or submodules.
    pub uncompared: Vec<DocPath>,
    pub errors: Vec<String>,
    pub next: Option<ShellLine>,
    /// The source has an upstream, so `bob sync` can be used.
    #[serde(skip)]
    pub can_sync: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum FileStatus {
    #[strum(to_string = "only in the source")]
    OnlyInSource,
    #[strum(to_string = "only here")]
    OnlyHere,
    #[strum(to_string = "changed in the source")]
    ChangedInSource,
    #[strum(to_string = "changed here")]
    ChangedHere,
    #[strum(to_string = "changed on both sides; merges cleanly")]
    Merges,
    #[strum(to_string = "changed on both sides; the changes conflict")]
    Conflict,
    #[strum(to_string = "deleted from the source")]
    DeletedInSource,
    #[strum(to_string = "executable only in the source")]
    NotExecutable,
    #[strum(to_string = "a copy, where its neighbours are symlinks")]
    Unlinked,
    #[strum(to_string = "renamed here")]
    Renamed,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FileDiff {
    pub path: DocPath,
    pub status: FileStatus,
    /// Why `bob deploy` leaves it alone.
    pub held: Option<String>,
    /// What `bob keep` leaves out of it, and why.
    pub not_kept: Vec<String>,
    /// For `settings.json`.
    pub settings: Vec<SettingDiff>,
    /// For other files: what was changed here, and what was changed in the source.
    pub here: TextDiff,
    pub source: TextDiff,
    /// The source's newest commit to it, where both sides changed.
    pub commit: Option<LastCommit>,
    #[serde(skip)]
    pub in_source: Option<PathBuf>,
    /// The two sides are meant to differ in this.
    #[serde(skip)]
    pub may_last: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LastCommit {
    pub id: String,
    pub at: Stamp,
}

/// Without `paths`, everything.
pub fn diff(machine: &Machine<'_>, paths: &[PathBuf]) -> Result<DiffReport> {
    let context = machine.context;
    let (source, tree) = machine.required_tree()?;
    let comparison = deploying::compare(machine, source, tree, None);
    let resolve = |named: &PathBuf| {
        comparison.resolve(context, named).with_context(|| {
            format!("{} is neither in the home nor in the source", named.display())
        })
    };
    let wanted = paths.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let is_wanted = |relative: &Path| {
        wanted.is_empty()
            || wanted.iter().any(|named| relative.starts_with(named) || named.starts_with(relative))
    };
    let files = comparison.differences.chunk_by(|a, b| a.relative == b.relative);
    let files: Vec<_> = files
        .filter(|same| is_wanted(&same[0].relative))
        .map(|same| of_file(context, source, &comparison, same))
        .collect();
    let uncompared = comparison
        .uncompared
        .iter()
        .chain(comparison.generated.keys())
        .filter(|relative| is_wanted(relative));
    Ok(DiffReport {
        schema: SCHEMA,
        generated_at: context.now,
        home: context.home.as_path().into(),
        source: source.root.as_path().into(),
        verdict: if comparison.errors.is_empty() {
            Verdict::drift_if(!files.is_empty())
        } else {
            Verdict::Error
        },
        uncompared: uncompared.map(|relative| context.home.join(relative).into()).collect(),
        can_sync: source.repo().is_some_and(|repo| repo.upstream(context).is_some()),
        next: None,
        files,
        errors: comparison.errors,
    }
    .with_next(&wanted))
}

impl DiffReport {
    pub fn has_something_to_keep(&self) -> bool {
        self.files.iter().any(|file| {
            matches!(
                file.status,
                FileStatus::OnlyHere | FileStatus::ChangedHere | FileStatus::Merges
            )
        })
    }

    pub fn next_without_keep(&self) -> Option<ShellLine> {
        let is_deployable = |file: &FileDiff| {
            let is_the_homes = matches!(
                file.status,
                FileStatus::OnlyHere
                    | FileStatus::ChangedHere
                    | FileStatus::Conflict
                    | FileStatus::Renamed
            );
            let has_incoming =
                file.settings.iter().any(|it| it.side == Side::Source && !it.conflicts);
            (!is_the_homes || has_incoming) && file.held.is_none()
        };
        self.files.iter().any(is_deployable).then(|| ShellLine::new("bob deploy"))
    }

    fn with_next(self, wanted: &[PathBuf]) -> Self {
        let paths = wanted.iter().map(|relative| self.home.join(relative));
        let next = match self.has_something_to_keep() {
            true if wanted.is_empty() => Some(ShellLine::new("bob keep --all")),
            true => Some(ShellLine::new("bob keep").paths(paths)),
            false => self.next_without_keep(),
        };
        Self { next, ..self }
    }
}

/// `differences` are all of one file.
fn of_file(
    context: &Context,
    source: &Source,
    comparison: &Comparison,
    differences: &[Difference],
) -> FileDiff {
    let Difference { relative, change, renamed_to, .. } = &differences[0];
    let (path, merge) = (comparison.home.join(relative), comparison.merges.get(relative));
    let status = match change {
        _ if merge.is_some_and(Merge::is_conflict) => FileStatus::Conflict,
        Change::Missing => FileStatus::OnlyInSource,
        Change::Mode => FileStatus::NotExecutable,
        Change::Behind if differences.iter().any(|found| found.change != Change::Behind) => {
            FileStatus::Merges
        }
        Change::Behind => FileStatus::ChangedInSource,
        Change::Unlinked => FileStatus::Unlinked,
        Change::Orphan => FileStatus::DeletedInSource,
        Change::Edited | Change::Local if merge.is_some() => FileStatus::ChangedHere,
        Change::Edited if renamed_to.is_some() => FileStatus::Renamed,
        Change::Edited => FileStatus::Conflict,
        Change::Local => FileStatus::OnlyHere,
    };
    let between = |old: &[u8], new: &[u8]| TextDiff::of(&path, old, new);
    let (here, there) = match merge
        .map(|merge| (&merge.relation, merge.here.bytes().unwrap_or_default(), &merge.source))
    {
        Some((Relation::Settings(_), ..)) => Default::default(),
        Some((Relation::Behind, here, source)) => (TextDiff::default(), between(here, source)),
        Some((
            Relation::Merged { base, .. } | Relation::Conflict { base: Some(base) },
            here,
            source,
        )) => (between(base, here), between(base, source)),
        Some((_, here, source)) => (between(source, here), TextDiff::default()),
        None if status == FileStatus::Conflict => (
            between(b"", &context.files.bytes(&path).ok().flatten().unwrap_or_default()),
            TextDiff::default(),
        ),
        None => Default::default(),
    };
    let commit = source
        .repo()
        .zip(comparison.source_of(relative))
        .filter(|_| matches!(status, FileStatus::Merges | FileStatus::Conflict));
    FileDiff {
        status,
        not_kept: Vec::new(),
        in_source: comparison.source_of(relative).map(|file| file.path.clone()),
        may_last: differences.iter().all(Difference::may_last),
        held: differences.iter().find_map(|found| found.hold.as_ref()).map(ToString::to_string),
        settings: merge
            .and_then(Merge::settings)
            .into_iter()
            .flat_map(|merge| &merge.deltas)
            .flat_map(settings::described)
            .collect(),
        here,
        source: there,
        commit: commit
            .and_then(|(repo, file)| repo.newest_commit(context, &file.path))
            .map(|(id, at)| LastCommit { id, at }),
        path: path.into(),
    }
}
