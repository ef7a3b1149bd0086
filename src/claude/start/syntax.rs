//! Whether a shell can parse a command or a script. The tree says what is suspect, and only that is
//! put to the shell itself, since starting one costs more than a whole check.

use std::path::Path;

use super::exit::ExitStatus;
use super::handover::{self, Ending};
use super::obstacle::{Fault, ScriptFault};
use super::shells::Refusal;
use crate::claude::session::Session;
use crate::claude::start::shells::is_dash;
use crate::model::file_error::{FileError, Problem};
use crate::syntax::shell::{Script, WordPart};

/// `text` stands in the file at `path`.
pub fn refusal(
    session: &Session<'_>,
    shell: &'static str,
    flags: &[&'static str],
    text: &[u8],
    path: &Path,
) -> Result<Option<Refusal>, FileError> {
    let answer = session.home.shells.refusal(session.context(), shell, flags, text);
    answer.map_err(|error| {
        FileError::new(path, Problem::Io(format!("its syntax is not known: {error}")))
    })
}

fn refusal_of(
    session: &Session<'_>,
    shell: &'static str,
    text: &str,
    script: &Script,
    path: &Path,
) -> Result<Option<Refusal>, FileError> {
    let may_refuse = script.is_suspect || script.bash_syntax.is_some() && shell != "bash";
    if !may_refuse {
        return Ok(None);
    }
    // With `-n` the script's own `shopt` does not run, so its patterns would look wrong.
    let has_extglob = script.statements().any(|it| {
        it.program() == Some("shopt") && it.words().iter().any(|word| word.raw == "extglob")
    });
    let flags: &[_] = if has_extglob && shell == "bash" { &["-O", "extglob"] } else { &[] };
    refusal(session, shell, flags, text.as_bytes(), path)
}

/// The syntax of bash for which dash refuses `text`, if bash would not refuse it too.
fn cause_in_bash(
    session: &Session<'_>,
    shell: &str,
    text: &str,
    script: &Script,
    path: &Path,
) -> Result<Option<&'static str>, FileError> {
    if script.bash_syntax.is_none()
        || !is_dash(session.context(), shell)
        || refusal_of(session, "bash", text, script, path)?.is_some()
    {
        return Ok(None);
    }
    Ok(script.bash_syntax)
}

/// A command line, or what follows `-c`.
pub fn of_code(
    session: &Session<'_>,
    shell: &'static str,
    text: &str,
    script: &Script,
    path: &Path,
) -> Result<Option<(Fault, ExitStatus)>, FileError> {
    let Some(refused) = refusal_of(session, shell, text, script, path)? else { return Ok(None) };
    let bash = cause_in_bash(session, shell, text, script, path)?;
    Ok(Some((Fault::Syntax { shell, bash }, refused.status)))
}

pub fn of_file(
    session: &Session<'_>,
    path: &Path,
    mut shell: &'static str,
    is_sourced: bool,
) -> Result<Option<(ScriptFault, ExitStatus)>, FileError> {
    let file = session.home.shells.file(session.context(), path)?;
    if !file.is_text() {
        return Ok(None);
    }
    let (text, script) = file.parsed();
    let Some(mut refused) = refusal_of(session, shell, text, script, path)? else {
        return Ok(None);
    };
    // A shell parses a line only when it gets there.
    if let Some(Ending { length, heir }) = handover::ending(text, script)
        && refusal_of(session, shell, &text[..length], script, path)?.is_none()
    {
        let Some(heir) = heir.filter(|heir| heir.is_shell()) else { return Ok(None) };
        shell = heir.name();
        let Some(by_heir) = refusal_of(session, shell, text, script, path)? else {
            return Ok(None);
        };
        refused = by_heir;
    }
    if text.contains("\r\n") {
        return Ok(Some((ScriptFault::CarriageReturns, refused.status)));
    }
    let bash = cause_in_bash(session, shell, text, script, path)?;
    // A library can return early under a shell that it was not written for.
    let may_be_skipped = is_sourced
        && bash.is_some()
        && script.statements().any(|it| it.program() == Some("return"));
    Ok(Some((
        ScriptFault::Syntax { shell, line: refused.line, bash, may_be_skipped },
        refused.status,
    )))
}

/// Only a script that is ready for another shell asks whether it is in bash.
pub fn asks_for_bash(session: &Session<'_>, path: &Path) -> Result<bool, FileError> {
    let file = session.home.shells.file(session.context(), path)?;
    let (_, script) = file.parsed();
    Ok(script.parts().any(|part| matches!(part, WordPart::Variable { name, .. } if name == "BASH_VERSION" || name == "BASH")))
}
