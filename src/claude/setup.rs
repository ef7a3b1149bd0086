//! All that the rules judge: a session, with its servers, memory, scripts, programs and links resolved.
//! Each part is loaded when it is first asked for.

use std::ffi::OsStr;
use std::ops::Deref;
use std::path::Path;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::any_clone::AnyClone;
use super::checkout::{self, Exposure, Worktree};
use super::facts::files::{CLAUDE_FOLDER, MEMORY_FILE, SKILL_FILE};
use super::folder::ConfigFolder;
use super::home::Home;
use super::hooks::{Hook, Owner};
use super::installed::{self, Install};
use super::launch::Launch;
use super::links::{self, DeadLink};
use super::mcp::{Server, Servers};
use super::memory::Memory;
use super::plugins::Contents;
use super::session::{Place, Session};
use super::start::expand::ShellVariables;
use super::start::plan::{self, Follow};
use super::start::{self, Inspection};
use super::strays::{self, ConfigDir, Strays};
use crate::model::path::folder_of;
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::time::Stamp;
use crate::syntax::front_matter::FrontMatter;
use crate::system::git::Repo;
use crate::system::parallel;

pub struct Setup<'a> {
    session: Session<'a>,
    servers: OnceLock<Servers>,
    memory: OnceLock<Memory>,
}

impl<'a> Deref for Setup<'a> {
    type Target = Session<'a>;

    fn deref(&self) -> &Session<'a> {
        &self.session
    }
}

impl<'a> From<Session<'a>> for Setup<'a> {
    fn from(session: Session<'a>) -> Self {
        Self { session, servers: OnceLock::new(), memory: OnceLock::new() }
    }
}

impl<'a> Setup<'a> {
    /// Without a `place`, what applies in every folder.
    pub fn new(home: &'a Home<'a>, place: Option<Place>) -> Self {
        Session::new(home, place).into()
    }

    /// Set where the question is what holds in any clone of a repository, and not on this machine.
    pub fn any_clone(&self) -> Option<&'a AnyClone<'a>> {
        self.home.any_clone
    }

    /// Parses the hooks' own shell scripts, on every core where there is much to parse.
    pub fn parse_scripts(&self) {
        const MUCH: usize = 8 * 1024;
        let mut scripts = Vec::new();
        for hook in self.standing_hooks() {
            let Some(launch) = &hook.launch else { continue };
            let plan = plan::plan(
                ShellVariables::new(self, hook.plugin_root()),
                launch.script(),
                Follow::CommandOnly,
            );
            let paths = plan.needs.iter().filter_map(|need| self.home.own_file(need.own_script()?));
            scripts
                .extend(paths.filter_map(|path| self.home.shells.file(self.context(), &path).ok()));
        }
        scripts.retain(|script| script.is_unparsed_shell(self.context()));
        let is_much = scripts.iter().map(|script| script.bytes.len()).sum::<usize>() > MUCH;
        parallel::map_busy(&scripts, if is_much { 1 } else { usize::MAX }, |script| {
            script.parsed().1.is_whole()
        });
    }

    pub fn servers(&self) -> &Servers {
        self.servers.get_or_init(|| Servers::load(self))
    }

    pub fn memory(&self) -> &Memory {
        self.memory.get_or_init(|| Memory::load(self))
    }

    /// `None` for a hook that runs no command.
    pub fn start_of_hook(&self, hook: &Hook) -> Option<Inspection> {
        let own_folder = (hook.owner == Owner::Extension).then(|| folder_of(hook.span.path()));
        Some(start::inspect(
            hook.launch.as_ref()?,
            ShellVariables::new(self, hook.plugin_root()),
            own_folder,
        ))
    }

    pub fn start_of_helper(&self, launch: &Launch, plugin_root: Option<&Path>) -> Inspection {
        start::inspect(launch, ShellVariables::new(self, plugin_root), None)
    }

    /// `None` for a server that is no local program.
    pub fn start_of_server(&self, server: &Server) -> Option<Inspection> {
        let mut variables = ShellVariables::new(self, server.plugin_root.as_deref());
        if let Some(path) = &server.search_path {
            variables.assign("PATH", Some(path));
        }
        Some(start::inspect(server.launch.as_ref()?, variables, None))
    }

    /// The UTF-16 units of a file that a hook prints, where it has more than `most`.
    pub fn length_above(&self, file: &Path, most: usize) -> Option<usize> {
        let (files, file) = (&self.context().files, self.home.own_file(file)?);
        files.metadata(&file).ok()?.filter(|found| found.len > most as u64)?;
        Some(files.text(&file).ok()??.trim().encode_utf16().count()).filter(|it| *it > most)
    }

    pub fn is_old_bash(&self, shell: &str) -> bool {
        start::shells::is_old_bash(self.context(), shell)
    }

    pub fn is_macos(&self) -> bool {
        start::shells::is_macos(self.context())
    }

    /// Whether `path` is of a plugin that somebody else maintains.
    pub fn is_fetched(&self, path: &Path) -> bool {
        self.home.plugin_records().is_fetched(path)
    }

    /// The value that the shell gives a variable, whatever the settings say.
    pub fn shells_variable(&self, name: &str) -> Option<&OsStr> {
        self.context().var(name)
    }

    pub fn now(&self) -> Stamp {
        self.context().now
    }

    pub fn program_of(&self, hook: &Hook) -> Redacted {
        hook.program(self.context())
    }

    pub fn user_home(&self) -> &Path {
        &self.context().user_home
    }

    pub fn monitors_of(&self, plugin: &Contents) -> Vec<Launch> {
        plugin.monitors(self.context())
    }

    /// Each `claude` on `PATH`.
    pub fn installs(&self) -> Vec<Install> {
        installed::on_path(self.context()).collect()
    }

    /// Each `CLAUDE.md` and skill in git below the start. They load once a file beside them is read.
    pub fn nested_files(&self) -> Vec<PathBuf> {
        let Some(Place { start, root, .. }) = &self.place else { return Vec::new() };
        let (context, own) = (self.context(), start.join(CLAUDE_FOLDER));
        let Ok(Some(repo)) = Repo::around(context, start) else { return Vec::new() };
        let is_skill = |path: &Path| {
            path.ends_with(SKILL_FILE)
                && path.ancestors().nth(2).is_some_and(|it| it.ends_with(".claude/skills"))
        };
        let is_nested = |path: &PathBuf| {
            folder_of(path) != start
                && !path.starts_with(&own)
                && (path.ends_with(MEMORY_FILE) || is_skill(path))
        };
        let tracked = repo
            .indexed(&[start.strip_prefix(root).unwrap_or(start).to_owned()])
            .unwrap_or_default();
        let mut nested: Vec<_> =
            tracked.iter().map(|file| root.join(&file.path)).filter(is_nested).collect();
        nested.sort();
        nested
    }

    /// Whether the file at `path` is written as a skill, and can move into a folder of its name with nothing missing it.
    pub fn is_lone_skill(&self, path: &Path) -> bool {
        let (files, name) = (&self.context().files, name_of(path));
        let text = files.text(path).ok().flatten().unwrap_or_default();
        let is_imported = self.memory().files.iter().any(|it| files.is_same_file(&it.path, path));
        let is_run = self
            .declared_hooks()
            .filter_map(|hook| hook.launch.as_ref())
            .flat_map(Launch::texts)
            .any(|it| it.contains(&name));
        FrontMatter::read(&text).get("description").is_some()
            && !(name.starts_with('_') || is_imported || is_run || files.is_link(path))
            && !files.is_present(&path.with_extension("").join(SKILL_FILE))
    }

    pub fn dead_links(&self, folder: &ConfigFolder) -> Vec<DeadLink> {
        links::dead_in(self.home, folder)
    }

    pub fn strays(&self, folder: &ConfigFolder) -> Strays {
        let files = &self.context().files;
        let is_imported =
            |path: &Path| self.memory().files.iter().any(|it| files.is_same_file(&it.path, path));
        Strays::of(self.context(), folder, &is_imported)
    }

    pub fn config_dir(&self) -> Option<ConfigDir> {
        strays::config_dir(self.context())
    }

    pub fn exposure(&self, folder: &ConfigFolder) -> Option<Exposure> {
        checkout::exposure(self.context(), folder)
    }

    pub fn worktree(&self) -> Option<Worktree<'_>> {
        Worktree::at(self.context(), self.place.as_ref()?)
    }
}
