//! What chezmoi's file names mean, and the name that it would give a file.

use crate::model::path::name_of;
use crate::system::files::Files;
use std::path::{Path, PathBuf};

/// What a prefix says about an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attribute {
    Executable,
    Private,
    ReadOnly,
    MayBeEmpty,
    Encrypted,
    /// Its content in the home is not this file's content.
    Generated,
    Irrelevant,
}

/// In the order in which chezmoi allows them.
const FOLDER_PREFIXES: [(&str, Attribute); 5] = [
    ("remove_", Attribute::Generated),
    ("external_", Attribute::Generated),
    ("exact_", Attribute::Irrelevant),
    ("private_", Attribute::Private),
    ("readonly_", Attribute::Irrelevant),
];

const FILE_PREFIXES: [(&str, Attribute); 10] = [
    ("create_", Attribute::Generated),
    ("modify_", Attribute::Generated),
    ("remove_", Attribute::Generated),
    ("run_", Attribute::Generated),
    ("symlink_", Attribute::Generated),
    ("encrypted_", Attribute::Encrypted),
    ("private_", Attribute::Private),
    ("readonly_", Attribute::ReadOnly),
    ("empty_", Attribute::MayBeEmpty),
    ("executable_", Attribute::Executable),
];

/// What a file of the source becomes.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// Relative to the home.
    pub relative: PathBuf,
    executable: bool,
    private: bool,
    read_only: bool,
    pub may_be_empty: bool,
    /// A template, a script or the like, which cannot be compared.
    pub generated: bool,
}

impl Target {
    pub fn plain(relative: PathBuf) -> Self {
        Self { relative, ..Self::default() }
    }

    /// The permission bits that its name asks for.
    pub fn mode(&self) -> u32 {
        let bits = if self.executable { 0o755 } else { 0o644 };
        bits & if self.private { 0o700 } else { 0o777 } & if self.read_only { 0o555 } else { 0o777 }
    }
}

pub fn is_private_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    decode(&name, &FOLDER_PREFIXES).1.contains(&Attribute::Private)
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
    let is_encrypted = attributes.contains(&Attribute::Encrypted);
    let sealed = [".age", ".asc"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending).filter(|_| is_encrypted));
    let name = sealed.unwrap_or(&name);
    let template = name.strip_suffix(".tmpl");
    let name = template.unwrap_or(name);
    target.relative.push(name.strip_suffix(".literal").unwrap_or(name));
    target.generated |=
        template.is_some() || is_encrypted || attributes.contains(&Attribute::Generated);
    target.executable = attributes.contains(&Attribute::Executable);
    target.private = attributes.contains(&Attribute::Private);
    target.read_only = attributes.contains(&Attribute::ReadOnly);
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

pub fn folder_name(name: &str) -> String {
    decode(name, &FOLDER_PREFIXES).0
}

/// The path in `tree` for the `home`'s file `relative`. Folders that are there keep their names.
pub fn source_path(
    files: &Files,
    tree: &Path,
    home: &Path,
    relative: &Path,
    mode: u32,
    bytes: &[u8],
) -> PathBuf {
    let (mut path, mut in_home) = (tree.to_owned(), home.to_owned());
    for folder in relative.parent().into_iter().flatten() {
        in_home.push(folder);
        let name = folder.to_string_lossy();
        let is_it = |entry: &PathBuf| {
            files.presence(entry).is_surely_a_folder() && folder_name(&name_of(entry)) == name
        };
        let is_private =
            matches!(files.metadata(&in_home), Ok(Some(found)) if found.mode & 0o077 == 0);
        path = match files.paths_in(&path).unwrap_or_default().into_iter().find(is_it) {
            Some(entry) => entry,
            None => path.join(encode(&name, &[("private_", is_private)])),
        };
    }
    let attributes = [
        ("private_", mode & 0o077 == 0),
        ("readonly_", mode & 0o222 == 0),
        ("empty_", bytes.trim_ascii().is_empty()),
        ("executable_", mode & 0o100 != 0),
    ];
    let name = relative.file_name().unwrap_or_default().to_string_lossy();
    let ending =
        if name.ends_with(".tmpl") || name.ends_with(".literal") { ".literal" } else { "" };
    path.join(encode(&name, &attributes) + ending)
}

/// The name under which the source's `file` is executable.
pub fn as_executable(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let rest = FILE_PREFIXES
        .iter()
        .fold(&*name, |rest, (prefix, _)| rest.strip_prefix(prefix).unwrap_or(rest));
    let prefixes = name[..name.len() - rest.len()].trim_end_matches("executable_");
    file.with_file_name(format!("{prefixes}executable_{rest}"))
}

fn encode(name: &str, attributes: &[(&str, bool)]) -> String {
    let prefixes: String =
        attributes.iter().filter(|(_, applies)| *applies).map(|(prefix, _)| *prefix).collect();
    let mut reserved = FOLDER_PREFIXES
        .iter()
        .chain(&FILE_PREFIXES)
        .map(|(prefix, _)| *prefix)
        .chain(["dot_", "literal_"]);
    match name.strip_prefix('.') {
        Some(rest) => format!("{prefixes}dot_{rest}"),
        None if reserved.any(|prefix| name.starts_with(prefix)) => {
            format!("{prefixes}literal_{name}")
        }
        None => format!("{prefixes}{name}"),
    }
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
    fn a_name_that_is_given_decodes_to_the_file() {
        for name in ["a/run_b.sh", ".x/.y", "private_a/b.tmpl", "a/my_encrypted_b.age", "dot_a"] {
            let path = source_path(
                &Files::in_memory([]),
                Path::new("/none"),
                Path::new("/none"),
                Path::new(name),
                0o700,
                b"x",
            );
            let target = target_of(path.strip_prefix("/none").unwrap()).unwrap();
            assert_eq!(
                (target.relative.to_str(), target.mode(), target.generated),
                (Some(name), 0o700, false)
            );
        }
    }

    #[test]
    fn no_name_leaves_the_home() {
        assert_eq!(target_of(Path::new("skills/dot_./dot_./x")), None);
    }
}
