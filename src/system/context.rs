//! Everything that a run takes from its surroundings, captured once.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow};
use chrono::{DateTime, Utc};

use super::config::{Config, ConfigPlace, MachineName, NO_FILE};
use super::signals::Supervisor;
use crate::diagnostic::Preferences;
use crate::model::change::FileChange;
use crate::model::shell::ShellLine;
use crate::model::time::Stamp;
use crate::system::files::Files;

/// The environment, the clock and the config. No other code reads any of them directly.
#[derive(Clone)]
pub struct Context {
    pub cwd: PathBuf,
    /// `cwd` is then the root.
    pub is_cwd_gone: bool,
    /// `$HOME`.
    pub user_home: PathBuf,
    /// The deployed set-up, "the home": `~/.claude` unless a variable names another.
    pub home: PathBuf,
    pub state_dir: PathBuf,
    pub config_file: PathBuf,
    /// Where manifests are, unless the source has them.
    pub provisions_dir: PathBuf,
    pub config: Arc<Config>,
    pub machine: MachineName,
    /// The instant that this round grades at.
    pub now: Stamp,
    pub supervisor: Supervisor,
    /// What checks read: the disk, or another view of it.
    pub files: Files,
    /// The machine's own files, where programs and repositories are found.
    pub disk: Files,
    #[cfg(test)]
    pub stand_in: Option<StandIn>,
    variables: Arc<Variables>,
    pinned_clock: Option<Stamp>,
}

/// The environment. An empty variable counts as unset.
pub struct Variables(pub HashMap<OsString, OsString>);

impl Variables {
    pub fn capture() -> Self {
        Self(std::env::vars_os().filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }
}

/// The variables that can name the home, strongest first.
const HOME_VARIABLES: [&str; 2] = ["BOB_HOME", "CLAUDE_CONFIG_DIR"];

/// `$HOME` on a machine of which nothing is known.
pub const NO_HOME: &str = "/nonexistent";

impl Context {
    /// `finding_ids` are those that the config may ignore.
    pub fn capture(finding_ids: &[&str]) -> Result<Self> {
        let user_home = std::env::home_dir().context("there is no home folder; set HOME")?;
        // A deleted working directory is no project, and should not stop the rest of the report.
        let cwd = std::env::current_dir().ok();
        let context = Self::new(
            Files::disk(),
            Variables::capture(),
            cwd.clone().unwrap_or("/".into()),
            &user_home,
            finding_ids,
        )?;
        Ok(Self { is_cwd_gone: cwd.is_none(), ..context })
    }

    /// For a result that one person's config must not change.
    pub fn capture_without_config() -> Result<Self> {
        let mut variables = Variables::capture();
        variables.0.insert("BOB_CONFIG".into(), NO_FILE.into());
        let user_home = std::env::home_dir().unwrap_or_else(|| NO_HOME.into());
        let cwd = std::env::current_dir().context("the working directory is gone")?;
        Self::new(Files::disk(), variables, cwd, &user_home, &[])
    }

    /// A machine with no config, no variables and no files of its own, on which `home` is deployed.
    /// `PATH` stays, for starting git and a shell.
    pub fn on_any_machine(&self, files: &Files, home: Option<&Path>) -> Result<Self> {
        let kept = self.var("PATH").map(|path| ("PATH", path));
        let set = [("BOB_CONFIG", NO_FILE.as_ref()), ("BOB_MANAGED_DIR", NO_HOME.as_ref())];
        let all = set.into_iter().chain(kept).chain(home.map(|home| ("BOB_HOME", home.as_ref())));
        let variables = Variables(all.map(|(name, value)| (name.into(), value.into())).collect());
        let context =
            Self::new(files.clone(), variables, self.cwd.clone(), Path::new(NO_HOME), &[])?;
        Ok(Self {
            #[cfg(test)]
            stand_in: self.stand_in.clone(),
            disk: self.disk.clone(),
            supervisor: self.supervisor.clone(),
            ..context
        })
    }

    /// The same machine and moment, with these folders as its `PATH`.
    pub fn with_search_path(&self, folders: &[PathBuf]) -> Result<Self> {
        Ok(self.with_variable("PATH", std::env::join_paths(folders)?))
    }

    pub fn with_variable(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut variables = Variables(self.variables.0.clone());
        variables.0.insert(name.into(), value.into());
        Self { variables: Arc::new(variables), ..self.clone() }
    }

    /// The same machine and moment, as the `changes` would leave it.
    pub fn after<'a>(&self, changes: impl IntoIterator<Item = &'a FileChange>) -> Self {
        Self { files: self.files.after(changes), ..self.clone() }
    }

    pub fn new(
        files: Files,
        variables: Variables,
        cwd: PathBuf,
        user_home: &Path,
        finding_ids: &[&str],
    ) -> Result<Self> {
        let user_home: PathBuf = cwd.join(user_home).components().collect();
        let named =
            |name: &str| variables.get(name).map(|path| resolve(Path::new(path), &cwd, &user_home));
        let xdg =
            |name: &str, default: &str| named(name).unwrap_or_else(|| user_home.join(default));
        let ConfigPlace { file: config_file, provisions: provisions_dir } =
            ConfigPlace::find(&files, named("BOB_CONFIG"), &xdg("XDG_CONFIG_HOME", ".config"))?;
        let config = Config::load(&files, &config_file, finding_ids)?;
        let pinned_clock = variables.get("BOB_NOW").map(pinned_clock).transpose()?;
        Ok(Self {
            home: HOME_VARIABLES
                .into_iter()
                .find_map(named)
                .unwrap_or_else(|| user_home.join(".claude")),
            state_dir: named("BOB_STATE_DIR")
                .unwrap_or_else(|| xdg("XDG_STATE_HOME", ".local/state").join("bob")),
            machine: machine_name(&variables, &config)?,
            now: pinned_clock.unwrap_or_else(system_clock),
            supervisor: Supervisor::default(),
            cwd,
            is_cwd_gone: false,
            #[cfg(test)]
            stand_in: None,
            user_home,
            config_file,
            provisions_dir,
            config: Arc::new(config),
            disk: files.clone(),
            files,
            variables: Arc::new(variables),
            pinned_clock,
        })
    }

    pub fn preferences(&self) -> Preferences<'_> {
        let ignores = self.config.ignores().collect();
        Preferences { ignores, user_home: &self.user_home, editor: self.editor() }
    }

    /// The editor by its own name: `${EDITOR:-vi}` does not paste in fish, nor in zsh with a flag.
    fn editor(&self) -> ShellLine {
        let named = ["VISUAL", "EDITOR"].into_iter().find_map(|name| self.var(name)?.to_str());
        match named.map(str::trim).filter(|editor| !editor.is_empty()) {
            Some(editor) if self.disk.is_executable(Path::new(editor)) => {
                ShellLine::default().arg(editor)
            }
            named => match named.and_then(shlex::split).filter(|words| !words.is_empty()) {
                Some(words) => words.into_iter().fold(ShellLine::default(), ShellLine::arg),
                None => ShellLine::new("vi"),
            },
        }
    }

    /// Looks at the clock and the files again, for the next round of a command that loops.
    pub fn start_round(&mut self) {
        self.files.forget();
        self.now = self.pinned_clock.unwrap_or_else(system_clock);
    }

    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(name)
    }

    /// The absolute path that a variable holds.
    pub fn path_var(&self, name: &str) -> Option<PathBuf> {
        self.var(name).map(|path| self.resolve(Path::new(path)))
    }

    /// The variable that named the home, if one did.
    pub fn home_variable(&self) -> Option<&'static str> {
        HOME_VARIABLES.into_iter().find(|name| self.var(name).is_some())
    }

    /// A path from the command line or a variable, made absolute.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.resolve_from(&self.cwd, path)
    }

    /// A path from a file in `folder`, made absolute.
    pub fn resolve_from(&self, folder: &Path, path: &Path) -> PathBuf {
        resolve(path, folder, &self.user_home)
    }

    /// A path from the config, made absolute. A relative one starts at the config's own folder.
    pub fn configured(&self, path: &Path) -> PathBuf {
        self.resolve_from(crate::model::path::folder_of(&self.config_file), path)
    }

    /// The folders of `PATH`. Relative ones are left out: they would find a project's own programs.
    pub fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(self.var("PATH").unwrap_or(OsStr::new("/usr/bin:/bin")))
            .filter(|folder| folder.is_absolute())
    }

    /// Where a program is installed. A name with a slash is a path, and is not searched for.
    pub fn find_program(&self, program: &Path) -> Option<PathBuf> {
        if program.components().count() > 1 {
            return Some(self.resolve(program))
                .filter(|path| self.disk.presence(path).is_surely_there());
        }
        self.search_path()
            .map(|folder| folder.join(program))
            .find(|path| self.disk.is_executable(path))
    }

    /// A config that declares none takes in whichever machine publishes.
    pub fn declares_other_machines(&self) -> bool {
        self.config.fleet.machines().any(|known| known.name != self.machine)
    }
}

fn resolve(path: &Path, folder: &Path, user_home: &Path) -> PathBuf {
    let absolute =
        path.strip_prefix("~").map_or_else(|_| folder.join(path), |rest| user_home.join(rest));
    absolute.components().collect()
}

#[expect(clippy::disallowed_methods, reason = "this is the one clock")]
fn system_clock() -> Stamp {
    Stamp(Utc::now())
}

fn pinned_clock(text: &OsStr) -> Result<Stamp> {
    let instant = DateTime::parse_from_rfc3339(&text.to_string_lossy()).map_err(|_| {
        anyhow!("BOB_NOW is not a time such as 2026-06-30T12:00:00Z; correct or unset it")
    })?;
    Ok(Stamp(instant.to_utc()))
}

fn machine_name(variables: &Variables, config: &Config) -> Result<MachineName> {
    if let Some(name) = variables.get("BOB_MACHINE") {
        let name = name.to_string_lossy().into_owned();
        return MachineName::try_from(name).map_err(|cause| anyhow!("BOB_MACHINE: {cause}"));
    }
    let from_kernel =
        || MachineName::from_host_name(&rustix::system::uname().nodename().to_string_lossy());
    Ok(config.machine.clone().unwrap_or_else(from_kernel))
}

/// Gives the exit code and the output for a command and its input, where the files are only in memory.
#[cfg(test)]
pub type StandIn =
    Arc<dyn Fn(&std::process::Command, &[u8]) -> Option<(i32, Vec<u8>)> + Send + Sync>;
