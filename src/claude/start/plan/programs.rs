//! Programs, the scripts that they are given, and the shell text that those bring.

use std::mem::replace;
use std::path::{Path, PathBuf};

use super::Tested;
use super::UNKNOWN;
use super::flow::Planned;
use super::{Planner, Remark, Runs, ShellState, Wanted, WorkingFolder};
use crate::claude::facts::PLUGIN_VARIABLE;
use crate::claude::facts::commands::{READ_ONLY, lists};
use crate::claude::inventory::is_installed;
use crate::claude::start::exit::Step;
use crate::claude::start::expand::{Expanded, Expansion, ShellVariables, Unknown};
use crate::syntax::shell::interpreters::{
    self, Interpreter, Operand, is_windows_path, short_flags,
};
use crate::syntax::shell::{self, Script, Word};

/// Beside those that only read, these make no script and install no program.
const MAKES_NO_CODE: &str = "jq grep egrep fgrep rg date sort uniq mkdir logger";

/// Beside interpreters, the programs that are looked for inside a script.
const READS_HOOK_INPUT: [&str; 2] = ["jq", "yq"];

impl<'a> Planner<'a> {
    /// `assignments` last only for the program, and do not reach its own arguments.
    pub(super) fn program(&mut self, words: &[Word], assignments: &[(&str, Word)]) -> Planned {
        let mut own = self.shell.variables.inherited();
        for (name, value) in assignments {
            own.set(name, self.shell.variables.expand(value).map(|value| value.text));
        }
        let words: Vec<_> = words.iter().map(|word| self.shell.variables.expand(word)).collect();
        let start = self.next_start();
        let planned = match self.start(&words, own) {
            Ok(planned) => planned,
            Err(why) => Planned::condition(self.unknown(why)),
        };
        self.is_leading = false;
        Planned { step: Step::Start(start, Box::new(planned.step)), ..planned }
    }

    fn start(
        &mut self,
        mut words: &[Expansion],
        own: ShellVariables<'a>,
    ) -> Result<Planned, Unknown> {
        let search_path = own.get("PATH").ok().flatten();
        loop {
            let Some((program, args)) = words.split_first() else {
                return Ok(Planned::plain(UNKNOWN));
            };
            let program = program.as_ref().map_err(|unknown| *unknown)?;
            let name = program.text.as_str();
            if name.starts_with('-') || name.contains('=') || name.is_empty() {
                return Err(Unknown::Opaque);
            }
            let interpreter = interpreters::named(name);
            if is_windows_path(name)
                || name.contains('/') && !(interpreter.is_some() && name.starts_with('/'))
            {
                let path = self.need_script(program, None, search_path.clone())?;
                if interpreter.is_none() {
                    return Ok(Planned::plain(self.started_script(path, None, own)));
                }
            } else {
                self.need_program(program, interpreter.is_some(), search_path.clone())?;
            }
            match (interpreter, name, args) {
                (Some(interpreter), ..) => {
                    return self.interpreted(interpreter, args, own, search_path);
                }
                (None, "timeout", [Ok(span), rest @ ..]) if !span.text.starts_with('-') => {
                    let is_prefix = |word: &&Expansion| {
                        word.as_ref().is_ok_and(|word| {
                            word.text == "env"
                                || word.text.contains('=') && !word.text.starts_with("PATH=")
                        })
                    };
                    words = &rest[rest.iter().take_while(is_prefix).count()..];
                }
                (None, "timeout", _) => return Err(Unknown::Opaque),
                (None, ..) => {
                    self.has_unknown_effects |=
                        !lists(READ_ONLY, name) && !lists(MAKES_NO_CODE, name);
                    return Ok(Planned::condition(UNKNOWN));
                }
            }
        }
    }

    fn need_program(
        &mut self,
        program: &Expanded,
        is_interpreter: bool,
        search_path: Option<String>,
    ) -> Result<(), Unknown> {
        if program.text.starts_with('/') {
            self.locate(program)?;
        }
        // A script has many ways to do without a program, such as a function from a file that was not read.
        let is_checked =
            is_interpreter || self.file.is_some() && READS_HOOK_INPUT.contains(&&*program.text);
        let may_be_handled = self.may_have_any_program
            || self.shell.functions.contains_key("command_not_found_handle");
        if self.file.is_some() && (!is_checked || may_be_handled) {
            return Ok(());
        }
        let is_essential = self.is_leading || is_checked;
        let need = self.need(Wanted::Program(program.text.clone()), &program.text, search_path);
        if !is_essential {
            need.runs = Runs::Conditionally;
        }
        // `jq --version >/dev/null 2>&1 || exit 0` is a test too.
        if self.is_handled && self.is_silenced {
            self.tests.insert(program.text.clone(), Tested::Runnability);
        }
        Ok(())
    }

    fn interpreted(
        &mut self,
        interpreter: &'static Interpreter,
        args: &[Expansion],
        mut own: ShellVariables<'a>,
        search_path: Option<String>,
    ) -> Result<Planned, Unknown> {
        let texts: Vec<_> = args.iter().map(|arg| Some(arg.as_ref().ok()?.text.as_str())).collect();
        let flags_before = |at: usize| texts[..at].iter().flatten().copied().collect::<Vec<_>>();
        let arg = |at: usize| args[at].as_ref().map_err(|unknown| *unknown);
        match interpreter.operand(&texts) {
            Operand::Script(at, by) => {
                let path = self.need_script(arg(at)?, Some(by), search_path)?;
                Ok(Planned::plain(self.started_script(path, Some((by, &flags_before(at))), own)))
            }
            Operand::ShellCode(at, by) => {
                let (code, flags) = (arg(at)?, flags_before(at));
                // zsh, and any shell that is started as at a login, first reads the user's own files.
                let is_login =
                    |flag: &&str| *flag == "--login" || short_flags(flag).contains(['l', 'i']);
                if !by.is_shell() || flags.iter().any(is_login) {
                    own.forget_all();
                }
                let script = shell::parse(&code.text);
                if script.is_suspect || script.bash_syntax.is_some() {
                    self.need(Wanted::Code(code.text.clone(), by), "", None);
                }
                let first_remark = self.remarks.len();
                let step = self.in_new_shell(by, None, &flags, own, &script);
                // It was the outer shell that spelt the home out.
                if !code.literal {
                    self.remarks
                        .extract_if(first_remark.., |it| matches!(it, Remark::AbsoluteHome))
                        .for_each(drop);
                }
                Ok(Planned::plain(step))
            }
            Operand::Unknown(at) => Err(arg(at).err().unwrap_or(Unknown::Opaque)),
            Operand::None => {
                self.has_unknown_effects = true;
                self.conduct.is_partial |= !self.is_captured;
                Ok(Planned::condition(UNKNOWN))
            }
        }
    }

    pub(super) fn in_new_shell(
        &mut self,
        shell: &'static Interpreter,
        program: Option<&str>,
        flags: &[&str],
        variables: ShellVariables<'a>,
        script: &Script,
    ) -> Step {
        let mut inner = ShellState::new(shell.name(), variables, self.shell.folder.clone());
        program.into_iter().for_each(|program| program.clone_into(&mut inner.program));
        inner.has_errexit = flags.iter().any(|flag| short_flags(flag).contains('e'));
        inner.has_pipefail = flags.contains(&"pipefail");
        let outer = replace(&mut self.shell, inner);
        let before =
            (self.may_have_exited, self.may_have_returned, replace(&mut self.is_handled, false));
        let step = self.whole_shell(script);
        (self.may_have_exited, self.may_have_returned, self.is_handled) = before;
        self.shell = outer;
        step
    }

    /// Returns its path, where that is one to look at.
    fn need_script(
        &mut self,
        word: &Expanded,
        interpreter: Option<&'static Interpreter>,
        search_path: Option<String>,
    ) -> Result<Option<PathBuf>, Unknown> {
        let target = match interpreter {
            _ if word.text.starts_with('$') || word.literal && word.text.starts_with('~') => {
                Wanted::Unexpanded(word.text.clone(), interpreter)
            }
            // As a path, a URL would be shown whole, and its own path can be a secret.
            Some(_) if word.text.contains("://") => return Err(Unknown::Opaque),
            None if word.text.contains("://") => Wanted::Program(word.text.clone()),
            _ if is_windows_path(&word.text) => Wanted::OnWindows(word.text.clone(), interpreter),
            Some(interpreter) => Wanted::Behind(self.locate(word)?, interpreter),
            None => Wanted::Direct(self.locate(word)?),
        };
        self.add_script(target, word, search_path)
    }

    pub(super) fn add_script(
        &mut self,
        target: Wanted,
        word: &Expanded,
        search_path: Option<String>,
    ) -> Result<Option<PathBuf>, Unknown> {
        let path = self.need(target, &word.text, search_path).script().map(Path::to_owned);
        let is_of_the_setup = path.as_deref().is_some_and(|path| self.is_of_the_setup(path));
        self.needs.last_mut().into_iter().for_each(|need| need.is_of_the_setup = is_of_the_setup);
        // What else a script uses, such as another system's tools, is its own affair.
        if self.file.is_some()
            && !path.as_deref().is_some_and(|path| self.is_needed_by_script(path))
        {
            self.needs.pop();
            return Err(Unknown::Opaque);
        }
        Ok(path)
    }

    fn is_needed_by_script(&self, path: &Path) -> bool {
        let is_certain = self.needs.last().is_some_and(|need| need.runs == Runs::Always);
        self.is_of_the_setup(path)
            || is_certain && path.starts_with(&self.session.context().user_home)
    }

    /// Whether `path` lies with the hooks, and is not one person's `.bashrc` or somebody's package.
    pub(super) fn is_of_the_setup(&self, path: &Path) -> bool {
        let context = self.session.context();
        let plugin = self.shell.variables.get(PLUGIN_VARIABLE).ok().flatten().map(PathBuf::from);
        let beside = self.file.as_ref().and_then(|file| file.path.parent());
        let folders = [Some(&*context.home), self.session.start(), plugin.as_deref(), beside];
        let mut inside =
            folders.into_iter().flatten().filter(|it| !context.user_home.starts_with(it));
        inside.any(|folder| {
            path.strip_prefix(folder).is_ok_and(|rest| !rest.iter().any(is_installed))
        })
    }

    /// The absolute path that `word` names, with a remark on each way in which it is fragile.
    pub(super) fn locate(&mut self, word: &Expanded) -> Result<PathBuf, Unknown> {
        let path = Path::new(&word.text);
        if let Some((variable, splits)) = word.unquoted.clone() {
            self.remark(Remark::Unquoted { variable, splits, start: self.starts });
        }
        if word.literal && path.starts_with(&self.session.context().user_home) {
            self.remark(Remark::AbsoluteHome);
        }
        let folder = match self.shell.folder.clone() {
            _ if path.is_absolute() => PathBuf::new(),
            WorkingFolder::Changed(folder) => folder?,
            // A script may be meant for the projects that have the file.
            WorkingFolder::Session if self.file.is_some() => return Err(Unknown::Opaque),
            WorkingFolder::Session => {
                self.remark(Remark::Relative(word.text.clone()));
                self.session.start().ok_or(Unknown::Project)?.to_owned()
            }
        };
        Ok(folder.join(path).components().collect())
    }
}
