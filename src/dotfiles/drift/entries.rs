//! Which top-level entries belong in the home: those that Claude Code loads from there, and those
//! in which the set-up names a path.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::{Change, Comparison, Sides};
use crate::claude::facts::files::AUTHORED;
use crate::claude::facts::files::MEMORY_FILE;
use crate::claude::facts::files::RUNTIME;
use crate::claude::memory::imports;
use crate::claude::modules;
use crate::claude::scripts::ScriptUse;
use crate::claude::{FRAMEWORK, Home, mentions, scripts};
use crate::dotfiles::chezmoi;
use crate::model::bytes::decode;
use crate::system::files::Files;

/// Claude Code loads nothing from it by itself.
const HOOKS: &str = "hooks";

/// The starts of names that belong to a repository, and to no home.
const OF_A_REPOSITORY: [&str; 5] = [".", "README", "LICENSE", "CHANGELOG", "CONTRIBUTING"];

/// More of a file than this is data.
const LONGEST_SEARCHED: usize = 256 * 1024;

pub struct Entries<'a> {
    sides: &'a Sides<'a>,
    home: &'a Home<'a>,
    /// The source's entries that are not compared yet, each with its name there.
    others: BTreeMap<PathBuf, PathBuf>,
    /// Files of the source that were searched.
    searched: BTreeSet<PathBuf>,
    has_searched_home: bool,
}

impl<'a> Entries<'a> {
    /// With the entries to compare first.
    pub fn new(sides: &'a Sides<'a>, home: &'a Home<'a>) -> (Self, Vec<PathBuf>) {
        let in_home =
            |entry: &&str| sides.context.files.is_present(&sides.context.home.join(entry));
        let loaded = AUTHORED.into_iter().filter(|entry| *entry != HOOKS || in_home(entry));
        // At a repository's root it may be for working on that repository.
        let is_at_root = sides.repo.is_some_and(|repo| repo.root == sides.tree.folder);
        let framework = FRAMEWORK
            .into_iter()
            .filter(|entry| in_home(entry) || *entry == MEMORY_FILE && !is_at_root);
        let mut first: BTreeSet<_> = loaded.chain(framework).map(PathBuf::from).collect();
        first.extend(run_or_imported(home, &first));
        let name_in_home = |entry: PathBuf| {
            let name = PathBuf::from(entry.file_name()?);
            match sides.tree.chezmoi {
                Some(_) if sides.context.files.presence(&entry).is_surely_a_folder() => {
                    Some((chezmoi::folder_name(name.to_str()?).into(), name))
                }
                _ => Some((sides.target_of(&name)?.relative, name)),
            }
        };
        let listed = sides
            .context
            .files
            .paths_in(&sides.tree.folder)
            .unwrap_or_default()
            .into_iter()
            .filter_map(name_in_home);
        let others = listed.filter(|(entry, _)| {
            !first.contains(entry) && may_be_shared(entry) && !sides.is_excluded(entry)
        });
        let entries = Self {
            sides,
            home,
            others: others.collect(),
            searched: BTreeSet::new(),
            has_searched_home: false,
        };
        (entries, first.into_iter().collect())
    }

    /// Those that the set-up names, as far as it has been compared. Empty once there are no more.
    pub fn next_named(&mut self, files: &Files, comparison: &Comparison) -> Vec<PathBuf> {
        if self.others.is_empty() {
            return Vec::new();
        }
        let mut named =
            if self.has_searched_home { BTreeSet::new() } else { named_in_home(self.home) };
        let arriving = comparison.differences.iter().filter(|found| {
            matches!(found.change, Change::Missing | Change::Behind | Change::Edited)
        });
        for file in arriving.filter_map(|found| comparison.source_of(&found.relative)) {
            if self.searched.insert(file.path.clone()) {
                named.extend(named_in(files, &file.path, &self.sides.tree.folder));
            }
        }
        self.has_searched_home = true;
        named.into_iter().filter(|entry| self.others.remove(entry).is_some()).collect()
    }

    /// The tracked entries that the home lacks, and that nothing names.
    pub fn unused(self, files: &Files) -> Vec<PathBuf> {
        let Self { sides, others, .. } = self;
        let is_tracked = |name: &Path| {
            sides.repo.is_none_or(|repo| {
                repo.tracks(sides.context, &sides.prefix().join(name)).unwrap_or(true)
            })
        };
        let lacking = others
            .into_iter()
            .filter(|(entry, _)| !files.is_present(&sides.context.home.join(entry)));
        lacking.filter(|(_, name)| is_tracked(name)).map(|(entry, _)| entry).collect()
    }
}

pub fn may_be_shared(entry: &Path) -> bool {
    let name = entry.to_string_lossy();
    !RUNTIME.contains(&&*name) && !OF_A_REPOSITORY.iter().any(|start| name.starts_with(start))
}

fn entry_of(relative: &Path) -> Option<PathBuf> {
    match relative.components().find(|part| *part != Component::CurDir)? {
        Component::Normal(name) if name != "~" => Some(name.into()),
        _ => None,
    }
}

/// The entries that the file at `path` names. In the folder `top`, its imports count too.
fn named_in(files: &Files, path: &Path, top: &Path) -> Vec<PathBuf> {
    let text = decode(&files.head(path, LONGEST_SEARCHED).ok().flatten().unwrap_or_default());
    let is_memory =
        path.parent() == Some(top) && path.extension().is_some_and(|ending| ending == "md");
    let imported = if is_memory { imports::in_markdown(&text) } else { Vec::new() };
    let imported = imported.iter().filter_map(|(import, _)| entry_of(Path::new(import)));
    let mentioned = mentions::entries_in(&text).into_iter().map(PathBuf::from);
    mentioned.chain(imported).chain(of_modules(files, path, top)).collect()
}

/// The entries of `top` that hold modules which `script` imports.
fn of_modules(files: &Files, script: &Path, top: &Path) -> Vec<PathBuf> {
    let loaded = modules::loaded(files, script);
    loaded.iter().filter_map(|module| entry_of(module.strip_prefix(top).ok()?)).collect()
}

fn named_in_home(home: &Home<'_>) -> BTreeSet<PathBuf> {
    let top = &home.folder.path;
    let scripts: Vec<_> = scripts::in_home(home).into_iter().map(|used| used.script).collect();
    let files = [top.join(MEMORY_FILE), home.settings()[0].path.clone()];
    let files =
        files.iter().chain(&scripts).map(PathBuf::as_path).chain(home.folder.markdown_in("rules"));
    let by_extensions =
        home.folder.extensions().found.iter().flat_map(|extension| &extension.mentions);
    let run = scripts.iter().filter_map(|script| entry_of(script.strip_prefix(top).ok()?));
    files
        .flat_map(|file| named_in(&home.context.files, file, top))
        .chain(by_extensions.map(PathBuf::from))
        .chain(run)
        .collect()
}

/// Entries beyond the `known` ones that the home has and needs, even if the source lacks them.
fn run_or_imported(home: &Home<'_>, known: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let top = &home.folder.path;
    let is_further = |entry: &PathBuf| {
        !known.contains(entry)
            && may_be_shared(entry)
            && home.context.files.is_present(&top.join(entry))
    };
    let mut needed = named_in(&home.context.files, &top.join(MEMORY_FILE), top);
    needed.retain(|entry| {
        is_further(entry) && entry.extension().is_some_and(|ending| ending == "md")
    });
    let text = home.settings()[0].document.root().map_or("", |root| root.raw());
    // The settings also name logs and the like, so only what they run counts.
    let may_import = [".py", "js", ".ts"].iter().any(|ending| text.contains(ending));
    if may_import || mentions::entries_in(text).into_iter().any(|entry| is_further(&entry.into())) {
        for ScriptUse { script, .. } in scripts::in_home(home) {
            let own = script.strip_prefix(top).ok().and_then(entry_of);
            needed.extend(
                of_modules(&home.context.files, &script, top)
                    .into_iter()
                    .chain(own)
                    .filter(is_further),
            );
        }
    }
    needed
}
