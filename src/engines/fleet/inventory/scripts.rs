//! The user's own files that a command runs, and the libraries that those load. What the system
//! provides differs by machine, and is left out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::digest;
use super::skeleton::Skeleton;
use crate::claude::launch::Launch;
use crate::claude::libraries::{MOST_NAMES, code_lines, references};
use crate::claude::start::expand::ShellVariables;
use crate::claude::start::plan::{self, Follow, Need};
use crate::claude::{Setup, inventory, secrecy};
use crate::model::path::{folder_of, name_of, normalize_lexically};
use crate::model::secrets::Writing;
use crate::syntax::shell::{Script, Word, interpreters};
use crate::system::files::Files;

/// More files than this are a vendored package.
const MOST_FILES: usize = 32;
const MOST_COMMANDS: usize = 64;

pub struct OwnCode<'a> {
    finder: CodeFinder<'a>,
    skeleton: Skeleton,
    /// Those that the command itself names, in order. They need not exist.
    pub scripts: Vec<PathBuf>,
}

impl<'a> OwnCode<'a> {
    pub fn of(setup: &'a Setup<'a>, launch: &Launch, plugin_root: Option<&'a Path>) -> Self {
        let (finder, skeleton) = (CodeFinder { setup, plugin_root }, Skeleton::of(launch));
        let mut scripts = finder.scripts_in(launch.script());
        let mut seen: HashSet<_> = scripts.iter().cloned().collect();
        // The plan of a whole line leaves out what it cannot reach, so each command is tried alone too.
        let commands = skeleton.commands.iter().take(MOST_COMMANDS);
        let later = commands.flat_map(|words| finder.scripts_in(&Script::of_words(words.clone())));
        scripts.extend(later.filter(|script| seen.insert(script.clone())));
        Self { finder, skeleton, scripts }
    }

    /// The digest of each script and library, the command's logic and its arguments. A plugin's version speaks
    /// for its libraries.
    pub fn essence(&self, files: &Files) -> String {
        let mut code = self.scripts.clone();
        if self.finder.plugin_root.is_none() {
            let commands = self.skeleton.commands.iter().take(MOST_COMMANDS);
            code.extend(commands.filter_map(|words| self.finder.sourced_by(words)));
            code = self.finder.with_libraries(files, code);
        }
        let digests = code.iter().map(|file| digest::of_file(self.finder.setup.context(), file));
        // For the command's own scripts, a finding says so.
        let helpers = code.iter().skip(self.scripts.len());
        let stuck = helpers.filter(|it| {
            is_script(files, it) && !files.is_executable(it) && may_be_started(files, it, &code)
        });
        let modes = stuck.map(|file| format!("{} is not executable", name_of(file)));
        let arguments = self.skeleton.arguments.join(" | ");
        let arguments =
            digest::comparable(self.finder.setup.context(), &arguments, Writing::Setting);
        digests.chain(modes).chain(self.skeleton.logic()).chain([arguments]).collect()
    }
}

/// Whether one of the `scripts` names `helper`, other than to source it or hand it to an interpreter.
fn may_be_started(files: &Files, helper: &Path, scripts: &[PathBuf]) -> bool {
    let name = name_of(helper);
    let reads_it =
        |word: &str| matches!(word, "." | "source") || interpreters::named(word).is_some();
    let starts_it = |line: &str| {
        line.split_once(&name).is_some_and(|(before, _)| !before.split([' ', '(']).any(reads_it))
    };
    let others = scripts.iter().filter(|script| *script != helper);
    others
        .filter_map(|script| digest::text_of(files, script))
        .any(|text| code_lines(&text).any(starts_it))
}

struct CodeFinder<'a> {
    setup: &'a Setup<'a>,
    plugin_root: Option<&'a Path>,
}

impl CodeFinder<'_> {
    fn scripts_in(&self, script: &Script) -> Vec<PathBuf> {
        let context = self.setup.context();
        let folders = [self.plugin_root, Some(&context.home), Some(&context.user_home)];
        // A path with a space that leads nowhere may be a whole command line in quotes.
        let is_own = |path: &PathBuf| {
            let inside = folders.iter().flatten().find_map(|folder| path.strip_prefix(folder).ok());
            inside.is_some_and(|inside| {
                !inside.to_string_lossy().contains(char::is_whitespace)
                    || context.files.is_present(path)
            })
        };
        let variables = ShellVariables::new(self.setup, self.plugin_root);
        let needs = plan::plan(variables, script, Follow::CommandOnly).needs;
        needs.iter().filter_map(Need::own_script).map(Path::to_owned).filter(is_own).collect()
    }

    fn sourced_by(&self, words: &[Word]) -> Option<PathBuf> {
        let [program, file, ..] = words else { return None };
        let file = ShellVariables::new(self.setup, self.plugin_root).expand(file).ok()?.text;
        Some(normalize_lexically(file.as_ref()))
            .filter(|file| matches!(&*program.raw, "." | "source") && self.is_library(file, None))
    }

    fn with_libraries(&self, files: &Files, mut code: Vec<PathBuf>) -> Vec<PathBuf> {
        let mut seen: HashSet<_> = code.iter().map(|file| files.real_path(file)).collect();
        let mut next = 0;
        while code.len() < MOST_FILES
            && let Some(file) = code.get(next)
        {
            let mut found = self.loaded_by(file);
            found.retain(|library| seen.insert(files.real_path(library)));
            found.truncate(MOST_FILES - code.len());
            code.append(&mut found);
            next += 1;
        }
        code
    }

    /// Whatever variable a name starts with, it is looked for beside the script and in the home.
    fn loaded_by(&self, script: &Path) -> Vec<PathBuf> {
        let context = self.setup.context();
        let Some(code) =
            digest::text_of(&context.files, script).filter(|text| !text.contains('\0'))
        else {
            return Vec::new();
        };
        let text = digest::portable(context, &code);
        let real = context.files.real_path(script);
        let beside = [folder_of(script), folder_of(&real)];
        let find = |name: String| {
            let places: Vec<_> = match (name.strip_prefix("~/.claude/"), name.strip_prefix("~/")) {
                (Some(inside), _) => vec![context.home.join(inside)],
                (_, Some(inside)) => vec![context.user_home.join(inside)],
                _ => {
                    let below = name.split_once('/').map(|(_variable, below)| below);
                    let names = [Some(name.trim_start_matches('/')), below].into_iter().flatten();
                    let folders = beside.into_iter().chain([&*context.home]);
                    folders.flat_map(|it| names.clone().map(move |name| it.join(name))).collect()
                }
            };
            let libraries = |place: &PathBuf| {
                let mut files = matching(&context.files, &normalize_lexically(place));
                files.retain(|file| beside.iter().any(|it| self.is_library(file, Some(it))));
                Some(files).filter(|files| !files.is_empty())
            };
            places.iter().find_map(libraries).unwrap_or_default()
        };
        let programs = names_without_ending(&text)
            .flat_map(find)
            .filter(|file| is_script(&context.files, file));
        references(&text).into_iter().flat_map(find).chain(programs).collect()
    }

    /// `~/.bashrc`, `.env` and an installed package belong to one machine.
    fn is_library(&self, file: &Path, beside: Option<&Path>) -> bool {
        let context = self.setup.context();
        let beside = beside.filter(|folder| !context.user_home.starts_with(folder));
        let mut folders = [&*context.home].into_iter().chain(beside);
        let inside = folders.find_map(|folder| file.strip_prefix(folder).ok());
        inside.is_some_and(|inside| !inside.iter().any(inventory::is_installed))
            && !secrecy::is_credential_file(file)
            && context.files.presence(file).is_surely_a_file()
    }
}

/// `path` itself, or for `lib/*.sh` the files that it stands for.
fn matching(files: &Files, path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().and_then(|name| name.to_str());
    let Some(ending) = name.and_then(|name| name.strip_prefix('*')) else {
        return vec![path.to_owned()];
    };
    let entries = files.paths_in(folder_of(path)).unwrap_or_default().into_iter();
    entries.filter(|it| it.to_string_lossy().ends_with(ending)).collect()
}

fn is_script(files: &Files, file: &Path) -> bool {
    files.head(file, 2).is_ok_and(|start| start.as_deref() == Some(b"#!"))
}

/// Paths such as `$DIR/check`, which may be a program's or a log's.
fn names_without_ending(text: &str) -> impl Iterator<Item = String> {
    let is_between = |c: char| !c.is_alphanumeric() && !"_.~/-".contains(c);
    let words = code_lines(text).flat_map(move |line| line.split(is_between));
    let is_bare = |word: &&str| word.rsplit_once('/').is_some_and(|(_, name)| !name.contains('.'));
    words.filter(is_bare).take(MOST_NAMES).map(String::from)
}
