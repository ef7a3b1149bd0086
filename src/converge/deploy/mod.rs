//! `bob deploy`: brings the home up to its source, and leaves every live edit alone.
//!
//! Each file changes in one step and is saved first, so a deploy that is cut short leaves whole
//! files, and the next one finishes the job.

mod apply;
mod placement;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Serialize;

use self::apply::Deployer;
use crate::claude::Home;
use crate::claude::scripts::{self, ScriptUse};
use crate::dotfiles::drift::{self, Change, Comparison, Difference};
use crate::model::path::{DocPath, PathSet, by_spelling};
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::project::Site;
use crate::system::context::Context;
use crate::system::{read, write};

pub const SCHEMA: &str = "bob-deploy/1";

/// What a deploy did, or would do.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Deployment {
    schema: &'static str,
    generated_at: Stamp,
    pub home: DocPath,
    pub source: DocPath,
    pub dry_run: bool,
    /// Drift when a live edit is left; error when something could not be read or written.
    pub verdict: Verdict,
    pub changes: Vec<Applied>,
    /// What was left alone for a person to decide.
    pub edits: Vec<Kept>,
    /// The folder that holds what was replaced or removed.
    pub saved_in: Option<DocPath>,
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Applied {
    pub path: DocPath,
    /// What was wrong with it.
    pub was: Change,
    pub action: Action,
    /// The settings keys that changed; empty where the whole file did.
    pub keys: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Kept {
    pub path: DocPath,
    /// `edited`, or `orphan` for a script that a hook still runs.
    pub was: Change,
    pub keys: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Copy,
    Link,
    Update,
    Chmod,
    Remove,
}

/// `overwrite` names the live edits to replace all the same.
pub fn deploy(site: &Site<'_>, dry_run: bool, overwrite: &[PathBuf]) -> Result<Deployment> {
    let context = site.context;
    let source = site
        .checked_source()?
        .context("there is no source to deploy from\nSet BOB_SOURCE, or `source` in the config.")?;
    let no_tree = || {
        format!(
            "{} holds no set-up to deploy\nExpected settings.json, skills, commands or agents in it, or in its claude/ or .claude/.",
            source.root.display()
        )
    };
    let tree = source.tree.as_ref().with_context(no_tree)?;
    let _only_deploy = if dry_run { None } else { write::lock(&context.state_dir)? };
    let comparison = drift::compare(&site.home, source, None).with_context(no_tree)?;
    let overwrite = overwrite
        .iter()
        .map(|path| in_home(context, &comparison, path))
        .collect::<Result<Vec<_>>>()?;
    let is_wanted = |difference: &&Difference| {
        difference.is_deployable() || overwrite.contains(&difference.relative)
    };
    let (wanted, mut left): (Vec<_>, Vec<_>) = comparison
        .differences
        .iter()
        .filter(|found| found.change != Change::Local)
        .partition(is_wanted);

    let mut deployer = Deployer::new(context, tree, &comparison, dry_run);
    let (mut changes, mut errors) = (Vec::new(), comparison.errors.clone());
    deployer.sweep();
    let wanted = merged(wanted, &comparison);
    let mut needed = None;
    for (stage, difference) in &wanted {
        // New settings could name a script that did not arrive, and the old ones an orphan.
        if *stage >= Stage::Settings && errors.len() > comparison.errors.len() {
            break;
        }
        let scripts = || scripts::in_home(&Home::new(context));
        let is_orphan = |ScriptUse { script, .. }: &ScriptUse| {
            read::lead_to_same(script, &context.home.join(&difference.relative))
        };
        let may_be_needed =
            *stage == Stage::Orphans && !dry_run && !overwrite.contains(&difference.relative);
        if may_be_needed && needed.get_or_insert_with(scripts).iter().any(is_orphan) {
            left.push(difference);
            continue;
        }
        match deployer.apply(difference) {
            Ok(applied) => changes.extend(applied),
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    let saved_in = deployer.finish().map(DocPath::from);
    let kept = |edit: &&Difference| Kept {
        path: context.home.join(&edit.relative).into(),
        was: edit.change,
        keys: edit.keys.clone(),
    };
    let edits: Vec<_> = left.iter().map(kept).collect();
    Ok(Deployment {
        schema: SCHEMA,
        generated_at: context.now,
        home: context.home.as_path().into(),
        source: source.root.as_path().into(),
        dry_run,
        verdict: if errors.is_empty() {
            Verdict::drift_if(!edits.is_empty())
        } else {
            Verdict::Error
        },
        changes,
        edits,
        saved_in,
        errors,
    })
}

/// The order in which no hook ever names a script that is not there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// Orphans that have a new file's place.
    Obstacles,
    Files,
    Settings,
    Orphans,
}

/// The differences by stage, with one write for a file's several keys.
fn merged(differences: Vec<&Difference>, comparison: &Comparison) -> Vec<(Stage, Difference)> {
    let arriving = differences
        .iter()
        .filter(|difference| comparison.source_of(&difference.relative).is_some());
    let wanted = PathSet::of(arriving.map(|difference| difference.relative.as_path()));
    let stage = |relative: &Path| match comparison.source_of(relative) {
        Some(_) if relative == Path::new(drift::SETTINGS) => Stage::Settings,
        Some(_) => Stage::Files,
        None if wanted.has_folder(relative)
            || relative.ancestors().any(|above| wanted.has_file(above)) =>
        {
            Stage::Obstacles
        }
        None => Stage::Orphans,
    };
    let mut merged: Vec<_> = differences.iter().copied().cloned().collect();
    merged.sort_by(|a, b| a.relative.cmp(&b.relative));
    merged.dedup_by(|later, earlier| {
        let is_same_file = later.relative == earlier.relative && !later.keys.is_empty();
        if is_same_file {
            earlier.keys.append(&mut later.keys);
            earlier.change = later.change;
        }
        is_same_file
    });
    let mut staged: Vec<_> =
        merged.into_iter().map(|difference| (stage(&difference.relative), difference)).collect();
    staged.sort_by_key(|(stage, _)| *stage);
    staged
}

/// The file that `--overwrite` names: absolute, from the working directory, or from the home.
fn in_home(context: &Context, comparison: &Comparison, named: &Path) -> Result<PathBuf> {
    let homes = [context.home.clone(), read::real_path(&context.home)];
    let is_known = |relative: &PathBuf| {
        let is_edit =
            |found: &Difference| found.relative == *relative && found.change != Change::Local;
        comparison.source_of(relative).is_some() || comparison.differences.iter().any(is_edit)
    };
    let spellings =
        [context.resolve(named), context.home.join(named)].map(|path| by_spelling(&path));
    let mut relatives = spellings.iter().flat_map(|path| {
        homes.iter().filter_map(|home| Some(path.strip_prefix(home).ok()?.to_owned()))
    });
    let unknown = || {
        format!(
            "--overwrite {}: not a file that the source deploys\nbob deploy --dry-run lists the live edits.",
            named.display()
        )
    };
    relatives.find(is_known).with_context(unknown)
}
