//! Simple commands: assignments, and the commands that the shell runs itself.

use std::mem::replace;

use super::UNKNOWN;
use super::flow::Planned;
use super::{Planner, Remark, Tested, Wanted, WorkingFolder};
use crate::claude::start::exit::{ExitStatus, Step};
use crate::claude::start::expand::{Expansion, Unknown};
use crate::claude::start::shells::is_dash;
use crate::syntax::shell::interpreters::short_flags;
use crate::syntax::shell::{Join, Word, is_name};

/// What a word at the start of a command does, where it is no program to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Builtin {
    /// Changes nothing that matters here, and ends with this.
    Harmless(ExitStatus),
    Exit,
    Return,
    Cd,
    Set,
    /// Takes assignments as its arguments.
    Declare,
    /// Gives the variables that it names values that are not known.
    Assign,
    /// Asks about a file.
    Test,
    /// Asks about a program.
    Lookup,
    /// Starts the command that follows its flags.
    Wrapper,
    Source,
    /// Its handler may choose the exit status.
    Trap,
    /// Can change any variable, and the working folder.
    Unpredictable,
}

#[rustfmt::skip]
const BUILTINS: [(Builtin, &[&str]); 15] = [
    (Builtin::Harmless(ExitStatus::Success), &[":", "true", "echo", "printf", "pwd", "umask", "shopt", "alias"]),
    (Builtin::Harmless(ExitStatus::OtherFailure), &["false"]),
    (Builtin::Harmless(ExitStatus::Unknown), &["ulimit", "wait", "kill", "shift", "jobs", "times", "break", "continue", "disown"]),
    (Builtin::Exit, &["exit"]),
    (Builtin::Return, &["return"]),
    (Builtin::Cd, &["cd"]),
    (Builtin::Set, &["set"]),
    (Builtin::Declare, &["export", "readonly", "local", "declare", "typeset"]),
    (Builtin::Assign, &["read", "unset", "let", "getopts", "mapfile", "readarray"]),
    (Builtin::Test, &["[", "[[", "test"]),
    (Builtin::Lookup, &["which", "type", "hash"]),
    (Builtin::Wrapper, &["env", "/usr/bin/env", "exec", "command", "builtin", "nohup", "nice", "time"]),
    (Builtin::Source, &[".", "source"]),
    (Builtin::Trap, &["trap"]),
    (Builtin::Unpredictable, &["eval", "pushd", "popd"]),
];

fn builtin(word: &Word) -> Option<Builtin> {
    let name = word.bare()?;
    BUILTINS.iter().find(|(_, names)| names.contains(&name)).map(|(builtin, _)| *builtin)
}

const SUCCESS: Step = Step::Status(ExitStatus::Success);

impl Planner<'_> {
    pub(super) fn simple(&mut self, all: &[Word], join: Join) -> Planned {
        // What follows the `&` of an unquoted URL is its query, which must not be shown as a program.
        let splits_url =
            join == Join::Background && all.last().is_some_and(|word| word.raw.contains("://"));
        let (mut words, mut assignments, mut replaces_shell) = (all, Vec::new(), false);
        let builtin = loop {
            let Some((word, rest)) = words.split_first() else {
                for (name, value) in assignments {
                    self.shell.variables.assign(name, Some(&value));
                }
                return Planned::plain(SUCCESS);
            };
            match (word.assignment(), builtin(word), rest.first().and_then(Word::bare)) {
                // In `KEY= value program` the value would be taken for the program, and be shown.
                (Some(_), ..)
                    if word.raw.ends_with('=') && !rest.is_empty() && self.file.is_none() =>
                {
                    self.is_abandoned = true;
                    return Planned::condition(self.unknown(Unknown::Opaque));
                }
                (Some(assignment), ..) => assignments.push(assignment),
                (None, ..) if let Some(name) = word.appends_to() => {
                    self.shell.variables.assign(name, None)
                }
                (None, Some(Builtin::Wrapper), Some("-v" | "-V")) => break Some(Builtin::Lookup),
                (None, Some(Builtin::Wrapper), Some(flag)) if flag.starts_with('-') => {
                    return Planned::condition(self.unknown(Unknown::Opaque));
                }
                (None, Some(Builtin::Wrapper), _) => replaces_shell |= word.raw == "exec",
                (None, builtin, _) => break builtin,
            }
            words = rest;
        };
        let mut planned =
            match (words[0].bare().and_then(|name| self.call(name, &assignments)), builtin) {
                (Some(call), _) => Planned::condition(call),
                (None, Some(builtin)) => self.builtin(builtin, words, join),
                (None, None) => self.program(words, &assignments),
            };
        if replaces_shell {
            self.may_have_exited = true;
            planned.step = Step::Sequence(vec![planned.step, Step::Exit(None)]);
        }
        if splits_url && self.file.is_none() {
            self.is_abandoned = true;
            self.unknown(Unknown::Opaque);
        }
        planned
    }

    /// Follows the function called `name`, if there is one.
    fn call(&mut self, name: &str, assignments: &[(&str, Word)]) -> Option<Step> {
        let function = self.shell.functions.get(name)?.clone();
        if self.open.iter().any(|open| open == name) {
            return Some(UNKNOWN);
        }
        self.open.push(name.to_owned());
        let (caller, mark) =
            (replace(&mut self.file, function.file.clone()), self.shell.variables.mark());
        let had_returned = self.may_have_returned;
        for (name, value) in assignments {
            self.shell.variables.assign(name, Some(value));
        }
        let step = self.body(&function.body);
        // Some of what it assigned was local.
        self.shell.variables.forget_since(mark);
        (self.file, self.may_have_returned) = (caller, had_returned);
        self.open.pop();
        Some(Step::Call(Box::new(step)))
    }

    fn builtin(&mut self, builtin: Builtin, words: &[Word], join: Join) -> Planned {
        let (name, args) = (words[0].raw.as_str(), &words[1..]);
        if let Some(word) = ["[[", "source"].into_iter().find(|word| *word == name)
            && self.is_in_dash()
        {
            let start = self.next_start();
            self.need(Wanted::Bash(word), "", None);
            if word == "[[" {
                self.test(builtin, args);
            } else {
                self.forget_everything();
            }
            return Planned::condition(Step::Start(start, Box::new(UNKNOWN)));
        }
        Planned::plain(match builtin {
            Builtin::Harmless(status) => {
                self.may_have_any_program |= name == "alias";
                if name == "printf" && args.first().is_some_and(|flag| flag.raw == "-v") {
                    self.forget_names(&args[1..args.len().min(2)]);
                }
                return Planned {
                    step: Step::Status(status),
                    is_condition: status != ExitStatus::Success,
                };
            }
            Builtin::Exit | Builtin::Return => self.leave(builtin, args),
            Builtin::Cd => self.change_folder(args, join),
            Builtin::Set => self.set_options(args),
            Builtin::Declare => {
                let has_flag = args.iter().any(|arg| arg.raw.starts_with('-'));
                for arg in args {
                    match arg.assignment() {
                        Some((name, value)) => {
                            self.shell.variables.assign(name, (!has_flag).then_some(&value))
                        }
                        None if name != "export" || arg.appends_to().is_some() => {
                            self.forget_names(std::slice::from_ref(arg))
                        }
                        None => {}
                    }
                }
                SUCCESS
            }
            Builtin::Assign => {
                self.forget_names(args);
                return Planned::condition(UNKNOWN);
            }
            Builtin::Test | Builtin::Lookup => {
                if builtin == Builtin::Test
                    && args
                        .windows(2)
                        .any(|pair| pair[1].raw == "==" && !pair[0].raw.ends_with('='))
                    && self.is_in_dash()
                {
                    self.next_start();
                    self.need(Wanted::Bash("=="), "", None);
                }
                self.test(builtin, args);
                return Planned::condition(UNKNOWN);
            }
            Builtin::Source => self.source(args),
            Builtin::Trap
                if args.iter().any(|arg| matches!(&*arg.raw, "ERR" | "EXIT" | "0"))
                    && args.first().is_some_and(|handler| {
                        handler.raw.contains("exit")
                            || self.shell.functions.contains_key(&handler.raw)
                    }) =>
            {
                self.shell.has_trap = true;
                self.shell.traps_errors |= args.iter().any(|arg| arg.raw == "ERR");
                SUCCESS
            }
            Builtin::Trap | Builtin::Wrapper => SUCCESS,
            Builtin::Unpredictable => {
                self.forget_everything();
                self.remark(Remark::Unchecked(Unknown::Opaque));
                UNKNOWN
            }
        })
    }

    pub(super) fn is_in_dash(&self) -> bool {
        is_dash(self.session.context(), self.shell.name)
    }

    /// After code that was not read.
    pub(super) fn forget_everything(&mut self) {
        self.conduct.is_partial = true;
        self.shell.variables.forget_all();
        self.shell.folder = WorkingFolder::Changed(Err(Unknown::Opaque));
    }

    fn forget_names(&mut self, words: &[Word]) {
        let names = words.iter().filter_map(|word| word.raw.split(['=', '+']).next());
        for name in names.filter(|name| is_name(name)) {
            self.shell.variables.assign(name, None);
        }
    }

    fn leave(&mut self, builtin: Builtin, args: &[Word]) -> Step {
        let status = match args.first() {
            None => None,
            Some(code) if code.raw.trim_matches('"') == "$?" => None,
            Some(code) => Some(
                code.literal()
                    .and_then(|code| code.parse().ok())
                    .map_or(ExitStatus::Unknown, ExitStatus::of_code),
            ),
        };
        if builtin == Builtin::Return {
            self.may_have_returned = true;
            return Step::Return(status);
        }
        // Where it fails either way, what comes later still always keeps it from working.
        self.may_have_exited |= !matches!(status, Some(ExitStatus::Two | ExitStatus::OtherFailure));
        Step::Exit(status)
    }

    fn set_options(&mut self, args: &[Word]) -> Step {
        let (mut step, mut is_on) = (SUCCESS, true);
        for arg in args.iter().map(|arg| arg.raw.as_str()).take_while(|arg| *arg != "--") {
            if arg.starts_with(['-', '+']) {
                is_on = arg.starts_with('-');
            }
            if arg == "errexit" || short_flags(&arg.replacen('+', "-", 1)).contains('e') {
                self.shell.has_errexit = is_on;
            } else if arg == "pipefail" {
                self.shell.has_pipefail = is_on;
                // `(set -o pipefail) && …` is how a script asks whether it may.
                let is_probe = self.shell.is_subshell && self.is_handled;
                if self.is_in_dash() && !self.is_conditional && !is_probe {
                    // A bad option ends the shell, even before `|| true`.
                    let start = self.next_start();
                    self.need(Wanted::Bash("pipefail"), "", None);
                    step = Step::Fatal(Box::new(Step::Start(start, Box::new(SUCCESS))));
                }
            }
        }
        step
    }

    fn test(&mut self, kind: Builtin, args: &[Word]) {
        let is_runnable = kind == Builtin::Lookup || args.iter().any(|arg| arg.raw == "-x");
        let tested = if is_runnable { Tested::Runnability } else { Tested::Existence };
        for arg in args {
            if let Ok(subject) = self.shell.variables.expand(arg) {
                self.tests.insert(subject.text, tested);
            } else if kind == Builtin::Lookup {
                self.may_have_any_program = true;
            }
        }
    }

    fn change_folder(&mut self, args: &[Word], join: Join) -> Step {
        let start = self.next_start();
        let to: Option<Expansion> = args.last().map(|word| self.shell.variables.expand(word));
        let folder = match &to {
            Some(Ok(to)) if to.text == "-" => Err(Unknown::Opaque),
            Some(Ok(to)) => self.locate(to),
            Some(Err(unknown)) => Err(*unknown),
            None => Ok(self.session.context().user_home.clone()),
        };
        if let (Ok(folder), Join::And, None) = (&folder, join, &self.file) {
            self.need(Wanted::Folder(folder.clone()), &folder.to_string_lossy(), None);
        }
        self.shell.variables.set("PWD", Err(Unknown::Opaque));
        self.shell.folder = WorkingFolder::Changed(folder);
        Step::Start(start, Box::new(UNKNOWN))
    }
}
