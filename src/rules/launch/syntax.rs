//! Asks a shell whether it can parse a command or a script. With `-n` it runs none of it. Starting
//! a shell costs more than a whole check, so only text that looks suspect is put to it.

use std::path::Path;
use std::sync::PoisonError;

use super::script_text::{
    asks_for_bash, bash_command, before_early_success, defines_source, fatal_bash_command,
    hands_itself_over, has_open_block, sets_pipefail, up_to_last_command,
};
use super::{Inspector, Obstacle};
use crate::claude::shell::plan::Need;
use crate::claude::shell::syntax::Script;
use crate::claude::shell::{Exit, statements};
use crate::diagnostic::{Impact, Remedy};
use crate::model::file_error::{FileError, Problem};
use crate::rules::hooks::start::{SCRIPT_BROKEN, SHELL_SYNTAX};
use crate::system::files::Files;
use crate::system::process::{Program, RunError};

/// The shell that Claude Code hands a command to.
const SHELL: &str = "/bin/sh";
pub const SHELL_NAME: &str = "sh";
/// Syntax of bash that dash cannot parse.
const BASH_SYNTAX: [&str; 6] = ["<<<", "<(", ">(", "=(", "function ", "(("];
/// Words of bash that dash parses, and fails on only if it gets that far.
const BASH_WORDS: [&str; 2] = ["pipefail", "source"];

pub fn shell_is_dash() -> bool {
    Files::live().real_path(Path::new(SHELL)).ends_with("dash")
}

fn bash_syntax(text: &str) -> Option<&'static str> {
    let is_used = |mark: &&str| text.match_indices(mark).any(|(at, _)| !text[..at].ends_with('$'));
    BASH_SYNTAX.into_iter().find(is_used).map(str::trim).filter(|_| shell_is_dash())
}

impl Inspector<'_> {
    pub(super) fn syntax_of_line(&self, script: &Script) -> Result<Option<Obstacle>, FileError> {
        let (command, span) = (&self.launch.command, &self.launch.span);
        if self.launch.is_powershell || self.launch.args.is_some() {
            return Ok(None);
        }
        let in_bash = |mark: &str, what: &str| {
            SHELL_SYNTAX
                .at(span, format!("`{mark}` is bash {what}, and hooks run under dash here"))
                .help("wrap the command in `bash -c`")
                .note_if(self.machine.any_clone.is_some())
        };
        if !script.surely_valid
            && self.rejects(SHELL_NAME, command.clone().into_bytes(), span.path())?
        {
            let diagnostic = match bash_syntax(command)
                .or(command.contains("[[ ").then_some("[[").filter(|_| shell_is_dash()))
            {
                Some(mark) => in_bash(mark, "syntax"),
                None => SHELL_SYNTAX.at(span, format!("{SHELL} cannot parse this command")),
            };
            return Ok(Some(Obstacle { diagnostic, exit: Exit::Denial }));
        }
        let mut words = script
            .commands
            .iter()
            .flat_map(|command| &command.words)
            .filter_map(|word| word.bare());
        // The lexer stops at `[[`.
        let bracket =
            (!script.whole && command.contains("[[ ") && !command.contains("bash")).then_some("[[");
        let word =
            words.find(|word| BASH_WORDS.contains(word)).or(bracket).filter(|_| shell_is_dash());
        Ok(word.map(|word| Obstacle {
            diagnostic: in_bash(word, "only").note(),
            exit: Exit::Replaced,
        }))
    }

    pub(super) fn syntax_of_script(
        &self,
        path: &Path,
        shell: &str,
        need: &Need,
    ) -> Result<Option<Obstacle>, FileError> {
        let bytes = self.machine.checks.script(&self.setup.context().files, path)?;
        let text = String::from_utf8_lossy(&bytes);
        // These change how, or by whom, the rest of the file is read.
        if text.contains("extglob") || hands_itself_over(&text) || text.contains('\0') {
            return Ok(None);
        }
        let is_plain = shell == SHELL_NAME || shell == "dash";
        let shell = if is_plain && asks_for_bash(&text) { "bash" } else { shell };
        let has_crlf = text.contains("\r\n");
        let mark = bash_syntax(&text).filter(|_| shell != "bash");
        if !(has_crlf || mark.is_some() || has_open_block(&text))
            || !self.rejects_file(path, shell)?
        {
            return self.bash_words_in(path, &text, shell, need);
        }
        // A shell parses a line only when it gets there.
        if let Some(reached) = up_to_last_command(&text)
            && !self.rejects(shell, reached.into(), path)?
        {
            return Ok(None);
        }
        let broken = |fault: &str| {
            self.about(&SCRIPT_BROKEN, path, fault).with_remedy(Remedy::edit(path, 1))
        };
        let diagnostic = match mark {
            _ if has_crlf => self.carriage_returns(path),
            Some(mark) => broken(&format!("has the bash syntax `{mark}`, but dash runs it"))
                .help("run it with bash")
                .note_if(self.machine.any_clone.is_some()),
            None => {
                broken("has a syntax error").help(format!("`{shell} -n` on the file shows where"))
            }
        };
        Ok(Some(Obstacle::new(diagnostic, need, true)))
    }

    /// What dash parses, and fails on when it gets there.
    fn bash_words_in(
        &self,
        path: &Path,
        text: &str,
        shell: &str,
        need: &Need,
    ) -> Result<Option<Obstacle>, FileError> {
        let is_suspect = ["pipefail", "[[", "source"].iter().any(|word| text.contains(word));
        if !is_suspect || !(shell == "dash" || shell == SHELL_NAME && shell_is_dash()) {
            return Ok(None);
        }
        let uses = |word: &str| {
            self.about(&SCRIPT_BROKEN, path, &format!("uses bash's `{word}`, but dash runs it"))
                .with_remedy(Remedy::edit(path, 1))
                .help("run it with bash")
        };
        let fatal = |word: &str, is_sure: bool| {
            uses(word).note_if(!is_sure || self.machine.any_clone.is_some())
        };
        let mut statements = statements::of(text);
        if defines_source(text) {
            statements.retain(|statement| statement.program() != Some("source"));
        }
        let sure = before_early_success(&statements);
        // Newer versions of dash have that option.
        if sets_pipefail(&statements) && self.refuses(shell, "-no pipefail", Vec::new(), path)? {
            return Ok(Some(Obstacle::new(fatal("pipefail", sets_pipefail(sure)), need, true)));
        }
        if let Some(word) = fatal_bash_command(sure) {
            return Ok(Some(Obstacle::new(fatal(word, true), need, false)));
        }
        let note = |word| Obstacle {
            diagnostic: uses(word).so(Impact::NotLoaded, "that command fails").note(),
            exit: Exit::Replaced,
        };
        Ok(statements.iter().find_map(bash_command).map(note))
    }

    pub(super) fn rejects_file(&self, path: &Path, shell: &str) -> Result<bool, FileError> {
        self.rejects(shell, self.setup.context().files.bytes(path)?.unwrap_or_default(), path)
    }

    /// `text`, which stands in the file at `path`, goes to the shell on its standard input.
    fn rejects(&self, shell: &str, text: Vec<u8>, path: &Path) -> Result<bool, FileError> {
        self.refuses(shell, "-n", text, path)
    }

    fn refuses(
        &self,
        shell: &str,
        flags: &str,
        text: Vec<u8>,
        path: &Path,
    ) -> Result<bool, FileError> {
        let mut answers = self.machine.checks.syntax.lock().unwrap_or_else(PoisonError::into_inner);
        let answer =
            answers.entry((format!("{shell} {flags}"), text)).or_insert_with_key(|(_, text)| {
                let program = Program::new(
                    self.machine.context,
                    if shell == SHELL_NAME { SHELL } else { shell },
                );
                match program
                    .without_env(&["BASH_ENV", "ENV"])
                    .args(flags.split(' '))
                    .input(text.clone())
                    .run()
                {
                    Ok(answer) if answer.code.is_none() => Err(answer.failure()),
                    Ok(answer) => Ok(answer.code != Some(0)),
                    // A missing shell is reported by itself.
                    Err(RunError::NotInstalled(_)) => Ok(false),
                    Err(error) => Err(error),
                }
            });
        answer.clone().map_err(|error| {
            FileError::new(path, Problem::Io(format!("its syntax is not known: {error}")))
        })
    }
}
