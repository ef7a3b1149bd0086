//! Looks on this machine for what a hook needs, and says what follows where it is not there.

use std::path::{Path, PathBuf};

use super::expand::Unknown;
use super::interpreters::{Interpreter, WhenMissing};
use super::lexer::Script;
use super::plan::{self, Exit, Need, Remark, Target, Tested};
use super::{Depth, Hook, Session, Trigger};
use crate::claude::settings::Power;
use crate::claude::{Checked, under_this_home};
use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::model::path::{folder_of, name_of};
use crate::model::text::{mask_secrets, shortened};
use crate::system::process::Program;
use crate::system::read::{self, FileError};

/// The shell that Claude Code hands a command to.
const SHELL: &str = "/bin/sh";

/// Words of bash that dash parses, and fails on only if it gets that far.
const BASHISMS: [&str; 3] = ["[[", "pipefail", "source"];

/// The kernel reads no more of a `#!` line than this.
const FIRST_LINE_BYTES: usize = 512;

struct Judge<'a> {
    session: &'a Session<'a>,
    hook: &'a Hook,
}

pub fn judge(session: &Session<'_>, hook: &Hook) -> Checked {
    let mut checked = Checked::default();
    let judge = Judge { session, hook };
    let script = hook.split();
    if let Some(finding) = judge.syntax(&script) {
        let is_fatal = finding.is_drift();
        checked.findings.push(finding);
        if is_fatal {
            return checked;
        }
    }
    let mut plan = plan::plan(session, &script);
    // Where the interpreter is missing too, it is the shell that fails, and that denies nothing.
    if plan
        .needs
        .iter()
        .any(|need| matches!(&need.target, Target::Program(name) if judge.lacks(name, need)))
    {
        plan.needs
            .iter_mut()
            .filter(|need| need.exit == Exit::Own)
            .for_each(|need| need.exit = Exit::Replaced);
    }
    checked
        .findings
        .extend(plan.remarks.iter().map(|remark| judge.remark(remark, plan.needs.last())));
    for need in plan.needs.iter().filter(|need| need.tested != Tested::Runnability) {
        checked.add(judge.need(need));
        // Nothing after a `cd` that fails is reached.
        if matches!(&need.target, Target::Folder(folder) if !folder.exists()) {
            break;
        }
    }
    checked
}

impl Judge<'_> {
    fn syntax(&self, script: &Script) -> Option<Finding> {
        let Hook { command, file, line, own_shell, .. } = self.hook;
        let bashism = BASHISMS
            .iter()
            .find(|word| command.split([' ', '\n', ';']).any(|other| other == **word));
        if script.surely_valid && bashism.is_none()
            || *own_shell
            || self.session.depth == Depth::FilesOnly
        {
            return None;
        }
        // `-n` makes the shell read the command and run none of it.
        let answer = Program::new(self.session.context, SHELL)
            .args(["-n", "-c", "--", command])
            .run()
            .ok()?;
        let shell =
            if shell_is_dash() { format!("{SHELL} (dash, not bash)") } else { SHELL.to_owned() };
        let fault = |cause: &str, denies| {
            self.fault(
                Id::HookShellSyntax,
                &format!("{}: {shell} {cause}", self.place()),
                denies,
                self.hook.edit(),
            )
        };
        let finding = match answer.code? {
            0 => fault(&format!("may not know `{}`", bashism.filter(|_| shell_is_dash())?), false)
                .note_if(true),
            _ => fault("cannot parse this command", true),
        };
        Some(finding.at_line(file, *line))
    }

    fn need(&self, need: &Need) -> Result<Vec<Finding>, FileError> {
        let (path, interpreter) = match &need.target {
            Target::Program(name) => {
                let missing = self.missing_program(name, None, need);
                return Ok(missing
                    .map(|finding| finding.note_if(!need.certain))
                    .into_iter()
                    .collect());
            }
            Target::Unexpanded(text, interpreter) => {
                let cause = format!(
                    "{}: {text} is not expanded as it is written, so it does not exist",
                    self.place()
                );
                let fault = self.fault(
                    Id::HookMissing,
                    &cause,
                    denies(need, *interpreter),
                    self.hook.edit(),
                );
                return Ok(vec![
                    fault.at_line(&self.hook.file, self.hook.line).note_if(!need.certain),
                ]);
            }
            Target::Folder(folder) if read::metadata(folder)?.is_some() => return Ok(Vec::new()),
            Target::Folder(folder) => {
                let denies = need.exit == Exit::Denial || need.exit == Exit::Own && shell_is_dash();
                return Ok(vec![self.missing_script(folder, denies).note_if(!need.certain)]);
            }
            Target::Direct(path) => (path, None),
            Target::Behind(path, interpreter) => (path, Some(*interpreter)),
        };
        let findings = match read::metadata(path)? {
            Some(found) if interpreter.is_some() && found.is_file() => {
                read::open(path, &found).map(|_| Vec::new())?
            }
            Some(_) if interpreter.is_some() => Vec::new(),
            Some(found) if found.is_file() => self.direct_script(path, need)?,
            _ if need.tested == Tested::Existence || self.is_found_elsewhere(path, interpreter) => {
                Vec::new()
            }
            _ => vec![self.missing_script(path, denies(need, interpreter))],
        };
        let in_doubt = !need.certain && need.tested == Tested::Nothing;
        Ok(findings.into_iter().map(|finding| finding.note_if(in_doubt)).collect())
    }

    /// Node adds an ending by itself, and a skill's hook may count on running in the skill's folder.
    fn is_found_elsewhere(&self, path: &Path, interpreter: Option<&Interpreter>) -> bool {
        let endings = match interpreter.map(|interpreter| interpreter.when_missing) {
            Some(WhenMissing::Tries(endings)) => endings,
            _ => &[],
        };
        let in_project = self.session.project.and_then(|project| path.strip_prefix(project).ok());
        let beside_skill = in_project
            .filter(|_| self.hook.pointer.is_none())
            .map(|rest| folder_of(&self.hook.file).join(rest));
        let with_ending =
            endings.iter().map(|ending| PathBuf::from(format!("{}{ending}", path.display())));
        with_ending.chain(beside_skill).any(|candidate| candidate.is_file())
    }

    fn missing_script(&self, path: &Path, denies: bool) -> Finding {
        let cause = match under_this_home(self.session.context, path).filter(|here| here.is_file())
        {
            Some(here) => {
                format!("{} is in another home (yours is {})", path.display(), here.display())
            }
            None if path.is_dir() => format!("{} is a folder", path.display()),
            None => format!("{} does not exist", path.display()),
        };
        self.fault(Id::HookMissing, &cause, denies, self.hook.edit()).at(path)
    }

    fn direct_script(&self, path: &Path, need: &Need) -> Result<Vec<Finding>, FileError> {
        let mut findings = Vec::new();
        let mut add = |id, fault: &str, remedy| {
            findings.push(
                self.fault(
                    id,
                    &format!("{} {fault}", path.display()),
                    need.exit == Exit::Denial,
                    remedy,
                )
                .at(path),
            );
        };
        if !read::is_executable(path) {
            add(
                Id::HookNotExecutable,
                "is not executable",
                Remedy::MakeExecutable(read::physical(path)),
            );
        }
        let start = read::head(path, FIRST_LINE_BYTES)?.unwrap_or_default();
        let Some(start) = start.strip_prefix(b"#!") else { return Ok(findings) };
        let first_line =
            String::from_utf8_lossy(start.split(|&byte| byte == b'\n').next().unwrap_or_default());
        if first_line.ends_with('\r') {
            add(
                Id::HookCrlf,
                "has Windows line endings",
                Remedy::StripCarriageReturns(read::physical(path)),
            );
        }
        findings.extend(
            shebang_program(&first_line)
                .and_then(|name| self.missing_program(name, Some(path), need)),
        );
        Ok(findings)
    }

    /// Whether the program is known not to be there.
    fn lacks(&self, name: &str, need: &Need) -> bool {
        let start = self.session.project.unwrap_or(Path::new("/"));
        let is_in = |folder: PathBuf| read::is_executable(&start.join(folder).join(name));
        let search_path =
            need.search_path.as_ref().filter(|_| self.session.depth != Depth::FilesOnly);
        search_path.is_some_and(|search_path| !std::env::split_paths(search_path).any(is_in))
    }

    /// `script` is the file whose `#!` line names the program, if one does.
    fn missing_program(&self, name: &str, script: Option<&Path>, need: &Need) -> Option<Finding> {
        if !self.lacks(name, need) {
            return None;
        }
        let absent = if name.contains('/') { "does not exist" } else { "is not on PATH" };
        let name = shortened(&mask_secrets(name), 80);
        let (file, line, remedy) = match script {
            Some(script) => (script, 1, Remedy::edit(script, 1)),
            None => (self.hook.file.as_path(), self.hook.line, self.hook.edit()),
        };
        let cause = match script {
            Some(script) => format!("{} needs {name}, which {absent}", script.display()),
            None => format!("{name} {absent}"),
        };
        let finding = self
            .fault(Id::HookProgramMissing, &cause, need.exit == Exit::Denial, remedy)
            .at_line(file, line);
        let plural = format!("hooks do not run, because {name} {absent}");
        // A shell of the hook's own has built-in commands that `sh` lacks.
        Some(finding.one_of(name, self.label(), plural).note_if(self.hook.own_shell))
    }

    fn remark(&self, remark: &Remark, last_need: Option<&Need>) -> Finding {
        let (id, one, many) = match remark {
            Remark::Unquoted { variable, splits: true, certain } => {
                let cause = format!(
                    "{}: ${variable} is not in quotes, and its value has a space",
                    self.place()
                );
                let denies = last_need.is_some_and(
                    |need| matches!(need.target, Target::Behind(_, by) if denies(need, Some(by))),
                );
                let plural = format!(
                    "hooks do not run, because ${variable} is not in quotes and its value has a space"
                );
                let fault = self.fault(Id::HookUnquotedPath, &cause, denies, self.hook.edit());
                return fault
                    .at_line(&self.hook.file, self.hook.line)
                    .one_of(variable, self.label(), plural)
                    .note_if(!certain);
            }
            Remark::Unquoted { .. } => (
                Id::HookUnquotedPath,
                "has a path variable outside quotes, so it breaks where that path has a space",
                "have a path variable outside quotes, so they break where that path has a space",
            ),
            Remark::Relative => (
                Id::HookRelativePath,
                "works only from the project's root; start its path with \"$CLAUDE_PROJECT_DIR\"",
                "work only from the project's root; start their paths with \"$CLAUDE_PROJECT_DIR\"",
            ),
            Remark::AbsoluteHome => (
                Id::HookAbsoluteHome,
                "spells out this machine's home, so it breaks on others; use \"$HOME\"",
                "spell out this machine's home, so they break on others; use \"$HOME\"",
            ),
            Remark::Unchecked(Unknown::Project) => (
                Id::HookUnchecked,
                "depends on the project; check it with bob doctor --project",
                "depend on the project; check them with bob doctor --project",
            ),
            Remark::Unchecked(Unknown::Opaque) => (
                Id::HookUnchecked,
                "is not fully checked: only running it would show what it starts",
                "are not fully checked, since only running them would show what they start",
            ),
        };
        let note =
            Finding::note(id, format!("{}: this {} hook {one}", self.place(), self.hook.event()));
        note.at_line(&self.hook.file, self.hook.line).one_of(
            one,
            self.label(),
            format!("hooks {many}"),
        )
    }

    /// A fault with its effect. `denies` says that the failure comes out as exit code 2.
    fn fault(&self, id: Id, cause: &str, denies: bool, remedy: Remedy) -> Finding {
        let (consequence, effect) = self.effect(denies);
        Finding::drift(id, consequence, format!("{cause}; {effect}"), remedy)
    }

    fn effect(&self, denies: bool) -> (Consequence, String) {
        match &self.hook.trigger {
            Trigger::Event { power: Power::Blocks(what), .. } if !self.hook.detached => {
                match denies {
                    true => (Consequence::LockedOut, format!("every {what} will be blocked")),
                    false => (Consequence::GuardOff, "this guard is off".to_owned()),
                }
            }
            Trigger::Event { name, .. } => {
                (Consequence::GuardOff, format!("this {name} hook does not run"))
            }
            Trigger::StatusLine => {
                (Consequence::NotLoaded, "the status line stays blank".to_owned())
            }
        }
    }

    fn place(&self) -> String {
        format!("{}:{}", self.hook.file.display(), self.hook.line)
    }

    /// Names the hook without showing its command, whose arguments can be secrets.
    fn label(&self) -> String {
        match &self.hook.pointer {
            Some(_) => {
                format!("{} ({}:{})", self.hook.event(), name_of(&self.hook.file), self.hook.line)
            }
            None => format!("{} ({})", self.hook.event(), self.place()),
        }
    }
}

fn shell_is_dash() -> bool {
    read::physical(Path::new(SHELL)).ends_with("dash")
}

/// Whether the hook exits with 2 when the script that `need` names is not there.
fn denies(need: &Need, interpreter: Option<&Interpreter>) -> bool {
    match (need.exit, interpreter.map(|interpreter| interpreter.when_missing)) {
        (Exit::Denial, _) | (Exit::Own, Some(WhenMissing::Denies)) => true,
        (Exit::Own, Some(WhenMissing::DeniesIfDash)) => shell_is_dash(),
        _ => false,
    }
}

/// The program that a `#!` line starts, looking through `env`. `None` where `env`'s flags hide it.
fn shebang_program(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let interpreter = words.next()?;
    if !interpreter.ends_with("/env") || !Path::new(interpreter).exists() {
        return Some(interpreter);
    }
    // Linux hands `env` the rest of the line as one word, unless `-S` splits it.
    let rest = line.trim().strip_prefix(interpreter)?.trim_start();
    if cfg!(target_os = "linux") && !rest.starts_with('-') && !rest.contains('=') {
        return Some(rest).filter(|rest| !rest.is_empty());
    }
    let program =
        words.find(|word| *word != "-S" && (!word.contains('=') || word.starts_with("PATH=")))?;
    Some(program)
        .filter(|program| !program.starts_with('-') && !program.contains(['=', '$', '"', '\'']))
}
