//! Follows a command from left to right, to list the programs and scripts that it needs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::exit::{self, Exit};
use super::expand::{Expanded, Expansion, ShellVariables, Unknown};
use super::interpreters::{self, Interpreter, is_windows_path};
use super::syntax::{Join, Script, SimpleCommand, Word, WordPart};
use crate::claude::setup::Setup;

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

#[derive(Debug)]
pub enum Wanted {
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
    /// A path with a drive letter.
    OnWindows(String, Option<&'static Interpreter>),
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
    pub target: Wanted,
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
pub struct LaunchPlan {
    pub needs: Vec<Need>,
    pub remarks: Vec<Remark>,
}

/// The folder that relative paths start from.
#[derive(Clone)]
enum WorkingFolder {
    /// Wherever the session happens to be.
    Session,
    Changed(Result<PathBuf, Unknown>),
}

struct LaunchPlanner<'a> {
    setup: &'a Setup<'a>,
    variables: ShellVariables<'a>,
    folder: WorkingFolder,
    /// No condition, and no program with unknown effects, has come before.
    certain: bool,
    /// No program at all has come before.
    leading: bool,
    tests: Vec<(String, Tested)>,
    /// What redirections have written, which need not exist beforehand.
    written: HashSet<String>,
    plan: LaunchPlan,
}

pub fn plan<'a>(variables: ShellVariables<'a>, script: &Script) -> LaunchPlan {
    let mut planner = LaunchPlanner {
        setup: variables.setup,
        variables,
        folder: WorkingFolder::Session,
        certain: true,
        leading: true,
        tests: Vec::new(),
        written: HashSet::new(),
        plan: LaunchPlan::default(),
    };
    let (commands, is_whole) = script.leading();
    let mut understood = true;
    for (index, command) in commands.iter().enumerate() {
        let first_need = planner.plan.needs.len();
        // What follows the `&` of an unquoted URL is its query, which must not be shown as a program.
        let splits_url = command.join == Join::Background
            && command.words.last().is_some_and(|word| word.raw.contains("://"));
        understood = planner.command(command) && !splits_url;
        let (exit, has_fallback) = exit::after_failure(commands, index, is_whole);
        for need in &mut planner.plan.needs[first_need..] {
            need.exit = exit;
            need.certain &= !has_fallback;
        }
        planner.certain &= command.join != Join::Or;
        let written = command.redirects.iter().filter(|redirect| redirect.writes);
        let written = written.filter_map(|redirect| planner.variables.expand(&redirect.file).ok());
        planner.written.extend(written.map(|file| file.text));
        if !understood {
            break;
        }
    }
    if !understood || !is_whole {
        planner.plan.remarks.push(Remark::Unchecked(Unknown::Opaque));
    }
    planner.plan
}

impl LaunchPlanner<'_> {
    /// Plans one command. False when nothing after it can be known.
    fn command(&mut self, command: &SimpleCommand) -> bool {
        // Assignments before a program last only for it, and do not reach its own arguments.
        let mut own = self.variables.clone();
        let mut words = &command.words[..];
        let builtin = loop {
            let Some((word, rest)) = words.split_first() else {
                self.leading &=
                    !command.words.iter().any(|word| word.parts.contains(&WordPart::Opaque));
                self.variables = own;
                return true;
            };
            match (word.assignment(), builtin(word), rest.first().and_then(Word::bare)) {
                // In `KEY= value program` the value would be taken for the program, and be shown.
                (Some(_), ..) if word.raw.ends_with('=') && !rest.is_empty() => return false,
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
            None => Ok(self.setup.context().user_home.clone()),
        };
        if let (Ok(folder), Join::And) = (&folder, join) {
            self.need(Wanted::Folder(folder.clone()), "", self.certain, &self.variables.clone());
        }

        self.folder = WorkingFolder::Changed(folder);
    }

    fn program(&mut self, words: &[Expansion], own: &ShellVariables<'_>, join: Join) {
        let runs_script = self.start(words, own).unwrap_or_else(|unknown| {
            self.plan.remarks.push(Remark::Unchecked(unknown));
            false
        });
        self.leading = false;
        // Another program may be a condition, or may make the file that a later command runs.
        self.certain &= runs_script || join == Join::Pipe;
    }

    /// Lists what starting `words` needs, and says whether a script is among it.
    fn start(&mut self, words: &[Expansion], own: &ShellVariables<'_>) -> Result<bool, Unknown> {
        let Some((program, args)) = words.split_first() else { return Ok(false) };
        let program = program.as_ref().map_err(|unknown| *unknown)?;
        if program.text.starts_with('-') || program.text.contains('=') {
            return Err(Unknown::Opaque);
        }
        let interpreter = interpreters::named(&program.text);
        if is_windows_path(&program.text)
            || program.text.contains('/')
                && !(interpreter.is_some() && program.text.starts_with('/'))
        {
            self.script(program, None, own)?;
        } else {
            if program.text.starts_with('/') {
                self.locate(program)?;
            }
            let certain = self.certain && (self.leading || interpreter.is_some());
            self.need(Wanted::Program(program.text.clone()), &program.text, certain, own);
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
                let is_prefix = |word: &&Expansion| {
                    word.as_ref().is_ok_and(|word| {
                        word.text == "env"
                            || word.text.contains('=') && !word.text.starts_with("PATH=")
                    })
                };
                self.start(&rest[rest.iter().take_while(is_prefix).count()..], own)
            }
            (None, "timeout", _) => Err(Unknown::Opaque),
            (None, ..) => Ok(program.text.contains('/')),
        }
    }

    fn script(
        &mut self,
        word: &Expanded,
        interpreter: Option<&'static Interpreter>,
        own: &ShellVariables<'_>,
    ) -> Result<(), Unknown> {
        let target = match interpreter {
            _ if word.literal && word.text.starts_with(['~', '$']) => {
                Wanted::Unexpanded(word.text.clone(), interpreter)
            }
            // As a path, a URL would be shown whole, and its own path can be a secret.
            Some(_) if word.text.contains("://") => return Err(Unknown::Opaque),
            None if word.text.contains("://") => Wanted::Program(word.text.clone()),
            _ if is_windows_path(&word.text) => Wanted::OnWindows(word.text.clone(), interpreter),
            Some(interpreter) => Wanted::Behind(self.locate(word)?, interpreter),
            None => Wanted::Direct(self.locate(word)?),
        };
        self.need(target, &word.text, self.certain, own);
        Ok(())
    }

    fn need(&mut self, target: Wanted, spelling: &str, certain: bool, own: &ShellVariables<'_>) {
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
        if word.literal && path.starts_with(&self.setup.context().user_home) {
            self.plan.remarks.push(Remark::AbsoluteHome);
        }
        let folder = match self.folder.clone() {
            _ if path.is_absolute() => PathBuf::new(),
            WorkingFolder::Changed(folder) => folder?,
            WorkingFolder::Session => {
                self.plan.remarks.push(Remark::Relative);
                self.setup.start().ok_or(Unknown::Project)?.to_owned()
            }
        };
        Ok(folder.join(path).components().collect())
    }
}

fn builtin(word: &Word) -> Option<Builtin> {
    let name = word.bare()?;
    BUILTINS.iter().find(|(_, names)| names.contains(&name)).map(|(builtin, _)| *builtin)
}
