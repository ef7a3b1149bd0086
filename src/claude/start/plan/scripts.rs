//! The shell scripts that a command starts or sources.

use super::UNKNOWN;
use super::{Follow, OpenFile, Planner, Remark, Wanted};
use crate::claude::start::exit::{ExitStatus, Step};
use crate::claude::start::expand::{ShellVariables, Unknown};
use crate::claude::start::handover;
use crate::claude::start::shells::{ScriptFile, shebang_program};
use crate::syntax::shell::interpreters::{self, Interpreter};
use crate::syntax::shell::{Script, Word};
use std::mem::replace;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

impl<'a> Planner<'a> {
    /// Follows the script at `path` if it is shell. `by` is the interpreter that is given it, and its flags.
    pub(super) fn started_script(
        &mut self,
        path: Option<PathBuf>,
        by: Option<(&'static Interpreter, &[&str])>,
        own: ShellVariables<'a>,
    ) -> Step {
        let step = self.shell_script(path, by, own);
        self.conduct.is_partial |= step.is_none();
        step.unwrap_or(UNKNOWN)
    }

    fn shell_script(
        &mut self,
        path: Option<PathBuf>,
        by: Option<(&'static Interpreter, &[&str])>,
        mut own: ShellVariables<'a>,
    ) -> Option<Step> {
        if by.is_some_and(|(by, _)| !by.is_shell()) {
            return None;
        }
        let path = path?;
        let file = self.readable(&path)?;
        let shebang = file.shebang();
        let line_flags: Vec<_> = shebang.iter().flat_map(|line| line.split_whitespace()).collect();
        let (shell, flags) = match (by, &shebang) {
            (Some((by, flags)), _) => (Some(by), flags),
            (None, Some(line)) => (
                shebang_program(self.session.context(), line).and_then(interpreters::named),
                &line_flags[..],
            ),
            (None, None) if path.extension().is_none_or(|ending| ending == "sh") => {
                (interpreters::named("sh"), &[][..])
            }
            (None, None) => return None,
        };
        let mut shell = shell.filter(|shell| shell.is_shell())?;
        let (text, script) = file.parsed();
        if shell.name() != "bash"
            && let Some(heir) = handover::ending(text, script).and_then(|it| it.heir)
        {
            if !heir.is_shell() {
                return None;
            }
            shell = heir;
        }
        let first = line_flags.first().copied().filter(|_| by.is_none());
        let program = first.filter(|it| it.ends_with(&format!("/{}", shell.name())));
        own.own_path = Some(path.clone());
        let before = (self.has_unknown_effects, self.may_have_any_program, self.tests.clone());
        let step = self.in_file(&path, &file, |planner, script| {
            planner.in_new_shell(shell, program, flags, own, script)
        });
        (self.has_unknown_effects, self.may_have_any_program, self.tests) = before;
        Some(step)
    }

    pub(super) fn source(&mut self, args: &[Word]) -> Step {
        let start = self.next_start();
        let word =
            args.first().map_or(Err(Unknown::Opaque), |word| self.shell.variables.expand(word));
        let path = word.and_then(|word| {
            let target = match &word.text {
                // A bare name is looked for on `PATH`.
                text if !text.contains('/') => return Err(Unknown::Opaque),
                text if word.literal && text.starts_with(['~', '$']) => {
                    Wanted::Unexpanded(text.clone(), None)
                }
                _ => Wanted::Sourced(self.locate(&word)?),
            };
            self.add_script(target, &word, None)
        });
        if let Err(why) = path {
            self.remark(Remark::Unchecked(why));
        }
        let own = path.ok().flatten().filter(|path| self.is_of_the_setup(path));
        let step = match own.and_then(|path| Some((self.readable(&path)?, path))) {
            Some((file, path)) => {
                self.needs.last_mut().into_iter().for_each(|need| need.is_read = true);
                // There `$0` and `$BASH_SOURCE` differ, unless both files are in one folder.
                let is_beside = self
                    .shell
                    .variables
                    .own_path
                    .as_ref()
                    .is_some_and(|own| own.parent() == path.parent());
                let caller =
                    replace(&mut self.shell.variables.own_path, is_beside.then(|| path.clone()));
                let had_returned = self.may_have_returned;
                let step = self.in_file(&path, &file, Self::script);
                (self.shell.variables.own_path, self.may_have_returned) = (caller, had_returned);
                Step::Call(Box::new(step))
            }
            None => {
                self.forget_everything();
                UNKNOWN
            }
        };
        // Only bash goes on after a file that it cannot read.
        let may_go_on = self.shell.name == "bash" || self.shell.name == "zsh";
        if may_go_on {
            Step::Start(start, Box::new(step))
        } else {
            Step::Sequence(vec![
                Step::Fatal(Box::new(Step::Start(
                    start,
                    Box::new(Step::Status(ExitStatus::Success)),
                ))),
                step,
            ])
        }
    }

    /// The text file that `path` stands for, unless it is being followed already.
    fn readable(&self, path: &Path) -> Option<Arc<ScriptFile>> {
        if self.follow == Follow::CommandOnly
            || self.open.iter().any(|open| Path::new(open) == path)
        {
            return None;
        }
        let (home, context) = (self.session.home, self.session.context());
        let own = home.own_file(path)?;
        if !context.files.presence(&own).is_surely_a_file() {
            return None;
        }
        home.shells.file(context, &own).ok().filter(|file| file.is_text())
    }

    fn in_file(
        &mut self,
        path: &Path,
        file: &Arc<ScriptFile>,
        plan: impl FnOnce(&mut Self, &Script) -> Step,
    ) -> Step {
        let (text, script) = file.parsed();
        if let Some(limit) = script.limit {
            self.remarks.push(Remark::PastLimit(path.to_owned(), limit));
            self.conduct.is_partial = true;
            return UNKNOWN;
        }
        self.conduct.scripts.push(Arc::clone(file));
        self.conduct.is_partial |= script.is_suspect;
        let newlines = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let outer = self.file.replace(Rc::new(OpenFile { path: path.to_owned(), newlines }));
        self.open.push(path.to_string_lossy().into_owned());
        // Where the grammar has lost its way, what seems to run always may not.
        let was_conditional = self.is_conditional;
        self.is_conditional |= script.is_suspect;
        let step = plan(self, script);
        self.open.pop();
        (self.file, self.is_conditional) = (outer, was_conditional);
        step
    }
}
