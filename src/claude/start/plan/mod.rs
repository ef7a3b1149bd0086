//! Follows a command as the shell would, to list the programs and scripts that it needs. It goes
//! into groups, conditions, functions, `sh -c`, sourced files and the shell scripts that are started.

pub mod acts;
mod builtins;
mod flow;
mod programs;
mod scripts;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use self::acts::Act;
use super::exit::{self, ExitStatus, Step};
use super::expand::{ShellVariables, Unknown};
use super::shells::ScriptFile;
use crate::claude::facts::SHELL;
use crate::claude::session::Session;
use crate::syntax::shell::interpreters::Interpreter;
use crate::syntax::shell::{Body, Limit, Script};

const UNKNOWN: Step = Step::Status(ExitStatus::Unknown);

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
    /// A file that the shell reads with `source` or `.`.
    Sourced(PathBuf),
    /// A path that starts with a `~` or a `$` that no shell will expand.
    Unexpanded(String, Option<&'static Interpreter>),
    /// A path with a drive letter.
    OnWindows(String, Option<&'static Interpreter>),
    /// Suspect text after the `-c` of this shell.
    Code(String, &'static Interpreter),
    /// Such as `[[`, `source` or `pipefail`, where dash runs it.
    Bash(&'static str),
}

/// What the command asked about this target before using it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tested {
    Nothing,
    Existence,
    Runnability,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runs {
    Always,
    /// Behind a condition, with a fallback, or after a program that could have made it.
    Conditionally,
}

/// A line of a script file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScriptLine {
    pub path: PathBuf,
    pub line: usize,
}

#[derive(Debug)]
pub struct Need {
    pub target: Wanted,
    pub runs: Runs,
    pub tested: Tested,
    /// The command looks at whether it failed, with `||`, `&&`, `!` or `if`.
    pub is_handled: bool,
    /// Its complaints are thrown away, it runs in the background, or a trap takes its failure.
    pub is_silenced: bool,
    /// It is a file that belongs to the set-up, and not a program or some other file of the user's.
    pub is_of_the_setup: bool,
    /// `set -e` ends the shell if it fails.
    pub is_fatal: bool,
    /// It is a sourced file that was followed.
    pub is_read: bool,
    /// The shell that needs it: `sh`, `dash`, `bash` or `zsh`.
    pub shell: &'static str,
    /// `None` where the command itself needs it.
    pub needed_by: Option<ScriptLine>,
    /// `PATH` at that point, if it is known.
    pub search_path: Option<String>,
    /// The number of the start that needs it. An interpreter and its script share one.
    pub start: usize,
}

#[derive(Debug)]
pub enum Remark {
    /// `start` is the one whose path it is in.
    Unquoted {
        variable: String,
        splits: bool,
        start: usize,
    },
    /// The path as it is written.
    Relative(String),
    AbsoluteHome,
    Unchecked(Unknown),
    /// This script was not read.
    PastLimit(PathBuf, Limit),
}

/// How far a plan goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    /// No file is read.
    CommandOnly,
    Scripts,
}

/// What a command and the shell scripts that it starts spell out about themselves.
#[derive(Default)]
pub struct Conduct {
    /// In the order in which they stand.
    pub acts: Vec<Act>,
    pub scripts: Vec<Arc<ScriptFile>>,
    /// It also runs code that was not read.
    pub is_partial: bool,
}

pub struct LaunchPlan {
    pub needs: Vec<Need>,
    pub remarks: Vec<Remark>,
    pub conduct: Conduct,
    steps: Step,
}

impl LaunchPlan {
    /// How the whole command ends, if the start of `need` ends with `status`.
    pub fn exit_after(&self, need: &Need, status: ExitStatus) -> ExitStatus {
        exit::after_failure(&self.steps, need.start, status)
    }
}

impl Need {
    /// The file that it runs or reads.
    pub fn script(&self) -> Option<&Path> {
        match &self.target {
            Wanted::Direct(path) | Wanted::Behind(path, _) | Wanted::Sourced(path) => Some(path),
            _ => None,
        }
    }

    /// The same, if the command itself starts that file.
    pub fn own_script(&self) -> Option<&Path> {
        let is_started = self.needed_by.is_none() && !matches!(self.target, Wanted::Sourced(_));
        if is_started { self.script() } else { None }
    }
}

/// The folder that relative paths start from.
#[derive(Clone, PartialEq)]
enum WorkingFolder {
    /// Wherever the session happens to be.
    Session,
    Changed(Result<PathBuf, Unknown>),
}

/// What belongs to one running shell.
#[derive(Clone)]
struct ShellState<'a> {
    name: &'static str,
    /// As it is started: a path, or a name to find on `PATH`.
    program: String,
    variables: ShellVariables<'a>,
    folder: WorkingFolder,
    has_errexit: bool,
    has_pipefail: bool,
    /// A `trap` may choose its exit status.
    has_trap: bool,
    traps_errors: bool,
    is_subshell: bool,
    functions: HashMap<String, Rc<Function>>,
}

struct Function {
    body: Body,
    file: Option<Rc<OpenFile>>,
}

/// A script file that is being followed.
struct OpenFile {
    path: PathBuf,
    newlines: Vec<usize>,
}

struct Planner<'a> {
    session: &'a Session<'a>,
    follow: Follow,
    shell: ShellState<'a>,
    file: Option<Rc<OpenFile>>,
    /// Where the statement that is being read starts.
    offset: usize,
    /// The files and functions that are being followed.
    open: Vec<String>,
    /// A condition decides whether this point is reached.
    is_conditional: bool,
    /// An `exit 0`, or a `return`, may have ended it before this point.
    may_have_exited: bool,
    may_have_returned: bool,
    /// The status of the present command is looked at, so `set -e` lets it fail.
    is_handled: bool,
    is_silenced: bool,
    /// Standard output is not the hook's own here.
    is_captured: bool,
    /// Standard input is a pipe or a file, and no longer the hook's own.
    has_other_input: bool,
    /// An alias, or a test of a name that is not known, may stand before any program.
    may_have_any_program: bool,
    /// A program has run that could have made any file.
    has_unknown_effects: bool,
    /// No program at all has come before.
    is_leading: bool,
    /// The command's remaining text may be part of a secret, so none of it is read.
    is_abandoned: bool,
    tests: HashMap<String, Tested>,
    /// What redirections have written, which need not exist beforehand.
    written: HashSet<String>,
    starts: usize,
    statements_left: usize,
    depth: usize,
    needs: Vec<Need>,
    remarks: Vec<Remark>,
    conduct: Conduct,
}

pub fn plan(variables: ShellVariables<'_>, script: &Script, follow: Follow) -> LaunchPlan {
    /// Functions that call each other can multiply the work at each level.
    const MOST_STATEMENTS: usize = 20_000;
    let mut planner = Planner {
        session: variables.session,
        follow,
        shell: ShellState::new("sh", variables, WorkingFolder::Session),
        file: None,
        offset: 0,
        open: Vec::new(),
        is_conditional: false,
        may_have_exited: false,
        may_have_returned: false,
        is_handled: false,
        is_silenced: false,
        may_have_any_program: false,
        has_unknown_effects: false,
        is_leading: true,
        is_abandoned: false,
        tests: HashMap::new(),
        written: HashSet::new(),
        starts: 0,
        statements_left: MOST_STATEMENTS,
        depth: 0,
        needs: Vec::new(),
        remarks: Vec::new(),
        is_captured: false,
        has_other_input: false,
        conduct: Conduct::default(),
    };
    let steps = planner.whole_shell(script);
    LaunchPlan { needs: planner.needs, remarks: planner.remarks, conduct: planner.conduct, steps }
}

impl<'a> ShellState<'a> {
    fn new(name: &'static str, variables: ShellVariables<'a>, folder: WorkingFolder) -> Self {
        Self {
            name,
            program: if name == "sh" { SHELL } else { name }.to_owned(),
            variables,
            folder,
            has_errexit: false,
            has_pipefail: false,
            has_trap: false,
            traps_errors: false,
            is_subshell: false,
            functions: HashMap::new(),
        }
    }
}

impl Planner<'_> {
    fn runs(&self) -> Runs {
        let may_be_skipped = self.is_conditional || self.may_have_exited || self.may_have_returned;
        if may_be_skipped { Runs::Conditionally } else { Runs::Always }
    }

    /// Remarks are about how the command itself is written, and not about the scripts that it starts.
    fn remark(&mut self, remark: Remark) {
        if self.file.is_none() {
            self.remarks.push(remark);
        }
    }

    /// A command of which nothing is known.
    fn unknown(&mut self, why: Unknown) -> Step {
        self.remark(Remark::Unchecked(why));
        self.has_unknown_effects = true;
        self.conduct.is_partial = true;
        self.is_leading = false;
        Step::Status(ExitStatus::Unknown)
    }

    fn next_start(&mut self) -> usize {
        self.starts += 1;
        self.starts
    }

    fn line(&self) -> Option<ScriptLine> {
        self.file.as_ref().map(|file| ScriptLine {
            path: file.path.clone(),
            line: file.newlines.partition_point(|&newline| newline < self.offset) + 1,
        })
    }

    /// Adds a need of the newest start. `spelling` is the text by which a test would name it.
    fn need(&mut self, target: Wanted, spelling: &str, search_path: Option<String>) -> &mut Need {
        let is_path = spelling.contains('/');
        let of_folder = || {
            let mut folders = Path::new(spelling).ancestors().skip(1).filter_map(Path::to_str);
            folders
                .any(|folder| is_path && self.tests.contains_key(folder))
                .then_some(Tested::Existence)
        };
        let is_about_a_file = !matches!(target, Wanted::Bash(_) | Wanted::Code(..));
        let may_be_made =
            is_about_a_file && (self.has_unknown_effects || self.written.contains(spelling));
        let need = Need {
            runs: if may_be_made { Runs::Conditionally } else { self.runs() },
            tested: self.tests.get(spelling).copied().or_else(of_folder).unwrap_or(Tested::Nothing),
            is_handled: self.is_handled,
            is_silenced: self.is_silenced || self.shell.traps_errors,
            is_of_the_setup: false,
            is_fatal: self.shell.has_errexit && !self.is_handled,
            is_read: false,
            shell: self.shell.name,
            needed_by: self.line(),
            start: self.starts,
            search_path,
            target,
        };
        let place = self.needs.len();
        self.needs.push(need);
        &mut self.needs[place]
    }
}
