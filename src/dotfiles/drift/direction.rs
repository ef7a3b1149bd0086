//! Asks history which side changed. History that cannot be read makes a difference an edit.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::look::Unsettled;
use super::{Change, Comparison, Difference, SETTINGS, Seen, Sides, settings};
use crate::claude::settings::fatal_flaw;
use crate::model::path::folder_of;
use crate::system::git::{BlobId, Hashed, History, Version, content_as_git_stores_it};
use crate::system::json::{JsonFile, same_value};
use crate::system::process::RunError;
use crate::system::read::{self, FileError};

/// A file that differs from its source in meaning, not only in bytes.
struct Differing {
    relative: PathBuf,
    seen: Seen,
    bytes: Vec<u8>,
    /// The home's value and the source's, where both sides are JSON.
    values: Option<(Value, Value)>,
    /// A repeated key hides something that rewriting the file would lose.
    hides_a_value: bool,
}

/// The versions that the source has had, by their path in the home.
#[derive(Default)]
struct Past {
    versions: BTreeMap<PathBuf, BTreeSet<BlobId>>,
    json: HashMap<BlobId, Value>,
}

pub fn settle(sides: &Sides<'_>, unsettled: Unsettled, comparison: &mut Comparison) {
    let mut differing = Vec::new();
    for relative in &unsettled.differing {
        match read_differing(sides, relative, comparison) {
            Ok(file) => differing.extend(file),
            Err(error) => comparison.errors.push(error.to_string()),
        }
    }
    let in_question: Vec<_> = differing
        .iter()
        .map(|file| &file.relative)
        .chain(&unsettled.extra)
        .map(PathBuf::as_path)
        .collect();
    let past = Past::read(sides, &in_question, comparison);
    for file in &differing {
        let whole = |change| Difference {
            seen: Some(file.seen),
            ..Difference::new(&file.relative, change)
        };
        match &file.values {
            _ if file.hides_a_value && !past.has_bytes(&file.relative, &file.bytes) => {
                comparison.differences.push(whole(Change::Edited))
            }
            Some((ours, theirs))
                if !file.hides_a_value && is_settings(&file.relative, ours, theirs) =>
            {
                let changes = settings::changes(
                    sides.context,
                    ours,
                    theirs,
                    &past.values_of(&file.relative).collect::<Vec<_>>(),
                );
                let explained: usize = changes.iter().map(|(_, keys)| keys.len()).sum();
                let is_set_here =
                    |key: &String| ours.get(key).is_some_and(|own| !same_value(own, &theirs[key]));
                comparison.has_local_keys =
                    sides.context.config.host.local_keys.iter().any(is_set_here);
                comparison.has_own_settings =
                    explained < settings::differing_keys(sides.context, ours, theirs).len();
                comparison.differences.extend(
                    changes.into_iter().map(|(change, keys)| Difference { keys, ..whole(change) }),
                );
            }
            _ if past.has(&file.relative, &file.bytes)
                || is_old_checkout(&past, file, comparison) =>
            {
                comparison.differences.push(whole(Change::Behind))
            }
            _ => comparison.differences.push(whole(Change::Edited)),
        }
    }
    for relative in &unsettled.extra {
        if let Err(error) = settle_extra(sides, &past, relative, comparison) {
            comparison.errors.push(error.to_string());
        }
    }
    drop_ignored(sides, comparison);
    for (relative, by) in &unsettled.obstructed {
        let stays = comparison
            .differences
            .iter()
            .any(|other| other.relative.starts_with(by) && other.change != Change::Orphan);
        let change = if stays { Change::Edited } else { Change::Missing };
        comparison.differences.push(Difference::new(relative, change));
    }
}

/// Git stores LF where it checks a file out with CRLF, so an old copy of that matches no version.
fn is_old_checkout(past: &Past, file: &Differing, comparison: &Comparison) -> bool {
    let source = || read::text(&comparison.source_of(&file.relative)?.path).ok()?;
    let Ok(text) = str::from_utf8(&file.bytes) else { return false };
    text.contains("\r\n")
        && source().is_some_and(|source| source.contains("\r\n"))
        && past.has_bytes(&file.relative, text.replace("\r\n", "\n").as_bytes())
}

fn is_json(relative: &Path) -> bool {
    relative.extension().is_some_and(|extension| extension == "json")
}

fn is_settings(relative: &Path, ours: &Value, theirs: &Value) -> bool {
    relative == Path::new(SETTINGS) && ours.is_object() && theirs.is_object()
}

fn value_of(path: &Path, bytes: &[u8]) -> Result<Value, FileError> {
    Ok(JsonFile::from_bytes(path, bytes.to_vec())?.root().to_value())
}

/// `None` when the two sides mean the same.
fn read_differing(
    sides: &Sides<'_>,
    relative: &Path,
    comparison: &Comparison,
) -> Result<Option<Differing>, FileError> {
    let path = sides.context.home.join(relative);
    let (Some(found), Some(source)) = (read::metadata(&path)?, comparison.source_of(relative))
    else {
        return Ok(None);
    };
    let bytes = read::bytes(&path)?.unwrap_or_default();
    let theirs = match is_json(relative).then(|| JsonFile::read(&source.path)) {
        // Deploying settings that do not load would switch off every hook.
        Some(Err(error)) if relative == Path::new(SETTINGS) => return Err(error),
        theirs => theirs.and_then(Result::ok).flatten(),
    };
    let ours = theirs.as_ref().and_then(|_| JsonFile::from_bytes(&path, bytes.clone()).ok());
    if relative == Path::new(SETTINGS)
        && let Some(fault) = theirs.as_ref().and_then(|theirs| fatal_flaw(theirs.root()))
        && ours.as_ref().is_some_and(|ours| fatal_flaw(ours.root()).is_none())
    {
        let cause = format!("{}, so the file would not load", fault.cause);
        return Err(FileError::malformed(&source.path, Some(fault.span.line()), cause));
    }
    let hides_a_value =
        ours.iter().flat_map(JsonFile::repeats).any(|repeat| !repeat.has_same_value());
    let values =
        ours.zip(theirs).map(|(ours, theirs)| (ours.root().to_value(), theirs.root().to_value()));
    let mean_the_same =
        values.as_ref().is_some_and(|(ours, theirs)| match is_settings(relative, ours, theirs) {
            true => settings::differing_keys(sides.context, ours, theirs).is_empty(),
            false => same_value(ours, theirs),
        });
    Ok((!mean_the_same).then(|| Differing {
        relative: relative.to_owned(),
        seen: (&found).into(),
        bytes,
        values,
        hides_a_value,
    }))
}

impl Past {
    /// One walk of the log for all `paths`, and one read of the JSON versions among them.
    fn read(sides: &Sides<'_>, paths: &[&Path], comparison: &mut Comparison) -> Self {
        let mut past = Self::default();
        let Some(repo) = sides.repo.filter(|_| !paths.is_empty()) else {
            comparison.history_gap = sides.repo.is_none().then(|| "it is not under git".to_owned());
            return past;
        };
        let History { versions, gap } = repo.history(sides.context, &sides.pathspecs(paths));
        comparison.history_gap = gap;
        let asked: BTreeSet<_> = paths.iter().copied().collect();
        for (relative, version) in
            versions.into_iter().filter_map(|version| in_home(sides, version))
        {
            if relative.ancestors().any(|part| asked.contains(part)) {
                past.versions.entry(relative).or_default().insert(version.blob);
            }
        }
        let json: Vec<_> = past
            .versions
            .iter()
            .filter(|(relative, _)| is_json(relative))
            .flat_map(|(_, blobs)| blobs)
            .collect();
        let contents = repo.contents(sides.context, &json);
        if json.iter().any(|blob| !contents.contains_key(blob)) {
            comparison
                .history_gap
                .get_or_insert_with(|| "some old versions are not on this disk".to_owned());
        }
        let parsed =
            |(blob, bytes): (BlobId, Vec<u8>)| Some((blob, value_of(Path::new(""), &bytes).ok()?));
        past.json = contents.into_iter().filter_map(parsed).collect();
        past
    }

    fn values_of(&self, relative: &Path) -> impl Iterator<Item = &Value> {
        self.versions.get(relative).into_iter().flatten().filter_map(|blob| self.json.get(blob))
    }

    fn has_bytes(&self, relative: &Path, bytes: &[u8]) -> bool {
        let hashed = Hashed::new(bytes);
        self.versions
            .get(relative)
            .is_some_and(|blobs| blobs.iter().any(|blob| blob.names(&hashed)))
    }

    /// Whether the source's `relative` ever held `bytes`, or JSON that means the same.
    fn has(&self, relative: &Path, bytes: &[u8]) -> bool {
        let is_old_value = |ours: Value| self.values_of(relative).any(|old| same_value(&ours, old));
        self.has_bytes(relative, bytes)
            || is_json(relative) && value_of(relative, bytes).is_ok_and(is_old_value)
    }

    fn had_anything_under(&self, folder: &Path) -> bool {
        self.versions
            .range(folder.to_owned()..)
            .next()
            .is_some_and(|(path, _)| path.starts_with(folder))
    }
}

fn in_home(sides: &Sides<'_>, version: Version) -> Option<(PathBuf, Version)> {
    let target = sides.target_of(version.path.strip_prefix(sides.prefix()).ok()?)?;
    (!target.generated).then_some((target.relative, version))
}

/// Sorts a path that only the home has into orphan, edited or local. A link is never entered: what
/// lies behind it is not the home's to delete.
fn settle_extra(
    sides: &Sides<'_>,
    past: &Past,
    relative: &Path,
    comparison: &mut Comparison,
) -> Result<(), FileError> {
    let path = sides.context.home.join(relative);
    let Ok(own) = path.symlink_metadata() else { return Ok(()) };
    if own.is_dir() && past.had_anything_under(relative) {
        let entries = read::entries(&path)?;
        comparison.leftovers.extend(entries.is_empty().then_some(path));
        let children = entries.into_iter().map(|entry| relative.join(entry.file_name()));
        return children
            .filter(|child| !sides.is_excluded(child))
            .try_for_each(|child| settle_extra(sides, past, &child, comparison));
    }
    // The source has it too, so git ignores it.
    let theirs = sides.tree.folder.join(relative).symlink_metadata();
    if theirs.is_ok_and(|theirs| theirs.is_dir() == own.is_dir()) {
        return Ok(());
    }
    // Claude Code writes to its settings, so they stay even when the source stops providing them.
    let was_deployed = past.versions.contains_key(relative)
        && relative != Path::new(SETTINGS)
        && !own.is_dir()
        && read::real_path(folder_of(&path)).starts_with(read::real_path(&sides.context.home));
    let change = match was_deployed.then(|| content_as_git_stores_it(&path)).transpose()? {
        Some(content) if past.has(relative, &content) => Change::Orphan,
        Some(_) if own.is_file() => Change::Edited,
        _ => Change::Local,
    };
    comparison.differences.push(Difference {
        seen: own.is_file().then(|| (&own).into()),
        ..Difference::new(relative, change)
    });
    Ok(())
}

/// A file that was taken out of git and then ignored belongs to each machine.
fn drop_ignored(sides: &Sides<'_>, comparison: &mut Comparison) {
    let Comparison { differences, files, errors, .. } = comparison;
    let was_deleted = |difference: &Difference| {
        difference.change != Change::Local && !files.contains_key(difference.relative.as_os_str())
    };
    let in_checkout = |difference: &Difference| sides.prefix().join(&difference.relative);
    let deleted: Vec<_> =
        differences.iter().filter(|difference| was_deleted(difference)).map(in_checkout).collect();
    let Some(repo) = sides.repo.filter(|_| !deleted.is_empty() && sides.tree.chezmoi.is_none())
    else {
        return;
    };
    // A rule that covers the whole tree, such as `.claude/` in a global file, says nothing of one path.
    let anything = sides.prefix().join("any-name-at-all");
    match repo.ignored(
        sides.context,
        &deleted.iter().chain([&anything]).map(PathBuf::as_path).collect::<Vec<_>>(),
    ) {
        Ok(ignored) if ignored.contains(&anything) => {}
        Ok(ignored) => differences.retain(|difference| !ignored.contains(&in_checkout(difference))),
        Err(error) => errors.push(error.to_string()),
    }
}

/// Marks each deployable difference whose path is not the same at `base` as in the work tree.
pub fn mark_in_flight(sides: &Sides<'_>, base: &str, comparison: &mut Comparison) {
    let Comparison { differences, files, errors, .. } = comparison;
    let deployable = differences.iter().filter(|difference| difference.is_deployable());
    let paths: Vec<_> = deployable.map(|difference| difference.relative.as_path()).collect();
    let Some(repo) = sides.repo.filter(|_| !paths.is_empty()) else { return };
    let within = sides.pathspecs(&paths);
    let at = |commit| -> Result<HashMap<_, _>, RunError> {
        let versions = repo.files_at(sides.context, commit, &within)?;
        Ok(versions.into_iter().filter_map(|version| in_home(sides, version)).collect())
    };
    let answers = at(base).and_then(|at_base| Ok((at_base, repo.changed(sides.context)?)));
    let (at_base, changed) = match answers {
        Ok(answers) => answers,
        Err(error) => return errors.push(error.to_string()),
    };
    // A branch with no commit yet has nothing at HEAD.
    let at_head = at("HEAD").unwrap_or_default();
    for difference in differences.iter_mut().filter(|difference| difference.is_deployable()) {
        let relative = &difference.relative;
        // Git knows best that a file is as committed: it may have converted its line endings.
        let committed = at_head.get(relative).filter(|version| !changed.contains(&version.path));
        difference.in_flight =
            match (at_base.get(relative), committed, files.get(relative.as_os_str())) {
                (Some(then), Some(committed), Some(_)) => then != committed,
                (Some(then), None, Some(now)) => {
                    repo.root.join(&then.path) != now.path || !then.is_on_disk_at(&now.path)
                }
                (then, _, now) => then.is_some() != now.is_some(),
            };
    }
}
