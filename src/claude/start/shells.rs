//! What the sessions of one round share about scripts: each file is read and parsed once, and each
//! question is put to a shell once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::exit::ExitStatus;
use crate::claude::facts::SHELL;
use crate::model::file_error::FileError;
use crate::syntax::shell::interpreters::{self, Interpreter};
use crate::syntax::shell::{self, MOST_BYTES, Script};
use crate::system::context::Context;
use crate::system::context::NO_HOME;
use crate::system::process::Finished;
use crate::system::process::{Program, RunError};

/// The start of a file that is run.
pub struct ScriptFile {
    /// One byte past the limit, where the file is longer.
    pub bytes: Vec<u8>,
    parsed: OnceLock<(String, Script)>,
}

/// A shell, its flags, and the text that it is given.
type Question = (&'static str, Vec<&'static str>, Vec<u8>);

#[derive(Default)]
pub struct Shells {
    files: Mutex<HashMap<PathBuf, Arc<ScriptFile>>>,
    answers: Mutex<HashMap<Question, Result<Option<Refusal>, RunError>>>,
}

/// A shell's answer to text that it cannot parse.
#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    /// The line that it names, if it names one.
    pub line: Option<usize>,
    /// How the shell ends when it gets there.
    pub status: ExitStatus,
}

impl ScriptFile {
    /// The file read as shell, whatever it is written in.
    pub fn parsed(&self) -> &(String, Script) {
        self.parsed.get_or_init(|| {
            let text = String::from_utf8_lossy(&self.bytes).into_owned();
            let script = shell::parse(&text);
            (text, script)
        })
    }

    pub fn is_unparsed_shell(&self, context: &Context) -> bool {
        let line = self.shebang().filter(|_| self.parsed.get().is_none() && self.is_text());
        let program = line.as_deref().and_then(|line| shebang_program(context, line));
        program.and_then(interpreters::named).is_some_and(Interpreter::is_shell)
    }

    /// What follows `#!` on the first line.
    pub fn shebang(&self) -> Option<String> {
        shebang(&self.bytes)
    }

    pub fn is_text(&self) -> bool {
        !self.bytes.contains(&0)
    }
}

pub fn shebang(start: &[u8]) -> Option<String> {
    /// The kernel reads no more of the line than this.
    const LONGEST: usize = 512;
    let line = start[..start.len().min(LONGEST)]
        .strip_prefix(b"#!")?
        .split(|&byte| byte == b'\n')
        .next()?;
    Some(String::from_utf8_lossy(line).into_owned())
}

/// The program that a `#!` line starts, looking through `env`. `None` where `env`'s flags hide it.
pub fn shebang_program<'a>(context: &Context, line: &'a str) -> Option<&'a str> {
    let mut words = line.split_whitespace();
    let interpreter = words.next()?;
    if !interpreter.ends_with("/env") || context.disk.presence(interpreter).is_surely_absent() {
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

/// Whether the shell with this name is dash on this machine.
pub fn is_dash(context: &Context, shell: &str) -> bool {
    shell == "dash"
        || shell == "sh" && context.disk.real_path(Path::new(sh(context))).ends_with("dash")
}

/// What runs as `sh`. For a repository's files that is the strictest which a clone may have.
fn sh(context: &Context) -> &'static str {
    const DASH: &str = "/bin/dash";
    let is_any_machine = context.user_home == Path::new(NO_HOME);
    if is_any_machine && context.disk.is_executable(Path::new(DASH)) { DASH } else { SHELL }
}

/// Whether `shell`, a path or a name, is the bash 3.2 that macOS has as `/bin/bash` and `/bin/sh`.
pub fn is_old_bash(context: &Context, shell: &str) -> bool {
    is_macos(context)
        && context
            .find_program(Path::new(shell))
            .is_some_and(|it| context.disk.real_path(&it).starts_with("/bin"))
}

pub fn is_macos(context: &Context) -> bool {
    context.disk.is_present(Path::new("/System/Library/CoreServices/SystemVersion.plist"))
}

impl Shells {
    pub fn file(&self, context: &Context, path: &Path) -> Result<Arc<ScriptFile>, FileError> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = files.get(path) {
            return Ok(Arc::clone(known));
        }
        let bytes = context.files.head(path, MOST_BYTES + 1)?.unwrap_or_default();
        let file = Arc::new(ScriptFile { bytes, parsed: OnceLock::new() });
        Ok(Arc::clone(files.entry(path.to_owned()).or_insert(file)))
    }

    /// Whether `shell` refuses `text`, which it gets on its standard input. With `-n` it runs none of it.
    pub fn refusal(
        &self,
        context: &Context,
        shell: &'static str,
        flags: &[&'static str],
        text: &[u8],
    ) -> Result<Option<Refusal>, RunError> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let ask = || {
            let program = Program::new(context, if shell == "sh" { sh(context) } else { shell });
            let program = program
                .without_env(&["BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS"])
                .env(&[("LC_ALL", "C")]);
            match program.args(["-n"]).args(flags).input(text.to_vec()).run() {
                Ok(answer) if answer.code.is_none() => Err(answer.failure()),
                Ok(answer) => Ok(Refusal::of(&answer)),
                // A missing shell is reported by itself.
                Err(RunError::NotInstalled(_)) => Ok(None),
                Err(error) => Err(error),
            }
        };
        answers.entry((shell, flags.to_vec(), text.to_vec())).or_insert_with(ask).clone()
    }
}

impl Refusal {
    /// At an error inside `[[ ]]`, some versions of bash complain and stop, but exit with 0.
    fn of(answer: &Finished) -> Option<Self> {
        let stderr = String::from_utf8_lossy(&answer.stderr);
        let complaint = stderr.lines().find(|line| !line.contains("warning:"));
        // As in `bash: line 3: …` or `sh: 3: …`.
        let line = complaint
            .and_then(|it| it.split(": ").nth(1)?.trim_start_matches("line ").parse().ok());
        match answer.code {
            Some(0) => line.map(|_| Self { line, status: ExitStatus::OtherFailure }),
            _ => Some(Self { line, status: ExitStatus::Two }),
        }
    }
}
