//! Files that the home shares with the source through links, against what is committed of them.

use std::path::{Path, PathBuf};

use super::renames::{Gone, new_names};
use super::{Change, Comparison, Deployable, Difference, secrets};
use crate::claude::Home;
use crate::claude::facts::files::SETTINGS;
use crate::dotfiles::merge::{Merge, Relation, SettingsMerge};
use crate::model::change::FileState;

pub struct LinkedFile {
    /// Its path in the home.
    pub relative: PathBuf,
    /// Where its committed version can be read, if it has one.
    pub committed: Option<PathBuf>,
    pub here: FileState,
}

impl Comparison {
    /// As if the home held copies with these edits, and the source only what is committed.
    pub fn of_linked(home: &Home<'_>, mut linked: Vec<LinkedFile>) -> Self {
        let context = home.context;
        let mut comparison = Self { home: context.home.clone(), ..Self::default() };
        linked.sort_by(|a, b| a.relative.cmp(&b.relative));
        let (mut gone, mut new) = (Vec::new(), Vec::new());
        for LinkedFile { relative, committed, here } in linked {
            let source = committed
                .as_ref()
                .and_then(|path| context.files.bytes(path).ok()?)
                .unwrap_or_default();
            let settings =
                || SettingsMerge::of_edit(&source, here.bytes()?, &context.config.host.local_keys);
            let relation = (relative == Path::new(SETTINGS))
                .then(settings)
                .flatten()
                .map_or(Relation::Edited, |it| Relation::Settings(it.into()));
            match (&committed, here.bytes()) {
                (Some(_), None) => gone.push(Gone {
                    relative: relative.clone(),
                    bytes: source.clone(),
                    is_known: true,
                }),
                (None, Some(bytes)) => new.push((relative.clone(), bytes.to_vec())),
                _ => {}
            }
            let change = if committed.is_some() { Change::Edited } else { Change::Local };
            comparison.differences.push(Difference::new(&relative, change));
            comparison.files.extend(
                committed
                    .map(|path| (relative.clone().into(), Deployable { path, named_mode: None })),
            );
            comparison.merges.insert(relative, Merge { here, source, relation, link: None });
        }
        let mut renames = new_names(&context.files, &gone, new, &comparison);
        for found in &mut comparison.differences {
            found.renamed_to = renames.remove(&found.relative);
        }
        secrets::mark(home, &mut comparison);
        comparison
    }
}
