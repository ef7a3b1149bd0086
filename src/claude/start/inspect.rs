//! Looks on this machine for what a command's plan needs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::exit::ExitStatus;
use super::expand::ShellVariables;
use super::obstacle::{Fault, Inspection, Obstacle, ScriptFault};
use super::plan::{self, Follow, LaunchPlan, Need, Remark, Runs, Tested, Wanted};
use super::{any_clone, quoting, script, syntax, variables};
use crate::claude::home::under_this_home;
use crate::claude::launch::Launch;
use crate::claude::session::Session;
use crate::claude::start::shells::is_dash;
use crate::model::file_error::FileError;
use crate::model::secrets::MASK;
use crate::syntax::shell;
use crate::syntax::shell::interpreters::{Interpreter, WhenMissing};
use crate::system::files::{Files, Presence};

/// A fault, and the status with which the command that has it ends.
type Failure = (Fault, ExitStatus);

/// `own_folder` is another one where its author may expect a relative script to be found.
pub fn inspect(
    launch: &Launch,
    variables: ShellVariables<'_>,
    own_folder: Option<&Path>,
) -> Inspection {
    let session = variables.session;
    let mut found = Inspection {
        unassigned: variables::unassigned([launch.script()].into_iter()),
        ..Inspection::default()
    };
    let of_line = |fault, exit| Obstacle { fault, exit, runs: Runs::Always, needed_by: None };
    if launch.command.trim().is_empty() {
        found.obstacles.push(of_line(Fault::EmptyCommand, ExitStatus::OtherFailure));
        return found;
    }
    if let Some(fault) =
        session.home.any_clone.and_then(|clone| any_clone::personal_home(clone, launch))
    {
        let is_needed = matches!(fault, Fault::PersonalHome { is_needed: true, .. });
        found.obstacles.push(of_line(fault, ExitStatus::OtherFailure));
        if is_needed {
            return found;
        }
    }
    if !launch.is_powershell && launch.args.is_none() {
        match syntax::of_code(session, "sh", &launch.command, launch.script(), launch.span.path()) {
            Ok(None) => {}
            Ok(Some((fault, exit))) => {
                found.obstacles.push(of_line(fault, exit));
                return found;
            }
            Err(error) => found.errors.push(error),
        }
    }
    let mut plan = plan::plan(variables, launch.script(), Follow::Scripts);
    let inspector = Inspector { session, files: &session.context().files, launch, own_folder };
    inspector.add_needs(&plan, &mut found);
    let scripts =
        || plan.conduct.scripts.iter().map(|file| &file.parsed().1).chain([launch.script()]);
    found.unassigned = variables::unassigned(scripts());
    found.may_read_input = plan.conduct.is_partial && !found.scripts.is_empty()
        || scripts().any(variables::may_read_input);
    for remark in std::mem::take(&mut plan.remarks) {
        match inspector.split_path(&plan, &remark) {
            Some(obstacle) => found.obstacles.insert(0, obstacle),
            None => found.remarks.push(remark),
        }
    }
    Inspection { conduct: plan.conduct, ..found }
}

struct Inspector<'a> {
    session: &'a Session<'a>,
    files: &'a Files,
    launch: &'a Launch,
    own_folder: Option<&'a Path>,
}

impl Inspector<'_> {
    fn add_needs(&self, plan: &LaunchPlan, found: &mut Inspection) {
        /// Each takes a pass over the whole command, and nobody reads more.
        const MOST_OBSTACLES: usize = 64;
        // Where the interpreter is missing too, it is the shell that fails, and that denies nothing.
        let mut without_program = HashSet::new();
        let mut warned_of_bash = HashSet::new();
        let (sure, unsure): (Vec<_>, Vec<_>) = plan.needs.iter().partition(|need| {
            !matches!(need.target, Wanted::Bash(_)) || need.runs == Runs::Always && is_fatal(need)
        });
        for need in sure.into_iter().chain(unsure).filter(|need| need.tested != Tested::Runnability)
        {
            found.scripts.extend(need.own_script().map(Path::to_owned));
            if found.obstacles.len() >= MOST_OBSTACLES {
                continue;
            }
            let failures = self.failures_of(need).unwrap_or_else(|error| {
                found.errors.push(error);
                Vec::new()
            });
            for (fault, mut status) in failures {
                match need.target {
                    Wanted::Program(_) => drop(without_program.insert(need.start)),
                    Wanted::Bash(_)
                        if !warned_of_bash.insert(need.needed_by.as_ref().map(|by| &by.path)) =>
                    {
                        continue;
                    }
                    _ if without_program.contains(&need.start) => status = ExitStatus::OtherFailure,
                    _ => {}
                }
                let exit = plan.exit_after(need, status);
                let is_tested =
                    need.tested != Tested::Nothing && !matches!(need.target, Wanted::Program(_));
                let Some(runs) = weighed(need, exit) else { continue };
                let runs = if is_tested { Runs::Always } else { runs };
                if found.obstacles.iter().any(|known| known.fault == fault && known.runs <= runs) {
                    continue;
                }
                let needed_by = if matches!(need.target, Wanted::Bash(_)) {
                    None
                } else {
                    need.needed_by.clone()
                };
                found.obstacles.push(Obstacle { fault, exit, runs, needed_by });
            }
            // Nothing after a `cd` that fails is reached.
            if matches!(&need.target, Wanted::Folder(folder) if self.files.presence(folder).is_surely_absent())
            {
                break;
            }
        }
    }

    /// A variable outside quotes is an obstacle where its value has a space today.
    fn split_path(&self, plan: &LaunchPlan, remark: &Remark) -> Option<Obstacle> {
        let Remark::Unquoted { variable, splits: true, start } = remark else { return None };
        if self.session.home.any_clone.is_some() {
            return None;
        }
        let need = plan.needs.iter().rfind(|need| need.start == *start)?;
        let status = match need.target {
            Wanted::Behind(_, by) => self.status_without_script(Some(by)),
            _ => ExitStatus::OtherFailure,
        };
        Some(Obstacle {
            fault: Fault::Unquoted {
                variable: variable.clone(),
                fixed: quoting::with_quotes(self.launch, variable),
            },
            exit: plan.exit_after(need, status),
            runs: need.runs,
            needed_by: None,
        })
    }

    fn failures_of(&self, need: &Need) -> Result<Vec<Failure>, FileError> {
        let failure = match &need.target {
            Wanted::Program(name) => {
                self.program(name, need).map(|fault| (fault, ExitStatus::OtherFailure))
            }
            Wanted::Unexpanded(path, by) => {
                let fixed = quoting::with_home_variable(self.launch, path);
                Some((
                    Fault::Unexpanded { path: path.clone(), fixed },
                    self.status_without_script(*by),
                ))
            }
            Wanted::OnWindows(path, by) => {
                let is_under_wsl = self.session.context().var("WSL_DISTRO_NAME").is_some();
                Some((
                    Fault::WindowsPath { path: path.clone(), is_under_wsl },
                    self.status_without_script(*by),
                ))
            }
            Wanted::Code(code, by) if by.is_shell() => {
                let script = shell::parse(code);
                syntax::of_code(self.session, by.name(), code, &script, self.launch.span.path())?
            }
            Wanted::Code(..) => None,
            Wanted::Bash(word) => self.bash_word(word, need)?,
            Wanted::Folder(path)
            | Wanted::Direct(path)
            | Wanted::Behind(path, _)
            | Wanted::Sourced(path) => {
                return self
                    .session
                    .home
                    .own_file(path)
                    .map_or(Ok(Vec::new()), |path| self.file(&path, need));
            }
        };
        Ok(Vec::from_iter(failure))
    }

    fn bash_word(&self, word: &'static str, need: &Need) -> Result<Option<Failure>, FileError> {
        let home = self.session.home;
        let script =
            need.needed_by.as_ref().and_then(|by| Some((home.own_file(&by.path)?, by.line)));
        let place = script.as_ref().map_or(self.launch.span.path(), |(path, _)| path);
        let (is_fatal, is_option) = (is_fatal(need), word == "pipefail");
        // Newer versions of dash have that option.
        if is_option
            && syntax::refusal(self.session, need.shell, &["-o", "pipefail"], b"", place)?.is_none()
        {
            return Ok(None);
        }
        let fault = match script {
            Some((path, _))
                if need.runs != Runs::Always && syntax::asks_for_bash(self.session, &path)? =>
            {
                return Ok(None);
            }
            Some((path, line)) => self.about(&path, ScriptFault::BashWord { word, line, is_fatal }),
            None => Fault::BashWord { word, is_fatal },
        };
        Ok(Some((
            fault,
            if ends_the_shell(word) { ExitStatus::Two } else { ExitStatus::OtherFailure },
        )))
    }

    fn file(&self, path: &Path, need: &Need) -> Result<Vec<Failure>, FileError> {
        let clone = self.session.home.any_clone;
        let (interpreter, when_missing) = match need.target {
            Wanted::Behind(_, by) => (Some(by), self.status_without_script(Some(by))),
            Wanted::Folder(_) | Wanted::Sourced(_)
                if is_dash(self.session.context(), need.shell) =>
            {
                (None, ExitStatus::Two)
            }
            _ => (None, ExitStatus::OtherFailure),
        };
        let presence = self.files.presence(path);
        if presence == Presence::Unknown {
            self.files.metadata(path)?;
        }
        let faults = match (presence, &need.target) {
            (Presence::Absent, Wanted::Folder(_)) => vec![(self.missing(path), when_missing)],
            (_, Wanted::Folder(_)) => Vec::new(),
            (Presence::File, _) => {
                let faults = script::faults(self.session, path, need, self.launch.args.is_none())?;
                let mut faults: Vec<_> = faults
                    .into_iter()
                    .map(|(fault, status)| (Some(self.about(path, fault)), status))
                    .collect();
                if need.tested == Tested::Nothing
                    && let Some((left_out, fault)) =
                        clone.and_then(|clone| any_clone::not_added(clone, self.launch, path))
                {
                    faults.push((Some(self.about(&left_out, fault)), when_missing));
                }
                faults
            }
            (Presence::Absent, _)
                if need.tested == Tested::Existence
                    || self.is_found_elsewhere(path, interpreter) =>
            {
                Vec::new()
            }
            (Presence::Absent, _) => vec![(self.missing(path), when_missing)],
            // Python and Node can run a folder. dash reads one as an empty script.
            (_, Wanted::Behind(_, by)) if presence != Presence::Folder || !by.is_shell() => {
                Vec::new()
            }
            (Presence::Other, Wanted::Sourced(_)) => Vec::new(),
            _ => vec![(Some(self.missing_here(path, false)), ExitStatus::OtherFailure)],
        };
        Ok(faults.into_iter().filter_map(|(fault, status)| Some((fault?, status))).collect())
    }

    fn is_found_elsewhere(&self, path: &Path, interpreter: Option<&Interpreter>) -> bool {
        let endings = match interpreter.map(|interpreter| interpreter.when_missing) {
            Some(WhenMissing::Tries(endings)) => endings,
            _ => &[],
        };
        let relative = self.session.start().and_then(|start| path.strip_prefix(start).ok());
        let beside = self.own_folder.zip(relative).map(|(folder, rest)| folder.join(rest));
        let with_ending =
            endings.iter().map(|ending| PathBuf::from(format!("{}{ending}", path.display())));
        with_ending
            .chain(beside)
            .any(|candidate| self.files.presence(&candidate).is_surely_a_file())
    }

    fn about(&self, path: &Path, fault: ScriptFault) -> Fault {
        Fault::Script { path: path.to_owned(), real_path: self.files.real_path(path), fault }
    }

    /// `None` where it is missing only until something is installed.
    fn missing(&self, path: &Path) -> Option<Fault> {
        let Some(clone) = self.session.home.any_clone else {
            return Some(self.missing_here(path, false));
        };
        Some(match any_clone::missing(self.session.context(), clone, path)? {
            ScriptFault::Missing { may_be_installed, .. } => {
                self.missing_here(path, may_be_installed)
            }
            fault => self.about(path, fault),
        })
    }

    fn missing_here(&self, path: &Path, may_be_installed: bool) -> Fault {
        if let Some(here) = under_this_home(self.session.context(), path)
            && self.files.presence(&here).is_surely_a_file()
        {
            let fixed =
                quoting::in_this_home(self.launch, path, &here, &self.session.context().user_home);
            return self.about(path, ScriptFault::InAnotherHome { here, fixed });
        }
        if self.files.presence(path).is_surely_a_folder() {
            return self.about(path, ScriptFault::IsFolder);
        }
        let path = without_arguments(self.files, path);
        let absent_folder = self.files.absent_folder_above(&path);
        self.about(&path, ScriptFault::Missing { absent_folder, may_be_installed })
    }

    fn program(&self, name: &str, need: &Need) -> Option<Fault> {
        let is_a_line =
            self.launch.args.is_some() && need.needed_by.is_none() && name.contains(' ');
        match script::find_program(self.session, name, need) {
            script::Search::Found(program) => {
                let missing = script::missing_interpreter(self.session, &program, need)?;
                Some(self.about(&program, missing))
            }
            script::Search::PathUnknown if !is_a_line || name.starts_with('/') => None,
            _ if is_a_line => Some(Fault::NotSplit),
            _ => {
                let is_stray = self.launch.command.lines().skip(1).any(|line| line.trim() == name);
                Some(Fault::ProgramMissing((!is_stray).then(|| name.to_owned())))
            }
        }
    }

    fn status_without_script(&self, interpreter: Option<&Interpreter>) -> ExitStatus {
        match interpreter.map(|interpreter| interpreter.when_missing) {
            Some(WhenMissing::Denies) => ExitStatus::Two,
            Some(WhenMissing::DeniesIfDash) if is_dash(self.session.context(), "sh") => {
                ExitStatus::Two
            }
            _ => ExitStatus::OtherFailure,
        }
    }
}

/// Whether the shell ends at this word of bash's.
fn is_fatal(need: &Need) -> bool {
    need.is_fatal || matches!(need.target, Wanted::Bash(word) if ends_the_shell(word))
}

/// dash goes on after a command that it does not know, but not after these.
fn ends_the_shell(word: &str) -> bool {
    word == "pipefail" || word.starts_with('$')
}

/// How surely the hook depends on `need`, without which it ends with `exit`. `None` where a script
/// means to do without.
fn weighed(need: &Need, exit: ExitStatus) -> Option<Runs> {
    // `(: "${a:0:1}") 2>/dev/null && …` asks which shell this is.
    let is_probe = need.is_handled && need.is_silenced && exit != ExitStatus::Two;
    if is_probe && matches!(need.target, Wanted::Bash(word) if word.starts_with('$')) {
        return None;
    }
    if need.needed_by.is_none() || exit == ExitStatus::Two || matches!(need.target, Wanted::Bash(_))
    {
        return Some(need.runs);
    }
    let goes_on = exit != ExitStatus::OtherFailure;
    if need.is_handled || goes_on && need.is_silenced {
        return None;
    }
    Some(if goes_on && !need.is_of_the_setup { Runs::Conditionally } else { need.runs })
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
