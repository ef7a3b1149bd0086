//! Tells a `.claude` that is deployed into a home from a project's own. No sign settles it alone:
//! a project can have a `.profile`, and dotfiles can have a `package.json`.

use std::path::Path;

use crate::claude::document::ConfigFile;
use crate::claude::facts::PROJECT_VARIABLE;
use crate::claude::facts::files::SETTINGS;
use crate::claude::facts::keys;
use crate::claude::launch::Launch;
use crate::model::path::folder_of;
use crate::syntax::json::Node;
use crate::syntax::shell::Statement;
use crate::system::context::Context;
use crate::system::files::GitTree;

/// Files that are of use only in a home.
const HOME_FILES: [&str; 7] = [
    ".bashrc",
    ".bash_profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".hushlogin",
    ".stow-local-ignore",
];
/// Those that projects have too, for a host such as Heroku, git's `include` or a shared terminal.
const AMBIGUOUS_FILES: [&str; 4] = [".profile", ".gitconfig", ".tmux.conf", ".vimrc"];
/// The usual names of a dotfiles package for Claude Code.
const PACKAGES: [&str; 3] = ["claude", "claude-code", "home"];
#[rustfmt::skip]
const PROJECT_FILES: [&str; 16] = [
    "src", "package.json", "Cargo.toml", "pyproject.toml", "setup.py", "requirements.txt", "go.mod",
    "Gemfile", "pom.xml", "build.gradle", "build.gradle.kts", "composer.json", "mix.exs",
    "CMakeLists.txt", "Package.swift", "Procfile",
];

const WEAK: u8 = 1;
const STRONG: u8 = 2;
/// This many weak signs make a strong one.
const MANY_SIGNS: usize = 3;

/// Whether more speaks for a home than for a project, both around `folder` and in its commands.
pub fn is_deployed(context: &Context, files: &GitTree, folder: &Path) -> bool {
    let holder = folder_of(folder);
    let has_any = |names: &[&str]| names.iter().any(|name| files.has_name(&holder.join(name)));
    // In a repository of code, `home` is the name of a page or a package.
    let is_in_code = || PROJECT_FILES.iter().any(|name| files.has_name(&files.root.join(name)));
    let is_package = folder_of(holder) == files.root
        && PACKAGES.iter().any(|name| holder.ends_with(name))
        && !(holder.ends_with("home") && is_in_code());
    let settings = ConfigFile::read(context, &folder.join(SETTINGS));
    let words = settings.root().map(command_words).unwrap_or_default();
    let is_own_file =
        |path: &str| Path::new(path).extension().is_some() && files.has(&holder.join(path));
    let from_home = || words.iter().filter_map(|word| below(word, &["~", "$HOME"]));
    let from_project = || words.iter().filter_map(|word| in_project(word));
    let weight = |strong: bool, weak: bool| if strong { STRONG } else { WEAK * u8::from(weak) };

    let runs_own_from_home =
        from_home().any(|path| path.starts_with(".claude/") && is_own_file(path));

    // A project's settings cannot have these.
    let has_users_keys = settings
        .root()
        .is_some_and(|root| keys::NOT_IN_PROJECTS.iter().any(|key| root.at(key).is_some()));
    let weak_signs = usize::from(runs_own_from_home)
        + usize::from(has_users_keys)
        + AMBIGUOUS_FILES.iter().filter(|name| has_any(&[name])).count();
    let for_home = weight(is_package || has_any(&HOME_FILES), false)
        + weight(weak_signs >= MANY_SIGNS, weak_signs > 0);
    let for_project = weight(false, has_any(&PROJECT_FILES))
        + weight(from_project().any(is_own_file), from_project().next().is_some());
    for_home > for_project
}

/// The words of every command at or below `value`, without quotes and braces.
fn command_words(value: Node<'_>) -> Vec<String> {
    let Some(launch) = Launch::declared_by(value) else {
        return value.children().flat_map(command_words).collect();
    };
    let words = launch.script().statements().flat_map(Statement::all_words);
    // One that has spaces may be a command line for another shell.
    let pieces = words.flat_map(|word| word.raw.split_whitespace());
    pieces.map(|word| word.replace(['"', '\'', '{', '}'], "")).collect()
}

fn below<'w>(word: &'w str, anchors: &[&str]) -> Option<&'w str> {
    anchors.iter().find_map(|anchor| word.strip_prefix(anchor)?.strip_prefix('/'))
}

/// The path from the project's root, if `word` is one.
fn in_project(word: &str) -> Option<&str> {
    let is_relative = word.starts_with(|c: char| c == '.' || c.is_alphanumeric())
        && word.contains('/')
        && !word.contains([':', '=', '@'])
        && (word.starts_with("./") || Path::new(word).extension().is_some());
    let anchored = word.strip_prefix('$').and_then(|word| below(word, &[PROJECT_VARIABLE]));
    anchored.or(is_relative.then_some(word))
}
