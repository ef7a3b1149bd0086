//! A script that is there: whether the system, or its interpreter, can run it.

use std::path::{Path, PathBuf};

use super::exit::ExitStatus;
use super::obstacle::ScriptFault;
use super::plan::{Need, Wanted};
use super::syntax;
use crate::claude::session::Session;
use crate::claude::start::shells::shebang;
use crate::claude::start::shells::shebang_program;
use crate::model::file_error::FileError;
use crate::syntax::shell::interpreters;

const LFS_POINTER: &[u8] = b"version https://git-lfs";
const ELF: &[u8] = b"\x7fELF";
const MACH_O: [&[u8]; 2] = [b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
/// Endings of scripts that no shell can read.
const OTHER_LANGUAGES: [&str; 7] = ["py", "js", "mjs", "cjs", "ts", "rb", "pl"];

type Failure = (ScriptFault, ExitStatus);

pub enum Search {
    Found(PathBuf),
    Missing,
    PathUnknown,
}

pub fn find_program(session: &Session<'_>, name: &str, need: &Need) -> Search {
    if let Some(clone) = session.home.any_clone {
        // Every program is taken to be installed, unless it cannot be. The clone may lie in a home itself.
        let is_personal =
            clone.homes.named_in(name).is_some() && !Path::new(name).starts_with(clone.root());
        return if is_personal { Search::Missing } else { Search::PathUnknown };
    }
    let search_path = match &need.search_path {
        Some(search_path) => search_path,
        None if name.starts_with('/') => "/",
        None => return Search::PathUnknown,
    };
    let (files, start) = (&session.context().files, session.start().unwrap_or(Path::new("/")));
    let mut candidates =
        std::env::split_paths(search_path).map(|folder| start.join(folder).join(name));
    candidates
        .find(|candidate| files.is_executable(candidate))
        .map_or(Search::Missing, Search::Found)
}

/// `has_shell` says that a shell starts it, which reads a file without `#!` as a script of its own.
pub fn faults(
    session: &Session<'_>,
    path: &Path,
    need: &Need,
    has_shell: bool,
) -> Result<Vec<Failure>, FileError> {
    let shell = match need.target {
        Wanted::Direct(_) => return direct(session, path, need, has_shell),
        Wanted::Behind(_, by) => by.name(),
        _ if need.is_read => need.shell,
        _ => return Ok(Vec::new()),
    };
    if session.context().files.head(path, LFS_POINTER.len())?.as_deref() == Some(LFS_POINTER) {
        return Ok(Vec::from_iter(without_shebang(session, path, LFS_POINTER, has_shell)?));
    }
    let is_sourced = matches!(need.target, Wanted::Sourced(_));
    Ok(Vec::from_iter(syntax_error(session, path, shell, is_sourced)?))
}

fn direct(
    session: &Session<'_>,
    path: &Path,
    need: &Need,
    has_shell: bool,
) -> Result<Vec<Failure>, FileError> {
    let context = session.context();
    let failed = |fault| (fault, ExitStatus::OtherFailure);
    let mut found = Vec::from_iter(without_execute_bit(session, path).map(failed));
    let start = start_of(session, path)?;
    match shebang(&start) {
        None => found.extend(without_shebang(session, path, &start, has_shell)?),
        Some(line) if line.ends_with('\r') => found.push(failed(ScriptFault::CarriageReturns)),
        Some(line) => {
            if let Some(shell) = shebang_program(context, &line).and_then(interpreters::named) {
                found.extend(syntax_error(session, path, shell.name(), false)?);
            }
        }
    }
    found.extend(missing_interpreter(session, path, need).map(failed));
    // What would block calls once the script starts has to be fixed first.
    found.sort_by_key(|(_, status)| *status != ExitStatus::Two);
    // A file that cannot be started is never parsed.
    if found.iter().any(|(_, status)| *status == ExitStatus::OtherFailure) {
        found.iter_mut().for_each(|(_, status)| *status = ExitStatus::OtherFailure);
    }
    Ok(found)
}

fn start_of(session: &Session<'_>, path: &Path) -> Result<Vec<u8>, FileError> {
    Ok(session.context().files.head(path, 512)?.unwrap_or_default())
}

fn without_execute_bit(session: &Session<'_>, path: &Path) -> Option<ScriptFault> {
    let clone = session.home.any_clone;
    match clone.and_then(|clone| clone.is_executable_by_name(path)) {
        Some(true) => None,
        Some(false) => Some(ScriptFault::NotExecutableForChezmoi),
        None if session.context().files.is_executable(path) => None,
        None if clone.is_some() => Some(ScriptFault::NotExecutableInGit),
        None => Some(ScriptFault::NotExecutable),
    }
}

fn syntax_error(
    session: &Session<'_>,
    path: &Path,
    shell: &'static str,
    is_sourced: bool,
) -> Result<Option<Failure>, FileError> {
    if !interpreters::named(shell).is_some_and(|it| it.is_shell()) {
        return Ok(None);
    }
    syntax::of_file(session, path, shell, is_sourced)
}

/// An installed program can be a script too, whose virtual environment was removed.
pub fn missing_interpreter(
    session: &Session<'_>,
    script: &Path,
    need: &Need,
) -> Option<ScriptFault> {
    let line = shebang(&start_of(session, script).ok()?)?;
    let name = shebang_program(session.context(), &line)?;
    let is_personal =
        session.home.any_clone.is_some_and(|clone| clone.homes.named_in(name).is_some());
    let is_missing = is_personal || matches!(find_program(session, name, need), Search::Missing);
    is_missing.then(|| ScriptFault::InterpreterMissing(name.to_owned()))
}

fn without_shebang(
    session: &Session<'_>,
    path: &Path,
    start: &[u8],
    has_shell: bool,
) -> Result<Option<Failure>, FileError> {
    let (context, is_this_machine) = (session.context(), session.home.any_clone.is_none());
    let (is_elf, is_mach_o) =
        (start.starts_with(ELF), MACH_O.iter().any(|magic| start.starts_with(magic)));
    if is_elf || is_mach_o || start.is_empty() {
        let is_foreign = if cfg!(target_os = "macos") { is_elf } else { is_mach_o };
        return Ok((is_foreign && is_this_machine)
            .then_some((ScriptFault::ForeignBuild, ExitStatus::OtherFailure)));
    }
    let is_shell = |line: &str| {
        shebang_program(context, line).and_then(interpreters::named).is_some_and(|it| it.is_shell())
    };
    let is_other_language =
        path.extension().is_some_and(|ending| OTHER_LANGUAGES.iter().any(|it| ending == *it));
    let fault = match start.strip_prefix("\u{feff}".as_bytes()).and_then(shebang) {
        // Whether a clone has fetched the file is its own affair.
        None if start.starts_with(LFS_POINTER) && !is_this_machine => return Ok(None),
        None if start.starts_with(LFS_POINTER) => ScriptFault::LfsPointer,
        Some(line) if !is_shell(&line) => ScriptFault::ByteOrderMark,
        None if is_other_language => ScriptFault::NoShebang,
        _ => return syntax_error(session, path, "sh", false),
    };
    let file = session.home.shells.file(context, path)?;
    let denies = has_shell
        && context.files.is_executable(path)
        && matches!(syntax::refusal(session, "sh", &[], &file.bytes, path), Ok(Some(_)));
    Ok(Some((fault, if denies { ExitStatus::Two } else { ExitStatus::OtherFailure })))
}
