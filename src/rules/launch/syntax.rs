//! Asks a shell whether it can parse a command or a script. With `-n` it runs none of it. Starting
//! a shell costs more than a whole check, so only text that looks suspect is put to it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::PoisonError;

use super::{Inspector, Obstacle};
use crate::claude::shell::Exit;
use crate::claude::shell::plan::Need;
use crate::claude::shell::syntax::Script;
use crate::diagnostic::Remedy;
use crate::rules::hooks::start::{SCRIPT_BROKEN, SHELL_SYNTAX};
use crate::system::process::Program;
use crate::system::read::{self, FileError};

/// The shell that Claude Code hands a command to.
const SHELL: &str = "/bin/sh";
pub const SHELL_NAME: &str = "sh";
/// Syntax of bash that dash cannot parse.
const BASH_SYNTAX: [&str; 6] = ["<<<", "<(", ">(", "=(", "function ", "(("];
/// Words of bash that dash parses, and fails on only if it gets that far.
const BASH_WORDS: [&str; 2] = ["pipefail", "source"];
/// Words that come in pairs.
const BLOCKS: [(&str, &str); 3] = [("if", "fi"), ("case", "esac"), ("do", "done")];
const LONGEST_SCRIPT: usize = 256 * 1024;

pub fn shell_is_dash() -> bool {
    read::real_path(Path::new(SHELL)).ends_with("dash")
}

fn bash_syntax(text: &str) -> Option<&'static str> {
    let is_used = |mark: &&str| text.match_indices(mark).any(|(at, _)| !text[..at].ends_with('$'));
    BASH_SYNTAX.into_iter().find(is_used).map(str::trim).filter(|_| shell_is_dash())
}

fn has_open_block(text: &str) -> bool {
    let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let statements = code.flat_map(|line| line.split(';'));
    let mut open = [0_isize; BLOCKS.len()];
    for word in statements.filter_map(|statement| statement.split_whitespace().next()) {
        for (count, (opens, closes)) in open.iter_mut().zip(BLOCKS) {
            *count += isize::from(word == opens) - isize::from(word == closes);
        }
    }
    open != [0; BLOCKS.len()] || text.contains("\n<<<<<<< ")
}

impl Inspector<'_> {
    pub(super) fn syntax_of_line(&self, script: &Script) -> Option<Obstacle> {
        let (command, span) = (&self.launch.command, &self.launch.span);
        if self.launch.is_powershell || self.launch.args.is_some() {
            return None;
        }
        let in_bash = |mark: &str, what: &str| {
            SHELL_SYNTAX
                .at(span, format!("`{mark}` is bash {what}, and hooks run under dash here"))
                .help("wrap the command in `bash -c`")
        };
        if !script.surely_valid && self.rejects(SHELL_NAME, &["-c", "--", command].map(OsStr::new))
        {
            let diagnostic = match bash_syntax(command)
                .or(command.contains("[[ ").then_some("[[").filter(|_| shell_is_dash()))
            {
                Some(mark) => in_bash(mark, "syntax"),
                None => SHELL_SYNTAX.at(span, format!("{SHELL} cannot parse this command")),
            };
            return Some(Obstacle { diagnostic, exit: Exit::Denial });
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
            words.find(|word| BASH_WORDS.contains(word)).or(bracket).filter(|_| shell_is_dash())?;
        Some(Obstacle { diagnostic: in_bash(word, "only").note(), exit: Exit::Replaced })
    }

    pub(super) fn syntax_of_script(
        &self,
        path: &Path,
        shell: &str,
        need: &Need,
    ) -> Result<Option<Obstacle>, FileError> {
        let bytes = read::head(path, LONGEST_SCRIPT)?.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        // These change how, or by whom, the rest of the file is read.
        if text.contains("extglob") || text.contains("exec ") || text.contains('\0') {
            return Ok(None);
        }
        let has_crlf = text.contains("\r\n");
        let mark = bash_syntax(&text).filter(|_| shell != "bash");
        if !(has_crlf || mark.is_some() || has_open_block(&text)) || !self.rejects_file(path, shell)
        {
            return Ok(None);
        }
        let broken =
            |fault: &str| self.about(&SCRIPT_BROKEN, path, fault).fixed_by(Remedy::edit(path, 1));
        let diagnostic = match mark {
            _ if has_crlf => self.carriage_returns(path),
            Some(mark) => broken(&format!("has the bash syntax `{mark}`, but dash runs it"))
                .help("run it with bash"),
            None => {
                broken("has a syntax error").help(format!("`{shell} -n` on the file shows where"))
            }
        };
        Ok(Some(Obstacle::new(diagnostic, need, true)))
    }

    pub(super) fn rejects_file(&self, path: &Path, shell: &str) -> bool {
        self.rejects(shell, &["--".as_ref(), path.as_os_str()])
    }

    /// False too where the shell cannot be asked: a missing one is reported by itself.
    fn rejects(&self, shell: &str, args: &[&OsStr]) -> bool {
        let question: Vec<OsString> =
            [shell.as_ref()].iter().chain(args).map(|arg| arg.to_os_string()).collect();
        let mut answers = self.site.checks.syntax.lock().unwrap_or_else(PoisonError::into_inner);
        *answers.entry(question).or_insert_with(|| {
            let program =
                Program::new(self.site.context, if shell == SHELL_NAME { SHELL } else { shell });
            let answer = program.without_env(&["BASH_ENV", "ENV"]).args(["-n"]).args(args).run();
            answer.is_ok_and(|answer| answer.code.is_some_and(|code| code != 0))
        })
    }
}
