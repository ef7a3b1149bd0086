//! A script that is there: whether the system, or its interpreter, can run it.

use std::path::Path;

use super::{Inspector, Obstacle, absence, syntax};
use crate::claude::shell::interpreters::{self, Interpreter};
use crate::claude::shell::plan::Need;
use crate::diagnostic::{Diagnostic, Fix, Op, Remedy};
use crate::model::file_error::FileError;
use crate::model::secrets::mask_secrets;
use crate::model::text::shortened;
use crate::rules::hooks::start::{CRLF, NOT_EXECUTABLE, PROGRAM_MISSING, SCRIPT_BROKEN};
use crate::system::files::Files;

/// The kernel reads no more of a `#!` line than this.
const FIRST_LINE_BYTES: usize = 512;
const LFS_POINTER: &[u8] = b"version https://git-lfs";
const ELF: &[u8] = b"\x7fELF";
const MACH_O: [&[u8]; 2] = [b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
/// Endings of scripts that no shell can read.
const OTHER_LANGUAGES: [&str; 7] = ["py", "js", "mjs", "cjs", "ts", "rb", "pl"];

impl Inspector<'_> {
    pub(super) fn direct_script(
        &self,
        path: &Path,
        need: &Need,
    ) -> Result<Vec<Obstacle>, FileError> {
        let mut found = Vec::new();
        if let Some(clone) = self.machine.any_clone {
            let diagnostic = self.not_executable_in(clone, path);
            found.extend(diagnostic.map(|diagnostic| Obstacle::new(diagnostic, need, false)));
        } else if !self.setup.context().files.is_executable(path) {
            let diagnostic = self.about(&NOT_EXECUTABLE, path, "is not executable");
            found.push(Obstacle::new(
                diagnostic.with_fix(Fix::safe(Op::MakeExecutable(
                    self.setup.context().files.real_path(path),
                ))),
                need,
                false,
            ));
        }
        let bytes = self.machine.checks.script(&self.setup.context().files, path)?;
        let start = &bytes[..bytes.len().min(FIRST_LINE_BYTES)];
        let Some(line) = shebang(start) else {
            found.extend(self.without_shebang(path, start, need));
            return Ok(found);
        };
        if line.ends_with('\r') {
            found.push(Obstacle::new(self.carriage_returns(path), need, false));
        } else if let Some(shell) = shebang_program(&self.setup.context().files, &line)
            .and_then(interpreters::named)
            .filter(|named| named.is_shell())
        {
            found.extend(self.syntax_of_script(path, shell.name(), need)?);
        }
        found.extend(self.shebang_obstacle(path, &line, need));
        Ok(found)
    }

    pub(super) fn interpreted_script(
        &self,
        path: &Path,
        by: &Interpreter,
        need: &Need,
    ) -> Result<Vec<Obstacle>, FileError> {
        if self.machine.checks.script(&self.setup.context().files, path)?.starts_with(LFS_POINTER) {
            return Ok(self.without_shebang(path, LFS_POINTER, need).into_iter().collect());
        }
        Ok(if by.is_shell() {
            self.syntax_of_script(path, by.name(), need)?.into_iter().collect()
        } else {
            Vec::new()
        })
    }

    /// An installed program can be a script whose virtual environment was removed.
    pub(super) fn lost_interpreter(&self, program: &Path, need: &Need) -> Option<Obstacle> {
        let start = self.setup.context().files.head(program, FIRST_LINE_BYTES).ok()??;
        self.shebang_obstacle(program, &shebang(&start)?, need)
    }

    pub(super) fn carriage_returns(&self, path: &Path) -> Diagnostic {
        self.about(&CRLF, path, "has Windows line endings")
            .with_remedy(Remedy::edit(path, 1))
            .with_fix(Fix::safe(Op::StripCarriageReturns(
                self.setup.context().files.real_path(path),
            )))
    }

    fn shebang_obstacle(&self, script: &Path, line: &str, need: &Need) -> Option<Obstacle> {
        let is_personal = |name: &str| {
            self.machine.any_clone.is_some_and(|clone| clone.homes.named_in(name).is_some())
        };
        let name = shebang_program(&self.setup.context().files, line)
            .filter(|name| is_personal(name) || self.find(name, need) == Some(None))?;
        let name = shortened(&mask_secrets(name), 80);
        let fault = format!("cannot start: {}", absence(&name));
        let diagnostic =
            self.about(&PROGRAM_MISSING, script, &fault).with_remedy(Remedy::edit(script, 1));
        Some(Obstacle::new(self.absent_program(&name, diagnostic), need, false))
    }

    /// The shell takes such a file for a script of its own.
    fn without_shebang(&self, path: &Path, start: &[u8], need: &Need) -> Option<Obstacle> {
        let is_mach_o = MACH_O.iter().any(|magic| start.starts_with(magic));
        let is_foreign = if cfg!(target_os = "macos") { start.starts_with(ELF) } else { is_mach_o };
        let is_foreign = is_foreign && self.machine.any_clone.is_none();
        let is_other_language = path
            .extension()
            .is_some_and(|ending| OTHER_LANGUAGES.iter().any(|other| ending == *other));
        let (fault, help, remedy) = match start
            .strip_prefix("\u{feff}".as_bytes())
            .and_then(shebang)
        {
            _ if is_foreign => (
                "was built for another system",
                "install a build for this one",
                Remedy::inspect(path),
            ),
            // Whether a clone has fetched the file is its own affair.
            _ if start.starts_with(LFS_POINTER) && self.machine.any_clone.is_some() => return None,
            _ if start.starts_with(LFS_POINTER) => {
                ("is only a Git LFS pointer", "run `git lfs pull`", Remedy::inspect(path))
            }
            _ if is_mach_o || start.starts_with(ELF) || start.is_empty() => return None,
            Some(line)
                if shebang_program(&self.setup.context().files, &line)
                    .and_then(interpreters::named)
                    .is_none_or(|named| !named.is_shell()) =>
            {
                (
                    "has a byte-order mark before its `#!`",
                    "save it as UTF-8 without a BOM",
                    Remedy::edit(path, 1),
                )
            }
            None if is_other_language => (
                "has no `#!` on its first line",
                "start it with a line such as `#!/usr/bin/env python3`",
                Remedy::edit(path, 1),
            ),
            _ => return self.syntax_of_script(path, syntax::SHELL_NAME, need).ok()?,
        };
        let is_read_as_shell = !is_foreign
            && self.launch.args.is_none()
            && self.setup.context().files.is_executable(path);
        let denies =
            is_read_as_shell && self.rejects_file(path, syntax::SHELL_NAME).unwrap_or(false);
        let has_mark = start.starts_with("\u{feff}#!".as_bytes());
        let fix = has_mark
            .then(|| Fix::safe(Op::StripByteOrderMark(self.setup.context().files.real_path(path))));
        Some(Obstacle::new(
            self.about(&SCRIPT_BROKEN, path, fault).help(help).with_remedy(remedy).with_fix(fix),
            need,
            denies,
        ))
    }
}

/// What follows `#!` on the first line.
fn shebang(start: &[u8]) -> Option<String> {
    let line = start.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
    Some(String::from_utf8_lossy(line).into_owned())
}

/// The program that a `#!` line starts, looking through `env`. `None` where `env`'s flags hide it.
fn shebang_program<'a>(files: &Files, line: &'a str) -> Option<&'a str> {
    let mut words = line.split_whitespace();
    let interpreter = words.next()?;
    if !interpreter.ends_with("/env") || files.presence(Path::new(interpreter)).is_surely_absent() {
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
