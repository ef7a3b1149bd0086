//! chezmoi's source directory: where it is, and what it leaves out. Templates are never
//! rendered, since that can start a password manager.

mod names;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::names::{
    Target, as_executable, folder_name, is_private_folder, source_path, target_of,
};
use crate::model::path::folder_of;
use crate::model::path::name_of;
use crate::model::path::{is_within, normalize_lexically};
use crate::model::text::Rewrites;
use crate::system::config::Globs;
use crate::system::context::Context;
use crate::system::files::FileKind;
use crate::system::files::Files;
use crate::system::files::Visited;

type Parser = fn(&str) -> Option<Value>;

const CONFIG_FORMATS: [(&str, Parser); 5] = [
    ("toml", |text| toml::from_str(text).ok()),
    ("yaml", |text| serde_saphyr::from_str(text).ok()),
    ("yml", |text| serde_saphyr::from_str(text).ok()),
    ("json", |text| serde_json::from_str(text).ok()),
    ("jsonc", |text| jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()),
];

const IGNORE_FILES: [&str; 2] = [".chezmoiignore", ".chezmoiignore.tmpl"];

/// Marks the place of a template's value in an ignore pattern.
const VALUE: &str = "\0";

pub struct Chezmoi {
    /// The home's own name, which ignore patterns start with.
    home_name: PathBuf,
    ignored: Globs,
    unignored: Globs,
    /// It is where `chezmoi` looks by itself.
    pub is_default: bool,
}

pub fn source_folder(context: &Context) -> PathBuf {
    let data = || {
        context.path_var("XDG_DATA_HOME").unwrap_or_else(|| context.user_home.join(".local/share"))
    };
    configured(context, "sourceDir").unwrap_or_else(|| data().join("chezmoi"))
}

/// The path that chezmoi's config gives `key`, in whatever letter case.
fn configured(context: &Context, key: &str) -> Option<PathBuf> {
    let config =
        context.path_var("XDG_CONFIG_HOME").unwrap_or_else(|| context.user_home.join(".config"));
    let parsed = |(ending, parse): (&str, Parser)| {
        parse(&context.files.text(&config.join("chezmoi/chezmoi").with_extension(ending)).ok()??)
    };
    let config = CONFIG_FORMATS.into_iter().find_map(parsed)?;
    let (_, path) = config.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?;
    Some(context.resolve_from(&context.user_home, Path::new(path.as_str()?)))
}

/// The folder of `root` that chezmoi deploys as the home, if it has one.
pub fn tree_in(context: &Context, root: &Path) -> Option<(PathBuf, Chezmoi)> {
    let is_default = context.files.is_same_file(root, &source_folder(context));
    let destination = configured(context, "destDir").filter(|_| is_default);
    let home_name =
        context.home.strip_prefix(destination.as_ref().unwrap_or(&context.user_home)).ok()?;
    let top =
        root.join(context.files.text(&root.join(".chezmoiroot")).ok()?.unwrap_or_default().trim());
    let (mut folder, mut base) = (top, PathBuf::new());
    let mut holders = Vec::new();
    let mut is_encoded = false;
    for wanted in home_name {
        holders.push((folder.clone(), base.clone()));
        let is_wanted = |name: &str| wanted == folder_name(name).as_str() && !name.starts_with('.');
        let entries = context.files.paths_in(&folder).ok()?;
        folder = entries
            .iter()
            .find(|entry| {
                is_wanted(&name_of(entry)) && context.files.presence(entry).is_surely_a_folder()
            })?
            .clone();
        is_encoded |= !folder.ends_with(wanted);
        base.push(wanted);
    }
    // Any repository can have a folder with the plain name of the home.
    if !is_default && !is_encoded {
        return None;
    }
    holders.extend(
        ignore_holders(&context.files, &folder)
            .into_iter()
            .map(|(holder, inside)| (holder, base.join(inside))),
    );
    let (ignored, unignored) = ignore_rules(&context.files, holders, home_name);
    let chezmoi = Chezmoi { home_name: home_name.to_owned(), ignored, unignored, is_default };
    Some((context.files.real_path(&folder), chezmoi))
}

/// What the ignore files in `holders` leave out, and what their `!` lines bring back.
fn ignore_rules(
    files: &Files,
    holders: Vec<(PathBuf, PathBuf)>,
    home_name: &Path,
) -> (Globs, Globs) {
    let (mut ignored, mut unignored) = (Vec::new(), Vec::new());
    for (holder, base) in holders {
        for line in ignore_patterns(files, &holder) {
            let (list, glob) = line
                .strip_prefix('!')
                .map_or((&mut ignored, line.as_str()), |glob| (&mut unignored, glob));
            let glob = normalize_lexically(&base.join(glob)).to_string_lossy().into_owned();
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
fn ignore_holders(files: &Files, tree: &Path) -> Vec<(PathBuf, PathBuf)> {
    let mut holders = Vec::new();
    // Comparing the tree names what cannot be read.
    let _ = files.walk(tree, |Visited { path, kind, depth }| {
        let name = name_of(path);
        if IGNORE_FILES.contains(&name.as_str()) {
            let holder = folder_of(path);
            let names = holder.strip_prefix(tree).unwrap_or(holder).iter();
            holders.push((
                holder.to_owned(),
                names.map(|name| folder_name(&name.to_string_lossy())).collect(),
            ));
        }
        depth == 0 || kind == FileKind::Folder && !name.starts_with('.')
    });
    holders
}

/// The file is a template. So that nothing is wrongly missed, a pattern counts under any condition.
fn ignore_patterns(files: &Files, folder: &Path) -> Vec<String> {
    const WITHOUT_MARKUP: [(&str, &str); 4] = [
        (r"(?s)\{\{-?\s*(/\*|(if|else|end|range|with)\b|\$\w+\s*:?=).*?\}\}", ""),
        (r"(?sm)^[ \t]*\{\{([^}]|\}[^}])*\}\}[ \t\r]*$", ""),
        (r"(?s)\{\{.*?\}\}", VALUE),
        (r"(?m)(^|\s)#.*$", ""),
    ];
    let texts = IGNORE_FILES.map(|name| files.text(&folder.join(name)).ok().flatten());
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
