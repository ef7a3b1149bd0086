//! Whether a hook, a helper or a server can start: looks on this machine for what its plan needs.

mod any_clone;
mod personal_home;
mod quoting;
mod script;
mod script_text;
mod syntax;

use std::path::{Path, PathBuf};

use super::hooks::start::{MISSING, PROGRAM_MISSING, UNQUOTED_PATH};
use crate::claude::shell::expand::ShellVariables;
use crate::claude::shell::interpreters::{Interpreter, WhenMissing};
use crate::claude::shell::plan::{self, Need, Remark, Tested, Wanted};
use crate::claude::shell::syntax::Script;
use crate::claude::shell::{Exit, Launch};
use crate::claude::{Setup, under_this_home};
use crate::diagnostic::{Diagnostic, Rule};
use crate::model::file_error::FileError;
use crate::model::secrets::{MASK, mask_command};
use crate::model::text::shortened;
use crate::project::{Invocation, Machine};
use crate::system::files::Files;

/// A reason why it cannot start. The caller knows what follows from that.
pub struct Obstacle {
    pub diagnostic: Diagnostic,
    /// The whole command then exits with this; never `Exit::Own`.
    pub exit: Exit,
}

#[derive(Default)]
pub struct Inspection {
    pub obstacles: Vec<Obstacle>,
    pub remarks: Vec<Remark>,
    /// The files that it runs.
    pub scripts: Vec<PathBuf>,
    pub errors: Vec<FileError>,
}

/// What is started, which decides the variables that its command can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launched {
    /// A helper such as the status line counts as one.
    Hook,
    Server,
    PluginPart,
}

impl Launched {
    pub fn unless_in(self, plugin_root: Option<&Path>) -> Self {
        if plugin_root.is_some() { Self::PluginPart } else { self }
    }
}

pub struct Inspector<'a> {
    pub machine: &'a Machine<'a>,
    pub setup: &'a Setup<'a>,
    pub invocation: Invocation,
    pub launch: &'a Launch,
    pub launched: Launched,
    /// Another folder where its author may expect a relative script to be found.
    pub own_folder: Option<&'a Path>,
}

impl Obstacle {
    /// `denies` says that the failing command itself exits with 2.
    fn new(diagnostic: Diagnostic, need: &Need, denies: bool) -> Self {
        let exit = match need.exit {
            Exit::Own if denies => Exit::Denial,
            Exit::Own => Exit::Failure,
            other => other,
        };
        Self { diagnostic, exit }
    }
}

impl Inspector<'_> {
    pub fn inspect(&self, variables: ShellVariables<'_>, script: &Script) -> Inspection {
        let mut found = Inspection::default();
        if self.launch.command.trim().is_empty() {
            let diagnostic = MISSING.at(&self.launch.span, "the command is empty");
            found.obstacles.push(Obstacle { diagnostic, exit: Exit::Failure });
            return found;
        }
        let personal = self.machine.any_clone.and_then(|clone| self.personal_home(clone, script));
        if let Some(obstacle) = personal {
            let is_certain = obstacle.diagnostic.certain;
            found.obstacles.push(obstacle);
            if is_certain {
                return found;
            }
        }
        match self.syntax_of_line(script) {
            Ok(obstacle) => found.obstacles.extend(obstacle),
            Err(error) => found.errors.push(error),
        }
        if found.obstacles.iter().any(|obstacle| obstacle.exit == Exit::Denial) {
            return found;
        }
        let mut plan = plan::plan(variables, script);
        // Where the interpreter is missing too, it is the shell that fails, and that denies nothing.
        if plan.needs.iter().any(|need| matches!(&need.target, Wanted::Program(name) if self.find(name, need) == Some(None))) {
            plan.needs.iter_mut().filter(|need| need.exit == Exit::Own).for_each(|need| need.exit = Exit::Failure);
        }
        for remark in plan.remarks {
            match (remark, plan.needs.last()) {
                (Remark::Unquoted { variable, splits: true, certain }, Some(need))
                    if self.machine.any_clone.is_none() =>
                {
                    let cause = format!("${variable} is not in quotes, and its value has a space");
                    let diagnostic = UNQUOTED_PATH
                        .at(&self.launch.span, &cause)
                        .note_if(!certain)
                        .with_fix(quoting::quoted_variable(self.launch, &variable))
                        .help(format!("write \"${variable}\""));
                    let diagnostic = diagnostic.one_of(
                        variable,
                        self.launch.span.location(),
                        format!("hooks do not run, because {cause}"),
                    );
                    found.obstacles.push(Obstacle::new(
                        diagnostic,
                        need,
                        matches!(need.target, Wanted::Behind(_, by) if denies(Some(by))),
                    ));
                }
                (remark, _) => found.remarks.push(remark),
            }
        }
        for need in plan.needs.iter().filter(|need| need.tested != Tested::Runnability) {
            let in_doubt = !need.certain
                && (need.tested == Tested::Nothing || matches!(need.target, Wanted::Program(_)));
            let soften = |obstacle: Obstacle| Obstacle {
                diagnostic: obstacle.diagnostic.note_if(in_doubt),
                ..obstacle
            };
            match self.obstacles_to(need) {
                Ok(obstacles) => found.obstacles.extend(obstacles.into_iter().map(soften)),
                Err(error) => found.errors.push(error),
            }
            match &need.target {
                Wanted::Direct(path) | Wanted::Behind(path, _) => found.scripts.push(path.clone()),
                // Nothing after a `cd` that fails is reached.
                Wanted::Folder(folder)
                    if self.setup.context().files.presence(folder).is_surely_absent() =>
                {
                    break;
                }
                _ => {}
            }
        }
        found
    }

    fn obstacles_to(&self, need: &Need) -> Result<Vec<Obstacle>, FileError> {
        let span = &self.launch.span;
        let one = |diagnostic, denies| Ok(vec![Obstacle::new(diagnostic, need, denies)]);
        let missing = |path: &Path, denies| {
            let diagnostic = match self.machine.any_clone {
                Some(clone) => self.missing_from(clone, path),
                None => Some(self.missing(path)),
            };
            diagnostic.map_or(Ok(Vec::new()), |diagnostic| one(diagnostic, denies))
        };
        let (path, interpreter) = match &need.target {
            Wanted::Program(name) => return Ok(self.program(name, need).into_iter().collect()),
            Wanted::Unexpanded(text, interpreter) => {
                let help = match (&self.launch.args, self.launched) {
                    (None, _) => {
                        "write \"$HOME\" for `~`, and put variables in double quotes".into()
                    }
                    (_, Launched::Hook) => "no shell takes part here, so write the path out".into(),
                    _ => format!("no shell takes part here, so {}", self.portable_start()),
                };
                let cause = format!(
                    "{} is not expanded as it is written, so it does not exist",
                    mask_command(text)
                );
                let fix = quoting::expanded_tilde(self.launch);
                return one(MISSING.at(span, cause).help(help).with_fix(fix), denies(*interpreter));
            }
            Wanted::OnWindows(text, interpreter) => {
                let cause = format!("{} is a Windows path", mask_command(text));
                // Under WSL a Windows program can open it.
                let diagnostic = MISSING
                    .at(span, cause)
                    .note_if(self.setup.context().var("WSL_DISTRO_NAME").is_some());
                return one(diagnostic, denies(*interpreter));
            }
            Wanted::Folder(path) | Wanted::Direct(path) => (path, None),
            Wanted::Behind(path, interpreter) => (path, Some(*interpreter)),
        };
        let located = self.machine.any_clone.map_or(Some(path.clone()), |clone| clone.locate(path));
        let Some(path) = &located else { return Ok(Vec::new()) };
        let is_folder = matches!(need.target, Wanted::Folder(_));
        match (self.setup.context().files.metadata(path)?, interpreter) {
            (Some(_), _) if is_folder => Ok(Vec::new()),
            (None, _) if is_folder => missing(path, syntax::shell_is_dash()),
            (Some(found), _) if found.is_file() => {
                let mut obstacles = match interpreter {
                    Some(by) => self.interpreted_script(path, by, need)?,
                    None => self.direct_script(path, need)?,
                };
                if need.tested == Tested::Nothing {
                    let left_out =
                        self.machine.any_clone.and_then(|clone| self.untracked(clone, path));
                    obstacles.extend(
                        left_out.map(|found| Obstacle::new(found, need, denies(interpreter))),
                    );
                }
                Ok(obstacles)
            }
            // Python and Node can run a folder. dash reads one as an empty script.
            (Some(found), Some(by)) if !(found.is_dir() && by.is_shell()) => Ok(Vec::new()),
            (Some(_), _) => one(self.missing(path), false),
            _ if need.tested == Tested::Existence || self.is_found_elsewhere(path, interpreter) => {
                Ok(Vec::new())
            }
            _ => missing(path, denies(interpreter)),
        }
    }

    fn is_found_elsewhere(&self, path: &Path, interpreter: Option<&Interpreter>) -> bool {
        let endings = match interpreter.map(|interpreter| interpreter.when_missing) {
            Some(WhenMissing::Tries(endings)) => endings,
            _ => &[],
        };
        let relative = self.setup.start().and_then(|start| path.strip_prefix(start).ok());
        let beside = self.own_folder.zip(relative).map(|(folder, rest)| folder.join(rest));
        let with_ending =
            endings.iter().map(|ending| PathBuf::from(format!("{}{ending}", path.display())));
        with_ending
            .chain(beside)
            .any(|candidate| self.setup.context().files.presence(&candidate).is_surely_a_file())
    }

    fn about(&self, rule: &'static Rule, path: &Path, fault: &str) -> Diagnostic {
        rule.about(path, format!("{} {fault}", path.display())).declared_at(&self.launch.span)
    }

    fn missing(&self, path: &Path) -> Diagnostic {
        match under_this_home(self.setup.context(), path)
            .filter(|here| self.setup.context().files.presence(here).is_surely_a_file())
        {
            Some(here) => self.about(
                &MISSING,
                path,
                &format!("is in another home (yours is {})", here.display()),
            ),
            None if self.setup.context().files.presence(path).is_surely_a_folder() => {
                self.about(&MISSING, path, "is a folder")
            }
            None => self.about(
                &MISSING,
                &without_arguments(&self.setup.context().files, path),
                "does not exist",
            ),
        }
    }

    /// Where the program is. The outer `None` is for a `PATH` that is not known.
    fn find(&self, name: &str, need: &Need) -> Option<Option<PathBuf>> {
        if let Some(clone) = self.machine.any_clone {
            // Every program is taken to be installed, unless it cannot be.
            let is_a_line =
                self.launch.args.is_some() && name.contains(' ') && !name.starts_with('/');
            // The clone may lie in a home itself, and `name` has its variables expanded.
            let is_personal = clone.homes.named_in(name).is_some()
                && !Path::new(name).starts_with(&clone.files.root);
            return (is_a_line || is_personal).then_some(None);
        }
        let start = self.setup.start().unwrap_or(Path::new("/"));
        let mut candidates = std::env::split_paths(need.search_path.as_ref()?)
            .map(|folder| start.join(folder).join(name));
        Some(candidates.find(|candidate| self.setup.context().files.is_executable(candidate)))
    }

    fn program(&self, name: &str, need: &Need) -> Option<Obstacle> {
        let Some(found) = self.find(name, need)? else {
            // A word on a line of its own may be an argument that was pasted after a line break.
            let is_stray = self.launch.command.lines().skip(1).any(|line| line.trim() == name);
            let shown =
                if is_stray { MASK.to_owned() } else { shortened(&mask_command(name), 300) };
            let diagnostic = match name.contains(' ') && self.launch.args.is_some() {
                true => MISSING
                    .at(&self.launch.span, "`command` is one program, and is not split into words")
                    .help("move the other words to `args`"),
                false => self
                    .absent_program(&shown, PROGRAM_MISSING.at(&self.launch.span, absence(&shown))),
            };
            return Some(Obstacle::new(diagnostic, need, false));
        };
        self.lost_interpreter(&found, need)
    }

    fn absent_program(&self, name: &str, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic
            .one_of(
                name,
                self.launch.span.location(),
                format!("hooks do not run, because {}", absence(name)),
            )
            .note_if(self.launch.is_powershell || self.invocation == Invocation::Unattended)
    }
}

fn absence(program: &str) -> String {
    format!("{program} {}", if program.contains('/') { "does not exist" } else { "is not on PATH" })
}

/// Whether the interpreter exits with 2 when its script is not there.
fn denies(interpreter: Option<&Interpreter>) -> bool {
    match interpreter.map(|interpreter| interpreter.when_missing) {
        Some(WhenMissing::Denies) => true,
        Some(WhenMissing::DeniesIfDash) => syntax::shell_is_dash(),
        _ => false,
    }
}

/// A path that does not exist may be a whole command line in quotes, whose arguments can be secret.
fn without_arguments(files: &Files, path: &Path) -> PathBuf {
    let Some(existing) = path.ancestors().find(|folder| files.presence(folder).is_surely_there())
    else {
        return path.to_owned();
    };
    let rest = path.strip_prefix(existing).unwrap_or(path).to_string_lossy();
    match rest.split_once(char::is_whitespace) {
        Some((first, more))
            if more.contains(['=', ':', ' ']) || more.starts_with('-') || !more.contains('.') =>
        {
            existing.join(format!("{first} {MASK}"))
        }
        _ => path.to_owned(),
    }
}
