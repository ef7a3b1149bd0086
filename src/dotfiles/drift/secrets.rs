//! The changes that stay in the home because of a secret, and where that secret is.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Change, Comparison, Difference};
use crate::claude::Home;
use crate::claude::facts::files::SETTINGS;
use crate::claude::secrecy::{is_by_product, new_credential};
use crate::claude::{inventory, scripts};
use crate::dotfiles::ignored::is_ignored_in_home;
use crate::dotfiles::merge::{Delta, SettingsMerge, Version};
use crate::model::path::name_of;
use crate::syntax::json::{Node, canonical};
use crate::syntax::source::Location;
use crate::system::files::{FileKind, Files, Visited};

pub struct SecretFinder<'a> {
    files: &'a Files,
    comparison: &'a Comparison,
    by_skill: RefCell<HashMap<PathBuf, Option<Location>>>,
}

impl<'a> SecretFinder<'a> {
    pub fn new(files: &'a Files, comparison: &'a Comparison) -> Self {
        Self { files, comparison, by_skill: RefCell::default() }
    }

    /// What stays here with the file at `relative`, which is that file or its whole skill, and the
    /// secret that is the reason.
    pub fn holding_back<'p>(&self, relative: &'p Path) -> Option<(&'p Path, Location)> {
        let skill =
            relative.ancestors().find(|folder| folder.parent() == Some(Path::new("skills")));
        let of_skill = skill.and_then(|skill| {
            let mut known = self.by_skill.borrow_mut();
            let secret = known.entry(skill.to_owned()).or_insert_with(|| self.needed_in(skill));
            Some((skill, secret.clone()?))
        });
        of_skill.or_else(|| Some((relative, self.in_file(relative)?)))
    }

    /// The first secret that the source's version lacks.
    fn in_file(&self, relative: &Path) -> Option<Location> {
        let path = self.comparison.home.join(relative);
        let read = |path: &Path| self.files.bytes(path).ok().flatten().unwrap_or_default();
        let source = self.comparison.source_of(relative).map(|file| read(&file.path));
        let (old, new) = (source.unwrap_or_default(), read(&path));
        let line = if old == new { None } else { new_credential(relative, &old, &new) };
        Some(Location { line: Some(line?), ..Location::of_file(&path) })
    }

    /// A secret in a file that the `skill` cannot do without.
    fn needed_in(&self, skill: &Path) -> Option<Location> {
        let (home, mut own) = (&self.comparison.home, Vec::new());
        // What cannot be read cannot be kept either.
        let _ = self.files.walk(&home.join(skill), |Visited { path, kind, .. }| {
            let relative = path.strip_prefix(home).unwrap_or(path);
            if kind == FileKind::File
                && !is_by_product(relative)
                && !is_ignored_in_home(self.files, home, relative)
            {
                own.push(relative.to_owned());
            }
            kind == FileKind::Folder && !path.file_name().is_some_and(inventory::is_installed)
        });
        let is_needed = |file: &Path| {
            let stem = name_of(&file.with_extension(""));
            let names_it = |other: &PathBuf| {
                other != file
                    && matches!(self.files.text(&home.join(other)), Ok(Some(text)) if text.contains(&stem))
            };
            file.ends_with("SKILL.md") || own.iter().any(names_it)
        };
        own.iter().find_map(|file| self.in_file(file).filter(|_| is_needed(file)))
    }

    /// For each of the `settings`' deltas, the secret that keeps it here.
    fn in_settings(&self, home: &Home<'_>, settings: &SettingsMerge) -> Vec<Option<Location>> {
        let is_new = |delta: &Delta| delta.is_outgoing() && delta.here.is_some();
        let mut by_command = HashMap::new();
        if settings
            .has(|delta| is_new(delta) && delta.key() != "permissions" && delta.command().is_some())
        {
            for used in scripts::in_home(home) {
                let relative = used.script.strip_prefix(&self.comparison.home).ok();
                let new = relative
                    .filter(|it| self.comparison.source_of(it).is_none() && self.is_local(it));
                by_command.extend(
                    new.and_then(|it| self.holding_back(it))
                        .map(|(_, at)| (used.command.clone(), at)),
                );
            }
        }
        let nodes = std::cell::LazyCell::new(|| by_value(settings.here.root()));
        let secret = |delta: &Delta| {
            if !delta.has_secret() {
                return by_command.get(delta.command()?).cloned();
            }
            let line = nodes.get(&canonical(delta.here.clone()?)).map(|node| node.span().line());
            Some(Location { line, ..Location::of_file(&self.comparison.home.join(SETTINGS)) })
        };
        let own: Vec<_> =
            settings.deltas.iter().map(|it| if is_new(it) { secret(it) } else { None }).collect();
        let withheld = settings.deltas.iter().zip(&own).filter(|(_, secret)| secret.is_some());
        let is_withheld =
            settings.with_dependents(Version::Here, withheld.clone().map(|(delta, _)| delta));
        let by_key: HashMap<_, _> = withheld.map(|(delta, secret)| (delta.key(), secret)).collect();
        let with_dependents = |(delta, own): (&Delta, &Option<Location>)| match own {
            None if delta.is_outgoing() && is_withheld(delta) => {
                (*by_key.get(delta.key())?).clone()
            }
            own => own.clone(),
        };
        settings.deltas.iter().zip(&own).map(with_dependents).collect()
    }

    fn is_local(&self, relative: &Path) -> bool {
        let is_local =
            |part| self.comparison.at(part).iter().any(|found| found.change == Change::Local);
        relative.ancestors().any(is_local)
    }

    /// Gives each of the deltas of `settings` its secret.
    pub fn mark(&self, home: &Home<'_>, settings: &mut SettingsMerge) {
        let secrets = self.in_settings(home, settings);
        settings.deltas.iter_mut().zip(secrets).for_each(|(delta, secret)| delta.secret = secret);
    }
}

/// The first node with each value.
fn by_value(root: Node<'_>) -> HashMap<String, Node<'_>> {
    let (mut found, mut pending) = (HashMap::new(), vec![root]);
    while let Some(node) = pending.pop() {
        found.entry(canonical(node.to_value())).or_insert(node);
        pending.extend(node.children().rev());
    }
    found
}

/// Of what is only here, only that is searched which `keep` last withheld.
pub(super) fn mark(home: &Home<'_>, comparison: &mut Comparison) {
    let finder = SecretFinder::new(&home.context.files, comparison);
    let secret = |found: &Difference| {
        let mut withheld = comparison.bases.withheld.iter().map(Path::new);
        let file = match found.change {
            _ if found.is_conflict || found.relative == Path::new(SETTINGS) => return None,
            Change::Edited => found.renamed_to.as_ref().unwrap_or(&found.relative),
            Change::Local => withheld.find(|file| file.starts_with(&found.relative))?,
            _ => return None,
        };
        Some(finder.holding_back(file)?.1)
    };
    let of_files: Vec<_> = comparison.differences.iter().map(secret).collect();
    let of_settings = comparison
        .settings()
        .map(|settings| finder.in_settings(home, settings))
        .unwrap_or_default();
    comparison
        .differences
        .iter_mut()
        .zip(of_files)
        .for_each(|(found, secret)| found.secret = secret);
    if of_settings.iter().any(Option::is_some) {
        comparison.change_settings(|settings| {
            settings
                .deltas
                .iter_mut()
                .zip(of_settings)
                .for_each(|(delta, secret)| delta.secret = secret);
        });
    }
}
