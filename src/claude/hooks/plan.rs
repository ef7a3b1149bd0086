//! Follows a command from left to right, to list the programs and scripts that it needs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Session;
use super::expand::{Expanded, Expansion, Unknown, Variables};
use super::interpreters::{self, Interpreter};
use super::lexer::{Command, Join, Part, Script, Word};

/// What a word at the start of a command does, where it is no program to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Builtin {
    /// Changes nothing that matters here.
    Harmless,
    Exit,
    Cd,
    Export,
    /// Asks about a file.
    Test,
    /// Asks about a program.
    Lookup,
    /// Starts the command that follows its flags.
    Wrapper,
    /// Can change anything, so nothing after it is known.
    Unpredictable,
}

const BUILTINS: [(Builtin, &[&str]); 8] = [
    (
        Builtin::Harmless,
        &[
            ":", "true", "echo", "printf", "set", "trap", "umask", "ulimit", "wait", "pwd", "kill",
            "shift", "jobs", "times",
        ],
    ),
    (Builtin::Exit, &["exit", "return"]),
    (Builtin::Cd, &["cd"]),
    (Builtin::Export, &["export", "readonly"]),
    (Builtin::Test, &["[", "test", "false"]),
    (Builtin::Lookup, &["which", "type", "hash"]),
    (Builtin::Wrapper, &["env", "/usr/bin/env", "exec", "command", "nohup", "nice", "time"]),
    (
        Builtin::Unpredictable,
        &[
            ".", "source", "eval", "read", "unset", "alias", "local", "declare", "let", "pushd",
            "shopt", "getopts",
        ],
    ),
];

/// After `||`, these only choose the exit code. Anything else there is a fallback.
const CHOOSES_EXIT_CODE: [&str; 3] = ["true", ":", "exit"];

#[derive(Debug)]
pub enum Target {
    /// A name to find on `PATH`, or an interpreter's path.
    Program(String),
    /// Where `cd` leads, with the rest of the command depending on it.
    Folder(PathBuf),
    /// A file that the system runs itself.
    Direct(PathBuf),
    /// A file that an interpreter reads.
    Behind(PathBuf, &'static Interpreter),
    /// A path that starts with a `~` or a `$` that no shell will expand.
    Unexpanded(String, Option<&'static Interpreter>),
}

/// What the hook's exit code is when this need is not met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Own,
    /// A later command decides it.
    Replaced,
    /// `|| exit 2`.
    Denial,
}

/// What the command asked about this target before using it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tested {
    Nothing,
    Existence,
    Runnability,
}

#[derive(Debug)]
pub struct Need {
    pub target: Target,
    /// The hook always gets this far, and has no fallback.
    pub certain: bool,
    pub tested: Tested,
    pub exit: Exit,
    /// `PATH` at that point, if it is known.
    pub search_path: Option<String>,
}

#[derive(Debug)]
pub enum Remark {
    Unquoted { variable: String, splits: bool, certain: bool },
    Relative,
    AbsoluteHome,
    Unchecked(Unknown),
}

#[derive(Debug, Default)]
pub struct Plan {
    pub needs: Vec<Need>,
    pub remarks: Vec<Remark>,
}

/// The folder that relative paths start from.
#[derive(Clone)]
enum Folder {
    /// Wherever the session happens to be.
    Session,
    Changed(Result<PathBuf, Unknown>),
}

struct Planner<'a> {
    session: &'a Session<'a>,
    variables: Variables<'a>,
    folder: Folder,
    /// No condition, and no program with unknown effects, has come before.
    certain: bool,
    /// No program at all has come before.
    leading: bool,
    tests: Vec<(String, Tested)>,
    /// What redirections have written, which need not exist beforehand.
    written: HashSet<String>,
    plan: Plan,
}

pub fn plan(session: &Session<'_>, script: &Script) -> Plan {
    let mut planner = Planner {
        session,
        variables: Variables::new(session),
        folder: Folder::Session,
        certain: true,
        leading: true,
        tests: Vec::new(),
        written: HashSet::new(),
        plan: Plan::default(),
    };
    let mut understood = true;
    for (index, command) in script.commands.iter().enumerate() {
        let next = script.commands.get(index + 1);
        let first_need = planner.plan.needs.len();
        understood = planner.command(command);
        let (exit, has_fallback) = aftermath(command, next, script.whole);
        for need in &mut planner.plan.needs[first_need..] {
            need.exit = exit;
            need.certain &= !has_fallback;
        }
        planner.certain &= command.join != Join::Or;
        let written = command.writes.iter().filter_map(|word| planner.variables.expand(word).ok());
        planner.written.extend(written.map(|file| file.text));
        if !understood {
            break;
        }
    }
    if !understood || !script.whole {
        planner.plan.remarks.push(Remark::Unchecked(Unknown::Opaque));
    }
    planner.plan
}

/// What becomes of a failure of `command`, and whether something else is tried in its place.
fn aftermath(command: &Command, next: Option<&Command>, whole: bool) -> (Exit, bool) {
    let next_words: Vec<_> = next.iter().flat_map(|next| &next.words).map(Word::bare).collect();
    match (command.join, &next_words[..]) {
        (Join::Or, [Some("exit"), Some("2")]) => (Exit::Denial, false),
        (Join::Or, [Some(word), ..]) if CHOOSES_EXIT_CODE.contains(word) => (Exit::Replaced, false),
        (Join::Or, _) => (Exit::Replaced, true),
        (Join::Sequence, _) if next.is_none() && whole => (Exit::Own, false),
        (Join::And, _) if next.is_some_and(|next| next.join == Join::Sequence) => {
            (Exit::Own, false)
        }
        // The `||` of `a && b || c` or `a | b || c` is a fallback for `a` too.
        _ => (
            Exit::Replaced,
            command.join != Join::Sequence
                && next.is_some_and(|next| next.join == Join::Or && whole && is_program(command)),
        ),
    }
}

fn is_program(command: &Command) -> bool {
    command
        .words
        .first()
        .and_then(Word::bare)
        .is_some_and(|word| !word.contains('/') && interpreters::named(word).is_none())
}

impl Planner<'_> {
    /// Plans one command. False when nothing after it can be known.
    fn command(&mut self, command: &Command) -> bool {
        // Assignments before a program last only for it, and do not reach its own arguments.
        let mut own = self.variables.clone();
        let mut words = &command.words[..];
        let builtin = loop {
            let Some((word, rest)) = words.split_first() else {
                self.leading &= !command.words.iter().any(|word| word.0.contains(&Part::Opaque));
                self.variables = own;
                return true;
            };
            match (word.assignment(), builtin(word), rest.first().and_then(Word::bare)) {
                (Some((name, value)), ..) => own.assign(name, Some(&value)),
                (None, Some(Builtin::Wrapper), Some("-v" | "-V")) => break Some(Builtin::Lookup),
                (None, Some(Builtin::Wrapper), Some(flag)) if flag.starts_with('-') => {
                    return false;
                }
                (None, Some(Builtin::Wrapper), _) => {}
                (None, builtin, _) => break builtin,
            }
            words = rest;
        };
        let args: Vec<_> = words.iter().map(|word| self.variables.expand(word)).collect();
        match builtin {
            None => self.program(&args, &own, command.join),
            Some(Builtin::Harmless | Builtin::Wrapper) => {}
            Some(Builtin::Exit) => self.certain = false,
            Some(Builtin::Cd) => {
                self.change_folder(args.last().filter(|_| args.len() > 1), command.join)
            }
            Some(Builtin::Export) => {
                words
                    .iter()
                    .filter_map(Word::assignment)
                    .for_each(|(name, value)| self.variables.assign(name, Some(&value)));
            }
            Some(kind @ (Builtin::Test | Builtin::Lookup)) => self.test(kind, &args),
            Some(Builtin::Unpredictable) => return false,
        }
        true
    }

    fn test(&mut self, kind: Builtin, args: &[Expansion]) {
        self.certain = false;
        let texts: Vec<_> = args.iter().flatten().map(|arg| arg.text.as_str()).collect();
        let runnable = kind == Builtin::Lookup || texts.contains(&"-x");
        let tested = if runnable { Tested::Runnability } else { Tested::Existence };
        self.tests.extend(texts.into_iter().skip(1).map(|text| (text.to_owned(), tested)));
    }

    fn change_folder(&mut self, to: Option<&Expansion>, join: Join) {
        let folder = match to {
            Some(Ok(to)) if to.text == "-" => Err(Unknown::Opaque),
            Some(Ok(to)) => self.locate(to),
            Some(Err(unknown)) => Err(*unknown),
            None => Ok(self.session.context.user_home.clone()),
        };
        if let (Ok(folder), Join::And) = (&folder, join) {
            self.need(Target::Folder(folder.clone()), "", self.certain, &self.variables.clone());
        }

        self.folder = Folder::Changed(folder);
    }

    fn program(&mut self, words: &[Expansion], own: &Variables<'_>, join: Join) {
        let runs_script = self.start(words, own).unwrap_or_else(|unknown| {
            self.plan.remarks.push(Remark::Unchecked(unknown));
            false
        });
        self.leading = false;
        // Another program may be a condition, or may make the file that a later command runs.
        self.certain &= runs_script || join == Join::Pipe;
    }

    /// Lists what starting `words` needs, and says whether a script is among it.
    fn start(&mut self, words: &[Expansion], own: &Variables<'_>) -> Result<bool, Unknown> {
        let Some((program, args)) = words.split_first() else { return Ok(false) };
        let program = program.as_ref().map_err(|unknown| *unknown)?;
        let interpreter = interpreters::named(&program.text);
        if program.text.contains('/') && !(interpreter.is_some() && program.text.starts_with('/')) {
            self.script(program, None, own)?;
        } else {
            if program.text.starts_with('/') {
                self.locate(program)?;
            }
            let certain = self.certain && (self.leading || interpreter.is_some());
            self.need(Target::Program(program.text.clone()), &program.text, certain, own);
        }
        match (interpreter, program.text.as_str(), args) {
            (Some(interpreter), ..) => match interpreter.script(args)? {
                Some((script, interpreter)) => {
                    self.script(script, Some(interpreter), own).map(|()| true)
                }
                None => Ok(false),
            },
            (None, "timeout", [Ok(span), rest @ ..])
                if !span.text.starts_with('-') && rest.len() < 64 =>
            {
                self.start(rest, own)
            }
            (None, "timeout", _) => Err(Unknown::Opaque),
            (None, ..) => Ok(program.text.contains('/')),
        }
    }

    fn script(
        &mut self,
        word: &Expanded,
        interpreter: Option<&'static Interpreter>,
        own: &Variables<'_>,
    ) -> Result<(), Unknown> {
        let target = match interpreter {
            _ if word.literal && word.text.starts_with(['~', '$']) => {
                Target::Unexpanded(word.text.clone(), interpreter)
            }
            Some(interpreter) => Target::Behind(self.locate(word)?, interpreter),
            None => Target::Direct(self.locate(word)?),
        };
        self.need(target, &word.text, self.certain, own);
        Ok(())
    }

    fn need(&mut self, target: Target, spelling: &str, certain: bool, own: &Variables<'_>) {
        let test = self.tests.iter().rfind(|(subject, _)| subject == spelling);
        let tested = test.map_or(Tested::Nothing, |(_, tested)| *tested);
        let certain = certain && !self.written.contains(spelling);
        let search_path = own.get("PATH").ok().flatten();
        self.plan.needs.push(Need { target, certain, tested, exit: Exit::Own, search_path });
    }

    /// The absolute path that `word` names, with a remark on each way in which it is fragile.
    fn locate(&mut self, word: &Expanded) -> Result<PathBuf, Unknown> {
        let path = Path::new(&word.text);
        if let Some((variable, splits)) = word.unquoted.clone() {
            self.plan.remarks.push(Remark::Unquoted { variable, splits, certain: self.certain });
        }
        if word.literal && path.starts_with(&self.session.context.user_home) {
            self.plan.remarks.push(Remark::AbsoluteHome);
        }
        let folder = match self.folder.clone() {
            _ if path.is_absolute() => PathBuf::new(),
            Folder::Changed(folder) => folder?,
            Folder::Session => {
                self.plan.remarks.push(Remark::Relative);
                self.session.project.ok_or(Unknown::Project)?.to_owned()
            }
        };
        Ok(folder.join(path).components().collect())
    }
}

fn builtin(word: &Word) -> Option<Builtin> {
    let name = word.bare()?;
    BUILTINS.iter().find(|(_, names)| names.contains(&name)).map(|(builtin, _)| *builtin)
}
