//! What keeps a command from starting, as facts. The rules put them into words.

use std::path::PathBuf;

use super::exit::ExitStatus;
use super::plan::Conduct;
use super::plan::{Remark, Runs, ScriptLine};
use crate::model::file_error::FileError;

#[derive(Default)]
pub struct Inspection {
    pub obstacles: Vec<Obstacle>,
    pub remarks: Vec<Remark>,
    /// The files that the command itself runs.
    pub scripts: Vec<PathBuf>,
    /// The variables that it uses without giving them a value or a default.
    pub unassigned: Vec<String>,
    /// It starts something that may read its standard input.
    pub may_read_input: bool,
    pub conduct: Conduct,
    pub errors: Vec<FileError>,
}

#[derive(Debug)]
pub struct Obstacle {
    pub fault: Fault,
    /// The whole command then exits with this.
    pub exit: ExitStatus,
    pub runs: Runs,
    /// `None` where it is in the command itself.
    pub needed_by: Option<ScriptLine>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    EmptyCommand,
    /// It spells out this folder. Where that may be only a pattern or a message, it is not needed.
    PersonalHome {
        home: String,
        is_needed: bool,
    },
    /// This shell cannot parse it, because of this syntax of bash if that is known.
    Syntax {
        shell: &'static str,
        bash: Option<&'static str>,
    },
    /// dash parses this word of bash's, and fails on it.
    BashWord {
        word: &'static str,
        is_fatal: bool,
    },
    /// Its value has a space. `fixed` is the whole command with the variable in quotes.
    Unquoted {
        variable: String,
        fixed: Option<String>,
    },
    Unexpanded {
        path: String,
        fixed: Option<String>,
    },
    /// Under WSL a Windows program can open it.
    WindowsPath {
        path: String,
        is_under_wsl: bool,
    },
    /// `None` for a name that may be an argument which was pasted after a line break.
    ProgramMissing(Option<String>),
    /// `command` holds arguments, though no shell splits it.
    NotSplit,
    Script {
        path: PathBuf,
        real_path: PathBuf,
        fault: ScriptFault,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub enum ScriptFault {
    /// `absent_folder` is the topmost one above it that does not exist either.
    Missing {
        absent_folder: Option<PathBuf>,
        may_be_installed: bool,
    },
    /// This home has it `here`. `fixed` is the whole command with that path.
    InAnotherHome {
        here: PathBuf,
        fixed: Option<String>,
    },
    IsFolder,
    NotExecutable,
    CarriageReturns,
    /// The program in its `#!` line.
    InterpreterMissing(String),
    ForeignBuild,
    LfsPointer,
    ByteOrderMark,
    NoShebang,
    Syntax {
        shell: &'static str,
        line: Option<usize>,
        bash: Option<&'static str>,
        may_be_skipped: bool,
    },
    BashWord {
        word: &'static str,
        line: usize,
        is_fatal: bool,
    },
    /// The rest hold in a clone of a repository.
    NotAdded {
        is_being_committed: bool,
    },
    BehindLocalLink,
    /// It looks like one that people write, and not like the product of a build.
    Ignored {
        is_authored: bool,
    },
    NotExecutableInGit,
    NotExecutableForChezmoi,
}
