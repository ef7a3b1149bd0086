//! chezmoi's source directory: where it is, and what its file names mean. Templates are never
//! rendered, since that can start a password manager.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::model::path::{by_spelling, is_within};
use crate::model::text::{Rewrites, pattern};
use crate::system::config::Globs;
use crate::system::context::Context;
use crate::system::read;

const CONFIG_FILES: [&str; 4] = ["chezmoi.toml", "chezmoi.yaml", "chezmoi.json", "chezmoi.jsonc"];

const IGNORE_FILES: [&str; 2] = [".chezmoiignore", ".chezmoiignore.tmpl"];

/// Marks the place of a template's value in an ignore pattern.
const VALUE: &str = "\0";

/// What a prefix says about an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attribute {
    Executable,
    Private,
    MayBeEmpty,
    /// Its content in the home is not this file's content.
    Generated,
    Irrelevant,
}

/// In the order in which chezmoi allows them.
const FOLDER_PREFIXES: [(&str, Attribute); 5] = [
    ("remove_", Attribute::Generated),
    ("external_", Attribute::Generated),
    ("exact_", Attribute::Irrelevant),
    ("private_", Attribute::Irrelevant),
    ("readonly_", Attribute::Irrelevant),
];

const FILE_PREFIXES: [(&str, Attribute); 10] = [
    ("create_", Attribute::Generated),
    ("modify_", Attribute::Generated),
    ("remove_", Attribute::Generated),
    ("run_", Attribute::Generated),
    ("symlink_", Attribute::Generated),
    ("encrypted_", Attribute::Generated),
    ("private_", Attribute::Private),
    ("readonly_", Attribute::Irrelevant),
    ("empty_", Attribute::MayBeEmpty),
    ("executable_", Attribute::Executable),
];

pub struct Chezmoi {
    /// The home's own name, which ignore patterns start with.
    home_name: PathBuf,
    ignored: Globs,
    unignored: Globs,
    /// It is where `chezmoi` looks by itself.
    pub is_default: bool,
}

/// What a file of the source becomes.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// Relative to the home.
    pub relative: PathBuf,
    pub executable: bool,
    pub private: bool,
    pub may_be_empty: bool,
    /// A template, a script or the like, which cannot be compared.
    pub generated: bool,
}

pub fn source_folder(context: &Context) -> PathBuf {
    let xdg =
        |name, default| context.path_var(name).unwrap_or_else(|| context.user_home.join(default));
    let configured = |name: &str| {
        let text =
            read::text(&xdg("XDG_CONFIG_HOME", ".config").join("chezmoi").join(name)).ok()??;
        let setting = pattern(r#"(?m)(?:^|[{,])\s*"?sourceDir"?\s*[=:]\s*["']?([^"'\r\n#]+)"#)
            .captures(&text)?;
        Some(context.resolve_from(&context.user_home, Path::new(setting[1].trim())))
    };
    CONFIG_FILES
        .into_iter()
        .find_map(configured)
        .unwrap_or_else(|| xdg("XDG_DATA_HOME", ".local/share").join("chezmoi"))
}

/// The folder of `root` that chezmoi deploys as the home, if it has one.
pub fn tree_in(context: &Context, root: &Path) -> Option<(PathBuf, Chezmoi)> {
    let home_name = context.home.strip_prefix(&context.user_home).ok()?;
    let top = root.join(read::text(&root.join(".chezmoiroot")).ok()?.unwrap_or_default().trim());
    let (mut folder, mut base) = (top, PathBuf::new());
    let mut holders = Vec::new();
    let mut is_encoded = false;
    for wanted in home_name {
        holders.push((folder.clone(), base.clone()));
        let is_wanted = |name: &str| {
            wanted == decode(name, &FOLDER_PREFIXES).0.as_str() && !name.starts_with('.')
        };
        let entries = read::entries(&folder).ok()?;
        folder = entries
            .iter()
            .find(|entry| {
                entry.file_name().to_str().is_some_and(is_wanted) && entry.path().is_dir()
            })?
            .path();
        is_encoded |= !folder.ends_with(wanted);
        base.push(wanted);
    }
    let is_default = read::lead_to_same(root, &source_folder(context));
    // Any repository can have a folder with the plain name of the home.
    if !is_default && !is_encoded {
        return None;
    }
    holders.extend(ignore_holders(&folder).map(|(holder, inside)| (holder, base.join(inside))));
    let (ignored, unignored) = ignore_rules(holders, home_name);
    let chezmoi = Chezmoi { home_name: home_name.to_owned(), ignored, unignored, is_default };
    Some((read::real_path(&folder), chezmoi))
}

/// What the ignore files in `holders` leave out, and what their `!` lines bring back.
fn ignore_rules(holders: Vec<(PathBuf, PathBuf)>, home_name: &Path) -> (Globs, Globs) {
    let (mut ignored, mut unignored) = (Vec::new(), Vec::new());
    for (holder, base) in holders {
        for line in ignore_patterns(&holder) {
            let (list, glob) = line
                .strip_prefix('!')
                .map_or((&mut ignored, line.as_str()), |glob| (&mut unignored, glob));
            let glob = by_spelling(&base.join(glob)).to_string_lossy().into_owned();
            // A value stands for any text, but only where that can neither hide the whole home nor
            // bring back what is ignored.
            let is_inside =
                |(start, _)| is_within(start, home_name) && Path::new(start) != home_name;
            if glob
                .split_once(VALUE)
                .is_some_and(|split| line.starts_with('!') || !is_inside(split))
            {
                continue;
            }
            let glob = glob.replace(VALUE, "*");
            // To chezmoi, `folder/**` matches the folder too.
            list.extend(glob.strip_suffix("/**").map(String::from));
            list.push(glob);
        }
    }
    let valid = |mut globs: Vec<String>| {
        globs.retain(|glob| globset::Glob::new(glob).is_ok());
        Globs::try_from(globs).unwrap_or_default()
    };
    (valid(ignored), valid(unignored))
}

/// Each folder of the tree that has an ignore file, with the path that it becomes.
fn ignore_holders(tree: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let is_chezmois = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    WalkDir::new(tree)
        .into_iter()
        .filter_entry(move |entry| !entry.file_type().is_dir() || !is_chezmois(entry))
        .flatten()
        .filter(|entry| IGNORE_FILES.iter().any(|name| entry.file_name() == *name))
        .filter_map(move |entry| {
            let holder = entry.path().parent()?;
            let names = holder.strip_prefix(tree).ok()?.iter();
            let decoded = names.map(|name| decode(&name.to_string_lossy(), &FOLDER_PREFIXES).0);
            Some((holder.to_owned(), decoded.collect()))
        })
}

/// The file is a template. So that nothing is wrongly missed, a pattern counts under any condition.
fn ignore_patterns(folder: &Path) -> Vec<String> {
    const WITHOUT_MARKUP: [(&str, &str); 4] = [
        (r"(?s)\{\{-?\s*(/\*|(if|else|end|range|with)\b|\$\w+\s*:?=).*?\}\}", ""),
        (r"(?sm)^[ \t]*\{\{([^}]|\}[^}])*\}\}[ \t\r]*$", ""),
        (r"(?s)\{\{.*?\}\}", VALUE),
        (r"(?m)(^|\s)#.*$", ""),
    ];
    let texts = IGNORE_FILES.map(|name| read::text(&folder.join(name)).ok().flatten());
    let without_markup = |text: &String| Rewrites::new(&WITHOUT_MARKUP).apply(text);
    let text: Vec<_> = texts.iter().flatten().map(without_markup).collect();
    text.iter()
        .flat_map(|text| text.lines())
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect()
}

impl Chezmoi {
    pub fn ignores(&self, relative: &Path) -> bool {
        let target = self.home_name.join(relative);
        target
            .ancestors()
            .any(|part| self.ignored.match_one(part) && !self.unignored.match_one(part))
    }
}

/// Decodes a file's path inside the tree. `None` for chezmoi's own dot-files.
pub fn target_of(path: &Path) -> Option<Target> {
    let names: Vec<_> = path
        .iter()
        .map(|name| name.to_str().filter(|name| !name.starts_with('.')))
        .collect::<Option<_>>()?;
    let (file, folders) = names.split_last()?;
    let mut target = Target::default();
    for folder in folders {
        let (name, attributes) = decode(folder, &FOLDER_PREFIXES);
        target.relative.push(name);
        target.generated |= attributes.contains(&Attribute::Generated);
    }
    let (name, attributes) = decode(file, &FILE_PREFIXES);
    let sealed = [".age", ".asc"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending).filter(|_| file.contains("encrypted_")));
    let name = sealed.unwrap_or(&name);
    let template = name.strip_suffix(".tmpl");
    let name = template.unwrap_or(name);
    target.relative.push(name.strip_suffix(".literal").unwrap_or(name));
    target.generated |= template.is_some() || attributes.contains(&Attribute::Generated);
    target.executable = attributes.contains(&Attribute::Executable);
    target.private = attributes.contains(&Attribute::Private);
    target.may_be_empty = attributes.contains(&Attribute::MayBeEmpty);
    // `dot_.` would otherwise climb out of the home.
    target
        .relative
        .components()
        .all(|part| matches!(part, std::path::Component::Normal(_)))
        .then_some(target)
}

fn decode(mut name: &str, prefixes: &[(&str, Attribute)]) -> (String, Vec<Attribute>) {
    let mut attributes = Vec::new();
    for (prefix, attribute) in prefixes {
        if let Some(rest) = name.strip_prefix(prefix) {
            name = rest;
            attributes.push(*attribute);
        }
    }
    let name = match name.strip_prefix("dot_") {
        Some(rest) => format!(".{rest}"),
        None => name.strip_prefix("literal_").unwrap_or(name).to_owned(),
    };
    (name, attributes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_decoded() {
        for (source, relative, executable, generated) in [
            ("exact_hooks/private_executable_a.sh", "hooks/a.sh", true, false),
            ("skills/dot_x/literal_run_b.md.tmpl.literal", "skills/.x/run_b.md.tmpl", false, false),
            ("private_settings.json.tmpl", "settings.json", false, true),
            ("encrypted_private_settings.json.age", "settings.json", false, true),
            ("symlink_skills", "skills", false, true),
        ] {
            let target = target_of(Path::new(source)).unwrap();
            assert_eq!(
                (target.relative.to_str(), target.executable, target.generated),
                (Some(relative), executable, generated)
            );
        }
    }

    #[test]
    fn no_name_leaves_the_home() {
        assert_eq!(target_of(Path::new("skills/dot_./dot_./x")), None);
    }
}
