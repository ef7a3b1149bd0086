//! Differences that are only work in progress on a branch of the source.

use std::collections::HashMap;

use super::{Comparison, Sides};
use crate::system::process::RunError;

/// Marks each deployable difference whose path is not the same at `base` as in the work tree.
pub fn mark(sides: &Sides<'_>, base: &str, comparison: &mut Comparison) {
    let Comparison { differences, files, errors, .. } = comparison;
    let deployable = differences.iter().filter(|difference| difference.is_deployable());
    let paths: Vec<_> = deployable.map(|difference| difference.relative.as_path()).collect();
    let Some(repo) = sides.repo.filter(|_| !paths.is_empty()) else { return };
    let within = sides.pathspecs(&paths);
    let at = |commit| -> Result<HashMap<_, _>, RunError> {
        let versions = repo.files_at(sides.context, commit, &within)?;
        Ok(versions.into_iter().filter_map(|version| sides.in_home(version)).collect())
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
                    repo.root.join(&then.path) != now.path
                        || !then.is_on_disk_at(&sides.context.files, &now.path)
                }
                (then, _, now) => then.is_some() != now.is_some(),
            };
    }
}
